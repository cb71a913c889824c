"""Which members of a class JPA maps, and which of their annotations are not understood."""

from collections.abc import Iterator

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.java.lower_classes import BY_PROPERTY, property_of
from downwind.sources.code.typed.records import Member, marks, members

_PACKAGES = ("jakarta.persistence", "javax.persistence", "org.hibernate.annotations", "org.eclipse.persistence")
_READ = """
    Access AttributeOverride AttributeOverrides CollectionTable Column ColumnTransformer DiscriminatorColumn
    DiscriminatorFormula ElementCollection Embeddable Embedded EmbeddedColumnNaming EmbeddedId Entity Filter Filters
    Formula Id IdClass Immutable Inheritance JdbcTypeCode JoinColumn JoinColumns JoinFormula JoinTable ManyToMany
    ManyToOne MapKey MapKeyColumn MapKeyJoinColumn MappedSuperclass MapsId NamedEntityGraph NamedEntityGraphs
    NamedNativeQueries NamedNativeQuery NamedQueries NamedQuery OneToMany OneToOne OrderBy OrderColumn
    PrimaryKeyJoinColumn SQLDelete SQLInsert SQLOrder SQLRestriction SQLSelect SQLUpdate SecondaryTable SecondaryTables
    SoftDelete Subselect Table Transient Where
"""
# These say how a column is filled, converted, cached or fetched, and name none.
_HARMLESS = """
    Array Bag Basic BatchSize Cache Cacheable Cascade Check Checks Collate ColumnDefault Comment ConcreteProxy Convert
    Converts CreationTimestamp CurrentTimestamp DiscriminatorOptions DiscriminatorValue DynamicInsert DynamicUpdate
    EntityListeners Enumerated ExcludeDefaultListeners ExcludeSuperclassListeners Fetch FetchProfile FetchProfiles
    FilterDef FilterDefs ForeignKey FractionalSeconds Generated GeneratedColumn GeneratedValue GenericGenerator Index
    JavaType JdbcType LazyCollection LazyGroup LazyToOne Lob MapKeyClass MapKeyEnumerated MapKeyTemporal Mutability
    NamedStoredProcedureQueries NamedStoredProcedureQuery Nationalized NaturalId NaturalIdCache NotFound OnDelete
    OptimisticLock OptimisticLocking Parent PartitionKey Proxy SelectBeforeUpdate SequenceGenerator SortComparator
    SortNatural SqlResultSetMapping SqlResultSetMappings Synchronize TableGenerator Temporal TenantId Type TypeDef
    TypeDefs UpdateTimestamp UuidGenerator Version
"""
_KNOWN = frozenset((_READ + _HARMLESS).split())
# Java's own, and the words that stand for modifiers and accessors.
_NOT_IMPORTED = frozenset({"Deprecated", "SuppressWarnings", "Getter", "Setter"})
# Where several packages are imported whole, only these are surely the ORM's.
_UNREAD = frozenset(
    "Any AssociationOverride AssociationOverrides CollectionId Columns CompositeType EmbeddedTable FilterJoinTable "
    "JoinColumnsOrFormulas ManyToAny PrimaryKeyJoinColumns SQLJoinTableRestriction Struct TimeZoneColumn "
    "TimeZoneStorage WhereJoinTable".split()
)


def persistent(ev: Evaluator, cls: Class, holder: Class | None = None) -> list[Member]:
    """Its fields, or its properties where the key is on a getter. An embedded class goes by its `holder`."""
    by_property = _by_property(ev, cls) or (holder is not None and _by_property(ev, holder))
    found = {
        name: one
        for name, one in members(ev, cls).items()
        if not by_property or one.marks(ev, "Getter", "Access") is not None
    }
    for owner in reversed(cls.classes(ev)):
        methods = [one for one in owner.node.body if isinstance(one, form.Function) and one.receives]
        settable = {property_of(one.name) for one in methods if one.name.startswith("set")}
        for getter in (one for one in methods if len(one.params) == 1 and one.name.startswith(("get", "is"))):
            name, words = property_of(getter.name), set(map(form.last_name, getter.decorators))
            is_mapped = name in settable or name in members(ev, cls) or not _KNOWN.isdisjoint(words)
            if "Access" in words or (by_property and is_mapped):
                node = form.Assign(form.Name(name), None, getter.line, getter.returns, getter.decorators)
                found[name] = Member(name, ev.at(owner.scope, getter.line), node, owner)
    return list(found.values())


def _by_property(ev: Evaluator, cls: Class) -> bool:
    for owner in cls.classes(ev):
        if stated := marks(ev, owner.node.decorators, owner.scope, "Access"):
            return stated.first.label == "PROPERTY"
        for node in (one for one in owner.node.body if isinstance(one, form.Function | form.Assign)):
            keys = ("Id", "EmbeddedId") if isinstance(node, form.Function) else (BY_PROPERTY,)
            if any(form.last_name(one) in keys for one in node.decorators):
                return True
    return False


def unread_marks(ev: Evaluator, cls: Class) -> Iterator[tuple[str, Place]]:
    """The ORM's annotations, on a class, its bases or their members, that may map columns in a way that is not read."""
    holders = [(one.node.decorators, one, ev.at(one.scope, one.node.line)) for one in cls.classes(ev)]
    holders += [(one.node.decorators, one.owner, one.at) for one in persistent(ev, cls)]
    for decorators, owner, at in holders:
        for name in (form.last_name(one) for one in decorators):
            if name[:1].isupper() and name not in _KNOWN and _is_the_orms(ev, name, owner):
                yield name, at


def _is_the_orms(ev: Evaluator, name: str, owner: Class) -> bool:
    module = ev.program.module(owner.scope.path)
    imported = (getattr(one, "value", None) for one in module.scope.statements.get(name, ()))
    if stated := next((one for one in imported if isinstance(one, form.Import)), None):
        return stated.module.startswith(_PACKAGES)
    ours = [star.startswith(_PACKAGES) for star in module.body.stars[1:] if not star.startswith("java.")]
    if not any(ours) or name in _NOT_IMPORTED or ev.program.ask("defines", "", name):
        return False
    return all(ours) or name in _UNREAD
