"""Reads OpenLineage events, and adds up those of one run."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from downwind.model.assets import Use
from downwind.model.dialects import dialect_named
from downwind.model.formats.evidence import Event, Facet, Link, Node, Told
from downwind.model.memo import encode
from downwind.model.settings import entries, mapping
from downwind.sources.runtime.literals import without_literals
from downwind.sources.runtime.records import moment

#: Of events with the same time, which comes later.
TYPES = ("START", "RUNNING", "OTHER", "", "ABORT", "FAIL", "COMPLETE")
_USES: dict[str, Use] = {"JOIN": "join", "GROUP_BY": "group", "SORT": "sort", "WINDOW": "window"}
_DEEPEST = 12


class NoEvent(ValueError):
    """The message says what it lacks."""


def is_event(data: dict[str, Any]) -> bool:
    return "eventTime" in data or "schemaURL" in data or ("job" in data and "run" in data)


def read_event(data: object) -> Event:
    """Raises NoEvent. What we do not use may be anything."""
    if not isinstance(data, dict):
        raise NoEvent("it is not a JSON object")
    at = moment(data["eventTime"]) if isinstance(data.get("eventTime"), str) else None
    if at is None:
        raise NoEvent("it has no `eventTime` that is a time")
    kind = str(data.get("eventType") or "").upper()
    if kind not in TYPES:
        raise NoEvent(f"its `eventType` is none of {', '.join(filter(None, TYPES))}")
    if data.get("job") is None and data.get("dataset") is not None:
        node = _node(data["dataset"], "`dataset`")
        return Event(node, "", "", at, Told((), (node,), tuple(_dataset_facets(node, data["dataset"], node, True))))
    job = _node(data.get("job"), "`job`", is_job=True)
    run = mapping(data.get("run")).get("runId")
    if data.get("run") is not None and not (isinstance(run, str) and run):
        raise NoEvent("its `run` has no `runId`")
    sides: list[dict[Node, dict[str, Any]]] = []
    for side in ("inputs", "outputs"):
        if not isinstance(data.get(side) or [], list):
            raise NoEvent(f"its `{side}` is not a list")
        sides.append({_node(one, f"dataset in `{side}`"): one for one in data.get(side) or ()})
    sides[1] = {node: one for node, one in sides[1].items() if not _is_dropped(one)}
    facets = list(_job_facets(job, mapping(data["job"].get("facets")), [*sides[0], *sides[1]]))
    for is_output, datasets in enumerate(sides):
        facets += (
            facet for node, one in datasets.items() for facet in _dataset_facets(node, one, job, bool(is_output))
        )
    # Checks need no names of their own, and one that fails must not hide behind another that passes.
    assertions: dict[tuple[Node, str, str], bool] = {}
    for node, one in (pair for datasets in sides for pair in datasets.items()):
        for name, column, passed in _assertions(one):
            assertions[node, name, column] = passed and assertions.get((node, name, column), True)
    if assertions and not sides[1] and all(facet.kind != "lineage" for facet in facets):
        facets.append(Facet(job, "lineage"))  # a test goes with its table, and is no reader of it
    told = Told(tuple(sorted(sides[0])), tuple(sorted(sides[1])), tuple(facets))
    return Event(job, str(run or "").lower(), kind, at, told, tuple((*key, ok) for key, ok in assertions.items()))


def _text(value: object) -> str:
    """JSON can hold half a character, which nothing else can."""
    return "" if value is None else re.sub("[\0\ud800-\udfff]", "\ufffd", str(value))


def _node(data: object, what: str, *, is_job: bool = False) -> Node:
    namespace, name = mapping(data).get("namespace"), mapping(data).get("name")
    if not (isinstance(namespace, str) and isinstance(name, str) and name):
        raise NoEvent(f"it has no {what} with a `namespace` and a `name`")
    return Node(_text(re.sub(r"(?<=://)[^/:@]*:[^/]*@|\?.*", "", namespace)), _text(name), is_job)


def _end(data: dict[str, Any], job: Node) -> Node:
    """One end of a link. A job with no name is the event's own."""
    is_job = str(data.get("type")).upper() == "JOB"
    return job if is_job and not data.get("name") else _node(data, "end of its lineage", is_job=is_job)


def _sent(facets: dict[str, Any], about: Node, kind: Any, **parts: Any) -> Iterator[Facet]:
    if isinstance(facets.get(kind), dict):
        yield Facet(about, kind, deleted=True) if facets[kind].get("_deleted") is True else Facet(about, kind, **parts)


def _owners(facets: dict[str, Any]) -> tuple[str, ...]:
    owners = entries(mapping(facets.get("ownership")).get("owners"))
    return tuple(_text(one["name"]) for one in owners if one.get("name"))


def _job_facets(job: Node, facets: dict[str, Any], datasets: list[Node]) -> Iterator[Facet]:
    yield from _sent(facets, job, "ownership", words=_owners(facets))
    listed = entries(mapping(facets.get("lineage")).get("entries"))
    ends = tuple(_end(entry, job) for entry in listed)
    links = (
        link for entry, end in zip(listed, ends, strict=True) for link in _links(entry, end, job, "inputs", "inputs")
    )
    yield from _sent(facets, job, "lineage", links=tuple(links), nodes=ends)
    sql = mapping(facets.get("sql"))
    engines = (str(sql.get("dialect")), *(node.namespace.partition(":")[0] for node in datasets))
    if dialect := next(filter(None, map(dialect_named, engines)), None):
        yield from _sent(facets, job, "sql", words=(without_literals(_text(sql.get("query")), dialect), dialect))


def _dataset_facets(node: Node, data: dict[str, Any], job: Node, is_output: bool) -> Iterator[Facet]:
    facets = mapping(data.get("facets"))
    yield from _sent(facets, node, "schema", columns=tuple(_columns(mapping(facets.get("schema")), "", 0)))
    yield from _sent(facets, node, "ownership", words=_owners(facets))
    others = entries(mapping(facets.get("symlinks")).get("identifiers"))
    tables = [_node(one, "symlink") for one in others if str(one.get("type")).upper() != "LOCATION"]
    yield from _sent(facets, node, "symlinks", nodes=tuple(tables))
    if is_output:
        for kind, keys in (("columnLineage", ("dataset", "inputFields")), ("lineage", ("inputs", "inputs"))):
            yield from _sent(facets, node, kind, links=tuple(_links(mapping(facets.get(kind)), node, job, *keys)))


def _columns(holder: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for one in entries(holder.get("fields")) if depth < _DEEPEST else ():
        name, kind = _text(one.get("name")), _text(one.get("type"))
        if name == "_element" and prefix:  # arrays are transparent in our paths
            yield from _columns(one, prefix, depth + 1)
        elif name:
            yield prefix + name, kind
            yield from () if kind.startswith(("map", "union")) else _columns(one, f"{prefix}{name}.", depth + 1)


def _links(holder: dict[str, Any], target: Node, job: Node, whole: str, each: str) -> Iterator[Link]:
    """`whole` and `each` are the keys of the inputs of all rows, and of one field."""
    fields = [(_text(name), mapping(one)) for name, one in mapping(holder.get("fields")).items()]
    for name, told in (("", {each: holder.get(whole)}), *fields):
        for one in entries(told.get(each)):
            source, field = _end(one, job), _text(one.get("field"))
            # A field that feeds a dataset as a whole decides its rows.
            is_wide = not name and (whole == "dataset" or (field and not target.is_job))
            usual = {"type": "INDIRECT" if is_wide else "DIRECT"}
            for step in entries(one.get("transformations")) or [usual]:
                subtype = str(step.get("subtype")).upper()
                if str(step.get("type")).upper() == "INDIRECT":
                    # Spark repeats under each field what decides all rows.
                    own = name if subtype in ("WINDOW", "CONDITIONAL") else ""
                    yield Link(source, field, target, own, _USES.get(subtype, "filter"))
                else:
                    masked = step.get("masking") is True or told.get("transformationType") == "MASKED"
                    through = () if not masked else ("count",) if subtype == "AGGREGATION" else ("masked",)
                    yield Link(source, field, target, name, "value", subtype == "IDENTITY" and not masked, through)


def _is_dropped(data: dict[str, Any]) -> bool:
    """A job that drops a table lists it as an output, and does not make it."""
    change = mapping(mapping(data.get("facets")).get("lifecycleStateChange")).get("lifecycleStateChange")
    return change == "DROP"


def _assertions(data: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    for holder in ("inputFacets", "facets"):
        for one in entries(mapping(mapping(data.get(holder)).get("dataQualityAssertions")).get("assertions")):
            if isinstance(one.get("success"), bool):
                passed = one["success"] or str(one.get("severity")).lower().startswith("warn")
                yield _text(one.get("name") or one.get("assertion")), _text(one.get("column")), passed


def in_order(events: Iterable[Event]) -> list[Event]:
    """The same order, however they arrived."""
    return sorted(events, key=lambda one: (one.at, TYPES.index(one.type), one.run, encode(one.told)))


def added_up(events: Iterable[Event]) -> Told:
    """What the events of one run say together."""
    ordered = in_order(events)
    facets = {(facet.about, facet.kind): facet for event in ordered for facet in event.told.facets}
    return Told(
        tuple(sorted({node for event in ordered for node in event.told.inputs})),
        tuple(sorted({node for event in ordered for node in event.told.outputs})),
        tuple(facets[key] for key in sorted(facets)),
    )


def links_of(job: Node, told: Told) -> list[Link]:
    """A run's lineage. `lineage` outranks `columnLineage`, and only without either does each input feed an output."""
    facets = [facet for facet in told.facets if not facet.deleted]
    stated = [facet for facet in facets if facet.kind == "lineage"]
    links = [link for facet in stated for link in facet.links]
    exact = {node for facet in stated for node in (facet.about, *facet.nodes)}
    links += (link for one in facets if one.kind == "columnLineage" and one.about not in exact for link in one.links)
    for output in told.outputs or [job] * (not links):
        if output not in exact and job not in exact:
            sources = {link.source for link in links if link.target == output}
            # A table that the facet leaves out still decides the rows, in a way that we cannot see.
            links += (
                Link(one, "", output, "", "filter" if sources else "value") for one in told.inputs if one not in sources
            )
            links += [Link(job, "", output, "")] * (job.is_job and not told.inputs and not sources and output != job)
    return list(dict.fromkeys(link for link in links if (link.source, link.field) != (link.target, link.target_field)))
