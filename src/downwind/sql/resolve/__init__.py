"""Resolves one statement against the assets that exist."""
