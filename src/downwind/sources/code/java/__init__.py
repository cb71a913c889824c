"""The front end for Java."""
