"""Runs `downwind` as a process of its own, on a machine that is short of something."""

import ctypes
import os
import subprocess
import sys

from support import Run

COMMAND = [sys.executable, "-m", "downwind"]
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def limited(repo, *args, memory=None, seconds=None, file_size=None, unprivileged=False, stdout=subprocess.PIPE):
    def limit():
        import resource

        for kind, most in (
            (resource.RLIMIT_AS, memory),
            (resource.RLIMIT_CPU, seconds),
            (resource.RLIMIT_FSIZE, file_size),
        ):
            if most is not None:
                resource.setrlimit(kind, (most, most))
        if unprivileged and os.geteuid() == 0:  # root writes wherever it likes, until it gives that up
            ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)

    # Python would leave its own .pyc files cut short.
    env = os.environ | {"DOWNWIND_DEBUG": ""} | ({"PYTHONDONTWRITEBYTECODE": "1"} if file_size is not None else {})
    done = subprocess.run(
        [*COMMAND, *args], cwd=repo.root, stdout=stdout, stderr=subprocess.PIPE, text=True, preexec_fn=limit, env=env
    )
    assert done.returncode in (0, 1, 2) and "Traceback" not in done.stderr and "itself failed" not in done.stderr, done
    return Run(done.returncode, done.stdout, done.stderr)
