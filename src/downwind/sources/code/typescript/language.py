"""TypeScript and JavaScript, as the evaluator needs them: modules, structural types and plain objects."""

import re
from collections.abc import Callable

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.rows import Row, fetched_by
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Unknown,
    Value,
    derived,
    flat,
    text_of,
)
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.hints import Hint, Kind, client, example
from downwind.sources.code.typed.language import Typed
from downwind.sources.code.typed.records import Record, Wire, members
from downwind.sources.code.typescript import templates
from downwind.sources.code.typescript.builders import BuiltRow
from downwind.sources.code.typescript.hooks import HOOKS, NUMBER, TYPE_MAKERS
from downwind.sources.code.typescript.lower_code import EXPORTS

_GLOBALS = frozenset(
    "JSON Object Array Promise Buffer String Number Boolean BigInt Date Map Set console process structuredClone "
    "TextDecoder TextEncoder parseInt parseFloat setTimeout setImmediate Math Error".split()
)
_FINDERS = re.compile(
    r"find(?:Unique|First|Many|One|By)\w*|find|select|getOne|getMany|returning|create|update|upsert|first|selectFrom"
)


class Narrowed(Kind):
    """`Pick` or `Omit`."""

    def __init__(self, whole: Hint, keeps: Callable[[str], bool]) -> None:
        self.whole, self.keeps = whole, keeps

    def example(self, ev: Evaluator, like: Value) -> Value:
        value = example(ev, self.whole, like)
        if not ev.deep or ev.watch or isinstance(value, Row):
            return value
        state = state_of(ev, value, ev.here)
        shape = Shape(ev, ev.here, state._replace(slots={k: slot for k, slot in state.slots.items() if self.keeps(k)}))
        shape.given = like.given
        return shape


class Returned(Kind):
    """`ReturnType<typeof f>`, where `f` fetches rows."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def example(self, ev: Evaluator, like: Value) -> Value:
        node = self.function.node
        if node.returns:
            return ev.language.typed(ev, node.returns, self.function.scope, like)
        return ev.language.result(ev, self.function, Args(ev.here)) or like


class TypeScript(Typed):
    hooks = HOOKS
    structural = passes_stars = True
    declares_results = False
    orms = "prisma drizzle typeorm knex kysely"
    primitives = {  # noqa: RUF012
        "string": types.TEXT, "number": NUMBER, "boolean": types.BOOLEAN,
        **dict.fromkeys("any unknown void never object bigint symbol".split(), types.UNKNOWN),
    }  # fmt: skip
    scalars = {"Date": types.TIMESTAMPTZ}  # noqa: RUF012
    containers = {  # noqa: RUF012
        "Array": "list", "ReadonlyArray": "list", "Record": "map", "Map": "map", "Set": "list",
        **dict.fromkeys("Promise Awaited Readonly Partial Required NonNullable DeepPartial Relation".split(), "same"),
    }  # fmt: skip

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return Outside(f"js.{name}") if name in _GLOBALS else Unknown(label=name)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        if not module:  # a name that a module does not declare, but may hold in what it exports as a whole
            whole = ev.program.module(path).scope.own(ev, EXPORTS)
            return whole.attr(ev, name, ev.here) if whole else Unknown(label=name)
        library = HOOKS.library_for(module)
        # A short name of a library may as well be a folder's, under `baseUrl`.
        target = (
            ""
            if library and module[0] == "@" and library != "prisma"
            else ev.program.ask("import", path.rpartition("/")[0], module)
        )
        if not target or target == path:
            outside = Outside(library or "npm")
            return outside if name in ("", "default", EXPORTS) else outside.attr(ev, name, ev.here)
        source = ev.program.module(target)
        if name in ("default", EXPORTS):
            return source.scope.own(ev, name) or source.scope.own(ev, EXPORTS) or source
        return _exported(ev, source, name) if name else source

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        return variable(ev, value.label, at) if value.base and value.base.name == "js.process.env" else value

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op == "markup":
            return NOTHING
        if op == "tagged":
            return templates.tagged(ev, args[0], text_of(args[1]) or "", args[2:])
        if op == "nth":
            return args[0].index(ev, args[1], ev.here) if isinstance(args[0], Items) else args[0].each(ev, ev.here)
        if op == "without":
            state, names = state_of(ev, args[0], ev.here), [text_of(one) or "" for one in args[1:]]
            kept = {name: slot for name, slot in state.slots.items() if name not in names}
            return Shape(ev, ev.here, State(kept, state.rest, (*state.lacks, *names)))
        return super().operate(ev, op, args)

    def derived_type(self, ev: Evaluator, name: str, value: Value, args: tuple[Hint, ...]) -> Hint | None:
        if name in ("infer", "input", "output", "TypeOf") or name.startswith("Infer"):
            return args[0] if args else None
        if name == "ReturnType" and args and isinstance(args[0].core, Function):
            return Hint(core=Returned(args[0].core))
        if name in ("Pick", "Omit") and len(args) == 2:
            listed = {text_of(one.literal) for one in args[1].args or args[1:]}
            return Hint(core=Narrowed(args[0], lambda key: (key in listed) == (name == "Pick")))
        made = (
            TYPE_MAKERS[value.library](ev, name)
            if isinstance(value, Outside) and value.library in TYPE_MAKERS
            else None
        )
        return Hint(name=name, core=made) if made else None

    def library_value(self, ev: Evaluator, hint: Hint, like: Value) -> Value:
        return (
            client(ev, hint, like) if isinstance(hint.core, Outside) and hint.core.library in HOOKS.libraries else like
        )

    def enum_type(self, ev: Evaluator, cls: Class) -> types.Type:
        return types.TEXT if all(isinstance(node.value, form.Text) for _, node in cls.declarations()) else NUMBER

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        """Return types are mostly inferred, so a function that asks an ORM for rows is looked into, once."""
        return fetched_by(ev, function, _is_row) if any(map(_FINDERS.fullmatch, function.node.calls)) else None

    def wires(self, ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
        return {
            name: Wire(name, one.at, (name,), sure=getattr(one.node.type, "op", "") != "maybe")
            for name, one in members(ev, cls).items()
            if name[0] != "#"
        }

    def has_unseen_fields(self, ev: Evaluator, cls: Class) -> bool:
        return any(one is NOTHING or type(one) is Unknown for one in cls.lineage(ev))

    def encode(self, ev: Evaluator, record: Record, codec: str) -> Value:
        """An object has the keys that it was given, declared or not."""
        if not ev.deep:
            return derived([record], record.label)
        own = record.cls.member(ev, "toJSON")
        if isinstance(own, Function) and not any(node is own.node for node in ev.stack):
            return own.on(record, record.cls).call(ev, Args(record.at)).plain(ev, record.at)
        if record.vague and not record.sources(ev):
            record.set_up(ev, lambda node: node.name == self.constructor)
        shape, declared = codecs.encode(ev, record, codec), members(ev, record.cls)
        for name, slot in record.state(ev).slots.items():
            if name not in declared and name[0] not in "<#":
                shape.set(ev, name, Slot(slot.value, slot.at, slot.sure))
        if not shape.state(ev).slots:
            shape.spill(ev, Unknown((), record.given))
        return shape

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if isinstance(receiver, Function) and name == "apply":
            return receiver.call(ev, Args(args.at, list(flat(args.plain[1:]))))
        is_position = name == "at" and isinstance(args.first, Const)
        return receiver.each(ev, args.at) if is_position else None


def _is_row(ev: Evaluator, value: Value) -> bool:
    return isinstance(value, Row | BuiltRow) or (isinstance(value, Record) and bool(value.sources(ev)))


def _exported(ev: Evaluator, source: Module, name: str) -> Value:
    """A barrel may pass on a library's names too."""
    found = source.attr(ev, name, ev.here)
    passed_on = (HOOKS.library_for(star) for star in source.body.stars) if type(found) is Unknown else ()
    return next((Outside(library).child(name) for library in passed_on if library), found)
