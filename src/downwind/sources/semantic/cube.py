"""Reads Cube's YAML: cubes with their members and joins, and views."""

import re
from typing import Any

from downwind.link.definitions import CUBE, MEMBER, Element, Input, Metric, SavedQuery, SemanticModel, Sql
from downwind.model import query as q
from downwind.model.settings import as_list, entries, mapping, merged
from downwind.sources.semantic.reading import Reading, line_of, listed, picked, prose, tests_of, word

_REFERENCE = re.compile(r"(?<!\{)\$?\{\s*([A-Za-z_][\w.]*)\s*\}(\s*\.)?")
_OTHER_SQL = re.compile(r"\$?\{\s*(\w+)\.sql\(\)\s*\}")
# What a query or its user decides. It narrows the rows at run time, and is no part of the definition.
_FILTERS = re.compile(r"\$?\{\s*(?:FILTER_PARAMS|FILTER_GROUP)\b(?:[^{}]|\{[^{}]*\})*\}")
_CONTEXT = re.compile(r"\$?\{\s*(?:SECURITY_CONTEXT|COMPILE_CONTEXT|SQL_UTILS)\b(?:[^{}]|\{[^{}]*\})*\}")
_AGGREGATIONS = {"avg": "average", "running_total": "sum"}
_FORMULAS = ("number", "string", "time", "boolean", "number_agg", "rank")
_STAGES = ("rolling_window", "time_shift", "group_by", "reduce_by", "add_group_by")


def _parsable(text: str) -> str:
    def name(match: re.Match[str]) -> str:
        path = [part.lower() for part in match[1].split(".")]
        path = ["cube" if part == "table" else part for part in path[:-1]] + path[-1:]
        if match[2]:
            return f"{CUBE}._{'cube' if path[-1] == 'table' else path[-1]}."
        # The underscore keeps a member that is called `order` or `end` from being a keyword.
        return ".".join((MEMBER, *(f"_{part}" for part in path)))

    text = _CONTEXT.sub(q.hole("context"), _FILTERS.sub("1 = 1", text))
    return _REFERENCE.sub(name, _OTHER_SQL.sub(lambda match: f"{CUBE}._{match[1].lower()}", text))


def _snake(value: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(value or "")).lower()


class Cube(Reading):
    def document(self, data: Any) -> None:
        for entry in self.named(data, "cubes"):
            self._cube(entry)
        for entry in entries(data.get("views")):
            if "name" in entry and "cubes" in entry:
                self._view(entry)

    def _member(self, entry: Any) -> Sql:
        line = line_of(entry, "sql")
        if case := mapping(entry.get("case")):
            branches = [f"when {one.get('sql')} then {_label(one)}" for one in entries(case.get("when"))]
            text, line = (
                f"case {' '.join(branches)} else {_label(mapping(case.get('else')))} end",
                line_of(entry, "case"),
            )
        elif "latitude" in entry:
            parts = (mapping(entry.get(key)).get("sql", entry.get(key)) for key in ("latitude", "longitude"))
            text = f"concat({', '.join(map(str, parts))})"
        else:
            text = str(entry.get("sql", "1")).strip()
        return self.sql("1", line) if text == "*" else self.sql(text, line, _parsable(text))

    def _cube(self, entry: Any) -> None:
        name, source = word(entry["name"]), self._source(entry)
        dimensions = [
            Element(
                word(one["name"]),
                "time" if one.get("type") == "time" else "categorical",
                self._member(one),
                prose(one.get("description")),
                picked(one, "primary_key", "sub_query"),
            )
            for key in ("dimensions", "segments")
            for one in self.named(entry, key)
        ]
        joins = [
            Element(word(one["name"]), _snake(one.get("relationship")), self._member(one))
            for one in self.named(entry, "joins")
        ]
        config = self.config(entry)
        # A view may include these by name, and they read only what their members do.
        own = config | {"hierarchies": [word(one.get("name")) for one in entries(entry.get("hierarchies"))]}
        extends = word(entry.get("extends")).strip("{}")
        self.found.models.append(
            SemanticModel(name, entry.line, source, (), tuple(dimensions), (), "", "", own, tuple(joins), extends)
        )
        for one in self.named(entry, "measures"):
            kind = _snake(one.get("type"))
            params = picked(one, *_STAGES) | ({"running": True} if kind == "running_total" else {})
            self.found.metrics.append(
                Metric(
                    f"{name}.{word(one['name'])}",
                    one.line,
                    "derived" if kind in _FORMULAS else "simple",
                    expr=self._member(one),
                    filters=tuple(self._member(test) for test in entries(one.get("filters"))),
                    params=params | {"agg": _AGGREGATIONS.get(kind, kind)},
                    description=prose(one.get("description")),
                    label=prose(one.get("title")),
                    config=merged(config, self.config(one)),
                    tests=tests_of(one),
                    hidden=one.get("public", one.get("shown")) is False,
                )
            )

    def _source(self, entry: Any) -> q.Table | q.Query | None:
        if entry.get("sql_table") is not None:
            return self.table(_parsable(str(entry["sql_table"])), line_of(entry, "sql_table"))
        if entry.get("sql") is not None:
            return self.query(_parsable(str(entry["sql"])), line_of(entry, "sql"))
        return None

    def _view(self, entry: Any) -> None:
        members, excludes = [], []
        for part in entries(entry.get("cubes")):
            cube = word(part.get("join_path")).rpartition(".")[2]
            excludes += [f"{cube}.{word(one)}" for one in as_list(part.get("excludes"))]
            members += [
                Input(f"{cube}.{word(mapping(one).get('name', one))}", line) for one, line in listed(part, "includes")
            ]
        view = SavedQuery(word(entry["name"]), entry.line, tuple(members), (), tuple(excludes), self.config(entry))
        self.found.queries.append(view)


def _label(branch: dict[str, Any]) -> str:
    label = branch.get("label")
    if isinstance(label, dict):
        return str(label.get("sql"))
    return "null" if label is None else "'" + str(label).replace("'", "''") + "'"
