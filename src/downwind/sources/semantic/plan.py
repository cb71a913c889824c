"""Finds a side's semantic layers, inside dbt projects and outside them, and plans their units."""

import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from msgspec.structs import replace

from downwind.contracts import ENDINGS
from downwind.link.definitions import Definitions, Metric, SavedQuery, SemanticModel
from downwind.link.layer import Defined, Layer
from downwind.link.plan import Plan
from downwind.model.dialects import DIALECTS
from downwind.sources.dbt.packages import Package, visible
from downwind.sources.dbt.reading.project import Project
from downwind.sources.dbt.reading.properties import owners_of
from downwind.sources.dbt.reading.settings import configured, is_true, mapping, merged
from downwind.sources.semantic.files import read_definitions
from downwind.sources.side import Side

T = TypeVar("T", Metric, SavedQuery, SemanticModel)
#: The settings that a project gives a definition: from its kind, its file and its name.
Settings = Callable[[str, str, str], dict[str, Any]]
_YAML = (".yml", ".yaml")
_SUGGESTIVE = re.compile(r"metric|semantic|cube", re.IGNORECASE)


def dbt_layer(
    side: Side, project: Project, packages: list[Package], groups: dict[str, tuple[str, ...]]
) -> Layer | None:
    """The definitions of a root project and of the packages that come after it."""
    root = packages[0]
    bare = project.bare()

    def render(text: str) -> str:
        if "{" not in text:
            return text
        from downwind.sources.dbt.rendering.render import rendered_values

        return str(rendered_values(bare, [{"value": text}])[0]["value"])

    found: dict[str, Definitions] = {}
    homes: dict[str, tuple[Package, str]] = {}
    quiet, key = replace(side, plan=Plan()), bare.key  # dbt's reader reports the files that cannot be opened
    for package in packages:
        paths = {path: start for path, start in visible(side, package, "model").items() if path.endswith(_YAML)}
        homes |= {path: (package, start) for path, start in paths.items()}
        found |= quiet.read_each(
            list(paths),
            Definitions,
            lambda _, text: read_definitions(text, project.dialect, render),
            "Reading dbt metrics",
            lambda _: key,
            package.tree,
        )
    said = {spot.at for spot in side.plan.blind_spots}
    side.plan.blind_spots += [spot for spot in quiet.plan.blind_spots if spot.at not in said]

    def settings(kind: str, path: str, name: str) -> dict[str, Any]:
        package, start = homes[path]
        fqn = [package.name, *path[len(start) :].split("/")[:-1], name]
        given = merged(*(configured(one.settings.configs.get(kind, {}), fqn) for one in (package, root)))
        return given | {"enabled": render(str(given.get("enabled", True)))}

    found = {path: one for path, one in found.items() if one.tool}
    return (
        _gathered(side, Layer("metricflow", root.system, project.dialect), found, settings, groups) if found else None
    )


def plan_semantic(side: Side, taken: Collection[str]) -> None:
    """The layers outside dbt projects. `taken` are the files that another reader has read."""
    paths = [
        path
        for path in side.tree.paths
        if path.lower().endswith(_YAML)
        and path not in taken
        and not path.endswith(ENDINGS)
        and not side.layout.why_skipped(path)
    ]

    def dialect(path: str) -> str:
        declared = side.layout.declared(path)
        return (declared and declared.dialect) or side.config.dialect or side.guesses.get("dbt") or "postgres"

    quiet = replace(side, plan=Plan())
    found = quiet.read_each(
        paths, Definitions, lambda path, text: read_definitions(text, dialect(path)), "Looking for metrics", dialect
    )
    # A lock file that is too large to read hides no metric.
    side.plan.blind_spots += [spot for spot in quiet.plan.blind_spots if _SUGGESTIVE.search(spot.at.path)]
    groups: dict[tuple[str, str], dict[str, Definitions]] = {}
    for path, definitions in found.items():
        if definitions.tool:
            groups.setdefault((definitions.tool, side.layout.system(path)), {})[path] = definitions
    for (tool, system), files in groups.items():
        from downwind.sources.semantic.cubes import settle_cubes
        from downwind.sources.semantic.units import plan_layer

        first = next(iter(files))
        # Its ids must differ from those of another layer in the same service.
        name = f"{system}/{tool}" if any(layer.system == system for layer in side.layers) else system
        layer = _gathered(side, Layer(tool, name, dialect(first)), files, lambda *_: {}, {})
        if tool == "cube":
            settle_cubes(layer)
        declared = side.layout.declared(first)
        schema = (declared and declared.default_schema) or DIALECTS[layer.dialect].default_schema
        plan_layer(side.plan, layer, (schema,) if schema else ())


def _gathered(
    side: Side, layer: Layer, files: dict[str, Definitions], settings: Settings, groups: dict[str, tuple[str, ...]]
) -> Layer:
    def enabled(kind: str, path: str, entries: list[T]) -> list[Defined[T]]:
        found = []
        for entry in entries:
            config: dict[str, Any] = merged(settings(kind, path, entry.name), entry.config)
            meta: dict[str, Any] = mapping(config.get("meta"))
            owners = (*groups.get(str(config.get("group")), ()), *owners_of(meta.get("owner") or meta.get("owners")))
            if is_true(config.get("enabled", True)):
                found.append(Defined(replace(entry, config=config), side.place(path, entry.line), owners))
        return found

    for path, definitions in files.items():
        layer.files.add(side.place(path))
        layer.incomplete |= definitions.unread
        for line, reason in definitions.gaps:
            side.blind(path, line, reason)
        for model in enabled("semantic model", path, definitions.models):
            layer.add_model(model)
        for metric in enabled("metric", path, definitions.metrics):
            layer.add_metric(metric)
        layer.queries += enabled("saved query", path, definitions.queries)
        layer.spines += definitions.spines
    side.layers.append(layer)
    return layer
