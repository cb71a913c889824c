"""Lowers sqlglot's expressions to our own."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec.structs import replace
from sqlglot import exp

from downwind.model import query as q
from downwind.sql.lexing.cursor import Text, Unreadable
from downwind.sql.lowering.json_paths import literal_steps, parsed_step, path_steps
from downwind.sql.lowering.types import lowered_type

Gives = Literal["same", "json", "text"]

_DATE_PARTS = frozenset(
    "year quarter month week day hour minute second millisecond microsecond nanosecond epoch isoweek isoyear dow doy "
    "dayofweek dayofyear years months weeks days hours minutes seconds yy yyyy mm dd hh mi ss date".split()
)
_BUILDERS = frozenset({"json_build_object", "jsonb_build_object", "json_object", "object_construct", "map"})
_PATH_READERS: dict[str, Gives] = {
    **dict.fromkeys(("jsonb_extract_path", "json_extract_path", "jsonextractraw", "jsonextractarrayraw"), "json"),
    **dict.fromkeys(("jsonb_path_query", "jsonb_path_query_first", "variant_get", "try_variant_get"), "json"),
    **dict.fromkeys(("jsonb_extract_path_text", "json_extract_path_text", "json_extract_string"), "text"),
}
_CHAINS = (exp.And, exp.Or, exp.Add, exp.Mul, exp.DPipe)
# Arguments that record a dialect's habits or a spelling, and not what the query asked for.
_HABITS = frozenset({"big_int", "typed", "safe", "is_nvl", "is_null", "coalesce", "nulls_first", "unabbreviate"})
_STAND_IN = re.compile(f"{q.HOLE}|{q.REST}", re.IGNORECASE)


class Values:
    """`start` is where the parsed text begins in the whole SQL."""

    def __init__(self, text: Text, start: int) -> None:
        self.text = text
        self.start = start
        self.fold = text.dialect.fold
        self.last_offset = start
        self.windows: dict[str, exp.Window] = {}

    def query(self, node: exp.Expr) -> q.Query:
        raise NotImplementedError

    def name(self, node: exp.Expr | None) -> str:
        return "" if node is None else self.fold(node.name, bool(node.args.get("quoted")))

    def offset(self, node: exp.Expr) -> int:
        """Where a node begins. Nodes without a position are taken to be near the last one that had one."""
        for inner in (node,) if node._meta and "start" in node._meta else node.dfs():
            if inner._meta and (start := inner._meta.get("start")) is not None:
                self.last_offset = self.start + start
                break
        return self.last_offset

    def line(self, node: exp.Expr, word: str = "") -> int:
        return self.text.locate(self.offset(node), word)[0]

    def named(self, parts: list[exp.Expr]) -> q.Name:
        names = tuple([self.name(part) for part in parts])
        line, generated = self.text.locate(self.offset(parts[-1]), parts[-1].name)
        return q.Name(names, line, generated, "(" in names[-1], bool(parts[-1].args.get("quoted")))

    def values(self, nodes: Iterable[exp.Expr | None] | None) -> tuple[q.Expr, ...]:
        return tuple([self.value(node) for node in nodes or () if node is not None])

    def value(self, node: exp.Expr) -> q.Expr:
        lower = _LOWERERS.get(type(node))
        if lower:
            return lower(self, node)
        if isinstance(node, exp.Query | exp.Values):
            return q.Nested(self.query(node))
        if isinstance(node, exp.AggFunc):
            return self.aggregate(node, self.call(node, "agg"))
        return self.chain(node) if isinstance(node, _CHAINS) else self.call(node)

    def call(self, node: exp.Expr, *options: str) -> q.Call:
        args: list[q.Expr] = []
        op = [node.key, *options]
        given = node.args
        for key in given if len(given) < 2 else sorted(given, key=lambda name: (name != "this", name)):
            arg = given[key]
            if arg is None or arg is False or key in _HABITS:
                continue
            for one in arg if isinstance(arg, list) else (arg,):
                if not isinstance(one, exp.Expr):
                    op.append(f"{key}={one}".lower())
                elif isinstance(one, exp.Var) or (key == "unit" and one.name.lower() in _DATE_PARTS):
                    op.append(one.name.lower())
                else:
                    args.append(self.value(one))
        return q.Call(" ".join(op), tuple(args), self.spelt(node))

    def spelt(self, node: exp.Expr) -> q.Table | None:
        """A function's name as it is written."""
        if not isinstance(node, exp.Func) or not node._meta or "start" not in node._meta:
            return None
        start = self.start + node._meta["start"]
        name = self.text.sql[start : self.start + node._meta["end"] + 1].strip('"`[]').lower()
        return q.Table((name,), self.text.locate(start, name)[0])

    def chain(self, node: exp.Expr) -> q.Expr:
        """`a or b or c` is one call, however long it is."""
        kind, pending, args = type(node), [node], []
        while pending:
            current = pending.pop().unnest() if kind is not exp.DPipe else pending.pop()
            if type(current) is kind:
                pending += (current.expression, current.this)
            else:
                args.append(self.value(current))
        return q.Call(node.key, tuple(args))

    def aggregate(self, node: exp.Expr, call: q.Call) -> q.Expr:
        """An aggregate's ORDER BY belongs to the whole call, and not to its argument."""
        steered = [arg for arg in call.args if isinstance(arg, q.Over) and arg.form == "order"]
        if not steered:
            return call
        args = tuple(arg.value if isinstance(arg, q.Over) and arg in steered else arg for arg in call.args)
        return q.Over(q.Call(call.op, args), steered[0].by, "ordered")

    def column(self, node: exp.Column) -> q.Expr:
        this = node.this
        qualifiers = [part for key in ("catalog", "db", "table") if (part := node.args.get(key))]
        if isinstance(this, exp.Star):
            return self.star(this, self.named(qualifiers) if qualifiers else None)
        if qualifiers and this.is_string:  # MySQL's `t."name"`, which can only be meant for ANSI_QUOTES
            place, this = this.meta, exp.Identifier(this=this.name, quoted=True)
            this.meta.update(place)
        if not isinstance(this, exp.Identifier):
            owner = [replace(self.named(qualifiers), optional=isinstance(this, exp.Parameter))] if qualifiers else []
            return q.Call("part", (self.value(this), *owner))
        name = self.named([*qualifiers, this])
        if self.text.dialect.name == "sqlite" and not qualifiers and this.quoted and _stands_for_a_value(node):
            return replace(name, optional=True)  # SQLite takes a quoted name that is no column for a string
        return q.Const(q.HOLE) if _STAND_IN.search(name.parts[-1]) else name

    def star(self, node: exp.Star, of: q.Expr | None = None) -> q.Star:
        skips = [skip for skip in self.values(node.args.get("except_")) if isinstance(skip, q.Name)]
        like = node.args.get("ilike")
        pattern = "(?i)^" + re.escape(like.name).replace("%", ".*").replace("_", ".") + "$" if like else ""
        replaces, renames = (tuple(map(self.entry, node.args.get(key) or ())) for key in ("replace", "rename"))
        return q.Star(self.line(node), of, tuple(skips), replaces, renames, pattern)

    def entry(self, node: exp.Expr) -> q.Entry:
        alias = node.args.get("alias") or node
        return q.Entry(self.name(alias), self.value(node.unalias()), self.line(alias, alias.name))

    def columns(self, node: exp.Columns) -> q.Expr:
        if isinstance(node.this, exp.Star):
            return self.star(node.this)
        if not node.this.is_string:
            raise Unreadable("COLUMNS picks its columns with an expression", self.offset(node))
        return q.Star(self.line(node), matching=node.name)

    def dot(self, node: exp.Dot) -> q.Expr:
        after = node.expression
        if isinstance(after, exp.Star):
            return self.star(after, self.value(node.this))
        if not isinstance(after, exp.Identifier):
            call = self.value(after)  # a function in a schema
            schema = node.this.expression if isinstance(node.this, exp.Dot) else node.this
            if isinstance(call, q.Call) and call.function:
                function = q.Table((schema.name.lower(), *call.function.parts), call.function.line)
                return replace(call, function=function)
            return call
        before = self.value(node.this)
        if isinstance(before, q.Name):
            return q.Name((*before.parts, self.name(after)), before.line, before.generated)
        return q.Key(before, (self.name(after),), self.line(after, after.name))

    def bracket(self, node: exp.Bracket) -> q.Expr:
        inside = node.expressions
        if len(inside) == 1 and inside[0].is_string:
            return self.key(self.value(node.this), [inside[0].name], "same")
        return q.Call("element", self.values([node.this, *inside]))

    def key(self, arg: q.Expr, steps: list[str | None], gives: Gives, route: str = "") -> q.Expr:
        """`steps` has None for each step into an array. Call it just after lowering `arg`."""
        keys = tuple(key for key in steps if key)
        if any(q.HOLE in key for key in keys):
            return q.Call("part", (arg,))
        found = self.text.sql.find(keys[-1], self.last_offset) if keys else -1
        line = self.text.locate(found if found >= 0 else self.last_offset, keys[-1] if keys else "")[0]
        return q.Key(arg, keys, line, gives, route if None in steps else "")

    def extract(self, this: exp.Expr, path: exp.Expr | None, gives: Gives) -> q.Expr:
        arg = self.value(this)
        if path is None:
            return q.Key(arg, (), self.line(this), gives)
        if isinstance(path, exp.JSONPath):
            parts = [part for part in path.expressions if not isinstance(part, exp.JSONPathRoot)]
            steps = [parsed_step(part) for part in parts]
            return self.key(arg, steps, gives, " ".join(str(part.args.get("this")) for part in parts))
        if path.is_string or isinstance(path, exp.RawString):
            return self.key(arg, path_steps(path.name), gives, path.name)
        if path.is_int:
            return self.key(arg, [None], gives, path.name)
        return q.Call("part", (arg, self.value(path)))

    def anonymous(self, node: exp.Anonymous) -> q.Expr:
        name, given = node.name.lower(), node.expressions
        if name in _BUILDERS and len(given) % 2 == 0 and given:
            return self.build(list(zip(given[::2], given[1::2], strict=True)), json=True)
        reads = _PATH_READERS.get(name) or ("json" if name.startswith(("jsonextract", "visitparam")) else None)
        if reads and len(given) > 1 and all(isinstance(step, exp.Literal) for step in given[1:]):
            typed = name in ("jsonextract", "variant_get", "try_variant_get")
            steps = [s for step in given[1 : -1 if typed and len(given) > 2 else None] for s in literal_steps(step)]
            value = self.key(self.value(given[0]), steps, reads, " ".join(step.name for step in given[1:]))
            return value if name in _PATH_READERS else q.Call(name, (value,))
        if name == "values" and len(given) == 1:
            return q.Name(("excluded", self.name(given[0])), self.line(given[0]))
        if name == "get_format" and len(given) == 2:  # MySQL's, whose first argument is a keyword
            return q.Call(f"{name} {given[0].name.lower()}", self.values(given[1:]))
        function = self.spelt(node) or q.Table((name,), self.line(node, name))
        named = tuple(one.this.name.lower() for one in given if isinstance(one, exp.Kwarg | exp.PropertyEQ))
        args = list(self.values(given))
        if args and re.search("date|time|trunc", name):
            for index in (0, -1):
                arg = args[index]
                if isinstance(arg, q.Name) and len(args) > 1 and len(arg.parts) == 1 and arg.parts[0] in _DATE_PARTS:
                    args[index] = q.Name(arg.parts, arg.line, optional=True)
                    break
        return self.aggregate(
            node, q.Call(name + (" agg" if name.endswith("agg") else ""), tuple(args), function, named)
        )

    def build(self, pairs: list[tuple[exp.Expr, exp.Expr]], *, json: bool) -> q.Build:
        entries, is_open = [], False
        for index, (key, value) in enumerate(pairs):
            if key.is_string or isinstance(key, exp.Identifier):
                name = key.name if json else self.name(key)
                entries.append(q.Entry(name, self.value(value), self.line(key, key.name)))
            else:
                is_open = True
                entries.append(q.Entry(f"{q.HOLE}{index}", q.Call("pair", self.values((key, value))), self.line(key)))
        return q.Build(tuple(entries), json, is_open)

    def struct(self, node: exp.Expr) -> q.Expr:
        json = not isinstance(node, exp.Struct) or self.text.dialect.name == "snowflake"
        entries: list[q.Entry | q.Star] = []
        is_open = False
        for index, part in enumerate(node.expressions or [node.this] * bool(node.this)):
            if isinstance(part, exp.PropertyEQ | exp.JSONKeyValue):
                built = self.build([(part.this, part.expression)], json=json)
                entries += built.entries
                is_open |= built.open
            elif isinstance(value := self.value(part.unalias()), q.Star):
                entries.append(value)
            else:
                name = self.name(part.args.get("alias")) or q.natural_name(value) or f"_field_{index + 1}"
                entries.append(q.Entry(name, value, self.line(part)))
        return q.Build(tuple(entries), json, is_open)

    def var_map(self, node: exp.Expr) -> q.Expr:
        keys, values = node.args.get("keys"), node.args.get("values")
        if isinstance(keys, exp.Array) and isinstance(values, exp.Array) and keys.expressions:
            return self.build(list(zip(keys.expressions, values.expressions, strict=False)), json=True)
        return self.call(node)

    def cast(self, node: exp.Cast) -> q.Expr:
        value, to = self.value(node.this), node.args["to"]
        names = [field for field in to.expressions if isinstance(field, exp.ColumnDef)]
        if isinstance(value, q.Build) and len(names) == len(value.entries):
            pairs = zip(names, value.entries, strict=True)
            named = (q.Entry(self.name(n.this), e.value, e.line) if isinstance(e, q.Entry) else e for n, e in pairs)
            return q.Build(tuple(named))
        return q.Cast(value, lowered_type(to, self.text.dialect.name), isinstance(node, exp.TryCast))

    def case(self, node: exp.Expr) -> q.Expr:
        """Conditions and results alternate, and the last argument is the default."""
        simple = isinstance(node, exp.If)
        subject = None if simple or not node.this else self.value(node.this)
        args: list[q.Expr] = []
        for branch in [node] if simple else node.args["ifs"]:
            test = self.value(branch.this)
            args += (q.Call("eq", (subject, test)) if subject else test, self.value(branch.args["true"]))
        default = node.args.get("false" if simple else "default")
        return q.Call("case", (*args, self.value(default) if default else q.Const("null")))

    def window(self, node: exp.Window) -> q.Expr:
        by: list[q.Expr] = []
        form, seen = [], set()
        part: exp.Window | None = node
        while part is not None and id(part) not in seen:
            seen.add(id(part))
            by += self.values(part.args.get("partition_by"))
            by += self.values(order.expressions if (order := part.args.get("order")) else ())
            form.append(spec.sql().lower() if (spec := part.args.get("spec")) else "")
            part = self.windows.get(self.name(part.args.get("alias")))
        return q.Over(self.value(node.this), tuple(by), "window " + "".join(form))

    def within_group(self, node: exp.WithinGroup) -> q.Expr:
        value, order = self.value(node.this), self.values(node.expression.expressions)
        if isinstance(value, q.Call) and value.op.startswith(("percentile", "mode")):
            return q.Call(value.op, order + value.args)
        return q.Over(value, order, "ordered")

    def contains(self, node: exp.Expr) -> q.Expr:
        """`payload ? 'key'` and `payload @> '{"key": 1}'` read keys too."""
        other = node.expression.this if isinstance(node.expression, exp.Cast) else node.expression
        if not other.is_string:
            return self.call(node)
        keys = [other.name]
        if not isinstance(node, exp.JSONBContainsTopKey):
            try:
                keys = list(json.loads(other.name).keys())
            except (ValueError, AttributeError):
                keys = []
        reads = [self.key(self.value(node.this), [key], "json") for key in keys] or [self.value(node.this)]
        return q.Call("contains", (*reads, q.Const(other.name)))

    def array(self, node: exp.Array) -> q.Expr:
        inside = node.expressions
        if len(inside) == 1 and isinstance(inside[0], exp.Query):
            return q.Nested(self.query(inside[0]), "array")
        return q.Call("array", self.values(inside))

    def arrow(self, node: exp.Lambda) -> q.Expr:
        """In an argument list sqlglot takes `payload -> 'key'` for a lambda."""
        first = node.this
        while isinstance(first, exp.Binary | exp.Cast):
            first = first.this
        no_lambdas = self.text.dialect.name in ("postgres", "mysql", "sqlite")
        if len(node.expressions) != 1 or not isinstance(first, exp.Literal) or not (first.is_string or no_lambdas):
            return q.Lambda(tuple(map(self.name, node.expressions)), self.value(node.this))
        first.replace(exp.JSONExtract(this=exp.Column(this=node.expressions[0]), expression=first.copy()))
        return self.value(node.this)

    def comprehension(self, node: exp.Comprehension) -> q.Expr:
        body = q.Call("pair", self.values((node.this, node.args.get("condition"))))
        params = tuple(self.name(part) for part in (node.expression, node.args.get("position")) if part)
        return q.Call("comprehension", (self.value(node.args["iterator"]), q.Lambda(params, body)))

    def literal(self, node: exp.Literal) -> q.Const:
        text = str(node.this)
        if node.args.get("is_string"):
            return q.Const(text, "text")
        return q.Const(text, "integer" if text.isdigit() else "decimal")


def _scalar(values: Values, node: Any) -> q.Expr:
    return values.extract(node.this, node.args.get("expression") or node.args.get("path"), "text")


def _json(values: Values, node: Any) -> q.Expr:
    return values.extract(node.this, node.args.get("expression") or node.args.get("path"), "json")


def _inner(values: Values, node: Any) -> q.Expr:
    return values.value(node.this)


def _is(values: Values, node: Any) -> q.Expr:
    """`a is not null` is `not a is null`, as most dialects parse it."""
    test = q.Call("is", values.values((node.this, node.expression)))
    return q.Call("not", (test,)) if node.args.get("negate") else test


def _opaque(_values: Values, node: Any) -> q.Expr:
    return q.Const(f"{node.key} {node.name}".lower())


def _steered(form: str, key: str) -> Callable[[Values, Any], q.Expr]:
    def lower(values: Values, node: Any) -> q.Expr:
        by = node.args.get(key)
        steering = values.values(by if isinstance(by, list) else [by])
        return q.Over(values.value(node.this) if node.this else q.Const(""), steering, form)

    return lower


_LOWERERS: dict[type, Callable[[Values, Any], q.Expr]] = {
    exp.Column: Values.column,
    exp.Identifier: lambda values, node: values.named([node]),
    exp.Literal: Values.literal,
    exp.Null: lambda _values, _node: q.Const("null"),
    exp.Boolean: lambda _values, node: q.Const(str(node.this).lower(), "boolean"),
    exp.RawString: lambda _values, node: q.Const(node.name, "text"),
    exp.National: lambda _values, node: q.Const(node.name, "text"),
    exp.DataType: lambda values, node: q.Const(str(lowered_type(node, values.text.dialect.name))),
    exp.Star: Values.star,
    exp.Columns: Values.columns,
    exp.Dot: Values.dot,
    exp.Bracket: Values.bracket,
    exp.Anonymous: Values.anonymous,
    exp.Cast: Values.cast,
    exp.TryCast: Values.cast,
    exp.Convert: lambda values, node: q.Cast(
        values.value(node.expression), lowered_type(node.this, values.text.dialect.name)
    ),
    exp.Case: Values.case,
    exp.If: Values.case,
    exp.Window: Values.window,
    exp.WithinGroup: Values.within_group,
    exp.Array: Values.array,
    exp.Comprehension: Values.comprehension,
    exp.Exists: lambda values, node: (
        q.Nested(values.query(node.this), "exists") if isinstance(node.this, exp.Query) else values.call(node)
    ),
    exp.Lambda: Values.arrow,
    exp.Kwarg: lambda values, node: values.value(node.expression),
    exp.PropertyEQ: lambda values, node: values.value(node.expression),
    exp.Collate: _inner,
    exp.Is: _is,
    exp.Extract: lambda values, node: q.Call(f"extract {node.name.lower()}", (values.value(node.expression),)),
    exp.Ordered: lambda values, node: (
        q.Call("desc", (values.value(node.this),)) if node.args.get("desc") else values.value(node.this)
    ),
    exp.Order: _steered("order", "expressions"),
    exp.HavingMax: _steered("order", "expression"),
    exp.Filter: _steered("filter", "expression"),
    exp.GetExtract: lambda values, node: values.extract(node.this, node.expression, "json"),
    exp.StructExtract: lambda values, node: values.key(values.value(node.this), [node.expression.name], "same"),
    **dict.fromkeys((exp.Paren, exp.Alias, exp.Where, exp.SafeFunc, exp.Limit, exp.PivotAlias), _inner),
    **dict.fromkeys((exp.Placeholder, exp.Parameter, exp.SessionParameter, exp.Var, exp.JSONPath), _opaque),
    **dict.fromkeys((exp.NextValueFor, exp.Table), _opaque),
    **dict.fromkeys((exp.Struct, exp.JSONObject, exp.StarMap), Values.struct),
    **dict.fromkeys((exp.VarMap, exp.Map), Values.var_map),
    **dict.fromkeys((exp.JSONExtractScalar, exp.JSONBExtractScalar, exp.JSONValue), _scalar),
    **dict.fromkeys((exp.JSONExtract, exp.JSONBExtract, exp.JSONExtractArray, exp.JSONValueArray), _json),
    **dict.fromkeys((exp.JSONBContainsTopKey, exp.JSONBContains, exp.ArrayContainsAll), Values.contains),
}


def _stands_for_a_value(node: exp.Column) -> bool:
    """Whether it is where people write a string: after an operator, in a list, or as an outcome of CASE."""
    return (
        node.arg_key in ("expression", "true", "default")
        or isinstance(node.parent, exp.Tuple)
        or (node.arg_key == "expressions" and isinstance(node.parent, exp.In | exp.Coalesce))
    )
