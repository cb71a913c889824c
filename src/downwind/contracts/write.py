"""Writes a contract as ODCS 3.2. To change a file that someone keeps, use `edit`, which leaves the rest alone."""

import re
from datetime import date
from typing import Any

import yaml

from downwind.contracts import standard
from downwind.contracts.model import METRICS, Contract, Part, Property, Quality, SchemaObject
from downwind.model import inert
from downwind.model import yaml as lenient
from downwind.schemas.documents import plain

Document = dict[str, Any]


def write_contract(contract: Contract) -> str:
    return to_yaml(to_document(contract))


def to_document(contract: Contract) -> Document:
    document = _document(contract)
    return _without_strays(document) if standard.minor_version(contract.api_version) == 0 else document


def _without_strays(document: Document) -> Document:
    """ODCS 3.0 lets a server, a member or a rule have keys of its own. In 3.2 they can only be custom properties."""
    parsed = lenient.load(to_yaml(document))
    strays = {one.line: one.path for one in standard.problems(parsed) if one.cause == "unknown key"}
    moved: list[Document] = []

    def cleaned(value: Any) -> Any:
        if isinstance(value, lenient.Mapping):
            own = [key for key in value if strays.get(value.lines[key], "").endswith(key)]
            moved.extend({"property": strays[value.lines[key]], "value": plain(value[key])} for key in own)
            return {key: cleaned(one) for key, one in value.items() if key not in own}
        return list(map(cleaned, value)) if isinstance(value, list) else value

    result: Document = cleaned(parsed)
    return result | filled(customProperties=result.get("customProperties", []) + moved)


def _document(contract: Contract) -> Document:
    consumers = [
        filled(name=one.name, owner=one.owner, fields=list(one.fields), origin=one.in_code and "code")
        for one in contract.consumers
    ]
    members = [
        {"username": one.username} | filled(role=one.role, dateOut=_day(one.left_on)) | _rest(one)
        for one in contract.team
    ]
    return {
        "apiVersion": "v3.2.0",
        "kind": "DataContract",
        "id": contract.id,
        **filled(name=contract.name),
        "version": contract.version,
        **filled(
            status=contract.status,
            description=contract.description,
            servers=list(contract.servers),
            schema=[_object(one) for one in contract.schema],
            slaProperties=[
                {"property": one.property, "value": one.value} | filled(unit=one.unit, element=one.element) | _rest(one)
                for one in contract.slas
            ],
            team=filled(name=contract.team_name, members=members),
            support=[
                {"channel": one.channel} | filled(url=one.url, tool=one.tool, scope=one.scope) | _rest(one)
                for one in contract.support
            ],
        ),
        **_rest(contract, filled(consumers=consumers)),
    }


def _object(one: SchemaObject) -> Document:
    stated = filled(
        physicalName=one.physical_name,
        physicalType=one.physical_type,
        description=one.description,
        dataGranularityDescription=one.grain,
        deprecated=one.deprecated,
        properties=[property_document(child) for child in one.properties],
        quality=[_quality(rule) for rule in one.quality],
    )
    return {"name": one.name} | stated | _rest(one, _deprecation(one))


def property_document(one: Property) -> Document:
    pair = {"key": one.map_key or Property(logical_type="string"), "value": one.map_value or Property()}
    return filled(
        name=one.name,
        physicalName=one.physical_name,
        logicalType=one.logical_type,
        physicalType=one.physical_type,
        logicalTypeOptions=one.options,
        description=one.description,
        required=one.required,
        unique=one.unique,
        primaryKey=one.primary_key,
        classification=one.classification,
        enum=[{"value": value} for value in one.enum],
        deprecated=one.deprecated,
        properties=[property_document(child) for child in one.properties],
        items=one.items and property_document(one.items),
        map=one.logical_type == "map" and {key: property_document(part) for key, part in pair.items()},
        quality=[_quality(rule) for rule in one.quality],
    ) | _rest(one, _deprecation(one))


def _quality(rule: Quality) -> Document:
    head = filled(id=rule.id, name=rule.name, description=rule.description, type=rule.type)
    body = filled(metric=rule.metric, arguments=rule.arguments, query=rule.query)
    if rule.operator:
        body[rule.operator] = rule.threshold
    if rule.type == "library" and (rule.metric not in METRICS or not rule.operator):
        # ODCS 3.0 let a library rule have any name.
        head["type"], body = "custom", {"engine": "library", "implementation": body}
    return head | body | filled(unit=rule.unit, severity=rule.severity) | _rest(rule)


def _deprecation(one: Property | SchemaObject) -> Document:
    return filled(deprecatedOn=_day(one.deprecated_on), removeAfter=_day(one.remove_after), replacedBy=one.replaced_by)


def _rest(part: Part, more: Document | None = None) -> Document:
    custom = [{"property": key, "value": value} for key, value in (part.custom | (more or {})).items()]
    return part.extra | filled(customProperties=custom)


def filled(**values: Any) -> Document:
    return {key: value for key, value in values.items() if value}


def _day(day: date | None) -> str:
    return day.isoformat() if day else ""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # PyYAML quotes what YAML 1.1 would misread. These are numbers only in 1.2.
    numeric = re.fullmatch(r"[-+]?(\.?[0-9][0-9.]*([eE][-+]?[0-9]+)?|0o[0-7]+)", text) and text.count(".") < 2
    # Only double quotes take escapes. A long text may be folded before any word.
    is_harmful = not inert.is_inert(text) or re.search(r"\s::", text)
    style = '"' if is_harmful else "|" if "\n" in text else "'" if numeric else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(tuple, lambda dumper, items: dumper.represent_list(items))


def to_yaml(value: object, *, flow: bool = False) -> str:
    """Text that YAML 1.1 and 1.2 read alike."""
    width = 1 << 30 if flow else 110
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width, default_flow_style=flow)
    return inert.escaped(text)
