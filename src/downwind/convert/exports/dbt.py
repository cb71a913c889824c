"""dbt properties: a model with an enforced contract and data tests for each schema object."""

import re
from typing import Any

from downwind.contracts.model import Contract
from downwind.contracts.write import filled, to_yaml
from downwind.convert.exports import sql
from downwind.convert.exports.names import Names, comment, identifier, origin
from downwind.convert.exports.shape import Shape, take_values

_WAREHOUSES = (
    "snowflake",
    "bigquery",
    "databricks",
    "redshift",
    "athena",
    "trino",
    "clickhouse",
    "sqlserver",
    "duckdb",
)
_JINJA = re.compile(r"\{[{%#]")
_SAFE_TYPE = re.compile(r"\w[\w ]*(?:\([\d, ]+\))?(?:\[\])?|\w+<[\w <>,:]+>")
_RESERVED = frozenset(
    "all and any array as asc both case cast check column constraint create default desc distinct do else end except "
    "false fetch for foreign from grant group having in intersect into is join leading left like limit not null offset "
    "on only or order primary references right select table then to trailing true union unique user using when where "
    "window with".split()
)


def write(contract: Contract, root: Shape) -> str:
    has_own_types = any(str(server.get("type")).lower() in _WAREHOUSES for server in contract.servers)
    names = Names()
    models = {table: names.fresh(identifier(table.name.rpartition(".")[2])) for table in root.fields}
    document = {"version": 2, "models": [_model(table, models, has_own_types) for table in root.fields]}
    return "\n".join([*comment("#", origin(contract)), to_yaml(document)])


def _text(text: object) -> str:
    """dbt renders its YAML as Jinja."""
    return _JINJA.sub(lambda found: "{{ '{' }}" + (found[0][1] if found[0][1] != "{" else "{{ '{' }}"), str(text))


def _model(table: Shape, models: dict[Shape, str], has_own_types: bool) -> dict[str, Any]:
    if models[table] != table.name:
        table.notes.append(f"the model is named `{models[table]}`")
    for one in [one for one in table.fields if _JINJA.search(one.name) or '"' in one.name or "`" in one.name]:
        table.fields.remove(one)
        table.notes.append(f"dbt cannot quote the name `{one.name}`, so the column is left out")
    known = {one.name for one in table.fields}
    key = table.take("primaryKey") if known.issuperset(table.left.get("primaryKey", [""])) else []
    columns = {one.name: _column(one, key, has_own_types) for one in table.fields}
    for ours, target, theirs in sql.foreign_keys(table, list(models)):
        if len(ours) > 1:
            table.notes.append("dbt has no test for a relationship of several columns")
            continue
        arguments = {"to": f"ref('{models[target]}')", "field": _spelt(theirs[0])}
        columns[ours[0]].setdefault("data_tests", []).append({"relationships": {"arguments": arguments}})
    keys = [("primary_key", key)] * (len(key) > 1) + [("unique", one) for one in table.take("unique", ())]
    constraints = [
        {"type": kind, "columns": list(map(_spelt, listed))} for kind, listed in keys if known >= set(listed)
    ]
    config = {"materialized": "view" if table.physical == "view" else "table", "contract": {"enforced": True}}
    return filled(
        name=models[table],
        description=_text(table.take("description", "")),
        deprecation_date=str(table.take("removeAfter", "")),
        config=config,
        constraints=constraints,
        columns=list(columns.values()),
    )


def _spelt(column: str) -> str:
    return column if identifier(column) == column and column.lower() not in _RESERVED else sql.name(column)


def _column(shape: Shape, key: list[str], has_own_types: bool) -> dict[str, Any]:
    if has_own_types and _SAFE_TYPE.fullmatch(shape.physical):
        shape.take("physicalType")
        shape.flatten("one column")
        of = shape.physical
    else:
        of = sql.column_type(shape, "json")
    is_key = key == [shape.name]
    kinds = [kind for kind, holds in (("not_null", not shape.nullable), ("primary_key", is_key)) if holds]
    constraints: list[Any] = [{"type": kind} for kind in kinds]
    tests: list[Any] = ["not_null"] * (not shape.nullable) + ["unique"] * bool(shape.take("unique") or is_key)
    if conditions := list(sql.checks(shape, _spelt(shape.name))):
        constraints.append({"type": "check", "expression": " and ".join(conditions)})
    # The test puts each value between quotes as it is, and engines differ on backslashes.
    is_safe = not any(_JINJA.search(str(value)) or "\\" in str(value) for value in shape.left.get("enum", ()))
    if is_safe and shape.kind != "json" and (values := take_values(shape)):
        listed = [value.replace("'", "''") if isinstance(value, str) else value for value in values]
        arguments = {"values": listed} | ({} if shape.kind == "text" else {"quote": False})
        tests.append({"accepted_values": {"arguments": arguments}})
    meta = filled(classification=_text(shape.take("classification", "")))
    return filled(
        name=shape.name,
        quote=_spelt(shape.name) != shape.name,
        data_type=of,
        description=_text(shape.take("description", "")),
        config=filled(meta=meta),
        constraints=constraints,
        data_tests=tests,
    )
