"""What a language is given to tell which file an import means."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Sources:
    paths: Collection[str]
    manifests: Collection[str]
    text: Callable[[str], str]
    #: The folder of the service that a path belongs to.
    service: Callable[[str], str]


class Finder(Protocol):
    def find(self, folder: str, module: str) -> str:
        """The file that a module is, or its folder with a slash at the end. Empty if it is not the repository's."""

    def named(self, folder: str, ending: str) -> str:
        """The modules of this folder's service whose paths end so, nearest first, one on each line."""


class ByName:
    """Where an import names no file, classes are found by the qualified names that files say they define."""

    def __init__(self, sources: Sources) -> None:
        pass

    def find(self, folder: str, module: str) -> str:
        return ""

    named = find
