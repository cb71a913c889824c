"""Decides whether an aggregate is a copy of a metric, and says where a near copy differs."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations

from msgspec import Struct
from msgspec.structs import replace

from downwind.metrics import terms as t
from downwind.metrics.terms import Term
from downwind.metrics.totals import Total, bare, table_name, total_of
from downwind.metrics.wording import contrasted, said
from downwind.model.place import Place

# With more differences than this it is another quantity, unless it also goes by the metric's name.
_MOST, _MOST_IF_ALIKE = 3, 8
_COUNTS = ("count", "count distinct")


class Difference(Struct, frozen=True):
    """One clause as the metric has it and as the rival has it. Either may be empty."""

    metric: str
    rival: str
    #: "filter", "join", "value", "scale", or "hidden" for a filter whose value is not known.
    kind: str = "filter"
    at: Place | None = None


class Target(Struct, frozen=True):
    """A metric, with what is known of its rows."""

    formula: Term
    #: The keys of the conditions that its models have anyway, and so do not set it apart.
    given: frozenset[str]
    #: The values that are unique among its rows.
    keys: tuple[Term, ...]
    #: The fields that place it in time.
    times: frozenset[t.Column]


class Likeness(Struct, frozen=True):
    differences: tuple[Difference, ...]
    #: How many totals agree.
    size: int = 1


class Comparison:
    def __init__(self, target: Target, unique: frozenset[str], *, alike: bool) -> None:
        """`unique` are the keys of every entity that identifies a row. An `alike` rival has the metric's name."""
        self.target = target
        self.unique = unique
        self.alike = alike

    def of(self, rival: Term) -> Likeness | None:
        found = self._formula(self.target.formula, rival, alone=True)
        most = (_MOST_IF_ALIKE if self.alike else _MOST) + (found.size - 1 if found else 0)
        return found if found and len(found.differences) <= most else None

    def _formula(self, metric: Term, rival: Term, *, alone: bool = False) -> Likeness | None:
        (ours, metric), (theirs, rival) = t.scaled(metric), t.scaled(rival)
        ratio = round(theirs / ours, 9).normalize() if abs((theirs / ours).adjusted()) < 15 else Decimal(0)
        scale = () if ratio == 1 else (Difference("", f"{ratio:f}", "scale"),)
        # Cents for dollars, or a percentage for a share. Any other factor makes it another quantity.
        if ratio.as_tuple().digits != (1,) and not self.alike:
            return None
        one, other = total_of(metric), total_of(rival)
        options: list[Likeness | None] = []
        if one and other:
            options = [self._total(a, b, alone) for a in _rolled(one) for b in (other, *_counted(other))]
        elif not metric.total or not rival.total:
            options = [Likeness((), 0) if metric.key == rival.key else None]
        elif metric.op == rival.op and len(metric.args) == len(rival.args):
            is_free = metric.op in ("add", "mul") and len(rival.args) < 5
            for args in permutations(rival.args) if is_free else [rival.args]:
                parts = [part for a, b in zip(metric.args, args, strict=True) if (part := self._formula(a, b))]
                if len(parts) == len(args):
                    differences = tuple(dict.fromkeys(one for part in parts for one in part.differences))
                    options.append(Likeness(differences, sum(part.size for part in parts)))
        best = min(filter(None, options), key=lambda one: len(one.differences), default=None)
        return best and Likeness(best.differences + scale, best.size)

    def _keyed(self, total: Total) -> Total:
        """To count a key of the metric's rows is to count those rows."""
        for key in self.target.keys:
            present = t.make("notnull", (key,)).key
            total = replace(total, tests=tuple(test for test in total.tests if test.key != present))
            if total.function == "count distinct" and total.value.key == key.key:
                total = replace(total, function="count", value=t.ONE)
        return total

    def _total(self, metric: Total, rival: Total, alone: bool) -> Likeness | None:
        counts_rows = rival.function == "count" and not any(test.op == "notnull" and test.inner for test in rival.tests)
        metric, rival = self._keyed(metric), self._keyed(rival)
        if metric.function != rival.function or not metric.tables or metric.tables[0] not in rival.tables:
            return None
        differences = []
        if metric.value.key != rival.value.key:
            same_fields = metric.value.columns == rival.value.columns and metric.function in ("sum", "avg")
            if not metric.value.columns & rival.value.columns or not (same_fields or self.alike):
                return None
            if not self.alike and any(part.op == "case" for part in t.walk(rival.value)):
                return None
            differences.append(Difference(*contrasted(metric.value, rival.value), "value"))
        added = set(rival.tables) - set(metric.tables)
        if counts_rows and not all(self._is_lookup(table, rival) for table in added):
            return None
        ours, theirs = {test.key for test in metric.tests}, {test.key for test in rival.tests}
        missing = [test for test in metric.tests if test.key not in theirs]
        extra = [test for test in rival.tests if test.key not in ours and not self._is_period(test)]
        if not self.alike and self._is_another(metric, rival, missing, extra, alone):
            return None
        return Likeness((*differences, *differing(missing, extra, metric.tables, rival.tables)))

    def _is_lookup(self, table: str, total: Total) -> bool:
        """Whether a join finds one row at most, so that the rows that are counted stay the same."""
        sides = [side for test in total.tests if test.op == "eq" for side in test.args if side.tables == {table}]
        return any(
            side.key in self.unique
            or side.columns == {(table, "id")}
            or (table.endswith(" groups") and len(side.args) > 1 and len(side.args[1].args) == 1)
            for side in sides
        )

    def _is_period(self, test: Term) -> bool:
        """Any query of a metric picks its own dates."""
        return test.op in t.COMPARISONS and bool(test.columns) and test.columns <= self.target.times

    def _is_another(self, metric: Total, rival: Total, missing: list[Term], extra: list[Term], alone: bool) -> bool:
        """Whether its conditions show that it means to measure something else."""
        if any(_excludes(one, other) for one in missing for other in extra):
            return True
        own = [test for test in metric.tests if test.key not in self.target.given and not _is_join(test)]
        filters = [test for test in extra if not _is_join(test)]
        touched = {column for test in rival.tests if test.key not in self.target.given for column in test.columns}
        if own and not any(test.columns & touched for test in own):
            return bool(filters) or metric.function in _COUNTS
        # Counting the rows that meet some other condition is how most other things are counted.
        strange = [test for test in filters if not any(test.columns & one.columns for one in own)]
        return not own and metric.function in _COUNTS and any(test.inner or not alone for test in strange)


def _is_join(test: Term) -> bool:
    return test.op == "left" or (test.op == "eq" and all(side.columns for side in test.args) and len(test.tables) > 1)


def _values(test: Term) -> tuple[str, set[str]] | None:
    """The subject of `a = 1` or `a in (1, 2)`, and its values."""
    parts = test.args if test.op == "or" else (test,)
    if not all(part.op == "eq" and any(arg.is_constant for arg in part.args) for part in parts):
        return None
    subjects = {arg.key for part in parts for arg in part.args if not arg.is_constant}
    values = {arg.key for part in parts for arg in part.args if arg.is_constant}
    return (subjects.pop(), values) if len(subjects) == 1 else None


def _excludes(one: Term, other: Term) -> bool:
    """Whether no row can meet both."""
    if any(t.same(other, *t.clauses(t.negated(test))) for test in (one, t.make("surely", (one,)))):
        return True
    ours, theirs = _values(one), _values(other)
    return bool(ours and theirs and ours[0] == theirs[0] and not ours[1] & theirs[1])


def _rolled(total: Total) -> Iterator[Total]:
    """A total, and for a sum of subtotals also the one total that they add up to."""
    yield total
    yield from _counted(total)
    value = total.value
    inner = total_of(bare(value)) if value.op.startswith("of ") and value.tables == set(total.tables) else None
    if inner and total.function == "sum" and inner.function in ("sum", "count"):
        tests = [clause for test in total.tests for clause in t.clauses(_ungrouped(test, total.tables[0]))]
        if not any(test.total for test in tests):
            yield replace(inner, tests=tuple(t.unique((*inner.tests, *tests))))


def _ungrouped(term: Term, table: str) -> Term:
    if term.op == f"of {table}":
        return replace(term.args[0], label=term.label, at=term.at)
    return t.call(term.op, (_ungrouped(arg, table) for arg in term.args)) if table in term.tables else term


def _counted(total: Total) -> Iterator[Total]:
    """To count groups is to count the distinct values of their key."""
    if total.function == "count" and len(total.tables) == 1 and total.groups and (inner := total_of(total.groups)):
        tests = [clause for test in total.tests for clause in t.clauses(_ungrouped(test, total.tables[0]))]
        present = t.make("notnull", (inner.value,))
        if not any(test.total for test in tests):
            yield replace(inner, tests=(*inner.tests, *(test for test in tests if not t.same(test, present))))


def differing(
    missing: list[Term], extra: list[Term], ours: tuple[str, ...], theirs: tuple[str, ...]
) -> Iterator[Difference]:
    """Conditions on the same fields are one difference, and so is a table with all that joins it."""
    # A left join that only one side has is there for some other difference.
    has_both = all(any(test.op == "left" for test in tests) for tests in (missing, extra))
    missing, extra = ([test for test in tests if has_both or test.op != "left"] for tests in (missing, extra))
    for own, other, tests in ((ours, theirs, missing), (theirs, ours, extra)):
        for table in (table for table in own if table not in other):
            joins = [test for test in tests if table in test.tables and _is_join(test)]
            filters = [test for test in tests if test.tables == {table}]
            tests[:] = [test for test in tests if test not in joins and test not in filters]
            clauses = (
                f" {word} {' and '.join(map(said, some))}" for word, some in (("on", joins), ("where", filters)) if some
            )
            text = table_name(table) + "".join(clauses)
            texts = (text, "") if own is ours else ("", text)
            yield Difference(*texts, "join", t.place_of(joins[0]) if joins and own is theirs else None)
    for test in missing:
        match = next((other for other in extra if other.columns & test.columns or said(other) == said(test)), None)
        if match:
            extra.remove(match)
            kind = "hidden" if any(map(t.is_hidden, t.walk(match))) else "filter"
            yield Difference(*contrasted(test, match), kind, t.place_of(match))
        else:
            yield Difference(said(test), "")
    yield from (Difference("", said(test), at=t.place_of(test)) for test in extra)


def in_words(difference: Difference, owner: str = "the metric") -> str:
    """What the second of two formulas does."""
    one, other = difference.metric, difference.rival
    if difference.kind == "scale":
        return f"is in other units ({other} times the number)"
    if "approximately()" in (one, other):
        return "is an estimate" if other == "approximately()" else "is no estimate"
    if one and other:
        return f"has `{other}` where {owner} has `{one}`"
    if difference.kind == "join":
        return f"also joins `{other}`" if other else f"does not join `{one}`"
    return f"adds the condition `{other}`" if other else f"lacks the condition `{one}`"
