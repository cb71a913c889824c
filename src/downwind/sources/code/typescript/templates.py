"""SQL in tagged templates, where what is filled in is a parameter, unless it is SQL itself."""

import re
from collections.abc import Sequence

from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import Args, Items, Text, Unknown, Value, either, joined, options, text
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import library_of

_BEFORE_VALUE = re.compile(
    r"(?:[=,(<>+*/|-]|\b(?:like|ilike|limit|offset|between|then|else|in|values|zone))\s*$", re.IGNORECASE
)
_BETWEEN = re.compile(r"\s*and\s*$", re.IGNORECASE)


class Fragment(Text):
    """SQL, with the values of the parameters that it names."""

    def __init__(self, sql: Text, params: dict[str, Slot]) -> None:
        super().__init__(sql.parts)
        self.params = params

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return run(ev, self, None, args.at) if name == "execute" else self


class Rows(Items):
    """The result of a statement, however its client wraps that."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name in ("rows", "data", "results", "recordset") else Unknown(label=name)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("json", "all", "iterate", "bind", "execute"):
            return self
        return self.items[0] if name in ("get", "first") else super().method(ev, name, args)


def run(ev: Evaluator, sql: Value, params: Value | None, at: Place, dialect: str = "") -> Rows:
    ev.deepen()
    own = {name: slot for one in options(sql) if isinstance(one, Fragment) for name, slot in one.params.items()}
    return Rows([sql_strings.run(ev, sql, Shape(ev, at, State(own)) if own else params, at, dialect)], False)


def tagged(ev: Evaluator, subject: Value, name: str, pieces: Sequence[Value]) -> Value:
    """`pieces` are text and values by turns."""
    first = pieces[0]
    at = first.place(ev.here) if isinstance(first, Text) else ev.here
    if "dent" in name.lower() or name == "raw":
        return joined(pieces, at)
    parts: list[Value] = []
    params: dict[str, Slot] = {}
    for position, piece in enumerate(pieces):
        spelling = getattr(piece, "in_sql", None)
        fragments = [one for one in options(piece) if isinstance(one, Fragment)]
        if position % 2 == 0 or fragments:
            parts.append(piece)
            params |= {key: slot for one in fragments for key, slot in one.params.items()}
            continue
        before = pieces[position - 1]
        spelt = before.spelt() if isinstance(before, Text) else ""
        if spelling:
            parts.append(text(spelling, at))
        elif _BEFORE_VALUE.search(spelt) or (_BETWEEN.fullmatch(spelt) and params):
            key = f"p{at.line}_{position}"
            params[key] = Slot(piece, at)
            parts.append(text(f" :{key}", before.place(at) if isinstance(before, Text) else at))
        else:
            parts.append(Unknown(label=piece.label))
    sql = either([Fragment(one, params) for one in options(joined(parts, at)) if isinstance(one, Text)])
    only_builds = name.lower() == "sql" and library_of(ev, subject) in ("drizzle", "prisma")
    return run(ev, sql, None, at) if not only_builds and sql_strings.looks_like_sql(sql) else sql
