"""Tuples, groups and dictionaries, whose elements keep what is known of them."""

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Value


def many(one: Value) -> Items:
    return Items([one], False)


class Named(Items):
    """A tuple, a pair or a group, some of whose parts have names."""

    def __init__(self, items: list[Value], names: dict[str, Value], *, exact: bool = True) -> None:
        super().__init__(items, exact)
        self.names = {f"item{position}": one for position, one in enumerate(items, 1)}
        self.names |= {name.lower(): one for name, one in names.items()}

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self.names.get(name.lower(), NOTHING)


class Dictionary(Named):
    """One whose keys are data."""

    def __init__(self, key: Value, value: Value) -> None:
        pair = Named([key, value], {"key": key, "value": value})
        super().__init__([pair], {"entries": many(pair), "keys": many(key), "values": many(value)}, exact=False)
        self.value = value

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self.value

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        for assign in args.targets.values():
            assign(self.value)
        return (
            self.value
            if name.lower().startswith(("getvalue", "getor")) or name == "get"
            else super().method(ev, name, args)
        )
