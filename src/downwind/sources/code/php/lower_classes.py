"""Lowers PHP's namespaces, classes and functions. Each class stands at the top of its file."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.dynamic.marks import HEIR, LINK, noun_of
from downwind.sources.code.php.lower_code import CodeLowering, Statements
from downwind.sources.code.typed.lowering import THIS, line, parts

if TYPE_CHECKING:
    from tree_sitter import Node

RELATIONS = frozenset(
    "belongsTo hasOne hasMany belongsToMany hasOneThrough hasManyThrough morphTo morphOne morphMany morphToMany "
    "morphedByMany".split()
)
#: The type of a scope's first parameter: a query of its class.
QUERY = "query"
_MIXIN = re.compile(rb"@mixin\s+([\w\\]+)")


class PhpLowering(CodeLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._classes: list[form.Class] = []

    def module(self, root: "Node") -> form.Block:
        return (*self.block(root), *self._classes)

    def enter_namespace(self, node: "Node") -> Statements:
        self.namespace, self.used = self.named(node).replace("\\", "."), {}
        yield from self.body(node)

    def use(self, node: "Node") -> Statements:
        group = node.child_by_field_name("body")
        prefix = f"{self.word(parts(node)[0])}\\" if group else ""
        for clause in (one for one in parts(group or node) if parts(one)):
            whole = (prefix + self.word(parts(clause)[0])).strip("\\").replace("\\", ".")
            self.used[self.named(clause, "alias") or whole.rpartition(".")[2]] = whole
        yield from ()

    def _marks(self, node: "Node") -> tuple[form.Expr, ...]:
        listed = (one for group in parts(node.child_by_field_name("attributes")) for one in parts(group))
        return tuple(
            form.Call(
                self.scope(parts(one)[0]), tuple(self.arguments(one.child_by_field_name("parameters"))), line(one)
            )
            for one in listed
            if parts(one)
        )

    def definition(self, node: "Node") -> Statements:
        self._class(node)
        yield from ()

    def _class(self, node: "Node") -> form.Expr:
        name = self.named(node) or f"Anonymous{line(node)}"
        outer, self.own = self.own, form.Import(f"{self.namespace}.{name}".lstrip("."), name)
        nesting, self.nesting = self.nesting, 0
        members = parts(node.child_by_field_name("body"))
        clauses = [one for one in (*members, *parts(node)) if one.type in ("use_declaration", "base_clause")]
        bases = [self.class_name(self.word(one)) for clause in clauses for one in parts(clause) if "name" in one.type]
        kind = node.type.removesuffix("_declaration").replace("anonymous_", "").replace("class", "")
        kind = "abstract" if any(one.type == "abstract_modifier" for one in parts(node)) else kind
        marks = self._marks(node)
        if node.prev_named_sibling and (mixin := _MIXIN.search(node.prev_named_sibling.text or b"")):
            marks += (self.class_name(mixin[1].decode()),)
        body = tuple(one for member in members for one in self._member(member))
        at, own = line(node.child_by_field_name("name") or node), self.own
        listed = tuple(form.Arg("", one, at) for one in bases)
        self._classes.append(form.Class(name, listed, body, at, marks, kind, (own.module,)))
        self.defines |= {own.module, noun_of(name), *(HEIR + one.name for one in bases)} if self.named(node) else set()
        self.own, self.nesting = outer, nesting
        return own

    def _member(self, node: "Node") -> Iterator[form.Statement]:
        if node.type == "method_declaration":
            yield from self.routine(node)
        elif node.type == "property_declaration":
            is_static = any(one.type == "static_modifier" for one in parts(node))
            for one in (one for one in parts(node) if one.type == "property_element"):
                name, kind = self.named(one)[not is_static :], self.kind(self.named(node, "type"))
                yield form.Assign(form.Name(name), self.optional(one, "default_value"), line(one), kind, (), is_static)
        elif node.type in ("const_declaration", "enum_case"):
            for one in [one for one in parts(node) if one.type == "const_element"] or [node]:
                word, value = one.child_by_field_name("name") or parts(one)[0], parts(one)[-1]
                yield form.Assign(form.Name(self.word(word)), self.expr(value), line(one), static=True)
        elif node.has_error:
            yield self.lose(node, "a syntax error")

    def routine(self, node: "Node") -> Statements:
        """A constructor's promoted parameters come before it, as properties."""
        name, is_method, self.hints = self.named(node), node.type == "method_declaration", {}
        is_static = any(one.type == "static_modifier" for one in parts(node))
        with self.within_function():
            params, marks = self.parameters(node), self._marks(node)
            listed = zip(params, parts(node.child_by_field_name("parameters")), strict=True)
            promoted = [param for param, one in listed if one.type == "property_promotion_parameter"]
            body = tuple(self.assign(form.Attr(THIS, p.name, p.line), form.Name(p.name), p.line) for p in promoted)
            is_scope = re.match("scope[A-Z]", name) or any(getattr(one.callee, "name", "") == "Scope" for one in marks)  # type: ignore[union-attr]
            params[:1] = [replace(one, type=form.Op(QUERY, (self.own,))) if is_scope else one for one in params[:1]]
            found = self.function(
                name, node, [form.Param("this", line(node))] * is_method + params,
                (*body, *self.body(node)) if node.child_by_field_name("body") else None, decorators=marks,
                returns=self.kind(self.named(node, "return_type")),
                receives="" if not is_method else "class" if is_static else "instance",
            )  # fmt: skip
        self.defines |= (
            {f"{name}()"} if not is_method else set() if RELATIONS.isdisjoint(found.calls) else {LINK + name}
        )
        yield from (form.Assign(form.Name(one.name), None, one.line, one.type) for one in promoted)
        yield replace(found, line=line(node.child_by_field_name("name") or node))

    def new(self, node: "Node") -> form.Expr:
        made, *rest = parts(node) or [node]
        is_anonymous = made.type == "anonymous_class"
        listed = next((one for one in (parts(made) if is_anonymous else rest) if one.type == "arguments"), None)
        cls = self._class(made) if is_anonymous else self.scope(made)
        self.mention(getattr(cls, "name", ""))
        return form.Call(cls, tuple(self.arguments(listed)), line(node))

    statements: ClassVar = {
        **CodeLowering.statements, "namespace_definition": enter_namespace, "namespace_use_declaration": use,
        "function_definition": routine,
        "class_declaration": definition, "trait_declaration": definition, "interface_declaration": definition,
        "enum_declaration": definition,
    }  # fmt: skip
    expressions: ClassVar = {**CodeLowering.expressions, "object_creation_expression": new}
