"""The calls in a migration that may change a table, and that lead out of sight."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from downwind.sources.code import form
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.values import Args, Outside, Unknown, Value, flat, text_of

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator
    from downwind.sources.code.evaluation.program import Scope

#: What each tool's own operations begin with: those that are read, and those that leave columns alone.
_OPERATIONS = {
    "alembic": re.compile(
        r"(?:create|drop|rename|batch_alter)_table|(?:add|drop|alter)_column|execute|bulk_insert|get_|f$|inline_"
        r"|\w+_(?:index|constraint|key|enum_values)$"
    ),
    "typeorm": re.compile(
        r"(?:create|drop|rename)Table$|(?:add|drop)Columns?$|(?:rename|change)Column$|query|has|get|createSchema"
        r"|\w+(?:Index|Indices|Constraints?|Keys?|Transaction|Comment)$"
    ),
}
_SPEAKS = re.compile(
    r"log|print|echo|console|tqdm|sentry|^(?:fmt|errors|click|rich|warn\w*|info|debug|error|exception)$", re.IGNORECASE
)


def note_call(ev: Evaluator, node: form.Call, subject: Value, args: Args, scope: Scope) -> None:
    """`subject` is what is called, or what it is a method of."""
    if not isinstance(subject, Outside) and type(subject) is not Unknown:
        return
    name, is_method = form.last_name(node.callee), isinstance(node.callee, form.Attr)
    if _SPEAKS.search(name) or _SPEAKS.search(subject.label):
        return
    is_handed = any(_is_handle(ev, one) for one in args.values)
    if not isinstance(subject, Outside):
        is_builtin = isinstance(node.callee, form.Name) and scope.find(ev, name) is None
        is_lost = not is_builtin and (is_handed or (not is_method and _stands_alone(ev, node)))
    elif subject.library in _OPERATIONS and _is_operator(ev, subject):
        is_lost = is_method and not _OPERATIONS[subject.library].match(name)
    elif subject.library == "sqlalchemy":
        is_lost = name in ("create_all", "drop_all") or (name in ("create", "drop") and subject.label == "Table")
    else:
        is_known = subject.library in (*ev.program.settings.libraries, *sys.stdlib_module_names, "js")
        # In Python the tool is imported, so a package can reach it without being handed it.
        is_lost = not is_known and (is_handed or (ev.handle is None and _stands_alone(ev, node)))
    if is_lost:
        words = (text_of(one) or "" for one in flat(args.values))
        tables = [word for word in words if re.fullmatch(r"[\w.]+", word)]
        if isinstance(subject, Outside) and (made := subject.made_by("batch_alter_table", "Table")):
            tables = [made.text(0) or ""]
        migrations.unresolved(ev, name, args.at, tables[:1])


def _is_operator(ev: Evaluator, value: Outside) -> bool:
    return value is ev.handle or value.label in ("op", "batch_alter_table")


def _is_handle(ev: Evaluator, value: Value) -> bool:
    return value is ev.handle or (isinstance(value, Outside) and value.library == "alembic" and value.label != "f")


def _stands_alone(ev: Evaluator, call: form.Call) -> bool:
    """Whether it is a statement of the function in hand, and so is made for what it does."""
    todo: list[form.Statement] = list(ev.stack[-1].body) if ev.stack else []
    for node in todo:
        if isinstance(node, form.If):
            todo += (*node.then, *node.otherwise)
        elif isinstance(node, form.Loop | form.Try):
            todo += node.body
    return any(node is call for node in todo)
