"""C#, as the evaluator needs it: namespaces, partial classes, extension methods and LINQ."""

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.csharp import linq, modules, wires
from downwind.sources.code.csharp.hooks import HOOKS
from downwind.sources.code.csharp.lower_classes import GENERIC, STATIC
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Const,
    Container,
    Items,
    Outside,
    Unknown,
    Value,
    options,
    text_of,
)
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed import generics
from downwind.sources.code.typed.groups import many
from downwind.sources.code.typed.hints import Hint, example, read_hint
from downwind.sources.code.typed.language import Typed
from downwind.sources.code.typed.records import Record, Wire, cast, copied, members

# The platform's types that are also common names of properties.
_PLATFORM = frozenset(
    "Path File Directory Version Uri Type Guid DateTime DateTimeOffset TimeSpan TimeZone Encoding Environment Task "
    "Math String Enum Array Convert Regex Console Color Random Activity Process Stream Range Index Action Log".split()
)
_AWAITED = frozenset("ConfigureAwait GetAwaiter GetResult AsTask WaitAsync".split())
# What C# calls the methods that all languages have.
_COMMON = {
    "ToString": "toString", "Equals": "equals", "Add": "add", "TryAdd": "put", "AddRange": "addAll", "Append": "append",
    "AppendLine": "append", "Replace": "replace", "Trim": "trim", "ToLower": "toLowerCase", "Contains": "contains",
    "ToLowerInvariant": "toLowerCase", "ContainsKey": "has", "Remove": "remove", "GetValueOrDefault": "get",
}  # fmt: skip


class Made(Outside):
    """A library's object, with what its initializer gave it."""

    def __init__(self, made: Outside, at: Place) -> None:
        super().__init__(made.name, made.args, made.base)
        self.given_as: dict[str, Value] = {}

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        self.given_as[text_of(key) or ""] = value

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self.given_as.get(name) or super().attr(ev, name, at)


class _Namespace(Container):
    def __init__(self, path: str, name: str) -> None:
        self.path, self.name = path, name

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return ev.language.imported(ev, self.path, self.name, name)


class CSharp(Typed):
    hooks, orms = HOOKS, "efcore"
    overloads, calls_fields = True, False
    primitives = {  # noqa: RUF012
        **dict.fromkeys(("int", "short", "ushort", "byte", "sbyte"), types.INTEGER), "decimal": types.DECIMAL,
        **dict.fromkeys(("long", "uint", "ulong"), types.BIGINT), "float": types.DOUBLE, "double": types.DOUBLE,
        "bool": types.BOOLEAN, "string": types.TEXT, "char": types.TEXT, "byte[]": types.UNKNOWN,
        "object": types.UNKNOWN,
    }  # fmt: skip
    scalars = {  # noqa: RUF012
        "DateTime": types.TIMESTAMP, "DateTimeOffset": types.TIMESTAMPTZ, "Instant": types.TIMESTAMPTZ,
        "Guid": types.UUID, "DateOnly": types.DATE, "TimeSpan": types.INTERVAL, "String": types.TEXT,
        "Int32": types.INTEGER, "Int64": types.BIGINT, "Boolean": types.BOOLEAN, "Decimal": types.DECIMAL,
    }  # fmt: skip
    containers = {  # noqa: RUF012
        **dict.fromkeys("List IList IReadOnlyList ICollection IReadOnlyCollection Collection HashSet".split(), "list"),
        **dict.fromkeys("IEnumerable IOrderedEnumerable IAsyncEnumerable IQueryable IOrderedQueryable".split(), "list"),
        **dict.fromkeys("DbSet ISet ImmutableList ImmutableArray ObservableCollection Queue Stack".split(), "list"),
        **dict.fromkeys("Task ValueTask Lazy Expression ActionResult IOptions IOptionsSnapshot".split(), "same"),
        "Nullable": "maybe",
    }  # fmt: skip

    def builtin(self, ev: Evaluator, name: str) -> Value:
        found = self.starred(ev, ev.scope.path, (), name) if not ev.program.module(ev.scope.path).body.stars else None
        return found or (Outside(f"cs.{name}") if name[:1].isupper() or name == "string" else Unknown(label=name))

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        is_platforms = name in _PLATFORM or name in self.containers
        if found := modules.defined(ev, path, stars, name, anywhere=not is_platforms):
            return found
        for namespace, _, last in (star[len(STATIC) :].rpartition(".") for star in stars if star.startswith(STATIC)):
            owner = modules.defined(ev, path, (namespace,), last, anywhere=False)
            if owner and (member := owner.body.own(ev, name) or self.class_attr(ev, owner, name, ev.here)):
                return member
        return None

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        """A name may be qualified by the end of its namespace, or by the class around it."""
        if not name:
            return _Namespace(path, module)
        stars = ev.program.module(path).body.stars
        inside = (module, *(f"{star}.{module}" for star in stars)) if module else stars
        outer = modules.defined(ev, path, stars, module.rpartition(".")[2], anywhere=False) if module else None
        found = (outer and self.class_attr(ev, outer, name, ev.here)) or None
        return found or modules.defined(ev, path, inside, name, anywhere=GENERIC in name) or Outside(f"cs.{name}")

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        """A nested class, or a static property."""
        if name not in cls.body.statements:
            return cls.scope.find(ev, name) if name in getattr(cls.scope, "statements", ()) else None
        found = cls.member(ev, name)
        return (
            found.call(ev, Args(at))
            if isinstance(found, Function) and found.node.getter and not found.node.receives
            else None
        )

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        """`Shop.Models.Order` begins as if it were a library's. `UserManager<User>.Users` are the application's."""
        if value.base and value.label in ("Users", "Roles"):
            return linq.of_library(ev, value.base, "List", Args(at)) or value
        is_name = value.base is not None and "(" not in value.name and ev.program.ask("defines", "", value.name[3:])
        return self.imported(ev, at.path, value.name[3:].rpartition(".")[0], value.label) if is_name else value

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        """A parsed document stands for its root, and a nullable value for what it holds."""
        return value if name in ("RootElement", "Value") and value.origins else super().unknown_attr(ev, value, name)

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        """A task, or a `Lazy`, stands for what it holds."""
        is_wrapper = (
            name in ("Result", "Value") and not instance.cls.member(ev, name) and not self.entity(ev, instance.cls)
        )
        return instance if is_wrapper else None

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        return super().instance(ev, modules.parts_of(ev, cls)[0], like)

    def entity(self, ev: Evaluator, cls: Class) -> Entity | None:
        """A context's configuration may use any constant, so no constant may wait for the context."""
        acts = () if ev.declaring or ev.defining else self.hooks.on_entity
        # It is not kept with the class, which would then hold its own copy of all that the contexts depend on.
        return next((found for act in acts if (found := act(ev, cls))), None)

    def declared(self, ev: Evaluator, cls: Class) -> None:
        """A table is declared by its context, which may be in another project than its class."""
        for act in self.hooks.on_class:
            act(ev, cls)

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        """With `var` and lambdas, a function may use rows and name none of their types."""
        return imports(ev, self.orms) or super().may_matter(ev, function)

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op in ("last", "many"):
            return (args[-1] if args else NOTHING) if op == "last" else many(args[0])
        if op == "bare":
            return self._bare(ev, *args)
        if op == "cast" and isinstance(kind := args[1], Alias):
            hint = read_hint(ev, kind.node, kind.scope)
            is_empty = (
                isinstance(args[0], Items | Shape)
                and not isinstance(args[0], Record)
                and any(one.cls for one in hint.args)
            )
            if isinstance(args[0], Record) and args[0].cls is hint.core:
                args[0].bound = dict(zip(args[0].cls.node.generics, hint.args, strict=False))
            return (
                args[0]
                if ev.declaring
                else example(ev, hint, Unknown())
                if is_empty and not args[0].live
                else cast(ev, args[0], hint)
            )
        if op == "new":
            return Made(args[0], ev.here) if isinstance(args[0], Outside) else args[0]
        if op == "like":
            records = [one for one in options(args[0]) if isinstance(one, Record)]
            return self.new(ev, records[0].cls, ev.here) if records else Shape(ev, ev.here)
        if op == "copy":
            return copied(ev, args[0]) if isinstance(args[0], Record) else args[0]
        if op == "anonymous":
            args[0].label = op
            return args[0]
        if op == "parts" and isinstance(cls := args[1], Class):
            first, *others = modules.parts_of(ev, cls)
            return Items(others if first is cls else [])
        if op == "group":
            return linq.group(args[0], args[-1])
        return linq.tuple_of(args) if op == "tuple" else super().operate(ev, op, args)

    def _bare(self, ev: Evaluator, found: Value, this: Value, line: Value) -> Value:
        """A member comes before a type of its name. A name that is neither may be a member that a change took away."""
        if not isinstance(this, Record) or not isinstance(line, Const):
            return found
        name, at = (
            found.label,
            ev.place(ev.span[0].path if not ev.callers else this.cls.scope.path, int(line.value or 0)),
        )
        is_member = name in members(ev, this.cls) or this.cls.member(ev, name) is not None
        is_stray = type(found) in (Outside, Unknown) and name not in _PLATFORM and self.entity(ev, this.cls) is not None
        if ev.watch and (is_member or is_stray):
            ev.watch.asked(this, name, at)
        value = this.attr(ev, name, at) if is_member or is_stray else found
        return value if is_member else found

    def call_on(self, ev: Evaluator, record: Record, method: Function, args: Args) -> Value:
        return generics.invoke(ev, method.chosen(args), args, generics.bound_in(ev, record))

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if name in _AWAITED:
            return receiver
        if isinstance(receiver, Class) or (isinstance(receiver, Outside) and receiver.base is None):
            return None
        if found := modules.extended(ev, receiver, name, args, exact=linq.knows(name) or name in _COMMON):
            return found
        is_list = isinstance(receiver, Items | Record | Unknown)
        if is_list and (found := linq.method(ev, receiver, name, args)) is not None:
            return found
        if name in _COMMON and not isinstance(receiver, Outside | Record):
            return self.method(ev, receiver, _COMMON[name], args)
        return linq.of_library(ev, receiver, name, args)

    def enum_type(self, ev: Evaluator, cls: Class) -> types.Type:
        return types.TEXT if ev.program.ask("defines", "", "<StringEnumConverter>") else types.INTEGER

    def has_unseen_fields(self, ev: Evaluator, cls: Class) -> bool:
        is_custom = "JsonConverter" in map(form.last_name, cls.node.decorators)
        return is_custom or any(not is_interface(base.label) for base in cls.outside(ev))

    def wires(self, ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
        return cls.once(ev, ("wires", codec), lambda fresh: wires.wires(fresh, cls, codec), {})

    def guessed_wire(self, name: str, codec: str) -> str:
        return wires.spelling(codec)(name)

    def takes(self, hint: Hint) -> tuple[str, str]:
        """Json.NET turns one scalar into another where it can, and so does System.Text.Json for the web."""
        if hint.cls and not hint.how and not hint.type.known:
            return "json", ""
        return {
            "integer": ("integer", "text"), "float": ("integer float", "text"), "decimal": ("integer float", "text"),
            "array": ("array", ""), "text": ("text", "integer float boolean"), "uuid": ("text", ""),
            "boolean": ("boolean", "text"),
        }.get(hint.type.kind, ("", ""))  # fmt: skip


def is_interface(name: str) -> bool:
    return name[:1] == "I" and name[1:2].isupper()
