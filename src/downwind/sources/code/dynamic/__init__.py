"""What Ruby and PHP share: classes that are found by name, and models that take their columns from the database."""
