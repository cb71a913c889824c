"""What the framework modules of all languages share."""
