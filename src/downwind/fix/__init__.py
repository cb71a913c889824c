"""Edits. `command.py` and `rename/command.py` are the ways in, and only `write.py` touches a file."""
