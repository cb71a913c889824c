"""The values that a property allows. `downwind test` and `Contract.validate` both judge by this, so that they agree.

- A value of another type breaks `type`, and no other rule. Null is judged only by `required`.
- `true` is no number, and "1" is none in JSON. 12.0 is an integer. NaN and infinity are no numbers.
- An integer fits 64 bits, unless its `format` or physical type says otherwise. In JSON, a number that is written
  with neither point nor exponent lies within WIRE_INTEGERS.
- A number fits the precision and scale of its physical type, with zeros at its end left out.
- No text in JSON holds NUL. Lengths count code points.
- A format matches the whole text. A `pattern` is ECMA-262's: it may match anywhere, and `$` is the very end.
- In JSON a timestamp has an offset, unless the contract says that it has none. Elsewhere it needs one only if the
  contract says so. A time with no offset is in `zone`.

Every regular expression here means the same in RE2, Rust, PostgreSQL, Java and Python.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from downwind.contracts.lower import kind_of
from downwind.contracts.model import Property, is_number, is_whole
from downwind.model.types import sql_type

Kind = Literal["any", "string", "integer", "number", "boolean", "date", "time", "timestamp", "array", "object"]

WIRE_INTEGERS = (-(2**63), 2**64 - 1)
#: A quotient that is this near to a whole number counts as one, since 0.3 / 0.1 is not 3 in binary.
MULTIPLE_TOLERANCE = 1e-9
#: A large quotient may be off by this share of itself as well.
MULTIPLE_DRIFT = 1e-15
BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}

_LEAP = "(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)"
_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_DAY = "(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
#: A day that the calendar has.
DATE = f"(?:{_YEAR}-{_DAY}|{_LEAP}-02-29)"
CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{1,9})?)?"
OFFSET = "(?:[Zz]|[+-](?:0[0-9]|1[0-5])(?::?[0-5][0-9])?)"
#: What each kind of time looks like as text. Whether it needs its OFFSET is a rule of its own.
MOMENTS = {"date": DATE, "time": f"{CLOCK}{OFFSET}?", "timestamp": f"{DATE}[Tt ]{CLOCK}{OFFSET}?"}

_HEX = "[0-9a-fA-F]"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = f"{_OCTET}(?:[.]{_OCTET}){{3}}"
_LABEL = "[0-9A-Za-z](?:[0-9A-Za-z-]{0,61}[0-9A-Za-z])?"
_ATOM = "[0-9A-Za-z!#$%&'*+/=?^_`{|}~-]+"
_URI_PART = f"(?:[0-9A-Za-z._~!$&'()*+,;=:@/?\\[\\]-]|%{_HEX}{{2}})*"
_PERIOD = "(?:[0-9]+H(?:[0-9]+M)?(?:{0})?|[0-9]+M(?:{0})?|{0})".format("[0-9]+(?:[.][0-9]+)?S")


def _ipv6() -> str:
    """Eight groups, or fewer around one `::`. An IPv4 address may stand for the last two."""
    group = f"{_HEX}{{1,4}}"
    forms = [f"(?:{group}:){{6}}(?:{group}:{group}|{_IPV4})"]
    for before in range(8):
        room = 7 - before
        tails = [f"{group}(?::{group}){{0,{room - 1}}}"] * (room > 0)
        tails += [f"(?:{group}:){{0,{room - 2}}}{_IPV4}"] * (room > 1)
        head = f"(?:{group}:){{{before}}}:" if before else "::"
        forms.append(head + (f"(?:{'|'.join(tails)})?" if tails else ""))
    return f"(?:{'|'.join(forms)})"


#: The `format`s of a string.
FORMATS = {
    "uuid": f"{_HEX}{{8}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{12}}",
    "email": f"{_ATOM}(?:[.]{_ATOM})*@{_LABEL}(?:[.]{_LABEL})*",
    "uri": f"[A-Za-z][0-9A-Za-z+.-]*:{_URI_PART}(?:#{_URI_PART})?",
    "hostname": f"{_LABEL}(?:[.]{_LABEL})*",
    "ipv4": _IPV4,
    "ipv6": _ipv6(),
    "date": DATE,
    "time": f"{CLOCK}{OFFSET}",
    "date-time": f"{DATE}[Tt ]{CLOCK}{OFFSET}",
    "duration": "P(?:[0-9]+W|(?:[0-9]+Y(?:[0-9]+M)?(?:[0-9]+D)?|[0-9]+M(?:[0-9]+D)?|[0-9]+D)"
    f"(?:T{_PERIOD})?|T{_PERIOD})",
    "byte": "(?:[0-9A-Za-z+/]{4})*(?:[0-9A-Za-z+/]{2}==|[0-9A-Za-z+/]{3}=)?",
}
_SAME_FORMAT = {"url": "uri", "guid": "uuid", "datetime": "date-time", "base64": "byte", "password": "", "binary": ""}
_KINDS: dict[str, Kind] = {
    "string": "string", "text": "string", "uuid": "string", "binary": "string", "interval": "string",
    "integer": "integer", "number": "number", "decimal": "number", "float": "number", "boolean": "boolean",
    "date": "date", "time": "time", "timestamp": "timestamp", "timestamptz": "timestamp",
    "array": "array", "vector": "array", "object": "object", "struct": "object", "map": "object",
}  # fmt: skip
# `int` has 64 bits or more in BigQuery, Snowflake, SQLite and Oracle.
_INT_IS_32 = "postgres postgresql redshift mysql mariadb sqlserver tsql synapse trino clickhouse databricks".split()
_UNTYPED = ("local", "s3", "azure", "sftp", "kafka", "kinesis", "pubsub", "api", "custom")
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_ISO_LAYOUT = re.compile(r"(yyyy-mm-dd)?([t ]?hh(24)?:m[mi](:ss(\.[sf]+)?)?([xz]+)?)?|date-?time|date|time|iso.*|rfc.*")


class Domain(Struct, frozen=True):
    """What one property asks of a value. `source.options` still has each rule under its ODCS key."""

    source: Property
    kind: Kind = "any"
    #: Present and not null.
    required: bool = False
    #: Without null. Empty for any.
    enum: tuple[Any, ...] = ()
    pattern: str = ""
    #: Of a string. One that FORMATS lacks cannot be checked.
    format: str = ""
    #: The least and most characters, items or keys.
    least: int | None = None
    most: int | None = None
    #: By the keys of BOUNDS: numbers, or ISO text for a date or time.
    bounds: dict[str, Any] = {}
    #: The least and the greatest integer that its type holds.
    width: tuple[int, int] | None = None
    multiple_of: float | None = None
    #: The precision and the scale of a physical type such as `decimal(10, 2)`.
    digits: tuple[int, int] | None = None
    #: Whether a time has its offset. None if the contract does not say.
    offset: bool | None = None
    #: `defaultTimezone`.
    zone: str = ""
    #: How a date or time is written, in the letters of Java's DateTimeFormatter. Empty for ISO 8601.
    layout: str = ""
    unique_items: bool = False
    #: The declared keys of an object.
    members: "tuple[Domain, ...]" = ()
    #: Each item of an array, or each value of a map.
    element: "Domain | None" = None
    #: Each key of a map.
    key: "Domain | None" = None

    @property
    def name(self) -> str:
        return self.source.column

    def needs_offset(self, *, in_json: bool) -> bool:
        return (in_json and self.kind == "timestamp" and not self.layout) if self.offset is None else self.offset


def domain_of(one: Property, *, required: bool = False, engines: Sequence[str] = ()) -> Domain:
    """`engines` are the types of the contract's servers."""
    inner = partial(domain_of, engines=engines)
    kind, options, stored = _KINDS.get(kind_of(one), "any"), one.options, sql_type(one.physical_type)
    found: dict[str, Any] = {"enum": tuple(value for value in one.enum if value is not None)}
    if size := _SIZES.get(kind):
        for name, key in (("least", f"min{size}"), ("most", f"max{size}")):
            count: Any = options.get(key, options.get("dimensions") if kind == "array" else None)
            found[name] = int(count) if is_whole(count) else None
    if kind in ("string", "any"):
        stated = str(options.get("format") or ("uuid" if stored.kind == "uuid" else "")).lower()
        found["format"] = _SAME_FORMAT.get(stated, stated)
        found["pattern"] = options["pattern"] if isinstance(options.get("pattern"), str) else ""
        if kind == "string" and stored.kind == "text" and found["most"] is None:
            found["most"] = stored.size
    elif kind in ("integer", "number"):
        found["bounds"] = {key: options[key] for key in BOUNDS if is_number(options.get(key))}
        found["width"] = _width(one, engines) if kind == "integer" else None
        step = options.get("multipleOf")
        found["multiple_of"] = step if step and is_number(step) else None
        if stored.kind == "decimal" and stored.size and (stored.scale or 0) <= stored.size <= 300:
            found["digits"] = (stored.size, stored.scale or 0)
    elif kind in MOMENTS:
        found |= _moment(one, kind)
    elif kind == "array":
        spelt = "float8" if one.logical_type == "vector" else stored.element.text if stored.element else ""
        items = one.items or (Property(physical_type=spelt, line=one.line) if spelt else None)
        # Few contracts say `required` of an item, and fewer mean that a list may hold nulls.
        found["element"] = items and inner(items, required="required" not in items.lines)
        found["unique_items"] = options.get("uniqueItems") is True
    elif kind == "object":
        listed = options["required"] if isinstance(options.get("required"), list) else []
        declared = {name for child in one.properties for name in (child.name, child.column)}
        children = (*one.properties, *(Property(str(name), line=one.line) for name in listed if name not in declared))
        found["members"] = tuple(inner(child, required=child.name in listed) for child in children)
        found["element"] = one.map_value and inner(one.map_value)
        found["key"] = one.map_key and inner(one.map_key)
    return Domain(one, kind, required or not one.nullable, **found)


def is_multiple(value: float, step: float) -> bool:
    if isinstance(value, int) and step % 1 == 0:
        return value % int(step) == 0
    quotient = value / step
    return (
        abs(quotient) >= 2**53 or abs(quotient - round(quotient)) <= MULTIPLE_TOLERANCE + abs(quotient) * MULTIPLE_DRIFT
    )


def fits_digits(value: float, precision: int, scale: int) -> bool:
    """Beyond 15 digits, the greatest value that fits is the same double as the least that does not."""
    limit = 10 ** (precision - scale)
    is_within = abs(value) <= float(limit) if isinstance(value, float) and precision > 15 else abs(value) < limit
    return is_within and (isinstance(value, int) or is_multiple(value, float(f"1e-{scale}")))


def is_masked(label: str) -> bool:
    """Whether values with this classification are kept out of messages and samples."""
    return label.lower() not in ("", "none", "public", "internal")


def _width(one: Property, engines: Sequence[str]) -> tuple[int, int]:
    if re.fullmatch("[iu](8|16|32|64|128)", stated := str(one.options.get("format"))):
        return _span(int(stated[1:]), unsigned=stated[0] == "u")
    # Where the servers are of several engines, it may hold what any of them does.
    spans = [integer_range(one.physical_type, it) for it in [it for it in engines if it not in _UNTYPED] or [""]]
    return min(low for low, _ in spans), max(high for _, high in spans)


def integer_range(spelling: str, engine: str = "") -> tuple[int, int]:
    """The least and the greatest value of an integer type. `engine` is a server's type or a dialect."""
    stored = sql_type(spelling, engine)
    name = re.split(r"[ (]", stored.text)[0]
    if stored.kind == "decimal" and stored.size and 18 < stored.size - (stored.scale or 0) <= 38:
        return _span(128)  # Its digits are a rule of their own.
    if stored.kind != "integer" or not stored.size:
        return _span(128 if (stored.kind, engine) == ("decimal", "snowflake") else 64)
    if name in ("int", "integer") and stored.size == 32 and engine not in _INT_IS_32:
        return _span(64, unsigned="unsigned" in stored.text)
    is_byte = name == "tinyint" and engine in ("sqlserver", "tsql", "synapse", "fabric")
    bits = 24 if name == "mediumint" and engine in ("mysql", "mariadb") else stored.size
    return _span(bits, unsigned=is_byte or name[0] == "u" or "unsigned" in stored.text)


def _span(bits: int, *, unsigned: bool = False) -> tuple[int, int]:
    return (0, 2**bits - 1) if unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _moment(one: Property, kind: str) -> dict[str, Any]:
    options, stored = one.options, sql_type(one.physical_type).kind
    written = str(options.get("format") or "")
    zone = str(options.get("defaultTimezone") or one.custom.get("timezone") or "")
    offset = options.get("timezone")
    if not isinstance(offset, bool):
        without = zone or stored == "timestamp" or re.search("[sS]$", written)
        offset = True if stored == "timestamptz" else False if without else None
    return {
        "bounds": {key: str(options[key]) for key in BOUNDS if options.get(key) is not None},
        "offset": kind != "date" and offset,
        "zone": zone,
        "layout": "" if _ISO_LAYOUT.fullmatch(written.lower().replace("'", "")) else written,
    }
