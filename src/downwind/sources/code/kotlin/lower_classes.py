"""Lowers Kotlin's declarations to what Java's would be, so that Java's frameworks read them.

A property that holds a value is a field with Lombok's marks, and one that computes is a getter. The members of an
object and of a companion are static. An extension takes its receiver as a parameter.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.java.lower_classes import markers
from downwind.sources.code.kotlin.lower_code import RECEIVER, TYPE_NODES, CodeLowering, after, child
from downwind.sources.code.typed.generics import EXTENDS, TYPES
from downwind.sources.code.typed.lowering import SUPER, THIS, Enclosing, line, parts

if TYPE_CHECKING:
    from tree_sitter import Node

#: The mark that holds what a class gives the constructor of its base.
BASE = "<base>"
_NUMBERS = frozenset(map(form.Name, ("Int", "Long", "Short", "Double", "Float", "Boolean")))


class KotlinLowering(CodeLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.package, self.static = "", True
        self.declared: list[form.Class] = []

    def module(self, root: "Node") -> form.Block:
        body = self.block(root)
        self.stars.insert(0, self.package)
        self.defines.update(markers(self.source))
        self.calls.clear()
        return (*self.declared, *body)

    def _package(self, node: "Node") -> form.Block:
        self.package = self.word(parts(node)[-1]).replace("`", "")
        return ()

    def _import(self, node: "Node") -> Iterator[form.Statement]:
        word = self.word(parts(node)[0]).replace("`", "")
        if any(one.type == "*" for one in node.children):
            self.stars.append(word)
        else:
            name = self.word(after(node, "as")) or word.rpartition(".")[2]
            yield form.Assign(form.Name(name), self.qualified(word, line(node)), line(node))

    def _alias(self, node: "Node") -> Iterator[form.Statement]:
        self.defines.add(f"{self.package}.{self.named(node, 'type')}")
        meant, own = self.kind(after(node, "=")) or UNKNOWN, [form.Text(one, 0) for one in self._generics(node)]
        meant = form.Op("generic", (meant, *own)) if own else meant
        yield form.Assign(form.Name(self.named(node, "type")), form.TypeName(meant), line(node))

    def marks(self, node: "Node") -> tuple[tuple[form.Expr, ...], set[str]]:
        """A declaration's annotations and modifiers."""
        listed = parts(node if node.type.endswith("modifiers") else child(node, "modifiers"))
        found = (
            one for mark in listed if mark.type == "annotation" for one in parts(mark) if one.type != "use_site_target"
        )
        return tuple(map(self._annotation, found)), {self.word(one) for one in listed if one.type != "annotation"}

    def _annotation(self, node: "Node") -> form.Expr:
        name = form.Name(self.word(node if node.type == "user_type" else node.child(0)).rpartition(".")[2])
        args = tuple(self.arguments(child(node, "value_arguments")))
        return _annotation(form.Call(name, args, line(node))) if args else name

    def _strays(self, node: "Node") -> Iterator[form.Expr]:
        """The grammar may take the first annotations of a class, up to `@Name("x")`, for an expression before it."""
        before = node.prev_named_sibling
        while before and (before.is_extra or before.type == "annotated_expression"):
            one = before
            while one.type == "annotated_expression":
                mark, one = self._annotation(parts(one.children[0])[-1]), one.children[-1]
                has_argument = one.type == "parenthesized_expression"
                yield form.Call(mark, (form.Arg("", self.inner(one), line(one)),), line(one)) if has_argument else mark
            before = before.prev_named_sibling

    def _declaration(self, node: "Node") -> Iterator[form.Statement]:
        name, at = self.named(node), line(node.child_by_field_name("name") or node)
        (marks, words), outer = (
            self.marks(node),
            (self.static, self.receivers, self.nesting, self.locals, self.enclosing),
        )
        marks += tuple(self._strays(node))
        is_interface = any(one.type == "interface" for one in node.children)
        kind = (
            "object"
            if node.type == "object_declaration"
            else "interface"
            if is_interface
            else "enum" * ("enum" in words)
        )
        inside = parts(child(node, "class_body") or child(node, "enum_class_body"))
        supers = [parts(one)[-1] for one in parts(child(node, "delegation_specifiers"))]
        kinds = [self.kind(one if one.type in TYPE_NODES else one.child(0)) or UNKNOWN for one in supers]
        given = parts(child(child(node, "primary_constructor") or node, "class_parameters"))
        own = dict(self._names([*given, *inside], kind == "object"))
        self.classes.append(Enclosing(name, own, inherits=bool(supers)))
        self.static, self.receivers, self.nesting, self.locals, self.enclosing = kind == "object", 0, 0, set(), []
        try:
            made, base = self._constructor(node, given, inside, supers)
            # An initial value may use the instance, and the parameters of its constructor.
            self.locals = set() if self.static else {"this"}
            body = (*(field for one in given for field in self._component(one, marks)), *self.sequence(inside), *made)
        finally:
            self.classes.pop()
            self.static, self.receivers, self.nesting, self.locals, self.enclosing = outer
        marks += (*base, *(form.Op("extends", (one,)) for one in kinds if isinstance(one, form.Index)))
        marks += (form.Name("abstract"),) * bool({"abstract", "open", "sealed"} & words)
        bases = tuple(form.Arg("", one.of if isinstance(one, form.Index) else one, at) for one in kinds)
        self.declared.append(form.Class(name, bases, body, at, marks, kind, self._generics(node)))
        self.mentions.update(map(form.last_name, kinds))
        self.defines.update((name, f"{self.package}.{name}") if not self.classes else (name,))
        yield from ()

    def _generics(self, node: "Node") -> tuple[str, ...]:
        return tuple(self.word(child(one, "identifier")) for one in parts(child(node, "type_parameters")))

    def _names(self, inside: "list[Node]", static: bool) -> Iterator[tuple[str, bool]]:
        for one in inside:
            if one.type == "companion_object":
                yield from self._names(parts(child(one, "class_body")), True)
            elif one.type in ("property_declaration", "function_declaration", "enum_entry") or _holds(one):
                named = child(child(one, "variable_declaration") or one, "identifier")
                yield self.word(named), static or one.type == "enum_entry"

    def _companion(self, node: "Node") -> form.Block:
        outer, self.static, self.locals = (self.static, self.locals), True, set()
        body = self.block(child(node, "class_body"))
        self.static, self.locals = outer
        return body

    def _param(self, node: "Node", default: "Node | None", marks: tuple[form.Expr, ...], words: set[str]) -> form.Param:
        name = child(node, "identifier") or node
        given = self.expr(default) if default else None
        self.locals.add(self.word(name))
        return form.Param(
            self.word(name), line(name), form.SPREAD * ("vararg" in words), self.typed(node), given, marks
        )

    def _params(self, node: "Node | None") -> Iterator[form.Param]:
        """Their modifiers and defaults stand beside them, and not inside."""
        for one in (one for one in parts(node) if one.type == "parameter"):
            before, sign = one.prev_sibling, one.next_sibling
            marks = self.marks(before) if before and before.type.endswith("modifiers") else ((), set())
            yield self._param(one, sign.next_named_sibling if sign and sign.type == "=" else None, *marks)

    def _component(self, node: "Node", on_class: tuple[form.Expr, ...]) -> Iterator[form.Statement]:
        if _holds(node):
            (marks, words), kind, name = self.marks(node), self.typed(node), child(node, "identifier") or node
            # Jackson fills a missing number with zero, and kotlinx refuses it.
            is_filled = (
                after(node, "=")
                or isinstance(kind, form.Op)
                or (kind in _NUMBERS and form.Name("Serializable") not in on_class)
            )
            marks += (*_accessors(words), *(() if is_filled else (form.Name("required"),)))
            yield form.Assign(form.Name(self.word(name)), None, line(name), kind, marks)

    def _constructor(
        self, node: "Node", given: "list[Node]", inside: "list[Node]", supers: "list[Node]"
    ) -> tuple[form.Block, list[form.Expr]]:
        """The primary one, with the `init` blocks, and the mark of what it gives its base."""
        with self.within_function():
            self.locals.update(() if self.static else ["this"])
            params = [self._param(one, after(one, "="), *self.marks(one)) for one in given]
            invoked = (child(one, "value_arguments") for one in supers if one.type == "constructor_invocation")
            base = [form.Call(form.Name(BASE), tuple(self.arguments(one)), line(node)) for one in invoked]
            steps: list[form.Statement] = [
                replace(one, callee=form.Attr(SUPER, "constructor", one.line)) for one in base if one.args
            ]
            held = (param for param, one in zip(params, given, strict=True) if _holds(one))
            steps += (self.assign(form.Attr(THIS, one.name, one.line), form.Name(one.name), one.line) for one in held)
            steps += (step for one in inside if one.type == "anonymous_initializer" for step in self.block(one))
            first = [form.Param("this", line(node))] * (not self.static)
            made = self.function(
                "constructor", node, (*first, *params), tuple(steps), receives="instance" * bool(first)
            )
        last = max((one.end_point[0] + 1 for one in (*given, *supers, *inside) if one.type in _CONSTRUCTING), default=0)
        return (replace(made, last_line=last),) * bool(steps), list(base)

    def _constant(self, node: "Node") -> Iterator[form.Statement]:
        name, at = self.word(child(node, "identifier")), line(child(node, "identifier") or node)
        stated = (one for one in self.marks(node)[0] if form.last_name(one) in ("JsonProperty", "SerialName"))
        value: form.Expr = next(
            (one.args[0].value for one in stated if isinstance(one, form.Call)), form.Text(name, at)
        )
        if args := tuple(self.arguments(child(node, "value_arguments"))):
            value = form.Op("constant", (value, form.Call(form.Name(self.classes[-1].name), args, at)))
        yield form.Assign(form.Name(name), value, at, static=True)

    def _property(self, node: "Node") -> Iterator[form.Statement]:
        variable = child(node, "variable_declaration") or child(node, "multi_variable_declaration") or node
        kind, at, delegate, start = (
            self.typed(variable),
            line(variable),
            child(node, "property_delegate"),
            after(node, "="),
        )
        if self.nesting:
            given = self.expr(start or (parts(delegate)[-1] if delegate else None))
            yield form.Assign(self.binding(variable), given, at, kind)
            return
        name, (marks, words), getter = self.word(child(variable, "identifier")), self.marks(node), child(node, "getter")
        marks += self.marks(getter)[0] if getter else ()
        body = delegate or (getter and child(getter, "function_body"))
        if body and start is None and "lateinit" not in words:
            made = self._function(name, node, body, kind)
            yield replace(
                made, line=at, getter=True, decorators=(*marks, *[form.Name("public")] * ("private" not in words))
            )
            return
        self.defines.update([f"{self.package}.{name}"] if not self.classes else ())
        value = self.expr(start) if start else None
        is_changed = self.static and isinstance(value, form.Const) and any(one.type == "var" for one in node.children)
        value = UNKNOWN if is_changed or (self.static and value is None) else value
        yield form.Assign(
            form.Name(name), value, at, kind or _inferred(value), (*marks, *_accessors(words)), self.static
        )

    def _function(self, name: str, node: "Node", body: "Node | None", returns: form.Expr | None) -> form.Function:
        receives = "instance" * bool(self.classes and not self.static and not self.nesting)
        extended = next((one for one in parts(node) if one.type in TYPE_NODES and one != after(node, ":")), None)
        if not self.nesting and (not self.classes or self.classes[-1].inherits):
            self.defines.add(f".{name}" if self.classes else EXTENDS + name)
        self.receivers += extended is not None
        with self.within_function():
            self.locals.update(["this"] if receives else ())
            params = [form.Param("this", line(node))] * bool(receives)
            params += [form.Param(RECEIVER, line(node), "", self.kind(extended))] if extended else []
            params += self._params(child(node, "function_value_parameters"))
            block: form.Block | None = None
            if chained := child(node, "constructor_delegation_call"):
                subject = THIS if chained.children[0].type == "this" else SUPER
                args = tuple(self.arguments(child(chained, "value_arguments")))
                block = (form.Call(form.Attr(subject, "constructor", line(chained)), args, line(chained)),)
            if body:
                inner = body if body.type == "block" else parts(body)[-1]
                block = (*(block or ()), *(self.block(inner) if inner.type == "block" else self.result(inner)))
            self.types.update(filter(None, [form.last_name(returns)]))
            made = self.function(name, node, params, block, returns=returns, receives=receives, escapes=not name)
        self.receivers -= extended is not None
        return made

    def _method(self, node: "Node") -> Iterator[form.Statement]:
        name = "constructor" if node.type == "secondary_constructor" else self.named(node)
        self.locals.update([name] if self.nesting else ())
        returns = self.typed(node) if node.type != "secondary_constructor" else None
        made, (marks, words) = (
            self._function(name, node, child(node, "function_body") or child(node, "block"), returns),
            self.marks(node),
        )
        marks += (form.Name("public"),) * (name.startswith(("get", "is")) and "private" not in words)
        marks += (
            (form.Op("generics", own),) if (own := tuple(form.Text(one, 0) for one in self._generics(node))) else ()
        )
        yield replace(made, line=line(node.child_by_field_name("name") or node), decorators=marks)

    def _literal(self, node: "Node") -> form.Expr:
        """`object : TypeReference<Order>() {}` names a type, and any other object is its functions."""
        inside = parts(child(node, "class_body"))
        base = (
            parts(parts(child(node, "delegation_specifiers"))[0])[-1] if child(node, "delegation_specifiers") else None
        )
        kind = self.kind(base.child(0)) if base and base.type == "constructor_invocation" and not inside else None
        if isinstance(kind, form.Index) and isinstance(kind.key, form.Items):
            return form.TypeName(kind.key.items[0])
        with self.within_function():
            return self.function("", node, (), self.sequence(inside), escapes=True)

    statements = CodeLowering.statements | {
        "class_declaration": _declaration, "object_declaration": _declaration, "companion_object": _companion,
        "package_header": _package, "import": _import, "type_alias": _alias, "enum_entry": _constant,
        "property_declaration": _property, "function_declaration": _method, "secondary_constructor": _method,
    }  # fmt: skip
    expressions = CodeLowering.expressions | {
        "object_literal": _literal,
        "anonymous_function": lambda self, node: self._function("", node, child(node, "function_body"), None),
    }


_CONSTRUCTING = ("class_parameter", "constructor_invocation", "anonymous_initializer")


def _holds(node: "Node") -> bool:
    return node.type == "class_parameter" and any(one.type in ("val", "var") for one in node.children)


def _accessors(words: set[str]) -> tuple[form.Expr, ...]:
    return () if "private" in words else (form.Name("Getter"), form.Name("Setter"))


def _annotation(call: form.Call) -> form.Call:
    """As Java has it: `value` comes by position, and an annotation inside another is not evaluated."""

    def inner(value: form.Expr) -> form.Expr:
        if isinstance(value, form.Call) and form.last_name(value) == "arrayOf":
            value = form.Items(tuple(one.value for one in value.args))
        if isinstance(value, form.Items):
            return form.Items(tuple(map(inner, value.items)))
        return (
            form.TypeName(_annotation(value))
            if isinstance(value, form.Call) and form.last_name(value)[:1].isupper()
            else value
        )

    return replace(
        call,
        args=tuple(form.Arg("" if one.name == "value" else one.name, inner(one.value), one.line) for one in call.args),
    )


def _inferred(value: form.Expr | None) -> form.Expr | None:
    """The type of `mutableListOf<Line>()` or `Address()`."""
    if not isinstance(value, form.Call):
        return None
    name, stated = form.last_name(value), next((one.value for one in value.args if one.name == TYPES), None)
    if (
        isinstance(stated, form.Items)
        and isinstance(kind := stated.items[-1], form.TypeName)
        and ("List" in name or "Set" in name)
    ):
        return form.Op("list", (kind.of,))
    return value.callee if isinstance(value.callee, form.Name) and name[:1].isupper() and not stated else None
