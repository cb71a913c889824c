"""Makes, parses and dumps instances of the classes that declare their fields."""

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import PLAIN, Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row, given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened, poured, state_of
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    Args,
    Items,
    Outside,
    Unknown,
    Value,
    either,
    flat,
    options,
    retyped,
    text,
    text_of,
)
from downwind.sources.code.evaluation.watch import CARRIERS
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.python.hints import Hint
from downwind.sources.code.python.hooks import calls, methods
from downwind.sources.code.python.records import Member, Record, record_of

#: The kinds of JSON that each type is decoded from, and those that pydantic converts if the value allows.
_TAKES = {
    "integer": ("integer", "float text boolean"), "float": ("integer float", "text boolean"), "text": ("text", ""),
    "boolean": ("boolean", "integer float text"), "uuid": ("text", ""),
}  # fmt: skip


def hinted(ev: Evaluator, hint: Hint, value: Value) -> Value:
    """An unknown value, with what its annotation tells."""
    classes = [core for core in hint.cores if isinstance(core, Class)]
    if len(hint.literals) == 1 and not value.origins:
        return hint.literals[0]
    if hint.labels and not hint.many and not isinstance(value, Outside):
        return retyped(value, hint.type)
    if classes and not any(origin.copies for origin in value.origins):
        if "type" in hint.wrappers or "Type" in hint.wrappers:
            return value if value.given else classes[0]
        one = either([ev.language.instance(ev, cls, value) for cls in caps.OPTIONS.cut(classes)])
        if hint.many == "QuerySet" and isinstance(one, Row):
            return one.entity.collection(one.entity)
        return Items([one], False) if hint.many else one
    if isinstance(value, Outside) or len(hint.cores) != 1:
        return value
    core = hint.cores[0]
    if hint.type.known:
        return retyped(value, hint.type)
    is_client = core.label.endswith(("Producer", "Consumer", "Client", "Session", "Connection", "Posthog", "Amplitude"))
    if isinstance(core, Outside) and is_client and not hint.many:
        return Outside(f"{core.name}()", Args(ev.here), core)
    is_foreign = isinstance(core, Outside) and core.library not in CARRIERS and not (hint.many or value.origins)
    return core if ev.watch and is_foreign else value


def _of_field(ev: Evaluator, hint: Hint, value: Value) -> Value:
    found = hinted(ev, hint, value)
    if hint.optional and type(found) is Unknown:
        found = retyped(found, found.type)
        found.optional = True
    return found


def make(ev: Evaluator, cls: Class, record: Record, args: Args) -> Value:
    if record.kind == "dict":
        return Shape(ev, args.at, poured(state_of(ev, args.first, args.at) if args.plain else State({}), given(args)))
    instance = Instance(ev, args.at, cls)
    fill(ev, instance, record, args)
    return instance


def fill(ev: Evaluator, instance: Instance, record: Record, args: Args, depth: int = 0) -> None:
    slots = {}
    values = given(args)
    for prepare in record.prepares:
        values = state_of(ev, prepare.call(ev, Args(args.at, [Shape(ev, args.at, values)])), args.at)
    for position, member in enumerate(record.members.values()):
        names = (*(path[0] for path in member.sources if len(path) == 1), member.name)
        stated = [values.slots[name] for name in dict.fromkeys(names) if name in values.slots]
        found = [*args.plain[position : position + 1], *(slot.value for slot in stated)]
        if not found or not all(slot.sure for slot in stated) or (stated and names[0] not in values.slots):
            found += _taken(ev, member, record, values, stood_in=bool(stated))
        value = either(found) if found else _default(ev, member, record)
        slots[member.name] = Slot(_nested(ev, member.hint, value, depth), member.at, bool(found) or not member.required)
    keeps_extras = text_of(record.config.get("extra")) == "allow"
    slots |= {name: slot for name, slot in values.slots.items() if name not in slots and (keeps_extras or record.open)}
    ev.heap[instance] = State(slots, values.rest if keeps_extras else ())
    for name in ("__post_init__", "model_post_init", "__attrs_post_init__"):
        if isinstance(hook := instance.cls.member(ev, name), Function):
            hook.on(instance, instance.cls).call(ev, Args(args.at))


def _taken(ev: Evaluator, member: Member, record: Record, values: State, *, stood_in: bool) -> list[Value]:
    """What a field takes from the part of its input that we do not see. Its declaration is what names the key."""
    found, marks = [], []
    for path in member.sources:
        marks.append(len(ev.effects.reads))
        lenient = not member.required or len(member.sources) > 1 or stood_in
        for value in values.rest if path[0] not in values.lacks else ():
            if isinstance(value, Row):
                found += _from_row(ev, member, value, path[0])
                continue
            for step in path:
                value = value.index(ev, text(step, member.at), member.at, "null" if lenient else "fails")
            found.append(value)
            for origin in value.origins if record.kind in ("pydantic", "msgspec") and not record.prepares else ():
                takes, converts = _TAKES.get(member.hint.type.kind, ("", ""))
                sends.expect(ev, origin, str(member.hint.type), takes, converts * (record.kind == "pydantic"))
    ev.stand_in(marks)
    return found


def _from_row(ev: Evaluator, member: Member, row: Row, name: str) -> list[Value]:
    """Any one of a field's names will do. A field with a default does without."""
    entity, names = row.entity, [path[0] for path in member.sources]
    had = [one for one in names if one in (*row.extras, *entity.columns, *entity.links) or entity.has_member(ev, one)]
    if had:
        return [row.attr(ev, name, member.at)] if name == had[0] else []
    is_sure = member.required and name == (member.name if member.name in names else names[0])
    return [(row if is_sure else Row(entity, row.extras, guessed=True)).attr(ev, name, member.at)]


def _default(ev: Evaluator, member: Member, record: Record) -> Value:
    if record.kind == "settings":
        name = text_of(member.options.get("env")) or member.sources[0][0]
        prefix = text_of(record.config.get("env_prefix")) or "" if name == member.name else ""
        if any(isinstance(core, Class) for core in member.hint.cores):
            return member.default or hinted(ev, member.hint, NOTHING)
        return variable(ev, (prefix + name).upper(), member.at, member.default)
    factory = member.options.get("default_factory") or member.options.get("factory")
    if (
        factory is not None
        and caps.CALL_DEPTH.allows(len(ev.stack))
        and (not isinstance(factory, Class) or factory.label != member.name)
    ):
        return (
            Instance(ev, member.at, factory, vague=True)
            if isinstance(factory, Class)
            else factory.call(ev, Args(member.at))
        )
    return member.default or Unknown(label=member.name)


def _nested(ev: Evaluator, hint: Hint, value: Value, depth: int) -> Value:
    """A value as the field's own class takes it."""
    classes = [(core, found) for core in hint.cores if isinstance(core, Class) and (found := record_of(ev, core))]
    if type(value) in (Unknown, Outside) and not any(origin.copies for origin in value.origins):
        return _of_field(ev, hint, value)
    raw = [one for one in flat([value]) if type(one) in (Shape, Unknown, Row)]
    if len(classes) != 1 or not raw or classes[0][1].kind not in ("pydantic", "msgspec"):
        return value
    if not caps.NESTING.allows(depth):
        return value
    made = parse(ev, classes[0][0], either(raw), ev.here, depth + 1)
    return Items([made], False) if hint.many else made


def parse(ev: Evaluator, cls: Class, data: Value, at: Place, depth: int = 0) -> Value:
    record = record_of(ev, cls)
    if record is None or record.kind == "dict":
        return opened(ev, data, at)
    state = state_of(ev, data, at)
    named, places = {k: slot.value for k, slot in state.slots.items()}, {k: slot.at for k, slot in state.slots.items()}
    instance = Instance(ev, at, cls)
    fill(ev, instance, record, Args(at, [], named, places, list(state.rest)), depth)
    return instance


def dump(ev: Evaluator, value: Value, args: Args, depth: int = 0) -> Value:
    if isinstance(value, Items):
        return Items([dump(ev, one, args, depth + 1) for one in caps.ITEMS.cut(value.items)], value.exact)
    choices = options(value)
    if len(choices) > 1 or (choices and choices[0] is not value):
        return either([dump(ev, one, args, depth) for one in choices])
    record = record_of(ev, value.cls) if isinstance(value, Instance) else None
    if record is None or not isinstance(value, Instance):
        return value
    if not caps.NESTING.allows(depth) or ev.steps > ev.limit:
        return NOTHING
    ev.steps += len(record.members)
    if (serialiser := _serialiser(ev, value)) and not any(node is serialiser.node for node in ev.stack):
        return serialiser.call(ev, Args(args.at))
    by_alias = args.flag("by_alias")
    by_alias = record.kind != "pydantic" or record.flag("serialize_by_alias") if by_alias is None else by_alias
    inner = Args(args.at, [], {name: one for name, one in args.named.items() if name not in ("include", "exclude")})
    skipped, kept = _names(ev, args.named.get("exclude"), whole=True), _names(ev, args.named.get("include"))
    sparse = any(args.flag(name) for name in ("exclude_none", "exclude_unset", "exclude_defaults"))
    state = value.state(ev)
    places = {name: member.at for name, member in record.members.items() if not member.excluded} | record.computed
    places |= {
        name: slot.at for name, slot in state.slots.items() if name not in record.members and name[0] not in "_<"
    }
    slots = {}
    for name, at in places.items():
        if name not in (skipped or ()) and (kept is None or name in kept):
            member, own = record.members.get(name), value.attr(ev, name, at)
            if not (own is NONE and args.flag("exclude_none")):
                slot = Slot(dump(ev, own, inner, depth + 1), at, not sparse or bool(member and member.required))
                slots[member.alias if member and by_alias else name] = slot
    if record.kind == "msgspec" and (tag := record.config.get("tag")):
        key = text_of(record.config.get("tag_field")) or "type"
        slots[key] = Slot(text(text_of(tag) or value.label, value.at), ev.at(value.cls.scope, value.cls.node.line))
    shape = Shape(ev, value.at, State(slots, (*state.rest, *([NOTHING] if record.open else []))), value.label)
    shape.given = value.given
    return shape


def _serialiser(ev: Evaluator, instance: Instance) -> Function | None:
    for cls in instance.cls.classes(ev):
        for node in cls.node.body:
            marks = getattr(node, "decorators", ())
            if any(getattr(mark, "name", "") == "model_serializer" for mark in marks):
                return Function(node, cls.scope, cls, instance)  # type: ignore[arg-type]
    return None


def _names(ev: Evaluator, value: Value | None, *, whole: bool = False) -> set[str] | None:
    if isinstance(value, Shape):
        slots = value.state(ev).slots
        return {name for name, slot in slots.items() if not whole or not isinstance(slot.value, Shape | Items)}
    names = [text_of(one) for one in flat([value])]
    return {name for name in names if name} if isinstance(value, Items) and None not in names else None


def member_value(ev: Evaluator, instance: Instance, name: str) -> Value | None:
    """A field of an instance that was made somewhere else."""
    record = record_of(ev, instance.cls) if instance.vague else None
    member = record.members.get(name) if record else None
    if record is None or member is None:
        return None
    if record.kind == "settings" or (text_of(member.default) and name.lower().endswith(("type", "topic", "name"))):
        return _default(ev, member, record)
    return _of_field(ev, member.hint, Unknown((), instance.given and DERIVED, name))


@methods(f"model_dump model_dump_json dict json to_dict to_json _asdict asdict {PLAIN}")
def _dump(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(receiver, Row):
        return receiver.entity.whole(ev, args.at)
    return dump(ev, receiver, args) if isinstance(receiver, Instance) and record_of(ev, receiver.cls) else None


@calls("dataclasses attr attrs cattrs", "asdict unstructure")
def _asdict(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return dump(ev, args.first, Args(args.at))


@methods("model_validate model_validate_json parse_obj parse_raw from_orm from_dict from_json model_construct")
def _validate(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    record = record_of(ev, receiver) if isinstance(receiver, Class) else None
    if not isinstance(receiver, Class) or record is None:
        return None
    if name == "model_construct" or record.flag("table"):
        data = Shape(ev, args.at, poured(state_of(ev, args.first, args.at) if args.plain else State({}), given(args)))
        state = data.state(ev)
        named = {key: slot.value for key, slot in state.slots.items() if key in record.members}
        return receiver.call(ev, Args(args.at, [], named, {}, list(state.rest)))
    return parse(ev, receiver, args.first, args.at)


@calls(
    "msgspec pydantic dacite cattrs", "decode convert validate_python validate_json parse_obj_as from_dict structure"
)
def _decode(ev: Evaluator, callee: Outside, args: Args) -> Value:
    maker = callee.made_by("Decoder", "TypeAdapter")
    kinds = [*args.values, *(maker.values if maker else ())]
    kinds += [one for kind in kinds if isinstance(kind, Outside) and kind.args for one in flat(kind.args.plain)]
    classes = [one for one in kinds if isinstance(one, Class)]
    data = next((one for one in args.values if not isinstance(one, Class | Outside)), NOTHING)
    return parse(ev, classes[0], data, args.at) if len(classes) == 1 else opened(ev, data, args.at)


@methods("model_copy copy _replace")
def _copy(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(receiver, Instance):
        return None
    copy = Instance(ev, args.at, receiver.cls, receiver.vague, receiver.given)
    changes = given(args) if name == "_replace" else state_of(ev, args.get(None, "update") or NONE, args.at)
    ev.heap[copy] = poured(receiver.state(ev), changes)
    return copy


@calls("dataclasses attr attrs", "replace evolve")
def _replace(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _copy(ev, args.first, "_replace", args)
