"""BigQuery, through Google's client. Each query is first a dry run, which tells what it would cost."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from downwind.engines.connect import QueryError, Rows
from downwind.engines.table import Column, Listed, extra
from downwind.engines.warehouses.base import Client, Name, Trouble, Warehouse, opaque
from downwind.engines.warehouses.portable import Portable
from downwind.model.errors import DownwindError

SQL = Portable(
    "BigQuery",
    "bigquery",
    "re2",
    {
        "real": "cast({0} as float64)",
        "to_decimal": "safe_cast({0} as bignumeric)",
        "timestamptz": "cast({0} as timestamp)",
        "moment": "unix_micros(cast({0} as timestamp))",
        "from_moment": "datetime(timestamp_micros(cast({0} as int64)))",
        "as_date": "date({0})",
        "as_timestamptz": "timestamp({0})",
        "in_zone": "timestamp({0}, {1})",
        "bytes": "byte_length({0})",
        "shown_binary": "to_hex({0})",
        "any_of": "exists(select 1 from unnest({0}) as {1} where {2})",
        "first_of": "(select {3} from unnest({0}) as {1} where {2} limit 1)",
        "has_repeats": "(select count(distinct to_json_string(_dw_one)) < count(*) from unnest({0}) as _dw_one "
        "where to_json_string(_dw_one) <> 'null')",
        "each_item": "select {1} from {0} as _dw_rows cross join unnest(_dw_items) as {1}",
        "among": "({0} in (select {1} from {2} as _dw_other))",
        "shown_nested": "to_json_string({0})",
        "to_json": "safe.parse_json({0}, wide_number_mode => 'round')",
        # It writes SQL's null as JSON's.
        "json_text": "if({0} is null, null, to_json_string({0}))",
        "json_string": "json_value({0}, '$')",
        "json_member": "({0})[{1}]",
        "json_items": "json_query_array({0}, '$')",
        "json_keys": "json_keys({0}, 1)",
        # It quotes a key that has special characters.
        "json_key": "trim({0}, '\"')",
        "json_values": "array(select ({0})[trim(_dw_name, '\"')] from unnest(json_keys({0}, 1)) as _dw_name)",
    },
)
# It bills this much for each table that a query reads, however small.
_LEAST_BILLED = 10 * 2**20
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}
_TROUBLES: dict[str, Trouble] = {
    "accessDenied": "denied",
    "bytesBilledLimitExceeded": "costly",
    "timeout": "timeout",
    "stopped": "timeout",
    **dict.fromkeys(("invalidQuery", "invalid", "resourcesExceeded", "notFound"), "refused"),
}


class BigQueryClient(Client):
    dialect = "bigquery"
    advice = (
        "Check the project, and log in with `gcloud auth application-default login` or GOOGLE_APPLICATION_CREDENTIALS."
    )

    def log_in(self) -> None:
        self.library, options = extra("google.cloud.bigquery", "bigquery", self.title), self.address.options
        if not self.address.host:
            raise DownwindError(f"{self.name} names no project. Write it as bigquery://PROJECT/DATASET.")
        logging.getLogger("google").setLevel(logging.CRITICAL)
        project = options.get("billing_project") or self.address.host
        self.raw = self.library.Client(project, self._credentials(), location=options.get("location"))
        # By default it tries for ten minutes.
        self.patience = {"retry": self.library.DEFAULT_RETRY.with_timeout(20), "timeout": 60}

    def _credentials(self) -> Any:
        import google.auth
        from google.auth import credentials, impersonated_credentials
        from google.oauth2 import credentials as users
        from google.oauth2 import service_account

        options, secrets = self.address.options, self.address.secrets
        found: Any
        if os.environ.get("BIGQUERY_EMULATOR_HOST"):  # No login is sent to it.
            return credentials.AnonymousCredentials()  # type: ignore[no-untyped-call]
        accounts: Any = service_account.Credentials
        if "keyfile" in options:
            found = accounts.from_service_account_file(os.path.expanduser(options["keyfile"]), scopes=_SCOPES)
        elif "keyfile_json" in secrets:
            found = accounts.from_service_account_info(secrets["keyfile_json"], scopes=_SCOPES)
        elif "token" in secrets or "refresh_token" in secrets:
            found = users.Credentials(**{"token": None} | secrets)  # type: ignore[no-untyped-call]
        else:
            found = google.auth.default(_SCOPES)[0]
        if "impersonate" in options:
            return impersonated_credentials.Credentials(found, options["impersonate"], _SCOPES)  # type: ignore[no-untyped-call]
        return found

    def _config(self, **settings: Any) -> Any:
        if self.address.schema:
            settings["default_dataset"] = self.library.DatasetReference(self.address.host, self.address.schema)
        return self.library.QueryJobConfig(labels={"tool": "downwind"}, **settings)

    def estimate(self, sql: str) -> int:
        job = self.raw.query(sql, self._config(dry_run=True), job_retry=None, **self.patience)
        if job.statement_type != "SELECT":
            raise QueryError(self.title, "it is not one SELECT")
        return max(job.total_bytes_processed or 0, _LEAST_BILLED)

    def run(self, sql: str) -> Rows:
        # The server holds it to what is left, since a dry run knows nothing of some tables, such as external ones.
        config = self._config(
            maximum_bytes_billed=self.limits.scan - self.spent, job_timeout_ms=max(1, round(self.limits.seconds * 1000))
        )
        job = self.raw.query(sql, config, job_retry=None, **self.patience)
        try:
            found = job.result(timeout=self.limits.seconds + 5, retry=self.patience["retry"], job_retry=None)
        except TimeoutError:
            job.cancel(**self.patience)
            raise
        rows = [tuple(row.values()) for row in found]
        self.billed = job.total_bytes_billed or 0
        return Rows([one.name for one in found.schema], rows)

    def message(self, error: Exception) -> str:
        return str(next((one.get("message") for one in getattr(error, "errors", ()) if isinstance(one, dict)), error))

    def trouble(self, error: Exception) -> Trouble:
        reasons = [one.get("reason", "") for one in getattr(error, "errors", ()) if isinstance(one, dict)]
        return "timeout" if isinstance(error, TimeoutError) else _TROUBLES.get(next(iter(reasons), ""), "lost")


class BigQuery(Warehouse):
    """Its catalog is read through the API, since a query of INFORMATION_SCHEMA is billed."""

    client, sql = BigQueryClient, SQL
    billed = True
    connection: BigQueryClient

    @property
    def catalog(self) -> str:
        return self.address.host

    def tables(self, catalog: str, schema: str) -> list[Name]:
        from google.api_core.exceptions import NotFound

        client, found = self.connection, []
        with client.explained():
            for one in (
                [schema] if schema else [it.dataset_id for it in client.raw.list_datasets(catalog, **client.patience)]
            ):
                try:
                    listed = client.raw.list_tables(client.library.DatasetReference(catalog, one), **client.patience)
                    found += [Name(catalog, one, table.table_id) for table in listed]
                except NotFound:
                    continue
        return found

    def columns(self, name: Name) -> list[Listed]:
        client, found = self.connection, []
        for one in [name] if name.table else self.tables(name.catalog, name.schema):
            with client.explained():
                table = client.raw.get_table(
                    client.library.DatasetReference(*one[:2]).table(one.table), **client.patience
                )
            found += [Listed(*one[1:], it.name, _spelt(it), it.mode != "REQUIRED") for it in table.schema]
        return found

    def column(self, listed: Listed, wanted: str) -> Column:
        found = super().column(listed, wanted)
        return opaque(found) if found.stored.kind == "unknown" else found


def _spelt(field: Any) -> str:
    inner: Sequence[Any] = field.fields
    sizes = [str(one) for one in (field.precision, field.scale, field.max_length) if one is not None]
    name: str = _TYPES.get(field.field_type, field.field_type) + f"({', '.join(sizes)})" * bool(sizes)
    name = f"STRUCT<{', '.join(f'`{one.name}` {_spelt(one)}' for one in inner)}>" if inner else name
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name
