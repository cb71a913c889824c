"""Runs scripts and migrations on paper."""
