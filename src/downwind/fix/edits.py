"""What `fix` and `rename` conclude."""

from typing import NamedTuple

from msgspec import Struct

from downwind.model.place import Place, Span


class Edit(Struct, frozen=True):
    """`new` takes the place of `old`. Line breaks are line feeds, whatever the file has. A new file has one edit."""

    at: Span
    old: str
    new: str
    owners: tuple[str, ...] = ()


class Left(Struct, frozen=True, order=True):
    """A line that needs a person."""

    at: Place
    reason: str
    #: The change is not whole without it. The others are only to be looked at.
    blocks: bool = True


class Fix(Struct, frozen=True):
    #: In order, apart, and placed in the files as they are before any of them is made.
    edits: tuple[Edit, ...] = ()
    left: tuple[Left, ...] = ()
    #: What to know or do next, in sentences.
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not any(one.blocks for one in self.left)


class Splice(NamedTuple):
    """An edit by its offsets in a text."""

    start: int
    end: int
    new: str


class Unsure(Exception):
    """No edit here is sure to be right. The message is the reason."""
