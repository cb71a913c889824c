"""Spring Data's repositories, JPQL and the EntityManager."""

import re

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Row
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Alias,
    Args,
    Items,
    Outside,
    Piece,
    Text,
    Value,
    flat,
    options,
)
from downwind.sources.code.java.frameworks.jpa_entities import each_mark
from downwind.sources.code.java.hooks import HOOKS, methods
from downwind.sources.code.java.lower_classes import ENTITY, property_of
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.fragments import names_in
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.hints import language, read_hint
from downwind.sources.code.typed.records import Record, as_records, marks, members
from downwind.sources.code.words import lower_first

_DERIVED = re.compile(r"(?:find|read|get|query|search|stream|count|exists|delete|remove)\w*?By(\w*)")
_CONDITION = re.compile(
    r"(?:Is)?(?:Not)?(?:Null|Empty|True|False|Like|In|Between|Before|After|Equals|Containing|Contains|StartingWith"
    r"|StartsWith|EndingWith|EndsWith|(?:Less|Greater)Than(?:Equal)?)?(?:(?:All)?Ignor(?:e|ing)Case)?$"
)
_SOURCE = re.compile(
    r"(?:\b(?:from|join|update)\s+(?:fetch\s+)?|,\s*(?=[A-Z]))([\w.]+)\s+(?:as\s+)?((?!join\b)\w*)", re.IGNORECASE
)
_CLAUSES = ("where", "set", "order", "group", "left", "inner")
_PATH = re.compile(r"(?<![\w.:#])(\w+)((?:\.\w+)+)")


def _repository_entity(ev: Evaluator, cls: Class) -> Entity | None:
    for one in cls.classes(ev):
        for mark in one.node.decorators:
            base = mark.args[0] if isinstance(mark, form.Op) and mark.op == "extends" else None
            if (
                isinstance(base, form.Index)
                and isinstance(base.key, form.Items)
                and "Repository" in form.last_name(base)
            ):
                target = read_hint(ev, base.key.items[0], one.scope).cls
                if target and (entity := language(ev).entity(ev, target)):
                    return entity
    return None


@into(HOOKS.on_class)
def _repository(ev: Evaluator, cls: Class) -> None:
    """Spring checks every query of a repository as it starts, whether or not it is called."""
    for named in each_mark(ev, cls.node.decorators, cls.scope, "NamedQuery"):
        _jpql(ev, named.named.get("query"))
    entity = _repository_entity(ev, cls) if cls.node.kind == "interface" and cls.node.bases else None
    for node in cls.node.body if entity else ():
        if not isinstance(node, form.Function) or node.body or entity is None:
            continue
        at, query = ev.at(cls.scope, node.line), marks(ev, node.decorators, cls.scope, "Query", "NativeQuery")
        tables.touch(ev, entity, at)
        if graph := marks(ev, node.decorators, cls.scope, "EntityGraph"):
            for path in (one for one in flat([graph.named.get("attributePaths")]) if isinstance(one, Text)):
                _walk(ev, entity, path.spelt().split("."), path.place(at))
        if query and (query.flag("nativeQuery") or marks(ev, node.decorators, cls.scope, "NativeQuery")):
            for sql in filter(None, (query.get(0), query.named.get("countQuery"))):
                sql_strings.run(ev, sql, None, at)
        elif query:
            _jpql(ev, query.get(0), entity)
            _jpql(ev, query.named.get("countQuery"), entity)
        elif marks(ev, node.decorators, cls.scope, "Find"):  # Jakarta Data goes by the names of the parameters
            for param in node.params[1:]:
                by = marks(ev, param.decorators, cls.scope, "By")
                _walk(ev, entity, ((by and by.text(0)) or param.name).split("."), at)
        elif match := _DERIVED.fullmatch(node.name):
            filters, _, order = match[1].partition("OrderBy")
            for condition in filter(None, re.split(r"(?:And|Or)(?=[A-Z])", filters)):
                _by_name(ev, entity, condition, at, "filter")
            for name in filter(None, re.split("Asc|Desc(?![a-z])", order)):
                _by_name(ev, entity, name, at, "sort")
            _project(ev, entity, read_hint(ev, node.returns, cls.scope).cls)


def _project(ev: Evaluator, entity: Entity, view: Class | None) -> None:
    """A query that returns another type than its entity selects that type's properties."""
    if view is None or language(ev).entity(ev, view):
        return
    getters = (one for one in view.node.body if isinstance(one, form.Function) and not one.body and not one.decorators)
    for getter in getters:
        entity.read(ev, property_of(getter.name), ev.at(view.scope, getter.line))
    for name, member in members(ev, view).items():
        entity.read(ev, name, member.at)


def _sort(ev: Evaluator, entity: Entity, values: list[Value], at: Place, depth: int = 0) -> None:
    """The properties that a Sort names, however deep in a page's request."""
    for one in flat(values) if caps.TYPE_NESTING.allows(depth) else ():
        if isinstance(one, Outside):
            for name in one.args.plain if one.args and one.label in ("by", "asc", "desc") else ():
                if isinstance(name, Text) and name.text:
                    _walk(ev, entity, name.text.split("."), name.place(at))
            _sort(ev, entity, [*(one.args.plain if one.args else ()), one.base or NOTHING], at, depth + 1)


def _by_name(ev: Evaluator, entity: Entity, words: str, at: Place, use: Use) -> None:
    """`OwnerLastNameLike` is `owner.lastName`. The longest name that fits is meant."""
    bare = _CONDITION.sub("", words, count=1) if lower_first(words) not in entity.columns else words
    known = [
        name
        for name in (*entity.columns, *entity.links)
        if bare.replace("_", "").lower().startswith(name.replace(".", "").lower())
    ]
    name = max(known, key=len, default="")
    rest = bare.replace("_", "")[len(name.replace(".", "")) :]
    link = entity.links.get(name)
    target = link.target(ev) if link and rest else None
    entity.read(ev, name if name and (target or not rest) else lower_first(bare), at, use)
    if target:
        _by_name(ev, target, rest, at, use)


def _jpql(ev: Evaluator, query: Value | None, own: Entity | None = None) -> Entity | None:
    """Returns the entity that it is about. `own` is that of the repository that it stands in."""
    aliases: dict[str, Entity] = {}
    sql_strings.note(ev, query)
    for one in options(query):
        pieces = [part for part in one.parts if isinstance(part, Piece)] if isinstance(one, Text) else []
        whole = one.spelt(" ") if isinstance(one, Text) else ""
        whole = whole.replace("#{#entityName}", own.cls.label) if own and own.cls else whole
        for source, alias in _SOURCE.findall(whole + " "):
            start, *steps = source.split(".")
            entity = (
                _walk(ev, aliases[start], steps, None)
                if start in aliases
                else _named(ev, source.rpartition(".")[2], pieces[0].at)
            )
            if entity:
                alias = "" if alias.lower() in _CLAUSES else alias
                aliases |= {alias: entity} if alias or not aliases else {}
                tables.touch(ev, entity, pieces[0].at)
        for piece in pieces:
            for match in _PATH.finditer(piece.text):
                at = piece.at if piece.flat else piece.at.on(piece.at.line + piece.text.count("\n", 0, match.start()))
                if match[1] in aliases:
                    _walk(ev, aliases[match[1]], match[2][1:].split("."), at)
        # Without an alias, an attribute stands by itself.
        bare = aliases.get("") or (own if not aliases else None)
        for table, name, at in names_in(one, pieces[0].at) if bare and pieces else ():
            if bare and (table or name)[0].islower() and table not in aliases.keys() - {""}:
                _walk(ev, bare, [*filter(None, [table]), name], at)
    return next(iter(aliases.values()), None)


def _walk(ev: Evaluator, entity: Entity, steps: list[str], at: Place | None) -> Entity | None:
    """Reads each step, given a place."""
    while steps:
        count = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in entity.columns), 1)
        name, steps = ".".join(steps[:count]), steps[count:]
        if at:
            entity.read(ev, name, at)
        target = entity.links[name].target(ev) if name in entity.links else None
        if target is None:
            return None
        entity = target
    return entity


def _named(ev: Evaluator, name: str, at: Place) -> Entity | None:
    """A query knows an entity by the name that its annotation gives, or else by that of its class."""
    folder = at.path.rpartition("/")[0]
    classes = [
        module.scope.own(ev, node.name)
        for module in ev.program.modules("defines", folder, ENTITY + name)
        for node in module.body.body
        if isinstance(node, form.Class)
        and (marks(ev, node.decorators, module.scope, "Entity") or Args(at)).text(None, "name") == name
    ] or (module.scope.own(ev, name) for module in ev.program.modules("defines", folder, name))
    return next((found for cls in classes if isinstance(cls, Class) and (found := language(ev).entity(ev, cls))), None)


class Query(Value):
    def __init__(self, entity: Entity | None) -> None:
        self.entity = entity

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if not name.startswith("get"):
            return self
        row = as_records(ev, Row(self.entity)) if self.entity else NOTHING
        return row if "Single" in name else Items([row], False)


@methods("createQuery createSelectionQuery createMutationQuery")
def _create_query(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_text = any(isinstance(one, Text) for one in options(args.first))
    return Query(_jpql(ev, args.first)) if is_text and "andle" not in receiver.label else None


@methods("save saveAll saveAndFlush saveAllAndFlush persist persistAndFlush merge")
def _save(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    records = [one for one in flat(args.plain[:1] or [receiver]) if isinstance(one, Record)]
    found = [(one, entity) for one in records if (entity := language(ev).entity(ev, one.cls))]
    for record, entity in found:
        tables.save(ev, entity, record, args.at)
    return args.first if found else None


@methods(
    "find findById findByIdOrNull findAll findAllById findOne getById getOne getReference getReferenceById listAll"
)
def _find(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    kind = args.first
    cls = (
        read_hint(ev, kind.node, kind.scope).cls
        if isinstance(kind, Alias)
        else receiver
        if isinstance(receiver, Class)
        else None
    )
    entity = (
        language(ev).entity(ev, cls)
        if cls
        else _repository_entity(ev, receiver.cls)
        if isinstance(receiver, Record)
        else None
    )
    if entity is None:
        return None
    tables.touch(ev, entity, args.at)
    if isinstance(receiver, Class) and isinstance(kind, Text):  # Panache takes a part of a query
        _jpql(ev, kind, entity)
    _sort(ev, entity, args.plain, args.at)
    return as_records(ev, Items([Row(entity)], False) if "All" in name else Row(entity))
