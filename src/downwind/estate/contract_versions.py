"""What each commit did to a contract, in words."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from downwind.contracts import service_levels
from downwind.contracts.model import Contract, Property
from downwind.estate.workspace import Workspace
from downwind.model.formats.hub import Version
from downwind.repo import git
from downwind.repo.layout import Layout
from downwind.sources.contracts.loading import History

_MOST_VERSIONS = 50


def versions_of(workspace: Workspace, contracts: Sequence[Contract]) -> dict[str, dict[str, tuple[Version, ...]]]:
    """By path and schema object: its states on the first-parent history. The workspace's cache must be open."""
    head = git.head(workspace.root) if workspace.in_git else None
    history = History(workspace.root, head, Layout(workspace.head, workspace.config, workspace.repo), workspace.memo)
    by_path = {contract.path: contract for contract in contracts}
    states = {path: list(history.committed(contract)) for path, contract in by_path.items()}
    commits = _commits(workspace, {commit for own in states.values() for commit, _ in own})
    return {
        path: {
            one.name: tuple(_versions(contract, one.name, states[path], commits))[:_MOST_VERSIONS]
            for one in contract.schema
        }
        for path, contract in by_path.items()
    }


def _commits(workspace: Workspace, ids: set[str]) -> dict[str, Version]:
    if not ids:
        return {}
    options = ("--no-walk", "--stdin", "--no-show-signature", "-z", "--format=%H%n%cs%n%an%n%s")
    text = git.require(workspace.root, "log", *options, stdin="\n".join(ids).encode()).decode(errors="replace")
    rows = (row.split("\n", 3) for row in text.split("\0") if row)
    return {commit: Version(commit=commit[:7], on=day, by=by, subject=why) for commit, day, by, why in rows}


def _versions(
    now: Contract, name: str, states: list[tuple[str, Contract | str]], commits: dict[str, Version]
) -> Iterator[Version]:
    known = [(commit, one) for commit, one in states if isinstance(one, Contract)]
    if not known or known[0][1] != now:
        known.insert(0, ("", now))
    for index, (commit, contract) in enumerate(known, 1):
        changes = tuple(_changes(name, known[index][1], contract)) if index < len(known) else ()
        yield replace(commits.get(commit, Version()), version=contract.version, changes=changes)
    yield from [Version(gap=why) for _, why in states if isinstance(why, str)][:1]


def type_of(one: Property) -> str:
    return one.physical_type or one.logical_type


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
        if type_of(was) != type_of(one):
            yield f"makes `{path}` {type_of(one) or 'untyped'}"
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
