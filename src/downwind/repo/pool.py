"""Spreads cold work over the cores, and says how far it has come."""

import gc
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
#: Told what is being done, how many items are done, and how many there are.
Progress = Callable[[str, int, int], None]

# With fewer items, starting workers costs more than it saves.
_WORTH_IT = 48
_CAN_FORK = sys.platform != "win32"
#: Seconds of work that repay workers which must start afresh.
_WORTH_SPAWNING = 4
#: In a worker, what it is to do. Empty in the main process.
_jobs: list[Callable[[int], Any]] = []


def cores() -> int:
    if (limit := os.environ.get("DOWNWIND_JOBS", "")).isdigit():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Sequence[T], label: str, progress: Progress) -> list[R]:
    """`work` for each item, in order. Workers share all that it refers to, or on Windows are sent a copy."""
    results: list[R] = []
    if _jobs:  # only the main process draws on the terminal
        return [work(item) for item in items]
    workers = min(cores(), len(items) // (_WORTH_IT // 2))
    step = partial(lambda what: progress(what, len(results), len(items)), label)
    if workers > 1:
        (_forked if _CAN_FORK else _spawned)(work, items, workers, results, step)
    for item in items[len(results) :]:
        results.append(work(item))
        step()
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


def _spawned(
    work: Callable[[T], R], items: Sequence[T], workers: int, results: list[R], step: Callable[[], None]
) -> None:
    """The first items show whether the rest are worth it. loky does not run the caller's main script again."""
    start, sample = time.perf_counter(), max(len(items) // 20, 1)
    for item in items[:sample]:
        results.append(work(item))
        step()
    if (time.perf_counter() - start) * len(items) / sample < _WORTH_SPAWNING:
        return
    import cloudpickle  # type: ignore[import-untyped]
    from loky import BrokenProcessPool, ProcessPoolExecutor  # type: ignore[import-untyped]

    job = cloudpickle.dumps(lambda index: work(items[index]))
    pool = ProcessPoolExecutor(workers, initializer=_start_afresh, initargs=(job, sys.getrecursionlimit()))
    try:
        for result in pool.map(_run, range(sample, len(items)), chunksize=max(len(items) // (workers * 24), 1)):
            results.append(result)
            step()
    except (BrokenProcessPool, OSError):
        return  # the caller does what is left
    finally:
        pool.shutdown(kill_workers=True)


def _start_afresh(job: bytes, depth: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(depth)
    _start(pickle.loads(job))


def _start(job: Callable[[int], Any]) -> None:
    _jobs.append(job)


def _run(index: int) -> Any:
    return _jobs[0](index)
