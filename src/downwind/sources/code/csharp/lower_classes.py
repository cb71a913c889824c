"""Lowers C#'s declarations.

Namespaces are flattened, and nested classes move to the top of their file. A property that holds a value is a field
with the marks `Getter` and `Setter`, and one that only computes is a getter.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.csharp.lower_code import CodeLowering
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.enums import NUMBER
from downwind.sources.code.typed.generics import EXTENDS
from downwind.sources.code.typed.lowering import SUPER, THIS, Enclosing, line, parts

if TYPE_CHECKING:
    from tree_sitter import Node

#: The words by which a file tells the others what it holds.
GLOBAL, CONTEXT, CONFIGURES, SNAPSHOT = "<global>", "<context>", "<configures>", "<snapshot>"
#: Follows the name of a generic class that has a namesake in its file.
GENERIC = "`"
#: Goes before a class whose members a file takes wholesale.
STATIC = "static "
#: Calls that set up a whole service. A file that makes one defines it, between angle brackets.
_CLUES = re.compile(
    rb"Use(?:Snake|Lower|Camel|Upper|UpperSnake)CaseNamingConvention|StringEnumConverter|MatchNamesWith"
)
_SPELLS = ("EnumMember", "JsonStringEnumMemberName")
_KINDS = {
    "class_declaration": "", "struct_declaration": "", "record_declaration": "record",
    "interface_declaration": "interface", "enum_declaration": "enum",
}  # fmt: skip


class CSharpLowering(CodeLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.namespace = ""
        #: The `extension` block in hand, whose members all take its receiver.
        self.extension: Node | None = None
        self.declared: list[form.Class] = []

    def module(self, root: "Node") -> form.Block:
        body = self.block(root)
        self.defines.update(f"<{one.decode()}>" for one in _CLUES.findall(self.source))
        plain = {one.name for one in self.declared if not one.generics}
        classes = (
            replace(one, name=one.name + GENERIC) if one.generics and one.name in plain else one
            for one in self.declared
        )
        if all(isinstance(one, form.Assign) and isinstance(one.value, form.Import) for one in body):
            self.calls.clear()
        return (*classes, *body)

    def _namespace(self, node: "Node") -> Iterator[form.Statement]:
        outer = self.namespace
        self.namespace = ".".join(filter(None, (outer, self.named(node))))
        steps = self.namespace.split(".")
        self.stars[:0] = (".".join(steps[:end]) for end in range(len(steps), 0, -1))
        body = node.child_by_field_name("body")
        yield from self.sequence(parts(body) if body else parts(node)[1:])
        self.namespace = outer if body else self.namespace

    def _using(self, node: "Node") -> Iterator[form.Statement]:
        target = parts(node)[-1]
        if alias := self.named(node):
            namespace, _, name = self.word(target).removeprefix("global::").rpartition(".")
            yield form.Assign(form.Name(alias), form.Import(namespace, name), line(node))
        else:
            is_static = any(one.type == "static" for one in node.children)
            self.stars.append(STATIC * is_static + self.word(target).removeprefix("global::"))
            self.defines.update([GLOBAL] if node.children[0].type == "global" else ())

    def _declaration(self, node: "Node") -> Iterator[form.Statement]:
        name, kind, at = self.named(node), _KINDS[node.type], line(node.child_by_field_name("name") or node)
        own = {one.type: one for one in node.named_children}
        inside, (marks, words) = parts(node.child_by_field_name("body")), self.marks(node)
        listed = [one.child(0) if one.type.startswith("primary") else one for one in parts(own.get("base_list"))]
        supers = [self.kind(one) or UNKNOWN for one in listed if one and one.type != "argument_list" and kind != "enum"]
        primary = [self.named(one) for one in parts(own.get("parameter_list"))]
        self.classes.append(
            Enclosing(name, dict.fromkeys(primary, False) | dict(self._names(inside)), inherits=bool(supers))
        )
        try:
            body = (*self._primary(own, kind, at), *self.sequence(inside))
        finally:
            self.classes.pop()
        bases = [self._base(name, one, at) for one in supers]
        bases += [form.Op("parts", (form.Text(self.namespace, at), form.Name(name)))] * ("partial" in words)
        marks += tuple(form.Op("extends", (one,)) for one in supers if isinstance(one, form.Index))
        marks += tuple(form.Name(word) for word in ("abstract", "partial") if word in words)
        generics = tuple(self.named(one) for one in parts(own.get("type_parameter_list")))
        self.declared.append(
            form.Class(name, tuple(form.Arg("", one, at) for one in bases), body, at, marks, kind, generics)
        )
        self.defines.update((name, f"{self.namespace}.{name}", *_roles(self.declared[-1])))
        self.mentions.update(map(form.last_name, supers))
        yield from ()

    def _base(self, name: str, kind: form.Expr, at: int) -> form.Expr:
        """`class Entity : Entity<int>` names two classes."""
        if not isinstance(kind, form.Index):
            return kind
        return form.Import(self.namespace, name + GENERIC) if form.last_name(kind) == name else kind.of

    def _names(self, inside: "list[Node]") -> Iterator[tuple[str, bool]]:
        """Each member, and whether it is static."""
        for one in inside:
            words = [self.word(part) for part in one.named_children if part.type == "modifier"]
            static = "static" in words or "const" in words or one.type == "enum_member_declaration"
            if one.type.endswith("field_declaration"):
                yield from ((self.named(part), static) for part in parts(parts(one)[-1])[1:])
            elif one.type not in _KINDS and one.type != "constructor_declaration":
                yield self.named(one), static

    def _primary(self, own: "dict[str, Node]", kind: str, at: int) -> Iterator[form.Statement]:
        """The parameters after a class's name are its fields, and after a record's its properties."""
        if "parameter_list" not in own:
            return
        with self.within_function():
            params = list(self.params(own["parameter_list"]))
            lists = (one for base in (own.get("base_list"), *parts(own.get("base_list"))) for one in parts(base))
            steps: list[form.Statement] = [self._chained(SUPER, one) for one in lists if one.type == "argument_list"]
            steps += (self.assign(form.Attr(THIS, one.name, one.line), form.Name(one.name), one.line) for one in params)
            made = self.function("constructor", own["parameter_list"], (form.Param("this", at), *params), tuple(steps))
        words = tuple(map(form.Name, ("public", "Getter", "Setter") if kind == "record" else ()))
        yield from (
            form.Assign(form.Name(one.name), None, one.line, one.type, (*one.decorators, *words)) for one in params
        )
        yield made

    def _chained(self, subject: form.Expr, node: "Node") -> form.Expr:
        return form.Call(form.Attr(subject, "constructor", line(node)), tuple(self.arguments(node)), line(node))

    def _field(self, node: "Node") -> Iterator[form.Statement]:
        (marks, words), declaration = self.marks(node), parts(node)[-1]
        kind, static = self.typed(declaration), bool({"static", "const"} & words)
        for one in parts(declaration)[1:]:
            value = self.given(one.children[-1], kind) if one.child_count > 1 else None
            changes = not {"const", "readonly"} & words and isinstance(value, form.Const)
            value = (
                form.Assign(self.temporary(), UNKNOWN, line(one), kind) if static and (changes or not value) else value
            )
            yield form.Assign(form.Name(self.named(one)), value, line(one), kind, marks, static)

    def _property(self, node: "Node") -> Iterator[form.Statement]:
        name, kind, (marks, words) = self.named(node), self.typed(node), self.marks(node)
        at, value = line(node.child_by_field_name("name") or node), node.child_by_field_name("value")
        bodies: dict[str, Node | None] = {
            "get" if any(word.type == "get" for word in one.children) else "set": one.child_by_field_name("body")
            for one in parts(node.child_by_field_name("accessors"))
        } or {"get": value}
        marks += tuple(form.Name(word) for word in ("public", "required") if word in words)
        if "set" not in bodies and (body := bodies.get("get")):
            yield replace(self._function(name, node, body, kind, words), line=at, decorators=marks, getter=True)
            return
        marks += tuple(form.Name(word.title() + "ter") for word in bodies)
        start = self.given(value, kind) if value else UNKNOWN if "static" in words else None
        yield form.Assign(form.Name(name), start, at, kind, marks, "static" in words)
        for word, body in bodies.items():
            if body:
                given = [form.Param("value", at, "", kind)] * (word == "set")
                yield self._function(f"<{word}>{at}", node, body, None, words, given)

    def _extension(self, node: "Node") -> form.Block:
        self.extension = node
        body = self.block(parts(node)[-1])
        self.extension = None
        return body

    def _accessors(self, node: "Node") -> Iterator[form.Statement]:
        """Those of an indexer or an event."""
        bodies = (one.child_by_field_name("body") for one in parts(node.child_by_field_name("accessors")))
        for body in filter(None, (node.child_by_field_name("value"), *bodies)):
            yield self._function(f"<{line(body)}>", node, body, None, set())

    def _constant(self, node: "Node") -> Iterator[form.Statement]:
        name, at = self.named(node), line(node.child_by_field_name("name") or node)
        marks, number = self.marks(node)[0], node.child_by_field_name("value")
        spelt = (
            one.args[0].value
            for one in marks
            if isinstance(one, form.Call) and one.args and form.last_name(one) in _SPELLS
        )
        given = (form.Op(NUMBER, (self.expr(number),)),) if number else ()
        yield form.Assign(form.Name(name), next(spelt, form.Text(name, at)), at, None, given, True)

    def _function(
        self,
        name: str,
        node: "Node",
        body: "Node | None",
        returns: form.Expr | None,
        words: set[str],
        given: list[form.Param] = [],  # noqa: B006
    ) -> form.Function:
        is_local = node.type == "local_function_statement"
        receives = "" if "static" in words or is_local or self.extension else "instance"
        outer, self.returns, self.kinds = (self.returns, self.kinds), returns, dict(self.kinds)
        if isinstance(returns, form.Index) and form.last_name(returns).endswith("Task"):
            self.returns = returns.key.items[0]  # type: ignore[union-attr]
        with self.within_function():
            params = [*[form.Param("this", line(node))] * bool(receives), *given]
            self.locals.update(one.name for one in params)
            params += self.params(self.extension if "static" not in words and not is_local else None)
            params += self.params(node.child_by_field_name("parameters"))
            chained = (one for one in node.named_children if one.type == "constructor_initializer")
            start = [self._chained(self.expr(one.child(1)), one.children[-1]) for one in chained]
            block = (*start, *self.code(body)) if body else None
            made = self.function(name, node, params, block, returns=returns, receives=receives)
        self.returns, self.kinds = outer
        return made

    def _method(self, node: "Node") -> Iterator[form.Statement]:
        (marks, words), body = self.marks(node), node.child_by_field_name("body")
        name = "constructor" if node.type == "constructor_declaration" else self.named(node) or f"<{line(node)}>"
        if node.type == "local_function_statement":
            self.locals.add(name)
        returns = self.kind(node.child_by_field_name("returns")) or self.typed(node)
        made = self._function(
            "<static>" if name == "constructor" and "static" in words else name, node, body, returns, words
        )
        if made.params and THIS in made.params[0].decorators:
            self.defines.add(EXTENDS + name)
        elif body and self.classes and self.classes[-1].inherits:
            self.defines.add(f".{name}")
        lists = (one for one in (*parts(self.extension), *parts(node)) if one.type == "type_parameter_list")
        generics = (form.Text(self.named(one), 0) for listed in lists for one in parts(listed))
        marks += (form.Op("generics", own),) if (own := tuple(generics)) else ()
        yield replace(made, line=line(node.child_by_field_name("name") or node), decorators=marks)

    statements = CodeLowering.statements | {
        **dict.fromkeys(_KINDS, _declaration), "using_directive": _using, "enum_member_declaration": _constant,
        **dict.fromkeys(("namespace_declaration", "file_scoped_namespace_declaration"), _namespace),
        **dict.fromkeys(("method_declaration", "constructor_declaration", "local_function_statement"), _method),
        **dict.fromkeys(("operator_declaration", "conversion_operator_declaration", "destructor_declaration"), _method),
        "extension_declaration": _extension, "indexer_declaration": _accessors, "event_declaration": _accessors,
        "field_declaration": _field, "event_field_declaration": _field, "property_declaration": _property,
    }  # fmt: skip


def _roles(cls: form.Class) -> Iterator[str]:
    """What a class is to Entity Framework."""
    bases = [form.last_name(one.value) for one in cls.bases]
    kinds = (one.returns if isinstance(one, form.Function) else getattr(one, "type", None) for one in cls.body)
    if not cls.kind and (any(one.endswith("DbContext") for one in bases[:1]) or "DbSet" in map(form.last_name, kinds)):
        yield CONTEXT
    if any(re.search("Config|Map", one) for one in bases) and not cls.generics:
        yield CONFIGURES
    if "ModelSnapshot" in bases:
        yield SNAPSHOT
