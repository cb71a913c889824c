"""Questions about the linked graph: walks, cycles, order and names."""
