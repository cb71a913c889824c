"""Infers a contract from data."""
