"""Edits: `mend.py` after a failed check, and `rename/` for a planned change. Only `write.py` touches a file."""
