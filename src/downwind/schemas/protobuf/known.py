"""The shapes of the well-known types, which a file may import without anyone holding them."""

_WRAPPED = {
    "Double": "double", "Float": "float", "Int64": "int64", "UInt64": "uint64", "Int32": "int32", "UInt32": "uint32",
    "Bool": "bool", "String": "string", "Bytes": "bytes",
}  # fmt: skip
WRAPPERS = {f"google.protobuf.{name}Value": scalar for name, scalar in _WRAPPED.items()}
KNOWN = (
    """syntax = "proto3"; package google.protobuf;
    message Timestamp { int64 seconds = 1; int32 nanos = 2; }
    message Duration { int64 seconds = 1; int32 nanos = 2; }
    message Any { string type_url = 1; bytes value = 2; }
    message Empty {}
    message FieldMask { repeated string paths = 1; }
    message Struct { map<string, Value> fields = 1; }
    message ListValue { repeated Value values = 1; }
    enum NullValue { NULL_VALUE = 0; }
    message Value { oneof kind { NullValue null_value = 1; double number_value = 2; string string_value = 3;
      bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6; } }
    """
    + "".join(f"message {name}Value {{ {scalar} value = 1; }}" for name, scalar in _WRAPPED.items()),
    """syntax = "proto3"; package google.type;
    message Date { int32 year = 1; int32 month = 2; int32 day = 3; }
    message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }
    message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }
    message Decimal { string value = 1; }
    message LatLng { double latitude = 1; double longitude = 2; }
    """,
)
