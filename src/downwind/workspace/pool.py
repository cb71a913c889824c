"""Spreads cold work over the cores, and says how far it has come."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
#: Told what is being done, how many items are done, and how many there are.
Progress = Callable[[str, int, int], None]

# With fewer items, starting workers costs more than it saves.
_WORTH_IT = 48
_work: Callable[[int], object]


def cores() -> int:
    if (limit := os.environ.get("DOWNWIND_JOBS", "")).isdigit():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Sequence[T], label: str, progress: Progress) -> list[R]:
    """`work` for each item, in order. Workers are forked, so they share all that it refers to."""
    results: list[R] = []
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
    import signal
    import threading
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    if threading.active_count() > 1:  # forking beside other threads can deadlock
        return
    global _work
    _work = lambda index: work(items[index])  # noqa: E731
    # The first item loads the libraries, once for all workers.
    results.append(work(items[0]))
    context = multiprocessing.get_context("fork")
    try:
        with ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_DFL)) as pool:
            for result in pool.map(_run, range(1, len(items)), chunksize=max(len(items) // (workers * 24), 1)):
                results.append(result)  # type: ignore[arg-type]
                step()
    except (BrokenExecutor, OSError):
        return  # the caller does what is left


def _run(index: int) -> object:
    return _work(index)
