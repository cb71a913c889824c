"""The record: decisions, waivers, deprecations and incidents, each with its evidence, owner and review date."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Literal

from msgspec import Struct

from downwind.contracts import WAIVERS, deprecation
from downwind.contracts.waivers import Waiver, is_ending, read_waivers
from downwind.estate.workspace import Workspace
from downwind.gate.contracts import reads
from downwind.gate.policy.waivers import waivers_in
from downwind.model.assets import asset_name
from downwind.model.errors import DownwindError
from downwind.model.place import Place
from downwind.model.text import some_of
from downwind.operate.estate import Estate
from downwind.repo import git
from downwind.store.database import Store
from downwind.store.incidents import incidents


class Entry(Struct, frozen=True):
    kind: Literal["incident", "decision", "waiver", "deprecation"]
    #: The day on which it was made. None for a waiver that is not committed, or is another repository's.
    on: date | None
    asset: str
    field: str
    what: str
    owner: str
    review: date | None
    evidence: tuple[str, ...]
    #: It still holds, or is still open.
    active: bool
    overdue: bool
    at: Place | None = None
    incident: int = 0


def log(workspace: Workspace, estate: Estate, store: Store | None, today: date) -> list[Entry]:
    """The overdue first, and then the newest."""
    kept, waived = from_store(store, today) if store else (), _waivers(workspace, estate, today)
    found = [*kept, *waived, *_deprecations(estate, today)]
    return sorted(found, key=lambda one: (not one.overdue, -(one.on or today).toordinal()))


def from_store(store: Store, today: date) -> Iterator[Entry]:
    for one in reversed(incidents(store)):
        is_open = one.closed_at is None
        state = f"closed on {one.closed_at:%Y-%m-%d}" if one.closed_at else "open, unsafe" if one.unsafe else "open"
        what = f"incident {one.id}, {state}" + (f": {one.summary}" if one.summary else "")
        evidence = (*one.evidence, *([f"closed by {one.closed_by}, on {one.closing}"] if one.closed_at else []))
        for index, made in reversed(list(enumerate(one.decisions))):
            # A later decision is the review of those before it.
            stands = index == len(one.decisions) - 1 and (is_open or made.review is not None)
            review = made.review or (one.review if is_open else None)
            late = bool(stands and review and review < today)
            why = (f"incident {one.id}", *one.evidence[:1])
            yield Entry(
                "decision",
                made.at.date(),
                one.asset,
                one.field,
                made.text,
                made.by,
                review,
                why,
                stands,
                late,
                None,
                one.id,
            )
        late, day = is_open and one.review < today, one.opened_at.date()
        yield Entry(
            "incident", day, one.asset, one.field, what, one.owner, one.review, evidence, is_open, late, None, one.id
        )


def _blamed(workspace: Workspace) -> dict[int, tuple[str, date]]:
    """The commit that wrote each line of the waivers, and its day."""
    text = git.ask(workspace.root, "blame", "--line-porcelain", "--", WAIVERS) if workspace.in_git else None
    found, commit, number = {}, "", 0
    for line in (text or "").split("\n"):
        words = line.split(" ")
        if len(words[0]) >= 40 and words[0].isalnum() and len(words) > 2:
            commit, number = words[0], int(words[2])
        elif words[0] == "committer-time" and commit.strip("0"):
            found[number] = commit, datetime.fromtimestamp(int(words[1]), UTC).date()
    return found


def _waivers(workspace: Workspace, estate: Estate, today: date) -> Iterator[Entry]:
    waivers = waivers_in(workspace.head)
    blamed = _blamed(workspace) if waivers else {}
    for one in waivers:
        commit, day = blamed.get(one.line, ("", None))
        source = f"commit {commit[:12]}" if commit else "not committed"
        yield _waiver(one, Place(workspace.repo, WAIVERS, one.line), day, source, today)
    for other in workspace.others:
        try:
            theirs = waivers_in(other.tree) if other.tree else read_waivers(other.waivers)
        except DownwindError:  # Its own `check` says what is wrong with the file, and none of them counts.
            continue
        for one in theirs:
            # Its name for the asset was only meant to be told from those that it knows.
            alike = (estate.graph.asset(name) for name in estate.graph.asset_ids if is_ending(one.asset, name))
            own = [asset.id for asset in alike if asset and asset.at.repo == other.name and asset.defined]
            named = replace(one, asset=own[0]) if len(own) == 1 else one
            yield _waiver(named, Place(other.name, WAIVERS, one.line, foreign=True), None, f"of `{other.name}`", today)


def _waiver(one: Waiver, at: Place, day: date | None, source: str, today: date) -> Entry:
    fault, expired = one.fault(today), one.has_expired(today)
    evidence = (f"{at}, {source}", *[f"it {fault}"] * bool(fault))
    what = f"`{one.rule}` is waived{f' for the readers in `{one.repo}`' * bool(one.repo)}: {one.reason}"
    return Entry(
        "waiver", day, one.asset, one.field, what, one.by, one.expires, evidence, not (fault or expired), expired, at
    )


def _deprecations(estate: Estate, today: date) -> Iterator[Entry]:
    graph = estate.graph
    for cover in estate.covers:
        for path, part in deprecation.announced(cover.object).items():
            due = deprecation.due(part, cover.contract.notice_days) or part.remove_after
            edges = reads.reads(graph, reads.ref_of(graph, cover.asset, path), part.replaced_by)
            names = list(dict.fromkeys(asset_name(edge.target.asset) for edge in edges))
            evidence = (str(cover.at(path)), f"still read by {some_of(names)}" if names else "nothing reads it")
            what = "deprecated" + (f", for `{part.replaced_by}`" if part.replaced_by else "")
            owner, late = " ".join(estate.owners(cover.asset)), bool(due and due < today)
            yield Entry(
                "deprecation",
                part.deprecated_on,
                cover.asset,
                path,
                what,
                owner,
                due,
                evidence,
                True,
                late,
                cover.at(path),
            )
