"""Moves the lines that name a field to its new name."""
