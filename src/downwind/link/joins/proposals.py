"""Turns the replicas that linking found into entries of `[[copies]]`."""

from dataclasses import dataclass

from downwind.link.joined import Join, Joins
from downwind.link.joins.copies import ending
from downwind.model.assets import asset_name


@dataclass(frozen=True, slots=True)
class Proposal:
    source: str
    target: str
    #: The copies that it would join.
    tables: tuple[str, ...]


def propose_copies(joins: Joins) -> list[Proposal]:
    groups: dict[tuple[str, str], list[Join]] = {}
    for join in (one for one in joins.found if one.kind == "copy"):
        original, copy = join.originals[0], ending(join.frame).fullmatch(asset_name(join.table))
        table = "".join(copy.groups()) if copy else ""
        follows = table and original.lower().endswith((f".{table.lower()}", f":{table.lower()}"))
        groups.setdefault((f"{original[: -len(table)]}*", join.frame) if follows else ("", ""), []).append(join)
    others = [asset_name(one.table) for one in joins.found if one.kind != "copy" and not one.reader]
    proposals = []
    for (source, frame), found in sorted(groups.items()):
        names = tuple(dict.fromkeys(asset_name(one.table) for one in found))
        # A whole schema may hold other applications' tables too.
        is_mixed = frame.endswith(".*") and any(map(ending(frame).fullmatch, others))
        if source and names[1:] and _known_part(frame) != "*" and not is_mixed:
            proposals.append(Proposal(source, _known_part(frame), names))
        else:
            pairs = dict.fromkeys((one.originals[0], asset_name(one.table)) for one in found)
            proposals += (Proposal(original, _known_part(name), (name,)) for original, name in pairs)
    return proposals


def _known_part(name: str) -> str:
    """Without a schema that is only known at run time."""
    return name.rpartition(".")[2] if "{" in name else name
