"""The readers of tables that may be copies of the changed one, where names and columns could not settle that."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.rule import Broken
from downwind.link.joins.namesakes import repeats
from downwind.link.questions import walks
from downwind.model.assets import Asset, Ref, asset_name
from downwind.model.place import Place
from downwind.sources.code.words import snake
from downwind.sql.replay.migrations import migration_step


def on_possible_copies(change: Change, ref: Ref) -> list[Broken]:
    """`ref` is a field that is gone, or a whole table."""
    found: dict[Place, Broken] = {}
    for suspect, evidence, outsiders_only in _suspects(change, ref):
        for line in _lines(change, suspect, evidence):
            if not outsiders_only or line.reader.partition(":")[0] != suspect.asset.partition(":")[0]:
                found.setdefault(line.at, line)
    return sorted(found.values())


def _suspects(change: Change, ref: Ref) -> Iterator[tuple[Ref, str, bool]]:
    """Each with the reason, and whether those who make that table surely mean their own."""
    column, dot, keys = ref.field.partition(".")
    spellings = list(dict.fromkeys(one + dot + keys for one in (column, column.lower(), snake(column))))
    doubts = [one for one in change.before.joins.found if one.kind == "doubt" and ref.asset in one.originals]
    original = change.before.asset(ref.asset)
    namesakes = _namesakes(change, original) if original and ref.field else ()
    for table, system in (*((one.table, one.reader) for one in doubts), *((one, "") for one in namesakes)):
        evidence = f"it reads `{asset_name(table).rstrip('?')}`, which may be a copy"
        yield from ((Ref(table, spelling), evidence, bool(system)) for spelling in spellings)
    for spelling in spellings[1:]:
        copies = {edge.target.asset for edge in change.before.edges_from(ref.asset) if edge.origin == "declared"}
        yield from ((Ref(one, spelling), f"a loader may spell it `{spelling}`", False) for one in sorted(copies))


def _namesakes(change: Change, original: Asset) -> Iterator[str]:
    """Those that nothing defines, or that another repository's script only repeats, and that linking left open."""
    about = [one for one in change.before.joins.found if original.id in one.originals]
    settled = {one.table for one in about} | {one.table for one in change.before.joins.found if one.kind == "instead"}
    name = original.name.rpartition(".")[2]
    for asset_id in change.after.asset_ids:
        if asset_id == original.id or asset_id in settled or asset_name(asset_id).rpartition(".")[2] != name:
            continue
        # The dots in a topic's name qualify nothing: `orders.created` is no copy of `users.created`.
        is_sibling = original.kind == "topic" and asset_id.startswith(f"{original.system}:")
        if is_sibling or not (other := change.after.asset(asset_id)):
            continue
        is_script = other.at.path.endswith(".sql") and not migration_step(other.at.path) and not other.aliases
        if not other.defined or (
            is_script and other.at.repo != original.at.repo and repeats(change.after, other, original)
        ):
            yield asset_id


def _lines(change: Change, ref: Ref, evidence: str) -> Iterator[Broken]:
    if not ref.field:
        uses = change.after.bindings(ref.asset)
        return (Broken(use.at, use.reader, "fails", evidence) for use in uses if use.reader != ref.asset)
    return (Broken.on(edge, evidence) for edge in walks.naming(change.after, ref))
