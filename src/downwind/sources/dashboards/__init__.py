"""Dashboards that are kept as code: LookML, and Superset's exports."""
