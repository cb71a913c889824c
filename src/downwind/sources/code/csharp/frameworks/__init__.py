"""The libraries of .NET that carry data."""
