"""Lowers PHP's expressions and statements."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.lowering import MOST_ITEMS, THIS, Lowering, line, operation, parts, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node

#: Functions are its methods, so that no variable hides one.
GLOBAL = form.Name("<global>")
#: Stands before the name of a template that a file renders.
RENDERS = "view:"
#: A variable, and the class that a test around it has shown it to be of.
NARROWED = "narrowed"
_PRIMITIVE = re.compile(r"(?:int|float|string|bool|array|void)$", re.IGNORECASE)
_DOCUMENTED = re.compile(r"@var\s+\??([\w\\]+)(?:\|null)?\s+\$(\w+)")
Statements = Iterator[form.Statement]


def _tested_class(node: "Node", variable: str) -> "Node | None":
    """What an `instanceof` requires of a variable, in a condition that must hold for a node to be reached."""
    while (outer := node.parent) and outer.type not in ("method_declaration", "anonymous_function"):
        is_both = outer.type == "binary_expression" and _operator(outer) == "&&"
        test = outer.child_by_field_name("left" if is_both else "condition")
        todo = [test] if test and node == outer.child_by_field_name("right" if is_both else "body") else []
        while todo and outer.type != "switch_statement":
            one = todo.pop()
            if one.type == "parenthesized_expression" or _operator(one) == "&&":
                todo += parts(one)
            elif _operator(one) == "instanceof" and parts(one)[0].text == f"${variable}".encode():
                return parts(one)[-1]
        node = outer
    return None


def _operator(node: "Node") -> str:
    return found.type if (found := node.child_by_field_name("operator")) else ""


class CodeLowering(Lowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.namespace, self.own = "", form.Import("")
        #: What each `use` stands for, and the types that comments give the variables of the function in hand.
        self.used: dict[str, str] = {}
        self.hints: dict[str, form.Expr | None] = {}
        self._tested = {name.decode() for name in re.findall(rb"\$(\w+)\s+instanceof", source)} - {"this"}

    def class_name(self, spelt: str) -> form.Import:
        """Its `module` is the whole name, between dots."""
        first, dot, rest = spelt.replace("\\", ".").partition(".")
        whole = rest if not first else self.used.get(first, f"{self.namespace}.{first}".lstrip(".")) + dot + rest
        self.mentions.add(short := whole.rpartition(".")[2])
        return form.Import(whole, short)

    def scope(self, node: "Node | None") -> form.Expr:
        word = self.word(node)
        if word == "parent":
            return form.Op("super", (THIS, form.Name("<function>")))
        if word in ("self", "static"):
            return form.Op("class", (THIS,)) if word == "static" and self.nesting else self.own
        return self.class_name(word) if node and node.type in ("name", "qualified_name") else self.expr(node)

    def kind(self, spelt: str) -> form.Expr | None:
        """A framework's own types say less than the code that makes their values."""
        names = [one for one in spelt.lstrip("?").split("|") if one != "null"]
        if names in (["self"], ["static"]):
            return self.own
        if len(names) != 1 or not re.fullmatch(r"\\?[A-Z][\w\\]*", names[0]):
            return form.Op(names[0].lower()) if len(names) == 1 and _PRIMITIVE.match(names[0]) else None
        found = self.class_name(names[0])
        return None if found.module.startswith("Illuminate.") else found

    def variable(self, node: "Node") -> form.Expr:
        return form.Name(self.word(node)[1:])

    def string(self, node: "Node") -> form.Expr:
        found: list[form.Expr] = []
        body = node.child_by_field_name("value") or node
        is_flat = node.start_point[0] == node.end_point[0]
        for one in parts(body):
            last = found[-1] if found else None
            if one.type not in ("string_content", "escape_sequence", "nowdoc_string"):
                found.append(self.expr(one))
                continue
            word = unescaped(self.word(one)) if one.type == "escape_sequence" else self.word(one)
            if is_flat and isinstance(last, form.Text):
                found[-1] = form.Text(last.text + word, last.line, True)
            else:  # the tree leaves out the line breaks of a here document
                gap = "\n" * (body is not node and self.source[one.end_byte : one.end_byte + 1] in b"\r\n")
                found.append(form.Text(word + gap, line(one), is_flat or one.type == "escape_sequence"))
        if len(found) == 1 and isinstance(found[0], form.Text):
            return found[0]
        return form.Template(tuple(found)) if found else form.Text("", line(node))

    def array(self, node: "Node") -> form.Expr:
        """An empty one is taken for a map, until something is appended to it."""
        elements = [parts(one) for one in parts(node)]
        if len(elements) > MOST_ITEMS:
            return UNKNOWN
        if elements and all(len(one) == 1 for one in elements):
            return form.Items(tuple(self.expr(one[0]) for one in elements))
        entries = []
        for position, (*key, value) in enumerate(filter(None, elements)):
            is_poured = value.type == "variadic_unpacking"
            name = None if is_poured else self.expr(key[0]) if key else form.Const(position)
            entries.append(
                form.Entry(name, self.inner(value) if is_poured else self.expr(value), line([*key, value][0]))
            )
        return form.Object(tuple(entries), line(node))

    def arguments(self, node: "Node | None") -> list[form.Arg]:
        found = []
        for one in parts(node):
            value = (parts(one) or [one])[-1]
            is_spread = value.type == "variadic_unpacking"
            name = form.SPREAD if is_spread else self.named(one) if one.type == "argument" else ""
            found.append(form.Arg(name, self.inner(value) if is_spread else self.expr(value), line(one)))
        return found

    def member(self, node: "Node") -> form.Expr:
        scope, name = node.child_by_field_name("scope"), node.child_by_field_name("name")
        holder, at = self.scope(scope) if scope else self.field(node, "object"), line(name or node)
        if (
            isinstance(holder, form.Name)
            and holder.name in self._tested
            and (known := _tested_class(node, holder.name))
        ):
            holder = form.Op(NARROWED, (holder, self.scope(known)))
        is_static = node.type == "scoped_property_access_expression"
        if name and name.type != "name" and not is_static:
            return form.Index(holder, self.expr(name), at)
        return form.Attr(holder, self.word(name), at)

    def constant(self, node: "Node") -> form.Expr:
        scope, name = parts(node)[0], parts(node)[-1]
        holder = self.scope(scope)
        return holder if self.word(name) == "class" else form.Attr(holder, self.word(name), line(name))

    def method_call(self, node: "Node") -> form.Expr:
        callee = self.member(node)
        return self.call(callee, self.arguments(node.child_by_field_name("arguments")), getattr(callee, "line", 1))

    def function_call(self, node: "Node") -> form.Expr:
        function, at = node.child_by_field_name("function"), line(node)
        args = self.arguments(node.child_by_field_name("arguments"))
        if function is None or function.type not in ("name", "qualified_name"):
            return self.call(self.expr(function), args, at)
        name, words = self.word(function).rpartition("\\")[2], [one.value for one in args]
        texts = [one for one in words if isinstance(one, form.Text)]
        if name == "compact" and texts == words:
            return form.Object(tuple(form.Entry(one, form.Name(one.text), one.line) for one in texts), at)
        if name in ("view", "blade_include", "blade_includeIf") and texts:
            self.mention(RENDERS + texts[0].text.replace("/", "."))
        return self.call(form.Attr(GLOBAL, name, at), args, at)

    def target(self, node: "Node | None") -> form.Expr:
        if node and node.type in ("list_literal", "array_creation_expression"):
            return form.Items(tuple(map(self.target, parts(node))))
        return self.expr(node)

    def assignment(self, node: "Node") -> form.Expr:
        left, value, at = node.child_by_field_name("left"), self.field(node, "right"), line(node)
        if left and left.type == "subscript_expression" and len(parts(left)) == 1:
            return self.assign(listed := self.inner(left), form.Op("push", (listed, value)), at)
        target, op = self.target(left), self.named(node, "operator")[:-1]
        value = form.Template((target, value)) if op == "." else operation(op, target, value) if op else value
        if isinstance(target, form.Name) and (kind := self.hints.get(target.name)):
            return self.declare(target.name, value, at, kind)
        return self.assign(target, value, at)

    def element(self, node: "Node") -> form.Expr:
        holder, *keys = map(self.expr, parts(node))
        return form.Index(holder, keys[0] if keys else UNKNOWN, line(node))

    def operated(self, node: "Node") -> form.Expr:
        """A long chain of dots leans to the left, and is walked without recursion."""
        pieces = []
        while node.type == "binary_expression" and self.named(node, "operator") == ".":
            pieces.append(self.field(node, "right"))
            node = node.child_by_field_name("left") or parts(node)[0]
        if pieces:
            return form.Template((self.expr(node), *reversed(pieces)))
        return operation(self.named(node, "operator"), self.field(node, "left"), self.field(node, "right"))

    def unary(self, node: "Node") -> form.Expr:
        return form.Op("not" if self.word(node)[0] == "!" else "?", (self.inner(node),))

    def ternary(self, node: "Node") -> form.Expr:
        test, then, otherwise = (
            self.field(node, "condition"),
            self.optional(node, "body"),
            self.field(node, "alternative"),
        )
        return form.Choose(test, then, otherwise) if then else form.Op("or", (test, otherwise))

    def matched(self, node: "Node") -> form.Expr:
        arms = []
        for arm in parts(node.child_by_field_name("body")):
            labels = [self.expr(one) for one in parts(arm.child_by_field_name("conditional_expressions"))]
            arms.append((labels, (form.Leave("return", self.field(arm, "return_expression")),)))
        body = tuple(self.switch(self._subject(node), arms, line(node)))
        return form.Call(form.Function("", (), body, line(node), node.end_point[0] + 1), (), line(node))

    def _subject(self, node: "Node") -> form.Expr | None:
        subject = self.field(node, "condition")
        return None if subject == form.Const(True) else subject

    def parameters(self, node: "Node") -> list[form.Param]:
        params = []
        for one in parts(node.child_by_field_name("parameters")):
            name, kind = self.named(one).lstrip("&$"), self.kind(self.named(one, "type"))
            spread = form.SPREAD * (one.type == "variadic_parameter")
            params.append(form.Param(name, line(one), spread, kind, self.optional(one, "default_value")))
            self.locals.add(name)
        return params

    def closure(self, node: "Node") -> form.Expr:
        with self.within_function():
            params = self.parameters(node)
            is_short = node.type == "arrow_function"
            body = (form.Leave("return", self.field(node, "body")),) if is_short else self.body(node)
            uses = "".join(self.word(one) for one in parts(node) if one.type == "anonymous_function_use_clause")
            self.shares &= set(re.findall(r"&\s*\$(\w+)", uses))
            return self.function("", node, params, body, escapes=True)

    def expression_statement(self, node: "Node") -> Statements:
        inner = parts(node)
        is_throw = bool(inner) and inner[0].type == "throw_expression"
        yield form.Leave("raise", self.inner(node)) if is_throw else self.inner(node)

    def conditional(self, node: "Node") -> Statements:
        clauses = [node, *node.children_by_field_name("alternative")]
        arms = [(self.optional(one, "condition"), self.body(one)) for one in clauses]
        chain: form.Block = ()
        for test, body in reversed(arms):
            chain = body if test is None else (form.If(test, body, chain),)
        yield from chain

    def each(self, node: "Node") -> Statements:
        over, bound = (*parts(node), node)[:2]
        target = form.Items(tuple(map(self.target, parts(bound)))) if bound.type == "pair" else self.target(bound)
        names = [one.name for one in getattr(target, "items", [target]) if isinstance(one, form.Name)]
        typed = [self.declare(one, form.Name(one), line(node), self.hints[one]) for one in names if one in self.hints]
        listed = form.Op("entries" if bound.type == "pair" else "values", (self.expr(over),))
        yield form.Loop(target, listed, (*typed, *self.body(node)), line(node))

    def cases(self, node: "Node") -> Statements:
        arms, labels = [], list[form.Expr]()
        for one in parts(node.child_by_field_name("body")):
            label = self.optional(one, "value")
            labels += [label] if label else []
            if body := self.sequence(parts(one)[label is not None :]):
                arms.append((labels if label else [], body))
                labels = []
        yield from self.switch(self._subject(node), arms, line(node))

    def comment(self, node: "Node") -> Statements:
        for spelt, name in _DOCUMENTED.findall(self.word(node)):
            self.hints[name] = self.kind(spelt)
            yield form.Assign(form.Name(name), form.Name(name), line(node), self.hints[name])

    def unset(self, node: "Node") -> Statements:
        yield from (form.Delete(self.expr(one)) for one in parts(node))

    statements: ClassVar = {
        "expression_statement": expression_statement, "if_statement": conditional, "foreach_statement": each,
        "switch_statement": cases, "try_statement": Lowering.attempt, "comment": comment, "unset_statement": unset,
        **dict.fromkeys(("for_statement", "while_statement", "do_statement"), Lowering.repeat),
        **dict.fromkeys(("return_statement", "break_statement", "continue_statement"), Lowering.leave),
        **dict.fromkeys(("compound_statement", "colon_block", "echo_statement", "ERROR"), Lowering.block),
    }  # fmt: skip
    expressions: ClassVar = {
        "variable_name": variable, "name": lambda self, node: self.own if node.text == b"__CLASS__" else UNKNOWN,
        "array_creation_expression": array, "class_constant_access_expression": constant,
        "function_call_expression": function_call, "subscript_expression": element, "binary_expression": operated,
        "unary_op_expression": unary, "conditional_expression": ternary, "match_expression": matched,
        "anonymous_function": closure, "arrow_function": closure, "update_expression": Lowering.step,
        "integer": Lowering.number, "float": Lowering.number, "null": lambda self, node: form.Const(None),
        "boolean": lambda self, node: form.Const(self.word(node).lower() == "true"),
        "cast_expression": lambda self, node: self.field(node, "value"), "sequence_expression": Lowering.items,
        "variadic_unpacking": lambda self, node: form.Op(form.SPREAD, (self.inner(node),)),
        "array_element_initializer": lambda self, node: self.expr([None, *parts(node)][-1]),
        "yield_expression": lambda self, node: form.Op("yield", (self.inner(node),)),
        **dict.fromkeys(("string", "encapsed_string", "heredoc", "nowdoc"), string),
        **dict.fromkeys(
            "member_access_expression nullsafe_member_access_expression scoped_property_access_expression".split(),
            member,
        ),
        **dict.fromkeys(
            ("member_call_expression", "nullsafe_member_call_expression", "scoped_call_expression"), method_call
        ),
        **dict.fromkeys(
            ("assignment_expression", "augmented_assignment_expression", "reference_assignment_expression"), assignment
        ),
        **dict.fromkeys(
            "parenthesized_expression clone_expression error_suppression_expression throw_expression by_ref "
            "print_intrinsic".split(), Lowering.inner,
        ),
    }  # fmt: skip
