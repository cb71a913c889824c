"""The steps of action.yml, run as GitHub's runner would run them, against a stand-in for its API on loopback."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from fuzz_seeds import READER

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
DROP = "db/V2__drop.sql"
BOT, PERSON = {"login": "github-actions[bot]", "type": "Bot"}, {"login": "ann", "type": "User"}


class Api(BaseHTTPRequestHandler):
    def answer(self):
        github, url = self.server, urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        status, body = 200, {}
        if self.headers["Authorization"] != "Bearer t0ken":
            status = 401
        elif url.path == "/user":
            status, body = (403, {}) if github.user is BOT else (200, github.user)
        elif self.command != "GET" and github.is_read_only:
            status = 403
        elif url.path == "/repos/shop/shop/issues/7/comments" and self.command == "GET":
            size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
            body = list(github.comments.values())[size * (page - 1) : size * page]
        elif url.path == "/repos/shop/shop/issues/7/comments":
            status = 201
            github.add(github.user, sent["body"])
        else:
            number = int(url.path.removeprefix("/repos/shop/shop/issues/comments/"))
            github.comments[number].update(sent) if self.command == "PATCH" else github.comments.pop(number)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class GitHub(HTTPServer):
    user, is_read_only = BOT, False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.comments = {}

    def add(self, user, body):
        number = max(self.comments, default=0) + 1
        self.comments[number] = {"id": number, "user": user, "body": body}

    def said_by(self, user):
        return [one["body"] for one in self.comments.values() if one["user"] is user]


@pytest.fixture
def github():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def job(repo, github, tmp_path):
    """Returns the job's exit code and its log. The tests' own environment stands in for the step that installs."""
    repo.commit(READER | {"json.py": "raise SystemExit('imported from the repository')"})
    temp = tmp_path / "runner"
    (temp / "bin").mkdir(parents=True)
    # -I leaves PYTHONPATH out, and the tests may rely on it.
    for name, arguments in (("python", '"${@:2}"'), ("downwind", '-m downwind "$@"')):
        (temp / "bin" / name).write_text(f'#!/usr/bin/env bash\nexec "{sys.executable}" -P {arguments}\n')
        (temp / "bin" / name).chmod(0o755)
    # Where that step does run, its new environment borrows pip and the dependencies, and installs only Downwind.
    python, borrowed = temp / "setup-python", sysconfig.get_path("purelib")
    python.write_text(f'''#!/usr/bin/env bash
        "{sys.executable}" "$@" --without-pip && cd "$4"/lib/*/site-packages && echo "{borrowed}" > borrowed.pth''')
    python.chmod(0o755)

    def run(event=None, *, installing=False, **inputs):
        (temp / "event").write_text(json.dumps(event or {"pull_request": {"number": 7}}))
        known = {f"inputs.{name}": one["default"] for name, one in ACTION["inputs"].items()}
        known |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        known |= {"inputs.token": "t0ken", "steps.install.outputs.bin": str(temp / "bin")}
        known |= {"steps.python.outputs.python-path": str(python)}
        env = os.environ | {
            "GITHUB_ACTION_PATH": str(ROOT), "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}", "RUNNER_TEMP": str(temp),
            "GITHUB_REPOSITORY": "shop/shop", "GITHUB_BASE_REF": "main", "GITHUB_EVENT_PATH": str(temp / "event"),
            "PIP_COMPILE": "0", "GITHUB_OUTPUT": str(temp / "output"), "GITHUB_STEP_SUMMARY": str(temp / "summary"),
        }  # fmt: skip
        log = ""
        for step in ACTION["runs"]["steps"][1 if installing else 2 :]:
            if "if" in step and known[step["if"].removesuffix(" == 'true'")] != "true":
                continue
            (temp / "output").write_text("")
            own = {name: known[value.strip("${} ")] for name, value in step["env"].items()}
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(shell, cwd=repo.root, env=env | own, capture_output=True, text=True)
            log += done.stdout + done.stderr
            for name, value in re.findall("(.*?)=(.*)", (temp / "output").read_text()):
                known[f"steps.{step['id']}.outputs.{name}"] = value
            if done.returncode:
                assert step["id"] == "verdict", log
        return done.returncode, log

    return run


def test_one_comment_follows_the_pull_request(job, github, repo, tmp_path):
    for _ in range(130):
        github.add(PERSON, "<!-- downwind -->\nnot ours")
    assert (job()[0], github.said_by(BOT)) == (0, [])
    repo.write({DROP: "alter table orders drop column user_id"})
    code, log = job()
    assert (code, f"::error file={DROP}" in log) == (1, True)
    (said,) = github.said_by(BOT)
    assert "user_id" in said and said in (tmp_path / "runner/summary").read_text()
    github.add(BOT, said)
    assert job(base="$(exit 1) nowhere")[0] == 2
    (said,) = github.said_by(BOT)
    assert "could not run" in said
    repo.write({DROP: None})
    assert job()[0] == 0
    (said,) = github.said_by(BOT)
    assert "Passed" in said and github.said_by(PERSON) == ["<!-- downwind -->\nnot ours"] * 130


def test_every_step_from_the_install_on(job, github, repo, tmp_path):
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({DROP: "alter table orders drop column user_id"})
    assert job(installing=True)[0] == 1
    assert list((tmp_path / "runner/downwind").glob("lib/*/site-packages/downwind/__init__.py"))
    assert ["user_id" in said for said in github.said_by(BOT)] == [True]


def test_a_persons_token(job, github, repo):
    github.user = PERSON
    repo.write({DROP: "alter table orders drop column user_id"})
    assert [job()[0], job(warn_only="true")[0]] == [1, 0]
    assert [":warning:" in said for said in github.said_by(PERSON)] == [True]


def test_the_verdict_needs_no_comment(job, github, repo):
    repo.write({DROP: "alter table orders drop column user_id"})
    assert [job(comment="false")[0], job({"merge_group": {}})[0], github.comments] == [1, 1, {}]
    github.is_read_only = True
    code, log = job()
    assert (code, "pull-requests: write" in log, "t0ken" in log) == (1, True, False)


def test_no_expression_is_pasted_into_a_script_and_only_the_comment_has_the_token():
    steps = ACTION["runs"]["steps"]
    assert not [step["id"] for step in steps if "${{" in step.get("run", "")]
    assert [step["id"] for step in steps if "inputs.token" in str(step)] == ["comment"]
