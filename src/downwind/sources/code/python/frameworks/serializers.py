"""Django REST framework's and marshmallow's serializers, as the shapes that they put out and take in."""

from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import INHERITED, Class, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import ANY, Entity, Row
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, is_live, state_of
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Text, Unknown, Value, flat, text
from downwind.sources.code.libraries.hooks import into, library_of
from downwind.sources.code.python.frameworks.django.classes import bound_entity
from downwind.sources.code.python.frameworks.django.queries import lookup
from downwind.sources.code.python.hooks import HOOKS, calls, methods

_LIBRARIES = ("rest_framework", "marshmallow")
_RELATED = ("Nested", "Pluck", "List", "SlugRelatedField")
_CHOICES = frozenset({"only", "exclude"})


def _made_with(ev: Evaluator, serializer: Instance) -> Args | None:
    base = serializer.state(ev).slots.get(INHERITED)
    return base.value.args if base and isinstance(base.value, Outside) else None


def data_of(ev: Evaluator, serializer: Instance, at: Place) -> Value | None:
    """The `data` of a REST framework serializer."""
    if library_of(ev, serializer) != "rest_framework":
        return None
    args = _made_with(ev, serializer)
    subject = (args.get(0, "instance") if args else None) or NOTHING
    if serializer.cls.member(ev, "to_representation"):
        return serializer.method(ev, "to_representation", Args(at, [subject]))
    return _shape(ev, serializer.cls, subject, at, 0)


@methods("dump dumps to_representation")
def _dump(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(receiver, Instance) or library_of(ev, receiver) not in _LIBRARIES:
        return None
    shape, made = _shape(ev, receiver.cls, args.first, args.at, 0), _made_with(ev, receiver)
    row = next((one for one in (args.first, args.first.each(ev, args.at)) if isinstance(one, Row)), None)
    if made and row:
        _read_chosen(ev, receiver.cls, row.entity, made)
    return shape


@methods("__init__")
def _made(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(receiver, Instance) and _CHOICES & args.named.keys() and (entity := bound_entity(ev, receiver.cls)):
        _read_chosen(ev, receiver.cls, entity, args)
    return None


@calls("marshmallow marshmallow_sqlalchemy flask_marshmallow", "Nested Pluck")
def _nested(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if isinstance(args.first, Class) and (entity := bound_entity(ev, args.first)):
        chosen = {"only": args.plain[1]} if callee.label == "Pluck" and args.plain[1:] else args.named
        _read_chosen(ev, args.first, entity, Args(args.at, [], chosen))
    return None


@into(HOOKS.on_class)
def _declared(ev: Evaluator, cls: Class) -> None:
    """These fields and validators name columns of other models than the class's own."""
    meta = cls.body.own(ev, "Meta")
    for owner in (cls, meta) if isinstance(meta, Class) else (cls,):
        for name, node in owner.declarations():
            if node.value and (name == "validators" or form.last_name(node.value) in _RELATED):
                ev.value(node.value, owner.body)


def _read_chosen(ev: Evaluator, schema: Class, entity: Entity, args: Args) -> None:
    """marshmallow refuses a name in `only` or `exclude` that is no field of the schema."""
    for one in flat(args.named.get(option) for option in sorted(_CHOICES)):
        if isinstance(one, Text) and one.text and schema.member(ev, one.text.partition(".")[0]) is None:
            lookup(ev, entity, one.text.replace(".", "__"), one.place(args.at), "named", {ANY: NOTHING})


@methods("load loads is_valid")
def _load(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A field that is required is read where it is declared, and any other where it is used."""
    library = library_of(ev, receiver)
    if not isinstance(receiver, Instance) or library not in _LIBRARIES:
        return None
    made = _made_with(ev, receiver) if name == "is_valid" else None
    data = (made.named.get("data", NOTHING) if made else NOTHING) if name == "is_valid" else args.first
    loaded = Shape(ev, args.at, state_of(ev, data, args.at))
    for owner in receiver.cls.classes(ev) if is_live(ev, [data]) else ():
        for key, node in owner.declarations():
            field, at = owner.body.own(ev, key), ev.at(owner.scope, node.line)
            if isinstance(field, Outside) and field.library == library and (stated := field.args):
                is_usual = library == "rest_framework" and "Method" not in field.label
                is_usual &= stated.named.keys().isdisjoint(("required", "default", "read_only"))
                required, wire = is_usual or stated.flag("required"), stated.text(None, "data_key") or key
                own = stated.text(None, "source", "attribute") or key
                if required or own != wire:
                    loaded.set(ev, own, Slot(data.index(ev, text(wire, at), at, "fails" if required else "null"), at))
    if name == "is_valid":
        receiver.set(ev, "validated_data", Slot(loaded, args.at))
    return NOTHING if name == "is_valid" else loaded


def _shape(ev: Evaluator, cls: Class, subject: Value, at: Place, depth: int) -> Shape:
    def taken(name: str, place: Place) -> Value:
        return subject.attr(ev, name, place) if isinstance(subject, Row | Shape) else Unknown(label=name)

    slots = {}
    for owner in reversed(cls.classes(ev)):
        for name, node in owner.declarations():
            field, place = owner.body.own(ev, name), ev.at(owner.scope, node.line)
            if isinstance(field, Instance) and library_of(ev, field) in _LIBRARIES and caps.NESTING.allows(depth):
                is_nested = any(base.label.endswith("Serializer") for base in field.cls.outside(ev))
                slots[name] = Slot(_shape(ev, field.cls, NOTHING, place, depth + 1) if is_nested else NOTHING, place)
            elif isinstance(field, Outside) and field.library in _LIBRARIES and (args := field.args):
                source = (args.text(None, "source", "attribute") or name).partition(".")[0]
                if not (args.flag("write_only") or args.flag("load_only")):
                    value = NOTHING if "Method" in field.label else taken(source, place)
                    slots[args.text(None, "data_key") or name] = Slot(value, place)
    meta = cls.member(ev, "Meta")
    listed = meta.member(ev, "fields") if isinstance(meta, Class) else None
    if isinstance(listed, Items):
        names = [(one.text, one.place(at)) for one in flat([listed]) if isinstance(one, Text) and one.text]
        slots = {name: slots.get(name) or Slot(taken(name, place), place) for name, place in names}
    is_open = isinstance(meta, Class) and "model" in meta.body.statements and not isinstance(listed, Items)
    return Shape(ev, at, State(slots, (NOTHING,) if is_open else ()), cls.label)
