"""Replays a Rails or Laravel application's migrations with its snapshot hidden, and scores them against that.

Usage: python benchmarks/accuracy/snapshots.py CHECKOUT SNAPSHOT [--show]

SNAPSHOT is the path in CHECKOUT of `schema.rb`, or of a MySQL dump. It is read here by patterns, not by Downwind.
"""

import re
import sys
from pathlib import Path

from columns import report
from msgspec.structs import replace

from downwind.estate.workspace import Workspace

# The frameworks make these themselves.
OWN = {"migrations", "schema_migrations", "ar_internal_metadata"}


def from_ruby(text):
    for table, options, body in re.findall(r'create_table "(\w+)"(.*)\n((?:(?!  end).*\n)*)', text):
        if "id: false" not in options and "primary_key: [" not in options:
            yield (table, (re.findall(r'primary_key: "(\w+)"', options) or ["id"])[0]), False
        for name, rest in re.findall(r't\.(?!index|\w*constraint)\w+ "(\w+)"(.*)', body):
            yield (table, name), "null: false" not in rest


def from_mysql(text):
    for table, body in re.findall(r"CREATE TABLE `(\w+)` \(\n((?:  .*\n)*)", text):
        for name, rest in re.findall(r"^  `(\w+)`(.*)", body, re.MULTILINE):
            yield (table, name), "NOT NULL" not in rest


def main(checkout, snapshot, *flags):
    text = Path(checkout, snapshot).read_text()
    wanted = dict(from_ruby(text) if snapshot.endswith(".rb") else from_mysql(text))
    wanted = {(table, name.lower()): nullable for (table, name), nullable in wanted.items() if table not in OWN}
    workspace = Workspace(checkout)
    # Laravel's dump lists the migrations that it has been through, and may lag behind the others.
    later = [path for path in Path(checkout).glob("database/migrations/*.php") if path.stem not in text]
    hidden = ("db/*schema.rb", "**/*.sql", snapshot, *(f"database/migrations/{path.name}" for path in later))
    workspace.config = replace(workspace.config, exclude=hidden)
    tables = [asset for asset in workspace.scan().assets() if asset.kind == "table" and asset.defined]
    found = {
        (one.name.rpartition(".")[2], field.name.lower()): field.nullable for one in tables for field in one.fields
    }
    report(Path(checkout).name, wanted, found, listed=40 if "--show" in flags else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
