"""Keeps the suite fast: where its files go, which worker runs what, and which tests `--quick` picks."""

import gc
import os
import shutil
import tempfile
from collections import defaultdict

import pytest
from downwind.repo.pool import cores

_MEMORY = "/dev/shm"
#: Each of these is started by one worker only. The slowest come first, so that no worker is left alone with one.
_COSTLY = ("spark", "browser", "snowflake", "clickhouse", "mysql", "bigquery", "trino")
_SERVERS = {*_COSTLY, "postgres", "postgres_server", "redshift", "kafka", "kafka_servers"}
#: Fixtures that start a server of their own, or read outside data.
_NOT_QUICK = {"logged", "corpus"}
_QUICK_OF_EACH_FILE = 3


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a few tests of each file, and none that needs a server")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, or starts a server or another tool. --quick leaves it out")
    # Thousands of git repositories and SQLite files are made and deleted, which is far cheaper in memory.
    roomy = os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > 4 << 30
    if roomy and not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC and "TMPDIR" not in os.environ:
        os.environ["TMPDIR"] = tempfile.tempdir = _MEMORY
    gc.set_threshold(200_000, 20, 100)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """A spare worker uses the time in which others wait for a server or a timeout."""
    return cores() + (not config.getoption("--quick"))


def _servers(item):
    """A test names a server as a fixture, or in a parameter such as `spark jsonl`."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return _SERVERS & {*item.fixturenames, *(one.partition(" ")[0] for one in parameters if isinstance(one, str))}


def _group(item):
    servers = _servers(item)
    return next((name for name in _COSTLY if name in servers), item.nodeid.partition("::")[0])


def _sample(items):
    by_file = defaultdict(list)
    for item in items:
        if not (_servers(item) or _NOT_QUICK & set(item.fixturenames) or item.get_closest_marker("slow")):
            by_file[item.path].append(item)
    return [one for found in by_file.values() for one in found[:: -(-len(found) // _QUICK_OF_EACH_FILE)]]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        items[:] = _sample(items)
    if hasattr(config, "workerinput"):
        groups = {item: _group(item) for item in items}
        slow = {groups[item] for item in items if item.get_closest_marker("slow")}
        first = {group: place for place, group in enumerate([*_COSTLY, *sorted(slow - set(_COSTLY))])}
        items.sort(key=lambda item: first.get(groups[item], len(first)))
        for item in items:
            item.add_marker(pytest.mark.xdist_group(groups[item].removesuffix(".py")))


def pytest_collection_finish():
    gc.freeze()  # The libraries that are loaded by now stay, so the collector need not walk them.
