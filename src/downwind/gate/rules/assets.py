"""Tables, views and models that are read but not there."""

import re
from collections.abc import Iterator

from downwind.gate.accounting import accounts
from downwind.gate.change import Change, derived
from downwind.gate.models import model_gaps
from downwind.gate.rule import Broken, Outcome, finding, label, only, rule
from downwind.link.results import Binding
from downwind.model.assets import Asset, Ref, asset_name
from downwind.model.errors import did_you_mean
from downwind.model.findings import Finding
from downwind.model.place import Place, shared

# A word in quotes, or the value of a line such as `KEY=value`, `key: value` or `${KEY:value}`.
_SETTING = re.compile(r"""(?:["'`}]|[=:]-?[ \t]*)([\w.-]+)(?=["'`{}$]|[ \t]*(?:#|$))""")
_PROSE = (".md", ".rst", ".txt")


@rule(cause="break")
def asset_removed(change: Change) -> Iterator[Outcome]:
    """A table, view or dbt model is removed, renamed, moved or disabled while something still reads or writes it.

    Giving a dbt model a new alias or schema breaks SQL that uses its name in the warehouse. It does not break a `ref`.

    ## How to fix it

    Change the readers in the same pull request, or leave a view under the old name until they have moved.
    """
    stranded = dict(_stranded(change))
    for account in accounts(change, "table", "topic"):
        if account.broken:
            gone = account.loss.sought.ref.asset
            stranded[gone] = stranded.get(gone, set()) | account.broken
    for asset_id, broken in stranded.items():
        old = change.before.asset(asset_id)
        assert old is not None
        statement, now = change.statements.get(Ref(asset_id)), change.after.asset(asset_id)
        at = statement.at if statement else now.at if now and now.defined else change.sources.follow(old.at)[0]
        happened = "was removed"
        if statement and statement.now:
            happened = f"was renamed to `{asset_name(statement.now)}`"
        elif now and now.defined:
            happened = "has a new name in the warehouse"
        was, code = ("", change.sources.now(at)) if statement else (change.sources.then(old.at), "")
        shim = "keep a view under the old name"
        if old.kind == "topic":
            shim = "send to both topics"
            if setting := _setting(change, old):
                at, replaced = change.sources.follow(setting)
                was, code = change.sources.then(setting), change.sources.now(at) if replaced else ""
                happened = f"was renamed to `{asset_name(new.id)}`" if (new := _successor(change, old)) else happened
        message = f"{label(Ref(asset_id))} {happened} but is still used"
        advice = f"Change its readers in this pull request, or {shim} until they have moved."
        advice += " `downwind fix` does the first, and `--shim` the second." * bool(statement and statement.now)
        ref = Ref(asset_id)
        flows = [ref] if old.kind == "topic" else []
        yield finding(
            change, "asset-removed", "error", message, advice, ref, at, broken, flows=flows, was=was, code=code
        )
    yield from only("asset-removed", model_gaps(change))


def _setting(change: Change, topic: Asset) -> Place | None:
    """The edited line of the base that spelt a topic's name, or the longest part of it, nearest to its sender."""
    sources, name = change.sources, _bare(topic.name)
    found = []
    for path in (path for path in sources.base.paths if not path.endswith(_PROSE) and sources.changed(path)):
        kept = {line.strip() for line in sources.head.lines(path)} if path in sources.head else set()
        for number, line in enumerate(sources.base.lines(path), 1):
            parts = [] if line.strip() in kept else [_bare(word) for word in _SETTING.findall(line)]
            now = _bare(sources.now(sources.follow(at := Place(change.repo, path, number))[0])) if parts else ""
            for part in (part for part in parts if len(part) > 1 and part in name):
                found.append(((len(part), part not in now, shared(path, topic.at.path)), at))
    return max(found, key=lambda one: one[0])[1] if found else None


def _bare(name: str) -> str:
    return name.lower().strip("._-")


def _successor(change: Change, topic: Asset) -> Asset | None:
    """The one new topic that is sent where this one was."""
    at = change.sources.follow(topic.at)[0]
    made = (change.after.asset(one) for unit in change.new_units for one in unit.shapes if not change.before.asset(one))
    found = {one.id: one for one in made if one and one.kind == "topic" and one.at == at}
    return next(iter(found.values())) if len(found) == 1 else None


@derived
def _stranded(change: Change) -> dict[str, set[Broken]]:
    """For each asset, the uses of a name that meant it at the base and no longer does."""
    faults = {(fault.at, fault.reader) for fault in change.faults("asset")}
    then, now = list(change.old.bindings), list(change.new.bindings)
    for old, new in change.assets:
        if new is None or not new.defined:  # a reader of an open table may look just as it did
            then += change.before.bindings(old.id)
            now += change.after.bindings(old.id)
    meant = {(use.written, key): use.asset for use in then for key in _askers(use)}
    found: dict[str, set[Broken]] = {}
    for use in now:
        old_id = next((meant[use.written, key] for key in _askers(use) if (use.written, key) in meant), use.asset)
        was = change.before.asset(old_id)
        if was and ((use.at, use.reader) in faults or _dangles(change, was, use)):
            found.setdefault(_original(change, old_id), set()).add(Broken(use.at, use.reader))
    # A view that CASCADE took along has no binding left.
    for fault in change.faults("asset"):
        if fault.once and change.before.asset(fault.refs[0].asset):
            found.setdefault(fault.refs[0].asset, set()).add(Broken.by(fault))
    return found


def _original(change: Change, asset_id: str) -> str:
    """A copy goes with the asset that it was a copy of."""
    for edge in change.before.edges_to(asset_id):
        source = change.after.asset(edge.source.asset)
        if edge.copies and edge.origin == "declared" and not (source and source.defined):
            return edge.source.asset
    return asset_id


def _askers(use: Binding) -> tuple[str, ...]:
    """Ways to tell that two uses are one: the same reader, or the same file, or at least the same system."""
    return use.reader, use.at.path, use.reader.partition(":")[0]


def _dangles(change: Change, was: Asset, use: Binding) -> bool:
    origin = change.before.asset(_original(change, was.id)) or was
    if not was.defined or change.newly_blind(origin.at.path) or use.asset.endswith("?"):
        return False
    target, still = change.after.asset(use.asset), change.after.asset(was.id)
    if target is None or not target.defined:
        return not (still and still.defined and change.sources.is_new(use.at))
    # The name now falls through to an asset that was there all along, which is not what it meant.
    other = change.before.asset(use.asset)
    return use.asset != was.id and not (still and still.defined) and bool(other and other.defined)


@rule()
def asset_unknown(change: Change) -> Iterator[Finding]:
    """A new line uses a dbt model or source that does not exist, or a table that a migration has dropped.

    Any other table that the repository does not define is assumed to exist, and to have whatever fields are read.

    ## How to fix it

    Correct the name, or enable the model.
    """
    explained = {one for broken in _stranded(change).values() for one in broken}
    groups: dict[str, list[Broken]] = {}
    for fault in change.faults("asset"):
        if Broken.by(fault) not in explained:
            groups.setdefault(fault.refs[0].asset, []).append(Broken.by(fault))
    for asset_id, broken in groups.items():
        at, name = min(broken).at, asset_name(asset_id)
        others = (asset_name(other) for other in change.after.asset_ids if other != asset_id)
        advice = did_you_mean(name, others).strip() or "Correct the name, or define what it names."
        yield finding(change, "asset-unknown", "error", f"`{name}` does not exist", advice, Ref(asset_id), at, broken)
