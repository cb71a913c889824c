"""protoc judges the text that is written for a descriptor: it must compile to the same one."""

import base64

import pytest

proto = pytest.importorskip("downwind.hub.registry.proto", reason="the hub extra is not installed")

FILES = {
    "proto2": r"""syntax = "proto2"; package a.b; import public "google/protobuf/descriptor.proto";
        option java_package = "x \"y\" é"; option optimize_for = SPEED; option (labels) = "a"; option (labels) = "b";
        extend google.protobuf.FileOptions { repeated string labels = 50001; }
        extend google.protobuf.FieldOptions { optional Rule rule = 50002; optional float weight = 50003; }
        message Rule { optional int32 least = 1; repeated string among = 2; }
        message Order {
          message First {}
          required string id = 1 [default = "a\"\n\\é", json_name = "ID", (rule) = { least: 2 among: ["x", "y"] }];
          optional bytes raw = 2 [default = "\000\xff\"", (weight) = 0.5];
          repeated group Line = 3 { optional double price = 4 [default = -inf]; }
          message Second { optional Kind kind = 1 [default = B]; }
          oneof how { int32 x = 5; group Inner = 6 { } }
          map<int32, First> firsts = 7;
          repeated int32 packed = 8 [packed = true, deprecated = true];
          enum Kind { option allow_alias = true; A = 0; B = -1; C = 0; reserved 5, 7 to max; reserved "D"; }
          extensions 100 to 199, 1000 to max; reserved 9, 20 to 30; reserved "old";
          extend Order { optional int32 more = 100; }
        }
        service Orders { rpc Watch(stream Order) returns (stream Rule) { option deprecated = true; }
                         rpc Get(Order) returns (Order); }""",
    "proto3": """syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        import "google/type/date.proto";
        message A { optional int32 a = 1; oneof b { string c = 2; google.type.Date d = 3; }
          confluent.type.Decimal e = 4 [(confluent.field_meta) = { tags: "PII" params: { key: "scale" value: "2" } }];
          map<string, A> f = 5; message G {} }""",
    "editions": """edition = "2023"; option features.field_presence = IMPLICIT;
        message A { int32 a = 1 [features.field_presence = LEGACY_REQUIRED]; reserved old;
          message B {} B b = 2 [features.message_encoding = DELIMITED]; }""",
}


@pytest.mark.parametrize("name", FILES)
def test_text_compiles_to_the_descriptor_that_it_was_written_for(name):
    _, descriptor = proto.both_forms(FILES[name], {})
    text, _ = proto.both_forms(base64.b64encode(descriptor).decode(), {})
    assert text != FILES[name]
    assert proto.canonical(proto.both_forms(text, {})[1]) == proto.canonical(descriptor)
