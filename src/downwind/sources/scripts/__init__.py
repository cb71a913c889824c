"""Plain SQL: scripts and migrations."""
