"""SQLAlchemy's columns and types, in a model, a Table or a migration."""

from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Field, Traits
from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.classes import Class, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NONE, Args, Const, Outside, Text, Value, options, text_of
from downwind.sources.code.python.choices import members_of
from downwind.sources.code.python.hints import Hint

_SPELLINGS = {
    "string": "varchar", "unicode": "varchar", "autostring": "varchar", "unicodetext": "text", "biginteger": "bigint",
    "smallinteger": "smallint", "float": "double precision", "double_precision": "double precision", "guid": "uuid",
    "datetime": "timestamp", "largebinary": "bytea", "pickletype": "bytea",
}  # fmt: skip
_NO_TYPES = frozenset({"ForeignKey", "Identity", "Computed", "Sequence", "CheckConstraint"})


def column_call(value: Value | None) -> Args | None:
    value = next(iter(options(value)), None)
    if isinstance(value, Outside) and value.args and value.label == "deferred":
        return column_call(value.args.first)
    is_column = isinstance(value, Outside) and value.label in ("Column", "mapped_column")
    return value.args if isinstance(value, Outside) and is_column else None


def column(ev: Evaluator, args: Args, name: str, at: Place, hint: Hint | None = None) -> Field:
    """Without an annotation a column is nullable unless it says otherwise."""
    stated = args.plain[0] if args.plain and isinstance(args.plain[0], Text) else args.named.get("name")
    kinds = [one for one in args.plain if not isinstance(one, Text) and one.label not in _NO_TYPES]
    kind = type_of(ev, args.get(None, "type_", "sa_type") or next(iter(kinds), None))
    if not kinds and not kind.known and hint:
        kind = types.sql_type("varchar") if hint.type == types.TEXT else hint.type
    primary, nullable = bool(args.flag("primary_key")), args.flag("nullable")
    if nullable is None:
        nullable = not primary and (hint is None or hint.optional)
    generated = any(one.label in ("Identity", "Computed", "Sequence") for one in args.plain)
    counts = (primary and kind.kind in ("integer", "unknown")) or bool(args.flag("autoincrement"))
    has_default = generated or counts or args.named.get("server_default", NONE) is not NONE
    field = Field(text_of(stated) or name, at, kind, nullable and not primary, has_default=has_default)
    given = {one.label: one.args for one in args.plain if isinstance(one, Outside) and one.args}
    refers = given["ForeignKey"].text(0, "column") or "" if "ForeignKey" in given else ""
    traits = Traits(primary, bool(args.flag("unique")), (), refers, args.text(None, "comment", "doc") or "")
    return replace(field, traits=traits, values=tuple((one, at) for one in _enum_values(ev, given.get("Enum"))))


def _enum_values(ev: Evaluator, args: Args | None) -> list[str]:
    """Of an enum class it stores the names, unless it is told how to find other values."""
    if args is None or "values_callable" in args.named:
        return []
    if isinstance(cls := args.first, Class):
        return [name for name, _ in members_of(ev, cls)] if not cls.damaged else []
    words = list(map(text_of, args.plain))
    return [] if None in words else list(filter(None, words))


def type_of(ev: Evaluator, value: Value | None, depth: int = 0) -> types.Type:
    cls = value.cls if isinstance(value, Instance) else value
    if isinstance(cls, Class) and caps.TYPE_NESTING.allows(depth):
        return type_of(ev, cls.member(ev, "impl") or next(iter(cls.outside(ev)), None), depth + 1)
    while isinstance(value, Outside) and value.label == "with_variant" and value.base:
        value = value.base.base
    if not isinstance(value, Outside):
        return types.UNKNOWN
    args, word = value.args or Args(ev.here), value.label.lower()
    if word in ("array", "as_mutable"):
        inner = type_of(ev, args.first, depth + 1)
        return types.array_of(inner) if word == "array" else inner
    spelling = _SPELLINGS.get(word, word)
    if spelling == "timestamp" and args.flag("timezone"):
        spelling = "timestamptz"
    given = [*args.plain[:2], *(args.named[key] for key in ("length", "precision", "scale") if key in args.named)]
    sizes = [str(one.value) for one in given if isinstance(one, Const) and type(one.value) is int]
    if sizes and spelling in ("varchar", "char", "numeric", "decimal"):
        spelling += f"({','.join(sizes)})"
    return types.sql_type(spelling, "postgres")
