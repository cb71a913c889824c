"""What a Django field puts in the database, in a model or in a migration."""

from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Traits
from downwind.model.place import Place
from downwind.sources.code.effects import Member
from downwind.sources.code.evaluation.classes import INHERITED, Class, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Args, Const, Items, Outside, Value, flat, options, text_of
from downwind.sources.code.python.choices import choices_of

_TYPES = {
    name: spelling
    for spelling, names in {
        "integer": "AutoField IntegerField PositiveIntegerField",
        "bigint": "BigAutoField BigIntegerField PositiveBigIntegerField",
        "smallint": "SmallAutoField SmallIntegerField PositiveSmallIntegerField",
        "boolean": "BooleanField NullBooleanField",
        "varchar": "CharField",
        "varchar(50)": "SlugField",
        "varchar(100)": "FileField ImageField FilePathField",
        "varchar(200)": "URLField",
        "varchar(254)": "EmailField",
        "text": "TextField",
        "date": "DateField",
        "time": "TimeField",
        "timestamptz": "DateTimeField",
        "interval": "DurationField",
        "numeric": "DecimalField",
        "double precision": "FloatField",
        "uuid": "UUIDField",
        "jsonb": "JSONField",
        "bytea": "BinaryField",
        "inet": "GenericIPAddressField",
        "hstore": "HStoreField",
        "tsvector": "SearchVectorField",
    }.items()
    for name in names.split()
}
_RELATIONS = ("ForeignKey", "OneToOneField", "ManyToManyField")


def field_call(ev: Evaluator, value: Value | None) -> tuple[Outside, Args] | None:
    """The library's field class behind a value, and the arguments that reach it."""
    value = next(iter(options(value)), None)
    if isinstance(value, Instance):
        base = next((one for one in value.cls.outside(ev) if _is_field(one)), None)
        # A field that caches another object, on the bare base class, is virtual.
        if base and base.label == "Field" and any(one.label == "FieldCacheMixin" for one in value.cls.outside(ev)):
            return None
        slot = value.state(ev).slots.get(INHERITED)
        args = slot.value.args if slot and isinstance(slot.value, Outside) else None
        return (base, args or Args(value.at)) if base else None
    if isinstance(value, Outside) and value.args and _is_field(value) and "amount_field" not in value.args.named:
        return value, value.args
    return None


def _is_field(value: Outside) -> bool:
    is_form = any(
        word in value.name for word in ("forms.", "serializers.", "pydantic", "sqlmodel", "sqlalchemy", "graphene")
    )
    # A package's field may have any name, but only a field takes these.
    takes = value.args is not None and not {"primary_key", "on_delete", "db_column"}.isdisjoint(value.args.named)
    is_named = value.label.endswith(("Field", "ForeignKey", "ParentalKey"))
    return (is_named or takes) and not is_form and "GenericForeignKey" not in value.label


def member(ev: Evaluator, name: str, value: Value | None, at: Place) -> tuple[Member, Value | None] | None:
    """The field, and the model that it refers to as the code gives it."""
    found = field_call(ev, value)
    if found is None:
        return None
    base, args = found
    relation = next((one for one in _RELATIONS if base.label.endswith(one)), "")
    relation = relation or ("ForeignKey" if "on_delete" in args.named or base.label == "ParentalKey" else "")
    primary = bool(args.flag("primary_key"))
    result = Member(
        name,
        at,
        args.text(None, "db_column") or (f"{name}_id" if relation else name),
        _type(ev, base, args),
        (bool(args.flag("null")) or base.label in ("NullBooleanField", "GeneratedField")) and not primary,
        # Django fills most columns itself, which SQL that is written by hand cannot count on.
        "db_default" in args.named or base.label.endswith(("AutoField", "GeneratedField")),
        primary,
        pinned=args.text(None, "db_column") is not None,
    )
    values = choices_of(ev, args.named.get("choices"), at)
    # A form that is left blank stores empty text, as does a row that is made with no value.
    may_be_empty = args.flag("blank") is True or args.text(None, "default") == ""
    values += (("", at),) * bool(values and may_be_empty and result.type.kind == "text" and "" not in dict(values))
    said = args.get(None, "help_text", "db_comment")
    said = said.args.first if isinstance(said, Outside) and said.args else said  # It may be marked for translation.
    unique = bool(args.flag("unique")) or relation == "OneToOneField"
    result = replace(
        result, values=values, traits=Traits(unique=unique and not primary, description=text_of(said) or "")
    )
    if relation == "ManyToManyField":
        through = "-" if "through" in args.named else args.text(None, "db_table") or ""
        result = replace(result, column="", many=True, through=through)
    target = args.get(0, "to") if relation else None
    if relation:
        back = " ".join(filter(None, (args.text(None, "related_name"), args.text(None, "related_query_name"))))
        label = target.label if isinstance(target, Class) else "?"
        result = replace(result, target=label, back=back, single=relation == "OneToOneField")
        if args.flag("db_constraint") is not False and "to_field" not in args.named:
            result = replace(result, traits=replace(result.traits, refers=label))
    return result, target


def _type(ev: Evaluator, base: Outside, args: Args) -> types.Type:
    inner = field_call(ev, args.get(0 if base.label == "ArrayField" else None, "base_field", "output_field"))
    if inner:
        return types.array_of(_type(ev, *inner)) if base.label == "ArrayField" else _type(ev, *inner)
    spelling = _TYPES.get(base.label, "")
    sizes = [args.named.get(key) for key in ("max_length", "max_digits", "decimal_places")]
    length, digits, places = (one.value if isinstance(one, Const) else None for one in sizes)
    if spelling.startswith("varchar") and "max_length" in args.named:
        spelling = f"varchar({length})" if length else "varchar"
    elif spelling == "numeric" and digits and places is not None:
        spelling = f"numeric({digits},{places})"
    return types.sql_type(spelling, "postgres") if spelling else types.UNKNOWN


def unique_groups(together: Value | None, constraints: Value | None) -> list[list[str]]:
    """The keys of a `Meta` that hold for every row. One group in `unique_together` needs no list around it."""
    listed = together.items if isinstance(together, Items) else []
    groups: list[Value] = [Items(listed)] if listed and not isinstance(listed[0], Items) else list(listed)
    for one in flat([constraints]):
        made = one.args.named if isinstance(one, Outside) and one.args and one.label == "UniqueConstraint" else {}
        if "fields" in made and "condition" not in made:
            groups.append(made["fields"])
    names = ([text_of(one) or "" for one in flat([group])] for group in groups)
    return [group for group in names if group]
