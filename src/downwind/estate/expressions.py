"""All the lines of the expression that a line is part of. They are only numbered here: `Graph.cited` shows them."""

from collections.abc import Callable, Sequence
from functools import cache

from downwind.model.assets import Edge
from downwind.model.place import Place
from downwind.model.spans import code_span, sql_spans

_CODE = (".py", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".go", ".java")


class Expressions:
    def __init__(self, lines_of: Callable[[Place], Sequence[str]]) -> None:
        """`lines_of` gives a file's text, or nothing where that is not here."""
        self._lines = cache(lines_of)
        self._spans = cache(lambda file: sql_spans("\n".join(self._lines(file))))

    def around(self, at: Place) -> list[Place]:
        lines = self._lines(at.on(1))
        if at.path.lower().endswith(".sql"):
            numbers = sorted(self._spans(at.on(1)).get(at.line, ())) or [at.line]
        else:
            numbers = list(code_span(lines, at.line)) if at.path.endswith(_CODE) else [at.line]
        return [at.on(number) for number in numbers]

    def of(self, edge: Edge) -> list[Place]:
        """The expression that reads a field, and those that go on to compute with it."""
        # A query that we wrote ourselves, as for a metric, has the lines of several files.
        via = edge.via if edge.at.path.lower().endswith(".sql") else ()
        return sorted({one for line in (edge.at.line, *via) for one in self.around(edge.at.on(line))})

    def indents(self, places: Sequence[Place]) -> list[int]:
        """How far each is indented beyond the least."""
        texts = ("".join(self._lines(at.on(1))[at.line - 1 : at.line]).expandtabs(4) for at in places)
        widths = [len(text) - len(text.lstrip()) for text in texts]
        least = min(widths, default=0)
        return [width - least for width in widths]
