"""A break fails, and a harmless change passes, however the clone was made and whatever CI event it serves."""

import hashlib
import json

import pytest
from downwind.repo import tree

from support import Repo

FILES = {"t.sql": "create table t (a int)", "q.sql": "select a from t"}
BREAK = {"t.sql": "create table t (b int)"}
HARMLESS = {"r.sql": "select 1 as one"}
BROKEN = ["error field-removed public.t.a at t.sql:1 <- q q.sql:1"]
NO_COMMIT = "0" * 40


@pytest.fixture
def upstream(repo):
    repo.commit(FILES).git("checkout", "-q", "-b", "feature")
    repo.commit(BREAK).commit(HARMLESS).git("checkout", "-q", "main")
    return repo


@pytest.fixture
def clone(tmp_path):
    def make(source, *options):
        folder = tmp_path / f"clone{len(list(tmp_path.iterdir()))}"
        source.git("-c", "protocol.file.allow=always", "clone", "-q", *options, source.root.as_uri(), folder)
        return Repo(folder)

    return make


@pytest.fixture
def ci(monkeypatch, tmp_path):
    def github(name, **payload):
        (tmp_path / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}} | payload))
        target = payload.get("pull_request", {}).get("base", {}).get("ref", "")
        variables(GITHUB_EVENT_NAME=name, GITHUB_EVENT_PATH=str(tmp_path / "event.json"), GITHUB_BASE_REF=target)

    def variables(**given):
        for name, value in (given | {"CI": "true"}).items():
            monkeypatch.setenv(name, value)

    variables.github = github
    return variables


def sha(repo, ref):
    return repo.git("rev-parse", ref)


def refusal(repo, *options):
    run = repo.run("check", *options)
    assert run.code == 2, run.out
    return run.err


def pull_request(repo, head="feature", base="main"):
    return {"base": {"ref": base, "sha": sha(repo, base)}, "head": {"sha": sha(repo, head)}}


@pytest.mark.parametrize("checked_out", ["main", "feature"])
def test_a_clone_of_one_branch(checked_out, upstream, clone):
    upstream.git("checkout", "-q", checked_out)
    copy = clone(upstream, "--single-branch", "-b", "feature")
    assert "git fetch origin" in refusal(copy)
    assert refusal(copy.write({"r.sql": "select 2 as two"}), "--warn-only")
    assert copy.verdict("--base", "HEAD") == []
    copy.git("fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*")
    assert copy.verdict() == BROKEN


def test_a_detached_fetch_head(upstream, tmp_path):
    copy = Repo(tmp_path / "copy")
    copy.git("fetch", "-q", upstream.root.as_uri(), "feature")
    copy.git("checkout", "-q", "FETCH_HEAD")
    assert "--base" in refusal(copy)


def test_a_main_branch_of_another_name_with_no_remote(upstream):
    upstream.git("branch", "-m", "production")
    upstream.git("checkout", "-q", "feature")
    assert "init.defaultBranch" in refusal(upstream)
    upstream.git("config", "init.defaultBranch", "production")
    assert upstream.verdict() == BROKEN


def test_a_lone_branch_is_compared_with_its_last_commit(repo):
    repo.commit(FILES).git("branch", "-m", "production")
    assert refusal(repo.write({"report.txt": ""}))
    assert repo.write(HARMLESS).verdict() == []
    assert repo.write(BREAK).verdict() == BROKEN


@pytest.mark.parametrize("name", ["main", "production"])
def test_a_clean_default_branch_on_a_laptop_passes(name, upstream, clone, tmp_path):
    upstream.git("branch", "-m", name)
    upstream.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    upstream.git("clone", "-q", tmp_path / "bare.git", tmp_path / "laptop")
    assert Repo(tmp_path / "laptop").verdict() == []


def test_a_push_to_main(upstream, clone, ci):
    before = sha(upstream, "main")
    upstream.git("merge", "-q", "feature")
    ci.github("push", ref="refs/heads/main", before=before, after=sha(upstream, "main"))
    assert clone(upstream).verdict() == BROKEN
    assert "--unshallow" in refusal(clone(upstream, "--depth=1"))
    ci.github("push", ref="refs/heads/main", before=NO_COMMIT, after=sha(upstream, "main"))
    assert refusal(clone(upstream))


def test_a_harmless_push_does_not_turn_a_broken_branch_green(upstream, clone, ci):
    ci.github("push", ref="refs/heads/feature", before=sha(upstream, "feature^"), after=sha(upstream, "feature"))
    assert clone(upstream, "-b", "feature").verdict() == BROKEN
    assert refusal(clone(upstream, "--single-branch", "-b", "feature"))


def test_a_new_branch_with_no_commit_of_its_own_passes(upstream, clone, ci):
    upstream.git("branch", "fresh")
    ci(CI_COMMIT_BRANCH="fresh", CI_COMMIT_BEFORE_SHA=NO_COMMIT, CI_DEFAULT_BRANCH="main")
    assert clone(upstream, "-b", "fresh").verdict() == []


def test_a_scheduled_run_has_nothing_to_compare(upstream, clone, ci):
    ci.github("schedule")
    copy = clone(upstream).write({"downwind.json": "[]"})
    assert "nothing to compare" in refusal(copy)
    assert copy.verdict("--base", "HEAD") == []


@pytest.mark.parametrize("options", [(), ("--single-branch",)])
def test_pull_request_target_with_the_default_checkout(options, upstream, clone, ci):
    ci.github("pull_request_target", pull_request=pull_request(upstream))
    assert "pull_request.head.sha" in refusal(clone(upstream, *options).write(HARMLESS))
    assert refusal(clone(upstream, *options), "--base", "origin/main")
    assert clone(upstream, *options, "-b", "feature").verdict() == BROKEN


def test_a_trial_merge_is_not_blamed_for_what_the_target_gained(upstream, clone, ci):
    upstream.git("checkout", "-q", "-b", "docs")
    upstream.commit({"other.sql": "select 1"})
    ci.github("pull_request", pull_request=pull_request(upstream, "docs"))
    upstream.git("checkout", "-q", "-b", "trial", "feature")
    upstream.git("merge", "-q", "--no-edit", "docs")
    assert clone(upstream, "--depth=2").verdict() == []


def test_a_merge_queue_into_a_release_branch(upstream, clone, ci):
    upstream.git("checkout", "-q", "-b", "queue", "feature")
    for files, code in (({"s.sql": "select b from t"}, 0), ({"t.sql": "create table t (c int)"}, 1)):
        group = {"base_ref": "refs/heads/feature", "base_sha": sha(upstream, "HEAD")}
        ci.github("merge_group", merge_group=group | {"head_sha": sha(upstream.commit(files), "HEAD")})
        assert clone(upstream).run("check").code == code


def test_a_gitlab_fork_with_a_stale_main(upstream, clone, ci):
    upstream.git("checkout", "-q", "-b", "mine", "feature")
    fork = clone(upstream.commit({"s.sql": "select b from t"}))
    ci(CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", CI_MERGE_REQUEST_DIFF_BASE_SHA=sha(upstream, "feature"))
    assert fork.verdict() == []
    ci(CI_MERGE_REQUEST_DIFF_BASE_SHA=sha(upstream, "main"))
    assert fork.verdict() == BROKEN
    ci(CI_MERGE_REQUEST_TARGET_BRANCH_SHA=sha(upstream, "feature"))
    assert fork.verdict() == []


def test_an_event_that_cannot_be_read(upstream, ci):
    ci(GITHUB_EVENT_NAME="push", GITHUB_EVENT_PATH="absent.json")
    assert "absent.json" in refusal(upstream)


@pytest.mark.parametrize("config", ["", '[[repos]]\nname = "schema"\npath = "./db"'])
def test_a_submodule_that_holds_the_schema_is_bumped(config, repo, clone, tmp_path):
    schema = Repo(tmp_path / "schema").commit({"t.sql": FILES["t.sql"]})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", schema.root.as_uri(), "db")
    assert repo.commit({"q.sql": FILES["q.sql"], "downwind.toml": config}).check("--strict")["blind_spots"] == []
    schema.commit(BREAK)
    repo.git("checkout", "-q", "-b", "bump")
    repo.git("-C", "db", "pull", "-q")
    (line,) = clone(repo.commit(), "--recurse-submodules").verdict()
    assert line.startswith("error field-removed public.t.a") and line.endswith("t.sql:1 <- q q.sql:1")
    assert "git -C db fetch" in refusal(clone(repo, "--recurse-submodules", "--shallow-submodules"))
    bare = clone(repo)
    assert "git submodule update" in refusal(bare)
    if not config:
        assert bare.check("--base", "HEAD", "--strict")["ok"]
        assert bare.write({"downwind.toml": 'exclude = ["db"]'}).check()["ok"]


def near(repo):
    return [(spot["at"]["path"], spot["reason"]) for spot in repo.check()["blind_spots"] if spot["near_change"]]


def test_an_edit_at_the_end_of_a_file_that_is_too_large_is_near_the_change(repo, monkeypatch):
    monkeypatch.setattr(tree, "LARGEST", 1000)
    repo.commit(FILES | {"t.sql": "-- padding\n" * 200 + FILES["t.sql"]})
    assert near(repo) == []
    assert [path for path, _ in near(repo.edit("t.sql", "a int", "b int"))] == ["t.sql"]
    assert not repo.check("--strict")["ok"]
    assert near(repo.write(BREAK))[0][1].startswith("at the base, the file is larger")


def pointer(text):
    oid = hashlib.sha256(text.encode()).hexdigest()
    return oid, f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(text)}\n"


@pytest.mark.parametrize(
    ("path", "text", "others"),
    [
        ("t.sql", FILES["t.sql"], {"q.sql": FILES["q.sql"]}),
        ("seeds/t.csv", "a,c\n1,2\n", {"dbt_project.yml": "name: w", "models/q.sql": "select a from {{ ref('t') }}"}),
    ],
)
def test_an_lfs_pointer_on_one_side(path, text, others, repo):
    oid, pointing = pointer(text)
    renamed = text.replace("a,", "b,").replace("a int", "b int")
    repo.commit(others | {path: text, ".gitattributes": "t.* filter=lfs -text"}).write({path: pointing})
    assert repo.verdict() == []
    assert ["LFS" in reason for _, reason in near(repo)] == [True]
    assert near(repo.commit()) == []
    assert repo.write({path: text}).check("--strict")["blind_spots"] == []
    assert "LFS" in near(repo.write({path: renamed}))[0][1]
    (line,) = repo.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": text}).verdict()
    assert line.startswith("error field-removed")
