"""What a check concludes."""

import hashlib
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import UNSET, Struct
from msgspec.structs import replace

from downwind.model.assets import Asset, Effect, How
from downwind.model.place import BlindSpot, Place

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
#: The rule whose readers are only suspects.
MAYBE_READ = "field-maybe-read"
#: In advice, this stands for the command that waives the finding. A check of contracts fills in its arguments.
WAIVE = "`downwind waive`"
#: How a finding bears on others about the same field, so that one cause is reported once.
#: - `break`: the change takes away or alters what something uses.
#: - `violation`: code does not write what a contract promises.
#: - `still read`: a field leaves its contract, and all that is wrong with that is who reads it.
#: - `valid values`: a quality rule that lists a field's values is relaxed, which alters its structure too.
Cause = Literal["", "break", "violation", "still read", "valid values"]


class Reader(Struct, frozen=True):
    """A line that a change breaks."""

    name: str
    at: Place
    owners: tuple[str, ...] = ()
    effect: Effect = "fails"
    #: The text of that line.
    code: str = ""
    #: For a line that is known only from published facts or events: whose word that is.
    published_by: str = ""
    #: Why it is taken for a reader, where it was found by a search for the name.
    evidence: str = ""


class Affected(Struct, frozen=True):
    """An asset that lies beyond a break."""

    name: str
    kind: str
    at: Place
    owners: tuple[str, ...] = ()
    how: How = "value"
    id: str = ""
    #: What its owners call it, and where it can be seen.
    title: str = ""
    url: str = ""

    @staticmethod
    def of(asset: Asset, how: How = "value") -> "Affected":
        return Affected(asset.name, asset.kind, asset.at, asset.owners, how, asset.id, asset.title, asset.url)


class Step(Struct, frozen=True):
    """A field on the way that a value takes, and the line that brings it there."""

    name: str
    at: Place
    code: str = ""


class Sample(Struct, frozen=True):
    """A row of data that breaks a check."""

    #: A file and line, a key, or a partition and offset.
    place: str
    #: As text, and masked if it is classified. None for null.
    value: str | None = None
    #: Counted from 1, without a header. None where rows have no order.
    row: int | None = None

    def __str__(self) -> str:
        return f"{self.place}: {'null' if self.value is None else self.value}"


class Enforcement(Struct, frozen=True):
    """The contract that says whether a finding blocks."""

    title: str
    blocking: bool


class Finding(Struct, frozen=True):
    """One cause, with all that it affects."""

    rule: str
    level: Level
    message: str
    help: str
    asset: str
    at: Place
    field: str | None = None
    readers: tuple[Reader, ...] = ()
    downstream: tuple[Affected, ...] = ()
    #: The changed line as it was and as it is. Either is empty where there is no such line.
    was: str = ""
    code: str = ""
    #: A record that proves it. UNSET where there is none, since null is a record too.
    example: Any = UNSET
    waivable: bool = True
    #: The way that classified data takes to get here.
    path: tuple[Step, ...] = ()
    #: Of a test on data: which check it is, the rows that break it, their share of all rows, and a few of them.
    check: str = ""
    count: int | None = None
    rate: float | None = None
    samples: tuple[Sample, ...] = ()
    #: A contract forbids it too, whoever reads it.
    promised: bool = False
    cause: Cause = ""
    contract: Enforcement | None = None

    @property
    def fingerprint(self) -> str:
        """Holds while lines move and messages are reworded."""
        parts = (self.rule, self.asset, self.field or "", *filter(None, [self.check]))
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]

    def showing(self, line: str) -> "Finding":
        """With a line that no change has touched."""
        return replace(self, was=line, code=line)

    def in_shadow(self) -> "Finding":
        """A contract in shadow mode turns its errors into warnings."""
        if self.level != "error" or self.contract is None or self.contract.blocking:
            return self
        message = f"{self.message} (this would block, but `{self.contract.title}` has `enforcement: shadow`)"
        return replace(self, level="warning", message=message)


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The gravest first, and then by place."""
    return tuple(sorted(findings, key=lambda one: (LEVELS.index(one.level), one.at, one.rule, one.field or "")))


class Coverage(Struct, frozen=True):
    """What a check could see."""

    repos: tuple[str, ...]
    #: The tables that are read by a system that does not make them, and those of them whose maker is known.
    sources: int
    joined: int


class Report(Struct, frozen=True):
    """The result of a check."""

    findings: tuple[Finding, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    #: Those of the blind spots that bear on this change, and those that block because the check is strict.
    near_blind_spots: tuple[BlindSpot, ...] = ()
    blocking_blind_spots: tuple[BlindSpot, ...] = ()
    #: Faults that were already at the base, which never block.
    existing_faults: int = 0
    #: What the working tree was compared with, in words.
    base: str = ""
    #: What was looked at, in words, when it was not a change.
    subject: str = ""
    coverage: Coverage | None = None

    @property
    def ok(self) -> bool:
        """Whether nothing blocks."""
        return not self.blocking_blind_spots and all(finding.level != "error" for finding in self.findings)
