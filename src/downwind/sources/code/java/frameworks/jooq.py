"""jOOQ's statements. Its tables and columns are the generated classes in `java/jooq.py`."""

import re

from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value
from downwind.sources.code.java import jooq
from downwind.sources.code.java.hooks import HOOKS, library, methods
from downwind.sources.code.libraries.hooks import imports, into

library("jooq", r"org\.jooq")


@into(HOOKS.on_class)
def _fields(ev: Evaluator, cls: Class) -> None:
    """Lists of columns and conditions are often kept in fields, whose values are otherwise worked out unobserved."""
    if jooq.is_used_in(ev, cls.scope):
        scope = Scope(cls.scope.path, cls.body, {"this": ev.language.instance(ev, cls, NOTHING)})
        for _, node in cls.declarations():
            if node.value:
                ev.value(node.value, scope)


@methods("selectFrom newRecord into fetch fetchOne fetchSingle fetchAny fetchOptional")
@methods("fetchInto fetchOneInto fetchSingleInto fetchAnyInto fetchOptionalInto")
def _records(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(table := args.first, jooq.Table):
        return None
    return jooq.Query(jooq.Row(table)) if name == "selectFrom" else jooq.fetched(name, jooq.Row(table))


@methods("set")
def _set(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if len(args.plain) == 2 and imports(ev, "jooq") and jooq.is_column(args.first):
        jooq.write(ev, args.first, args.plain[1], args.at)
    return None


@methods("eq ne equal notEqual in notIn")
def _compare(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    for one in args.plain if imports(ev, "jooq") and jooq.is_column(receiver) else ():
        needs.compared(ev, receiver, one)
    return None


@methods("createTable createTableIfNotExists alterTable alterTableIfExists dropTable dropTableIfExists")
def _defines(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(receiver, Outside) and re.search(r"\bDSL(?:Context)?\b", receiver.name):
        ev.blind(args.at, "what jOOQ's DDL does to a table is not read", "unread")
    return None


@HOOKS.calls("java", "table")
def _by_name(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if callee.base and callee.base.label == "DSL" and not any(one.origins for one in args.values):
        ev.blind(args.at, "the columns of a table that jOOQ is given by its name are not read", "unread")
    return None
