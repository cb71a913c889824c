"""Carries types through generic classes and methods, and into the lambdas that they are handed."""

from collections.abc import Mapping

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Alias, Args, Items, Unknown, Value, flat, is_vague
from downwind.sources.code.typed.hints import Hint, example, language, read_hint
from downwind.sources.code.typed.records import Record

#: The name of the argument that holds a call's type arguments.
TYPES = "<types>"
#: In what a file defines, it goes before the name of an extension, or of a function that is in no class.
EXTENDS = "+"


def type_arguments(ev: Evaluator, args: Args) -> list[Hint]:
    """A type parameter that the function in hand was given stands for its argument."""
    kinds = [one for one in flat([args.named.get(TYPES)]) if isinstance(one, Alias)]
    return [read_hint(ev, one.node, one.scope, _in_hand(ev, one)) for one in kinds]


def _in_hand(ev: Evaluator, kind: Alias) -> dict[str, Hint]:
    this = kind.scope.find(ev, "this")
    return bound_in(ev, this) if isinstance(this, Record) else {}


def bound_in(ev: Evaluator, record: Record) -> dict[str, Hint]:
    """The arguments of its class, and those that it gives the classes above."""
    bound = dict(record.bound)
    for cls in record.cls.classes(ev):
        for mark in (one for one in cls.node.decorators if isinstance(one, form.Op) and one.op == "extends"):
            hint = read_hint(ev, mark.args[0], cls.scope, bound)
            if isinstance(hint.core, Class):
                bound |= zip(hint.core.node.generics, hint.args, strict=False)
    return bound


def invoke(ev: Evaluator, function: Function, args: Args, bound: Mapping[str, Hint]) -> Value:
    """A method's own type parameters are stated, or are the elements of what it is given."""
    node, scope = function.node, function.scope
    own = next((one.args for one in node.decorators if isinstance(one, form.Op) and one.op == "generics"), ())
    names = [one.text for one in own if isinstance(one, form.Text)]
    given = list(zip(node.params[function.bound is not None :], args.plain, strict=False))
    bound = {**bound, **dict(zip(names, type_arguments(ev, args), strict=False))}
    for param, value in given if names else ():
        stated = param.type.key if isinstance(param.type, form.Index) else None
        kind = stated.items[-1] if isinstance(stated, form.Items) and stated.items else param.type
        inner = value.each(ev, args.at) if isinstance(value, Items) else value
        if form.last_name(kind) in names and isinstance(inner, Record):
            bound.setdefault(form.last_name(kind), Hint(name=inner.label, core=inner.cls))
    result = function.call(ev, args)
    for param, act in given:
        if isinstance(act, Function) and act.node.escapes and id(act.node) not in ev.entered:
            language(ev).call_back(ev, act, read_hint(ev, param.type, scope, bound), args.at)
    if bound and not result.live and not ev.declaring and (is_vague(result) or isinstance(result, Items | Record)):
        hint = read_hint(ev, node.returns, scope, bound)
        if any(one.cls and (one.cls is hint.cls or one in hint.args) for one in bound.values()):
            return example(ev, hint, Unknown())
    return result
