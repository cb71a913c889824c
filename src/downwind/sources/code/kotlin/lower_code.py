"""Lowers Kotlin's statements, expressions and types.

A bare name may belong to the receiver of any lambda around it, which only evaluation can tell. So it becomes an
attribute of the operator `HAS`, whose value is whatever has the name.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.generics import TYPES
from downwind.sources.code.typed.lowering import (
    SUPER,
    THIS,
    Enclosing,
    Lowering,
    cast,
    line,
    operation,
    parts,
    unescaped,
)

if TYPE_CHECKING:
    from tree_sitter import Node

#: They begin an operator, and a name follows. A class around it declares an `OWN` name, and `CALLS` is for a function.
HAS, OWN, CALLS = "has", "own", "calls"
#: The variable that holds the receiver of a lambda or of an extension.
RECEIVER = "<receiver>"
TYPE_NODES = frozenset({"user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type"})
_WORDS = {"null": form.Const(None), "true": form.Const(True), "false": form.Const(False)}
_NOT = ord("!")
_POSTFIX = frozenset(
    {"identifier", *(f"{one}_expression" for one in "call navigation index parenthesized this unary".split())}
)
Arm = Callable[["Node | None"], form.Block]


def child(node: "Node", kind: str) -> "Node | None":
    for one in node.named_children:
        if one.type == kind:
            return one
    return None


def after(node: "Node", token: str) -> "Node | None":
    """What follows a keyword or a sign."""
    listed = [one for one in node.children if not one.is_extra]
    return next((two for one, two in pairwise(listed) if one.type == token and two.is_named), None)


class CodeLowering(Lowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.classes: list[Enclosing] = []
        #: How many lambdas and extensions lie around the code in hand.
        self.receivers = 0

    def word(self, node: "Node | None") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace").strip("`") if node else ""

    def expr(self, node: "Node | None") -> form.Expr:
        """The parser is not shown a `!` in front."""
        made = super().expr(node)
        if node and self.source[node.start_byte - 1] == _NOT and node.type in _POSTFIX and (outer := node.parent):
            is_whole = outer.start_byte != node.start_byte or outer.type not in _POSTFIX
            return form.Op("not", (made,)) if is_whole else made
        return made

    def _spelt_types(self, words: list[str], at: int) -> Iterator[form.Expr]:
        """Those up to the closing angle bracket, which are taken off the list."""
        while words and (word := words.pop(0)) != ">":
            named = self.qualified(word, at)
            if words[:1] == ["<"]:
                del words[0]
                named = form.Index(named, form.Items(tuple(self._spelt_types(words, at))), at)
            self.types.add(word)
            yield named

    def kind(self, node: "Node | None") -> form.Expr | None:
        if node is None or not (listed := parts(node)):
            return None
        if node.type == "function_type":
            given = parts(child(node, "function_type_parameters"))
            own = [one for one in listed[:-1] if one.type in TYPE_NODES]
            kinds = tuple(self.kind(one) or UNKNOWN for one in (*own, *given))
            return form.Index(form.Name("Extension" if own else "Function"), form.Items(kinds), line(node))
        if node.type != "user_type":
            inner = self.kind(listed[-1]) or UNKNOWN
            return form.Op("maybe", (inner,)) if node.type == "nullable_type" else inner
        word = ".".join(self.word(one) for one in listed if one.type == "identifier")
        self.types.add(word)
        named = self.qualified(word, line(node))
        given = parts(listed[-1]) if listed[-1].type == "type_arguments" else []
        return (
            form.Index(named, form.Items(tuple(self.kind(one) or UNKNOWN for one in given)), line(node))
            if given
            else named
        )

    def typed(self, node: "Node | None") -> form.Expr | None:
        """The type after its colon."""
        return self.kind(after(node, ":")) if node else None

    def resolve(self, name: str, at: int, how: str = HAS) -> form.Expr:
        if name in _WORDS or self.is_local(name):
            return _WORDS.get(name) or form.Name(name)
        own = next((one for one in reversed(self.classes) if name in one.fields), None)
        if own is None and name[:1].isupper() and not (name.isupper() and self.classes and how == HAS and name[1:]):
            self.types.add(name)
            return form.Name(name)
        if own and not self.receivers:
            return form.Attr(form.Name(own.name) if own.fields[name] else THIS, name, at)
        return form.Attr(self._holder(OWN if own else how, name, own), name, at)

    def _holder(self, how: str, name: str, own: Enclosing | None = None) -> form.Expr:
        """Its arguments say how it is spelt, where it stands, and in which class or instance."""
        cls = own or (self.classes[-1] if self.classes else None)
        is_static = own.fields[name] if own else not self.is_local("this")
        subject = UNKNOWN if cls is None else form.Name(cls.name) if is_static else THIS
        return form.Op(
            f"{how} {name}", (form.Name(RECEIVER) if self.receivers else subject, form.TypeName(UNKNOWN), subject)
        )

    def _this(self, node: "Node") -> form.Expr:
        label = self.word(node).partition("@")[2]
        is_own = any(one.name == label for one in self.classes) or not self.receivers
        return THIS if is_own and self.is_local("this") else self._holder(HAS, "")

    def _navigation(self, node: "Node") -> form.Expr:
        subject, name, at = node.children[0], self.word(node.children[-1]), line(node.children[-1])
        if any(one.type == "::" for one in node.children):
            if name == "class":
                return form.TypeName(self.qualified(self.word(subject), at))
            self.mention(name)
            return form.Op("::", (self.expr(subject) if subject.is_named else self._this(subject), form.Text(name, at)))
        holder = self.expr(subject)
        return holder if isinstance(holder, form.TypeName) and name == "java" else form.Attr(holder, name, at)

    def arguments(self, node: "Node | None") -> Iterator[form.Arg]:
        for one in parts(node):
            listed = parts(one)
            name = self.word(listed[0]) if len(listed) > 1 and listed[0].type == "identifier" else ""
            if listed:
                is_spread = listed[-1].type == "spread_expression"
                value = self.inner(listed[-1]) if is_spread else self.expr(listed[-1])
                yield form.Arg(form.SPREAD if is_spread else name, value, line(one))

    def _call(self, node: "Node") -> form.Expr:
        """A lambda after the brackets is one more argument, though the grammar makes it a call of its own."""
        callee, *rest = parts(node)
        if callee.type == "call_expression" and rest[0].type == "annotated_lambda":
            callee, *before = parts(callee)
            rest = before + rest
        is_bare, args = callee.type == "identifier", list[form.Arg]()
        target = self.resolve(self.word(callee), line(callee), CALLS) if is_bare else self.expr(callee)
        at = getattr(target, "line", 0) or line(node)
        if words := re.findall(
            r"[\w.*]+|[<>]", self.source[callee.end_byte : rest[0].start_byte].decode(errors="replace")
        ):
            args.append(
                form.Arg(
                    TYPES,
                    form.Items(tuple(map(form.TypeName, self._spelt_types(words[1:] * (words[0] == "<"), at)))),
                    at,
                )
            )
        for one in rest:
            if one.type == "type_arguments":
                args.append(
                    form.Arg(TYPES, form.Items(tuple(form.TypeName(self.kind(k) or UNKNOWN) for k in parts(one))), at)
                )
            else:
                args += (
                    self.arguments(one)
                    if one.type == "value_arguments"
                    else [form.Arg("", self.expr(parts(one)[-1]), at)]
                )
        return self.call(target, args, at)

    def _infix(self, node: "Node") -> form.Expr:
        left, word, right = parts(node)[:3]
        callee = form.Attr(self.expr(left), self.word(word), line(word))
        return self.call(callee, [form.Arg("", self.expr(right), line(right))], line(word))

    def binding(self, node: "Node") -> form.Expr:
        if node.type == "multi_variable_declaration":
            return form.Items(tuple(map(self.binding, parts(node))))
        name = self.word(child(node, "identifier"))
        self.locals.update([name] if self.nesting else ())
        return form.Name(name)

    def _lambda(self, node: "Node") -> form.Expr:
        stated, at, outer = child(node, "lambda_parameters"), line(node), self.is_local("it")
        self.receivers += stated is None
        with self.within_function():
            params, start = [], []
            for one in parts(stated):
                target, held = self.binding(one), self.temporary()
                params.append(form.Param(form.last_name(target) or held.name, line(one), "", self.typed(one)))
                start += [form.Assign(target, held, at)] if isinstance(target, form.Items) else []
            if stated is None:  # one that is called with nothing sees the `it` around it
                self.locals.add("it")
                params.append(form.Param("it", at, default=form.Name("it") if outer else UNKNOWN))
            body = self._returning([one for one in parts(node) if one != stated])
            made = self.function("", node, params, (*start, *body), escapes=True)
        self.receivers -= stated is None
        return made

    def _returning(self, nodes: "Sequence[Node]") -> form.Block:
        """Statements, the last of which is the result."""
        if not nodes or nodes[-1].has_error or (nodes[-1].type not in self.expressions or nodes[-1].type in _JUMPS):
            return self.sequence(nodes)
        start, branching = self.sequence(nodes[:-1]), _BRANCHING.get(nodes[-1].type)
        return (
            *start,
            *(branching(self, nodes[-1], self.result) if branching else [form.Leave("return", self.expr(nodes[-1]))]),
        )

    def result(self, node: "Node | None") -> form.Block:
        return self._returning(parts(node) if node and node.type == "block" else [node] if node else [])

    def _plain(self, node: "Node | None") -> form.Block:
        return self.sequence([node] if node else [])

    def _valued(self, node: "Node") -> form.Expr:
        with self.within_function():
            return form.Call(self.function("", node, (), self.result(node), escapes=True), (), line(node))

    def _if(self, node: "Node", arm: Arm | None = None) -> Iterator[form.Statement]:
        arm = arm or self._plain
        yield form.If(self.field(node, "condition"), arm(after(node, ")")), arm(after(node, "else")))

    def _when(self, node: "Node", arm: Arm | None = None) -> Iterator[form.Statement]:
        stated, at, cases = parts(child(node, "when_subject")), line(node), []
        subject = self.binding(stated[0]) if len(stated) > 1 else self.temporary()
        yield form.Assign(subject, self.expr(stated[-1]) if stated else form.Const(True), at)
        narrowed = self.expr(stated[0]) if len(stated) == 1 and stated[0].type == "identifier" else subject
        for entry in (one for one in parts(node) if one.type == "when_entry"):
            tests = [
                self._narrowing(narrowed, parts(one)[-1]) if one.type == "type_test"
                else form.Op("==", (subject, self.expr(one))) if stated else self.expr(one)
                for one in entry.children_by_field_name("condition")
            ]  # fmt: skip
            cases.append((tests, (arm or self._plain)(after(entry, "->"))))
        yield from self.switch(None, cases, at)

    def _narrowing(self, value: form.Expr, kind: "Node") -> form.Expr:
        """After `x is Order`, a variable has that type."""
        narrowed = (
            form.Assign(value, cast(value, self.kind(kind)), line(kind)) if isinstance(value, form.Name) else value
        )
        return form.Op("instanceof", (narrowed,))

    def _try(self, node: "Node", arm: Arm | None = None) -> Iterator[form.Statement]:
        catches = [one for one in parts(node) if one.type == "catch_block"]
        self.locals.update(self.word(child(one, "identifier")) for one in catches)
        body, *handlers = ((arm or self._plain)(child(one, "block")) for one in (node, *catches))
        yield form.Try(body, tuple(handlers))
        yield from self.block(child(node, "finally_block"))

    def _for(self, node: "Node") -> Iterator[form.Statement]:
        over, target = self.expr(after(node, "in")), after(node, "(")
        yield form.Loop(self.binding(target) if target else None, over, self._plain(after(node, ")")), line(node))

    def _while(self, node: "Node") -> Iterator[form.Statement]:
        body = self._plain(after(node, "do") or after(node, ")"))
        yield form.Loop(None, self.field(node, "condition"), body, line(node))

    def _jump(self, node: "Node") -> Iterator[form.Statement]:
        given = [one for one in parts(node) if one != node.child_by_field_name("label")]
        yield form.Leave(
            "raise" if node.type == "throw_expression" else "return", self.expr(given[-1]) if given else None
        )

    def _assignment(self, node: "Node") -> Iterator[form.Statement]:
        target, value, op = self.field(node, "left"), self.field(node, "right"), self.named(node, "operator")
        yield self.assign(target, value, line(node), op)

    def _unary(self, node: "Node") -> form.Expr:
        op, value = self.named(node, "operator"), self.field(node, "argument")
        if op in ("++", "--"):
            return self.assign(value, operation("+", value, form.Const(1)), line(node))
        return value if op == "!!" else form.Op("not" if op == "!" else "sign", (value,))

    def _valueless(self, node: "Node") -> form.Expr:
        label = node.child_by_field_name("label")
        given = tuple(self.expr(one) for one in parts(node) if one != label)
        return form.Op("none" if node.type in _JUMPS else "?", given)

    def _index(self, node: "Node") -> form.Expr:
        holder, *keys = map(self.expr, parts(node))
        return form.Index(holder, keys[0] if len(keys) == 1 else form.Op("?", tuple(keys)), line(node))

    def _marked(self, node: "Node") -> form.Expr:
        return self.expr(node.children[-1])

    def _in(self, node: "Node") -> form.Expr:
        test = form.Op("in", (self.inner(node), self.field(node, "right")))
        return form.Op("not", (test,)) if any(one.type == "!in" for one in node.children) else test

    def _string(self, node: "Node") -> form.Expr:
        """The grammar only finds `$name` in a string of several lines."""
        is_flat, found = node.type == "string_literal", list[form.Expr]()
        start, row = node.start_byte + (1 if is_flat else 3), line(node)
        holes = [one for one in node.named_children if one.type == "interpolation"]
        for hole in (*holes, None):
            spelt = self.source[start : hole.start_byte if hole else node.end_byte - (1 if is_flat else 3)]
            for position, piece in enumerate(re.split(r"(?<!\\)\$([A-Za-z_]\w*)", spelt.decode(errors="replace"))):
                found += (
                    [
                        self.resolve(piece, row)
                        if position % 2
                        else form.Text(unescaped(piece) if is_flat else piece, row, is_flat)
                    ]
                    if piece
                    else []
                )
            if hole:
                found.append(self.inner(hole))
                start, row = hole.end_byte, hole.end_point[0] + 1
        is_plain = len(found) == 1 and isinstance(found[0], form.Text)
        return found[0] if is_plain else form.Template(tuple(found)) if found else form.Text("", row)

    statements = {  # noqa: RUF012
        "block": Lowering.block, "if_expression": _if, "when_expression": _when, "try_expression": _try,
        "for_statement": _for, "while_statement": _while, "do_while_statement": _while, "assignment": _assignment,
        "return_expression": _jump, "throw_expression": _jump,
    }  # fmt: skip
    expressions = {  # noqa: RUF012
        **dict.fromkeys(("if_expression", "when_expression", "try_expression"), _valued),
        **dict.fromkeys(("string_literal", "multiline_string_literal"), _string),
        **dict.fromkeys(("navigation_expression", "callable_reference"), _navigation),
        **dict.fromkeys(("range_expression", "range_test", "return_expression", "throw_expression"), _valueless),
        "annotated_expression": _marked, "labeled_expression": _marked, "call_expression": _call,
        "identifier": lambda self, node: self.resolve(self.word(node), line(node)), "in_expression": _in,
        "this_expression": _this, "super_expression": lambda *_: SUPER, "lambda_literal": _lambda,
        "binary_expression": Lowering.binary, "unary_expression": _unary, "infix_expression": _infix,
        "parenthesized_expression": Lowering.inner, "number_literal": Lowering.number,
        "collection_literal": Lowering.items,
        "index_expression": _index,
        "as_expression": lambda self, node: cast(self.inner(node), self.kind(node.children[-1])),
        "is_expression": lambda self, node: self._narrowing(self.inner(node), node.children[-1]),
    }  # fmt: skip


_JUMPS = ("return_expression", "throw_expression")
_BRANCHING = {
    "if_expression": CodeLowering._if,
    "when_expression": CodeLowering._when,
    "try_expression": CodeLowering._try,
}
