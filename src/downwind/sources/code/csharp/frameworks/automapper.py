"""AutoMapper, which copies the properties of one object to those of the same names in another."""

from downwind.sources.code import form
from downwind.sources.code.csharp.hooks import methods
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Unknown, Value
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.hints import language
from downwind.sources.code.typed.records import members


class _Map(Value):
    """It also stands for the options of one member."""

    def __init__(self, ev: Evaluator, source: Class, target: Class) -> None:
        self.source, self.target = source, target
        #: The reads that each property of the same name makes.
        self.reads: dict[str, list[object]] = {}
        # A property that only one side has is passed over in silence, so it is noted in case a row has lost it.
        for row, other in ((source, target), (target, source)):
            if (entity := language(ev).entity(ev, row)) and not language(ev).entity(ev, other):
                for name, member in members(ev, other).items():
                    start = len(ev.effects.reads)
                    entity.read(ev, name, member.at)
                    self.reads[name] = [*ev.effects.reads[start:]]

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        source, target = (language(ev).instance(ev, cls, Unknown()) for cls in (self.source, self.target))
        acts = [one for one in args.plain if is_callable(one)]
        given: list[list[Value]] = (
            [[target], [self]] if name in ("ForMember", "ForPath") else [[source, target], [self]]
        )
        for act, values in zip(acts, given, strict=False):
            act.call(ev, Args(args.at, [*values, NOTHING]))
        if name == "ForMember" and acts:
            stated = (getattr(one, "value", None) for one in getattr(getattr(acts[0], "node", None), "body", ()))
            idle = [read for one in stated for read in self.reads.pop(form.last_name(one), ())]
            ev.effects.reads[:] = (one for one in ev.effects.reads if not any(one is read for read in idle))
        return _Map(ev, self.target, self.source) if name == "ReverseMap" else self


@methods("CreateMap CreateProjection")
def _create(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    classes = [one.cls for one in type_arguments(ev, args) if one.cls]
    return _Map(ev, *classes) if len(classes) == 2 else None
