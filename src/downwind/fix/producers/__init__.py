"""Edits the lines that define or send a field."""
