"""`Contract`: one subject of a contract file, ready to judge events."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from threading import Lock
from typing import Any

from downwind.contracts import WAIVERS, model
from downwind.contracts.lint import mistakes
from downwind.contracts.read import from_document, parse
from downwind.contracts.subjects import subject_of
from downwind.contracts.values import FORMATS
from downwind.contracts.waivers import Waiver, is_ending, read_waivers
from downwind.emit import judge, moments, records
from downwind.emit.rules import Rule, rules_of
from downwind.emit.screen import Screen
from downwind.emit.violation import ContractViolation, Issue
from downwind.model.assets import within
from downwind.model.errors import DownwindError
from downwind.repo import clock
from downwind.repo.files import read_file

log = logging.getLogger("downwind")
_NOT_ABOUT_EVENTS = "id status description team roles support servers slaProperties price tags".split()
#: The rules that `downwind test` reports these checks under, and so what a waiver names.
_RULES = {"required": "data-missing", "type": "data-type", "closed": "data-undeclared"}
_RULES |= dict.fromkeys(("nullValues", "missingValues", "invalidValues"), "quality-failed")
Location = str | os.PathLike[str]


class Contract:
    """Make one with `Contract.load`. Threads and tasks may share it."""

    def __init__(self, contract: model.Contract, subject: str | None, waivers: list[Waiver]) -> None:
        self.subject, one = subject_of(contract, subject)
        self.name, self.version = one.name or self.subject, contract.version
        self.shadow = not contract.blocking
        #: How many events broke each `(field, check)`, whether they were refused or let through.
        self.violations: Counter[tuple[str, str]] = Counter()
        self._rule = rules_of(contract, one)
        self._passes = Screen(self._rule).passes
        self._waivers = [waiver for waiver in waivers if _is_about(waiver, self.subject)]
        self._counting = Lock()
        for waiver in self._waivers:
            if fault := waiver.fault(clock.today()):
                log.warning(
                    "%s:%s: the waiver of %s does not count: it %s.", WAIVERS, waiver.line, waiver.subject, fault
                )
        for warning in _unchecked(self._rule):
            log.warning("%s: %s", contract.path, warning)

    @classmethod
    def load(cls, path: Location, *, subject: str | None = None, waivers: Location | None = None) -> "Contract":
        """Read an ODCS file. Raises DownwindError if it is unreadable or written wrongly.

        `subject` chooses among several schema objects. `waivers` is by default the nearest `downwind-waivers.yaml`
        at or above the contract's folder, within its repository.
        """
        document = parse(read_file(Path(path)), str(path))
        contract = from_document(document, str(path))
        # A misspelt `required` would let every event through. A slip under `team` is no reason to stop a service.
        for mistake in mistakes(document, contract):
            if mistake.level == "error" and mistake.path.partition(".")[0] not in _NOT_ABOUT_EVENTS:
                raise DownwindError(f"{path}:{mistake.line}: {mistake.message}. {mistake.help}")
        listing = _nearest_waivers(Path(path)) if waivers is None else Path(waivers)
        return cls(contract, subject, read_waivers(read_file(listing)) if listing else [])

    def __repr__(self) -> str:
        return f"<Contract {self.subject} {self.version}>"

    def validate(self, event: object) -> dict[str, Any]:
        """The event as a dict, with its defaults filled in. Raises ContractViolation.

        It takes a dict, JSON, a dataclass or a pydantic model, and never changes it.
        """
        if type(event) is dict and not self._rule.fills and self._passes(event):
            return event
        return self._checked(event)[0]

    def _payload(self, event: object) -> str:
        """The validated event as JSON."""
        is_ready = type(event) is dict and not self._rule.fills and self._passes(event)
        return records.encode(event if is_ready else self._checked(event)[1]).decode()

    def _checked(self, event: object) -> tuple[dict[str, Any], Any]:
        """As a dict, and in a form that can be written as JSON."""
        try:
            record = event if type(event) is dict else records.as_record(event)
        except records.Unreadable as error:
            raise self._no_record(error) from None
        repeats = records.repeated_keys(event, record, self._rule) if isinstance(event, records.JSON) else []
        record = records.filled(record, self._rule) if self._rule.fills else record
        is_new = record is not event  # The screen has already refused any other.
        return record, record if is_new and not repeats and self._passes(record) else self._judged(record, repeats)

    def _no_record(self, error: records.Unreadable) -> ContractViolation:
        """Even a shadow contract refuses it: there is nothing that could be written."""
        issues = [Issue("", "type", str(error), "")]
        self._count(issues)
        return ContractViolation(self.subject, self.version, issues)

    def _judged(self, record: dict[str, Any], repeats: list[Issue]) -> Any:
        """Its JSON form, if it may go."""
        try:
            wire = records.on_wire(record, self._rule)
        except records.Unreadable as error:
            raise self._no_record(error) from None
        issues = repeats if self._passes(wire) else [*repeats, *judge.issues(wire, self._rule)]
        if not issues:
            return wire
        self._count(issues)
        verdicts = [(issue, self._waiver(issue)) for issue in issues]
        if unwaived := [issue for issue, waiver in verdicts if not waiver]:
            violation = ContractViolation(self.subject, self.version, unwaived)
            if not self.shadow:
                raise violation
            log.warning(
                "%s The contract is in shadow mode, so it is let through.", violation, extra={"issues": unwaived}
            )
        for issue, waiver in verdicts:
            if waiver:
                excuse = f"waived by {waiver.by} until {waiver.expires}: {waiver.reason}"
                log.warning("%s %s: %s (%s).", self.subject, self.version, issue, excuse, extra={"issues": [issue]})
        return records.storable(wire)

    def _count(self, issues: list[Issue]) -> None:
        # The names of undeclared fields are without number, and must not fill the memory.
        known = len(self.violations) < 1000
        with self._counting:
            found = {(issue.field, issue.check) for issue in issues}
            self.violations.update({one if known or one in self.violations else ("", one[1]) for one in found})

    def _waiver(self, issue: Issue) -> Waiver | None:
        for waiver in self._waivers:
            today = clock.today()
            holds = not waiver.has_expired(today) and not waiver.fault(today)
            if (
                holds
                and waiver.rule == _RULES.get(issue.check, "data-invalid")
                and within(issue.field.lower(), waiver.field.lower())
            ):
                return waiver
        return None


def _is_about(waiver: Waiver, subject: str) -> bool:
    # Which system the subject is in is the graph's knowledge, which a running service lacks.
    return is_ending(waiver.asset, f"kafka:{subject}") or waiver.asset.partition(":")[2].lower() == subject.lower()


def _unchecked(rule: Rule) -> Iterator[str]:
    domain = rule.domain
    if domain.format and domain.format not in FORMATS:
        yield f"the format `{domain.format}` of `{rule.field}` is not one that Downwind knows, and is not checked."
    if domain.layout and not moments.is_known(domain):
        yield f"the format `{domain.layout}` of `{rule.field}` is not one that Downwind knows, and is not checked."
    for inner in (*rule.members.values(), *filter(None, (rule.element, rule.key))):
        yield from _unchecked(inner)


def _nearest_waivers(contract: Path) -> Path | None:
    for folder in Path(os.path.abspath(contract)).parents:
        if os.path.isfile(folder / WAIVERS):
            return folder / WAIVERS
        if os.path.exists(folder / ".git"):
            break
    return None
