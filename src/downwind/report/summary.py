"""Sentences about a report that several formats share."""

from collections import Counter
from collections.abc import Iterable

from downwind.model import audience
from downwind.model.findings import LEVELS, MAYBE_READ, Affected, Finding, Reader, Report
from downwind.model.place import BlindSpot
from downwind.model.text import plural

HOW = {"value": "gets the value", "rows": "rows depend on it", "build": "only fails to build"}


def verdict(report: Report) -> str:
    doubts = [one for one in report.findings if one.rule == MAYBE_READ]
    counts = Counter(finding.level for finding in report.findings if finding.rule != MAYBE_READ)
    found = [plural(counts[level], level) for level in LEVELS if counts[level]]
    if doubts:
        found.append(plural(len({reader.at for one in doubts for reader in one.readers}), "use") + " to look at")
    if report.blocking_blind_spots:
        found.append(plural(len(report.blocking_blind_spots), "blind spot") + " in this change" * (not report.subject))
    against = f" against {report.base}" if report.base else f" on {report.subject}" if report.subject else ""
    nothing = ": no fault found" if report.subject else ": no break found"
    if not report.ok:
        return f"Failed{against}: {', '.join(found)}."
    return f"Passed{against}{', with ' + ', '.join(found) if found else nothing}."


def covered(report: Report) -> str:
    """Follows the verdict. A lone repository that makes all that it reads has nothing to add."""
    seen = report.coverage
    if seen is None or not (seen.sources or seen.repos[1:]):
        return ""
    repos = plural(len(seen.repos), "repository", "repositories")
    return f" Covered {repos}, with {seen.joined:,} of {plural(seen.sources, 'source table')} joined."


def leftovers(report: Report) -> str:
    """What was there before this change."""
    far = len(report.blind_spots) - len(report.near_blind_spots)
    parts = [plural(count, noun) for count, noun in ((report.existing_faults, "fault"), (far, "blind spot")) if count]
    return f"Already at the base: {' and '.join(parts)}. `downwind lint` lists them." if parts else ""


def publishers(finding: Finding) -> list[str]:
    """A sentence for each repository whose readers are known only by its own word."""
    signed = dict.fromkeys((one.at.repo, one.published_by) for one in finding.readers if one.published_by)
    return [f"The readers in `{repo}` were published by {who}." for repo, who in signed]


def folded(spots: Iterable[BlindSpot]) -> list[list[BlindSpot]]:
    """Those that differ only in their place, together."""
    groups: dict[tuple[str, str], list[BlindSpot]] = {}
    for spot in spots:
        groups.setdefault((spot.cause, spot.reason), []).append(spot)
    return list(groups.values())


def owners(finding: Finding) -> list[str]:
    """Everyone who owns a reader or something beyond one, readers first."""
    owning: tuple[Reader | Affected, ...] = (*finding.readers, *finding.downstream)
    return list(dict.fromkeys(owner for one in owning for owner in one.owners))


def grouped(finding: Finding, group: audience.Group) -> list[Affected]:
    return sorted((one for one in finding.downstream if audience.group(one) == group), key=audience.priority)


def noun(one: audience.Named) -> str:
    return _NOUNS.get(audience.role(one), audience.role(one))


def counted(assets: Iterable[audience.Named]) -> str:
    """What people look at first, and within each group the most numerous."""
    some = list(assets)
    parts = (kinds(audience.role(one) for one in some if audience.group(one) == group) for group in audience.GROUPS)
    return ", ".join(filter(None, parts))


def kinds(names: Iterable[str]) -> str:
    counts = Counter(names).most_common()
    return ", ".join(plural(count, _NOUNS.get(kind, kind), _PLURALS.get(kind, "")) for kind, count in counts)


_NOUNS = {"ml": "ML model", "semantic": "semantic model"}
_PLURALS = {"query": "queries", "analysis": "analyses"}


def sentence(finding: Finding, most: int = 20) -> str:
    """A finding as plain lines, for formats that hold one message."""
    lines = [finding.message, *map(str, finding.samples)]
    lines += [f"Path: {' -> '.join(one.name for one in finding.path)}"] if finding.path else []
    for reader in finding.readers[:most]:
        verb = "May be read" if finding.rule == MAYBE_READ else "Read"
        lines.append(f"{verb} by {reader.name} at {reader.at}{_owned(reader.owners)}")
    if len(finding.readers) > most:
        lines.append(f"and {len(finding.readers) - most:,} more readers")
    lines += [f"Reaches {noun(one)} {one.title}{_owned(one.owners)}" for one in grouped(finding, "end")[:most]]
    return "\n".join([*lines, finding.help])


def _owned(names: tuple[str, ...]) -> str:
    return f" ({', '.join(names)})" if names else ""
