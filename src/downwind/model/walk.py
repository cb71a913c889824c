"""Visits every node of a lowered form."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import astuple


def walk(root: object) -> Iterator[Struct]:
    """In no particular order, and without recursion."""
    todo = [root]
    while todo:
        node = todo.pop()
        if isinstance(node, tuple):
            todo += node
        elif isinstance(node, Struct):
            yield node
            todo += astuple(node)
