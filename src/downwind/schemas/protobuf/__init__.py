"""Protobuf files, and what becomes of a value that one version writes and another reads."""
