"""Lowers Ruby's expressions and statements. Whatever is not a variable is a call, with or without brackets."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.lowering import THIS, Lowering, line, operation, parts, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node

#: The name of the argument, and of the parameter, that is a call's block.
BLOCK = "<block>"
_PARAMETERS = {"splat_parameter": form.SPREAD, "hash_splat_parameter": form.SPREAD_NAMED}
Statements = Iterator[form.Statement]


def returning(body: form.Block) -> form.Block:
    """With its last value as its result."""
    last = body[-1] if body else None
    if isinstance(last, form.If):
        last = form.If(last.test, returning(last.then), returning(last.otherwise))
    elif isinstance(last, form.Try):
        last = form.Try(returning(last.body), tuple(map(returning, last.handlers)))
    elif last is None or isinstance(last, form.Loop | form.Leave | form.Delete | form.Lost):
        return body
    else:
        last = form.Leave("return", last)
    return (*body[:-1], last)


class CodeLowering(Lowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        #: The variables that are in sight. Any other bare word calls a method.
        self.visible: set[str] = set()
        self.method_name = ""
        self._heredoc_end = 0

    def send(self, receiver: form.Expr, name: str, at: int, args: Sequence[form.Arg] = ()) -> form.Call:
        self.calls.add(name)
        self.mentions.add(name)
        return form.Call(form.Attr(receiver, name, at), tuple(args), at)

    def bare(self, name: str, at: int) -> form.Expr:
        if name in self.visible:
            return form.Name(name)
        return form.Name("it") if name == "_1" else self.send(THIS, name, at)

    def identifier(self, node: "Node") -> form.Expr:
        return self.bare(self.word(node), line(node))

    def constant(self, node: "Node") -> form.Expr:
        self.mentions.add(name := self.word(node))
        return form.Name(name)

    def scoped(self, node: "Node") -> form.Expr:
        self.mentions.add(name := self.named(node))
        scope = self.optional(node, "scope")
        return form.Attr(scope, name, line(node)) if scope else form.Name(name)

    def member(self, node: "Node") -> form.Expr:
        return form.Attr(THIS, self.word(node), line(node))

    def symbol(self, node: "Node") -> form.Expr:
        return form.Text(self.word(node).lstrip(":"), line(node), True)

    def string(self, node: "Node") -> form.Expr:
        found: list[form.Expr] = []
        is_flat = node.start_point[0] == node.end_point[0]
        for one in node.named_children:
            last = found[-1] if found else None
            if one.type in ("interpolation", "string"):
                found.append(self.inner(one) if one.type == "interpolation" else self.string(one))
            elif one.type != "heredoc_end":
                word = unescaped(self.word(one)) if one.type == "escape_sequence" else self.word(one)
                if is_flat and isinstance(last, form.Text):
                    found[-1] = form.Text(last.text + word, last.line, True)
                else:
                    found.append(form.Text(word, line(one), is_flat or one.type == "escape_sequence"))
        if len(found) == 1 and isinstance(found[0], form.Text):
            return found[0]
        return form.Template(tuple(found)) if found else form.Text("", line(node))

    def heredoc(self, node: "Node") -> form.Expr:
        """Its body hangs wherever the tree happened to be when the line ended."""
        start = max(self.source.find(b"\n", node.end_byte), 0)
        start = self._heredoc_end if node.start_byte < self._heredoc_end > start else start
        while node.parent:
            node = node.parent
        body = node.descendant_for_byte_range(start, start + 1)
        while body and body.type != "heredoc_body":
            body = body.parent
        self._heredoc_end = body.end_byte if body else 0
        return self.string(body) if body else UNKNOWN

    def pair(self, node: "Node") -> form.Entry:
        if node.type != "pair":
            return form.Entry(None, self.inner(node), line(node))
        key, value = self.field(node, "key"), self.optional(node, "value")
        return form.Entry(key, value or self.bare(getattr(key, "text", ""), line(node)), line(node))

    def table(self, node: "Node") -> form.Expr:
        return form.Object(tuple(map(self.pair, parts(node))), line(node))

    def arguments(self, node: "Node") -> Iterator[form.Arg]:
        for one in parts(node):
            kind, at = one.type, line(one)
            if kind in ("pair", "hash_splat_argument"):
                entry = self.pair(one)
                if isinstance(entry.key, form.Text) and entry.key.text not in ("", form.SPREAD, form.ADDRESS):
                    yield form.Arg(entry.key.text, entry.value, at)
                else:
                    yield form.Arg(form.SPREAD_NAMED, form.Object((entry,), at) if entry.key else entry.value, at)
            elif kind == "block_argument":
                yield form.Arg(BLOCK, self._passed_block(one), at)
            elif kind in ("splat_argument", "forward_argument"):
                yield form.Arg(form.SPREAD, self.inner(one), at)
            else:
                yield form.Arg("", self.expr(one), at)

    def _passed_block(self, node: "Node") -> form.Expr:
        value, at = self.inner(node), line(node)
        if not isinstance(value, form.Text):
            return value
        body = form.Leave("return", self.send(form.Name("it"), value.text, at))
        return form.Function("", (form.Param("it", at),), (body,), at, at, escapes=True)

    def invocation(self, node: "Node") -> form.Expr:
        get = node.child_by_field_name
        subject, method, listed, block = get("receiver"), get("method"), get("arguments"), get("block")
        receiver, name = self.expr(subject) if subject else THIS, self.word(method) or "call"
        args = list(self.arguments(listed)) if listed else []
        if block:
            args.append(form.Arg(BLOCK, self.closure(block), line(block)))
        at = line(method or node)
        if name == "super" and not subject:
            return self.upwards(node, args)
        if name in ("try", "try!", "send", "public_send") and args and isinstance(args[0].value, form.Text):
            return self.send(receiver, args[0].value.text, args[0].line, args[1:])
        if name == "new":
            self.mention(form.last_name(receiver))
        return self.send(receiver, name, at, args)

    def upwards(self, node: "Node", args: Sequence[form.Arg] = ()) -> form.Expr:
        return self.send(form.Op("super", (THIS, form.Name("<function>"))), self.method_name, line(node), args)

    def hand_over(self, node: "Node") -> form.Expr:
        self.visible.add(BLOCK)
        listed = parts(node)
        return form.Call(form.Name(BLOCK), tuple(self.arguments(listed[0])) if listed else (), line(node))

    def parameters(self, node: "Node | None") -> tuple[list[form.Param], list[form.Statement]]:
        """With the statements that unpack them."""
        params, unpacking = [], list[form.Statement]()
        for one in parts(node):
            at, name = line(one), self.word(one) if one.type == "identifier" else self.named(one)
            if one.type == "destructured_parameter":
                name = self.temporary().name
                unpacking.append(form.Assign(self.target(one), form.Name(name), at))
            elif one.type == "block_parameter":
                self.visible |= {BLOCK, name}
                unpacking.append(form.Assign(form.Name(name), form.Name(BLOCK), at))
                continue
            self.visible.add(name)
            self.locals.add(name)
            params.append(form.Param(name, at, _PARAMETERS.get(one.type, ""), None, self.optional(one, "value")))
        return params, unpacking

    def closure(self, node: "Node") -> form.Function:
        outer, self.visible = self.visible, set(self.visible)
        with self.within_function():
            listed = node.child_by_field_name("parameters")
            params, unpacking = self.parameters(listed)
            if not listed and node.type != "lambda" and node.end_byte - node.start_byte < 200:
                self.visible.add("it")
                params = [form.Param("it", line(node))]
            inner = node.child_by_field_name("body") if node.type == "lambda" else node
            body = (*unpacking, *returning(self.body(inner or node)))
            found = self.function("", node, params, body, escapes=True)
        self.visible = outer | self.visible & {BLOCK}
        return found

    def computed(self, node: "Node") -> form.Expr:
        """A statement that stands for its value."""
        inner = parts(node)
        if node.type == "parenthesized_statements" and len(inner) == 1:
            return self.expr(inner[0])
        with self.within_function():
            body = self.function("", node, (), returning(self.sequence([node])), escapes=True)
        return form.Call(body, (), line(node))

    def target(self, node: "Node") -> form.Expr:
        if node.type == "identifier":
            if (name := self.word(node)) not in self.visible:
                self.visible.add(name)
                self.locals.add(name)
            return form.Name(name)
        if node.type in ("left_assignment_list", "destructured_left_assignment", "destructured_parameter"):
            return form.Items(tuple(map(self.target, parts(node))))
        return self.target(parts(node)[0]) if node.type == "rest_assignment" and parts(node) else self.expr(node)

    def assignment(self, node: "Node") -> form.Expr:
        left, operator = node.child_by_field_name("left"), node.child_by_field_name("operator")
        target, value, at = self.target(left) if left else UNKNOWN, self.field(node, "right"), line(node)
        value = operation(operator.type[:-1], target, value) if operator else value
        if isinstance(target, form.Call) and isinstance(asked := target.callee, form.Attr):
            return self.send(asked.of, f"{asked.name}=", asked.line, [form.Arg("", value, at)])
        return self.assign(target, value, at)

    def element(self, node: "Node") -> form.Expr:
        holder, *keys = map(self.expr, parts(node))
        return form.Index(holder, keys[0] if len(keys) == 1 else form.Items(tuple(keys)), line(node))

    def operated(self, node: "Node") -> form.Expr:
        op, left, right = self.named(node, "operator"), self.field(node, "left"), self.field(node, "right")
        if op == "<<":
            grown = self.send(left, op, line(node), [form.Arg("", right, line(node))])
            # A string grows in place.
            is_text = isinstance(left, form.Name) and isinstance(right, form.Text | form.Template)
            return self.assign(left, grown, line(node)) if is_text and left != THIS else grown
        return operation(op, left, right)

    def unary(self, node: "Node") -> form.Expr:
        op, operand = self.named(node, "operator"), self.field(node, "operand")
        return operand if op == "+" else form.Op("not" if op == "!" else op, (operand,))

    def joined(self, node: "Node") -> form.Expr:
        """Of which only the parts are of interest."""
        return form.Op("?", tuple(self.expr(one) for one in parts(node)))

    def call_statement(self, node: "Node") -> Statements:
        call = self.expr(node)
        callee = getattr(call, "callee", None)
        if isinstance(callee, form.Attr) and callee.name in ("raise", "fail") and callee.of is THIS:
            yield form.Leave("raise", call)
        else:
            yield call

    def branch(self, node: "Node") -> Statements:
        if node.type.endswith("modifier"):  # a variable is in sight from where it is first written
            then, test = self.body(node, "body"), self.field(node, "condition")
        else:
            test, then = self.field(node, "condition"), self.body(node, "consequence")
        yield form.If(form.Op("not", (test,)) if node.type[0] == "u" else test, then, self.body(node, "alternative"))

    def cases(self, node: "Node") -> Statements:
        subject, arms = self.optional(node, "value"), []
        for one in parts(node):
            if one.type == "when":
                arms.append(([self.inner(label) for label in one.children_by_field_name("pattern")], self.body(one)))
            elif one.type == "else":
                arms.append(([], self.block(one)))
        yield from self.switch(subject, arms, line(node))

    def matches(self, node: "Node") -> Statements:
        held = self.temporary()
        yield form.Assign(held, self.field(node, "value"), line(node))
        arms = [one for one in parts(node) if one.type in ("in_clause", "else")] or [node]
        patterns = ((one, self._matched(one.child_by_field_name("pattern"), held)) for one in arms)
        yield form.Try((), tuple((*taken, *(self.body(one) or self.block(one))) for one, taken in patterns))

    def _matched(self, pattern: "Node | None", value: form.Expr) -> Statements:
        if pattern and pattern.type == "identifier":
            yield form.Assign(self.target(pattern), value, line(pattern))
        elif pattern and pattern.type == "keyword_pattern":
            key, at = self.named(pattern, "key"), line(pattern)
            inner, value = pattern.child_by_field_name("value"), form.Index(value, form.Text(key, at), at)
            self.visible |= set() if inner else {key}
            yield from (value, *self._matched(inner, value)) if inner else [form.Assign(form.Name(key), value, at)]
        else:
            yield from (one for inner in parts(pattern) for one in self._matched(inner, value))

    def guarded(self, node: "Node") -> Statements:
        """A body, with what rescues it."""
        inner = node.named_children
        if not (rescues := [one for one in inner if one.type == "rescue"]):
            yield from self.sequence(inner)
            return
        body = self.sequence([one for one in inner if one.type not in ("rescue", "ensure")])
        for variable in filter(None, (one.child_by_field_name("variable") for one in rescues)):
            self.visible.add(self.word(variable).lstrip("=> "))
        yield form.Try(body, tuple(self.body(one) for one in rescues))
        yield from self.sequence([one for one in inner if one.type == "ensure"])

    def loop(self, node: "Node") -> Statements:
        pattern, over = node.child_by_field_name("pattern"), "value" if node.type == "for" else "condition"
        yield form.Loop(pattern and self.target(pattern), self.field(node, over), self.body(node), line(node))

    def exit(self, node: "Node") -> Statements:
        given = [self.expr(one) for listed in parts(node) for one in parts(listed)]
        yield form.Leave("return", given[0] if len(given) == 1 else form.Items(tuple(given)) if given else None)

    statements: ClassVar = {
        "call": call_statement, "case": cases, "ERROR": Lowering.block,
        **dict.fromkeys(("if", "unless", "elsif", "if_modifier", "unless_modifier"), branch),
        **dict.fromkeys(("while", "until", "for", "while_modifier", "until_modifier"), loop),
        **dict.fromkeys(("case_match", "match_pattern", "test_pattern"), matches),
        **dict.fromkeys(("body_statement", "begin"), guarded), **dict.fromkeys(("return", "next", "break"), exit),
        **dict.fromkeys(("then", "else", "ensure", "do", "block_body", "parenthesized_statements"), Lowering.block),
    }  # fmt: skip
    expressions: ClassVar = {
        **dict.fromkeys(statements.keys() - {"ERROR"}, computed),
        "identifier": identifier, "constant": constant, "scope_resolution": scoped, "call": invocation,
        "instance_variable": member, "class_variable": member, "global_variable": Lowering.name,
        "self": lambda self, node: THIS, "nil": lambda self, node: form.Const(None), "super": upwards,
        "true": lambda self, node: form.Const(True), "false": lambda self, node: form.Const(False),
        "integer": Lowering.number, "float": Lowering.number, "heredoc_beginning": heredoc, "hash": table,
        "simple_symbol": symbol, "hash_key_symbol": symbol, "lambda": closure, "yield": hand_over,
        "assignment": assignment, "operator_assignment": assignment, "element_reference": element,
        "binary": operated, "unary": unary, "conditional": Lowering.choice, "range": joined, "regex": joined,
        "interpolation": Lowering.inner, "in": Lowering.inner,
        "rescue_modifier": lambda self, node: form.Op("or", tuple(map(self.expr, parts(node)))),
        "pair": lambda self, node: form.Object((self.pair(node),), line(node)),
        "splat_argument": lambda self, node: form.Op(form.SPREAD, (self.inner(node),)),
        **dict.fromkeys(("string", "chained_string", "delimited_symbol", "bare_string", "bare_symbol"), string),
        **dict.fromkeys(("array", "string_array", "symbol_array", "right_assignment_list"), Lowering.items),
    }  # fmt: skip
