"""Turn text into facts. Readers run nothing and touch no file."""
