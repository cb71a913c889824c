"""The process that does a server's work."""

import asyncio
import importlib

import pytest
from downwind.editor.worker import Worker

JOBS = """
import itertools, os, signal, threading
from downwind.model.limits import time_limit
from downwind.repo.pool import in_parallel

def conditions(workspace):
    print("a library that prints")
    with time_limit(60):
        return os.getpid(), threading.active_count(), signal.getitimer(signal.ITIMER_VIRTUAL)[0] > 0

def endless(workspace):
    (workspace.root / "started").touch()
    while True:
        in_parallel(str, [1], "Reading", workspace._progress)
"""


@pytest.mark.slow
@pytest.mark.asyncio
async def test_limits_hold_there_and_a_job_that_is_cancelled_stops(repo, tmp_path, monkeypatch):
    (tmp_path / "worker_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    jobs, worker = importlib.import_module("worker_jobs"), Worker(repo.commit().root)
    try:
        async with asyncio.timeout(60):
            pid, *conditions = await worker.run(jobs.conditions)
            assert conditions == [1, True]
            running = asyncio.create_task(worker.run(jobs.endless))
            while not (repo.root / "started").exists():
                await asyncio.sleep(0.02)
            running.cancel()
            assert (await worker.run(jobs.conditions))[0] == pid
    finally:
        worker.close()
