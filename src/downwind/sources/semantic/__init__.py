"""Semantic layers: MetricFlow in each of its layouts, and Cube."""
