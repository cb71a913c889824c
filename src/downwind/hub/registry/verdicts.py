"""Whether a schema may follow a subject's versions, and the words for why not."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from downwind.hub.refusal import Refusal
from downwind.hub.registry.schemas import CHECKER, Offered, SchemaText, source_of
from downwind.hub.registry.settings import Policy
from downwind.schemas.compat import Mode, compare
from downwind.schemas.result import Problem
from downwind.store import registry as tables
from downwind.store.database import Transaction
from downwind.store.registry import Stored, Version

_MOST_MESSAGES = 20
_LONGEST_EXAMPLE = 2000
_MOST_REMEMBERED = 10_000
#: By digests, so that it holds on to no schema.
_compared: dict[tuple[str, ...], tuple[Problem, ...]] = {}
History = list[tuple[int, SchemaText]]
#: From a subject and a field's path to a sentence about who reads it, which may be empty.
Readers = Callable[[str, str], str]


@dataclass(frozen=True)
class Verdict:
    subject: str
    mode: Mode
    problems: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return not any(one.blocks for one in self.problems)

    def messages(self, readers: Readers) -> list[str]:
        ordered = sorted(self.problems, key=lambda one: not one.blocks)
        said = [
            f"{self._sentence(one)} {readers(self.subject, one.path) if one.blocks else ''}".strip()
            for one in ordered[:_MOST_MESSAGES]
        ]
        return said + [f"There are {len(ordered) - len(said)} more."] * (len(ordered) > len(said))

    def refusal(self, readers: Readers) -> Refusal:
        start = f'Schema being registered is incompatible with an earlier schema for subject "{self.subject}"'
        return Refusal(409, f"{start}, under {self.mode}. {' '.join(self.messages(readers))}")

    def _sentence(self, one: Problem) -> str:
        what, which = f"`{one.path}`" if one.path else "The record", f"version {one.version}"
        if not one.blocks:
            return f"Warning: {what}, since {which}: {one.reason}."
        if one.kind == "undecided":
            return f"{what} cannot be shown to be compatible with {which}: {one.reason}."
        if one.kind == "meaning":
            return f"{what} changes its meaning since {which}: {one.reason}."
        breaks = f"readers on {which}" if one.direction == "forward" else f"reading data written with {which}"
        example = json.dumps(one.example, ensure_ascii=False, default=str)
        example = example if len(example) <= _LONGEST_EXAMPLE else example[:_LONGEST_EXAMPLE] + "..."
        return f"{what} breaks {breaks}: {one.reason}. Example record: {example}."


def history(db: Transaction, versions: Sequence[Version], new: Offered, policy: Policy) -> History:
    """Those of `versions` that the policy compares a new schema with."""
    found: History = []
    for version in reversed(versions) if policy.mode != "NONE" else ():
        old = tables.schema(db, version.id)
        if old and _group(old, policy) == _group(new.stored, policy):
            found.append((version.version, source_of(db, old)))
            if not policy.mode.endswith("_TRANSITIVE"):
                break
    return found


def _group(one: Stored, policy: Policy) -> object:
    return properties(one).get(policy.group) if policy.group else None


def properties(one: Stored) -> dict[str, object]:
    stated = (one.metadata or {}).get("properties")
    return stated if isinstance(stated, dict) else {}


def judge(subject: str, earlier: History, new: Offered, policy: Policy) -> Verdict:
    """A problem is told once, for the latest version that has it."""
    found: dict[tuple[object, ...], Problem] = {}
    for number, old in earlier:
        for one in _problems(old, new.source, policy.mode, policy.strictness):
            key = (one.kind, one.path, one.blocks, one.kind == "meaning" or one.direction)
            found.setdefault(key, replace(one, version=str(number)))
    return Verdict(subject, policy.mode, tuple(found.values()))


def _problems(old: SchemaText, new: SchemaText, mode: Mode, strictness: str) -> tuple[Problem, ...]:
    problems = _compared.get(key := (old.digest, new.digest, mode, strictness))
    if problems is None:
        with CHECKER:
            problems = compare(old.parsed(), new.parsed(), mode, inclusion=strictness == "STRICT").problems
            _compared[key] = problems
            if len(_compared) > _MOST_REMEMBERED:
                del _compared[next(iter(_compared))]
    if new.type != "JSON" or strictness == "LENIENT":
        return problems
    # `check` only warns that a closed schema refuses a property. A registry's deserializers do validate.
    return tuple(replace(one, blocks=True) if one.kind == "incompatible" else one for one in problems)
