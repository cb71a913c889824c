"""Accounts for a removed name: searches every text file for its spellings, and gives each hit a verdict."""
