"""Reading and writing JSON with Jackson, Gson and JSON-B. The mapper is known by methods that nothing else has."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, opened
from downwind.sources.code.evaluation.values import Alias, Args, Items, Outside, Unknown, Value, either, options
from downwind.sources.code.java.hooks import methods
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.hints import read_hint


def _is_mapper(receiver: Value) -> bool:
    return isinstance(receiver, Outside) or (type(receiver) is Unknown and not receiver.origins)


@methods("writeValueAsString writeValueAsBytes valueToTree toJson toJsonTree")
def _write(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return codecs.serialised(ev, args.first, args.at) if args.plain and _is_mapper(receiver) else None


@methods("readValue treeToValue convertValue fromJson readTree parseString")
def _read(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not (args.plain and _is_mapper(receiver)):
        return None
    maker = receiver.made_by("readerFor", "forType") if isinstance(receiver, Outside) else None
    data, wanted = args.first, args.get(1) or (maker.first if maker else None)
    if name == "convertValue":
        data = codecs.serialised(ev, data, args.at)
    if stated := type_arguments(ev, args):
        return codecs.decode(ev, stated[0], data, args.at)
    if wanted is None:
        return either([opened(ev, one, args.at) for one in options(data)])
    kinds = [one for one in options(wanted) if isinstance(one, Alias)]
    # With a class that is not in sight, the type of what takes the result may yet tell.
    return either([codecs.decode(ev, read_hint(ev, one.node, one.scope), data, args.at) for one in kinds] or [data])


@methods("createObjectNode createArrayNode")
def _node(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    return Shape(ev, args.at) if name == "createObjectNode" else Items((), True, ev)
