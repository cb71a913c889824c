"""Dates and times, in Python and in SQL, as microseconds since 1970 in UTC. A time of day is seconds since midnight."""

from datetime import UTC, datetime, time, timedelta, tzinfo

from downwind.contracts.layouts import MONTHS, Layout
from downwind.engines.dialect import Bind, Dialect
from downwind.quality.checks.query import Blind

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def moment_at(count: float) -> datetime:
    return _EPOCH + timedelta(microseconds=int(count))


def written(count: float) -> str:
    return f"{moment_at(count):%Y-%m-%d %H:%M:%S} UTC"


def duration(count: float) -> str:
    """In the largest unit that shows it well."""
    units = (("d", DAY, 2), ("h", 3600 * SECOND, 2), ("min", 60 * SECOND, 2), ("s", SECOND, 0))
    name, size = next((name, size) for name, size, least in units if abs(count) >= size * least)
    return f"{round(float(count) / size, 1):,g} {name}"


def zone_of(name: str) -> tzinfo:
    if name.upper() in ("", "UTC", "ETC/UTC", "Z"):
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Blind(f"`{name}` is not a time zone, such as Europe/Paris") from None


def literal(text: object, kind: str, zone: str) -> float:
    """A bound or a listed value."""
    try:
        if kind == "time":
            clock = time.fromisoformat(str(text).upper())
            return clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / SECOND
        moment = datetime.fromisoformat(str(text).upper())
    except ValueError:
        raise Blind(f"`{text}` is not a {kind} in ISO 8601") from None
    return micros(moment.replace(tzinfo=moment.tzinfo or (UTC if kind == "date" else zone_of(zone))))


def has_offset(sql: Dialect, text: str) -> str:
    """Of a time that is well formed."""
    usual = f"{sql.ends_with(text, 'Z')} or position('+' in {text}) > 0"
    return f"case when {usual} then true else {sql.search(text, ':.*[z+-]')} end"


def from_text(sql: Dialect, text: str, kind: str, zone: str) -> str:
    """`text` is well formed, or null."""
    if kind == "time":
        seconds = sql.to_double(f"nullif({sql.group(text, '^..:..:([0-9.]+)', 1)}, '')")
        hours, minutes = (sql.to_integer(f"substr({text}, {at}, 2)", wide=False) for at in (1, 4))
        return f"({hours} * 3600 + {minutes} * 60 + coalesce({seconds}, 0))"
    if kind == "date":
        return sql.moment(sql.to_time(f"substr({text}, 1, 10)", "date"), "date")
    if not sql.parses_times:
        return _by_parts(sql, text, zone)
    zoned = sql.moment(sql.to_time(text, "timestamptz"), "timestamptz")
    capitals = sql.moment(sql.to_time(f"upper({text})", "timestamptz"), "timestamptz")
    naive = from_stored(sql, sql.to_time(f"upper({text})", "timestamp"), "timestamp", zone)
    return f"case when {has_offset(sql, text)} then coalesce({zoned}, {capitals}) else {naive} end"


def _by_parts(sql: Dialect, text: str, zone: str) -> str:
    """For an engine that reads only some of the ways to write a timestamp."""

    def number(digits: str) -> str:
        return f"coalesce({sql.to_integer(f'nullif({digits}, {EMPTY})', wide=False)}, 0)"

    def part(regex: str) -> str:
        return sql.group(text, regex, 1)

    clock = f"{number(f'substr({text}, 12, 2)')} * 3600 + {number(f'substr({text}, 15, 2)')} * 60"
    fraction = number(f"substr({part('[.]([0-9]+)')} || '000000', 1, 6)")
    day = sql.moment(sql.to_time(f"substr({text}, 1, 10)", "date"), "date")
    local = f"({day} + ({clock} + {number(part('^.{16}:([0-9]{2})'))}) * {SECOND} + {fraction})"
    minutes = f"{number(part(':.*[+-]([0-9]{2})'))} * 60 + {number(part(':.*[+-][0-9]{2}:?([0-9]{2})'))}"
    zoned = f"({local} - ({minutes}) * case when {sql.search(text, ':.*-')} then -60 else 60 end * {SECOND})"
    if zone_of(zone) is UTC:
        return zoned
    naive = from_stored(sql, sql.from_moment(local, "timestamp"), "timestamp", zone)
    return f"case when {has_offset(sql, text)} then {zoned} else {naive} end"


def from_stored(sql: Dialect, value: str, kind: str, zone: str) -> str:
    if kind == "timestamp" and zone_of(zone) is not UTC:
        return sql.moment(sql.in_zone(value, zone), "timestamptz")
    return sql.moment(value, kind)


def as_iso(sql: Dialect, text: str, layout: Layout, kind: str, bind: Bind) -> str:
    """What `layouts.to_iso` does, in SQL."""
    fitting = bind(f"case when {sql.matches(text, layout.regex)} then {text} end")
    part = {name: sql.group(fitting, f"^{layout.regex}$", group) for name, group in layout.groups.items()}
    if name := part.get("month name"):
        months = " ".join(f"when '{month}' then '{at}'" for at, month in enumerate(MONTHS, 1))
        part["month"] = f"case lower(substr({name}, 1, 3)) {months} else '0' end"
    if half := part.get("half"):
        hour = sql.to_integer(part.get("hour", "'0'"), wide=False)
        part["hour"] = sql.as_text(f"{hour} % 12 + case when lower({half}) = 'pm' then 12 else 0 end")
    two = {key: f"lpad({part.get(key, ZERO)}, 2, '0')" for key in ("month", "day", "hour", "minute", "second")}
    year = part.get("year") or f"'20' || {part.get('short year')}"
    date = f"{year} || '-' || {two['month']} || '-' || {two['day']}"
    clock = f"{two['hour']} || ':' || {two['minute']} || ':' || {two['second']} || '.' || {part.get('fraction', ZERO)}"
    clock += f" || {part['offset']}" if "offset" in part else ""
    return bind({"date": date, "time": clock}.get(kind, f"{date} || 'T' || {clock}"))


ZERO, EMPTY = "'0'", "''"
