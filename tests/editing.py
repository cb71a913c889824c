"""A small shop, and an editor's side of a conversation with `downwind lsp`."""

import asyncio
import resource
import shutil
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import downwind.demo
import pytest_lsp
from lsprotocol import types

from support import Repo

DEMO = Path(downwind.demo.__file__).parent
COMMAND = [sys.executable, "-m", "downwind"]
EVENTS, STAGING = "checkout/checkout/events.py", "warehouse/models/staging/stg_checkouts.sql"
NIGHTLY, CONTRACT = "finance/nightly_reconciliation.sql", "checkout/checkout_completed.odcs.yaml"
PATIENCE = 60


def shop(root):
    shutil.copytree(DEMO / "shop", root, ignore=shutil.ignore_patterns("__pycache__"))
    return Repo(root).commit()


class Editor:
    def __init__(self, client, root):
        self.client, self.root, self.texts, self._version = client, root, {}, 0

    def uri(self, path):
        return (self.root / path).as_uri()

    def path(self, uri):
        return uri.removeprefix(self.root.parent.as_uri() + "/").removeprefix(self.root.name + "/")

    def document(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    def text(self, path):
        return self.texts[path] if path in self.texts else (self.root / path).read_text()

    def send(self, path, text):
        """Opens the file with this text, or changes it to that. Gives its new version."""
        self._version += 1
        if path in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(path))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(self.uri(path), "text", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        return self._version

    async def write(self, path, text):
        """The file's diagnostics for this very text."""
        version = self.send(path, text)
        await self.until(lambda: self.client.versions.get(self.uri(path)) == version)
        return self.shown(path)

    async def type(self, path, old="", new=""):
        assert old in self.text(path)
        return await self.write(path, self.text(path).replace(old, new, 1))

    def save(self, path):
        (self.root / path).write_text(self.texts[path])
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(path)))

    def close(self, path):
        del self.texts[path]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(path)))

    def changed_on_disk(self, path):
        event = types.FileEvent(self.uri(path), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def until(self, is_so):
        async with asyncio.timeout(PATIENCE):
            while not is_so():
                self.client.heard.clear()
                await self.client.heard.wait()

    async def settled(self):
        """Waits until a check that began after this call has been published whole."""
        for _ in range(2):
            await self.write("notes.txt", "")

    def shown(self, path):
        return list(self.client.diagnostics.get(self.uri(path), ()))

    def place(self, uri, where):
        return f"{self.path(uri)}:{where.start.line + 1}"

    def codes(self):
        every = self.client.diagnostics.items()
        return sorted(f"{one.code} {self.place(uri, one.range)}" for uri, own in every for one in own)

    def cursor(self, path, mark):
        """At the `|` in some text of the file."""
        before = self.text(path).partition(mark.replace("|", ""))[0] + mark.partition("|")[0]
        assert mark.replace("|", "") in self.text(path)
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        return {"text_document": self.document(path), "position": types.Position(before.count("\n"), column)}

    async def apply(self, edit):
        """Makes a workspace edit in the buffers, as an editor does."""
        for change in edit.document_changes:
            if isinstance(change, types.CreateFile):
                self.send(self.path(change.uri), "")
                continue
            path = self.path(change.text_document.uri)
            lines = [line.encode("utf-16-le") for line in self.text(path).split("\n")]
            data = "\n".encode("utf-16-le").join(lines)
            for one in reversed(change.edits):
                start, end = (
                    sum(map(len, lines[: at.line])) + 2 * (at.line + at.character)
                    for at in (one.range.start, one.range.end)
                )
                data = data[:start] + one.new_text.encode("utf-16-le") + data[end:]
            self.send(path, data.decode("utf-16-le"))
        await self.settled()


def _client():
    client = pytest_lsp.LanguageClient()
    client.versions, client.heard = {}, asyncio.Event()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params):
        client.diagnostics[params.uri], client.versions[params.uri] = params.diagnostics, params.version
        client.heard.set()

    @client.feature(types.WINDOW_SHOW_MESSAGE)
    def shown(params):
        client.messages.append(params)

    return client


@asynccontextmanager
async def editing(root):
    """pytest-lsp's client, which also holds each answer to the capabilities of VS Code."""
    client = await pytest_lsp.ClientServerConfig([*COMMAND, "lsp"], _client).start()
    try:
        capabilities = pytest_lsp.client_capabilities("visual-studio-code")
        await client.initialize_session(types.InitializeParams(capabilities, root_uri=root.as_uri()))
        yield Editor(client, root)
    finally:
        await client.shutdown_session()
        await client.stop()


def worker_of(editor):
    """The process that does the server's work, on Linux."""
    tasks = Path(f"/proc/{editor.client._server.pid}/task").iterdir()
    (pid,) = (int(one) for task in tasks for one in (task / "children").read_text().split())
    return pid


def megabytes(editor):
    """What the server and its worker hold."""
    pages = (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in (editor.client._server.pid, worker_of(editor))
    )
    return sum(pages) * resource.getpagesize() / 2**20
