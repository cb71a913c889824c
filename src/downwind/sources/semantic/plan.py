"""Finds a side's semantic layers, inside dbt projects and outside them, and plans their units."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import replace

from downwind.contracts import ENDINGS
from downwind.link.definitions import Definitions, Metric, SavedQuery, SemanticModel
from downwind.link.layer import Defined, Layer
from downwind.link.plan import Plan
from downwind.model.dialects import DIALECTS
from downwind.model.settings import is_true, mapping, merged, owners_of
from downwind.sources.kinds import Kind
from downwind.sources.semantic.files import read_definitions
from downwind.sources.side import MetricHost, Side
from downwind.sources.stored import stored

T = TypeVar("T", Metric, SavedQuery, SemanticModel)
_YAML = (".yml", ".yaml")
_SUGGESTIVE = re.compile(r"metric|semantic|cube", re.IGNORECASE)


def _plan(side: Side) -> None:
    side.layers = stored(side, "semantic", list[Layer], _plan_layers, side.metric_hosts.version)[0]


def _plan_layers(side: Side) -> list[Layer]:
    side.layers = []
    for host in side.metric_hosts.make():
        _plan_hosted(side, host)
    _plan_loose(side)
    return side.layers


def _plan_hosted(side: Side, host: MetricHost) -> None:
    def read(_path: str, text: str) -> Definitions:
        return read_definitions(text, host.dialect, host.render)

    found: dict[str, Definitions] = {}
    quiet = replace(side, plan=Plan())  # the host reports most of the files that cannot be opened
    for tree, paths in host.files:
        found |= quiet.read_each(paths, Definitions, read, "Reading dbt metrics", lambda _: host.key, tree)
    said = {spot.at for spot in side.plan.blind_spots}
    side.plan.blind_spots += [spot for spot in quiet.plan.blind_spots if spot.at not in said]
    if found := {path: one for path, one in found.items() if one.tool}:
        from downwind.sources.semantic.units import plan_layer

        layer = _gathered(side, Layer("metricflow", host.system, host.dialect), found, host.settings, host.groups)
        schema = DIALECTS[host.dialect].default_schema
        plan_layer(side.plan, layer, (schema,) if schema else (), host.namespace)


def _plan_loose(side: Side) -> None:
    """The layers outside dbt projects."""
    found_yaml = side.unclaimed(side.tree.ending(_YAML, any_case=True))
    paths = [path for path in found_yaml if not path.endswith(ENDINGS) and not side.layout.why_skipped(path)]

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
    side: Side,
    layer: Layer,
    files: dict[str, Definitions],
    settings: Callable[[str, str, str], dict[str, Any]],
    groups: dict[str, tuple[str, ...]],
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


KIND = Kind(_plan, after=("dbt", "scripts"))
