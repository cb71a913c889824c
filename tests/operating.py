"""The demo shop at work on a real PostgreSQL, with a clock that we move, and a server that takes what is posted."""

import json
import os
import re
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import downwind.demo

from support import Repo

START = datetime(2030, 3, 1, 9, tzinfo=UTC)
EVENTS = "checkout/checkout/events.py"
HEAD = "apiVersion: v3.2.0\nkind: DataContract\nid: {}\nversion: 1.0.0\nstatus: active\n"
RAW = (
    HEAD.format("raw-checkouts")
    + """\
schema:
  - name: checkouts
    physicalName: raw.checkouts
    properties:
      - {name: loaded_at, logicalType: timestamp, required: true}
      - {name: payload, physicalType: jsonb, required: true}
slaProperties:
  - {property: latency, value: 1, unit: h, element: loaded_at}
team:
  members:
    - {username: "@shop/platform", role: technical owner}
"""
)
STAGED = (
    HEAD.format("checkouts")
    + """\
schema:
  - name: stg_checkouts
    physicalName: analytics.stg_checkouts
    properties:
      - {name: order_id, logicalType: integer, required: true}
      - {name: user_id, logicalType: integer, required: true}
      - {name: amount_cents, logicalType: integer, logicalTypeOptions: {minimum: 500}, description: In euro cents.}
      - {name: channel, logicalType: string}
      - {name: completed_at, logicalType: timestamp, required: true}
slaProperties:
  - {property: latency, value: 2, unit: h, element: completed_at}
team:
  members:
    - {username: "@shop/analytics", role: technical owner}
    - {username: "@shop/finance", role: business owner}
support:
  - {channel: analytics-on-call, tool: slack}
"""
)


def commit_at(repo, moment, subject, author="dev@shop.example"):
    with mock.patch.dict(os.environ, GIT_AUTHOR_DATE=moment.isoformat(), GIT_COMMITTER_DATE=moment.isoformat()):
        repo.git("add", "-A")
        repo.git("commit", "-q", "--allow-empty", "-m", subject, f"--author=Dev <{author}>")
    return repo.git("rev-parse", "HEAD")


def copy_of_the_shop(root):
    shutil.copytree(Path(downwind.demo.__file__).with_name("shop"), root, ignore=shutil.ignore_patterns("__pycache__"))
    return Repo(root)


class Shop:
    def __init__(self, root, url, connection, monkeypatch):
        self.repo, self.url, self.db, self._patch = copy_of_the_shop(root), url, connection, monkeypatch
        self.repo.write({"contracts/raw.odcs.yaml": RAW, "contracts/checkouts.odcs.yaml": STAGED})
        self.now, self._orders = START - timedelta(days=30), 0
        self.commit("Open the shop")
        self.wait(days=30)
        self.db.execute("create schema raw; create schema analytics")
        self.db.execute((root / "loader/migrations/V1__raw.sql").read_text())

    def wait(self, **time):
        self.now += timedelta(**time)
        self._patch.setenv("DOWNWIND_NOW", self.now.isoformat())

    def commit(self, subject, author="dev@shop.example"):
        return commit_at(self.repo, self.now, subject, author)

    def sell(self, count=5):
        """Runs the shop's own producer, and loads what it publishes."""

        def publish(_topic, event):
            self.db.execute("insert into raw.checkouts values (%s, %s)", (self.now, json.dumps(event)))

        code = {"publish": publish}
        exec(re.sub(r"(?m)^from checkout.bus .*", "", (self.repo.root / EVENTS).read_text()), code)
        for self._orders in range(self._orders + 1, self._orders + count + 1):  # noqa: B020
            order = SimpleNamespace(id=self._orders, account_id=7, total_cents=2500, channel="web", paid_at=self.now)
            code["checkout_completed"](order)

    def build(self):
        sql = (self.repo.root / "warehouse/models/staging/stg_checkouts.sql").read_text()
        sql = re.sub(r"\{\{.*?\}\}", "raw.checkouts", sql)
        self.db.execute(f"drop table if exists analytics.stg_checkouts; create table analytics.stg_checkouts as {sql}")

    def test(self, *names):
        runs = [
            self.repo.run("test", f"contracts/{name}.odcs.yaml", "--data", self.url)
            for name in names or ("raw", "checkouts")
        ]
        assert all(run.code != 2 for run in runs), [run.err for run in runs]
        return [run.code for run in runs]

    def hour(self):
        self.wait(hours=1)
        self.sell()
        self.build()
        return self.test()

    def json(self, *args):
        run = self.repo.run(*args, "--format", "json")
        assert run.code == 0, run.err
        return run.json


@contextmanager
def receiver():
    """Keeps each post as its path, headers and JSON. It answers with `statuses` in turn, and then with 200."""
    got = SimpleNamespace(posts=[], statuses=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = got.statuses.pop(0) if got.statuses else 200
            got.posts += [SimpleNamespace(path=self.path, headers=self.headers, body=body)] * (status == 200)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        got.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield got
        finally:
            server.shutdown()
