"""Hops outside code: replication, change data capture, a vendor."""

import re
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.catalog import MIGRATED, RERUN, SCRIPTED, Asker, Claim
from downwind.link.linker import Linking
from downwind.link.plan import Plan
from downwind.link.results import MISSING, Linked, Parts
from downwind.link.units import Unit
from downwind.model.assets import Asset, Edge, Field, Logic, Ref
from downwind.model.place import Place

_OF_A_DATABASE = (MIGRATED, SCRIPTED)


class Hop(Struct, frozen=True):
    """`source` is copied to `target`. A target that nothing defines gets the source's fields, and may have more."""

    source: Claim
    target: str
    name: Parts
    at: Place
    #: The target has a definition of its own.
    exists: bool = False
    kind: str = "table"
    #: Where in the target each row is put, if not at the top.
    under: tuple[str, ...] = ("",)
    skips: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


@cache
def ending(pattern: str) -> re.Pattern[str]:
    """Matches all of a name that ends in `pattern`, with a group for its `*`."""
    star = "([^.:]+)" if pattern.startswith("*") else "([^:]+?)"
    return re.compile("(?:.*[.:])?" + re.escape(pattern).replace(r"\*", star), re.IGNORECASE)


def matching(pattern: str, claims: list[Claim]) -> list[tuple[Claim, str]]:
    """The best claim to each asset whose name ends in `pattern`, with the text that its `*` stands for."""
    found: dict[str, tuple[Claim, str]] = {}
    for claim in sorted(claims, key=lambda claim: claim.rank):
        system, name = claim.id.partition(":")[0], ".".join(claim.name)
        spellings = [claim.id, f"{system}:{name}", f"{system}.{name}"]
        # Its dialect may be only a guess, and `public` is what people call a default schema.
        spellings += [f"{system}:public.{claim.name[-1]}"] * (claim.in_default_schema and claim.rank in _OF_A_DATABASE)
        for spelling in spellings if " " not in name else ():
            if match := ending(pattern).fullmatch(spelling):
                found.setdefault(claim.id, (claim, "".join(match.groups())))
                break
    return list(found.values())


def plan_hop(plan: Plan, hop: Hop) -> None:
    source, target = hop.source, hop.target

    asker = Asker(source.id.partition(":")[0], source.path)
    unit = plan.add(Unit.of(asker, _link_hop, replace(hop, source=Claim(source.id, source.name, -1, ""))))
    if not hop.exists:
        plan.claim(unit, target, hop.name, RERUN, in_default_schema=len(hop.name) == 1)


def _link_hop(linking: Linking, hop: Hop) -> Linked:
    source = hop.source
    found = linking.find(source.name, hop.at, ())
    if found.kind == MISSING:
        return Linked()
    return _link(found if found.id == source.id else Asset(source.id, "table", hop.at, open=True), hop)


def _link(source: Asset, hop: Hop) -> Linked:
    linked = Linked()
    columns = [field for field in source.fields if field.name not in hop.skips]
    for start in hop.under:
        target = Ref(hop.target, start)
        pairs = [(Ref(source.id, field.name), target.child(field.name), ()) for field in columns]
        hidden = (*hop.skips, *(field.name for field in columns))
        for old, new, skips in (*pairs, *[(Ref(source.id), target, hidden)] * (source.open or not columns)):
            linked.usage.edges.append(Edge(old, new, hop.at, named=False, copies=True, skips=skips, origin="declared"))
    if not hop.exists:
        copied = tuple(_copied(field, Ref(source.id), hop.at) for field in columns)
        fields = _nested(hop.under, copied, hop.at)
        linked.assets.append(
            Asset(hop.target, hop.kind, hop.at, fields, open=True, unread=source.unread, aliases=hop.aliases)
        )
    return linked


def _copied(field: Field, parent: Ref, at: Place) -> Field:
    ref = parent.child(field.name)
    inner = tuple(_copied(child, ref, at) for child in field.fields)
    return replace(field, at=at, fields=inner, has_default=True, logic=Logic("", (ref,)), was=(), altered_at=None)


def _nested(paths: tuple[str, ...], fields: tuple[Field, ...], at: Place) -> tuple[Field, ...]:
    if paths == ("",):
        return fields
    outer = dict.fromkeys(path.partition(".")[0] for path in paths if path)
    inner = {name: tuple(path.partition(".")[2] for path in paths if path.partition(".")[0] == name) for name in outer}
    return (
        *(fields if "" in paths else ()),
        *(Field(name, at, fields=_nested(inner[name], fields, at)) for name in outer),
    )
