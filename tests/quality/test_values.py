"""The formats and patterns that every engine is given, against other people's judges."""

import ipaddress
import re
from datetime import date

import pytest
from downwind.contracts.values import DATE, FORMATS
from downwind.model.patterns import portable
from downwind.schemas.json_schema.patterns import matches
from hypothesis import given
from hypothesis import strategies as st


def parses(parse, text):
    try:
        parse(text)
    except ValueError:
        return False
    return True


def test_a_date_is_a_day_of_the_calendar():
    for year in (0, 1, 4, 100, 400, 1900, 1996, 2000, 2023, 2024, 2100, 9999):
        for text in (f"{year:04}-{month:02}-{day:02}" for month in range(14) for day in range(33)):
            assert bool(re.fullmatch(DATE, text)) == parses(date.fromisoformat, text), text


@given(st.lists(st.sampled_from(["", "1", "1", "ffff", "ab", "12345", "1.2.3.4"]), min_size=2, max_size=9))
def test_ipv6(groups):
    text = ":".join(groups)
    assert bool(re.fullmatch(FORMATS["ipv6"], text)) == parses(ipaddress.IPv6Address, text)


@pytest.mark.parametrize("pattern", [r"^\d+$", r"^\w.\S$", r"[^\s\d]\u00e9", r"^[\W&]+$", r"(?<a>a)\$", r"^[^\D]$"])
@given(text=st.text("a1\u0661é \xa0\n\r$&_", max_size=3))
def test_a_pattern_keeps_its_meaning(pattern, text):
    assert bool(re.search(portable(pattern, "python"), text)) == matches(pattern, text)
