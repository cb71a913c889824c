"""The result of a conversion."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Loss:
    """Something in the input that the output does not say, or says differently."""

    #: An object or a field, by its dotted name. Empty for the whole input.
    subject: str
    reason: str
    line: int = 1
    #: A contract has no place for it, so it is no sign that the input was misread.
    foreign: bool = False


@dataclass(frozen=True, slots=True)
class Converted:
    text: str
    losses: tuple[Loss, ...]


def grouped(losses: Iterable[Loss]) -> dict[str, list[str]]:
    """The subjects of each reason."""
    groups: dict[str, list[str]] = {}
    for loss in losses:
        groups.setdefault(loss.reason, []).extend([loss.subject] if loss.subject else [])
    return groups
