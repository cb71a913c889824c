"""The registry's rules, over plain HTTP."""

import base64
import json

import pytest

from hubs import record

A, B, C = ("a", "string"), ("b", "string"), ("c", "string")
B_DEFAULT = ("b", "string", "")
#: Histories whose last version is refused by the modes listed, and by no other.
HISTORIES = {
    "a required field comes": ([record(A), record(A, B)], "BACKWARD FULL BACKWARD_TRANSITIVE FULL_TRANSITIVE"),
    "a required field goes": ([record(A, B), record(A)], "FORWARD FULL FORWARD_TRANSITIVE FULL_TRANSITIVE"),
    "a default goes later": ([record(A), record(A, B_DEFAULT), record(A, B)], "BACKWARD_TRANSITIVE FULL_TRANSITIVE"),
    "a field goes later": ([record(A, B), record(A, B_DEFAULT), record(A)], "FORWARD_TRANSITIVE FULL_TRANSITIVE"),
}
MODES = "NONE BACKWARD FORWARD FULL BACKWARD_TRANSITIVE FORWARD_TRANSITIVE FULL_TRANSITIVE".split()


@pytest.mark.parametrize("history", HISTORIES)
def test_all_seven_modes(registry, subject, history):
    schemas, refusing = HISTORIES[history]
    for mode in MODES:
        assert registry.ok(f"PUT /config/{subject}{mode}", {"compatibility": mode}) == {"compatibility": mode}
        statuses = [registry.register(subject + mode, schema).status for schema in schemas]
        assert statuses == [200] * (len(schemas) - 1) + [409 if mode in refusing.split() else 200], mode


def test_one_schema_has_one_id_however_it_is_spelt(registry, subject):
    first = registry.register(subject, record(("only_here", "int"))).json
    spelt = '{"fields": [{"type": {"type": "int"}, "name": "only_here"}],\n "name": "shop.Order", "type": "record"}'
    assert registry.register(subject, spelt).json == first
    assert registry.register(subject + "2", spelt).json["id"] == first["id"]
    assert registry.ok(f"GET /schemas/guids/{first['guid']}")["schema"] == first["schema"]
    assert registry.ask(f"GET /schemas/ids/{first['id']}/schema").body.decode() == first["schema"]
    assert registry.register(subject, record(("only_here", "int", 0))).json["version"] == 2


def test_deletes(registry, subject):
    old, new = record((subject, "int")), record((subject, "long"))
    ids = [registry.register(subject, schema).json["id"] for schema in (old, new)]
    assert registry.ask(f"DELETE /subjects/{subject}?permanent=true").code == 40405
    assert registry.ask(f"DELETE /subjects/{subject}/versions/2?permanent=True").code == 40407
    assert registry.ok(f"DELETE /subjects/{subject}/versions/latest") == 2
    assert registry.ask(f"DELETE /subjects/{subject}/versions/2").code == 40406
    assert registry.ask(f"GET /subjects/{subject}/versions/2").code == 40402
    assert registry.ok(f"GET /subjects/{subject}/versions?deleted=true") == [1, 2]
    assert registry.ok(f"GET /schemas/ids/{ids[1]}")["schema"] == json.dumps(new)
    again = registry.register(subject, new).json
    assert (again["version"], again["id"]) == (3, ids[1])
    assert registry.ok(f"DELETE /subjects/{subject}") == [1, 3]
    assert [
        registry.ask(f"{method} /subjects/{subject}{end}").code
        for method, end in (("DELETE", ""), ("GET", "/versions"))
    ] == [40404, 40401]
    assert registry.ok(f"DELETE /subjects/{subject}?permanent=true") == [1, 2, 3]
    assert registry.ask(f"GET /schemas/ids/{ids[1]}").code == 40403
    assert registry.register(subject, record((subject, "bytes"))).json["id"] not in ids


def test_references(registry, subject):
    money = f"{subject}/money"
    for cents in ("int", "long"):
        registry.register(money, record(("cents", cents), name="Money"))

    def order(version):
        references = [{"name": "shop.Money", "subject": money, "version": version}]
        return registry.register(subject, record(("total", "Money")), references=references)

    assert order(3).code == registry.register(subject, record(("total", "Money"))).code == 42201
    latest = order(-1).json
    assert latest["references"][0]["version"] == 2
    assert "`total.cents` breaks" in order(1).json["message"]
    assert registry.ok(f"GET /subjects/{subject}%2Fmoney/versions/2/referencedby") == [latest["id"]]
    assert registry.ask(f"DELETE /subjects/{subject}%2Fmoney").code == 42206
    registry.ok(f"DELETE /subjects/{subject}")
    registry.ok(f"DELETE /subjects/{subject}%2Fmoney")
    assert registry.ask(f"DELETE /subjects/{subject}%2Fmoney?permanent=true").code == 42206


def test_a_closed_json_schema_and_the_policies(registry, subject):
    def schema(*names, closed):
        return {
            "type": "object",
            "properties": {n: {"type": "string"} for n in names},
            "additionalProperties": not closed,
        }

    for policy, expected in ((None, [200, 409]), ("LENIENT", [200, 200]), ("STRICT", [409, 409])):
        found = []
        for closed in (False, True):
            name = f"{subject}{policy}{closed}"
            registry.ok(f"PUT /config/{name}", {"compatibility": "FULL", "compatibilityPolicy": policy})
            registry.register(name, schema("a", closed=closed), "JSON")
            found.append(registry.register(name, schema("a", "b", closed=closed), "JSON").status)
        assert found == expected, policy


def test_protobuf_is_compared_across_its_two_forms(registry, subject):
    text = 'syntax = "proto3"; message Order { %s id = 1; }'
    first = registry.register(subject + "0", text % "int64", "PROTOBUF").json["id"]
    descriptor = registry.ok(f"GET /schemas/ids/{first}?format=serialized")["schema"]
    assert b"Order" in base64.b64decode(descriptor)
    assert registry.register(subject, descriptor, "PROTOBUF").json["id"] == first
    assert "`Order.id`" in registry.register(subject, text % "string", "PROTOBUF").json["message"]
    assert "from Protobuf to Avro" in registry.register(subject, record(A)).json["message"]


def test_metadata_and_groups(registry, subject):
    def register(schema, major):
        return registry.register(subject, schema, metadata={"properties": {"major": major}})

    registry.ok(f"PUT /config/{subject}", {"compatibilityGroup": "major"})
    assert [register(record(A), "1").status, register(record(B), "1").status, register(record(B), "2").status] == [
        200,
        409,
        200,
    ]
    assert registry.ok(f"GET /subjects/{subject}/metadata?key=major&value=1")["version"] == 1
    assert registry.ok(f"POST /subjects/{subject}", {"schema": json.dumps(record(B))})["version"] == 2


def test_import_and_read_only(hub):
    guid = "00000000-0000-0000-0000-000000000007"
    assert hub.register("a", record(A), id=7).code == 42205
    hub.ok("PUT /mode", {"mode": "IMPORT"})
    assert hub.register("a", record(A), id=7, version=3, guid=guid).json["version"] == 3
    assert hub.register("a", record(B), id=9, version=4).status == 200
    assert hub.register("b", record(C), id=7).code == hub.register("a", record(C), id=10, version=4).code == 42205
    hub.ok("PUT /mode", {"mode": "READONLY"})
    assert hub.register("c", record(C)).code == hub.ask("DELETE /subjects/a").code == 42205
    assert hub.register("a", record(A)).json["id"] == hub.ok(f"GET /schemas/guids/{guid}")["id"] == 7
    assert hub.ask("PUT /mode", {"mode": "IMPORT"}).code == 42205
    hub.ok("PUT /mode", {"mode": "READWRITE"})
    assert [hub.register("c", record(C)).json["id"], hub.register("d", record(A)).json["id"]] == [10, 7]


@pytest.mark.parametrize(
    ("kind", "schema", "why"),
    [
        ("AVRO", "", "it is empty"),
        ("AVRO", '{"type": "record", "name": "A"}', "As Avro"),
        ("AVRO", '{"type": "int"} // a comment', "not valid JSON"),
        ("AVRO", "message A {}", "without `schemaType`"),
        ("JSON", '{"type": 3}', "As JSON Schema"),
        ("JSON", "[" * 5000, "nested more than"),
        ("XML", "<a/>", "the types are"),
        ("PROTOBUF", 'syntax = "proto3";\nmessage A { Missing b = 1; }', '"Missing" is not defined (line 2)'),
        ("PROTOBUF", 'syntax = "proto3"; import "../other.proto";', "not among its references"),
        ("PROTOBUF", base64.b64encode(b'"\x0a\x0a\x01A\x12\x05\x0a\x01b\x28\x05').decode(), "descriptor is not valid"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_schema(registry, kind, schema, why):
    answer = registry.register("invalid", schema, kind)
    assert (answer.status, answer.code) == (422, 42201) and why in answer.json["message"]


def test_error_codes(registry, subject):
    registry.register(subject, record(A))
    expected = {
        "GET /subjects/absent/versions/1": 40401,
        f"GET /subjects/{subject}/versions/2": 40402,
        f"GET /subjects/{subject}/versions/0": 42202,
        f"GET /subjects/{subject}/versions/{'9' * 30}": 42202,
        f"GET /schemas/ids/{'9' * 30}": 40403,
        "GET /schemas/guids/1": 40403,
        f"GET /config/{subject}": 40408,
        f"GET /mode/{subject}": 40409,
        "GET /subjects?limit=many": 400,
        "GET /nowhere": 404,
        "PUT /subjects": 405,
    }
    assert {where: registry.ask(where).code for where in expected} == expected
    assert registry.ok(f"GET /config/{subject}?defaultToGlobal=true") == {"compatibilityLevel": "BACKWARD"}
    assert registry.ask("PUT /config/x", {"compatibility": "SIDEWAYS"}).code == 42203
    assert registry.ask("PUT /config/x", {"alias": subject}).code == 42205
    assert registry.ask("PUT /mode/x", {"mode": "LOUD"}).code == 42204
    assert registry.register("a\nb", record(A)).code == 42208
    assert registry.register("big", record(A) | {"doc": "x" * 2**20}).code == 42209
    assert registry.ask(f"POST /compatibility/subjects/{subject}/versions/5", {"schema": '"int"'}).code == 40402
    assert registry.ask(f"POST /compatibility/subjects/{subject}/versions", {"schema": "{"}).code == 42201
    assert registry.ask(f"POST /subjects/{subject}", {"schema": '"int"'}).code == 40403


def test_a_subjects_name_stays_text(registry):
    name = "</script>'; drop table registry_versions; -- %2F ? é =cmd()"
    assert registry.register(name, record(A)).json["subject"] == name
    assert registry.ok("GET /subjects?subjectPrefix=%3C") == [name]
    assert registry.ask("GET /subjects").headers["x-content-type-options"] == "nosniff"
