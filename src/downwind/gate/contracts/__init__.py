"""Contracts against the graph and against their history. Loaded only where a repository has contracts."""
