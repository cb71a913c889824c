"""Setting a repository up, joining it to others, and publishing its facts."""
