"""Rename and quick fixes, from the edit engine."""

from collections.abc import Sequence

from lsprotocol import types

from downwind.editor.lsp.navigation import under_cursor
from downwind.editor.lsp.places import Places
from downwind.fix import command
from downwind.fix.edits import Edit, Fix
from downwind.fix.patch import by_file
from downwind.fix.rename import command as renaming
from downwind.fix.spelling import like
from downwind.fix.write import save_patches
from downwind.link.questions.naming import full_name
from downwind.model.errors import DownwindError
from downwind.model.text import plural
from downwind.sources.code.words import bare

_MOST_LEFT = 5


def renamable(places: Places, path: str, position: types.Position) -> types.Range | None:
    found = under_cursor(places, path, position)
    return found[2] if found and found[1][0].field else None


def rename(places: Places, path: str, position: types.Position, new: str) -> tuple[types.WorkspaceEdit, str] | None:
    """With what is left for a person to know or do."""
    if not (found := under_cursor(places, path, position)):
        return None
    ref, word = found[1][0], places.word(places.at(path, position.line + 1), position.character)
    # Where the word is `userId`, the new name is taken to be spelt that way too.
    is_attribute = word and "_" in ref.leaf and word[0].lower() != ref.leaf.lower() and bare(word[0]) == bare(ref.leaf)
    fix = renaming.rename(places.workspace, full_name(ref), like(ref.leaf, new) if is_attribute else new)
    saved = save_patches(places.workspace, fix.edits, None)
    told = " ".join([*_left(fix), *(f"`{repo}` needs a patch: git apply {file}" for repo, file in saved.items())])
    if not fix.edits:
        raise DownwindError(told or "There is nothing to edit.")
    return _workspace_edit(places, fix.edits), told


def _left(fix: Fix) -> list[str]:
    lines = [f"{one.at}: {one.reason}." for one in sorted(fix.left, key=lambda one: not one.blocks)]
    more = [f"And {plural(len(lines) - _MOST_LEFT, 'more line')}."] * (len(lines) > _MOST_LEFT)
    return [*fix.notes, *["Left to look at:"] * bool(lines), *lines[:_MOST_LEFT], *more]


def quick_fixes(places: Places, _path: str, shown: Sequence[types.Diagnostic]) -> list[types.CodeAction]:
    """For each finding that has edits: to move its readers. For all of them: to give the old names back."""
    workspace, base = places.workspace, places.editor.base
    _, suggested = command.check_and_suggest(workspace, base, strict=False, warn_only=False)
    moves = [(one, edits) for one in shown if (edits := suggested.get(str(one.data)))]
    actions: list[types.CodeAction] = []

    def offer(title: str, edits: Sequence[Edit], mends: list[types.Diagnostic]) -> None:
        if own := [one for one in edits if not one.at.foreign]:
            title += f" ({plural(len(own), 'edit')} in {plural(len(by_file(own)), 'file')})"
            edit = _workspace_edit(places, own)
            actions.append(types.CodeAction(title, types.CodeActionKind.QuickFix, mends, not actions, edit=edit))

    for one, edits in moves:
        offer("Move the readers to the new name", edits, [one])
    if moves:
        shim = command.fix(workspace, base, shim=True)
        offer("Keep the old name beside the new one", shim.edits, [one for one, _ in moves])
    return actions


def _workspace_edit(places: Places, edits: Sequence[Edit]) -> types.WorkspaceEdit:
    """Of this repository alone. An open file's edit has its version, so that the editor refuses one that is late."""
    changes: list[types.TextDocumentEdit | types.CreateFile] = []
    for own in by_file(one for one in edits if not one.at.foreign):
        path, uri = own[0].at.path, places.uri(own[0].at) or ""
        changes += [types.CreateFile(uri)] * (path not in places.workspace.head)
        document = types.OptionalVersionedTextDocumentIdentifier(uri, places.editor.documents.get(path, (uri, None))[1])
        changes.append(types.TextDocumentEdit(document, [types.TextEdit(places.of_span(e.at), e.new) for e in own]))
    return types.WorkspaceEdit(document_changes=changes)
