"""Edits the contracts that promise a field."""

from collections.abc import Iterator

from downwind.contracts import announce, edit
from downwind.contracts.model import Cover
from downwind.contracts.read import parse
from downwind.estate.workspace import Workspace
from downwind.fix.draft import Draft, Round
from downwind.fix.edits import Splice
from downwind.fix.readers import settings
from downwind.fix.readers.sql import Wanted
from downwind.fix.spelling import Renaming
from downwind.gate.commands.deprecate import dates
from downwind.gate.contracts.covers import read_side
from downwind.link.graph import Graph
from downwind.model.assets import Ref


def promises(workspace: Workspace, graph: Graph, ref: Ref) -> list[tuple[Cover, str]]:
    """This repository's, each with the field's path in it."""
    own = (one for one in read_side(workspace, workspace.head, graph).covers if one.asset == ref.asset)
    return [(cover, path) for cover in own if (path := cover.object.path_of(ref.field))]


def rename_promise(edits: Round, workspace: Workspace, graph: Graph, renaming: Renaming) -> None:
    """Whether a contract may change without notice is for the check that follows to say."""
    for cover, _ in promises(workspace, graph, renaming.ref):
        edits.add(cover.at(), _renamed(edits.draft.text(cover.at()), cover, renaming))


def _renamed(text: str, cover: Cover, renaming: Renaming) -> Iterator[Splice]:
    return settings.in_contract(text, cover.object.name, Wanted(renaming, lambda _table, _name: "maybe"))


def deprecate(draft: Draft, cover: Cover, path: str, new: str) -> None:
    text, heir = draft.text(cover.at()), f"{path.rpartition('.')[0]}.{new}".lstrip(".")
    if not cover.object.path_of(heir):
        text = announce.add_successor(text, cover.object, path, new, {})
    start, end = dates(cover, cover.object.fields[path], None)
    draft.rewrite(cover.at(), announce.deprecate(text, cover.object, path, start, end, heir))
    draft.notes[f"`{path.rpartition('.')[2]}` may be removed on {end}."] = None


def retire(draft: Draft, cover: Cover, path: str, renaming: Renaming) -> None:
    """Takes the property out and reserves its name. What referred to it now refers to its successor."""
    at = cover.at()
    draft.splice(at, settings.without_item(draft.text(at), cover.object.fields[path].line))
    draft.splice(at, (one for one in _renamed(draft.text(at), cover, renaming)))
    text = draft.text(at)
    listed, reserved = parse(text).get("customProperties"), [*cover.contract.reserved, path]
    names = [one.get("property") for one in listed or () if isinstance(one, dict)]
    if isinstance(listed, dict):
        text = edit.put(text, ["customProperties"], "reserved", reserved)
    elif "reserved" in names:
        text = edit.put(text, ["customProperties", names.index("reserved")], "value", reserved)
    else:
        text = edit.append(text, [], "customProperties", {"property": "reserved", "value": reserved})
    draft.rewrite(at, text)
    if cover.object.fields[path].required:
        draft.notes[f"`{renaming.new}` stays optional in the contract, since old data may lack it."] = None
