"""Reads the YAML beside dbt's models: their settings and columns, sources, exposures and groups."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from downwind.model.memo import decode, encode
from downwind.model.query import Table
from downwind.model.settings import as_list, entries, is_true, mapping, merged, owners_of, plain
from downwind.sources.dbt.reading.settings import load, node_settings
from downwind.sql.templates.refs import mentioned, metrics_in


class Documented(Struct, array_like=True):
    name: str
    line: int
    data_type: str = ""
    quoted: bool = False
    not_null: bool = False
    meta: dict[str, Any] = {}
    tags: list[Any] = []
    #: Those of its `accepted_values` test, each with its line.
    values: list[tuple[str, int]] = []


class Patch(Struct, array_like=True):
    """What YAML says of a model, one version of a model, a seed, a snapshot or a table of a source."""

    #: Its file's stem.
    name: str
    line: int
    config: dict[str, Any]
    #: A list of Documented, left encoded until someone needs it.
    columns: bytes = b""
    #: For a version: the model's name, the version, and whether a `ref` without one means it.
    model: str = ""
    version: str = ""
    latest: bool = False
    #: For a snapshot that has no SQL: the `ref` or `source` that it copies.
    relation: str = ""
    #: Each with its type, and with what it is on.
    constraints: list[tuple[str, str]] = []
    #: The columns that a test or a constraint holds to be unique.
    keys: list[tuple[str, ...]] = []
    #: For a function: its arguments, and whether each has a default.
    arguments: list[tuple[str, bool]] = []


class SourceGroup(Struct, array_like=True):
    name: str
    config: dict[str, Any]
    tables: list[Patch]


class Exposure(Struct, array_like=True):
    name: str
    line: int
    kind: str
    label: str
    owners: tuple[str, ...]
    uses: tuple[Table, ...]
    url: str


class Properties(Struct, array_like=True):
    patches: list[Patch] = []
    sources: list[SourceGroup] = []
    exposures: list[Exposure] = []
    groups: dict[str, tuple[str, ...]] = {}
    problem: str = ""
    line: int = 1


def documented(patch: Patch | None) -> list[Documented]:
    return decode(patch.columns, list[Documented]) if patch and patch.columns else []


def read_properties(text: str) -> Properties:
    try:
        data = load(text)
    except ValueError as error:
        return Properties(problem=str(error), line=getattr(error, "line", 1))

    def named(key: str) -> list[Any]:
        return [entry for entry in entries(data.get(key)) if entry.get("name") is not None]

    return Properties(
        [
            patch
            for key in ("models", "seeds", "snapshots", "analyses")
            for entry in named(key)
            for patch in _patches(entry)
        ]
        + [_function(entry) for entry in named("functions")],
        [
            SourceGroup(
                str(entry["name"]),
                _config(entry),
                [_patch(table) for table in entries(entry.get("tables")) if "name" in table],
            )
            for entry in named("sources")
        ],
        [_exposure(entry) for entry in named("exposures") if is_true(_config(entry).get("enabled", True))],
        {str(entry["name"]): owners_of(entry.get("owner")) for entry in named("groups")},
    )


def _config(entry: Any) -> dict[str, Any]:
    own = node_settings(entry) | ({"alias": str(entry["identifier"])} if entry.get("identifier") is not None else {})
    return merged(own, node_settings(mapping(entry.get("config"))))


def _never_null(entry: Any) -> list[Any]:
    """Those constraints of a model or a column that forbid nulls."""
    return [one for one in entries(entry.get("constraints")) if one.get("type") in ("not_null", "primary_key")]


def _columns(entry: Any) -> list[Documented]:
    required = [name for constraint in _never_null(entry) for name in as_list(constraint.get("columns"))]
    return [
        Documented(
            str(column["name"]),
            column.line,
            str(column.get("data_type") or ""),
            is_true(column.get("quote")),
            column["name"] in required or bool(_never_null(column)),
            plain(mapping(_config(column).get("meta"))),
            as_list(_config(column).get("tags")),
            [
                (str(value), line)
                for test in _tests(column, "accepted_values")[:1]
                if isinstance(listed := test.get("values"), list) and "{" not in str(listed)
                for value, line in zip(listed, listed.lines, strict=True)  # type: ignore[attr-defined]
            ],
        )
        for column in entries(entry.get("columns"))
        if column.get("name") is not None
    ]


def tests_of(entry: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each test of a model or a column, with its arguments and its settings."""
    for test in (*as_list(entry.get("tests")), *as_list(entry.get("data_tests"))):
        stated = test if isinstance(test, dict) else {str(test): {}}
        name = str(stated.get("test_name") or next(iter(stated), ""))
        own = stated if "test_name" in stated else mapping(stated.get(name))
        yield name, own | mapping(own.get("arguments")) | mapping(own.get("config"))


def _tests(entry: Any, name: str) -> list[dict[str, Any]]:
    """The arguments of each test of this name that is on all rows."""
    return [given for full, given in tests_of(entry) if full.rpartition(".")[2] == name and not given.get("where")]


def _stated(entry: Any) -> list[tuple[Any, str]]:
    """Each constraint, with the column that it is listed under, if it is."""
    holders = [(entry, ""), *((column, str(column.get("name"))) for column in entries(entry.get("columns")))]
    return [(one, name) for holder, name in holders for one in entries(holder.get("constraints"))]


def _constraints(entry: Any) -> list[tuple[str, str]]:
    """To dbt, a constraint that is edited or moved in any way is another."""
    return [(str(one.get("type")), f"{name} {sorted(plain(one).items())}") for one, name in _stated(entry)]


def _keys(entry: Any) -> list[tuple[str, ...]]:
    unique = ((one, name) for one, name in _stated(entry) if one.get("type") in ("primary_key", "unique"))
    found = [tuple(map(str, as_list(name or one.get("columns")))) for one, name in unique if name or one.get("columns")]
    found += [(str(column.get("name")),) for column in entries(entry.get("columns")) if _tests(column, "unique")]
    together = (as_list(one.get("combination_of_columns")) for one in _tests(entry, "unique_combination_of_columns"))
    return list(dict.fromkeys((*found, *(tuple(map(str, names)) for names in together if names))))


def _function(entry: Any) -> Patch:
    arguments = [(str(one.get("name")).lower(), "default_value" in one) for one in entries(entry.get("arguments"))]
    return Patch(f"{entry['name']}()", entry.line, _config(entry), arguments=arguments)


def _patch(entry: Any) -> Patch:
    columns = _columns(entry)
    return Patch(
        str(entry["name"]),
        entry.line,
        _config(entry),
        encode(columns) if columns else b"",
        relation=str(entry.get("relation") or ""),
        constraints=_constraints(entry),
        keys=_keys(entry),
    )


def versions_of(entry: Any) -> tuple[dict[str, Any], str]:
    """A model's versions by their numbers, and the number of the latest."""
    versions = {str(version["v"]): version for version in entries(entry.get("versions")) if "v" in version}
    newest = max(versions, key=lambda v: [int(n[:9]) for n in re.findall(r"\d+", v)], default="")
    return versions, str(entry.get("latest_version", newest))


def columns_at(entry: Any, version: Any) -> list[Any]:
    """The columns of a model that one of its versions includes. The version's own come on top of these."""
    rule = mapping(next((one for one in entries(version.get("columns")) if "include" in one or "exclude" in one), None))
    include, exclude = rule.get("include", "all"), set(map(str, as_list(rule.get("exclude"))))
    columns = (one for one in entries(entry.get("columns")) if str(one.get("name")) not in exclude)
    return [one for one in columns if include in ("all", "*") or str(one.get("name")) in as_list(include)]


def _patches(entry: Any) -> list[Patch]:
    versions, newest = versions_of(entry)
    if not versions:
        return [_patch(entry)]
    name = str(entry["name"])
    patches = []
    for number, version in versions.items():
        own = _columns(version)
        kept = {str(one.get("name")) for one in columns_at(entry, version)} - {column.name for column in own}
        shared = [column for column in _columns(entry) if column.name in kept]
        stem = str(version.get("defined_in") or f"{name}_v{number}")
        latest = number == newest
        whole = {**entry, **version}
        whole["columns"] = [one for one in entries(entry.get("columns")) if str(one.get("name")) in kept]
        whole["columns"] += entries(version.get("columns"))
        config, columns = merged(_config(entry), _config(version)), encode(shared + own)
        patches.append(
            Patch(stem, version.line, config, columns, name, number, latest, "", _constraints(whole), _keys(whole))
        )
    return patches


def _exposure(entry: Any) -> Exposure:
    needs = entry.get("depends_on")
    pairs = zip(needs, needs.lines, strict=True) if isinstance(needs, list) else ()  # type: ignore[attr-defined]
    uses = tuple(
        Table(table.parts, line) for need, line in pairs for table in (*mentioned(str(need)), *metrics_in(str(need)))
    )
    kind = str(entry.get("type") or "dashboard").lower()
    label, url = (str(entry.get(key) or "").strip() for key in ("label", "url"))
    return Exposure(str(entry["name"]), entry.line, kind, label, owners_of(entry.get("owner")), uses, url)
