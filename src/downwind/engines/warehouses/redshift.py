"""Redshift, through PostgreSQL's client. It has neither that engine's savepoints nor its arrays and JSON functions."""

from urllib.parse import quote, urlencode

from downwind.engines.connect import Rows
from downwind.engines.table import Column, Listed, Stored, extra
from downwind.engines.warehouses.address import variable
from downwind.engines.warehouses.base import Client, Trouble, Warehouse
from downwind.engines.warehouses.portable import Portable
from downwind.store import postgres

SQL = Portable(
    "Redshift",
    "redshift",
    "pcre",
    {
        "search": "(regexp_instr({0}, {1}, 1, 1, 0, 'p') > 0)",
        "first_group": "regexp_substr({0}, {1}, 1, 1, 'pe')",
        "as_text": "cast({0} as varchar(65535))",
        "shown_boolean": "case when {0} then 'true' when not {0} then 'false' end",
        "to_bigint": "case when length({0}) < 39 then cast({0} as decimal(38, 0)) end",
        "to_decimal": "case when length({0}) < 39 then cast({0} as decimal({1}, {2})) end",
        "to_double": "case when {0} !~ '[eE][+-]?[3-9][0-9][0-9]' then cast({0} as double precision) end",
        "to_date": "cast({0} as date)",
        "moment": "datediff('microsecond', timestamp '1970-01-01 00:00:00', cast({0} as timestamp))",
        "from_moment": "(timestamp '1970-01-01 00:00:00' + {0} * interval '1 microsecond')",
        "as_date": "cast({0} as date)",
        "as_timestamptz": "cast({0} as timestamptz)",
        "in_zone": "({0} at time zone {1})",
        "shown_binary": "to_hex({0})",
    },
)
_TROUBLES: dict[str, Trouble] = {"57014": "timeout", "42501": "denied"}


class RedshiftClient(Client):
    dialect = "redshift"
    advice = "Check the URL, PGUSER and PGPASSWORD."

    def log_in(self) -> None:
        extra("psycopg", "postgres", self.title)
        address = self.address
        password = self.secret(address.secrets.get("password", ""))
        self.secret(variable("PGPASSWORD"))
        login = f"{quote(address.user, safe='')}{':' * bool(password)}{quote(password, safe='')}@" * bool(address.user)
        host = f"[{address.host}]" if ":" in address.host else address.host
        place = f"{host}:{address.port or 5439}/{quote(address.catalog, safe='')}"
        self.raw = postgres.connect(f"postgresql://{login}{place}?{urlencode(address.options)}")
        self.raw.execute("set timezone = 'UTC'")
        self.raw.execute(f"set statement_timeout = {min(max(1, round(self.limits.seconds * 1000)), 2**31 - 1)}")
        if address.schema:
            self.raw.execute(f"set search_path = {SQL.own_name(address.schema)}")

    def run(self, sql: str) -> Rows:
        self.raw.execute("begin read only")
        try:
            return super().run(sql)
        finally:
            if not self.raw.broken:
                self.raw.execute("rollback")

    def message(self, error: Exception) -> str:
        return str(error).partition("\nLINE")[0]

    def trouble(self, error: Exception) -> Trouble:
        return "lost" if self.raw.broken else _TROUBLES.get(getattr(error, "sqlstate", ""), "refused")


class Redshift(Warehouse):
    client, sql = RedshiftClient, SQL
    # Unlike the standard's views, these have late-binding views and external tables too.
    views = "svv_{}"
    type_sql = (
        "case when data_type = 'numeric' and numeric_precision is not null "
        "then 'numeric(' || numeric_precision || ',' || numeric_scale || ')' "
        "when character_maximum_length > 0 then data_type || '(' || character_maximum_length || ')' else data_type end"
    )

    @property
    def catalog(self) -> str:
        return ""

    def column(self, listed: Listed, wanted: str) -> Column:
        found = super().column(listed, wanted)
        if found.stored.kind in ("json", "array", "struct", "map", "unknown"):
            return Column(found.name, f"case when {found.sql} is not null then '' end", Stored("opaque", listed.type))
        return found
