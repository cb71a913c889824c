"""Keeps the suite fast: where its files go, and when garbage is collected."""

import gc
import os
import shutil
import tempfile

_MEMORY = "/dev/shm"


def pytest_configure():
    # Thousands of git repositories and SQLite files are made and deleted, which is far cheaper in memory.
    roomy = os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > 4 << 30
    if roomy and not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC and "TMPDIR" not in os.environ:
        os.environ["TMPDIR"] = tempfile.tempdir = _MEMORY
    gc.set_threshold(200_000, 20, 100)


def pytest_collection_finish():
    gc.freeze()  # The libraries that are loaded by now stay, so the collector need not walk them.
