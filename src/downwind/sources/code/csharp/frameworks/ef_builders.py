"""EF Core's fluent API, run on paper. A context's `OnModelCreating` and a model snapshot are both written in it."""

from dataclasses import dataclass, field

from downwind.model.place import Place
from downwind.sources.code.csharp import modules
from downwind.sources.code.csharp.hooks import types_named
from downwind.sources.code.csharp.lower_classes import CONFIGURES
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    FALSE,
    NONE,
    NOTHING,
    Alias,
    Args,
    Text,
    Unknown,
    Value,
    flat,
    text,
    text_of,
)
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.generics import bound_in, type_arguments
from downwind.sources.code.typed.hints import Hint, language, read_hint
from downwind.sources.code.typed.records import Record, members, record_of

# A loop over the whole model that calls one of these decides names in a way that is not followed.
_RENAMES = frozenset({"SetTableName", "SetColumnName", "SetSchema", "ToTable", "HasColumnName", "Ignore"})


@dataclass(slots=True)
class Property:
    at: Place
    column: str | None = None
    sql_type: str = ""
    hint: Hint | None = None
    required: bool | None = None
    has_default: bool = False
    #: It is converted to a string, or in some other way.
    converted: str = ""


@dataclass(slots=True, eq=False)
class Config:
    """What is said of one type of entity, or of an object that one owns."""

    cls: Class | None
    at: Place
    table: tuple[str | None, str] | None = None
    #: "view" where something else makes its table, "none" where it has none, and "json" for one column.
    stored: str = ""
    properties: dict[str, Property] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)
    owned: dict[str, "Config"] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    #: The properties that EF Core keeps by itself where the class lacks them: foreign keys and the discriminator.
    implied: set[str] = field(default_factory=set)
    #: The navigations whose foreign key is stated, or may be on the other side.
    keyed: set[str] = field(default_factory=set)
    is_many: bool = False


class _Picked(Text):
    """What `x => x.Name` makes of its parameter."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return _Picked(text(name, at).parts)


class ModelBuilder(Value):
    def __init__(self) -> None:
        self.configs: dict[Class | str, Config] = {}
        self.schema: str | None = None
        #: Some of its configuration could not be followed.
        self.hidden: Place | None = None
        self.ignored: set[Class | None] = set()

    def config(self, ev: Evaluator, kind: Class | str, at: Place) -> Config:
        if isinstance(kind, str):
            namespace, _, name = kind.replace("+", ".").rpartition(".")
            is_ours = "<" not in kind and namespace and not kind.startswith(("Microsoft.", "OpenIddict.", "Duende."))
            kind = (is_ours and modules.defined(ev, at.path, (namespace,), name)) or kind
        return self.configs.setdefault(kind, Config(kind if isinstance(kind, Class) else None, at))

    def named(self, ev: Evaluator, args: Args) -> Config | None:
        """The entity that a call names, by a type argument, a `typeof` or a string."""
        first, stated = args.first, type_arguments(ev, args)
        hint = stated[0] if stated else read_hint(ev, first.node, first.scope) if isinstance(first, Alias) else None
        kind = (hint.cls or (len(hint.name) > 7 and hint.name)) if hint else text_of(first)
        return self.config(ev, kind, args.at) if kind else None

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if ev.stack and not _RENAMES.isdisjoint(ev.stack[-1].calls):
            self.hidden = at
        return NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("Entity", "SharedTypeEntity"):
            config = self.named(ev, args)
            if config is None and not (args.plain and ev.stack and _RENAMES.isdisjoint(ev.stack[-1].calls)):
                self.hidden = args.at
            return EntityBuilder(self, config or Config(None, args.at)).handed_to(ev, args)
        if name == "HasDefaultSchema":
            self.schema = args.text(0)
        elif name == "Ignore":
            self.ignored.update(one.cls for one in type_arguments(ev, args))
        elif name == "ApplyConfiguration" and ev.declaring:
            self._apply(ev, args.first, args.at)
        elif name == "ApplyConfigurationsFromAssembly" and ev.declaring:
            self._apply_all(ev, args.at)
        elif not modules.extended(ev, self, name, args) and name.startswith(("Apply", "Configure")):
            self.hidden = args.at
        return self

    def _apply(self, ev: Evaluator, given: Value, at: Place) -> None:
        method = given.cls.member(ev, "Configure") if isinstance(given, Record) else None
        if not (isinstance(given, Record) and isinstance(method, Function) and method.node.params):
            self.hidden = at
            return
        hint = read_hint(ev, method.node.params[-1].type, method.scope, bound_in(ev, given))
        if hint.name == "EntityTypeBuilder" and hint.args and (cls := hint.args[0].cls):
            method.on(given, given.cls).call(ev, Args(at, [EntityBuilder(self, self.config(ev, cls, at))]))

    def _apply_all(self, ev: Evaluator, at: Place) -> None:
        """An assembly is a project."""
        ask = ev.program.ask
        for path in (
            one for one in ask("all", CONFIGURES).splitlines() if ask("system", one) == ask("system", at.path)
        ):
            for cls in modules.classes_in(ev, path):
                if not cls.node.generics and any(one.label == "IEntityTypeConfiguration" for one in cls.outside(ev)):
                    self._apply(ev, record_of(ev, cls, vague=True), at)


class EntityBuilder(Value):
    """It also stands for the builders of a property, a key or a relationship, which `subject` and `other` are of."""

    def __init__(self, model: ModelBuilder, config: Config, subject: str = "", other: Config | None = None) -> None:
        self.model, self.config, self.subject, self.other = model, config, subject, other
        self.is_dependent, self.back = True, ""

    def handed_to(self, ev: Evaluator, args: Args) -> Value:
        if args.plain and is_callable(args.plain[-1]):
            args.plain[-1].call(ev, Args(args.at, [self]))
        return self

    def _names(self, ev: Evaluator, config: Config | None, given: list[Value], at: Place) -> list[str]:
        """Those that lambdas or strings name. Outside the making of the model, they are uses like any other."""
        found: list[Value] = []
        row = language(ev).instance(ev, config.cls, Unknown()) if config and config.cls and not ev.declaring else None
        for one in flat(given):
            if row and is_callable(one):
                one.call(ev, Args(at, [row]))
            if is_callable(one) and len(getattr(getattr(one, "node", None), "params", ())) == 1:
                watch, ev.watch = ev.watch, None
                one = one.call(ev, Args(at, [_Picked(())]))
                ev.watch = watch
            found += [slot.value for slot in one.state(ev).slots.values()] if isinstance(one, Shape) else [one]
        return [name for name in map(text_of, found) if name]

    def _target(self, ev: Evaluator, navigation: str) -> Class | None:
        member = members(ev, self.config.cls).get(navigation) if self.config.cls else None
        return member.hint(ev).cls if member else None

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        config, at = self.config, args.at
        if name in ("Property", "PrimitiveCollection", "HasDiscriminator"):
            subject = next(iter(self._names(ev, config, args.plain, at)), "Discriminator" * name.startswith("Has"))
            own = config.properties.setdefault(subject, Property(at))
            own.hint = own.hint or next(iter(type_arguments(ev, args)), None)
            config.implied.update([subject] if name == "HasDiscriminator" else ())
            return EntityBuilder(self.model, config, subject)
        if name in ("OwnsOne", "OwnsMany", "ComplexProperty"):
            return self._owns(ev, name, args)
        if name in ("HasOne", "HasMany", "WithOne", "WithMany", "WithOwner", "HasForeignKey", "UsingEntity"):
            return self._relates(ev, name, args)
        if name in ("ToTable", "ToView", "ToJson", "ToSqlQuery", "ToFunction", "ExcludeFromMigrations"):
            self._stored(ev, name, args)
        elif name in (
            "HasKey",
            "Ignore",
            "HasIndex",
            "HasAlternateKey",
            "HasQueryFilter",
            "Navigation",
            "IncludeProperties",
        ):
            names = self._names(ev, config, args.plain, at)
            config.key = names if name == "HasKey" else config.key
            config.ignored.update(names if name == "Ignore" else ())
            return EntityBuilder(self.model, config)
        elif name == "UseTpcMappingStrategy":
            config.stored = "concrete"
        elif not modules.extended(ev, self, name, args) and not self.other and self.subject in config.properties:
            self._describe(ev, config.properties[self.subject], name, args)
        return self

    def _describe(self, ev: Evaluator, own: Property, name: str, args: Args) -> None:
        if name == "HasColumnName":
            own.column, own.at = args.text(0), args.at
            self.model.hidden = self.model.hidden if own.column else args.at
        elif name == "HasColumnType":
            own.sql_type = args.text(0) or ""
        elif name == "IsRequired":
            own.required = args.first is not FALSE
        elif name == "HasConversion":
            kind = next((one.name for one in type_arguments(ev, args) if not args.plain), args.first.label)
            by_name = isinstance(args.first, Function) and args.first.node.calls == ("ToString",)
            own.converted = "string" if by_name or kind == "EnumToStringConverter" else kind or "other"
        own.has_default |= name.startswith(("HasDefaultValue", "ValueGeneratedOnAdd", "HasComputed", "UseIdentity"))

    def _stored(self, ev: Evaluator, name: str, args: Args) -> None:
        config, first = self.config, args.get(0, "name")
        if name == "ToJson":
            config.stored, config.table = "json", (None, args.text(0) or "")
        elif name in ("ToSqlQuery", "ToFunction") or first is NONE:
            config.stored = "none" if config.stored != "view" else config.stored
        elif table := text_of(first):
            config.table, config.stored = (args.text(1, "schema"), table), "view" if name == "ToView" else ""
        elif name == "ExcludeFromMigrations":
            config.stored = "view"
        elif first and not is_callable(first):
            self.model.hidden = args.at
        self.handed_to(ev, args)

    def _owns(self, ev: Evaluator, name: str, args: Args) -> Value:
        """A snapshot names the type before the navigation, but for a complex property."""
        words: list[Value] = [one for one in args.plain if isinstance(one, Text)] or args.plain[:1]
        names = self._names(ev, self.config, words, args.at) or [""]
        navigation = names[0] if name == "ComplexProperty" else names[-1]
        own = self.config.owned.setdefault(navigation, Config(self._target(ev, navigation), args.at))
        own.is_many, inner = name == "OwnsMany", EntityBuilder(self.model, own)
        if len(args.plain) == len(words):
            return inner
        inner.handed_to(ev, args)
        return self

    def _relates(self, ev: Evaluator, name: str, args: Args) -> Value:
        config, at = self.config, args.at
        if name in ("HasOne", "HasMany", "WithOwner"):
            names = self._names(ev, config, args.plain, at)
            target = self._target(ev, names[-1]) if names else None
            other = self.model.config(ev, target, at) if target else self.model.named(ev, args)
            found = EntityBuilder(self.model, config, "".join(names[-1:]), other or Config(None, at))
            found.is_dependent = name != "HasMany"
            return found
        if name == "UsingEntity":
            join = EntityBuilder(self.model, self.model.named(ev, args) or Config(None, at))
            for act in filter(is_callable, args.plain):
                act.call(ev, Args(at, [join]))
        elif name == "HasForeignKey":
            is_named = type_arguments(ev, args) or "." in (args.text(0) or "")
            dependent = self.model.named(ev, args) if is_named else config if self.is_dependent else self.other
            names = self._names(ev, dependent, args.plain, at)
            if dependent and self.other:
                dependent.implied.update(one for one in names if "." not in one)
                config.keyed.add(self.subject)
                self.other.keyed.add(self.back)
        else:
            self.back = "".join(self._names(ev, self.other, args.plain, at)[:1])
            config.keyed.update([self.subject] if name == "WithOne" else ())
        return self


@types_named("ModelBuilder EntityTypeBuilder")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    if hint.name == "ModelBuilder":
        return ModelBuilder()
    return EntityBuilder(ModelBuilder(), Config(hint.args[0].cls, ev.here)) if hint.args else None
