"""A schema registry that speaks Confluent's API, on our compatibility checker."""
