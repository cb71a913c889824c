"""The properties and constants of a class, which PHP keeps apart from its methods."""

from functools import partial

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Text, Value


class Case(Text):
    """A case of an enum, which stands for its value."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name == "value" else NOTHING


def declaration(ev: Evaluator, cls: Class, name: str, *, static: bool = False) -> tuple[Class, form.Assign] | None:
    nodes = ((owner, node) for owner in cls.classes(ev) for node in owner.body.statements.get(name, ()))
    return next(((owner, one) for owner, one in nodes if isinstance(one, form.Assign) and one.static == static), None)


def initial(ev: Evaluator, cls: Class, name: str, *, static: bool = False) -> Value | None:
    """The value that one is declared with."""
    owner, node = declaration(ev, cls, name, static=static) or (None, None)
    if owner is None or node is None or node.value is None:
        return None
    value = owner.once(
        ev, ("initial", name, static), partial(Evaluator.value, node=node.value, scope=owner.scope), NOTHING
    )
    return Case(value.parts) if owner.node.kind == "enum" and isinstance(value, Text) else value
