"""One repository in an editor: its open files, and the checks that follow each edit."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from downwind.editor.lsp.diagnostics import SOURCE, diagnostics
from downwind.editor.lsp.places import Editor, Places
from downwind.editor.worker import Worker
from downwind.estate.workspace import Workspace
from downwind.model.errors import DownwindError
from downwind.model.text import decode
from downwind.repo import git

T = TypeVar("T")
#: Not every editor tells of a branch switch, and none of the store or of a repository outside its folder. So an idle
#: session checks again, after this many times as long as the last check took, within these seconds.
_REST, _LEAST_REST, _MOST_REST = 50, 2.0, 30.0
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


def _abilities(client: types.ClientCapabilities) -> tuple[bool, bool]:
    """Whether the editor takes edits that name a version, and whether it asks for a quick fix's edits later."""
    edits = client.workspace and client.workspace.workspace_edit
    actions = client.text_document and client.text_document.code_action
    later = actions and actions.resolve_support
    return bool(edits and edits.document_changes), bool(later and "edit" in later.properties)


class Session:
    def __init__(self, server: LanguageServer, root: Path, base: str | None) -> None:
        self.root, self._server, self._base, self._worker = root, server, base, Worker(root.resolve())
        #: By path, the URI and version of each open file, with the one that was last touched at the end.
        self.documents: dict[str, tuple[str, int]] = {}
        self._buffers: dict[str, bytes] = {}
        #: By URI, what the editor was last sent, and for which version.
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        #: The URIs that were opened or saved, and are sent their diagnostics even if those are the same.
        self._owed: set[str] = set()
        self._abilities = _abilities(server.client_capabilities)
        self._complaint, self._stirred = "", asyncio.Event()
        self._checking = asyncio.create_task(self._keep_checking())

    def opened(self, path: str, uri: str, version: int, text: str) -> None:
        """What git ignores is no part of a check."""
        if ".git" not in path.split("/") and git.git(self.root, "check-ignore", "--quiet", "--", path).returncode:
            self._owed.add(uri)
            self.changed(path, uri, version, text)

    def changed(self, path: str, uri: str, version: int, text: str) -> None:
        """A file with no unsaved edit is read from disk, where a branch switch may change it or take it away."""
        data = text.encode(errors="replace")
        self.documents.pop(path, None)
        self.documents[path], self._buffers[path] = (uri, version), data
        with suppress(OSError):
            if (self.root / path).is_file() and decode((self.root / path).read_bytes()) == decode(data):
                del self._buffers[path]
        self._check_again()

    def saved(self, path: str) -> None:
        self._buffers.pop(path, None)
        self._owed.add(self.documents[path][0])
        self._check_again()

    def closed(self, path: str) -> None:
        del self.documents[path]
        self._buffers.pop(path, None)
        self._check_again()

    async def run(self, job: Callable[Concatenate[Places, ...], T], *args: Any) -> T:
        encoding = self._server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        editor = Editor(
            self.root, encoding, *self._abilities, self._base, dict(self.documents), frozenset(self._buffers)
        )
        return await self._worker.run(partial(_in_worker, job, editor, args), self._buffers)

    def _check_again(self) -> None:
        """The check under way is about text that is gone, so its answer is never shown."""
        self._checking.cancel()
        self._checking = asyncio.create_task(self._keep_checking())

    def changed_on_disk(self) -> None:
        """The check under way goes on, or a build that writes all the time would let none end."""
        self._stirred.set()

    def findings_on(self, uri: str, lines: types.Range) -> list[types.Diagnostic]:
        _, shown = self._published.get(uri, (None, []))
        return [one for one in shown if one.data and lines.start.line <= one.range.start.line <= lines.end.line]

    async def _keep_checking(self) -> None:
        while True:
            self._stirred.clear()
            start = time.monotonic()
            try:
                found, self._complaint = await self.run(diagnostics), ""
            except DownwindError as error:
                found = self._complain(f"Downwind could not check: {error}")
            self._publish(found)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(max(_REST * (time.monotonic() - start), _LEAST_REST), _MOST_REST)):
                    await self._stirred.wait()

    def _complain(self, message: str) -> dict[str, list[types.Diagnostic]]:
        """No findings would look like a pass, so it is said in the file at hand for as long as it holds."""
        if not self.documents and message != self._complaint:
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        self._complaint = message
        shown = types.Diagnostic(_TOP, message, types.DiagnosticSeverity.Error, "could-not-check", source=SOURCE)
        return {uri: [shown] for uri, _ in list(self.documents.values())[-1:]}

    def _publish(self, found: dict[str, list[types.Diagnostic]]) -> None:
        versions = dict(self.documents.values())
        now = {uri: (versions.get(uri), found.get(uri, [])) for uri in (*found, *versions)}
        for uri, (version, own) in (dict.fromkeys(self._published, (None, [])) | now).items():
            if (version, own) != self._published.get(uri) or uri in self._owed:
                self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, own, version))
        self._published, self._owed = now, set()

    def close(self) -> None:
        self._checking.cancel()
        self._worker.close()


def _in_worker(job: Callable[..., T], editor: Editor, args: tuple[Any, ...], workspace: Workspace) -> T:
    return job(Places(workspace, editor), *args)
