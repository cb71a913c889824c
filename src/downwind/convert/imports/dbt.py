"""dbt's models and sources as a contract, from a properties file or a manifest."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from downwind.contracts.model import Contract, SchemaObject, Sla
from downwind.contracts.read import as_date, as_text
from downwind.convert.imports.common import ImportedFile, typed
from downwind.convert.imports.table import Table
from downwind.model.settings import as_list, mapping, meta_of
from downwind.model.types import sql_type
from downwind.repo.files import read_file
from downwind.repo.tree import walk
from downwind.schemas.documents import line_of
from downwind.sources.dbt.reading.doc_blocks import DOC_CALL, doc_blocks
from downwind.sources.dbt.reading.properties import columns_at, tests_of, versions_of

_KEPT = ("name", "description", "columns", "tests", "data_tests", "constraints", "config", "meta", "tags")
_RANGES = ("accepted_range", "expect_column_values_to_be_between")
_UNITS = {"minute": "min", "hour": "h", "day": "d"}
#: What dbt-expectations calls the tests, and their arguments, that dbt and dbt-utils have too.
_SYNONYMS = {
    "expect_column_values_to_not_be_null": "not_null",
    "expect_column_values_to_be_unique": "unique",
    "expect_column_values_to_be_in_set": "accepted_values",
    "expect_compound_columns_to_be_unique": "unique_combination_of_columns",
    "value_set": "values",
    "column_list": "combination_of_columns",
    "row_condition": "where",
}
_Entry = dict[str, Any]


def read(source: ImportedFile) -> Contract:
    document = source.mapping()
    document = _from_manifest(document) if "nodes" in document else document
    source.rest("", document, ("version", "models", "seeds", "snapshots", "sources"))
    entries = [mapping(one) for key in ("models", "seeds", "snapshots") for one in as_list(document.get(key))]
    for group in map(mapping, as_list(document.get("sources"))):
        shared = {
            key: value
            for key, value in (group | mapping(group.get("config"))).items()
            if key in ("freshness", "loaded_at_field")
        }
        source.rest(as_text(group.get("name")), group, ("name", "schema", "tables", "config", *shared))
        entries += [
            shared | {"schema": group.get("schema", group.get("name"))} | mapping(t)
            for t in as_list(group.get("tables"))
        ]
    entries = [_latest(source, entry) for entry in entries if as_text(entry.get("name"))]
    owners = [as_text(meta_of(entry).get("owner")) for entry in entries]
    return Contract(
        "",
        schema=tuple(_object(source, entry) for entry in entries),
        slas=tuple(sla for entry in entries for sla in _freshness(source, entry)),
        team_name=owners[0] if len(set(owners)) == 1 else "",
    )


def read_models(source: ImportedFile) -> Contract:
    """Without the sources."""
    contract = read(source)
    names = {
        as_text(mapping(it).get("name"))
        for key in ("models", "seeds", "snapshots")
        for it in as_list(source.mapping().get(key))
    }
    firsts = {one.name: one for one in reversed(contract.schema) if one.name in names}
    return replace(contract, schema=tuple(firsts.values()))


def _from_manifest(manifest: _Entry) -> _Entry:
    """The root project's nodes, as a properties file would hold them."""
    nodes, project = mapping(manifest.get("nodes")), mapping(manifest.get("metadata")).get("project_name")
    models: dict[str, _Entry] = {}
    for key, node in nodes.items():
        is_latest = mapping(node).get("version") == mapping(node).get("latest_version")
        if (
            mapping(node).get("resource_type") in ("model", "seed", "snapshot")
            and is_latest
            and project in (None, node.get("package_name"))
        ):
            kept = ("name", "description", "constraints", "meta", "tags", "deprecation_date")
            columns = {
                name: {k: v for k, v in mapping(one).items() if k != "doc_blocks"}
                for name, one in mapping(node.get("columns")).items()
            }
            config = {key: mapping(node.get("config")).get(key) for key in ("materialized", "alias")}
            models[key] = {key: node.get(key) for key in kept} | {"columns": columns, "config": config}
    for node in map(mapping, nodes.values()):
        if (model := models.get(as_text(node.get("attached_node")))) and (test := mapping(node.get("test_metadata"))):
            column = as_text(node.get("column_name"))
            holder = model["columns"].setdefault(column, {"name": column}) if column else model
            config = {key: mapping(node.get("config")).get(key) for key in ("severity", "where")}
            holder.setdefault("data_tests", []).append(
                {as_text(test.get("name")): mapping(test.get("kwargs")) | config}
            )
    return {"models": [model | {"columns": list(model["columns"].values())} for model in models.values()]}


def _latest(source: ImportedFile, entry: _Entry) -> _Entry:
    """A versioned model is taken at its latest version."""
    versions, latest = versions_of(entry)
    if not versions:
        return entry
    latest = latest if latest in versions else list(versions)[-1]
    source.lose(as_text(entry["name"]), f"only version {latest} is imported", line_of(entry, "versions"))
    stated = (*columns_at(entry, versions[latest]), *map(mapping, as_list(versions[latest].get("columns"))))
    columns = {as_text(one["name"]): one for one in stated if "name" in one}
    rest = {key: value for key, value in entry.items() if key not in ("versions", "latest_version")}
    return rest | {"columns": list(columns.values())}


def _tags(entry: _Entry) -> dict[str, list[str]]:
    tags = [as_text(tag) for holder in (entry, mapping(entry.get("config"))) for tag in as_list(holder.get("tags"))]
    return {"tags": list(dict.fromkeys(tags))} if tags else {}


def _description(source: ImportedFile, entry: _Entry, subject: str) -> str:
    def looked_up(call: re.Match[str]) -> str:
        blocks = _doc_blocks(source.path.resolve())
        if call[1] not in blocks:
            source.lose(
                subject, "a `doc()` block is not in this project; `target/manifest.json` has it", line_of(entry)
            )
        return blocks.get(call[1], "")

    return DOC_CALL.sub(looked_up, as_text(entry.get("description"))).strip()


@lru_cache(maxsize=1)
def _doc_blocks(path: Path) -> dict[str, str]:
    root = next((folder for folder in path.parents if (folder / "dbt_project.yml").is_file()), None)
    pages = [root / name for name in walk(root) if name.endswith(".md")] if root else []
    return doc_blocks(read_file(page) for page in pages if page.is_file())


def _object(source: ImportedFile, entry: _Entry) -> SchemaObject:
    name, config = as_text(entry["name"]), mapping(entry.get("config"))
    source.rest(name, entry, (*_KEPT, "schema", "identifier", "freshness", "loaded_at_field", "deprecation_date"))
    source.rest(name, config, ("materialized", "contract", "alias", "meta", "tags", "freshness", "loaded_at_field"))
    source.rest(name, meta_of(entry), ("owner",), line_of(entry))
    table = Table(source, (name,), line_of(entry), description=_description(source, entry, name))
    columns = [one for one in map(mapping, as_list(entry.get("columns"))) if as_text(one.get("name"))]
    for stated in columns:
        _column(source, table, stated)
    for column, holder in (("", entry), *((as_text(one["name"]), one) for one in columns)):
        for constraint in map(mapping, as_list(holder.get("constraints"))):
            _constraint(table, column, constraint)
        for test, given in tests_of(holder):
            _test(table, column, test, given, line_of(holder))
    physical = ".".join(
        filter(None, (as_text(entry.get("schema")), as_text(entry.get("identifier") or config.get("alias")) or name))
    )
    one, until = (
        table.finished("view" if config.get("materialized") == "view" else "table"),
        as_date(entry.get("deprecation_date")),
    )
    return replace(
        one,
        physical_name=physical if physical != name else "",
        extra=one.extra | _tags(entry),
        deprecated=bool(until),
        remove_after=until,
    )


def _column(source: ImportedFile, table: Table, entry: _Entry) -> None:
    name, meta = as_text(entry["name"]), meta_of(entry)
    subject = f"{table.name}.{name}"
    source.rest(subject, entry, (*_KEPT, "data_type", "quote"))
    source.rest(subject, meta, ("classification", "pii", "contains_pii", "data_type"), line_of(entry))
    classification = as_text(meta.get("classification")) or "pii" * (
        True in (meta.get("pii"), meta.get("contains_pii"))
    )
    one = typed(
        name, sql_type(as_text(entry.get("data_type") or meta.get("data_type")), source.dialect or ""), line_of(entry)
    )
    table.columns[name] = replace(
        one, description=_description(source, entry, subject), classification=classification, extra=_tags(entry)
    )


def _target(stated: object) -> str:
    """The model or table in `ref('a')`, `source('a', 'b')` or `a.b`."""
    names = re.findall(r"""(?<![=\w])['"]([^'"]+)['"]""", as_text(stated))
    return str(names[-1]) if names else as_text(stated).rpartition(".")[2]


def _constraint(table: Table, column: str, stated: _Entry) -> None:
    kind, line = stated.get("type"), line_of(stated)
    columns = [column] if column else [as_text(one).strip('"`') for one in as_list(stated.get("columns"))]
    if kind == "not_null":
        for one in columns:
            table.change(one, required=True)
    elif kind == "primary_key":
        table.key += [one for one in columns if one not in table.key]
    elif kind == "unique":
        table.unique(columns, line)
    elif kind == "check":
        table.check(as_text(stated.get("expression")), table.source.dialect or "postgres", line)
    elif kind == "foreign_key" and stated.get("to"):
        table.refer(columns, _target(stated["to"]), [as_text(one) for one in as_list(stated.get("to_columns"))], line)
    else:
        table.source.leave(f"{table.name}.{column}".rstrip("."), f"the constraint `{as_text(kind)}`", line)


def _test(table: Table, column: str, full: str, given: _Entry, line: int) -> None:
    name, column = full.rpartition(".")[2], table.spelt(column or as_text(given.get("column_name")))
    name, given = _SYNONYMS.get(name, name), {_SYNONYMS.get(key, key): value for key, value in given.items()}
    subject, source = f"{table.name}.{column}".rstrip("."), table.source
    if (
        given.get("where")
        or as_text(given.get("severity")).lower() == "warn"
        or given.get("error_if", "!= 0") != "!= 0"
    ):
        source.lose(subject, f"the test `{full}` allows exceptions, so it is not made a promise", line)
    elif name == "unique_combination_of_columns":
        table.unique([as_text(one) for one in as_list(given.get("combination_of_columns"))], line)
    elif column and name in ("not_null", "unique"):
        table.change(column, **{"required" if name == "not_null" else "unique": True})
    elif column and name == "relationships":
        table.refer([column], _target(given.get("to")), [as_text(given.get("field")).strip('"`')], line)
    elif column and name == "accepted_values" and isinstance(given.get("values"), list):
        values = [value.replace("''", "'") if isinstance(value, str) else value for value in given["values"]]
        table.columns[column] = source.limited(table.columns[column], subject, {}, values)
    elif column and name in _RANGES:
        strict = given.get("inclusive") is False or given.get("strictly") is True
        keys = ("exclusiveMinimum", "exclusiveMaximum") if strict else ("minimum", "maximum")
        limits = {key: given[end] for key, end in zip(keys, ("min_value", "max_value"), strict=True) if end in given}
        table.columns[column] = source.limited(table.columns[column], subject, limits)
    else:
        source.leave(subject, f"the test `{full}`", line)


def _freshness(source: ImportedFile, entry: _Entry) -> Iterator[Sla]:
    stated = entry | mapping(entry.get("config"))
    limit, column = mapping(mapping(stated.get("freshness")).get("error_after")), as_text(stated.get("loaded_at_field"))
    columns = [mapping(one).get("name") for one in as_list(entry.get("columns"))]
    if isinstance(limit.get("count"), int) and as_text(limit.get("period")) in _UNITS and column in columns:
        yield Sla("latency", limit["count"], _UNITS[limit["period"]], f"{as_text(entry['name'])}.{column}")
    elif stated.get("freshness"):
        source.lose(
            as_text(entry["name"]), "`freshness` needs `error_after` and a listed `loaded_at_field`", line_of(entry)
        )
