"""The classes of data, from the lowest to the highest, with the masks and retention limits that the config gives."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from downwind.contracts.evolution.promises import CLASSES
from downwind.contracts.model import Sla
from downwind.model.errors import DownwindError, did_you_mean
from downwind.repo.config import FILE, Config

if TYPE_CHECKING:
    from downwind.sources.repository import Repository


def _spelt(name: str) -> str:
    return re.sub(r"[_ ]", "-", name.strip().lower())


def masks_of(config: Config) -> dict[str, str]:
    masks = config.classification.masks
    return {name.lower(): masks[name] if isinstance(masks, dict) else "" for name in masks}


class Classes:
    def __init__(self, config: Config, others: "Iterable[Repository]" = ()) -> None:
        self._stated = stated = config.classification
        own = {_spelt(name): rank for rank, name in enumerate(stated.classes)}
        self._ranks = {"": 0, **own} if own else CLASSES
        self._highest = max(self._ranks.values())
        #: Anything above `internal`, or else above the lowest class, is about a person.
        self._personal = self._ranks.get("internal", 0) + 1
        #: Each function that masks, with the class of its result.
        self.masks = masks_of(config)
        self._foreign_masks = {other.name: masks_of(other.config) for other in others}
        ceilings = (system.classification for system in config.systems if system.classification)
        for name in (*self.masks.values(), *stated.retention, *ceilings):
            if _spelt(name) not in self._ranks:
                known = [one for one in self._ranks if one]
                hint = did_you_mean(name, known) or f" The classes are {', '.join(known)}."
                raise DownwindError(f"{FILE}: there is no class `{name}`.{hint}")

    def masks_in(self, repo: str) -> dict[str, str]:
        """Another repository's code may also use those that its own config names."""
        return self._foreign_masks.get(repo, {}) | self.masks

    def rank(self, name: str) -> int:
        """A label that we cannot place may mean anything, and so counts as the highest."""
        return self._ranks.get(_spelt(name), self._highest)

    def is_personal(self, name: str) -> bool:
        return self.rank(name) >= self._personal

    @cached_property
    def _limits(self) -> dict[str, tuple[float, str]]:
        from downwind.contracts.service_levels import amount

        limits = {}
        for name, text in self._stated.retention.items():
            found = amount(Sla("retention", text))
            if found is None or found.measure != "seconds":
                raise DownwindError(f"{FILE}: the retention of `{name}` is `{text}`. Give a time such as `30 d`.")
            limits[_spelt(name)] = found.number, text
        return limits

    def retention(self, name: str) -> tuple[float, str] | None:
        """For how long a class may be kept: in seconds, and as it is written."""
        return self._limits.get(_spelt(name))
