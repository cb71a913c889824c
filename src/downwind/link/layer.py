"""The definitions that can refer to one another: those of one dbt project, or of one service."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.definitions import GRAINS, Element, Metric, SavedQuery, SemanticModel, Spine
from downwind.link.units import Meaning
from downwind.model import query as q
from downwind.model.place import Place
from downwind.model.settings import mapping

T = TypeVar("T")
#: The kinds of asset, which also begin their names, so that a metric may be called as a table is.
METRIC_KIND, SEMANTIC_KIND = "metric", "semantic"
METRIC_TIME = "metric_time"
#: The one field of a metric.
VALUE = "value"
#: The schema under which a formula names a semantic model or a metric.
OWN = "dw__layer"
_KEYS = ("primary", "unique", "natural")
_TO_ONE = ("many_to_one", "belongs_to", "one_to_one", "has_one")
_FROM_ONE = ("one_to_many", "has_many", "one_to_one", "has_one")
# MetricFlow joins no further.
_MOST_HOPS = 2


class Defined(Struct, Generic[T], frozen=True):
    what: T
    at: Place
    owners: tuple[str, ...] = ()


class Problem(Struct, frozen=True, array_like=True):
    """Why a definition cannot be computed. `name` is what it refers to, and `detail` follows its own name."""

    at: Place
    name: str
    detail: str
    #: A sentence to follow it, that suggests the name that was meant.
    hint: str = ""


class Reach(Struct, frozen=True):
    """How a semantic model gets to a dimension or entity: each entity that it joins on, and the model joined."""

    hops: tuple[tuple[str, str], ...]
    model: str
    element: Element
    is_entity: bool = False


class Layer(Struct, eq=False):
    tool: str
    system: str
    dialect: str
    files: set[Place] = set()
    models: dict[str, Defined[SemanticModel]] = {}
    metrics: dict[str, Defined[Metric]] = {}
    queries: list[Defined[SavedQuery]] = []
    spines: list[Spine] = []
    #: The model of each measure.
    measures: dict[str, tuple[str, Element]] = {}
    #: Each name that is defined again: what it is, its name, and both places.
    twice: list[tuple[str, str, Place, Place]] = []
    #: Some file could not be read, so a name that is not here may still exist.
    incomplete: bool = False
    #: For each cube: the joins that its members need, the others, and what is wrong with it or with a measure.
    joined: dict[str, tuple[q.Source, ...]] = {}
    unused_joins: dict[str, list[q.Select]] = {}
    problems: dict[str, list[Problem]] = {}
    _reachable: dict[str, dict[str, Reach]] = {}

    def metric_id(self, name: str) -> str:
        return f"{self.system}:{METRIC_KIND}.{name}"

    def model_id(self, name: str) -> str:
        return f"{self.system}:{SEMANTIC_KIND}.{name}"

    def add_model(self, model: Defined[SemanticModel]) -> None:
        name = model.what.name
        if name in self.models:
            self.twice.append(("semantic model", name, self.models[name].at, model.at))
            return
        self.models[name] = model
        for measure in model.what.measures:
            if measure.name in self.measures:
                other, first = self.measures[measure.name]
                places = self.models[other].at.on(first.sql.line), model.at.on(measure.sql.line)
                self.twice.append(("measure", measure.name, *places))
            self.measures.setdefault(measure.name, (name, measure))

    def add_metric(self, metric: Defined[Metric]) -> None:
        """A metric that is written out takes the place of the one that `create_metric` implies."""
        name, known = metric.what.name, self.metrics.get(metric.what.name)
        if known is None or known.what.params.get("implied"):
            self.metrics[name] = metric
        elif not metric.what.params.get("implied"):
            self.twice.append(("metric", name, known.at, metric.at))

    def reachable(self, name: str) -> dict[str, Reach]:
        """What a measure of this model can be grouped or filtered by, under MetricFlow's names. Nearest first."""
        if name not in self._reachable:
            model, found = self.models[name].what, dict[str, Reach]()
            self._reachable[name] = found
            if self.tool == "cube":
                for cube, way in self.ways_from(name, to_one=True).items():
                    steps = tuple((join.name, far) for far, _, join in way)
                    found |= {
                        f"{cube}.{one.name}": Reach(steps, cube, one) for one in self.models[cube].what.dimensions
                    }
                return found
            found |= {one.name: Reach((), name, one, is_entity=True) for one in model.entities}
            for key in (model.primary_entity, *keys_of(model)):
                found |= self._offered(model, (key,), ()) if key else {}
            paths: list[tuple[SemanticModel, tuple[tuple[str, str], ...]]] = [(model, ())]
            for near, hops in paths:
                for entity in near.entities if len(hops) < _MOST_HOPS else ():
                    for far in (one.what for one in self.models.values() if entity.name in keys_of(one.what)):
                        is_new = far is not model and all(entity.name != key and far.name != to for key, to in hops)
                        if is_new and not (_has_history(near) and _has_history(far)):
                            path = (*hops, (entity.name, far.name))
                            paths.append((far, path))
                            for spelt, reach in self._offered(far, tuple(key for key, _ in path), path).items():
                                found.setdefault(spelt, reach)
        return self._reachable[name]

    def ways_from(self, cube: str, *, to_one: bool) -> dict[str, tuple[tuple[str, str, Element], ...]]:
        """The shortest way to each cube. A step is the cube that it leads to, and a join with the cube that has it.

        Cube may start a query from either end of a join. With `to_one`, only steps that find one row are taken.
        """
        joins = [
            (name, join) for name, one in self.models.items() for join in one.what.joins if join.name in self.models
        ]
        steps = [(name, join.name, name, join) for name, join in joins if not to_one or join.type in _TO_ONE]
        steps += [(join.name, name, name, join) for name, join in joins if not to_one or join.type in _FROM_ONE]
        ways: dict[str, tuple[tuple[str, str, Element], ...]] = {cube: ()}
        pending = [cube]
        for start in pending:
            for near, far, owner, join in steps:
                if near == start and far not in ways:
                    ways[far] = (*ways[near], (far, owner, join))
                    pending.append(far)
        return ways

    def _offered(
        self, model: SemanticModel, links: tuple[str, ...], hops: tuple[tuple[str, str], ...]
    ) -> dict[str, Reach]:
        reaches = [Reach(hops, model.name, one) for one in model.dimensions]
        reaches += [Reach(hops, model.name, one, is_entity=True) for one in model.entities if one.name not in links]
        return {"__".join((*links, reach.element.name)): reach for reach in reaches}

    def split_grain(self, name: str) -> tuple[str, str]:
        """`metric_time__month` as the dimension and the grain."""
        start, _, last = name.rpartition("__")
        is_grain = last in GRAINS or any(last in spine.custom for spine in self.spines)
        return (start, last) if start and is_grain else (name, "")


def own_name(system: str, name: str) -> tuple[str]:
    """What the catalog calls a metric or semantic model. No table can be called so."""
    return (f"{system} {name}",)


def namespace_of(system: str) -> str:
    return f"metrics of {system}"


def metric_meaning(system: str, name: str, required: bool) -> Meaning:
    return Meaning(own_name(system, f"{METRIC_KIND}.{name}"), f"{METRIC_KIND}.{name}", required)


def keys_of(model: SemanticModel) -> list[str]:
    """The entities by which another model may join this one."""
    return [entity.name for entity in model.entities if entity.type in _KEYS]


def _has_history(model: SemanticModel) -> bool:
    """Whether it has a row for each period in which an entity was valid. MetricFlow joins no two such models."""
    return any(mapping(one.params.get("type_params")).get("validity_params") for one in model.dimensions)


def time_of(model: SemanticModel, measure: Element) -> str:
    return str(measure.params.get("agg_time_dimension") or model.time).lower()


def measure_field(model: SemanticModel, measure: Element) -> str:
    """A measure may be called as a dimension is."""
    name = measure.name.rpartition(".")[2]
    return f"{name}_measure" if any(one.name == name for one in (*model.entities, *model.dimensions)) else name


def meta(metric: Metric, key: str) -> str:
    value = mapping(metric.config.get("meta")).get(key)
    return "" if value is None else str(value).strip()


def rewritten(node: Any, rewrite: Callable[[Any], Any]) -> Any:
    """A copy of a query or expression, in which `rewrite` has replaced each node for which it returns another."""
    if isinstance(node, tuple):
        return tuple(rewritten(item, rewrite) for item in node)
    if not isinstance(node, q.Node):
        return node
    if (other := rewrite(node)) is not None:
        return other
    return replace(node, **{name: rewritten(getattr(node, name), rewrite) for name in node.__struct_fields__})
