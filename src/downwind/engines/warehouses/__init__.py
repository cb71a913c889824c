"""Databases that get their SQL through sqlglot. Only `address` is imported before one is used."""
