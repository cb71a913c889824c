"""Which two sides are compared, in every state that a repository can be in."""

import os
import subprocess

import pytest

from support import Repo, downwind

FILES = {"t.sql": "create table t (a int)", "q.sql": "select a from t"}
BREAK = {"t.sql": "create table t (b int)"}


@pytest.fixture
def branch(repo):
    repo.commit(FILES).git("checkout", "-q", "-b", "feature")
    return repo.commit(BREAK)


def clone(repo, folder, *options):
    subprocess.run(["git", "clone", "-q", *options, repo.root.as_uri(), folder], check=True)
    return Repo(folder)


def test_the_base_is_the_merge_base_with_the_default_branch(branch):
    branch.git("checkout", "-q", "main")
    branch.commit({"t.sql": "create table t (a int, later int)", "later.sql": "select later from t"})
    branch.git("checkout", "-q", "--detach", "feature")
    assert branch.verdict() == ["error field-removed public.t.a at t.sql:1 <- q q.sql:1"]
    assert branch.verdict("--base", "HEAD") == []


def test_the_target_of_a_pull_request_outranks_the_default_branch(branch, monkeypatch):
    branch.git("branch", "release")
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert branch.verdict() == []
    monkeypatch.setenv("GITHUB_BASE_REF", "absent")
    assert branch.run("check").code == 2


def test_a_clone_of_a_feature_branch_still_compares_with_main(branch, tmp_path):
    assert not clone(branch, tmp_path / "copy" / "shop").check()["ok"]


def test_untracked_files_count_and_ignored_ones_do_not(repo):
    repo.commit({"t.sql": FILES["t.sql"], ".gitignore": "scratch/"}).write({"scratch/q.sql": "select z from t"})
    assert repo.check()["ok"]
    assert not repo.write({"new.sql": "select z from t"}).check()["ok"]


def test_the_working_tree_index_and_stash_are_left_alone(repo):
    repo.commit(FILES).write(BREAK)
    before = (repo.root / ".git/index").read_bytes(), repo.git("--no-optional-locks", "status", "--porcelain")
    repo.check()
    assert ((repo.root / ".git/index").read_bytes(), repo.git("--no-optional-locks", "status", "--porcelain")) == before


@pytest.mark.parametrize("options", [(), ("--base", "HEAD~1")])
def test_a_shallow_clone_that_lacks_the_base_says_how_to_fetch_it(options, branch, tmp_path):
    run = clone(branch, tmp_path / "copy" / "shop", "--depth=1").run("check", *options)
    assert (run.code, "--unshallow" in run.err) == (2, True)


def test_no_commit_yet(repo):
    assert repo.write(FILES).check()["ok"]
    assert not repo.write(BREAK).check()["ok"]


def test_no_git(tmp_path):
    (tmp_path / "t.sql").write_text(FILES["t.sql"])
    assert downwind("scan", "-C", tmp_path).code == 0
    run = downwind("check", "-C", tmp_path)
    assert (run.code, "not in a git repository" in run.err) == (2, True)
    assert downwind("scan", "-C", tmp_path / "absent").code == 2


def test_a_subfolder_is_checked_with_the_whole_repository(repo):
    repo.commit({"db/t.sql": FILES["t.sql"], "bi/q.sql": FILES["q.sql"]}).write({"db/t.sql": BREAK["t.sql"]})
    assert downwind("check", "-C", repo.root / "db").code == 1


def test_links_are_followed_only_to_files_of_the_repository(repo, tmp_path):
    (tmp_path / "secret.sql").write_text("create table secret (a int)")
    repo.write({"shared.txt": FILES["t.sql"], "q.sql": FILES["q.sql"]})
    for name, target in {
        "t.sql": "shared.txt",
        "loop": ".",
        "self.sql": "self.sql",
        "out.sql": "../secret.sql",
    }.items():
        os.symlink(target, repo.root / name)
    graph = repo.commit().scan()
    assert [spot["at"]["path"] for spot in graph["blind_spots"]] == ["out.sql", "self.sql"]
    assert [asset["name"] for asset in graph["assets"]] == ["public.t", "q"]
    assert not repo.write({"shared.txt": BREAK["t.sql"]}).check()["ok"]


def test_odd_file_names(repo):
    repo.commit({"a b/t\u00e9.sql": FILES["t.sql"], 'q"\n.sql': FILES["q.sql"]}).write(
        {"a b/t\u00e9.sql": BREAK["t.sql"]}
    )
    assert repo.check()["findings"][0]["readers"][0]["at"]["path"] == 'q"\n.sql'


def test_a_cache_that_is_committed_is_not_believed(repo):
    repo.commit(FILES).check()
    repo.git("add", "--force", ".downwind")
    (cache,) = (repo.root / ".downwind").glob("cache-*")
    before = cache.read_bytes()
    assert not repo.write(BREAK).check()["ok"]
    assert cache.read_bytes() == before


BROKEN = ["error field-removed public.t.a at t.sql:1 <- q q.sql:1"]


@pytest.mark.parametrize("options", [(), ("--sparse-index",)])
def test_a_sparse_checkout_is_read_in_full(repo, options):
    repo.commit({"t.sql": FILES["t.sql"], "far/q.sql": FILES["q.sql"]}).git("sparse-checkout", "set", *options, "near")
    assert not (repo.root / "far").exists()
    assert repo.write(BREAK).verdict() == ["error field-removed public.t.a at t.sql:1 <- q far/q.sql:1"]
    assert repo.check()["blind_spots"] == []


def test_a_merge_in_progress_is_not_blamed_for_what_it_brings(repo):
    repo.commit(FILES).git("branch", "feature")
    repo.commit(BREAK).git("checkout", "-q", "feature")
    repo.commit({"other.sql": "select 1"}).git("merge", "--no-commit", "main")
    assert repo.verdict() == []


def test_the_default_branch_may_be_develop_or_on_a_remote_of_another_name(branch, tmp_path):
    branch.git("checkout", "-q", "main")
    other = clone(branch, tmp_path / "other", "-o", "upstream", "-b", "feature")
    assert other.verdict() == BROKEN
    branch.git("checkout", "-q", "feature")
    branch.git("branch", "-m", "main", "develop")
    assert branch.verdict() == BROKEN


def test_a_worktree_is_the_same_repository(branch):
    branch.git("worktree", "add", "-q", "--detach", "trees/second")
    assert branch.check()["blind_spots"] == []
    assert downwind("check", "--format", "json", "-C", branch.root / "trees/second").json == branch.check()


@pytest.mark.skipif(os.name == "nt", reason="names are bytes only on Unix")
def test_a_name_that_is_not_utf8_is_read(repo):
    repo.commit({"t.sql": FILES["t.sql"], os.fsdecode(b"caf\xe9.sql"): FILES["q.sql"]})
    assert repo.write(BREAK).check()["findings"][0]["readers"][0]["at"]["path"] == "caf\\xe9.sql"


def test_a_link_that_is_checked_out_as_text_is_followed(repo):
    (repo.root / "link.sql").symlink_to("q.sql")
    repo.commit(FILES).git("config", "core.symlinks", "false")
    repo.write({"link.sql": None}).git("checkout", "link.sql")
    assert not (repo.root / "link.sql").is_symlink()
    assert repo.check("--strict")["blind_spots"] == []
