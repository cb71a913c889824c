"""`--data dbt://[PROFILE][/TARGET]`: the warehouse and the login of the team's dbt profile."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from downwind.engines.warehouses.address import KINDS, Address
from downwind.model import yaml
from downwind.model.errors import DownwindError, did_you_mean
from downwind.quality import servers
from downwind.repo import trust
from downwind.repo.files import read_file

# dbt's name for each thing, with ours. Secrets are apart, since only they may come from a secret variable.
_OPTIONS = {
    "private_key_path": "private_key_file", "execution_project": "billing_project", "cert": "ca_cert",
    "impersonate_service_account": "impersonate", "client_certificate": "client_cert",
    "client_private_key": "client_cert_key",
}  # fmt: skip
_SECRETS = {
    "password": "password", "pass": "password", "token": "token", "jwt_token": "token", "keyfile_json": "keyfile_json",
    "private_key": "private_key_text", "private_key_passphrase": "private_key_file_pwd",
    **{name: name for name in ("refresh_token", "client_id", "client_secret", "token_uri")},
}  # fmt: skip
_PLACES = ("type", "host", "server", "account", "project", "port", "database", "dbname", "catalog", "schema", "dataset",
           "user", "username", "path", "http_path", "method", "sslmode")  # fmt: skip
_GOOGLE = "https://oauth2.googleapis.com/token"


def from_profile(location: str, folders: list[Path]) -> tuple[str | Address, dict[str, Any]]:
    """What `open_engine` takes: the data, and the keys of its server."""
    name, _, target = location.removeprefix("dbt://").partition("/")
    project = next((one for it in folders for one in _projects(it)), None)
    file = _profiles_file(project, folders[0])
    # A pull request can change a committed profile, as it can a contract.
    top = trust.checkout_of(file)
    is_committed = bool(top and trust.tracked(top, file.relative_to(top).as_posix()))
    profiles = {key: one for key, one in _load(file).items() if isinstance(one, dict) and "outputs" in one}
    name = name or os.environ.get("DBT_PROFILE") or (str(_load(project).get("profile") or "") if project else "")
    profile = _chosen(profiles, _rendered(name, file, guarded=True), "profile", file)
    target = target or os.environ.get("DBT_TARGET") or _rendered(profile.get("target") or "", file, guarded=True)
    output = _chosen(profile["outputs"] or {}, target, "target", file)
    known = {*_PLACES, *_OPTIONS, *_SECRETS, *(one for kind in KINDS.values() for one in kind.options.split())}
    given = {
        key: _rendered(value, file, guarded=is_committed and key not in _SECRETS)
        for key, value in output.items()
        if key in known and value is not None
    }
    if given.get("type") == "duckdb":
        path = str(((project or file).parent / given.get("path", "")).resolve())
        servers.guard(file if is_committed else None)(path)
        return path, {}
    address = _address(given, file)
    if is_committed:
        _require_trusted(address, f"{file.name}: {name or 'its profile'}")
    if address.kind != "postgres":
        return address, {}
    password = quote(address.secrets.get("password", ""), safe="")
    login = f"{quote(address.user, safe='')}{':' * bool(password)}{password}@"
    place = str(Address("postgresql", address.host, address.port, address.catalog)).replace("://", f"://{login}", 1)
    return place + f"?{urlencode(address.options)}" * bool(address.options), {}


def _projects(folder: Path) -> list[Path]:
    """The dbt project that a folder is in, or else the only one just below it."""
    above = [file for one in (folder, *folder.parents) if (file := one / "dbt_project.yml").is_file()]
    below = sorted(folder.glob("*/dbt_project.yml"))
    return above or (below if len(below) == 1 else [])


def _profiles_file(project: Path | None, here: Path) -> Path:
    stated = os.environ.get("DBT_PROFILES_DIR")
    folders = [here / stated] if stated else [project.parent if project else here, Path.home() / ".dbt"]
    for folder in folders:
        if (folder / "profiles.yml").is_file():
            return trust.real_path(folder / "profiles.yml")
    raise DownwindError(f"There is no profiles.yml in {' or '.join(map(str, folders))}. Set DBT_PROFILES_DIR.")


def _load(file: Path) -> dict[str, Any]:
    try:
        found = yaml.load(read_file(file), duplicates=True)
    except yaml.YamlError as error:  # Its reason may quote a password.
        raise DownwindError(f"{file}:{error.line} is not valid YAML. Fix it.") from None
    return found if isinstance(found, dict) else {}


def _chosen(among: dict[str, Any], name: str, what: str, file: Path) -> dict[str, Any]:
    found = among.get(name or (next(iter(among)) if len(among) == 1 else ""))
    if not isinstance(found, dict):
        lacks = f"has no {what} `{name}`.{did_you_mean(name, among)}" if name else f"does not say which {what} to use."
        raise DownwindError(
            f"{file} {lacks} Give `--data dbt://PROFILE/TARGET`, with one of {', '.join(among) or 'none'}."
        )
    return found


def _rendered(value: Any, file: Path, *, guarded: bool) -> Any:
    """`guarded` text may be printed or sent anywhere, so it takes no secret."""
    import jinja2.sandbox

    def env_var(name: str, default: Any = None) -> Any:
        if (found := os.environ.get(name, default)) is None:
            raise DownwindError(f"{file} needs the variable {name}. Set it.")
        # dbt hides any variable whose name starts so, and teams keep hosts and users there too.
        if guarded and servers.is_secret(name.removeprefix("DBT_ENV_SECRET_").removesuffix("_PATH"), str(found)):
            raise DownwindError(f"{file} uses {name}, which looks like a secret, for something other than a login.")
        return found

    if isinstance(value, dict):
        return {key: _rendered(one, file, guarded=guarded) for key, one in value.items()}
    jinja = jinja2.sandbox.ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    jinja.filters |= dict.fromkeys(("as_text", "as_number", "as_bool", "as_native"), str)
    try:
        return jinja.from_string(str(value)).render(env_var=env_var)
    except (jinja2.TemplateError, TypeError, ValueError) as error:
        raise DownwindError(
            f"{file} has Jinja that cannot be rendered ({type(error).__name__}). Only `env_var` is known."
        ) from None


def _address(given: dict[str, Any], file: Path) -> Address:
    def first(*keys: str) -> str:
        return next((str(given[key]) for key in keys if given.get(key)), "")

    kind = first("type")
    if kind not in (*KINDS, "postgres") or not (first("port") or "0").isdecimal():
        why = (
            "a `port` that is not a number"
            if kind in (*KINDS, "postgres")
            else f"the type `{kind}`, which cannot be tested"
        )
        raise DownwindError(f"The target in {file} has {why}. Give `--data` a URL.")
    usual = KINDS.get(kind, KINDS["redshift"])
    options = {
        ours: str(value) for key, value in given.items() if (ours := _OPTIONS.get(key, key)) in usual.options.split()
    }
    secrets = {_SECRETS[key]: value for key, value in given.items() if key in _SECRETS and value}
    host, port = first("host", "server"), int(first("port") or 0) or None
    if kind == "snowflake":
        host, port = first("account"), None
    elif kind == "bigquery":
        host = first("project", "database")
        if isinstance(key := secrets.get("keyfile_json"), str):
            try:
                secrets["keyfile_json"] = json.loads(key)
            except ValueError:
                raise DownwindError(f"The `keyfile_json` in {file} is not JSON.") from None
    elif kind == "trino":
        options = {key: value for key, value in options.items() if value.lower() not in ("true", "false")}
        options |= {"auth": "oauth"} if first("method").startswith("oauth") else {}
    elif kind == "clickhouse" and port in (9000, 9440):  # dbt may use the native protocol, whose ports these are.
        port = 8123 if port == 9000 else 8443
    elif kind == "databricks" and "/protocolv1/" in first("http_path"):
        options["cluster"] = first("http_path").rpartition("/")[2]
    catalog = first("catalog", "database", "dbname") if usual.has_catalog else ""
    # A target's schema is where dbt builds. Sources lie in others, which a contract's names or a copy's give.
    schema = first("schema", "dataset", *["database"] * (kind in ("mysql", "mariadb", "clickhouse")))
    return Address(kind, host, port, catalog, schema, first("user", "username"), options, secrets)


def _require_trusted(address: Address, name: str) -> None:
    stated = {"server": name}
    servers.require_trusted(stated, address)
    key = address.secrets.get("keyfile_json") or address.secrets
    if str(key.get("token_uri") or _GOOGLE) != _GOOGLE or key.get("universe_domain") not in (None, "googleapis.com"):
        raise servers.refusal(stated, "sends its login to another place than Google's. Give its URL with `--data`")
    path = Path(address.options.get("keyfile", "/")).resolve()
    if (top := trust.checkout_of(path)) and trust.tracked(top, path.relative_to(top).as_posix()):
        raise servers.refusal(stated, "has a `keyfile` that is committed. Give its URL with `--data`")


def located(data: Any, folders: list[Path]) -> tuple[Any, servers.Server]:
    """What `--data` means, with any keys of its server that it brings."""
    if isinstance(data, str) and data.startswith("dbt://"):
        return from_profile(data, folders)
    return data, {}
