"""Cuts SQL into tokens and statements."""
