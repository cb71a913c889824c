"""Links units on demand, each after those that it reads, and reuses every result whose inputs are unchanged."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import TypeVar

from msgspec import Struct

from downwind.link.catalog import Asker, Claim, plain, qualify
from downwind.link.plan import Plan
from downwind.link.results import MISSING, Linked, Parts, Summary
from downwind.link.statements import Resolved, listening
from downwind.link.units import Meaning
from downwind.model.assets import Asset, Field, asset_name
from downwind.model.errors import DownwindError, our_fault
from downwind.model.limits import MOST_SECONDS, off_the_clock, time_limit
from downwind.model.memo import Asked, CacheDamaged, Memo, Question, digest, encode
from downwind.model.place import BlindSpot, Place

# How far one unit's demands may nest before the stack is unwound, so that no chain of views can overflow it.
_DEEPEST = 12
#: What a name with a wildcard rests on.
ANY_WORD = "*"
T = TypeVar("T")


class _Found(Struct, frozen=True, gc=False):
    id: str
    #: The unit that defines it, if one does.
    unit: int | None = None
    #: "missing", "cycle" or "ambiguous".
    trouble: str = ""
    rivals: tuple[str, ...] = ()


class _TooDeep(BaseException):
    """Unwinds the stack. It must pass through templates, which catch every Exception."""


class Linking:
    """What one unit may ask while it is linked. Every question is recorded."""

    def __init__(self, linker: "Linker", index: int) -> None:
        self._linker = linker
        self._index = index
        self._asked: dict[Question, str] = {}
        self.blind_spots: list[BlindSpot] = []
        self.rivals: list[str] = []

    @property
    def asked(self) -> Asked:
        return list(self._asked.items())

    @property
    def memo(self) -> Memo:
        return self._linker.memo

    def provider(self, name: str, kind: type[T]) -> T:
        """What is taken from it must be covered by the unit's arguments, or be asked with `ask((name, ...))`."""
        with off_the_clock():
            found = self._linker.plan.providers[name].make()
        assert isinstance(found, kind)
        return found

    def ask(self, question: Question) -> None:
        if question not in self._asked:
            with off_the_clock():  # other units may be linked to answer it
                self._asked[question] = self._linker.answer(self._index, question)

    def find(self, parts: Parts, at: Place, schemas: Parts | None = None) -> Asset:
        """The asset that a name means. One that nothing defines is open, and has no known fields."""
        schemas = self._linker.units[self._index].asker.schemas if schemas is None else schemas
        question = ("find", ",".join(schemas), *parts)
        self.ask(question)
        found = self._linker.find(self._index, question)
        if found.unit is not None:
            return self._linker.asset(found.unit, found.id)
        name = asset_name(found.id).rstrip("?")
        if found.trouble == "cycle":
            self.blind_spots.append(
                BlindSpot(at, f"`{name}` depends on this in turn, so its fields are not known here", "undecided")
            )
        elif found.trouble == "ambiguous":
            self.rivals += found.rivals
            system = found.rivals[0].partition(":")[0]
            reason = (
                f"`{name}` could be {' or '.join(f'`{rival}`' for rival in found.rivals)}. Qualify it, or settle it in "
                f'downwind.toml: [[systems]] name = "{system}", paths = ["{at.path}"]'
            )
            self.blind_spots.append(BlindSpot(at, reason, "undecided"))
        return Asset(found.id, MISSING if found.trouble == MISSING else "table", at, open=True, defined=False)


class Linker:
    def __init__(self, plan: Plan, memo: Memo, repo: str, known: Mapping[int, Summary]) -> None:
        """`known` are the units whose results are sure to hold."""
        self._repo = repo
        self.plan, self.units, self.catalog = plan, plan.units, plan.catalog
        self.memo = memo
        self._summaries = dict(known)
        #: For each other unit, what its answers rest on: words of the catalog, ids of assets, and providers.
        self.rests_on: defaultdict[int, set[str]] = defaultdict(set)
        self._namespace = cache(lambda name: plan.namespaces[name].bound(2))
        self._meanings: dict[tuple[str, Parts], Meaning | None] = {}
        self._assets: dict[int, dict[str, Asset]] = {}
        #: The units that are waiting for the last of them, and how many of those are off the stack.
        self._active: dict[int, None] = {}
        self._unwound = 0

    def link_all(self, step: Callable[[], None] = lambda: None) -> list[Summary]:
        for index in range(len(self.units)):
            if index not in self._summaries:
                self._active[index] = None
            while self._active:
                self._unwound = len(self._active)
                try:
                    self._link(next(reversed(self._active)))
                except _TooDeep:
                    continue
            step()
        return [self._summaries[index] for index in range(len(self.units))]

    def _link(self, index: int) -> None:
        unit = self.units[index]
        summary = self.memo.recall(unit.key, Summary, partial(self.answer, index))
        if summary is None:
            linking = Linking(self, index)
            try:
                with time_limit(MOST_SECONDS):
                    linked = unit.link.bound(1)(linking)
                summary = self._summarise(linked, linking)
            except (CacheDamaged, DownwindError):
                raise
            except Exception as error:
                linked = self._unlinked(index, our_fault(error))
                summary = self._summarise(linked, linking)
            self._assets[index] = {asset.id: asset for asset in linked.assets}
            self.memo.remember(unit.key, summary, linking.asked)
        self._summaries[index] = summary
        del self._active[index]

    def statements(self, index: int) -> list[Resolved]:
        """Links a unit again to hear what it resolves, unless that is remembered. Call it once all are linked."""
        key = digest("statements", self.units[index].key)
        if stored := self.memo.recall(key, str, lambda question: self.answer(index, question)):
            return self.memo.load(stored, list[Resolved])
        linking = Linking(self, index)
        with listening() as statements:
            try:
                self.units[index].link.bound(1)(linking)
            except (CacheDamaged, DownwindError):
                raise
            except Exception as error:
                our_fault(error)  # it was a blind spot the first time
                return statements
        self.memo.remember(key, self.memo.store(encode(statements)), linking.asked)
        return statements

    def _unlinked(self, index: int, reason: str) -> Linked:
        """What it claims stays, unread, so that its readers are not told that it is gone."""
        at = Place(self._repo, self.units[index].asker.path, 1)
        ids = dict.fromkeys(claim.id for claim in self.catalog.claims() if claim.unit == index)
        return Linked(
            [Asset(one, "table", at, open=True, unread=True) for one in ids], blind_spots=[BlindSpot(at, reason)]
        )

    def _summarise(self, linked: Linked, linking: Linking) -> Summary:
        usage = linked.usage
        touches = {
            *(asset.id for asset in linked.assets),
            *(binding.asset for binding in usage.bindings),
            *(ref.asset for edge in usage.edges for ref in (edge.source, edge.target)),
            *(write.ref.asset for write in usage.writes),
            *(one.ref.asset for one in usage.deprecated),
            *(one.ref.asset for one in usage.mapped),
            *linking.rivals,
        }
        called = (one.ref.leaf for one in usage.relies if one.need == "call")
        return Summary(
            {asset.id: _shape(asset) for asset in linked.assets},
            tuple(sorted(touches)),
            self.memo.store(encode(linked.assets)),
            self.memo.store(encode(usage)),
            len({fault for fault in usage.faults if fault.counts}),
            tuple(sorted({*linked.blind_spots, *linking.blind_spots})),
            tuple(sorted({*(one.name[-1] for one in usage.routines), *called})),
        )

    def _summary(self, index: int) -> Summary | None:
        """None while the unit is itself waiting, which is a cycle."""
        if index not in self._summaries and index not in self._active:
            self._active[index] = None
            if len(self._active) - self._unwound > _DEEPEST:
                raise _TooDeep
            self._link(index)
        return self._summaries.get(index)

    def asset(self, unit: int, asset_id: str) -> Asset:
        if unit not in self._assets:
            assets = self.memo.load(self._summaries[unit].assets_key, list[Asset])
            self._assets[unit] = {asset.id: asset for asset in assets}
        return self._assets[unit][asset_id]

    def answer(self, index: int, question: Question) -> str:
        if question[0] != "find":
            self.rests_on[index].add(question[0])
            provider = self.plan.providers.get(question[0])
            return str(provider.make().answer(question[1:])) if provider else ""
        found = self.find(index, question)
        shape = "" if found.unit is None else self._summaries[found.unit].shapes[found.id]
        return f"{found.id} {shape}{found.trouble}{','.join(found.rivals)}"

    def meaning(self, namespace: str, parts: Parts) -> Meaning | None:
        if (namespace, parts) not in self._meanings:
            is_there = namespace in self.plan.namespaces
            self._meanings[namespace, parts] = self._namespace(namespace)(self, parts) if is_there else None
        return self._meanings[namespace, parts]

    def find(self, index: int, question: Question) -> _Found:
        unit = self.units[index]
        schemas, as_written = _read(question)
        meaning = (unit.namespace and self.meaning(unit.namespace, question[2:])) or as_written
        words = (one[-1].lower() for one in (meaning.parts, as_written.parts) if one)
        self.rests_on[index].update(ANY_WORD if word.endswith("*") else word for word in words)
        asker = Asker(unit.asker.system, unit.asker.path, schemas, meaning.is_source)
        for group in self.catalog.likeliest(meaning.parts, asker) if meaning.parts else ():
            if found := self._pick(index, group, asker, meaning.parts):
                self.rests_on[index].add(found.id)  # that of an ambiguous name is no claim's
                instead = self.catalog.instead
                other = instead and (instead.get((asker.system, found.id)) or instead.get(("", found.id)))
                return (other and self._pick(index, [other], asker, meaning.parts)) or found
        return _Found(f"{asker.system}:{meaning.name}", trouble=MISSING if meaning.required else "")

    def _pick(self, index: int, group: list[Claim], asker: Asker, parts: Parts) -> _Found | None:
        found: dict[str, _Found] = {}
        dropped = None
        for claim in group:
            self.rests_on[index].add(claim.id)
            if claim.id in found or claim.unit == index:
                continue
            if claim.unit < 0:
                found[claim.id] = _Found(claim.id)
            elif (summary := self._summary(claim.unit)) is None:
                found[claim.id] = _Found(claim.id, trouble="cycle")
            elif summary.shapes.get(claim.id) == MISSING:
                dropped = dropped or _Found(claim.id, trouble=MISSING)
            elif claim.id in summary.shapes:
                found[claim.id] = _Found(claim.id, claim.unit)
            if found and claim.weak:
                break
        if len(found) > 1:
            name = ".".join(qualify(parts, asker.schemas))
            return _Found(f"{asker.system}:{name}?", trouble="ambiguous", rivals=tuple(sorted(found)))
        if found:
            return found.popitem()[1]
        return dropped if dropped and (len(parts) > 1 or dropped.id.startswith(asker.system + ":")) else None


@lru_cache(maxsize=1 << 15)
def _read(question: Question) -> tuple[Parts, Meaning]:
    """The schemas that a `find` looks in, and what its name means to a unit that has no names of its own."""
    parts, schemas = plain(question[2:]), tuple(question[1].split(",")) if question[1] else ()
    return schemas, Meaning(parts, ".".join(qualify(parts, schemas)))


def _shape(asset: Asset) -> str:
    """Places and logic are left out, so that an edit relinks only the readers that could tell."""
    if asset.kind == MISSING:
        return MISSING
    listed = [(one.name, [value for value, _ in one.values]) for one in asset.fields if one.values]
    own = asset.open, asset.lacks, asset.aliases, asset.defined, asset.unread, asset.keys
    return digest(*own, listed, _field_shapes(asset.fields))


def _field_shapes(fields: tuple[Field, ...]) -> list[object]:
    return [
        (f.name, f.type, f.nullable, f.open, f.origin, f.has_default, f.fields and _field_shapes(f.fields))
        for f in fields
    ]
