"""A full disk, a read-only checkout or Ctrl-C leaves no half-written contract, cache or store."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest

from fuzz_seeds import CONTRACT, READER
from processes import COMMAND, from_scratch, limited

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
DROP = {"db/V2__drop.sql": "alter table orders drop column user_id"}
WRITERS = ["deprecate orders.state", "infer orders -o new.odcs.yaml", "publish facts.json", "init", "map -o map.html"]


def log(count):
    return "rolname,query,calls\n" + "".join(f"ann,select note as n{n} from orders,1\n" for n in range(count))


def contents(repo):
    files = (path for path in repo.root.rglob("*") if path.is_file() and not {".git", ".downwind"} & set(path.parts))
    return {path: path.read_bytes() for path in files}


def is_sound(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute("pragma integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def shop(repo):
    return repo.commit(READER | {"orders.odcs.yaml": CONTRACT, "facts.json": "{}"})


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_keeps_each_file(command, shop):
    before = contents(shop)
    run = limited(shop, *command.split(), file_size=100)
    assert (run.code, "cannot be written" in run.err, contents(shop)) == (2, True, before), run.err


@pytest.mark.parametrize("room", [0, 6000])
def test_a_full_disk_changes_no_verdict(room, shop):
    full = limited(shop.write(DROP), "check", file_size=room)
    assert (full.code, full.out) == (1, shop.run("check").out)
    assert shop.git("status", "--porcelain") == "?? db/V2__drop.sql"


def test_a_full_disk_keeps_the_store(shop):
    assert shop.write({"a.csv": log(1), "b.csv": log(900)}).run("ingest", "a.csv").code == 0
    before = shop.scan()
    run = limited(shop, "ingest", "b.csv", file_size=64 << 10)
    assert (run.code, "store" in run.err) == (2, True)
    assert is_sound(shop.root / ".downwind/store.sqlite") and shop.scan() == before


def test_output_that_is_lost_is_no_pass(shop):
    with open("/dev/full", "w") as full:
        run = from_scratch(shop, "check", stdout=full)
    assert (run.code, run.err) == (2, "error: The output cannot be written: No space left on device.\n")


@pytest.mark.slow
@pytest.mark.parametrize("is_warm", [False, True])
def test_a_read_only_checkout(is_warm, shop):
    shop.write(DROP | {"a.csv": log(1)})
    if is_warm:
        assert shop.run("ingest", "a.csv").code == 0 and not shop.check()["ok"]
    before = contents(shop)
    subprocess.run(["chmod", "-R", "a-w", shop.root], check=True)
    try:
        check, edit = (
            from_scratch(shop, *words, unprivileged=True) for words in (["check"], ["deprecate", "orders.state"])
        )
        assert from_scratch(shop, "ingest", "a.csv", unprivileged=True).code == 2
        assert from_scratch(shop, "status", unprivileged=True).code != 2 or not is_warm
        impact = from_scratch(shop, "impact", "orders.note", unprivileged=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", shop.root], check=True)
    assert (check.code, "field-removed" in check.out, "ann" in impact.out) == (1, True, is_warm), check.err
    assert (edit.code, "cannot be written: Permission denied" in edit.err, contents(shop)) == (2, True, before)


@pytest.mark.parametrize("command", WRITERS)
def test_ctrl_c_while_a_file_is_written(command, shop, monkeypatch, request):
    before = contents(shop)
    # A shell starts its background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    monkeypatch.setattr(os, "fsync", lambda _file: signal.raise_signal(signal.SIGINT))
    assert (shop.run(*command.split()).code, contents(shop)) == (130, before)


def interrupted(repo, args, is_due, **options):
    """As a terminal does it: to the command and all its workers."""
    env = os.environ | {"DOWNWIND_JOBS": "2"}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True, "env": env}
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([*COMMAND, *args], cwd=repo.root, preexec_fn=default, **options) as process:
        while not is_due(process):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err.strip()) == (130, b"")


@pytest.mark.slow
def test_ctrl_c_among_workers(shop):
    shop.write(DROP | {f"many/{n}.sql": f"select id + {n} as a from orders;" * 20 for n in range(100)})

    def has_workers(process):
        with contextlib.suppress(OSError):
            listed = subprocess.run(
                ["pgrep", "-c", "-P", str(process.pid), "-f", "downwind check"], capture_output=True
            )
            return int(listed.stdout) > 1
        pytest.skip("pgrep is not installed")

    interrupted(shop, ["check"], has_workers)
    warm = shop.check()
    shutil.rmtree(shop.root / ".downwind")
    assert warm == shop.check() and not warm["ok"]


@pytest.mark.slow
def test_ctrl_c_while_the_store_is_written(shop):
    store = shop.root / ".downwind/store.sqlite"
    interrupted(shop.write({"a.csv": log(100_000)}), ["ingest", "a.csv"], lambda _process: store.exists())
    assert is_sound(store)
    assert shop.write({"a.csv": log(1)}).run("ingest", "a.csv").code == 0
