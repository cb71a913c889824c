"""The names that a change takes away, each with all that the two graphs know of how it was spelt and held."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec import Struct

from downwind.gate.change import Change
from downwind.gate.removals import Removal, removals
from downwind.gate.rule import label
from downwind.link.results import Mapped
from downwind.model.assets import Asset, Ref, asset_name, walk_fields
from downwind.model.memo import digest
from downwind.model.place import Place
from downwind.model.walk import walk
from downwind.names.sought import Sought
from downwind.repo.tree import Tree
from downwind.sources.code import form
from downwind.sources.code.languages import front_end_for
from downwind.sources.code.words import bare, unwrapped


@dataclass(frozen=True, slots=True)
class Loss:
    sought: Sought
    #: The lines that are already known to break.
    known: frozenset[Place]
    #: Works out the other assets that have the name, which takes a look at each, and whether one is a namesake.
    rivals: Callable[[], tuple[frozenset[str], bool]]
    #: Where the base defined it, its name there, and the name that took its place, if one did.
    was_at: Place
    names: tuple[str, str]
    #: What it is to people: a field or an asset, or a model's attribute.
    label: str
    removal: Removal | None = None
    #: The attribute that took its place.
    now: Mapped | None = None

    @property
    def story(self) -> str:
        return f"{self.label} was renamed to `{self.names[1]}`" if self.names[1] else f"{self.label} was removed"


@dataclass(frozen=True, slots=True)
class _Member:
    """One that a class had at the base and has no more."""

    holder: str
    name: str
    at: Place


def losses(change: Change) -> Iterator[Loss]:
    found = _Losses(change)
    yield from map(found.of_field, removals(change))
    yield from found.of_attributes()
    yield from (found.of_asset(old) for old, new in change.assets if found.is_gone(old, new))


def _goes_with(mapped: Mapped, ref: Ref) -> bool:
    """A model that declares no columns has this attribute only for as long as its table has the column."""
    front = front_end_for(mapped.at.path)
    return (mapped.ref, mapped.attribute) == (ref, ref.field) and bool(front and front.generated)


def loss_of(change: Change, removal: Removal) -> Loss:
    """Of a field that is yet to go."""
    return _Losses(change).of_field(removal)


class _Names(Struct, array_like=True):
    """What an asset calls its fields. It is kept in the cache, since one removal asks it of every topic."""

    defined: bool = False
    holds_rows: bool = False
    paths: list[str] = []
    written: list[str] = []

    def has(self, leaf: str, streamed: bool) -> bool:
        is_declared = any(path.rpartition(".")[2].lower() == leaf for path in self.paths)
        return self.holds_rows and (is_declared or (streamed and leaf in self.written))


class _Losses:
    def __init__(self, change: Change) -> None:
        self.change = change

    def of_field(self, removal: Removal) -> Loss:
        ref, change = removal.ref, self.change
        asset = change.after.asset(ref.asset)
        streamed = asset is not None and asset.kind == "topic"
        known = frozenset(one.at for one in removal.broken)
        successors = {removal.successor[0]} if removal.successor else set()
        rivals = partial(self._rivals, ref, streamed)
        assert asset
        facts = known, rivals, removal.was_at or asset.at, (ref.leaf, "".join(successors)), label(ref), removal
        if streamed or "." in ref.field:
            senders = frozenset(one.at.path for one in change.before.writes(ref.asset) if one.ref == ref)
            sought = Sought(
                ref, "key", systems=self._systems(ref.asset), successors=frozenset(successors), senders=senders,
                followed=self._followed(ref.asset), streamed=streamed,
            )  # fmt: skip
            return Loss(sought, *facts)
        mapped = [one for usage in change.before.usages(ref.asset) for one in usage.mapped if one.ref == ref]
        successors |= {one.attribute for one in self._mapped_now(ref.asset) if one.ref.field in successors}
        return Loss(self._sought(ref, "column", mapped, successors), *facts)

    def of_attributes(self) -> Iterator[Loss]:
        """Those that a model no longer has, though its table has their column, or may."""
        removed = {one.ref for one in removals(self.change)}
        groups: dict[Ref, list[Mapped]] = {}
        for one in (one for one in self.change.old.mapped if one.ref.field):  # an accessor has no column
            models = [other for other in self._mapped_now(one.ref.asset) if _label(other) == _label(one)]
            if models and one.ref not in removed and all(other.attribute != one.attribute for other in models):
                groups.setdefault(one.ref, []).append(one)
        for ref, mapped in groups.items():
            had = {one.attribute for one in self.change.old.mapped if one.ref.asset == ref.asset}
            added = [one for one in self._mapped_now(ref.asset) if one.attribute not in had]
            place, replaced = self.change.sources.follow(mapped[0].at)
            now = next((one for one in added if one.ref == ref or (replaced and one.at == place)), None)
            sought = self._sought(ref, "attribute", mapped, {now.attribute} if now else set())
            if sought.attributes:
                old = mapped[0]
                names, model = (old.attribute, now.attribute if now else ""), _label(old) or sought.table
                rivals = partial(self._rivals, ref, False)
                yield Loss(sought, frozenset(), rivals, old.at, names, f"`{model}.{old.attribute}`", None, now)

    def is_gone(self, old: Asset, new: Asset | None) -> bool:
        is_made = old.defined and old.kind in ("table", "view", "topic") and not old.at.foreign
        return is_made and not (new and new.defined) and not self.change.newly_blind(old.at.path)

    def of_asset(self, old: Asset) -> Loss:
        mapped = [one for usage in self.change.before.usages(old.id) for one in usage.mapped if one.ref.asset == old.id]
        holders = frozenset(one.classes[0] for one in mapped if one.classes)
        sought = Sought(
            Ref(old.id), "topic" if old.kind == "topic" else "table", frozenset(map(_name, holders)), holders,
            homes=frozenset(one.at.path for one in mapped), systems=self._systems(old.id), streamed=old.kind == "topic",
            senders=frozenset(one.at.path for usage in self.change.before.usages(old.id) for one in usage.writes),
        )  # fmt: skip
        linked = frozenset(use.at for usage in self.change.after.usages(old.id) for use in usage.bindings)
        statement = self.change.statements.get(Ref(old.id))
        names = old.name, asset_name(statement.now) if statement else ""
        return Loss(sought, linked, partial(self._rivals, Ref(old.id), False), old.at, names, label(Ref(old.id)))

    def _sought(self, ref: Ref, kind: str, mapped: list[Mapped], successors: set[str]) -> Sought:
        now = self._mapped_now(ref.asset)
        # The class around an embedded object may have a member of its own by that name.
        owners = (one for old in mapped if "." not in old.attribute for one in old.classes)
        kept = {one.attribute for one in now if not _goes_with(one, ref)} | self._members_now(owners)
        attributes = {one.attribute for one in mapped} - kept
        stems = set(map(bare, (ref.field, *attributes)))
        members = [one for one in self._lost_members if bare(unwrapped(one.name)) in stems or bare(one.name) in stems]
        if mapped:  # a class that stands apart from the models is some other table's
            above = {name for one in mapped for name in one.classes}
            members = [one for one in members if one.holder in above or not self._is_model(one.holder)]
        labels = set(map(_label, mapped))
        models = [one.classes for one in (*mapped, *now) if one.classes and _label(one) in labels]
        fronts = {one.attribute: front_end_for(one.at.path) for one in mapped if one.attribute in attributes}
        generated = [(word, name) for name, front in fronts.items() if front for word in front.spellings(name)]
        return Sought(
            ref,
            kind,  # type: ignore[arg-type]
            frozenset(attributes | {one.name for one in members if one.name not in kept}),
            frozenset({classes[0] for classes in models} | {one.holder for one in members}),
            frozenset(name for classes in models for name in classes[1:]),
            frozenset({one.at.path for one in mapped} | {one.at.path for one in members}),
            self._systems(ref.asset) | {self.change.sides[0].layout.system(one.at.path) for one in members},
            frozenset(successors),
            generated=tuple(pair for pair in generated if pair[0] not in kept),
        )

    def _is_model(self, holder: str) -> bool:
        return any(holder in one.classes for one in self.change.old.mapped)

    def _mapped_now(self, asset_id: str) -> list[Mapped]:
        usages = self.change.after.usages(asset_id)
        return [one for usage in usages for one in usage.mapped if one.ref.asset == asset_id]

    def _systems(self, asset_id: str) -> frozenset[str]:
        """Those with code that uses it."""
        graphs = (self.change.before, self.change.after)
        units = (unit for graph in graphs for unit in graph.touching(asset_id))
        jobs = (one for unit in units for one in unit.shapes if one != asset_id)
        systems = {
            one.partition(":")[0] for one in jobs if (job := self.change.before.asset(one)) and job.kind == "job"
        }
        is_modelled = any(usage.mapped for usage in self.change.before.usages(asset_id))
        # A model that declares no columns may be this table's, though we took it for another's.
        made_in = (asset := self.change.before.asset(asset_id)) and front_end_for(asset.at.path)
        is_modelled |= bool(made_in and made_in.generated)
        return frozenset(systems | ({asset_id.partition(":")[0]} if is_modelled else set()))

    def _followed(self, asset_id: str) -> frozenset[str]:
        """The systems that read an asset, with no blind spot that could hide a read of it."""
        readers = {edge.target.asset.partition(":")[0] for edge in self.change.after.edges_from(asset_id)}
        hiding = (spot.at for spot in self.change.after.blind_spots if spot.may_hide(asset_id))
        return frozenset(readers - {side.layout.system(at.path) for at in hiding for side in self.change.sides})

    def _rivals(self, ref: Ref, streamed: bool) -> tuple[frozenset[str], bool]:
        after, system = self.change.after, ref.asset.partition(":")[0] + ":"
        others = [one for one in after.asset_ids if ref.field and one != ref.asset and one.startswith(system)]
        having_it = (one for one in others if self._names(one).has(ref.leaf.lower(), streamed))
        found = {asset_name(one) if streamed else asset_name(one).rpartition(".")[2] for one in having_it}
        table = asset_name(ref.asset).rpartition(".")[2]
        alike = (one for one in after.asset_ids if one.endswith(table) and asset_name(one).rpartition(".")[2] == table)
        namesakes = (self._names(one) for one in alike if one != ref.asset)
        return frozenset(found - {table}), any(one.defined and ref.field in ("", *one.paths) for one in namesakes)

    def _names(self, asset_id: str) -> _Names:
        after = self.change.after

        def names() -> _Names:
            if not (asset := after.asset(asset_id)):
                return _Names()
            written = sorted({one.ref.leaf.lower() for one in after.writes(asset_id)})
            paths = [path for path, _ in walk_fields(asset.fields)]
            return _Names(asset.defined, asset.kind in ("table", "topic"), paths, written)

        return after.memo.once(digest("names", asset_id, after.state(asset_id)), _Names, names)

    def _members_now(self, holders: Iterable[str]) -> set[str]:
        head = self.change.sources.head
        return {name for one in holders for name in self._classes(head, _path(one), promised=False).get(one, ())}

    @cached_property
    def _lost_members(self) -> list[_Member]:
        sources, found = self.change.sources, list[_Member]()
        for path in (one for one in sources.edited if self.change.sides and front_end_for(one)):
            if self.change.sides[0].layout.why_skipped(path):
                continue
            then, now = self._classes(sources.base, path), self._classes(sources.head, path)
            for holder in then.keys() & now.keys():
                lost = then[holder].keys() - now[holder].keys()
                found += [_Member(holder, name, Place(self.change.repo, path, then[holder][name])) for name in lost]
        return found

    def _classes(self, tree: Tree, path: str, *, promised: bool = True) -> dict[str, dict[str, int]]:
        """The members of each class in a file, with their lines."""
        front = front_end_for(path)
        if not (front and path in tree and self.change.sides):
            return {}
        side = self.change.sides[0]
        outline = front.outlines(side, [path], tree).get(path)
        body = side.memo.load(outline.body.decode(), form.Module).body if outline else ()
        return {
            f"{path}:{cls.name}": {
                one.name if isinstance(one, form.Function) else form.last_name(one.target): one.line
                for one in cls.body
                if isinstance(one, form.Assign) or (isinstance(one, form.Function) and one.receives != "class")
                if promised or not form.is_promise(cls, one)
            }
            for cls in walk(tuple(node for node in body if not isinstance(node, form.Function)))
            if isinstance(cls, form.Class) and cls.name
        }


def _name(holder: str) -> str:
    return holder.rpartition(":")[2]


def _path(holder: str) -> str:
    return holder.rpartition(":")[0]


def _label(mapped: Mapped) -> str:
    return _name(mapped.classes[0]) if mapped.classes else ""
