"""A second try at valid code that a grammar trips on."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

#: A pattern, and the character that fills the place of its match, or of its group if it has one.
Respelling = tuple[bytes, bytes]


class Parser(Protocol):
    def parse(self, source: bytes, /) -> "Tree": ...


def parsed(parser: Parser, source: bytes, respellings: Sequence[Respelling]) -> "Node":
    """A respelling is kept if it leaves fewer errors. No byte moves, so the tree's words are read from `source`."""
    root = parser.parse(source).root_node
    for pattern, filler in respellings:
        if not root.has_error:
            break
        respelt = bytearray(source)
        for match in re.finditer(pattern, source, re.MULTILINE):
            start, end = match.span(match.lastindex or 0)
            respelt[start:end] = re.sub(rb"[^\n]", filler, source[start:end])
        if respelt != source and _damage(other := parser.parse(bytes(respelt)).root_node) < _damage(root):
            source, root = bytes(respelt), other
    return root


def _damage(root: "Node") -> int:
    """How many bytes lie in errors."""
    total, todo = 0, [root]
    for node in todo:
        if node.is_error or node.is_missing:
            total += node.end_byte - node.start_byte + 1
        else:
            todo += [child for child in node.children if child.has_error]
    return total
