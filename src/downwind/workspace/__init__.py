"""Config, git trees, the cache, workers and owners: all that touches the machine."""
