"""Times `downwind lsp` from a keystroke to its diagnostic, beside a cold `check` of the same generated estate.

Usage: python benchmarks/keystroke_speed.py [--size 10] [--seed 1] [--pause 0.2]

In one file of each kind, a name that others read is retyped letter by letter, and nothing is saved. Each keystroke
makes a name that is in no cache, and must draw an error. The next one follows `--pause` seconds after that.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import estate
from estate_speed import edits, renamed
from lsprotocol import types
from measure import DOWNWIND, memory_of_children, run
from pygls.lsp.client import LanguageClient

TYPED = "person_who_paid_ref"


async def keystrokes(folder: Path, files: dict[str, str], chosen: list, pause: float) -> dict[str, list[float]]:
    client, heard = LanguageClient("benchmark", "1"), asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params: types.PublishDiagnosticsParams) -> None:
        heard.put_nowait(params)

    async def answer(uri: str, version: int) -> list[types.Diagnostic]:
        while ((params := await heard.get()).uri, params.version) != (uri, version):
            pass
        return list(params.diagnostics)

    await client.start_io(*DOWNWIND, "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri()))
    client.initialized(types.InitializedParams())
    times: dict[str, list[float]] = {}
    for kind, path, mark in chosen:
        uri = (folder / path).as_uri()
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, kind, 0, files[path]))
        )
        await answer(uri, 0)
        for version in range(1, len(TYPED) + 1):
            await asyncio.sleep(pause)
            change = types.TextDocumentContentChangeWholeDocument(renamed(files[path], mark, TYPED[:version]))
            document, start = types.VersionedTextDocumentIdentifier(version, uri), time.perf_counter()
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
            shown = await answer(uri, version)
            times.setdefault(kind, []).append(time.perf_counter() - start)
            assert any(one.severity == types.DiagnosticSeverity.Error and one.data for one in shown), (path, shown)
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pause", type=float, default=0.2)
    args = parser.parse_args()
    files, services = estate.generate(args.size, args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        estate.commit(files, folder := Path(scratch, "estate"))
        time.sleep(4)  # files that were only just written are read again by the next run
        cold = run(*DOWNWIND, "check", "-C", folder)
        lines = sum(text.count("\n") for text in files.values())
        print(f"size {args.size:g}: {lines:,} lines. Cold check: {cold.wall:.1f} s, {cold.cpu:.1f} s of CPU")
        with memory_of_children() as memory:
            times = asyncio.run(keystrokes(folder, files, list(edits(files, services)), args.pause))
    times["all"] = [one for own in times.values() for one in own]
    for kind, own in times.items():
        median, slow = statistics.median(own), statistics.quantiles(own, n=20, method="inclusive")[-1]
        share = f"1/{cold.wall / slow:.0f} of cold"
        print(f"  {kind}: median {median * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms, {share}")
    print(f"{len(times['all'])} keystrokes. The server held at most {max(memory):.0f} MB")


if __name__ == "__main__":
    main()
