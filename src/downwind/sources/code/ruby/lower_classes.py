"""Lowers Ruby's classes and modules. Each stands at the top of its file, with the methods that its macros make."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.dynamic.marks import HEIR, LINK, noun_of
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.ruby.lower_code import BLOCK, CodeLowering, Statements, returning
from downwind.sources.code.typed.lowering import THIS, line, parts

if TYPE_CHECKING:
    from tree_sitter import Node

SCOPE = (form.Op("scope"),)
LINKS = ("belongs_to", "has_one", "has_many", "has_and_belongs_to_many")
#: The blocks of these are more of their class's body.
_INLINE = ("included", "prepended", "class_methods", "concerning", "class_eval")


@dataclass(slots=True)
class _Open:
    """A class that is being read."""

    qualified: str
    line: int
    kind: str = ""
    bases: list[form.Arg] = field(default_factory=list)
    body: list[form.Statement] = field(default_factory=list)


def qualified(node: form.Class) -> str:
    return node.generics[0]


class RubyLowering(CodeLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._classes: dict[str, _Open] = {}
        self._own: _Open | None = None
        self._receives, self._level = "instance", 0
        #: What a module's `included` calls the class that includes it.
        self._host = "base"

    def module(self, root: "Node") -> form.Block:
        body, classes = self.block(root), dict[str, form.Class]()
        for name, one in self._classes.items():
            short = name.rpartition("::")[2]
            self.defines |= {name, noun_of(short)} if not one.kind else {name} if one.body else set()
            self.defines.update(HEIR + form.last_name(base.value) for base in one.bases)
            short = name.replace("::", "_") if short in classes else short
            if one.body or not one.kind:  # else it is only a namespace, which many files open
                classes[short] = form.Class(
                    short,
                    tuple(replace(base, value=_based(base.value, name)) for base in one.bases),
                    tuple(one.body),
                    one.line,
                    (),
                    one.kind,
                    (name,),
                )
        self.stars = sorted(self._classes, key=lambda name: -name.count("::")) or [""]
        return (*body, *classes.values())  # so that no call on a class is taken for a part of its definition

    @contextmanager
    def _inside(self, own: _Open | None, receives: str) -> Iterator[None]:
        outer = self._own, self._receives, self._level, self.visible
        self._own, self._receives, self._level, self.visible = own, receives, self.nesting, set()
        try:
            yield
        finally:
            self._own, self._receives, self._level, self.visible = outer

    def _opened(self, name: str, node: "Node", kind: str = "") -> _Open:
        name = name[2:] if name.startswith("::") else f"{self._own.qualified}::{name}" if self._own else name
        return self._classes.setdefault(name, _Open(name, line(node), kind))

    def _fill(self, own: _Open | None, node: "Node", receives: str = "instance") -> None:
        calls, self.calls = self.calls, set()
        with self._inside(own, receives):
            body = self.body(node)
        self.calls = calls
        if own:
            own.body += (one for one in body if one is not UNKNOWN and not _is_visibility(one))

    def definition(self, node: "Node") -> Statements:
        if node.type == "singleton_class" or (self._own and self.named(node) == "ClassMethods"):
            self._fill(self._own, node, "class")
            return
        own = self._opened(self.named(node), node, "module" * (node.type == "module"))
        if parent := node.child_by_field_name("superclass"):
            own.bases.append(form.Arg("", base := self.inner(parent), line(parent)))
            self._take_fields(own, base)
        self._fill(own, node)
        yield from ()

    def _take_fields(self, own: _Open, made: form.Expr) -> None:
        """`Struct.new(:a, :b)` has a reader for each, and a constructor."""
        names = [one.value for one in getattr(made, "args", ()) if isinstance(one.value, form.Text)]
        params = (form.Param("this", own.line), *(form.Param(one.text, one.line) for one in names))
        body = tuple(form.Assign(_variable(one), form.Name(one.text), one.line) for one in names)
        sets = tuple(f"@{one.text}" for one in names)
        own.body += [_made(one.text, one.line, _variable(one)) for one in names]
        own.body += [form.Function("initialize", params, body, own.line, own.line, sets=sets)] * bool(names)

    def assigned(self, node: "Node") -> Statements:
        right = node.child_by_field_name("right")
        maker = self.named(right, "receiver") if right and right.type == "call" else ""
        if right and maker in ("Struct", "Data") and self.named(node, "left")[:1].isupper():
            own, listed = self._opened(self.named(node, "left"), node), right.child_by_field_name("arguments")
            self._take_fields(own, form.Call(UNKNOWN, tuple(self.arguments(listed)) if listed else (), own.line))
            self._fill(own, right.child_by_field_name("block") or right)
        else:
            yield self.expr(node)

    def method(self, node: "Node", name: str = "") -> form.Expr:
        """A member joins its class wherever it stands. One in a block belongs to something that we do not see."""
        own = self._own if self.nesting == self._level else None
        hosts = parts(node.child_by_field_name("parameters"))
        if own and hosts and node.type == "singleton_method" and self.named(node) in ("included", "prepended"):
            self._host = self.word(hosts[0])
            self._fill(own, node)
            return UNKNOWN
        receives = "class" if name or node.type == "singleton_method" else self._receives
        outer = self.visible, self.method_name
        self.visible, self.method_name = set(), name or self.named(node)
        with self.within_function():
            params, unpacking = self.parameters(node.child_by_field_name("parameters"))
            inner = node.child_by_field_name("body") if node.type == "lambda" else node
            body = (*unpacking, *returning(self.body(inner or node)))
            if BLOCK in self.visible:
                params.insert(len(params) - any(one.kind == form.SPREAD_NAMED for one in params), form.Param(BLOCK, 1))
            params[:0] = [form.Param("this", line(node))] if own or self.nesting > 1 else []
            more = {"receives": receives if own else "", "escapes": not own and self.nesting > 1}
            found = self.function(self.method_name, node, params, body, **more)
        self.visible, self.method_name = outer
        if own:
            own.body.append(replace(found, decorators=SCOPE) if name else found)
        return UNKNOWN if own else found

    def macro(self, node: "Node") -> Statements:
        own, name = self._own, self.named(node, "method")
        if own is None or self.nesting != self._level or self.named(node, "receiver") not in ("", self._host):
            yield from self.call_statement(node)
            return
        listed, block = parts(node.child_by_field_name("arguments")), node.child_by_field_name("block")
        if name in _INLINE and block:
            self._fill(own, block, "class" if name == "class_methods" else "instance")
        elif name == "scope" and listed[1:]:
            act = next(iter(parts(listed[1])), listed[1]) if listed[1].type == "parenthesized_statements" else listed[1]
            self.method(act.child_by_field_name("block") or act, self.word(listed[0]).strip(":'\"") or name)
        elif isinstance(call := self.expr(node), form.Call):
            call = replace(call, callee=replace(call.callee, of=THIS)) if type(call.callee) is form.Attr else call
            own.body += self._members(own, name, call.args)
            yield from () if name in ("attr_reader", "attr_accessor", "attr_writer", "delegate") else [call]

    def _members(self, own: _Open, macro: str, args: Sequence[form.Arg]) -> Iterator[form.Function]:
        words = [one.value for one in args if not one.name and isinstance(one.value, form.Text)]
        stated = {one.name: one.value for one in args}
        if macro in ("include", "extend", "prepend"):
            own.bases[:0] = [one for one in args if one.value is not THIS and form.last_name(one.value) != "Concern"]
        self.defines.update(LINK + one.text for one in words[:1] if macro in LINKS)
        for one in words[macro == "store_accessor" :]:
            value: form.Expr = _variable(one)
            if macro == "store_accessor":
                value = form.Index(form.Index(THIS, words[0], one.line), one, one.line)
            if macro in ("attr_reader", "attr_accessor", "store_accessor"):
                yield _made(one.text, one.line, value, self._receives)
            if macro in ("attr_writer", "attr_accessor", "store_accessor"):
                yield _made(f"{one.text}=", one.line, form.Assign(value, form.Name("value"), one.line), self._receives)
            if macro == "delegate" and isinstance(to := stated.get("to", form.Text("object", one.line)), form.Text):
                holder = form.Attr(THIS, to.text, to.line) if to.text[:1] == "@" else self.send(THIS, to.text, to.line)
                prefix = getattr(stated["prefix"], "text", to.text) + "_" if "prefix" in stated else ""
                yield _made(prefix + one.text, one.line, self.send(holder, one.text, one.line), self._receives)

    def aliased(self, node: "Node") -> Statements:
        new, old = (self.word(one).lstrip(":") for one in (*parts(node), node, node)[:2])
        yield _made(new, line(node), self.send(THIS, old, line(node)))

    statements: ClassVar = {
        **CodeLowering.statements, **dict.fromkeys(("class", "module", "singleton_class"), definition),
        "call": macro, "assignment": assigned, "alias": aliased,
    }  # fmt: skip
    expressions: ClassVar = {**CodeLowering.expressions, "method": method, "singleton_method": method}


def _is_visibility(node: form.Statement) -> bool:
    return isinstance(node, form.Call) and form.last_name(node) in ("public", "private", "protected")


def _based(base: form.Expr, heir: str) -> form.Expr:
    """A base's name is looked up without its heir, and without what that inherits."""
    if isinstance(base, form.Attr | form.Index):
        return replace(base, of=_based(base.of, heir))
    return form.Import(heir, base.name) if isinstance(base, form.Name) else base


def _variable(word: form.Text) -> form.Attr:
    return form.Attr(THIS, f"@{word.text}", word.line)


def _made(name: str, at: int, value: form.Expr, receives: str = "instance") -> form.Function:
    params = (form.Param("this", at), form.Param("value", at))
    return form.Function(name, params, (form.Leave("return", value),), at, at, receives=receives, getter=True)
