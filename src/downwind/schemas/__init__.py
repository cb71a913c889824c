"""JSON Schema, Avro and Protobuf, and whether one version reads what another wrote."""
