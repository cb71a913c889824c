"""The option of every command that keeps or reads history. `workspace.storage.open_store` takes its value."""

import click

store_option = click.option(
    "--store",
    metavar="URL",
    help="A postgresql:// URL or a SQLite file. By default DOWNWIND_STORE, or else a file in .downwind/.",
)
