"""Reads dbt projects without dbt."""
