"""Opens a repository with those that it is joined to, and plans and links each side of a check."""
