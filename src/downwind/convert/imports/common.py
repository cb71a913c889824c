"""What every import shares: the list of losses, and properties that are valid ODCS whatever went into them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from downwind.contracts.model import LOGICAL, Property, Quality
from downwind.contracts.shapes import is_number, is_whole
from downwind.contracts.values import BOUNDS
from downwind.convert.result import Loss
from downwind.model.errors import DownwindError
from downwind.model.types import Type
from downwind.schemas.documents import line_of, load, plain
from downwind.schemas.result import SchemaError

_OPTIONS = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": (*BOUNDS, "multipleOf", "format"),
    "number": (*BOUNDS, "multipleOf", "format"),
    "date": (*BOUNDS, "format"),
    "time": (*BOUNDS, "format", "timezone"),
    "timestamp": (*BOUNDS, "format", "timezone"),
    "array": ("minItems", "maxItems", "uniqueItems"),
    "object": ("minProperties", "maxProperties"),
}
LIMITS = tuple(dict.fromkeys(key for keys in _OPTIONS.values() for key in keys if key != "timezone"))
_WIDTHS = {"integer": [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128)], "number": ["f32", "f64"]}
_LOGICAL = LOGICAL | {"map": "map"}
# Types that refer to each other would otherwise unfold without bound.
_MOST_FIELDS = 5000


@dataclass(slots=True)
class ImportedFile:
    """The file that is being imported, and what has been lost of it so far."""

    path: Path
    text: str
    dialect: str | None = None
    losses: list[Loss] = field(default_factory=list)
    unfolded: int = 0

    def lose(self, subject: str, reason: str, line: int = 1) -> None:
        self.losses.append(Loss(subject, reason, line))

    def leave(self, subject: str, what: str, line: int = 1) -> None:
        """Reports something that a contract has no place for."""
        self.losses.append(Loss(subject, f"{what} is not carried over", line, foreign=True))

    def rest(self, subject: str, stated: dict[str, Any], kept: Iterable[str], line: int = 1) -> None:
        """Reports each key but those that are kept."""
        for key in (key for key in stated if key not in set(kept) and stated[key] not in (None, [], {}, "")):
            self.leave(subject, f"`{key}`", line_of(stated, key, line))

    def may_unfold(self, subject: str, size: int, line: int, *, recursive: bool) -> bool:
        self.unfolded += size
        if recursive:
            self.lose(subject, "it holds itself, which a contract cannot say, so what is inside is not listed", line)
        elif self.unfolded > _MOST_FIELDS:
            self.lose(subject, f"past {_MOST_FIELDS:,} nested fields, what is inside is not listed", line)
        return not recursive and self.unfolded <= _MOST_FIELDS

    def mapping(self) -> dict[str, Any]:
        try:
            document = load(self.text, self.path.name)
        except SchemaError as error:
            raise DownwindError(f"{self.path}:{error.line}: {error}.") from None
        if not isinstance(document, dict):
            raise DownwindError(f"{self.path} is not a mapping of keys. Check `--from`.")
        return document

    def limited(self, one: Property, subject: str, limits: dict[str, Any], values: Iterable[Any] = ()) -> Property:
        """With those of the limits and listed values that ODCS allows for its type."""
        options = dict(one.options)
        for key, value in limits.items():
            is_count = key not in ("pattern", "format") and (key not in BOUNDS or one.logical_type in _WIDTHS)
            if is_count and isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]+)?", value):
                value = float(value) if "." in value else int(value)
            if key in _OPTIONS.get(one.logical_type, ()) and _is_valid(key, value, one.logical_type):
                options[key] = value
            else:
                self.leave(subject, f"`{key}`", one.line)
        listed = [value for value in values if value is not None]
        if any(isinstance(value, dict | list) for value in listed):
            self.leave(subject, "`enum`", one.line)
            listed = []
        return replace(one, options=options, enum=tuple(dict.fromkeys(listed)) or one.enum)


def _is_valid(key: str, value: Any, logical: str) -> bool:
    if key == "format" and logical in _WIDTHS:
        return value in _WIDTHS[logical]
    if key in ("pattern", "format") or (key in BOUNDS and logical not in _WIDTHS):
        return isinstance(value, str)
    if key in (*BOUNDS, "multipleOf"):
        return is_number(value) and (key != "multipleOf" or value > 0)
    return isinstance(value, bool) if key == "uniqueItems" else is_whole(value) and value >= 0


def typed(name: str, of: Type, line: int = 1) -> Property:
    options: dict[str, Any] = {}
    if of.kind in ("timestamp", "timestamptz"):
        options["timezone"] = of.kind == "timestamptz"
    elif of.kind == "uuid":
        options["format"] = "uuid"
    elif of.kind == "text" and of.size:
        options["maxLength"] = of.size
    items = typed("", of.element, line) if of.element and of.element.known else None
    return Property(name, _LOGICAL.get(of.kind, ""), of.text, options=options, items=items, line=line)


def as_map(one: Property, value: Property, key: Property | None = None) -> Property:
    return replace(one, logical_type="map", map_key=key or Property(logical_type="string"), map_value=value)


def with_custom(one: Property, **custom: Any) -> Property:
    return replace(one, custom=one.custom | plain(custom))


def unique_together(columns: list[str]) -> Quality:
    return Quality("library", "duplicateValues", {"properties": columns}, "", "mustBe", 0)


def keyed(properties: Iterable[Property], key: list[str]) -> tuple[Property, ...]:
    return tuple(
        replace(
            one,
            primary_key=True,
            required=True,
            extra=one.extra | ({"primaryKeyPosition": key.index(one.name) + 1} if len(key) > 1 else {}),
        )
        if one.name in key
        else one
        for one in properties
    )


def related(source: ImportedFile, one: Property, subject: str, target: str) -> Property:
    """`target` is `table.column`."""
    parts = target.split(".")
    if len(parts) < 2 or not all(part.isascii() and part.replace("-", "_").isidentifier() for part in parts):
        source.leave(subject, f"its reference to `{target}`", one.line)
        return one
    listed = [*one.extra.get("relationships", ()), {"to": target}]
    return replace(one, extra=one.extra | {"relationships": listed})
