"""Runs `downwind` in a process of its own that has its modules loaded already, which saves a second or two."""

import multiprocessing
import os
import sys
from contextlib import ExitStack, contextmanager

_CONTEXT = multiprocessing.get_context("forkserver")
# pytest is there because each child imports the script that started the tests.
_CONTEXT.set_forkserver_preload(
    ["downwind.cli.main", "downwind.gate.check", "downwind.hub.server", "psycopg", "pytest"]
)


def _run(args, environment, folder, prepare, *outputs):
    from downwind.cli.main import run

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = ["downwind", *args]
    for name, output in zip(("stdout", "stderr"), outputs, strict=False):
        setattr(sys, name, open(output.fileno(), "w"))  # noqa: SIM115
    if prepare:
        prepare()
    run()


@contextmanager
def started(args, environment, folder=None, prepare=None, *, with_stderr=False):
    """The process, its stdout and perhaps its stderr. It calls `prepare` first, and is killed at the end."""
    readers, writers = zip(*(_CONTEXT.Pipe(duplex=False) for _ in range(1 + with_stderr)), strict=True)
    given = (list(map(str, args)), dict(environment), folder or os.getcwd(), prepare, *writers)
    process = _CONTEXT.Process(target=_run, args=given)
    process.start()
    for writer in writers:
        writer.close()
    try:
        with ExitStack() as stack:
            for reader in readers:
                stack.enter_context(reader)
            yield process, *(stack.enter_context(open(one.fileno(), "rb", closefd=False)) for one in readers)
    finally:
        process.kill()
        process.join()
