"""The methods that Java's source does not spell out: accessors, Lombok's builders, and those of enums and schemas."""

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Text, Unknown, Value, text, text_of
from downwind.sources.code.java.lower_classes import property_of
from downwind.sources.code.typed.generated import Built, Parsed, schema_named
from downwind.sources.code.typed.hints import language
from downwind.sources.code.typed.properties import stated
from downwind.sources.code.typed.records import Member, Record, copied, members
from downwind.sources.code.words import lower_first


class Constant(Text):
    """A constant of an enum that has fields. As a string it is what Jackson writes."""

    def __init__(self, spelt: Text, name: Text, record: Value) -> None:
        super().__init__(spelt.parts)
        self.name, self.record = name, record

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self.record.attr(ev, name, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        is_own = isinstance(self.record, Record) and self.record.cls.member(ev, name)
        if name in ("name", "toString") and not is_own:
            return self.name
        return super().method(ev, name, args) if name == "equals" else self.record.method(ev, name, args)


def constant(ev: Evaluator, name: Text, record: Value) -> Value:
    getter = json_value(record.cls) if isinstance(record, Record) else ""
    spelt = record.method(ev, getter, Args(ev.here)) if getter else name
    return Constant(spelt, name, record) if isinstance(spelt, Text) else record


def json_value(cls: Class) -> str:
    """The member that stands for the whole in JSON."""
    for node in cls.node.body:
        if isinstance(node, form.Function | form.Assign) and form.Name("JsonValue") in node.decorators:
            return node.name if isinstance(node, form.Function) else form.last_name(node.target)
    return ""


class Builder(Value):
    def __init__(self, record: Record) -> None:
        self.record = record

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        field = _field(ev, self.record, name) or _field(ev, self.record, name + "s")
        if field and args.plain:
            self.record.put(ev, text(field, args.at), args.plain[-1], args.at)
        return self.record if name == "build" else self


def _field(ev: Evaluator, record: Record, method: str) -> str:
    declared, name = members(ev, record.cls), property_of(method)
    spellings = (method, name, f"is{name[:1].upper()}{name[1:]}", method[3:], lower_first(method.removeprefix("with")))
    return next((one for one in spellings if one in declared), "")


def method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    at = args.at
    if isinstance(receiver, Class):
        if name in ("builder", "newBuilder"):
            return Builder(language(ev).new(ev, receiver, at))
        return args.first if name == "valueOf" and receiver.node.kind == "enum" else None
    if isinstance(receiver, Text) and name == "name":
        return receiver
    if not isinstance(receiver, Record):
        return None
    if name == "toBuilder":
        return Builder(copied(ev, receiver))
    if name == "getClass":
        return receiver.cls
    field = _field(ev, receiver, name)
    if field and len(args.plain) == 1:
        target = copied(ev, receiver) if name.startswith("with") else receiver
        target.put(ev, text(field, at), args.first, at)
        return target
    was_accessor = property_of(name) != name and receiver.sources(ev)
    return receiver.attr(ev, field or property_of(name), at) if not args.plain and (field or was_accessor) else None


def referenced(ev: Evaluator, owner: Value, name: str, args: Args) -> Value:
    """A call of `owner::name`. Where the owner is a class, the first argument may be the receiver."""
    found = owner.member(ev, name) if isinstance(owner, Class) else None
    is_static = isinstance(found, Function) and not found.node.receives
    is_class = isinstance(owner, Class) or (
        isinstance(owner, Outside) and owner.args is None and owner.label[:1].isupper()
    )
    given = [one for one in args.plain if one is not NOTHING] or args.plain[:1]
    if is_class and not is_static and given and name not in ("valueOf", "parseFrom", "of"):
        return given[0].method(ev, name, Args(args.at, given[1:]))
    return owner.method(ev, name, Args(args.at, given))


def generated(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """A way to make or parse a class that Protobuf or Avro generates."""
    is_new = callee.base is None and callee.args is None and callee.label[:1].isupper()
    owner = callee if is_new else callee.base if callee.label in ("newBuilder", "parseFrom", "fromByteBuffer") else None
    schema = schema_named(ev, owner.label, args.at) if owner and ev.deep else None
    if schema is None or owner is None or (is_new and schema.proto):
        return None
    if callee.label in ("parseFrom", "fromByteBuffer"):
        return Parsed(args.first, schema)
    built = Built(ev, args.at, schema, owner.label)
    for child, value in zip(schema.node.children() if schema.node and is_new else (), args.plain, strict=False):
        built.take(ev, child.name, value, args.at)
    if args.plain and not is_new:
        built.pour(ev, args.first, args.at)
    return built


class Section(Unknown):
    """A part of the properties that a class is bound to."""

    def __init__(self, key: str) -> None:
        super().__init__(label=key.rpartition(".")[2])
        self.key_path = key

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return stated(ev, f"{self.key_path}.{name}", at) or Section(f"{self.key_path}.{name}")

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self.attr(ev, text_of(args.first) or property_of(name), args.at)


def configured(ev: Evaluator, key: str, member: Member) -> Value | None:
    hint = member.hint(ev)
    return stated(ev, key, member.at) or (
        Section(key) if hint.how == "map" or (hint.cls and not hint.type.known) else None
    )
