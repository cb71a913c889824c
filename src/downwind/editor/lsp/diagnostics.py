"""A check's findings and blind spots, as diagnostics."""

from collections import Counter
from collections.abc import Iterator

from lsprotocol import types

from downwind.editor.lsp.places import Places
from downwind.gate.check import compare, sides_of
from downwind.model.findings import MAYBE_READ, Finding, Reader
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural, some_of
from downwind.repo import config
from downwind.report import summary

SOURCE = "downwind"
_SEVERITY = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_MOST_NAMED = 3


def diagnostics(places: Places) -> dict[str, list[types.Diagnostic]]:
    """By the URI of their file."""
    workspace = places.workspace
    sides = sides_of(workspace, places.editor.base)
    change, report = workspace.with_cache(lambda: compare(workspace, *sides))
    here = (one for one in report.near_blind_spots if not one.at.foreign and one.at.path in workspace.head)
    spots: dict[Place, list[BlindSpot]] = {}
    for spot in sorted(here, key=lambda one: (one.cause != "unread", one.at)):
        spots.setdefault(spot.at.on(1), []).append(spot)
    # Half-typed code seems to have lost what follows the cursor, and what it hides in other files is no news.
    unread = {one.at.on(1) for one in change.new_blind_spots if one.cause == "unread"}
    half_typed = {at: own for at, own in spots.items() if at in unread and at.path in places.editor.unsaved}
    held = Counter(one.at.on(1) for one in report.findings if one.at.on(1) in half_typed)
    found = [_finding(places, one) for one in report.findings if one.at.on(1) not in held]
    found += [(file, _blind(places, own, held[file])) for file, own in (half_typed or spots).items()]
    by_uri: dict[str, list[types.Diagnostic]] = {}
    for at, one in found:
        by_uri.setdefault(places.uri(at) or "", []).append(one)
    return by_uri


def _finding(places: Places, finding: Finding) -> tuple[Place, types.Diagnostic]:
    """A finding in a deleted file, or in another repository, is shown on its first reader that can be opened."""
    lines = (finding.at, *(one.at for one in finding.readers))
    here = (at for at in lines if not at.foreign and at.path in places.workspace.head)
    at = next(here, places.at(config.FILE) if finding.at.foreign else finding.at)
    name = (finding.field or finding.asset).rpartition(".")[2]
    related = [
        types.DiagnosticRelatedInformation(
            places.location(one.at, name) or types.Location(places.uri(at) or "", places.range(at)),
            _reader(finding, one) + f", at {one.at}" * (places.uri(one.at) is None),
        )
        for one in finding.readers
    ]
    return at, types.Diagnostic(
        places.range(at, name),
        "\n".join(_sentences(finding, at)),
        _SEVERITY[finding.level],
        finding.rule,
        source=SOURCE,
        related_information=related or None,
        data=finding.fingerprint,
    )


def _reader(finding: Finding, one: Reader) -> str:
    verb = "May be read" if finding.rule == MAYBE_READ else "Read"
    return f"{verb} by {one.name}" + f" ({', '.join(one.owners)})" * bool(one.owners)


def _sentences(finding: Finding, at: Place) -> Iterator[str]:
    yield finding.message + f" ({finding.at})" * (at != finding.at)
    if ends := [one.title for one in summary.grouped(finding, "end")]:
        yield f"It reaches {some_of(ends, _MOST_NAMED)}."
    yield finding.help


def _blind(places: Places, spots: list[BlindSpot], held: int) -> types.Diagnostic:
    """One for a whole file, since a missing bracket leaves a blind spot on every line after it."""
    first, *rest = spots
    related = [types.DiagnosticRelatedInformation(at, one.reason) for one in rest if (at := places.location(one.at))]
    return types.Diagnostic(
        places.range(first.at),
        f"Could not check: {first.reason.rstrip('.')}."
        + f" {plural(held, 'finding')} will be shown once the file can be read or is saved." * bool(held),
        types.DiagnosticSeverity.Information,
        "blind-spot",
        source=SOURCE,
        related_information=related or None,
    )
