"""Tokens, origins and limits."""

import gzip
import json
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubs import record
from support import downwind

EVENT = {
    "eventTime": "2024-03-01T09:00:00Z",
    "eventType": "COMPLETE",
    "run": {"runId": "1"},
    "job": {"namespace": "n", "name": "j"},
}


def facts(repo):
    return {"format": 1, "repo": repo, "published_at": "2024-01-01T00:00:00Z"}


def test_it_will_not_listen_elsewhere_without_a_token(tmp_path):
    store = ("--store", tmp_path / "hub.sqlite")
    downwind("token", "create", "gone", "--admin", *store)
    downwind("token", "revoke", "gone", *store)
    for own in (store, ("--store", tmp_path / "new.sqlite")):
        run = downwind("serve", "--host", "0.0.0.0", "--port", "0", "-C", tmp_path, *own)
        assert run.code == 2 and "will not listen on 0.0.0.0 without a token" in run.err


def test_a_port_that_is_taken(registry, tmp_path):
    run = downwind("serve", "--port", registry.url.rpartition(":")[2], "-C", tmp_path)
    assert run.code == 2 and "Try `--port`" in run.err


def test_every_route_but_two_needs_its_scope(hub):
    from downwind.hub.app import ROUTES

    tokens = {None: None, "read": hub.token("r", "--read"), "publish": hub.token("p", "--publish", "x")}
    assert [route.path for route in ROUTES if route.scope is None] == ["/health", "/openapi.json"]
    for route in (one for one in ROUTES if one.scope):
        where = f"{route.method} {route.path.replace('{', '').replace('}', '')}"
        weaker = list(tokens)[: ["read", "publish", "admin"].index(route.scope) + 1]
        statuses = [hub.ask(where, {} if route.body else None, tokens[scope]).status for scope in weaker]
        assert statuses == [401, 403, 403][: len(weaker)], where
        assert route.method in ("GET", "POST") or route.scope != "read"


def test_a_token_publishes_one_repository(hub):
    shop, other, reader = (
        hub.token("shop", "--publish", "shop"),
        hub.token("o", "--publish", "o"),
        hub.token("r", "--read"),
    )
    admin = hub.token("root", "--admin")
    assert hub.ask("PUT /api/v1/repos/shop/facts", facts("shop"), other).status == 403
    assert hub.ask("PUT /api/v1/repos/o/facts", facts("shop"), other).status == 422
    hub.ok("PUT /api/v1/repos/shop/facts", facts("shop"), shop)
    old, new = record(("a", "int")), record(("a", "long"))
    assert [hub.register("s", old, token=one).status for one in (reader, shop, other, reader)] == [403, 200, 200, 200]
    assert "belongs to the repository `shop`" in hub.register("s", new, token=other).json["message"]
    hub.ok("PUT /api/v1/subjects/s/owner", {"repo": "o"}, admin)
    assert hub.register("s", new, token=other).status == 200
    writes = [
        (one["who"], one["action"], one["about"]) for one in hub.ok("GET /api/v1/log?limit=4", token=admin)["writes"]
    ]
    assert writes == [
        ("o", "register", "s"),
        ("root", "set-owner", "s"),
        ("shop", "register", "s"),
        ("shop", "publish", "shop"),
    ]


def test_tokens_are_hashed_and_revoked(hub):
    admin = hub.token("root", "--admin")
    made = hub.ok("POST /api/v1/tokens", {"name": "ci", "scope": "read"}, admin)["token"]
    assert hub.ok("GET /subjects", token=made) == []
    kept = b"".join(path.read_bytes() for path in Path(hub.store).parent.glob("hub.sqlite*"))
    assert b"root" in kept and made.encode() not in kept and admin.encode() not in kept
    assert hub.ask("POST /api/v1/tokens", {"name": "ci", "scope": "read"}, admin).status == 422
    hub.ok("DELETE /api/v1/tokens/ci", token=admin)
    assert "revoked" in hub.ask("GET /subjects", token=made).json["message"]
    assert downwind("token", "revoke", "root", "--store", hub.store).out.split() == ["root", "admin", "revoked"]
    assert [hub.ask("GET /subjects", token=one).status for one in (admin, None, "guess")] == [401] * 3


def test_a_token_expires(hub, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2020-01-01T00:00:00Z")
    token = hub.token("brief", "--read", "--expires", "30d")
    assert "expired" in hub.ask("GET /subjects", token=token).json["message"]
    assert downwind("token", "create", "both", "--read", "--admin", "--store", hub.store).code == 2


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
        ({"Content_Type": "text/plain;charset=UTF-8"}, 415),
        ({"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}, 403),
        ({"X_Forwarded_For": "192.0.2.1"}, 403),
    ],
)
def test_another_origin_cannot_write(registry, headers, status):
    answer = registry.ask("POST /subjects/foreign/versions", {"schema": '"int"'}, **headers)
    assert answer.status == status and "access-control-allow-origin" not in answer.headers
    assert registry.ask("GET /subjects/foreign/versions").code == 40401
    assert registry.ask("POST /subjects/own/versions", {"schema": '"int"'}, Origin=registry.url).status == 200


@pytest.mark.slow
def test_limits(registry):
    def refusal(body, where="POST /subjects/limits/versions", **headers):
        answer = registry.ask(where, body, **headers)
        return f"{answer.status} {answer.json['message']}"

    zipped = {"Content_Encoding": "gzip"}
    assert refusal(b" " * (5 << 20)).startswith("413 The body is larger than 4 MB")
    assert refusal(gzip.compress(b" " * (5 << 20)), **zipped).startswith("413 The body unzips to more than 4 MB")
    assert refusal(gzip.compress(b" " * (129 << 20), 1), "POST /api/v1/lineage", **zipped).startswith("413")
    assert refusal(gzip.compress(b"{}")[:-3], **zipped).startswith("400")
    assert refusal(b"{}", Content_Encoding="br").startswith("415")
    assert refusal(b"[" * 100_000).startswith("413 The body is nested")
    assert refusal(b'{"schema": "\xff"}').startswith("400") and refusal(b"[]").startswith("422")
    assert refusal([{}] * 10_001, "POST /api/v1/lineage/batch").startswith("413")


_TEXT = st.text('[]{}"\\a', max_size=6)


@pytest.mark.slow
@given(st.recursive(_TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3)))
def test_depth_is_that_of_the_parsed_value(value):
    from downwind.hub.limits import depth

    def deepest(one):
        return (
            0
            if isinstance(one, str)
            else 1 + max(map(deepest, one.values() if isinstance(one, dict) else one), default=0)
        )

    assert depth(json.dumps(value).encode()) == deepest(value)


def test_nothing_that_is_named_is_fetched(hub):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        assert "nothing is ever fetched" in hub.register("a", {"$ref": url}, "JSON").json["message"]
        for kind in ("string", "integer"):
            hub.register("b", {"$schema": url, "$id": url, "type": kind}, "JSON")
        assert hub.register("c", f'syntax = "proto3"; import "{url}";', "PROTOBUF").code == 42201
        hub.ok(
            "POST /api/v1/lineage",
            EVENT | {"schemaURL": url, "producer": url, "outputs": [{"namespace": url, "name": "t"}]},
        )
        assert hub.ok("GET /api/v1/graph")["assets"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_batch_keeps_its_good_events(hub):
    batch = [EVENT | {"outputs": [{"namespace": "s3://lake", "name": "orders"}]}, {"job": {}}, 3]
    answer = hub.ok("POST /api/v1/lineage/batch", gzip.compress(json.dumps(batch).encode()), Content_Encoding="gzip")
    assert (answer["status"], answer["summary"]["successful"]) == ("partial_success", 1)
    assert [one["index"] for one in answer["failed_events"]] == [1, 2]
    assert hub.ok("GET /api/v1/assets?q=ORDERS")["total"] == 1
    assert "eventTime" in hub.ask("POST /api/v1/lineage", {"job": {}}).json["message"]


@pytest.mark.slow
def test_openapi_is_valid(registry):
    validator = pytest.importorskip("openapi_spec_validator")
    document = registry.ok("GET /openapi.json")
    validator.validate(document)
    assert {"get", "post"} == set(document["paths"]["/subjects/{subject}/versions"])
    assert all(one["summary"] for path in document["paths"].values() for one in path.values())
