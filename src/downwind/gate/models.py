"""ORM models and their migrations, when a change moves one without the other."""

from collections.abc import Iterator, Sequence

from downwind.gate.accounting import accounts
from downwind.gate.change import Change, derived
from downwind.gate.removals import removals
from downwind.gate.rule import Broken, finding, label, users
from downwind.gate.successors import by_trigger
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import NOT_MIGRATED, NOT_MODELLED, OTHER_NULLS
from downwind.model.assets import Asset, Field, Ref
from downwind.model.findings import Finding, Level
from downwind.model.place import Place
from downwind.sources.code.languages import front_end_for

_KEEP = "Keep `{}` until its readers have moved, or change them in this pull request."
_PROBLEMS = {
    NOT_MIGRATED: "is in {holder}, but its migrations do not leave it in the database",
    NOT_MODELLED: "is in the database, but {not_now} in its model",
    OTHER_NULLS: "allows null in only one of its model and its migrations",
}


@derived
def model_gaps(change: Change) -> list[Finding]:
    """A gap is `migration-missing`, unless something still uses what one of the two has lost."""
    return [*_unmodelled_tables(change), *_unstated(change), *_lost_relations(change), *_drift(change)]


def _drift(change: Change) -> Iterator[Finding]:
    known = {(fault.refs, fault.detail) for fault in change.old.faults if fault.kind == "drift"}
    gaps = [f for f in dict.fromkeys(change.new.faults) if f.kind == "drift" and (f.refs, f.detail) not in known]
    for fault in gaps:
        ref = fault.refs[0]
        if fault.detail == NOT_MODELLED and by_trigger(change.after, ref):
            continue  # the database fills it, so the model need not
        old = _edited_field(change, ref) or change.before.field(ref)
        statement = change.statements.get(ref)
        # A migration that is edited in place has no statement that drops the column.
        is_edited_out = fault.detail == NOT_MIGRATED and not statement and not change.sources.changed(fault.at)
        lost = (
            old
            if old and (fault.detail == NOT_MODELLED or (is_edited_out and change.sources.changed(old.at)))
            else None
        )
        at, replaced = change.sources.follow(lost.at) if lost else (fault.at, True)
        at = statement.at if statement else at
        was = change.sources.then(lost.at) if lost else ""
        code = change.sources.now(at) if replaced else ""
        broken = _readers(change, ref) if old and fault.detail != OTHER_NULLS else []
        for account in accounts(change, "attribute") if fault.detail == NOT_MODELLED else ():
            places = {one.at for one in broken}
            broken += [one for one in account.broken if account.loss.sought.ref == ref and one.at not in places]
        if statement and not ref.field and (used := users(change.after, ref.asset)) and _is_defined(change, ref):
            message = f"{label(ref)} was removed from the database but is still used"
            advice = "Move its readers first, and remove its model."
            yield finding(change, "asset-removed", "error", message, advice, ref, at, used, code=code)
        elif broken:
            loser = "its model" if fault.detail == NOT_MODELLED else "the database"
            words = f"{label(ref)} was removed from {loser} but is still read", _KEEP.format(ref.leaf)
            yield finding(change, "field-removed", "error", *words, ref, at, broken, flows=[ref], was=was, code=code)
        else:
            holder = "its model" if _is_code(fault.at.path) or fault.detail != NOT_MIGRATED else "the full schema"
            problem = _PROBLEMS[fault.detail].format(holder=holder, not_now="no longer" if old else "not")
            words = f"{label(ref)} {problem}", "Generate the migration, or change the model to match."
            yield finding(change, "migration-missing", "warning", *words, ref, at, was=was, code=code)


def _unmigrated(
    change: Change, ref: Ref, was_at: Place, broken: list[Broken], what: str, advice: str, flows: Sequence[Ref] = ()
) -> Finding:
    """A model or a full schema has lost something that the migrations leave in the database."""
    rule_id = ("field-removed" if ref.field else "asset-removed") if broken else "migration-missing"
    level: Level = "error" if broken else "warning"
    message = f"{label(ref)} {what}, " + ("but is still used" if broken else "and no migration drops it")
    at, was = change.sources.follow(was_at)[0], change.sources.then(was_at)
    return finding(change, rule_id, level, message, advice, ref, at, broken, flows=flows, was=was, code="")


def _unmodelled_tables(change: Change) -> Iterator[Finding]:
    """A deleted model leaves no fault behind, so it shows only in that its table has one definition less."""
    drifting = {fault.refs[0].asset for fault in change.new.faults if fault.kind == "drift"}
    for asset_id in sorted({one for unit in change.old_units for one in unit.shapes} - drifting):
        then, now = (_definitions(graph, asset_id) for graph in (change.before, change.after))
        gone = [one for one in then if _is_code(one.at.path) and all(one.at.path != other.at.path for other in now)]
        if not gone or _keeps_its_models(change, asset_id):  # then what went was a migration
            continue
        if len(now) < len(then) and any(one.kind == "table" and one.defined for one in now):
            broken = users(change.after, asset_id)
            advice = "Move its readers first, and generate the migration that drops it."
            yield _unmigrated(change, Ref(asset_id), gone[0].at, broken, "has lost its model", advice)


def _keeps_its_models(change: Change, asset_id: str) -> bool:
    then, now = (
        {one.classes[:1] for usage in graph.usages(asset_id) for one in usage.mapped if one.ref.asset == asset_id}
        for graph in (change.before, change.after)
    )
    return 0 < len(then) <= len(now)


def _unstated(change: Change) -> Iterator[Finding]:
    """What a full schema loses is gone from new installs, though no migration takes it from the others."""
    then, now = ({(ref, at.path): at for ref, at in usage.stated} for usage in (change.old, change.new))
    files, moved = {path for _, path in now}, {ref for ref, _ in now.keys() - then.keys()}
    lost = {ref: at for (ref, path), at in then.items() if (ref, path) not in now and path in files}
    for ref, was_at in lost.items():
        table = change.after.asset(ref.asset)
        stands = table and table.defined and (not ref.field or change.after.field(ref))
        if not stands or ref in moved or (ref.field and ref.parent in lost) or not _is_migrated(change, ref.asset):
            continue
        broken, flows = (_readers(change, ref), [ref]) if ref.field else (users(change.after, ref.asset), [])
        advice = "Move its readers first, and add the migration that drops it."
        yield _unmigrated(change, ref, was_at, broken, "was removed from the full schema", advice, flows)


def _lost_relations(change: Change) -> Iterator[Finding]:
    """A relation has no column of its own, so only its model shows that it has gone."""
    kept = {ref for ref, _ in change.new.relations}
    for ref, was_at in dict(change.old.relations).items():
        if ref in kept or change.after.field(ref) or not change.after.asset(ref.asset):
            continue
        faults = (one for usage in change.after.usages(ref.asset) for one in usage.faults)
        strays = [one for one in faults if one.kind == "shadowed" and one.refs[:1] == (ref,)]
        if broken := [Broken.by(one) for one in strays if one not in removals(change).explained]:
            words = f"the relation {label(ref)} was removed from its model but is still used", _KEEP.format(ref.leaf)
            at, was = change.sources.follow(was_at)[0], change.sources.then(was_at)
            yield finding(change, "field-removed", "error", *words, ref, at, broken, was=was, code="")


def _is_migrated(change: Change, asset_id: str) -> bool:
    """A table that the migrations no longer touch is the schema file's own again."""
    return any(asset_id in unit.shapes and change.after.usage(unit).stated for unit in change.after.touching(asset_id))


def _is_defined(change: Change, ref: Ref) -> bool:
    """Its model keeps a table in the graph, so that nothing else tells that it has gone."""
    table = change.after.asset(ref.asset)
    return table is not None and table.defined


def _is_code(path: str) -> bool:
    return front_end_for(path) is not None


def _definitions(graph: Graph, asset_id: str) -> list[Asset]:
    return [graph.defined_by(unit)[asset_id] for unit in graph.touching(asset_id) if asset_id in unit.shapes]


def _edited_field(change: Change, ref: Ref) -> Field | None:
    """The column as a file that the change edits had it. The model and the migrations each state it."""
    fields = (one for asset in _definitions(change.before, ref.asset) for one in asset.fields if one.name == ref.field)
    return next((field for field in fields if change.sources.changed(field.at)), None)


def _readers(change: Change, ref: Ref) -> list[Broken]:
    """Code that still gives the column a value fails as well as code that reads it."""
    writes = (write for write in change.after.writes(ref.asset) if write.ref == ref and _is_code(write.at.path))
    return [*(Broken(write.at, write.writer) for write in writes), *map(Broken.on, walks.naming(change.after, ref))]
