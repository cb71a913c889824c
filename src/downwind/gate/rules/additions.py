"""The three ways in which adding a field can break something."""

from collections.abc import Iterable, Iterator

from downwind.gate.change import Change
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, finding, label, rule
from downwind.link.questions import walks
from downwind.link.results import Pairing
from downwind.model.assets import Ref
from downwind.model.findings import Finding


@rule()
def name_ambiguous(change: Change) -> Iterator[Finding]:
    """A column name in a query now exists in two of its tables.

    ## How to fix it

    Qualify the column with its table's name in each reader, or give the new column another name.
    """
    groups: dict[Ref, list[Broken]] = {}
    for fault in change.faults("ambiguous"):
        added = [ref for ref in fault.refs if change.before.asset(ref.asset) and not change.had(ref)]
        groups.setdefault(_origin(change, added[0]) if added else Ref(fault.reader, fault.name), []).append(
            Broken.by(fault)
        )
    for ref, broken in groups.items():
        own = ref.asset == broken[0].reader
        message = f"`{ref.field}` is ambiguous" if own else f"adding {label(ref)} makes the name `{ref.leaf}` ambiguous"
        advice = "Put the table's name in front of the column in each reader, or choose another name."
        yield _finding(change, "name-ambiguous", ref, message, advice, broken, at_reader=own)


@rule()
def position_shifted(change: Change) -> Iterator[Finding]:
    """The columns that an INSERT or UNION matches by position no longer line up.

    If their number differs, the statement fails. If only their order differs, it may run and put values in the wrong
    columns.

    ## How to fix it

    Name the columns in the statement, instead of using `*` or an INSERT with no column list.
    """
    groups: dict[Ref, list[Broken]] = {}
    details: dict[Ref, str] = {}
    miscounts = [fault for fault in change.faults("count") if fault not in removals(change).explained]
    problems = [(Broken.by(fault), [ref.asset for ref in fault.refs], fault.detail) for fault in miscounts]
    for broken, assets, detail in (*problems, *_reordered(change)):
        ref = _reshaped(change, assets) or Ref(broken.reader)
        groups.setdefault(ref, []).append(broken)
        details.setdefault(ref, detail)
    for ref, group in groups.items():
        own = ref == Ref(group[0].reader)
        cause = label(ref) if own else f"{label(Ref(ref.asset))} has other columns, so a reader no longer lines up"
        advice = "List the columns in each of these statements, so that their order and number do not matter."
        yield _finding(change, "position-shifted", ref, f"{cause}: {details[ref]}", advice, group, at_reader=own)


def _reordered(change: Change) -> Iterator[tuple[Broken, list[str], str]]:
    earlier: dict[tuple[str, tuple[str, ...]], list[Pairing]] = {}
    for pairing in change.old.pairings:
        earlier.setdefault((pairing.reader, pairing.assets), []).append(pairing)
    for now in change.new.pairings:
        if not (queue := earlier.get((now.reader, now.assets))):
            continue
        then = queue.pop(0)
        present = {field.name for one in now.assets if (asset := change.after.asset(one)) for field in asset.fields}
        lefts, rights = dict(zip(then.right, then.left, strict=True)), dict(zip(then.left, then.right, strict=True))
        for left, right in zip(now.left, now.right, strict=True):
            # Its old partner is still there, so this is no rename.
            swaps = ((lefts.get(right, left), left), (rights.get(left, right), right))
            jilted = {old for old, new in swaps if old != new and not _is_renamed(change, now.assets, old, new)}
            if left != right and jilted & present and _reshaped(change, now.assets):
                what = "a value" if right.startswith(("_col", "col")) and right[-1].isdigit() else f"`{right}`"
                yield Broken(now.at, now.reader, "null"), list(now.assets), f"{what} would go into `{left}`"
                break


def _is_renamed(change: Change, assets: Iterable[str], old: str, new: str) -> bool:
    """Then the old name that is still there is the other side's."""
    return any(change.had(ref := Ref(one, old)) and removals(change).renamed(ref).field == new for one in assets)


def _reshaped(change: Change, assets: Iterable[str]) -> Ref | None:
    """The field whose coming, going or moving changed the columns of one of these assets."""
    for asset_id in assets:
        old, new = change.before.asset(asset_id), change.after.asset(asset_id)
        then, now = ([field.name for field in asset.fields] if asset else [] for asset in (old, new))
        if then and now and then != now:
            if added := [name for name in now if name not in then]:
                return _origin(change, Ref(asset_id, added[0]))
            if dropped := [name for name in then if name not in now]:
                return removals(change).root(Ref(asset_id, dropped[0]))
            return Ref(asset_id, next(name for name, other in zip(now, then, strict=True) if name != other))
    return None


@rule()
def required_omitted(change: Change) -> Iterator[Finding]:
    """An INSERT leaves out a column that is NOT NULL and has no default.

    ## How to fix it

    Give the column a default, or make it nullable until every writer fills it.
    """
    groups: dict[Ref, list[Broken]] = {}
    # A renamed column is also an omitted one, and that is said already.
    renamed = {(removals(change).renamed(one.ref), broken.reader) for one in removals(change) for broken in one.broken}
    misnamed = {(fault.reader, fault.at.path) for fault in change.faults("field", "count")}
    for fault in change.faults("required"):
        if (fault.refs[0], fault.reader) not in renamed and (fault.reader, fault.at.path) not in misnamed:
            groups.setdefault(fault.refs[0], []).append(Broken.by(fault))
    for ref, broken in groups.items():
        old = change.before.field(ref)
        message = f"{label(ref)} is required, but a writer leaves it out"
        advice = "Give the column a default, or fill it in each writer in this pull request."
        own = old is not None and not old.nullable and not old.has_default
        yield _finding(change, "required-omitted", ref, message, advice, broken, at_reader=own)


def _origin(change: Change, ref: Ref) -> Ref:
    """Where a new field was added, if stars have only carried it to `ref`."""
    seen = {ref}
    while True:
        hops = (hop for hop in walks.steps_up(change.after, ref) if hop.edge.copies and not hop.edge.named)
        source = next((hop.ref for hop in hops if hop.ref not in seen and not change.had(hop.ref)), None)
        if source is None or not change.before.asset(source.asset):
            return ref
        seen.add(ref := source)


def _finding(
    change: Change, name: str, ref: Ref, message: str, advice: str, broken: list[Broken], *, at_reader: bool
) -> Finding:
    field, old, statement = change.after.field(ref), change.before.field(ref), change.statements.get(ref)
    at = min(broken).at
    if field:
        at = field.altered_at or field.at
    elif statement:
        at = statement.at
    elif old:
        at = change.sources.follow(old.at)[0]
    return finding(change, name, "error", message, advice, ref, min(broken).at if at_reader else at, broken)
