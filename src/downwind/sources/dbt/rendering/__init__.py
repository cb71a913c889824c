"""Renders dbt's templates without dbt."""
