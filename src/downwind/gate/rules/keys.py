"""What writers and joins count on: unique keys, shared names, and columns that are never null."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.reliance import edit_about, let_down, relying
from downwind.gate.removals import removals
from downwind.gate.rule import label, rule
from downwind.link.questions import walks
from downwind.link.results import Relies
from downwind.model.assets import Asset, Ref, UniqueKey
from downwind.model.findings import Finding, Level


@rule()
def key_removed(change: Change) -> Iterator[Finding]:
    """A unique key is removed or changed while something relies on it.

    `ON CONFLICT` fails without the key that it names. `ON DUPLICATE KEY UPDATE`, `INSERT IGNORE` and `REPLACE` keep
    running, but insert duplicates. A join on columns that are no longer unique may repeat rows, which is a warning.

    ## How to fix it

    Add the new key, move the writers to it, and then drop the old one. Add the new key's columns to each join.
    """
    for old, new in change.assets:
        if new is None or new.unread or not new.defined or not _keys(old):
            continue
        then = [_renamed(change, old, key) for key in _keys(old)]
        now, whole = _keys(new), Ref(old.id)
        present = {one.name for one in new.fields}
        uses = list(relying(change.after, [whole], "key", "partial key", "named key", "any key", "join"))
        for key in (key for key in then if key not in now):
            # A column that is gone is another rule's to tell.
            broken = [
                one for one in uses if _serves(key, one) and not any(_serves(other, one, key) for other in now)
                if one.need == "named key" or present.issuperset(key.columns)
            ]  # fmt: skip
            if not broken:
                continue
            uses = [one for one in uses if one not in broken]
            writers = [one for one in broken if one.need != "join"]
            level: Level = "error" if writers else "warning"
            columns = ", ".join(f"`{name}`" for name in key.columns)
            lost = f"no longer has the key `{key.name}`" if _has(now, key) else f"is no longer unique by {columns}"
            message = f"{label(whole)} {lost}, " + (
                "which an upsert relies on" if writers else "so a join may repeat rows"
            )
            advice = "Keep the key until these statements have moved to another, or change them in this pull request."
            at, was = edit_about(change, key.name or key.columns[0], new.at)
            yield let_down(change, "key-removed", level, (message, advice), whole, broken, at, was)


def _keys(asset: Asset) -> list[UniqueKey]:
    """Those of its DDL, and of its ORM."""
    stated = [tuple(one.name for one in asset.fields if one.traits.key)]
    stated += [(one.name,) for one in asset.fields if one.traits.unique]
    stated += [group for one in asset.fields for group in one.traits.unique_with]
    return [*asset.keys, *(UniqueKey(columns) for columns in dict.fromkeys(stated) if columns)]


def _renamed(change: Change, asset: Asset, key: UniqueKey) -> UniqueKey:
    columns = (removals(change).renamed(Ref(asset.id, name)).field for name in key.columns)
    return UniqueKey(tuple(columns), key.name, key.partial)


def _has(keys: list[UniqueKey], key: UniqueKey) -> bool:
    return any((set(one.columns), one.partial) == (set(key.columns), key.partial) for one in keys)


def _serves(key: UniqueKey, use: Relies, instead_of: UniqueKey | None = None) -> bool:
    if use.need == "named key":
        return key.name.lower() == use.what[0].lower()
    if use.need == "any key":  # a narrower key still finds every row that the old one found
        return set(key.columns) <= set(instead_of.columns if instead_of else use.what)
    if key.partial and use.need != "partial key":
        return False
    return set(key.columns) <= set(use.what) if use.need == "join" else set(key.columns) == set(use.what)


@rule()
def join_changed(change: Change) -> Iterator[Finding]:
    """A NATURAL JOIN now matches on different columns, because one of its tables has changed.

    If the tables no longer share a column, it pairs rows that do not belong together. If they share a new one, it loses
    rows.

    ## How to fix it

    Write the join with `USING` or `ON`.
    """
    then: dict[object, list[Relies]] = {}
    for one in (one for one in change.old.relies if one.need == "natural"):
        then.setdefault((one.reader, change.sources.follow(one.at)[0]), []).append(one)
    for now in (one for one in change.new.relies if one.need == "natural" and not change.sources.is_new(one.at)):
        was = queue.pop(0) if (queue := then.get((now.reader, now.at))) else now
        tables = [one.asset for one in (now.ref, *now.beside)]
        lost, come = set(was.what) - set(now.what), set(now.what) - set(was.what)
        renames = {name: {removals(change).renamed(Ref(one, name)).field for one in tables} & come for name in lost}
        names = [name for name in sorted(lost) if not renames[name]] + sorted(come.difference(*renames.values()))
        refs = (Ref(table, name) for name in names for table in tables)
        if ref := next((one for one in refs if bool(change.before.field(one)) != bool(change.after.field(one))), None):
            field = change.after.field(ref) or change.before.field(ref)
            assert field is not None
            at, before = edit_about(change, ref.field, field.at)
            message = f"a NATURAL JOIN {'now' if ref.field in come else 'no longer'} matches on {label(ref)}"
            words = message, "Spell the join out with USING or ON."
            yield let_down(change, "join-changed", "error", words, ref, [now], at, before)


@rule()
def null_refused(change: Change) -> Iterator[Finding]:
    """A column can now be null, and a statement copies it to a NOT NULL column.

    A statement that has a condition on the column, or wraps it in COALESCE, is not reported.

    ## How to fix it

    In each writer, give the value a fallback or filter out the nulls. Or allow nulls in the other column too.
    """
    loosened = [ref for ref, old, new in change.kept_fields() if new.nullable and not old.nullable]
    groups: dict[Ref, list[Relies]] = {}
    for use in relying(change.after, loosened, "filled"):
        if root := _loosened_at(change, use.ref, loosened):
            groups.setdefault(root, []).append(use)
    for ref, uses in groups.items():
        field = change.after.field(ref)
        assert field is not None
        message = f"{label(ref)} may now be null, but a writer copies it to `{uses[0].what[0]}`, which may not"
        words = message, "Keep it NOT NULL, or give it a fallback in each writer in this pull request."
        yield let_down(change, "null-refused", "error", words, ref, uses, field.altered_at or field.at)


def _loosened_at(change: Change, ref: Ref, loosened: list[Ref]) -> Ref | None:
    """The stored column that the nulls come from. None if a condition on the way may keep them out."""
    seen = {ref}
    while (field := change.after.field(ref)) and field.logic:
        hops = list(walks.steps_up(change.after, ref))
        source = next((hop.ref for hop in hops if hop.edge.copies and hop.ref in loosened), None)
        if source is None or source in seen or any(hop.ref == source and hop.edge.use != "value" for hop in hops):
            return None
        seen.add(ref := source)
    return ref
