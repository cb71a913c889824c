"""The tables in which a field goes by its own name, as the statements of a file call them."""

import re
from functools import cached_property, partial

from downwind.fix.readers.scopes import Has
from downwind.fix.readers.sql import Wanted
from downwind.fix.spelling import Renaming
from downwind.gate.successors import is_sent
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.results import Binding
from downwind.model.assets import asset_name
from downwind.model.place import Place


class Carriers:
    def __init__(self, before: Graph, after: Graph, renaming: Renaming, models: frozenset[str]) -> None:
        """`models` are the classes that its table is mapped to, by which an ORM's queries name the table."""
        self.before, self.after, self.renaming, self.models = before, after, renaming, models
        ref = renaming.ref
        #: The field, and where stars and copies take it.
        self.places = walks.carried(before, ref)
        if after.field(ref) is None:  # a view of PostgreSQL's keeps the name that its star once found
            self.places = [one for one in self.places if not (own := after.field(one)) or own.origin != "code"]
        self.is_key = "." in ref.field or is_sent(after, ref)

    def wanted(self, file: Place) -> Wanted:
        paths = frozenset(tuple(one.field.lower().split(".")) for one in self.places if "." in one.field)
        asset, field = self.after.asset(self.renaming.ref.asset), self.before.field(self.renaming.ref.parent)
        is_kept = (
            asset is not None and asset.kind in ("topic", "table") and asset.built in ("", "incremental", "snapshot")
        )
        falls_back = is_kept and not (field and field.type.kind == "struct")
        return Wanted(self.renaming, partial(self._has, file), paths, falls_back)

    @cached_property
    def _bindings(self) -> dict[Place, list[Binding]]:
        found: dict[Place, list[Binding]] = {}
        usages = {id(usage): usage for one in self.places for usage in self.after.usages(one.asset)}
        for binding in (one for usage in usages.values() for one in usage.bindings):
            found.setdefault(binding.at.on(1), []).append(binding)
        return found

    def _meant(self, file: Place, parts: tuple[str, ...]) -> set[str]:
        """The assets that a table's name may stand for. SQL that the linker has not read goes by the name alone."""
        bound = [one for one in self._bindings.get(file.on(1), ()) if _plain(one.written[-1]) == _plain(parts[-1])]
        if len({one.asset for one in bound}) > 1:
            schema = "".join(parts[-2:-1])
            bound = [
                one
                for one in bound
                if (own := "".join(one.written[-2:-1]).lower()).endswith(schema)
                and (schema or own in ("", "public", "main", "dbo", "dbt__ref__"))
            ]
        if bound:
            return {one.asset for one in bound}
        if parts[-1] in map(str.lower, self.models):
            return {self.renaming.ref.asset}
        named = {one for one in self.after.asset_ids if _last(one) == parts[-1]}
        return named & {one.asset for one in self.places} or named

    def _has(self, file: Place, parts: tuple[str, ...], name: str) -> Has:
        found = {self._in_asset(one, name) for one in self._meant(file, parts)}
        return found.pop() if len(found) == 1 else "maybe"

    def _in_asset(self, asset_id: str, name: str) -> Has:
        if any(one.asset == asset_id and one.field.lower().partition(".")[0] == name for one in self.places):
            return "ours"
        asset = self.after.asset(asset_id)
        if asset and any(one.name.lower() == name for one in asset.fields):
            return "own"
        return "no" if asset and not asset.open else "open"

    def in_project(self, folder: str, source: str, name: str) -> bool:
        """Whether a dbt model, or a table of a source, has the column by way of a star or as its own."""
        columns = {one.asset for one in self.places if "." not in one.field}
        own = (one for file, some in self._bindings.items() if file.path.startswith(folder) for one in some)
        if source:
            spelt = f"__{_plain(source)}", _plain(name)
            return any(
                one.asset in columns
                and _plain(one.written[0]).endswith(spelt[0])
                and _plain(one.written[-1]) == spelt[1]
                for one in own
            )
        assets = filter(None, map(self.after.asset, columns))
        return any(one.built and one.name.lower() == name.lower() and one.at.path.startswith(folder) for one in assets)

    def projects(self) -> set[Place]:
        """A file in each place where dbt may describe one of them."""
        read = {file for file, own in self._bindings.items() if any(one.written[0].startswith("dbt__") for one in own)}
        return read | {asset.at.on(1) for one in self.places if (asset := self.after.asset(one.asset)) and asset.built}


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name.lower())


def _last(asset_id: str) -> str:
    return asset_name(asset_id).rpartition(".")[2].lower()
