"""The first hour of an incident: who is hit, what broke, why, and the way back."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts.model import Cover
from downwind.contracts.waivers import is_ending
from downwind.estate.workspace import Workspace
from downwind.gate.contracts.covers import has_say
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.model import audience
from downwind.model.assets import HOWS, Asset, Ref, asset_name, within
from downwind.model.errors import DownwindError
from downwind.model.place import BlindSpot
from downwind.operate import troubles
from downwind.operate.backfill import Backfill, backfill
from downwind.operate.clauses import Wording, wordings
from downwind.operate.estate import Estate, is_lasting
from downwind.operate.status import Status
from downwind.operate.suspects import LEAD, Commit, Edit, Window, suspects
from downwind.operate.troubles import Trouble
from downwind.store import evidence
from downwind.store.database import Store
from downwind.store.runs import Clause

#: `upstream`: another asset failed first. `unknown`: the data is wrong, and no commit shows why.
Verdict = Literal["change", "outage", "upstream", "unknown", "none"]


class Diagnosis(Struct, frozen=True, kw_only=True):
    subject: Ref
    at: datetime
    #: The most critical first, with its weight and owners.
    impact: list[tuple[Asset, float, tuple[str, ...]]]
    #: What fails on the subject, and what fails at the root where that is elsewhere.
    troubles: list[Trouble]
    upstream: list[Trouble]
    #: What the same commit has made fail elsewhere, and what else fails upstream without being the cause.
    witnesses: list[Trouble]
    also: list[Trouble]
    rebuild: Backfill | None
    verdict: Verdict
    #: Where the fault lies.
    root: Ref
    clause: Clause | None
    cover: Cover | None
    history: list[Wording]
    window: Window
    #: The likeliest first.
    commits: list[Commit]
    #: The commit that is taken to be the cause.
    culprit: Commit | None
    #: The assets upstream of the root that no test watches.
    unwatched: list[str]
    blind_spots: list[BlindSpot]

    @property
    def failing(self) -> list[Trouble]:
        return [*self.upstream, *self.troubles, *self.witnesses]

    @property
    def first_failure(self) -> datetime | None:
        return min((one.since for one in self.failing), default=None)


def find_subject(estate: Estate, known: list[Ref], name: str) -> Ref:
    """What broke may have left the graph, so the contracts' fields and the `known` troubles have names too."""
    try:
        return naming.find(estate.graph, name)
    except DownwindError:
        promised = (Ref(cover.asset, path) for cover in estate.covers for path in ("", *cover.object.fields))
        found = {cover.asset: Ref(cover.asset) for cover in estate.covers if name == cover.contract.id}
        for ref in (*known, *(Ref(one.asset) for one in known), *promised):
            suffix = f".{ref.field.lower()}" if ref.field else ""
            if name.lower().endswith(suffix) and is_ending(name[: len(name) - len(suffix)], ref.asset):
                found[naming.full_name(ref).lower()] = ref
        if len(set(found.values())) != 1:
            raise
        return found.popitem()[1]


def _is_on(trouble: Trouble, ref: Ref) -> bool:
    own = trouble.ref
    return own.asset == ref.asset and (within(own.field, ref.field) or within(ref.field, own.field))


def diagnose(
    workspace: Workspace, estate: Estate, store: Store, status: Status, subject: Ref, since: datetime | None = None
) -> Diagnosis:
    """`since` is when it was last known to be right, where no test says."""
    graph = estate.graph
    own = [one for one in status.troubles if _is_on(one, subject) and one.state != "unsafe"]
    candidates = _upstream(estate, status, subject, own)
    suspect = partial(_suspects, workspace, estate, store, status, subject, since)
    failing, window, commits, culprit, spots = _likeliest_cause(graph, subject, own, candidates, suspect)
    upstream = failing if candidates else []
    has_stopped = bool(failing) and all(one.state == "stale" for one in failing)
    verdict: Verdict = "change" if culprit else "outage" if has_stopped else "unknown" if failing else "none"
    edit = culprit.edits[0] if culprit else None
    root = edit.ref if edit else failing[0].ref if failing else subject
    others = [one for one in status.troubles if one.state != "unsafe" and one not in (*own, *upstream)]
    witnesses = [one for one in others if culprit and one.ref.field and _accounts_for(graph, culprit, one)]
    upstream = [one for one in upstream if not culprit or _accounts_for(graph, culprit, one)]
    stated = min(
        (one.clause for one in failing if one.clause), key=("schema", "semantics", "service level").index, default=None
    )
    clause = edit.kind if edit and edit.kind != "code" else stated
    promised = [*(one.ref for one in (*own, *upstream)), root, subject]
    cover, path = next(
        ((c, ref.field) for ref in promised for c in estate.covers_of(ref.asset) if has_say(c, ref)), (None, "")
    )
    harmed = list(dict.fromkeys([*([subject] if subject.field or not own else (one.ref for one in own)), root]))
    watched = {one.tested.asset for one in status.health if one.state in ("passing", "failing")}
    before = [one.asset for one in walks.upstream(graph, [Ref(root.asset)]) if is_lasting(one.asset.id)]
    return Diagnosis(
        subject=subject,
        at=status.at,
        impact=_impact(estate, harmed),
        troubles=own,
        upstream=upstream,
        witnesses=witnesses,
        also=[one for some in candidates for one in some if one not in (*upstream, *witnesses)],
        rebuild=backfill(graph, root) if verdict != "none" else None,
        verdict="upstream" if upstream else verdict,
        root=root,
        clause=clause,
        cover=cover,
        history=wordings(workspace, cover, clause, path) if cover and clause else [],
        window=window,
        commits=commits,
        culprit=culprit,
        unwatched=[
            asset_name(one.id) for one in before if one.id not in watched and one.kind in ("table", "topic", "file")
        ],
        blind_spots=[*spots, *graph.blind_spots_around([subject.asset, root.asset, *(one.id for one in before)])],
    )


class _Suspects(NamedTuple):
    failing: list[Trouble]
    window: Window
    commits: list[Commit]
    culprit: Commit | None
    blind_spots: list[BlindSpot]


def _suspects(
    workspace: Workspace, estate: Estate, store: Store, status: Status, subject: Ref, since: datetime | None,
    failing: list[Trouble],
) -> _Suspects:  # fmt: skip
    graph, window = estate.graph, _window(estate, failing, status.at, since)
    starts = list(dict.fromkeys(one.ref for one in failing)) or [subject]
    commits, spots = suspects(workspace, graph, starts, window, evidence.deploys(store, window.start - LEAD))
    has_stopped = bool(failing) and all(one.state == "stale" for one in failing)
    commits = _likeliest_first(graph, commits, has_stopped)

    def is_to_blame(commit: Commit) -> bool:
        """What was live long before the data stopped did not stop it. A wrong value may take days to show."""
        kinds = {edit.kind for edit in commit.edits}
        if has_stopped:
            return commit.coincides and kinds != {"semantics"}
        # An edit whose effect we cannot tell has only its time against it, unless it writes the very field that fails.
        if kinds == {"code"} and not (failing and any(edit.ref.field and edit.how == "value" for edit in commit.edits)):
            return False
        is_broken = any(_still_breaks(graph, edit) for edit in commit.edits)
        return commit.coincides or is_broken or (bool(failing) and not commit.deploy)

    return _Suspects(failing, window, commits, next(filter(is_to_blame, commits), None), spots)


def _likeliest_cause(
    graph: Graph, subject: Ref, own: list[Trouble], candidates: list[list[Trouble]],
    suspect: Callable[[list[Trouble]], _Suspects],
) -> _Suspects:  # fmt: skip
    """Of several failures upstream, the one that a commit accounts for. Failing that, a break that no test sees."""
    if not candidates:
        return suspect(own)
    tried = []
    for failing in candidates:
        tried.append(found := suspect(failing))
        if found.culprit and any(_accounts_for(graph, found.culprit, one) for one in failing):
            return found
    unseen = None if own else suspect([])
    if unseen and unseen.culprit and _still_breaks(graph, unseen.culprit.edits[0]):
        return unseen
    return tried[0]._replace(culprit=None)


def _still_breaks(graph: Graph, edit: Edit) -> bool:
    return edit.removes and walks.is_still_read(graph, edit.ref)


def _accounts_for(graph: Graph, commit: Commit, trouble: Trouble) -> bool:
    """A change to one field's value says nothing about a count of all rows."""
    for edit in commit.edits:
        how = (
            "value" if _is_on(trouble, edit.ref) else troubles.how_reached(trouble.ref, troubles.reach(graph, edit.ref))
        )
        is_about_rows = not trouble.ref.field and trouble.state == "failed" and trouble.clause != "schema"
        if how and not (is_about_rows and edit.ref.field and not _decides_rows(graph, edit.ref, trouble.ref.asset)):
            return True
    return False


def _decides_rows(graph: Graph, ref: Ref, asset_id: str) -> bool:
    return "" in troubles.reach(graph, ref).get(asset_id, {})


def _impact(estate: Estate, starts: list[Ref]) -> list[tuple[Asset, float, tuple[str, ...]]]:
    """A read of a table that is gone has no edge left, so its reader is found by its fault."""
    graph = estate.graph
    faults = (fault for ref in starts for usage in graph.usages(ref.asset) for fault in usage.faults)
    broken = sorted({f.reader for f in faults if f.kind == "asset" and any(ref in starts for ref in f.refs)})
    reached = (one.asset for ref in (*starts, *map(Ref, broken)) for one in walks.harmed(graph, ref))
    found = {asset.id: asset for asset in (*reached, *map(graph.asset, broken)) if asset and is_lasting(asset.id)}
    weighed = [(asset, estate.criticality(asset).weight, estate.owners(asset.id)) for asset in found.values()]
    return sorted(weighed, key=lambda one: (audience.GROUPS.index(audience.group(one[0])), -one[1]))


def _upstream(estate: Estate, status: Status, subject: Ref, own: list[Trouble]) -> list[list[Trouble]]:
    """The troubles of each root cause that lineage leads to, the likeliest first. What fails by itself has none."""
    if any(one in cause.troubles for cause in status.causes for one in own):
        return []
    found = []
    for cause in (one for one in status.causes if one.asset != subject.asset):
        failing = [one for one in cause.troubles if one.state != "unsafe"]
        hows = {one: troubles.how_reached(subject, troubles.reach(estate.graph, one.ref)) for one in failing}
        reaching = [one for one in failing if hows[one]]
        if (own and set(own).isdisjoint(cause.symptoms)) or not (own or reaching):
            continue
        some = reaching or failing
        strength = min(HOWS.index(hows[one] or "build") for one in some)
        found.append(((all(one.shadow for one in some), strength, cause.since), some))
    return [some for _, some in sorted(found, key=lambda pair: pair[0])]


def _window(estate: Estate, failing: list[Trouble], now: datetime, since: datetime | None) -> Window:
    if not failing:
        return Window(since or now - LEAD, now)
    first = min(failing, key=lambda one: one.since)
    if first.newest:  # whatever stopped it went live about then
        delay = max(troubles.allowed_delay(estate, first.ref.asset), timedelta(hours=1))
        return Window(since or first.began - timedelta(hours=1), min(first.began + delay, first.since))
    return Window(since or first.last_good or first.since - LEAD, first.since)


def _likeliest_first(graph: Graph, commits: list[Commit], has_stopped: bool) -> list[Commit]:
    """A commit that a later one undid is no suspect, and nor is that one."""
    undone: set[str] = set()
    for index, later in enumerate(commits):
        for earlier in commits[index + 1 :]:
            reverses = {(e.at.path, e.was, e.code) for e in later.edits} == {
                (e.at.path, e.code, e.was) for e in earlier.edits
            }
            if reverses and undone.isdisjoint((later.sha, earlier.sha)):
                undone |= {later.sha, earlier.sha}
    kinds = ("schema", "code", "semantics") if has_stopped else ("schema", "semantics", "code")

    def doubt(edit: Edit) -> tuple[bool, bool, int, int]:
        """A break that is still there comes first, and a removal that no reader is left to miss comes last."""
        breaks = _still_breaks(graph, edit)
        return not breaks, edit.removes and not breaks, HOWS.index(edit.how), kinds.index(edit.kind)

    left = [replace(one, edits=tuple(sorted(one.edits, key=doubt))) for one in commits if one.sha not in undone]
    return sorted(left, key=lambda one: (doubt(one.edits[0])[0], not one.coincides, doubt(one.edits[0])))
