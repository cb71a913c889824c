"""Turns cubes into semantic models and metrics: inherits members, and spells out what each one refers to."""

from typing import Any

from msgspec.structs import replace

from downwind.link.definitions import CUBE, MEMBER, Element, Input, Metric, SemanticModel, Sql
from downwind.link.layer import Defined, Layer, Problem, rewritten
from downwind.model import query as q
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.place import Place


def settle_cubes(layer: Layer) -> None:
    for name in list(layer.models):
        _inherit(layer, name, ())
    settled = {name: _Cube(layer, name) for name in layer.models}
    results = [cube.settle() for cube in settled.values()]
    for model, metrics in results:
        layer.models[model.name] = replace(layer.models[model.name], what=model)
        layer.measures |= {measure.name: (model.name, measure) for measure in model.measures}
        layer.metrics |= {metric.name: replace(layer.metrics[metric.name], what=metric) for metric in metrics}


def lookups(layer: Layer, cube: str, others: list[str]) -> tuple[q.Source, ...]:
    """A cube's rows, with the one row that each has in each of the `others`."""
    own, ways = _Cube(layer, cube, to_one=True), layer.ways_from(cube, to_one=True)
    if own.model.source is None:
        raise DownwindError(f"The rows of `{cube}` are not known. Correct its `sql` or `sql_table` at {own.at}.")
    for other in (other for other in others if other != cube):
        if other not in ways:
            raise DownwindError(f"A row of `{cube}` may have several in `{other}`. Only Cube plans such a query.")
        own._join(other, own.model.line)
    return (q.Source(own.model.source, cube), *own.joined.values())


def _measures(layer: Layer, cube: str) -> list[Defined[Metric]]:
    return [one for name, one in layer.metrics.items() if name.startswith(f"{cube}.")]


def _inherit(layer: Layer, name: str, below: tuple[str, ...]) -> None:
    defined = layer.models[name]
    child = defined.what
    if not child.extends:
        return
    if child.extends not in layer.models or child.extends in (name, *below):
        why = "extends it in turn" if child.extends in layer.models else "is not a cube"
        if child.extends in layer.models or not layer.incomplete:
            problem = Problem(defined.at, child.extends, f"extends `{child.extends}`, which {why}.")
            layer.problems.setdefault(name, []).append(problem)
        layer.models[name] = replace(defined, what=replace(child, extends=""))
        return
    _inherit(layer, child.extends, (*below, name))
    above = layer.models[child.extends]

    def moved(node: Any) -> Any:
        """A line is only of use in its own file."""
        if above.at.path == defined.at.path:
            return node
        return _on_line(node, child.line)

    def both(key: str) -> tuple[Element, ...]:
        inherited = (replace(one, sql=moved(one.sql)) for one in getattr(above.what, key))
        return tuple({one.name: one for one in (*inherited, *getattr(child, key))}.values())

    source = child.source or moved(above.what.source)
    model = replace(child, source=source, dimensions=both("dimensions"), joins=both("joins"), extends="")
    hierarchies = [name for one in (above.what, child) for name in one.config.get("hierarchies", ())]
    model = replace(model, config=child.config | {"hierarchies": hierarchies})
    layer.models[name] = replace(defined, what=model)
    for one in _measures(layer, child.extends):
        own = f"{name}.{one.what.name.partition('.')[2]}"
        filters = tuple(map(moved, one.what.filters))
        metric = replace(one.what, name=own, line=child.line, expr=moved(one.what.expr), filters=filters, tests=())
        layer.metrics.setdefault(own, Defined(metric, defined.at, defined.owners or one.owners))


def _on_line(node: Any, line: int) -> Any:
    if isinstance(node, tuple):
        return tuple(_on_line(item, line) for item in node)
    if not isinstance(node, q.Node | Sql):
        return node
    fields = node.__struct_fields__
    return replace(node, **{key: line if key == "line" else _on_line(getattr(node, key), line) for key in fields})


class _Cube:
    def __init__(self, layer: Layer, name: str, *, to_one: bool = False) -> None:
        self.layer = layer
        self.to_one = to_one
        self.name = name
        self.at: Place = layer.models[name].at
        self.model: SemanticModel = layer.models[name].what
        #: The cubes that its members read, in the order in which they are joined.
        self.joined: dict[str, q.Source] = {}
        self.measures: list[Element] = []
        #: Whose problems are being found: the cube's, or a measure's.
        self.subject = name

    def settle(self) -> tuple[SemanticModel, list[Metric]]:
        dimensions = tuple(
            replace(one, sql=replace(one.sql, value=self._dimension(self.name, one, ())))
            for one in self.model.dimensions
        )
        metrics = [self._metric(one.what) for one in _measures(self.layer, self.name)]
        self.subject, self.layer.joined[self.name] = self.name, tuple(self.joined.values())
        source = self._source(self.name, ())
        for join in [join for join in self.model.joins if join.name not in self.joined]:
            self.joined = {}
            if source and self._join(join.name, join.sql.line):
                sources = (q.Source(source, self.name), *self.joined.values())
                self.layer.unused_joins.setdefault(self.name, []).append(q.Select((), sources))
        return replace(self.model, source=source, dimensions=dimensions, measures=tuple(self.measures)), metrics

    def _problem(self, line: int, name: str, detail: str, hint: str = "", *, unknown: bool = True) -> q.Expr:
        if not (unknown and self.layer.incomplete):
            self.layer.problems.setdefault(self.subject, []).append(Problem(self.at.on(line), name, detail, hint))
        return q.Call(f"{q.HOLE} {name}")

    def _source(self, cube: str, seen: tuple[str, ...]) -> q.Table | q.Query | None:
        def other(node: Any) -> Any:
            if isinstance(node, q.Table) and node.parts[0] == CUBE:
                name = node.parts[-1][1:]
                source = self._source(name, (*seen, cube)) if name in self.layer.models and name not in seen else None
                return _on_line(source, node.line) or q.Table((q.hole(name),), node.line)
            return None

        found: q.Table | q.Query | None = rewritten(self.layer.models[cube].what.source, other)
        return found

    def _join(self, cube: str, line: int) -> bool:
        """Joins the cubes on the shortest way to `cube`."""
        if cube not in self.layer.models:
            self._problem(line, cube, f"uses `{cube}`, which is not a cube.", did_you_mean(cube, self.layer.models))
            return False
        ways = self.layer.ways_from(self.name, to_one=self.to_one)
        if cube not in ways:
            self._problem(line, cube, f"uses `{cube}`, to which no join leads from `{self.name}`.")
        for far, owner, join in ways.get(cube, ()):
            if far not in self.joined:
                at = join.sql.line if owner == self.name else line
                table = _on_line(self._source(far, ()), at) or q.Table((q.hole(far),), at)
                self.joined[far] = q.Source(table, far, join="left")
                test = self._value(owner, _on_line(join.sql.value, at), (), qualify=False)
                self.joined[far] = replace(self.joined[far], on=test)
        return cube in ways

    def _dimension(self, cube: str, element: Element, seen: tuple[str, ...]) -> q.Expr:
        name = f"{cube}.{element.name}"
        if name in seen:
            return self._problem(element.sql.line, name, f"has `{name}`, which is made from itself.", unknown=False)
        return self._value(cube, element.sql.value, (*seen, name))

    def _value(self, cube: str, value: q.Expr, seen: tuple[str, ...], *, qualify: bool = True) -> q.Expr:
        """An expression of `cube`, over the columns of tables that are named as their cubes."""

        def rewrite(node: Any) -> Any:
            if isinstance(node, q.Nested | q.Lambda) and qualify:
                return self._value(cube, node, seen, qualify=False)
            if isinstance(node, q.Table) and node.parts[0] == CUBE and node.parts[-1][1:] in self.layer.models:
                return _on_line(self._source(node.parts[-1][1:], ()), node.line)
            if not isinstance(node, q.Name):
                return None
            if node.parts[0] == MEMBER:
                return self._member(*self._meant(cube, node), node.line, seen)
            if node.parts[0] == CUBE:
                other = cube if node.parts[1] == "_cube" else node.parts[1][1:]
                found = other == self.name or self._join(other, node.line)
                return replace(node, parts=(other, *node.parts[2:])) if found else q.Call(q.HOLE)
            return replace(node, parts=(cube, *node.parts)) if qualify and len(node.parts) == 1 else node

        found: q.Expr = rewritten(value, rewrite)
        return found

    def _meant(self, cube: str, node: q.Name) -> tuple[str, str]:
        """The cube and member in a path, which may begin with joins and end in a granularity."""
        path = [part[1:] for part in node.parts[1:]]
        cubes = [index for index, part in enumerate(path[:-1]) if part == "cube" or part in self.layer.models]
        if cubes:
            return cube if path[cubes[-1]] == "cube" else path[cubes[-1]], path[cubes[-1] + 1]
        is_own = len(path) == 1 or any(one.name == path[0] for one in self.layer.models[cube].what.dimensions)
        return (cube, path[0]) if is_own else (path[-2], path[-1])

    def _member(self, cube: str, member: str, line: int, seen: tuple[str, ...]) -> q.Expr:
        measure = self.layer.metrics.get(f"{cube}.{member}")
        if measure and measure.what.expr and f"{cube}.{member}" not in seen:
            return self._sub_query(cube, measure.what, measure.what.expr, line, seen)
        if any(view.what.name == cube for view in self.layer.queries) or (
            cube != self.name and not self._join(cube, line)
        ):
            return q.Call(f"{q.HOLE} {cube}.{member}")
        dimensions = {one.name: one for one in self.layer.models[cube].what.dimensions}
        if member not in dimensions:
            known = [*dimensions, *(one.what.name.partition(".")[2] for one in _measures(self.layer, cube))]
            return self._problem(line, member, f"uses `{member}`, which `{cube}` lacks.", did_you_mean(member, known))
        found: q.Expr = _on_line(self._dimension(cube, dimensions[member], seen), line)
        return found

    def _sub_query(self, cube: str, measure: Metric, sql: Sql, line: int, seen: tuple[str, ...]) -> q.Expr:
        """A dimension that is a measure of another cube, for each row of this one."""
        outer, self.joined = self.joined, {}
        parts = [self._value(cube, one.value, (*seen, measure.name)) for one in (sql, *measure.filters)]
        if cube != self.name:
            self._join(cube, line)
        inner, self.joined = list(self.joined.values()), outer
        total = q.Item(q.Call(f"per-row {measure.params['agg']}", tuple(parts)), "total", line)
        sources = tuple(replace(one, on=None, join="inner") for one in inner)
        found: q.Expr = _on_line(q.Nested(q.Select((total,), sources, tuple(one.on for one in inner if one.on))), line)
        return found

    def _metric(self, metric: Metric) -> Metric:
        """Each aggregate in a measure becomes a measure of MetricFlow's kind, and each other measure an input."""
        assert metric.expr
        self.subject, line = metric.name, metric.expr.line
        inputs: list[Input] = []

        def measured(kind: str, value: q.Expr) -> q.Expr:
            value = self._value(self.name, value, ())
            if metric.filters:
                test = q.Call("and", tuple(self._value(self.name, one.value, ()) for one in metric.filters))
                value = q.Call("case", (test, value, q.Const("null")))
            name = metric.name + (f"_{len(inputs) + 1}" if inputs else "")
            self.measures.append(Element(name, kind, Sql("", line, value)))
            inputs.append(Input(name, line, True, f"input_{len(inputs)}"))
            return q.Name((inputs[-1].alias,), line)

        def rewrite(node: Any) -> Any:
            if isinstance(node, q.Name) and node.parts[0] == MEMBER:
                name = ".".join(self._meant(self.name, node))
                if name in self.layer.metrics:
                    inputs.append(Input(name, line, False, f"input_{len(inputs)}"))
                    return q.Name((inputs[-1].alias,), line)
            if isinstance(node, q.Over) and node.form == "filter" and isinstance(node.value, q.Call):
                return aggregate(node.value, node.by)
            if isinstance(node, q.Call) and "agg" in node.op.split():
                return aggregate(node, ())
            return measured("any", node) if isinstance(node, q.Name | q.Nested) else None

        def aggregate(call: q.Call, tests: tuple[q.Expr, ...]) -> q.Expr:
            kind, value = call.op.partition(" ")[0], call.args[0] if call.args else q.Star(line)
            if isinstance(value, q.Call) and value.op == "distinct" and len(value.args) == 1:
                kind, value = f"{kind}_distinct", value.args[0]
            value = q.Const("1", "integer") if isinstance(value, q.Star) else value
            value = q.Call("tuple", (value, *call.args[1:])) if call.args[1:] else value
            return measured(kind, q.Call("case", (tests[0], value, q.Const("null"))) if tests else value)

        kind, params = metric.params["agg"], {key: value for key, value in metric.params.items() if key != "agg"}
        if metric.type == "simple" and not self._uses_measures(metric.expr.value):
            value = measured(kind, metric.expr.value)
        else:
            value = rewritten(metric.expr.value, rewrite)
            params |= {"restaged": kind} if metric.type == "simple" else {}
        return replace(metric, inputs=tuple(inputs), expr=replace(metric.expr, value=value), filters=(), params=params)

    def _uses_measures(self, value: q.Expr) -> bool:
        names: list[q.Name] = []
        rewritten(value, lambda node: names.append(node) if isinstance(node, q.Name) else None)
        return any(".".join(self._meant(self.name, n)) in self.layer.metrics for n in names if n.parts[0] == MEMBER)
