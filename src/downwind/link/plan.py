"""Gathers the units of one side of a check, with the names that they claim."""

from msgspec import Struct, field

from downwind.link.catalog import Catalog, Claim
from downwind.link.joined import Declared, Joins
from downwind.link.linker import Unit
from downwind.link.results import Parts
from downwind.model.place import BlindSpot, Place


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
    joins: Joins = field(default_factory=Joins)


class Plan(Notes):
    units: list[Unit] = []
    catalog: Catalog = field(default_factory=Catalog)
    declared: list[Declared] = []
    #: The dumps that migrations in code end in, by system and dialect: each file, and where its statements are stored.
    dumps: dict[tuple[str, str], list[tuple[Place, str]]] = {}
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
