"""The tools `check` and `fix`."""

from typing import Annotated

from pydantic import Field

from downwind.editor.mcp.pages import PAGE, Limit, Offset, blind_spots, brief, page, said, some
from downwind.estate.workspace import Workspace
from downwind.fix import command
from downwind.fix.edits import Edit
from downwind.fix.patch import by_file, patch
from downwind.gate import check as gate
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding, Reader
from downwind.report import summary
from downwind.report.data import Json

Base = Annotated[
    str | None,
    Field(description="A git ref to compare with. By default, the merge base of the target branch. `HEAD` is allowed."),
]


def check(
    workspace: Workspace,
    base: Base = None,
    strict: Annotated[
        bool, Field(description="Also fail on unclear uses of a removed name, and on blind spots.")
    ] = False,
    finding: Annotated[str | None, Field(description="A finding's `id`, to page through all its readers.")] = None,
    limit: Limit = PAGE,
    offset: Offset = 0,
) -> Json:
    """Say whether the saved files break a reader of data, as `downwind check` does in CI. Call it after you edit.

    `blind_spots` are what could not be checked near the change.
    """
    report = gate.check(workspace, base, strict=strict)
    verdict = {"ok": report.ok, "verdict": summary.verdict(report)}
    if finding is None:
        return (
            verdict | page("findings", report.findings, _finding, limit, offset) | blind_spots(report.near_blind_spots)
        )
    known = {one.fingerprint: one for one in report.findings}
    if finding not in known:
        raise DownwindError(f"The check has no finding `{finding}`.{did_you_mean(finding, known)}")
    return verdict | page("readers", known[finding].readers, _reader, limit, offset)


def _finding(one: Finding) -> Json:
    named = said(id=one.fingerprint, rule=one.rule, level=one.level, asset=one.asset, field=one.field, at=str(one.at))
    ends = some("reaches", summary.grouped(one, "end"), lambda end: f"{summary.noun(end)} {end.title}")
    return named | {"message": one.message, "help": one.help} | some("readers", one.readers, _reader) | ends


def _reader(one: Reader) -> Json:
    return said(name=one.name, at=str(one.at), owners=one.owners, code=brief(one.code))


def fix(
    workspace: Workspace,
    base: Base = None,
    shim: Annotated[bool, Field(description="Give the producer its old name back, and leave the readers.")] = False,
    limit: Annotated[Limit, Field(description="How many files the patch may have.")] = PAGE,
    offset: Offset = 0,
) -> Json:
    """Return the patch that moves every reader of a field that you renamed. It writes nothing: use `git apply`.

    Fetch every page before you apply one. `left` are the lines that need an edit of your own, and `ok` says that none
    of them blocks. Edits to other repositories come in `other_patches`, by repository.
    """
    found = command.fix(workspace, base, shim=shim)
    files = sorted(by_file(found.edits), key=lambda own: own[0].at.foreign)
    by_repo: dict[str, list[Edit]] = {}
    for own in files[offset : offset + limit]:
        by_repo.setdefault(own[0].at.repo if own[0].at.foreign else "", []).extend(own)
    patches = {repo: patch(workspace, edits) for repo, edits in by_repo.items()}
    left = sorted(found.left, key=lambda one: not one.blocks)
    return (
        {"ok": found.ok, "patch": patches.pop("", "")}
        | page("files", files, lambda own: str(own[0].at).rpartition(":")[0], limit, offset)
        | some("left", left, lambda one: {"at": str(one.at), "reason": one.reason, "blocks": one.blocks}, limit)
        | said(other_patches=patches, notes=found.notes)
    )
