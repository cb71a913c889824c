"""Turns a contract into checks, and their results into findings."""
