"""Who owns a path, by GitHub's or GitLab's rules for CODEOWNERS."""

import re
from functools import cached_property

from msgspec import Struct

from downwind.repo.globs import path_pattern
from downwind.repo.tree import Tree

# The first file found is the only one read.
_LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(\s.*|)")
_OWNER = re.compile(r"@@?[\w.\-/]+|[^@\s]+@[^@\s]+\.\w+")
_WORD = re.compile(r"(?:\\.|\S)+")


class _Rule(Struct, frozen=True):
    glob: str
    owners: tuple[str, ...]
    excludes: bool = False


class Owners:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._known: dict[str, tuple[str, ...]] = {}

    @cached_property
    def _file(self) -> tuple[bool, list[list[_Rule]]]:
        """Whether GitLab's rules hold, and the rules of each section."""
        path = next((path for path in _LOCATIONS if path in self._tree), "")
        lines = [line.strip() for line in self._tree.lines(path)]
        hosted = path.startswith(".gitlab") or ".gitlab-ci.yml" in self._tree
        gitlab = not path.startswith(".github") and (hosted or any(map(_SECTION.fullmatch, lines)))
        return gitlab, _sections(lines, gitlab)

    @cached_property
    def _indexes(self) -> list[dict[str, list[tuple[int, _Rule]]]]:
        """Each section's rules, numbered, by a name that a path must hold to match. Long files have thousands."""
        indexes: list[dict[str, list[tuple[int, _Rule]]]] = [{} for _ in self._file[1]]
        for index, rules in zip(indexes, self._file[1], strict=True):
            for number, rule in enumerate(rules):
                plain = [name for name in rule.glob.split("/") if name and not re.search(r"[*?[\\]", name)]
                index.setdefault(plain[-1] if plain else "", []).append((number, rule))
        return indexes

    def of(self, path: str) -> tuple[str, ...]:
        if path not in self._known:
            gitlab, names = self._file[0], {"", *path.split("/")}
            found: list[str] = []
            for index in self._indexes:
                likely = (rule for _, rule in sorted(one for name in names for one in index.get(name, ())))
                matching = [
                    rule for rule in likely if path_pattern(rule.glob, anchored=False if gitlab else None).match(path)
                ]
                if matching and not any(rule.excludes for rule in matching):
                    found += matching[-1].owners
            self._known[path] = tuple(dict.fromkeys(found))
        return self._known[path]

    def names(self) -> set[str]:
        """Every owner that the file mentions."""
        return {owner for rules in self._file[1] for rule in rules for owner in rule.owners}


def _sections(lines: list[str], gitlab: bool) -> list[list[_Rule]]:
    sections: dict[str, list[_Rule]] = {"": []}
    current, defaults = sections[""], _owners([])
    for line in lines:
        if not line or line.startswith("#"):
            continue
        if gitlab and (section := _SECTION.fullmatch(line)):
            current, defaults = sections.setdefault(section[1].lower(), []), _owners(section[2].split())
            continue
        glob, *rest = _WORD.findall(line if gitlab else re.sub(r"\s#.*", "", line))
        if gitlab:
            current.append(_Rule(glob.removeprefix("!"), _owners(rest) or defaults, glob.startswith("!")))
        elif not glob.startswith("!") and not re.search(r"(?<!\\)\[", glob) and len(_owners(rest)) == len(rest):
            current.append(_Rule(glob, _owners(rest)))
    return list(sections.values())


def _owners(words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in words if _OWNER.fullmatch(word))
