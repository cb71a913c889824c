"""What a column holds for each constant of an enum."""

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator

#: The operator, among a constant's decorators, that holds the number which it is given.
NUMBER = "number"
Values = tuple[tuple[str, Place], ...]


def constants(enum: Class) -> list[form.Assign]:
    return [node for node in enum.node.body if isinstance(node, form.Assign) and node.static and node.type is None]


def names(ev: Evaluator, enum: Class) -> Values:
    """As they are declared, whatever a serializer is told to call them."""
    return tuple((form.last_name(one.target), ev.at(enum.scope, one.line)) for one in constants(enum))


def numbers(ev: Evaluator, enum: Class) -> Values:
    """Each counts on from the one before. None is known if one is computed, or if they are flags that combine."""
    found, number = [], -1
    for one in constants(enum):
        stated = next(
            (mark.args[0] for mark in one.decorators if isinstance(mark, form.Op) and mark.op == NUMBER), None
        )
        value = number + 1 if stated is None else stated.value if isinstance(stated, form.Const) else None
        if not isinstance(value, int):
            return ()
        found.append((str(number := value), ev.at(enum.scope, one.line)))
    return () if "Flags" in map(form.last_name, enum.node.decorators) else tuple(found)
