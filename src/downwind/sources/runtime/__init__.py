"""Run-time evidence: OpenLineage events, query logs and dbt's artefacts."""
