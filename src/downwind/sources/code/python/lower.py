"""Lowers a tree-sitter tree of Python to the common form."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.python import declarations

if TYPE_CHECKING:
    from tree_sitter import Node

#: Stands where a statement with a syntax error was.
LOST = "__downwind_lost__"
_UNKNOWN = form.Op("?")
_DEEPEST = 200
_MOST_ITEMS = 1000
_GETTERS = frozenset({"property", "cached_property", "hybrid_property", "computed_field", "classproperty"})
_NEGATED = {"!=": "==", "is not": "==", "not in": "in"}
_ESCAPE = re.compile(r"\\(?:\n|[\\'\"nrt]|x[0-9a-fA-F]{2}|u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})")


class _TooDeep(Exception):
    pass


def _line(node: "Node") -> int:
    return node.start_point[0] + 1


def _parts(node: "Node") -> "list[Node]":
    return [child for child in node.named_children if not child.is_extra]


def _chain(arms: "list[Node]") -> "list[Node]":
    """Each arm is lowered inside the one before it."""
    if len(arms) > _DEEPEST:
        raise _TooDeep
    return arms


class Lowering:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.stars: list[str] = []
        self.lost: list[tuple[int, str]] = []
        self.mentions: set[str] = set()
        self.defines: set[str] = set()
        #: Of the function in hand: what it calls, the attributes that it sets, and its global variables.
        self.calls: set[str] = set()
        self.sets: set[str] = set()
        self.shares: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.depth = 0

    def word(self, node: "Node | None") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def block(self, node: "Node | None") -> form.Block:
        found: list[form.Statement] = []
        for child in node.named_children if node else ():
            depth, self.depth = self.depth, self.depth + 1
            try:
                if child.type == "ERROR" or (child.has_error and child.type not in _COMPOUND):
                    found.append(self.lose(child, "a syntax error"))
                elif act := _STATEMENTS.get(child.type):
                    found += act(self, child)
                elif child.type in _EXPRESSIONS:
                    found.append(self.expr(child))
            except _TooDeep:
                found.append(self.lose(child, "too many levels of nesting"))
            self.depth = depth
        return tuple(found)

    def lose(self, node: "Node", why: str) -> form.Lost:
        self.lost.append((_line(node), f"this statement is not read, because it has {why}"))
        return form.Lost(_line(node))

    def field(self, node: "Node", name: str) -> form.Expr:
        child = node.child_by_field_name(name)
        return self.expr(child) if child else _UNKNOWN

    def optional(self, node: "Node", name: str) -> form.Expr | None:
        child = node.child_by_field_name(name)
        return self.expr(child) if child else None

    def expr(self, node: "Node") -> form.Expr:
        kind = node.type
        if kind == "identifier":
            return form.Name(self.source[node.start_byte : node.end_byte].decode(errors="replace"))
        act = _EXPRESSIONS.get(kind)
        if act is None:
            return _UNKNOWN
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _TooDeep
        result = act(self, node)
        self.depth -= 1
        return result

    def _expressions(self, node: "Node") -> Iterator[form.Statement]:
        for child in node.named_children:
            if child.type == "identifier" and self.word(child) == LOST:
                yield self.lose(child, "a syntax error")
            elif child.type not in ("string", "ellipsis", "comment"):
                yield self.expr(child)

    def _import(self, node: "Node") -> Iterator[form.Statement]:
        source = node.child_by_field_name("module_name")
        module = "".join(self.word(source).split())
        if any(child.type == "wildcard_import" for child in node.children):
            self.stars.append(module)
        for child in node.children_by_field_name("name"):
            name = self.word(child.child_by_field_name("name") or child)
            alias = self.word(child.child_by_field_name("alias"))
            if source:
                self.aliases[alias] = name
                yield form.Assign(form.Name(alias or name), form.Import(module, name), _line(child))
            else:
                name = name if alias else name.partition(".")[0]
                yield form.Assign(form.Name(alias or name), form.Import(name), _line(child))

    def _if(self, node: "Node") -> Iterator[form.Statement]:
        otherwise: form.Block = ()
        for other in reversed(_chain(node.children_by_field_name("alternative"))):
            if other.type == "else_clause":
                otherwise = self.block(other.child_by_field_name("body"))
            else:
                then = self.block(other.child_by_field_name("consequence"))
                otherwise = (form.If(self.field(other, "condition"), then, otherwise),)
        yield form.If(self.field(node, "condition"), self.block(node.child_by_field_name("consequence")), otherwise)

    def _loop(self, node: "Node") -> Iterator[form.Statement]:
        over = self.field(node, "right" if node.type == "for_statement" else "condition")
        yield form.Loop(self.optional(node, "left"), over, self.block(node.child_by_field_name("body")), _line(node))
        if other := node.child_by_field_name("alternative"):
            yield form.If(_UNKNOWN, self.block(other.child_by_field_name("body")))

    def _try(self, node: "Node") -> Iterator[form.Statement]:
        body = self.block(node.child_by_field_name("body"))
        handlers: list[form.Block] = []
        last: form.Block = ()
        for clause in node.named_children:
            if clause.type.endswith("_clause"):
                block = self.block(next((child for child in clause.children if child.type == "block"), None))
                if clause.type == "else_clause":
                    body += block
                elif clause.type == "finally_clause":
                    last = block
                # The fallback for a missing library says nothing about the library.
                elif b"ImportError" not in self.source[clause.start_byte : clause.start_byte + 40]:
                    handlers.append(block)
        yield form.Try(body, tuple(handlers))
        yield from last

    def _with(self, node: "Node") -> Iterator[form.Statement]:
        for clause in node.named_children:
            for item in _parts(clause) if clause.type == "with_clause" else ():
                value = item.child_by_field_name("value") or item
                for one in _parts(value) if value.type in ("tuple", "parenthesized_expression") else (value,):
                    alias = one.child_by_field_name("alias") if one.type == "as_pattern" else None
                    if alias:
                        target = self.expr(alias.named_children[0]) if alias.named_children else _UNKNOWN
                        yield form.Assign(target, self.expr(one.named_children[0]), _line(one))
                    else:
                        yield self.expr(one)
        yield from self.block(node.child_by_field_name("body"))

    def _match(self, node: "Node") -> Iterator[form.Statement]:
        subject, body = form.Name(f"<match {_line(node)}>"), node.child_by_field_name("body")
        yield form.Assign(subject, self.field(node, "subject"), _line(node))
        otherwise: form.Block = ()
        for case in reversed(_chain([one for one in _parts(body) if one.type == "case_clause"]) if body else []):
            binds: list[form.Statement] = []
            tests = [self._pattern(one, subject, binds) for one in case.named_children if one.type == "case_pattern"]
            test = tests[0] if len(tests) == 1 and not case.child_by_field_name("guard") else _UNKNOWN
            otherwise = (form.If(test, (*binds, *self.block(case.child_by_field_name("consequence"))), otherwise),)
        yield from otherwise

    def _pattern(self, node: "Node", subject: form.Expr, binds: list[form.Statement]) -> form.Expr:
        """The test that a pattern makes. What it captures is added to `binds`."""
        parts = _parts(node)
        if node.type == "case_pattern" and len(parts) == 1:
            return self._pattern(parts[0], subject, binds)
        if node.type == "union_pattern":
            return form.Op("or", tuple(self._pattern(part, subject, binds) for part in parts))
        if node.type == "dict_pattern":
            keys, values = node.children_by_field_name("key"), node.children_by_field_name("value")
            tests = []
            for key, value in zip(keys, values, strict=False):
                item = form.Call(form.Attr(subject, "get", _line(key)), (form.Arg("", self.expr(key), 0),), _line(key))
                tests.append(self._pattern(value, item, binds))
            return form.Op("and", (*tests, _UNKNOWN))
        if node.type == "dotted_name":
            if len(parts) == 1:
                binds.append(form.Assign(form.Name(self.word(parts[0])), subject, _line(node)))
                return _UNKNOWN
            return form.Op("==", (subject, self._dotted(node)))
        return form.Op("==", (subject, self.expr(node))) if node.type == "string" else _UNKNOWN

    def _dotted(self, node: "Node") -> form.Expr:
        first, *rest = _parts(node)
        value: form.Expr = form.Name(self.word(first))
        for part in rest:
            value = form.Attr(value, self.word(part), _line(node))
        return value

    def _leave(self, node: "Node") -> Iterator[form.Statement]:
        parts = _parts(node)
        how = {"return_statement": "return", "raise_statement": "raise"}.get(node.type, "loop")
        yield form.Leave(how, self.expr(parts[0]) if parts else None)

    def _delete(self, node: "Node") -> Iterator[form.Statement]:
        for target in map(self.expr, _parts(node)):
            yield from map(form.Delete, target.items if isinstance(target, form.Items) else (target,))

    def _global(self, node: "Node") -> Iterator[form.Statement]:
        self.shares.update(map(self.word, _parts(node)))
        yield from ()

    def _definition(self, node: "Node") -> Iterator[form.Statement]:
        decorators: tuple[form.Expr, ...] = ()
        if node.type == "decorated_definition":
            outer, self.calls = self.calls, set()
            marks = (child for child in node.named_children if child.type == "decorator")
            decorators = tuple(self.expr(mark.named_children[0]) for mark in marks if mark.named_children)
            self.calls = outer
            node = node.child_by_field_name("definition") or node
        name = self.word(node.child_by_field_name("name"))
        if node.type == "class_definition":
            bases = self._arguments(node.child_by_field_name("superclasses"))
            self.mentions.update(self.aliases.get(word, word) for base in bases if (word := form.last_name(base.value)))
            outer, self.calls = self.calls, set()
            body = self.block(node.child_by_field_name("body"))
            self.calls = outer
            made = form.Class(name, bases, body, _line(node), decorators)
            self.defines.update(declarations.of_class(made))
            yield made
        elif node.type == "function_definition":
            words = {form.last_name(one) for one in decorators}
            if "user_loader" in words:
                self.defines.add(declarations.USER_LOADER)
            if words.isdisjoint(("setter", "deleter", "overload", "expression")):
                yield self._function(node, name, decorators, words)

    def _function(self, node: "Node", name: str, decorators: tuple[form.Expr, ...], words: set[str]) -> form.Function:
        outer = self.calls, self.sets, self.shares
        self.calls, self.sets, self.shares = set(), set(), set()
        try:
            listed, inner = node.child_by_field_name("parameters"), node.child_by_field_name("body")
            params = tuple(filter(None, map(self._parameter, _parts(listed)))) if listed else ()
            body = self.block(inner) if name else (form.Leave("return", self.field(node, "body")),)
            calls, sets, shares = (tuple(sorted(names)) for names in (self.calls, self.sets, self.shares))
        finally:
            self.calls, self.sets, self.shares = outer
        if self.depth > 1 or not name:
            self.calls.update(calls)
        return form.Function(
            name, params, body, _line(node), node.end_point[0] + 1, self.optional(node, "return_type"), decorators,
            "" if "staticmethod" in words else "class" if "classmethod" in words else "instance",
            not words.isdisjoint(_GETTERS), calls, sets, shares,
            yields_once=any("contextmanager" in word for word in words),
        )  # fmt: skip

    def _parameter(self, node: "Node") -> form.Param | None:
        if node.type.endswith("separator"):
            return None
        named = node if node.type == "identifier" else node.child_by_field_name("name")
        word = self.word(named or (node.named_children[0] if node.type == "typed_parameter" else node))
        name = word.lstrip("*")
        kind = word[: len(word) - len(name)]
        return form.Param(name, _line(node), kind, self.optional(node, "type"), self.optional(node, "value"))

    def _arguments(self, node: "Node | None") -> tuple[form.Arg, ...]:
        if node and node.type == "generator_expression":
            return (form.Arg("", self.expr(node), _line(node)),)
        found = []
        for child in node.named_children if node else ():
            kind = child.type
            if kind == "keyword_argument":
                name = self.word(child.child_by_field_name("name"))
                found.append(form.Arg(name, self.field(child, "value"), _line(child)))
            elif kind in ("list_splat", "dictionary_splat"):
                spread = form.SPREAD if kind == "list_splat" else form.SPREAD_NAMED
                found.append(form.Arg(spread, self._inner(child), 0))
            elif not child.is_extra:
                found.append(form.Arg("", self.expr(child), 0))
        return tuple(found)

    def _call(self, node: "Node") -> form.Expr:
        callee = self.field(node, "function")
        args = self._arguments(node.child_by_field_name("arguments"))
        if isinstance(callee, form.Name | form.Attr):
            name = self.aliases.get(callee.name, callee.name) if isinstance(callee, form.Name) else callee.name
            self.calls.add(name)
            self.mentions.add(name)
            for other in declarations.called_by(name, callee, args) if name in declarations.INDIRECT else ():
                self.calls.add(self.aliases.get(other, other))
                self.mentions.add(self.aliases.get(other, other))
            if args and (args[-1].name or name in declarations.NAMING):
                self.defines.update(declarations.of_call(name, args))
        line = callee.line if isinstance(callee, form.Attr) else _line(node)
        return form.Call(callee, args, line)

    def _attribute(self, node: "Node") -> form.Expr:
        name = node.child_by_field_name("attribute") or node
        return form.Attr(self.field(node, "object"), self.word(name), _line(name))

    def _subscript(self, node: "Node") -> form.Expr:
        keys = node.children_by_field_name("subscript")
        key = self.expr(keys[0]) if len(keys) == 1 else form.Items(tuple(map(self.expr, keys)))
        return form.Index(self.field(node, "value"), key, _line(keys[0] if keys else node))

    def _generic(self, node: "Node") -> form.Expr:
        base, arguments = _parts(node)[0], _parts(node)[-1]
        keys = tuple(map(self.expr, _parts(arguments)))
        return form.Index(self.expr(base), keys[0] if len(keys) == 1 else form.Items(keys), _line(node))

    def _assignment(self, node: "Node") -> form.Expr:
        walrus = node.type == "named_expression"
        target = self.field(node, "name" if walrus else "left")
        value = self.optional(node, "value" if walrus else "right")
        if node.type == "augmented_assignment":
            value = form.Op(self.word(node.child_by_field_name("operator"))[:-1], (target, value or _UNKNOWN))
        if isinstance(target, form.Attr) and target.of == form.Name("self"):
            self.sets.add(target.name)
        elif isinstance(target, form.Attr):
            self.defines.add(declarations.SET + target.name)
        return form.Assign(target, value, _line(node), self.optional(node, "type"))

    def _string(self, node: "Node") -> form.Expr:
        if node.type == "concatenated_string":
            return form.Template(tuple(map(self.expr, _parts(node))))
        children = node.children
        prefix = self.word(children[0]).lower() if children else ""
        parts: list[form.Expr] = []
        for child in children[1:-1]:
            if child.type == "interpolation":
                parts.append(self.field(child, "expression"))
            elif child.type == "string_content":
                text = self.word(child)
                text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
                if "\\" in text and "r" not in prefix:
                    lines = enumerate(text.splitlines(keepends=True), _line(child))
                    parts += [form.Text(_ESCAPE.sub(_unescape, one), line, True) for line, one in lines]
                else:
                    parts.append(form.Text(text, _line(child)))
        if len(parts) == 1 and isinstance(parts[0], form.Text):
            return parts[0]
        return form.Template(tuple(parts)) if parts else form.Text("", _line(node))

    def _number(self, node: "Node") -> form.Expr:
        try:
            word = self.word(node)
            return form.Const(float(word) if node.type == "float" else int(word, 0)) if len(word) < 16 else _UNKNOWN
        except ValueError:
            return _UNKNOWN

    def _items(self, node: "Node") -> form.Expr:
        parts = _parts(node)
        more = (form.Op(form.SPREAD, (_UNKNOWN,)),) if len(parts) > _MOST_ITEMS else ()
        return form.Items((*map(self.expr, parts[:_MOST_ITEMS]), *more))

    def _dictionary(self, node: "Node") -> form.Expr:
        parts = _parts(node)
        entries = [
            form.Entry(self.field(part, "key"), self.field(part, "value"), _line(part))
            if part.type == "pair"
            else form.Entry(None, self._inner(part), _line(part))
            for part in parts[:_MOST_ITEMS]
        ]
        entries += [form.Entry(None, _UNKNOWN, _line(node))] if len(parts) > _MOST_ITEMS else []
        return form.Object(tuple(entries), _line(node))

    def _comprehension(self, node: "Node") -> form.Expr:
        first, *clauses = _parts(node)
        pairs = first.type == "pair"
        element = form.Items((self.field(first, "key"), self.field(first, "value"))) if pairs else self.expr(first)
        body: form.Statement = form.Op("yield", (element,))
        for clause in reversed(clauses):
            if clause.type == "for_in_clause":
                body = form.Loop(self.field(clause, "left"), self.field(clause, "right"), (body,), _line(clause))
            else:
                body = form.If(self._inner(clause), (body,))
        return form.Collect((body,), pairs, _line(node))

    def _inner(self, node: "Node") -> form.Expr:
        parts = _parts(node)
        return self.expr(parts[0]) if parts else _UNKNOWN

    def _operator(self, node: "Node") -> form.Expr:
        op = self.word(node.child_by_field_name("operator")) or ("not" if node.type == "not_operator" else "|")
        args = tuple(map(self.expr, _parts(node)))
        if op in ("and", "or") and isinstance(args[0], form.Op) and args[0].op == op:
            args = (*args[0].args, *args[1:])
        if op == "-" and len(args) == 1 and isinstance(args[0], form.Const) and args[0].value is not None:
            return form.Const(-args[0].value)
        return form.Op("times" if op == form.SPREAD else op, args)

    def _comparison(self, node: "Node") -> form.Expr:
        args = tuple(map(self.expr, _parts(node)))
        op = " ".join(" ".join(map(self.word, node.children_by_field_name("operators"))).split())
        if len(args) != 2:
            return form.Op("compare", args)
        if op in _NEGATED:
            return form.Op("not", (form.Op(_NEGATED[op], args),))
        return form.Op("==" if op == "is" else op, args)

    def _conditional(self, node: "Node") -> form.Expr:
        parts = list(map(self.expr, _parts(node)))
        return form.Choose(parts[1], parts[0], parts[2]) if len(parts) == 3 else _UNKNOWN

    def _yield(self, node: "Node") -> form.Expr:
        value = self._inner(node)
        if any(child.type == "from" for child in node.children):
            each = form.Name("<each>")
            return form.Op("yield", (form.Index(form.Items((form.Op(form.SPREAD, (value,)),)), each, _line(node)),))
        return form.Op("yield", (value,))


def _unescape(match: re.Match[str]) -> str:
    return codecs.decode(match[0], "unicode_escape")


def _each(
    names: str, act: "Callable[[Lowering, Node], form.Expr]"
) -> "dict[str, Callable[[Lowering, Node], form.Expr]]":
    return dict.fromkeys(names.split(), act)


_EXPRESSIONS = {
    **_each("call", Lowering._call),
    **_each("attribute", Lowering._attribute),
    **_each("subscript", Lowering._subscript),
    **_each("generic_type", Lowering._generic),
    **_each("dotted_name", Lowering._dotted),
    **_each("assignment augmented_assignment named_expression", Lowering._assignment),
    **_each("string concatenated_string", Lowering._string),
    **_each("integer float", Lowering._number),
    **_each("list tuple set expression_list pattern_list tuple_pattern list_pattern", Lowering._items),
    **_each("dictionary", Lowering._dictionary),
    **_each("list_comprehension set_comprehension dictionary_comprehension", Lowering._comprehension),
    **_each("generator_expression", Lowering._comprehension),
    **_each("parenthesized_expression await type", Lowering._inner),
    **_each("binary_operator boolean_operator unary_operator not_operator union_type", Lowering._operator),
    **_each("comparison_operator", Lowering._comparison),
    **_each("conditional_expression", Lowering._conditional),
    **_each("yield", Lowering._yield),
    **_each("list_splat", lambda self, node: form.Op(form.SPREAD, (self._inner(node),))),
    **_each("lambda", lambda self, node: self._function(node, "", (), {"staticmethod"})),
    **_each("slice", lambda _self, _node: form.Op(":")),
    **_each("true false", lambda _self, node: form.Const(node.type == "true")),
    **_each("none", lambda _self, _node: form.Const(None)),
}
_COMPOUND: "dict[str, Callable[[Lowering, Node], Iterator[form.Statement]]]" = {
    "if_statement": Lowering._if, "for_statement": Lowering._loop, "while_statement": Lowering._loop,
    "try_statement": Lowering._try, "with_statement": Lowering._with, "match_statement": Lowering._match,
    "function_definition": Lowering._definition, "class_definition": Lowering._definition,
    "decorated_definition": Lowering._definition,
}  # fmt: skip
_STATEMENTS = _COMPOUND | {
    "expression_statement": Lowering._expressions, "import_statement": Lowering._import,
    "import_from_statement": Lowering._import, "return_statement": Lowering._leave, "raise_statement": Lowering._leave,
    "break_statement": Lowering._leave, "continue_statement": Lowering._leave, "delete_statement": Lowering._delete,
    "global_statement": Lowering._global,
}  # fmt: skip
