"""`connect`, and the CI jobs that it and `init` write: linted, and run in a fresh clone as their service would."""

import base64
import json
import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import metadata
from pathlib import Path

import pytest
import yaml

import peers
from support import Repo

ROOT = Path(__file__).parents[2]
GITHUB, GITLAB = ".github/workflows/downwind.yml", ".gitlab/downwind.yml"
SOURCE = "git+https://example.com/downwind.git@v1"
APP = {"db.sql": "create table fares (id int, zone_code text, cents int);\ncreate table cards (id int, scheme text)"}
READS = {"raw__shop__fares": "id, zone_code", "raw__shop__cards": "scheme", "raw__ferry__fares": "id, zone_code"}
LAKE = {
    "dbt_project.yml": "name: lake\nprofile: lake",
    "profiles.yml": "lake: {target: laptop, outputs: {laptop: {type: duckdb}, production: {type: trino}}}",
    "macros/source.sql": "{% macro source(s, t) %}{% if target.type == 'duckdb' %}local_{{ t }}{% else %}"
    "{{ return(builtins.source(s, t)) }}{% endif %}{% endmacro %}",
    "models/s.yml": json.dumps({"sources": [{"name": "landing", "tables": [{"name": name} for name in READS]}]}),
} | {
    f"models/{name[5:]}.sql": f"select {read} from {{{{ source('landing', '{name}') }}}}"
    for name, read in READS.items()
}
BROKEN = ["error field-removed public.fares.zone_code at db.sql:1 <- shop__fares models/shop__fares.sql:1"]


@pytest.fixture
def lake(repo, tmp_path):
    repo.commit(APP)
    return Repo(tmp_path / "lake").commit(LAKE)


def test_connect_shows_what_joins_and_writes_only_when_told(repo, lake):
    run = repo.run("connect", "../lake")
    assert "2 of 3 source tables joined" in run.out and "Not joined\n  landing.raw__ferry__fares" in run.out
    assert repo.git("status", "--porcelain") == ""
    answer = repo.run("connect", "../lake", "--write", "--format", "json").json
    assert [(one["from"], one["to"]) for one in answer["copies"]] == [("shop:public.*", "landing.raw__shop__*")]
    assert answer["written"] == ["downwind.toml", GITHUB]
    assert repo.run("connect", lake.root, "--write", "--format", "json").json["written"] == []
    moved = Repo(repo.commit().root.rename(repo.root.with_name("elsewhere")))
    assert moved.edit("db.sql", "zone_code", "zone").verdict() == BROKEN


@pytest.mark.parametrize("how", ["url", "facts"])
def test_connect_takes_a_url_or_facts(how, repo, lake):
    lake.run("publish", "../lake.facts.json")
    assert repo.run("connect", lake.root.as_uri() if how == "url" else "../lake.facts.json", "--write").code == 0
    assert repo.commit().edit("db.sql", "zone_code", "zone").verdict() == BROKEN


def test_connect_from_the_warehouse(repo, lake):
    assert "2 of 3" in lake.run("connect", "../shop", "--write").out
    assert lake.commit().check()["coverage"]["joined"] == 2


def test_connect_keeps_the_config_as_it_was_saved_and_an_edited_job(repo, lake):
    config = '\ufeff# caf\u00e9\r\n[dbt]\r\ntarget = "x"'.encode()
    repo.commit({"downwind.toml": config}).run("init", "--source", SOURCE)
    lake.git("remote", "add", "origin", "https://ann:hunter2@example.com/shop/lake.git")
    job = (repo.root / GITHUB).read_text()
    run = repo.edit(GITHUB, "3.12", "3.13").run("connect", "../lake", "--write")
    assert (repo.root / "downwind.toml").read_bytes().startswith(config + b"\r\n\r\n[[repos]]\r\n")
    assert (repo.root / GITHUB).read_text() == job.replace("3.12", "3.13")
    assert "https://example.com/shop/lake.git" in run.out and "hunter2" not in run.out
    repo.write({"downwind.toml": config, GITHUB: job}).run("connect", "../lake", "--write")
    assert all(text in (repo.root / GITHUB).read_text() for text in (SOURCE, "https://example.com/shop/lake.git"))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["../absent"], "nothing at"),
        (["."], "part of this repository"),
        (["../lake", "--name", "shop"], "--name"),
        (["../lake", "--ref", "main"], "git URL"),
        (["https://ann:hunter2@127.0.0.1/lake.git"], "password"),
        (["../lake", "--source", "${{ secrets.X }}"], "--source"),
    ],
)
def test_what_connect_refuses(arguments, said, repo, lake):
    run = repo.run("connect", *arguments, "--write")
    assert (run.code, said in run.err, "hunter2" in run.err) == (2, True, False)
    assert repo.git("status", "--porcelain") == ""


class Private(SimpleHTTPRequestHandler):
    """Serves repositories over HTTP, to whoever has the token."""

    def do_GET(self):
        if base64.b64decode(self.headers.get("Authorization", "")[6:]).endswith(b":t0ken"):
            return self.answer()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()

    def do_POST(self):
        self.do_GET()

    def answer(self):
        path, _, query = self.path.partition("?")
        given = {
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        given |= {"REQUEST_METHOD": self.command, "CONTENT_TYPE": self.headers.get("Content-Type", "")}
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | given, capture_output=True)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(Private, directory=str(tmp_path))) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def runner(repo, tmp_path):
    """Runs a script in a fresh clone of a breaking branch, with nothing beside it."""

    def run(script, **variables):
        repo.commit().git("checkout", "-q", "-b", "feature")
        repo.edit("db.sql", "zone_code", "zone").commit().git("clone", "-q", ".", work := tmp_path / "runner/work")
        (tools := tmp_path / "tools").mkdir()
        for name, text in (("downwind", f'exec "{sys.executable}" -m downwind "$@"'), ("pip", 'echo "pip $*"')):
            (tools / name).write_text(f"#!/bin/sh\n{text}\n")
            (tools / name).chmod(0o755)
        env = os.environ | variables | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "CI": "true"}
        return subprocess.run(["bash", "-ec", script], cwd=work, env=env, capture_output=True, text=True)

    return run


def test_the_github_job_fetches_a_private_repository(repo, lake, host, runner):
    lake.git("remote", "add", "origin", f"{host}/lake")
    repo.run("connect", "../lake", "--write", "--source", SOURCE)
    text = (repo.root / GITHUB).read_text()
    workflow = yaml.safe_load(text)
    assert set(workflow[True]) == {"pull_request", "merge_group"} and "vars." not in text
    steps = [step for step in workflow["jobs"]["check"]["steps"] if "run" in step]
    env = {key: re.sub(r"\$\{\{ secrets\..*", "t0ken", value) for step in steps for key, value in step["env"].items()}
    done = runner("\n".join(step["run"] for step in steps), GITHUB_SERVER_URL=host, GITHUB_BASE_REF="main", **env)
    assert (done.returncode, f"pip install {SOURCE}" in done.stdout) == (1, True), done.stderr
    assert "models/shop__fares.sql" in done.stdout


def test_the_gitlab_job_fetches_one_in_a_branch_pipeline(repo, lake, host, runner):
    lake.git("remote", "add", "origin", f"{host}/lake")
    repo.commit({".gitlab-ci.yml": "stages: [build]"}).run("connect", "../lake", "--write", "--source", SOURCE)
    job = yaml.safe_load((repo.root / GITLAB).read_text())["downwind"]
    env = {"CI_SERVER_URL": host, "CI_JOB_TOKEN": "t0ken", "CI_COMMIT_BRANCH": "feature", "CI_DEFAULT_BRANCH": "main"}
    done = runner("\n".join(job["script"]), **env, **job["variables"])
    assert done.returncode == 1, done.stderr
    report = json.loads((repo.root.parent / "runner/work" / job["artifacts"]["reports"]["codequality"]).read_text())
    assert [one["check_name"] for one in report] == ["field-removed"]


def test_the_gitlab_job_never_makes_a_merge_request_pipeline_by_itself(repo):
    repo.commit({".gitlab-ci.yml": ""}).run("init")
    assert (repo.root / GITLAB).read_text() == (ROOT / "integrations/gitlab.yml").read_text()
    assert yaml.safe_load((repo.root / GITLAB).read_text())["downwind"]["stage"] == ".post"
    repo.write({".gitlab-ci.yml": None, GITLAB: None}).git("remote", "add", "origin", "git@gitlab.com:shop/shop.git")
    repo.run("init")
    job = yaml.safe_load((repo.root / GITLAB).read_text())["downwind"]
    assert (job["stage"], "merge_request" in str(job["rules"])) == ("test", False)


def test_the_job_installs_the_downwind_that_wrote_it(repo, tmp_path, monkeypatch):
    record = {"url": "https://ann:hunter2@example.com/downwind.git", "vcs_info": {"vcs": "git", "commit_id": "v1"}}
    (tmp_path / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    assert "DOWNWIND_SOURCE" not in repo.run("init").out
    assert f'DOWNWIND_SOURCE: "{SOURCE}"' in (repo.root / GITHUB).read_text()


@pytest.mark.slow
def test_actionlint_finds_nothing(repo, lake, tmp_path):
    actionlint = peers.needs_actionlint()
    lake.git("remote", "add", "origin", "git@example.com:shop/lake.git")
    repo.run("init")
    plain = (repo.root / GITHUB).read_text()
    repo.run("connect", "../lake", "--write")
    (documented,) = re.findall(r"```yaml\n(on:.*?)```", (ROOT / "docs/guides/ci.md").read_text(), re.DOTALL)
    documented = documented.replace("OWNER/downwind@REF", "./action\n        with: {strict: 'true'}")
    action = {"action/action.yml": (ROOT / "action.yml").read_text()}
    repo.write({".github/workflows/plain.yml": plain, ".github/workflows/documented.yml": documented} | action)
    env = os.environ | {"PATH": f"{Path(actionlint).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([actionlint, "-verbose"], cwd=repo.root, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, "Found 0 errors in 3 files" in done.stderr) == (0, "", True), done.stderr
