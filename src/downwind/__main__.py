"""`python -m downwind`."""

from downwind.cli.main import run

run()
