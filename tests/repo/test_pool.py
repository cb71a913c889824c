import shutil
import subprocess
import sys

import pytest
from downwind.repo import pool


def test_work_may_spread_work_of_its_own(monkeypatch):
    code = """
from downwind.repo.pool import in_parallel
spread = lambda work, count: in_parallel(work, range(count), "", lambda *_: None)
print(spread(lambda a: a + sum(spread(lambda b: b, 50)), 100) == [a + 1225 for a in range(100)])
"""
    monkeypatch.setenv("DOWNWIND_JOBS", "2")
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True\n"


@pytest.mark.slow
def test_workers_that_cannot_be_forked_give_the_same_graph(repo, monkeypatch):
    """As on Windows, where each worker starts afresh and is sent its work."""
    sends = "import kafka, json\ndef f(p: kafka.KafkaProducer):\n    p.send('t{0}', json.dumps({{'k{0}': 1}}))"
    repo.write({f"app/s{n}.py": sends.format(n) for n in range(50)} | {"dbt_project.yml": "name: shop"})
    repo.write({f"models/m{n}.sql": f"select {n} as a" for n in range(50)})
    monkeypatch.setenv("DOWNWIND_JOBS", "1")
    alone = repo.scan()
    shutil.rmtree(repo.root / ".downwind")
    monkeypatch.setenv("DOWNWIND_JOBS", "2")
    monkeypatch.setattr(pool, "_CAN_FORK", False)
    monkeypatch.setattr(pool, "_WORTH_SPAWNING", 0)
    done, spawned = {}, pool._spawned

    def noted(work, items, workers, results, step):
        spawned(work, items, workers, results, step)
        done[step.args[0]] = len(results) == len(items)

    monkeypatch.setattr(pool, "_spawned", noted)
    assert repo.scan() == alone
    assert all(done.values())
    assert {"Reading Python", "Following Python", "Rendering models"} <= done.keys()
