"""Reads a dbt project's files."""
