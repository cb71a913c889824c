"""Runs `downwind` as a process of its own, on a machine that is short of something."""

import ctypes
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import forked
from support import Run

COMMAND = [sys.executable, "-m", "downwind"]
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def _limit(memory=None, seconds=None, file_size=None, unprivileged=False):
    import resource

    for kind, most in (resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_FSIZE, file_size):
        if most is not None:
            resource.setrlimit(kind, (most, most))
    sys.dont_write_bytecode = file_size is not None  # Python would leave its own .pyc files cut short
    if unprivileged and os.geteuid() == 0:  # root writes wherever it likes, until it gives that up
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)


def _without_a_crash(run):
    assert run.code in (0, 1, 2) and "Traceback" not in run.err and "itself failed" not in run.err, run
    return run


def limited(repo, *args, **limits):
    """With a limit on its `memory`, `seconds` or `file_size`."""
    env, limit = os.environ | {"DOWNWIND_DEBUG": ""}, partial(_limit, **limits)
    with (
        forked.started(args, env, repo.root, limit, with_stderr=True) as (process, out, err),
        ThreadPoolExecutor() as pool,
    ):
        complaints, printed = pool.submit(err.read), out.read()
        process.join()
        return _without_a_crash(Run(process.exitcode, printed.decode(), complaints.result().decode()))


def from_scratch(repo, *args, stdout=subprocess.PIPE, **limits):
    """In a new Python, which starts with little memory, and can be `unprivileged`."""
    options = {"cwd": repo.root, "env": os.environ | {"DOWNWIND_DEBUG": ""}, "preexec_fn": partial(_limit, **limits)}
    done = subprocess.run([*COMMAND, *args], stdout=stdout, stderr=subprocess.PIPE, text=True, **options)
    return _without_a_crash(Run(done.returncode, done.stdout, done.stderr))
