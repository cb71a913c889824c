"""Django models: their tables, inherited columns and hidden tables."""

import re
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.effects import Member, Model, Store
from downwind.sources.code.evaluation.classes import Class, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity, Link
from downwind.sources.code.evaluation.values import FALSE, NONE, TRUE, Outside, Value, text, text_of
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.python import declarations, models
from downwind.sources.code.python.frameworks.django import fields as django_fields
from downwind.sources.code.python.frameworks.django.tables import as_field, link_columns, parts_of, table_name
from downwind.sources.code.python.hooks import HOOKS, ORMS
from downwind.sources.code.python.settings import django_setting
from downwind.sources.code.words import bare

_BASE_USER = "password varchar(128), last_login timestamptz?"
_PERMISSIONS = "is_superuser boolean, groups auth.Group, user_permissions auth.Permission"
# The columns that well-known abstract models give. A question mark allows null.
_KNOWN_BASES = {
    "Model": "",
    "AbstractBaseUser": _BASE_USER,
    "PermissionsMixin": _PERMISSIONS,
    "AbstractUser": f"{_BASE_USER}, {_PERMISSIONS}, username varchar(150), first_name varchar(150), "
    "last_name varchar(150), email varchar(254), is_staff boolean, is_active boolean, date_joined timestamptz",
    "MPTTModel": "lft integer, rght integer, tree_id integer, level integer",
    "TimeStampedModel": "created timestamptz, modified timestamptz",
    "TagBase": "name varchar(100), slug varchar(100)",
    "MP_Node": "path varchar(255), depth integer, numchild integer",
}
_OF_EVERY_ROW = re.compile(
    r"pk|objects|DoesNotExist|MultipleObjectsReturned|a?(?:save|delete|refresh_from_db)|(?:get|set|validate|clean)_\w+"
    r"|clean|full_clean|save_base|serializable_value|\w+_ptr|\w+__.*"
)
_HARMLESS = ("builtins", "typing", "abc")


@dataclass(frozen=True, slots=True)
class Declared:
    """A model by itself, before the models that it refers to are looked at."""

    app: str
    table: str
    #: Each with the model that it refers to, as a class or by name.
    members: dict[str, tuple[Member, Value | None]]
    abstract: bool
    proxy: bool
    managed: bool
    open: bool
    parents: list[Class]
    #: The name by which the targets of its relations lead back, unless they state another.
    back: str
    #: The fields whose values are unique together.
    unique: list[list[str]]


@into(HOOKS.on_entity)
def entity_of(ev: Evaluator, cls: Class) -> Entity | None:
    return cls.once(ev, "django", partial(_entity, cls=cls), None) if imports(ev, "django") else None


def declared_by(ev: Evaluator, cls: Class) -> Declared | None:
    return cls.once(ev, "django fields", partial(_declare, cls=cls), None)


def _declare(ev: Evaluator, cls: Class) -> Declared | None:
    bases = cls.bases(ev)
    known = [one for one in bases if isinstance(one, Outside) and one.label in _KNOWN_BASES]
    known = [one for one in known if one.label != "Model" or one.library == "django"]
    above = [(one, found) for one in bases if isinstance(one, Class) and (found := declared_by(ev, one))]
    unseen = [one for one in bases if not isinstance(one, Class) and one not in known]
    unseen = [one for one in unseen if getattr(one, "library", "") not in _HARMLESS]
    spelt = any(_spells_field(node.value) for _, node in cls.declarations())
    if not known and not above and not (unseen and spelt):
        return None
    meta = cls.body.own(ev, "Meta")
    own_meta = meta if isinstance(meta, Class) else None
    metas = (base.member(ev, "Meta") for base, parent in above if parent.abstract)
    heirs = [one for one in metas if isinstance(one, Class)]
    stated = own_meta or next(iter(heirs), None)

    def option(name: str) -> Value | None:
        return stated.member(ev, name) if stated else None

    at = ev.at(cls.scope, cls.node.line)
    members: dict[str, tuple[Member, Value | None]] = {}
    for base in known:
        members |= {one.name: (one, text(one.target, at)) for one in _known_members(base.label, at)}
    for _, parent in reversed(above):
        members |= parent.members if parent.abstract else {}
    for name, node in cls.declarations():
        value = cls.body.own(ev, name) if isinstance(node.value, form.Call | form.Const | form.Name) else None
        if made := django_fields.member(ev, name, value, at.on(node.line)):
            members[name] = made
        elif value is NONE or isinstance(node.value, form.Call):
            members.pop(name, None)
    parents = [one for base, parent in above for one in (parent.parents if parent.abstract else [base])]
    app = text_of(option("app_label")) or app_label(ev, cls.scope.path)
    return Declared(
        app,
        text_of(option("db_table")) or table_name(app, cls.label),
        members,
        own_meta is not None and own_meta.body.own(ev, "abstract") is TRUE,
        option("proxy") is TRUE,
        option("managed") is not FALSE,
        bool(unseen) or cls.damaged or any(parent.open for _, parent in above if parent.abstract),
        parents,
        text_of(option("default_related_name")) or "",
        django_fields.unique_groups(option("unique_together"), option("constraints")),
    )


def _spells_field(node: form.Expr | None) -> bool:
    callee = node.callee if isinstance(node, form.Call) else None
    return isinstance(callee, form.Attr) and callee.of == form.Name("models") and callee.name.endswith(("Field", "Key"))


def _known_members(base: str, at: Place) -> list[Member]:
    members = []
    for name, _, kind in (one.partition(" ") for one in _KNOWN_BASES[base].split(", ") if one):
        if "." in kind:
            members.append(Member(name, at, target=kind, many=True))
        else:
            members.append(Member(name, at, name, types.sql_type(kind.rstrip("?")), kind.endswith("?")))
    return members


def app_label(ev: Evaluator, path: str) -> str:
    """The label that an app's config states, or else the name of its package."""
    parts = path.removesuffix(".py").split("/")
    end = max((at for at, part in enumerate(parts) if part in ("models", "migrations")), default=len(parts) - 1)
    end -= end > 1 and parts[end - 1] == "models"
    folders = ["/".join(parts[:size]) for size in range(end, 0, -1)]
    for folder in folders[:1] if end < len(parts) - 1 or parts[-1] == "models" else folders:
        for name in ("apps.py", "app.py", "__init__.py")[: 3 if folder == folders[0] else 1]:
            scope = ev.program.module(f"{folder}/{name}").scope
            for node in scope.body:
                if isinstance(node, form.Class) and any("Config" in form.last_name(base.value) for base in node.bases):
                    config = scope.own(ev, node.name)
                    label = text_of(config.member(ev, "label")) if isinstance(config, Class) else None
                    return label or folder.rpartition("/")[2]
    return parts[end - 1] if end else ev.program.settings.root.repo


def find_model(ev: Evaluator, target: Value | None, beside: Class | None, path: str) -> Class | None:
    """A model that is given as a class, or named as `self`, `Order` or `shop.Order`."""
    if isinstance(target, Class):
        return target
    app, _, name = (text_of(target) or "").rpartition(".")
    if name == "self" or not name:
        return beside if name else None
    paths = [] if app else [path]
    paths += ev.program.ask("named", path.rpartition("/")[0], f"{app or app_label(ev, path)}/models").split("\n")
    for scope in (ev.program.module(one).scope for one in paths if one):
        spelt = next((one for one in scope.statements if one.lower() == name.lower() and one[0].isupper()), name)
        if isinstance(found := scope.own(ev, spelt), Class):
            return found
    return None


def auto_key(ev: Evaluator, at: Place) -> types.Type:
    return types.BIGINT if "Big" in (text_of(django_setting(ev, "DEFAULT_AUTO_FIELD", at)) or "") else types.INTEGER


def _key_type(ev: Evaluator, cls: Class | None, depth: int = 0) -> types.Type:
    declared = declared_by(ev, cls) if cls else None
    if cls is None or declared is None or not caps.TYPE_NESTING.allows(depth):
        return types.UNKNOWN
    for member, target in declared.members.values():
        if member.primary:
            return (
                _key_type(ev, find_model(ev, target, cls, member.at.path), depth + 1) if member.target else member.type
            )
    if declared.parents:
        return _key_type(ev, declared.parents[0], depth + 1)
    return auto_key(ev, ev.at(cls.scope, 1))


def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    declared = declared_by(ev, cls)
    if declared is None or declared.abstract:
        return None
    at = ev.at(cls.scope, cls.node.line)
    store = Store("table", parts_of(declared.table), ev.program.ask("system", at.path))
    entity = Entity(store, cls, collection=ORMS["django"], open=declared.open)
    entity.back = partial(back, to=cls, path=at.path)
    entity.spell = lambda name: "id" if name == "pk" else name  # for a key that a base from a package may bring
    if not declared.open and _is_plain(ev, cls):
        entity.is_no_term, entity.is_no_attribute = _is_no_term, _is_no_attribute
    inherited = [found for parent in declared.parents if (found := entity_of(ev, parent))]
    for parent in inherited:
        entity.columns |= parent.columns
        entity.links |= parent.links
    if declared.proxy:
        entity.store = inherited[0].store if inherited else store
        return entity if inherited else None
    columns = _implied(ev, cls, declared, at)
    for name, (member, target) in declared.members.items():
        if member.target:
            other = find_model(ev, target, cls, member.at.path)
            entity.links[name] = Link(partial(follow, cls=other), member.many)
            label = other.label if other else text_of(target) or (target.label if target else "")
            label = "user" if label in ("AUTH_USER_MODEL", "get_user_model") else label
            member = replace(member, type=_key_type(ev, other), target=label)
            member = replace(
                member, traits=replace(member.traits, refers=other.ids(ev)[0] if other and member.traits.refers else "")
            )
        if not member.many:
            columns.append(member)
        elif member.through != "-":
            sides = link_columns(cls.label.lower(), member, (auto_key(ev, at), _key_type(ev, cls), member.type))
            hidden = parts_of(member.through or table_name(store.name[-1], name))
            entity.models.append(Model(hidden, member.at, tuple(map(as_field, sides)), managed=declared.managed))
    for member in columns:
        names = [member.name, *([f"{member.name}_id"] if member.target else []), *(["pk"] if member.primary else [])]
        entity.columns |= dict.fromkeys(names, (store, member.column))
    known = (group for group in declared.unique if entity.columns.keys() >= set(group))
    groups = [tuple(entity.columns[name][1] for name in group) for group in known]
    fields = tuple(as_field(one, tuple(group for group in groups if group[0] == one.column)) for one in columns)
    relations = tuple((name, member.at) for name, (member, _) in declared.members.items() if member.many)
    entity.models.insert(0, Model(store.name, at, fields, declared.open, declared.managed, relations=relations))
    return entity


def _is_plain(ev: Evaluator, cls: Class) -> bool:
    """Installed packages add names to the user, and to a model that has their bases, decorators or managers."""
    bases = [base for base in cls.outside(ev) if base.library not in _HARMLESS]
    if cls.node.decorators or cls.member(ev, "__getattr__") or any(base.label != "Model" for base in bases):
        return False
    manager = cls.member(ev, "objects")
    makers = manager.cls.outside(ev) if isinstance(manager, Instance) else [manager]
    return all(one.library in ("django", *_HARMLESS) for one in makers if isinstance(one, Outside))


def _is_no_term(ev: Evaluator, name: str) -> bool:
    """Any model may have a way back under its own name, by a relation that we do not see."""
    return not models.is_said(ev, bare(name.removesuffix("_set")), declarations.MODEL) and models.is_no_term(ev, name)


def _is_no_attribute(ev: Evaluator, name: str) -> bool:
    return not _OF_EVERY_ROW.fullmatch(name) and _is_no_term(ev, name) and models.is_no_attribute(ev, name)


def _implied(ev: Evaluator, cls: Class, declared: Declared, at: Place) -> list[Member]:
    """The key that a model gets without asking: a link to each concrete parent, or else `id`."""
    members = [member for member, _ in declared.members.values()]
    has_key = any(member.primary for member in members) or "pk" in cls.body.statements
    found = []
    for parent in declared.parents:
        name = f"{parent.label.lower()}_ptr"
        if name not in declared.members and not any(one.primary and one.target == parent.label for one in members):
            found.append(
                Member(name, at, f"{name}_id", _key_type(ev, parent), primary=not has_key, target=parent.label)
            )
    # A base from a package may bring a key of any name.
    if has_key or declared.parents or declared.open:
        return found
    return [Member("id", at, "id", auto_key(ev, at), has_default=True, primary=True)]


def follow(ev: Evaluator, cls: Class | None) -> Entity | None:
    return entity_of(ev, cls) if cls else None


def back(ev: Evaluator, name: str, to: Class | None, path: str) -> Link | None:
    """The relation that `name` follows from the model `to`, or from Django's own user."""
    stem = name.removesuffix("_set")
    named = models.classes_near(ev, declarations.BACK + name, path)
    for cls in (*named, *models.classes_near(ev, declarations.MODEL + bare(stem), path, bare(stem))):
        declared = declared_by(ev, cls)
        if declared is None or declared.abstract:
            continue
        leads = partial(follow, cls=cls)
        if to in declared.parents and cls.label.lower() == name:
            return Link(leads)
        for key, (member, target) in declared.members.items():
            names = member.back.split() or [cls.label.lower(), cls.label.lower() + "_set", declared.back]
            if member.target and name in names:
                found = find_model(ev, target, cls, member.at.path)
                is_user = found is None and "user" in (text_of(target) or getattr(target, "label", "")).lower()
                if found in to.classes(ev) if to else is_user:
                    return Link(leads, not member.single, key)
    return None
