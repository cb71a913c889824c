"""Reads the YAML beside dbt's models: their settings and columns, sources, exposures and groups."""

import re
from typing import Any

from msgspec import Struct

from downwind.model.memo import decode, encode
from downwind.model.query import Table
from downwind.readers.dbt.names import mentioned, metrics_in
from downwind.readers.dbt.settings import as_list, entries, is_true, load, mapping, merged, node_settings, plain


class Documented(Struct, array_like=True):
    name: str
    line: int
    data_type: str = ""
    quoted: bool = False
    not_null: bool = False
    meta: dict[str, Any] = {}
    tags: list[Any] = []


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


class Source(Struct, array_like=True):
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
    sources: list[Source] = []
    exposures: list[Exposure] = []
    groups: dict[str, tuple[str, ...]] = {}
    problem: str = ""
    line: int = 1


def documented(patch: Patch | None) -> list[Documented]:
    return decode(patch.columns, list[Documented]) if patch and patch.columns else []


def owners_of(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = [one for key in ("name", "email", "github", "slack") for one in as_list(value.get(key))]
    return tuple(dict.fromkeys(name for one in as_list(value) if isinstance(one, str) and (name := one.strip())))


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
        ],
        [
            Source(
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
        )
        for column in entries(entry.get("columns"))
        if column.get("name") is not None
    ]


def _patch(entry: Any) -> Patch:
    columns = _columns(entry)
    return Patch(
        str(entry["name"]),
        entry.line,
        _config(entry),
        encode(columns) if columns else b"",
        relation=str(entry.get("relation") or ""),
    )


def _patches(entry: Any) -> list[Patch]:
    versions = [version for version in entries(entry.get("versions")) if "v" in version]
    if not versions:
        return [_patch(entry)]
    name = str(entry["name"])
    newest = max((str(version["v"]) for version in versions), key=lambda v: [int(n[:9]) for n in re.findall(r"\d+", v)])
    patches = []
    for version in versions:
        number = str(version["v"])
        rule: dict[str, Any] = next(
            (one for one in entries(version.get("columns")) if "include" in one or "exclude" in one), {}
        )
        own = _columns(version)
        left_out = {*map(str, as_list(rule.get("exclude"))), *(column.name for column in own)}
        include = rule.get("include", "all")
        shared = [
            c
            for c in _columns(entry)
            if c.name not in left_out and (include in ("all", "*") or c.name in as_list(include))
        ]
        stem = str(version.get("defined_in") or f"{name}_v{number}")
        latest = number == str(entry.get("latest_version", newest))
        patches.append(
            Patch(
                stem, version.line, merged(_config(entry), _config(version)), encode(shared + own), name, number, latest
            )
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
