"""Spreads cold work over the cores, and says how far it has come."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
#: Told what is being done, how many items are done, and how many there are.
Progress = Callable[[str, int, int], None]

# With fewer items, starting workers costs more than it saves.
_WORTH_IT = 48
#: In a worker, what it is to do. Empty in the main process.
_jobs: list[Callable[[int], Any]] = []


def cores() -> int:
    if (limit := os.environ.get("DOWNWIND_JOBS", "")).isdigit():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Sequence[T], label: str, progress: Progress) -> list[R]:
    """`work` for each item, in order. Workers are forked, so they share all that it refers to."""
    results: list[R] = []
    if _jobs:  # only the main process draws on the terminal
        return [work(item) for item in items]
    workers = min(cores(), len(items) // (_WORTH_IT // 2))
    if workers > 1 and sys.platform != "win32":
        _forked(work, items, workers, results, lambda: progress(label, len(results), len(items)))
    for item in items[len(results) :]:
        results.append(work(item))
        progress(label, len(results), len(items))
    return results


def _forked(
    work: Callable[[T], R], items: Sequence[T], workers: int, results: list[R], step: Callable[[], None]
) -> None:
    import multiprocessing
    import threading
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    if threading.active_count() > 1:  # forking beside other threads can deadlock
        return
    # The first item loads the libraries, once for all workers.
    results.append(work(items[0]))
    context, size = multiprocessing.get_context("fork"), max(len(items) // (workers * 24), 1)
    gc.freeze()  # or each worker's collector would walk, and so copy, all that this process holds
    try:
        with ProcessPoolExecutor(workers, context, _start, (lambda index: work(items[index]),)) as pool:
            # Workers are born deaf to Ctrl-C. One that died of it would race with the cancelling of its work.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                try:
                    done = pool.map(_run, range(1, len(items)), chunksize=size)
                finally:
                    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                for result in done:
                    results.append(result)
                    step()
            finally:
                pool.shutdown(cancel_futures=True)
    except (BrokenExecutor, OSError):
        return  # the caller does what is left
    finally:
        gc.unfreeze()


def _start(job: Callable[[int], Any]) -> None:
    _jobs.append(job)


def _run(index: int) -> Any:
    return _jobs[0](index)
