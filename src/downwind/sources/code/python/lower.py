"""Lowers a tree-sitter tree of Python to the common form."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.python import declarations
from downwind.sources.code.typed import lowering
from downwind.sources.code.typed.lowering import DEEPEST, MOST_ITEMS, TooDeep, line, parts

if TYPE_CHECKING:
    from tree_sitter import Node

#: Stands where a statement with a syntax error was.
LOST = "__downwind_lost__"
_GETTERS = frozenset({"property", "cached_property", "hybrid_property", "computed_field", "classproperty"})
_NEGATED = {"!=": "==", "is not": "==", "not in": "in"}
_ESCAPE = re.compile(r"\\(?:\n|[\\'\"nrt]|x[0-9a-fA-F]{2}|u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})")


def _chain(arms: "list[Node]") -> "list[Node]":
    """Each arm is lowered inside the one before it."""
    if len(arms) > DEEPEST:
        raise TooDeep
    return arms


class Lowering(lowering.Lowering):
    def block(self, node: "Node | None") -> form.Block:
        found: list[form.Statement] = []
        for child in node.named_children if node else ():
            depth, self.depth = self.depth, self.depth + 1
            try:
                if child.type == "ERROR" or (child.has_error and child.type not in _COMPOUND):
                    found.append(self.lose(child, "a syntax error"))
                elif act := self.statements.get(child.type):
                    found += act(self, child)
                elif child.type in self.expressions:
                    found.append(self.expr(child))
            except TooDeep:
                found.append(self.lose(child, "too many levels of nesting"))
            self.depth = depth
        return tuple(found)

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
            alias = self.named(child, "alias")
            if source:
                self.aliases[alias] = name
                yield form.Assign(form.Name(alias or name), form.Import(module, name), line(child))
            else:
                name = name if alias else name.partition(".")[0]
                yield form.Assign(form.Name(alias or name), form.Import(name), line(child))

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
        yield form.Loop(self.optional(node, "left"), over, self.block(node.child_by_field_name("body")), line(node))
        if other := node.child_by_field_name("alternative"):
            yield form.If(UNKNOWN, self.block(other.child_by_field_name("body")))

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
            for item in parts(clause) if clause.type == "with_clause" else ():
                value = item.child_by_field_name("value") or item
                for one in parts(value) if value.type in ("tuple", "parenthesized_expression") else (value,):
                    alias = one.child_by_field_name("alias") if one.type == "as_pattern" else None
                    if alias:
                        target = self.expr(alias.named_children[0]) if alias.named_children else UNKNOWN
                        yield form.Assign(target, self.expr(one.named_children[0]), line(one))
                    else:
                        yield self.expr(one)
        yield from self.block(node.child_by_field_name("body"))

    def _match(self, node: "Node") -> Iterator[form.Statement]:
        subject, body = form.Name(f"<match {line(node)}>"), node.child_by_field_name("body")
        yield form.Assign(subject, self.field(node, "subject"), line(node))
        otherwise: form.Block = ()
        for case in reversed(_chain([one for one in parts(body) if one.type == "case_clause"]) if body else []):
            binds: list[form.Statement] = []
            tests = [self._pattern(one, subject, binds) for one in case.named_children if one.type == "case_pattern"]
            test = tests[0] if len(tests) == 1 and not case.child_by_field_name("guard") else UNKNOWN
            otherwise = (form.If(test, (*binds, *self.block(case.child_by_field_name("consequence"))), otherwise),)
        yield from otherwise

    def _pattern(self, node: "Node", subject: form.Expr, binds: list[form.Statement]) -> form.Expr:
        """The test that a pattern makes. What it captures is added to `binds`."""
        held = parts(node)
        if node.type == "case_pattern" and len(held) == 1:
            return self._pattern(held[0], subject, binds)
        if node.type == "union_pattern":
            return form.Op("or", tuple(self._pattern(part, subject, binds) for part in held))
        if node.type == "dict_pattern":
            keys, values = node.children_by_field_name("key"), node.children_by_field_name("value")
            tests = []
            for key, value in zip(keys, values, strict=False):
                item = form.Call(form.Attr(subject, "get", line(key)), (form.Arg("", self.expr(key), 0),), line(key))
                tests.append(self._pattern(value, item, binds))
            return form.Op("and", (*tests, UNKNOWN))
        if node.type == "dotted_name":
            if len(held) == 1:
                binds.append(form.Assign(form.Name(self.word(held[0])), subject, line(node)))
                return UNKNOWN
            return form.Op("==", (subject, self._dotted(node)))
        return form.Op("==", (subject, self.expr(node))) if node.type == "string" else UNKNOWN

    def _dotted(self, node: "Node") -> form.Expr:
        first, *rest = parts(node)
        value: form.Expr = form.Name(self.word(first))
        for part in rest:
            value = form.Attr(value, self.word(part), line(node))
        return value

    def _leave(self, node: "Node") -> Iterator[form.Statement]:
        held = parts(node)
        how = {"return_statement": "return", "raise_statement": "raise"}.get(node.type, "loop")
        yield form.Leave(how, self.expr(held[0]) if held else None)

    def _delete(self, node: "Node") -> Iterator[form.Statement]:
        for target in map(self.expr, parts(node)):
            yield from map(form.Delete, target.items if isinstance(target, form.Items) else (target,))

    def _global(self, node: "Node") -> Iterator[form.Statement]:
        self.shares.update(map(self.word, parts(node)))
        yield from ()

    def _definition(self, node: "Node") -> Iterator[form.Statement]:
        decorators: tuple[form.Expr, ...] = ()
        if node.type == "decorated_definition":
            outer, self.calls = self.calls, set()
            marks = (child for child in node.named_children if child.type == "decorator")
            decorators = tuple(self.expr(mark.named_children[0]) for mark in marks if mark.named_children)
            self.calls = outer
            node = node.child_by_field_name("definition") or node
        name = self.named(node)
        if node.type == "class_definition":
            bases = self._arguments(node.child_by_field_name("superclasses"))
            self.mentions.update(self.aliases.get(word, word) for base in bases if (word := form.last_name(base.value)))
            outer, self.calls = self.calls, set()
            body = self.block(node.child_by_field_name("body"))
            self.calls = outer
            made = form.Class(name, bases, body, line(node), decorators)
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
            params = tuple(filter(None, map(self._parameter, parts(listed)))) if listed else ()
            body = self.block(inner) if name else (form.Leave("return", self.field(node, "body")),)
            calls, sets, shares = (tuple(sorted(names)) for names in (self.calls, self.sets, self.shares))
        finally:
            self.calls, self.sets, self.shares = outer
        if self.depth > 1 or not name:
            self.calls.update(calls)
        return form.Function(
            name, params, body, line(node), node.end_point[0] + 1, self.optional(node, "return_type"), decorators,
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
        return form.Param(name, line(node), kind, self.optional(node, "type"), self.optional(node, "value"))

    def _arguments(self, node: "Node | None") -> tuple[form.Arg, ...]:
        if node and node.type == "generator_expression":
            return (form.Arg("", self.expr(node), line(node)),)
        found = []
        for child in node.named_children if node else ():
            kind = child.type
            if kind == "keyword_argument":
                name = self.named(child)
                found.append(form.Arg(name, self.field(child, "value"), line(child)))
            elif kind in ("list_splat", "dictionary_splat"):
                spread = form.SPREAD if kind == "list_splat" else form.SPREAD_NAMED
                found.append(form.Arg(spread, self.inner(child), 0))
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
        at = callee.line if isinstance(callee, form.Attr) else line(node)
        return form.Call(callee, args, at)

    def _attribute(self, node: "Node") -> form.Expr:
        name = node.child_by_field_name("attribute") or node
        return form.Attr(self.field(node, "object"), self.word(name), line(name))

    def _subscript(self, node: "Node") -> form.Expr:
        keys = node.children_by_field_name("subscript")
        key = self.expr(keys[0]) if len(keys) == 1 else form.Items(tuple(map(self.expr, keys)))
        return form.Index(self.field(node, "value"), key, line(keys[0] if keys else node))

    def _generic(self, node: "Node") -> form.Expr:
        base, arguments = parts(node)[0], parts(node)[-1]
        keys = tuple(map(self.expr, parts(arguments)))
        return form.Index(self.expr(base), keys[0] if len(keys) == 1 else form.Items(keys), line(node))

    def _assignment(self, node: "Node") -> form.Expr:
        walrus = node.type == "named_expression"
        target = self.field(node, "name" if walrus else "left")
        value = self.optional(node, "value" if walrus else "right")
        if node.type == "augmented_assignment":
            value = form.Op(self.named(node, "operator")[:-1], (target, value or UNKNOWN))
        if isinstance(target, form.Attr) and target.of == form.Name("self"):
            self.sets.add(target.name)
        elif isinstance(target, form.Attr):
            self.defines.add(declarations.SET + target.name)
        return form.Assign(target, value, line(node), self.optional(node, "type"))

    def _string(self, node: "Node") -> form.Expr:
        if node.type == "concatenated_string":
            return form.Template(tuple(map(self.expr, parts(node))))
        children = node.children
        prefix = self.word(children[0]).lower() if children else ""
        held: list[form.Expr] = []
        for child in children[1:-1]:
            if child.type == "interpolation":
                held.append(self.field(child, "expression"))
            elif child.type == "string_content":
                text = self.word(child)
                text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
                if "\\" in text and "r" not in prefix:
                    lines = enumerate(text.splitlines(keepends=True), line(child))
                    held += [form.Text(_ESCAPE.sub(_unescape, one), at, True) for at, one in lines]
                else:
                    held.append(form.Text(text, line(child)))
        if len(held) == 1 and isinstance(held[0], form.Text):
            return held[0]
        return form.Template(tuple(held)) if held else form.Text("", line(node))

    def _number(self, node: "Node") -> form.Expr:
        try:
            word = self.word(node)
            return form.Const(float(word) if node.type == "float" else int(word, 0)) if len(word) < 16 else UNKNOWN
        except ValueError:
            return UNKNOWN

    def _dictionary(self, node: "Node") -> form.Expr:
        held = parts(node)
        entries = [
            form.Entry(self.field(part, "key"), self.field(part, "value"), line(part))
            if part.type == "pair"
            else form.Entry(None, self.inner(part), line(part))
            for part in held[:MOST_ITEMS]
        ]
        entries += [form.Entry(None, UNKNOWN, line(node))] if len(held) > MOST_ITEMS else []
        return form.Object(tuple(entries), line(node))

    def _comprehension(self, node: "Node") -> form.Expr:
        first, *clauses = parts(node)
        pairs = first.type == "pair"
        element = form.Items((self.field(first, "key"), self.field(first, "value"))) if pairs else self.expr(first)
        body: form.Statement = form.Op("yield", (element,))
        for clause in reversed(clauses):
            if clause.type == "for_in_clause":
                body = form.Loop(self.field(clause, "left"), self.field(clause, "right"), (body,), line(clause))
            else:
                body = form.If(self.inner(clause), (body,))
        return form.Collect((body,), pairs, line(node))

    def _operator(self, node: "Node") -> form.Expr:
        op = self.named(node, "operator") or ("not" if node.type == "not_operator" else "|")
        args = tuple(map(self.expr, parts(node)))
        if op in ("and", "or") and isinstance(args[0], form.Op) and args[0].op == op:
            args = (*args[0].args, *args[1:])
        if op == "-" and len(args) == 1 and isinstance(args[0], form.Const) and args[0].value is not None:
            return form.Const(-args[0].value)
        return form.Op("times" if op == form.SPREAD else op, args)

    def _comparison(self, node: "Node") -> form.Expr:
        args = tuple(map(self.expr, parts(node)))
        op = " ".join(" ".join(map(self.word, node.children_by_field_name("operators"))).split())
        if len(args) != 2:
            return form.Op("compare", args)
        if op in _NEGATED:
            return form.Op("not", (form.Op(_NEGATED[op], args),))
        return form.Op("==" if op == "is" else op, args)

    def _conditional(self, node: "Node") -> form.Expr:
        held = list(map(self.expr, parts(node)))
        return form.Choose(held[1], held[0], held[2]) if len(held) == 3 else UNKNOWN

    def _yield(self, node: "Node") -> form.Expr:
        value = self.inner(node)
        if any(child.type == "from" for child in node.children):
            each = form.Name("<each>")
            return form.Op("yield", (form.Index(form.Items((form.Op(form.SPREAD, (value,)),)), each, line(node)),))
        return form.Op("yield", (value,))


def _unescape(match: re.Match[str]) -> str:
    return codecs.decode(match[0], "unicode_escape")


def _each(
    names: str, act: "Callable[[Lowering, Node], form.Expr]"
) -> "dict[str, Callable[[Lowering, Node], form.Expr]]":
    return dict.fromkeys(names.split(), act)


Lowering.expressions = {
    **_each("identifier", Lowering.name),
    **_each("call", Lowering._call),
    **_each("attribute", Lowering._attribute),
    **_each("subscript", Lowering._subscript),
    **_each("generic_type", Lowering._generic),
    **_each("dotted_name", Lowering._dotted),
    **_each("assignment augmented_assignment named_expression", Lowering._assignment),
    **_each("string concatenated_string", Lowering._string),
    **_each("integer float", Lowering._number),
    **_each("list tuple set expression_list pattern_list tuple_pattern list_pattern", Lowering.items),
    **_each("dictionary", Lowering._dictionary),
    **_each("list_comprehension set_comprehension dictionary_comprehension", Lowering._comprehension),
    **_each("generator_expression", Lowering._comprehension),
    **_each("parenthesized_expression await type", Lowering.inner),
    **_each("binary_operator boolean_operator unary_operator not_operator union_type", Lowering._operator),
    **_each("comparison_operator", Lowering._comparison),
    **_each("conditional_expression", Lowering._conditional),
    **_each("yield", Lowering._yield),
    **_each("list_splat", lambda self, node: form.Op(form.SPREAD, (self.inner(node),))),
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
Lowering.statements = _COMPOUND | {
    "expression_statement": Lowering._expressions, "import_statement": Lowering._import,
    "import_from_statement": Lowering._import, "return_statement": Lowering._leave, "raise_statement": Lowering._leave,
    "break_statement": Lowering._leave, "continue_statement": Lowering._leave, "delete_statement": Lowering._delete,
    "global_statement": Lowering._global,
}  # fmt: skip
