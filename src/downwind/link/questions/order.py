"""The order in which assets depend on one another."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from downwind.link.graph import Graph
from downwind.model.assets import Ref

Node = TypeVar("Node", str, Ref)


def readers_of(graph: Graph, asset_id: str) -> list[str]:
    return sorted({edge.target.asset for edge in graph.edges_from(asset_id)} - {asset_id})


def components(starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> list[list[Node]]:
    """All that can be reached, with each cycle as one group. A group comes after those that follow from it.

    This is Tarjan's algorithm, with its own stack.
    """
    numbers: dict[Node, int] = {}
    lowest: dict[Node, int] = {}
    waiting: list[Node] = []
    path: list[tuple[Node, Iterator[Node]]] = []
    found: list[list[Node]] = []

    def enter(node: Node) -> None:
        numbers[node] = lowest[node] = len(numbers)
        waiting.append(node)
        path.append((node, iter(following(node))))

    for start in starts:
        if start not in numbers:
            enter(start)
        while path:
            node, rest = path[-1]
            other = next(rest, None)
            if other is None:
                path.pop()
                if path:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                if lowest[node] == numbers[node]:
                    group = [waiting.pop()]
                    while group[-1] != node:
                        group.append(waiting.pop())
                    found.append(sorted(group))
                    for member in group:
                        del lowest[member]
            elif other not in numbers:
                enter(other)
            elif other in lowest:
                lowest[node] = min(lowest[node], numbers[other])
    return found
