"""What outlives a run: one SQLite file or one PostgreSQL schema, in which each area keeps its own tables."""
