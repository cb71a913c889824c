"""How the tables that one system reads are joined to those that another defines."""

from typing import Literal

from msgspec import Struct

from downwind.model.place import BlindSpot, Place


class Join(Struct, frozen=True, array_like=True):
    """What names and columns say of a table that is read.

    `copy`: it is a replica of its original. `instead`: its readers mean the original. `doubt`: either may be so, of
    any of its originals. `apart`: it is what it seems.
    """

    table: str
    kind: Literal["copy", "instead", "doubt", "apart"]
    originals: tuple[str, ...] = ()
    #: The system whose reads this is about. Empty for all.
    reader: str = ""
    #: Of a copy: its name, with `*` for its original's.
    frame: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.reader, self.table


class ReadTable(Struct, frozen=True, array_like=True):
    """A table that is read by a system that does not make it."""

    id: str
    #: What makes it is known, so a change there is held to its readers.
    joined: bool
    #: The files that read it, each with its system.
    readers: tuple[tuple[str, str], ...]


class Joins(Struct, array_like=True):
    found: list[Join] = []
    sources: list[ReadTable] = []
    #: This repository's declared copies that join nothing.
    dead: list[BlindSpot] = []

    def differ(self, other: "Joins") -> bool:
        """Whether the two decide differently about any one table."""
        theirs = {one.key: one for one in other.found}
        return any(theirs.get(one.key, one) != one for one in self.found)


class Declared(Struct, frozen=True):
    """An entry of `[[copies]]`, as it was planned."""

    at: Place
    source: str
    target: str
    #: The hops that it has made, each as the ids of the original and of the copy.
    made: tuple[tuple[str, str], ...] = ()
    #: The originals that only columns can choose among, by the text that `*` stands for.
    choices: dict[str, tuple[str, ...]] = {}
    #: It names one of several repositories, and none here by that name, so it may be about none of the choices.
    may_be_absent: bool = False
