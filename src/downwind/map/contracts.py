"""A contract's six parts and its history, as the panel shows them."""

from collections.abc import Iterator
from datetime import date

from downwind.contracts import ownership, quality, service_levels
from downwind.contracts.model import Contract, Cover, Property, Quality, SchemaObject
from downwind.contracts.promises import classification
from downwind.map.places import Places
from downwind.workspace import git
from downwind.workspace.contract_loading import History
from downwind.workspace.layout import Layout
from downwind.workspace.workspace import Workspace

Json = dict[str, object]
_MOST_VERSIONS = 50


def contract_json(cover: Cover, versions: list[Json], place: Places, today: date) -> Json:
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
        "versions": versions,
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
        "type": _type(one),
        "flags": [name for name, holds in flags.items() if holds],
        "description": one.description,
        "rules": [*facts, *map(_rule, one.quality)],
        "class": classification(holder, path),
    }


def _type(one: Property) -> str:
    return one.physical_type or one.logical_type


def _rule(rule: Quality) -> str:
    return rule.description if rule.type == "text" else quality.describe(rule)


def histories(workspace: Workspace, covers: list[Cover]) -> list[list[Json]]:
    """For each cover, its states on the first-parent history, newest first. The workspace's cache must be open."""
    head = git.ask(workspace.root, "rev-parse", "--verify", "--quiet", "HEAD") if workspace.in_git else None
    history = History(workspace.root, head, Layout(workspace.head, workspace.config, workspace.repo), workspace.memo)
    paths = {cover.contract.path: cover.contract for cover in covers if not cover.contract.foreign}
    states = {path: list(history.committed(contract)) for path, contract in paths.items()}
    commits = _commits(workspace, {commit for own in states.values() for commit, _ in own})
    return [
        [] if cover.contract.foreign else list(_versions(cover, states[cover.contract.path], commits))[:_MOST_VERSIONS]
        for cover in covers
    ]


def _commits(workspace: Workspace, ids: set[str]) -> dict[str, Json]:
    if not ids:
        return {}
    options = ("--no-walk", "--stdin", "--no-show-signature", "-z", "--format=%H%n%cs%n%an%n%s")
    text = git.require(workspace.root, "log", *options, stdin="\n".join(ids).encode()).decode(errors="replace")
    rows = (row.split("\n", 3) for row in text.split("\0") if row)
    return {commit: {"commit": commit[:7], "on": day, "by": by, "subject": why} for commit, day, by, why in rows}


def _versions(cover: Cover, states: list[tuple[str, Contract | str]], commits: dict[str, Json]) -> Iterator[Json]:
    known = [(commit, one) for commit, one in states if isinstance(one, Contract)]
    gaps = [why for _, why in states if isinstance(why, str)]
    if not known or known[0][1] != cover.contract:
        known.insert(0, ("", cover.contract))
    for index, (commit, contract) in enumerate(known):
        earlier = known[index + 1][1] if known[index + 1 :] else None
        changes = list(_changes(cover.object.name, earlier, contract)) if earlier else []
        yield {**commits.get(commit, {}), "version": contract.version, "changes": changes}
    if gaps:
        yield {"gap": gaps[0]}


def _changes(name: str, old: Contract, new: Contract) -> Iterator[str]:
    def fields(contract: Contract) -> dict[str, Property]:
        own = (one for one in contract.schema if one.name == name or len(contract.schema) == 1)
        return next((one.fields for one in own), {})

    then, now = fields(old), fields(new)
    yield from (f"removes `{path}`" for path in then if path not in now)
    for path, one in now.items():
        was = then.get(path)
        if was is None:
            yield f"adds `{path}`"
            continue
        if _type(was) != _type(one):
            yield f"makes `{path}` {_type(one) or 'untyped'}"
        if was.nullable != one.nullable:
            yield f"makes `{path}` {'optional' if one.nullable else 'required'}"
        if one.deprecated and not was.deprecated:
            yield f"deprecates `{path}`"
    if {(one.property, service_levels.describe(one)) for one in old.slas} != {
        (one.property, service_levels.describe(one)) for one in new.slas
    }:
        yield "changes its service levels"
    if old.mode != new.mode:
        yield f"makes it {new.mode}"
    if old.blocking != new.blocking:
        yield "begins to block" if new.blocking else "goes into shadow mode"
