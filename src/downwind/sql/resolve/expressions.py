"""Works out where each expression's value comes from, and what type it has."""

import re

from msgspec.structs import replace

from downwind.model import query as q
from downwind.model import types
from downwind.model.assets import CONDITION, LOST, Logic
from downwind.model.types import UNKNOWN, Type
from downwind.sql.resolve import operators
from downwind.sql.resolve.relying import Relying
from downwind.sql.resolve.scope import Bound, Scope, outwards
from downwind.sql.resolve.values import (
    OBJECT,
    Input,
    Rows,
    Value,
    combine,
    computed,
    constant,
    distinct,
    one_of,
    passed_through,
    refs_of,
    row_value,
    steered,
)

_LITERAL_TYPES = {"text": types.TEXT, "integer": types.INTEGER, "decimal": types.DECIMAL, "boolean": types.BOOLEAN}
_DOCUMENTS = frozenset({"unknown", "json", "struct", "map", "array"})
_SETS_KEY = frozenset({"jsonb_set", "jsonb_insert", "jsonset", "json_set", "objectinsert"})


class Expressions(Relying):
    def rows(self, query: q.Query, scope: Scope) -> Rows:
        raise NotImplementedError

    def value(self, node: q.Expr, scope: Scope) -> Value:
        if isinstance(node, q.Name):
            self.line = node.line
            return self.expanded(node, scope) if self.dialect.name == "clickhouse" else self.name(node, scope)
        if isinstance(node, q.Const):
            return constant(node.text, _LITERAL_TYPES.get(node.kind, UNKNOWN))
        if isinstance(node, q.Call):
            return self.call(node, scope)
        if isinstance(node, q.Cast):
            return self.cast(node, self.value(node.arg, scope))
        if isinstance(node, q.Key):
            return self.path(node, self.value(node.arg, scope))
        if isinstance(node, q.Over):
            by = [self.value(part, scope) for part in node.by]
            return steered(
                self.value(node.value, scope), node.form, by, "filter" if node.form == "filter" else "window"
            )
        if isinstance(node, q.Build):
            return self.build(node, scope)
        if isinstance(node, q.Nested):
            return self.nested(node, scope)
        if isinstance(node, q.Lambda):
            return self.apply(node, Value(logic=Logic("parameter")), scope)
        return row_value(self.star(node, scope))

    def expanded(self, node: q.Name, scope: Scope) -> Value:
        """ClickHouse's `with a + 1 as b`. While it is expanded it is out of sight, as it may name a column `b`."""
        name = node.parts[0]
        level = next((level for level in outwards(scope) if name in level.expressions), None)
        if level is None or len(node.parts) > 1:
            return self.name(node, scope)
        expression = level.expressions.pop(name)
        try:
            return self.value(expression, scope)
        finally:
            level.expressions[name] = expression

    def check(self, detail: str, operands: list[Value]) -> None:
        if detail and (refs := refs_of(operands)):
            self.fault("type", self.line, "", refs, detail)

    def call(self, node: q.Call, scope: Scope) -> Value:
        op = node.op.partition(" ")[0]
        if op == "count" and all(isinstance(arg, q.Star | q.Const) for arg in node.args):
            return Value((), Logic("count"), types.BIGINT, False)
        first_fault, first_need = len(self.usage.faults), len(self.usage.relies)
        args: list[Value] = []
        for arg in node.args:
            if isinstance(arg, q.Lambda) and args:
                args.append(self.apply(arg, element(args[0]), scope))
            else:
                args.append(self.value(arg, scope))
        self.check(operators.refused(op, args, self.dialect), args)
        self.called(node, op, args)
        if not args:
            return Value((), Logic(node.op), operators.result_type(op, args))
        if op == "coalesce":
            return self.coalesce(args, first_fault)
        if op == "case":
            self.exhausts(node, first_need)
            return self.case(args)
        carrier = self.carry(op, args)
        if carrier is None:
            kind = operators.common_type(args) if op in operators.CHOOSES else operators.result_type(op, args)
            result = computed(*_in_one_order(node.op, args), kind)
            if op == "sum" and _is_tally(node.args[0]):
                return passed_through("count", result)
            return result if op in operators.TRANSPARENT else passed_through(op, result)
        return replace(carrier, logic=combine(node.op, [arg.logic for arg in args]), literal=None)

    def carry(self, op: str, args: list[Value]) -> Value | None:
        """The result of an operation that keeps the keys of its argument."""
        first = args[0]
        if op in operators.COLLECTS:
            whole = one_of(op, args, operators.common_type(args))
            return replace(whole, type=types.JSON if "json" in op else types.array_of(whole.type))
        if op in operators.PASSES_FIRST:
            return replace(_with_inputs(first, args[1:]), nullable=True)
        if op in operators.ELEMENTS:
            return _with_inputs(element(first), args[1:])
        if op in operators.RECODES:
            as_text = op == "json_unquote" or (op == "jsonformat" and self.dialect.name != "bigquery")
            return replace(first, type=UNKNOWN if as_text else types.JSON)
        if op == "transform" and len(args) == 2:
            return replace(args[1], type=types.array_of(args[1].type))
        return self.edit(op, args)

    def edit(self, op: str, args: list[Value]) -> Value | None:
        """An object with keys merged in, set or taken out."""
        first = args[0]
        if op == "dpipe" and any(arg.keys is not None for arg in args):
            for later in args[1:]:
                first = one_of(op, [_without(first, tuple(later.keys or ())), later], types.JSON)
            return first
        key = re.fullmatch(r"[{$.]*(\w+)}?", args[1].literal or "") if len(args) > 1 else None
        if key and op in _SETS_KEY and len(args) > 2:
            added = Value(keys={key[1]: replace(args[2], line=self.line)}, logic=Logic(op), open=False)
            return one_of(op, [_without(first, (key[1],)), added], types.JSON)
        if key and args[1].type.kind == "text" and op in ("sub", "object_delete") and first.type.kind == "json":
            return _without(first, (key[1],))
        return None

    def coalesce(self, args: list[Value], first_fault: int) -> Value:
        """Each read inside it knows the others, because one beside its successor is a finished rename."""
        refs = refs_of(args)
        faults = self.usage.faults
        faults[first_fault:] = [replace(f, beside=refs) if f.effect == "null" else f for f in faults[first_fault:]]

        def guarded(one: Input) -> Input:
            beside = tuple(ref for ref in refs if ref != one.ref)
            return replace(one, beside=beside) if beside and one.use == "value" else one

        options = [replace(arg, inputs=tuple(map(guarded, arg.inputs))) for arg in args] if len(refs) > 1 else args
        result = one_of("coalesce", options, operators.common_type(args))
        return replace(result, nullable=all(arg.nullable for arg in args))

    def case(self, args: list[Value]) -> Value:
        tests, results = args[:-1:2], [*args[1::2], args[-1]]
        self.check(operators.refused("condition", tests, self.dialect), tests)
        self.check(operators.mismatch(results, self.dialect, "mixes"), results)
        asked = [passed_through(CONDITION, computed("", [test])) for test in tests]
        chosen = _with_inputs(one_of("case", results, operators.common_type(results)), asked)
        return replace(chosen, logic=combine("case", [arg.logic for arg in args]))

    def cast(self, node: q.Cast, value: Value) -> Value:
        if value.literal is None:
            self.check(operators.cast_refused(value.type, node.type), [value])
        # A cast changes a value's type and not its meaning, except that a date drops the time.
        logic = combine("date", [value.logic]) if node.type.kind == "date" else value.logic
        literal = value.literal if node.type.kind == "text" else None
        return replace(value, type=node.type, logic=logic, nullable=value.nullable or node.safe, literal=literal)

    def path(self, node: q.Key, value: Value) -> Value:
        self.line = node.line
        if value.type.kind not in _DOCUMENTS and (value.type.kind != "text" or self.dialect.name == "postgres"):
            self.check(f"reads a key of {value.type}", [value])
        for key in node.keys:
            value = self.key(value, key, node.line, lenient=node.gives != "same" or self.dialect.name != "duckdb")
        kind = {"json": types.JSON, "text": types.TEXT}.get(node.gives, value.type)
        logic = combine(node.steps, [value.logic]) if node.steps else value.logic
        return replace(value, type=kind, logic=logic, nullable=True, literal=None)

    def build(self, node: q.Build, scope: Scope) -> Value:
        keys: dict[str, Value] = {}
        inputs: list[Input] = []
        is_open = node.open
        for entry in node.entries:
            if isinstance(entry, q.Star):
                row = row_value(self.star(entry, scope))
                keys |= row.keys or {}
                inputs += row.inputs
                is_open |= row.open
            elif q.HOLE in entry.name:
                inputs += computed("", [self.value(entry.value, scope)]).inputs
                is_open = True
            else:
                keys[entry.name] = replace(self.value(entry.value, scope), line=entry.line)
        logic = combine("object", [combine(name, [keys[name].logic]) for name in sorted(keys)])
        logic = logic if logic == LOST else Logic(OBJECT + logic.form, logic.inputs)
        return Value(distinct(inputs), logic, types.JSON if node.json else types.STRUCT, False, keys, is_open)

    def nested(self, node: q.Nested, scope: Scope) -> Value:
        query = node.query
        if node.mode == "exists" and isinstance(query, q.Select):
            query = replace(query, items=tuple(item for item in query.items if not isinstance(item.value, q.Star)))
        rows = self.rows(query, scope)
        if node.mode == "exists":
            value = Value((), Logic("exists"), types.BOOLEAN, False)
        else:
            value = rows.columns[0][1] if len(rows.columns) == 1 and not rows.open else row_value(rows)
        kind = types.array_of(value.type) if node.mode == "array" else value.type
        conditions = rows.filters + rows.joins
        logic = combine("subquery", [value.logic, combine("and", list(conditions))]) if conditions else value.logic
        deciding = [self.mentions[ref] for one in conditions for ref in one.inputs if ref in self.mentions]
        inputs = distinct([*value.inputs, *(replace(one, copies=False, use="filter") for one in deciding)])
        return replace(value, inputs=inputs, logic=logic, type=kind, nullable=node.mode == "scalar", literal=None)

    def apply(self, node: q.Lambda, argument: Value, scope: Scope) -> Value:
        inner = scope.child()
        inner.locals = dict.fromkeys(node.params, replace(computed("parameter", [argument]), open=True))
        if len(node.params) == 1:
            inner.locals[node.params[0]] = argument
        return self.value(node.body, inner)

    def star(self, node: q.Star, scope: Scope) -> Rows:
        rows = self._starred(node, scope)
        if node.matching == q.REST:  # the columns that we know are spelt out beside it, or left out on purpose
            hidden = (*(name.parts[0] for name in node.skips), *(name for name, _ in rows.columns))
            rest = tuple(replace(one, skips=(*one.skips, *hidden)) for one in rows.rest)
            return Rows([], True, rest, rows.origins, (*rows.lacks, *hidden))
        if node.matching:
            return self._matching(rows, node)
        if not (node.skips or node.replaces or node.renames):
            return rows
        inner = Scope(sources=[Bound((), rows)])
        skipped = [self._edited(name, rows, inner, scope) for name in node.skips]
        replaced = {}
        for entry in node.replaces:
            self._edited(q.Name((entry.name,), entry.line), rows, inner, scope)
            replaced[entry.name] = entry.name, replace(self.value(entry.value, scope), line=entry.line)
        for entry in node.renames:
            if isinstance(entry.value, q.Name):
                old = replace(self.name(q.Name(entry.value.parts[-1:], entry.line), inner), line=entry.line)
                replaced[entry.value.parts[-1]] = entry.name, old
        columns = [replaced.get(name, (name, value)) for name, value in rows.columns if name not in skipped]
        columns += [column for name, column in replaced.items() if not rows.named(name) and rows.open]
        hidden = (*skipped, *replaced)
        rest = tuple(replace(one, skips=(*one.skips, *hidden)) for one in rows.rest)
        return replace(rows.with_columns(columns), rest=rest, lacks=(*rows.lacks, *hidden))

    def _matching(self, rows: Rows, node: q.Star) -> Rows:
        picked = _matching(rows, node.matching)
        if not picked.columns and not rows.open:
            self.fault("count", node.line, "", rows.origins, "its pattern matches no column")
        return picked

    def _edited(self, name: q.Name, rows: Rows, inner: Scope, scope: Scope) -> str:
        """A column in EXCEPT or REPLACE is named, and so must exist."""
        last = name.parts[-1]
        if len(name.parts) > 1:
            self.name(name, scope)
        elif len(found := rows.named(last)) > 1:
            for value in found:
                self.mention(value, name.line)
        else:
            self.name(name, inner)
        return last

    def _starred(self, node: q.Star, scope: Scope) -> Rows:
        if node.of is None:
            sources = [bound.rows for bound in scope.sources if not bound.hidden]
            unseen = [rows for rows in sources if rows.open]
            rest = [replace(one, guessed=True) if len(unseen) > 1 else one for rows in unseen for one in rows.rest]
            lacks = (
                tuple(name for name in unseen[0].lacks if not any(r.may_have(name) for r in unseen)) if unseen else ()
            )
            origins = tuple(dict.fromkeys(origin for rows in sources for origin in rows.origins))
            return Rows(scope.starred, bool(unseen), tuple(rest), origins, lacks)
        if isinstance(node.of, q.Name):
            for level in outwards(scope):
                if bound := level.source(node.of.parts):
                    return bound.rows
        return self.spread(self.value(node.of, scope), node.line)


def element(array: Value) -> Value:
    """One element of an array. Arrays are transparent in paths, so it has the array's keys."""
    kind: Type = array.type.element or (array.type if array.type.kind == "json" else UNKNOWN)
    return replace(array, type=kind, nullable=True, literal=None)


def _in_one_order(op: str, args: list[Value]) -> tuple[str, list[Value]]:
    """`1 < a` is `a > 1`, and the order of a list of constants says nothing."""
    if op in ("lt", "lte"):
        return f"g{op[1:]}", args[::-1]
    if op == "in" and not any(arg.inputs for arg in args[1:]):
        return op, [args[0], *sorted(args[1:], key=lambda arg: arg.logic.form)]
    return op, args


def _is_tally(node: q.Expr) -> bool:
    """`case when ... then 1 else 0 end`, whose sum is a count."""
    if not (isinstance(node, q.Call) and node.op == "case"):
        return False
    return all(isinstance(result, q.Const) for result in (*node.args[1::2], node.args[-1]))


def _with_inputs(value: Value, others: list[Value]) -> Value:
    extra = [replace(one, copies=False) for other in others for one in other.all_inputs()]
    return replace(value, inputs=distinct([*value.inputs, *extra])) if extra else value


def _without(value: Value, names: tuple[str, ...]) -> Value:
    keys = value.keys and {name: child for name, child in value.keys.items() if name not in names}
    return replace(value, keys=keys, inputs=tuple(replace(one, skips=(*one.skips, *names)) for one in value.inputs))


def _matching(rows: Rows, pattern: str) -> Rows:
    try:
        # The pattern comes from scanned code, and nested repetition could take for ever.
        picks = re.compile("" if re.search(r"\)[*+{]", pattern) else pattern).search
    except re.error:
        return rows
    return rows.with_columns([(name, value) for name, value in rows.columns if picks(name)])
