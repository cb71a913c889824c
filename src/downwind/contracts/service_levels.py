"""What an SLA promises, as a number that can be compared whatever its unit."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from downwind.contracts.model import Sla, is_number

_SHORT = {
    "ly": "latency", "freshness": "latency", "fy": "frequency", "av": "availability", "th": "throughput",
    "er": "errorrate", "re": "retention", "ga": "generalavailability", "es": "endofsupport", "el": "endoflife",
    "td": "timetodetect", "tn": "timetonotify", "tr": "timetorepair", "uptime": "availability",
}  # fmt: skip
_LOWER_IS_BETTER = (
    "latency frequency errorrate timetodetect timetonotify timetorepair generalavailability timeofavailability"
)
_HIGHER_IS_BETTER = "availability throughput retention endofsupport endoflife completeness"
_DAY = 86400.0
_SECONDS = {
    word: seconds
    for words, seconds in (
        ("ms milli millisecond", 0.001), ("s sec second", 1), ("m min minute", 60), ("h hr hour hourly", 3600),
        ("d day daily", _DAY), ("w wk week weekly", 7 * _DAY), ("mo month monthly", 365 * _DAY / 12),
        ("y yr year yearly", 365 * _DAY),
    )
    for word in words.split()
}  # fmt: skip
_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_ISO = re.compile(
    f"P(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}W)?(?:{_NUMBER}D)?(?:T(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?"
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::\d\d)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d))?")


@dataclass(frozen=True, slots=True)
class Amount:
    """Seconds, a percentage, a count each second, a moment or a time of day. Only like `measure`s compare."""

    number: float
    measure: str


def kind(sla: Sla) -> str:
    """Its `property` in lower case, with ODCS's short forms spelt out. `freshness` is `latency`."""
    name = re.sub(r"[-_ ]", "", sla.property).lower()
    return _SHORT.get(name, name)


def is_standard(sla: Sla) -> bool:
    return kind(sla) in f"{_LOWER_IS_BETTER} {_HIGHER_IS_BETTER}".split()


def describe(sla: Sla) -> str:
    return f"{sla.value} {sla.unit}".strip()


def percentile(sla: Sla) -> float:
    found = re.fullmatch(f"p?{_NUMBER}%?", str(sla.custom.get("percentile")))
    return float(found[1]) if found else 99


def amount(sla: Sla) -> Amount | None:
    """None for what is not a quantity, such as `business hours`."""
    text = re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", str(sla.value).strip())
    if is_number(sla.value):
        return _quantity(float(sla.value), sla.unit)
    if (found := _ISO.fullmatch(text.upper())) and any(found.groups()):
        units = ("y", "mo", "w", "d", "h", "m", "s")
        return Amount(sum(float(n or 0) * _SECONDS[u] for n, u in zip(found.groups(), units, strict=True)), "seconds")
    if found := _CLOCK.fullmatch(text):
        offset = (int(found[4]) * 60 + int(found[5])) * (1 if found[3] == "+" else -1) if found[3] else 0
        return Amount(int(found[1]) * 60 + int(found[2]) - offset, "clock")
    if found := re.fullmatch(rf"{_NUMBER} ?([A-Za-z%][A-Za-z/ ]*)?", text):
        return _quantity(float(found[1]), found[2] or sla.unit)
    if text.lower() in _SECONDS:
        return Amount(_SECONDS[text.lower()], "seconds")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return Amount(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), "moment")


def _quantity(number: float, unit: str) -> Amount:
    unit = unit.lower().strip()
    what, _, period = unit.replace(" per ", "/").partition("/")
    if seconds := _seconds(period):
        return Amount(number / seconds, f"{'rows' if what in ('events', 'records', 'messages') else what} a second")
    if seconds := _seconds(unit):
        return Amount(number * seconds, "seconds")
    return Amount(number, "" if unit in ("%", "percent", "percentage", "pct") else unit)


def _seconds(unit: str) -> float | None:
    return _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s"))


def compare(old: Sla, new: Sla) -> Literal["kept", "weaker", "unknown"]:
    """Whether whoever meets `new` meets `old` too."""
    then, now = amount(old), amount(new)
    if describe(old) == describe(new):
        return "kept"
    if then is None or now is None or then.measure != now.measure:
        return "unknown"
    if abs(then.number - now.number) <= 1e-12 * abs(then.number):
        return "kept"
    if not is_standard(old):
        return "unknown"
    return "kept" if (now.number < then.number) == (kind(old) in _LOWER_IS_BETTER.split()) else "weaker"
