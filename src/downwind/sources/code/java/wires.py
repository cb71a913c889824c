"""The names that Jackson, Gson and JSON-B give a class's fields."""

from collections.abc import Callable, Iterator

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import Alias, Args, flat, text, text_of
from downwind.sources.code.java.lower_classes import SNAKE_CASE, accessed, property_of
from downwind.sources.code.typed.records import Member, Wire, class_marks, marks, members
from downwind.sources.code.words import bare, lower_first, snake

_NAMES = ("JsonProperty", "SerializedName", "JsonbProperty", "JsonGetter", "JsonSetter", "SerialName")
_IGNORED = {"JsonIgnore", "JsonbTransient", "JsonBackReference", "transient"}
_CUSTOM = {"JsonSerialize", "JsonDeserialize", "JsonFormat", "JsonRawValue", "JsonAdapter"}
_STRATEGIES: dict[str, Callable[[str], str]] = {
    "uppersnake": lambda name: snake(name).upper(), "snake": snake, "kebab": lambda name: snake(name).replace("_", "-"),
    "uppercamel": lambda name: name[:1].upper() + name[1:], "lowerdot": lambda name: snake(name).replace("_", "."),
    "lowercase": str.lower,
}  # fmt: skip
# Interfaces of libraries add no fields, and we cannot tell them from classes but by name.
_FIELDLESS = ("able", "Event", "Record", "Exception", "Message", "Payload")


def wires(ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
    if codec == "db":
        return {name: Wire(snake(name), one.at, (snake(name),)) for name, one in members(ev, cls).items()}
    strategy = _service_strategy(ev)
    return cls.once(ev, ("wires", strategy), lambda fresh: _wires(fresh, cls, strategy), {})


def _service_strategy(ev: Evaluator) -> str:
    """That of the service which uses the class, since the class may be shared."""
    path, ask = ev.span[0].path or ev.here.path, ev.program.ask
    folder = path.rpartition("/")[0]
    if setting := ask("property", folder, ".jackson.property-naming-strategy"):
        return setting
    nearest = ask("defines", folder, SNAKE_CASE).partition("\n")[0]
    return "snake" if nearest and ask("system", nearest) == ask("system", path) else ""


def _words(decorators: tuple[form.Expr, ...]) -> set[str]:
    return {form.last_name(one) for one in decorators}


def _wires(ev: Evaluator, cls: Class, strategy: str) -> dict[str, Wire]:
    naming = class_marks(ev, cls, "JsonNaming")
    strategy = form.last_name(naming.first.node) if naming and isinstance(naming.first, Alias) else strategy
    spell = next((act for word, act in _STRATEGIES.items() if word in bare(strategy)), str)
    declared, sparse = members(ev, cls), class_marks(ev, cls, "JsonInclude") is not None
    methods = [(one, node) for one in cls.classes(ev) for node in one.node.body if isinstance(node, form.Function)]
    if class_marks(ev, cls, "Serializable"):  # kotlinx writes only what a class holds
        methods, declared = [], {name: one for name, one in declared.items() if not one.marks(ev, "Transient")}
    found = {name: _field(ev, member, spell, sparse) for name, member in declared.items()}
    if not any(wire.written for wire in found.values()) and not any(_is_getter(node) for _, node in methods):
        found = {name: wire._replace(written=True) for name, wire in found.items()}  # only Gson can write it
    for owner, node in methods:
        for name, key, line in _assigned(ev, node, owner.scope, spell):
            if name in found:
                is_same = found[name].name == spell(name) and not node.name.startswith("set")
                at = ev.at(owner.scope, line) if not found[name].written else found[name].at
                found[name] = found[name]._replace(
                    reads=(key,), at=at, name=found[name].name if not is_same else spell(name)
                )
    for owner, node in methods:
        if _is_getter(node):
            own = node.name if node.getter else _bean_name(node.name)
            field = accessed(node) if accessed(node) in found and not found[accessed(node)].written else own
            earlier, at = found.get(field), ev.at(owner.scope, node.line)
            name = _stated(ev, node.decorators, owner.scope) or (
                earlier.name if earlier and field == own else spell(own)
            )
            reads = (
                ()
                if earlier is None
                else earlier.reads
                if earlier.reads != (earlier.name,) or field == own
                else (name,)
            )
            ignored = _IGNORED & _words(node.decorators) or (
                field in declared and _IGNORED & _words(declared[field].node.decorators)
            )
            found[field] = Wire(name, at, reads, not ignored, not sparse, getter=node.name)
    hidden = class_marks(ev, cls, "JsonIgnoreProperties")
    skipped = {text_of(one) for one in flat(hidden.plain)} if hidden else set()
    skipped |= {found[name].name for name, member in declared.items() if _IGNORED & _words(member.node.decorators)}
    return {name: wire for name, wire in found.items() if wire.name not in skipped}


def _bean_name(getter: str) -> str:
    """Jackson lowers all the capitals that a name begins with: `getURL` is `url`."""
    name = property_of(getter)
    start = next((at for at, letter in enumerate(name[1:], 1) if not letter.isupper()), len(name))
    return name[:start].lower() + name[start:] if name != getter else name


def _is_getter(node: form.Function) -> bool:
    words = _words(node.decorators)
    is_named = (node.getter or (node.name.startswith(("get", "is")) and node.returns is not None)) and "public" in words
    return len(node.params) == 1 and bool(node.receives and node.body) and (is_named or bool(words & {*_NAMES}))


def _stated(ev: Evaluator, decorators: tuple[form.Expr, ...], scope: Scope) -> str | None:
    args = marks(ev, decorators, scope, *_NAMES)
    return args.text(0) if args else None


def _field(ev: Evaluator, member: Member, spell: Callable[[str], str], sparse: bool) -> Wire:
    words, own = _words(member.node.decorators), member.name
    on_class = _words(member.owner.node.decorators)
    has_getter = "Getter" in words or bool({"Data", "Value", "Getter"} & on_class)
    if (
        has_getter
        and own[:2] == "is"
        and own[2:3].isupper()
        and member.node.type == form.Name("boolean")
        and member.owner.node.kind != "record"
    ):
        own = lower_first(own[2:])
    args = member.marks(ev, *_NAMES) or Args(member.at)
    name = args.text(0) or spell(own)
    aliases = member.marks(ev, "JsonAlias")
    others = [text_of(one) or name for one in flat([*(aliases.plain if aliases else ()), args.named.get("alternate")])]
    access = args.named["access"].label if "access" in args.named else ""
    at = (
        args.first.place(member.at)
        if hasattr(args.first, "place") and args.first.place(member.at).path == member.at.path
        else member.at
    )
    return Wire(
        name,
        at,
        () if access == "READ_ONLY" else (name, *others),
        (has_getter or bool({"public", *_NAMES} & words) or "JsonAutoDetect" in on_class) and access != "WRITE_ONLY",
        not sparse and "JsonInclude" not in words,
        bool(args.flag("required")) or "required" in words,
        inline=bool({"JsonUnwrapped", "JsonAnyGetter"} & words),
        custom=bool(_CUSTOM & words),
    )


def _assigned(
    ev: Evaluator, node: form.Function, scope: Scope, spell: Callable[[str], str]
) -> Iterator[tuple[str, str, int]]:
    """The fields that a setter or a creator fills, each with its key and line."""
    if node.name.startswith("set") and len(node.sets) == 1 and len(node.params) == 2:
        stated = _stated(ev, node.decorators, scope)
        if stated or node.sets[0] != property_of(node.name):
            yield node.sets[0], stated or spell(property_of(node.name)), node.line
    for param in (
        node.params
        if (node.name == "constructor" and node.line != node.last_line) or "JsonCreator" in _words(node.decorators)
        else ()
    ):
        if key := _stated(ev, param.decorators, scope):
            steps = (one for one in node.body if isinstance(one, form.Assign) and one.value == form.Name(param.name))
            yield next((form.last_name(one.target) for one in steps), param.name), key, param.line


def has_unseen_fields(ev: Evaluator, cls: Class) -> bool:
    is_custom = form.Name("JsonSerialize") in map(form.Name, _words(cls.node.decorators))
    any_getter = any(
        "JsonAnyGetter" in _words(node.decorators) for node in cls.node.body if isinstance(node, form.Function)
    )
    return is_custom or any_getter or any(not base.label.endswith(_FIELDLESS) for base in cls.outside(ev))


def tagged(ev: Evaluator, cls: Class, shape: Shape) -> Shape:
    """With the key that `@JsonTypeInfo` adds."""
    info = class_marks(ev, cls, "JsonTypeInfo")
    key = info.text(None, "property") if info else None
    if not info or not key or key in shape.state(ev).slots:
        return shape
    own = marks(ev, cls.node.decorators, cls.scope, "JsonTypeName")
    name, listed = own.text(0) if own else None, class_marks(ev, cls, "JsonSubTypes")
    for one in flat(listed.plain if listed else ()):
        args = ev.arguments(one.node, one.scope) if isinstance(one, Alias) and isinstance(one.node, form.Call) else None
        if args and isinstance(args.first, Alias) and form.last_name(args.first.node) == cls.label:
            name = name or args.text(None, "name")
    shape.set(ev, key, Slot(text(name or cls.label, info.at), info.place("property")))
    return shape
