"""Cuts files into macros and snapshots without compiling them, so that only those that are called cost anything."""

import re

_BLOCKS = re.compile(
    r"\{#(?s:.*?)(?:#\}|\Z)|\{%[-+]?\s*raw\s*[-+]?%\}(?s:.*?)(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    r"|\{%[-+]?\s*(?P<kind>macro|snapshot)\s+(?P<name>\w+)|\{%[-+]?\s*end(?P<end>macro|snapshot)\s*[-+]?%\}"
)


def _blocks(text: str, kind: str) -> list[tuple[str, int, int, int]]:
    """Each outermost block's name, its start, and the start and end of its closing tag."""
    found, depth, name, start = [], 0, "", 0
    for match in _BLOCKS.finditer(text):
        if match["kind"] == kind:
            if not depth:
                name, start = match["name"], match.start()
            depth += 1
        elif match["end"] == kind and depth:
            depth -= 1
            if not depth:
                found.append((name, start, match.start(), match.end()))
    # One that is never closed is kept, so that calling it says what is wrong.
    return [*found, (name, start, len(text), len(text))] if depth else found


def read_macros(text: str) -> dict[str, str]:
    return {name: text[start:end] for name, start, _, end in _blocks(text, "macro")}


def read_snapshots(text: str) -> dict[str, str]:
    """Each snapshot's template, on the lines that it has in the file."""
    found = {}
    for name, start, end, _ in _blocks(text, "snapshot"):
        inside = text.find("%}", start) + 2
        found[name] = "\n" * text.count("\n", 0, inside) + text[inside:end]
    return found
