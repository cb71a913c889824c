"""TypeORM's repositories, entity manager and query builder."""

import re

from downwind.model.assets import Use
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Row
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Piece,
    Text,
    Value,
    flat,
    is_vague,
    text,
    text_of,
)
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Hint, language
from downwind.sources.code.typed.messages import keywords
from downwind.sources.code.typed.records import Record, as_records, record_of
from downwind.sources.code.typescript.hooks import methods, types_named

_OPTIONS: dict[str, Use] = {"where": "filter", "select": "named", "order": "sort", "relations": "join"}
_BY_CRITERIA = (
    "findBy findOneBy findOneByOrFail findAndCountBy countBy existsBy delete softDelete restore increment decrement "
    "update"
)
_BY_OPTIONS = "find findOne findOneOrFail findAndCount count exists"
_WRITES = "save insert upsert create"
_PATH = re.compile(r'(?<![\w.:])"?(\w+)"?\."?(\w+)')


class Repository(Value):
    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def attr(self, ev: Evaluator, name: str, at: object) -> Value:
        return Outside("typeorm.EntityManager()", Args(ev.here)) if name == "manager" else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        entity, at, first = self.entity, args.at, args.first
        if name == "query":
            return self.attr(ev, "manager", at).method(ev, name, args)
        tables.touch(ev, entity, at)
        if name == "createQueryBuilder":
            return Builder(entity, {args.text(0) or (entity.cls.label if entity.cls else ""): entity})
        if name in _BY_CRITERIA.split():
            tables.read_keys(ev, entity, first, at, "filter")
        for key, value in keywords(ev, first).items() if name in _BY_OPTIONS.split() else ():
            if key in _OPTIONS:
                tables.read_keys(ev, entity, value, at, _OPTIONS[key])
                for word in filter(None, map(text_of, flat([value]))):
                    entity.read(ev, word.partition(".")[0], at, _OPTIONS[key])
        if name == "create" and entity.cls and not isinstance(first, Items):
            made = record_of(ev, entity.cls)
            for key, slot in first.state(ev).slots.items() if type(first) is Shape else ():
                made.put(ev, text(key, slot.at), slot.value, slot.at)
            return made if type(first) is Shape or not args.plain else first
        if name in (*_WRITES.split(), "update"):
            tables.save(ev, entity, args.plain[-1] if name == "update" and args.plain else first, at)
        return (
            _rows(ev, entity, name)
            if name.startswith("find")
            else first
            if isinstance(first, Record)
            else _rows(ev, entity, "One")
        )


def _rows(ev: Evaluator, entity: Entity, name: str) -> Value:
    rows = as_records(ev, Row(entity) if "One" in name else Items([Row(entity)], False))
    return Items([rows, NOTHING]) if "AndCount" in name else rows


class Builder(Value):
    def __init__(self, entity: Entity | None, aliases: dict[str, Entity]) -> None:
        self.entity, self.aliases = entity, aliases

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        first, at = args.first, args.at
        named, alias = _entity(ev, first), args.text(2 if "AndMap" in name else 1)
        if name.startswith("get") and "Raw" not in name and name != "getCount":
            return _rows(ev, self.entity, name) if self.entity else NOTHING
        if named and name in ("from", "update", "into"):
            self.entity = self.entity or named
        if "Join" in name and (path := _PATH.fullmatch(text_of(first) or "")) and path[1] in self.aliases:
            link = self.aliases[path[1]].links.get(path[2])
            named = link.target(ev) if link else None
        if named and alias:
            self.aliases[alias] = named
        use: Use = "filter" if "here" in name else "join" if "Join" in name else "sort" if "rder" in name else "named"
        for one in flat(args.plain):
            for piece in one.parts if isinstance(one, Text) else ():
                for start, word in _PATH.findall(piece.text) if isinstance(piece, Piece) else ():
                    self._read(ev, start, word, args, use)
            if is_callable(one) and not isinstance(one, Class):
                one.call(ev, Args(at, [self]))
        if self.entity and name in ("set", "values"):
            tables.save(ev, self.entity, first, at)
        elif self.entity and use == "filter" and type(first) is Shape:
            tables.read_keys(ev, self.entity, first, at, use)
        return self

    def _read(self, ev: Evaluator, alias: str, word: str, args: Args, use: Use) -> None:
        """SQL may name the column as well as the attribute."""
        if entity := self.aliases.get(alias):
            mapped = (name for name, (_, column) in entity.columns.items() if column == word)
            entity.read(ev, word if word in entity.columns else next(mapped, word), args.at, use)


def _entity(ev: Evaluator, value: Value | None) -> Entity | None:
    cls = value.cls if isinstance(value, Record) else value
    return language(ev).entity(ev, cls) if isinstance(cls, Class) and cls.node.kind == "" else None


@types_named("Repository TreeRepository SelectQueryBuilder")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    entity = _entity(ev, hint.args[0].core) if hint.args and getattr(hint.core, "library", "") == "typeorm" else None
    return None if entity is None else Builder(entity, {}) if "Builder" in hint.name else Repository(entity)


@methods(f"getRepository getTreeRepository createQueryBuilder {_BY_CRITERIA} {_BY_OPTIONS} {_WRITES}")
def _through_manager(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """The entity is the first argument, or, as an active record, the receiver."""
    if not imports(ev, "typeorm"):
        return None
    if entity := _entity(ev, receiver):
        return Repository(entity).method(ev, name, Args(args.at, args.plain or [receiver]))
    entity = (
        _entity(ev, next(flat(args.plain[:1]), None)) if is_vague(receiver) or isinstance(receiver, Outside) else None
    )
    if entity is None:
        return Builder(None, {}) if name == "createQueryBuilder" and library_of(ev, receiver) == "typeorm" else None
    rest = args.plain[isinstance(args.first, Class) :]
    return (
        Repository(entity) if name.endswith("Repository") else Repository(entity).method(ev, name, Args(args.at, rest))
    )
