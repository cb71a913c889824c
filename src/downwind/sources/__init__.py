"""One folder for each kind of source."""
