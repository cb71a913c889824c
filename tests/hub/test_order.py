"""A hub keeps the facts of the branch's last commit, whatever order the jobs run in."""

import json
import shutil

import pytest

import hubs
from support import Repo

READS = {"revenue.sql": "select user_id from orders"}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with hubs.on_sqlite(tmp_path_factory.mktemp("hub")) as shared:
        yield shared


@pytest.fixture
def finance(hub, tmp_path):
    hub.ask("DELETE /api/v1/repos/finance/facts")
    return Repo(tmp_path / "finance").commit({"revenue.sql": "select id from orders"})


@pytest.fixture
def clone(finance, tmp_path):
    """As a CI job gets the repository: the last commit alone, with `finance` as its origin."""

    def make(*options):
        folder = tmp_path / f"job{len(list(tmp_path.iterdir()))}" / "finance"
        finance.git("clone", "-q", "--depth", "1", *options, finance.root.as_uri(), folder)
        return Repo(folder)

    return make


def head(repo):
    return repo.git("rev-parse", "HEAD")


def held(hub):
    return hub.ok("GET /api/v1/repos/finance/facts")["commit"]


def refusal(repo, hub, *options):
    before, run = hub.ok("GET /api/v1/repos"), repo.run("publish", hub.url, *options)
    assert run.code == 2 and hub.ok("GET /api/v1/repos") == before
    return run.err


def publish(repo, hub, *options):
    run = repo.run("publish", hub.url, *options)
    assert run.code == 0 and held(hub) == head(repo), run.err


def test_an_old_job_that_is_run_again_does_not_let_a_break_through(hub, finance, repo):
    old = head(finance)
    publish(finance.commit(READS), hub)
    finance.git("checkout", "-q", old)
    assert "If an old job was run again" in refusal(finance, hub)
    config = f'[[repos]]\nname = "hub"\nfacts = "{hub.url}"'
    repo.commit({"db.sql": "create table orders (id int, user_id int)", "downwind.toml": config})
    assert not repo.edit("db.sql", ", user_id int", "").check()["ok"]
    publish(finance, hub, "--force")
    assert "is not known to follow" in hub.ok("GET /api/v1/log")["writes"][0]["detail"]


def test_the_hub_itself_refuses_an_ancestor_from_any_client(hub, finance):
    assert finance.run("publish", "../old.json").code == 0
    publish(finance.commit(READS), hub)
    old = json.loads((finance.root.parent / "old.json").read_text()) | {"published_at": "2999-01-01T00:00:00Z"}
    assert hub.ask("PUT /api/v1/repos/finance/facts", old).code == 40910
    assert hub.ask("PUT /api/v1/repos/finance/facts", old | {"commit": ""}).status == 409


def test_shallow_clones_are_ordered_by_commits_and_not_by_clocks(hub, finance, clone, monkeypatch):
    jobs = [clone()]
    for year in (2024, 2023, 2022, 2021):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        finance.commit()
        jobs.append(clone())
    publish(jobs[0], hub)
    publish(jobs[1], hub)
    publish(jobs[4], hub)
    for job in jobs[:4]:
        assert "is older" in refusal(job, hub)


def test_a_job_that_a_later_merge_overtook_still_publishes(hub, finance, clone, monkeypatch):
    publish(clone(), hub)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    finance.commit().commit()
    job = clone()
    finance.commit()
    publish(job, hub)


@pytest.mark.parametrize("rewrite", [("reset", "--hard", "HEAD~"), ("commit", "--amend", "-m", "reworded")])
def test_a_force_push_takes_over_and_what_it_dropped_stays_out(hub, finance, clone, rewrite):
    publish(clone(), hub)
    finance.commit(READS)
    publish(dropped := clone(), hub)
    finance.git(*rewrite)
    publish(clone(), hub)
    assert "no longer on its branch" in refusal(dropped, hub)
    finance.commit({"other.sql": "select 1"})
    publish(clone(), hub)
    assert "no longer on its branch" in refusal(dropped, hub)


def test_a_dirty_tree_is_refused_but_a_jobs_own_files_are_not(hub, finance):
    assert "(revenue.sql)" in refusal(finance.write(READS), hub)
    assert finance.run("publish", "../facts.json").code == 0
    finance.git("checkout", ".")
    assert "Commit or stash" in refusal(finance.write({"draft.sql": "select a from b"}), hub)
    publish(finance.write({"draft.sql": None, "report.xml": "<testsuite/>"}), hub)


def test_another_branch_is_refused(hub, finance, clone):
    finance.git("checkout", "-q", "-b", "idea")
    assert "on the branch `idea`, and not on `main`" in refusal(finance.commit(READS), hub)
    finance.git("checkout", "-q", "--detach")
    assert "and not on `main`" in refusal(finance, hub)
    finance.git("checkout", "-q", "main")
    job = clone("--branch", "idea")
    assert "`--branch NAME`" in refusal(job, hub)
    publish(job, hub, "--branch", "idea")


def test_a_default_branch_of_another_name(hub, finance, clone):
    finance.git("checkout", "-q", "-b", "live")
    job = clone("--no-single-branch")
    publish(job, hub)
    shutil.rmtree(finance.root)
    job.git("branch", "-rD", "origin/main")
    publish(job.commit(), hub)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"CI_COMMIT_BRANCH": "main", "CI_DEFAULT_BRANCH": "main"}, ""),
        ({"CI_COMMIT_BRANCH": "idea", "CI_DEFAULT_BRANCH": "main"}, "on the branch `idea`"),
        ({"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main"}, "for a pull request"),
    ],
)
def test_a_detached_checkout_is_on_the_branch_that_ci_names(hub, finance, monkeypatch, variables, said):
    finance.git("checkout", "-q", "--detach")
    finance.git("branch", "-D", "main")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if said:
        assert said in refusal(finance, hub)
    else:
        publish(finance, hub)
