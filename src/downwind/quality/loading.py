"""Reads a contract for a test. A mistake in it would check less than its author thinks, so it is refused."""

from collections.abc import Iterator
from pathlib import Path

from downwind.contracts import service_levels
from downwind.contracts.lint import mistakes
from downwind.contracts.model import METRICS, Contract, Property, SchemaObject, is_number, words
from downwind.contracts.read import from_document, parse
from downwind.contracts.shapes import Problem, misspelling
from downwind.contracts.values import FORMATS, domain_of
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import plural
from downwind.repo.files import read_file

_ARGUMENTS = ("validValues", "missingValues", "pattern", "properties")
_LEVELS = ("latency", "freshness", "throughput", "completeness")


def load_contract(path: Path, root: Path) -> tuple[Contract, list[str]]:
    """With a note if it has faults that change no check."""
    if not path.is_file():
        beside = [one.name for one in path.parent.iterdir()] if path.parent.is_dir() else []
        raise DownwindError(f"There is no file {path}.{did_you_mean(path.name, beside) or ' Give a contract.'}")
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    document = parse(read_file(path), name)
    contract = from_document(document, name, root.name)
    faults = [one for one in mistakes(document, contract) if one.level == "error" or _is_misspelt(one)]
    # A misspelt key is the cause of the key that is then lacking.
    found = sorted([*filter(_matters, faults), *_misspellings(contract)], key=lambda one: not one.suggestion)
    if found:
        more = f" `downwind lint {name}` may list more." if found[1:] else ""
        raise DownwindError(f"{name}:{found[0].line}: {found[0].message}. {found[0].help}".strip() + more)
    if not contract.id:
        raise DownwindError(f"{name} has no `id`, which its history is kept under. Add one.")
    if not contract.schema:
        raise DownwindError(f"{name} has no `schema`, so there is nothing to test. Add an object with its properties.")
    return contract, [f"{name} has {plural(len(faults), 'fault')} against ODCS, which `downwind lint` lists"] * bool(
        faults
    )


def _is_misspelt(fault: Problem) -> bool:
    return bool(fault.suggestion) and fault.cause != "custom property"


def _matters(fault: Problem) -> bool:
    """What only a later ODCS allows is still read as it is meant."""
    is_own = fault.tolerated or fault.path.startswith(("schema", "sla", "custom"))
    return fault.cause != "later version" and bool(is_own or fault.suggestion)


def _slip(line: int, message: str, meant: str) -> Problem:
    return Problem(line, "", message, "", suggestion=f"Did you mean `{meant}`?")


def _misspellings(contract: Contract) -> Iterator[Problem]:
    """Those that ODCS allows, since it leaves these words open."""
    for sla in contract.slas:
        amount, kind = service_levels.amount(sla), service_levels.kind(sla)
        if not service_levels.is_standard(sla) and (meant := misspelling(sla.property, _LEVELS)):
            yield _slip(sla.line, f"there is no service level `{sla.property}`", meant)
        elif kind == "latency" and is_number(sla.value) and not (amount and amount.measure == "seconds"):
            message = f"a latency of `{service_levels.describe(sla)}` is not a length of time"
            yield Problem(sla.line, "", message, "Give a `unit` such as s, min, h or d.")
    for one in contract.schema:
        holders: list[Property | SchemaObject] = [one, *one.fields.values()]
        holders += [it for field in one.fields.values() for it in (field.items, field.map_key, field.map_value) if it]
        for holder in holders:
            stated = domain_of(holder).format if isinstance(holder, Property) else ""
            if stated and stated not in FORMATS and (meant := misspelling(stated, list(FORMATS))):
                yield _slip(holder.line_of("logicalTypeOptions"), f"there is no format `{stated}`", meant)
            for rule in (rule for rule in holder.quality if rule.metric in METRICS):
                line = rule.line_of("arguments")
                for key in rule.arguments:
                    if key not in _ARGUMENTS and (meant := misspelling(key, _ARGUMENTS)):
                        yield _slip(line, f"`{rule.metric}` has no argument `{key}`", meant)
                for name in words(rule.arguments.get("properties")) if holder is one else ():
                    if not one.path_of(name):
                        message = f"a rule names `{name}`, which `{one.name}` does not have"
                        yield Problem(line, "", message, "", suggestion=did_you_mean(name, one.fields).strip())
