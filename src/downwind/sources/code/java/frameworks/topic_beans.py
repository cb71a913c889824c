"""Spring's `NewTopic` beans, which a producer is handed to learn a topic's name."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value
from downwind.sources.code.java.hooks import types_named
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.records import record_of


class Topic(Value):
    def __init__(self, name: Value) -> None:
        self.name = name

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self.name if name == "name" else NOTHING


def _beans(ev: Evaluator, path: str) -> list[Function]:
    folder, system = path.rpartition("/")[0], ev.program.ask("system", path)
    modules = dict.fromkeys(
        one for word in ("NewTopic", "name") for one in ev.program.modules("mentions", folder, word)
    )
    return [
        Function(method, cls.scope, cls).on(record_of(ev, cls, vague=True), cls)
        for module in modules
        for node in module.body.body
        if isinstance(node, form.Class) and ev.program.ask("system", module.path) == system
        for method in node.body
        if isinstance(method, form.Function) and form.last_name(method.returns) == "NewTopic"
        if isinstance(cls := module.scope.own(ev, node.name), Class)
    ]


@types_named("NewTopic")
def _injected(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    """Spring hands over the only bean of a type, or else the one with the variable's name."""
    beans = _beans(ev, ev.here.path) if ev.deep and not isinstance(like, Outside) else []
    beans = [one for one in beans if one.label == like.label] or beans
    if len(beans) != 1 or any(node is beans[0].node for node in ev.stack):
        return None
    made = ev.enter(beans[0], ev.bound(beans[0], Args(ev.here)))
    stated = made.made_by("name", "NewTopic") if isinstance(made, Outside) else None
    return Topic(stated.first) if stated else None
