"""Tests data against a contract, and infers a contract from data, by queries that run where the data is."""
