"""The language server. It finds the session that a message is for, and hands it on."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from downwind.editor.lsp import edits, navigation
from downwind.editor.lsp.diagnostics import SOURCE
from downwind.editor.lsp.places import Places
from downwind.editor.lsp.session import Session
from downwind.model.errors import DownwindError
from downwind.model.version import __version__
from downwind.repo import git
from downwind.repo.cache import FOLDER

T = TypeVar("T")


class Server(LanguageServer):
    #: What `-C` and `--base` gave.
    directory: str | None = None
    base: str | None = None

    def __init__(self) -> None:
        # pygls applies a partial change by Python's idea of lines, which also ends one at a form feed.
        super().__init__(SOURCE, __version__, types.TextDocumentSyncKind.Full)
        #: By the real path of each repository's top.
        self.sessions: dict[Path, Session] = {}

    def follow_folders(self) -> None:
        """One session for each repository that the editor's folders lie in."""
        uris = [one.uri for one in self.workspace.folders.values()] or filter(None, [self.workspace.root_uri])
        folders = [self.directory] if self.directory else list(filter(None, map(to_fs_path, uris))) or ["."]
        wanted = {}
        for folder in (Path(os.path.abspath(one)) for one in folders):
            try:
                if (top := git.top_level(folder.resolve())) is None:
                    raise DownwindError(
                        f"{folder} is not in a git repository, so Downwind has no base to compare with."
                    )
                wanted[top] = next((one for one in (folder, *folder.parents) if one.resolve() == top), top)
            except DownwindError as error:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, str(error)))
        for top in self.sessions.keys() - wanted.keys():
            self.sessions.pop(top).close()
        for top in wanted.keys() - self.sessions.keys():
            self.sessions[top] = Session(self, wanted[top], self.base)

    def home_of(self, uri: str) -> tuple[Session, str] | None:
        """The innermost repository that has a file, and its path there."""
        file = Path(name).resolve() if uri.startswith("file:") and (name := to_fs_path(uri)) else None
        top = next((one for one in file.parents if one in self.sessions), None) if file else None
        return (self.sessions[top], file.relative_to(top).as_posix()) if file and top else None

    def tracked(self, uri: str) -> tuple[Session, str] | None:
        home = self.home_of(uri)
        return home if home and home[1] in home[0].documents else None

    async def ask(self, job: Callable[Concatenate[Places, str, ...], T], uri: str, *args: Any) -> T | None:
        """For what an editor asks by itself. Why nothing can be said is already among the diagnostics."""
        try:
            return await home[0].run(job, home[1], *args) if (home := self.home_of(uri)) else None
        except DownwindError:
            return None

    async def order(self, job: Callable[..., edits.Edited | None], uri: str, *args: Any) -> types.WorkspaceEdit | None:
        """For the edits that a person asks for, who is told why they cannot be made, or what they leave to do."""
        try:
            found = await home[0].run(job, home[1], *args) if (home := self.home_of(uri)) else None
        except DownwindError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
        if found and found.message.message:
            self.window_show_message(found.message)
        return found.edit if found else None


server = Server()


def serve(directory: str | None, base: str | None) -> None:
    logging.getLogger("pygls").setLevel(logging.ERROR)  # it warns of each request that is cancelled too late
    server.directory, server.base = directory, base
    try:
        server.start_io(stdout=os.fdopen(os.dup(1), "wb"))  # it closes what it is given
    finally:
        for session in server.sessions.values():
            session.close()


@server.feature(types.INITIALIZED)
@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def _folders(_params: types.InitializedParams | types.DidChangeWorkspaceFoldersParams) -> None:
    server.follow_folders()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    if home := server.home_of(document.uri):
        home[0].opened(home[1], document.uri, document.version, document.text)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if home := server.tracked(uri):
        home[0].changed(home[1], uri, params.text_document.version, server.workspace.get_text_document(uri).source)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(params: types.DidSaveTextDocumentParams) -> None:
    if home := server.tracked(params.text_document.uri):
        home[0].saved(home[1])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    if home := server.tracked(params.text_document.uri):
        home[0].closed(home[1])


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    """A check writes its cache, which must not start another."""
    homes = filter(None, (server.home_of(one.uri) for one in params.changes))
    for session in {session for session, path in homes if path.partition("/")[0] != FOLDER}:
        session.changed_on_disk()


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def _hover(params: types.HoverParams) -> types.Hover | None:
    return await server.ask(navigation.hover, params.text_document.uri, params.position)


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
async def _lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
    return await server.ask(navigation.lenses, params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
async def _definition(params: types.DefinitionParams) -> list[types.Location] | None:
    return await server.ask(navigation.definition, params.text_document.uri, params.position)


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
async def _references(params: types.ReferenceParams) -> list[types.Location] | None:
    declared = params.context.include_declaration
    return await server.ask(navigation.references, params.text_document.uri, params.position, declared)


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix], resolve_provider=True)
)
async def _quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction] | None:
    """Editors ask at every move of the cursor, so nothing is done away from a finding."""
    uri = params.text_document.uri
    shown = home[0].findings_on(uri, params.range) if (home := server.home_of(uri)) else []
    return await server.ask(edits.quick_fixes, uri, shown) if shown else None


@server.feature(types.CODE_ACTION_RESOLVE)
async def _resolve(action: types.CodeAction) -> types.CodeAction:
    if action.data:
        action.edit = await server.order(edits.shim, action.data)
    return action


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
async def _prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    return await server.ask(edits.renamable, params.text_document.uri, params.position)


@server.feature(types.TEXT_DOCUMENT_RENAME)
async def _rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    return await server.order(edits.rename, params.text_document.uri, params.position, params.new_name)
