"""Reads ODCS 3.0 to 3.2 leniently. Whatever has the wrong shape is skipped here, and reported by `lint`."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from downwind.contracts import ENDINGS as ENDINGS
from downwind.contracts.model import (
    OPERATORS,
    Channel,
    Consumer,
    Contract,
    Member,
    Property,
    Quality,
    SchemaObject,
    Sla,
    words,
)
from downwind.model import yaml
from downwind.model.errors import DownwindError
from downwind.schemas.documents import plain

_BOUNDS = ("min", "max", "exclusive", "multiple")
_RENAMED_METRICS = {"duplicateCount": "duplicateValues", "nullCount": "nullValues", "validValues": "invalidValues"}


class ContractError(DownwindError):
    """The text is not a contract at all."""

    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(f"{path or 'The contract'}:{line}: {reason}.")
        self.line = line
        self.reason = reason


def read_contract(text: str, path: str = "", repo: str = "") -> Contract:
    """`path` and `repo` only go into places."""
    return from_document(parse(text, path), path, repo)


def parse(text: str, path: str = "") -> yaml.Mapping:
    try:
        document = yaml.load(text)
    except yaml.YamlError as error:
        raise ContractError(path, error.line, f"it is not valid YAML: {error}") from None
    if not isinstance(document, yaml.Mapping):
        raise ContractError(path, 1, "it is empty" if document is None else "it is not a mapping of ODCS keys")
    if "dataContractSpecification" in document:
        reason = "it follows the older Data Contract Specification, which `downwind import` turns into ODCS"
        raise ContractError(path, document.lines["dataContractSpecification"], reason)
    if str(document.get("apiVersion")).lstrip("v").startswith("2.") and "schema" not in document:
        raise ContractError(path, document.lines["apiVersion"], "it is ODCS 2, and only 3.0 to 3.2 are read")
    if not document.keys() & {"apiVersion", "kind", "schema"}:
        raise ContractError(path, document.line, "it has none of ODCS's `apiVersion`, `kind` and `schema`")
    return document


def from_document(document: yaml.Mapping, path: str = "", repo: str = "") -> Contract:
    node = _Node(document)
    node.take("kind")
    description = node.take("description")
    team = node.take("team")
    members = _mappings(team.get("members") if isinstance(team, dict) else team)
    element = node.text("slaDefaultElement")
    return Contract(
        id=node.text("id"),
        version=node.text("version"),
        name=node.text("name"),
        status=node.text("status"),
        api_version=node.text("apiVersion"),
        description=plain(description) if isinstance(description, dict) else _purpose(description),
        schema=tuple(map(_object, node.each("schema"))),
        slas=tuple(_sla(one, element) for one in node.each("slaProperties")),
        team_name=as_text(team.get("name")) if isinstance(team, dict) else "",
        team=tuple(_member(_Node(one)) for one in members),
        support=tuple(map(_channel, node.each("support"))),
        servers=tuple(map(plain, _mappings(node.take("servers")))),
        consumers=tuple(_consumers(node.custom.pop("consumers", None))),
        repo=repo,
        path=path,
        **node.rest(),
    )


class _Node:
    """A mapping whose keys are taken one by one, so that what is left can be kept."""

    def __init__(self, mapping: yaml.Mapping) -> None:
        self.left = dict(mapping)
        self.line = mapping.line
        self.lines = dict(mapping.lines)
        self.custom: dict[str, Any] = {}
        listed = self.take("customProperties")
        if isinstance(listed, yaml.Mapping) and "property" not in listed:
            self.custom, self.lines = dict(listed), listed.lines | self.lines
        for one in _mappings(listed):
            if name := as_text(one.get("property")):
                self.custom[name] = one.get("value")
                self.lines.setdefault(name, one.lines.get("value", one.line))

    def take(self, key: str) -> Any:
        return self.left.pop(key, None)

    def text(self, key: str) -> str:
        return as_text(self.take(key))

    def flag(self, key: str) -> bool:
        return _is_true(self.take(key))

    def each(self, key: str) -> "list[_Node]":
        return [_Node(one) for one in _mappings(self.take(key))]

    def rest(self) -> dict[str, Any]:
        return {"custom": plain(self.custom), "extra": plain(self.left), "line": self.line, "lines": self.lines}


def _object(node: _Node) -> SchemaObject:
    return SchemaObject(
        name=node.text("name"),
        physical_name=node.text("physicalName"),
        physical_type=node.text("physicalType"),
        description=node.text("description"),
        grain=node.text("dataGranularityDescription"),
        properties=_properties(node),
        quality=tuple(map(_quality, node.each("quality"))),
        **_deprecation(node),
        **node.rest(),
    )


def _properties(node: _Node) -> tuple[Property, ...]:
    return tuple(one for one in map(_property, node.each("properties")) if one.column)


def _property(node: _Node) -> Property:
    kind, pair, enum = node.text("logicalType").lower(), node.take("map"), node.take("enum")
    key, value = (pair.get("key"), pair.get("value")) if isinstance(pair, dict) else (None, None)
    return Property(
        name=node.text("name"),
        logical_type=kind,
        physical_type=node.text("physicalType"),
        physical_name=node.text("physicalName"),
        description=node.text("description"),
        required=node.flag("required"),
        unique=node.flag("unique"),
        primary_key=node.flag("primaryKey"),
        classification=node.text("classification"),
        options=_options(node.take("logicalTypeOptions"), kind in ("date", "time", "timestamp")),
        enum=tuple(plain(one.get("value") if isinstance(one, dict) else one) for one in _listed(enum)),
        properties=_properties(node),
        items=_inner(node.take("items")),
        map_key=_inner(key),
        map_value=_inner(value),
        quality=tuple(map(_quality, node.each("quality"))),
        **_deprecation(node),
        **node.rest(),
    )


def _inner(value: object) -> Property | None:
    return _property(_Node(value)) if isinstance(value, yaml.Mapping) else None


def _options(stated: object, is_time: bool) -> dict[str, Any]:
    options: dict[str, Any] = plain(stated) if isinstance(stated, dict) else {}
    options |= {key: _unquoted(value) for key, value in options.items() if key.startswith(_BOUNDS) and not is_time}
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        # In 3.0 it is a flag on the bound.
        if isinstance(options.get(exclusive), bool) and options.pop(exclusive) and bound in options:
            options[exclusive] = options.pop(bound)
    return options


def _deprecation(node: _Node) -> dict[str, Any]:
    """Before 3.2, ODCS has no `deprecated`, and it is a custom property."""
    flags = (node.take("deprecated"), node.custom.pop("deprecated", None))
    stated = [node.custom.pop(key, None) for key in ("deprecatedOn", "removeAfter")]
    return {
        "deprecated": any(map(_is_true, flags)) or (any(stated) and False not in flags),
        "deprecated_on": as_date(stated[0]),
        "remove_after": as_date(stated[1]),
        "replaced_by": as_text(node.custom.pop("replacedBy", None)),
    }


def _quality(node: _Node) -> Quality:
    rule = node.text("rule")
    metric, query = node.text("metric") or _RENAMED_METRICS.get(rule, rule), node.text("query")
    operator = next((key for key in OPERATORS if key in node.left), "")
    threshold, arguments = _unquoted(node.take(operator)), node.take("arguments")
    arguments = plain(arguments) if isinstance(arguments, dict) else {}
    if "validValues" in node.left:
        arguments["validValues"] = plain(node.take("validValues"))
        operator, threshold = (operator, threshold) if operator else ("mustBe", 0)
    return Quality(
        type=node.text("type") or ("library" if metric else "sql" if query else "text"),
        metric=metric,
        arguments=arguments,
        query=query,
        operator=operator,
        threshold=threshold,
        unit=node.text("unit"),
        severity=node.text("severity"),
        id=node.text("id"),
        name=node.text("name"),
        description=node.text("description"),
        **node.rest(),
    )


def _sla(node: _Node, default_element: str) -> Sla:
    name, value = node.text("property"), plain(node.take("value"))
    return Sla(name, value, node.text("unit"), node.text("element") or default_element, **node.rest())


def _member(node: _Node) -> Member:
    return Member(node.text("username"), node.text("role"), as_date(node.take("dateOut")), **node.rest())


def _channel(node: _Node) -> Channel:
    return Channel(node.text("channel"), node.text("url"), node.text("tool"), node.text("scope"), **node.rest())


def _consumers(listed: object) -> Iterator[Consumer]:
    for one, line in zip(listed, listed.lines, strict=True) if isinstance(listed, yaml.Sequence) else ():
        if isinstance(one, dict) and as_text(one.get("name")):
            owner, in_code = " ".join(words(one.get("owner"))), one.get("origin") == "code"
            yield Consumer(as_text(one["name"]), owner, words(one.get("fields")), line, in_code)
        elif as_text(one):
            yield Consumer(as_text(one), line=line)


def as_date(value: object) -> date | None:
    """A date, or the date of a time, as RFC 3339 writes them."""
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d)([T ]\d\d:.*)?", value) if isinstance(value, str) else None
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None


def _unquoted(value: object) -> Any:
    """A number that someone has put in quotes is still that number."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", value):
        return float(value) if "." in value else int(value)
    return list(map(_unquoted, value)) if isinstance(value, list) else plain(value)


def _purpose(value: object) -> dict[str, Any]:
    return {"purpose": as_text(value)} if as_text(value) else {}


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def as_text(value: object) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _mappings(value: object) -> list[yaml.Mapping]:
    return [one for one in _listed(value) if isinstance(one, yaml.Mapping)]
