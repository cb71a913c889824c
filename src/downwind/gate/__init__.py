"""Compares two graphs and decides what blocks."""
