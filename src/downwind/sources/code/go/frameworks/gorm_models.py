"""GORM's models. They are nearly all convention, so a struct is one if it has GORM's tags, or is handed to a query."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import Args, text_of
from downwind.sources.code.go.hooks import HOOKS, library
from downwind.sources.code.go.parse import NAMING
from downwind.sources.code.go.structs import has_method, tag
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.typed.records import Member, members, record_of
from downwind.sources.code.typed.tables import Mapped
from downwind.sources.code.words import plural, snake

library("gorm", r"gorm\.io/gorm$|github\.com/jinzhu/gorm$")
_SINGULAR = re.compile(r"^(?!\s*//).*\bSingularTable\s*[:(]\s*true", re.MULTILINE)
_PREFIX = re.compile(r'^(?!\s*//).*\bTablePrefix\s*:\s*"([\w.]*)"\s*[,}]', re.MULTILINE)
_MODEL = {"ID": types.BIGINT, **dict.fromkeys(("CreatedAt", "UpdatedAt", "DeletedAt"), types.TIMESTAMPTZ)}


def _settings(member: Member) -> dict[str, str]:
    pairs = (one.partition(":") for one in tag(member, "gorm").split(";"))
    return {key.strip().lower().replace("_", ""): value for key, _, value in pairs if key}


def column_name(name: str) -> str:
    """GORM takes a common initialism for one word, also in the plural."""
    return snake(name.replace("IDs", "Ids").replace("URLs", "Urls").replace("URIs", "Uris"))


def _embeds_model(ev: Evaluator, cls: Class) -> bool:
    return any(base.name == "gorm.Model" for base in cls.outside(ev))


@into(HOOKS.on_entity)
def _declared(ev: Evaluator, cls: Class) -> Entity | None:
    """A struct that others only embed has a key too, and is told from a model by its name."""
    if cls.node.kind != "struct" or not imports(ev, "gorm"):
        return None
    has_key = any({"primarykey", "many2many"} & _settings(one).keys() for one in members(ev, cls).values())
    is_base = cls.label.lower().removesuffix("model").removesuffix("entity") in ("", "base", "common", "abstract")
    extends = any(one.node.kind == "struct" and _declared(ev, one) for one in cls.classes(ev)[1:])
    names_table = "TableName" in cls.body.statements or any(
        one.label == cls.label + "+" and "TableName" in one.body.statements for one in cls.classes(ev)
    )
    if names_table or ((has_key or _embeds_model(ev, cls)) and not is_base and not extends and cls.label[:1].isupper()):
        return entity_of(ev, cls)
    return None


def entity_of(ev: Evaluator, cls: Class) -> Entity | None:
    return cls.once(ev, "gorm", partial(_entity, cls=cls), None) if cls.node.kind == "struct" and cls.label else None


def _entity(ev: Evaluator, cls: Class) -> Entity | None:
    at = ev.here = ev.at(cls.scope, cls.node.line)
    ev.declaring = True
    naming = cls.member(ev, "TableName")
    name = _table_name(ev, cls.label, at)
    if isinstance(naming, Function):
        name = text_of(naming.on(record_of(ev, cls), cls).call(ev, Args(at))) or ""
    if not name:
        return None
    table = Mapped(ev, cls, name.split("."), at, selects=True, nulls=False)
    for attribute, kind in _MODEL.items() if _embeds_model(ev, cls) else ():
        table.column(attribute, snake(attribute), at, kind, attribute != "ID", True)
    for member, prefix in _fields(ev, cls, "", 0):
        _field(ev, table, cls, member, prefix, member.at)
    marked = {member.name: _settings(member) for member, prefix in _fields(ev, cls, "", 0) if not prefix}
    keys = [name for name, settings in marked.items() if "primarykey" in settings] or ["ID"]
    for name, (_, column) in table.entity.columns.items():
        if column in table.fields and (name in keys or "unique" in marked.get(name, ())):
            table.keyed(column, key=name in keys, unique=True)
    return table.done(is_open=cls.damaged or any(base.library not in ("gorm", "sync") for base in cls.outside(ev)))


def _table_name(ev: Evaluator, label: str, at: Place) -> str:
    """By the `NamingStrategy` that its service sets."""
    ask, name = ev.program.ask, column_name(label)
    paths = ask("defines", at.path.rpartition("/")[0], NAMING).split()
    own = [path for path in paths if ask("system", path) == ask("system", at.path)]
    prefix, is_singular = _strategy("\n".join(ev.program.world.text(path) for path in own if ask("text", path)))
    return prefix + (name if is_singular else plural(name))


@lru_cache(maxsize=8)
def _strategy(source: str) -> tuple[str, bool]:
    prefix = _PREFIX.search(source)
    return prefix[1] if prefix else "", _SINGULAR.search(source) is not None


def _fields(ev: Evaluator, cls: Class, prefix: str, depth: int) -> Iterator[tuple[Member, str]]:
    for member in members(ev, cls).values():
        settings = _settings(member)
        if not member.name[0].isupper() or settings.get("-") in ("", "all"):
            continue
        if "embedded" in settings and (inner := member.hint(ev).cls) and caps.TYPE_NESTING.allows(depth + 1):
            yield from _fields(ev, inner, prefix + settings.get("embeddedprefix", ""), depth + 1)
        else:
            yield member, prefix


def _field(ev: Evaluator, table: Mapped, cls: Class, member: Member, prefix: str, at: Place) -> None:
    settings, hint = _settings(member), member.hint(ev)
    target = hint.cls
    is_stored = {"serializer", "type"} & settings.keys() or _is_valuer(ev, member)
    if target and target.node.kind == "struct" and not is_stored:
        table.link(member.name, partial(entity_of, cls=target), hint.how == "list", at)
        if through := settings.get("many2many"):
            own = settings.get("joinforeignkey") or cls.label + (settings.get("foreignkey") or "ID")
            other = member.name.removesuffix("s") if target is cls else target.label
            other = settings.get("joinreferences") or other + (settings.get("references") or "ID")
            table.side_table(through, at, [(column_name(name), types.UNKNOWN) for name in (own, other)])
    elif not ("->" in settings and "-" in settings):
        kind = types.sql_type(settings["type"]) if "type" in settings else hint.type
        is_key = "primarykey" in settings or member.name == "ID"
        column = settings.get("column") or prefix + column_name(member.name)
        table.column(
            member.name, column, at, kind, not (is_key or "not null" in settings), is_key or "default" in settings
        )


def _is_valuer(ev: Evaluator, member: Member) -> bool:
    """A type that writes itself into one column. A named list may, of structs that do not."""
    hint = member.hint(ev)
    is_named_list = hint.how == "list" and getattr(member.node.type, "op", "") != "list"
    return is_named_list or bool(hint.cls and has_method(ev, hint.cls, "Value"))
