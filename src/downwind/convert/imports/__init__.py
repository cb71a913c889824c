"""Other formats as contracts. Each module has one `read`, which reports all that it leaves behind."""
