"""Renders Jinja in a sandbox, and keeps track of which line each piece of the output came from."""
