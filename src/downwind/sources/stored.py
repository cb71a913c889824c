"""Keeps a part of a plan for as long as the files that it was planned from stay the same."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import Raw, Struct
from msgspec.structs import replace

from downwind.link.catalog import Claim
from downwind.link.plan import Notes, Plan
from downwind.link.units import Call, Unit
from downwind.model.memo import Question, decode, digest, encode
from downwind.repo import watched
from downwind.repo.tree import stamp_places
from downwind.sources.side import Side

T = TypeVar("T")


class _Part(Struct, array_like=True):
    value: Raw
    units: list[Unit]
    claims: list[Claim]
    namespaces: dict[str, Call]
    notes: Notes
    guesses: dict[str, str]
    claimed: list[str]
    looked_at: list[str]


def apart(side: Side) -> Side:
    """The same files with a plan of their own, so that what is planned from them leaves `side` as it is."""
    return replace(side, plan=Plan(), guesses=dict(side.guesses), claimed=set(side.claimed), looked_at=set())


def stored(side: Side, name: str, kind: type[T], plan: Callable[[Side], T], *inputs: object) -> tuple[T, str]:
    """Adds to the side what `plan` would. Returns what that returns, and a version that changes with any of its inputs.

    `plan` is given an empty plan. `inputs` must cover all that it takes from elsewhere than the side that it is given.
    """
    own = side.repo, side.foreign, side.published, side.config, side.layout.key, side.guesses, sorted(side.claimed)
    key, since = digest("plan", name, own, inputs), time.time()
    side.tree.recall(side.memo.shelf)

    def answer(question: Question) -> str:
        if question[0] == "on disk":
            return stamp_places(question[1:], since) or ""
        return watched.answer(side.tree, question)

    if known := side.memo.recall(key, tuple[str, str], answer):
        body, version = known
        part = side.memo.held(body, lambda: side.memo.load(body, _Part))
        value = side.memo.held((body, kind), lambda: decode(part.value, kind))
    else:
        tree = watched.Watched(side.tree)
        value = plan(scratch := replace(apart(side), tree=tree))
        part, asked = _part_of(side, scratch, value), tree.asked()
        places = ("on disk", *part.looked_at)
        asked.append((places, answer(places)))
        is_settled = asked[-1][1] and "".join(places).isprintable()
        version = digest(key, asked if is_settled else since)
        if is_settled:
            side.memo.remember(key, (side.memo.store(encode(part)), version), asked)
    side.plan.take(part.units, part.claims, part.namespaces, part.notes)
    side.guesses.update(part.guesses)
    side.claimed.update(part.claimed)
    side.looked_at.update(map(Path, part.looked_at))
    return value, version


def _part_of(side: Side, scratch: Side, value: object) -> _Part:
    plan, claimed = scratch.plan, sorted(scratch.claimed - side.claimed)
    guesses = {name: one for name, one in scratch.guesses.items() if name not in side.guesses}
    own = plan.units, plan.catalog.claims(), plan.namespaces, plan.notes
    return _Part(Raw(encode(value)), *own, guesses, claimed, sorted(map(str, scratch.looked_at)))
