"""Graphs and findings in each output format."""
