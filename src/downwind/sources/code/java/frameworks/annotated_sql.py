"""SQL in the annotations of an interface's methods: Jdbi's SQL objects, and MyBatis's mappers."""

import re

from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import NOTHING, Alias, Args, Items, Text, Unknown, Value, flat, text
from downwind.sources.code.java import mappers
from downwind.sources.code.java.frameworks.jdbc import mapped
from downwind.sources.code.java.hooks import methods
from downwind.sources.code.java.lower_classes import ANNOTATED_SQL
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.strings import filled
from downwind.sources.code.typed.collections import join
from downwind.sources.code.typed.hints import read_hint
from downwind.sources.code.typed.records import Record, members, record_of

_JDBI = re.compile(r"'[^']{0,2000}'|(?<![:\w]):(?P<path>[a-zA-Z_][\w.?]*)|(?P<list>\(\s*)?<(?P<hole>\w+)>")
_MYBATIS = re.compile(r"#\{\s*(?P<path>[\w.]+)[^{}]*\}|(?P<list>\(\s*)?\$\{(?P<hole>[^{}]*)\}")


@methods(ANNOTATED_SQL)
def _run(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    sql, given, returns, mark, *row_mappers = args.plain
    ev.deepen()
    assert isinstance(given, Shape) and isinstance(returns, Alias) and isinstance(mark, Text)
    sql = join(ev, sql, text(" ", args.at)) if isinstance(sql, Items) else sql
    if not isinstance(sql, Text):
        return sql_strings.run(ev, sql, None, args.at)
    if sql.spelt().lstrip().startswith("<script>"):
        mappers.run_script(ev, sql, args.at)
        return NOTHING
    params = Shape(ev, args.at)

    def fill(match: re.Match[str], at: Place) -> Value:
        if match["hole"]:
            return text("(null", at) if match["list"] else Unknown(label=match["hole"])
        if not match["path"]:
            return text(match[0], at)
        key = re.sub(r"\W", "_", match["path"])
        params.set(ev, key, Slot(_argument(ev, given, match["path"].replace("?", ""), at), at))
        return text(f" :{key}", at)

    whole = filled(sql, _JDBI if mark.spelt().startswith("Sql") else _MYBATIS, fill, args.at)
    by_position = Items([slot.value for slot in given.state(ev).slots.values()])
    row = sql_strings.run(ev, whole, params if params.state(ev).slots else by_position, args.at)
    hint = read_hint(ev, returns.node, returns.scope)
    if hint.cls is None:
        return NOTHING
    kinds = (read_hint(ev, one.node, one.scope).cls for one in flat(row_mappers) if isinstance(one, Alias))
    how: list[Value] = [record_of(ev, cls, vague=True) for cls in kinds if cls]
    return mapped(ev, row, how or [returns], args, many=hint.how == "list" and bool(how))


def _argument(ev: Evaluator, given: Shape, path: str, at: Place) -> Value:
    """A parameter of the method, or a property of one."""
    steps, slots = path.split("."), given.state(ev).slots
    beans = [one for slot in slots.values() for one in flat([slot.value]) if isinstance(one, Record)]
    owners = (one for one in beans if steps[0] in members(ev, one.cls))
    value = slots[steps.pop(0)].value if steps[0] in slots else next(owners, NOTHING)
    for step in steps:
        value = (value.each(ev, at) if isinstance(value, Items) else value).attr(ev, step, at)
    return value
