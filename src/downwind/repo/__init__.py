"""All that touches the machine: git, trees, config, owners, the cache and workers."""
