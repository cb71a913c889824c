"""Jinja's sandbox, with limits. A template reads no file and no environment, and ends."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Any

from jinja2 import Template, TemplateSyntaxError, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from downwind.model.limits import memory_limit, time_limit
from downwind.sql.templates import simple
from downwind.sql.templates.lines import mark

MOST_STEPS = 1_000_000
LARGEST = 8_000_000
# Steps decide every ordinary case, the same on any machine. This is for one step that never ends.
MOST_SECONDS = 20
# And this is for values that are each small enough, but many.
MOST_MEMORY = 512 << 20
_PADDING = frozenset(
    {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "round", "to_bytes"}
)
_WIDE_FORMAT = re.compile(r"[%:][^a-zA-Z}]{0,8}(?:\d{6}|\*)")


class TemplateFailed(Exception):
    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line


class Escape(BaseException):
    """Leaves a template on purpose, past all that catches its errors."""


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})

    def __init__(self) -> None:
        super().__init__(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], keep_trailing_newline=True, optimized=False
        )
        self.budget = threading.local()
        # These would make a result differ from run to run.
        del self.filters["random"], self.globals["lipsum"]
        self.filters = {name: _limited(name, function) for name, function in self.filters.items()}
        self.filters |= dict.fromkeys(("as_bool", "as_number", "as_text", "as_native"), lambda value: value)
        self.filters |= {"is_list": lambda value: isinstance(value, list), "_steps": self._steps, "_sized": _sized}

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """A package may begin a macro's name with an underscore."""
        is_macro = getattr(type(obj), "has_private_macros", False) and re.fullmatch(r"_[a-z]\w*", attr) is not None
        return is_macro or super().is_safe_attribute(obj, attr, value)

    def spend(self, steps: int = 1) -> None:
        self.budget.steps -= steps
        if self.budget.steps < 0:
            raise TemplateFailed(f"it takes more than {MOST_STEPS:,} steps")

    def _steps(self, items: Any) -> Iterator[Any]:
        for item in items:
            self.spend()
            yield item

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        __self.spend()
        name = getattr(__obj, "__name__", "") if not isinstance(__obj, str) else ""
        owner = getattr(__obj, "__self__", None) if name else None
        _refuse_large(name, (owner, *args))
        result = super().call(__context, __obj, *args, **kwargs)
        _sized(owner)
        return _sized(result)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _refuse_large("format", (left,))
        elif operator != "+" and isinstance(left, int | Sized) and isinstance(right, int | Sized):
            a, b = (len(side) if isinstance(side, Sized) else abs(side) for side in (left, right))
            numbers = isinstance(left, int) and isinstance(right, int)
            bits = a.bit_length() * b if operator == "**" else a.bit_length() + b.bit_length()
            if (bits > 4096) if numbers else (a * b > LARGEST):
                raise TemplateFailed("it builds a value that is too large")
        return _sized(super().call_binop(context, operator, left, right))


def _sized(value: Any) -> Any:
    if isinstance(value, str | list | tuple | dict) and len(value) > LARGEST:
        raise TemplateFailed("it builds a value that is too large")
    return value


def _refuse_large(name: str, args: tuple[Any, ...]) -> None:
    """Some calls would fill the memory before their result could be measured."""
    if name in _PADDING:
        too_large = any(isinstance(arg, int) and abs(arg) > 100_000 for arg in args)
    elif name == "format":
        too_large = any(isinstance(arg, str) and _WIDE_FORMAT.search(arg) for arg in args[:1])
    elif name in ("replace", "join"):
        sizes = sorted(len(arg) for arg in args if isinstance(arg, str | list))
        too_large = len(sizes) > 1 and sizes[-1] * sizes[-2] > 64 * LARGEST
    else:
        return
    if too_large:
        raise TemplateFailed("it builds a value that is too large")


def _limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        _refuse_large(name, (*args, *kwargs.values()))
        return _sized(function(*args, **kwargs))

    return limited


_SANDBOX = _Sandbox()


class _Count(NodeTransformer):
    """Makes each turn of a loop cost a step, and measures each concatenation."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _filtered(node.iter, "_steps")  # type: ignore[arg-type]
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _filtered(self.generic_visit(node), "_sized")  # type: ignore[arg-type]


def _filtered(node: nodes.Expr, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _mark_lines(body: list[nodes.Node]) -> None:
    """Only what goes straight to the output is marked, so that the template cannot see a mark."""
    for index, node in enumerate(body):
        if isinstance(node, nodes.Output):
            node.nodes = [piece for child in node.nodes for piece in (_mark(child), child)]
        elif isinstance(node, nodes.CallBlock | nodes.FilterBlock):
            body[index] = nodes.Scope([nodes.Output([_mark(node)], lineno=node.lineno), node], lineno=node.lineno)
        elif isinstance(node, nodes.If | nodes.For | nodes.With):
            for branch in ("body", "elif_", "else_"):
                _mark_lines(getattr(node, branch, []))


def _mark(node: nodes.Node) -> nodes.TemplateData:
    line = min([node.lineno, *(inner.lineno for inner in node.find_all(nodes.Name))])
    return nodes.TemplateData(mark(line, literal=isinstance(node, nodes.TemplateData)), lineno=node.lineno)


def _prepare(source: str, role: str) -> Template | nodes.Template:
    """Compiled, unless it is simple enough to render from its tree."""
    tree = _SANDBOX.parse(source)
    is_simple = simple.is_simple(tree)
    if role == "lines":
        _mark_lines(tree.body)
    elif role == "macro":
        # Under another name, a call to itself goes through the caller's names like any other call.
        tree.body[0].name = "this_macro"  # type: ignore[attr-defined]
    return tree if is_simple else _SANDBOX.from_string(_Count().visit(tree).set_environment(_SANDBOX))


_prepared = lru_cache(maxsize=2048)(_prepare)
#: A model is rendered a few times in a row, and in an editor each keystroke makes another.
_prepared_model = lru_cache(maxsize=16)(_prepare)


def render(source: str, names: Mapping[str, Any], *, lines: bool = False) -> str:
    """With `lines`, the output holds marks that `Rendered` turns into line numbers."""
    template = _prepared_model(source, "lines") if lines else _prepared(source, "text")
    context = Context(_SANDBOX, names, None, {})  # type: ignore[arg-type]
    if isinstance(template, Template):
        output = template.root_render_func(template.new_context(names, shared=True))  # type: ignore[arg-type]
    else:
        output = simple.pieces(template, _SANDBOX, context)
    pieces, size = [], 0
    for piece in output:
        pieces.append(piece)
        if (size := size + len(piece)) > LARGEST:
            raise TemplateFailed(f"its output is longer than {LARGEST:,} characters")
    return "".join(pieces)


def macro(source: str, names: Mapping[str, Any]) -> Callable[..., Any]:
    """The one macro that `source` defines."""
    function: Callable[..., Any] = _prepared(source, "macro").make_module(names, shared=True).this_macro  # type: ignore[arg-type,union-attr]
    return function


def standard_names() -> dict[str, Any]:
    return dict(_SANDBOX.globals)


@contextmanager
def limits() -> Iterator[None]:
    """Templates run inside this. Whatever goes wrong in one comes out as TemplateFailed."""
    outer, _SANDBOX.budget.steps = getattr(_SANDBOX.budget, "steps", 0), MOST_STEPS
    try:
        with time_limit(MOST_SECONDS, TemplateFailed), memory_limit(MOST_MEMORY):
            yield
    except TemplateSyntaxError as error:
        raise TemplateFailed(f"its Jinja does not parse: {error.message}", error.lineno) from None
    except TemplateFailed:
        raise
    except RecursionError:
        raise TemplateFailed("its macros call each other too deeply") from None
    except MemoryError:
        raise TemplateFailed("it builds a value that is too large") from None
    except Exception as error:  # a template may raise anything
        raise TemplateFailed(" ".join(str(error).split())[:200] or type(error).__name__) from error
    finally:
        _SANDBOX.budget.steps = outer
