"""Works out a context's tables from its classes, as EF Core's conventions, attributes and fluent calls have them.

The classes decide, so that a change with no migration shows. The snapshot tells only what they cannot: the properties
that no class has, the spelling of names, and what code that could not be followed has configured.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from downwind.model import types
from downwind.sources.code import form
from downwind.sources.code.csharp.frameworks.ef_builders import Config, ModelBuilder, Property
from downwind.sources.code.csharp.language import is_interface
from downwind.sources.code.csharp.wires import camel_case
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.libraries.sql_strings import dialect_at
from downwind.sources.code.typed import enums
from downwind.sources.code.typed.generics import bound_in
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.records import Member, class_marks, marks, members, record_of
from downwind.sources.code.typed.tables import Mapped
from downwind.sources.code.words import bare, snake

_CONVENTIONS: dict[str, Callable[[str], str]] = {
    "": str, "Snake": snake, "Lower": str.lower, "Camel": camel_case, "Upper": str.upper,
    "UpperSnake": lambda name: snake(name).upper(),
}  # fmt: skip
#: The properties that ASP.NET Identity's classes give those that extend them.
_IDENTITY = {
    "IdentityUser": "Id UserName NormalizedUserName Email NormalizedEmail EmailConfirmed PasswordHash SecurityStamp "
    "ConcurrencyStamp PhoneNumber PhoneNumberConfirmed TwoFactorEnabled LockoutEnd LockoutEnabled AccessFailedCount",
    "IdentityRole": "Id Name NormalizedName ConcurrencyStamp",
    "IdentityUserRole": "UserId RoleId",
    "IdentityUserClaim": "Id UserId ClaimType ClaimValue",
    "IdentityRoleClaim": "Id RoleId ClaimType ClaimValue",
    "IdentityUserLogin": "LoginProvider ProviderKey ProviderDisplayName UserId",
    "IdentityUserToken": "UserId LoginProvider Name Value",
}


@dataclass(frozen=True, slots=True)
class _Type:
    """An entity or an owned object: what the code says of it, and what the snapshot does."""

    cls: Class | None
    now: Config
    then: Config
    #: What begins the names of an owned object's columns in its owner's table.
    prefix: str = ""


class Schema:
    def __init__(self, ev: Evaluator, home: str, sets: dict[Class, str], now: ModelBuilder, past: ModelBuilder | None):
        self.ev, self.home, self.sets, self.now, self.past = ev, home, sets, now, past or ModelBuilder()
        self.has_past, self.dialect = past is not None, dialect_at(ev, home)
        self.entities: dict[Class, Entity] = {}
        self.tables: list[Entity] = []
        self.spell = self._convention()
        stated = (*sets, *(one.cls for builder in (now, self.past) for one in builder.configs.values()))
        self.known = [
            one for one in dict.fromkeys(stated) if one and one not in now.ignored and not self._is_owned(one)
        ]
        for cls in self.known:  # it grows, by what navigations lead to
            self.known += (one for one in dict.fromkeys(self._reached(self._type(cls))) if one not in self.known)
        for cls in sorted(self.known, key=lambda one: len(one.classes(ev))):
            self._entity(self._type(cls))
        for config in (one for one in self.past.configs.values() if one.cls is None):
            self._entity(_Type(None, Config(None, config.at), config))

    def declare(self, ev: Evaluator) -> None:
        for entity in self.tables:
            entity.declare(ev)
        if self.now.hidden and not self.has_past:
            reason = (
                "this part of the model's configuration is not followed, and there is no snapshot to tell its names"
            )
            ev.blind(self.now.hidden, reason, "unfollowed", [one.store.name[-1] for one in self.tables])

    def _convention(self) -> Callable[[str], str]:
        configs = self.past.configs.values()
        pairs = [(name, one.column or name) for config in configs for name, one in config.properties.items()]
        if pairs:
            return max(_CONVENTIONS.values(), key=lambda spell: sum(spell(name) == column for name, column in pairs))
        stated = (
            name for name in _CONVENTIONS if self.ev.program.ask("defines", "", f"<Use{name}CaseNamingConvention>")
        )
        return _CONVENTIONS[next(stated, "")]

    def _type(self, cls: Class) -> _Type:
        blank = Config(cls, self.ev.at(cls.scope, cls.node.line))
        return _Type(cls, self.now.configs.get(cls, blank), self.past.configs.get(cls, blank))

    def _is_owned(self, cls: Class) -> bool:
        return class_marks(self.ev, cls, "Owned", "ComplexType", "NotMapped") is not None

    def _members(self, own: _Type) -> Iterator[tuple[Member, Hint]]:
        """Those that are mapped. A collection needs no setter."""
        above = (
            [self.now.configs[one] for one in own.cls.classes(self.ev) if one in self.now.configs] if own.cls else []
        )
        bound = bound_in(self.ev, record_of(self.ev, own.cls)) if own.cls else {}
        for name, member in members(self.ev, own.cls).items() if own.cls else ():
            words, hint = set(map(form.last_name, member.node.decorators)), member.hint(self.ev, bound)
            if "NotMapped" in words or any(name in one.ignored for one in (own.now, *above)):
                continue
            is_stated = any(name in one.properties or name in one.owned for one in (own.now, own.then))
            if is_stated or ("public" in words and ("Setter" in words or (hint.how == "list" and hint.cls))):
                yield member, hint

    def _role(self, own: _Type, member: Member, hint: Hint) -> str:
        name, cls = member.name, hint.cls
        if name in own.now.owned or name in own.then.owned or (cls and self._is_owned(cls)):
            return "" if cls is None or class_marks(self.ev, cls, "NotMapped") else "owned"
        if name in own.now.properties or name in own.then.properties or member.marks(self.ev, "Column"):
            return "column"
        if cls and cls.node.kind != "enum":
            return "link" if cls.node.kind != "interface" and cls not in self.now.ignored else ""
        return "" if hint.how == "list" and not hint.element.type.known else "column"

    def _reached(self, own: _Type) -> Iterator[Class]:
        for member, hint in self._members(own) if not (self.now.hidden and self.has_past) else ():
            if hint.cls and self._role(own, member, hint) == "link":
                yield hint.cls

    def _identity(self, own: _Type) -> list[str]:
        return [one.label for one in own.cls.outside(self.ev) if one.label in _IDENTITY] if own.cls else []

    def _identity_table(self, base: str) -> str:
        stated = self.now.configs[base].table if base in self.now.configs else None
        return stated[1] if stated else f"{base.replace('Identity', 'AspNet')}s"

    def _named(self, stated: str | None, past: str | None, usual: str) -> str:
        if self.now.hidden and past and bare(stated or past) == bare(past):
            return past
        return stated or self.spell(usual)

    def _table(self, own: _Type, usual: str) -> tuple[str, ...]:
        mark = marks(self.ev, own.cls.node.decorators, own.cls.scope, "Table") if own.cls else None
        schema, stated = own.now.table or ((mark.text(None, "Schema"), mark.text(0)) if mark else (None, None))
        old_schema, old = own.then.table or (None, None)
        bases = list(map(self._identity_table, self._identity(own))) if own.cls else [old]
        given = next((old or one for one in bases if one), None)
        name = self._named(stated or given, old, usual)
        schema = schema or self.now.schema or (old_schema if self.now.hidden or given else None)
        return (schema, name) if schema and self.dialect not in ("sqlite", "mysql") else (name,)

    def _entity(self, own: _Type) -> None:
        cls, stored = own.cls, own.now.stored or own.then.stored
        above = [one for one in cls.classes(self.ev)[1:] if one in self.known] if cls else []
        is_concrete = any("concrete" in (self._type(one).now.stored, self._type(one).then.stored) for one in above)
        is_abstract = cls is not None and form.Name("abstract") in cls.node.decorators
        if stored == "none" or (stored == "concrete" and is_abstract) or not (cls or own.then.table):
            return
        parent = self.entities.get(above[0]) if above and not is_concrete else None
        name = self._table(own, (cls and (self.sets.get(cls) or cls.label)) or "")
        is_apart = own.now.table or (cls and marks(self.ev, cls.node.decorators, cls.scope, "Table"))
        if parent and not is_apart:
            name = (*parent.store.name[:-1], own.then.table[1]) if own.then.table else parent.store.name
        table = self._start(own, name)
        if parent and parent.cls:
            table.entity.columns, table.entity.links = dict(parent.columns), dict(parent.links)
            keys = [one for one in parent.models[0].fields if one.traits.key and name != parent.store.name]
            table.fields |= {one.name: one for one in keys}
            if (
                name == parent.store.name
                and not self.has_past
                and not any(self._type(one).now.implied for one in above)
            ):
                table.column("<Discriminator>", self.spell("Discriminator"), table.at, types.TEXT, False)
        self._fill(own, table, {*members(self.ev, parent.cls)} if parent and parent.cls else set(), stored != "view")

    def _start(self, own: _Type, name: tuple[str, ...]) -> Mapped:
        at = self.ev.at(own.cls.scope, own.cls.node.line) if own.cls else own.then.at
        table = Mapped(self.ev, own.cls, name, at, selects=True, nulls=False)
        table.entity.store = replace(table.entity.store, home=self.ev.program.ask("system", self.home))
        table.entity.spell = lambda word: self.spell(own.prefix + word)
        return table

    def _fill(self, own: _Type, table: Mapped, inherited: set[str], managed: bool) -> Entity:
        listed = [pair for pair in self._members(own) if pair[0].name not in inherited]
        for member, hint in listed:
            role = self._role(own, member, hint)
            if role == "column":
                self._column(own, table, member.name, member, hint, is_derived=bool(inherited))
            elif role == "owned":
                self._owned(own, table, member, hint, managed)
            elif role == "link" and hint.cls:
                table.link(member.name, lambda _, cls=hint.cls: self.entities.get(cls), hint.how == "list", member.at)  # type: ignore[misc]
        has_unseen = own.cls is None or any(not is_interface(one.label) for one in own.cls.outside(self.ev))
        declared = {*inherited, *(members(self.ev, own.cls) if own.cls else ())}
        for name in dict.fromkeys((*own.now.properties, *own.then.properties, *self._implied(own, listed))):
            is_shadow = name in own.now.properties or name in own.then.implied or not self.has_past
            is_shared_key = own.prefix and name in own.then.key
            if name and name not in declared and (is_shadow or has_unseen) and not is_shared_key:
                self._column(own, table, name, None, Hint(optional=True), is_derived=has_unseen)
                if not has_unseen:
                    table.entity.columns[f"<{name}>"] = table.entity.columns.pop(name)
        entity = table.done(
            is_open=(has_unseen and not self.has_past) or bool(own.cls and own.cls.damaged), managed=managed
        )
        self.tables.append(entity)
        if own.cls:
            self.entities.setdefault(own.cls, entity)
        return entity

    def _implied(self, own: _Type, listed: list[tuple[Member, Hint]]) -> Iterator[str]:
        """With no snapshot: Identity's properties, and a foreign key for each reference that lacks one."""
        if self.has_past or own.cls is None:
            return
        yield from own.now.implied
        yield from (
            name for one in self._identity(own) for name in _IDENTITY[one].split() if name not in own.now.ignored
        )
        names = {name.lower() for name in members(self.ev, own.cls)}
        keyed = {args.text(0) for member, _ in listed if (args := member.marks(self.ev, "ForeignKey"))}
        for member, hint in listed:
            if (
                self._role(own, member, hint) != "link"
                or hint.how
                or not hint.cls
                or member.name in own.now.keyed | keyed
            ):
                continue
            back = (one for _, one in self._members(self._type(hint.cls)) if one.core is own.cls)
            has_key = (
                member.marks(self.ev, "ForeignKey") or {f"{one.lower()}id" for one in (member.name, hint.name)} & names
            )
            if not has_key and (hint.cls is own.cls or not any(back)):
                yield f"{member.name}Id"

    def _column(
        self, own: _Type, table: Mapped, name: str, member: Member | None, hint: Hint, *, is_derived: bool
    ) -> None:
        then = own.then.properties.get(name)
        now = own.now.properties.get(name) or Property(member.at if member else then.at if then else table.at)
        mark = member.marks(self.ev, "Column") if member else None
        # Only the snapshot knows what a library calls its columns, and how subclasses keep theirs apart.
        stated = now.column or (mark and mark.text(0)) or (then.column if then and is_derived else None)
        column = self._named(stated, (then.column or own.prefix + name) if then else None, own.prefix + name)
        is_version = (
            hint.name == "uint" and member and member.marks(self.ev, "Timestamp") and self.dialect == "postgres"
        )
        if (then and then.column == "xmin") or is_version:  # PostgreSQL keeps it in a column of its own
            return
        keys = own.now.key or own.then.key or ["Id", f"{own.cls and own.cls.label}Id"]
        is_key = keys == [name] or name == keys[0] == "Id" or bool(member and member.marks(self.ev, "Key"))
        enum = hint.cls if hint.cls and hint.cls.node.kind == "enum" and not hint.how else None
        kind = types.UNKNOWN if now.converted or enum else hint.type
        nullable = hint.optional and not now.required and not (member and member.marks(self.ev, "Required"))
        table.column(
            name,
            column,
            now.at if now.column or not member else member.at,
            kind,
            bool(nullable),
            is_key or now.has_default,
        )
        table.keyed(column, key=is_key)
        if enum:
            table.listed(column, self._values(enum, now, then, (mark and mark.text(None, "TypeName")) or now.sql_type))

    def _values(self, enum: Class, now: Property, then: Property | None, sql_type: str) -> enums.Values:
        """Where the code states no conversion, a convention may have made one, which the snapshot shows."""
        usual = "string" if types.sql_type(sql_type).kind == "text" else "int"
        stored = now.converted or (then.hint.name if then and then.hint else usual)
        if stored == "string":
            return enums.names(self.ev, enum)
        return enums.numbers(self.ev, enum) if stored in ("int", "long", "short", "byte") else ()

    def _owned(self, owner: _Type, table: Mapped, member: Member, hint: Hint, managed: bool) -> None:
        name, blank = member.name, Config(hint.cls, member.at)
        now, then = owner.now.owned.get(name, blank), owner.then.owned.get(name, blank)
        if "json" in (now.stored, then.stored):
            stated = (now.table or then.table or (None, ""))[1]
            table.column(name, stated or self.spell(name), member.at, types.JSON)
            return
        own, home = _Type(hint.cls, now, then), table.entity.store.name
        is_apart = hint.how == "list" or (now.table is not None and now.table[1] != home[-1])
        own = own if is_apart else _Type(hint.cls, now, then, f"{owner.prefix}{name}_")
        if len(own.prefix) < 200:
            usual = then.table[1] if then.table else hint.element.name
            entity = self._fill(own, self._start(own, self._table(own, usual) if is_apart else home), set(), managed)
            table.link(name, lambda _: entity, hint.how == "list", member.at)
