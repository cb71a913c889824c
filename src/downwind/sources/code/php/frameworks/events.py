"""Kafka through laravel-kafka and the rdkafka extension, and Segment."""

from downwind.model.place import Place
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Value
from downwind.sources.code.libraries import vendors
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.php.hooks import HOOKS, calls, library, methods
from downwind.sources.code.typed.messages import Consumer, Message, part

library("kafka", r"Junges\\Kafka|RdKafka")
library("segment", r"Segment\\|Segment::")
HOOKS.unread("RabbitMQ", "PhpAmqpLib")


class Received(Message):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return super().attr(ev, {"getBody": "body", "topic_name": "topic", "getTopicName": "topic"}.get(name, name), at)


class Outgoing(Shape):
    """laravel-kafka's producer or message, each of which is built in steps."""

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at, slots = args.at, self.state(ev).slots
        body = slots["body"].value if "body" in slots else Shape(ev, at)
        if name in ("onTopic", "withBody"):
            self.set(ev, "topic" if name == "onTopic" else "body", Slot(args.first, at))
        elif name == "withBodyKey":
            body.put(ev, args.first, args.get(1) or NOTHING, at)
            self.set(ev, "body", Slot(body, at))
        elif name == "withMessage":
            self.pour(ev, args.first, at)
        elif name == "send":
            sends.send(
                ev,
                "kafka",
                slots["topic"].value if "topic" in slots else NOTHING,
                slots.get("body", Slot(NOTHING, at)).value,
                at,
            )
        return self


class Listener(Consumer):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name == "subscribe":
            self.subscribe(ev, Items(args.plain), args.at)
        elif name == "withHandler":
            args.first.call(ev, Args(args.at, [Received(self.message(ev, args.at).body)]))
        elif name == "consume" and args.plain:
            return Received(self.message(ev, args.at).body)
        return self


def _outgoing(ev: Evaluator, at: Place, **stated: Value | None) -> Outgoing:
    ev.deepen(fully=True)
    return Outgoing(ev, at, State({name: Slot(value, at) for name, value in stated.items() if value}))


@calls("Junges", "publish asyncPublish publishOn Message create")
def _publish(ev: Evaluator, callee: Outside, args: Args) -> Value:
    if callee.label == "Message":
        return _outgoing(ev, args.at, topic=args.get(0, "topicName"), body=args.get(3, "body"))
    return _outgoing(ev, args.at, topic=args.get(0) if callee.label in ("publishOn", "create") else None)


@calls("Junges RdKafka", "consumer createConsumer KafkaConsumer")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    ev.deepen(fully=True)
    return Listener(ev, args.at, args.get(0, "topics") if callee.library == "Junges" else None)


@methods("withHandler")
def _unseen(ev: Evaluator, receiver: Value, name: str, args: Args) -> None:
    if imports(ev, "kafka"):
        ev.blind(args.at, "the topic that this reads is only known at run time")


@methods("newTopic produce producev")
def _produce(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not imports(ev, "kafka") or not args.plain:
        return None
    if name == "newTopic":
        return Outside("RdKafka.newTopic()", args)
    ev.deepen(fully=True)
    made = receiver.made_by("newTopic") if isinstance(receiver, Outside) else None
    sends.send(ev, "kafka", made.first if made else receiver, args.get(2), args.at)
    return NOTHING


@methods("track")
def _track(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    call = args.first
    if not imports(ev, "segment") or not isinstance(call, Shape) or not (event := part(ev, call, "event")):
        return None
    vendors.track(ev, event, part(ev, call, "userId"), part(ev, call, "properties"), args.at)
    return NOTHING
