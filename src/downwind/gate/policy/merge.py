"""One cause is one finding: a break that readers already show takes in what contracts add to it."""

from collections.abc import Callable

from msgspec.structs import replace

from downwind.model.findings import Finding


def merged(findings: list[Finding], governed: Callable[[Finding], Finding]) -> list[Finding]:
    """`governed` finds the contract that has a say in a finding that is about no clause of one."""
    kept = [governed(one) for one in findings if not _is_clause(one)]
    #: Each break, by its fingerprint, with each contract that it already names.
    named: set[tuple[str, str]] = set()
    for clause in filter(_is_clause, findings):
        kept = _with_clause(kept, governed(clause), named)
    return kept


def _is_clause(finding: Finding) -> bool:
    return finding.contract is not None or finding.cause == "violation"


def _subject(finding: Finding) -> tuple[str, str]:
    return finding.asset, (finding.field or "").lower()


def _with_clause(kept: list[Finding], clause: Finding, named: set[tuple[str, str]]) -> list[Finding]:
    for other in (one for one in kept if one.cause == "break" and _subject(one) == _subject(clause)):
        rest, told = [one for one in kept if one is not other], {one.name for one in other.readers}
        if other.level != "error":
            if clause.cause == "violation" and clause.level == "error":
                return [*rest, clause]
        elif clause.contract and clause.contract.blocking and other.contract and not other.contract.blocking:
            continue  # shadow mode will soften the break, and must not take this contract's error with it
        elif clause.cause == "violation":
            return [*rest, _promised(other, clause, named)]
        elif clause.cause == "still read" and told.issuperset(one.name for one in clause.readers):
            return kept
        elif clause.readers:
            lines = tuple(one for one in clause.readers if one.name not in told)
            return [*kept, replace(clause, readers=lines, downstream=())]
    return [*kept, clause]


def _promised(found: Finding, violation: Finding, named: set[tuple[str, str]]) -> Finding:
    message, contract = found.message, violation.contract
    if contract and (found.fingerprint, contract.title) not in named:
        named.add((found.fingerprint, contract.title))
        message += f", and the contract `{contract.title}` promises it"
    advice = violation.help if contract and violation.level == "error" else found.help
    more = (one for one in violation.readers if all(one.at != other.at for other in found.readers))
    return replace(found, message=message, help=advice, readers=(*found.readers, *more), promised=True)
