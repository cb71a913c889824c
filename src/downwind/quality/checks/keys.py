"""Checks that compare rows with each other: unique keys, and relationships between tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from downwind.contracts.model import Contract, Property, SchemaObject
from downwind.engines.dialect import all_present
from downwind.model.errors import DownwindError, did_you_mean
from downwind.quality.checks.check import Check, Failure, Lack, Plan
from downwind.quality.checks.query import ROWS, Blind
from downwind.quality.checks.reading import Value

_NUMBERS = ("integer", "number")


def _joined(values: Sequence[Value]) -> str:
    return " || ', ' || ".join(one.shown for one in values)


class Repeats:
    """The rows beyond the first that have each key. As in SQL, a key that holds a null is like no other."""

    def __init__(self, plan: Plan, paths: Sequence[str]) -> None:
        self._query, sql = plan.query, plan.sql
        values = [plan.value(path, compared=False) for path in paths]
        self.needs: list[str] = []
        self.where, self.shown = "", _joined(values)
        if not values or any(one.stored.kind == "null" for one in values):
            return
        keys = [
            plan.query.bind(one.shown if one.unreadable or one.kind in ("array", "object") else one.key)
            for one in values
        ]
        self._filled = sql.count(all_present(keys))
        span = plan.spans.get(paths[0]) if len(paths) == 1 else None
        self._quick = sql.distinct_at_least(keys, span, are_text=all(one.stored.kind == "text" for one in values))
        self._exact = sql.distinct(keys)
        self.needs = [self._filled, self._quick]
        named = [f"{key} as _dw_key{at}" for at, key in enumerate(keys)]
        order = ", ".join(str(at + 1) for at in range(len(keys)))
        rows = plan.query.select(named, all_present(keys))
        self.where = sql.among(keys, f"{rows} group by {order} having count(*) > 1 order by {order} limit 2")

    def count(self) -> int:
        if not self.needs or self._query[self._quick] == self._query[self._filled]:
            return 0
        return int(self._query[self._filled] - self._query[self._exact])


def plan_keys(plan: Plan) -> None:
    fields, primary = plan.object.fields, plan.object.primary_key
    wanted = [("unique", [path]) for path, one in fields.items() if one.unique and [path] != primary]
    for name, paths in [*([("primaryKey", primary)] if primary else []), *wanted]:
        # That a required column is absent has been said.
        if not any(plan.lacking.get(path) is Lack.ABSENT for path in paths):
            _plan_unique(plan, name, paths, fields[paths[0]].line_of(name))


def _plan_unique(plan: Plan, name: str, paths: list[str], line: int) -> None:
    field = ", ".join(paths)
    try:
        repeats = Repeats(plan, paths)
    except Blind as reason:
        plan.add_blind(name, "semantics", field, line, reason)
        return

    def judge() -> Iterable[Failure]:
        if count := repeats.count():
            label = f"the key ({field}) of {plan.label()}" if paths[1:] else plan.label(field)
            advice = "Look for a retry or a join that writes a row twice."
            yield Failure(
                f"{label} repeats an earlier value in {plan.share(count)}",
                advice,
                count,
                "error",
                repeats.where,
                repeats.shown,
            )

    masked = any(path in plan.masked for path in paths)
    plan.checks.append(Check(name, "data-duplicate", "semantics", field, line, judge, repeats.needs, masked))


#: Opens another table whole, with a value for each of its properties. Raises Blind.
Opener = Callable[[SchemaObject], Plan]


def relationships(contract: Contract, one: SchemaObject) -> Iterator[tuple[list[str], list[str], int]]:
    """Each with its own paths, the references to the other side, and its line."""
    for path, holder in one.parts.items():
        for stated in holder.extra.get("relationships") or ():
            line = holder.line_of("relationships")
            own = [path] if path else [_own_path(contract, one, name, line) for name in _names(stated.get("from"))]
            targets = _names(stated.get("to"))
            # A property that lists several is in each of them.
            for some in [[name] for name in targets] if path else [targets]:
                yield own, some, line


def _names(stated: Any) -> list[str]:
    return [str(one) for one in (stated if isinstance(stated, list) else [stated])]


def _own_path(contract: Contract, one: SchemaObject, name: str, line: int) -> str:
    holder, path = _referred(contract, name, line)
    return path if holder is one else name


def _referred(contract: Contract, name: str, line: int) -> tuple[SchemaObject | None, str]:
    """No object for one in another contract. One that this contract lacks may still be a table beside its own."""
    if "#" in name:
        return None, name
    name = contract.dotted(name)
    if located := [(one, path) for one, path in contract.locate(name) if path]:
        return located[0]
    table, _, column = name.rpartition(".")
    if not table or contract.locate(table):
        known = [f"{one.name}.{path}" for one in contract.schema for path in one.fields]
        raise DownwindError(
            f"{contract.path}:{line}: a relationship names `{name}`, which the contract does not have."
            f"{did_you_mean(name, known)}"
        )
    return SchemaObject(table, properties=(Property(column),)), column


def plan_relationships(plan: Plan, opened: Opener) -> None:
    for own, targets, line in relationships(plan.contract, plan.object):
        name, field = f"relationship to {', '.join(targets)}", ", ".join(own)
        if any(plan.lacking.get(path) is Lack.ABSENT for path in own):
            continue
        try:
            ends = [_referred(plan.contract, target, line) for target in targets]
            other = ends[0][0]
            if other is None:
                raise Blind("its other side is in another contract")
            if len(ends) != len(own) or any(one is None or one.name != other.name for one, _ in ends):
                raise Blind("its `from` and `to` columns do not pair up")
            if other not in plan.contract.schema:
                other = SchemaObject(other.name, properties=tuple(Property(path) for _, path in ends))
            _plan_relationship(plan, opened(other), own, [path for _, path in ends], name, line)
        except Blind as reason:
            plan.add_blind(name, "semantics", field, line, reason)


def _plan_relationship(plan: Plan, parent: Plan, own: list[str], theirs: list[str], name: str, line: int) -> None:
    if parent.query.table.partial:
        raise Blind(parent.query.table.partial)
    values = [plan.value(path) for path in own]
    pairs = [_alike(plan, one, parent.value(path)) for one, path in zip(values, theirs, strict=True)]
    keys = [plan.query.bind(key) for key, _ in pairs]
    rows = parent.query.select([f"{key} as _dw_key{at}" for at, (_, key) in enumerate(pairs)], filtered=False)
    where, field = f"{all_present(keys)} and not {plan.sql.among(keys, rows)}", ", ".join(own)

    def judge() -> Iterable[Failure]:
        if count := plan.query.fetch(plan.query.select([ROWS], where))[0][0]:
            message = f"{plan.label(field)} has no match in {parent.label(', '.join(theirs))} in {plan.share(count)}"
            advice = "Look for rows that were deleted there, or that have not arrived yet."
            yield Failure(message, advice, count, "error", where, _joined(values))

    masked = any(path in plan.masked for path in own) or any(path in parent.masked for path in theirs)
    plan.checks.append(Check(name, "data-orphaned", "semantics", field, line, judge, (), masked))


def _alike(plan: Plan, one: Value, other: Value) -> tuple[str, str]:
    """The two as values of one type."""
    if other.stored.kind == "null":
        raise Blind("the table that it refers to is missing")
    if one.kind == other.kind == "string":
        return (one.key, other.key) if one.stored.kind == other.stored.kind else (one.value, other.value)
    if one.kind in _NUMBERS and other.kind in _NUMBERS and bool(one.precise) != bool(other.precise):
        return one.precise or one.value, other.precise or other.value
    if one.kind == other.kind != "any" and one.exact and other.exact:
        return one.key, other.key
    if one.kind == other.kind != "any" or (one.kind in _NUMBERS and other.kind in _NUMBERS):
        return one.value, other.value
    return _text(plan, one), _text(plan, other)


def _text(plan: Plan, found: Value) -> str:
    if found.stored.kind == "json":
        return plan.sql.json_string(found.raw)
    return found.value if found.kind == "string" else plan.sql.as_text(plan.reader.native(found))
