"""The patch, and writing."""

import os

import pytest
from downwind.estate.workspace import Workspace
from downwind.fix.command import fix
from downwind.fix.write import write
from downwind.model.errors import DownwindError
from downwind.repo.overlay import Overlay

from fixing import RENAME, TABLES, git_apply, made, text
from support import Repo

QUERY = "-- café\nselect\n\tid,\n\t{}\nfrom orders"
SAVED = {
    "crlf.sql": lambda sql: sql.replace("\n", "\r\n").encode(),
    "mixed.sql": lambda sql: sql.replace("\n", "\r\n", 2).encode() + b"\n",
    "cr.sql": lambda sql: sql.replace("\n", "\r").encode(),
    "marked.sql": lambda sql: sql.replace("\n", " ").removeprefix("-- café").encode("utf-8-sig"),
    "wide.sql": lambda sql: sql.replace("\n", "\r\n").encode("utf-16"),
    "latin.sql": lambda sql: sql.encode("cp1252") + b" -- \x81",
    'a "näme" with spaces.sql': lambda sql: sql.encode(),
    "escape.sql": lambda sql: sql.replace("café", "\x1b[2J ##[error]").encode(),
}


@pytest.mark.parametrize("how", ["patch", "write"])
def test_every_other_byte_stays(repo, how):
    repo.commit(TABLES | {path: save(QUERY.format("user_id")) for path, save in SAVED.items()}).write(RENAME)
    (repo.root / "crlf.sql").chmod(0o755)
    if how == "patch":
        run = repo.run("fix")
        assert run.code == 0 and "\x1b" not in run.out and "##[" not in run.out
        assert b"account_id" not in (repo.root / "crlf.sql").read_bytes()
        git_apply(repo.root, run.out)
    else:
        assert made(repo) == {}
    for path, save in SAVED.items():
        assert (repo.root / path).read_bytes() == save(QUERY.format("account_id as user_id")), path
    assert os.access(repo.root / "crlf.sql", os.X_OK)


@pytest.fixture
def broken(repo):
    return repo.commit(TABLES | dict.fromkeys(("a.sql", "b/b.sql"), "select 1,\n  user_id from orders")).write(RENAME)


def test_an_edit_has_its_columns(broken):
    first, _ = broken.run("fix", "--format", "json").json["edits"]
    at = {"repo": "shop", "path": "a.sql", "line": 2, "column": 3, "end_line": 2, "end_column": 10}
    assert first == {"at": at, "old": "user_id", "new": "account_id as user_id", "owners": []}


def test_nothing_is_written_if_a_file_has_changed_since(broken):
    workspace = Workspace(broken.root)
    found = fix(workspace)
    broken.edit("b/b.sql", "1", "2")
    with pytest.raises(DownwindError, match=r"b\.sql is not as it was"):
        write(workspace, found.edits)
    assert "account_id" not in text(broken, "a.sql")


def test_a_write_that_fails_half_way_is_undone(broken, monkeypatch):
    replace = os.replace

    def full(source, target):
        if str(target).endswith("b.sql"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full)
    run = broken.run("fix", "--write")
    assert run.code == 2 and "Nothing was written" in run.err
    assert broken.git("status", "--short") == "?? db/V2__rename.sql"


def test_files_that_are_not_saved_are_what_is_edited(broken):
    workspace = Workspace(broken.root)
    unsaved = workspace.with_trees(Overlay(workspace.head, {"a.sql": b"\n\nselect user_id from orders"}))
    assert [(one.at.path, one.at.line) for one in fix(unsaved).edits] == [("a.sql", 3), ("b/b.sql", 2)]


def test_another_repository_gets_a_patch_by_owner_and_is_not_written_to(repo, tmp_path):
    files = dict.fromkeys(("a.sql", "b.sql"), "select user_id from public.orders\n")
    lake = Repo(tmp_path / "lake").commit(files | {"CODEOWNERS": "a.sql @zed\nb.sql @ann"})
    repo.commit(TABLES | {"downwind.toml": '[[repos]]\nname = "lake"\npath = "../lake"'}).write(RENAME)
    assert set(made(repo).values()) == {"its edit is in the patch for `lake`"}
    assert lake.git("status", "--short") == ""
    patch = text(repo, ".downwind/patches/lake.patch")
    assert patch.index("# Owned by @ann") < patch.index("b.sql") < patch.index("# Owned by @zed")
    git_apply(lake.root, patch)
    assert repo.check()["ok"]


def test_check_carries_the_edits_as_suggestions(broken):
    assert "`downwind fix`" in broken.check()["findings"][0]["help"]
    note = broken.run("check", "--format", "github").out.splitlines()[1]
    assert note.startswith("::error file=a.sql,line=2,col=3,endColumn=10,")
    assert note.endswith("%0AReplace `user_id` with `account_id as user_id`")
    (result,) = broken.run("check", "--format", "sarif").json["runs"][0]["results"]
    first, _ = result["fixes"][0]["artifactChanges"]
    region = {"startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 10}
    assert first["artifactLocation"] == {"uri": "a.sql"}
    assert first["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": "account_id as user_id"}}]
