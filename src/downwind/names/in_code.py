"""Finds the mentions of a name in lowered code. Comments, prose and local variables are none."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import astuple, replace

from downwind.model.memo import encode
from downwind.model.query import HOLE
from downwind.model.walk import walk
from downwind.names.mentions import QUERIES, TOKEN, Mention, Role, names_of, sql_words, tables_in
from downwind.names.sought import spelling_in
from downwind.sources.code import form
from downwind.sources.code.evaluation.watch import LOOKUPS, REFLECTS
from downwind.sources.code.words import bare, lower_first, plural, snake

_PATH = re.compile(r"[-+^=@$]?[\w.-]+")
#: `author:id,name`, `books.*.name`, `books.name as title`.
_STEPS = re.compile(r"[\w.*]+(?:(?:[:,|] ?| as )[\w.*]+)*", re.IGNORECASE)
#: What stands between the properties in the name of a query that Spring Data derives, such as `findByNameAndAge`.
_TERMS = re.compile(
    r"(?:(?:Is|Not|Null|In|Like|Between|Before|After|True|False|(?:Less|Greater)Than|Equals?|Containing|Contains"
    r"|(?:Starting|Ending)With|IgnoreCase|Asc|Desc)*)(?:And(?=[A-Z])|OrderBy|Or(?=[A-Z])|$)"
)
_NAMES_TABLE = re.compile(r"(?:select|delete)?_?from|table|(?:insert)?_?into|\w*join|update|db|knex|trx", re.IGNORECASE)
_PROSE = re.compile(r"</?\w+>|%[+#]?[vq]|\w=%\w+ \w+=|^\W*[A-Z][a-z]+ [a-z]+ ")
_VISITS = frozenset("map flatMap forEach filter find findLast findIndex some every sort toSorted anyMatch".split())
_COMPARES = re.compile(r"(?:where|equals?|like|^eq|^ne|having)$", re.IGNORECASE)
#: These take the key of a message, a route, a view or a setting.
_TAKE_KEYS = frozenset("t l __ trans trans_choice translate route to_route view config".split())
_TELLS_TABLE = ("table_name", "quoted_table_name", "getTable")
_BEFORE_HOLE = re.compile(r"\b(?:from|join) $", re.IGNORECASE)
_OPERATORS = ("=", "!=", "<>", "<", ">", "<=", ">=", "like")
_CONSTRUCTORS = ("__init__", "constructor")


class _Where(Struct, frozen=True):
    around: tuple[str, ...] = ()
    cls: str = ""
    function: str = ""
    #: The call that it is an argument of, and the definition or statement whose strings belong together.
    callee: str = ""
    unit: object = None
    line: int = 1

    def inside(self, name: str) -> "_Where":
        return replace(self, around=(*self.around, name)) if name else self


@dataclass(slots=True)
class _Finder:
    stems: frozenset[str]
    #: The lines that spell one of them, in order.
    lines: list[int]
    #: A class is sought, and not a field.
    classes: bool
    #: What a constructor sets is declared by that.
    sets_declare: bool
    #: The language's models declare no columns, so that its strings name them in many more ways.
    reflects: bool
    found: list[Mention] = field(default_factory=list)
    _tables: dict[int, dict[str, str]] = field(default_factory=dict)

    def note(self, token: str, line: int, role: Role, receiver: str, where: _Where, is_call: bool = False) -> None:
        if self.reflects and role in ("entry", "keyword") and "." in token:
            self._text(form.Text(token, line), where)
        elif word := spelling_in(token, self.stems):
            tables = names_of(self.tables_of(where.unit)) if role == "string" else ()
            source = _source(where.unit, receiver, line) if role in ("attribute", "key") and len(receiver) < 8 else ""
            more = where.around, where.function, False, tables, is_call, source
            self.found.append(Mention(line, word, role, receiver, *more))

    def tables_of(self, unit: object) -> dict[str, str]:
        if id(unit) not in self._tables:
            self._tables[id(unit)] = _tables_of(unit)
        return self._tables[id(unit)]

    def spells(self, node: object) -> bool:
        """A look at its stored form is far quicker than a walk."""
        stored = bare(encode(node).decode(errors="replace"))
        return any(stem in stored for stem in self.stems)

    def holds_hit(self, node: form.Function) -> bool:
        first = min((node.line, *(getattr(one, "line", node.line) for one in node.decorators)))
        return bisect_left(self.lines, first) < bisect_left(self.lines, node.last_line + 1)

    def children(self, node: object, where: _Where) -> Iterator[tuple[object, _Where]]:
        if isinstance(node, tuple):
            parts = (one for one in node if isinstance(one, Struct | tuple) and self.spells(one))
            yield from ((one, where if where.unit else replace(where, unit=one)) for one in parts)
        elif isinstance(node, form.Class):
            yield from self._class(node, where)
        elif isinstance(node, form.Function):
            if self.holds_hit(node):
                function = where.function or f"{where.cls}:{node.name}"
                unit = where.unit if where.function else node
                inner = replace(where.inside(node.name), function=function, callee="", unit=unit, line=node.line)
                for param in node.params:
                    self.note(param.name, param.line, "parameter", "", inner)
                yield (node.params, node.returns, node.decorators, node.body), inner
        elif isinstance(node, form.Call):
            yield from self._call(node, replace(where, line=node.line))
        elif isinstance(node, form.Attr):
            self.note(node.name, node.line, "attribute", form.spelt(node.of), where)
            yield node.of, where
        elif isinstance(node, form.Index) and isinstance(node.key, form.Text):
            self.note(node.key.text, node.key.line, "key", form.spelt(node.of), where)
            yield node.of, where
        elif isinstance(node, form.Entry) and isinstance(node.key, form.Text):
            self.note(node.key.text, node.line, "entry", where.callee, where)
            yield node.value, where.inside(node.key.text)
        elif isinstance(node, form.Assign):
            yield from self._assign(node, replace(where, line=node.line))
        elif isinstance(node, form.Text):
            self._text(node, where)
        elif isinstance(node, form.Op) and node.op == "::" and isinstance(method := node.args[1], form.Text):
            self.note(method.text, method.line, "attribute", form.spelt(node.args[0]), where)
            yield node.args[0], where
        elif isinstance(node, form.Name) and not self.classes:
            self._bare(node, where)
        elif isinstance(node, form.Name | form.Import):
            if self.classes and node.name[:1].isupper():
                line = self.lines[min(bisect_left(self.lines, where.line), len(self.lines) - 1)]
                self.note(node.name, line, "word", getattr(node, "module", ""), where)
        elif isinstance(node, Struct):
            yield astuple(node), where

    def _bare(self, node: form.Name, where: _Where) -> None:
        """In some languages a method names its class's fields with nothing in front."""
        unit = where.unit
        if where.cls and isinstance(unit, form.Function) and spelling_in(node.name, self.stems):
            bound = (one.name if isinstance(one, form.Param) else getattr(one, "target", None) for one in walk(unit))
            if {node, node.name}.isdisjoint(one for one in bound if isinstance(one, str | form.Name)):
                for line in (one for one in self.lines if max(where.line, unit.line) <= one <= unit.last_line):
                    self.note(node.name, line, "word", "", where)

    def _class(self, node: form.Class, where: _Where) -> Iterator[tuple[object, _Where]]:
        name = node.name or (where.around[-1] if where.around else "")
        inner = replace(where.inside(node.name), cls=name, callee="", line=node.line)
        if self.classes:
            self.note(node.name, node.line, "declared", "", where)
        yield (node.bases, node.decorators), inner
        for one in node.body:
            own = replace(inner, unit=one)
            if isinstance(one, form.Assign) and isinstance(one.target, form.Name):
                self.note(one.target.name, one.line, "declared", name, inner)
                yield (one.value, one.type, one.decorators), replace(own.inside(one.target.name), line=one.line)
                continue
            if isinstance(one, form.Function):
                for word in (one.name, *(one.sets if one.name in _CONSTRUCTORS and self.sets_declare else ())):
                    self.note(word, one.line, "declared", name, inner, word == one.name)
                for term in _TERMS.split(one.name.partition("By")[2]) if not one.body else ():
                    self.note(lower_first(term), one.line, "string", name, replace(inner.inside("filter"), unit=one))
            yield one, own

    def _assign(self, node: form.Assign, where: _Where) -> Iterator[tuple[object, _Where]]:
        if self.classes and isinstance(node.target, form.Name) and not isinstance(node.value, form.Import):
            self.note(node.target.name, node.line, "declared", "", where)
        elif not isinstance(node.target, form.Name):
            yield node.target, where
        yield (node.value, node.type, node.decorators), where.inside(form.last_name(node.target))

    def _call(self, node: form.Call, where: _Where) -> Iterator[tuple[object, _Where]]:
        if isinstance(node.callee, form.Attr):
            self.note(node.callee.name, node.callee.line, "attribute", form.spelt(node.callee.of), where, True)
        yield node.callee.of if isinstance(node.callee, form.Attr) else node.callee, where
        callee, name = form.spelt(node.callee), form.last_name(node.callee)
        inner = replace(where.inside(callee), callee=callee)
        is_lookup = name in LOOKUPS and isinstance(node.callee, form.Attr)
        for position, arg in enumerate(node.args):
            self.note(arg.name, arg.line, "keyword", callee, inner if self.reflects else where)
            if isinstance(arg.value, form.Text) and arg.value.text.isidentifier() and not arg.name:
                if position == 0 and is_lookup:
                    self.note(arg.value.text, arg.value.line, "key", callee.rpartition(".")[0], where, True)
                    continue
                if position == 1 and name in REFLECTS:
                    self.note(arg.value.text, arg.value.line, "key", form.spelt(node.args[0].value), where.inside(name))
                    continue
            if name in _TAKE_KEYS and not position and not arg.name and isinstance(arg.value, form.Text):
                continue
            is_compared = any(getattr(one.value, "text", "") in _OPERATORS for one in node.args[position + 1 :][:1])
            if (
                position
                and _COMPARES.search(name)
                and not is_compared
                and not arg.name
                and isinstance(arg.value, form.Text)
            ):
                continue  # the value that a column is compared with
            yield arg.value, inner.inside(arg.name if arg.name.isidentifier() else "")

    def _text(self, node: form.Text, where: _Where) -> None:
        if not any(spelling_in(one, self.stems) for one in (node.text, *TOKEN.findall(node.text))):
            return
        if self.reflects and _STEPS.fullmatch(node.text):
            for steps in (
                path.removesuffix(".*").split(".") for path in re.findall(r"(?<! as )(?<![\w.*])[\w.*]+", node.text)
            ):
                self.note(steps[-1], node.line, "string", steps[-2] if steps[1:] else where.callee, where)
            return
        if _PATH.fullmatch(node.text):
            whole = node.text.lstrip("-+^=@$")
            steps = [whole] if bare(whole) in self.stems else [] if "-" in whole else TOKEN.findall(whole)
            for position, step in enumerate(steps):
                self.note(step, node.line, "string", steps[position - 1] if position else where.callee, where)
            return
        own, around = tables_in(node.text), self.tables_of(where.unit)
        tables = around | own
        is_prose = not tables and _PROSE.search(node.text)
        is_queried = self.reflects and bool(QUERIES.search(snake(where.callee.rpartition(".")[2])))
        for offset, word, table in sql_words(node.text, self.stems, tables, queried=is_queried) if not is_prose else ():
            line = node.line + (0 if node.flat else node.text.count("\n", 0, offset))
            named = names_of(tables if table else own or around)
            self.found.append(Mention(line, word, "sql", table, (), where.function, False, named))


def _source(unit: object, receiver: str, line: int) -> str:
    """What a variable was last given before a line: by an assignment, a loop, or a call that hands it each element."""
    found = [(0, "")]
    for node in walk(unit) if receiver and "." not in receiver else ():
        if isinstance(node, form.Assign | form.Loop) and node.line <= line:
            names = node.target.items[-1:] if isinstance(node.target, form.Items) else (node.target,)
            value = node.value if isinstance(node, form.Assign) else node.over
            found += [(node.line, form.spelt(value))] if form.Name(receiver) in names else []
        elif isinstance(node, form.Call) and isinstance(node.callee, form.Attr) and node.args:
            act = node.args[0].value
            if isinstance(act, form.Function) and act.line <= line <= act.last_line and node.callee.name in _VISITS:
                found += [(act.line, form.spelt(node.callee.of)) for one in act.params[:2] if one.name == receiver]
    at, source = max(found)
    return _source(unit, source, at) if source.startswith("<") and source != receiver else source


def _tables_of(unit: object) -> dict[str, str]:
    """Those that the strings of a function name, as SQL or to a builder."""
    nodes = list(walk(unit))[::-1]
    texts = sorted((one for one in nodes if isinstance(one, form.Text)), key=lambda one: one.line)
    calls = (one for one in nodes if isinstance(one, form.Call) and _NAMES_TABLE.fullmatch(form.last_name(one.callee)))
    given = [first.text for one in calls if one.args and isinstance(first := one.args[0].value, form.Text)]
    asked = (one.of for one in nodes if isinstance(one, form.Attr) and one.name in _TELLS_TABLE)
    given += [plural(snake(name)) for name in map(form.last_name, asked) if name[:1].isupper()]
    built = "".join(f" select * from {name} ;" for name in given if re.fullmatch(r"[\w. ]+", name))
    return tables_in(" ".join(one.text + HOLE * bool(_BEFORE_HOLE.search(one.text[-9:])) for one in texts) + built)


def mentions_in(
    body: form.Block,
    stems: frozenset[str],
    lines: list[int],
    *,
    classes: bool,
    sets_declare: bool = True,
    reflects: bool = False,
) -> list[Mention]:
    finder = _Finder(stems, lines, classes, sets_declare, reflects)
    todo: list[tuple[object, _Where]] = [(body, _Where())] if lines else []
    while todo:
        todo += finder.children(*todo.pop())
    return sorted(set(finder.found))
