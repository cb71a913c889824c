"""A JSON Schema that plainly valid events pass, run in Rust on the caller's own objects.

It may refuse what `judge` accepts, and never the reverse. So it leaves to the judge what it cannot say exactly.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from downwind.contracts.model import is_whole
from downwind.contracts.values import FORMATS, MOMENTS, WIRE_INTEGERS, Domain
from downwind.emit.rules import Rule, validator
from downwind.model.patterns import portable

Schema = dict[str, Any]
_TEXT = r"\A[^\x00]*\z"
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
#: How deep it looks into what the contract does not describe. With no end, a dict that holds itself would crash it.
_DEPTH = 6
_THOROUGH = 1 << 8


class Screen:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        # A UUID, date or UTC datetime is valid by its type alone, so it need not be written out and read back.
        self._typed = [(1 << index, *pair) for index, pair in enumerate(_typed(rule)[:8])]
        self._variants: dict[int, Callable[[object], bool]] = {}
        self._as_json = self._compile(0)
        self._telltale = self._typed[-1][1] if self._typed else ""

    def passes(self, record: dict[Any, Any]) -> bool:
        try:
            # The usual event has text for all of those, and is spared the look at each.
            if (not self._typed or type(record.get(self._telltale)) is str) and self._as_json(record):
                return True
        except (ValueError, TypeError):
            pass
        variant = 0
        for bit, name, kind in self._typed:
            if kind is type(record.get(name)) and (kind is not datetime or record[name].tzinfo is UTC):
                variant |= bit
        try:
            if (self._variants.get(variant) or self._compile(variant))(record):
                return True
            variant |= _THOROUGH
            return (self._variants.get(variant) or self._compile(variant))(record)
        except (ValueError, TypeError):  # It holds a type that JSON lacks.
            return False

    def _compile(self, variant: int) -> Callable[[object], bool]:
        schema = _schema(self._rule, bool(variant & _THOROUGH))
        assert isinstance(schema, dict)
        schema["properties"] |= {name: True for bit, name, _ in self._typed if variant & bit}
        schema["$defs"] = {f"any{depth}": _anything(depth) for depth in range(_DEPTH + 1)}
        found = self._variants[variant] = validator(schema)
        return found


def _typed(rule: Rule) -> list[tuple[str, type]]:
    found: list[tuple[str, type]] = []
    for name, member in rule.members.items():
        one = member.domain
        if member.limits or one.bounds or one.layout or (one.least, one.most) != (None, None):
            continue
        if one.kind == "string" and one.format == "uuid":
            found.append((name, UUID))
        elif one.kind in ("timestamp", "date"):
            found.append((name, datetime if one.kind == "timestamp" else date))
    return found


def _any(depth: int = 0) -> Schema:
    return {"$ref": f"#/$defs/any{depth}"}


def _anything(depth: int) -> Schema:
    number = {"type": "number", "minimum": WIRE_INTEGERS[0], "maximum": WIRE_INTEGERS[1]}
    forms = [{"type": "string", "pattern": _TEXT}, number, {"type": ["null", "boolean"]}]
    if depth < _DEPTH:
        inner = _any(depth + 1)
        forms.append({"type": "array", "items": inner})
        forms.append({"type": "object", "propertyNames": {"pattern": _TEXT}, "additionalProperties": inner})
    return {"anyOf": forms}


def _number(domain: Domain) -> Schema:
    """Only under a lone `type: number` does the library refuse an integer of thousands of digits."""
    low, high = domain.width or WIRE_INTEGERS
    schema = {name: int(bound) if is_whole(bound) else bound for name, bound in domain.bounds.items()}
    schema["minimum"] = max(low, WIRE_INTEGERS[0], schema.get("minimum", low))
    schema["maximum"] = min(high, WIRE_INTEGERS[1], schema.get("maximum", high))
    steps = [{"multipleOf": abs(step)} for step in (int(domain.kind == "integer"), domain.multiple_of) if step]
    if domain.digits:
        precision, scale = domain.digits
        limit = 10 ** min(precision - scale, 15)
        steps.append(
            {"exclusiveMinimum": -limit, "exclusiveMaximum": limit, "multipleOf": float(f"1e-{min(scale, 9)}")}
        )
    if any(name in schema for step in steps for name in step):
        return {"type": "number", **schema, "allOf": steps}
    return {"type": "number", **schema, **({"allOf": steps} if steps[1:] else steps[0] if steps else {})}


def _whole(pattern: str) -> str:
    return rf"\A(?:{pattern})\z"


def _schema(rule: Rule, thorough: bool) -> Schema | bool:
    domain, required = rule.domain, bool(rule.needed)
    kind = "string" if domain.kind in MOMENTS else domain.kind
    schema: Schema = {}
    also: list[Schema] = []
    patterns = [portable(limit.pattern, "rust") for limit in rule.limits if limit.pattern]
    is_moment = domain.kind in MOMENTS
    if (is_moment and (domain.layout or domain.bounds or rule.limits)) or (patterns and kind not in ("string", "any")):
        return False if required else {"type": "null"}
    if is_moment:
        shape = MOMENTS[domain.kind]
        patterns.append(_whole(shape.removesuffix("?") if domain.needs_offset(in_json=True) else shape))
    elif domain.format in FORMATS:
        patterns.append(_whole(FORMATS[domain.format]))
    elif kind == "string" and not domain.enum:
        patterns.append(_TEXT)
    if kind in ("integer", "number"):
        also.append(_number(domain) if required else {"anyOf": [_number(domain), {"type": "null"}]})
    elif kind == "array":
        schema = {
            "items": _schema(rule.element, thorough) if rule.element else _any(),
            "uniqueItems": domain.unique_items,
        }
    elif kind == "object":
        schema = _object(rule, thorough)
    if kind in _SIZES:
        limits = {f"min{_SIZES[kind]}": domain.least, f"max{_SIZES[kind]}": domain.most}
        schema |= {name: max(limit, 0) for name, limit in limits.items() if limit is not None}
    for limit in rule.limits:
        if limit.allowed is not None:
            also.append({"enum": [one for one in limit.allowed if "\0" not in str(one)] + [None] * (not required)})
        if limit.refused:
            also.append({"not": {"enum": list(limit.refused)}})
    if kind == "any":
        also += [_any(), *[{"not": {"type": "null"}}] * required]
    elif kind not in ("integer", "number"):
        schema["type"] = kind if required else [kind, "null"]
    schema |= {"pattern": patterns.pop()} if patterns else {}
    also += [{"pattern": pattern} for pattern in patterns]
    if len(also) == 1 and not also[0].keys() & schema.keys():
        return schema | also[0]
    return schema | ({"allOf": also} if also else {})


def _object(rule: Rule, thorough: bool) -> Schema:
    schema: Schema = {
        "properties": {name: _schema(one, thorough) for name, one in rule.members.items()},
        "required": [name for name, one in rule.members.items() if one.needed],
    }
    # Looking at other keys would slow every event, so one that has some is screened a second time.
    if rule.closed or (rule.members and not rule.element and not thorough):
        return schema | {"additionalProperties": False}
    names = _schema(rule.key, thorough) if rule.key else {"pattern": _TEXT}
    others = _schema(rule.element, thorough) if rule.element else _any()
    return schema | {"propertyNames": names, "additionalProperties": others}
