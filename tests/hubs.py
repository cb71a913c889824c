"""A real `downwind serve` on loopback, and plain HTTP to talk to it."""

import base64
import gzip
import http.client
import json
import os
import re
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from urllib.parse import quote

import pytest

import forked
from support import downwind


@dataclass
class Answer:
    status: int
    body: bytes
    headers: dict

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def code(self):
        return self.json["error_code"]


@dataclass
class Hub:
    url: str
    store: str
    process: BaseProcess
    announced: dict

    def ask(self, where, body=None, token=None, **headers):
        """`where` is a method and a path. Bytes are sent as they are, and anything else as JSON."""
        method, path = where.split(" ", 1)
        sent = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=120)
        try:
            connection.request(
                method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), sent
            )
            answer = connection.getresponse()
            return Answer(answer.status, answer.read(), {name.lower(): value for name, value in answer.getheaders()})
        finally:
            connection.close()

    def ok(self, where, body=None, token=None, **headers):
        answer = self.ask(where, body, token, **headers)
        assert answer.status == 200, answer.body
        return answer.json

    def register(self, subject, schema, kind="AVRO", token=None, **more):
        body = {"schema": schema if isinstance(schema, str) else json.dumps(schema), "schemaType": kind, **more}
        return self.ask(f"POST /subjects/{quote(subject, safe='')}/versions", body, token)

    def token(self, name, *scope):
        run = downwind("token", "create", name, *scope, "--store", self.store)
        assert run.code == 0, run.err
        return run.out.strip()


@contextmanager
def running(store, folder, *args, **environment):
    pytest.importorskip("uvicorn", reason="the hub extra is not installed")
    command = ["serve", "--port", "0", "--format", "json", "--store", store, "-C", folder, *args]
    with forked.started(command, os.environ | environment) as (process, stdout):
        announced = json.loads(stdout.readline())
        yield Hub(announced["url"], str(store), process, announced)


def on_sqlite(folder, *args, **environment):
    return running(Path(folder, "hub.sqlite"), folder, *args, **environment)


def packs(page):
    """The JSON that a map holds. The first is what its first screen shows."""
    found = re.findall(r'id="pack-\w+" value="([^"]*)', page)
    assert found
    return [gzip.decompress(base64.b64decode(pack)).decode() for pack in found]


def record(*fields, name="Order"):
    """An Avro record. A field is a name and a type, and then perhaps a default."""
    listed = [dict(zip(("name", "type", "default"), field, strict=False)) for field in fields]
    return {"type": "record", "name": name, "namespace": "shop", "fields": listed}
