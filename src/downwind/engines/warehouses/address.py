"""Where a warehouse is, and who logs in to it."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from downwind.model.errors import DownwindError, did_you_mean
from downwind.redact.addresses import redacted


class Kind(NamedTuple):
    title: str
    #: What follows `://`.
    form: str
    #: What may follow `?`.
    options: str

    @property
    def has_catalog(self) -> bool:
        return self.form.count("/") == 2


_MYSQL = "unix_socket ssl_ca ssl_cert ssl_key ssl_disabled"
KINDS = {
    "mysql": Kind("MySQL", "USER@HOST:PORT/DATABASE", _MYSQL),
    "mariadb": Kind("MariaDB", "USER@HOST:PORT/DATABASE", _MYSQL),
    "clickhouse": Kind("ClickHouse", "USER@HOST:PORT/DATABASE", "secure ca_cert client_cert client_cert_key"),
    "trino": Kind("Trino", "USER@HOST:PORT/CATALOG/SCHEMA", "http_scheme auth ca_cert client_cert client_cert_key"),
    "snowflake": Kind(
        "Snowflake",
        "USER@ACCOUNT/DATABASE/SCHEMA",
        "warehouse role authenticator private_key_file connection host port protocol",
    ),
    "bigquery": Kind("BigQuery", "PROJECT/DATASET", "location billing_project keyfile impersonate"),
    "redshift": Kind("Redshift", "USER@HOST:PORT/DATABASE/SCHEMA", "sslmode sslrootcert"),
    "databricks": Kind("Databricks", "HOST/CATALOG/SCHEMA", "cluster"),
}
_SCHEME = re.compile(rf"({'|'.join(KINDS)})(?:\+\w+)?://", re.IGNORECASE)
_PLACE = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.%-]*)(?::([0-9]{1,5}))?")


@dataclass(frozen=True, slots=True)
class Address:
    kind: str
    #: In Snowflake the account, and in BigQuery the project.
    host: str = ""
    port: int | None = None
    catalog: str = ""
    #: In MySQL and ClickHouse the database, and in BigQuery the dataset.
    schema: str = ""
    user: str = ""
    options: dict[str, str] = field(default_factory=dict)
    #: A password, a token or a key, by its client's name for it.
    secrets: dict[str, Any] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        """As it is printed and stored."""
        host = f"[{self.host}]" if re.fullmatch("[0-9a-fA-F.]*:.*:.*", self.host) else self.host
        path = "".join(f"/{quote(one, safe='')}" for one in (self.catalog, self.schema) if one)
        return f"{self.kind}://{host}{f':{self.port}' if self.port else ''}{path}"

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() in ("localhost", "")

    def flag(self, option: str, default: bool) -> bool:
        return self.options.get(option, str(default)).lower() in ("true", "1", "yes")


def is_warehouse(location: str) -> bool:
    return bool(_SCHEME.match(location))


def parse_address(url: str) -> Address:
    scheme = _SCHEME.match(url)
    assert scheme is not None
    name, rest = scheme[1].lower(), url[scheme.end() :]
    kind = KINDS[name]
    # A password that was not escaped may hold anything. An `@` in an option's value starts no host.
    login = re.match(r"[^:/?]*:.*@(?=[^@/?]*(?:[/?]|$))|[^/?]*@", rest, re.DOTALL) if "@" in kind.form else None
    user, _, password = (login[0][:-1] if login else "").partition(":")
    path, _, query = rest[login.end() if login else 0 :].partition("?")
    authority, *names = path.rstrip("/").split("/")
    place = _PLACE.fullmatch(authority)
    if place is None or len(names) > kind.form.count("/") or int(place[2] or 1) not in range(1, 2**16):
        raise DownwindError(f"`{redacted(url)}` is not of the form {name}://{kind.form}.")
    options, known = dict(parse_qsl(query)), kind.options.split()
    for key in options.keys() - set(known):
        advice = did_you_mean(key, known) or f" It takes {', '.join(known)}."
        raise DownwindError(f"A {kind.title} URL has no option `{key}`.{advice}")
    catalog, schema = map(unquote, [*[""] * (not kind.has_catalog), *names, "", ""][:2])
    host, port = unquote(place[1].strip("[]")), int(place[2]) if place[2] else None
    secrets = {"password": unquote(password)} if password else {}
    return Address(name, host, port, catalog, schema, unquote(user), options, secrets)


def variable(*names: str) -> str:
    """The first of these that is set."""
    return next(filter(None, map(os.environ.get, names)), "")
