"""A contract in the older Data Contract Specification, as ODCS."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from downwind.contracts import standard
from downwind.contracts.model import METRICS, OPERATORS, Channel, Contract, Property, Quality, SchemaObject, Sla
from downwind.contracts.read import as_text, parse
from downwind.contracts.shapes import is_number
from downwind.contracts.write import to_document, to_yaml
from downwind.convert.imports.common import LIMITS, ImportedFile, as_map, keyed, related, typed
from downwind.model.settings import as_list, mapping
from downwind.model.types import sql_type
from downwind.schemas.documents import line_of, plain

# The specification's `timestamp` has a time zone, and its `float` has 32 bits.
_TYPES = {"timestamp": "timestamptz", "timestamp_tz": "timestamptz", "float": "real", "object": "struct", "null": ""}
_KEPT = (
    "description", "title", "type", "required", "fields", "items", "keys", "values", "primary", "primaryKey", "unique",
    "references", "enum", "const", "precision", "scale", "example", "examples", "pii", "classification", "tags",
    "links", "$ref", "quality", "config", "default", *LIMITS,
)  # fmt: skip
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(s|m|h|d|w|y)[a-z]*|P(\d+)([DWY])|PT(\d+)([HMS])")
_UNITS = {"m": "min"}
_Entry = dict[str, Any]


def read(source: ImportedFile) -> Contract:
    document = source.mapping()
    info, terms = mapping(document.get("info")), mapping(document.get("terms"))
    top = ("dataContractSpecification", "id", "info", "servers", "terms", "models", "definitions", "servicelevels")
    source.rest("", document, (*top, "links", "tags"))
    source.rest("info", info, ("title", "version", "status", "description", "owner", "contact"))
    notice = _duration(terms.get("noticePeriod"), months=True)
    days = {"d": 1, "w": 7, "y": 365}.get(notice[1]) if notice else None
    source.rest("terms", terms, ("usage", "limitations", "noticePeriod" if days else ""))
    described = {
        "purpose": info.get("description"),
        "usage": terms.get("usage"),
        "limitations": terms.get("limitations"),
    }
    reader = _Reader(source, document)
    return Contract(
        as_text(document.get("id")),
        as_text(info.get("version")) or "1.0.0",
        as_text(info.get("title")),
        as_text(info.get("status")) or "active",
        description={key: as_text(value) for key, value in described.items() if as_text(value)},
        schema=tuple(reader.model(name, mapping(one)) for name, one in mapping(document.get("models")).items()),
        slas=tuple(_slas(source, mapping(document.get("servicelevels")))),
        team_name=as_text(info.get("owner")),
        support=tuple(_channels(mapping(info.get("contact")))),
        servers=tuple(_servers(source, mapping(document.get("servers")))),
        extra=_labels(document),
        custom={"noticeDays": int(notice[0] * days)} if notice and days else {},
    )


def _servers(source: ImportedFile, stated: _Entry) -> Iterator[_Entry]:
    """The two standards ask for different keys, so a server loses those that ODCS refuses, or else its type."""
    for name, entry in stated.items():
        server = {"server": name} | plain(mapping(entry))
        if isinstance(server.get("roles"), list):
            roles = map(mapping, server["roles"])
            server["roles"] = [{"role" if key == "name" else key: value for key, value in one.items()} for one in roles]
        for kind in (server.get("type"), "custom"):
            kept = server | {"type": kind}
            extra = [key for key in kept if _faults({k: v for k, v in kept.items() if k != key}) < _faults(kept)]
            extra = [key for key in extra if key not in ("server", "type")]
            kept = {key: value for key, value in kept.items() if key not in extra}
            if not _faults(kept):
                source.rest(
                    f"servers.{name}",
                    server,
                    [key for key in kept if kept[key] == server.get(key)],
                    line_of(stated, name),
                )
                yield kept
                break


def _faults(server: _Entry) -> int:
    document = to_document(Contract("a", servers=(server,)))
    return len(standard.problems(parse(to_yaml(document))))


def _channels(contact: _Entry) -> Iterator[Channel]:
    name, email, url = (as_text(contact.get(key)) for key in ("name", "email", "url"))
    yield from [Channel(name or email, f"mailto:{email}", "email")] if email else []
    yield from [Channel(url if email or not name else name, url)] if url or (name and not email) else []


def _labels(entry: _Entry) -> _Entry:
    links = [{"type": name, "url": as_text(url)} for name, url in mapping(entry.get("links")).items()]
    labels = {"tags": [as_text(tag) for tag in as_list(entry.get("tags"))], "authoritativeDefinitions": links}
    return {key: value for key, value in labels.items() if value}


def _duration(stated: object, *, months: bool = False) -> tuple[float, str] | None:
    if months and (found := re.fullmatch(r"P(\d+)M|(\d+) ?months?", as_text(stated))):
        return int(found[1] or found[2]) * 30, "d"
    if "mo" in as_text(stated) or "ms" in as_text(stated) or not (found := _DURATION.fullmatch(as_text(stated))):
        return None
    number, unit = float(found[1] or found[3] or found[5]), (found[2] or found[4] or found[6]).lower()
    return int(number) if number.is_integer() else number, _UNITS.get(unit, unit)


def _slas(source: ImportedFile, levels: _Entry) -> Iterator[Sla]:
    values = {"availability": "percentage", "retention": "period", "frequency": "interval", "support": "time"}
    for name, level in ((name, mapping(level)) for name, level in levels.items()):
        key, subject = values.get(name, "threshold"), f"servicelevels.{name}"
        if not as_text(level.get(key)):
            source.leave(subject, "it", line_of(levels, name))
            continue
        source.rest(
            subject, level, (key, "description", "timestampField", "sourceTimestampField", "processedTimestampField")
        )
        value, unit = _duration(level[key]) or (as_text(level[key]), "")
        arrival = as_text(level.get("processedTimestampField")).rpartition(".")[2]
        yield Sla(
            name, value, unit, as_text(level.get("timestampField") or level.get("sourceTimestampField")),
            custom={"arrivedAt": arrival} if arrival else {},
            extra={"description": as_text(level["description"])} if as_text(level.get("description")) else {},
        )  # fmt: skip


class _Reader:
    def __init__(self, source: ImportedFile, document: _Entry) -> None:
        self.source = source
        self.document = document

    def model(self, name: str, entry: _Entry) -> SchemaObject:
        kept = (
            "description",
            "type",
            "title",
            "fields",
            "primaryKey",
            "quality",
            "namespace",
            "tags",
            "links",
            "config",
        )
        self.source.rest(name, entry, kept)
        config = mapping(entry.get("config"))
        table = next((key for key in config if key.endswith("Table")), "")
        self.source.rest(name, config, (table, "avroNamespace"))
        namespace = as_text(entry.get("namespace") or config.get("avroNamespace"))
        return SchemaObject(
            name,
            as_text(config.get(table)),
            as_text(entry.get("type")),
            as_text(entry.get("description")),
            properties=keyed(self.fields(entry, name, ()), [as_text(one) for one in as_list(entry.get("primaryKey"))]),
            quality=tuple(self.quality(entry, name)),
            extra=_labels(entry) | ({"businessName": as_text(entry["title"])} if as_text(entry.get("title")) else {}),
            custom={"namespace": namespace} if namespace else {},
        )

    def fields(self, entry: _Entry, path: str, above: tuple[str, ...]) -> tuple[Property, ...]:
        fields = mapping(entry.get("fields")).items()
        return tuple(self.field(name, mapping(one), f"{path}.{name}", above) for name, one in fields if name)

    def field(self, name: str, entry: _Entry, path: str, above: tuple[str, ...]) -> Property:
        source, line = self.source, line_of(entry)
        while (reference := as_text(entry.get("$ref"))) and source.may_unfold(
            path, 1, line, recursive=reference in above
        ):
            target: Any = self.document if reference.startswith("#/") else None
            for step in reference.split("/")[1:]:
                target = mapping(target).get(step)
            if not isinstance(target, dict):
                source.lose(path, f"`{reference}` is not in this file, and is never fetched", line)
            shared = {key: value for key, value in mapping(target).items() if key not in ("name", "domain")}
            entry, above = shared | {key: value for key, value in entry.items() if key != "$ref"}, (*above, reference)
        source.rest(path, entry, _KEPT, line)
        one = self.typed(name, entry, path, line)
        examples = plain([*as_list(entry.get("examples")), *as_list(entry.get("example"))])
        extra = {"businessName": as_text(entry.get("title")), "examples": examples}
        classification, is_pii = as_text(entry.get("classification")), entry.get("pii") is True
        if is_pii and classification.lower() not in ("", "pii"):
            source.lose(path, f"`pii` takes the place of its classification, `{classification}`", line)
        one = replace(
            one,
            description=as_text(entry.get("description")),
            required=entry.get("required") is True,
            unique=entry.get("unique") is True,
            primary_key=True in (entry.get("primaryKey"), entry.get("primary")),
            classification="pii" if is_pii else classification,
            quality=tuple(self.quality(entry, path)),
            extra=_labels(entry) | {key: value for key, value in extra.items() if value},
            custom={"default": plain(entry["default"])} if "default" in entry else {},
        )
        if entry.get("fields"):
            one = replace(one, logical_type="object", options={}, properties=self.fields(entry, path, above))
        elif one.logical_type == "array" and entry.get("items"):
            one = replace(one, items=self.field("", mapping(entry["items"]), path, above))
        elif one.logical_type == "map":
            key, value = (self.field("", mapping(entry.get(part)), path, above) for part in ("keys", "values"))
            one = as_map(one, value, key if key.logical_type else None)
        one = related(source, one, path, as_text(entry["references"])) if entry.get("references") else one
        limits = {key: entry[key] for key in LIMITS if entry.get(key) is not None}
        return source.limited(one, path, limits, as_list(entry.get("enum", entry.get("const"))))

    def typed(self, name: str, entry: _Entry, path: str, line: int) -> Property:
        spelt, config = as_text(entry.get("type")).lower(), mapping(entry.get("config"))
        spelt = _TYPES.get(spelt, spelt)
        if sql_type(spelt).kind == "decimal" and is_number(entry.get("precision")):
            spelt = f"decimal({entry['precision']}, {entry.get('scale') or 0})"
        else:
            self.source.rest(path, {key: entry.get(key) for key in ("precision", "scale")}, (), line)
        one = typed(name, sql_type(spelt), line)
        own = [key for key in config if key.endswith("Type") and not key.startswith("avro")]
        self.source.rest(path, config, own if len(own) == 1 else (), line)
        return replace(one, physical_type=as_text(config[own[0]])) if len(own) == 1 else one

    def quality(self, entry: _Entry, path: str) -> Iterator[Quality]:
        for rule in map(mapping, as_list(entry.get("quality"))):
            kind, metric, query = (as_text(rule.get(key)) for key in ("type", "metric", "query"))
            stated = next((key for key in rule if key.replace("ThanOr", "Or") in OPERATORS), "")
            operator = stated.replace("ThanOr", "Or")
            one = Quality("text", name=as_text(rule.get("name")), description=as_text(rule.get("description")))
            kept = ["type", "name", "description"]
            if operator and (query or metric in METRICS):
                query = query.replace("{model}", "{object}").replace("{table}", "{object}")
                query = query.replace("{field}", "{property}").replace("{column}", "{property}")
                one = replace(one, type="sql" if query else "library", query=query, metric="" if query else metric)
                one = replace(one, operator=operator, threshold=plain(rule[stated]), unit=as_text(rule.get("unit")))
                one = replace(one, arguments={} if query else plain(mapping(rule.get("arguments"))))
                kept += [stated, "query", "metric", "arguments", "unit"]
            elif (
                kind == "custom" and as_text(rule.get("engine")) and isinstance(rule.get("implementation"), str | dict)
            ):
                one = replace(one, type="custom", extra={key: plain(rule[key]) for key in ("engine", "implementation")})
                kept += ["engine", "implementation"]
            self.source.rest(path, rule, kept)
            yield one
