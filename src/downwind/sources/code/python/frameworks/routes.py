"""FastAPI and Django Ninja, which read a row that a route returns through the route's schema."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row, Rows
from downwind.sources.code.evaluation.values import Value, flat
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.python import record_values
from downwind.sources.code.python.hints import read_hint
from downwind.sources.code.python.hooks import HOOKS
from downwind.sources.code.python.models import entity_of

_VERBS = ("get", "post", "put", "patch", "delete")


@into(HOOKS.on_result)
def _respond(ev: Evaluator, function: Function, result: Value) -> None:
    node = function.node
    for route in (one for one in node.decorators if isinstance(one, form.Call) and form.last_name(one) in _VERBS):
        stated = next((arg.value for arg in route.args if arg.name in ("response_model", "response")), node.returns)
        values = (one.each(ev, ev.here) if isinstance(one, Rows) else one for one in flat([result]))
        for row in (one for one in values if isinstance(one, Row)):
            schemas = read_hint(ev, stated, function.scope).cores
            if len(schemas) == 1 and isinstance(schemas[0], Class) and not entity_of(ev, schemas[0]):
                record_values.parse(ev, schemas[0], row, ev.here)
