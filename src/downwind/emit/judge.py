"""Finds every issue of an event in its JSON form. This decides; `screen` only lets plainly valid events pass sooner."""

import json
import math
import operator
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from downwind.contracts.values import FORMATS, MOMENTS, WIRE_INTEGERS, Domain, fits_digits, is_multiple
from downwind.emit import moments
from downwind.emit.rules import ANY, Rule, scalar, searcher
from downwind.emit.violation import Issue
from downwind.model.errors import did_you_mean
from downwind.model.text import plural, shortened

#: The check, and what the value must be.
Fault = tuple[str, str]
_BOUNDS = {
    "minimum": (operator.ge, "at least", "no earlier than"),
    "exclusiveMinimum": (operator.gt, "above", "after"),
    "maximum": (operator.le, "at most", "no later than"),
    "exclusiveMaximum": (operator.lt, "below", "before"),
}
_KINDS = {"string": "text", "integer": "an integer", "array": "an array", "object": "an object", "any": "a JSON value"}
_NAMES = {str: "text", bool: "a boolean", int: "an integer", float: "a number", Decimal: "a number", list: "an array",
          dict: "an object"}  # fmt: skip
_HOLDS = {"string": (str,), "integer": (int, float, Decimal), "number": (int, float, Decimal), "boolean": (bool,),
          "array": (list,), "object": (dict,), "any": tuple(_NAMES), **dict.fromkeys(MOMENTS, (str,))}  # fmt: skip
_SIZES: dict[type, tuple[str, str]] = {
    str: ("Length", "character"),
    list: ("Items", "item"),
    dict: ("Properties", "key"),
}
_NO_TEXT = re.compile("[\0\ud800-\udfff]")


def issues(value: Any, rule: Rule, path: str = "", field: str = "") -> Iterator[Issue]:
    field = rule.field or field
    if value is None:
        if rule.needed:
            yield Issue(path, rule.needed, "is required, and is null", field)
        return
    if wrong := _wrong_type(value, rule):
        yield Issue(path, "type", wrong, field)
        return
    for check, expected in _faults(value, rule):
        shown = "" if rule.secret or isinstance(value, dict | list) else f", and is {_shown(value)}"
        yield Issue(path, check, f"must {expected}{shown}", field)
    if isinstance(value, list):
        for index, one in enumerate(value):
            yield from issues(one, rule.element or ANY, f"{path}[{index}]", field)
    elif isinstance(value, dict):
        yield from _inside(value, rule, path, field)


def _inside(value: dict[Any, Any], rule: Rule, path: str, field: str) -> Iterator[Issue]:
    start = f"{path}." if path else ""
    for name, member in rule.members.items():
        if name in value:
            yield from issues(value[name], member, start + name)
        elif member.needed:
            yield Issue(start + name, member.needed, "is required, and is missing", member.field)
    for name in (name for name in value if name not in rule.members):
        # The keys of a map are data, as much as its values.
        plain = type(name) is str and re.fullmatch(r"[\w$@. -]{1,80}", name) and not (path and rule.secret)
        inner = start + (name if plain else "*")
        own = field if rule.element or not rule.members or not plain else f"{field}.{name}".lstrip(".")
        if type(name) is not str or _NO_TEXT.search(name):
            yield Issue(inner, "type", "has a key that is not valid text", field)
        elif rule.closed:
            close = did_you_mean(name, rule.members.keys() - value.keys(), "did you mean").strip()
            hint = f" ({close})" if close else ""
            yield Issue(inner, "closed", f"is not in the contract, which is closed{hint}", own)
        else:
            # JSON writes every key as text.
            key = scalar(name) if rule.key and str not in _HOLDS[rule.key.domain.kind] else name
            for one in issues(key, rule.key) if rule.key else ():
                yield Issue(inner, one.check, f"has a key that {one.message}", field)
            yield from issues(value[name], rule.element or ANY, inner, own)


def _wrong_type(value: Any, rule: Rule) -> str:
    domain, kind = rule.domain, type(value)
    must = f"must be {_KINDS.get(domain.kind, f'a {domain.kind}')}"
    if kind not in _HOLDS[domain.kind]:
        shown = "" if rule.secret or kind not in (str, int, float, bool, Decimal) else f" ({_shown(value)})"
        return f"{must}, and is {_NAMES.get(kind, f'of type {kind.__name__}')}{shown}"
    if kind is str and _NO_TEXT.search(value):
        return "must not hold NUL" if "\0" in value else "must not hold half of a surrogate pair"
    shown = "" if rule.secret or kind in (dict, list) else f", and is {_shown(value)}"
    if kind in (int, float, Decimal):
        if kind is not int and not (Decimal(value).is_finite() and math.isfinite(value)):
            return f"must be a finite number{shown}"
        if domain.kind == "integer" and value != int(value):
            return must + shown
        written_whole = kind is int or (kind is Decimal and value.as_tuple().exponent == 0)
        for low, high in filter(None, (domain.width, WIRE_INTEGERS if written_whole else None)):
            if not low <= value <= high:
                return f"must lie between {low} and {high}{shown}"
    elif moments.is_known(domain) and moments.parsed(value, domain) is None:
        return f"{must} written as {domain.layout or 'RFC 3339 has it'}{shown}"
    return ""


def _faults(value: Any, rule: Rule) -> Iterator[Fault]:
    domain, kind = rule.domain, type(value)
    if kind in _SIZES:
        size, unit = _SIZES[kind]
        if domain.least is not None and len(value) < domain.least:
            yield f"min{size}", f"have at least {plural(domain.least, unit)}"
        if domain.most is not None and len(value) > domain.most:
            yield f"max{size}", f"have at most {plural(domain.most, unit)}"
    if moments.is_known(domain):
        yield from _moment(value, domain)
    elif kind is str:
        if domain.format in FORMATS and not _format(domain.format)(value):
            yield "format", f"have the format {domain.format}"
    elif kind in (int, float, Decimal):
        yield from _number(value, domain)
    elif kind is list and domain.unique_items and len(set(map(_identity, value))) < len(value):
        yield "uniqueItems", "not hold an item twice"
    for limit in rule.limits:
        if limit.allowed is not None and not _is_among(value, limit.allowed, domain):
            yield limit.check, _one_of(limit.allowed, rule)
        elif limit.refused and _is_among(value, limit.refused, domain):
            yield limit.check, "not be a value that stands for a missing one"
        elif limit.pattern and not searcher(limit.pattern)(
            value if domain.kind == "any" or kind is str else str(value)
        ):
            yield limit.check, f"match {limit.pattern}"


@cache
def _format(name: str) -> Any:
    return re.compile(FORMATS[name]).fullmatch


def _number(value: int | float | Decimal, domain: Domain) -> Iterator[Fault]:
    # A number is a double to whoever reads the JSON.
    number = int(value) if domain.kind == "integer" else float(value)
    for name, bound in domain.bounds.items():
        holds, words, _ = _BOUNDS[name]
        if not holds(number, bound):
            yield name, f"be {words} {bound}"
    if domain.multiple_of and not is_multiple(number, domain.multiple_of):
        yield "multipleOf", f"be a multiple of {domain.multiple_of}"
    if domain.digits and not fits_digits(number, *domain.digits):
        yield "precision", f"fit {domain.source.physical_type}"


def _moment(text: str, domain: Domain) -> Iterator[Fault]:
    moment = moments.parsed(text, domain)
    assert moment is not None
    if domain.needs_offset(in_json=True) and moment.tzinfo is None:
        yield "timezone", "have an offset from UTC"
    for name, stated in domain.bounds.items():
        holds, _, words = _BOUNDS[name]
        bound = moments.iso(stated, domain.kind) or moments.parsed(stated, domain)
        if bound and not holds(moments.instant(moment, domain), moments.instant(bound, domain)):
            yield name, f"be {words} {stated}"


def _is_among(value: Any, listed: tuple[Any, ...], domain: Domain) -> bool:
    if not moments.is_known(domain):
        return _identity(value) in map(_identity, listed)
    found = (moments.parsed(one, domain) or moments.iso(one, domain.kind) for one in (value, *listed))
    own, *others = (one and moments.instant(one, domain) for one in found)
    return own in others


def _identity(value: Any) -> object:
    """Equal where JSON values are: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((name, _identity(one)) for name, one in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    if type(value) in (int, float, Decimal):
        number = Decimal(repr(value) if type(value) is float else value)
        return number if number.is_finite() else str(number), "number"
    return value if value is None or type(value) in (str, bool) else (id(value), "object")


def _one_of(listed: Any, rule: Rule) -> str:
    if rule.secret:
        return "be one of the values that the contract lists"
    return f"be one of {', '.join(map(_shown, listed[:10]))}{', ...' * (len(listed) > 10)}"


def _shown(value: Any) -> str:
    if type(value) is int and value.bit_length() > 128:
        return "a huge integer"
    text = str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False, default=str)
    text = shortened(text, 60)
    return text if text.isprintable() else ascii(text)[1:-1]
