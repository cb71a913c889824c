"""Where a rename stands: what writes and fills the successor, who still uses the old name, and the date."""

from dataclasses import dataclass
from datetime import date

from downwind.contracts import deprecation
from downwind.fix.rename.subject import Subject
from downwind.gate.accounting import Account, Accountant
from downwind.gate.contracts import reads
from downwind.gate.losses import loss_of
from downwind.gate.removals import Removal
from downwind.gate.rule import Broken, readers
from downwind.gate.successors import fills, is_backfilled, stores, writes
from downwind.link.questions import walks
from downwind.model.assets import Ref
from downwind.model.findings import Reader
from downwind.model.place import Place
from downwind.repo import clock


@dataclass(frozen=True, slots=True)
class RenameProgress:
    ref: Ref
    new: str
    #: What writes the successor: each line, and whether it is a `trigger`, a `query` or `code`.
    writers: tuple[tuple[Place, str], ...] = ()
    #: The lines that write the old name alone, with nothing to copy it.
    lagging: tuple[Place, ...] = ()
    #: None where no rows are kept.
    backfilled: bool | None = None
    readers: tuple[Reader, ...] = ()
    #: The lines that may use the old name.
    doubtful: tuple[Reader, ...] = ()
    remove_after: date | None = None
    is_key: bool = False
    #: The old name is gone.
    is_done: bool = False

    @property
    def needs_backfill(self) -> bool:
        """The readers of a key fall back on the old one, and those of a column cannot."""
        return self.backfilled is False and not self.is_key

    @property
    def is_due(self) -> bool:
        return self.remove_after is None or self.remove_after <= clock.today()

    @property
    def next(self) -> str:
        """`add`, `move`, `wait`, `remove` or `done`."""
        if self.is_done:
            return "done"
        if not self.writers or self.lagging or self.needs_backfill:
            return "add"
        return "move" if self.readers else "remove" if self.is_due else "wait"


def account_of(subject: Subject) -> Account:
    """Every use of the old name, as if it had gone. A column's writers count, and its trigger does not."""
    graph, ref = subject.graph, subject.ref
    own = {one.at.on(1) for one in fills(graph, subject.heir, "trigger")}
    edges = reads.reads(graph, ref, subject.new if subject.is_key else "")
    if not subject.is_key:
        edges += [edge for edge in graph.edges_from(ref.asset) if edge.named and edge.source == ref]
    broken = {Broken(edge.at, edge.target.asset, edge.effect) for edge in edges}
    broken |= {Broken(one.at, one.writer) for one in writes(graph, ref) if not subject.is_key}
    broken = {one for one in broken if one.at.on(1) not in own}
    return Accountant(subject.change).account(
        loss_of(subject.change, Removal(ref, subject.at, (subject.new, subject.at), broken))
    )


def lines_of(account: Account) -> set[Broken]:
    return account.broken | (account.loss.removal.broken if account.loss.removal else set())


def lagging(subject: Subject) -> list[Place]:
    graph = subject.graph
    if any(fills(graph, subject.heir, "trigger")):
        return []
    sent = {(one.writer, one.event) for one in writes(graph, subject.heir)}
    counts = [len(writes(graph, ref)) for ref in (subject.ref, subject.heir)]
    near = {one.at for one in writes(graph, subject.heir)}

    def has_twin(at: Place) -> bool:
        return counts[1] >= counts[0] or any(
            other.on(1) == at.on(1) and abs(other.line - at.line) <= 3 for other in near
        )

    return sorted(
        {one.at for one in writes(graph, subject.ref) if (one.writer, one.event) not in sent or not has_twin(one.at)}
    )


def progress_of(subject: Subject) -> RenameProgress:
    graph, heir, account = subject.graph, subject.heir, account_of(subject)
    writers = [(one.at, "trigger") for one in fills(graph, heir, "trigger")] + [
        (one.at, "code") for one in writes(graph, heir)
    ]
    writers += [(field.at, "query")] if (field := graph.field(heir)) and field.logic and not subject.is_key else []
    named = [*readers(subject.change, lines_of(account))]
    named += [one for cover, path in subject.promises for one in reads.declared_readers(cover, path)]
    # A model selects its columns, whether or not any line names them. Eloquent's takes whichever are there.
    named += readers(
        subject.change,
        (
            Broken(one.at, subject.ref.asset)
            for usage in graph.usages(heir.asset)
            for one in usage.mapped
            if one.ref == subject.ref and not one.at.path.endswith(".php")
        ),
    )
    kept = [place for place in walks.carried(graph, subject.ref) if stores(graph, place)]
    return RenameProgress(
        subject.ref, subject.new, tuple(sorted(set(writers))), tuple(lagging(subject)),
        all(is_backfilled(graph, place, place.parent.child(heir.leaf)) for place in kept) if kept else None,
        tuple({one.at: one for one in named}.values()), readers(subject.change, account.doubtful), _date(subject),
        subject.is_key,
    )  # fmt: skip


def _date(subject: Subject) -> date | None:
    days = [deprecation.due(cover.object.fields[path], cover.contract.notice_days) for cover, path in subject.promises]
    notices = (
        one for usage in subject.graph.usages(subject.ref.asset) for one in usage.deprecated if one.ref == subject.ref
    )
    return max(
        [*filter(None, days), *(date.fromisoformat(one.remove_after) for one in notices if one.remove_after)],
        default=None,
    )
