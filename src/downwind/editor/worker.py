"""Runs a server's jobs one at a time, in a process that stays.

Time and memory limits hold only in a main thread, and cold work is only spread over the cores where no other thread
runs. A server has threads, so the work is done apart from it. That also lets it outlive a job that crashes.
"""

import asyncio
import gc
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from downwind.estate.resident import Resident
from downwind.estate.workspace import Workspace
from downwind.model.errors import DownwindError, our_fault

T = TypeVar("T")
#: Without -P, a repository's `signal.py` would be imported in place of Python's.
_COMMAND = (sys.executable, "-P", "-m", __name__)
_STOP = pickle.dumps(None)
_JOBS_BETWEEN_COLLECTIONS = 25


class Worker:
    """The server's end. The process is started by the first job, and again by the one after it has died."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._queue, self._writing = directory, ThreadPoolExecutor(1), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._running: bytes | None = None

    async def run(self, job: Callable[[Workspace], T], buffers: Mapping[str, bytes] | None = None) -> T:
        """`job` is given the repository as it is then, with `buffers` laid over it. Raises DownwindError.

        If the caller is cancelled, a job that waits is dropped, and one that runs stops at its next file or unit.
        """
        request = pickle.dumps((job, dict(buffers or {})))
        try:
            result: T | DownwindError = await asyncio.wrap_future(self._queue.submit(self._exchange, request))
        except asyncio.CancelledError:
            # While the request is still being written, the worker is starting, and its first job is never stopped.
            if self._writing.acquire(blocking=False):
                with suppress(OSError):
                    if self._running is request:
                        self._send(_STOP)
                self._writing.release()
            raise
        if isinstance(result, DownwindError):
            raise result
        return result

    def _exchange(self, request: bytes) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [*_COMMAND, self._directory], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        try:
            with self._writing:
                self._running = request
                self._send(request)
            assert self._process.stdout
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process.kill()
            return DownwindError(f"Downwind's worker ended with status {self._process.wait()}. It will start again.")
        finally:
            with self._writing:
                self._running = None

    def _send(self, data: bytes) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            # An interrupt lets it end the workers that it has forked.
            self._process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
            self._process.kill()


class _Stopped(BaseException):
    """Passes all that turns an error into a blind spot."""


def _serve(directory: str, requests: IO[bytes], answers: IO[bytes]) -> None:
    done, due = 0, 0.0

    def stop_if_asked(_what: str, _done: int, _total: int) -> None:
        """The first job fills the cache, which every later one needs. Windows cannot ask a pipe whether it has data."""
        nonlocal due
        if done and time.monotonic() > due and sys.platform != "win32":
            due = time.monotonic() + 0.02
            if select.select([requests], [], [], 0)[0]:
                raise _Stopped

    resident = Resident(directory, stop_if_asked)
    while True:
        if (request := pickle.load(requests)) is None:  # what it was to stop has ended
            continue
        answers.write(pickle.dumps(_result(resident, *request)))
        answers.flush()
        done += 1
        # Collecting here, after the answer, keeps it out of the time that someone waits.
        gc.collect(0 if done % _JOBS_BETWEEN_COLLECTIONS else 2)


def _result(resident: Resident, job: Callable[[Workspace], object], buffers: Mapping[str, bytes]) -> object:
    try:
        with resident.opened(buffers) as workspace:
            return workspace.with_cache(lambda: job(workspace))
    except _Stopped:
        return None
    except DownwindError as error:
        return DownwindError(str(error))
    except Exception as error:
        traceback.print_exc()
        return DownwindError(f"It could not be done: {our_fault(error)}.")


if __name__ == "__main__":
    gc.set_threshold(2_000_000, 50, 100)
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints would spoil an answer
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _serve(sys.argv[1], sys.stdin.buffer, pipe)
    os._exit(0)
