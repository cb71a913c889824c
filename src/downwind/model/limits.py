"""The last defence against input that would never finish: bounds on CPU time and on memory.

Counts decide every ordinary case, the same on any machine. These hold only in the main thread, and where the system
has what they need.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from downwind.model.errors import PastLimit

#: Of CPU time, for one file to be read or one unit to be linked.
MOST_SECONDS = 60


class TooSlow(BaseException):
    """Passes all that catches errors, up to whoever set the limit. The message is a reason for a blind spot."""


def _has_timer() -> bool:
    return sys.platform != "win32" and threading.current_thread() is threading.main_thread()


@contextmanager
def time_limit(seconds: float, error: type[Exception] = PastLimit) -> Iterator[None]:
    """Raises `error` with the reason. Limits may be nested."""
    if not _has_timer():
        yield
        return
    outer = signal.getitimer(signal.ITIMER_VIRTUAL)[0]
    if 0 < outer <= seconds:
        yield
        return
    expired = TooSlow(f"it takes more than {seconds:.0f} seconds")

    def expire(*_: object) -> None:
        raise expired

    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    except TooSlow as slow:
        if slow is not expired:
            raise
        raise error(str(slow)) from None
    finally:
        left = signal.setitimer(signal.ITIMER_VIRTUAL, 0)[0]
        signal.signal(signal.SIGVTALRM, previous)
        if outer:
            signal.setitimer(signal.ITIMER_VIRTUAL, outer - seconds + left)


@contextmanager
def off_the_clock() -> Iterator[None]:
    """What is done in here counts against no time limit that was set outside."""
    if not _has_timer():
        yield
        return
    left = signal.setitimer(signal.ITIMER_VIRTUAL, 0)[0]
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, left)


@contextmanager
def memory_limit(size: int) -> Iterator[None]:
    """On Linux, taking more than `size` further bytes is a MemoryError. The limit is the whole process's."""
    if sys.platform != "linux" or threading.active_count() > 1:
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    try:
        with open("/proc/self/statm", "rb", buffering=0) as file:
            limit = int(file.read(64).split()[0]) * resource.getpagesize() + size
        if before[0] == resource.RLIM_INFINITY or limit < before[0]:
            resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
    except (OSError, ValueError):
        pass  # a sandbox may allow neither
    try:
        yield
    finally:
        if resource.getrlimit(resource.RLIMIT_AS) != before:
            resource.setrlimit(resource.RLIMIT_AS, before)


@contextmanager
def deep_stack() -> Iterator[None]:
    """The evaluator recurses as deeply as the code that it reads."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 20_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
