"""The verdict rests on what repositories hold: not on a folder's name, the order of [[repos]], or who else is listed."""

import tempfile
from pathlib import Path

import pytest
from downwind.repo import stamps
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import Repo

pytestmark = pytest.mark.slow

TABLES = (
    "create table parcels (id int, weight_g int, carrier text, note text);\ncreate table vans (id int, plate text);"
)
COPY = '[[copies]]\nfrom = "depot:public.*"\nto = "in_*"\n'


def lake(table, schema="landing"):
    return {
        "dbt_project.yml": "name: lake",
        "models/s.yml": f"sources: [{{name: s, schema: {schema}, tables: [{{name: {table}}}]}}]",
        "models/m.sql": f"select id, weight_g from {{{{ source('s', '{table}') }}}}",
    }


# Each is what the reader's repository holds, and what ours declares.
WAYS = {
    "by name": (lake("parcels", "public"), ""),
    "under the service's name": (lake("parcels", "depot"), ""),
    "replica": (lake("raw__depot__parcels"), ""),
    "our copy": (lake("in_parcels"), COPY),
    "their copy": (lake("in_parcels") | {"downwind.toml": '[[repos]]\nname = "depot"\npath = "../depot"\n' + COPY}, ""),
    "their copy from anywhere": (lake("in_parcels") | {"downwind.toml": COPY.replace("depot:", "")}, ""),
    "local ddl": ({"docker/init.sql": TABLES, "m.sql": "select id, weight_g from parcels"}, ""),
    "bare": ({"m.sql": "select id, weight_g from parcels"}, ""),
}
UNRELATED = {
    "surveyor": {"db.sql": "create table parcels (id int, acres int)", "q.sql": "select acres from parcels"},
    "farm": {"db.sql": "create table depot.parcels (id int, crop text); create table vans (id int)"},
    "blog": {"db.sql": "create table posts (id int, weight_g int)", "q.sql": "select weight_g from raw.posts"},
}


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """Each other repository, as a folder and as facts."""
    folder, found = tmp_path_factory.mktemp("others"), {}
    for number, (name, files) in enumerate(({way: files for way, (files, _) in WAYS.items()} | UNRELATED).items()):
        other = Repo(folder / str(number) / (name if name in UNRELATED else "lake")).commit(files)
        assert other.run("publish", "../facts.json").code == 0
        found[name] = {"path": other.root, "facts": other.root.parent / "facts.json"}
    return found


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    """The second check of each pair then starts from all that the first has stored."""
    monkeypatch.setattr(stamps, "_SETTLED_SECONDS", -1)


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=7)
@example(folder="depot", listed=["lake", "surveyor", "blog"], hows=["path"] * 4)
@given(
    folder=st.sampled_from(["depot", "work", "lake", "landing", "public", "surveyor", "My Clone (2)"]),
    listed=st.lists(st.sampled_from(list(UNRELATED)), unique=True).flatmap(
        lambda some: st.permutations(["lake", *some])
    ),
    hows=st.lists(st.sampled_from(["path", "facts"]), min_size=4, max_size=4),
)
def test_the_verdict_never_changes(way, places, folder, listed, hows):
    entries = (
        f'[[repos]]\nname = "{name}"\n{how} = "{places[way if name == "lake" else name][how]}"\n'
        for name, how in zip(listed, hows, strict=False)
    )
    with tempfile.TemporaryDirectory() as home:
        repo = Repo(Path(home, folder)).commit({"db.sql": TABLES, "downwind.toml": "".join(entries) + WAYS[way][1]})
        assert repo.edit("db.sql", "note", "memo").verdict() == []
        (finding,) = repo.edit("db.sql", "weight_g", "grams").check()["findings"]
    readers = [one["name"] for one in finding["readers"]]
    assert (finding["level"], finding["rule"], finding["field"], readers) == (
        "error",
        "field-removed",
        "weight_g",
        ["m"],
    )
