"""Lowers C#'s statements, expressions and types. A bare name is settled here, as far as its own file tells."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.generics import TYPES
from downwind.sources.code.typed.lowering import LEAVES, SUPER, THIS, Enclosing, Lowering, cast, line, parts, unescaped

if TYPE_CHECKING:
    from tree_sitter import Node


def last(*steps: form.Expr) -> form.Expr:
    """Each is evaluated, and the last is the value."""
    return form.Op("last", steps)


def _each_of(kinds: str, ending: str, act: Callable[[Any, "Node"], Any]) -> dict[str, Any]:
    return {f"{kind}_{ending}": act for kind in kinds.split()}


class CodeLowering(Lowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.classes: list[Enclosing] = []
        #: Its partial classes, which another file's part may stand for.
        self.partial = {one.decode() for one in re.findall(rb"partial (?:class|record) (\w+)", source)}
        #: The declared types of the variables in reach, and what the function in hand returns.
        self.kinds: dict[str, form.Expr | None] = {}
        self.returns: form.Expr | None = None

    def word(self, node: "Node | None") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace").removeprefix("@") if node else ""

    def kind(self, node: "Node | None") -> form.Expr | None:
        """A type. None where it is left to be inferred."""
        if node is None or (how := node.type) == "implicit_type":
            return None
        if how in ("identifier", "predefined_type"):
            if (word := self.word(node)) in self.partial:
                return form.Attr(form.Import(""), word, line(node))
            return None if word == "void" else form.Name(word)
        if how == "generic_name":
            return form.Index(form.Name(self.word(node.child(0))), self._type_arguments(node), line(node))
        if how in ("qualified_name", "alias_qualified_name"):
            own = self.kind(node.child_by_field_name("name")) or UNKNOWN
            namespace = form.Import(self.named(node, "qualifier").rpartition("::")[2])
            named = form.Attr(namespace, form.last_name(own), line(node))
            return form.Index(named, own.key, own.line) if isinstance(own, form.Index) else named
        if how == "tuple_type":
            listed = ((form.Text(self.named(one), line(one)), self.typed(one) or UNKNOWN) for one in parts(node))
            return form.Index(form.Name("ValueTuple"), form.Items(tuple(x for pair in listed for x in pair)), 0)
        inner = self.typed(node) or UNKNOWN
        if how == "array_type":
            return form.Name("byte[]") if inner == form.Name("byte") else form.Op("list", (inner,))
        return form.Op("maybe", (inner,)) if how == "nullable_type" else inner

    def typed(self, node: "Node") -> form.Expr | None:
        return self.kind(node.child_by_field_name("type"))

    def _type_arguments(self, node: "Node") -> form.Items:
        return form.Items(tuple(self.kind(one) or UNKNOWN for one in parts(node.child(1))))

    def marks(self, node: "Node") -> tuple[tuple[form.Expr, ...], set[str]]:
        """A declaration's attributes and modifiers."""
        found: list[form.Expr] = []
        words = set()
        for one in node.named_children:
            if one.type == "modifier":
                words.add(self.word(one))
            elif one.type == "attribute_list":
                found += (self._attribute(inner) for inner in parts(one) if inner.type == "attribute")
            elif not one.is_extra:
                break
        return tuple(found), words

    def _attribute(self, node: "Node") -> form.Expr:
        name = form.Name(form.last_name(self.kind(node.child(0))).removesuffix("Attribute"))
        args = tuple(self.arguments(node.child(1))) if node.child_count > 1 else ()
        return form.Call(name, args, line(node)) if args else name

    def params(self, node: "Node | None") -> Iterator[form.Param]:
        for one in (parts(node) or [node]) if node else ():
            if one.type in ("parameter", "receiver_parameter"):
                final = one.children[-1]
                default = self.expr(final) if final != one.child_by_field_name("name") else None
                marks, words = self.marks(one)
                marks += (THIS,) * ("this" in words or one.type == "receiver_parameter")
                param = form.Param(self.named(one), line(final), "", self.typed(one), default, marks)
            elif one.type == "implicit_parameter" or one == node.child_by_field_name("name"):  # type: ignore[union-attr]
                param = form.Param(self.word(one), line(one), form.SPREAD * (one != node))
            else:
                continue
            self.locals.add(param.name)
            self.kinds[param.name] = param.type
            yield param

    def _member(self, name: str, at: int) -> form.Expr | None:
        if self.is_local(name):
            return form.Name(name)
        for depth, cls in enumerate(reversed(self.classes)):
            if (static := cls.fields.get(name)) is not None and (static or not depth):
                return form.Attr(form.Name(cls.name) if static else THIS, name, at)
        return None

    def _name(self, node: "Node") -> form.Expr:
        """What its file does not declare is a type, or a member that the class inherits or has lost."""
        name, at = self.word(node), line(node)
        if found := self._member(name, at):
            return found
        return form.Op("bare", (form.Name(name), THIS, form.Const(at))) if self.is_local("this") else form.Name(name)

    def _target(self, node: "Node | None") -> form.Expr:
        """What is assigned or called is no type."""
        if node is None or node.type not in ("identifier", "generic_name"):
            return self.expr(node)
        name = self.word(node.child(0) if node.type == "generic_name" else node)
        is_inherited = self.is_local("this") and name != "_"
        return self._member(name, line(node)) or (
            form.Attr(THIS, name, line(node)) if is_inherited else form.Name(name)
        )

    def _access(self, node: "Node") -> form.Expr:
        holder, name = node.child(0), node.child_by_field_name("name") or node
        word = self.word(name.child(0) if name.type == "generic_name" else name)
        return form.Attr(self.expr(holder), word, line(name))

    def arguments(self, node: "Node | None") -> Iterator[form.Arg]:
        for one in parts(node):
            first, final = one.child(0), one.child(one.child_count - 1) if one.child_count else None
            name = "" if first is None or first == final else self.word(first)
            if name in ("out", "ref") and final:
                yield form.Arg(form.ADDRESS, self.expr(final), line(one))
            else:
                yield form.Arg("" if name == "in" else name, self.expr(final), line(one))

    def _invocation(self, node: "Node") -> form.Expr:
        callee, listed = node.child(0), node.child_by_field_name("arguments")
        name = (callee and callee.child_by_field_name("name")) or callee or node
        target, at = self._target(callee), line(name)
        if isinstance(target, form.Attr) and target.name in ("Add", "AddAsync") and _is_one_new(listed):
            added = self._like(parts(listed)[0].children[-1], form.Op("each", (target.of,)))
            return self.call(target, [form.Arg("", added, at)], at)
        args = list(self.arguments(listed))
        if name.type == "generic_name":
            kinds = form.Items(tuple(map(form.TypeName, self._type_arguments(name).items)))
            args.append(form.Arg(TYPES, kinds, at))
        elif args and self.word(name) == "nameof":
            spelt = form.Text(re.split(r"\W+", self.word(parts(listed)[0]))[-1], at)
            return last(args[0].value, spelt)
        # A variable that an `out` declares has its type before the call, in case the call is not followed.
        declared = [arg.value for arg in args if isinstance(arg.value, form.Assign) and arg.name == form.ADDRESS]
        args = [form.Arg(a.name, a.value.target, a.line) if a.value in declared else a for a in args]
        call = self.call(target, args, at)
        return last(*declared, call) if declared else call

    def given(self, node: "Node | None", kind: form.Expr | None) -> form.Expr:
        """A value in a place whose type is known."""
        if node and kind and node.type == "implicit_object_creation_expression":
            return self._new(node, kind)
        return cast(self.expr(node), kind) if node and node.type == "collection_expression" else self.expr(node)

    def _like(self, node: "Node", model: form.Expr) -> form.Expr:
        """A `new() { ... }` has the type of what it replaces or joins."""
        if node.type != "implicit_object_creation_expression" or node.children[-1].type != "initializer_expression":
            return self.expr(node)
        made = form.Op("like", (model, *(one.value for one in self.arguments(node.child(1)))))
        return self._initialised(made, parts(node.children[-1]), line(node))

    def _new(self, node: "Node", kind: form.Expr | None = None) -> form.Expr:
        listed, at, kind = {one.type: one for one in node.named_children}, line(node), kind or self.typed(node)
        while isinstance(kind, form.Op) and kind.op == "maybe":
            kind = kind.args[0]
        args, given = list(self.arguments(listed.get("argument_list"))), parts(listed.get("initializer_expression"))
        if kind is None:
            entries = (self._entry(one.child(0), one.children[-1]) for one in given if one.child_count)
            return last(*(arg.value for arg in args), form.Object(tuple(entries), at) if given else UNKNOWN)
        if isinstance(kind, form.Index) and isinstance(kind.key, form.Items):
            args.append(form.Arg(TYPES, form.Items(tuple(map(form.TypeName, kind.key.items))), at))
        made: form.Expr = self.call(kind.of if isinstance(kind, form.Index) else kind, args, at)
        made = cast(made, kind) if isinstance(kind, form.Index) else made
        return self._initialised(form.Op("new", (made,)), given, at) if given else made

    def _entry(self, key: "Node | None", value: "Node") -> form.Entry:
        return form.Entry(form.Text(self.word(key), line(key or value)), self.expr(value), line(key or value))

    def _initialised(self, made: form.Expr, given: "list[Node]", at: int) -> form.Expr:
        """`{ A = 1, ["b"] = 2, { "c", 3 }, d }` as the assignments and calls that it stands for."""
        held = self.temporary()
        steps: list[form.Expr] = [form.Assign(held, made, at)]
        for one in given:
            key, value, row = (one.children or [one])[0], (one.children or [one])[-1], line(one)
            if one.type not in ("assignment_expression", "with_initializer"):
                items = parts(one) if one.type == "initializer_expression" else [one]
                args = tuple(form.Arg("", self.expr(item), row) for item in items)
                steps.append(form.Call(form.Attr(held, "Add", row), args, row))
                continue
            is_key = key.type != "identifier"
            target = form.Index(held, self._key(key), row) if is_key else form.Attr(held, self.word(key), row)
            if value.type == "initializer_expression":
                steps.append(self._initialised(target, parts(value), row))
            else:
                steps.append(form.Assign(target, self._like(value, target), row))
        return last(*steps, held)

    def _key(self, node: "Node | None") -> form.Expr:
        keys = [one.value for one in self.arguments(node)]
        return keys[0] if len(keys) == 1 else form.Op("?", tuple(keys))

    def _index(self, node: "Node") -> form.Expr:
        return form.Index(self.expr(node.child(0)), self._key(node.child_by_field_name("subscript")), line(node))

    def _with(self, node: "Node") -> form.Expr:
        return self._initialised(form.Op("copy", (self.inner(node),)), parts(node)[1:], line(node))

    def _anonymous(self, node: "Node") -> form.Expr:
        entries, key = [], None
        for one in parts(node):
            if one.next_sibling and one.next_sibling.type == "=":
                key = one
            else:
                entries.append(self._entry(key or one.child_by_field_name("name") or one, one))
                key = None
        return form.Op("anonymous", (form.Object(tuple(entries), line(node)),))

    def _tuple(self, node: "Node") -> form.Expr:
        args = list(self.arguments(node))
        pairs = ((form.Const(None) if not one.name else form.Text(one.name, 0), one.value) for one in args)
        return form.Op("tuple", tuple(x for pair in pairs for x in pair))

    def _lambda(self, node: "Node") -> form.Expr:
        outer, self.returns = self.returns, None
        with self.within_function():
            params = list(self.params(node.child_by_field_name("parameters")))
            made = self.function("", node, params, self.code(node.children[-1]), escapes=True)
        self.returns = outer
        return made

    def code(self, node: "Node") -> form.Block:
        """A block, or an expression that is returned."""
        if node.type == "block":
            return self.block(node)
        inner = node.children[-1] if node.type == "arrow_expression_clause" else node
        return (form.Leave("return", self.given(inner, self.returns)),)

    def _string(self, node: "Node") -> form.Expr:
        spelt = self.source[node.start_byte : node.end_byte]
        start = spelt.partition(b'"')[0]
        is_flat = b"@" not in start and not spelt[len(start) :].startswith(b'"""')
        found: list[form.Expr] = []
        for one in node.named_children if node.type != "string_literal" else ():
            if one.type == "interpolation":
                found.append(self.expr(one.named_child(1)))
            elif one.type.endswith(("content", "sequence")):
                text = self.source[one.start_byte : one.end_byte].decode(errors="replace")
                text = text.replace("{{", "{").replace("}}", "}") if start.count(b"$") == 1 else text
                text = unescaped(text) if is_flat else text.replace('""', '"') if b"@" in start else text
                found.append(form.Text(text, line(one), is_flat))
        if node.type == "string_literal" or not found:
            return form.Text(
                unescaped(spelt.partition(b'"')[2].rpartition(b'"')[0].decode(errors="replace")), line(node), True
            )
        return _joined(found)

    def _binding(self, node: "Node | None", kind: form.Expr | None = None) -> form.Expr:
        """The variables that a declaration or a deconstruction names."""
        if node and node.type in ("identifier", "discard"):
            self.locals.add(self.word(node))
            self.kinds[self.word(node)] = kind
            return form.Name(self.word(node))
        if node and node.type == "declaration_expression":
            return self._binding(parts(node)[-1], self.typed(node))
        inner = (parts(one)[-1] if one.type == "argument" else one for one in parts(node))
        return form.Items(tuple(self._binding(one) for one in inner))

    def _assignment(self, node: "Node") -> form.Expr:
        left, op, at = node.children[0], self.named(node, "operator"), line(node)
        is_several = left.type in ("declaration_expression", "tuple_expression")
        target = self._binding(left) if is_several else self._target(left)
        kind = self.kinds.get(target.name) if isinstance(target, form.Name) else None
        right = node.children[-1]
        made = self.assign(target, self.given(right, kind) if kind else self._like(right, target), at, op)
        if isinstance(target, form.Attr) and target.name == "CommandText" and made.value:
            return self.call(target, [form.Arg("", made.value, at)], at)
        return form.Assign(target, made.value, at, kind)

    def _variables(self, node: "Node") -> Iterator[form.Statement]:
        kind = self.typed(node)
        for one in parts(node)[1:]:
            value = self.given(one.children[-1], kind) if one.child_count > 1 else UNKNOWN
            yield form.Assign(self._binding(one.child(0), kind), value, line(one), kind)

    def _each(self, node: "Node") -> Iterator[form.Statement]:
        held, at, kind, over = self.temporary(), line(node), self.typed(node), self.field(node, "right")
        start = form.Assign(self._binding(node.child_by_field_name("left"), kind), cast(held, kind), at)
        yield form.Loop(held, over, (start, *self.body(node)), at)

    def _leave(self, node: "Node") -> Iterator[form.Statement]:
        inner = parts(node) if node.type == "return_statement" else ()
        yield from [form.Leave("return", self.given(inner[0], self.returns))] if inner else self.leave(node)

    def pattern(self, subject: form.Expr, node: "Node") -> form.Expr:
        """The test that a pattern makes, which declares its variables on the way."""
        how, at = node.type, line(node)
        if how == "constant_pattern":
            return form.Op("==", (subject, self.inner(node)))
        if how in ("or_pattern", "and_pattern", "negated_pattern", "parenthesized_pattern"):
            tests = tuple(self.pattern(subject, one) for one in parts(node))
            return form.Op({"o": "or", "n": "not"}.get(how[0], "and"), tests)
        name = node.child_by_field_name("name")
        held = self._binding(name) if name else self.temporary()
        steps: list[form.Expr] = [form.Assign(held, cast(subject, self.typed(node)), at)]
        for inner in (
            one for clause in parts(node) if clause.type == "property_pattern_clause" for one in parts(clause)
        ):
            value = held
            for word in self.word(inner.child(0)).split("."):
                value = form.Attr(value, word, line(inner))
            steps.append(self.pattern(value, parts(inner)[-1]))
        return last(*steps, UNKNOWN)

    def _is(self, node: "Node") -> form.Expr:
        held = self.temporary()
        return last(form.Assign(held, self.inner(node), line(node)), self.pattern(held, node.children[-1]))

    def _label(self, subject: form.Expr, node: "Node") -> list[form.Expr]:
        tests = [self.pattern(subject, one) for one in parts(node)[:1] if one.type.endswith("pattern")]
        tests += [self.inner(one) for one in parts(node) if one.type == "when_clause"]
        return [form.Op("and", tuple(tests))] if tests else []

    def _switch(self, node: "Node") -> Iterator[form.Statement]:
        subject, cases, labels, is_default = self.temporary(), [], list[form.Expr](), False
        yield form.Assign(subject, self.field(node, "value"), line(node))
        for section in parts(node.child_by_field_name("body")):
            labels, is_default = (
                labels + self._label(subject, section),
                is_default or section.children[0].type == "default",
            )
            if body := self.sequence([one for one in parts(section) if one.type in self.statements]):
                cases.append(([] if is_default else labels, body))
                labels, is_default = [], False
        yield from self.switch(None, cases, line(node))

    def _switch_value(self, node: "Node") -> form.Expr:
        subject, at = self.temporary(), line(node)
        start = form.Assign(subject, self.inner(node), at)
        with self.within_function():
            cases = [(self._label(subject, arm), self.code(arm.children[-1])) for arm in parts(node)[1:]]
            body = (start, *self.switch(None, cases, at))
            return form.Call(self.function("", node, (), body, escapes=True), (), at)

    def _query(self, node: "Node") -> form.Expr:
        """Each variable of a query is any one element of its source."""
        steps: list[form.Expr] = []
        result: form.Expr = UNKNOWN
        for clause in parts(node):
            name, at = clause.child_by_field_name("name"), line(clause)
            if clause.type == "identifier":  # `into`
                steps.append(form.Assign(self._binding(clause), result, at))
                continue
            own = self._binding(name) if name else None
            skipped = (name, clause.child_by_field_name("type"))
            values = [self.expr(one) for one in parts(clause) if one not in skipped] or [UNKNOWN]
            if own:
                first = values.pop(0)
                steps.append(form.Assign(own, first if clause.type == "let_clause" else form.Op("each", (first,)), at))
            if own and (into := parts(clause)[-1]).type == "join_into_clause":
                values.append(form.Assign(self._binding(into.children[-1]), form.Op("many", (own,)), at))
            result = self.temporary()
            steps.append(
                form.Assign(result, form.Op("group" if clause.type == "group_clause" else "last", (*values,)), at)
            )
        return last(*steps, form.Op("many", (result,)))

    def _unary(self, node: "Node") -> form.Expr:
        sign = next((one.type for one in node.children if not one.is_named), "")
        if sign in ("++", "--"):
            return self.step(node)
        is_plain = node.type == "postfix_unary_expression"
        return self.inner(node) if is_plain else form.Op("not" if sign == "!" else "sign", (self.inner(node),))

    def _call_statement(self, node: "Node") -> Iterator[form.Statement]:
        yield form.Op("yield", (self.inner(node),)) if node.type == "yield_statement" else self.inner(node)

    def _parts_only(self, node: "Node") -> form.Expr:
        return form.Op("?", tuple(map(self.expr, parts(node))))

    def _declared(self, node: "Node") -> form.Expr:
        return form.Assign(self._binding(node), UNKNOWN, line(node), self.typed(node))

    statements = {  # noqa: RUF012
        **_each_of("local_declaration using lock checked labeled unsafe fixed global", "statement", Lowering.block),
        **_each_of("for while do", "statement", Lowering.repeat), **dict.fromkeys(LEAVES, _leave),
        **_each_of("expression yield", "statement", _call_statement), "block": Lowering.block,
        "variable_declaration": _variables, "if_statement": Lowering.conditional, "try_statement": Lowering.attempt,
        "foreach_statement": _each, "switch_statement": _switch,
    }  # fmt: skip
    expressions = {  # noqa: RUF012
        **_each_of("string verbatim_string raw_string", "literal", _string), "interpolated_string_expression": _string,
        **_each_of("parenthesized await checked ref throw", "expression", Lowering.inner),
        **_each_of("collection expression", "element", Lowering.inner),
        **_each_of("object implicit_object", "creation_expression", _new),
        **_each_of("array implicit_array", "creation_expression", lambda self, node: self.expr(node.children[-1])),
        **_each_of("range conditional_access unary unsafe", "expression", _parts_only),
        **_each_of("lambda anonymous_method", "expression", _lambda),
        **_each_of("prefix postfix", "unary_expression", _unary),
        **_each_of("integer real", "literal", Lowering.number),
        **_each_of("initializer collection", "expression", Lowering.items),
        **dict.fromkeys(("predefined_type", "generic_name"), lambda self, node: self.kind(node) or UNKNOWN),
        "identifier": _name, "member_access_expression": _access, "invocation_expression": _invocation,
        "assignment_expression": _assignment, "binary_expression": Lowering.binary, "with_expression": _with,
        "conditional_expression": Lowering.choice, "element_access_expression": _index, "tuple_expression": _tuple,
        "anonymous_object_creation_expression": _anonymous, "query_expression": _query, "is_pattern_expression": _is,
        "switch_expression": _switch_value, "declaration_expression": _declared,
        "is_expression": lambda self, node: form.Op("instanceof", (self.inner(node),)),
        "spread_element": lambda self, node: form.Op(form.SPREAD, (self.inner(node),)),
        "cast_expression": lambda self, node: cast(self.field(node, "value"), self.typed(node)),
        "as_expression": lambda self, node: cast(self.inner(node), self.kind(node.children[-1])),
        "typeof_expression": lambda self, node: form.TypeName(self.typed(node) or UNKNOWN),
        "boolean_literal": lambda self, node: form.Const(self.word(node) == "true"),
        "this": lambda *_: THIS, "base": lambda *_: SUPER, "null_literal": lambda *_: form.Const(None),
    }  # fmt: skip


def _is_one_new(arguments: "Node | None") -> bool:
    listed = parts(arguments)
    return len(listed) == 1 and [one.type for one in parts(listed[0])] == ["implicit_object_creation_expression"]


def _joined(found: list[form.Expr]) -> form.Expr:
    """The grammar breaks a string at each escape, and a quoted name must stay in one piece."""
    kept = found[:1]
    for one in found[1:]:
        if isinstance(one, form.Text) and isinstance(before := kept[-1], form.Text):
            kept[-1] = form.Text(before.text + one.text, before.line, before.flat)
        else:
            kept.append(one)
    return kept[0] if len(kept) == 1 and isinstance(kept[0], form.Text) else form.Template(tuple(kept))
