"""After random edits the server's findings are a cold check's, and its memory has stopped growing.

CI makes a few. `DOWNWIND_EDITS=1000 pytest tests/editor/test_random_edits.py -s` makes enough to judge the memory.
"""

import asyncio
import os
import random
import re
import shutil
import statistics

import pytest
from downwind import check
from lsprotocol import types

import estate
from editing import editing, megabytes

EDITS = int(os.environ.get("DOWNWIND_EDITS", "16"))
MOST_UNSAVED, BETWEEN_CHECKS, ENOUGH_FOR_MEMORY = 6, 100, 400
LEVELS = dict(zip(("error", "warning", "note"), types.DiagnosticSeverity, strict=False))


def edited(text, rng):
    """A new name for a field, which is in no cache, or a slip of the hand."""
    names, lines = list(re.finditer(r"\b[a-z]+_(?:id|at|cents)\b", text)), text.splitlines(keepends=True) or [""]
    kind, at, line = rng.random(), rng.randrange(len(text) + 1), rng.randrange(len(lines))
    if kind < 0.6 and names:
        name = rng.choice(names)
        return f"{text[: name.start()]}n{rng.randrange(10**6)}_id{text[name.end() :]}"
    if kind < 0.8:
        return text[:at] + rng.choice(["", "(", '"', "'", "{", ",", "\n", "é"]) + text[at + rng.randrange(3) :]
    return "".join(lines[:line] + lines[line : line + 1] * rng.choice([0, 2]) + lines[line + 1 :])


async def compare(editor, copy):
    """With a check that has no cache, of a copy in which every buffer is saved. Gives the number of findings."""
    await editor.settled()
    shutil.copytree(editor.root, copy, ignore=shutil.ignore_patterns(".downwind"))
    for path, text in editor.texts.items():
        (copy / path).write_text(text)
    every = [(editor.path(uri), one) for uri, own in editor.client.diagnostics.items() for one in own]
    waiting = {path for path, one in every if "will be shown" in one.message}
    shown = [
        (
            one.data,
            one.code,
            one.severity,
            [editor.place(r.location.uri, r.location.range) for r in one.related_information or ()],
        )
        for _, one in every
        if one.code != "blind-spot"
    ]
    cold = [one for one in check(copy).findings if one.at.path not in waiting]
    assert sorted(shown) == sorted(
        (one.fingerprint, one.rule, LEVELS[one.level], [str(reader.at) for reader in one.readers]) for one in cold
    )
    messages = {
        (one.data, editor.place(editor.uri(path), one.range), one.message.partition("\n")[0]) for path, one in every
    }
    assert {(one.fingerprint, str(one.at), one.message) for one in cold if (copy / one.at.path).exists()} <= messages
    return len(cold)


@pytest.mark.slow
@pytest.mark.asyncio
async def test_findings_stay_those_of_a_cold_check(tmp_path):
    rng, root, (files, _) = random.Random(1), tmp_path / "estate", estate.generate(0.02, tables=2)
    estate.commit(files, root)
    paths, touched, memory, compared = sorted(path for path in files if "_id" in files[path]), [], [], 0
    async with editing(root) as editor:
        for number in range(1, EDITS + 1):
            path, kind = rng.choice(paths), rng.random()
            if not (root / path).exists():
                (root / path).write_text(files[path])
            if kind > 0.7:  # the next keystroke comes while this one is being checked
                editor.send(path, edited(editor.text(path), rng))
                await asyncio.sleep(rng.random() / 10)
            await editor.write(path, edited(editor.text(path), rng))
            touched = [*(one for one in touched if one != path), path]
            if kind < 0.25:
                editor.save(path)
            if kind < 0.05:
                editor.close(path)
                (root / path).unlink()
            for old in touched[:-MOST_UNSAVED]:
                touched.remove(old)
                (root / old).write_text(files[old])
                if old in editor.texts:
                    editor.close(old)
            memory.append(megabytes(editor))
            if number % BETWEEN_CHECKS == 0 or number == EDITS:
                compared += await compare(editor, tmp_path / str(number) / root.name)
    assert compared
    if EDITS >= ENOUGH_FOR_MEMORY:
        quarters = [statistics.median(memory[n * EDITS // 4 : (n + 1) * EDITS // 4]) for n in range(4)]
        print(f"{compared} findings compared. MB in each quarter: {', '.join(f'{one:.1f}' for one in quarters)}")
        assert quarters[3] < 1.02 * quarters[2]
