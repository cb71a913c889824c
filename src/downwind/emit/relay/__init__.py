"""Moves rows from the outbox to a destination: at least once, and in order within a key.

Order rests on one rule. Whoever sends a key's rows starts at the oldest that is still in the table, and leaves none
out. So a relay that dies, or loses its lock with sends under way, can cause repeats but no early first delivery.
"""
