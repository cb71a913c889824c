"""JPA's entities, named as Hibernate does, or as Spring Boot has it do."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from downwind.model import types
from downwind.model.assets import Field
from downwind.readers.code import form
from downwind.readers.code.classes import Class
from downwind.readers.code.effects import Model
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.hooks import into
from downwind.readers.code.java.hooks import HOOKS, library
from downwind.readers.code.java.lower_classes import QUARKUS, SPRING
from downwind.readers.code.rows import Entity
from downwind.readers.code.sources import shared
from downwind.readers.code.typed.hints import language
from downwind.readers.code.typed.records import Member, marks, members
from downwind.readers.code.typed.tables import Mapped
from downwind.readers.code.values import Alias, Args, Value, flat, text_of
from downwind.readers.code.words import lower_first

library("jpa", r"(?:javax|jakarta)\.persistence|org\.springframework\.data\.jpa")
Spell = Callable[[str], str]
_WITH_ID = ("PanacheEntity", "AbstractPersistable")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z0-9])")


def _own(ev: Evaluator, cls: Class, *names: str) -> Args | None:
    return marks(ev, cls.node.decorators, cls.scope, *names)


def _spelling(ev: Evaluator, cls: Class) -> Spell:
    path, ask = cls.scope.path, ev.program.ask
    folder = path.rpartition("/")[0]
    spring, other = (ask("defines", folder, word).partition("\n")[0] for word in (SPRING, QUARKUS))
    is_spring = bool(spring) and (not other or shared(spring, path) >= shared(other, path))
    setting = ask("property", folder, ".physical-strategy") or ask("property", folder, ".physical-naming-strategy")
    humps = "Standard" not in setting if setting else is_spring

    def spell(name: str) -> str:
        plain = name.strip('`"')
        return _HUMP.sub("_", plain).lower() if humps else plain if plain != name else plain.lower()

    return spell


def _entities(ev: Evaluator, cls: Class) -> list[Class]:
    """Itself and the entities above it."""
    return [one for one in cls.classes(ev) if _own(ev, one, "Entity")]


def _strategy(ev: Evaluator, cls: Class) -> str:
    stated = _own(ev, _entities(ev, cls)[-1], "Inheritance")
    return stated.named["strategy"].label if stated and "strategy" in stated.named else "SINGLE_TABLE"


def _table_name(ev: Evaluator, cls: Class, spell: Spell) -> list[str]:
    cls = _entities(ev, cls)[-1] if _strategy(ev, cls) == "SINGLE_TABLE" else cls
    table, entity = _own(ev, cls, "Table") or Args(ev.here), _own(ev, cls, "Entity") or Args(ev.here)
    schema, name = table.text(None, "schema"), table.text(None, "name") or entity.text(None, "name") or cls.label
    return [spell(one) for one in (*filter(None, [schema]), *name.split("."))]


def _key(ev: Evaluator, cls: Class) -> tuple[str, types.Type]:
    """The column of its primary key, before it is spelt."""
    for name, member in members(ev, cls).items():
        if member.marks(ev, "Id"):
            return (member.marks(ev, "Column") or Args(ev.here)).text(None, "name") or name, member.hint(ev).type
    return "id", types.BIGINT


@into(HOOKS.on_entity)
def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    if not cls.node.decorators or not _own(ev, cls, "Entity"):
        return None
    spell, at = _spelling(ev, cls), ev.at(cls.scope, cls.node.line)
    table = Mapped(ev, cls, _table_name(ev, cls, spell), at, selects=True, nulls=False)
    parents = _entities(ev, cls)[1:]
    if any(base.label in _WITH_ID for base in cls.outside(ev)):
        table.column("id", "id", at, types.BIGINT, False, True)
    above = parents[0].classes(ev) if parents and _strategy(ev, cls) == "JOINED" else []
    if above and (parent := language(ev).entity(ev, parents[0])):
        joined, (key, kind) = _own(ev, cls, "PrimaryKeyJoinColumn"), _key(ev, cls)
        table.column("", spell((joined and joined.text(None, "name")) or key), at, kind, False)
        table.entity.columns, table.entity.links = dict(parent.columns), dict(parent.links)
    stated = _own(ev, _entities(ev, cls)[-1], "DiscriminatorColumn")
    if (parents or stated) and _strategy(ev, cls) == "SINGLE_TABLE":
        table.column("<type>", spell((stated and stated.text(None, "name")) or "dtype"), at, types.TEXT, False)
    overrides = dict(_overrides(ev, _own(ev, cls, "AttributeOverride", "AttributeOverrides")))
    for member in members(ev, cls).values():
        if member.owner not in above and _own(ev, member.owner, "Entity", "MappedSuperclass"):
            _attribute(ev, table, cls, member, spell, overrides, "")
    unseen = [
        base for base in cls.outside(ev) if base.label.startswith(("Abstract", "Base")) and base.label not in _WITH_ID
    ]
    is_view = _own(ev, cls, "Immutable", "Subselect") is not None
    return table.done(is_open=cls.damaged or bool(unseen), managed=not is_view)


def _nested(ev: Evaluator, value: Value | None) -> Iterator[Args]:
    """The annotations inside an annotation."""
    for one in flat([value]):
        if isinstance(one, Alias) and isinstance(one.node, form.Call):
            yield ev.arguments(one.node, one.scope)


def _overrides(ev: Evaluator, args: Args | None) -> Iterator[tuple[str, str]]:
    for one in (args, *_nested(ev, args.get(0))) if args else ():
        for column in _nested(ev, one.named.get("column")):
            yield one.text(None, "name") or "", column.text(None, "name") or ""


def _name_in(ev: Evaluator, args: Args | None, key: str) -> str | None:
    return next((one.text(None, "name") for one in _nested(ev, args.named.get(key))), None) if args else None


def _attribute(
    ev: Evaluator, table: Mapped, cls: Class, member: Member, spell: Spell, overrides: dict[str, str], outer: str
) -> None:
    """`outer` is the path of the embedded objects that it is in."""
    name, hint = member.name, member.hint(ev)
    if member.marks(ev, "Transient", "transient", "Formula"):
        return
    target = hint.cls or (hint.args[-1].cls if hint.how == "map" else None)
    if relation := member.marks(ev, "ManyToOne", "OneToOne", "OneToMany", "ManyToMany"):
        _relation(ev, table, cls, member, target, relation, spell)
    elif member.marks(ev, "ElementCollection"):
        stated, own = member.marks(ev, "CollectionTable"), f"{cls.label}_{_key(ev, cls)[0]}"
        inner = list(members(ev, target).values()) if target and target.node.kind != "enum" else [member]
        columns = [(one.marks(ev, "Column") or Args(one.at)).text(None, "name") or one.name for one in inner]
        listed = [(spell(one), types.UNKNOWN) for one in (_name_in(ev, stated, "joinColumns") or own, *columns)]
        table.side_table(spell((stated and stated.text(None, "name")) or f"{cls.label}_{name}"), member.at, listed)
    elif (
        target
        and not hint.how
        and len(outer) < 100
        and (member.marks(ev, "Embedded", "EmbeddedId") or _own(ev, target, "Embeddable"))
    ):
        own_overrides: dict[str, str] = {}
        for mark in member.node.decorators:
            own_overrides |= dict(
                _overrides(ev, marks(ev, (mark,), member.owner.scope, "AttributeOverride", "AttributeOverrides"))
            )
        for part in members(ev, target).values():
            _attribute(ev, table, cls, part, spell, own_overrides, f"{outer}{name}.")
    else:
        column = member.marks(ev, "Column") or Args(member.at)
        is_key = member.marks(ev, "Id") is not None
        nullable = not is_key and column.flag("nullable") is not False and not hint.name[:1].islower()
        spelt = spell(overrides.get(name) or column.text(None, "name") or name)
        kind = types.Type(hint.type.kind, hint.type.kind) if hint.type.text == "instant" else hint.type
        table.column(
            outer + name,
            spelt,
            column.place("name") if column.at.path == member.at.path else member.at,
            kind,
            nullable,
            is_key,
        )


def _relation(
    ev: Evaluator, table: Mapped, cls: Class, member: Member, target: Class | None, relation: Args, spell: Spell
) -> None:
    many = member.marks(ev, "OneToMany", "ManyToMany") is not None
    if target:
        table.link(member.name, partial(language(ev).entity, cls=target), many)
    if "mappedBy" in relation.named or member.marks(ev, "PrimaryKeyJoinColumn"):
        return
    key, kind = _key(ev, target) if target else ("id", types.UNKNOWN)
    several, through = member.marks(ev, "JoinColumns"), member.marks(ev, "JoinTable")
    joins = list(_nested(ev, several.get(0))) if several else list(filter(None, [member.marks(ev, "JoinColumn")]))
    is_entity = target is not None and bool(_entities(ev, target))
    if through or (many and not joins):
        mine = table.entity.store.name[-1]
        theirs = _table_name(ev, target, spell)[-1] if target and is_entity else member.name
        back = (
            one.name
            for one in (members(ev, target).values() if target else ())
            if (args := one.marks(ev, "ManyToMany")) and args.text(None, "mappedBy") == member.name
        )
        own = _name_in(ev, through, "joinColumns") or f"{next(back, lower_first(cls.label))}_{_key(ev, cls)[0]}"
        other = _name_in(ev, through, "inverseJoinColumns") or f"{member.name}_{key}"
        # Spring names it after the attribute, and plain Hibernate after the other table.
        name = (through and through.text(None, "name")) or f"{mine}_{member.name if spell('aBc') == 'a_bc' else theirs}"
        table.side_table(spell(name), member.at, [(spell(own), _key(ev, cls)[1]), (spell(other), kind)])
        return
    for join in joins or [Args(member.at)]:
        column = spell(text_of(join.named.get("name")) or f"{member.name}_{key}")
        nullable = join.flag("nullable") is not False and relation.flag("optional") is not False
        if not many:
            table.column(member.name, column, member.at, kind, nullable)
        elif target and is_entity:
            field = Field(column, member.at, _key(ev, cls)[1], nullable)
            table.entity.models.append(Model(tuple(_table_name(ev, target, spell)), member.at, (field,), nulls=False))
