"""Finds the shape of data: its fields at any depth, the type that every value of each has, and its nulls."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from downwind.contracts.model import Property
from downwind.contracts.values import Domain, domain_of
from downwind.engines.table import JSON, Stored, Table
from downwind.quality.checks.query import ROWS, Query
from downwind.quality.checks.reading import NATURAL, Reader, Value

_GUESSES = {
    "cell": ("boolean", "integer", "number", "date", "timestamp", "time", "string"),
    "json": ("boolean", "integer", "number", "date", "timestamp", "time", "string", "array", "object"),
}
# A few values rule out most types, so that the engine need not try each on every row.
_STARTS = {
    "boolean": "(?i)true|false", "integer": "[-+.,0-9]+$", "number": "[-+.,0-9eE]+$", "date": "[0-9]{4}-.{5}$",
    "timestamp": "[0-9]{4}-.{7}", "time": "[0-9]{2}:", "array": r"\[", "object": "{",
}  # fmt: skip
_DEEPEST = 8
_MOST_COLUMNS = 1000
# An object with more keys than this, or with keys that are values themselves, is a map.
_MOST_KEYS = 50
_VALUE_AS_KEY = re.compile(r"@|\d{3}|^\d+$|^[0-9a-f-]{16,}$|^[A-Z][a-z]+ [A-Z][a-z]+$")
_CODES = re.compile(r"(?i)zip|post(al)?_?code|phone|mobile|\bfax\b")


@dataclass(slots=True)
class Node:
    """A field. Where it is inside a list, its query has a row for each item."""

    name: str
    query: Query
    raw: str
    stored: Stored
    #: How often what holds it is there.
    holders: int
    depth: int = 0
    #: Its logical type. Empty if its values have no one type, or if it has none.
    kind: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    found: Value | None = None
    filled: int = 0
    members: "list[Node]" = field(default_factory=list)
    element: "Node | None" = None
    #: Whatever else is learnt of it, by the names of Property.
    learnt: dict[str, Any] = field(default_factory=dict)

    def read(self, kind: str, options: dict[str, Any] | None = None) -> Value:
        stated = Property(logical_type=kind, options=self.options if options is None else options)
        return Reader(self.query.sql, self.query.bind).read(
            self.raw, self.stored, domain_of(stated) if kind else Domain(stated)
        )

    def walk(self) -> "Iterator[Node]":
        yield self
        for one in (*self.members, *filter(None, [self.element])):
            yield from one.walk()


def gather(needs: Iterable[tuple[Node, str]]) -> None:
    """Aggregates, in one pass for each query."""
    by_query: dict[Query, list[str]] = {}
    for node, aggregate in needs:
        by_query.setdefault(node.query, []).append(aggregate)
    for query, aggregates in by_query.items():
        query.gather(aggregates)


def first_values(wanted: Sequence[tuple[Node, str]], rows: int) -> list[list[str]]:
    """What each text is in the first rows of its node's query, without nulls."""
    by_query: dict[Query, list[int]] = {}
    for at, (node, _) in enumerate(wanted):
        by_query.setdefault(node.query, []).append(at)
    values: list[list[str]] = [[] for _ in wanted]
    for query, some in by_query.items():
        for row in query.fetch(f"{query.select([f'substr({wanted[at][1]}, 1, 300)' for at in some])} limit {rows}"):
            for at, value in zip(some, row, strict=True):
                values[at] += [] if value is None else [value]
    return values


def profile(query: Query, *, deep: bool = True) -> list[Node]:
    """Rows that cannot be read must have been filtered out."""
    table = query.table
    query.gather([])
    nodes = [Node(one.name, query, one.sql, one.stored, query.rows) for one in table.columns]
    if table.record:
        keys = _keys(query, table.record, _MOST_COLUMNS)
        names = [name for name in keys if name not in (one.name for one in nodes)]
        nodes = _members(query, table.record, names, query.rows, 0) + nodes
    level = nodes = [one for one in nodes if _is_name(one.name)]
    while level:
        untyped = [node for node in level if node.stored.kind in _GUESSES]
        seen = dict(
            zip(map(id, untyped), first_values([(one, one.read("").shown) for one in untyped], 20), strict=True)
        )
        tests = [(node, dict(_tests(node, seen.get(id(node), [])))) for node in level]
        gather((node, query.sql.count(it)) for node, some in tests for pair in some.values() for it in pair)
        for node, some in tests:
            _choose(node, some)
        level = [inner for node in level if deep and node.depth < _DEEPEST for inner in _expand(node)]
    return nodes


def _is_name(name: str) -> bool:
    """A contract cannot spell others."""
    return bool(name) and name == name.strip() and name.isprintable()


def _tests(node: Node, seen: list[str]) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """For each type that it may have: when a value speaks against it, is there, and has no offset."""
    sql, stored = node.query.sql, node.stored
    if stored.kind == "integer" and (stored.size or 0) >= (64 if stored.is_unsigned else 65):
        node.options["format"] = f"{'u' if stored.is_unsigned else 'i'}{stored.size}"
    natural = NATURAL.get(stored.kind, "string")
    for kind in (*_GUESSES.get(stored.kind, [natural] * (natural != "any")), ""):
        if kind in ("integer", "number") and stored.kind == "cell" and _CODES.search(node.name):
            continue
        if kind in _STARTS and not all(re.match(_STARTS[kind], one.strip('" ')) for one in seen if one.strip()):
            continue
        found = node.read(kind)
        against = [found.wrong or "false"]
        if stored.kind in _GUESSES and kind in ("integer", "number"):
            # 007 and +47 are codes, 12.0 is a number, and no double holds every digit of a long id.
            odd = "^ *[+]|^ *-?0[0-9]|" + ("[.,eE]" if kind == "integer" else "^[0-9]{19,}$")
            against.append(sql.search(found.shown, odd))
        elif stored.kind == "cell" and kind == "boolean":
            against.append(f"lower(trim({found.raw})) not in ('true', 'false', '')")
        yield kind, (" or ".join(against), f"not ({found.absent})", found.naive or "false")


def _choose(node: Node, tests: dict[str, tuple[str, str, str]]) -> None:
    count = node.query.count
    is_typed = node.stored.kind not in _GUESSES and (node.query.table.declared or not node.query.rows)
    for kind, (against, filled, naive) in tests.items():
        if not kind or (not count(against) and (count(filled) or is_typed)):
            node.kind, node.filled = kind, count(filled)
            if kind in ("timestamp", "time"):
                node.options["timezone"] = not count(naive) and node.stored.kind not in ("timestamp", "time")
            node.found = node.read(kind)
            return


def _expand(node: Node) -> list[Node]:
    sql, stored, found, depth = node.query.sql, node.stored, node.found, node.depth + 1
    if found is None or node.kind not in ("array", "object"):
        return []
    items = found.value
    if stored.kind == "struct":
        node.members = [
            Node(name, node.query, sql.member(found.value, name), inner, node.filled, depth)
            for name, inner in stored.members
            if _is_name(name)
        ]
        return node.members
    if node.kind == "object":
        names = _keys(node.query, found.value, _MOST_KEYS + 1) if stored.kind == "json" else []
        if stored.kind == "json" and len(names) <= _MOST_KEYS and not any(map(_VALUE_AS_KEY.search, names)):
            node.members = _members(node.query, found.value, list(filter(_is_name, names)), node.filled, depth)
            return node.members
        node.kind, items = "map", (sql.json_values if stored.kind == "json" else sql.map_values)(found.value)
    each = _exploded(node.query, items)
    each.gather([])
    node.element = Node("", each, "_dw_item", stored.element or JSON, each.rows, depth)
    return [node.element]


def _exploded(query: Query, items: str) -> Query:
    rows = query.sql.each_item(query.select([f"{items} as _dw_items"]), "_dw_item")
    return Query(query.engine, Table(query.table.name, f"({rows})", declared=query.table.declared))


def _keys(query: Query, holder: str, most: int) -> list[str]:
    """The commonest, in the order in which they are first written."""
    keys = _exploded(query, query.sql.json_keys(holder))
    names = keys.select([query.sql.json_key("_dw_item")])
    found = [name for (name,) in keys.fetch(f"{names} group by 1 order by {ROWS} desc, 1 limit {most}")]
    first = list(dict.fromkeys(name for (name,) in keys.fetch(f"{names} limit 2000")))
    return sorted(found, key=lambda name: first.index(name) if name in first else len(first))


def _members(query: Query, holder: str, names: list[str], holders: int, depth: int) -> list[Node]:
    raws = query.sql.json_members(holder, names, query.bind)
    return [Node(name, query, raw, JSON, holders, depth) for name, raw in zip(names, raws, strict=True)]
