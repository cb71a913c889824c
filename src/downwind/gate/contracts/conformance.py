"""Where a producer's code does not write what is expected of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from downwind.contracts.lower import promised_type
from downwind.contracts.model import Cover
from downwind.gate.contracts import constants
from downwind.link.graph import Graph
from downwind.link.results import Write
from downwind.model.assets import Asset, Field, Logic, Ref, walk_fields
from downwind.model.findings import Level
from downwind.model.place import Place
from downwind.model.types import STRUCT, Type, sql_type
from downwind.sources.contracts.units import named

_DEEPEST = 12
_LOGICAL = ("string", "number", "object", "timestamp", "date")
# JSON has none of these, so they travel as text.
_AS_TEXT = ("text", "uuid", "date", "time", "timestamp", "timestamptz", "interval", "binary")


@dataclass(frozen=True, slots=True)
class Expected:
    path: str
    type: Type
    required: bool


@dataclass(frozen=True, slots=True)
class Violation:
    #: `missing`, `type`, `null`, `value`, `undeclared` or `reserved`.
    kind: str
    path: str
    at: Place
    #: Follows the field's name in a sentence.
    what: str
    level: Level = "error"
    #: What we inferred may be too wide, so it only counts where a change to the code brought it about.
    doubtful: bool = False
    #: The name that a missing field seems to have now.
    heir: str = ""


@dataclass(slots=True)
class Conformance:
    violations: list[Violation] = field(default_factory=list)
    #: The paths that the code could be seen to write, and those of which nothing can be seen.
    seen: set[str] = field(default_factory=set)
    unseen: list[str] = field(default_factory=list)

    @property
    def sure(self) -> set[tuple[str, str]]:
        return {(one.kind, one.path) for one in self.violations if not one.doubtful}

    def counts(self) -> Counter[tuple[str, str]]:
        return Counter((one.kind, one.path) for one in self.violations)


def against_contract(graph: Graph, cover: Cover, asset_id: str) -> Conformance:
    topic = asset_id.startswith("kafka:")
    expected = [
        Expected(path, promised_type(one, on_wire=topic or "." in path), not one.nullable)
        for path, one in cover.object.fields.items()
    ]
    sent = _of_its_event(cover, graph.writes(asset_id))
    outcome = conform(graph, asset_id, expected, sent)
    outcome.violations += _surplus(cover, written(graph, asset_id, sent))
    outcome.violations += _too_long(cover, graph.asset(asset_id))
    refused = constants.refused(cover, graph.asset(asset_id), sent)
    outcome.violations += (Violation("value", *one, doubtful=True) for one in refused)
    return outcome


def _too_long(cover: Cover, asset: Asset | None) -> Iterator[Violation]:
    """Columns with room for more than `maxLength`. Code may keep to it all the same, so only a change counts."""
    for path, one in cover.object.fields.items():
        most, (_, column) = one.options.get("maxLength"), _definition(asset, path)
        if isinstance(most, int) and column and column.type.kind == "text" and not column.logic:
            size = column.type.size
            if size is None or size > most:
                what = f"is {column.type}, which holds more than its `maxLength` of {most}"
                yield Violation("type", path, column.altered_at or column.at, what, "warning", doubtful=True)


def _of_its_event(cover: Cover, sent: list[Write]) -> list[Write]:
    """Where a topic carries several types of event, an object picks some by its name or by a property's values."""
    listed = (value for one in cover.object.properties for value in one.values)
    names = {_plain(str(name)) for name in (cover.object.name, *listed)}
    events = {write.event for write in sent if write.event and _plain(write.event) in names}
    return [write for write in sent if write.event in events] if events else sent


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def conform(graph: Graph, asset_id: str, expected: Iterable[Expected], among: list[Write] | None = None) -> Conformance:
    """`among` are the writes that count, if not all do."""
    asset, outcome = graph.asset(asset_id), Conformance()
    by_path: dict[str, list[Write]] = {}
    for write in graph.writes(asset_id) if among is None else among:
        by_path.setdefault(write.ref.field, []).append(write)
    absent: set[str] = set()
    for one in expected:
        ref = Ref(asset_id, one.path)
        if ref.parent.field in absent:
            absent.add(one.path)
            continue
        holder, defined = _definition(asset, one.path)
        sent = by_path.get(one.path, [])
        built = [write for write in by_path.get(ref.parent.field, []) if write.built and not write.open]
        if defined:
            found = list(_in_definition(graph, one, defined))
        elif holder and (not holder.open or (asset and one.path in asset.lacks)) and not (asset and asset.unread):
            found = [Violation("missing", one.path, holder.at, "is not there")]
        elif sent or built:
            all_seen = len(built) == len(by_path.get(ref.parent.field, ()))
            found = list(
                _in_writes(graph, one, sent, built, all_seen, on_wire=asset_id.startswith("kafka:") or "." in one.path)
            )
        else:
            found = []
            outcome.unseen.append(one.path)
        outcome.violations += found
        (outcome.seen if defined or sent else absent).add(one.path)
    return outcome


def _definition(asset: Asset | None, path: str) -> tuple[Asset | Field | None, Field | None]:
    """What the path lies in, and the field itself, as far as code defines them."""
    holder: Asset | Field | None = asset
    *parents, leaf = path.split(".")
    for name in parents:
        holder = named(holder.fields, name) if holder else None
    found = named(holder.fields, leaf) if holder else None
    return holder, found if found and found.origin == "code" else None


def _in_definition(graph: Graph, one: Expected, defined: Field) -> Iterator[Violation]:
    at, derived = defined.altered_at or defined.at, defined.logic is not None
    yield from _retyped(one, defined.type, at, on_wire="." in one.path, stored=not derived)
    if one.required and _may_be_null(graph, defined.nullable, defined.logic):
        yield Violation("null", one.path, at, "may be null", doubtful=derived or "." in one.path)


def _in_writes(
    graph: Graph, one: Expected, sent: list[Write], built: list[Write], all_seen: bool, *, on_wire: bool
) -> Iterator[Violation]:
    for write in sent:
        is_message = (asset := graph.asset(write.ref.asset)) is not None and asset.kind == "topic"
        # A list of objects is built too.
        is_object = is_message and write.built and write.type.kind == "json" and one.type.kind != "array"
        yield from _retyped(one, STRUCT if is_object else write.type, write.at, on_wire=on_wire, stored=False)
        if one.required and is_message and write.nullable:
            yield Violation("null", one.path, write.at, "may be null or left out")
        elif one.required and _may_be_null(graph, write.nullable, write.logic):
            stated = write.type.known and not (write.logic and write.logic.inputs)
            yield Violation("null", one.path, write.at, "may be null", doubtful=not stated)
    sends = Counter(write.writer for write in sent)
    for writer, count in Counter(write.writer for write in built).items() if one.required else ():
        if sends[writer] < count:
            at = min(write.at for write in built if write.writer == writer)
            # A table that we have no DDL for may fill the column itself.
            yield Violation("missing", one.path, at, "is not written", doubtful=not on_wire)
    if not one.required and not sent and all_seen:
        yield Violation("missing", one.path, min(write.at for write in built), "is not written", "warning", not on_wire)


def _may_be_null(graph: Graph, nullable: bool, logic: Logic | None, depth: int = 0) -> bool:
    """The graph calls a computed value nullable whenever it is unsure. Here the null must come from somewhere."""
    if not nullable or logic is None or not logic.inputs or depth > _DEEPEST:
        return nullable
    inputs = [field for ref in logic.inputs if (field := graph.field(ref))]
    if not logic.form and not (inputs and inputs[0].nullable):  # an outer join, or a source that we cannot see
        return True
    return any(_may_be_null(graph, field.nullable, field.logic, depth + 1) for field in inputs)


def _retyped(one: Expected, actual: Type, at: Place, *, on_wire: bool, stored: bool) -> Iterator[Violation]:
    fit = _fit(one.type, actual, on_wire)
    if fit != "fits":
        level: Level = "warning" if fit == "longer" else "error"
        doubtful = fit == "finer" or (fit != "other" and not stored)
        yield Violation("type", one.path, at, f"is {actual}, not {one.type}", level, doubtful)


def _fit(promised: Type, actual: Type, on_wire: bool) -> str:
    """`fits`, or how not: `other` kind, `wider` number, `longer` text, or a time where a date was said, `finer`."""
    if promised.kind == actual.kind and promised.family == "moment":
        return "fits"
    # Both are read by their spelling, since the contract does not say which dialect it means.
    actual = spelt if (spelt := sql_type(actual.text)).kind in (actual.kind, "timestamp") and not on_wire else actual
    kinds = promised.kind, actual.kind
    if "unknown" in kinds or "json" in kinds or set(kinds) == {"struct", "map"} or promised.text == actual.text:
        return "fits"
    if kinds == ("array", "array"):
        return _fit(promised.element, actual.element, on_wire) if promised.element and actual.element else "fits"
    if on_wire and "text" in kinds and (set(kinds) <= set(_AS_TEXT) or kinds == ("text", "decimal")):
        return "fits"
    if kinds == ("text", "uuid") or (promised.text, actual.kind) == ("string", "binary"):
        return "fits"
    if kinds == ("boolean", "integer") and actual.size == 8:  # as MySQL stores it
        return "fits"
    if promised.family != actual.family:
        return "other"
    if promised.family == "moment":
        same = promised.kind == actual.kind or (promised.text in _LOGICAL and "date" not in kinds)
        return "fits" if same else "finer" if promised.text == "date" or on_wire else "wider"
    if promised.family == "number" and promised.text != "number":
        if actual.kind == "float" != promised.kind or (kinds == ("integer", "decimal") and actual.scale != 0):
            return "other"
        return (
            "fits"
            if promised.size is None or kinds == ("integer", "decimal") or on_wire or promised.holds(actual)
            else "wider"
        )
    return "longer" if promised.kind == "text" and not on_wire and not promised.holds(actual) else "fits"


def _surplus(cover: Cover, paths: dict[str, Place]) -> Iterator[Violation]:
    """What the code writes, and the contract forbids."""
    reserved = {name.lower().removeprefix(f"{cover.object.name.lower()}.") for name in cover.contract.reserved}
    if not reserved and not cover.contract.closed:
        return
    declared = {path.lower(): one for path, one in cover.object.fields.items()}
    for path, at in paths.items():
        parent = path.lower().rpartition(".")[0]
        if path.lower() in declared:
            continue
        if path.lower() in reserved:
            yield Violation("reserved", path, at, "is a reserved name")
        elif cover.contract.closed and (not parent or (parent in declared and declared[parent].children)):
            yield Violation("undeclared", path, at, "is not declared")


def written(graph: Graph, asset_id: str, among: list[Write] | None = None) -> dict[str, Place]:
    """Each path that code defines or writes."""
    asset = graph.asset(asset_id)
    found = {path: one.at for path, one in walk_fields(asset.fields if asset else ()) if one.origin == "code"}
    sent = graph.writes(asset_id) if among is None else among
    return {write.ref.field: write.at for write in reversed(sent) if write.ref.field} | found


def caused(before: Conformance, unchanged: Conformance, after: Conformance) -> list[Violation]:
    """The violations of a change. `unchanged` is the base's code held to what the head expects."""
    known, now, code_known = before.counts(), after.counts(), unchanged.counts()
    found: dict[tuple[str, str], Violation] = {}
    said = {one.what for one in unchanged.violations if one.kind == "value"}
    for one in sorted(
        after.violations,
        key=lambda one: (
            one.what in said,
            one.kind == "value" and one.level != "error",
            one in unchanged.violations,
            one.at,
        ),
    ):
        key = one.kind, one.path
        by_code = now[key] > code_known[key] and one.path in unchanged.seen
        if by_code or (not one.doubtful and now[key] > known[key]):
            found.setdefault(key, one)
    return list(found.values())
