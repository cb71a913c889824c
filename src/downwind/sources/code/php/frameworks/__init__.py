"""What PHP's frameworks mean. Each module registers its own hooks."""
