"""Trino, through its own client."""

import logging
from dataclasses import replace
from typing import Any

from downwind.engines.connect import Limits
from downwind.engines.table import Column, Listed, extra
from downwind.engines.warehouses.address import Address, variable
from downwind.engines.warehouses.base import Client, Trouble, Warehouse
from downwind.engines.warehouses.portable import Portable
from downwind.model.errors import DownwindError

_PAIRS = "try_cast({0} as map(varchar, json))"
_MICROS = (
    "(date_diff('second', timestamp '1970-01-01 00:00:00', date_trunc('second', T)) * 1000000"
    " + cast(substr(cast(T as varchar), -6) as bigint))"
)
SQL = Portable(
    "Trino",
    "trino",
    "java",
    {
        "timestamp": "cast({0} as timestamp(6))",
        "timestamptz": "with_timezone(cast({0} as timestamp(6)), 'UTC')",
        # Its own functions stop at milliseconds.
        "moment": _MICROS.replace("T", "cast({0} as timestamp(6))"),
        "moment_of_timestamptz": _MICROS.replace("T", "cast(at_timezone({0}, 'UTC') as timestamp(6))"),
        "moment_of_date": "(date_diff('day', date '1970-01-01', {0}) * 86400000000)",
        "from_moment": "cast(from_unixtime_nanos(cast({0} as decimal(30, 0)) * 1000) as timestamp(6))",
        "as_date": "cast({0} as date)",
        "as_timestamptz": "with_timezone({0}, 'UTC')",
        "in_zone": "with_timezone({0}, {1})",
        "bytes": "length({0})",
        "shown_binary": "to_hex({0})",
        "any_of": "any_match({0}, {1} -> {2})",
        "first_of": "element_at(transform(filter({0}, {1} -> {2}), {1} -> {3}), 1)",
        "has_repeats": "(cardinality(array_distinct(filter({0}, _dw_one -> _dw_one is not null))) "
        "< cardinality(filter({0}, _dw_one -> _dw_one is not null)))",
        "map_get": "element_at({0}, {1})",
        "shown_nested": "json_format(cast({0} as json))",
        "to_json": "try(json_parse({0}))",
        "json_text": "json_format({0})",
        "json_string": "json_extract_scalar({0}, '$')",
        "json_member": f"element_at({_PAIRS}, {{1}})",
        "json_items": "try_cast({0} as array(json))",
        "json_keys": f"map_keys({_PAIRS})",
        "json_values": f"map_values({_PAIRS})",
        # UNNEST would spread an item that is a row over several columns.
        "each_item": "select _dw_own as {1} from {0} as _dw_rows "
        "cross join unnest(transform(_dw_items, _dw_one -> row(_dw_one))) as _dw_each(_dw_own)",
    },
)
_TROUBLES: dict[str, Trouble] = {"EXCEEDED_TIME_LIMIT": "timeout", "PERMISSION_DENIED": "denied"}


class TrinoClient(Client):
    dialect = "trino"
    advice = "Check the URL, TRINO_USER, and TRINO_PASSWORD or TRINO_JWT_TOKEN."

    def log_in(self) -> None:
        library, address, options = extra("trino", "trino", self.title), self.address, self.address.options
        if not address.catalog:
            raise DownwindError(f"{self.name} names no catalog. Write it as trino://USER@HOST:PORT/CATALOG/SCHEMA.")
        logging.getLogger("trino").setLevel(logging.CRITICAL)
        user = address.user or variable("TRINO_USER", "USER", "USERNAME") or "downwind"
        auth: Any = None
        if password := self.secret(address.secrets.get("password") or variable("TRINO_PASSWORD")):
            auth = library.auth.BasicAuthentication(user, password)
        elif token := self.secret(address.secrets.get("token") or variable("TRINO_JWT_TOKEN")):
            auth = library.auth.JWTAuthentication(token)
        elif "client_cert" in options:
            auth = library.auth.CertificateAuthentication(options["client_cert"], options.get("client_cert_key"))
        elif options.get("auth") == "oauth":
            auth = library.auth.OAuth2Authentication()
        is_plain = auth is None and (address.is_local or address.port in (80, 8080))
        scheme = options.get("http_scheme") or ("http" if is_plain else "https")
        self.raw = library.dbapi.connect(
            host=address.host or "localhost",
            port=address.port or (8080 if scheme == "http" else 443),
            user=user,
            auth=auth,
            http_scheme=scheme,
            verify=options.get("ca_cert") or True,
            catalog=address.catalog,
            schema=address.schema or None,
            source="downwind",
            timezone="UTC",
            session_properties={"query_max_run_time": f"{self.limits.seconds:f}s"},
        )
        self.run("select 1")

    def message(self, error: Exception) -> str:
        return str(getattr(error, "message", error))

    def trouble(self, error: Exception) -> Trouble:
        is_own = getattr(error, "error_type", "") in ("USER_ERROR", "INTERNAL_ERROR", "INSUFFICIENT_RESOURCES")
        return _TROUBLES.get(getattr(error, "error_name", ""), "refused" if is_own else "lost")


class Trino(Warehouse):
    client, sql = TrinoClient, SQL

    def __init__(self, address: Address, limits: Limits) -> None:
        super().__init__(replace(address, catalog=address.catalog.lower()), limits)

    def column(self, listed: Listed, wanted: str) -> Column:
        found = super().column(listed, wanted)
        # A cast keeps the spaces that pad it.
        return found._replace(sql=f"rtrim({SQL.as_text(found.sql)})") if listed.type.startswith("char") else found
