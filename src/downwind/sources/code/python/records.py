"""Classes that declare their fields: pydantic, dataclasses, attrs, msgspec, TypedDict and NamedTuple."""

from dataclasses import dataclass, field

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import Args, Outside, Value, flat, text, text_of
from downwind.sources.code.python.hints import Hint, read_hint
from downwind.sources.code.words import snake

_BASES = {
    "BaseModel": "pydantic", "SQLModel": "pydantic", "GenericModel": "pydantic", "BaseSettings": "settings",
    "Struct": "msgspec", "TypedDict": "dict", "NamedTuple": "data", "Record": "data", "AvroModel": "data",
    "AvroBaseModel": "pydantic", "CamelModel": "pydantic",
}  # fmt: skip
_DECORATORS = frozenset({"dataclass", "define", "frozen", "mutable", "s", "attrs"})
_SPECIFIERS = frozenset({"Field", "field", "ib", "attrib"})


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    at: Place
    hint: Hint
    required: bool
    default: Value | None
    #: The paths that it is read from, any of which will do, and its name when it is dumped by alias.
    sources: tuple[tuple[str, ...], ...]
    alias: str
    excluded: bool = False
    #: The arguments of its `Field`.
    options: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Record:
    kind: str
    members: dict[str, Member]
    config: dict[str, Value]
    #: Properties that are dumped too.
    computed: dict[str, Place]
    #: It may have fields that we do not see.
    open: bool
    #: A validator rewrites what comes in before the fields are read from it.
    prepares: list[Function]

    def flag(self, *names: str) -> bool:
        return any(getattr(self.config.get(name), "value", None) is True for name in names)


def record_of(ev: Evaluator, cls: Class) -> Record | None:
    return cls.once(ev, "record", lambda fresh: _record(fresh, cls), None)


def _record(ev: Evaluator, cls: Class) -> Record | None:
    classes, outside = cls.classes(ev), cls.outside(ev)
    kind = next((_BASES[base.label] for base in outside if base.label in _BASES), "")
    decorated = [one for one in classes if any(form.last_name(mark) in _DECORATORS for mark in one.node.decorators)]
    if not kind and not decorated:
        return None
    config: dict[str, Value] = {}
    for one in reversed(classes):
        config |= _config(ev, one)
    members: dict[str, Member] = {}
    computed, prepares = {}, []
    for one in reversed(classes):
        for name, node in one.declarations() if kind or one in decorated else ():
            if member := _member(ev, one, name, node, config, kind):
                members[name] = member
        for method in (node for node in one.node.body if isinstance(node, form.Function)):
            marks = {form.last_name(mark): mark for mark in method.decorators}
            if "computed_field" in marks:
                computed[method.name] = ev.at(one.scope, method.line)
            if _runs_first(marks.get("model_validator") or marks.get("root_validator")):
                prepares.append(Function(method, one.scope, one, cls))
    known = ("abc", "typing", "typing_extensions", "builtins")
    unseen = any(base.label not in _BASES and base.library not in known for base in outside)
    is_open = unseen or len(cls.lineage(ev)) > len(classes) + len(outside) or any(one.damaged for one in classes)
    return Record(kind or "data", members, config, computed, is_open, prepares)


def _runs_first(mark: form.Expr | None) -> bool:
    words = [(arg.name, getattr(arg.value, "text", "")) for arg in mark.args] if isinstance(mark, form.Call) else []
    return ("mode", "before") in words or ("pre", "") in words


def _config(ev: Evaluator, cls: Class) -> dict[str, Value]:
    config = {arg.name: ev.value(arg.value, cls.scope) for arg in cls.node.bases if arg.name}
    for mark in cls.node.decorators:
        if isinstance(mark, form.Call) and form.last_name(mark) == "dataclass_json":
            config |= ev.arguments(mark, cls.scope).named
    stated = cls.body.own(ev, "model_config") or cls.body.own(ev, "Config")
    if isinstance(stated, Class):
        config |= {name: found for name in stated.body.statements if (found := stated.body.own(ev, name))}
    elif isinstance(stated, Outside) and stated.args:
        config |= stated.args.named
    elif isinstance(stated, Shape):
        config |= {name: slot.value for name, slot in stated.state(ev).slots.items()}
    return config


def _member(
    ev: Evaluator, cls: Class, name: str, node: form.Assign, config: dict[str, Value], kind: str
) -> Member | None:
    value = cls.body.own(ev, name) if node.value else None
    hint = read_hint(ev, node.type, cls.scope)
    specifiers = [one.args for one in (*hint.extras, value) if isinstance(one, Outside) and one.label in _SPECIFIERS]
    is_constant = "ClassVar" in hint.wrappers or form.last_name(node.type) in ("ClassVar", "KW_ONLY")
    is_private = name == "model_config" or (name.startswith("_") and kind in ("pydantic", "settings"))
    if is_constant or is_private or not (node.type or specifiers) or form.last_name(node.value) == "Relationship":
        return None
    options = {key: one for args in specifiers if args for key, one in args.named.items()}
    default = value
    if isinstance(value, Outside) and value.label in _SPECIFIERS and value.args:
        first = node.value.args[0].value if isinstance(node.value, form.Call) and value.args.plain else None
        default = None if isinstance(first, form.Op) else value.args.get(0, "default")
    required = default is None and not options.keys() & {"default", "default_factory", "factory"}
    at = ev.at(cls.scope, node.line)
    generated = _generated(ev, config, name, at)
    general = options.get("name" if kind == "msgspec" else "alias") if kind else None
    inward, outward = options.get("validation_alias") or general, options.get("serialization_alias") or general
    sources = _paths(inward) or [(generated[0],)]
    if any(getattr(config.get(key), "value", None) is True for key in _BY_NAME) and (name,) not in sources:
        sources.append((name,))
    excluded = getattr(options.get("exclude"), "value", None) is True
    return Member(
        name, at, hint, required, default, tuple(sources), text_of(outward) or generated[1], excluded, options
    )


_BY_NAME = ("populate_by_name", "validate_by_name", "allow_population_by_field_name")


def _paths(alias: Value | None) -> list[tuple[str, ...]]:
    if isinstance(alias, Outside) and alias.args and alias.label == "AliasChoices":
        return [path for choice in alias.args.plain for path in _paths(choice)]
    steps = alias.args.plain if isinstance(alias, Outside) and alias.args else [alias]
    path = tuple(name for step in flat(steps) if (name := text_of(step)))
    return [path] if path else []


def _generated(ev: Evaluator, config: dict[str, Value], name: str, at: Place) -> tuple[str, str]:
    """The names that a generator gives a field, coming in and going out."""
    generator = config.get("alias_generator") or config.get("rename") or config.get("letter_case")
    if isinstance(generator, Outside) and generator.label == "AliasGenerator" and generator.args:
        args = generator.args
        inward, outward = args.get(1, "validation_alias"), args.get(2, "serialization_alias")
        return _renamed(ev, inward or args.get(0, "alias"), name, at), _renamed(
            ev, outward or args.get(0, "alias"), name, at
        )
    return (_renamed(ev, generator, name, at),) * 2


def _renamed(ev: Evaluator, generator: Value | None, name: str, at: Place) -> str:
    if generator is None:
        return name
    if isinstance(generator, Shape) and not isinstance(generator, Instance):
        return text_of(generator.index(ev, text(name, at), at)) or name
    if isinstance(generator, Function) and (found := text_of(generator.call(ev, Args(at, [text(name, at)])))):
        return found
    # Case conversions are too fiddly to run, and are named for what they do.
    style = (text_of(generator) or generator.label).lower()
    first, *others = name.split("_")
    if "pascal" in style or "upper_camel" in style:
        return "".join(word.title() for word in (first, *others))
    if "camel" in style:
        return first + "".join(word.title() for word in others)
    if "snake" in style:
        return snake(name)
    return name.replace("_", "-") if "kebab" in style else name.upper() if "upper" in style else name
