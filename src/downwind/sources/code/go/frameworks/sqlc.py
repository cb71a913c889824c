"""sqlc. Its queries are SQL files and strings, which are read as such. Its models stand in where there is no DDL."""

from msgspec.structs import replace

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.go.hooks import HOOKS, library
from downwind.sources.code.go.structs import tag
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.typed.records import members
from downwind.sources.code.typed.tables import Mapped
from downwind.sources.code.words import plural, snake

library("sqlc", "sqlc$")


@into(HOOKS.on_class)
def _model(ev: Evaluator, cls: Class) -> None:
    is_model = form.Name("sqlc") in cls.node.decorators and cls.scope.path.endswith("models.go")
    if not is_model or cls.node.kind != "struct" or cls.label.startswith("Null"):
        return
    table = Mapped(ev, cls, [plural(snake(cls.label))], ev.at(cls.scope, cls.node.line), selects=False, nulls=False)
    for name, member in members(ev, cls).items():
        hint = member.hint(ev)
        nullable = hint.optional or "pgtype" in getattr(hint.core, "name", "")
        table.column(name, tag(member, "db") or snake(name), member.at, hint.type, nullable)
    ev.effects.models += [replace(one, mirrors=True) for one in table.done().models]
