"""Hops outside code: replication, change data capture, a vendor."""
