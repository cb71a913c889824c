"""Java, as the evaluator needs it: packages, beans, enums and what frameworks inject."""

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Native,
    Outside,
    Text,
    Unknown,
    Value,
    text_of,
)
from downwind.sources.code.java import beans, jooq, querydsl, wires
from downwind.sources.code.java.hooks import HOOKS, INJECTORS
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generated import Parsed, Schema, schema_named
from downwind.sources.code.typed.hints import Hint, has_data, read_hint
from downwind.sources.code.typed.language import Typed
from downwind.sources.code.typed.records import Member, Record, Wire, cast, class_marks, marks

# How Jackson writes one of these depends on how it is set up.
_MOMENT = types.Type("timestamptz", "instant")
_STREAMS = frozenset({"StreamsBuilder", "KStream"})
_TREES = frozenset(
    "Object JsonNode ObjectNode ArrayNode JSONObject JsonObject JsonElement GenericRecord Struct".split()
)


class Java(Typed):
    hooks, orms = HOOKS, "jpa"
    everyday = frozenset(
        {"stream", "getSimpleName", "headers", "setHeader", "toJson", "fromJson", "get", "join", "from"}
    )
    overloads, calls_fields = True, False
    primitives = {  # noqa: RUF012
        **dict.fromkeys(("int", "short", "byte", "Integer", "Short"), types.INTEGER), "long": types.BIGINT,
        **dict.fromkeys(("float", "double", "Float", "Double"), types.DOUBLE), "Long": types.BIGINT,
        "boolean": types.BOOLEAN, "Boolean": types.BOOLEAN, "String": types.TEXT, "char": types.TEXT,
        "byte[]": types.UNKNOWN, "Object": types.UNKNOWN, "Void": types.UNKNOWN,
    }  # fmt: skip
    scalars = {  # noqa: RUF012
        **dict.fromkeys("Instant OffsetDateTime ZonedDateTime Date".split(), _MOMENT), "UUID": types.UUID,
        "LocalDateTime": types.Type("timestamp", "instant"), "LocalDate": types.Type("date", "instant"),
        "BigDecimal": types.DECIMAL, "BigInteger": types.BIGINT, "CharSequence": types.TEXT,
    }  # fmt: skip
    containers = {  # noqa: RUF012
        **dict.fromkeys("List ArrayList Set Collection Iterable Page Slice Stream Flux Multi".split(), "list"),
        **dict.fromkeys("Map HashMap LinkedHashMap SortedMap".split(), "map"), "Optional": "maybe",
        **dict.fromkeys("CompletableFuture CompletionStage Future Mono Uni".split(), "same"),
    }  # fmt: skip

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return Outside(f"java.{name}") if name[0].isupper() else Unknown(label=name)

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        for star in stars:
            package, _, last = star.rpartition(".")
            if last[:1].isupper():
                owner = _defined(ev, path, package, last)
                found = owner.member(ev, name) or self.class_attr(ev, owner, name, ev.here) if owner else None
            else:
                found = (
                    (_defined(ev, path, star, name) or self._query_type(ev, path, star, name))
                    if name[0].isupper()
                    else None
                )
            if found:
                return found
        guesses = (jooq.generated(ev, star, name) for star in stars if name.isupper() or name.endswith("Record"))
        return next(filter(None, guesses), None)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        if not name:
            return NOTHING
        found = _defined(ev, path, module, name) or self._query_type(ev, path, module, name)
        return found or jooq.generated(ev, module, name) or Outside(f"java.{name}")

    def _query_type(self, ev: Evaluator, path: str, package: str, name: str) -> Value | None:
        cls = _defined(ev, path, package, name[1:]) if querydsl.is_generated(ev, name) else None
        return querydsl.QueryType(cls) if cls and self.entity(ev, cls) else None

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        is_stream = not _STREAMS.isdisjoint(function.node.types)
        is_query = jooq.is_used_in(ev, function.scope) or querydsl.is_used_in(ev, function.scope)
        return is_stream or is_query or super().may_matter(ev, function)

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        """A nested class."""
        is_nested = (
            name[0].isupper() and name not in cls.body.statements and name in getattr(cls.scope, "statements", ())
        )
        return cls.scope.find(ev, name) if is_nested else None

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        if op == "inherited":
            return args[1] if isinstance(args[0], Outside) and type(args[1]) is not Unknown else args[0]
        if op == "constant" and isinstance(args[0], Text):
            return beans.constant(ev, args[0], args[1])
        if op == "::":
            return Native(lambda now, given: beans.referenced(now, args[0], text_of(args[1]) or "", given))
        if op == "cast" and isinstance(kind := args[1], Alias):
            return cast(ev, args[0], read_hint(ev, kind.node, kind.scope))
        return super().operate(ev, op, args)

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        return beans.method(ev, receiver, name, args)

    def call(self, ev: Evaluator, callee: Outside, args: Args) -> Value:
        return beans.generated(ev, callee, args) or super().call(ev, callee, args)

    def library_value(self, ev: Evaluator, hint: Hint, like: Value) -> Value:
        if not has_data(like) or hint.name in _TREES:
            return like if hint.name in _TREES else super().library_value(ev, hint, like)
        schema = schema_named(ev, hint.name, ev.here)
        if schema is None and len(hint.name) > 2 and ev.holds_message(Args(ev.here, [like])):
            ev.blind(
                ev.here, f"`{hint.name}` is not in this repository, so the keys that it reads are guessed", "unfollowed"
            )
        return Parsed(like, schema or Schema(None, proto=False)) if len(hint.name) > 2 else like

    def supplied(self, ev: Evaluator, record: Record, member: Member) -> Value | None:
        found = _injected(ev, member.node.decorators, member.owner.scope, member.at)
        section = None if found else class_marks(ev, record.cls, "ConfigurationProperties")
        if section and (prefix := section.text(0, "prefix")):
            return beans.configured(ev, f"{prefix}.{member.name}", member)
        return found

    def injected(self, ev: Evaluator, param: form.Param, scope: Scope) -> Value | None:
        return _injected(ev, param.decorators, scope, ev.at(scope, param.line))

    def enum_type(self, ev: Evaluator, cls: Class) -> types.Type:
        return types.UNKNOWN if beans.json_value(cls) else types.TEXT

    def has_unseen_fields(self, ev: Evaluator, cls: Class) -> bool:
        return wires.has_unseen_fields(ev, cls)

    def wires(self, ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
        return wires.wires(ev, cls, codec)

    def encode(self, ev: Evaluator, record: Record, codec: str) -> Value:
        if name := beans.json_value(record.cls):
            return record.method(ev, name, Args(record.at)).plain(ev, record.at)
        return wires.tagged(ev, record.cls, codecs.encode(ev, record, codec))

    def takes(self, hint: Hint) -> tuple[str, str]:
        """Jackson turns one scalar into another where it can."""
        if hint.how == "map" or (
            hint.cls and hint.how != "list" and not hint.type.known and hint.cls.node.kind != "enum"
        ):
            return "json", "text"
        kind = "enum" if hint.core and hint.type.kind == "text" else hint.type.kind
        return {
            "integer": ("integer", "float text"), "float": ("integer float", "text"), "array": ("array", ""),
            "decimal": ("integer float", "text"), "text": ("text integer float boolean", ""), "uuid": ("text", ""),
            "boolean": ("boolean", "text integer"), "enum": ("text", "integer"),
        }.get(kind, ("", ""))  # fmt: skip


def _defined(ev: Evaluator, path: str, package: str, name: str) -> Class | None:
    """Services often hold copies of one class, so the nearest is meant."""
    nearest = ev.program.ask("defines", path.rpartition("/")[0], f"{package}.{name}").partition("\n")[0]
    found = ev.program.module(nearest).scope.own(ev, name) if nearest else None
    return found if isinstance(found, Class) else None


def _injected(ev: Evaluator, decorators: tuple[form.Expr, ...], scope: Scope, at: Place) -> Value | None:
    for name, act in INJECTORS.items():
        if args := marks(ev, decorators, scope, name):
            return act(ev, args, at)
    return None
