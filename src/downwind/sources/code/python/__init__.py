"""Python: its front end, its built-ins, and what its frameworks mean."""
