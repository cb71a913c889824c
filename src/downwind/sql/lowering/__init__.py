"""Parses queries with sqlglot, and lowers them to our own relational form."""
