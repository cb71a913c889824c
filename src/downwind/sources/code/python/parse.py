"""Parses Python files and notebooks. A syntax error loses only its own statement."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING

from downwind.model.memo import encode
from downwind.sources.code import form
from downwind.sources.code.python.lower import LOST, Lowering
from downwind.sources.code.respelling import parsed

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

#: Anything larger is generated, or is data.
_LARGEST = 1_500_000
_MOST_REPAIRS, _MOST_TRIES = 12, 40
_MAGIC = re.compile(r"^([ \t]*)[%!][%a-zA-Z].*$", re.MULTILINE)
_SOURCE = re.compile(r'"source"\s*:\s*')
_STRING = re.compile(r'\s*+,?\s*+("(?:[^"\\]|\\.)*")')
_RESPELLINGS = (
    (rb"^[ \t]*(?:async def|def|class|type) \w+(\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\])(?=\s*[(:=])", b" "),
)


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_python

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))


def read(path: str, text: str) -> form.Outline:
    problem = ""
    if path.endswith(".ipynb"):
        try:
            text = _notebook(text)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            text, problem = "", "the notebook is not read, because it is not in Jupyter's format"
    if len(text) > _LARGEST:
        text, problem = "", "the file is not read, because it is too large to be written by hand"
    source, root = _repaired(text.encode(errors="replace"))
    lowering = Lowering(source)
    body = lowering.block(root) if root.type != "ERROR" else (lowering.lose(root, "a syntax error"),)
    if root.has_error and not lowering.lost:
        lowering.lose(_first_error(root), "a syntax error")
    module = form.Module(body, tuple(lowering.stars), tuple(sorted(lowering.calls)))
    lost = [(1, problem)] if problem else sorted(set(lowering.lost))
    mentions, defines = (" ".join(sorted(words)) for words in (lowering.mentions, lowering.defines))
    return form.Outline(encode(module), mentions, lost, defines)


def _first_error(node: "Node") -> "Node":
    while node.type != "ERROR" and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node


def _repaired(source: bytes) -> "tuple[bytes, Node]":
    """An open bracket swallows all that follows it, so statements are blanked until the rest parses."""
    root = parsed(_parser(), source, _RESPELLINGS)
    tries = 20_000_000 // (len(source) + 1)
    for _ in range(_MOST_REPAIRS):
        if not root.has_error:
            break
        error, lines = _first_error(root), source.split(b"\n")
        first, last = error.start_point[0], error.end_point[0]
        best = None
        nearby = (*range(first, min(last + 1, first + _MOST_TRIES)), *range(first - 1, max(first - 8, -1), -1))
        for start in (row for row in nearby if row < len(lines) and lines[row].strip()):
            if (tries := tries - 1) < 0:
                break
            candidate, size = _blanked(lines, start)
            tree = _parser().parse(candidate).root_node
            reach = _first_error(tree).start_point[0] if tree.has_error else len(lines)
            if reach > max(first, start + size - 1) and (best is None or (reach, -size) > best[0]):
                best = (reach, -size), candidate, tree
        if best is None:
            break
        _, source, root = best
    return source, root


def _blanked(lines: list[bytes], start: int) -> tuple[bytes, int]:
    """The source without the statement that begins on a line, and how many lines that had."""
    indent = len(lines[start]) - len(lines[start].lstrip())
    end = start + 1
    while end < len(lines):
        own = len(lines[end]) - len(lines[end].lstrip())
        if lines[end].strip() and own <= indent and not (own == indent and lines[end].lstrip()[:1] in b")]}"):
            break
        end += 1
    marker = lines[start][:indent] + LOST.encode()
    return b"\n".join([*lines[:start], marker, *[b""] * (end - start - 1), *lines[end:]]), end - start


def _notebook(text: str) -> str:
    """The code cells, each line of them on the line of the file that holds it."""
    cells = json.loads(text)["cells"]
    starts = [match.end() for match in _SOURCE.finditer(text)]
    lines: list[str] = []
    row = position = 0
    for cell, start in zip(cells, starts if len(starts) == len(cells) else [0] * len(cells), strict=True):
        code = "".join(cell.get("source", ""))
        if cell.get("cell_type") != "code" or not code.strip():
            continue
        if start and (first := _STRING.match(text, start + (text[start] == "["))):
            row, position = row + text.count("\n", position, first.start(1)), first.start(1)
            lines += [""] * (row - len(lines))
        magic = re.match(r"%%?sql\b", code)
        if magic:
            code = f"spark.sql(r'''{code[magic.end() :]} ''')"
        elif code.startswith("%%") and not code.startswith(("%%time", "%%capture", "%%pyspark")):
            continue
        lines += _MAGIC.sub(r"\1pass", code).removesuffix("\n").split("\n")
    return "\n".join(lines).encode(errors="replace").decode()
