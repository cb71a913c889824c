"""The SQL that differs among engines. Arguments and results are SQL, but for names, patterns and Python values.

A function of null gives null. A moment is a count of microseconds since 1970 in UTC, which all engines compare alike.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from downwind.model.patterns import portable

#: Gives an expression a name, so that it is computed once.
Bind = Callable[[str], str]
Flavour = Literal["re2", "java", "postgres", "posix", "pcre"]
JsonKind = Literal["string", "number", "boolean", "array", "object", "null"]
#: For an engine that has no spelling of its own. `{0}` and so on are the arguments that a method of Dialect gives.
USUAL = {
    "search": "regexp_matches({0}, {1})",
    "group": "regexp_extract({0}, {1}, {2})",
    "first_group": "regexp_extract({0}, {1}, 1)",
    "as_text": "cast({0} as text)",
    "to_bigint": "try_cast({0} as bigint)",
    "to_decimal": "try_cast({0} as decimal({1}, {2}))",
    "to_double": "try_cast({0} as double)",
    "to_date": "try_cast({0} as date)",
    "to_time": "try_cast({0} as {1})",
    "remainder": "{0} % {1}",
    "is_finite": "abs({0}) <= 1.7976931348623157e308",
    "timestamp": "cast({0} as timestamp)",
    "timestamptz": "cast({0} || '+00:00' as timestamptz)",
    "in_zone": "({0} at time zone {1})",
    "count": "count(case when {0} then 1 end)",
    "distinct": "count(distinct {0})",
    "bytes": "octet_length({0})",
    "size": "array_length({0})",
    "any_of": "array_length(list_filter({0}, {1} -> {2})) > 0",
    "each_item": "select unnest(_dw_items) as {1} from ({0}) as _dw_rows",
    "member": "({0}).{1}",
    "map_keys": "map_keys({0})",
    "map_values": "map_values({0})",
    "map_get": "({0})[{1}]",
    "json_text": "cast({0} as text)",
    "json_key": "{0}",
    "json_items": "{0}",
    "json_keys": "json_keys({0})",
    "among": "({0}) in (select {1} from {2} as _dw_other)",
}


class Dialect:
    name: str
    flavour: Flavour
    #: Its JSON is the text as it was written, with any NaN or repeated key.
    keeps_json = False
    #: `to_time` reads any ISO 8601, and not only a date.
    parses_times = True
    double_type = "double precision"
    float_type = "real"
    #: Its own spellings, which take the place of the USUAL ones.
    spelt: Mapping[str, str] = {}

    def _call(self, name: str, *arguments: object) -> str:
        return (self.spelt.get(name) or USUAL[name]).format(*arguments)

    # Names and literals

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def own_name(self, name: str) -> str:
        """`quote`, for a query in the engine's own dialect."""
        return self.quote(name)

    def unquoted(self, name: str) -> str:
        """What a name with no quotes stands for."""
        return name.lower()

    def own_query(self, text: str) -> str:
        """A query in the engine's own dialect, as a part of one of ours."""
        return f"\n{text}\n"

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"

    def number(self, value: float, *, single: bool = False) -> str:
        """Exact where it can be. `single` is for comparing with a 32-bit float, which cannot hold 0.1 either."""
        exact = format(Decimal(str(value)), "f")
        if single and abs(value) < 1e38:
            return f"cast('{value}' as {self.float_type})"
        return f"({exact})" if len(exact) <= 38 and exact[-1].isdigit() else f"cast('{value}' as {self.double_type})"

    def decimal(self, value: float) -> str:
        """For comparing with a decimal."""
        return self.number(value)

    def moment_literal(self, moment: datetime, kind: str) -> str:
        """For a column of this kind, so that an index or a file's statistics can be used."""
        if kind == "date":
            return f"date '{moment:%Y-%m-%d}'"
        return f"{kind} '{moment.replace(tzinfo=None) if kind == 'timestamp' else moment}'"

    # Text

    def as_text(self, value: str) -> str:
        return self._call("as_text", value)

    def exact(self, text: str) -> str:
        """A column of text as one that is compared by code points, whatever its collation."""
        return self._call("exact", text) if "exact" in self.spelt else text

    def ends_with(self, value: str, letter: str) -> str:
        return f"right({value}, 1) = {self.text(letter)}"

    def shown(self, value: str, kind: str) -> str:
        """Any value as text for people."""
        return self.as_text(value)

    def byte_length(self, value: str) -> str:
        return self._call("bytes", value)

    def search(self, value: str, regex: str) -> str:
        return self._call("search", value, self.text(regex))

    def finds(self, value: str, pattern: str) -> str:
        """`search`, for someone else's pattern. Where there is no lookahead, one at the start is a pattern itself."""
        tests, rest = [], pattern[1:]
        while pattern[:1] == "^" and rest.startswith(("(?=", "(?!")) and (end := _group_end(rest)):
            tests.append("not " * (rest[2] == "!") + self.search(value, f"^(?:{rest[3 : end - 1]})"))
            rest = rest[end:]
        is_plain = not tests or rest[:1] in ("*", "+", "?", "{") or _group_end(f"({rest})", "|")
        if is_plain or self.flavour not in ("re2", "posix"):
            return self.search(value, pattern)
        return f"({' and '.join(tests)} and {self.search(value, '^' + rest)})"

    def matches(self, value: str, regex: str) -> str:
        if self.flavour == "java":  # It keeps a frame on its stack for each turn of a group that may give some back.
            regex = regex.replace("{2})*", "{2})*+").replace("{4})*", "{4})*+")
        return self.search(value, f"^(?:{regex}){portable('$', self.flavour)}")

    def group(self, value: str, regex: str, number: int) -> str:
        """Empty or null where it does not match."""
        return self._call("group", value, self.text(regex), number)

    # Numbers and times, from text that has been seen to hold one

    def to_integer(self, text: str, *, wide: bool) -> str:
        """Null if it has too many digits."""
        return f"try_cast({text} as {'decimal(38, 0)' if wide else 'bigint'})"

    def plain_integer(self, text: str, otherwise: str, bind: Bind) -> str:
        """`otherwise`, or a quicker way to the same for an integer that is written as the engine would write it."""
        return otherwise

    def to_double(self, text: str) -> str:
        return self._call("to_double", text)

    def to_decimal(self, text: str, precision: int, scale: int) -> str:
        return self._call("to_decimal", text, precision, scale)

    def remainder(self, value: str, step: str) -> str:
        """Of integers or decimals."""
        return self._call("remainder", value, step)

    def is_whole(self, value: str) -> str:
        return f"{value} = floor({value})"

    def is_finite(self, value: str, kind: str) -> str:
        return f"abs({value}) < cast('Infinity' as {self.double_type})" if kind == "float" else ""

    def moment(self, value: str, kind: str) -> str:
        """Of a date, a timestamp in UTC, or a timestamptz."""
        return self._call(f"moment_of_{kind}" if f"moment_of_{kind}" in self.spelt else "moment", value)

    def in_zone(self, timestamp: str, zone: str) -> str:
        """The timestamptz at which that zone's clocks show it."""
        return self._call("in_zone", timestamp, self.text(zone))

    def to_time(self, text: str, kind: str) -> str:
        """ISO 8601 in capitals as a date, a timestamp or a timestamptz. Only the last may have an offset."""
        return self._call("to_time", text, kind)

    def from_moment(self, moment: str, kind: str) -> str:
        return self._call("from_moment", moment, kind)

    # Lists, structs and maps

    def size(self, items: str) -> str:
        return self._call("size", items)

    def any_of(self, items: str, name: str, condition: str) -> str:
        return self._call("any_of", items, name, condition)

    def first_of(self, items: str, name: str, condition: str, result: str) -> str:
        """`result`, for the first item that meets the condition."""
        return self._call("first_of", items, name, condition, result)

    def has_repeats(self, items: str) -> str:
        return self._call("has_repeats", items)

    def comparable(self, items: str, kind: str) -> str:
        """A list of JSON as one whose items are equal if their values are."""
        return items

    def each_item(self, rows: str, name: str) -> str:
        """A query with a row for each item of the column `_dw_items` of another."""
        return self._call("each_item", rows, name)

    def member(self, struct: str, name: str) -> str:
        return self._call("member", struct, self.quote(name), self.text(name))

    def map_keys(self, pairs: str) -> str:
        return self._call("map_keys", pairs)

    def map_values(self, pairs: str) -> str:
        return self._call("map_values", pairs)

    def map_get(self, pairs: str, key: str) -> str:
        return self._call("map_get", pairs, self.text(key))

    # JSON

    def to_json(self, text: str) -> str:
        """Null if it is not JSON. Empty if the engine cannot tell without failing."""
        return self._call("to_json", text) if "to_json" in self.spelt else ""

    def json_is(self, value: str, kind: JsonKind) -> str:
        raise NotImplementedError

    def json_string(self, value: str) -> str:
        """What a JSON string holds."""
        return self._call("json_string", value)

    def json_text(self, value: str) -> str:
        """As it is written."""
        return self._call("json_text", value)

    def json_members(self, value: str, names: Sequence[str], bind: Bind | None) -> list[str]:
        raise NotImplementedError

    def json_items(self, value: str) -> str:
        """This and the next two take only a value of the right kind, or null."""
        return self._call("json_items", value)

    def json_keys(self, value: str) -> str:
        return self._call("json_keys", value)

    def json_values(self, value: str) -> str:
        return self._call("json_values", value)

    def json_key(self, item: str) -> str:
        """An item of `json_keys` as text."""
        return self._call("json_key", item)

    def has_nul(self, text: str) -> str:
        """Empty if no text can."""
        return f"contains({text}, chr(0))"

    # Aggregates

    def count(self, condition: str) -> str:
        return self._call("count", condition)

    def distinct(self, keys: Sequence[str]) -> str:
        """The number of different keys that have no null."""
        return f"count(distinct {self._whole(keys, '(' + ', '.join(keys) + ')')})"

    def distinct_at_least(self, keys: Sequence[str], span: tuple[int, int] | None, *, are_text: bool) -> str:
        """A quicker count that may fall short of `distinct`, and is never above it."""
        return self.distinct(keys)

    def among(self, keys: Sequence[str], rows: str) -> str:
        """Whether a query with the columns `_dw_key0` and so on has these keys, none of which is null."""
        same = " and ".join(f"_dw_other._dw_key{at} = {key}" for at, key in enumerate(keys))
        return f"exists (select 1 from ({rows}) as _dw_other where {same})"

    def _whole(self, keys: Sequence[str], value: str) -> str:
        return value if len(keys) == 1 else f"case when {all_present(keys)} then {value} end"


def all_present(values: Sequence[str]) -> str:
    return " and ".join(f"{one} is not null" for one in values)


def _group_end(pattern: str, wanted: str = ")") -> int:
    """Just past the `)` or `|` that belongs to the group with which it starts, or 0."""
    depth = 0
    for token in re.finditer(r"\\.|\[(?:\\.|[^]\\])*\]|.", pattern, re.DOTALL):
        if token[0] == wanted and depth == 1:
            return token.end()
        depth += (token[0] == "(") - (token[0] == ")")
    return 0
