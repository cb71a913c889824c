"""Where something is, and what could not be read there."""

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


class BlindSpot(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Something that could not be read or checked."""

    at: Place
    reason: str
