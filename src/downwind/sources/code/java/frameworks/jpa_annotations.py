"""The SQL and the names of attributes that an entity's annotations hold."""

import re

from downwind.model.assets import Use
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Text, Value, flat
from downwind.sources.code.java.frameworks.jpa_entities import each_mark, nested
from downwind.sources.code.java.frameworks.jpa_members import persistent, unread_marks
from downwind.sources.code.java.hooks import HOOKS
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.fragments import read_names
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed import tables
from downwind.sources.code.typed.hints import language

_FRAGMENTS: dict[str, Use] = {
    "SQLRestriction": "filter", "Where": "filter", "Filter": "filter", "SQLOrder": "sort", "Formula": "named",
    "JoinFormula": "join", "DiscriminatorFormula": "named", "ColumnTransformer": "named",
}  # fmt: skip
_STATEMENTS = ("SQLDelete", "SQLInsert", "SQLUpdate", "SQLSelect", "Subselect", "NamedNativeQuery")
_STEP = re.compile(r"(?:^|,)\s*(\w+)")


@into(HOOKS.on_class)
def _declared(ev: Evaluator, cls: Class) -> None:
    entity = language(ev).entity(ev, cls) if cls.node.decorators else None
    if entity is None:
        return
    for name, at in unread_marks(ev, cls):
        tables.unread_mark(ev, entity, name, at)
    for owner in cls.classes(ev):
        _read(ev, entity, owner.node.decorators, owner.scope)
    for member in persistent(ev, cls):
        link, hint = entity.links.get(member.name), member.hint(ev)
        if member.marks(ev, "Embedded", "EmbeddedId") and hint.cls is None:
            table = ".".join(entity.store.name)
            reason = f"`{hint.name}` is not in the repository, so its columns in `{table}` are not known"
            ev.blind(member.at, reason, "unread", [table])
        # On a collection they are about its elements.
        if subject := link.target(ev) if link and link.many else entity:
            _read(ev, subject, member.node.decorators, member.owner.scope)


def _read(ev: Evaluator, entity: Entity, decorators: tuple[form.Expr, ...], scope: Scope) -> None:
    for name, use in _FRAGMENTS.items():
        for args in each_mark(ev, decorators, scope, name):
            for sql in (args.get(0, "clause", "condition", "read"), args.named.get("write")):
                _read_fragment(ev, entity, sql, args, use)
    for args in (one for name in _STATEMENTS for one in each_mark(ev, decorators, scope, name)):
        if sql := args.get(0, "sql", "query"):
            sql_strings.run(ev, sql, None, args.at)
    for args in (one for name in ("OrderBy", "MapKey") for one in each_mark(ev, decorators, scope, name)):
        _read_fragment(ev, entity, args.named.get("clause"), args, "sort")
        for name in _STEP.findall(args.text(0, "name") or ""):
            entity.read(ev, name, args.at, "sort")
    for table in each_mark(ev, decorators, scope, "Table"):  # Hibernate does not start if one of these is missing
        for key in nested(ev, Items([table.named.get(one, NOTHING) for one in ("indexes", "uniqueConstraints")])):
            columns = key.named.get("columnList") or key.named.get("columnNames")
            _read_fragment(ev, entity, columns, key, "named")
    for graph in each_mark(ev, decorators, scope, "NamedEntityGraph"):
        for node in nested(ev, graph.named.get("attributeNodes")):
            entity.read(ev, node.text(0) or "_", node.at)


def _read_fragment(ev: Evaluator, entity: Entity, sql: Value | None, args: Args, use: Use) -> None:
    for one in (one for one in flat([sql]) if isinstance(one, Text)):
        sql_strings.note(ev, one)
        read_names(ev, entity.store, one, args.at, use)
