"""Lowers TypeScript's imports, exports, classes and types."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.form import UNKNOWN
from downwind.sources.code.typed.lowering import THIS, line, parts
from downwind.sources.code.typescript.lower_code import EXPORTS, FUNCTIONS, CodeLowering, is_field

if TYPE_CHECKING:
    from tree_sitter import Node

#: The word by which a file tells the others that its ORM names columns in snake case.
SNAKE_CASE = "<snake>"
#: The word for a file that defines Drizzle's relations, and the calls that do.
RELATIONS, RELATING = "<relations>", ("relations", "defineRelations", "defineRelationsPart")
_SNAKE_CASE = re.compile(rb"""casing:\s*["']snake_case|new SnakeNamingStrategy""")
_NOTHING = (form.Name("null"), form.Name("undefined"), form.Name("void"), form.Const(None))


class TypeScriptLowering(CodeLowering):
    def module(self, root: "Node") -> form.Block:
        """A type may share its name with a value, such as the schema that it is inferred from, which then stands."""
        body = self.block(root)
        self.defines.update([SNAKE_CASE] if _SNAKE_CASE.search(self.source) else [])
        values = {
            form.last_name(node.target): node for node in body if isinstance(node, form.Assign) and not _is_type(node)
        }
        self.defines.update(name for name, node in values.items() if _makes_table(node.value))
        self.defines.update(RELATIONS for node in values.values() if form.last_name(node.value) in RELATING)
        return tuple(node for node in body if not (_is_type(node) and _name_of(node) in values))

    def _import(self, node: "Node") -> Iterator[form.Statement]:
        source, at = self.key(node.child_by_field_name("source")), line(node)
        for clause in parts(node):
            if clause.type == "import_require_clause":
                yield self.declare(self.word(parts(clause)[0]), form.Import(self.key(parts(clause)[1]), EXPORTS), at)
            for one in parts(clause) if clause.type == "import_clause" else ():
                if one.type == "named_imports":
                    yield from self._specifiers(one, source)
                else:
                    is_default = one.type == "identifier"
                    self.aliases[self.word(one)] = "default"
                    yield self.declare(
                        self.word(one if is_default else parts(one)[0]), form.Import(source, "default" * is_default), at
                    )

    def _specifiers(self, node: "Node", source: str) -> Iterator[form.Statement]:
        for one in parts(node):
            name, alias = self.named(one), self.named(one, "alias")
            if alias:
                self.aliases[alias] = name
                self.rename(name, alias)
            if source or alias:
                yield self.declare(alias or name, form.Import(source, name) if source else form.Name(name), line(one))

    def _export(self, node: "Node") -> Iterator[form.Statement]:
        source, at = self.key(node.child_by_field_name("source")), line(node)
        declaration, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        listed = parts(node)
        if declaration:
            marks = self.decorators(node)
            yield from [self._class(declaration, marks)] if marks else self.sequence([declaration])
            if any(one.type == "default" for one in node.children):
                self.rename(self.named(declaration), "default")
                yield form.Assign(form.Name("default"), form.Name(self.named(declaration)), at)
        elif value and value.type in FUNCTIONS:
            yield self.definition(value, "default")
        elif value:
            self.rename(self.word(value), "default")
            outer, self.receiver = self.receiver, form.Name("default")
            yield form.Assign(form.Name("default"), self.expr(value), at)
            self.receiver = outer
        elif listed and listed[0].type == "export_clause":
            yield from self._specifiers(listed[0], source)
        elif listed and listed[0].type == "namespace_export":
            yield self.declare(self.word(parts(listed[0])[0]), form.Import(source), at)
        elif source:
            self.stars.append(source)
        elif listed:
            yield form.Assign(form.Name(EXPORTS), self.expr(listed[0]), at)

    def _class(self, node: "Node", marks: tuple[form.Expr, ...] = ()) -> form.Class:
        clauses = [clause for one in parts(node) if one.type == "class_heritage" for clause in parts(one)]
        bases = [self.field(one, "value") for one in clauses if one.type == "extends_clause"]
        bases += [_plain(self.kind(kind)) for one in clauses if one.type == "implements_clause" for kind in parts(one)]
        self.mentions.update(map(form.last_name, bases))
        outer, self.calls, self.receiver = (self.calls, self.receiver), set(), THIS
        body = tuple(self._members(node.child_by_field_name("body")))
        self.calls, self.receiver = outer
        self.defines.update(f".{one.name}" for one in body if isinstance(one, form.Function) and bases)
        self.defines.add(self.named(node))
        at = line(node.child_by_field_name("name") or node)
        return form.Class(
            self.named(node), tuple(form.Arg("", one, at) for one in bases), body, at, marks + self.decorators(node)
        )

    def _members(self, node: "Node | None") -> Iterator[form.Statement]:
        waiting: list[form.Expr] = []
        for one in parts(node):
            how, name = one.type, self.key(one.child_by_field_name("name"))
            if how == "decorator":
                waiting.append(self.inner(one))
                continue
            marks, waiting = (*waiting, *self.decorators(one)), []
            words = {word.type for word in one.children}
            value = one.child_by_field_name("value")
            is_method = how in ("method_definition", "abstract_method_signature") or (
                how == "method_signature" and node and node.type != "class_body"
            )
            if (is_method and "set" not in words) or (value and value.type in FUNCTIONS):
                receives = "class" if "static" in words else "instance"
                yield self.callable(
                    value or one, name, this=True, decorators=marks, receives=receives, getter="get" in words
                )
                for param in (
                    filter(is_field, parts(one.child_by_field_name("parameters"))) if name == "constructor" else ()
                ):
                    yield self._field(param, self.named(param, "pattern"), self.decorators(param), None, False)
            elif how in ("public_field_definition", "property_signature"):
                yield self._field(one, name, marks, self.optional(one, "value"), "static" in words)

    def _field(
        self, node: "Node", name: str, marks: tuple[form.Expr, ...], value: form.Expr | None, static: bool
    ) -> form.Assign:
        kind = self.kind(node.child_by_field_name("type"))
        kind = form.Op("maybe", (kind or UNKNOWN,)) if any(word.type == "?" for word in node.children) else kind
        return form.Assign(form.Name(name), value, line(node.child_by_field_name("name") or node), kind, marks, static)

    def _interface(self, node: "Node") -> Iterator[form.Statement]:
        listed = [one for clause in parts(node) if clause.type == "extends_type_clause" for one in parts(clause)]
        bases = tuple(form.Arg("", _plain(self.kind(one)), line(one)) for one in listed)
        yield self._structure(node.child_by_field_name("body") or node, self.named(node), bases, node)

    def _structure(
        self, body: "Node", name: str = "", bases: tuple[form.Arg, ...] = (), node: "Node | None" = None
    ) -> form.Class:
        members = tuple(self._members(body))
        members += (form.Lost(line(body)),) * any(one.type == "index_signature" for one in body.named_children)
        generics = tuple(self.named(one) for one in parts(node.child_by_field_name("type_parameters"))) if node else ()
        return form.Class(name, bases, members, line(node or body), (), "interface", generics)

    def _alias(self, node: "Node") -> Iterator[form.Statement]:
        value = node.child_by_field_name("value")
        if value and value.type == "object_type":
            yield self._structure(value, self.named(node), (), node)
        else:
            yield self.declare(self.named(node), form.TypeName(self.kind(value) or UNKNOWN), line(node))

    def _enum(self, node: "Node") -> Iterator[form.Statement]:
        listed = parts(node.child_by_field_name("body"))
        body = tuple(
            form.Assign(
                form.Name(self.key(one.child_by_field_name("name") or one)),
                self.field(one, "value"),
                line(one),
                static=True,
            )
            for one in listed
        )
        yield form.Class(self.named(node), (), body, line(node), (), "enum")

    def kind(self, node: "Node | None") -> form.Expr | None:
        how = node.type if node else ""
        if node is None:
            return None
        if how in ("type_identifier", "predefined_type"):
            return self.name(node)
        listed = parts(node)
        if how in ("type_annotation", "parenthesized_type", "readonly_type"):
            return self.kind(listed[0])
        if how == "generic_type":
            args = tuple(self.kind(one) or UNKNOWN for one in parts(listed[-1]))
            return form.Index(self.kind(listed[0]) or UNKNOWN, form.Items(args), line(node))
        if how == "nested_type_identifier":
            return form.Attr(self.expr(listed[0]), self.named(node), line(node))
        if how in ("union_type", "intersection_type"):
            while listed[0].type == how:
                listed[:1] = parts(listed[0])
            every = [self.kind(one) or UNKNOWN for one in listed]
            kept = tuple(one for one in every if one not in _NOTHING) or (UNKNOWN,)
            whole = kept[0] if len(kept) == 1 else form.Op("union" if how == "union_type" else "all", kept)
            return form.Op("maybe", (whole,)) if len(kept) < len(every) else whole
        if how == "array_type":
            return form.Op("list", (self.kind(listed[0]) or UNKNOWN,))
        if how == "lookup_type":
            return form.Op("member", tuple(self.kind(one) or UNKNOWN for one in listed))
        if how in ("literal_type", "type_query"):
            return self.expr(listed[0])
        return self._structure(node) if how == "object_type" else None

    statements = CodeLowering.statements | {
        "import_statement": _import, "export_statement": _export, "interface_declaration": _interface,
        "type_alias_declaration": _alias, "enum_declaration": _enum, "internal_module": CodeLowering.body,
        **dict.fromkeys(("class_declaration", "abstract_class_declaration"), lambda self, node: [self._class(node)]),
    }  # fmt: skip
    expressions = CodeLowering.expressions | {"class": _class}


def _plain(kind: form.Expr | None) -> form.Expr:
    return kind.of if isinstance(kind, form.Index) else kind or UNKNOWN


def _is_type(node: form.Statement) -> bool:
    if isinstance(node, form.Class):
        return node.kind == "interface"
    return isinstance(node, form.Assign) and isinstance(node.value, form.TypeName)


def _name_of(node: form.Statement) -> str:
    return node.name if isinstance(node, form.Class) else form.last_name(getattr(node, "target", None))


def _makes_table(value: form.Expr | None) -> bool:
    return isinstance(value, form.Call) and form.last_name(value).lower().endswith(("table", "view", "withrls"))
