"""What code says of a table beyond names and types: keys, references, limits, descriptions and dbt's tests.

An ORM's are on its fields. Those of SQL and dbt are read from their files as `import` reads them.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from downwind.contracts.model import Contract, Property, SchemaObject
from downwind.convert.imports import dbt, sql
from downwind.convert.imports.common import ImportedFile, keyed, unique_together
from downwind.link.graph import Graph
from downwind.model.assets import Asset, Field
from downwind.model.errors import DownwindError
from downwind.repo.tree import Tree
from downwind.sql.replay.migrations import is_down, migration_step

Reader = Callable[[ImportedFile], Contract]


def stated_of(graph: Graph, asset: Asset, root: Path | None, tree: Tree | None) -> Iterator[Contract]:
    """Each has one schema object. The first that states a thing is right about it."""
    yield Contract("", schema=(_of_models(graph, asset),))
    if root is None or tree is None or asset.at.foreign:
        return
    names = {one.rpartition(".")[2].lower() for one in (asset.name, *asset.aliases)}
    for read, source in _sources(graph, asset, names, root, tree):
        with suppress(DownwindError):  # `scan` reports a file that cannot be read
            contract = read(source)
            fitting = [one for one in contract.schema if one.name.lower() in names]
            exact = [one for one in fitting if one.asset_name.lower() == asset.name.lower()]
            if len(found := exact or fitting) == 1:
                slas = tuple(one for one in contract.slas if one.element.startswith(f"{found[0].name}."))
                yield replace(contract, schema=tuple(found), slas=slas)


def _sources(
    graph: Graph, asset: Asset, names: set[str], root: Path, tree: Tree
) -> Iterator[tuple[Reader, ImportedFile]]:
    def text(path: str) -> str:
        return "\n".join(tree.lines(path))

    if asset.built or (asset.aliases and not asset.defined):
        projects = [one.removesuffix("dbt_project.yml") for one in tree.ending("dbt_project.yml")]
        folder = max((one for one in projects if asset.at.path.startswith(one)), key=len, default="")
        named = re.compile(rf"""name:\s*["']?({"|".join(map(re.escape, names))})\b""", re.IGNORECASE)
        # A source may have the name of a model, and is described in the file that it stands in.
        for path in tree.ending((".yml", ".yaml")) if asset.built else [asset.at.path]:
            if path.startswith(folder) and named.search(body := text(path)):
                yield (dbt.read_models if asset.built else dbt.read), ImportedFile(root / path, body)
        return
    places = {
        asset.at.path,
        *(it.at.path for one in graph.touching(asset.id) if (it := graph.defined_by(one).get(asset.id))),
    }
    for path in sorted(one for one in places if one.lower().endswith((".sql", ".ddl")) and one in tree):
        step = migration_step(path)
        steps = {
            one: own
            for one in tree.ending(".sql")
            if step and (own := migration_step(one)) and own.folder == step.folder
        }
        paths = sorted((one for one in steps if not is_down(one, tree)), key=lambda one: steps[one].order) or [path]
        yield sql.read, ImportedFile(root / path, "\n;\n".join(map(text, paths)))


def _of_models(graph: Graph, asset: Asset) -> SchemaObject:
    properties = [
        Property(one.name, description=one.traits.description, unique=one.traits.unique, extra=_reference(graph, one))
        for one in asset.fields
    ]
    groups = dict.fromkeys(group for one in asset.fields for group in one.traits.unique_with)
    return SchemaObject(
        asset.name,
        properties=keyed(properties, [one.name for one in asset.fields if one.traits.key]),
        quality=tuple(unique_together(list(group)) for group in groups),
    )


def _reference(graph: Graph, field: Field) -> dict[str, object]:
    target = field.traits.refers
    if ":" in target:
        mapped = (one for unit in graph.summaries for one in graph.usage(unit).mapped if one.classes[:1] == (target,))
        other = next((graph.asset(one.ref.asset) for one in mapped), None)
        keys = [one.name for one in other.fields if one.traits.key] if other else []
        target = f"{other.name.rpartition('.')[2]}.{keys[0]}" if other and len(keys) == 1 else ""
    return {"relationships": [{"to": target}]} if re.fullmatch(r"\w+(\.\w+)+", target, re.ASCII) else {}
