"""Reads a script's statements, and its DDL from the tokens."""
