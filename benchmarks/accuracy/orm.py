"""Scores the tables read from a project against a dump of its real database.

Usage: python benchmarks/accuracy/orm.py CORPUS/orm/PROJECT.json CHECKOUT [--models-only] [--show]
"""

import json
import sys
from pathlib import Path

from columns import report
from msgspec.structs import replace

from downwind.estate.workspace import Workspace


def main(answers: str, checkout: str, *flags: str) -> None:
    truth = json.loads(Path(answers).read_text())
    notes = {key: value for note in truth["header"]["notes"] if isinstance(note, dict) for key, value in note.items()}
    foreign = set(notes.get("tables_not_defined_in_repo", ()))
    wanted = {
        (table, name): column["nullable"]
        for table, columns in truth["tables"].items()
        for name, column in columns.items()
        if table not in foreign and table != "alembic_version"
    }
    workspace = Workspace(checkout)
    migrations = truth["header"]["migrations_path"]
    if "--models-only" in flags:
        workspace.config = replace(workspace.config, exclude=(f"{migrations}/**", "**/*.sql"))
    tables = [asset for asset in workspace.scan().assets() if asset.kind == "table" and asset.defined]
    # The dump is of one database, and a repository may hold scripts for others.
    tables = [one for one in tables if not one.at.path.endswith(".sql") or one.at.path.startswith(migrations)]
    found = {
        (table.name.rpartition(".")[2], field.name): field.nullable
        for table in tables
        for field in table.fields
        if table.name.rpartition(".")[2] not in foreign
    }
    report(truth["header"]["repo"], wanted, found, listed=25 if "--show" in flags else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
