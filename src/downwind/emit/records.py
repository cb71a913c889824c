"""An event, in whatever form it was given, as a dict; and that dict as JSON holds it."""

import dataclasses
import json
from base64 import b64encode
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import msgspec

from downwind.emit import moments
from downwind.emit.rules import ANY, NO_DEFAULT, Rule
from downwind.emit.violation import Issue

DEEPEST = 100
PLAIN = (str, int, float, bool, type(None))
JSON = (bytes, bytearray, memoryview, str)
_AS_TEXT = ("ipaddress", "pathlib")


class Unreadable(Exception):
    """It is no record at all. The message completes "the event"."""


def _exact(text: str) -> float | Decimal:
    """A float, unless that would lose digits."""
    number = float(text)
    return number if Decimal(repr(number)) == Decimal(text) else Decimal(text)


_decode = msgspec.json.Decoder(float_hook=_exact).decode
encode = msgspec.json.Encoder(decimal_format="number").encode


def as_record(event: object) -> dict[Any, Any]:
    found = _parsed(event) if isinstance(event, JSON) else _opened(event, as_object=True)
    if not isinstance(found, dict):
        kind = "JSON that is not an object" if isinstance(event, bytes | str) else f"of type {type(event).__name__}"
        raise Unreadable(f"must be a dict, a JSON object, a dataclass or a pydantic model, and is {kind}")
    return found


def _parsed(data: Any) -> object:
    try:
        return _decode(data)
    except (ValueError, ArithmeticError, RecursionError):
        pass
    try:
        # It takes a byte order mark, and NaN, which is then reported with its path.
        return json.loads(data.lstrip("\ufeff") if isinstance(data, str) else bytes(data), parse_float=_exact)
    except json.JSONDecodeError as error:
        reason = f"is not valid JSON ({error.msg}, at character {error.pos + 1})"
    except (ValueError, ArithmeticError, RecursionError):
        reason = "is not JSON that can be read"
    # Outside the handler, so that no traceback leads to the error that holds the text.
    raise Unreadable(reason)


def repeated_keys(data: Any, record: dict[Any, Any], rule: Rule) -> list[Issue]:
    """In the JSON that `record` was read from. As in `downwind test`, only described objects count."""
    text = data.encode(errors="replace") if isinstance(data, str) else bytes(data)
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        # A key that was dropped took its colon with it.
        if b"\\u003" not in text and encode(record).count(b":") == text.count(b":"):
            return []
    try:
        return list(_repeats(json.loads(text, object_pairs_hook=tuple, parse_int=str), rule, ""))
    except RecursionError:
        return []  # It is refused for its depth.


def _repeats(value: Any, rule: Rule, path: str) -> Iterator[Issue]:
    if type(value) is list and rule.element:
        for index, one in enumerate(value):
            yield from _repeats(one, rule.element, f"{path}[{index}]")
    elif (
        type(value) is tuple and rule.domain.kind == "object" and (rule.members or rule.element or rule.key or not path)
    ):
        if len(dict(value)) < len(value):
            yield Issue(path, "type", "has a key twice", rule.field)
        for name, one in value:
            step = name if name in rule.members else "*"
            yield from _repeats(one, rule.members.get(name) or rule.element or ANY, f"{path}.{step}".lstrip("."))


def _opened(value: Any, *, as_object: bool) -> Any:
    """One level of a record or a collection, as a dict or a list."""
    if isinstance(value, Mapping):
        return dict(value)
    if as_object and isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, type):
        return value
    if hasattr(value, "__pydantic_serializer__") and hasattr(value, "model_dump"):
        # A warning would print the value.
        return value.model_dump(by_alias=True, warnings=False)
    if dataclasses.is_dataclass(value):
        return {one.name: getattr(value, one.name) for one in dataclasses.fields(value)}
    if isinstance(value, msgspec.Struct):
        pairs = zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
        return {name: one for name, one in pairs if one is not msgspec.UNSET}
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, list | tuple | deque) else value


def filled(value: Any, rule: Rule) -> Any:
    """With a default for each key that is absent. What was given is never changed."""
    if type(value) not in (dict, list):
        value = _opened(value, as_object=rule.domain.kind == "object")
    if type(value) is list and rule.element:
        return [filled(one, rule.element) for one in value]
    if type(value) is not dict:
        return value
    found = dict(value)
    for name, member in rule.members.items():
        if member.default is not NO_DEFAULT and name not in found:
            found[name] = member.default if type(member.default) in PLAIN else deepcopy(member.default)
        if member.fills and name in found:
            found[name] = filled(found[name], member)
    if rule.element and rule.element.fills:
        found |= {name: filled(one, rule.element) for name, one in value.items() if name not in rule.members}
    return found


def on_wire(value: Any, rule: Rule, depth: int = 0) -> Any:
    """Only what JSON has, with Decimal for exact numbers. What has no such form is left for the judge to name."""
    kind = type(value)
    if kind in PLAIN:
        return value
    if depth > DEEPEST:
        raise Unreadable(f"is nested more than {DEEPEST} deep, or holds itself")
    if kind is dict:
        members, rest = rule.members, rule.element or ANY
        found = {
            name if type(name) is str else _key(name): (
                one if type(one) in PLAIN else on_wire(one, members.get(name, rest), depth + 1)
            )
            for name, one in value.items()
        }
        if len(found) < len(value):
            raise Unreadable("has two keys that are the same in JSON")
        return found
    if kind is list:
        return [on_wire(one, rule.element or ANY, depth + 1) for one in value]
    if isinstance(value, Enum):
        return on_wire(value.value, rule, depth + 1)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, date | time):
        return moments.written(value, rule.domain)
    if isinstance(value, Decimal):
        as_text = rule.domain.kind == "string" and value.is_finite() and abs(value.adjusted()) < 1000
        return format(value, "f") if as_text else Decimal(value)
    opened = _opened(value, as_object=rule.domain.kind == "object")
    return _scalar(value, rule, depth) if opened is value else on_wire(opened, rule, depth + 1)


def _scalar(value: Any, rule: Rule, depth: int) -> Any:
    kind = type(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, timedelta):
        return msgspec.to_builtins(timedelta(value.days, value.seconds, value.microseconds))
    if isinstance(value, bytes) and (rule.domain.format == "byte" or rule.domain.source.type.kind == "binary"):
        return b64encode(value).decode()
    package = kind.__module__.partition(".")[0]
    if package == "numpy" and hasattr(value, "tolist") and value.dtype.kind not in "Mm":
        if value.dtype.kind == "f":  # As a double, float32's 1.1 would be 1.100000023841858.
            value = value.astype(str).astype(float)
        return on_wire(value.tolist(), rule, depth + 1)
    return str(value) if package in _AS_TEXT or (package.startswith("pydantic") and "Url" in kind.__name__) else value


def _key(name: object) -> object:
    found = on_wire(name, ANY) if isinstance(name, Enum | UUID | date | str) else name
    return str(found) if type(found) is int else found


def storable(value: Any) -> Any:
    """The nearest that JSON can hold, for an event that is let through with faults."""
    if isinstance(value, dict):
        return {storable(str(name)): storable(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(storable, value))
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Decimal) or type(value) is int:
        return Decimal(value) if Decimal(value).is_finite() else None
    return value if type(value) in PLAIN else None
