"""Python, as the evaluator needs it: imports, annotations, and the way to each framework's module."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import PLAIN, Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module, Scope
from downwind.sources.code.evaluation.rows import Row, given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened
from downwind.sources.code.evaluation.values import (
    DERIVED,
    NONE,
    NOTHING,
    WHOLE,
    Args,
    Container,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    either,
    options,
    text,
)
from downwind.sources.code.libraries.hooks import ANY
from downwind.sources.code.libraries.strings import interpolated
from downwind.sources.code.python import builtins, finders, record_values, settings
from downwind.sources.code.python.choices import members_of
from downwind.sources.code.python.frameworks import protobuf, serializers, spark, users
from downwind.sources.code.python.frameworks.django import classes as django_classes
from downwind.sources.code.python.hints import read_hint
from downwind.sources.code.python.hooks import HOOKS, ON_CLASS_ATTR, ON_INSTANCE, ON_INSTANCE_ATTR, ON_OPERATOR
from downwind.sources.code.python.markup import CALLED
from downwind.sources.code.python.models import entity_named, entity_of, has_orm
from downwind.sources.code.python.records import record_of

T = TypeVar("T")
_BUILTINS = frozenset(
    "str int float bool bytes bytearray dict list tuple set frozenset sorted next anext iter aiter reversed enumerate "
    "zip map filter min max getattr setattr hasattr vars type isinstance super print len open object Exception".split()
)


_DECODES = re.compile("load|decode|parse|deserial|reader|unpack|FromString|BytesIO|StringIO", re.IGNORECASE)
_BLIND_TO_KEYS = frozenset("builtins logging structlog loguru pprint sys hashlib sentry_sdk traceback".split())


class Member(Text):
    """A member of an enum, which stands for its value."""

    def __init__(self, value: Text, name: str) -> None:
        super().__init__(value.parts)
        self.label = name

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name == "value" else text(self.label, at) if name == "name" else NOTHING


class Package(Container):
    """A folder of modules with no `__init__.py`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return _module(ev, self.folder, f".{name}") or Unknown(label=name)


def _module(ev: Evaluator, folder: str, name: str) -> Value | None:
    path = ev.program.ask("import", folder, name)
    return Package(path[:-1]) if path.endswith("/") else ev.program.module(path) if path else None


class Python:
    constructor, applier = "__init__", "__call__"
    whole: tuple[str, ...] = ("__dict__", "_mapping")
    absent: Effect = "fails"
    overloads, passes_stars, declares_results = False, True, False

    def __init__(self) -> None:
        HOOKS.loaded()

    def stands_for(self, ev: Evaluator, value: Value) -> Value:
        return value

    def is_key(self, name: str) -> bool:
        return not name.startswith("_")

    def concerns_callers(self, value: Value) -> bool:
        return value.live

    def is_idle(self, ev: Evaluator, function: Function, args: Args) -> bool:
        return False

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        return True

    def injected(self, ev: Evaluator, param: form.Param, scope: Scope) -> Value | None:
        return None

    def implementations(self, ev: Evaluator, function: Function) -> list[Function]:
        return []

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        return finders.result(ev, function, args) if has_orm(ev) and not ev.declaring else None

    def guessed_row(self, ev: Evaluator, value: Value, attribute: str) -> Value | None:
        if value.given != WHOLE or ev.declaring or value.origins or not ev.stack or not has_orm(ev):
            return None
        if any(param.type and param.name in (value.label, value.label + "s") for param in ev.stack[-1].params):
            return None
        if value.label in ("obj", "instance"):
            entity = django_classes.enclosing_entity(ev)
            return Row(entity, guessed=True) if entity else None
        # A name is enough to draw an edge from a column that is there. Whether a missing one was meant, it cannot say.
        entity = entity_named(ev, value.label, ev.span[0].path)
        is_there = entity is not None and (attribute in entity.columns or entity.link(ev, attribute) is not None)
        return Row(entity, guessed=True) if entity and is_there else None

    def builtin(self, ev: Evaluator, name: str) -> Value:
        if name == "spark":
            return Outside("pyspark.session()", Args(ev.here))
        return Outside(f"builtins.{name}") if name in _BUILTINS else Unknown(label=name)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        folder = path.rpartition("/")[0]
        if not module:  # a module of a package, which the package does not import itself
            found = _module(ev, folder, f".{name}") if path.endswith("__init__.py") else None
            return found or Unknown(label=name)
        if module.endswith("_pb2") or name.endswith("_pb2"):
            return (
                Outside(protobuf.GENERATED).child(name)
                if module.endswith("_pb2") and name
                else Outside(protobuf.GENERATED)
            )
        source = _module(ev, folder, module)
        if isinstance(source, Module) and source.path == path and not module.startswith("."):
            source = None  # a script that is named after the library that it uses
        if source is None:
            source = NOTHING if module.startswith(".") else Outside(module)
        return source.attr(ev, name, ev.here) if name else source

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        for star in reversed(stars):
            if star.startswith("pyspark"):  # its functions are in lower case, and hide some of Python's own
                fits = name[0].islower() == star.endswith(".functions") and name not in ("spark", "dbutils")
                fits = fits and (name not in _BUILTINS or name in ("sum", "min", "max", "round", "abs"))
            else:
                fits = star.partition(".")[0] in HOOKS.libraries and name not in _BUILTINS
            if fits and isinstance(self.imported(ev, path, star, ""), Outside):
                return self.imported(ev, path, star, name)
        return None

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        if value.base and value.base.name == "django.conf.settings" and value.label.isupper():
            return settings.django_setting(ev, value.label, at) or value
        return users.of_library(ev, value, at) or spark.session_attr(value) or value

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        if name == "user" and value.label == "request":
            return users.of_request(ev)
        return spark.Channel(None, {}) if name in ("read", "readStream") and spark.is_session(ev, value) else None

    def call(self, ev: Evaluator, callee: Outside, args: Args) -> Value:
        act = HOOKS.on_call.get((callee.library, callee.label)) or HOOKS.on_call.get((callee.library, ANY))
        if act and (found := act(ev, callee, args)) is not None:
            return found
        if ev.deep and callee.library not in _BLIND_TO_KEYS and ev.holds_message(args):
            if _DECODES.search(callee.label):
                return next(opened(ev, one, args.at) for one in args.values if ev.holds_message(Args(args.at, [one])))
            ev.blind(
                args.at,
                f"a message is handed to `{callee.label}`, and which fields that uses is not known",
                "unfollowed",
            )
        return callee.result(args)

    def method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
        found: Value | None = None
        if isinstance(receiver, Text):
            found = builtins.text_method(ev, receiver, name, args)
        elif isinstance(receiver, Items):
            found = builtins.items_method(ev, receiver, name, args)
        elif isinstance(receiver, Instance):
            found = self._instance_method(ev, receiver, name, args)
        elif isinstance(receiver, Shape):
            found = builtins.shape_method(ev, receiver, name, args)
        elif isinstance(receiver, Unknown):
            found = builtins.unknown_method(ev, receiver, name, args)
        for act in HOOKS.on_method.get(name, ()):
            found = found or act(ev, receiver, name, args)
        if found is not None:
            return found
        if isinstance(receiver, Outside):
            return receiver.child(name).call(ev, args)
        if isinstance(receiver, Instance) and name == PLAIN:
            return builtins.attributes(ev, receiver)
        if name in ev.wrappers and isinstance(receiver, Unknown | Instance | Function):
            found = ev.by_name(receiver, name, args)
        if isinstance(receiver, Function) and name == "__call__":
            return receiver.call(ev, args)
        if found is None and type(receiver) is Unknown and not receiver.origins and not _is_harmless(receiver, name):
            return ev.call_unknown(derived([receiver], name), args)
        return found or derived([receiver, *args.values], name)

    def _instance_method(self, ev: Evaluator, instance: Instance, name: str, args: Args) -> Value | None:
        if name == self.constructor and (record := record_of(ev, instance.cls)):
            record_values.fill(ev, instance, record, args)
            return NONE
        if any(base.name == "builtins.dict" for base in instance.cls.outside(ev)):
            return builtins.shape_method(ev, instance, "update" if name == self.constructor else name, args)
        return None

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        needs.operated(ev, op, args)
        if op == CALLED:
            return either(
                [one.call(ev, Args(ev.here)) if isinstance(one, Function) else one for one in options(args[0])]
            )
        if op == "%" and any(isinstance(one, Text) for one in options(args[0])):
            templates = (one for one in options(args[0]) if isinstance(one, Text))
            return either([interpolated(ev, one, args[1], ev.here) for one in templates])
        if op == "/" and len(args) == 2 and isinstance(args[1], Text):
            return settings.path_of(args, ev.here)
        if found := _first(ON_OPERATOR, args, ev.here):
            return found
        are_types = all(one is NONE or isinstance(one, Class | Outside | Text | Unknown) for one in args)
        if op == "|" and are_types and not any(one.origins or one.given for one in args):
            return Outside("typing.Union").index(ev, Items(args), ev.here)
        return None

    def typed(self, ev: Evaluator, annotation: form.Expr, scope: Scope, value: Value) -> Value:
        return value if ev.declaring else record_values.hinted(ev, read_hint(ev, annotation, scope), value)

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        own = cls.member(ev, self.constructor)
        if entity := entity_of(ev, cls):
            record = record_of(ev, cls)
            entity.write(ev, given(args), args.at, strict=own is None and record is None)
            return Row(entity)
        if _is_enum(ev, cls):
            return args.first
        if own is None and (record := record_of(ev, cls)):
            if ev.deep or record.kind == "settings":
                return record_values.make(ev, cls, record, args)
            return Instance(ev, args.at, cls, vague=True)
        return _generic(ev, cls, own, args) if isinstance(own, Function) and has_orm(ev) else None

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        if entity := entity_of(ev, cls):
            return Row(entity)
        if (rows := _first(ON_INSTANCE, ev, cls)) or _is_enum(ev, cls):
            return rows or like
        record = record_of(ev, cls)
        if record and record.kind == "dict":
            members = record.members.values()
            slots = {
                m.name: Slot(Unknown((), like.given and DERIVED, m.name), m.at, not m.hint.wrappers) for m in members
            }
            shape = Shape(ev, ev.here, State(slots), cls.label)
            shape.given = like.given
            return shape
        return Instance(ev, ev.here, cls, vague=True, given=like.given)

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        if name in ("__name__", "__qualname__"):
            return text(cls.label, at)
        if name in cls.body.statements and (made := _made_later(ev, cls, name)):
            return made
        if not (cls.node.bases or cls.node.decorators) or (name.startswith("__") and name != "__table__"):
            return None
        if found := _first(ON_CLASS_ATTR, ev, cls, name, at):
            return found
        if name == "choices" and any(base.label.endswith("Choices") for base in cls.outside(ev)):
            pairs = [Items([value, text(word, at)]) for word, value in members_of(ev, cls)]
            return Items(pairs, len(cls.classes(ev)) == 1 and not cls.damaged)
        if _is_enum(ev, cls) and (value := cls.member(ev, name)):
            value = value.items[0] if isinstance(value, Items) and value.items else value
            value = text(name.lower(), at) if isinstance(value, Outside) and value.label == "auto" else value
            return Member(value, name) if isinstance(value, Text) else None if isinstance(value, Function) else NOTHING
        return None

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        if name == "__dict__":
            is_declared = instance.vague and record_of(ev, instance.cls)
            return instance.plain(ev, at) if is_declared else builtins.attributes(ev, instance)
        if name == "data" and (data := serializers.data_of(ev, instance, at)):
            return data
        if name == "user" and instance.label.endswith("Request") and not record_of(ev, instance.cls):
            return users.of_request(ev)
        if found := _first(ON_INSTANCE_ATTR, ev, instance, name):
            return found
        if name == "__class__":
            return instance.cls
        if found := record_values.member_value(ev, instance, name):
            return found
        slot = instance.state(ev).slots.get(name)
        for cls in instance.cls.classes(ev) if not (slot and (slot.value is NONE or slot.value.origins)) else ():
            for node in cls.body.statements.get(name, ()):
                if isinstance(node, form.Assign) and node.type and node.value in (None, form.Const(None)):
                    return self.typed(ev, node.type, cls.scope, Unknown((), instance.given and DERIVED, name))
            if any(
                getattr(node, "value", None) not in (None, form.Const(None))
                for node in cls.body.statements.get(name, ())
            ):
                break
        base = next((one for one in instance.cls.outside(ev) if one.label == "SQLAlchemy"), None)
        return base.result(Args(at)).child(name) if base and not (slot or instance.cls.member(ev, name)) else None

    def declared(self, ev: Evaluator, cls: Class) -> None:
        if entity := entity_of(ev, cls):
            entity.declare(ev)
        for act in HOOKS.on_class:
            act(ev, cls)

    def migration(self, ev: Evaluator, module: Module) -> bool:
        return any(act(ev, module) for act in HOOKS.on_migration)

    def entered(self, ev: Evaluator, function: Function) -> Args | None:
        return _first(HOOKS.on_entry, ev, function)

    def left(self, ev: Evaluator, function: Function, result: Value) -> None:
        for act in HOOKS.on_result:
            act(ev, function, result)


def _first(hooks: Sequence[Callable[..., T | None]], *args: object) -> T | None:
    return next((found for hook in hooks if (found := hook(*args)) is not None), None)


def _generic(ev: Evaluator, cls: Class, constructor: Function, args: Args) -> Value | None:
    """What a class does with a model and a schema that it is given shows nowhere else, so all its methods are run."""
    classes = [one for one in args.values if isinstance(one, Class)]
    if ev.declaring or len(classes) < 2 or sum(entity_of(ev, one) is not None for one in classes) != 1:
        return None
    instance, deep, ev.deep = Instance(ev, args.at, cls), ev.deep, True
    try:
        constructor.on(instance, cls).call(ev, args)
    finally:
        ev.deep = deep
    if not ev.stack[1:]:
        names = dict.fromkeys(name for one in cls.classes(ev) for name in one.body.statements if name[:2] != "__")
        methods = (cls.member(ev, name) for name in names)
        ev.unrun += [one.on(instance, cls) for one in methods if isinstance(one, Function)]
    return instance


def _made_later(ev: Evaluator, cls: Class, name: str) -> Value | None:
    """A class's variable that starts as None, and that one of its methods gives a client."""
    if getattr(cls.body.statements[name][-1], "value", None) != form.Const(None):
        return None
    blocks = [node.body for node in cls.node.body if isinstance(node, form.Function)]
    for node in (one for block in blocks for one in block):
        if isinstance(node, form.If | form.Try):
            blocks.append(node.then if isinstance(node, form.If) else node.body)
        elif (
            isinstance(node, form.Assign) and form.last_name(node.target) == name and isinstance(node.value, form.Call)
        ):
            scope = Scope(cls.scope.path, cls.scope, {"cls": cls})
            return cls.once(ev, ("later", name), partial(Evaluator.value, node=node.value, scope=scope), None)
    return None


def _is_enum(ev: Evaluator, cls: Class) -> bool:
    return any(base.library == "enum" or base.label == "TextChoices" for base in cls.outside(ev))


def _is_harmless(receiver: Value, name: str) -> bool:
    """A message that is logged or acknowledged is not read."""
    return "log" in receiver.label.lower() or name in (
        "commit",
        "ack",
        "debug",
        "info",
        "warning",
        "error",
        "exception",
    )
