"""Links what application code defines, reads and writes."""
