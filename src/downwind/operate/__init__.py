"""Runs a warehouse from the graph: evidence, ranking, status, incidents, backfills, audits and alerts."""
