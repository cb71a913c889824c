"""The outbox table. Its first columns have the names that Debezium's outbox router looks for."""

import re

from downwind.model.errors import DownwindError

#: The layout of a row. A relay parks a row of a later one.
FORMAT = 1
DEFAULT = "outbox"
#: What a writer fills in. The rest have defaults, or are the relay's.
WRITTEN = ("id", "aggregatetype", "aggregateid", "type", "version", "payload", "headers")
_NAME = re.compile(r"(?:[A-Za-z_]\w{0,62}\.)?[A-Za-z_]\w{0,55}", re.ASCII)
_HEADER = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
# These are the relay's own, or would change what an HTTP request means.
_RESERVED = re.compile(
    r"id|idempotency-key|downwind-.*|host|content-(length|type|encoding)|transfer-encoding|connection|expect|upgrade|te"
)

_COLUMNS = {
    # `json` keeps the bytes that were validated. `jsonb` would reorder keys and rewrite numbers.
    "postgres": """
  seq bigint generated always as identity primary key,
  id uuid not null default gen_random_uuid(),
  aggregatetype text not null,
  aggregateid text,
  type text not null,
  version text not null,
  payload json not null,
  headers json,
  created_at timestamptz not null default clock_timestamp(),
  format smallint not null default 1,
  attempts integer not null default 0,
  error text,
  retry_at timestamptz
""",
    # Without `autoincrement`, a new row could take the number of one that a relay is about to delete.
    "sqlite": """
  seq integer primary key autoincrement,
  id text not null,
  aggregatetype text not null,
  aggregateid text,
  type text not null,
  version text not null,
  payload text not null check (json_valid(payload)),
  headers text,
  created_at text not null default (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
  format integer not null default 1,
  attempts integer not null default 0,
  error text,
  retry_at text
""",
}


def quoted(table: str) -> str:
    if not isinstance(table, str) or not _NAME.fullmatch(table):
        raise DownwindError(
            f"`{table}` cannot name the outbox. Use up to 56 letters, digits and `_`, with or without `schema.` first."
        )
    return ".".join(f'"{part}"' for part in table.split("."))


def statements(dialect: str, table: str) -> list[str]:
    columns = _COLUMNS.get("postgres" if dialect == "postgresql" else dialect)
    if columns is None:
        raise DownwindError(f"There is no outbox for `{dialect}`. The choices are postgres and sqlite.")
    name = quoted(table)
    # SQLite puts the schema on the index's name, and PostgreSQL on the table's.
    bare = table.rpartition(".")[2]
    index, on = (f'{name[:-1]}_held"', f'"{bare}"') if dialect == "sqlite" else (f'"{bare}_held"', name)
    return [
        f"create table if not exists {name} ({columns})",
        f"create index if not exists {index} on {on} (seq) where error is not null",
    ]


def script(dialect: str, table: str) -> str:
    return "".join(f"{statement};\n" for statement in statements(dialect, table))


def header_fault(headers: object) -> str:
    """Why these cannot travel with an event to every kind of destination, or nothing."""
    if not isinstance(headers, dict):
        return "the headers are not a mapping of names to text"
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER.fullmatch(name):
            return f"the header name {name!r} has more than letters, digits, `.`, `_` and `-`"
        if _RESERVED.fullmatch(name.lower()):
            return f"the header name `{name}` is reserved"
        if not isinstance(value, str) or _UNPRINTABLE.search(value):
            return f"the header `{name}` is not text on one line"
    return ""
