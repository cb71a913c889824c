"""What functions and operators return, and which types they cannot take."""

from collections.abc import Sequence
from functools import lru_cache

from downwind.model import types
from downwind.model.dialects import DIALECTS, Dialect
from downwind.model.types import UNKNOWN, Type
from downwind.sql.resolve.values import Value


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


COMPARISONS = _ops("eq neq gt gte lt lte nullsafeeq nullsafeneq in between nullif")
#: The result is the first argument itself, or one of its elements, so it has the same keys.
PASSES_FIRST = _ops(
    "min max anyvalue first last firstvalue lastvalue lag lead nthvalue argmax argmin ignorenulls respectnulls "
    "distinct desc nullif mode arrayconcatagg arrayreverse sortarray arraydistinct arraycompact arrayfilter any all"
)
#: The same document in another form.
RECODES = _ops(
    "parsejson to_json to_jsonb row_to_json jsonformat tovariant to_variant json_unquote jsonb_strip_nulls "
    "json_strip_nulls jsonstripnulls json jsonb fromjson to_object as_object"
)
COLLECTS = _ops("arrayagg arrayuniqueagg list json_agg jsonb_agg jsonarrayagg json_group_array array")
ELEMENTS = _ops("element explode explodeouter unnest arrayfirst arraylast json_array_elements jsonb_array_elements")
CHOOSES = _ops("coalesce greatest least")

_ARITHMETIC = _ops("add sub mul div intdiv mod neg safedivide")
_NUMERIC = _ops("sum avg round abs floor ceil ln log exp sqrt pow stddev stddevpop stddevsamp variance variancepop")
_TEXTUAL = _ops(
    "lower upper trim substring length like ilike regexplike regexpilike regexpreplace regexpextract split splitpart "
    "left right replace startswith endswith initcap pad strposition"
)
_TEMPORAL = _ops(
    "datetrunc timestamptrunc datetimetrunc extract year month day quarter week hour minute dayofweek dateadd datesub "
    "timestampadd timestampsub datediff timestampdiff datetimediff attimezone lastday age"
)
_LOGICAL = _ops("and or not logicaland logicalor countif")
#: Operators, and the commonest functions. None of them hides a value.
TRANSPARENT = COMPARISONS | _ARITHMETIC | CHOOSES | _ops("and or not dpipe concat lower upper trim sum avg abs")
_RESULTS = {
    **dict.fromkeys((COMPARISONS - {"nullif"}) | _ops("and or not is like ilike regexplike contains"), types.BOOLEAN),
    **dict.fromkeys(_ops("logicaland logicalor startswith endswith arraycontains"), types.BOOLEAN),
    **dict.fromkeys(_ops("count countif rownumber rank denserank ntile approxdistinct length"), types.BIGINT),
    **dict.fromkeys(_ops("strposition arraysize year month day quarter week hour minute dayofweek"), types.BIGINT),
    **dict.fromkeys(
        _ops("avg ln log exp sqrt pow stddev stddevpop stddevsamp variance variancepop rand"), types.DOUBLE
    ),
    **dict.fromkeys(_ops("lower upper trim substring regexpreplace regexpextract splitpart left right"), types.TEXT),
    **dict.fromkeys(_ops("replace initcap pad concat concatws groupconcat md5 tochar timetostr lowerhex"), types.TEXT),
    **dict.fromkeys(_ops("currentdate date tsordstodate strtodate datefromparts lastday"), types.DATE),
    **dict.fromkeys(_ops("strtotime unixtotime timestamp datetime timestampfromparts"), types.TIMESTAMP),
    "currenttimestamp": types.TIMESTAMPTZ,
    "interval": types.INTERVAL,
    "extract": types.DECIMAL,
    "split": types.array_of(types.TEXT),
}
#: No file defines a routine of one of these names.
BUILT_IN = TRANSPARENT | PASSES_FIRST | _NUMERIC | _ops("count length rownumber datetrunc timestamptrunc substring")
_KEEPS_TYPE = _ops("round abs floor ceil neg dateadd datesub timestampadd timestampsub datetrunc timestamptrunc")
_CASTS = {
    "number": {"number", "text", "boolean", "json", "interval", "binary"},
    "moment": {"moment", "text", "time", "json"},
    "uuid": {"uuid", "text", "binary", "json"},
    "boolean": {"boolean", "number", "text", "json"},
    "array": {"array", "text", "json"},
    "struct": {"struct", "text", "json", "map"},
}


def result_type(op: str, args: Sequence[Value]) -> Type:
    if op in _RESULTS:
        return _RESULTS[op]
    first = args[0].type if args else UNKNOWN
    if op in _KEEPS_TYPE and first.family in ("number", "moment"):
        return first
    if op == "sum" and first.family == "number":
        return {"integer": types.BIGINT, "decimal": types.DECIMAL}.get(first.kind, types.DOUBLE)
    if op in _ARITHMETIC and all(arg.type.family == "number" for arg in args):
        widest = common_type(args)
        return types.DECIMAL if widest.kind == "decimal" or (op == "div" and widest.kind == "integer") else widest
    if op in ("add", "sub") and first.family == "moment" and all(arg.type.kind == "interval" for arg in args[1:]):
        return types.TIMESTAMP if first.kind == "date" else first
    if op == "dpipe" and all(arg.type.known for arg in args):
        return first if first.kind in ("array", "json") else types.TEXT
    return UNKNOWN


def common_type(values: Sequence[Value]) -> Type:
    """The type of a value that may be any of these. A null or a quoted literal takes the type of the others."""
    typed = [value.type for value in values if not _adapts(value)] or [value.type for value in values]
    result = typed[0] if typed else UNKNOWN
    for other in typed[1:]:
        if not other.known or other.family != result.family:
            return UNKNOWN
        if not result.holds(other):
            result = other if other.holds(result) else Type(result.kind, result.kind)
    return result


def _adapts(value: Value) -> bool:
    return value.literal is not None and value.type.kind in ("unknown", "text")


def refused(op: str, args: Sequence[Value], dialect: Dialect) -> str:
    """Why the operation cannot take these arguments, or nothing if it can.

    This errs towards refusing: it is only believed when a change of type turns its answer from yes to no.
    """
    if not args or not any(arg.type.known and arg.literal is None for arg in args):
        return ""
    if (
        op in ("eq", "neq", "in")
        and dialect.name == "duckdb"
        and any(arg.type.kind == "text" and not _adapts(arg) for arg in args)
    ):
        return ""  # DuckDB casts text to test it for equality
    if op in COMPARISONS or op in CHOOSES:
        return mismatch(args, dialect, "compares" if op in COMPARISONS else "mixes")
    if op in _ARITHMETIC:
        allowed = {"number", "interval", "json", *(("moment", "time") if op in ("add", "sub") else ())}
        if op == "add" and dialect.name == "tsql" and all(arg.type.kind in ("text", "unknown") for arg in args):
            return ""
        odd = [arg for arg in args if not _adapts(arg)]
        if op == "add" and sum(arg.type.family == "moment" for arg in odd) > 1:
            return "adds two points in time"
        return _outside(odd, allowed, "does arithmetic on", dialect)
    if op in _NUMERIC:
        flags = ("boolean",) if op == "sum" and (dialect.coerces or dialect.name in ("duckdb", "clickhouse")) else ()
        return _outside(args[:1], {"number", "interval", "json", *flags}, f"takes `{op}` of", dialect)
    if op in _TEXTUAL and not dialect.coerces:
        lists = ("array",) if op == "length" else ()
        return _outside(args[:1], {"text", "binary", *lists}, "applies a text function to", dialect)
    if op in _TEMPORAL:
        loose = ("text", "json") if dialect.coerces else ()
        dates = [arg for arg in args[:1] if not _adapts(arg)]
        return _outside(dates, {"moment", "time", "interval", *loose}, "applies a date function to", dialect)
    if op in _LOGICAL or op == "condition":
        truthy = ("number",) if dialect.coerces or dialect.name in ("duckdb", "clickhouse") else ()
        return _outside(args, {"boolean", "json", *truthy}, "tests the truth of", dialect)
    return ""


def _outside(args: Sequence[Value], families: set[str], doing: str, dialect: Dialect) -> str:
    if dialect.name == "mysql":
        families = families | ({"boolean"} if "number" in families else set())
    odd = next((arg for arg in args if arg.type.known and arg.type.family not in families), None)
    return f"{doing} {odd.type}" if odd else ""


def mismatch(values: Sequence[Value], dialect: Dialect, doing: str) -> str:
    """Why these values cannot stand in one comparison or one column."""
    typed = [value for value in values if value.type.known and not _adapts(value)]
    if not typed:
        return ""
    first = typed[0].type
    for other in (value.type for value in typed[1:]):
        if not _mixes(first, other, dialect, doing):
            return f"{doing} {first} and {other}"
    for value in values:
        if _adapts(value) and value.type.known and not _literal_fits(value.literal or "", first):
            return f"{doing} {first} and '{value.literal}'"
    return ""


def _mixes(one: Type, other: Type, dialect: Dialect, doing: str) -> bool:
    families = {one.family, other.family}
    if len(families) == 1 or "array" in families or (dialect.name == "snowflake" and "json" in families):
        return True
    if families == {"boolean", "number"}:
        return dialect.coerces or dialect.name in ("duckdb", "clickhouse")
    if "text" in families:
        # Any value can be written as text, but text compared with a number or date must convert, row by row.
        stringifies = dialect.coerces or dialect.name == "duckdb"
        return (stringifies and doing == "unites") or (stringifies and families & {"uuid", "json"} != set())
    return False


def _literal_fits(text: str, kind: Type) -> bool:
    if "dw__hole" in text:
        return True
    if kind.family == "number":
        return text.lstrip("+-").replace(".", "", 1).isdigit()
    if kind.family == "moment":
        return any(character.isdigit() for character in text) or text.lower() in ("now", "today", "infinity", "epoch")
    if kind.kind == "boolean":
        return text.lower() in ("t", "f", "true", "false", "0", "1", "y", "n", "yes", "no", "on", "off")
    return len(text.replace("-", "")) == 32 if kind.kind == "uuid" else True


def cast_refused(source: Type, target: Type) -> str:
    if not source.known or not target.known or source.family == target.family:
        return ""
    return "" if target.family in _CASTS.get(source.family, {target.family}) else f"casts {source} to {target}"


def write_refused(value: Value, column: Type, dialect: Dialect) -> str:
    source = value.type
    if not source.known or not column.known or dialect.name == "sqlite":
        return ""
    if value.literal is not None and source.kind == "text":
        too_long = column.kind == "text" and column.size is not None and len(value.literal) > column.size
        return f"puts '{value.literal}' into {column}" if too_long or not _literal_fits(value.literal, column) else ""
    if source.family == column.family:
        fits = (
            value.literal is not None
            or column.holds(source)
            or (source.kind, column.kind) == ("timestamptz", "timestamp")
        )
    else:
        as_text = column.kind == "text" and dialect.name not in ("bigquery", "trino")
        fits = as_text or ({source.family, column.family} == {"boolean", "number"} and dialect.coerces)
    return "" if fits else f"puts {source} into {column}"


#: One type of each family that a change of type is judged by.
SAMPLES = (types.INTEGER, types.TEXT, types.TIMESTAMP, types.BOOLEAN, types.UUID)
PICKY = COMPARISONS | _ARITHMETIC | _NUMERIC | _TEXTUAL | _TEMPORAL | _LOGICAL


@lru_cache(maxsize=4096)
def families_taken(op: str, position: int, args: tuple[tuple[Type, str | None], ...], dialect: str) -> tuple[str, ...]:
    """What an argument of unknown type may be, beside others of these types and literals. Empty for anything."""
    given = [Value(type=kind, literal=literal) for kind, literal in args]
    tried = ((one, [*given[:position], Value(type=one), *given[position + 1 :]]) for one in SAMPLES)
    taken = tuple(one.family for one, values in tried if not refused(op, values, DIALECTS[dialect]))
    return taken if len(taken) < len(SAMPLES) else ()
