"""A contract's six parts and its history, as the panel shows them."""

import json
from collections.abc import Iterator, Sequence
from datetime import date

from msgspec.structs import asdict

from downwind.contracts import ownership, service_levels
from downwind.contracts.evolution import quality
from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Cover, Property, Quality, SchemaObject
from downwind.estate.contract_versions import type_of, versions_of
from downwind.estate.workspace import Workspace
from downwind.map.places import Places
from downwind.model.formats.hub import Version
from downwind.redact.contracts import shared_value

Json = dict[str, object]
#: The custom properties that have a place of their own in the panel.
_SHOWN = ("compatibility", "enforcement", "noticeDays", "tier", "reserved", "closed", "consumers", "regions", "unit")


def contract_json(cover: Cover, versions: Sequence[Version], place: Places, today: date) -> Json:
    contract, one = cover.contract, cover.object
    had = ownership.present(contract, today)
    return {
        "title": contract.title,
        "version": contract.version,
        "status": contract.status,
        "blocking": contract.blocking,
        "at": place(cover.at()),
        "purpose": [
            text for text in (one.description, *contract.description.values()) if text and isinstance(text, str)
        ],
        "grain": one.grain,
        "fields": [_property(one, path, own) for path, own in one.fields.items()],
        "rules": [_rule(rule) for rule in one.quality],
        "levels": [
            (sla.property, service_levels.describe(sla), sla.element)
            for sla in contract.slas
            if not (found := contract.locate(sla.element)) or any(holder is one for holder, _ in found)
        ],
        "team": [(member.username, member.role) for member in ownership.members(contract, today)],
        "support": [(channel.channel, channel.tool, channel.url) for channel in contract.support],
        "lacks": [kind for kind in (ownership.BUSINESS, ownership.TECHNICAL, ownership.ON_CALL) if kind not in had],
        "consumers": [(consumer.name, consumer.owner) for consumer in contract.consumers],
        "regions": contract.regions,
        "mode": contract.mode,
        "notice": contract.notice_days,
        "tier": contract.tier,
        "closed": contract.closed,
        "reserved": contract.reserved,
        "relationships": [
            *_relationships("", one),
            *(r for path, own in one.fields.items() for r in _relationships(path, own)),
        ],
        "custom": [
            (f"{path}: {key}" if path else key, _text(shared_value(key, value)))
            for path, part in (("", contract), ("", one), *one.fields.items())
            for key, value in part.custom.items()
            if key not in _SHOWN
        ],
        "versions": [asdict(one) for one in versions],
    }


def _property(holder: SchemaObject, path: str, one: Property) -> Json:
    facts = [f"one of {', '.join(map(str, one.values))}"] if one.values else []
    facts += [
        f"{key}: {str(value).lower() if isinstance(value, bool) else value}"
        for key, value in (*one.options.items(), ("unit", one.custom.get("unit")))
        if value is not None
    ]
    flags = {"key": one.primary_key, "required": one.required, "unique": one.unique, "deprecated": one.deprecated}
    return {
        "path": path,
        "type": type_of(one),
        "flags": [name for name, holds in flags.items() if holds],
        "description": one.description,
        "rules": [*facts, *map(_rule, one.quality)],
        "class": classification(holder, path),
    }


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _relationships(path: str, part: SchemaObject | Property) -> Iterator[tuple[str, str]]:
    def ends(given: object) -> str:
        return ", ".join(map(str, given)) if isinstance(given, list) else str(given or "")

    listed = part.extra.get("relationships")
    for one in listed if isinstance(listed, list) else ():
        if isinstance(one, dict):
            yield ends(one.get("from")) or path, ends(one.get("to"))


def _rule(rule: Quality) -> str:
    return rule.description if rule.type == "text" else quality.describe(rule)


def histories(workspace: Workspace, covers: list[Cover]) -> list[tuple[Version, ...]]:
    """For each cover, newest first. Those of another repository come with its facts. The cache must be open."""
    own = versions_of(workspace, [cover.contract for cover in covers if not cover.contract.foreign])
    known = {(other.name, one.path): one.versions for other in workspace.others for one in other.contracts}
    known |= {(workspace.repo, path): versions for path, versions in own.items()}
    return [known.get((one.contract.repo, one.contract.path), {}).get(one.object.name, ()) for one in covers]
