"""What a contract has said about one clause, version by version."""

import json
from datetime import UTC, datetime

from msgspec import Struct

from downwind.contracts import service_levels
from downwind.contracts.model import Contract, Cover, Quality
from downwind.estate.workspace import Workspace
from downwind.repo import git
from downwind.repo.layout import Layout
from downwind.sources.contracts.loading import History
from downwind.store.runs import Clause


class Wording(Struct, frozen=True):
    """The clause as it has stood since this version. One that is not committed has no commit."""

    version: str
    says: str
    commit: str = ""
    at: datetime | None = None
    author: str = ""


def _rules(rules: tuple[Quality, ...]) -> list[str]:
    return [
        f"{one.metric or one.id or one.name or one.type} {one.operator} {one.threshold}"
        for one in rules
        if one.operator
    ]


def says(contract: Contract, name: str, clause: Clause, path: str) -> str:
    """`name` is the schema object's."""
    if clause == "service level":
        return (
            "; ".join(f"{sla.property} {service_levels.describe(sla)}" for sla in contract.slas) or "no service level"
        )
    holder = next(
        (one for one in contract.schema if one.name == name), contract.schema[0] if len(contract.schema) == 1 else None
    )
    if holder is None:
        return "not in the contract"
    if not path:
        return (
            ", ".join(holder.fields if clause == "schema" else [holder.grain, *_rules(holder.quality)]).strip(", ")
            or "nothing"
        )
    one = holder.fields.get(holder.path_of(path) or "")
    if one is None:
        return "not in the contract"
    words = [one.physical_type or one.logical_type, "required" * (not one.nullable), "unique" * one.unique]
    words += ["deprecated" * one.deprecated]
    if clause == "semantics":
        words += [f"{key} {value}" for key, value in one.options.items()] + _rules(one.quality)
        words += [f"one of {json.dumps(one.enum, default=str)}"] * bool(one.enum)
        words += [f"in {one.custom[key]}" for key in ("unit", "currency") if key in one.custom]
        words += [f'"{" ".join(one.description.split())}"'] * bool(one.description)
    return ", ".join(filter(None, words)) or "present"


def wordings(workspace: Workspace, cover: Cover, clause: Clause, path: str) -> list[Wording]:
    """Newest first, one for each time that it changed."""
    contract = cover.contract
    found = [Wording(contract.version, says(contract, cover.object.name, clause, path))]
    head = git.head(workspace.root) if workspace.in_git and not contract.foreign else None

    def work() -> list[tuple[str, Contract | str]]:
        layout = Layout(workspace.head, workspace.config, workspace.repo)
        return list(History(workspace.root, head, layout, workspace.memo).committed(contract))

    for commit, version in workspace.with_cache(work):
        if isinstance(version, Contract):
            one = Wording(version.version, says(version, cover.object.name, clause, path), commit)
            found[len(found) - (one.says == found[-1].says) :] = [one]
    return [_dated(workspace, one) if one.commit else one for one in found]


def _dated(workspace: Workspace, one: Wording) -> Wording:
    shown = git.ask(workspace.root, "show", "-s", "--no-show-signature", "--format=%ct %aE", one.commit) or "0"
    time, _, author = shown.partition(" ")
    return Wording(one.version, one.says, one.commit, datetime.fromtimestamp(int(time), UTC), author)
