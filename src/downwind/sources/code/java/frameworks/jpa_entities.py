"""JPA's entities, named as Hibernate does, or as Spring Boot has it do."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Field
from downwind.model.place import shared
from downwind.sources.code import form
from downwind.sources.code.effects import Model
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import NOTHING, Alias, Args, Value, flat, text_of
from downwind.sources.code.java.frameworks.jpa_members import persistent, unread_marks
from downwind.sources.code.java.hooks import HOOKS, library
from downwind.sources.code.java.lower_classes import CONVERTS, QUARKUS, SPRING
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed import enums
from downwind.sources.code.typed.hints import language
from downwind.sources.code.typed.records import Member, class_marks, marks, members
from downwind.sources.code.typed.tables import Mapped
from downwind.sources.code.words import lower_first

library("jpa", r"(?:javax|jakarta)\.persistence|org\.springframework\.data\.jpa")
Spell = Callable[[str], str]
_WITH_ID = ("PanacheEntity", "AbstractPersistable")
# A member with one of these has other columns than the one of its name.
_UNREAD_COLUMNS = ("Any", "ManyToAny", "Columns", "CompositeType")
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
    for member in persistent(ev, cls):
        if member.marks(ev, "Id"):
            stated = (member.marks(ev, "Column") or Args(ev.here)).text(None, "name")
            return stated or member.name, member.hint(ev).type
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
    if not above and (deleted := class_marks(ev, cls, "SoftDelete")):
        is_active = deleted.named.get("strategy", NOTHING).label == "ACTIVE"
        table.column("<deleted>", spell(deleted.text(None, "columnName") or ("active" if is_active else "deleted")), at)
    overrides, listed = dict(_overrides(ev, cls.node.decorators, cls.scope)), persistent(ev, cls)
    # A key that is mapped by a relation lies in that relation's column.
    for member in sorted(listed, key=lambda one: one.marks(ev, "MapsId") is None):
        if member.owner not in above and _own(ev, member.owner, "Entity", "MappedSuperclass"):
            _attribute(ev, table, cls, member, spell, overrides, "")
    has_key = any(one.marks(ev, "Id", "EmbeddedId") for one in listed) or "id" in table.entity.columns
    bases = [base.label for base in cls.outside(ev) if base.label not in _WITH_ID]
    is_open = any(base.startswith(("Abstract", "Base")) or not has_key for base in bases) or any(unread_marks(ev, cls))
    is_open |= any(one.marks(ev, "Embedded", "EmbeddedId") and not one.hint(ev).cls for one in listed)
    is_view = _own(ev, cls, "Immutable", "Subselect") is not None
    entity = table.done(is_open=cls.damaged or is_open, managed=not is_view)
    if _own(ev, cls, "Subselect"):  # its rows are those of its query
        entity.models.clear()
    return entity


def nested(ev: Evaluator, value: Value | None) -> Iterator[Args]:
    """The annotations inside an annotation."""
    for one in flat([value]):
        if isinstance(one, Alias) and isinstance(one.node, form.Call):
            yield ev.arguments(one.node, one.scope)


def each_mark(ev: Evaluator, decorators: tuple[form.Expr, ...], scope: Scope, name: str) -> Iterator[Args]:
    """An annotation may be repeated, bare or inside its plural."""
    for mark in decorators:
        if own := marks(ev, (mark,), scope, name):
            yield own
        elif several := marks(ev, (mark,), scope, name + "s", name[:-1] + "ies"):
            yield from nested(ev, several.get(0))


def _overrides(ev: Evaluator, decorators: tuple[form.Expr, ...], scope: Scope) -> Iterator[tuple[str, str]]:
    for one in each_mark(ev, decorators, scope, "AttributeOverride"):
        for column in nested(ev, one.named.get("column")):
            yield one.text(None, "name") or "", column.text(None, "name") or ""


def _name_in(ev: Evaluator, args: Args | None, key: str) -> str | None:
    return next((one.text(None, "name") for one in nested(ev, args.named.get(key))), None) if args else None


def _attribute(
    ev: Evaluator,
    table: Mapped,
    cls: Class,
    member: Member,
    spell: Spell,
    overrides: dict[str, str],
    outer: str,
    pattern: str = "%s",
) -> None:
    """`outer` is the path of the embedded objects that it is in, and `pattern` how they name their columns."""
    name, hint = member.name, member.hint(ev)
    is_embedded = member.marks(ev, "Embedded", "EmbeddedId") is not None
    if member.marks(ev, "Transient", "transient", "Formula", *_UNREAD_COLUMNS) or (is_embedded and not hint.cls):
        return
    if outer + name in table.entity.columns and member.marks(ev, "Id") and not member.marks(ev, "Column"):
        return
    target = hint.cls or (hint.args[-1].cls if hint.how == "map" else None)
    if relation := member.marks(ev, "ManyToOne", "OneToOne", "OneToMany", "ManyToMany"):
        _relation(ev, table, cls, member, target, relation, spell)
    elif member.marks(ev, "ElementCollection"):
        stated, own = member.marks(ev, "CollectionTable"), f"{cls.label}_{_key(ev, cls)[0]}"
        inner = persistent(ev, target, cls) if target and target.node.kind != "enum" else [member]
        columns = [(one.marks(ev, "Column") or Args(one.at)).text(None, "name") or one.name for one in inner]
        columns += _positions(ev, member)
        listed = [(spell(one), types.UNKNOWN) for one in (_name_in(ev, stated, "joinColumns") or own, *columns)]
        table.side_table(spell((stated and stated.text(None, "name")) or f"{cls.label}_{name}"), member.at, listed)
    elif (
        target
        and not hint.how
        and len(outer) < 100
        and (is_embedded or _own(ev, target, "Embeddable"))
        and not member.marks(ev, "JdbcTypeCode", "Convert", "Type")  # which keep the whole object in one column
    ):
        own_overrides = dict(_overrides(ev, member.node.decorators, member.owner.scope))
        own_overrides |= {key.partition(".")[2]: one for key, one in overrides.items() if key.startswith(f"{name}.")}
        if naming := member.marks(ev, "EmbeddedColumnNaming"):
            pattern = pattern.replace("%s", naming.text(0) or f"{name}_%s")
        for part in persistent(ev, target, cls):
            if f"{outer}{name}.{part.name}" not in table.entity.columns:
                _attribute(ev, table, cls, part, spell, own_overrides, f"{outer}{name}.", pattern)
        _embedded(ev, table, target, f"{outer}{name}.")
    else:
        column = member.marks(ev, "Column") or Args(member.at)
        is_key = member.marks(ev, "Id") is not None
        nullable = not is_key and column.flag("nullable") is not False and not hint.name[:1].islower()
        spelt = spell(overrides.get(name) or pattern.replace("%s", column.text(None, "name") or name))
        if (other := spell(column.text(None, "table") or "")) not in ("", table.entity.store.name[-1]):
            _secondary(ev, table, cls, outer + name, Field(spelt, member.at, hint.type), other, spell)
            return
        kind = types.Type(hint.type.kind, hint.type.kind) if hint.type.text == "instant" else hint.type
        table.column(
            outer + name,
            spelt,
            column.place("name") if column.at.path == member.at.path else member.at,
            replace(kind, labels=()),
            nullable,
            is_key,
        )
        table.keyed(spelt, key=is_key, unique=bool(column.flag("unique")))
        if target and target.node.kind == "enum" and not hint.how:
            table.listed(spelt, _stored_values(ev, member, target))


def _stored_values(ev: Evaluator, member: Member, enum: Class) -> enums.Values:
    """None are known where a converter makes them. One may apply by itself, unless `@Enumerated` is stated."""
    stated = member.marks(ev, "Enumerated")
    has_own = any(one.marks(ev, "EnumeratedValue") for one in members(ev, enum).values())
    if has_own or member.marks(ev, "Convert") or (not stated and ev.program.ask("defines", "", CONVERTS)):
        return ()
    if stated and stated.first.label == "STRING":
        return enums.names(ev, enum)
    return () if member.marks(ev, "Type", "JdbcType", "JdbcTypeCode") else enums.numbers(ev, enum)


def _embedded(ev: Evaluator, table: Mapped, cls: Class, path: str) -> None:
    """Code knows these columns as members of the embedded class."""
    store, columns = table.entity.store, table.entity.columns
    own = {name: columns[path + name][1] for name in members(ev, cls) if columns.get(path + name, [0])[0] == store}
    fields, attributes = (
        tuple(table.fields[one] for one in own.values()),
        tuple((name, store.name, one) for name, one in own.items()),
    )
    model = Model(store.name, table.at, fields, managed=False, nulls=False, classes=cls.ids(ev), attributes=attributes)
    table.entity.models.append(model)


def _secondary(ev: Evaluator, table: Mapped, cls: Class, attribute: str, field: Field, name: str, spell: Spell) -> None:
    """A column in another table, which shares the entity's key."""
    stated = each_mark(ev, cls.node.decorators, cls.scope, "SecondaryTable")
    own = next((one for one in stated if spell(one.text(None, "name") or "") == name), None)
    key = Field(spell(_name_in(ev, own, "pkJoinColumns") or _key(ev, cls)[0]), table.at, _key(ev, cls)[1], False)
    store = replace(table.entity.store, name=(*table.entity.store.name[:-1], name))
    table.entity.columns[attribute] = store, field.name
    table.entity.models.append(Model(store.name, table.at, (key, field), selects=True, nulls=False))


def _positions(ev: Evaluator, member: Member) -> list[str]:
    """The columns that hold the order of a list, or the keys of a map."""
    kinds = (("OrderColumn", "ORDER"), ("MapKeyColumn", "KEY"), ("MapKeyJoinColumn", "KEY"))
    stated = ((member.marks(ev, mark), ending) for mark, ending in kinds)
    return [args.text(None, "name") or f"{member.name}_{ending}" for args, ending in stated if args]


def _relation(
    ev: Evaluator, table: Mapped, cls: Class, member: Member, target: Class | None, relation: Args, spell: Spell
) -> None:
    many = member.marks(ev, "OneToMany", "ManyToMany") is not None
    if target:
        table.link(member.name, partial(language(ev).entity, cls=target), many, member.at)
    is_entity = target is not None and bool(_entities(ev, target))
    is_direct = "mappedBy" in relation.named or member.marks(ev, "JoinColumn", "JoinColumns") is not None
    if target and is_entity and is_direct and (positions := _positions(ev, member)):
        fields = tuple(Field(spell(one), member.at) for one in positions)
        table.entity.models.append(Model(tuple(_table_name(ev, target, spell)), member.at, fields, nulls=False))
    if "mappedBy" in relation.named or member.marks(ev, "PrimaryKeyJoinColumn", "JoinFormula", "JoinColumnsOrFormulas"):
        return
    key, kind = _key(ev, target) if target else ("id", types.UNKNOWN)
    several, through = member.marks(ev, "JoinColumns"), member.marks(ev, "JoinTable")
    joins = list(nested(ev, several.get(0))) if several else list(filter(None, [member.marks(ev, "JoinColumn")]))
    if through or (many and not joins):
        mine = table.entity.store.name[-1]
        theirs = _table_name(ev, target, spell)[-1] if target and is_entity else member.name
        back = (
            one.name
            for one in (persistent(ev, target) if target else ())
            if (args := one.marks(ev, "ManyToMany")) and args.text(None, "mappedBy") == member.name
        )
        own = _name_in(ev, through, "joinColumns") or f"{next(back, lower_first(cls.label))}_{_key(ev, cls)[0]}"
        other = _name_in(ev, through, "inverseJoinColumns") or f"{member.name}_{key}"
        # Spring names it after the attribute, and plain Hibernate after the other table.
        name = (through and through.text(None, "name")) or f"{mine}_{member.name if spell('aBc') == 'a_bc' else theirs}"
        more = [(spell(one), types.UNKNOWN) for one in _positions(ev, member)]
        table.side_table(spell(name), member.at, [(spell(own), _key(ev, cls)[1]), (spell(other), kind), *more])
        return
    for join in joins or [Args(member.at)]:
        column = spell(text_of(join.named.get("name")) or f"{member.name}_{key}")
        nullable = join.flag("nullable") is not False and relation.flag("optional") is not False
        if not many:
            table.column(member.name, column, member.at, kind, nullable)
            if shared_key := member.marks(ev, "MapsId"):
                keys = (one.name for one in persistent(ev, cls) if one.marks(ev, "Id", "EmbeddedId"))
                table.column(".".join(filter(None, (next(keys, "id"), shared_key.text(0)))), column, member.at)
        elif target and is_entity:
            field = Field(column, member.at, _key(ev, cls)[1], nullable)
            table.entity.models.append(Model(tuple(_table_name(ev, target, spell)), member.at, (field,), nulls=False))
