"""Notes what a statement relies on beside names: values, keys and routines."""

from collections.abc import Iterable, Sequence

from downwind.link.results import Need, Relies, mark
from downwind.model import query as q
from downwind.model.assets import Asset, Effect, Field, Ref
from downwind.sql.resolve import operators
from downwind.sql.resolve.names import Names
from downwind.sql.resolve.values import Rows, Value

_TESTS_A_VALUE = frozenset({"eq", "neq", "in", "nullsafeeq", "nullsafeneq", "nullif"})


class Relying(Names):
    #: The line of the last name that was resolved, for faults in what is done with it.
    line = 0
    #: While a join's condition is resolved: the fields that it tests for equality.
    equated: list[Ref] | None = None

    def rely(
        self, need: Need, ref: Ref, what: Iterable[str], line: int, effect: Effect = "fails", beside: Iterable[Ref] = ()
    ) -> None:
        self.usage.relies.append(Relies(need, ref, tuple(what), self.reader, self.file.on(line), effect, tuple(beside)))

    def called(self, node: q.Call, op: str, args: Sequence[Value]) -> None:
        for position, arg in enumerate(args[:2]) if op in operators.PICKY else ():
            if not arg.type.text and len(refs := arg.copied) == 1:
                beside = tuple((one.type, one.literal) for one in args[:3])
                if families := operators.families_taken(op, position, beside, self.dialect.name):
                    self.rely("kind", refs[0], families, self.line)
        if op in _TESTS_A_VALUE:
            self._compared(args)
            if op == "eq" and self.equated is not None:
                self.equated += (ref for arg in args for ref in arg.copied)
        elif node.function and op not in operators.BUILT_IN:
            kinds = ["" if arg.among and arg.type.kind == "text" else arg.type.kind for arg in args]
            names = [""] * (len(kinds) - len(node.named)) + [f"{name}=" for name in node.named]
            what = (name + kind for name, kind in zip(names, kinds, strict=False))
            self.rely("call", Ref("", ".".join(node.function.parts[-2:]).lower()), what, node.function.line)

    def _compared(self, args: Sequence[Value]) -> None:
        literals = [one for arg in args if not arg.inputs for one in arg.among]
        for arg in args if literals else ():
            # An enum type refuses a label that it lacks. Other types only match no row.
            is_enum = not arg.type.known and bool(arg.type.text) and self.dialect.name == "postgres"
            for ref in arg.copied:
                beside = [other for other in arg.copied if other != ref]
                for one in literals:
                    self.rely("value", ref, [mark(one)], self.line, "fails" if is_enum else "null", beside)

    def exhausts(self, node: q.Call, since: int) -> None:
        """A CASE with no ELSE that only tests one field against literals, all noted `since` this position."""
        tested = [one for one in self.usage.relies[since:] if one.need == "value"]
        is_plain = all(isinstance(test, q.Call) and test.op in ("eq", "in") for test in node.args[:-1:2])
        if is_plain and node.args[-1] == q.Const("null") and len({one.ref for one in tested}) == 1:
            self.rely("cases", tested[0].ref, (one.what[0] for one in tested), tested[0].at.line, "null")

    def joined(self, refs: Iterable[Ref], line: int) -> None:
        columns: dict[str, set[str]] = {}
        for ref in refs:
            columns.setdefault(ref.asset, set()).add(ref.field)
        for asset, names in columns.items():
            self.rely("join", Ref(asset), sorted(names), line, "null")

    def matched(self, names: Iterable[str], left: Sequence[Rows], right: Rows, line: int) -> None:
        """A NATURAL JOIN."""
        origins = [*right.origins, *(origin for rows in left for origin in rows.origins)]
        self.rely("natural", origins[0] if origins else Ref(self.reader), sorted(names), line, "null", origins[1:])

    def upserts(self, asset: Asset, node: q.Change, conflict: q.Conflict) -> None:
        whole = Ref(asset.id)
        if conflict.name:
            self.rely("named key", whole, [conflict.name], conflict.line)
        elif conflict.columns:
            self.rely("partial key" if conflict.partial else "key", whole, conflict.columns, conflict.line)
        else:
            given = [name.parts[-1] for fill in node.fills if fill.inserts for name in fill.columns]
            self.rely("any key", whole, given or [one.name for one in asset.fields], conflict.line, "null")

    def stores(self, target: Ref, field: Field, value: Value) -> None:
        for one in value.among:
            self.rely("value", target, [mark(one)], self.line)
        # A condition on the field may well keep its nulls out.
        if not field.nullable and not value.logic.form and len(value.copied) == 1:
            (source,) = value.copied
            if source != target and not any((source, use) in self.influences for use in ("filter", "join")):
                self.rely("filled", source, [target.field], self.line)
