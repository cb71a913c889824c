"""One module for each library. Each is loaded because it is here, and registers its own hooks."""
