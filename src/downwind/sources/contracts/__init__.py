"""Contracts and schema files."""
