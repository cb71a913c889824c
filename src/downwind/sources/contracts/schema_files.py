"""Finds a side's JSON Schema, Avro and Protobuf files, and makes an asset of each kind of record in them."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from downwind.link.catalog import Asker
from downwind.link.linker import Linking
from downwind.link.results import Linked
from downwind.link.units import Unit
from downwind.model.assets import Asset
from downwind.model.memo import Memo, digest
from downwind.model.place import BlindSpot, Place
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree, Unavailable
from downwind.sources.side import Side

if TYPE_CHECKING:
    from downwind.schemas.library import Library
    from downwind.schemas.summary import SchemaSummary

_CERTAIN = (".proto", ".avsc", ".jsonschema")
_UNREAD = (".avdl", ".avpr")
# These describe settings or hold data, and no record that one team sends to another.
_OTHER_JSON = re.compile(
    r"(?:^|/)(?:(?:package|composer|[tj]sconfig|npm-shrinkwrap)[^/]*\.json$|values\.schema\.json$|\.\w"
    r"|(?:locales?|i18n|translations|target)/|(?:generators|executors|schematics|builders)/.*schema\.json$)"
)
_ENDINGS = (*_CERTAIN, ".json", ".yaml", ".yml")
_LARGEST_GUESS = 2**20


def may_be_schema(path: str) -> bool:
    name = path.lower()
    if name.endswith((".yaml", ".yml")):
        # `schema.yml` is dbt's.
        return "schema" in name.removesuffix("/schema.yml") and ".odcs." not in name and not _OTHER_JSON.search(name)
    return name.endswith(_CERTAIN) or (name.endswith(".json") and not _OTHER_JSON.search(name))


def plan_schemas(side: Side) -> None:
    """Add a unit for each schema file to `side.plan`. They claim no name, so that no SQL takes one for a table."""
    if side.foreign or side.published:
        return  # only their own repository's check compares them
    for path in side.tree.ending(_UNREAD):
        if not side.layout.why_skipped(path):
            side.blind(path, 1, "Avro IDL and protocols are not read; commit the .avsc files that are made from it")
    if not any(map(may_be_schema, side.tree.ending(_ENDINGS, any_case=True))):
        return
    unread: dict[str, str] = {}
    library = schema_library(side.tree, side.layout, side.memo, unread)
    for path, reason in unread.items():
        side.blind(path, 1, reason)
    side.plan.provide("schemas", library)
    for path in library.own:
        ids = [library.asset_id(path, name) for name in library.subjects(path)]
        content = digest(ids, _contents(library, side.tree, path))
        side.plan.add(Unit.of(Asker("schema", path), _link, side.place(path), content))


def _contents(library: "Library", tree: Tree, path: str) -> list[tuple[str, str]]:
    """All that a schema is made of."""
    return [(one, tree.digest(one)) for one in (path, *library.needed_by(path))]


def schema_library(tree: Tree, layout: Layout, memo: Memo, unread: dict[str, str] | None = None) -> "Library":
    """`unread` takes the schema files that cannot be opened, with the reason."""
    from downwind.schemas.library import Library

    paths = [
        path for path in tree.ending(_ENDINGS, any_case=True) if may_be_schema(path) and not layout.why_skipped(path)
    ]
    paths = [path for path in paths if _is_likely(path) or _is_small(tree, path)]
    summaries = _Summaries(tree, memo)
    summaries.prepare(paths)
    own = [path for path in paths if path in summaries and summaries[path].is_schema]
    if unread is not None:
        unread |= {path: reason for path, reason in summaries.unread.items() if _is_likely(path)}
    imported = tree.ending(".proto") + paths
    return Library(summaries, tree.text, own, imported)


def _is_likely(path: str) -> bool:
    return path.lower().endswith(_CERTAIN) or "schema" in path.lower()


def _is_small(tree: Tree, path: str) -> bool:
    """The working tree's size serves both sides, so that big data files are never opened."""
    try:
        return os.path.getsize(tree.root / path) <= _LARGEST_GUESS
    except OSError:
        return True


class _Summaries(Mapping[str, "SchemaSummary"]):
    """Taken on demand, since a schema may refer to any file, vendored or not."""

    def __init__(self, tree: Tree, memo: Memo) -> None:
        self.tree = tree
        self.memo = memo
        self.unread: dict[str, str] = {}
        self._found: dict[str, SchemaSummary] = {}

    def prepare(self, paths: list[str]) -> None:
        from downwind.schemas.summary import SchemaSummary, summarise

        todo = {}
        for path in paths:
            try:
                key = digest("schema summary", path, self.tree.digest(path))
            except Unavailable as error:
                self.unread[path] = str(error)
                continue
            if known := self.memo.recall(key, SchemaSummary):
                self._found[path] = known
            else:
                todo[path] = key
        self.tree.prefetch(todo)
        for path, key in todo.items():
            try:
                self._found[path] = summarise(self.tree.text(path), path)
                self.memo.remember(key, self._found[path])
            except Unavailable as error:
                self.unread[path] = str(error)

    def __getitem__(self, path: str) -> "SchemaSummary":
        if path not in self._found and path not in self.unread and path in self.tree:
            self.prepare([path])
        return self._found[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


def _link(linking: Linking, at: Place, _content: str) -> Linked:
    from downwind.schemas.findings import stated_mode
    from downwind.schemas.library import Library
    from downwind.schemas.outline import fields
    from downwind.schemas.result import SchemaError

    library = linking.provider("schemas", Library)
    try:
        stated_mode(library.text(at.path))
        schema = library.load(at.path)
    except SchemaError as error:
        return Linked(blind_spots=[BlindSpot(at.on(error.line), str(error))])
    linked = Linked()
    for name, subject in schema.subjects().items():
        root, asset_id = subject.outline(), library.asset_id(at.path, name)
        linked.assets.append(Asset(asset_id, "schema", at.on(root.line), fields(root, at.repo)))
    for name in schema.missing:
        reason = f"`{name}` is in no file of this repository and is never fetched, so a change to it is not seen"
        line = next((n for n, text in enumerate(library.text(at.path).split("\n"), 1) if name in text), 1)
        linked.blind_spots.append(BlindSpot(at.on(line), reason))
    return linked
