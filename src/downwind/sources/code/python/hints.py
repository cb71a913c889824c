"""Reads type annotations."""

import ast
import warnings
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from downwind.model import types
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import NONE, Items, Outside, Text, Value, either, options, texts_of
from downwind.sources.code.python.choices import members_of

SCALARS = {
    "int": types.INTEGER, "str": types.TEXT, "float": types.DOUBLE, "bool": types.BOOLEAN, "Decimal": types.DECIMAL,
    "UUID": types.UUID, "UUID4": types.UUID, "datetime": types.TIMESTAMP, "date": types.DATE, "EmailStr": types.TEXT,
    "timedelta": types.INTERVAL, "time": types.sql_type("time"), "Literal": types.TEXT,
}  # fmt: skip
_MANY = frozenset(
    "list List set Set frozenset Sequence Iterable Iterator Collection Generator AsyncIterator AsyncGenerator "
    "AsyncIterable QuerySet tuple Tuple WriteOnlyMapped DynamicMapped".split()
)
_WRAPPERS = frozenset("Mapped Final Awaitable Required NotRequired ClassVar ReadOnly InitVar type Type".split())


@dataclass(slots=True)
class Hint:
    #: What it may be, without its wrappers: classes of the repository, or names from libraries.
    cores: list[Value] = field(default_factory=list)
    optional: bool = False
    many: str = ""
    wrappers: set[str] = field(default_factory=set)
    #: What `Annotated` attaches, and the strings that `Literal` allows.
    extras: list[Value] = field(default_factory=list)
    literals: list[Value] = field(default_factory=list)
    #: Its values, where it is an enum of strings or only a `Literal`.
    labels: tuple[str, ...] = ()

    @property
    def type(self) -> types.Type:
        core = self.cores[0] if len(self.cores) == 1 else None
        kind = SCALARS.get(core.label, types.UNKNOWN) if isinstance(core, Outside) else types.UNKNOWN
        kind = replace(types.TEXT, labels=self.labels) if self.labels else kind
        return types.array_of(kind) if self.many and kind.known else types.UNKNOWN if self.many else kind


def read_hint(ev: Evaluator, annotation: form.Expr | None, scope: Scope) -> Hint:
    hint = Hint()
    if annotation is not None:
        _add(ev, hint, ev.value(annotation, scope), scope, 0)
    if len(hint.cores) == 1:
        core = hint.cores[0]
        is_enum = isinstance(core, Class) and any(base.library == "enum" for base in core.outside(ev))
        listed = [value for _, value in members_of(ev, core)] if is_enum and isinstance(core, Class) else hint.literals
        hint.labels = tuple(texts_of(either(listed))) if listed else ()
    return hint


def _add(ev: Evaluator, hint: Hint, value: Value, scope: Scope, depth: int) -> None:
    if value is NONE:
        hint.optional = True
    for one in options(value) if caps.TYPE_NESTING.allows(depth) else ():
        if isinstance(one, Text):
            if node := _parsed(one.text or ""):
                _add(ev, hint, ev.value(node, scope), scope, depth + 1)
        elif isinstance(one, Outside) and one.label == "[]" and one.args and one.base and one.base.base:
            generic, key = one.base.base, one.args.first
            inner = key.items if isinstance(key, Items) else [key]
            if generic.label == "Annotated":
                inner, hint.extras = inner[:1], hint.extras + inner[1:]
            elif generic.label in _MANY:
                inner, hint.many = inner[:1], generic.label
            elif generic.label in _WRAPPERS:
                hint.wrappers.add(generic.label)
            elif generic.label not in ("Optional", "Union"):
                hint.literals += inner if generic.label == "Literal" else []
                hint.cores.append(generic)
                continue
            hint.optional |= generic.label == "Optional"
            for part in inner:
                _add(ev, hint, part, scope, depth + 1)
        else:
            hint.cores.append(one)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> form.Expr | None:
    """An annotation in quotes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _lowered(ast.parse(text.strip(), mode="eval").body) if len(text) < 300 else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def _lowered(node: ast.expr) -> form.Expr:
    if isinstance(node, ast.Name):
        return form.Name(node.id)
    if isinstance(node, ast.Attribute):
        return form.Attr(_lowered(node.value), node.attr, 0)
    if isinstance(node, ast.Subscript):
        return form.Index(_lowered(node.value), _lowered(node.slice), 0)
    if isinstance(node, ast.Tuple):
        return form.Items(tuple(map(_lowered, node.elts)))
    if isinstance(node, ast.BinOp):
        return form.Op("|", (_lowered(node.left), _lowered(node.right)))
    if isinstance(node, ast.Constant):
        return form.Text(node.value, 0) if isinstance(node.value, str) else form.Const(None)
    return form.Op("?")
