"""Reads downwind.toml. An unknown key is an error that suggests the right one."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from downwind.model.dialects import DIALECTS, dialect_named
from downwind.model.errors import DownwindError, did_you_mean, near_misses
from downwind.repo.tree import Tree, Unavailable, WorkTree

FILE = "downwind.toml"
FORMAT = 1
# tomllib's memory grows with the square of a key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")


class System(Struct, frozen=True):
    """A database, warehouse or broker, where the defaults guess wrong."""

    name: str
    paths: tuple[str, ...] = ()
    dialect: str | None = None
    default_schema: str | None = None
    #: What OpenLineage calls it, such as `postgres://db:5432`.
    namespace: str | None = None
    region: str | None = None
    #: The highest class that it may hold.
    classification: str | None = None


class Dbt(Struct, frozen=True):
    """What would be given to dbt on its command line and in its environment."""

    target: str | None = None
    vars: dict[str, Any] = {}
    env: dict[str, str] = {}


class Emitter(Struct, frozen=True):
    """A home-made sender that cannot be followed. It has `asset` or `asset_from`, the parameter that names it."""

    call: str
    payload: str
    asset: str | None = None
    asset_from: str | None = None


class Copy(Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """A hop outside code. Either side is an ending of a name, in which one `*` stands for the same text."""

    source: str
    target: str


class Repo(Struct, frozen=True):
    """Another repository, by one of `path`, `git` and `facts`."""

    name: str
    path: str | None = None
    git: str | None = None
    ref: str | None = None
    facts: str | None = None


class Classification(Struct, frozen=True):
    #: From the lowest to the highest, in place of the usual ones.
    classes: tuple[str, ...] = ()
    #: The functions that mask, each with the class of its result. In a list, they leave no class at all.
    masks: dict[str, str] | tuple[str, ...] = ()
    #: For how long a class may be kept, such as `30 d`.
    retention: dict[str, str] = {}


class Evidence(Struct, frozen=True):
    """How to take what `ingest` has seen at run time."""

    #: A read counts until this many days of later evidence lack it. That is enough for a monthly report.
    days: Annotated[int, Meta(ge=1, le=3660)] = 35
    #: Roles and jobs whose code the repositories show. `*` stands for any text.
    ignore: tuple[str, ...] = ()
    owners: dict[str, str] = {}


class Alert(Struct, frozen=True):
    """Where an owner's alerts go. `${NAME}` in `url` and `key` is taken from the environment."""

    to: Literal["slack", "pagerduty", "alertmanager", "webhook"]
    #: `*` takes what no other route does.
    owner: str = "*"
    url: str = ""
    key: str = ""


class Registry(Struct, frozen=True):
    """A schema registry that `check` asks about changed schema files. DOWNWIND_REGISTRY outranks `url`."""

    url: str = ""
    #: By a file's path, where its name does not give its subject.
    subjects: dict[str, str | tuple[str, ...]] = {}


class Config(Struct, frozen=True):
    format: int = FORMAT
    dialect: str | None = None
    exclude: tuple[str, ...] = ()
    #: Paths to read although they look like tests, fixtures or vendored code.
    include: tuple[str, ...] = ()
    levels: dict[str, Literal["error", "warning", "note", "off"]] = {}
    systems: tuple[System, ...] = ()
    dbt: Dbt = Dbt()
    repos: tuple[Repo, ...] = ()
    copies: tuple[Copy, ...] = ()
    emitters: tuple[Emitter, ...] = ()
    classification: Classification = Classification()
    evidence: Evidence = Evidence()
    alerts: tuple[Alert, ...] = ()
    registry: Registry = Registry()


def read_config(tree: Tree) -> Config:
    if FILE not in tree and not (tree.root / FILE).is_file():
        return Config()
    try:
        return parse_config(tree.text(FILE))
    except Unavailable as error:
        raise DownwindError(f"{FILE} is not read, because {error}.") from None
    except KeyError:
        return Config()  # it is in the working tree, but not in this commit


def config_at(root: Path) -> Config:
    """For a command that has no other need of the repository's files."""
    return read_config(WorkTree(root, in_git=False, paths=[FILE] * (root / FILE).is_file()))


def parse_config(text: str) -> Config:
    import tomllib

    if deep := _DEEP_KEY.search(text):
        raise DownwindError(f"{FILE}:{text.count(chr(10), 0, deep.start()) + 1}: a key has more than 100 parts.")
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise DownwindError(f"{FILE} is not valid TOML: {error}.") from None
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise DownwindError(f"{FILE} has format {data['format']}, which is newer than this Downwind. Upgrade it.")
    _refuse_unknown_keys(data, Config, text)
    try:
        config = msgspec.convert(data, Config)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace(" - at ", ", in ").replace("`str`", "text")
        choices = ' A level is "error", "warning", "note" or "off".' if "levels" in problem else ""
        choices += ' It is "slack", "pagerduty", "alertmanager" or "webhook".' * problem.endswith("].to`")
        raise DownwindError(f"{FILE}: {problem}.{choices}") from None
    for system in config.systems:
        if not system.name or ":" in system.name:
            raise DownwindError(f"{FILE}:{line_of(text, 'name')}: a system's name must be given, and have no colon.")
    for emitter in config.emitters:
        if (emitter.asset is None) == (emitter.asset_from is None):
            raise DownwindError(f"{FILE}:{line_of(text, emitter.call)}: give an emitter `asset` or `asset_from`.")
    for repo in config.repos:
        if [repo.path, repo.git, repo.facts].count(None) != 2:
            raise DownwindError(
                f"{FILE}:{line_of(text, repo.name)}: give a repository one of `path`, `git` and `facts`."
            )
    for copy in config.copies:
        if copy.source.count("*") > 1 or copy.source.count("*") != copy.target.count("*"):
            raise DownwindError(f"{FILE}:{line_of(text, copy.source)}: a copy has one `*` on both sides, or none.")
    for alert in config.alerts:
        if not getattr(alert, needed := "key" if alert.to == "pagerduty" else "url"):
            raise DownwindError(f"{FILE}:{line_of(text, alert.to)}: give an alert to {alert.to} its `{needed}`.")
    systems = tuple(replace(system, dialect=_dialect(system.dialect, text)) for system in config.systems)
    return replace(config, dialect=_dialect(config.dialect, text), systems=systems)


def line_of(text: str, word: str) -> int:
    """The first line, comments aside, that holds `word`."""
    found = re.search(rf"^[^#\n]*(?<![\w-]){re.escape(word)}(?![\w-])", text, re.MULTILINE)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def _refuse_unknown_keys(data: object, kind: Any, text: str) -> None:
    if isinstance(data, list):
        for item in data:
            _refuse_unknown_keys(item, getattr(kind, "__args__", (None,))[0], text)
    elif isinstance(data, dict) and isinstance(kind, type) and issubclass(kind, Struct):
        known = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
        for key, value in data.items():
            if key not in known:
                hint = did_you_mean(key, near_misses(key, known, 1)) or f" The keys here are {', '.join(known)}."
                raise DownwindError(f"{FILE}:{line_of(text, key)}: unknown key `{key}`.{hint}")
            _refuse_unknown_keys(value, known[key], text)


def _dialect(name: str | None, text: str) -> str | None:
    if name is not None and dialect_named(name) is None:
        hint = did_you_mean(name.lower(), DIALECTS) or f" The dialects are {', '.join(DIALECTS)}."
        raise DownwindError(f"{FILE}:{line_of(text, name)}: unknown dialect `{name}`.{hint}")
    return name and dialect_named(name)
