"""Walks a schema object beside the table's columns: what is there, what type it has, and what is not declared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Property
from downwind.contracts.values import Domain, domain_of, is_masked
from downwind.engines.table import CELL, JSON, TEXT, Column, Stored, folded
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Level
from downwind.model.text import plural, some_of
from downwind.model.types import sql_type
from downwind.quality.checks import constraints, library, undescribed
from downwind.quality.checks.check import Check, Failure, Lack, Plan, Scope
from downwind.quality.checks.query import Blind
from downwind.quality.checks.reading import Value

_NULL = Stored("null", "null")
_MOST_UNDECLARED = 50
_MEND = "Fix the producer. If the contract is what is wrong, change it in a pull request."


def plan_structure(plan: Plan) -> None:
    one, table = plan.object, plan.query.table
    classified = [path for path in one.fields if is_masked(classification(one, path))]
    # What holds a classified value shows it too.
    plan.masked = {path for path in one.fields if any(f"{it}.".startswith(f"{path}.") for it in classified)}
    root = Scope(present=plan.readable)
    if table.malformed:
        advice = "No other check sees these rows. Fix what writes them."
        plan.add_rows(root, "malformed", "data-malformed", one.line, table.malformed, "''", f"has {table.flaw}", advice)
    members = [domain_of(child, engines=plan.contract.server_types) for child in one.properties]
    _plan_emptiness(plan, [it.name for it in members if it.required])
    if members[1:] and not table.record and not any(find_column(table.columns, it.name) for it in members):
        plan.add_blind(
            "columns", "schema", "", one, Blind("it has none of them. Is it the right table, with a header?")
        )
    if not table.record:
        _columns(plan, root, members, table.columns, one.line)
        return
    beside = {column.name for column in table.columns}
    _columns(plan, root, [it for it in members if it.name in beside], table.columns, one.line, others=False)
    record = plan.query.bind(f"case when {plan.readable} then {table.record} end")
    _keys(plan, root, [it for it in members if it.name not in beside], record, JSON, one.line)
    if members[1:] and not beside:
        _require_some_key(plan, record, [it.name for it in members])


def _plan_emptiness(plan: Plan, required: list[str]) -> None:
    table, line = plan.query.table, plan.object.line
    if table.hollow and required:
        message = f"{plan.label()} requires {some_of([f'`{one}`' for one in required])}, and {table.name} is empty"
        failure = Failure(message, "It has no header and no record. Find out whether what writes it has failed.")
        plan.checks.append(Check("columns", "data-missing", "schema", "", line, lambda: [failure]))
    elif table.gaps and required and len(table.columns) == 1:
        why = f"{table.name} has one column, so its {plural(table.gaps, 'empty row')} may be null"
        plan.add_blind("empty rows", "schema", required[0], line, Blind(why))


def _require_some_key(plan: Plan, record: str, names: list[str]) -> None:
    """Records inside a wrapper, such as `{"data": [...]}`, would pass a contract that requires nothing."""
    some = " or ".join(f"{raw} is not null" for raw in plan.sql.json_members(record, names, plan.query.bind)[:200])

    def judge() -> Iterable[Failure]:
        if plan.query.count(plan.readable) and not plan.query.count(some):
            raise Blind("no record has any of them. Is it the right data, with each record at the top level?")
        return ()

    needs = [plan.sql.count(plan.readable), plan.sql.count(some)]
    plan.checks.append(Check("columns", "", "schema", "", plan.object.line, judge, needs))


def find_column(columns: Sequence[Column], name: str) -> Column | None:
    alike = [one for one in columns if folded(one.name) == folded(name)]
    found = [one for one in alike if one.name == name] or alike
    if found[1:]:
        listed = " or ".join(f"`{one.name}`" for one in found)
        raise DownwindError(f"`{name}` could be the column {listed}. Give its exact name as the `physicalName`.")
    return found[0] if found else None


def _columns(
    plan: Plan, scope: Scope, members: Sequence[Domain], columns: Sequence[Column], line: int, *, others: bool = True
) -> None:
    """Of a table or a struct, which has the same ones in every row."""
    names = {domain.name for domain in members}
    # A column that is one property's by its exact name is no other's.
    found = {
        name: find_column([one for one in columns if one.name == name or one.name not in names], name) for name in names
    }
    strays = [one.name for one in columns if one not in found.values()]
    for domain in members:
        inner, column = scope.member(domain.name, scope.present), found[domain.name]
        if column is None and domain.required:
            _absent(plan, inner, domain, strays)
            continue
        if column and column.span and not scope.path:
            plan.spans[inner.path] = column.span
        _value(plan, inner, domain, column.sql if column else "null", column.stored if column else _NULL)
    # If no name is known, the first row may be data, and not a header.
    is_safe = any(found.values()) or not plan.masked or not plan.query.table.malformed
    if others and is_safe and (members or plan.contract.closed):
        _undeclared(plan, scope, line, lambda: [_stray(plan, scope, name, members, None) for name in strays], [])


def _absent(plan: Plan, scope: Scope, domain: Domain, strays: Sequence[str]) -> None:
    where, _ = scope.lifted(plan.sql, scope.present, "")
    near = did_you_mean(domain.name, strays, "Was it renamed to").strip()
    plan.lacking[scope.path] = Lack.ABSENT

    def judge() -> Iterable[Failure]:
        count = plan.query.count(where)
        if count or "." not in scope.path or plan.query.table.declared:
            yield Failure(f"{plan.label(scope.label)} is required, and is absent", near or _MEND, count, where=where)

    line = domain.source.line_of("required", "primaryKey")
    needs = [plan.sql.count(where)]
    plan.checks.append(Check("required", "data-missing", "schema", scope.path, line, judge, needs, by_row=True))


def _keys(plan: Plan, scope: Scope, members: Sequence[Domain], holder: str, stored: Stored, line: int) -> None:
    """Of a JSON object or a map, which has its own in each row."""
    sql, names = plan.sql, [domain.name for domain in members]
    if stored.kind == "json":
        raws, keys = sql.json_members(holder, names, None if scope.loops else plan.query.bind), sql.json_keys(holder)
        keys = keys if scope.loops else plan.query.bind(keys)
        if members or not scope.path:
            undescribed.plan_repeats(plan, scope, keys, raws, line)
    else:
        raws, keys = [sql.map_get(holder, name) for name in names], sql.map_keys(holder)
    for domain, raw in zip(members, raws, strict=True):
        _value(plan, scope.member(domain.name, scope.present), domain, raw, stored.element or JSON)
    if not members and (scope.path or not plan.contract.closed):
        return
    each = scope.each(keys, "keys")
    key = sql.json_key(each.loops[-1][1]) if stored.kind == "json" else each.loops[-1][1]
    declared = [*names, *(one.name for one in plan.query.table.columns if not scope.path)]
    is_stray = f"{key} not in ({', '.join(map(sql.text, declared))})" if declared else "true"
    where, _ = each.lifted(sql, is_stray, key)

    @cache
    def strays() -> list[str]:
        if not plan.query.count(where):
            return []
        rows = sql.each_item(plan.query.select([f"{each.loops[0][0]} as _dw_items"], where), each.loops[0][1])
        for items, name in each.loops[1:]:
            rows = sql.each_item(f"select {items} as _dw_items from ({rows}) as _dw_rows", name)
        commonest = f"select {key} from ({rows}) as _dw_rows where {is_stray} group by 1 order by count(*) desc, 1"
        return [name for (name,) in plan.query.fetch(f"{commonest} limit {_MOST_UNDECLARED}")]

    def failures() -> Iterable[Failure]:
        if scope.masked:  # The keys of an object may be data, as much as its values.
            yield from [replace(_stray(plan, scope, "*", (), where), field=None)] if plan.query.count(where) else ()
            return
        holds = {name: each.lifted(sql, f"{key} = {sql.text(name)}", key)[0] for name in strays()}
        plan.query.gather(map(sql.count, holds.values()))
        yield from (_stray(plan, scope, name, members, condition) for name, condition in holds.items())

    _undeclared(plan, scope, line, failures, [sql.count(where)])
    if stored.kind == "json" and not plan.contract.closed:
        undescribed.plan_strays(plan, scope, holder, strays, line)


def _undeclared(plan: Plan, scope: Scope, line: int, judge: Callable[[], Iterable[Failure]], needs: list[str]) -> None:
    plan.checks.append(
        Check(f"{scope.prefix}undeclared", "data-undeclared", "schema", scope.path, line, judge, needs, by_row=True)
    )


def _stray(plan: Plan, scope: Scope, name: str, members: Sequence[Domain], where: str | None) -> Failure:
    inner, closed = scope.member(name, ""), plan.contract.closed
    count = plan.query.rows if where is None else plan.query.count(where)
    message = f"{plan.label(inner.label)} is not in the contract{', which is closed' * closed}"
    message += "" if where is None else f", and is in {plan.share(count)}"
    near = did_you_mean(name, [one.name for one in members], "Is it meant to be").strip()
    advice = near or ("Declare it, or stop writing it." if closed else "Declare it if readers may rely on it.")
    return Failure(message, advice, count, "error" if closed else "warning", where or "", "''", inner.path)


def _value(plan: Plan, scope: Scope, domain: Domain, raw: str, stored: Stored) -> None:
    source = domain.source
    scope = replace(scope, masked=scope.masked or scope.path in plan.masked or is_masked(source.classification))
    reader = replace(plan.reader, bind=lambda one: f"({one})") if scope.loops else plan.reader
    try:
        found = reader.read(raw, stored, domain)
    except Blind as reason:
        plan.add_blind(f"{scope.prefix}type", "schema", scope.path, source, reason)
        domain = domain_of(Property(source.name, required=domain.required, line=source.line))
        found = reader.read(raw, stored, domain)
        plan.lacking[scope.path] = Lack.UNREADABLE
    else:
        if not scope.loops:
            plan.values[scope.path] = found
        _type(plan, scope, domain, found)
    if domain.required:
        what = "is null or absent" if stored.kind == "json" else "is empty" if stored.kind == "cell" else "is null"
        breaks = scope.only_where_present(found.absent)
        line = source.line_of("required", "primaryKey")
        plan.add_rows(scope, "required", "data-missing", line, breaks, "null", what, f"It is required. {_MEND}")
    library.plan_rules(plan, scope, reader, found, domain.source)
    if stored.kind == "null" or found.unreadable:
        if not scope.loops:
            plan.lacking[scope.path] = Lack.ABSENT if stored.kind == "null" else Lack.OTHER_TYPE
        return
    constraints.plan_constraints(plan, scope, reader, found, domain)
    if stored.kind == "json" and found.kind in ("any", "array", "object") and not (domain.members or domain.element):
        undescribed.plan_whole(plan, scope, found.raw, source.line)
    # Holding one classified value does not make the others so.
    is_secret = is_masked(source.classification) or is_masked(classification(plan.object, scope.path))
    inner = replace(scope, masked=is_secret, present=found.there)
    if found.kind == "array" and domain.element:
        _each(plan, inner, domain.element, found.value, found.stored.element or JSON, "items")
    elif found.kind == "object":
        _object(plan, inner, domain, found)


def _each(plan: Plan, scope: Scope, domain: Domain, items: str, stored: Stored, what: str) -> None:
    each = scope.each(items, what)
    _value(plan, replace(each, masked=scope.masked), domain, each.loops[-1][1], stored)


def _object(plan: Plan, scope: Scope, domain: Domain, found: Value) -> None:
    sql, stored, line = plan.sql, found.stored, domain.source.line
    if stored.kind == "struct":
        columns = [Column(name, sql.member(found.value, name), inner) for name, inner in stored.members]
        if domain.members:
            _columns(plan, scope, domain.members, columns, line)
        for column in columns if domain.element else ():
            _value(plan, scope.member(column.name, "false"), domain.element, column.sql, column.stored)  # type: ignore[arg-type]
        return
    _keys(plan, scope, domain.members, found.value, stored, line)
    is_json = stored.kind == "json"
    if is_json and not domain.members and (domain.key or domain.element):
        undescribed.plan_repeats(plan, scope, sql.json_keys(found.value), (), line)
    if domain.key:
        keys = sql.json_keys(found.value) if is_json else sql.map_keys(found.value)
        # JSON writes every key as text.
        each = scope.each(keys, "keys")
        key = sql.json_key(each.loops[-1][1]) if is_json else each.loops[-1][1]
        _value(plan, each, domain.key, key, stored.key or (TEXT if domain.key.kind == "string" else CELL))
    if domain.element:
        values = sql.json_values(found.value) if is_json else sql.map_values(found.value)
        _each(plan, scope, domain.element, values, stored.element or JSON, "values")


def _type(plan: Plan, scope: Scope, domain: Domain, found: Value) -> None:
    source, stored, table = domain.source, found.stored, plan.query.table
    line, name = source.line_of("logicalType", "physicalType"), constraints.type_name(domain)
    physical = sql_type(source.physical_type)
    differs = {physical.kind, stored.kind} in ({"decimal", "float"}, {"integer", "float"}, {"uuid", "text"})
    if not found.mismatch and not (differs and table.declared):
        if domain.kind != "any":
            what = f"is not {name}"
            plan.add_rows(scope, "type", "data-type", line, found.wrong, found.shown, what, _MEND, domain.kind)
        return
    where, shown = scope.lifted(plan.sql, found.wrong or "false", found.shown)
    filled, _ = scope.lifted(plan.sql, f"not ({found.absent})", "")
    label = plan.label(scope.label)

    def judge() -> Iterable[Failure]:
        wrong, count = plan.query.count(where), plan.query.count(filled)
        if wrong and not found.unreadable:
            message = f"{label} is stored as {stored.text}, and is not {name} in {plan.share(wrong)}"
            yield Failure(message, _MEND, wrong, "error", where, shown, expected=domain.kind)
        elif count or table.declared:  # A writer gives any type to a column that has no values.
            level: Level = "error" if found.mismatch == "error" else "warning"
            promised = domain.kind if found.mismatch else physical.text
            message = f"{label} is stored as {stored.text}, and the contract says {promised}"
            yield Failure(
                message, _MEND, count, level, filled, scope.lifted(plan.sql, f"not ({found.absent})", found.shown)[1]
            )

    needs = [plan.sql.count(where), plan.sql.count(filled)]
    plan.checks.append(
        Check(f"{scope.prefix}type", "data-type", "schema", scope.path, line, judge, needs, scope.masked, True)
    )
