"""Rename and quick fixes, from the edit engine."""

from collections.abc import Sequence
from typing import NamedTuple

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


class Edited(NamedTuple):
    edit: types.WorkspaceEdit
    #: What is left for a person to know or do. Its text may be empty.
    message: types.ShowMessageParams


def renamable(places: Places, path: str, position: types.Position) -> types.Range | None:
    found = under_cursor(places, path, position)
    return found[2] if found and found[1][0].field else None


def rename(places: Places, path: str, position: types.Position, new: str) -> Edited | None:
    if not (found := under_cursor(places, path, position)):
        return None
    ref, word = found[1][0], places.word(places.at(path, position.line + 1), position.character)
    # Where the word is `userId`, the new name is taken to be spelt that way too.
    is_attribute = word and "_" in ref.leaf and word[0].lower() != ref.leaf.lower() and bare(word[0]) == bare(ref.leaf)
    new = like(ref.leaf, new) if is_attribute else new
    return _edited(places, renaming.rename(places.workspace, full_name(ref), new))


def shim(places: Places, _path: str) -> Edited:
    return _edited(places, command.fix(places.workspace, places.editor.base, shim=True))


def _edited(places: Places, fix: Fix) -> Edited:
    lines = [f"{one.at}: {one.reason}." for one in sorted(fix.left, key=lambda one: not one.blocks)]
    told = [*fix.notes, *["Left to you:"] * bool(lines), *lines[:_MOST_LEFT]]
    told += [f"And {plural(len(lines) - _MOST_LEFT, 'more line')}."] * (len(lines) > _MOST_LEFT)
    if not fix.edits:
        raise DownwindError(" ".join(told) or "There is nothing to edit.")
    saved = save_patches(places.workspace, fix.edits, None)
    told += [f"`{repo}` needs a patch. Run there: git apply {file}" for repo, file in saved.items()]
    level = types.MessageType.Info if fix.ok else types.MessageType.Warning
    return Edited(_workspace_edit(places, fix.edits), types.ShowMessageParams(level, " ".join(told)))


def quick_fixes(places: Places, path: str, shown: Sequence[types.Diagnostic]) -> list[types.CodeAction]:
    """For each finding that has edits: to move its readers. For all of them: to give the old names back."""
    workspace, base, kind = places.workspace, places.editor.base, types.CodeActionKind.QuickFix
    _, suggested = command.check_and_suggest(workspace, base, strict=False, warn_only=False)
    renamed, actions = [one for one in shown if suggested.get(str(one.data))], []
    for one in renamed:
        if own := [edit for edit in suggested[str(one.data)] if not edit.at.foreign]:
            title = (
                f"Move the readers to the new name ({plural(len(own), 'edit')} in {plural(len(by_file(own)), 'file')})"
            )
            actions.append(types.CodeAction(title, kind, [one], True, edit=_workspace_edit(places, own)))
    keep = types.CodeAction("Keep the old name beside the new one", kind, renamed)
    # A shim takes several checks, which the next keystroke should not wait for.
    if renamed and places.editor.resolves:
        keep.data = places.uri(places.at(path))
    elif renamed and (edits := command.fix(workspace, base, shim=True).edits):
        keep.edit = _workspace_edit(places, edits)
    return actions + [keep] * bool(keep.data or keep.edit)


def _workspace_edit(places: Places, edits: Sequence[Edit]) -> types.WorkspaceEdit:
    """Of this repository alone. An open file's edit has its version, so that the editor refuses one that is late."""
    changes: list[types.TextDocumentEdit | types.CreateFile] = []
    plain = {}
    for own in by_file(one for one in edits if not one.at.foreign):
        path, uri = own[0].at.path, places.uri(own[0].at) or ""
        plain[uri] = [types.TextEdit(places.of_span(one.at), one.new) for one in own]
        document = types.OptionalVersionedTextDocumentIdentifier(uri, places.editor.documents.get(path, (uri, None))[1])
        changes += [types.CreateFile(uri)] * (path not in places.workspace.head)
        changes.append(types.TextDocumentEdit(document, plain[uri]))
    if places.editor.takes_versions or len(changes) > len(plain):
        return types.WorkspaceEdit(document_changes=changes)
    return types.WorkspaceEdit(plain)
