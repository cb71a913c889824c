"""Snowflake, through its own connector, with that connector's telemetry and its probes of cloud metadata off."""

import logging
import math
from dataclasses import replace
from typing import Any

from downwind.engines.table import JSON, Column, Listed, extra
from downwind.engines.warehouses.address import variable
from downwind.engines.warehouses.base import Client, Trouble, Warehouse, opaque
from downwind.engines.warehouses.portable import Portable
from downwind.model.errors import DownwindError

_KEPT = "filter({0}, {1} -> {2})"
SQL = Portable(
    "Snowflake",
    "snowflake",
    "posix",
    {
        # It matches the whole text.
        "search": "regexp_like({0}, {2}, 's')",
        "first_group": "regexp_substr({0}, {1}, 1, 1, 'e', {2})",
        "to_bigint": "try_cast({0} as number(38, 0))",
        "to_decimal": "try_cast({0} as number({1}, {2}))",
        "to_double": "try_cast({0} as double)",
        "to_date": "try_cast({0} as date)",
        "timestamptz": "cast({0} as timestamp_tz)",
        "moment": "date_part(epoch_microsecond, {0})",
        "moment_of_date": "(datediff(day, cast('1970-01-01' as date), {0}) * 86400000000)",
        "from_moment": "dateadd(microsecond, {0}, cast('1970-01-01' as timestamp_ntz))",
        "as_date": "cast({0} as date)",
        "as_timestamptz": "cast({0} as timestamp_tz)",
        "in_zone": "convert_timezone({1}, 'UTC', {0})",
        "first_of": f"to_varchar(get(transform({_KEPT}, {{1}} -> {{3}}), 0))",
        "has_repeats": "(array_size(array_distinct(array_compact({0}))) < array_size(array_compact({0})))",
        "each_item": "select _dw_each.value as {1} from {0} as _dw_rows, "
        "lateral flatten(input => _dw_items) as _dw_each",
        "to_json": "try_parse_json({0})",
        "json_text": "to_json({0})",
        "json_string": "to_varchar({0})",
        "json_key": "to_varchar({0})",
        "json_member": "get({0}, {1})",
        "json_items": "as_array({0})",
        "json_keys": "object_keys({0})",
        "json_values": "transform(object_keys({0}), _dw_name -> get({0}, to_varchar(_dw_name)))",
    },
)
# 630 is the server's timeout, and 604 the client's. 606 is for a session with no warehouse.
_TROUBLES: dict[int, Trouble] = {604: "timeout", 630: "timeout", 606: "lost", 3001: "denied"}
_VARIABLES = {
    "user": ("SNOWFLAKE_USER", "SNOWFLAKE_USERNAME"),
    "role": ("SNOWFLAKE_ROLE",),
    "warehouse": ("SNOWFLAKE_WAREHOUSE",),
    "authenticator": ("SNOWFLAKE_AUTHENTICATOR",),
    "private_key_file": ("SNOWFLAKE_PRIVATE_KEY_FILE", "SNOWFLAKE_PRIVATE_KEY_PATH"),
    "private_key_file_pwd": ("SNOWFLAKE_PRIVATE_KEY_PASSPHRASE", "PRIVATE_KEY_PASSPHRASE"),
    "password": ("SNOWFLAKE_PASSWORD",),
    "token": ("SNOWFLAKE_TOKEN",),
}


class SnowflakeClient(Client):
    dialect = "snowflake"
    advice = "Check the account, the warehouse, and the login in SNOWFLAKE_USER and the like or in connections.toml."

    def log_in(self) -> None:
        library, address = extra("snowflake.connector", "snowflake", self.title), self.address
        logging.getLogger("snowflake.connector").setLevel(logging.CRITICAL)
        stated = {"account": address.host, "user": address.user, "database": address.catalog, "schema": address.schema}
        found = {key: variable(*names) for key, names in _VARIABLES.items()}
        given = {key: value for key, value in (stated | address.options | address.secrets).items() if value}
        filed = _filed(given.pop("connection", ""), address.host)
        # A key in the environment must not take the place of a password that was given.
        found = {
            key: value
            for key, value in found.items()
            if value and (key in ("user", "role", "warehouse") or not address.secrets)
        }
        options: dict[str, Any] = filed | found | given
        for key in ("password", "token", "private_key_file_pwd", "oauth_client_secret"):
            self.secret(str(options.get(key, "")))
        if key := options.pop("private_key_text", ""):
            options["private_key"] = _key_bytes(key, options.pop("private_key_file_pwd", ""))
        if not options.get("database"):
            raise DownwindError(f"{self.name} names no database. Write it as snowflake://USER@ACCOUNT/DATABASE/SCHEMA.")
        options["session_parameters"] = options.get("session_parameters", {}) | {
            "TIMEZONE": "UTC",
            "STATEMENT_TIMEOUT_IN_SECONDS": math.ceil(self.limits.seconds),
            "QUERY_TAG": "downwind",
            "MULTI_STATEMENT_COUNT": 1,
            "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
            "ROWS_PER_RESULTSET": 0,
            "CLIENT_TELEMETRY_ENABLED": False,
        }
        options |= {"platform_detection_timeout_seconds": 0.0, "log_imported_packages_in_telemetry": False}
        # By default it tries a query again for ever.
        patience = {"login_timeout": 20, "network_timeout": math.ceil(self.limits.seconds) + 5}
        self.raw = library.connect(**patience | options, application="downwind")
        self.raw.telemetry_enabled = False
        ((database, schema),) = self.run("select current_database(), current_schema()").rows
        if not database or (options.get("schema") and not schema):
            what = f"schema `{options['schema']}`" if database else f"database `{options['database']}`"
            raise DownwindError(f"{self.name} has no {what}, or this role may not use it.")
        self.address = replace(address, catalog=database, schema=schema if options.get("schema") else "")

    def estimate(self, sql: str) -> int:
        """The plan's first row has the size of all the partitions that are left after pruning."""
        plan = self.run(f"explain using tabular {sql}")
        at = [name.lower() for name in plan.columns].index("bytesassigned")
        return max(int(row[at] or 0) for row in plan.rows)

    def message(self, error: Exception) -> str:
        return str(getattr(error, "raw_msg", None) or error)

    def trouble(self, error: Exception) -> Trouble:
        usual: Trouble = "refused" if type(error).__name__ == "ProgrammingError" else "lost"
        return _TROUBLES.get(getattr(error, "errno", 0), usual)


def _filed(name: str, account: str) -> dict[str, Any]:
    """The connection with this name in connections.toml, or else the default one or the only one for this account."""
    from snowflake.connector.config_manager import CONFIG_MANAGER

    known: Any = CONFIG_MANAGER["connections"]
    if name and name not in known:
        raise DownwindError(f"Snowflake's connections.toml has no `{name}`. It has {', '.join(known) or 'none'}.")
    fitting = [one for one in known if account.lower() in ("", str(known[one].get("account")).lower())]
    default = [one for one in fitting if one == CONFIG_MANAGER["default_connection_name"] or not fitting[1:]]
    return next((dict(known[one].unwrap()) for one in ([name] if name else default)), {})


def _key_bytes(text: str, passphrase: str) -> bytes:
    """dbt takes a key as PEM, or as DER in base 64."""
    import base64

    from cryptography.hazmat.primitives import serialization as keys

    password = passphrase.encode() or None
    if text.lstrip().startswith("-"):
        key = keys.load_pem_private_key(text.encode(), password)
    else:
        key = keys.load_der_private_key(base64.b64decode(text), password)
    return key.private_bytes(keys.Encoding.DER, keys.PrivateFormat.PKCS8, keys.NoEncryption())


class Snowflake(Warehouse):
    client, sql = SnowflakeClient, SQL
    billed = True
    type_sql = (
        "case when data_type = 'NUMBER' then 'NUMBER(' || numeric_precision || ',' || numeric_scale || ')' "
        "when data_type = 'TEXT' and character_maximum_length < 16777216 "
        "then 'VARCHAR(' || character_maximum_length || ')' "
        "else data_type end || case when collation_name <> '' then ' COLLATE' else '' end"
    )

    def column(self, listed: Listed, wanted: str) -> Column:
        found = super().column(listed._replace(type=listed.type.removesuffix(" COLLATE")), wanted)
        if found.stored.kind in ("json", "array", "map"):
            return Column(found.name, SQL.native("cast({0} as variant)", found.sql), JSON)
        if found.stored.kind == "unknown":
            return opaque(found)
        # Regular expressions take no collation, and case must count.
        return (
            found._replace(sql=SQL.native("collate({0}, '')", found.sql)) if listed.type.endswith(" COLLATE") else found
        )
