"""Finds the names that code takes from other files: variables, properties, schemas and an outbox's router."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from downwind.model import yaml
from downwind.model.dialects import dialect_named
from downwind.model.memo import digest
from downwind.model.place import shared
from downwind.repo.tree import Unavailable
from downwind.sources.code.languages import FRONT_ENDS
from downwind.sources.code.words import bare
from downwind.sources.side import Side

Pairs = list[tuple[str, str]]
_HOLDS_VARIABLES = re.compile(r"(?:^|/)(?:(?:\.env|Dockerfile)[\w.-]*|[\w.-]*\.env|[\w.-]+\.ya?ml)$")
_DEPLOYS = re.compile(r"compose|deploy|k8s|kube|helm|chart|manifest|config|values|env|dockerfile")
_VALUE = r"""[ \t]*["']?(?:\$\{\w+:?-)?([\w./:@-]+)}?["']?[ \t]*(?:#.*)?$"""
_VARIABLE = re.compile(
    rf"^[ \t]*(?:export |ENV |- )?[\"']?([A-Z][A-Z0-9_]+)[\"']?[ \t]*[=:]{_VALUE}"
    rf"|name:[ \t]*[\"']?([A-Z][A-Z0-9_]+)[\"']?[ \t]*\n[ \t]*value:{_VALUE}",
    re.MULTILINE,
)
_HOLDS_PROPERTIES = re.compile(
    r"(?:^|/)(?:(?:application|bootstrap|microprofile-config|config|settings|app)[\w.-]*|(?:configs?|conf)/[\w.-]+)"
    r"\.(?:ya?ml|properties)$|(?:^|/)appsettings[\w.]*\.json$"
)
_PROPERTY = re.compile(r"^[ \t]*(?:%prod\.)?([\w.\[\]\"-]+)[ \t]*[=:][ \t]*(.*?)[ \t]*$", re.MULTILINE)
_SECRET = re.compile(r"secret|pass|token|key$|(?<![a-z])key(?![a-z.])|credential|dsn|jaas", re.IGNORECASE)
_MAY_ROUTE = re.compile(r"(?:debezium|connect|register|outbox|cdc)[^ ]*\.(?:json|ya?ml|properties|sh)$", re.IGNORECASE)
_NAMES_ENGINE = re.compile(
    r"(?:jdbc|r2dbc):(?:\w+:)?(mysql|mariadb|postgresql|sqlserver|sqlite):|db-kind\s*[=:]\s*(\w+)"
    r"|\b(mysql|mariadb|mssql|sqlite)-(?:connector-j|java-client|jdbc)|\borg\.(postgresql)\b"
    r"""|\badapter:\s*["']?(postgresql|mysql|sqlite)|'default' => env\('DB_CONNECTION', '(mysql|mariadb|sqlite)'"""
)
_ROUTE = re.compile(r"""route\.topic\.replacement\\?["']?\s*[:=]\s*\\?["']?([\w.${}\\-]*[\w}])""")


def settings_files(side: Side) -> list[str]:
    """Those that are not source. What is planned from them is not planned again for each new file of code."""
    return side.tree.besides(("sql", *(ending[1:] for front in FRONT_ENDS for ending in front.endings)))


class Stated:
    def __init__(self, side: Side) -> None:
        self._side = side

    def variable(self, folder: str, name: str) -> str:
        """The nearest files decide, unless they disagree."""
        return _nearest(self._variables.get(name, []), folder)

    def property(self, folder: str, key: str) -> str:
        """From the folder's own service if it has the key, and from its main file before those of its profiles.

        A key that begins with a dot is any that ends so.
        """
        service, key = self._side.layout.service, bare(key)
        alike = self._keys_by_end.get(key.rpartition(".")[2], ())
        keys = [one for one in alike if f".{one}".endswith(key)] if key.startswith(".") else [key]
        stated = [pair for one in keys for pair in self._properties.get(one, ())]
        own = [pair for pair in stated if service(pair[0]) == service(f"{folder}/x")] or stated
        for wanted in (r"[-.]prod", r"/[a-z]+\.\w+$", ""):
            if found := [pair for pair in own if re.search(wanted, "/" + pair[0].rpartition("/")[2])]:
                return _nearest(found, folder)
        return ""

    def schema(self, folder: str, name: str) -> str:
        """The Protobuf or Avro file that defines a kind of record."""
        paths = [path for path, _ in self._schemas.get(name, ())]
        return min(paths, key=lambda path: (-shared(path, folder), path), default="")

    def outbox(self, folder: str) -> str:
        """The topic that Debezium's router sends an outbox's rows to."""
        return _nearest(self._routes.get("", []), folder)

    def dialects(self, system: str) -> set[str]:
        """Those that a service's connection strings, drivers and adapters name."""
        own = self._side.layout.system
        return {name for name, stated in self._engines.items() if any(own(path) == system for path, _ in stated)}

    @cached_property
    def _engines(self) -> dict[str, Pairs]:
        paths = set(self._side.tree.ending((".yml", ".yaml", ".properties", "pom.xml", ".gradle", ".gradle.kts")))
        paths = {path for path in paths if "resources/" in path or not path.endswith(("yml", "yaml"))}
        paths.update(self._side.tree.ending(("config/database.yml", "config/database.php")))
        return self._gather(sorted(paths), _engines_in)

    @cached_property
    def _variables(self) -> dict[str, Pairs]:
        paths = (one for one in settings_files(self._side) if _DEPLOYS.search(one.lower()))
        return self._gather((one for one in paths if _HOLDS_VARIABLES.search(one)), _variables_in)

    @cached_property
    def _properties(self) -> dict[str, Pairs]:
        return self._gather(filter(_HOLDS_PROPERTIES.search, settings_files(self._side)), _properties_in)

    @cached_property
    def _keys_by_end(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in self._properties:
            found.setdefault(key.rpartition(".")[2], []).append(key)
        return found

    @cached_property
    def _schemas(self) -> dict[str, Pairs]:
        return self._gather(self._side.tree.ending((".proto", ".avsc")), _records_in)

    @cached_property
    def _routes(self) -> dict[str, Pairs]:
        return self._gather(filter(_MAY_ROUTE.search, settings_files(self._side)), _routes_in)

    def _gather(self, paths: Iterable[str], read: Callable[[str, str], Pairs]) -> dict[str, Pairs]:
        """For each name, the files that state it and their values. One at a time, because this may be in a worker."""
        side = self._side
        found: dict[str, Pairs] = {}
        for path in paths:
            if side.layout.why_skipped(path) or re.search(r"(?<![a-z])test", path.rpartition("/")[2]):
                continue
            try:
                key = digest(read.__name__, path[-4:], side.tree.digest(path))
            except Unavailable:
                continue
            for name, value in side.memo.once(key, Pairs, partial(self._read, read, path)):
                found.setdefault(name, []).append((path, value))
        return found

    def _read(self, read: Callable[[str, str], Pairs], path: str) -> Pairs:
        return read(path, "\n".join(self._side.tree.lines(path)))


def _nearest(stated: Pairs, folder: str) -> str:
    best = max((shared(path, folder) for path, _ in stated), default=0)
    values = {value for path, value in stated if shared(path, folder) == best}
    return values.pop() if len(values) == 1 else ""


def _variables_in(_path: str, text: str) -> Pairs:
    """Secrets have no business in a cache, so only what may name data is kept."""
    pairs = ((match[1] or match[3], match[2] or match[4]) for match in _VARIABLE.finditer(text))
    return [
        pair for pair in pairs if not re.search("SECRET|PASS|TOKEN|KEY|CREDENTIAL|DSN", pair[0]) and "@" not in pair[1]
    ]


def _properties_in(path: str, text: str) -> Pairs:
    pairs: Pairs = _PROPERTY.findall(text) if path.endswith(".properties") else []
    if not path.endswith(".properties"):
        with contextlib.suppress(yaml.YamlError):  # a template, most often
            pairs = [pair for one in yaml.load_all(text, duplicates=True) for pair in _flattened("", one)]
    kept = {}
    for key, value in reversed(pairs):  # a later document is a profile's
        if not _SECRET.search(key) and re.fullmatch(r"[\w.,${}:/ -]{1,200}", value):
            kept[bare(key.replace('"', "").removeprefix("%prod."))] = value
    return list(kept.items())


def _flattened(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and len(key) < 200:
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}" if key else str(name), inner)
    elif isinstance(value, list):
        yield key, ",".join(one for one in value[:50] if isinstance(one, str))
    elif isinstance(value, str | bool):
        yield key, value if isinstance(value, str) else str(value).lower()


def _engines_in(_path: str, text: str) -> Pairs:
    lines = (line for line in text.split("\n") if not line.lstrip().startswith(("#", "//")))
    named = (dialect_named("".join(groups)) for line in lines for groups in _NAMES_ENGINE.findall(line))
    return [(name, "") for name in dict.fromkeys(named) if name]


def _records_in(path: str, text: str) -> Pairs:
    pattern = r"\bmessage\s+(\w+)\s*\{" if path.endswith(".proto") else r'"name"\s*:\s*"(?:[\w.]*\.)?([A-Z]\w*)"'
    return [(name, "") for name in dict.fromkeys(re.findall(pattern, text))]


def _routes_in(_path: str, text: str) -> Pairs:
    if "outbox.EventRouter" not in text:
        return []
    match = _ROUTE.search(text)
    return [("", match[1].replace("\\", "").replace("$$", "$") if match else "outbox.event.${routedByValue}")]
