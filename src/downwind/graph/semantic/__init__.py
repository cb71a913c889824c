"""Resolves the definitions of a semantic layer, and links them as assets."""
