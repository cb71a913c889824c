"""What a value of the right type must still meet: its enum, format, pattern, size, bounds and offset."""

from collections.abc import Callable, Iterator
from functools import partial

from downwind.contracts.values import BOUNDS, FORMATS, MOMENTS, MULTIPLE_DRIFT, MULTIPLE_TOLERANCE, Domain
from downwind.engines.dialect import Dialect
from downwind.engines.table import Stored
from downwind.model.patterns import portable
from downwind.model.text import plural
from downwind.model.types import sql_type
from downwind.quality.checks import moments
from downwind.quality.checks.check import Plan, Scope
from downwind.quality.checks.query import Blind
from downwind.quality.checks.reading import Reader, Value, significant

_ADVICE = "Fix the producer, or allow it in the contract."
_OUTSIDE = {">=": "is below", ">": "is not above", "<=": "is above", "<": "is not below"}
_SIZES = {"string": ("Length", "character"), "array": ("Items", "item"), "object": ("Properties", "key")}
#: Its name, the SQL for a value that meets it, and what a value does that does not.
Constraint = tuple[str, Callable[[], str], str]


def type_name(domain: Domain) -> str:
    if domain.width and domain.width != (-(2**63), 2**63 - 1):
        return f"an integer from {domain.width[0]:,} to {domain.width[1]:,}"
    return f"a{'n' * (domain.kind[0] in 'aio')} {domain.kind}" + (
        f" in the format {domain.layout}" if domain.layout else ""
    )


def plan_constraints(plan: Plan, scope: Scope, reader: Reader, found: Value, domain: Domain) -> None:
    line_of = domain.source.line_of
    for name, meets, what in _constraints(reader, found, domain):
        line = line_of(name, "logicalTypeOptions", "physicalType")
        try:
            plan.add_rows(scope, name, "data-invalid", line, f"not ({meets()})", found.shown, what, _ADVICE)
        except Blind as reason:
            plan.add_blind(scope.prefix + name, "semantics", scope.path, line, reason)
    if found.kind in ("time", "timestamp") and domain.needs_offset(in_json=found.stored.kind == "json"):
        advice = "Write it with its offset, as in 2030-01-31T09:00:00Z."
        advice += "" if domain.offset else " If it has none by design, state `defaultTimezone` or `timezone: false`."
        line = line_of("logicalTypeOptions", "physicalType", "logicalType")
        plan.add_rows(scope, "timezone", "data-invalid", line, found.naive, found.shown, "has no offset", advice)


def _constraints(reader: Reader, found: Value, domain: Domain) -> Iterator[Constraint]:
    sql, value = reader.sql, found.value
    if domain.enum:
        listed = ", ".join(map(str, domain.enum[:6])) + (", ..." if domain.enum[6:] else "")
        yield "enum", partial(reader.among, found, domain.enum), f"is none of {listed}"
    if domain.format and found.stored.kind not in ("binary", domain.format):
        yield "format", partial(_format, sql, found, domain.format), f"is not a valid {domain.format}"
    if domain.pattern:
        yield "pattern", partial(fits, sql, found, domain.pattern), f"does not match `{domain.pattern}`"
    for end, limit, operator, word in (("min", domain.least, ">=", "fewer"), ("max", domain.most, "<=", "more")):
        if limit is not None and found.kind in _SIZES:
            key, noun = _SIZES[found.kind]
            meets = f"{_size(sql, found)} {operator} {limit}"
            yield end + key, partial(str, meets), f"has {word} than {plural(limit, noun)}"
    for key, bound in domain.bounds.items():
        yield key, partial(_bound, reader, found, key, bound), f"{_OUTSIDE[BOUNDS[key]]} {bound}"
    if domain.multiple_of:
        yield (
            "multipleOf",
            partial(_multiple, sql, found, domain.multiple_of),
            f"is not a multiple of {domain.multiple_of}",
        )
    if domain.digits and not _holds_only(found.stored, *domain.digits):
        yield "precision", partial(_digits, sql, found, *domain.digits), f"does not fit {domain.source.physical_type}"
    if domain.unique_items:
        yield (
            "uniqueItems",
            lambda: f"not {sql.has_repeats(sql.comparable(value, found.stored.kind))}",
            "repeats an item",
        )


def as_text(sql: Dialect, found: Value) -> str:
    """What a pattern or a format is held against."""
    if found.kind in ("string", "any"):
        return found.value
    return sql.json_string(found.raw) if found.stored.kind == "json" else sql.as_text(found.raw)


def fits(sql: Dialect, found: Value, pattern: str) -> str:
    return sql.finds(as_text(sql, found), portable(pattern, sql.flavour))


def _format(sql: Dialect, found: Value, name: str) -> str:
    if name not in FORMATS:
        raise Blind(f"the format `{name}` is not one of {', '.join(FORMATS)}")
    return sql.matches(as_text(sql, found), FORMATS[name])


def _size(sql: Dialect, found: Value) -> str:
    value, stored = found.value, found.stored
    if found.kind == "string":
        return sql.byte_length(found.raw) if stored.kind == "binary" else f"length({value})"
    if stored.kind == "struct":
        size = " + ".join(
            f"case when {sql.member(value, name)} is null then 0 else 1 end" for name, _ in stored.members
        )
    else:
        size = sql.size(
            value if found.kind == "array" else (sql.json_keys if stored.kind == "json" else sql.map_keys)(value)
        )
    return f"case when {found.there} then {size} end"


def _bound(reader: Reader, found: Value, key: str, bound: object) -> str:
    limit = moments.literal(bound, found.kind, found.zone) if found.kind in MOMENTS else bound
    return found.holds(f"{BOUNDS[key]} {reader.number(found, limit)}")


def _holds_only(stored: Stored, precision: int, scale: int) -> bool:
    """Whether the column's own type already keeps every value within these."""
    own = sql_type(stored.text)
    if own.kind != "decimal" or own.size is None or own.scale is None:
        return False
    return own.scale <= scale and own.size - own.scale <= precision - scale


def _digits(sql: Dialect, found: Value, precision: int, scale: int) -> str:
    """What `values.fits_digits` does, in SQL."""
    value, limit = found.value, sql.number(10 ** (precision - scale))
    is_exact = found.stored.kind in ("decimal", "integer") or found.kind == "integer"
    if is_exact and found.stored.kind == "integer" and 10 ** (precision - scale) > 2 ** (found.stored.size or 128):
        return "true"
    within = (
        f"{value} between -{limit} and {limit}"
        if precision > 15 and not is_exact
        else f"{value} > -{limit} and {value} < {limit}"
    )
    if found.kind == "integer" or found.stored.kind == "integer":
        return within
    whole = f"round({value}, {scale}) = {value}" if is_exact else _multiple(sql, found, float(f"1e-{scale}"))
    if not found.written:
        return f"{within} and {whole}"
    # A program that prints a double may add noise in the 16th and 17th digits.
    plain = sql.matches(found.written, f"[+-]?0*[0-9]{{0,{precision - scale}}}(?:[.][0-9]{{0,{scale}}}0*)?")
    is_double = f"length({significant(sql, found.written)}) in (16, 17) or {sql.search(found.written, '[eE]')}"
    return f"{plain} or (({is_double}) and {within} and {whole})"


def _multiple(sql: Dialect, found: Value, step: float) -> str:
    """What `values.is_multiple` does, in SQL."""
    if found.stored.kind == "decimal" or (found.kind == "integer" and step % 1 == 0 and found.stored.kind != "float"):
        return f"{sql.remainder(found.value, sql.number(int(step)) if step % 1 == 0 else sql.decimal(step))} = 0"
    value = f"cast({found.value} as {sql.double_type})"
    quotient = f"({value} / cast('{step}' as {sql.double_type}))"
    drift = 1e-7 if (found.stored.kind, found.stored.size) == ("float", 32) else MULTIPLE_DRIFT
    near = f"abs({quotient} - round({quotient})) <= {MULTIPLE_TOLERANCE} + abs({quotient}) * {drift}"
    return f"case when abs({value}) >= {float(step) * 2**53:e} then true else {near} end"
