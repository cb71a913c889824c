"""Links facts into one field-level graph, and walks it."""
