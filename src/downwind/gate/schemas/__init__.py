"""Schema files against their earlier versions. Loaded only where a repository has such files."""
