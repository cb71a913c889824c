"""Messages that arrive, and the things that they arrive from."""

from downwind.model.assets import Effect
from downwind.model.place import Place
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import NOTHING, TOPIC, Args, Items, Unknown, Value, flat, text
from downwind.sources.code.typed.codecs import decode
from downwind.sources.code.typed.hints import ANYTHING, Hint

_BODY = frozenset({"value", "Value", "getPayload", "payload", "Body", "body", "Data"})
_TOPIC = frozenset({"topic", "Topic", "getTopic"})


class Message(Value):
    """Its body is decoded as `hint` says, where the client does that."""

    live = retypes = settles = True

    def __init__(self, body: Value, hint: Hint = ANYTHING) -> None:
        self.body, self.hint, self.origins, self.given = body, hint, body.origins, body.given

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name in _BODY:
            return self.body if self.hint is ANYTHING else decode(ev, self.hint, self.body, at)
        return Unknown(label=TOPIC) if name in _TOPIC else self if name == "TopicPartition" else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self.attr(ev, name, args.at)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return self

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self

    def plain(self, ev: Evaluator, at: Place) -> Value:
        return self.body


class Consumer(Shape):
    """A client that knows its topics."""

    live = settles = True

    def __init__(self, ev: Evaluator, at: Place, topics: Value | None = None, label: str = "consumer") -> None:
        super().__init__(ev, at, State({"topics": Slot(topics, at)} if topics else {}), label)

    def subscribe(self, ev: Evaluator, topics: Value, at: Place) -> None:
        slot = self.state(ev).slots.get("topics")
        self.set(ev, "topics", Slot(Items([*flat([slot.value] if slot else []), topics]), at))

    def message(self, ev: Evaluator, at: Place, hint: Hint = ANYTHING) -> Message:
        if not self.state(ev).slots:
            _subscribe_elsewhere(ev)
        slot = self.state(ev).slots.get("topics")
        topics, place = (slot.value, slot.at) if slot else (Unknown((), self.given), at)
        return Message(sends.receive(ev, "kafka", topics, place), hint)


def _subscribe_elsewhere(ev: Evaluator) -> None:
    """One method may subscribe, and another poll."""
    subject = ev.scope.find(ev, "<subject>")
    if set_up := getattr(subject, "set_up", None):
        set_up(ev, lambda node: any(name.lower().startswith("subscribe") for name in node.calls))


def part(ev: Evaluator, holder: Value | None, *names: str) -> Value | None:
    """The value of the first of these keys that an object has, or may have."""
    for name in names if holder else ():
        assert holder
        states = [one.state(ev) if isinstance(one, Shape) else State({}, (one,)) for one in flat([holder])]
        if any(name in state.slots for state in states) or (name == names[-1] and any(one.rest for one in states)):
            one = holder.each(ev, ev.here) if isinstance(holder, Items) else holder
            return one.index(ev, text(name, ev.here), ev.here)
    return None


def holding(ev: Evaluator, at: Place, **values: Value) -> Shape:
    return Shape(ev, at, State({name: Slot(value, at) for name, value in values.items()}))


def keywords(ev: Evaluator, holder: Value) -> dict[str, Value]:
    """The keys that an object is seen to have."""
    return {name: slot.value for name, slot in holder.state(ev).slots.items()} if isinstance(holder, Shape) else {}
