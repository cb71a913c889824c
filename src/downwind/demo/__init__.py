"""A small shop, to see Downwind at work on."""
