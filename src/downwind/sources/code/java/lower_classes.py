"""Lowers Java's declarations.

Nested classes move to the top of their file. A getter or setter that does nothing else becomes Lombok's mark on its
field, and the constructors that records and Lombok supply are written out, so that all three styles are one.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.java.lower_code import CodeLowering
from downwind.sources.code.typed.lowering import THIS, Enclosing, line, parts
from downwind.sources.code.words import lower_first

if TYPE_CHECKING:
    from tree_sitter import Node

#: The words by which a file tells the others how its service is set up.
SPRING, QUARKUS, SNAKE_CASE = "<spring>", "<quarkus>", "<snake>"
#: A JPA converter applies to every attribute of its type.
CONVERTS = "<converts>"
_MARKERS = {
    CONVERTS: re.compile(rb"autoApply *= *true"),
    SPRING: re.compile(rb"import org\.springframework\."),
    QUARKUS: re.compile(rb"import (?:io\.quarkus|(?:javax|jakarta)\.enterprise)\."),
    SNAKE_CASE: re.compile(
        rb"(?:ropertyNamingStrategy|FieldNamingPolicy)\([^;]{0,80}(?:SNAKE_CASE|SnakeCase|WITH_UNDERSCORES)"
        rb"|amingStrategy *= *[\w.]*(?:SNAKE_CASE|SnakeCase)"
    ),
}
_KINDS = {
    "class_declaration": "",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
}
#: The methods that stand for running the SQL in an annotation, and for what MapStruct generates.
ANNOTATED_SQL, MAPPING = "<sql>", "<map>"
#: Marks a field whose getter bears the key, which tells JPA to map getters and not fields.
BY_PROPERTY = "<by property>"
_STATEMENTS = frozenset("SqlQuery SqlUpdate SqlBatch SqlScript Select Insert Update Delete".split())
#: In what a file defines, it goes before the name that queries know an entity by, where that is not its class's.
ENTITY = "<entity>"
_ENTITY_NAME = re.compile(rb'Entity\s*\(\s*name\s*=\s*"(\w+)"')
_ACCESSOR = re.compile(r"(?:get|is|set)(?=[A-Z])")


def markers(source: bytes) -> Iterator[str]:
    yield from (word for word, marker in _MARKERS.items() if marker.search(source))
    yield from (ENTITY + name.decode() for name in _ENTITY_NAME.findall(source))


class JavaLowering(CodeLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.package = ""
        self.nested: list[form.Class] = []

    def module(self, root: "Node") -> form.Block:
        body = self.block(root)
        self.stars.insert(0, self.package)
        self.defines.update(markers(self.source))
        self.calls.clear()
        return (*self.nested, *body)

    def _package(self, node: "Node") -> form.Block:
        self.package = self.word(parts(node)[-1])
        return ()

    def _import(self, node: "Node") -> Iterator[form.Statement]:
        listed = parts(node)
        word = self.word(listed[0])
        if listed[-1].type == "asterisk":
            self.stars.append(word)
        else:
            self.imported.add(name := word.rpartition(".")[2])
            yield form.Assign(form.Name(name), self.qualified(word, line(node)), line(node))

    def _declaration(self, node: "Node") -> Iterator[form.Statement]:
        name, kind = self.named(node), _KINDS[node.type]
        inside = parts(node.child_by_field_name("body"))
        inside = [one for part in inside for one in (parts(part) if part.type == "enum_body_declarations" else [part])]
        clauses = [one for one in parts(node) if one.type in ("superclass", "super_interfaces", "extends_interfaces")]
        listed = [
            one
            for clause in clauses
            for part in parts(clause)
            for one in (parts(part) if part.type == "type_list" else [part])
        ]
        supers = [self.kind(one) or UNKNOWN for one in listed]
        self.mentions.update(map(form.last_name, supers))
        self.classes.append(self._enclosing(name, inside, node, bool(supers)))
        try:
            marks = self.marks(node)[0]
            body = _with_accessors([*self._components(node), *self.sequence(inside)])
        finally:
            self.classes.pop()
        body += _constructors(body, kind, {form.last_name(one) for one in marks}, line(node))
        made = form.Class(
            name,
            tuple(form.Arg("", one.of if isinstance(one, form.Index) else one, line(node)) for one in supers),
            tuple(body),
            line(node.child_by_field_name("name") or node),
            (*marks, *(form.Op("extends", (one,)) for one in supers if isinstance(one, form.Index))),
            kind,
            tuple(self.word(parts(one)[0]) for one in parts(node.child_by_field_name("type_parameters"))),
        )
        self.defines.update((name, f"{self.package}.{name}") if not self.classes else (name,))
        if self.classes:
            self.nested.append(made)
        else:
            yield made

    def _enclosing(self, name: str, inside: "list[Node]", node: "Node", inherits: bool) -> Enclosing:
        found = Enclosing(name, inherits=inherits)
        for one in inside:
            first = one.child(0)
            static = first is not None and first.type == "modifiers" and any(w.type == "static" for w in first.children)
            if one.type == "method_declaration":
                found.methods[self.named(one)] = static
            elif one.type == "enum_constant":
                found.fields[self.named(one)] = True
            for declarator in one.children_by_field_name("declarator"):
                found.fields[self.named(declarator)] = static or one.type == "constant_declaration"
        found.fields |= {self.named(one): False for one in parts(node.child_by_field_name("parameters"))}
        # Lombok and records supply methods that are declared nowhere.
        found.inherits |= node.type == "record_declaration" or b"lombok" in self.source
        return found

    def _components(self, node: "Node") -> Iterator[form.Statement]:
        for one in parts(node.child_by_field_name("parameters")):
            kind, marks = self.kind(one.child_by_field_name("type")), (*self.marks(one)[0], form.Name("Getter"))
            yield form.Assign(
                form.Name(self.named(one)), None, line(one.child_by_field_name("name") or one), kind, marks
            )

    def _field(self, node: "Node") -> Iterator[form.Statement]:
        kind, (marks, words) = self.kind(node.child_by_field_name("type")), self.marks(node)
        marks += tuple(form.Name(word) for word in ("public", "final", "transient") if word in words)
        static = "static" in words or node.type == "constant_declaration"
        for one in node.children_by_field_name("declarator"):
            value = self.optional(one, "value")
            changes = static and "final" not in words and node.type != "constant_declaration"
            value = UNKNOWN if static and (value is None or (changes and isinstance(value, form.Const))) else value
            yield form.Assign(form.Name(self.named(one)), value, line(one), kind, marks, static)

    def _constant(self, node: "Node") -> Iterator[form.Statement]:
        name, at, args = self.named(node), line(node), tuple(self.arguments(node))
        spelt = (
            one.args[0].value
            for one in self.marks(node)[0]
            if isinstance(one, form.Call) and form.last_name(one) == "JsonProperty"
        )
        value: form.Expr = next(spelt, form.Text(name, at))
        if args:
            value = form.Op("constant", (value, form.Call(form.Name(self.classes[-1].name), args, at)))
        yield form.Assign(form.Name(name), value, at, static=True)

    def _method(self, node: "Node") -> Iterator[form.Statement]:
        marks, words = self.marks(node)
        is_method, inner = node.type == "method_declaration", node.child_by_field_name("body")
        name = self.named(node) if is_method else "constructor"
        receives = "" if "static" in words else "instance"
        with self.within_function():
            params = [
                *[form.Param("this", line(node))] * bool(receives),
                *self.params(node.child_by_field_name("parameters")),
            ]
            returns = self.kind(node.child_by_field_name("type"))
            marks += (form.Name("public"),) if "public" in words and _ACCESSOR.match(name) else ()
            body = self.block(inner) if inner else self._annotated(marks, params[1:], returns, line(node))
            function = self.function(name, node, params, body, returns=returns, decorators=marks, receives=receives)
        if inner and is_method and self.classes and self.classes[-1].inherits:
            self.defines.add(f".{name}")
        yield replace(function, line=line(node.child_by_field_name("name") or node))

    def _annotated(
        self, marks: tuple[form.Expr, ...], params: list[form.Param], returns: form.Expr | None, at: int
    ) -> form.Block | None:
        """The body that MapStruct, Jdbi or MyBatis supplies for an abstract method."""
        if b"org.mapstruct" in self.source and returns and params:
            return self._mapping(marks, params, returns, at)
        mark = next((one for one in marks if form.last_name(one) in _STATEMENTS and isinstance(one, form.Call)), None)
        if mark is None or not (b"org.jdbi" in self.source or b"org.apache.ibatis" in self.source):
            return None
        bound = form.Object(
            tuple(form.Entry(form.Text(_bound_as(one), at), form.Name(one.name), at) for one in params), at
        )
        mappers = (
            one.args[0].value for one in marks if isinstance(one, form.Call) and "RowMapper" in form.last_name(one)
        )
        args = (
            mark.args[0].value,
            bound,
            form.TypeName(returns or UNKNOWN),
            form.Text(form.last_name(mark), at),
            *mappers,
        )
        call = self.call(form.Attr(UNKNOWN, ANNOTATED_SQL, at), (form.Arg("", one, at) for one in args), at)
        return (form.Leave("return", call),)

    def _mapping(
        self, marks: tuple[form.Expr, ...], params: list[form.Param], returns: form.Expr, at: int
    ) -> form.Block:
        given = form.Object(tuple(form.Entry(form.Text(one.name, at), form.Name(one.name), at) for one in params), at)
        args: tuple[form.Expr, ...] = (
            given,
            form.TypeName(returns),
            *(form.TypeName(one) for one in marks if isinstance(one, form.Call)),
        )
        return (
            form.Leave(
                "return", self.call(form.Attr(UNKNOWN, MAPPING, at), (form.Arg("", one, at) for one in args), at)
            ),
        )

    statements = CodeLowering.statements | {
        **dict.fromkeys(_KINDS, _declaration), "package_declaration": _package, "import_declaration": _import,
        "field_declaration": _field, "constant_declaration": _field, "enum_constant": _constant,
        "method_declaration": _method, "constructor_declaration": _method,
    }  # fmt: skip


def _bound_as(param: form.Param) -> str:
    named = (one.args[0] for one in param.decorators if isinstance(one, form.Call))
    return next((arg.value.text for arg in named if not arg.name and isinstance(arg.value, form.Text)), param.name)


def accessed(method: form.Function) -> str:
    """The field that a method only returns, or only sets."""
    only = method.body[0] if len(method.body) == 1 else None
    if isinstance(only, form.Leave) and len(method.params) == 1:
        target = only.value
    elif isinstance(only, form.Assign) and len(method.params) == 2 and only.value == form.Name(method.params[1].name):
        target = only.target
    else:
        return ""
    return target.name if isinstance(target, form.Attr) and target.of == THIS else ""


def property_of(method: str) -> str:
    """`userId` for `getUserId`."""
    prefix = _ACCESSOR.match(method)
    return lower_first(method[prefix.end() :]) if prefix else method


def _with_accessors(body: list[form.Statement]) -> list[form.Statement]:
    fields = {form.last_name(one.target): at for at, one in enumerate(body) if isinstance(one, form.Assign)}
    dropped = set()
    for position, method in enumerate(body):
        name = accessed(method) if isinstance(method, form.Function) else ""
        if isinstance(method, form.Function) and name in fields and name in (method.name, property_of(method.name)):
            field = body[fields[name]]
            assert isinstance(field, form.Assign)
            mark = form.Name("Getter" if len(method.params) == 1 else "Setter")
            own = [one for one in (*method.decorators, *method.params[-1].decorators) if one != form.Name("public")]
            own += [form.Name(BY_PROPERTY)] * any(form.last_name(one) in ("Id", "EmbeddedId") for one in own)
            body[fields[name]] = replace(field, decorators=(*field.decorators, *own, mark))
            dropped.add(position)
    return [node for position, node in enumerate(body) if position not in dropped]


def _constructors(body: list[form.Statement], kind: str, marks: set[str], at: int) -> Iterator[form.Function]:
    fields = [node for node in body if isinstance(node, form.Assign) and not node.static]
    finals = [
        node
        for node in fields
        if node.value is None and {form.Name("final"), form.Name("NonNull")} & {*node.decorators}
    ]
    free = [node for node in fields if node.value is None or form.Name("final") not in node.decorators]
    stated = {len(node.params) - 1 for node in body if isinstance(node, form.Function) and node.name == "constructor"}
    wanted = [free] * (kind == "record" or bool({"AllArgsConstructor", "Value"} & marks))
    wanted += [finals] * bool({"RequiredArgsConstructor", "Data"} & marks) + [[]] * ("NoArgsConstructor" in marks)
    for listed in {len(one): one for one in wanted if len(one) not in stated}.values():
        names = [form.last_name(node.target) for node in listed]
        params = (
            form.Param(name, at, "", node.type, None, node.decorators) for name, node in zip(names, listed, strict=True)
        )
        steps = tuple(
            form.Assign(form.Attr(THIS, name, node.line), form.Name(name), node.line)
            for name, node in zip(names, listed, strict=True)
        )
        yield form.Function(
            "constructor", (form.Param("this", at), *params), steps or (UNKNOWN,), at, at, sets=tuple(names)
        )
