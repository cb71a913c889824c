"""A planned rename: in one patch, or in three steps that can each be deployed alone."""
