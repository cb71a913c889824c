"""Reads SQL scripts and migrations."""
