"""Another repository, as its files or as the facts that it published."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct, field

from downwind.link.plan import Plan
from downwind.model.memo import digest
from downwind.model.place import BlindSpot, Place
from downwind.repo.config import Config, Copy
from downwind.repo.owners import Owners
from downwind.repo.tree import Tree

if TYPE_CHECKING:
    from downwind.model.formats.facts_file import FactsFile
    from downwind.model.formats.hub import ContractFile, Events


class Facts(Protocol):
    """What a repository has published."""

    @property
    def file(self) -> "FactsFile": ...

    @property
    def digest(self) -> str: ...

    def plan(self, plan: Plan, systems: Collection[str]) -> None: ...


class Repository(Struct):
    name: str
    tree: Tree | None = None
    config: Config = field(default_factory=Config)
    owners: Owners | None = None
    facts: Facts | None = None
    #: Such as that it could not be refreshed.
    blind_spots: list[BlindSpot] = []
    #: The names of the services behind its facts.
    services: tuple[str, ...] = ()
    #: Those that came with its facts.
    contracts: "tuple[ContractFile, ...]" = ()
    #: What the hub that it came from has seen at run time.
    events: "Events" = {}
    #: What its own `[[repos]]` call the repository that is being checked.
    calls_us: tuple[str, ...] = ()
    guesses: dict[str, str] = {}
    #: The text of the waivers that came with its facts.
    waivers: str = ""
    #: The name of the token with which a hub was sent them.
    token: str = ""

    @property
    def publisher(self) -> str:
        """Who published its facts, from where and when, as far as that is known."""
        commit, day = (self.facts.file.commit[:7], self.facts.file.published_at[:10]) if self.facts else ("", "")
        who = f"the token {self.token}" if self.token else self.name
        return who + f" from {commit}" * bool(commit) + f" on {day}" * bool(day)

    @property
    def copies(self) -> list[Copy]:
        """Those that came with its facts."""
        return [Copy(*pair) for pair in self.facts.file.copies] if self.facts else []

    def fingerprint(self) -> str | None:
        """Covers all that it adds to a graph. None if that cannot be told."""
        content = self.tree.fingerprint() if self.tree else self.facts.digest if self.facts else "nothing"
        settled = self.config, self.blind_spots, self.services, self.calls_us, self.guesses
        return content and digest(self.name, content, *settled)

    def owners_of(self, path: str) -> tuple[str, ...]:
        if self.facts:
            return self.facts.file.owners.get(path, ())
        return self.owners.of(path) if self.owners else ()

    def line(self, at: Place) -> str:
        """As it was published. `Citing` gives the lines of a tree."""
        return self.facts.file.lines.get(at.path, {}).get(at.line, "") if self.facts else ""
