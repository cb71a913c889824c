"""goose migrations that are written in Go."""

from functools import partial

from downwind.sources.code import form
from downwind.sources.code.effects import AMONG_SQL
from downwind.sources.code.evaluation import migrations
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Module
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value
from downwind.sources.code.go.hooks import HOOKS, library
from downwind.sources.code.libraries.hooks import imports, into

library("goose", r"github\.com/pressly/goose")


@into(HOOKS.on_migration)
def _read(ev: Evaluator, module: Module) -> bool:
    starts = module.scope.statements.get("init", ()) if imports(ev, "goose") else ()
    for call in (node for start in starts if isinstance(start, form.Function) for node in start.body):
        if isinstance(call, form.Call) and form.last_name(call).startswith("AddMigration") and call.args:
            upgrade = ev.value(call.args[0].value, module.scope)
            handle = ev.handle = Outside("sql.Tx()", Args(ev.here))
            given: list[Value] = [NOTHING, handle] if form.last_name(call).endswith("Context") else [handle]
            migrations.record(ev, AMONG_SQL, module.path, partial(upgrade.call, ev, Args(ev.here, given)))
            return True
    return False
