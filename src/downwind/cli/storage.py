"""What every command that keeps or reads history shares. `repo.storage.open_store` takes the option."""

import os
from typing import TYPE_CHECKING

import click

from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from downwind.store.database import Store

store_option = click.option(
    "--store",
    metavar="URL",
    help="A postgresql:// URL or a SQLite file. By default DOWNWIND_STORE, or else a file in .downwind/.",
)


def existing(store: "Store", location: str | None) -> "Store":
    """For a command that only reads. A misspelt store would be made, and be one in which nothing has failed."""
    if store.is_missing and (location or os.environ.get("DOWNWIND_STORE", "").strip()):
        raise DownwindError(f"The store {store.name} is not there. Correct `--store` or DOWNWIND_STORE.")
    return store
