"""The first hour of an incident: who is hit, what broke, why, and the way back."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from downwind.contracts.model import Cover
from downwind.contracts.waivers import is_ending
from downwind.gate.contracts.covers import has_say
from downwind.graph import naming, walks
from downwind.model.assets import Asset, Ref, asset_name, within
from downwind.model.errors import DownwindError
from downwind.model.place import BlindSpot
from downwind.operate import troubles
from downwind.operate.clauses import Wording, wordings
from downwind.operate.estate import Estate, is_lasting
from downwind.operate.status import Status
from downwind.operate.suspects import LEAD, Commit, Window, suspects
from downwind.operate.troubles import Trouble
from downwind.store import evidence
from downwind.store.database import Store
from downwind.store.runs import Clause
from downwind.workspace.workspace import Workspace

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
    def first_failure(self) -> datetime | None:
        return min((one.since for one in (*self.troubles, *self.upstream)), default=None)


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
    upstream = _upstream(estate, status, subject, own)
    failing = upstream or own
    window = _window(estate, failing, status.at, since)
    starts = list(dict.fromkeys(one.ref for one in failing)) or [subject]
    commits, spots = suspects(workspace, graph, starts, window, evidence.deploys(store, window.start - LEAD))
    has_stopped = bool(failing) and all(one.state == "stale" for one in failing)
    commits = _likeliest_first(commits, has_stopped)
    # What was live long before the data stopped did not stop it. A wrong value may take days to show.
    blamed = [one for one in commits if one.coincides or not (has_stopped or one.deploy or not failing)]
    culprit = next((one for one in blamed if not has_stopped or any(e.kind != "semantics" for e in one.edits)), None)
    verdict: Verdict = "change" if culprit else "outage" if has_stopped else "unknown" if failing else "none"
    edit = culprit.edits[0] if culprit else None
    root = edit.ref if edit else failing[0].ref if failing else subject
    stated = min(
        (one.clause for one in failing if one.clause), key=("schema", "semantics", "service level").index, default=None
    )
    clause = edit.kind if edit and edit.kind != "code" else stated
    promised = [*(one.ref for one in (*own, *upstream)), root, subject]
    cover, path = next(
        ((c, ref.field) for ref in promised for c in estate.covers_of(ref.asset) if has_say(c, ref)), (None, "")
    )
    harmed = list(dict.fromkeys([*([subject] if subject.field or not own else (one.ref for one in own)), root]))
    watched = {one.tested.asset for one in status.standings if one.state in ("passing", "failing")}
    before = [one.asset for one in walks.upstream(graph, [Ref(root.asset)]) if is_lasting(one.asset.id)]
    return Diagnosis(
        subject=subject,
        at=status.at,
        impact=_impact(estate, harmed),
        troubles=own,
        upstream=upstream,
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


def _impact(estate: Estate, starts: list[Ref]) -> list[tuple[Asset, float, tuple[str, ...]]]:
    """A read of a column that is gone has no edge left, so its reader is found by its fault."""
    graph = estate.graph
    faults = (fault for ref in starts for usage in graph.usages(ref.asset) for fault in usage.faults)
    broken = {f.reader for f in faults if f.kind in ("field", "asset") and any(ref in starts for ref in f.refs)}
    found = {one.asset.id: one.asset for ref in (*starts, *map(Ref, sorted(broken))) for one, _ in estate.impact([ref])}
    found |= {asset.id: asset for asset_id in sorted(broken) if (asset := graph.asset(asset_id))}
    weighed = [(asset, estate.criticality(asset).weight, estate.owners(asset.id)) for asset in found.values()]
    return sorted(weighed, key=lambda one: -one[1])


def _upstream(estate: Estate, status: Status, subject: Ref, own: list[Trouble]) -> list[Trouble]:
    """The troubles of the root cause, if that is another asset. What fails by itself has its own cause."""
    if any(one in cause.troubles for cause in status.causes for one in own):
        return []
    for cause in sorted(status.causes, key=lambda cause: cause.since):
        found = [one for one in cause.troubles if one.state != "unsafe"]
        if own and not set(own).isdisjoint(cause.symptoms):
            return found
        reaching = [t for t in found if not own and troubles.is_reached(subject, troubles.reach(estate.graph, [t.ref]))]
        if reaching and cause.asset != subject.asset:
            return reaching
    return []


def _window(estate: Estate, failing: list[Trouble], now: datetime, since: datetime | None) -> Window:
    if not failing:
        return Window(since or now - LEAD, now)
    first = min(failing, key=lambda one: one.since)
    if first.newest:  # whatever stopped it went live about then
        delay = max(troubles.allowed_delay(estate, first.ref.asset), timedelta(hours=1))
        return Window(since or first.began - timedelta(hours=1), min(first.began + delay, first.since))
    return Window(since or first.last_good or first.since - LEAD, first.since)


def _likeliest_first(commits: list[Commit], has_stopped: bool) -> list[Commit]:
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
    left = (one for one in commits if one.sha not in undone)
    return sorted(left, key=lambda one: (not one.coincides, min(kinds.index(edit.kind) for edit in one.edits)))
