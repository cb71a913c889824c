"""A query's filters. Each is a dimension, an operator and values, and a value is never SQL."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from msgspec import Struct
from sqlglot import exp

from downwind.model.errors import DownwindError

Where = str | Mapping[str, Any] | Iterable[str | tuple[str, str, Any]]

_OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "in", "not in", "like", "not like", "is null", "is not null")
_SYNONYMS = {"==": "=", "<>": "!="}
_HEAD = re.compile(
    r"\s*([\w.]+)\s*(==|!=|<>|<=|>=|=|<|>|(?<=\s)(?:(?:not\s+)?(?:in|like)|is\s+(?:not\s+)?null|between)\b)\s*",
    re.IGNORECASE,
)
_QUOTED = r"'(?:[^']|'')*'" + r'|"(?:[^"]|"")*"'
_ONE = re.compile(rf"{_QUOTED}|[^\s,()'\"]+")
_LIST = re.compile(rf"\(((?:{_QUOTED}|[^()'\"])*)\)")
_ITEM = re.compile(rf"\s*({_QUOTED}|[^,'\"]*[^\s,'\"])\s*(?:,|$)")
_JOINER = re.compile(r"\s*\b(and|or)\s+", re.IGNORECASE)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_FORMS = "Write it as `channel = web`, `amount >= 20`, `channel in (web, app)` or `channel is null`."


class Unquoted(str):
    """Text from a command line that may as well be a number or a boolean. The dimension's type decides."""

    def typed(self) -> object:
        if _NUMBER.fullmatch(self):
            return Decimal(self)
        return self.lower() == "true" if self.lower() in ("true", "false") else str(self)


class Filter(Struct, frozen=True):
    dimension: str
    operator: str
    values: tuple[Any, ...] = ()


def read_filters(where: Where) -> list[Filter]:
    if isinstance(where, Mapping):
        return [_given(name, "in" if _is_list(value) else "=", value) for name, value in where.items()]
    found = []
    for one in [where] if isinstance(where, str) else where:
        if not isinstance(one, str) and not (isinstance(one, tuple | list) and len(one) == 3):
            raise DownwindError(f"The filter {one!r} is neither text nor a dimension, an operator and a value.")
        found += _parsed(one) if isinstance(one, str) else [_given(*one)]
    return found


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)


def _given(dimension: str, operator: str, value: Any) -> Filter:
    operator = " ".join(str(operator).lower().split())
    operator = _SYNONYMS.get(operator, operator)
    if value is None:
        operator = {"=": "is null", "!=": "is not null"}.get(operator, operator)
    if operator not in _OPERATORS:
        raise DownwindError(f"`{operator}` is not an operator. Use one of {', '.join(_OPERATORS)}.")
    if operator.startswith("is "):
        return Filter(str(dimension), operator)
    values = tuple(value) if _is_list(value) and operator.endswith("in") else (value,)
    for one in values or [value]:
        is_finite = not isinstance(one, float | Decimal) or Decimal(one).is_finite()
        if not isinstance(one, str | int | float | Decimal | date) or not is_finite or "\0" in str(one):
            raise DownwindError(f"`{dimension}` cannot be compared with {one!r}. Give text, a number or a date.")
    return Filter(str(dimension), operator, values)


def _value(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0]) if re.fullmatch(_QUOTED, text) else Unquoted(text)


def _parsed(text: str) -> list[Filter]:
    head = _HEAD.match(text)
    if head is None:
        raise DownwindError(f"The filter `{text}` is not understood. {_FORMS}")
    name, operator, rest = head[1], " ".join(head[2].lower().split()), text[head.end() :].rstrip()
    found: list[Filter]
    if operator.startswith("is "):
        found, end = [Filter(name, operator)], 0
    elif operator.endswith("in") and (listed := _LIST.match(rest)) and not _ITEM.sub("", listed[1]):
        found, end = [_given(name, operator, [_value(item) for item in _ITEM.findall(listed[1])])], listed.end()
    elif operator == "between" and (pair := re.match(rf"({_ONE.pattern})\s+(?i:and)\s+({_ONE.pattern})", rest)):
        found, end = [_given(name, ">=", _value(pair[1])), _given(name, "<=", _value(pair[2]))], pair.end()
    elif rest and operator not in ("in", "not in", "between"):
        # The value runs to the end, unless another condition follows it.
        first = _ONE.match(rest)
        joiners = _JOINER.finditer(rest, first.end()) if first else iter(())
        follows = (one.start() for one in joiners if _HEAD.match(rest, one.end()))
        end = next((at for at in follows if _ONE.fullmatch(rest[:at]) or not set(rest[:at]) & set("'\"")), len(rest))
        return [_given(name, operator, _value(rest[:end])), *_following(text, rest[end:])]
    else:
        raise DownwindError(f"The filter `{text}` is not understood. {_FORMS}")
    return found + _following(text, rest[end:])


def _following(text: str, rest: str) -> list[Filter]:
    if not rest:
        return []
    joiner = _JOINER.match(rest)
    if joiner is None:
        raise DownwindError(f"The filter `{text}` is not understood. {_FORMS}")
    if joiner[1].lower() == "or":
        raise DownwindError(f"The filter `{text}` has an `or`. List the values with `in (a, b)`, or quote the value.")
    return _parsed(rest[joiner.end() :])


def literal(value: object) -> exp.Expr:
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if isinstance(value, int | float | Decimal):
        return exp.Literal.number(f"{Decimal(str(value)):f}")
    return exp.Literal.string(str(value))
