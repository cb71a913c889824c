"""What lowering a tree-sitter tree is like in any language with braces."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from downwind.model.memo import encode
from downwind.sources.code import form
from downwind.sources.code.evaluation.calls import FUNCTION
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.respelling import Parser, Respelling, parsed

if TYPE_CHECKING:
    from tree_sitter import Node

THIS = form.Name("this")
SUPER = form.Op("super", (THIS, form.Name(FUNCTION)))
#: Anything larger is generated, or is data.
_LARGEST = 1_500_000
DEEPEST = 200
MOST_ITEMS = 1000
LEAVES = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_OPERATORS = {"&&": "and", "||": "or", "??": "or", "?:": "or", "===": "==", "*": "times", "|": "bits"}
_ESCAPE = re.compile(r"\\(?:\n|u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "s": " ", "\n": ""}
# An index of one of these names walks a list.
_COUNTERS = frozenset(form.Name(name) for name in ("i", "j", "idx", "index"))


@dataclass(slots=True)
class Enclosing:
    """A class whose body is being lowered. For each of its fields and methods, whether that is static."""

    name: str
    fields: dict[str, bool] = field(default_factory=dict)
    methods: dict[str, bool] = field(default_factory=dict)
    inherits: bool = False


class TooDeep(Exception):
    pass


def line(node: "Node") -> int:
    return node.start_point[0] + 1


def parts(node: "Node | None") -> "list[Node]":
    return [child for child in node.named_children if not child.is_extra] if node else []


def unescaped(spelt: str) -> str:
    def one(match: re.Match[str]) -> str:
        code = match[0][1:]
        return chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(one, spelt) if "\\" in spelt else spelt


class Lowering:
    statements: ClassVar[Mapping[str, Callable[[Any, "Node"], Iterable[form.Statement]]]]
    expressions: ClassVar[Mapping[str, Callable[[Any, "Node"], form.Expr]]]

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.stars: list[str] = []
        self.lost: list[tuple[int, str]] = []
        self.mentions: set[str] = set()
        self.defines: set[str] = set()
        #: The names that imports go by here, with their own.
        self.aliases: dict[str, str] = {}
        #: Of the function in hand: what it calls, the attributes and outer variables that it sets, and its variables.
        self.calls: set[str] = set()
        self.sets: set[str] = set()
        self.shares: set[str] = set()
        self.locals: set[str] = set()
        self.types: set[str] = set()
        self.enclosing: list[set[str]] = []
        self.receiver: form.Expr = THIS
        self.depth = self.nesting = self._temporaries = 0

    def module(self, root: "Node") -> form.Block:
        return self.block(root)

    def word(self, node: "Node | None") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def named(self, node: "Node", field: str = "name") -> str:
        return self.word(node.child_by_field_name(field))

    def is_local(self, name: str) -> bool:
        return name in self.locals or any(name in names for names in self.enclosing)

    def qualified(self, word: str, at: int) -> form.Expr:
        """`a.b.Outer.Inner`"""
        steps = "".join(word.split()).split(".")
        first = next((position for position, step in enumerate(steps) if step[:1].isupper()), len(steps) - 1)
        found: form.Expr = form.Import(".".join(steps[:first]), steps[first]) if first else form.Name(steps[0])
        for step in steps[first + 1 :]:
            found = form.Attr(found, step, at)
        return found

    def temporary(self) -> form.Name:
        self._temporaries += 1
        return form.Name(f"<{self._temporaries}>")

    def block(self, node: "Node | None") -> form.Block:
        return self.sequence(node.named_children) if node else ()

    def body(self, node: "Node", field: str = "body") -> form.Block:
        """A block, or one statement."""
        child = node.child_by_field_name(field)
        return self.sequence([child]) if child else ()

    def sequence(self, nodes: "Sequence[Node]") -> form.Block:
        found: list[form.Statement] = []
        depth = self.depth
        for node in nodes:
            self.depth, known = depth + 1, len(self.lost)
            try:
                if self.depth > DEEPEST:
                    raise TooDeep
                if act := self.statements.get(node.type):
                    found += act(self, node)
                elif node.type in self.expressions:
                    found.append(self.expr(node))
                # What parsed around an error is kept, and the innermost statement answers for it.
                if node.has_error and len(self.lost) == known and (error := _first_error(node)):
                    found.append(self.lose(error, "a syntax error"))
            except TooDeep:
                found.append(self.lose(node, "too many levels of nesting"))
        self.depth = depth
        return tuple(found)

    def lose(self, node: "Node", why: str) -> form.Lost:
        self.lost.append((line(node), f"this statement is not read, because it has {why}"))
        return form.Lost(line(node))

    def expr(self, node: "Node | None") -> form.Expr:
        act = self.expressions.get(node.type) if node else None
        if act is None:
            return UNKNOWN
        self.depth += 1
        if self.depth > DEEPEST:
            raise TooDeep
        result = act(self, node)  # type: ignore[arg-type]
        self.depth -= 1
        return result

    def field(self, node: "Node", name: str) -> form.Expr:
        return self.expr(node.child_by_field_name(name))

    def optional(self, node: "Node", name: str) -> form.Expr | None:
        child = node.child_by_field_name(name)
        return self.expr(child) if child else None

    def name(self, node: "Node") -> form.Expr:
        return form.Name(self.source[node.start_byte : node.end_byte].decode(errors="replace"))

    def inner(self, node: "Node") -> form.Expr:
        """What brackets or a keyword hold."""
        return self.expr(next((child for child in node.named_children if not child.is_extra), None))

    def number(self, node: "Node") -> form.Expr:
        spelt = self.word(node).replace("_", "").rstrip("lLn")
        if spelt.isdecimal() and len(spelt) < 19:
            return form.Const(int(spelt))
        return form.Const(float(spelt)) if re.fullmatch(r"\d+\.\d+", spelt) else UNKNOWN

    def items(self, node: "Node") -> form.Expr:
        listed = parts(node)
        rest = (form.Op(form.SPREAD, (UNKNOWN,)),) * (len(listed) > MOST_ITEMS)
        return form.Items((*map(self.expr, listed[:MOST_ITEMS]), *rest))

    def binary(self, node: "Node") -> form.Expr:
        """A long chain of `+` leans to the left, and is walked without recursion."""
        steps = []
        while node.type == "binary_expression" and (left := node.child_by_field_name("left")):
            operator = node.child_by_field_name("operator")
            steps.append((operator.type if operator else "?", node.child_by_field_name("right")))
            node = left
        result = self.expr(node)
        for count, (op, right) in enumerate(reversed(steps)):
            other = self.expr(right)
            if op == "+" and isinstance(result, form.Template):
                result = form.Template((*result.parts, other))
            elif op == "+" and (isinstance(result, form.Text) or isinstance(other, form.Text)):
                result = form.Template((result, other))
            elif count > DEEPEST:
                raise TooDeep
            else:
                result = operation(op, result, other)
        return result

    def choice(self, node: "Node") -> form.Expr:
        return form.Choose(*(self.field(node, name) for name in ("condition", "consequence", "alternative")))

    def subscript(self, node: "Node", holder: str) -> form.Expr:
        of, key = self.field(node, holder), self.field(node, "index")
        is_counter = type(key) is form.Name and key in _COUNTERS
        return form.Op("each", (of,)) if is_counter else form.Index(of, key, line(node))

    def call(self, callee: form.Expr, args: Iterable[form.Arg], at: int) -> form.Call:
        self.mention(form.last_name(callee))
        return form.Call(callee, tuple(args), at)

    def mention(self, word: str) -> None:
        if word:
            words = (word, self.aliases.get(word, word))
            self.calls.update(words)
            self.mentions.update(words)

    def rename(self, name: str, other: str) -> None:
        """Other files may call `name` by `other`."""
        if name != other and name.isidentifier() and other.isidentifier():
            self.defines.add(f"{name}{form.ALSO}{other}")

    def declare(self, name: str, value: form.Expr | None, at: int, kind: form.Expr | None = None) -> form.Assign:
        if self.nesting:
            self.locals.add(name)
        return form.Assign(form.Name(name), value, at, kind)

    def assign(self, target: form.Expr, value: form.Expr, at: int, op: str = "=") -> form.Assign:
        if isinstance(target, form.Name) and target.name not in self.locals:
            self.shares.add(target.name)
        elif isinstance(target, form.Attr) and target.of == self.receiver:
            self.sets.add(target.name)
        return form.Assign(target, value if op == "=" else operation(op[:-1], target, value), at)

    @contextmanager
    def within_function(self) -> Iterator[None]:
        """What an inner function calls, the outer one calls too."""
        outer = self.calls, self.sets, self.shares, self.locals
        self.calls, self.sets, self.shares, self.locals = set(), set(), set(), set()
        self.enclosing.append(outer[3])
        self.types = self.types if self.nesting else set()
        self.nesting += 1
        try:
            yield
        finally:
            self.nesting -= 1
            self.shares -= self.enclosing.pop()
            for mine, theirs in zip((self.calls, self.sets, self.shares), outer, strict=False):
                theirs |= mine
            self.calls, self.sets, self.shares, self.locals = outer

    def function(
        self, name: str, node: "Node", params: Sequence[form.Param], body: form.Block | None, **more: Any
    ) -> form.Function:
        """Call it `within_function`. Only one with no `body` is abstract."""
        calls, sets, shares = (tuple(sorted(names)) for names in (self.calls, self.sets, self.shares))
        block = () if body is None else body or (UNKNOWN,)
        last = node.end_point[0] + 1
        return form.Function(
            name,
            tuple(params),
            block,
            line(node),
            last,
            calls=calls,
            sets=sets,
            shares=shares,
            types=tuple(sorted(self.types)),
            **more,
        )

    def switch(
        self, subject: form.Expr | None, cases: Sequence[tuple[Sequence[form.Expr], form.Block]], at: int
    ) -> Iterator[form.Statement]:
        """A case without labels is the default. With no `subject`, the labels are conditions."""
        held = self.temporary()
        if subject is not None:
            yield form.Assign(held, subject, at)
        chain = next((_unbroken(body) for labels, body in cases if not labels), ())
        listed = [case for case in cases if case[0]]
        if len(listed) > DEEPEST // 2:
            listed, chain = [], (form.Try(chain, tuple(_unbroken(body) for _, body in listed)),)
        for labels, body in reversed(listed):
            tests = tuple(label if subject is None else form.Op("==", (held, label)) for label in labels)
            chain = (form.If(tests[0] if len(tests) == 1 else form.Op("or", tests), _unbroken(body), chain),)
        yield from chain

    def conditional(self, node: "Node") -> Iterator[form.Statement]:
        yield form.If(self.field(node, "condition"), self.body(node, "consequence"), self.body(node, "alternative"))

    def repeat(self, node: "Node") -> Iterator[form.Statement]:
        for name in ("initializer", "init"):
            yield from self.sequence(node.children_by_field_name(name))
        yield form.Loop(None, self.field(node, "condition"), self.body(node), line(node))

    def attempt(self, node: "Node") -> Iterator[form.Statement]:
        yield from self.block(node.child_by_field_name("resources"))
        body = self.body(node)
        clauses = parts(node)
        yield form.Try(body, tuple(self.body(one) for one in clauses if one.type == "catch_clause"))
        for one in clauses:
            yield from self.block(one) if one.type == "finally_clause" else ()

    def leave(self, node: "Node") -> Iterator[form.Statement]:
        how = {"return_statement": "return", "throw_statement": "raise"}.get(node.type, "loop")
        inner = parts(node) if how != "loop" else ()
        yield form.Leave(how, self.expr(inner[0]) if inner else None if node.type != "break_statement" else UNKNOWN)

    def step(self, node: "Node") -> form.Expr:
        """`x++`"""
        target = self.inner(node)
        return self.assign(target, form.Op("+", (target, form.Const(1))), line(node))

    def expression_statement(self, node: "Node") -> Iterator[form.Statement]:
        yield self.inner(node)


def cast(value: form.Expr, kind: form.Expr | None) -> form.Expr:
    return form.Op("cast", (value, form.TypeName(kind))) if kind else value


def operation(op: str, left: form.Expr, right: form.Expr) -> form.Expr:
    if op in ("!=", "!=="):
        return form.Op("not", (form.Op("==", (left, right)),))
    return form.Op(_OPERATORS.get(op, op), (left, right))


def _unbroken(body: form.Block) -> form.Block:
    """A `break` in a case leaves only the switch."""
    kept: list[form.Statement] = []
    for position, node in enumerate(body):
        if node == form.Leave("loop", UNKNOWN):
            break
        if isinstance(node, form.If) and not node.otherwise and node.then[-1:] == (form.Leave("loop", UNKNOWN),):
            return (*kept, form.If(node.test, node.then[:-1], _unbroken(body[position + 1 :])))
        if isinstance(node, form.If):
            node = form.If(node.test, _unbroken(node.then), _unbroken(node.otherwise))
        kept.append(node)
    return tuple(kept)


def _first_error(node: "Node") -> "Node | None":
    """None where the parser only missed a terminator that the language does not need, or tripped on text in markup."""
    for child in node.children if node.type != "ERROR" else ():
        is_prose = child.type == "ERROR" and node.type == "jsx_element" and b"{" not in (child.text or b"")
        if child.has_error and not is_prose and (found := _first_error(child)):
            return found
    return node if node.type == "ERROR" or node.is_missing else None


def outline(
    text: str, parser: Parser, make: Callable[[bytes], Lowering], respellings: Sequence[Respelling]
) -> form.Outline:
    if len(text) > _LARGEST:
        return unread("the file is not read, because it is too large to be written by hand")
    source = text.encode(errors="replace")
    root, lowering = parsed(parser, source, respellings), make(source)
    body = lowering.module(root)
    if root.has_error and not lowering.lost and (error := _first_error(root)):
        lowering.lose(error, "a syntax error")
    module = form.Module(body, tuple(lowering.stars), tuple(sorted(lowering.calls)))
    mentions, defines = (" ".join(sorted(words)) for words in (lowering.mentions, lowering.defines))
    return form.Outline(encode(module), mentions, sorted(set(lowering.lost)), defines)


def unread(why: str = "") -> form.Outline:
    return form.Outline(encode(form.Module(())), "", [(1, why)] if why else [])
