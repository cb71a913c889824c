"""ClickHouse, over HTTP, through clickhouse-connect."""

import logging
import math
from dataclasses import replace
from typing import Any

from downwind.engines.connect import Rows
from downwind.engines.table import JSON, Column, Listed, Stored, Table, extra
from downwind.engines.warehouses.address import variable
from downwind.engines.warehouses.base import Client, Name, Trouble, Warehouse
from downwind.engines.warehouses.portable import Portable

# An array cannot be null, so JSON that is null stands for an empty one.
SQL = Portable(
    "ClickHouse",
    "clickhouse",
    "re2",
    {
        "first_group": "extract({0}, {1})",
        "as_text": "toString({0})",
        "real": "toFloat32({0})",
        "to_bigint": "toInt256OrNull({0})",
        "to_decimal": "toDecimal256OrNull({0}, {2})",
        "to_double": "toFloat64OrNull({0})",
        "to_date": "toDate32OrNull({0})",
        # Its `%` is not exact on decimals.
        "remainder": "({0} - floor(toDecimal256({0}, 30) / {1}) * {1})",
        "is_finite": "isFinite({0})",
        "timestamp": "toDateTime64({0}, 6, 'UTC')",
        "timestamptz": "toDateTime64({0}, 6, 'UTC')",
        "moment": "toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))",
        "moment_of_date": "(toInt64(toInt32({0})) * 86400000000)",
        "from_moment": "fromUnixTimestamp64Micro(toInt64({0}), 'UTC')",
        "as_date": "toDate32({0})",
        "as_timestamptz": "{0}",
        "in_zone": "toDateTime64OrNull(toString({0}), 6, {1})",
        "bytes": "length({0})",
        "count": "countIf(ifNull({0}, 0))",
        "hash": "cityHash64({0})",
        "distinct": "uniqExact({0})",
        "any_of": "arrayExists({1} -> ifNull({2}, 0), {0})",
        "first_of": "arrayMap({1} -> {3}, arrayFilter({1} -> ifNull({2}, 0), {0}))[1]",
        "has_repeats": "(length(arrayDistinct({0})) < arrayCount(_dw_one -> isNotNull(_dw_one), {0}))",
        "each_item": "select arrayJoin(_dw_items) as {1} from {0}",
        "member": "tupleElement({0}, {2})",
        "map_keys": "mapKeys({0})",
        "map_values": "mapValues({0})",
        "map_get": "if(mapContains({0}, {1}), {0}[{1}], null)",
        "shown_nested": "toJSONString({0})",
        "to_json": "if(isValidJSON({0}), JSONExtractRaw({0}), null)",
        "json_text": "{0}",
        "json_string": "JSONExtractString({0})",
        "json_member": "nullIf(JSONExtractRaw({0}, {1}), '')",
        "json_items": "JSONExtractArrayRaw(ifNull({0}, ''))",
        "json_keys": "JSONExtractKeys(ifNull({0}, ''))",
        "json_values": "arrayMap(_dw_pair -> _dw_pair.2, JSONExtractKeysAndValuesRaw(ifNull({0}, '')))",
    },
)
_TROUBLES: dict[int, Trouble] = {159: "timeout", 209: "timeout", 497: "denied", 291: "denied", 516: "lost", 194: "lost"}
# Under `break`, a query that reaches a limit gives the result so far, as if it were whole.
_OVERFLOWS = ("timeout", "read", "result", "set", "distinct", "group_by")


class ClickHouseClient(Client):
    dialect = "clickhouse"
    advice = "Check the URL, CLICKHOUSE_USER and CLICKHOUSE_PASSWORD. The port is HTTP's: 8443, or 8123 without TLS."

    def log_in(self) -> None:
        library, address = extra("clickhouse_connect", "clickhouse", self.title), self.address
        logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)
        files: dict[str, Any] = {key: value for key, value in address.options.items() if key != "secure"}
        self.raw = library.get_client(
            host=address.host or "localhost",
            port=address.port,
            username=address.user or variable("CLICKHOUSE_USER") or "default",
            password=self.secret(address.secrets.get("password") or variable("CLICKHOUSE_PASSWORD")),
            database=address.schema or None,
            secure=address.flag("secure", address.port == 8443 or not (address.is_local or address.port == 8123)),
            send_receive_timeout=math.ceil(self.limits.seconds) + 5,
            query_retries=0,
            autogenerate_session_id=False,
            client_name="downwind",
            **files,
        )
        wanted: dict[str, Any] = {f"{one}_overflow_mode": "throw" for one in _OVERFLOWS}
        wanted |= {"max_execution_time": self.limits.seconds, "cancel_http_readonly_queries_on_client_close": 1}
        wanted |= {"skip_unavailable_shards": 0, "use_query_cache": 0, "enable_positional_arguments": 1}
        wanted |= {"output_format_json_quote_64bit_integers": 0, "readonly": 1}
        # A user who is read-only already may change nothing. The client then keeps the time limit.
        known = self.raw.server_settings
        self._settings = {name: value for name, value in wanted.items() if name in known and not known[name].readonly}
        if known["readonly"].value != "0":
            self._settings.pop("readonly", None)

    def run(self, sql: str) -> Rows:
        found = self.raw.query(sql, settings=self._settings)
        return Rows(list(found.column_names), [tuple(row) for row in found.result_rows])

    def message(self, error: Exception) -> str:
        """The server goes on to quote the query."""
        text = str(error).rpartition("DB::Exception: ")[2]
        return text.partition("In scope")[0].partition(": while executing")[0].partition(" (for url")[0]

    def trouble(self, error: Exception) -> Trouble:
        if (code := getattr(error, "code", None)) is not None:
            return _TROUBLES.get(code, "refused")
        return "timeout" if "Timeout" in type(error.__cause__).__name__ else "lost"


class ClickHouse(Warehouse):
    client, sql = ClickHouseClient, SQL

    def _where(self, table_column: str, schema: str, table: str = "") -> str:
        tests = {"database": schema, table_column: table}
        return " and ".join(f"{key} = {SQL.text(value)}" for key, value in tests.items() if value) or "true"

    def tables(self, catalog: str, schema: str) -> list[Name]:
        return [
            Name("", *one)
            for one in self.ask(f"select database, name from system.tables where {self._where('name', schema)}")
        ]

    def columns(self, name: Name) -> list[Listed]:
        stored = self._where('"table"', *name[1:]) + " and default_kind <> 'EPHEMERAL'"
        found = self.ask(
            f'select database, "table", name, type from system.columns where {stored} order by 1, 2, position'
        )
        return [Listed._make((*one, one[3].startswith(("Nullable", "LowCardinality(Nullable")))) for one in found]

    def column(self, listed: Listed, wanted: str) -> Column:
        name, sql, stored, *_ = super().column(listed, wanted)
        if stored.kind == "json" or stored.text.startswith(("dynamic", "variant")):
            return Column(name, SQL.native("toJSONString({0})", sql), JSON)
        if stored.text.startswith("aggregatefunction"):
            return Column(name, "''", Stored("opaque", stored.text))
        return Column(name, SQL.as_text(sql) if stored.text.startswith("fixedstring") else sql, _zoned(stored))

    def finish(self, name: Name, table: Table) -> None:
        ((engine,),) = self.ask(f"select engine from system.tables where {self._where('name', *name[1:])}")
        merges = any(one in engine for one in ("Replacing", "Collapsing", "Summing", "Aggregating", "Coalescing"))
        table.notes += [f"`{table.name}` is a {engine}, and is read with FINAL"] * merges
        # A star leaves out the columns that are computed.
        columns, quoted = (
            ", ".join(SQL.own_name(one.name) for one in table.columns),
            ".".join(map(SQL.own_name, name[1:])),
        )
        table.source = "({})".format(SQL.own_query(f"select {columns} from {quoted}" + " final" * merges))


def _zoned(stored: Stored) -> Stored:
    """A DateTime is a moment, whatever zone it is shown in."""
    return replace(
        stored,
        kind="timestamptz" if stored.kind == "timestamp" else stored.kind,
        element=stored.element and _zoned(stored.element),
        members=tuple((name, _zoned(one)) for name, one in stored.members),
    )
