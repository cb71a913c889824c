"""PostgreSQL tables with their constraints."""

import re
from collections.abc import Iterator

from downwind.contracts.model import Contract
from downwind.convert.exports import sql
from downwind.convert.exports.names import comment, origin
from downwind.convert.exports.shape import Shape, take_default, take_values
from downwind.schemas.json_schema.patterns import is_valid, language_of

_LONGEST_NAME = 63
# What PostgreSQL's regular expressions lack, or read in another way.
_FOREIGN = re.compile(r"\\[pPcxu0]|\(\?P?<|\{\d{3}|,\d{3}|\[\^?\]|\[[^\]]*\\[dws]-[^\]]|\[[^\]]*\[[.=]")


def write(contract: Contract, root: Shape) -> str:
    keys = {table: _keys(table) for table in root.fields}
    schemas = dict.fromkeys(parts[-2] for table in root.fields if len(parts := table.name.split(".")) > 1)
    lines = [*comment("--", origin(contract)), *(f"CREATE SCHEMA IF NOT EXISTS {sql.name(one)};" for one in schemas)]
    for table in root.fields:
        lines += ["", *_table(table)]
    for table in root.fields:
        for ours, target, theirs in sql.foreign_keys(table, root.fields):
            if set(theirs) in keys[target]:
                link = f"FOREIGN KEY ({_listed(ours)}) REFERENCES {_name(target)} ({_listed(theirs)})"
                lines.append(f"ALTER TABLE {_name(table)} ADD {link};")
            else:
                table.notes.append(f"its relationship to `{target.name}` names no key there, and is left out")
    return "\n".join([*lines, ""])


def _keys(table: Shape) -> list[set[str]]:
    single = [{one.name} for one in table.fields if one.left.get("unique")]
    return [set(table.left.get("primaryKey", ())), *map(set, table.left.get("unique", ())), *single]


def _name(table: Shape) -> str:
    return ".".join(map(sql.name, table.name.split(".")[-2:]))


def _listed(columns: list[str]) -> str:
    return ", ".join(map(sql.name, columns))


def _table(table: Shape) -> Iterator[str]:
    elements = [_column(one) for one in table.fields]
    elements += [f"PRIMARY KEY ({_listed(table.take('primaryKey'))})"] if "primaryKey" in table.left else []
    elements += [f"UNIQUE ({_listed(columns)})" for columns in table.take("unique", ())]
    yield f"CREATE TABLE {_name(table)} (" + ",".join(f"\n    {element}" for element in elements) + "\n);"
    for one in (table, *table.fields):
        if len(one.name.rpartition(".")[2].encode()) > _LONGEST_NAME:
            one.notes.append(f"PostgreSQL cuts its name to {_LONGEST_NAME} bytes")
        if "description" in one.left:
            subject = f"TABLE {_name(table)}" if one is table else f"COLUMN {_name(table)}.{sql.name(one.name)}"
            yield f"COMMENT ON {subject} IS {sql.literal(one.take('description'))};"


def _column(shape: Shape) -> str:
    column, of = sql.name(shape.name), sql.column_type(shape)
    values = take_values(shape) if shape.kind != "json" else []
    words = [column, of, *([] if shape.nullable else ["NOT NULL"])]
    words += [f"DEFAULT {sql.literal(value)}" for value in take_default(shape, values)]
    words += ["UNIQUE"] if shape.take("unique") else []
    tests = [f"{column} IN ({', '.join(map(sql.literal, values))})"] if values else []
    tests += [*sql.checks(shape, column), *_own_checks(shape, column, of)]
    return " ".join([*words, *(f"CHECK ({test})" for test in tests)])


def _own_checks(shape: Shape, column: str, of: str) -> Iterator[str]:
    pattern = shape.left.get("pattern")
    if pattern and is_valid(pattern) and language_of(pattern) and not _FOREIGN.search(pattern):
        yield f"{column}::text ~ {sql.literal(shape.take('pattern'))}"
    if "multipleOf" in shape.left:
        yield f"{column}::numeric % {sql.literal(shape.take('multipleOf'))} = 0"
    if of == "jsonb" and shape.kind in ("array", "struct", "map"):
        yield f"jsonb_typeof({column}) = '{'array' if shape.kind == 'array' else 'object'}'"
    for key, operator in (("minItems", ">="), ("maxItems", "<=")):
        if key in shape.left:
            yield f"{'jsonb_array_length' if of == 'jsonb' else 'cardinality'}({column}) {operator} {shape.take(key)}"
    if shape.element and (values := take_values(shape.element)):
        yield f"{column} <@ ARRAY[{', '.join(map(sql.literal, values))}]::{of}"
    if shape.kind == "integer" and shape.size and (shape.size == 8 or shape.unsigned):
        shape.notes.append(f"its range becomes that of {of}")
