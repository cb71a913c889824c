"""One dialect for all warehouses. Checks are written in DuckDB's SQL, and sqlglot writes them again for each engine.

sqlglot passes a function that it does not know through unchanged, and gives a few another meaning. So an engine's own
spellings travel inside a query as `dw_native('TEMPLATE', ARGUMENTS...)`.
"""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

import sqlglot
from sqlglot import exp

from downwind.engines.dialect import USUAL, Bind, Dialect, Flavour, JsonKind

_STARTS = {"string": '"', "array": "[", "object": "{", "null": "n", "boolean": "tf", "number": "-0123456789"}
_GROUPS = re.compile(r"\\.|\[(?:\\.|[^]\\])*\]|\(\?[:=!]|\(|(?<=[*+?}])\?", re.DOTALL)
_INT64 = 2**63


@dataclass(frozen=True)
class Portable(Dialect):
    name: str
    #: As sqlglot calls it.
    target: str
    flavour: Flavour
    spelt: Mapping[str, str] = field()
    double_type = "double"
    parses_times = False

    def _call(self, name: str, *arguments: object) -> str:
        if name in self.spelt:
            return self.native(self.spelt[name], *map(str, arguments))
        return f"({super()._call(name, *arguments)})"

    def native(self, template: str, *arguments: str) -> str:
        """SQL in the engine's own words, with `{0}` and so on for the arguments."""
        return f"dw_native({', '.join((self.text(template), *arguments))})"

    def own_query(self, text: str) -> str:
        return f"select dw_query({self.text(text)})"

    def own_name(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.target)

    def unquoted(self, name: str) -> str:
        return sqlglot.Dialect.get_or_raise(self.target).normalize_identifier(exp.to_identifier(name, False)).name

    def written(self, sql: str) -> str:
        """A query in the engine's own dialect. Raises SqlglotError."""
        writer = sqlglot.Dialect.get_or_raise(self.target)
        tree = sqlglot.parse_one(f"select * from ({sql})", read="duckdb").args["from_"].this
        for ordered in tree.find_all(exp.Ordered):  # Or it would spell out DuckDB's order of nulls.
            ordered.set("nulls_first", writer.NULL_ORDERING == "nulls_are_small")

        def text_of(node: exp.Expr) -> str:
            text = writer.generate(node, copy=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)
            return f"({text})" if isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg) else text

        # Only a SELECT may stand where one did, so a query of the engine's own is put in once all else is written.
        own: dict[str, str] = {}
        for call in reversed(list(tree.find_all(exp.Anonymous, bfs=False))):
            if call.name.lower() in ("dw_native", "dw_query"):
                template, *arguments = call.expressions
                text = _filled(template.name, list(map(text_of, arguments)))
                if call.name.lower() == "dw_query":
                    mark = f"_dw_{secrets.token_hex(8)}"
                    own[f"SELECT {mark}"], text = f"\n{text}\n", mark
                call.replace(exp.Var(this=text))
        whole = text_of(tree.this)
        for mark, text in reversed(own.items()):
            whole = whole.replace(mark, text)
        return whole

    # Literals

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def number(self, value: float, *, single: bool = False) -> str:
        if single and abs(value) < 1e38:
            return self.native(self.spelt.get("real", "cast({0} as real)"), self.text(str(value)))
        return (
            self.decimal(value)
            if isinstance(value, int | Decimal) and not -_INT64 <= value < _INT64
            else self._plain(value)
        )

    def _plain(self, value: float) -> str:
        return self.to_double(self.text(str(value))) if "cast" in (plain := super().number(value)) else plain

    def decimal(self, value: float) -> str:
        exact = format(Decimal(str(value)), "f")
        if len(re.sub(r"\D", "", exact)) > 38 or not exact[-1].isdigit():
            return self._plain(value)
        scale = len(exact.partition(".")[2])
        return self.to_decimal(self.text(exact), 38 if abs(value) >= 1 else max(scale, 1), scale)

    def moment_literal(self, moment: datetime, kind: str) -> str:
        if kind == "date":
            return super().moment_literal(moment, kind)
        return self._call(kind, self.text(str(moment.replace(tzinfo=None))))

    # Text

    def shown(self, value: str, kind: str) -> str:
        if kind in ("array", "struct", "map", "json"):
            return self._call("json_text" if kind == "json" else "shown_nested", value)
        return self._call(f"shown_{kind}" if f"shown_{kind}" in self.spelt else "as_text", value)

    def search(self, value: str, regex: str) -> str:
        pattern = self._regex(regex)[0]
        return self._call("search", value, self.text(pattern), self.text(f".*({pattern}).*"))

    def group(self, value: str, regex: str, number: int) -> str:
        pattern, at = self._regex(regex, number)
        return self._call("first_group", value, self.text(pattern), at)

    def _regex(self, regex: str, wanted: int = 0) -> tuple[str, int]:
        """With one group that captures, and that group's number. In POSIX all capture, and no repeat is lazy."""
        is_posix, seen, every, number = self.flavour == "posix", 0, 0, 1

        def token(found: re.Match[str]) -> str:
            nonlocal seen, every, number
            if found[0] not in ("(", "(?:"):
                return "" if found[0] == "?" and is_posix and regex[found.start() - 2] != "\\" else found[0]
            seen, every = seen + (found[0] == "("), every + 1
            is_wanted = found[0] == "(" and seen == wanted
            number = every if is_wanted and is_posix else number
            return "(" if is_wanted or is_posix or (found[0] == "(" and not wanted) else "(?:"

        return _GROUPS.sub(token, regex), number

    # Numbers and times

    def to_integer(self, text: str, *, wide: bool) -> str:
        return self.to_decimal(text, 38, 0) if wide else self._call("to_bigint", text)

    def is_finite(self, value: str, kind: str) -> str:
        if kind == "float":
            return self._call("is_finite", value)
        return (
            self._call("is_day", value)
            if kind in ("date", "timestamp", "timestamptz") and "is_day" in self.spelt
            else ""
        )

    def from_moment(self, moment: str, kind: str) -> str:
        value = self._call("from_moment", moment)
        return value if kind == "timestamp" else self._call(f"as_{kind}", value)

    def to_time(self, text: str, kind: str) -> str:
        assert kind == "date"
        return self._call("to_date", text)

    def each_item(self, rows: str, name: str) -> str:
        return f"select dw_query({self.text(self.spelt['each_item'])}, ({rows}), {name})"

    # JSON. Every engine writes it with no space in front, so its first character tells its kind.

    def json_is(self, value: str, kind: JsonKind) -> str:
        return f"(substr({self.json_text(value)}, 1, 1) in ({', '.join(map(self.text, _STARTS[kind]))}))"

    def json_members(self, value: str, names: Sequence[str], bind: Bind | None) -> list[str]:
        return [
            self._call("json_member", value, self.text(name), self.text(f"$.{json.dumps(name, ensure_ascii=False)}"))
            for name in names
        ]

    def has_nul(self, text: str) -> str:
        return ""

    # Aggregates

    def count(self, condition: str) -> str:
        """An engine that interprets its SQL counts a column's nulls quickest by that column's own count."""
        if found := re.fullmatch(r'(\w+|"[^"]*") is (not )?null', condition):
            return f"count({found[1]})" if found[2] else f"(count(*) - count({found[1]}))"
        return self._call("count", condition)

    def distinct(self, keys: Sequence[str]) -> str:
        """Few engines count pairs. A length before each part keeps two keys from running together."""
        parts = [f"{self.as_text(f'length({one})')} || ':' || {one}" for one in map(self.as_text, keys)]
        return self._call("distinct", " || ".join(parts) if keys[1:] else keys[0])

    def distinct_at_least(self, keys: Sequence[str], span: tuple[int, int] | None, *, are_text: bool) -> str:
        """Where scans are billed, a second one would cost more than hashes save."""
        is_quicker = are_text and len(keys) == 1 and "hash" in self.spelt
        return self.distinct([self._call("hash", keys[0])] if is_quicker else keys)

    def among(self, keys: Sequence[str], rows: str) -> str:
        """Not as a subquery that refers to its row, which some engines run for each row and others refuse."""
        names = [f"_dw_key{at}" for at in range(len(keys))]
        known = f"(select * from ({rows}) as _dw_keys where {' and '.join(f'{one} is not null' for one in names)})"
        if keys[1:] and "among" in self.spelt:
            return self._call("among", f"({', '.join(keys)})", f"({', '.join(names)})", known)
        return f"({USUAL['among'].format(', '.join(keys), ', '.join(names), known)})"


def _filled(template: str, arguments: list[str]) -> str:
    return re.sub(r"\{(\d)\}", lambda found: arguments[int(found[1])], template) if arguments else template
