"""The properties that a MyBatis mapper names, each asked of the class that it belongs to. No compiler sees these."""

import re

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Unknown, Value
from downwind.sources.code.java.mappers import Element
from downwind.sources.code.typed.records import marks

_PARAMETER = re.compile(r"[#$]\{\s*([\w.]+)")
_PATH = re.compile(r"(?<![\w'.])[a-zA-Z_][\w.]*")
_TYPES = ("type", "javaType", "ofType", "parameterType")


def look_at(ev: Evaluator, cls: Class, mapper: Element) -> None:
    methods = {one.name: one for one in cls.node.body if isinstance(one, form.Function)}
    for element in mapper.inner() if ev.watch else ():
        method = methods.get(element.options.get("id", "")) if element.tag not in ("sql", "resultMap") else None
        given = _parameters(ev, cls, method) if method else _stated(ev, cls, element)
        _visit(ev, cls, element, given, {})


def _parameters(ev: Evaluator, cls: Class, method: form.Function) -> Value:
    """A single parameter with no name of its own stands for itself."""
    params, slots = method.params[bool(method.receives) :], dict[str, Slot]()
    for param in params:
        value = ev.language.typed(ev, param.type, cls.scope, Unknown()) if param.type else NOTHING
        stated = marks(ev, param.decorators, cls.scope, "Param")
        if len(params) == 1 and not stated and hasattr(value, "cls"):
            return value
        names = (stated.text(0) or "",) if stated else (param.name, *("list", "collection") * (len(params) == 1))
        slots |= dict.fromkeys(names, Slot(value, ev.here))
    return Shape(ev, ev.here, State(slots))


def _stated(ev: Evaluator, cls: Class, element: Element) -> Value:
    package, _, name = next(filter(None, map(element.options.get, _TYPES)), "").rpartition(".")
    found = ev.language.imported(ev, cls.scope.path, package, name) if package else name and cls.scope.find(ev, name)
    return ev.language.instance(ev, found, Unknown()) if isinstance(found, Class) else NOTHING


def _visit(ev: Evaluator, cls: Class, element: Element, holder: Value, items: dict[str, Value]) -> None:
    stated = element.options.get
    for path in _PATH.findall(" ".join(filter(None, map(stated, ("test", "property", "keyProperty", "value"))))):
        _follow(ev, path, holder, items, element.at)
    if element.tag in ("association", "collection"):
        holder = _stated(ev, cls, element)
    elif element.tag == "foreach":
        each = _follow(ev, stated("collection", ""), holder, items, element.at).each(ev, element.at)
        items = items | {stated("item", ""): each}
    for child in element.children:
        if isinstance(child, Element):
            _visit(ev, cls, child, holder, items)
        else:
            for path in _PARAMETER.findall(child.text):
                _follow(ev, path, holder, items, child.at)


def _follow(ev: Evaluator, path: str, holder: Value, items: dict[str, Value], at: Place) -> Value:
    assert ev.watch
    steps = path.split(".")
    for position, step in enumerate(steps):
        if position == 0 and step in items:
            holder = items[step]
        else:
            ev.watch.asked(holder, step, at, ".".join(steps[:position]))
            holder = holder.attr(ev, step, at)
    return holder
