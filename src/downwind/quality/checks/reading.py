"""Reads what an engine holds as the type that a contract names. Nothing is rounded or cast to fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from typing import Any

from downwind.contracts.layouts import layout_of
from downwind.contracts.model import LOGICAL, Property
from downwind.contracts.values import DATE, MOMENTS, WIRE_INTEGERS, Domain
from downwind.engines.dialect import Bind, Dialect
from downwind.engines.table import JSON, WORKBOOK, Stored
from downwind.model.types import sql_type
from downwind.quality.checks import moments
from downwind.quality.checks.query import Blind

#: The logical type of each kind that an engine has.
NATURAL = LOGICAL | {"json": "any", "null": "any"}
_INT64 = (-(2**63), 2**63 - 1)
_TRUE, _FALSE = "'true', 't', 'yes', 'y', '1'", "'false', 'f', 'no', 'n', '0'"
# How MySQL and older ClickHouse keep a boolean.
_FLAGS = ("tinyint(1)", "tinyint", "uint8")
_SHEET_ERROR = "#(?:N/A|DIV/0!|NAME[?]|(?:NULL|NUM|REF|VALUE|SPILL|CALC)!)"
#: A double tells apart all numbers of this many digits.
DOUBLE_DIGITS = 15
_EXPONENT = "(?:[eE][+-]?[0-9]{1,3})"


@dataclass(frozen=True, slots=True)
class Value:
    """Each part is SQL."""

    kind: str
    raw: str
    stored: Stored
    absent: str
    #: Null unless it has its type. Of a date or timestamp, a moment. Of an array, a list.
    value: str
    shown: str
    #: It is there and has another type. Empty where that cannot be.
    wrong: str = ""
    #: It is a time with no offset.
    naive: str = ""
    #: `error` or `warning`, if the column as a whole has another type.
    mismatch: str = ""
    #: What tells it from other values, where `value` may not.
    exact: str = ""
    #: The column cannot hold this type at all, so `value` is of no use.
    unreadable: bool = False
    zone: str = ""
    #: Of a number in text whose physical type has more digits than a double: the text, and its value as a decimal.
    written: str = ""
    precise: str = ""
    #: Of a JSON array: the array itself. Its list of items may be empty where that is null.
    holder: str = ""

    @property
    def there(self) -> str:
        """It is there and has its type."""
        return f"{self.holder or self.value} is not null"

    @property
    def key(self) -> str:
        return self.exact or self.value

    def holds(self, comparison: str) -> str:
        test = f"({self.value} {comparison})"
        return f"coalesce({self.precise} {comparison}, {test})" if self.precise else test

    @property
    def is_parsed(self) -> bool:
        return self.stored.kind in ("cell", "json", "text")


@dataclass(frozen=True, slots=True)
class Reader:
    sql: Dialect
    bind: Bind
    #: ODCS 3.0 has one type for dates and timestamps.
    loose_dates: bool = False
    #: The text of the row, where it is JSON.
    record: str = ""

    def read(self, raw: str, stored: Stored, domain: Domain) -> Value:
        raw, kind = self.bind(raw), domain.kind
        natural, physical = NATURAL.get(stored.kind, "string"), sql_type(domain.source.physical_type).kind
        # Where the physical type is the one that is there, it is also what the contract means.
        is_stated = physical == stored.kind and kind == "string" and stored.kind != "text"
        loose = self.loose_dates and kind == "date" and physical == "unknown" and not domain.layout
        if stored.kind == "opaque" and kind != "any":
            raise Blind(f"it is stored as {stored.text}, which {self.sql.name} is not asked to look into")
        if kind == "any" or is_stated or (loose and natural == "timestamp"):
            kind = natural  # type: ignore[assignment]
        absent, raw = f"{raw} is null", self.bind(self.sql.exact(raw)) if stored.kind == "text" else raw
        found = Value(kind, raw, stored, absent, raw, self.sql.shown(raw, stored.kind), zone=domain.zone)
        if stored.kind == "null":
            return replace(found, absent="true", shown="null", unreadable=True)
        if stored.kind == "json":
            return self._json(found, domain)
        if stored.kind == "cell" or (stored.kind == "text" and kind != "string"):
            found = self._cell(found, domain, loose)
            if stored.kind == "cell" or physical == "text" or found.unreadable:
                return found
            is_usual = (kind in MOMENTS or kind in ("array", "object")) and physical in ("unknown", "json")
            return replace(found, mismatch="warning" if is_usual else "error")
        return self._typed(found, domain, natural)

    def _typed(self, found: Value, domain: Domain, natural: str) -> Value:
        sql, raw, kind, stored = self.sql, found.raw, found.kind, found.stored
        if kind in ("integer", "number") and natural in ("integer", "number"):
            tests = [sql.is_finite(raw, stored.kind)]
            if kind == "integer":
                tests += [sql.is_whole(raw)] * (natural == "number")
                low, high = domain.width or _INT64
                bits = (stored.size or 128) if natural == "integer" and not stored.is_unsigned else 129
                if domain.width and (low > -(2 ** (bits - 1)) or high < 2 ** (bits - 1) - 1):
                    tests.append(self._within(raw, low, high))
            return self._only_if(found, " and ".join(filter(None, tests)))
        if kind == "boolean" and stored.text in _FLAGS:
            return self._only_if(replace(found, value=f"({raw} = 1)"), f"{raw} in (0, 1)")
        if (kind, natural) == ("date", "timestamp"):
            # pandas has no other type for a date.
            moment = sql.moment(raw, stored.kind)
            return self._only_if(replace(found, value=moment), f"{moment} % {moments.DAY} = 0")
        if kind != natural:
            return replace(found, wrong=f"{raw} is not null", mismatch="error", unreadable=True)
        if kind == "time":
            text = sql.as_text(raw)
            return replace(self._timed(found, text), naive=f"not {moments.has_offset(sql, text)}")
        if kind in MOMENTS:
            naive = f"{raw} is not null" if stored.kind == "timestamp" else ""
            moment = self.bind(moments.from_stored(sql, raw, stored.kind, found.zone))
            # Nanoseconds that differ may be one moment.
            found = replace(found, value=moment, naive=naive, exact=raw if stored.text.endswith("_ns") else "")
            is_day = sql.is_finite(raw, stored.kind)
            return replace(found, wrong=f"(not {is_day} and {raw} is not null)") if is_day else found
        is_text = kind != "string" or (stored.kind == "text" and stored.text != "enum")
        return found if is_text else replace(found, value=self.bind(sql.as_text(raw)), exact=raw)

    def _within(self, value: str, low: int, high: int) -> str:
        return f"{value} between {self.sql.number(low)} and {self.sql.number(high)}"

    def _only_if(self, found: Value, test: str) -> Value:
        if not test:
            return found
        value = self.bind(f"case when {test} then {found.value} end")
        return replace(found, value=value, wrong=f"({value} is null and {found.raw} is not null)")

    def _timed(self, found: Value, text: str) -> Value:
        return replace(found, value=self.bind(moments.from_text(self.sql, text, found.kind, found.zone)))

    def _json(self, found: Value, domain: Domain) -> Value:
        sql, raw, kind = self.sql, found.raw, found.kind
        absent = f"coalesce({sql.json_is(raw, 'null')}, true)"
        found = replace(found, absent=absent, shown=f"case when not {absent} then {sql.json_text(raw)} end")

        def only(shape: Any, value: str) -> str:
            return self.bind(f"case when {sql.json_is(raw, shape)} then {value} end")

        string, number = only("string", sql.json_string(raw)), only("number", sql.json_text(raw))
        if kind == "any":
            return replace(found, value=string, exact=found.shown)
        if kind == "string":
            nul = sql.has_nul(string)
            found = replace(found, value=self.bind(f"case when not {nul} then {string} end") if nul else string)
        elif kind == "integer":
            double = sql.to_double(number)
            others = (
                f"when {sql.matches(number, '-?[0-9]{1,40}[.]0+')} then {sql.group(number, '^(-?[0-9]+)', 1)} "
                f"when {sql.search(number, '[eE]')} and {sql.is_whole(double)} and abs({double}) < 1e38 "
                f"then {sql.as_text(f'cast({double} as decimal(38, 0))')}"
            )
            found = replace(found, value=self._integer(number, others, domain))
        elif kind == "number":
            whole = self._within(sql.to_integer(number, wide=True), *WIRE_INTEGERS)
            fits = f"case when length({number}) > 18 and {sql.matches(number, '-?[0-9]+')} then {whole} else true end"
            found = self._number(found, self._unrounded(f"case when {fits} then {number} end", domain), domain)
        elif kind == "boolean":
            found = replace(found, value=only("boolean", f"{sql.json_text(raw)} = 'true'"))
        elif kind in MOMENTS:
            found, text = self._moment(found, string, domain, MOMENTS[kind])
            return replace(found, wrong=f"({text} is null and not {absent})")
        else:
            found = replace(found, value=only(kind, raw))
        wrong = f"({found.value} is null and not {absent})"
        if kind == "array":
            found = replace(found, value=self.bind(sql.json_items(found.value)), holder=found.value)
        return replace(found, wrong=wrong)

    def _cell(self, found: Value, domain: Domain, loose: bool) -> Value:
        sql, raw, kind, marks = self.sql, found.raw, found.kind, found.stored.decimal
        if kind == "string" and found.stored == WORKBOOK:
            return self._only_if(found, f"not {sql.matches(raw, _SHEET_ERROR)}")
        if kind == "string":
            return found
        bare = f"trim({raw})"
        if kind in ("array", "object"):
            if not (parsed := sql.to_json(raw)):
                return replace(found, wrong=f"{raw} is not null", mismatch="error", unreadable=True)
            inner = self._json(replace(found, raw=self.bind(parsed), stored=JSON), domain)
            broken = f"({inner.raw} is null and {raw} is not null)"
            return replace(
                inner, shown=raw, absent=f"({inner.absent} and not {broken})", wrong=f"({broken} or {inner.wrong})"
            )
        if kind == "integer":
            # Beside decimal commas, 1,000 and 1.000 may both be a thousand.
            zeros = "0*" if marks == "." else "(?:00?|0000+)"
            spelt = f" *([+-]?[0-9]{{1,40}})(?:[{marks}]{zeros})? *"
            others = f"when {sql.matches(raw, spelt)} then {sql.group(raw, spelt, 1)}"
            found = replace(found, value=self._integer(raw, others, domain))
        elif kind == "number":
            spelt = f"[+-]?(?:[0-9]+(?:[{marks}][0-9]*)?|[{marks}][0-9]+){_EXPONENT}?"
            text = self._fitting(raw, spelt, bare)
            found = self._number(found, text if marks == "." else self.bind(f"replace({text}, ',', '.')"), domain)
        elif kind == "boolean":
            cases = f"when {raw} = 'true' then true when {raw} = 'false' then false"
            cases += f" when lower({bare}) in ({_TRUE}) then true when lower({bare}) in ({_FALSE}) then false"
            found = replace(found, value=self.bind(f"case {cases} end"))
        witness = found.value
        if kind in MOMENTS:
            spelt = f"{DATE}|{MOMENTS['timestamp']}" if loose else MOMENTS[kind]
            other = bare
            # BigQuery and Ruby write UTC by its name. Snowflake and SQL Server put a space before an offset.
            for written, meant in () if domain.layout else ((" UTC", "Z"), (" Z", "Z"), (" +", "+"), (" -", "-")):
                other = f"replace({other}, '{written}', '{meant}')"
            found, witness = self._moment(found, raw, domain, spelt, other)
        blank = f"coalesce({bare}, '') = ''" if found.stored.kind == "cell" else f"{raw} is null"
        return replace(
            found,
            absent=f"case when {witness} is null then {blank} else false end",
            wrong=f"case when {witness} is null then not ({blank}) else false end",
        )

    def _fitting(self, text: str, regex: str, other: str = "") -> str:
        cases = (f"when {self.sql.matches(one, regex)} then {one}" for one in (text, other) if one)
        return self.bind(f"case {' '.join(cases)} end")

    def _integer(self, text: str, others: str, domain: Domain) -> str:
        """`others` are the cases for what is written otherwise than as plain digits."""
        low, high = domain.width or _INT64
        digits = f"case when {self.sql.matches(text, '[+-]?[0-9]{1,40}')} then {text} {others} end"
        value = self.sql.to_integer(digits, wide=low < _INT64[0] or high > _INT64[1])
        value = self.bind(self.sql.plain_integer(text, value, self.bind))
        return self.bind(f"case when {self._within(value, low, high)} then {value} end")

    def _unrounded(self, number: str, domain: Domain) -> str:
        """DuckDB's JSON parser rounds to a double. The digits come from the row's text, where they agree with it."""
        sql, number = self.sql, self.bind(number)
        if not (self.record and sql.keeps_json and _is_long(domain)):
            return number
        text = self.bind(sql.group(self.record, rf'"{re.escape(domain.name)}"\s*:\s*(-?[0-9][-+.0-9eE]*)', 1))
        return self.bind(f"case when {sql.to_double(text)} = {sql.to_double(number)} then {text} else {number} end")

    def _number(self, found: Value, text: str, domain: Domain) -> Value:
        sql, double = self.sql, self.bind(self.sql.to_double(text))
        is_finite = sql.is_finite(double, "float")
        value = self.bind(f"case when {is_finite} then {double} end") if is_finite else double
        # Long numbers that differ in their last digit are one double.
        digits, short = significant(sql, text), sql.as_text(value)
        is_short = f"length({text}) <= {DOUBLE_DIGITS} or length({digits}) <= {DOUBLE_DIGITS}"
        exact = f"case when {is_short} then {short} else {short} || ' ' || {digits} end"
        found = replace(found, value=value, exact=self.bind(exact))
        if domain.digits and _is_long(domain):
            precise = self.bind(sql.to_decimal(text, *domain.digits)) if domain.digits[0] <= 38 else ""
            return replace(found, written=text, precise=precise)
        return found

    def _moment(self, found: Value, text: str, domain: Domain, regex: str, other: str = "") -> tuple[Value, str]:
        """With its text in ISO 8601, which is null unless it is well formed."""
        if domain.layout:
            layout = layout_of(domain.layout, found.kind)
            if layout is None:
                raise Blind(f"its format `{domain.layout}` is not a {found.kind} in letters such as dd/MM/yyyy HH:mm")
            iso = moments.as_iso(self.sql, other or text, layout, found.kind, self.bind)
            # A workbook's dates are in no format.
            text, other = iso, text if found.stored == WORKBOOK else ""
        text = self._fitting(text, regex, other)
        naive = "" if found.kind == "date" else f"not {moments.has_offset(self.sql, text)}"
        return replace(self._timed(found, text), naive=naive), text

    def among(self, found: Value, listed: Sequence[Any]) -> str:
        """Whether a value that has its type is one of these."""
        sql, kind = self.sql, found.kind
        if kind == "any":
            typed = [
                (self.read(found.raw, JSON, Domain(_UNNAMED, as_kind)), [one for one in listed if type(one) in types])
                for as_kind, types in _JSON_TYPES
            ]
            tests = [f"coalesce({self.among(value, some)}, false)" for value, some in typed if some]
            if sum(len(some) for _, some in typed) < len(listed):
                raise Blind("it lists values that are arrays or objects")
            return f"case when not {found.absent} then {' or '.join(tests) or 'false'} end"
        if kind in ("array", "object"):
            raise Blind(f"values are listed for an {kind}")
        words = [str(one).lower() if isinstance(one, bool) else str(one) for one in listed]
        if kind == "string":
            literals = list(map(sql.text, words))
        elif kind == "boolean":
            literals = [word.lower() for word in words if word.lower() in ("true", "false")]
        elif kind in MOMENTS:
            fitting = [word for word in words if re.match(r"\d", word)]
            literals = [sql.number(moments.literal(word, kind, found.zone)) for word in fitting]
        else:
            literals = [self.number(found, one) for one in map(_decimal, words) if one is not None]
        return found.holds(f"in ({', '.join(literals)})") if literals else f"({found.value} <> {found.value})"

    def number(self, found: Value, value: Any) -> str:
        if found.stored.kind == "decimal" or found.precise:
            return self.sql.decimal(value)
        return self.sql.number(value, single=(found.stored.kind, found.stored.size) == ("float", 32))

    def native(self, found: Value) -> str:
        """As a contract's own SQL expects it."""
        if found.stored.kind not in ("cell", "json") or found.kind in ("any", "array", "object"):
            return found.raw
        if found.kind == "time":
            return self.sql.json_string(found.raw) if found.stored.kind == "json" else found.raw
        if found.kind in MOMENTS:
            return self.sql.from_moment(found.value, "date" if found.kind == "date" else "timestamptz")
        return found.precise or found.value


def significant(sql: Dialect, number: str) -> str:
    """The digits of a number in text, without the zeros around them."""
    digits = f"replace({number}, '.', '')"
    return f"coalesce({sql.group(digits, '^[+-]?0*([0-9]*[1-9])', 1)}, '')"


def _is_long(domain: Domain) -> bool:
    return bool(domain.digits and domain.digits[0] > DOUBLE_DIGITS)


def _decimal(text: str) -> Decimal | None:
    try:
        return number if (number := Decimal(text)).is_finite() else None
    except InvalidOperation:
        return None


_JSON_TYPES: tuple[tuple[Any, tuple[type, ...]], ...] = (
    ("string", (str,)),
    ("number", (int, float)),
    ("boolean", (bool,)),
)
_UNNAMED = Property()
