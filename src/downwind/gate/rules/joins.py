"""Changes to how much of what is read is joined to what makes it."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.rule import label, readers, rule, users
from downwind.model.assets import Ref
from downwind.model.findings import Finding
from downwind.model.place import Place
from downwind.repo import config


@rule(strict=True)
def join_lost(change: Change) -> Iterator[Finding]:
    """Downwind can no longer tell which code produces a source table.

    The table's readers may still work, but changes to its producer will no longer be checked against them. This happens
    when a source gets a new name or schema, or when a copy is removed from `downwind.toml`. It fails the check only
    under `--strict`.

    ## How to fix it

    Declare the copy under its new name. `downwind connect` finds it for you. If the table now comes from somewhere that
    Downwind does not read, use `downwind waive`.
    """
    # As the base's own config joined them, where the head's differs.
    own = change.workspace.sources_as_configured(change.sources.base) if change.sources.changed(config.FILE) else None
    then, now = own or change.before.joins.sources, change.after.joins.sources
    still, known = {one.id for one in now if one.joined}, {one.id for one in then if not one.joined}
    lost = {
        reader
        for one in then
        if one.joined and one.id not in still and _stands(change, one.id)
        for reader in one.readers
    }
    for source in now:
        if not source.joined and source.id not in known and lost.intersection(source.readers):
            uses, asset = users(change.after, source.id), change.after.asset(source.id)
            places = [*([asset.at] if asset else []), *(use.at for use in uses), Place(change.repo, config.FILE, 1)]
            at = next(filter(change.sources.changed, places), places[0])
            yield Finding(
                "join-lost", "warning", f"{label(Ref(source.id.rstrip('?')))} is no longer joined to what makes it",
                "A change there can now break its readers unseen. `downwind connect` finds the copy to declare.",
                source.id, at, readers=readers(change, uses),
                code=change.sources.now(at) if at.line > 1 or at.path != config.FILE else "",
            )  # fmt: skip


def _stands(change: Change, asset_id: str) -> bool:
    """Whether the table, or the one that it was a copy of, is still made. Its removal is another rule's to tell."""
    originals = {edge.source.asset for edge in change.before.edges_to(asset_id) if edge.origin == "declared"}
    pairs = ((change.before.asset(one), change.after.asset(one)) for one in originals or [asset_id])
    return all((now and now.defined) or not (then and then.defined) for then, now in pairs)
