"""A contract in other formats. Each module has one `write`, which takes from the shapes all that it keeps."""
