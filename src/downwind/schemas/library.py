"""A set of schema files that may refer to each other."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from urllib.parse import unquote

from downwind.schemas.file_names import file_name, stem
from downwind.schemas.schema import Schema
from downwind.schemas.summary import SchemaSummary

SYSTEM = "schema"


class Library:
    def __init__(
        self,
        summaries: Mapping[str, SchemaSummary],
        text: Callable[[str], str],
        own: Iterable[str],
        importable: Iterable[str],
    ) -> None:
        """`own` are the files that count as schemas. `summaries` also answers for any other that may be referred to."""
        self.summaries = summaries
        self.text = text
        self.own = list(own)
        self._importable = importable
        self._direct: dict[str, list[str]] = {}

    def load(self, path: str) -> Schema:
        from downwind.schemas.parse import parse_schema

        references = {other: self.text(other) for other in self.needed_by(path)}
        return parse_schema(self.text(path), self.summaries[path].format, references, path)

    def needed_by(self, path: str) -> list[str]:
        """The files that it refers to, at any remove, nearest first."""
        found, seen = [path], {path}
        for current in found:
            if current not in self._direct:
                self._direct[current] = [
                    one for need in self.summaries[current].needs if (one := self._find(current, need))
                ]
            found += [one for one in dict.fromkeys(self._direct[current]) if one not in seen]
            seen.update(self._direct[current])
        return found[1:]

    def _find(self, path: str, need: str) -> str | None:
        kind = self.summaries[path].format
        if kind == "jsonschema":
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(need)))
            if beside in self.summaries:
                return beside
        if kind == "protobuf":
            # Import paths start at a root that only the build knows.
            options = [one for one in self._by_file_name.get(file_name(need), ()) if f"/{one}".endswith(f"/{need}")]
            options = [one for one in options if path.startswith(one.removesuffix(need))] or options
        elif kind == "avro":
            options = self._by_definition.get(need) or self._by_definition.get(need.rpartition(".")[2], [])
        else:
            options = self._by_definition.get(need) or self._by_definition.get(file_name(need), [])
            options = options or self._by_file_name.get(file_name(need), [])
        others = [
            one for one in options if one != path and one in self.summaries and self.summaries[one].format == kind
        ]
        return max(
            others,
            key=lambda one: (need in self.summaries[one].subjects, len(posixpath.commonpath((one, path)))),
            default=None,
        )

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._importable:
            found.setdefault(file_name(path), []).append(path)
        return found

    @cached_property
    def _by_definition(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, summary in list(self.summaries.items()):
            for name in {one for defined in summary.defines for one in (defined, file_name(defined))}:
                found.setdefault(name, []).append(path)
        return found

    def subjects(self, path: str) -> tuple[str, ...]:
        return self.summaries[path].subjects or (stem(path),)

    def asset_id(self, path: str, subject: str) -> str:
        """Where several files define one name, each has its path in front."""
        if self._subject_counts[subject] < 2:
            return f"{SYSTEM}:{subject}"
        folder, name = posixpath.dirname(path), stem(path)
        return f"{SYSTEM}:" + ".".join(filter(None, (*folder.split("/"), name if name != subject else "", subject)))

    @cached_property
    def _subject_counts(self) -> Counter[str]:
        return Counter(name for path in self.own for name in self.subjects(path))
