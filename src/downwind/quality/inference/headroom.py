"""Service levels that the data has kept with room to spare."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from downwind.contracts.model import Sla
from downwind.quality.checks import moments
from downwind.quality.checks.levels import SKEW
from downwind.quality.checks.moments import DAY, SECOND
from downwind.quality.checks.query import ROWS
from downwind.quality.inference.personal import words_of
from downwind.quality.inference.profile import Node

_HOUR = 3600 * SECOND
_UNITS = {"s": SECOND, "min": 60 * SECOND, "h": _HOUR, "d": DAY}
_STEPS = [
    (value, unit)
    for unit, values in (
        ("s", (10, 30)),
        ("min", (1, 2, 5, 15, 30)),
        ("h", (1, 2, 4, 6, 12)),
        ("d", (1, 2, 4, 7, 14, 30, 90)),
    )
    for value in values
]
_ARRIVAL = re.compile(r"\b(ingest|load|receiv|arriv|insert|sync|import|etl)\w*")
_EVENT = re.compile(r"\b(event|occurred|created|placed|sent|timestamp|ts|time|day|date)\b")
_NOT_OF_THE_ROW = re.compile(r"\b(birth\w*|dob|born|expir\w*|due|valid|until|end\w*|deleted|cancel\w*|founded|next)\b")


def clock_of(nodes: Sequence[Node]) -> Node | None:
    """The field that says when a row happened."""
    times = [one for one in nodes if one.kind in ("timestamp", "date") and one.filled * 10 > one.holders * 9]
    times = [one for one in times if not _NOT_OF_THE_ROW.search(words_of(one.name)) and "," not in one.name]

    def rank(node: Node) -> tuple[bool, ...]:
        words = words_of(node.name)
        return bool(_ARRIVAL.search(words)), node.kind == "date", not _EVENT.search(words)

    return min(times, key=rank, default=None)


def service_levels(table: str, nodes: Sequence[Node], clock: Node | None, now: datetime) -> Iterator[Sla]:
    if clock and clock.found:
        yield from _pace(f"{table}.{clock.name}", clock, clock.found.value, moments.micros(now))
        arrivals = (one for one in nodes if one.kind == "timestamp" and _ARRIVAL.search(words_of(one.name)))
        if clock.kind == "timestamp" and (arrival := next((one for one in arrivals if one is not clock), None)):
            yield from _lag(f"{table}.{clock.name}", clock, arrival, moments.micros(now))
    for node in nodes:
        if 100 <= node.holders > node.filled >= node.holders * 0.9 and "," not in node.name:
            lacking = 1 - node.filled / node.holders
            yield Sla("completeness", math.floor(100 * (1 - 2 * lacking)) - 1, "percent", f"{table}.{node.name}")


def _above(length: float) -> tuple[int, str] | None:
    return next((step for step in _STEPS if step[0] * _UNITS[step[1]] >= length), None)


def _pace(element: str, clock: Node, moment: str, now: int) -> Iterator[Sla]:
    query = clock.query
    hour = f"floor({moment} / {_HOUR}.0)"
    rows = query.select([hour, ROWS], f"{moment} between {now - 366 * DAY} and {now + SKEW}")
    hours = Counter({int(number): count for number, count in query.fetch(f"{rows} group by 1")})
    if not hours or query.count(f"{moment} > {now + SKEW}") * 100 > clock.filled:
        return
    gap = max((later - earlier for earlier, later in pairwise(sorted(hours))), default=1) * _HOUR
    age = now - max(hours) * _HOUR
    # Data that stopped long ago shows no pace.
    if age <= max(7 * DAY, 2 * gap) and (step := _above(2 * max(age, gap))):
        yield Sla("latency", *step, element)
    for unit, size, fewest, periods in (("h", 1, 10, 24), ("d", 24, 2, 3)):
        counts: Counter[int] = Counter()
        for number, count in hours.items():
            counts[number // size] += count
        whole = [counts[number] for number in range(min(counts) + 1, now // _HOUR // size)]
        if len(whole) >= periods and min(whole) >= fewest:
            half = min(whole) // 2
            rounded = 10 ** max(len(str(half)) - 2, 0)
            yield Sla("throughput", half // rounded * rounded, f"rows/{unit}", element)
            return


def _lag(element: str, clock: Node, arrival: Node, now: int) -> Iterator[Sla]:
    if not (clock.found and arrival.found):
        return
    query = clock.query
    lag = query.bind(f"coalesce({arrival.found.value}, {now}) - {clock.found.value}")
    late = {step: query.sql.count(f"{lag} > {step[0] * _UNITS[step[1]] // 2}") for step in _STEPS}
    query.gather(late.values())
    if step := next((step for step, count in late.items() if query[count] * 100 <= clock.filled), None):
        yield Sla("latency", *step, element, custom={"arrivedAt": arrival.name, "percentile": 99})
