"""Python's built-in functions, the methods of its strings, lists and dictionaries, and serialisers."""

from functools import reduce
from string import Formatter

from downwind.sources.code import caps
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.calls import FUNCTION, SUBJECT
from downwind.sources.code.evaluation.classes import Attributes, Class, Function, Instance, Parent
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row, given
from downwind.sources.code.evaluation.shapes import KeyOf, Shape, State, keys_of, opened, poured
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    NOTHING,
    TRUE,
    Args,
    Const,
    Items,
    Native,
    Outside,
    Piece,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    joined,
    options,
    retyped,
    text,
    text_of,
    texts_of,
)
from downwind.sources.code.libraries.strings import after, replaced
from downwind.sources.code.python.hints import SCALARS
from downwind.sources.code.python.hooks import calls

_JSON = "json ujson orjson simplejson rapidjson msgpack ormsgpack pickle"


@calls(_JSON, "dumps packb")
@calls("fastapi msgspec pydantic_core", "jsonable_encoder encode to_builtins to_json to_jsonable_python")
def _serialise(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return sends.encoded(ev, args.first, args.at)


@calls(_JSON, "loads unpackb")
@calls("copy ast", "copy deepcopy literal_eval")
def _parse(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if callee.library == "copy" and isinstance(args.first, Instance):
        copy = Instance(ev, args.at, args.first.cls, args.first.vague, args.first.given)
        ev.heap[copy] = args.first.state(ev)
        return copy
    return either([opened(ev, one, args.at) for one in options(args.first)])


@calls("base64 gzip zlib", "b64encode b64decode compress decompress")
@calls("builtins", "bytes bytearray iter aiter reversed")
@calls("textwrap inspect", "dedent cleandoc")
@calls("asyncio", "run create_task ensure_future wait_for run_until_complete")
@calls("contextlib types tqdm", "closing MappingProxyType tqdm")
@calls("asgiref", "sync_to_async async_to_sync")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@calls("typing", "cast")
def _cast(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value, kind = args.get(1) or NOTHING, args.first
    return ev.language.instance(ev, kind, value) if isinstance(kind, Class) and type(value) is Unknown else value


@calls("builtins", "str int float bool")
@calls("decimal uuid", "Decimal UUID")
def _convert(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value = args.first
    if callee.label == "str" and isinstance(value, Instance) and value.cls.member(ev, "__str__"):
        return value.method(ev, "__str__", Args(args.at))
    if callee.label == "str" and (texts_of(value) or isinstance(value, Text | Shape)):
        return value
    return retyped(value, SCALARS[callee.label], min(value.given, 1))


@calls("builtins collections types", "dict OrderedDict defaultdict SimpleNamespace")
def _dict(ev: Evaluator, callee: Outside, args: Args) -> Value:
    shape = Shape(ev, args.at)
    _update(ev, shape, Args(args.at, [], args.named, args.places) if callee.label == "defaultdict" else args)
    return shape


def _update(ev: Evaluator, shape: Shape, args: Args) -> None:
    for source in args.plain:
        if isinstance(source, Items):
            for pair in source.items:
                key, value = (pair.index(ev, Const(position), args.at) for position in (0, 1))
                shape.put(ev, key, value, key.place(args.at) if isinstance(key, Text) else args.at)
        else:
            shape.pour(ev, source, args.at)
    ev.heap[shape] = poured(shape.state(ev), given(args))


@calls("builtins", "list tuple set frozenset sorted")
def _list(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if not args.plain:
        return Items((), True, ev)
    source = _iterable(ev, args.first)
    _rank(ev, source, args)
    if isinstance(source, Items):
        return Items(source.items, source.exact and callee.label in ("list", "tuple"), ev)
    return Items([source.each(ev, args.at)], False, ev)


@calls("builtins", "min max")
@calls("random", "choice")
def _pick(ev: Evaluator, callee: Outside, args: Args) -> Value:
    _rank(ev, args.first, args)
    one = args.first.each(ev, args.at)
    return one if len(args.plain) == 1 and not one.origins else derived(args.values)


@calls("itertools", "groupby chain islice")
def _regroup(ev: Evaluator, callee: Outside, args: Args) -> Value:
    elements = Items([one.each(ev, args.at) for one in args.plain[: None if callee.label == "chain" else 1]], False, ev)
    if callee.label != "groupby":
        return elements
    key = args.get(1, "key") or NOTHING
    return Items([Items([key.call(ev, Args(args.at, elements.items)), elements])], False)


def _rank(ev: Evaluator, source: Value, args: Args) -> None:
    if key := args.named.get("key"):
        key.call(ev, Args(args.at, [source.each(ev, args.at)]))


def _iterable(ev: Evaluator, value: Value) -> Value:
    is_keyed = type(value) is Shape and value.state(ev).slots
    return value.method(ev, "keys", Args(ev.here)) if is_keyed else value


@calls("builtins", "next anext")
def _next(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first.each(ev, args.at)


@calls("builtins", "enumerate zip")
def _zip(ev: Evaluator, callee: Outside, args: Args) -> Value:
    lists = [_iterable(ev, one) for one in args.plain]
    if callee.label == "enumerate":
        first = lists[0] if lists else NOTHING
        elements = first.items if isinstance(first, Items) else [first.each(ev, args.at)]
        return Items([Items([NOTHING, one]) for one in elements], isinstance(first, Items) and first.exact)
    sizes = [len(one.items) for one in lists if isinstance(one, Items) and one.exact]
    if sizes:
        return Items([Items([one.index(ev, Const(at), args.at) for one in lists]) for at in range(min(sizes))])
    if len(lists) == 2 and any(one.store.kind == "query" and one.copies and not one.path for one in lists[1].origins):
        return Items([Items([KeyOf(lists[1]), derived(lists[1:])])], False)  # a row, with the names of its columns
    return Items([Items([one.each(ev, args.at) for one in lists])], False)


@calls("builtins", "map filter")
def _map(ev: Evaluator, callee: Outside, args: Args) -> Value:
    element = (args.get(1) or NOTHING).each(ev, args.at)
    result = args.first.call(ev, Args(args.at, [element])) if args.first is not NONE else NOTHING
    return Items([result if callee.label == "map" else element], False)


@calls("builtins", "getattr setattr hasattr")
def _reflect(ev: Evaluator, callee: Outside, args: Args) -> Value:
    subject, key = args.first, args.get(1) or NOTHING
    if callee.label == "setattr":
        subject.put(ev, key, args.get(2) or NOTHING, args.at)
    elif callee.label == "getattr" and not (args.get(2) and isinstance(subject, Row) and not _has(subject, key)):
        names = texts_of(key)
        if not names and isinstance(key, Text) and isinstance(subject, Instance) and (start := key.spelt("\0")):
            # A handler that is picked by the end of its name may be any of those that begin alike.
            members = (name for cls in subject.cls.classes(ev) for name in cls.body.statements)
            names = [name for name in members if start[0] != "\0" and name.startswith(start.partition("\0")[0])]
        places = {text_of(one): one.place(args.at) for one in options(key) if isinstance(one, Text)}
        found = [subject.attr(ev, name, places.get(name, args.at)) for name in names]
        fallback = args.get(2)
        return either(
            [fallback if fallback and text_of(fallback) and type(o) in (Unknown, Outside) else o for o in found]
        )
    return NOTHING


def _has(row: Row, key: Value) -> bool:
    return text_of(key) in row.entity.columns


@calls("builtins", "vars")
def _vars(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first.attr(ev, "__dict__", args.at)


@calls("builtins", "type")
def _type(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return getattr(args.first, "cls", None) or derived(args.values)


@calls("builtins", "isinstance")
def _isinstance(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value, kinds = args.first, list(flat([args.get(1)]))
    words = {kind.label for kind in kinds}
    if isinstance(value, Instance) and not value.vague:
        lineage = {one.label for one in value.cls.lineage(ev)}
        certain = all(isinstance(kind, Class) for kind in kinds) or words <= {"list", "tuple", "str", "bytes", "dict"}
        return TRUE if words & lineage else FALSE if certain else NOTHING
    if type(value) is Shape and value.state(ev).slots and words <= {"list", "tuple", "set"}:
        return FALSE
    return TRUE if isinstance(value, Items) and "list" in words else NOTHING


@calls("builtins", "super")
def _super(ev: Evaluator, callee: Outside, args: Args) -> Value:
    function, subject = ev.scope.find(ev, FUNCTION), ev.scope.find(ev, SUBJECT)
    return Parent(subject, function.owner) if isinstance(function, Function) and subject else NOTHING


@calls("builtins", "print len")
@calls("logging structlog loguru", "debug info warning error exception")
def _nothing(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return derived(args.values) if callee.label == "len" else NOTHING


@calls("functools", "partial")
def _partial(ev: Evaluator, callee: Outside, args: Args) -> Value:
    def call(now: Evaluator, later: Args) -> Value:
        plain, named = [*args.plain[1:], *later.plain], args.named | later.named
        return args.first.call(now, Args(later.at, plain, named, args.places | later.places, args.rest + later.rest))

    return Native(call)


@calls("operator", "itemgetter attrgetter")
def _getter(ev: Evaluator, callee: Outside, args: Args) -> Value:
    def take(now: Evaluator, later: Args) -> Value:
        holder, by_item = later.first, callee.label == "itemgetter"
        found = [
            holder.index(now, key, args.at)
            if by_item
            else reduce(lambda one, step: one.attr(now, step, args.at), (text_of(key) or "_").split("."), holder)
            for key in args.plain
        ]
        return found[0] if len(found) == 1 else Items(found)

    return Native(take)


def shape_method(ev: Evaluator, shape: Shape, name: str, args: Args) -> Value | None:
    key, state = args.first, shape.state(ev)
    if name in ("get", "pop"):
        found = lookup(ev, shape, name, args)
        if name == "pop" and len(keys_of(key)) == 1:
            shape.remove(ev, keys_of(key)[0])
        return found
    if name == "setdefault":
        if text_of(key) not in state.slots:
            shape.put(ev, key, args.get(1) or NONE, args.at)
        return shape.index(ev, key, args.at)
    if name == "update":
        _update(ev, shape, args)
        return NONE
    if name in ("items", "keys", "values"):
        pairs: list[tuple[Value, Value]] = [(text(word, slot.at), slot.value) for word, slot in state.slots.items()]
        pairs += [(KeyOf(one), derived([one])) for one in state.rest]
        picked = [Items(pair) if name == "items" else pair[name == "values"] for pair in pairs]
        return Items(picked, not state.rest)
    if name == "copy":
        return Shape(ev, args.at, state)
    return shape if name in ("encode", "decode") else None


def lookup(ev: Evaluator, holder: Value, name: str, args: Args) -> Value:
    """`get` or `pop`. A default that is itself read from the message stands in for the key."""
    marks = [ev.argument_reads, len(ev.effects.reads)]
    default = args.get(1, "default")
    found = holder.index(ev, args.first, args.at, "fails" if name == "pop" and default is None else "null")
    if default is None:
        return found
    if default.origins and marks[0] < marks[1]:
        ev.stand_in(marks)
    state = holder.state(ev) if isinstance(holder, Shape) else State({}, (holder,))
    slot = state.slots.get(text_of(args.first) or "")
    if (slot and slot.sure) or (found.origins and not default.origins):
        return found
    return default if found is NONE else either([found, default])


def unknown_method(ev: Evaluator, value: Unknown, name: str, args: Args) -> Value | None:
    if name in ("get", "pop") and args.plain and not isinstance(args.first, Class):  # that is a session's
        return lookup(ev, value, name, args)
    if name in ("encode", "decode", "strip", "copy", "read", "_asdict"):
        return value
    if name == "items":
        return Items([Items([KeyOf(value), derived([value])])], False)
    return None


def items_method(ev: Evaluator, items: Items, name: str, args: Args) -> Value | None:
    if name in ("append", "add"):
        items.add(ev, args.plain)
    elif name == "extend":
        more = args.first
        exact = isinstance(more, Items) and more.exact
        items.add(ev, more.items if isinstance(more, Items) else [more.each(ev, args.at)], exact)
    elif name == "pop":
        return items.each(ev, args.at)
    elif name in ("copy", "encode", "decode"):
        return Items(items.items, items.exact, ev)
    elif name in ("insert", "remove", "sort", "reverse"):
        _rank(ev, items, args)
        items.add(ev, args.plain[1:], exact=False)
    return None


def text_method(ev: Evaluator, value: Text, name: str, args: Args) -> Value | None:
    words = [text_of(one) for one in args.plain]
    if name in ("encode", "decode", "as_string") or (name.endswith("strip") and value.text is None):
        return value
    if name == "format":
        return _formatted(ev, value, args)
    if name == "join":
        source = _iterable(ev, args.first)
        if not (isinstance(source, Items) and source.exact):
            return derived([source.each(ev, args.at), source], "list")
        return joined([part for one in source.items for part in (value, one)][1:], args.at)
    if None in words:
        return None
    if name == "replace" and len(words) == 2:
        return replaced(value, words[0] or "", words[1] or "")
    if name in ("lower", "upper"):
        return Text(tuple(p._replace(text=getattr(p.text, name)()) if isinstance(p, Piece) else p for p in value.parts))
    if value.text is None or len(words) > 1 or "" in words:
        return None
    if name.endswith("strip") and "\n" in value.text:
        return value  # its lines keep their places
    if name in ("strip", "lstrip", "rstrip") or (name in ("removeprefix", "removesuffix") and words):
        return text(getattr(value.text, name)(*words), value.place(args.at))
    if name == "split":
        return Items([text(one, value.place(args.at)) for one in caps.ITEMS.cut(value.text.split(*words))])  # type: ignore[arg-type]
    return None


def _formatted(ev: Evaluator, template: Text, args: Args) -> Value:
    parts: list[Value] = []
    count = 0
    for piece in template.parts:
        if not isinstance(piece, Piece):
            parts.append(piece)
            continue
        try:
            fields = list(Formatter().parse(piece.text))
        except ValueError:
            return NOTHING
        for literal, name, _, _ in fields:
            parts.append(Text((piece._replace(text=literal),)))
            piece = after(piece, literal)
            if name is not None:
                position = int(name) if name.isdecimal() else None if name else count
                count += not name
                poured_in = [one.index(ev, text(name, args.at), args.at) for one in args.rest if name.isidentifier()]
                parts.append(args.get(position, name) or derived(poured_in, name))
    return joined(parts, args.at)


def attributes(ev: Evaluator, instance: Instance) -> Shape:
    """An instance's `__dict__`."""
    if instance.vague:
        instance.set_up(ev, lambda node: node.name == "__init__")
        if not instance.state(ev).slots:
            instance.spill(ev, Unknown((), instance.given))
    return Attributes(ev, instance)
