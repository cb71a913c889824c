"""Lowers TypeScript's statements and expressions. Destructuring becomes one assignment for each name."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from downwind.sources.code import form
from downwind.sources.code.evaluation.calls import FUNCTION
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.lowering import LEAVES, MOST_ITEMS, THIS, Lowering, line, parts, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node

#: The name under which a CommonJS module keeps what it exports as a whole.
EXPORTS = "module.exports"
FUNCTIONS = ("arrow_function", "function_expression", "function", "generator_function")
_NULL = form.Const(None)
_MAY_HOLD_SQL = re.compile(r"sql|query|execute|^(?:db|tx|trx|pg|client|conn)$|dedent|raw|indent", re.IGNORECASE)
#: The hooks of React and its kin whose type argument is that of the data which they give.
_HOLDS_DATA = frozenset({"useState", "useSWR", "useSWRImmutable", "useQuery", "useFetch"})
_MARKUP = frozenset({"jsx_element", "jsx_self_closing_element", "jsx_opening_element", "jsx_attribute"})


class CodeLowering(Lowering):
    kind: "Callable[[Node | None], form.Expr | None]"

    def decorators(self, node: "Node") -> tuple[form.Expr, ...]:
        outer, self.calls = self.calls, set()
        found = tuple(self.inner(one) for one in node.children_by_field_name("decorator"))
        self.calls = outer
        return found

    def key(self, node: "Node | None") -> str:
        return self.word(node).strip("'\"")

    def unpack(
        self, node: "Node | None", value: form.Expr, *, new: bool, kind: form.Expr | None = None
    ) -> Iterator[form.Statement]:
        """Gives a pattern its value. The variables in it are `new`, or are assigned."""
        if node is None:
            return
        how, at = node.type, line(node)
        if how in ("assignment_pattern", "object_assignment_pattern"):
            yield from self.unpack(
                node.child_by_field_name("left"), form.Op("or", (value, self.field(node, "right"))), new=new
            )
        elif how in ("object_pattern", "array_pattern"):
            held = self.temporary()
            yield form.Assign(held, value, at, kind)
            yield from self._keys(node, held, new) if how == "object_pattern" else self._elements(node, held, new)
        elif new:
            yield self.declare(self.word(node), value, at, kind)
        else:
            yield self.assign(self.name(node) if how.endswith("pattern") else self.expr(node), value, at)

    def _keys(self, node: "Node", held: form.Expr, new: bool) -> Iterator[form.Statement]:
        taken: list[form.Expr] = []
        for one in parts(node):
            if one.type == "rest_pattern":
                yield from self.unpack(parts(one)[0], form.Op("without", (held, *taken)), new=new)
                continue
            key = one.child_by_field_name("key") or one.child_by_field_name("left") or one
            taken.append(form.Text(self.key(key), line(one)))
            if one.type == "pair_pattern" and not self.nesting:
                self.aliases.setdefault(self.named(one, "value"), self.key(key))
            yield from self.unpack(
                one.child_by_field_name("value") or one, form.Attr(held, self.key(key), line(one)), new=new
            )

    def _elements(self, node: "Node", held: form.Expr, new: bool) -> Iterator[form.Statement]:
        position = 0
        for one in node.children:
            position += one.type == ","
            if one.is_named and not one.is_extra:
                value = held if one.type == "rest_pattern" else form.Op("nth", (held, form.Const(position)))
                yield from self.unpack(parts(one)[0] if one.type == "rest_pattern" else one, value, new=new)

    def callable(self, node: "Node", name: str = "", *, this: bool = False, **more: Any) -> form.Function:
        with self.within_function():
            params, start = [form.Param("this", line(node))] * this, list[form.Statement]()
            only = node.child_by_field_name("parameter")
            for one in [only] if only else parts(node.child_by_field_name("parameters")):
                pattern = one.child_by_field_name("pattern") or one
                many = pattern.type == "rest_pattern"
                pattern = parts(pattern)[0] if many else pattern
                if pattern.type == "this":
                    continue
                word = self.word(pattern) if pattern.type == "identifier" else self.temporary().name
                self.locals.add(word)
                start += self.unpack(pattern, form.Name(word), new=True) if word[0] == "<" else ()
                kind, default = self.kind(one.child_by_field_name("type")), self.optional(one, "value")
                params.append(form.Param(word, line(one), form.SPREAD * many, kind, default, self.decorators(one)))
                if name == "constructor" and is_field(one):
                    start.append(self.assign(form.Attr(THIS, word, line(one)), form.Name(word), line(one)))
            inner = node.child_by_field_name("body")
            is_block = inner is not None and inner.type == "statement_block"
            body = self.block(inner) if is_block else (form.Leave("return", self.expr(inner)),)
            returns = self.kind(node.child_by_field_name("return_type"))
            return self.function(name, node, params, (*start, *body) if inner else None, returns=returns, **more)

    def value_named(self, node: "Node | None", name: str) -> form.Expr:
        """A function takes the name of what holds it."""
        return self.callable(node, name, escapes=True) if node and node.type in FUNCTIONS else self.expr(node)

    def _variables(self, node: "Node") -> Iterator[form.Statement]:
        changes = self.source[node.start_byte : node.start_byte + 5] != b"const"
        for one in parts(node):
            target, inner = one.child_by_field_name("name"), one.child_by_field_name("value")
            name, kind = self.word(target), self.kind(one.child_by_field_name("type"))
            if inner and inner.type in FUNCTIONS and not self.nesting:
                yield self.definition(inner, name)
                continue
            outer, is_own = self.receiver, inner is not None and inner.type == "object" and not self.nesting
            self.receiver = form.Name(name) if is_own else outer
            value = self.value_named(inner, name) if inner else UNKNOWN
            self.receiver = outer
            if isinstance(value, form.Import):
                self.aliases[name] = "default"
            elif isinstance(value, form.Name | form.Attr) and not self.nesting:
                self.rename(value.name, name)
            value = UNKNOWN if changes and not self.nesting and isinstance(value, form.Const) else value
            yield from self.unpack(target, value, new=True, kind=kind)

    def definition(self, node: "Node", name: str) -> form.Function:
        """One at the top of a file is evaluated by itself, so what it calls is not the file's."""
        outer, self.calls = self.calls, set()
        function = self.callable(node, name)
        self.calls = outer
        return function

    def _function(self, node: "Node") -> Iterator[form.Statement]:
        if self.nesting:
            yield self.declare(self.named(node), self.callable(node, self.named(node), escapes=True), line(node))
        else:
            yield self.definition(node, self.named(node))

    def block(self, node: "Node | None") -> form.Block:
        """Functions may be used above their declarations."""
        listed = node.named_children if node else []
        if self.nesting and len(listed) > 1:
            listed = sorted(listed, key=lambda one: one.type != "function_declaration")
        return self.sequence(listed)

    def _statement(self, node: "Node") -> Iterator[form.Statement]:
        inner = node.named_child(0)
        if inner and inner.type == "internal_module":
            yield from self.body(inner)
        elif inner and inner.type == "assignment_expression":
            left, right = inner.child_by_field_name("left"), inner.child_by_field_name("right")
            exported = None if self.nesting else re.fullmatch(r"(?:module\.)?exports(?:\.(\w+))?", self.word(left))
            name = exported[1] or EXPORTS if exported else ""
            own = "default" if name == EXPORTS else name
            if name and right and right.type in FUNCTIONS:
                yield self.definition(right, own)
                yield form.Assign(form.Name(name), form.Name(own), line(node))
            elif name:
                self.rename(self.word(right), own)
                yield form.Assign(form.Name(name), self.expr(right), line(node))
            else:
                yield from self.unpack(left, self.expr(right), new=False)
        else:
            yield self.inner(node)

    def _each(self, node: "Node") -> Iterator[form.Statement]:
        held = self.temporary()
        start = tuple(self.unpack(node.child_by_field_name("left"), held, new=True))
        yield form.Loop(held, self.field(node, "right"), start + self.body(node), line(node))

    def _switch(self, node: "Node") -> Iterator[form.Statement]:
        cases, labels = [], list[form.Expr]()
        for case in parts(node.child_by_field_name("body")):
            labels += [self.field(case, "value")] if case.type == "switch_case" else []
            if body := self.sequence(case.children_by_field_name("body")):
                cases.append((labels if case.type == "switch_case" else [], body))
                labels = []
        yield from self.switch(self.field(node, "value"), cases, line(node))

    def _member(self, node: "Node") -> form.Expr:
        name = node.child_by_field_name("property")
        return form.Attr(self.field(node, "object"), self.word(name), line(name or node))

    def _call(self, node: "Node") -> form.Expr:
        listed = node.child_by_field_name("arguments")
        subject = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        if subject and subject.type == "await_expression":  # the grammar binds it so before type arguments
            subject = parts(subject)[0]
        callee = self.expr(subject)
        at = callee.line if isinstance(callee, form.Attr) else line(node)
        if listed and listed.type == "template_string":
            return self._tagged(callee, listed)
        if subject and subject.type == "super":
            callee = form.Attr(callee, "constructor", at)
        args = [
            form.Arg(
                form.SPREAD if one.type == "spread_element" else "",
                self.inner(one) if one.type == "spread_element" else self.expr(one),
                line(one),
            )
            for one in parts(listed)
        ]
        if args and isinstance(source := args[0].value, form.Text) and self.word(subject) in ("require", "import"):
            return form.Import(source.text, EXPORTS if self.word(subject) == "require" else "")
        call, stated = self.call(callee, args, at), parts(node.child_by_field_name("type_arguments"))
        if stated and (hook := form.last_name(callee)) in _HOLDS_DATA:
            held = form.Assign(self.temporary(), form.Op("?", (call,)), at, self.kind(stated[0]))
            entries = form.Entry(None, UNKNOWN, at), form.Entry(form.Text("data", at), held, at)
            return form.Items((held, UNKNOWN)) if hook == "useState" else form.Object(entries, at)
        return call

    def _tagged(self, tag: form.Expr, template: "Node") -> form.Expr:
        pieces = self._pieces(template)
        if not _MAY_HOLD_SQL.search(form.last_name(tag)):
            return form.Op("markup", tuple(one for one in pieces if not isinstance(one, form.Text)))
        self.mention(name := form.last_name(tag))
        return form.Op(
            "tagged", (tag.of if isinstance(tag, form.Attr) else tag, form.Text(name, line(template)), *pieces)
        )

    def _pieces(self, node: "Node") -> list[form.Expr]:
        """Text and expressions by turns."""
        found: list[form.Expr] = []
        start, at = node.start_byte + 1, line(node)
        for one in (*(child for child in node.named_children if child.type == "template_substitution"), None):
            spelt = self.source[start : one.start_byte if one else node.end_byte - 1].decode(errors="replace")
            found.append(
                form.Text(spelt.replace("\\`", "`").replace("\\n", " ").replace("\\$", "$").replace("\\\\", "\\"), at)
            )
            if one:
                found.append(self.inner(one))
                start, at = one.end_byte, one.end_point[0] + 1
        return found

    def _template(self, node: "Node") -> form.Expr:
        pieces = self._pieces(node)
        return pieces[0] if len(pieces) == 1 else form.Template(tuple(pieces))

    def _object(self, node: "Node") -> form.Expr:
        entries = []
        listed = parts(node)
        for one in listed[:MOST_ITEMS]:
            how, at = one.type, line(one)
            key = one.child_by_field_name("key" if how == "pair" else "name")
            if how == "spread_element":
                entries.append(form.Entry(None, _maybe(self.inner(one), at), at))
            elif key is None:
                entries.append(form.Entry(form.Text(self.word(one), at), self.name(one), at))
            else:
                name = "" if key.type == "computed_property_name" else self.key(key)
                value = (
                    self.value_named(one.child_by_field_name("value"), name)
                    if how == "pair"
                    else self.callable(one, name, escapes=True)
                )
                if isinstance(value, form.Name | form.Attr) and not self.nesting:
                    self.rename(value.name, name)
                entries.append(form.Entry(form.Text(name, at) if name else self.inner(key), value, at))
        return form.Object(
            (*entries, *[form.Entry(None, UNKNOWN, line(node))] * (len(listed) > MOST_ITEMS)), line(node)
        )

    def _as(self, node: "Node") -> form.Expr:
        listed = parts(node)
        kind = self.kind(listed[1]) if len(listed) > 1 else None
        return form.Assign(self.temporary(), self.expr(listed[0]), line(node), kind) if kind else self.expr(listed[0])

    def _assignment(self, node: "Node") -> form.Expr:
        op = self.named(node, "operator") or "="
        return self.assign(self.field(node, "left"), self.field(node, "right"), line(node), op)

    def _binary(self, node: "Node") -> form.Expr:
        operator = node.child_by_field_name("operator")
        if operator and operator.type == "in":
            return form.Op("in", (self.field(node, "left"), self.field(node, "right")))
        return self.binary(node)

    def _unary(self, node: "Node") -> form.Expr:
        op = self.named(node, "operator")
        return form.Op({"!": "not", "typeof": op}.get(op, "sign"), (self.field(node, "argument"),))

    def _delete(self, node: "Node") -> Iterator[form.Statement]:
        inner = node.named_child(0)
        if inner and inner.type == "unary_expression" and self.named(inner, "operator") == "delete":
            yield form.Delete(self.field(inner, "argument"))
        else:
            yield from self._statement(node)

    def _markup(self, node: "Node") -> form.Expr:
        """Only the expressions inside it."""
        found, todo = [], [node]
        for one in todo:
            for child in one.named_children if self.source.find(b"{", one.start_byte, one.end_byte) >= 0 else ():
                if child.type in _MARKUP:
                    todo.append(child)
                elif child.type == "jsx_expression" and not isinstance(
                    inner := self.inner(child), form.Name | form.Const | form.Text
                ):
                    found.append(inner)
        return form.Op("markup", tuple(found))

    statements = {  # noqa: RUF012
        **dict.fromkeys(("statement_block", "else_clause", "labeled_statement"), block),
        **dict.fromkeys(LEAVES, Lowering.leave),
        **dict.fromkeys(("for_statement", "while_statement", "do_statement"), Lowering.repeat),
        "lexical_declaration": _variables, "variable_declaration": _variables, "expression_statement": _delete,
        "function_declaration": _function, "generator_function_declaration": _function, "for_in_statement": _each,
        "if_statement": Lowering.conditional, "try_statement": Lowering.attempt, "switch_statement": _switch,
    }  # fmt: skip
    expressions = {  # noqa: RUF012
        **dict.fromkeys(FUNCTIONS, lambda self, node: self.callable(node, escapes=True)),
        **dict.fromkeys(("parenthesized_expression", "await_expression", "non_null_expression"), Lowering.inner),
        "identifier": Lowering.name, "member_expression": _member, "call_expression": _call, "new_expression": _call,
        "string": lambda self, node: form.Text(unescaped(self.word(node)[1:-1]), line(node), True),
        "template_string": _template, "number": Lowering.number, "object": _object, "array": Lowering.items,
        "spread_element": lambda self, node: form.Op(form.SPREAD, (self.inner(node),)),
        "subscript_expression": lambda self, node: self.subscript(node, "object"),
        "binary_expression": _binary, "unary_expression": _unary, "ternary_expression": Lowering.choice,
        "as_expression": _as, "satisfies_expression": Lowering.inner, "update_expression": Lowering.step,
        "type_assertion": lambda self, node: self.expr(parts(node)[-1]), "instantiation_expression": Lowering.inner,
        "sequence_expression": lambda self, node: form.Op("markup", tuple(map(self.expr, parts(node)))),
        "assignment_expression": _assignment, "augmented_assignment_expression": _assignment,
        "yield_expression": lambda self, node: form.Op("yield", (self.inner(node),)),
        "jsx_element": _markup, "jsx_self_closing_element": _markup,
        "this": lambda self, _: self.receiver, "super": lambda *_: form.Op("super", (THIS, form.Name(FUNCTION))),
        "null": lambda *_: _NULL, "undefined": lambda *_: _NULL,
        "true": lambda *_: form.Const(True), "false": lambda *_: form.Const(False),
    }  # fmt: skip


def is_field(param: "Node") -> bool:
    """A constructor's parameter that declares a field."""
    return any(one.type in ("accessibility_modifier", "readonly") for one in param.children)


def _maybe(value: form.Expr, at: int) -> form.Expr:
    """`...(x && {a})` may add nothing."""
    if isinstance(value, form.Op) and value.op == "and":
        return form.Choose(value.args[0], value.args[1], form.Object((), at))
    return value
