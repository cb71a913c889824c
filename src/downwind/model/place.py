"""Where something is, and what could not be read there."""

import posixpath
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct


class Place(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A line, counted from 1, of a file whose path is relative to its repository."""

    repo: str
    path: str
    line: int
    #: The repository is not the one being checked.
    foreign: bool = False

    def on(self, line: int) -> "Place":
        """Another line of the same file."""
        return Place(self.repo, self.path, line, self.foreign)

    def __str__(self) -> str:
        return f"{self.repo}/{self.path}:{self.line}" if self.foreign else f"{self.path}:{self.line}"


class Span(Place, frozen=True, order=True, array_like=True, gc=False):
    """A place with its columns, which count characters from 1. It ends before `end_column`.

    Only edits have one: the graph's millions of places stay as small as they can be.
    """

    column: int = 1
    end_line: int = 1
    end_column: int = 1


#: Text could not be read; something is only known at run time; data is handed to code that is not followed; one of
#: our limits was passed; or a judgement could not be made.
Cause = Literal["unread", "dynamic", "unfollowed", "limit", "undecided"]


class BlindSpot(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Something that could not be read or checked."""

    at: Place
    reason: str
    cause: Cause = "unread"
    #: The assets whose uses it may hide, by their ids or by the names that code gives them.
    hides: tuple[str, ...] = ()
    #: The first and last of the lines whose edits it may hide. By default, those of its whole file.
    lines: tuple[int, int] = (1, 1 << 30)

    def may_hide(self, asset_id: str) -> bool:
        return any(asset_id == one or asset_id.endswith((f":{one}", f".{one}")) for one in self.hides)


def merged(spots: Iterable[BlindSpot]) -> list[BlindSpot]:
    """One for each place and reason, with all that its copies hide."""
    found: dict[tuple[Place, str], BlindSpot] = {}
    for spot in sorted(spots):
        other = found.setdefault((spot.at, spot.reason), spot)
        if other is not spot:
            lines = min(other.lines[0], spot.lines[0]), max(other.lines[1], spot.lines[1])
            hides = tuple(sorted({*other.hides, *spot.hides}))
            found[spot.at, spot.reason] = BlindSpot(spot.at, spot.reason, other.cause, hides, lines)
    return list(found.values())


def shared(one: str, other: str) -> int:
    """How many leading parts two paths have in common."""
    return len(posixpath.commonprefix([one.split("/"), other.split("/")]))
