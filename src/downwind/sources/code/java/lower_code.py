"""Lowers Java's statements, expressions and types. A bare name is settled here: a variable, a field or a class."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.lowering import LEAVES, SUPER, THIS, Enclosing, Lowering, cast, line, parts, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node


class CodeLowering(Lowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.classes: list[Enclosing] = []
        self.imported: set[str] = set()

    def kind(self, node: "Node | None") -> form.Expr | None:
        """A type. None where it is left to be inferred."""
        how = node.type if node else ""
        if node is None or how == "void_type":
            return None
        if how == "generic_type":
            base, listed = parts(node)[0], parts(parts(node)[-1])
            args = form.Items(tuple(self.kind(one) or UNKNOWN for one in listed))
            return form.Index(self.kind(base) or UNKNOWN, args, line(node)) if listed else self.kind(base)
        if how == "array_type":
            inner = self.kind(node.child_by_field_name("element")) or UNKNOWN
            return form.Name("byte[]") if inner == form.Name("byte") else form.Op("list", (inner,))
        if how in ("wildcard", "annotated_type"):
            return self.kind(parts(node)[-1]) if parts(node) else UNKNOWN
        word = self.word(node)
        self.types.add(word)
        return None if word == "var" else self.qualified(word, line(node)) if "." in word else form.Name(word)

    def marks(self, node: "Node") -> tuple[tuple[form.Expr, ...], set[str]]:
        """A declaration's annotations and modifiers."""
        first = node.child(0)
        if first is None or first.type != "modifiers":
            return (), set()
        listed = first.children
        found = tuple(self._annotation(one) for one in listed if one.type.endswith("annotation"))
        return tuple(one for one in found if one != form.Name("Override")), {one.type for one in listed}

    def _annotation(self, node: "Node") -> form.Expr:
        name = form.Name(self.named(node).rpartition(".")[2])
        args = [
            form.Arg(
                self.named(one, "key").replace("value", "", self.named(one, "key") == "value"),
                self.field(one, "value"),
                line(one),
            )
            if one.type == "element_value_pair"
            else form.Arg("", self.expr(one), line(one))
            for one in parts(node.child_by_field_name("arguments"))
        ]
        return form.Call(name, tuple(args), line(node)) if args else name

    def params(self, node: "Node | None") -> Iterator[form.Param]:
        for one in parts(node) if node and node.type != "identifier" else [node] if node else ():
            if one.type == "spread_parameter":
                param = form.Param(self.named(parts(one)[-1]), line(one), form.SPREAD)
            elif one.type == "formal_parameter":
                kind = self.kind(one.child_by_field_name("type"))
                param = form.Param(self.named(one), line(one), "", kind, None, self.marks(one)[0])
            else:
                param = form.Param(self.word(one), line(one))
            self.locals.add(param.name)
            yield param

    def _member(self, name: str, at: int, *, is_method: bool) -> form.Expr:
        for depth, cls in enumerate(reversed(self.classes)):
            static = (cls.methods if is_method else cls.fields).get(name)
            if static is not None:
                outer = form.Assign(self.temporary(), UNKNOWN, at, form.Name(cls.name)) if depth else THIS
                return form.Attr(form.Name(cls.name) if static else outer, name, at)
        if name in self.imported or not self.classes or not self.classes[-1].inherits:
            return form.Name(name)
        if name.isupper():
            return form.Op("inherited", (form.Name(name), form.Attr(form.Name(self.classes[-1].name), name, at)))
        return form.Name(name) if name[0].isupper() else form.Attr(THIS, name, at)

    def _name(self, node: "Node") -> form.Expr:
        name = self.word(node)
        if self.is_local(name):
            return form.Name(name)
        return self._member(name, line(node), is_method=False)

    def _access(self, node: "Node") -> form.Expr:
        name = node.child_by_field_name("field")
        return form.Attr(self.field(node, "object"), self.word(name), line(name or node))

    def arguments(self, node: "Node") -> Iterator[form.Arg]:
        return (form.Arg("", self.expr(one), line(one)) for one in parts(node.child_by_field_name("arguments")))

    def _invocation(self, node: "Node") -> form.Expr:
        word, subject = node.child_by_field_name("name"), node.child_by_field_name("object")
        name, at = self.word(word), line(word or node)
        callee = form.Attr(self.expr(subject), name, at) if subject else self._member(name, at, is_method=True)
        return self.call(callee, self.arguments(node), at)

    def _chained_constructor(self, node: "Node") -> Iterator[form.Statement]:
        yield form.Call(
            form.Attr(self.field(node, "constructor"), "constructor", line(node)),
            tuple(self.arguments(node)),
            line(node),
        )

    def _new(self, node: "Node") -> form.Expr:
        kind, last = self.kind(node.child_by_field_name("type")) or UNKNOWN, parts(node)[-1]
        if last.type == "class_body":
            methods = [one for one in parts(last) if one.type == "method_declaration"]
            if not methods:  # as `new TypeReference<List<Order>>() {}`
                return form.TypeName(
                    kind.key.items[0] if isinstance(kind, form.Index) and isinstance(kind.key, form.Items) else kind
                )
            functions = [self._lambda(one) for one in methods]
            entries = (
                form.Entry(form.Text(self.named(one), line(one)), made, line(one))
                for one, made in zip(methods, functions, strict=True)
            )
            return functions[0] if len(functions) == 1 else form.Object(tuple(entries), line(node))
        call = self.call(kind.of if isinstance(kind, form.Index) else kind, self.arguments(node), line(node))
        return form.Assign(self.temporary(), call, line(node), kind) if isinstance(kind, form.Index) else call

    def _lambda(self, node: "Node") -> form.Expr:
        with self.within_function():
            params, inner = list(self.params(node.child_by_field_name("parameters"))), node.child_by_field_name("body")
            body = self.block(inner) if inner and inner.type == "block" else (form.Leave("return", self.expr(inner)),)
            return self.function("", node, params, body, escapes=True)

    def _reference(self, node: "Node") -> form.Expr:
        subject, name = node.children[0], self.word(node.children[-1])
        self.mention(self.word(subject) if name == "new" else name)
        owner = self.expr(subject) if subject.type in self.expressions else self.kind(subject) or UNKNOWN
        return owner if name == "new" else form.Op("::", (owner, form.Text(name, line(node))))

    def _string(self, node: "Node") -> form.Expr:
        spelt = self.word(node)
        if spelt.startswith('"""'):
            return form.Text(spelt[3:-3].replace("\\\n", " \n").replace('\\"', '"').replace("\\s", " "), line(node))
        return form.Text(unescaped(spelt[1:-1]), line(node), True)

    def _assignment(self, node: "Node") -> form.Expr:
        return self.assign(
            self.field(node, "left"), self.field(node, "right"), line(node), self.named(node, "operator")
        )

    def _variables(self, node: "Node") -> Iterator[form.Statement]:
        kind = self.kind(node.child_by_field_name("type"))
        for one in node.children_by_field_name("declarator") or [node]:
            value = self.optional(one, "value")
            yield self.declare(self.named(one), value, line(one), kind if self.named(one) else None)

    def _each(self, node: "Node") -> Iterator[form.Statement]:
        held, at = self.temporary(), line(node)
        start = self.declare(self.named(node), held, at, self.kind(node.child_by_field_name("type")))
        yield form.Loop(held, self.field(node, "value"), (start, *self.body(node)), at)

    def _cast(self, node: "Node") -> form.Expr:
        return cast(self.field(node, "value"), self.kind(node.child_by_field_name("type")))

    def _instance_of(self, node: "Node") -> form.Expr:
        value, name = self.field(node, "left"), self.named(node)
        if name:
            value = self.declare(name, cast(value, self.kind(node.child_by_field_name("right"))), line(node))
        return form.Op("instanceof", (value,))

    def _switch(self, node: "Node", result: form.Name | None = None) -> Iterator[form.Statement]:
        subject, cases = self.temporary(), []
        yield form.Assign(subject, self.field(node, "condition"), line(node))
        labels: list[form.Expr] = []
        for group in parts(node.child_by_field_name("body")):
            start: list[form.Statement] = []
            listed = parts(group)
            for one in (one for label in listed if label.type == "switch_label" for one in parts(label)):
                typed = parts(parts(one)[0]) if one.type == "pattern" and parts(one)[0].type == "type_pattern" else []
                start += (
                    [self.declare(self.word(typed[-1]), cast(subject, self.kind(typed[0])), line(one))] if typed else []
                )
                labels.append(self.expr(one))
            rest = [one for one in listed if one.type != "switch_label"]
            body = self.sequence(rest)
            if result and body and rest[-1].type in ("expression_statement", "yield_statement", "block"):
                last = body[-1]
                body = (*body[:-1], form.Assign(result, last, line(group))) if isinstance(last, form.Expr) else body
            if rest:
                is_default = any(self.word(label).startswith("default") for label in listed)
                cases.append(([] if is_default else labels, (*start, *body)))
                labels = []
        yield from self.switch(subject, cases, line(node))

    def _switch_value(self, node: "Node") -> form.Expr:
        with self.within_function():
            result = self.temporary()
            body = (*self._switch(node, result), form.Leave("return", result))
            return form.Call(self.function("", node, (), body, escapes=True), (), line(node))

    def _unary(self, node: "Node") -> form.Expr:
        return form.Op("not" if self.named(node, "operator") == "!" else "sign", (self.field(node, "operand"),))

    statements = {  # noqa: RUF012
        **dict.fromkeys(("block", "constructor_body", "synchronized_statement", "labeled_statement"), Lowering.block),
        **dict.fromkeys(LEAVES, Lowering.leave),
        **dict.fromkeys(("for_statement", "while_statement", "do_statement"), Lowering.repeat),
        **dict.fromkeys(("try_statement", "try_with_resources_statement"), Lowering.attempt),
        **dict.fromkeys(("expression_statement", "yield_statement"), Lowering.expression_statement),
        "local_variable_declaration": _variables, "resource": _variables, "if_statement": Lowering.conditional,
        "enhanced_for_statement": _each, "switch_expression": _switch,
        "explicit_constructor_invocation": _chained_constructor,
    }  # fmt: skip
    expressions = {  # noqa: RUF012
        "identifier": _name, "field_access": _access, "method_invocation": _invocation, "string_literal": _string,
        "object_creation_expression": _new, "lambda_expression": _lambda, "method_reference": _reference,
        "assignment_expression": _assignment, "binary_expression": Lowering.binary, "unary_expression": _unary,
        "ternary_expression": Lowering.choice, "parenthesized_expression": Lowering.inner, "cast_expression": _cast,
        "instanceof_expression": _instance_of, "switch_expression": _switch_value, "update_expression": Lowering.step,
        "decimal_integer_literal": Lowering.number, "decimal_floating_point_literal": Lowering.number,
        "array_initializer": Lowering.items, "element_value_array_initializer": Lowering.items,
        "annotation": lambda self, node: form.TypeName(self._annotation(node)),
        "array_creation_expression": lambda self, node: self.field(node, "value"),
        "array_access": lambda self, node: self.subscript(node, "array"),
        "class_literal": lambda self, node: form.TypeName(self.kind(parts(node)[0]) or UNKNOWN),
        "this": lambda *_: THIS, "super": lambda *_: SUPER, "null_literal": lambda *_: form.Const(None),
        "true": lambda *_: form.Const(True), "false": lambda *_: form.Const(False),
    }  # fmt: skip
