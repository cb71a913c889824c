"""What `downwind rename` does."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from downwind.estate.workspace import Workspace
from downwind.fix.draft import Draft, Round
from downwind.fix.edits import Fix, Left, Unsure
from downwind.fix.mend import move_readers
from downwind.fix.producers import contracts, entries
from downwind.fix.readers.move import Mover
from downwind.fix.rename.definitions import Definitions
from downwind.fix.rename.progress import RenameProgress, account_of, lagging, lines_of, progress_of
from downwind.fix.rename.subject import Subject, exists, refuse_invalid, refuse_unusable, subject_of
from downwind.fix.rounds import Checked, Pending, Step, settle
from downwind.gate.change import Change
from downwind.gate.check import compare, sides_of
from downwind.gate.rule import label
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.link.results import NOT_MIGRATED
from downwind.model.assets import Ref
from downwind.model.errors import DownwindError
from downwind.repo import git
from downwind.repo.base_commit import Base
from downwind.repo.tree import CommitTree

T = TypeVar("T")


def rename(workspace: Workspace, name: str, new: str, step: str | None = None) -> Fix:
    """The edits of a `step`, which is `add`, `move`, `remove` or `all`. Nothing is written.

    With none, it is `all` where every reader deploys with the producer, and else `add`.
    """
    done = Fix(notes=(f"It is called `{new}` already.",))
    return _about(workspace, name, new, lambda subject: _rename(subject, step), lambda _ref: done)


def status(workspace: Workspace, name: str, new: str) -> RenameProgress:
    return _about(workspace, name, new, progress_of, lambda ref: RenameProgress(ref, new, is_done=True))


def _about(workspace: Workspace, name: str, new: str, work: Callable[[Subject], T], done: Callable[[Ref], T]) -> T:
    refuse_invalid(new)
    sides_of(workspace, "HEAD" if workspace.in_git and git.head(workspace.root) else None)

    def answer() -> T:
        change, _ = compare(workspace, _base(workspace), workspace.head)
        try:
            subject = subject_of(workspace, change, name, new)
        except DownwindError:
            if ref := _renamed(workspace, change.after, name, new):
                return done(ref)
            raise
        if subject.ref.leaf == subject.new and name.rpartition(".")[2] == new:
            raise DownwindError(f"{label(subject.ref)} has that name already. Give the new one.")
        if subject.ref.leaf == subject.new or (subject.has_heir and not exists(subject.graph, subject.ref)):
            return done(subject.ref)
        return work(subject)

    return workspace.with_cache(answer)


def _base(workspace: Workspace) -> Base:
    return Base(git.head(workspace.root), "the working tree")


def _renamed(workspace: Workspace, graph: Graph, name: str, new: str) -> Ref | None:
    """The field, if it has the new name, and a migration, a contract or the last commit shows the old one."""
    start, _, old = name.rpartition(".")
    try:
        ref = naming.find(graph, f"{start}.{new}".lstrip("."))
        gone = [one.ref.field for usage in graph.usages(ref.asset) for one in usage.gone]
        gone += [name for cover, _ in contracts.promises(workspace, graph, ref) for name in cover.contract.reserved]
        if ref.parent.child(old).field not in gone:
            naming.find(workspace.graph(CommitTree(workspace.root, git.head(workspace.root))), name)
    except DownwindError:
        return None
    return ref.parent.child(old)


def _rename(subject: Subject, step: str | None) -> Fix:
    if step != "move" and subject.at.foreign:
        raise DownwindError(
            f"{label(subject.ref)} is made in `{subject.at.repo}`. Run this there, or give `--step move`."
        )
    if not exists(subject.graph, subject.ref) and not subject.at.foreign:
        raise DownwindError(f"No code that is read makes {label(subject.ref)}, so it cannot be renamed from here.")
    state = progress_of(subject)
    if step in ("move", "remove"):
        if state.next == "add":
            why = f"{state.lagging[0]} does not write it" if state.lagging else "no migration fills its older rows"
            why = why if state.writers else "nothing writes it"
            return Fix(left=(Left(subject.at, f"`{subject.new}` is not ready: {why}. Run `--step add` first"),))
    else:
        refuse_unusable(subject)
        if subject.is_under_way and (step == "all" or (state.next != "add" and _is_announced(subject))):
            return Fix(notes=(f"`{subject.new}` has been added. `--status` says what comes next.",))
    step = step or ("all" if _deploy_together(subject, state) else "add")
    try:
        return {"all": _all, "add": _add, "move": _move, "remove": _remove}[step](subject, state)
    except Unsure as error:
        hint = " `--step all` renames it in one patch." * (step == "add")
        raise DownwindError(f"{label(subject.ref)} cannot be renamed so: {error}.{hint}") from None


def _is_announced(subject: Subject) -> bool:
    return all(cover.object.fields[path].deprecated for cover, path in subject.promises)


def _deploy_together(subject: Subject, state: RenameProgress) -> bool:
    """Messages outlive a deploy, and so does a promise."""
    layout, graph = subject.change.sides[0].layout, subject.graph
    if subject.promises or subject.has_heir or (subject.is_key and state.readers):
        return False
    edges = [edge for place in walks.carried(graph, subject.ref) for edge in graph.edges_from(place.asset)]
    takers = (graph.asset(edge.target.asset) for edge in edges if edge.named or not edge.source.field)
    is_watched = any(one and one.kind in ("dashboard", "dataset", "chart", "ml", "application") for one in takers)
    home = layout.service(subject.at.path)
    return not is_watched and all(not one.at.foreign and layout.service(one.at.path) == home for one in state.readers)


def _start(subject: Subject, edit: Callable[[Definitions], None]) -> Draft:
    edits = Round(Draft(subject.workspace))
    edit(Definitions(edits, subject))
    edits.finish()
    return edits.draft


def _settled(subject: Subject, draft: Draft, step: Step, pending: Pending = lambda _checked: []) -> Fix:
    def with_gaps(checked: Checked) -> list[Left]:
        """An ORM may derive another column from the new attribute than the one that the migration makes."""
        gaps = (one for one in checked.change.faults("drift") if one.detail == NOT_MIGRATED and not draft.left)
        return [
            *pending(checked),
            *(Left(one.at, f"the model now maps `{one.name}`, which no migration makes") for one in gaps),
        ]

    return settle(draft, _base(subject.workspace), subject.workspace.head, step, with_gaps)


def _all(subject: Subject, _state: RenameProgress) -> Fix:
    def pending(checked: Checked) -> list[Left]:
        has_both = exists(checked.change.after, subject.ref) and not any(one.blocks for one in draft.left)
        return [Left(subject.at, f"`{subject.ref.leaf}` is still made, by a line that is not edited")] * has_both

    draft = _start(subject, Definitions.rename)
    return _settled(subject, draft, move_readers, pending)


def _add(subject: Subject, state: RenameProgress) -> Fix:
    def behind(checked: Checked) -> list[Left]:
        lines = lagging(replace(subject, change=checked.change)) if subject.is_key else []
        return [Left(at, f"it does not send `{subject.new}`") for at in lines]

    def send_both(edits: Round, checked: Checked) -> None:
        for at in (one.at for one in behind(checked) if not edits.draft.tries[edits.draft.origin(one.at)]):
            with edits.leaving(at):
                if edits.is_open(at):
                    edits.add(at, entries.twin(edits.draft.text(at), at, subject.ref.leaf, subject.new), [at])

    is_made = state.backfilled is not False if subject.is_key else state.next != "add"
    draft = _start(subject, (lambda _definitions: None) if is_made else Definitions.add)
    for cover, path in subject.promises:
        contracts.deprecate(draft, cover, path, subject.new)
    if not subject.promises:
        draft.notes["No contract covers it, so its readers are given no date. `downwind infer` writes one."] = None
    draft.notes["This is step 1 of 3. Once it is deployed, `--step move` moves the readers."] = None
    return _settled(subject, draft, send_both, behind)


def _move(subject: Subject, state: RenameProgress) -> Fix:
    @lru_cache(maxsize=1)
    def now(change: Change) -> Subject:
        return replace(subject, change=change)

    def pending(checked: Checked) -> list[Left]:
        left = progress_of(now(checked.change))
        named = [Left(one.at, f"it still uses `{subject.ref.leaf}`") for one in left.readers]
        return named + [
            Left(one.at, f"it may use `{subject.ref.leaf}`: {one.evidence}", False) for one in left.doubtful
        ]

    def move(edits: Round, checked: Checked) -> None:
        move_readers(edits, checked)
        if not edits.has_any:
            account = account_of(now(checked.change))
            lines = {one.at for one in lines_of(account)}
            Mover(edits, checked.change, account, subject.renaming, lines).move()

    draft = _start(subject, (lambda _definitions: None) if subject.is_key else Definitions.move)
    draft.waits_for_others = False
    when = f"On {state.remove_after} or later, and once" if not state.is_due else "Once"
    draft.notes[f"This is step 2 of 3. {when} every patch is deployed, `--step remove` takes the old name away."] = None
    return _settled(subject, draft, move, pending)


def _remove(subject: Subject, state: RenameProgress) -> Fix:
    left = [Left(one.at, f"it still uses `{subject.ref.leaf}`: run `--step move` first") for one in state.readers]
    if not _is_announced(subject):
        left.append(Left(subject.at, "its contract has given no notice: run `--step add` first"))
    elif not state.is_due:
        left.append(Left(subject.at, f"its readers were promised `{subject.ref.leaf}` until {state.remove_after}"))
    if left:
        return Fix(left=tuple(sorted(left)))

    def remove(definitions: Definitions) -> None:
        definitions.remove()
        Mover(definitions.edits, subject.change, account_of(subject), subject.renaming, ()).move_properties()

    draft = _start(subject, remove)
    for cover, path in subject.promises:
        contracts.retire(draft, cover, path, subject.renaming)
    return _settled(subject, draft, move_readers)
