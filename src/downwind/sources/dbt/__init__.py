"""dbt projects, read without dbt."""
