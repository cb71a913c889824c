"""Links units into one field-level graph, and answers questions about it."""
