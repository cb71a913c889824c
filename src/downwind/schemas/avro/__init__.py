"""Avro schemas, and the rules by which a reader resolves a writer's."""
