"""Events from .NET: Confluent's client for Kafka, and Segment."""

from downwind.model.place import Place
from downwind.sources.code.csharp.hooks import calls, library, methods, types_named
from downwind.sources.code.csharp.language import Made
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value, derived, options
from downwind.sources.code.libraries import vendors
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.hints import ANYTHING, Hint
from downwind.sources.code.typed.messages import Consumer, Message
from downwind.sources.code.typed.records import Record

library("kafka", r"Confluent\.Kafka", "Produce ProduceAsync Consume")
library("segment", r"Segment(?:\.|$)", "Track")


@methods("Produce ProduceAsync")
def _produce(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    topic, message = args.get(0, "topic"), args.get(1, "message")
    if message is None or not imports(ev, "kafka"):
        return None
    if isinstance(topic, Outside) and topic.label == "TopicPartition" and topic.args:
        topic = topic.args.first
    for one in options(message):
        is_seen = isinstance(one, Made | Shape | Message)
        sends.send(ev, "kafka", topic, one.attr(ev, "Value", args.at) if is_seen else derived([one]), args.at)
    return NOTHING


class _Result(Message):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name == "Message" else super().attr(ev, name, at)


class _Client(Consumer):
    """It stands for its builder too."""

    retypes = True
    hint = ANYTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "Subscribe":
            self.subscribe(ev, args.first, args.at)
        return _Result(self.message(ev, args.at).body, self.hint) if name == "Consume" else self


@calls("cs", "ConsumerBuilder")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    client = _Client(ev, args.at)
    client.hint = (ANYTHING, *type_arguments(ev, args))[-1]
    return client


@types_named("IConsumer")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    if len(hint.args) != 2:  # MassTransit's has one
        return None
    client = like if isinstance(like, _Client) else _Client(ev, ev.here)
    client.hint, client.given = hint.args[1], like.given
    return client


@methods("Track")
def _track(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """Analytics.NET takes the user first. Its successor knows the user already."""
    if not imports(ev, "segment") or isinstance(receiver, Record) or not args.plain:
        return None
    has_user = len(args.plain) > 2 or args.text(1) is not None
    vendors.track(
        ev, args.plain[has_user], args.first if has_user else None, args.get(1 + has_user, "properties"), args.at
    )
    return NOTHING
