"""Takes the PHP out of a Blade template. Each piece stays on its line, and blocks are left flat."""

import re

_PIECE = re.compile(
    r"\{\{--.*?--\}\}|@verbatim.*?@endverbatim|@\{\{.*?\}\}|\{\{\{?(?P<echo>.*?)\}?\}\}|\{!!(?P<raw>.*?)!!\}"
    r"|@php\b(?!\s*\()(?P<code>.*?)@endphp|<\?(?:php|=)(?P<tag>.*?)(?:\?>|\Z)|(?<![\w@])@(?P<directive>\w+)[ \t]*\("
    r"""|\s:[\w.:-]+="(?P<bound>[^"]*)"|\swire:[\w.]+="(?P<action>\w+\('[\w.]+'\))"|\swire:model[\w.]*=(?P<model>"\w+\.[\w.]+")"""
    r"""|\sname=(?P<input>"\w+")""",
    re.DOTALL,
)
_BRACKETS = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[()]""", re.DOTALL)
_COMPONENT = re.compile(r"<(?:x[-:]|livewire:|flux:)[^<]*\Z")
_INPUT = re.compile(r"<(?:input|select|textarea|x[-:]|flux:)[^<]*\Z")
_LOOPS = {"foreach": "foreach", "forelse": "foreach", "for": "for"}


def from_blade(text: str) -> str:
    pieces, position = ["<?php "], 0
    while match := _PIECE.search(text, position):
        kind, end = match.lastgroup, match.end()
        code = match[kind] if kind else ""
        if kind == "directive":
            end = _closed(text, end)
            given = text[match.end() : end - 1]
            call = f"{_LOOPS[code]} ({given}) {{}}" if code in _LOOPS else f"blade_{code}({given});"
            code = call if re.search(r"[$\[]|->|::", given) else ""  # a style sheet has directives too
        elif kind == "bound":  # on any other element it is a script's
            is_php = _COMPONENT.search(text, max(match.start() - 1000, 0), match.start())
            code, end = (f"{code};", end) if is_php else ("", match.start(kind))
        elif kind == "input":
            code = f"{code};" * bool(_INPUT.search(text, max(match.start() - 1000, 0), match.start()))
        elif code.strip():
            code += " " if kind in ("code", "tag") and code.rstrip()[-1] in ":{;" else ";"
        start = match.start(kind) if kind else match.start()
        lost = text.count("\n", start, end) - code.count("\n")
        code = re.sub(r"""(?<![:'"])//[^\n'"]*\Z""", ";", code)
        pieces += ["\n" * text.count("\n", position, start), code, "\n" * lost]
        position = end
    return "".join(pieces)


def _closed(text: str, start: int) -> int:
    """Where the bracket that has just opened ends."""
    depth = 1
    for match in _BRACKETS.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if not depth:
            return match.end()
    return start
