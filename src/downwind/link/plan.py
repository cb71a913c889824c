"""Gathers the units of one side of a check, with the names that they claim."""

from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.link.catalog import Catalog, Claim
from downwind.link.joined import Declared, Joins
from downwind.link.results import Parts
from downwind.link.units import Call, Meaning, Provider, Unit
from downwind.model.place import BlindSpot, Place


class Dump(Struct, frozen=True, array_like=True):
    """A file of SQL that states where migrations in code end, and is replayed with them."""

    at: Place
    dialect: str
    #: Where its statements are stored, and the tables and views that they make.
    body: str
    names: tuple[Parts, ...]


class Notes(Struct):
    """What planning has to say, apart from the units."""

    #: Those that belong to no unit, such as a file that could not be read.
    blind_spots: list[BlindSpot] = []
    #: What was left out on purpose, with how many files, for `scan` to mention.
    skipped: dict[str, int] = {}
    #: Source in languages that are not read, by language.
    unread: dict[str, list[Place]] = {}
    #: Files that are not checked, which is only worth saying when one of them changes.
    dormant: list[BlindSpot] = []
    #: Blind spots that bear on every change, such as an old copy of another repository.
    warnings: list[BlindSpot] = []
    #: By system.
    dumps: dict[str, list[Dump]] = {}
    joins: Joins = field(default_factory=Joins)


class Plan(Notes):
    units: list[Unit] = []
    catalog: Catalog = field(default_factory=Catalog)
    declared: list[Declared] = []
    #: What a unit's own names mean, and what units may ask for beyond their arguments.
    namespaces: dict[str, Call] = {}
    providers: dict[str, Provider] = {}
    #: The units that are run-time evidence.
    observed: range = range(0)

    @property
    def notes(self) -> Notes:
        return Notes(*(getattr(self, name) for name in Notes.__struct_fields__))

    def add(self, unit: Unit) -> int:
        self.units.append(unit)
        return len(self.units) - 1

    def claim(
        self, unit: int, asset_id: str, name: Parts, rank: int, *, in_default_schema: bool = True, path: str = ""
    ) -> None:
        """`unit` is -1 for an asset that is only written, whose name others should share all the same."""
        path = path or (self.units[unit].asker.path if unit >= 0 else "")
        self.catalog.add(Claim(asset_id, name, unit, path, rank, in_default_schema))

    def skip(self, why: str, count: int = 1) -> None:
        self.skipped[why] = self.skipped.get(why, 0) + count

    def namespace(self, name: str, meaning: Callable[..., Meaning | None], *arguments: object) -> str:
        """`meaning` takes Names, a name and these arguments."""
        self.namespaces[name] = Call.of(meaning, *arguments)
        return name

    def provide(self, name: str, value: object) -> str:
        """For what units take from it only as their arguments say."""
        self.providers[name] = Provider("", lambda: value)
        return name

    def take(self, units: list[Unit], claims: list[Claim], namespaces: dict[str, Call], notes: Notes) -> None:
        """Adds what was planned apart."""
        first = len(self.units)
        self.units += units
        for one in claims:
            self.catalog.add(replace(one, unit=one.unit + first) if first and one.unit >= 0 else one)
        self.namespaces |= namespaces
        self.blind_spots += notes.blind_spots
        self.dormant += notes.dormant
        self.warnings += notes.warnings
        for why, count in notes.skipped.items():
            self.skip(why, count)
        for language, files in notes.unread.items():
            self.unread.setdefault(language, []).extend(files)
        for where, dumps in notes.dumps.items():
            self.dumps.setdefault(where, []).extend(dumps)
