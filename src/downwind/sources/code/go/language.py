"""Go, as the evaluator needs it: packages, structs and their tags."""

import re

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.shapes import Shape, State
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Container,
    Items,
    Outside,
    Unknown,
    Value,
    text,
)
from downwind.sources.code.go.hooks import HOOKS
from downwind.sources.code.go.lower import LITERAL, MORE, SEND, package_name
from downwind.sources.code.go.structs import has_method, setting, tag
from downwind.sources.code.typed.collections import Buffer
from downwind.sources.code.typed.generated import Built, schema_named
from downwind.sources.code.typed.hints import Hint, example, read_hint
from downwind.sources.code.typed.language import Typed
from downwind.sources.code.typed.records import SOURCE, Member, Record, Wire, members
from downwind.sources.code.words import camel, lower_first, snake

_INTEGERS = "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 rune byte"
_BUILTINS = frozenset(f"len cap append copy delete close panic min max string bool float32 float64 {_INTEGERS}".split())
_TAKES = {
    "integer": "integer", "float": "integer float", "text": "text", "boolean": "boolean", "timestamptz": "text",
    "uuid": "text", "array": "array",
}  # fmt: skip


class Package(Container):
    def __init__(self, folder: str) -> None:
        self.folder, self.label = folder, folder.rpartition("/")[2]

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return _defined(ev, self.folder, name) or Outside(f"{self.label}.{name}")


def _defined(ev: Evaluator, folder: str, name: str) -> Value | None:
    found = (module.scope.own(ev, name) for module in ev.program.modules("beside", folder, name))
    return next((one for one in found if one is not None), None)


class Go(Typed):
    hooks, orms = HOOKS, "gorm"
    primitives = {  # noqa: RUF012
        **dict.fromkeys(_INTEGERS.split(), types.BIGINT), "int32": types.INTEGER, "string": types.TEXT,
        "bool": types.BOOLEAN, "float32": types.DOUBLE, "float64": types.DOUBLE,
        **dict.fromkeys(("any", "error", "[]byte"), types.UNKNOWN),
    }  # fmt: skip
    scalars = {  # noqa: RUF012
        "Time": types.TIMESTAMPTZ, "Duration": types.BIGINT, "UUID": types.UUID, "RawMessage": types.UNKNOWN,
        "NullString": types.TEXT, "NullInt64": types.BIGINT, "NullInt32": types.INTEGER, "NullBool": types.BOOLEAN,
        "NullFloat64": types.DOUBLE, "NullTime": types.TIMESTAMPTZ, "Context": types.UNKNOWN,
    }  # fmt: skip

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return Outside(f"go.{name}") if name in _BUILTINS else Unknown(label=name)

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        if name in _BUILTINS:
            return None
        packages = (self.imported(ev, path, star, "") for star in stars[1:])
        folders = [path.rpartition("/")[0], *(one.folder for one in packages if isinstance(one, Package))]
        return next((found for folder in folders if (found := _defined(ev, folder, name))), None)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        folder = path.rpartition("/")[0]
        if module == MORE:
            found = (one.scope.own(ev, name + MORE) for one in ev.program.modules("beside", folder, name + MORE))
            return Items([one for one in found if one])
        if module in ("", "."):
            return NOTHING
        if target := ev.program.ask("import", folder, module):
            return Package(target[:-1])
        return Outside(HOOKS.library_for(module) or package_name(module))

    def _whole(self, ev: Evaluator, cls: Class) -> Value:
        """The type that a class of methods belongs to."""
        return cls.scope.find(ev, cls.label.removesuffix(MORE)) or NOTHING if cls.label.endswith(MORE) else cls

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        whole = self._whole(ev, cls)
        return super().instance(ev, whole, like) if isinstance(whole, Class) else like

    def implements(self, ev: Evaluator, cls: Class, interface: Class) -> bool:
        whole = self._whole(ev, cls)
        wanted = [node.name for node in interface.node.body if isinstance(node, form.Function)]
        return isinstance(whole, Class) and all(has_method(ev, whole, name) for name in wanted)

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        return args.first  # a conversion

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op == "zero" and isinstance(kind := args[0], Alias):
            hint = read_hint(ev, kind.node, kind.scope)
            return self.zero(ev, hint) or example(ev, hint, Unknown())
        return super().operate(ev, op, args)

    def zero(self, ev: Evaluator, hint: Hint) -> Value | None:
        if hint.how == "list":
            items = Slice((), False, ev)
            items.hint = hint
            return items
        if hint.how == "map":
            return Shape(ev, ev.here)
        if isinstance(hint.core, Class) and hint.core.node.kind == "struct":
            record = self.new(ev, hint.core, ev.here) if not ev.sought else Record(ev, hint)
            record.bound = dict(zip(hint.core.node.generics, hint.args, strict=False))
            record.may_be_null = True
            return record
        if isinstance(hint.core, Outside) and hint.core.name in ("strings.Builder", "bytes.Buffer"):
            return Buffer(ev)
        schema = schema_named(ev, hint.name, ev.here) if isinstance(hint.core, Outside) and ev.deep else None
        return Built(ev, ev.here, schema, hint.name) if schema and hint.core.library not in HOOKS.libraries else None  # type: ignore[union-attr]

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if name == LITERAL and isinstance(receiver, Alias):
            return self._literal(ev, read_hint(ev, receiver.node, receiver.scope), receiver, args)
        if name == SEND:
            if ev.deep and ev.holds_message(args):
                ev.blind(
                    args.at, "a message is put on a channel, and what takes it from there is not followed", "unfollowed"
                )
            return NOTHING
        if isinstance(receiver, Record) and name.startswith("Get") and not args.plain:
            is_generated = form.Name("proto") in receiver.cls.node.decorators
            return receiver.attr(ev, name[3:], args.at) if is_generated else None
        return None

    def _literal(self, ev: Evaluator, hint: Hint, kind: Alias, args: Args) -> Value:
        core, at = hint.core, args.at
        if isinstance(kind.node, form.Class):
            core = Class(kind.node, kind.scope)
        if hint.name.endswith("Migration"):  # as gormigrate's
            steps = (one for one in args.values if isinstance(one, Function))
            ev.effects.steps += [(ev.at(one.scope, one.node.line), one.node.last_line) for one in steps]
        if hint.how == "list":
            return Items(args.plain, True, ev)
        if not isinstance(core, Class):
            act = HOOKS.on_call.get((core.library, core.label + LITERAL)) if isinstance(core, Outside) else None
            made = act(ev, core, args) if act and isinstance(core, Outside) else self.zero(ev, hint)
            if isinstance(made, Items):
                return made
            shape = made if isinstance(made, Shape) else Shape(ev, at, State({}), hint.name)
            for name, slot in given(args).slots.items():
                shape.put(ev, text(name, slot.at), slot.value, slot.at)
            return shape
        record = self.new(ev, core, at)
        record.bound = dict(zip(core.node.generics, hint.args, strict=False))
        declared = members(ev, core)
        for name, value in (*zip(declared, args.plain, strict=False), *args.named.items()):
            if name not in declared and isinstance(value, Record):  # an embedded struct
                for inner in (
                    members(ev, value.cls) if value.vague or SOURCE in value.state(ev).slots else value.state(ev).slots
                ):
                    record.put(ev, text(inner, at), value.attr(ev, inner, args.place(name)), args.place(name))
            else:
                record.put(ev, text(name, at), value, args.place(name))
        return record

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        """An embedded struct goes by its type's name."""
        base = next((one for one in instance.cls.lineage(ev)[1:] if one.label == name), None)
        if isinstance(base, Outside):
            return Outside(f"{base.name}()", Args(at), base) if base.name != "gorm.Model" else instance
        return base and instance

    def supplied(self, ev: Evaluator, record: Record, member: Member) -> Value | None:
        return setting(ev, record, member)

    def encode(self, ev: Evaluator, record: Record, codec: str) -> Value:
        own = record.cls.member(ev, "MarshalJSON") if codec == "json" else None
        if isinstance(own, Function) and not any(node is own.node for node in ev.stack):
            return own.on(record, record.cls).call(ev, Args(record.at)).plain(ev, record.at)
        return super().encode(ev, record, codec)

    def has_unseen_fields(self, ev: Evaluator, cls: Class) -> bool:
        return any(base.library not in ("sync", "protoimpl") for base in cls.outside(ev))

    def wires(self, ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
        def compute(fresh: Evaluator) -> dict[str, Wire]:
            found = {name: _wire(fresh, one, codec) for name, one in members(fresh, cls).items() if name[0].isupper()}
            return {name: wire for name, wire in found.items() if wire.name != "-"}

        return cls.once(ev, ("wires", codec), compute, {})

    def takes(self, hint: Hint) -> tuple[str, str]:
        is_object = hint.how == "map" or (isinstance(hint.core, Class) and hint.core.node.kind == "struct")
        return "json" if is_object else "" if hint.name.startswith("Null") else _TAKES.get(hint.type.kind, ""), ""


class Slice(Items):
    """An empty one, which remembers what it is to hold."""

    hint: Hint


def _wire(ev: Evaluator, member: Member, codec: str) -> Wire:
    name, at = member.name, member.at
    if codec in ("proto", "protojson"):
        stated = dict(re.findall(r"(name|json)=(\w+)", tag(member, "protobuf")))
        wire = stated.get("json") if codec == "protojson" else None
        wire = wire or stated.get("name") or snake(name)
        return Wire(wire, at, (wire,), sure=False, inline=bool(tag(member, "protobuf_oneof")))
    stated_name, *flags = tag(member, codec).split(",")
    if codec in ("db", "gorm"):
        # Without a tag, sqlx lowers the name, and pgx and GORM match it in snake case.
        column = re.search(r"column:(\w+)", stated_name) if codec == "gorm" else None
        stated_name = column[1] if column else "" if codec == "gorm" else stated_name
        reads = (stated_name,) if stated_name else tuple(dict.fromkeys((snake(name), name.lower())))
        return Wire(reads[-1], at, reads[:1] if codec == "gorm" else reads)
    # A field without a tag takes a key in any case.
    reads = (
        (stated_name,) if stated_name else tuple(dict.fromkeys((name, lower_first(name), camel(name), name.lower())))
    )
    cls = member.hint(ev).cls
    custom = "string" in flags or _converts_itself(ev, member) or bool(cls and has_method(ev, cls, "UnmarshalJSON"))
    return Wire(stated_name or name, at, reads, sure={"omitempty", "omitzero"}.isdisjoint(flags), custom=custom)


def _converts_itself(ev: Evaluator, member: Member) -> bool:
    """Whether its type is a named number or string with methods, which may write it otherwise."""
    node = member.node.type
    while isinstance(node, form.Op) and node.args:
        node = node.args[0]
    named = ev.value(node, member.owner.scope) if isinstance(node, form.Name | form.Attr) else None
    if not isinstance(named, Alias):
        return False
    more = ev.program.modules("beside", named.scope.path.rpartition("/")[0], form.last_name(node) + MORE)
    classes = (module.scope.own(ev, form.last_name(node) + MORE) for module in more)
    return any("arshal" in word for one in classes if isinstance(one, Class) for word in one.body.statements)
