"""Finds Liquibase's changelogs, and puts them and the SQL that they include in the order in which they run."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

from downwind.model.memo import encode
from downwind.model.place import shared
from downwind.sources.scripts.liquibase import MARK, Changes, Include, read_changelog
from downwind.sources.side import Side
from downwind.sql.reading.outline import Piece, outline
from downwind.sql.replay.migrations import Step

_MAY_BE = re.compile(r"change-?log|liquibase|migrat|changeset|(?:^|/)db/", re.IGNORECASE)


class _Log(Struct, array_like=True):
    entries: list[Include | Changes]


class Part(Struct, frozen=True):
    """A run of changes between two includes, or with no `body` a whole file of SQL."""

    path: str
    step: Step
    body: str = ""
    pieces: list[Piece] = []


def find_changelogs(side: Side) -> list[str]:
    paths = side.tree.ending((".xml", ".yml", ".yaml", ".json"), any_case=True)
    paths = [path for path in paths if _MAY_BE.search(path) and not side.layout.why_skipped(path)]
    found = side.read_each(paths, bool, lambda _path, text: MARK in text[:5000], "Looking for changelogs")
    return [path for path, is_one in found.items() if is_one]


def in_order(side: Side, paths: list[str], scripts: list[str], dialects: dict[str, str]) -> list[Part]:
    """A changelog that no other includes begins a history."""
    logs = side.read_each(
        paths, _Log, lambda path, text: _Log(read_changelog(path, text, dialects[path])), "Reading changelogs",
        lambda path: (dialects[path], path[-4:]),
    )  # fmt: skip
    known = sorted((*logs, *scripts))
    targets = {
        (path, one): _targets(path, one, known)
        for path, log in logs.items()
        for one in log.entries
        if isinstance(one, Include)
    }
    included = {target for found in targets.values() for target in found}
    parts: list[Part] = []
    seen: set[str] = set()

    def walk(path: str, root: str) -> Iterator[Part]:
        if path in seen:
            return
        seen.add(path)
        if path not in logs:
            yield Part(path, Step(root, ((len(parts),), path)))
        for entry in logs[path].entries if path in logs else ():
            if isinstance(entry, Changes):
                body = side.memo.store(encode(entry.statements))
                yield Part(path, Step(root, ((len(parts),), path)), body, outline(entry.statements))
                continue
            if not targets[path, entry] and not entry.folder:
                side.blind(
                    path, entry.line, f"`{entry.path}` is not in this repository, so what it changes is not known"
                )
            for target in targets[path, entry]:
                yield from walk(target, root)

    for root in sorted(logs, key=lambda path: (path in included, path)):
        for part in walk(
            root,
            root if logs[root].entries[1:] and any(path == root for path, _ in targets) else posixpath.dirname(root),
        ):
            parts.append(part)
    return parts


def _targets(path: str, include: Include, known: list[str]) -> list[str]:
    name = posixpath.normpath(re.sub(r"^classpath\*?:", "", include.path).strip("/"))
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
    end = "/" if include.folder else "\0"
    found = [one for one in known if f"{one}\0".startswith(beside + end)]
    if not include.relative:  # it starts from a root of the class path, and the nearest is meant
        roots = {one[: at + len(name)] for one in known if (at := f"/{one}\0".find(f"/{name}{end}")) >= 0}
        root = min(roots, key=lambda one: (-shared(one, path), one), default=beside)
        found = [one for one in known if f"{one}\0".startswith(root + end)]
    return [one for one in found if one != path]
