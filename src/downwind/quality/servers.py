"""Where one of a contract's servers is. A contract is not trusted, so it cannot choose where credentials go."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from downwind.engines.choose import KINDS
from downwind.engines.warehouses.address import KINDS as WAREHOUSES
from downwind.engines.warehouses.address import Address
from downwind.model.errors import DownwindError
from downwind.repo import trust

Server = dict[str, Any]

_USED = "host port database catalog schema path location endpointUrl format delimiter encoding".split()
_USED += "account warehouse project dataset".split()
_VARIABLE = re.compile(r"\$\{(?!model\}|object\}|table\})([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SECRET = re.compile(r"PASS(WORD|WD|PHRASE)|SECRET|TOKEN|CREDENTIAL|(^|_)(PASS|PW|PAT|AUTH|KEY|APIKEY)$|._PWD$")
# Only a variable that is meant to name a place does. Others, such as a branch's name, may be the contract's author's.
_NAMES_HOSTS = re.compile(r"(HOST|HOSTS|HOSTNAME|SERVERS|BROKERS?|ENDPOINT|ENDPOINT_URL(_S3)?)$")
_NAMES_DATA = re.compile(r"(^|_)(BUCKETS?|DATA(_DIR|_PATH|_ROOT)?)$")
_OWNERS = {
    "snowflake": ("account", re.compile(r"(ACCOUNT|HOST|HOSTS)$")),
    "bigquery": ("project", re.compile(r"(GOOGLE_CLOUD|GCLOUD|GCP|BIGQUERY|BQ|CLOUDSDK_CORE)_PROJECT(_ID)?$|HOSTS$")),
}
_ADDRESS = re.compile(r"(?:(\w+)://)?([\w.-]+|\[[0-9a-f:.]+\]|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)(?::(\d+))?/?", re.ASCII)
_AMAZON = re.compile(r"https://s3(\.[a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com/?")
_URL = re.compile(r"(?:([a-z][\w+.-]*):)?//([^/]*)", re.IGNORECASE)
_BUCKETS = ("s3", "s3a", "s3n", "gs")


def is_secret(variable: str, value: str) -> bool:
    return bool(_SECRET.search(variable.upper()) or re.search("://[^/]*:.*@", value))


def filled_in(stated: Server) -> Server:
    """The keys that are used, with each `${NAME}` and `${NAME:-default}` taken from the environment."""

    def value(found: re.Match[str]) -> str:
        if (known := os.environ.get(found[1]) or found[2]) is None:
            raise refusal(stated, f"needs the variable {found[1]}. Set it")
        if is_secret(found[1], known):
            raise refusal(stated, f"uses {found[1]}, which looks like a secret. Give the location with `--data`")
        return known

    server: Server = {key: stated[key] for key in ("server", "type") if key in stated}
    server |= {key: _VARIABLE.sub(value, str(stated[key])) for key in _USED if stated.get(key) is not None}
    if (endpoint := server.get("endpointUrl")) and not _AMAZON.fullmatch(endpoint):
        _require_named(stated, endpoint)
    return server


def location_of(stated: Server, folders: list[str], *, on_spark: bool) -> str:
    """A relative path starts at the first of `folders` that has it."""
    server = filled_in(stated)
    kind, host, database = str(server.get("type")).lower(), server.get("host", ""), server.get("database", "")
    if kind in ("postgres", "postgresql"):
        return f"postgresql://{_postgres_hosts(stated, host, server.get('port', ''))}/{quote(database, safe='')}"
    if kind in WAREHOUSES and not on_spark:
        address = _address_of(stated, server, kind)
        require_trusted(stated, address)
        return str(address) + f"?{urlencode(address.options)}" * bool(address.options)
    if kind == "kafka":
        brokers = [one.strip().rpartition("://")[2].rstrip("/") for one in host.split(",")]
        for broker in brokers:
            _require_named(stated, broker)
        return f"kafka://{','.join(brokers)}"
    path: str = server.get("path") or server.get("location") or (database if kind == "duckdb" else "")
    path = re.sub("^file:(//)?(?=/)|^duckdb:(//)?", "", path)
    if url := _URL.match(path.replace("\\", "/")):
        _require_store(stated, server, (url[1] or "").lower(), url[2])
        return path
    if "://" in path or not (path or on_spark):
        raise refusal(stated, f"is of type {kind}, which cannot be tested. Give `--data` {KINDS}")
    if not path:
        return ""
    start = re.split(r"[*?[{$]", path)[0]
    start = start if start == path else os.path.dirname(start)
    return os.path.join(next((one for one in folders if os.path.exists(os.path.join(one, start))), folders[0]), path)


def _address_of(stated: Server, server: Server, kind: str) -> Address:
    host, port = server.get("host", ""), server.get("port", "")
    if not re.fullmatch(r"[0-9]{0,5}", port):
        raise refusal(stated, "has a `port` that is not a number. Give one such as 5432")
    if found := re.fullmatch(r"(?:https://)?([\w.-]+)(?::([0-9]{1,5}))?/?", host):
        host, port = found[1], found[2] or port
    catalog = server.get("catalog") or server.get("database", "")
    if kind == "snowflake":
        options = {
            key: one
            for key, one in {"host": host, "port": host and port, "warehouse": server.get("warehouse")}.items()
            if one
        }
        return Address(kind, server.get("account", ""), None, catalog, server.get("schema", ""), options=options)
    if kind == "bigquery":
        return Address(kind, server.get("project", ""), schema=server.get("dataset", ""))
    names = (catalog, server.get("schema", "")) if WAREHOUSES[kind].has_catalog else ("", catalog)
    return Address(kind, host, int(port) if port else None, *names)


def require_trusted(stated: Server, address: Address) -> None:
    """Anyone can open an account or a project, and its owner sees the logins and the queries that come to it."""
    options = address.options
    if address.kind in _OWNERS:
        what, variables = _OWNERS[address.kind]
        known = {one.lower().removesuffix(".snowflakecomputing.com") for one in _named(variables)}
        for name in filter(None, (address.host, options.get("billing_project"))):
            if name.lower() not in known:
                raise refusal(
                    stated,
                    f"is in the {what} {name}, and credentials go only to one that the environment names. "
                    f"If it is yours, add {name} to DOWNWIND_HOSTS, or give its URL with `--data`",
                )
    elif address.host:
        host = f"[{address.host}]" if ":" in address.host else address.host
        _require_named(stated, f"{host}:{address.port}" if address.port else host, bare=True)
    if options.get("host", "").lower() not in ("", f"{address.host.lower()}.snowflakecomputing.com"):
        _require_named(stated, options["host"], bare=True)
    if "/" in options.get("authenticator", ""):  # Okta's URL, which is sent the password.
        _require_named(stated, options["authenticator"])


def guard(contract: Path | None) -> Callable[[str], None]:
    """Refuses a file behind a committed link, and one outside the repository that a committed `contract` chose."""
    top = trust.checkout_of(contract) if contract else None
    places = [Path(one).resolve() for one in _named(_NAMES_DATA) if "://" not in one]

    def admit(file: str) -> None:
        real = trust.real_path(Path(file))
        if contract is None or top is None or trust.is_within(real, top):
            return
        if any(trust.is_within(real, one) for one in places):
            return
        if trust.tracked(top, contract.relative_to(top).as_posix()):
            raise DownwindError(
                f"{contract.name} names {file}, which is not among the repository's files. "
                "Give it with `--data`, or add its folder to DOWNWIND_DATA."
            )

    return admit


def _postgres_hosts(stated: Server, hosts: str, port: str) -> str:
    """With no host, libpq takes PGHOST or this machine's socket."""
    if not re.fullmatch(r"[0-9]*", port):
        raise refusal(stated, "has a `port` that is not a number. Give one such as 5432")
    addresses = []
    for host in map(str.strip, hosts.split(",")):
        is_socket = host.startswith("/")
        host = quote(host, safe="") if is_socket else f"[{host}]" if re.fullmatch(r"[^[]*:.*:.*", host) else host
        addresses.append(f"{host}:{port}" if port and not re.search(r":\d+$", host) else host)
        if host and not is_socket:
            _require_named(stated, addresses[-1], bare=True)
    return ",".join(addresses)


def _require_store(stated: Server, server: Server, scheme: str, authority: str) -> None:
    if scheme.startswith(("postgres", "kafka", "dbt", *WAREHOUSES)):
        raise refusal(stated, f"has a {scheme}:// URL for a path. State its `type` and `host`, or use `--data`")
    if scheme not in _BUCKETS:
        # In Azure's URLs, a container comes before the host.
        return _require_named(stated, re.sub(r"^[\w-]+@", "", authority), bare=True)
    if not re.fullmatch(r"[\w.-]+", authority, re.ASCII):
        raise refusal(stated, "has no bucket's name in its location. Write it as s3://BUCKET/PATH")
    # Keys go to the provider whatever the bucket, but its owner can read the paths that are asked for.
    has_variables = any(_VARIABLE.search(str(stated.get(key))) for key in ("path", "location"))
    buckets = {one.rpartition("://")[2].partition("/")[0] for one in _named(_NAMES_DATA)}
    endpoint = _ADDRESS.fullmatch(server.get("endpointUrl") or os.environ.get("AWS_ENDPOINT_URL", ""))
    if has_variables and authority not in buckets and not (endpoint and trust.is_loopback(endpoint[2].strip("[]"))):
        raise refusal(
            stated,
            "puts variables in the path of a bucket that the environment does not name. "
            f"If it is yours, add {scheme}://{authority} to DOWNWIND_DATA",
        )
    return None


def _require_named(stated: Server, address: str, *, bare: bool = False) -> None:
    found = _ADDRESS.fullmatch(address.lower())
    if found is None or (bare and (found[1] or "/" in address)):
        raise refusal(stated, "has an address that is not HOST or HOST:PORT. Fix it, or use `--data`")
    scheme, host, port = found[1], found[2].strip("[]"), found[3]
    for known in filter(None, (_ADDRESS.fullmatch(one.lower()) for one in _named(_NAMES_HOSTS))):
        is_downgrade = known[1] == "https" and scheme == "http"
        if known[2].strip("[]") == host and known[3] in (None, port) and not is_downgrade:
            return
    if not trust.is_loopback(host):
        raise refusal(
            stated,
            f"is at {address}, and credentials go only to a host that the environment names. "
            f"If it is yours, add {host} to DOWNWIND_HOSTS, or give its URL with `--data`",
        )


def _named(kind: re.Pattern[str]) -> list[str]:
    values = (value for name, value in os.environ.items() if kind.search(name.upper()))
    return [one.strip() for value in values for one in value.split(",") if one.strip()]


def refusal(stated: Server, why: str) -> DownwindError:
    return DownwindError(f"The server `{stated.get('server')}` {why}.")
