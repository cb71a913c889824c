"""Opens the outbox that `--db` names."""

import re
from pathlib import Path

from downwind.emit.relay.source import OutboxTable
from downwind.model.errors import DownwindError
from downwind.store.postgres import is_postgres


def open_source(address: str, table: str, directory: Path, patience: float = 30, *, writes: bool = True) -> OutboxTable:
    """`patience` is the longest that a healthy relay keeps a claim."""
    source: OutboxTable
    if is_postgres(address):
        from downwind.emit.relay.postgres import Postgres

        source = Postgres(address, table, patience)
    elif found := re.fullmatch(r"sqlite(?:\+\w+)?:///([^?]*).*|((?!.*(?:://|password=)).+)", address):
        from downwind.emit.relay.sqlite import Sqlite

        source = Sqlite(directory / (found[1] or found[2] or ""), table)
    else:
        raise DownwindError("`--db` takes a postgresql:// URL, or a SQLite file as a path or as sqlite:///PATH.")
    try:
        source.check(writes=writes)
    except DownwindError:
        source.close()
        raise
    return source
