"""Turns other formats into contracts and back, and lists whatever is lost on the way."""

IMPORTS = ("jsonschema", "avro", "protobuf", "sql", "dbt", "dcs")
EXPORTS = ("jsonschema", "avro", "protobuf", "postgres", "dbt", "pydantic", "zod", "markdown")
