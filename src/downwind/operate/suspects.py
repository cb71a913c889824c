"""The commits and deploys around a failure that changed its lineage, found by linking each commit and its parent."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from downwind.estate.workspace import Workspace
from downwind.gate.change import Change
from downwind.gate.logic import logic_changes
from downwind.gate.removals import removals
from downwind.gate.rule import label
from downwind.gate.rules import assets, types
from downwind.gate.sources import Sources
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model.assets import HOWS, How, Ref, within
from downwind.model.findings import Finding
from downwind.model.formats.evidence import RUN_TIME, Deploy
from downwind.model.place import BlindSpot, Place
from downwind.repo import git
from downwind.repo.layout import Layout
from downwind.repo.tree import CommitTree, WorkTree

#: How long a commit may wait to be deployed.
LEAD = timedelta(days=7)
_MOST_COMMITS = 25


class Edit(Struct, frozen=True):
    """What a commit did to a field of the lineage. `code` is an edit whose effect we cannot tell."""

    kind: Literal["schema", "semantics", "code"]
    ref: Ref
    message: str
    at: Place
    was: str
    code: str
    #: What it is called now, if it was renamed.
    renamed_to: Ref | None = None
    #: The field is gone, under that name.
    removes: bool = False
    #: How it bears on what went wrong.
    how: How = "value"


class Commit(Struct, frozen=True):
    repo: str
    sha: str
    at: datetime
    author: str
    subject: str
    is_merge: bool
    parent: str
    edits: tuple[Edit, ...] = ()
    #: The first that carried it.
    deploy: Deploy | None = None
    #: It went live between the last good test and the first failure, and not earlier.
    coincides: bool = False


class Window(Struct, frozen=True):
    start: datetime
    end: datetime


def lineage(graph: Graph, starts: dict[Ref, How]) -> dict[Ref, How]:
    """All that these depend on, each in the strongest way."""
    found = dict(starts)
    for least in HOWS:
        for one in walks.upstream(graph, sorted(ref for ref, how in starts.items() if how == least)):
            for hop in one.hops:
                how = max(least, hop.how, key=HOWS.index)
                found[hop.ref] = min(found.get(hop.ref, how), how, key=HOWS.index)
    return found


def _places(graph: Graph, refs: Iterable[Ref]) -> dict[Place, Ref]:
    """Each line that defines, feeds or writes one of these."""
    found: dict[Place, Ref] = {}
    for ref in sorted(refs):
        field, asset = graph.field(ref), graph.asset(ref.asset)
        own = [hop.edge.at for hop in walks.steps_up(graph, ref)]
        own += [one.at for one in graph.writes(ref.asset) if within(one.ref.field, ref.field)]
        own += [field.at, field.altered_at or field.at] if field else [asset.at] if asset and not ref.field else []
        found |= {at: ref for at in own if at.repo != RUN_TIME}
    return found


def suspects(
    workspace: Workspace, graph: Graph, starts: list[Ref], window: Window, deploys: list[Deploy]
) -> tuple[list[Commit], list[BlindSpot]]:
    """Newest first, with what could not be looked at. The producer may be in another repository."""
    refs = lineage(graph, dict.fromkeys(starts, "value"))
    places = [*_places(graph, refs), *(asset.at for ref in refs if (asset := graph.asset(ref.asset)))]
    found: list[Commit] = []
    spots: list[BlindSpot] = []
    for repo, foreign in sorted({(at.repo, at.foreign) for at in places if at.repo != RUN_TIME}):
        own = [at for at in places if at.repo == repo]
        tree = (
            next((other.tree for other in workspace.others if other.name == repo), None) if foreign else workspace.head
        )
        if not isinstance(tree, WorkTree) or not git.head(tree.root):
            spots.append(BlindSpot(min(own), f"the history of `{repo}` is not here, so its commits are not looked at"))
            continue
        home = Workspace(tree.root) if foreign else workspace
        home.is_foreign = foreign
        commits, notes = _in_repository(home, refs, {at.path for at in own}, window, deploys)
        found += (replace(one, repo=repo) for one in commits)
        spots += (BlindSpot(min(own), note) for note in notes)
    return sorted(found, key=lambda one: one.at, reverse=True), spots


def _in_repository(
    workspace: Workspace, refs: dict[Ref, How], paths: set[str], window: Window, deploys: list[Deploy]
) -> tuple[list[Commit], list[str]]:
    root, layout = workspace.root, Layout(workspace.head, workspace.config, workspace.repo)
    # A macro, a constant or a new migration changes the lineage from another file of its service.
    services = sorted({f":(literal){layout.service(path) or '.'}" for path in paths})
    commits = list(_commits(root, services, window))
    notes = [f"of {len(commits)} commits in that time, only the last {_MOST_COMMITS} are looked at"] * (
        len(commits) > _MOST_COMMITS
    )
    if git.ask(root, "rev-parse", "--is-shallow-repository") == "true":
        notes.append("this clone is shallow, so commits may be missing: run `git fetch --unshallow`")
    recorded = [one for one in deploys if git.ask(root, "rev-parse", "--verify", "-q", f"{one.commit}^{{commit}}")]
    releases = recorded or _tags(root, window.start - LEAD)

    def work() -> list[Commit]:
        workspace.graph(workspace.head, alone=True)
        # A commit is most often the parent of the one before it in the list.
        tree_at = lru_cache(2)(partial(CommitTree, root))
        graph_of = lru_cache(2)(partial(workspace.graph, alone=True))
        found = []
        for commit in commits[:_MOST_COMMITS]:
            head, base = tree_at(commit.sha), tree_at(commit.parent)
            after, before, sources = graph_of(head), graph_of(base), Sources(base, head, workspace)
            change = Change(workspace, before, after, sources, commit.parent)
            if edits := _edits(change, lineage(before, refs)):
                carried = (one for one in releases if _carries(root, one.commit, commit.sha))
                deploy = next(carried, None)
                # With a record of deploys, what was not live by the first failure did not cause it.
                if not recorded or (deploy and deploy.at <= window.end):
                    live = deploy.at if deploy and deploy.at <= window.end else commit.at
                    found.append(replace(commit, edits=edits, deploy=deploy, coincides=live >= window.start))
        return found

    return workspace.with_cache(work), notes


def _commits(root: Path, paths: list[str], window: Window) -> Iterator[Commit]:
    times = f"--since={(window.start - LEAD).isoformat()}", f"--until={window.end.isoformat()}"
    form = "--format=%H%x00%ct%x00%aE%x00%P%x00%s"
    log = git.require(root, "log", "--first-parent", "--no-show-signature", *times, form, "HEAD", "--", *paths)
    for line in os.fsdecode(log).split("\n")[:-1]:
        sha, time, author, parents, subject = line.split("\0", 4)
        # The first commit changed nothing that was there.
        if parents:
            yield Commit(
                "", sha, datetime.fromtimestamp(int(time), UTC), author, subject, " " in parents, parents.split()[0]
            )


def _tags(root: Path, since: datetime) -> list[Deploy]:
    form = "--format=%(creatordate:unix) %(objectname) %(refname:short)"
    rows = (
        line.split(" ", 2)
        for line in (git.ask(root, "for-each-ref", "--sort=creatordate", form, "refs/tags") or "").splitlines()
    )
    tags = (Deploy(sha, datetime.fromtimestamp(int(time), UTC), f"tag {name}") for time, sha, name in rows if time)
    return [one for one in tags if one.at >= since]


def _carries(root: Path, release: str, commit: str) -> bool:
    return git.git(root, "merge-base", "--is-ancestor", commit, release).returncode == 0


def _edits(change: Change, refs: dict[Ref, How]) -> tuple[Edit, ...]:
    sources = change.sources

    def matters(ref: Ref) -> How | None:
        near = (one for one in refs if one.asset == ref.asset)
        hows = (refs[one] for one in near if within(one.field, ref.field) or within(ref.field, one.field))
        return min(hows, key=HOWS.index, default=None)

    def recomputes(asset_id: str) -> bool:
        """Many changed fields are one finding about their asset, and ours may not be among them."""
        old, new = change.before.asset(asset_id), change.after.asset(asset_id)
        if not (old and new) or (old.filters, old.joins) != (new.filters, new.joins):
            return True
        return any(ref.asset == asset_id and matters(ref) and a.logic != b.logic for ref, a, b in change.kept_fields())

    found: dict[Ref, Edit] = {}
    for removal in (one for one in removals(change) if matters(one.ref)):
        ref, successor, statement = removal.ref, removal.successor, change.statements.get(removal.ref)
        asset = change.after.asset(ref.asset)
        at = (
            statement.at
            if statement
            else successor[1]
            if successor
            else removal.was_at or (asset.at if asset else None)
        )
        assert at is not None
        was = "" if statement or not removal.was_at else sources.then(removal.was_at)
        message = f"{label(ref)} was " + (f"renamed to `{successor[0]}`" if successor else "removed")
        new = ref.parent.child(successor[0]) if successor else None
        found[ref] = Edit("schema", ref, message, at, was, sources.now(at) if statement or successor else "", new, True)
    for one in (*assets.asset_removed.outcomes(change), *types.type_changed.outcomes(change), *logic_changes(change)):
        if isinstance(one, Finding) and matters(ref := Ref(one.asset, one.field or "")):
            kind: Literal["schema", "semantics"] = "schema" if one.cause == "break" else "semantics"
            moved = change.statements.get(ref) if one.rule == "asset-removed" else None
            new = Ref(moved.now) if moved and moved.now else None
            if ref.field or kind == "schema" or recomputes(ref.asset):
                found.setdefault(ref, Edit(kind, ref, one.message, one.at, one.was, one.code, new))
    for ref, old, now in change.kept_fields():
        if matters(ref) and old.type.known and now.type.known and not old.type.same(now.type):
            at = now.altered_at or now.at
            if sources.changed(at):
                message = f"{label(ref)} went from {old.type} to {now.type}"
                found.setdefault(ref, Edit("schema", ref, message, at, sources.replaced_by(at), sources.now(at)))
    edits = list(found.values()) or _edited_lines(change, refs)
    return tuple(replace(edit, how=matters(edit.ref) or "value") for edit in edits)


def _edited_lines(change: Change, refs: dict[Ref, How]) -> Iterator[Edit]:
    """In SQL the rules have seen all that matters. Code computes values in ways that they cannot see."""
    sources, told = change.sources, set()
    written = {one.at for ref in refs for one in change.after.writes(ref.asset) if one.ref == ref and ref.field}
    for at, ref in _places(change.after, refs).items():
        if at.path.endswith((".sql", ".yml", ".yaml")) or not sources.changed(at):
            continue
        if sources.is_new(at) and (was := sources.replaced_by(at)):
            told.add(at.path)
            kind: Literal["semantics", "code"] = "semantics" if at in written else "code"
            yield Edit(kind, ref, f"the line that writes {label(ref)} was edited", at, was, sources.now(at))
    # Any edit to a writer can stop it.
    for at, ref in _places(change.after, {ref for ref in refs if not ref.field}).items():
        if at.path not in told and not at.path.endswith((".sql", ".yml", ".yaml")) and sources.changed(at):
            told.add(at.path)
            first = sources.first_edit(at.on(1))
            yield Edit(
                "code",
                ref,
                f"the code that writes {label(ref)} was edited",
                first,
                sources.replaced_by(first),
                sources.now(first),
            )
