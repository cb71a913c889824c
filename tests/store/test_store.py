import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from downwind.model.errors import DownwindError
from downwind.repo.storage import open_store
from downwind.store import runs
from downwind.store.database import Area, Store
from downwind.store.postgres import redacted

import peers

FIRST = "create table notes (id {serial}, said text not null); create index by_said on notes (said)"
NOTES = Area("notes", (FIRST,))
LATER = Area("notes", (FIRST, "alter table notes add column body {blob}"))


@pytest.fixture
def store(store_location):
    with Store(store_location) as opened:
        yield opened


def said(store):
    with store.read(NOTES) as db:
        return [text for (text,) in db.rows("select said from notes where said not like '?%' order by id")]


def test_a_transaction_happens_whole_or_not_at_all(store):
    with store.write(NOTES) as db:
        db.run_many("insert into notes (said) values (?)", [("100%\0",), ("it's",)])
    with pytest.raises(KeyError), store.write(NOTES) as db:
        db.run("delete from notes")
        runs.record(store, run("orders", 0))
        raise KeyError
    assert said(store) == ["100%\ufffd", "it's"]
    assert runs.history(store) == []


def test_an_area_is_migrated_and_a_newer_one_is_refused(store, store_location):
    with store.write(NOTES) as db:
        db.run("insert into notes (said) values (?)", "kept")
    with Store(store_location) as newer, newer.write(LATER) as db:
        db.run("update notes set body = ?", b"\0\1")
        assert db.rows("select said, body from notes") == [("kept", b"\0\1")]
    for older in (store, Store(store_location)):
        with pytest.raises(DownwindError, match="newer Downwind"), older.write(NOTES):
            pass


def test_a_migration_that_fails_leaves_nothing_behind(store):
    with pytest.raises(DownwindError, match="cannot be used"), store.read(Area("notes", (FIRST + "; nonsense",))):
        pass
    assert said(store) == []


COUNT = """
import sys
from downwind.store.database import Area, Store
with Store(sys.argv[1]) as store:
    for _ in range(15):
        with store.write(Area("notes", (sys.argv[2],))) as db:
            db.run("insert into notes (said) values (?)", str(db.value("select count(*) from notes")))
"""


def test_processes_and_threads_take_turns_from_the_first_migration(store, store_location):
    def count(_):
        with store.write(NOTES) as db:
            db.run("insert into notes (said) values (?)", str(db.value("select count(*) from notes")))

    others = [subprocess.Popen([sys.executable, "-c", COUNT, store_location, FIRST]) for _ in range(4)]
    assert [one.wait() for one in others] == [0] * 4
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(20)))
    assert said(store) == [str(number) for number in range(80)]


@pytest.mark.slow
def test_it_outlives_a_restart_of_postgres():
    with peers.postgres_server() as server, Store(server.url) as store:
        assert said(store) == []
        server.stop("fast")
        server.start()
        assert said(store) == []


def test_files_that_are_not_ours_are_left_alone(tmp_path):
    (tmp_path / "text").write_text("notes " * 100)
    sqlite3.connect(tmp_path / "app.db").execute("create table users (id)").connection.close()
    for name, reason in (("text", "not a database"), ("app.db", "another program's")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(DownwindError, match=reason):
            said(Store(tmp_path / name))
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz", "hunter2%40x"])
def test_a_password_is_never_said(postgres_server, password):
    url = f"postgresql://nobody:{password}@127.0.0.1:{postgres_server.port}/postgres"
    with pytest.raises(DownwindError, match="cannot be reached") as refused:
        said(Store(url))
    assert "hunter2" not in str(refused.value)
    assert (
        redacted("postgres://h/db?user=a&password=x&sslmode=off") == "postgres://h/db?user=a&password=***&sslmode=off"
    )


def test_the_default_is_at_the_top_of_the_repository(repo, monkeypatch):
    (repo.root / "sub").mkdir()
    assert open_store(repo.root / "sub").name == str(repo.root / ".downwind" / "store.sqlite")
    monkeypatch.setenv("DOWNWIND_STORE", "history.db")
    assert open_store(repo.root).name == str(repo.root / "history.db")


def run(name, hour, *outcomes):
    at = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
    return runs.Run(contract="shop", version="1.0.0", object=name, at=at, rows=10, outcomes=outcomes, newest=at)


def test_runs_come_back_newest_first(store):
    failed = runs.Outcome("required", "schema", "failed", "id", 2, 0.2)
    bad, good, other = (runs.record(store, one) for one in (run("a", 2, failed), run("a", 1), run("b", 0)))
    assert runs.history(store, "shop", "a") == [bad, good]
    assert runs.history(store, ok=True, limit=1) == [good]
    assert runs.history(store, since=good.at) == [bad, good]
    assert runs.latest(store) == [bad, other]
    assert (bad.ok, bad.violation_rate) == (False, 0.2)
