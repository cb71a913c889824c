"""Numbers the lines that one pack cites, so that each is stored once."""

from downwind.estate.links import Links
from downwind.link.graph import Graph
from downwind.model.formats.facts_file import ROWS_OF_DATA
from downwind.model.place import Place


class Places:
    def __init__(self, graph: Graph, base: Graph | None, links: Links) -> None:
        self._graph, self._base, self._links = graph, base, links
        self._files: dict[tuple[str, str, bool], int] = {}
        self._lines: dict[tuple[Place, bool], int] = {}
        #: As they are shown, with owners, URL and whether they are the base's.
        self.files: list[tuple[str, tuple[str, ...], str, bool]] = []
        #: A file's number, a line's number and its text.
        self.lines: list[tuple[int, int, str]] = []

    def __call__(self, at: Place, at_base: bool = False) -> int:
        number = self._lines.get((at, at_base))
        if number is None:
            graph = self._base if at_base and self._base else self._graph
            file = self._files.setdefault((at.repo, at.path, at_base), len(self.files))
            if file == len(self.files):
                url = self._links.of_file(at, at_base=at_base)
                self.files.append((str(at).rpartition(":")[0], graph.owners_at(at), url, at_base))
            number = self._lines[at, at_base] = len(self.lines)
            self.lines.append((file, at.line, "" if at.path.lower().endswith(ROWS_OF_DATA) else graph.cited(at)))
        return number

    def tables(self) -> dict[str, object]:
        return {"files": self.files, "lines": self.lines}
