"""MySQL 8 and MariaDB 10.6, through MySQL's connector. Text is compared by code points, whatever its collation."""

import os
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from downwind.engines.connect import Limits
from downwind.engines.table import JSON, Column, Listed, Stored, Table, extra
from downwind.engines.warehouses.address import Address, variable
from downwind.engines.warehouses.base import Client, Name, Trouble, Warehouse
from downwind.engines.warehouses.portable import Portable

_EPOCH = datetime(1970, 1, 1)
_TROUBLES: dict[int, Trouble] = {
    **dict.fromkeys((1044, 1142, 1143, 1227, 1356, 1370), "denied"),
    **dict.fromkeys((1205, 1969, 3024), "timeout"),
    **dict.fromkeys((1045, 1053, 1317, 1927, 2003, 2006, 2013, 2055, 4031, -1), "lost"),
}
_ITEMS = "json_table(_dw_items, '$[*]' columns ({1} json path '$')) as _dw_each"


def _spellings(*, maria: bool) -> dict[str, str]:
    exact = f"collate {_collation(maria)}"
    # MySQL lets only a derived table refer to the row, and MariaDB only `json_table` itself.
    each = _ITEMS.replace("_dw_items", "{0}") if maria else f"(select {{0}} as _dw_items) as _dw_own, {_ITEMS}"
    found = "{0} regexp {1}"
    first = "'\\\\1'" if maria else "'$1'"
    whole = "concat('^(?s:.*?)(?:', {1}, ')(?s:.*)\\\\z')"
    return {
        "exact": f"({{0}} {exact})",
        "search": f"({found})",
        "first_group": f"case when {found} then regexp_replace({{0}}, {whole}, {first}) end",
        "real": "cast({0} as float)",
        # A cast gives the nearest value that its type holds, with only a warning.
        "to_bigint": "cast({0} as decimal(65, 0))",
        "to_decimal": "cast({0} as decimal(65, 25))",
        "to_double": "case when abs(cast({0} as double)) < 1.7976931348623157e308 then cast({0} as double) end",
        "hash": "(crc32({0}) << 32 | crc32(reverse({0})))",
        "is_day": "(to_days({0}) is not null)",
        "timestamp": "timestamp {0}",
        "timestamptz": "timestamp {0}",
        "moment": "timestampdiff(microsecond, timestamp '1970-01-01 00:00:00', {0})",
        "from_moment": "timestampadd(microsecond, {0}, timestamp '1970-01-01 00:00:00.000000')",
        "as_date": "date({0})",
        "as_timestamptz": "{0}",
        "shown_binary": "hex({0})",
        "size": "json_length({0})",
        "any_of": f"((select count(*) from {each} where {{2}}) > 0)",
        "first_of": f"(select {{3}} from {each} where {{2}} limit 1)",
        "has_repeats": "(select count(distinct cast(_dw_one as char)) < count(*) "
        f"from {each.replace('{1}', '_dw_one')} "
        "where cast(_dw_one as char) <> 'null')",
        "each_item": f"select {{1}} from {{0}} as _dw_rows, {_ITEMS}",
        "to_json": "case when json_valid({0}) then json_extract({0}, '$') end",
        "json_text": "cast({0} as char)",
        "json_string": f"(json_unquote({{0}}) {exact})",
        "json_key": f"(json_unquote({{0}}) {exact})",
        "json_member": "json_extract({0}, {2})",
        "json_values": "json_extract({0}, '$.*')",
    }


def _collation(maria: bool) -> str:
    """It tells cases apart, and does not ignore spaces at the end."""
    return "utf8mb4_nopad_bin" if maria else "utf8mb4_0900_bin"


class MySqlSql(Portable):
    def is_finite(self, value: str, kind: str) -> str:
        return "" if kind == "float" else super().is_finite(value, kind)

    def in_zone(self, timestamp: str, zone: str) -> str:
        """Few servers have loaded their tables of time zones, and `convert_tz` then gives null."""
        starts, offsets = (", ".join(map(str, one)) for one in zip(*_offsets(zone), strict=True))
        seconds = "timestampdiff(second, timestamp '1970-01-01 00:00:00', {0})"
        return self.native(f"timestampadd(second, -elt(interval({seconds}, {starts}), {offsets}), {{0}})", timestamp)


@cache
def _offsets(zone: str) -> list[tuple[int, int]]:
    """Each offset from 1970 to 2100 with the local time at which it starts, in seconds."""

    def offset(seconds: int) -> int:
        return int((ZoneInfo(zone).utcoffset(_EPOCH + timedelta(seconds=seconds)) or timedelta()).total_seconds())

    found, week = [(-(2**62), offset(0))], 7 * 86_400
    for end in range(week, 130 * 365 * 86_400, week):
        if offset(end) != found[-1][1]:
            start = next(one for one in range(end - week, end + 1, 900) if offset(one) != found[-1][1])
            found.append((start, offset(end)))
    return found


class MySqlClient(Client):
    dialect = "mysql"
    advice = "Check the URL, and the login in MYSQL_USER and MYSQL_PWD or ~/.my.cnf."

    def log_in(self) -> None:
        library, address = extra("mysql.connector", "mysql", self.title), self.address
        filed = _filed()
        password = address.secrets.get("password") or variable("MYSQL_PWD", "MYSQL_PASSWORD") or filed.get("password")
        options: dict[str, Any] = {key: filed[key] for key in ("ssl_ca", "ssl_cert", "ssl_key") if key in filed}
        options |= address.options | {"ssl_disabled": address.flag("ssl_disabled", False)}
        options |= {"ssl_verify_cert": True} if "ssl_ca" in options else {}
        self.raw = library.connect(
            host=address.host or variable("MYSQL_HOST") or filed.get("host") or "127.0.0.1",
            port=address.port or int(variable("MYSQL_TCP_PORT") or filed.get("port") or 3306),
            user=address.user or variable("MYSQL_USER") or filed.get("user") or variable("USER", "USERNAME"),
            password=self.secret(password or ""),
            database=address.schema,
            collation="utf8mb4_bin",
            client_flags=[-library.ClientFlag.MULTI_STATEMENTS],
            allow_local_infile=False,
            connection_timeout=10,
            # In Python, that timeout is only for logging in.
            use_pure=True,
            **options,
        )
        self.maria = "mariadb" in self.run("select version()").rows[0][0].lower()
        seconds = self.limits.seconds
        limit = (
            f"max_statement_time = {seconds:f}"
            if self.maria
            else f"max_execution_time = {max(1, round(seconds * 1000))}"
        )
        with self.raw.cursor() as cursor:
            # A server's `sql_select_limit` would cut the catalog short.
            cursor.execute(
                f"set session sql_mode = '', time_zone = '+00:00', collation_connection = {_collation(self.maria)}, "
                f"sql_select_limit = {2**64 - 1}, lock_wait_timeout = {max(1, round(seconds))}, {limit}"
            )
            cursor.execute("set session transaction isolation level repeatable read, read only")
            cursor.execute("start transaction with consistent snapshot")

    def message(self, error: Exception) -> str:
        return str(getattr(error, "msg", error))

    def trouble(self, error: Exception) -> Trouble:
        return _TROUBLES.get(getattr(error, "errno", -1), "refused")


def _filed() -> dict[str, str]:
    """The `[client]` group of the user's option file."""
    from mysql.connector.optionfiles import MySQLOptionsParser

    path = os.path.expanduser("~/.my.cnf")
    found = MySQLOptionsParser([path], keep_dashes=False).get_groups("client") if os.path.isfile(path) else {}
    return {key: value.strip("\"'") for key, value in found.items() if value}


class MySql(Warehouse):
    client = MySqlClient
    connection: MySqlClient
    # It may come as bytes.
    type_sql = "cast(column_type as text)"

    def __init__(self, address: Address, limits: Limits) -> None:
        super().__init__(address, limits)
        self._maria = self.connection.maria
        self.sql = MySqlSql("MariaDB" if self._maria else "MySQL", "mysql", "java", _spellings(maria=self._maria))

    def columns(self, name: Name) -> list[Listed]:
        """MariaDB keeps JSON as text with a check."""
        found = super().columns(name)
        if not self._maria or not any(one.type == "longtext" for one in found):
            return found
        schemas = ", ".join(map(self.sql.text, {one.schema for one in found}))
        view = f"information_schema.check_constraints where constraint_schema in ({schemas})"
        checks = set(self.ask(f"select constraint_schema, table_name, check_clause from {view}"))
        return [
            one._replace(type="json") if (*one[:2], f"json_valid(`{one.column}`)") in checks else one for one in found
        ]

    def column(self, listed: Listed, wanted: str) -> Column:
        name, sql, stored, *_ = super().column(listed, wanted)
        if stored.kind == "json":
            return Column(name, self.sql.native("json_extract({0}, '$')", sql) if self._maria else sql, JSON)
        if stored.text.startswith("bit"):
            sql, stored = f"({sql} + 0)", Stored("integer", "tinyint(1)" if stored.text == "bit(1)" else "ubigint", 64)
        if stored.text == "tinyint(1)" and not wanted:
            return Column(name, f"({sql} <> 0)", Stored("boolean", stored.text))
        if stored.kind == "text" or stored.text.startswith("set("):
            return Column(name, sql, replace(stored, kind="text"))
        if stored.text.startswith("timestamp"):
            return Column(name, sql, replace(stored, kind="timestamptz"))
        return Column(name, sql, replace(stored, size=32) if stored.text.startswith("float") else stored)

    def finish(self, name: Name, table: Table) -> None:
        view = self._view("columns", *name)
        others = {one for (one,) in self.ask(f"select column_name from {view} and character_set_name <> 'utf8mb4'")}
        table.columns = [
            one._replace(sql=self.sql.native("convert({0} using utf8mb4)", one.sql)) if one.name in others else one
            for one in table.columns
        ]
        # A star leaves out invisible columns.
        table.source = f"(select {', '.join(self.sql.quote(one.name) for one in table.columns)} from {table.source})"
