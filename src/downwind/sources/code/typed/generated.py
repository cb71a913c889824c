"""Classes that are generated from Protobuf or Avro, and are not in the repository. Their schema names their fields."""

from __future__ import annotations

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.schemas.outline import Node
from downwind.schemas.parse import format_of, parse_schema
from downwind.schemas.result import SchemaError
from downwind.sources.code import caps
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Unknown,
    Value,
    either,
    options,
    text,
    text_of,
)
from downwind.sources.code.words import bare, lower_first, snake

_SAME = frozenset("build buildPartial toBuilder toByteArray toByteString toByteBuffer finish SerializeToString".split())


class Schema:
    """A kind of record. Where its file does not say, a name is spelt as the format's style guide has it."""

    def __init__(self, node: Node | None, proto: bool = True) -> None:
        self.node, self.proto = node, proto

    def field(self, name: str, *endings: str) -> tuple[str, Schema]:
        """The field that an attribute stands for, which may end in one of `endings`."""
        children = {bare(child.name): child for child in self.node.children()} if self.node else {}
        stems = [name, *(name.removesuffix(ending) for ending in endings if name.endswith(ending))]
        child = next((children[bare(stem)] for stem in stems if bare(stem) in children), None)
        guess = snake(stems[-1]) if self.proto else lower_first(stems[-1])
        return child.name if child else guess, Schema(child, self.proto)

    @property
    def is_scalar(self) -> bool:
        return self.node is not None and not self.node.children()


def schema_named(ev: Evaluator, name: str, at: Place) -> Schema | None:
    path = ev.program.ask("schema", at.path.rpartition("/")[0], name) if name[:1].isupper() else ""
    if not path:
        return None

    def compute(fresh: Evaluator) -> dict[str, Node]:
        source = fresh.program.world.text(path)
        try:
            subjects = parse_schema(source, format_of(source, path), name=path).subjects()
        except SchemaError:  # the file's own reader says why
            return {}
        return {key.rpartition(".")[2]: one.outline() for key, one in subjects.items()}

    nodes: dict[str, Node] = ev.program.once(
        ev.program.memory, ("schema", path, ev.program.ask("text", path)), compute, {}
    )
    return Schema(nodes.get(name), path.endswith(".proto"))


class Built(Shape):
    """A message that is being made. Its slots have the schema's names."""

    def __init__(self, ev: Evaluator, at: Place, schema: Schema, label: str, state: State | None = None) -> None:
        super().__init__(ev, at, state, label)
        self.schema = schema

    def take(self, ev: Evaluator, name: str, value: Value, at: Place, many: bool = False) -> None:
        wire, inner = self.schema.field(name)
        value = respelt(ev, value, inner, at)
        if inner.node and inner.is_scalar and isinstance(value, Unknown | Outside | Const):
            value = Unknown(value.origins, value.given, value.label, value.form, inner.node.type)
        self.set(ev, wire, Slot(Items([value], False) if many else value, at))

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        self.take(ev, text_of(key) or "", value, at)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        wire, inner = self.schema.field(name, "List", "Builder")
        state = self.state(ev)
        if wire not in state.slots and not state.rest and inner.node and not inner.is_scalar:
            self.set(ev, wire, Slot(Built(ev, at, inner, ""), at))  # it is there to be filled in
        return super().attr(ev, wire, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("ParseFromString", "MergeFromString"):
            self.spill(ev, Parsed(args.first, self.schema))
        elif name in ("CopyFrom", "MergeFrom", "mergeFrom", "append", "extend"):
            self.pour(ev, args.first, args.at)
        elif name == "add" and args.named:
            for key, value in args.named.items():
                self.take(ev, key, value, args.place(key))
        elif name == "put" and len(args.plain) == 2:
            self.put(ev, args.plain[0], args.plain[1], args.at)
        elif name[:3].lower() == "get":
            return self.attr(ev, name[3:], args.at)
        elif args.plain and (
            verb := next((one for one in ("addAll", "putAll", "add", "put", "set") if name.startswith(one)), "")
        ):
            self.take(ev, name.removeprefix(verb), args.plain[-1], args.at, many=verb == "add")
        return self


def respelt(ev: Evaluator, value: Value, schema: Schema, at: Place, depth: int = 0) -> Value:
    """An object whose keys are attributes, with the schema's names instead."""
    if isinstance(value, Items):
        return Items([respelt(ev, one, schema, at, depth + 1) for one in caps.ITEMS.cut(value.items)], value.exact)
    if isinstance(value, Built) or not isinstance(value, Shape) or schema.is_scalar or not caps.NESTING.allows(depth):
        return value
    state = state_of(ev, value, at)
    built = Built(ev, value.at, schema, value.label, State({}, state.rest))
    for name, slot in state.slots.items():
        built.take(ev, name, slot.value, slot.at)
    built.given = value.given
    return built


class Parsed(Value):
    """A message that arrived, or one inside it."""

    def __init__(self, data: Value, schema: Schema) -> None:
        self.data, self.schema = data, schema
        self.origins, self.given, self.live = data.origins, data.given, True

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name == "length":
            return NOTHING
        wire, inner = self.schema.field(name, "List", "Count", "Map", "Value", "Bytes")
        value = self.data.index(ev, text(wire, at), at, "null")
        return value if inner.is_scalar else Parsed(value, inner)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self.attr(ev, name, at) if (name := text_of(key)) else self

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "get" and args.plain:
            return self.index(ev, args.first, args.at)
        if name[:3].lower() in ("get", "has") and name[3:4].isupper():
            return self.attr(ev, name[3:], args.at)
        return self if name in _SAME else ev.language.method(ev, self, name, args)

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return either([opened(ev, one, at) for one in options(self.data)])
