"""kafka-go, sarama, confluent-kafka-go and franz-go."""

from downwind.model.place import Place
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Unknown,
    Value,
    derived,
    flat,
    options,
)
from downwind.sources.code.go.hooks import calls, library, methods, types_named
from downwind.sources.code.go.lower import SEND
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.messages import Consumer, Message, part

library("kafkago", r"github\.com/segmentio/kafka-go", "WriteMessages ReadMessage FetchMessage")
library(
    "sarama", r"github\.com/(?:IBM|Shopify)/sarama", "SendMessage SendMessages Input Consume ConsumePartition Messages"
)
library("confluent", r".*/confluent-kafka-go", "Produce ProduceChannel ReadMessage Poll Events")
library("kgo", r"github\.com/twmb/franz-go/pkg/kgo", "Produce ProduceSync PollFetches PollRecords")
_LIBRARIES = "kafkago sarama confluent kgo"


@calls("sarama", "StringEncoder ByteEncoder")
@calls("kafkago", "NewWriter")
def _same(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@methods("WriteMessages SendMessage SendMessages Produce ProduceSync " + SEND)
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    listed = [one for one in flat(args.plain) if one.label in ("Message", "ProducerMessage", "Record")]
    messages = [one for one in listed if type(one) is Shape and "Value" in one.state(ev).slots]
    is_client = library_of(ev, receiver) in _LIBRARIES.split() or receiver.label in ("Writer", "WriterConfig")
    if not (imports(ev, _LIBRARIES) and (messages or is_client)) or (name == SEND and not listed):
        return None
    if not messages:  # a wrapper that is handed whole messages
        ev.deepen(fully=True)
        ev.unsettled(
            ev.outermost or args.at, "the message that this sends is only known at run time", *flat(args.plain)
        )
    for message in messages:
        topic = part(ev, message, "Topic") or part(ev, part(ev, message, "TopicPartition"), "Topic")
        if topic is None and isinstance(receiver, Outside) and (maker := receiver.made_by("NewClient")):
            topic = _option(maker, "DefaultProduceTopic")
        topic = topic or (part(ev, receiver, "Topic") if isinstance(receiver, Shape) else None) or derived([receiver])
        sends.send(ev, "kafka", topic, part(ev, message, "Value"), args.at)
    return NOTHING


def _option(args: Args, name: str) -> Value | None:
    found = [one.args for one in flat(args.plain) if isinstance(one, Outside) and one.args and one.label == name]
    return Items(found[0].plain) if found else None


class Reader(Consumer):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("Subscribe", "SubscribeTopics", "AddConsumeTopics"):
            self.subscribe(ev, args.first, args.at)
        elif name in ("ReadMessage", "FetchMessage", "Poll"):
            return self.message(ev, args.at)
        elif name in ("Messages", "Events"):
            return Items([self.message(ev, args.at)], False)
        elif name in ("PollFetches", "PollRecords"):
            return Fetches(self.message(ev, args.at))
        return NOTHING

    def each(self, ev: Evaluator, at: Place) -> Value:
        return self


class Fetches(Value):
    def __init__(self, message: Message) -> None:
        self.message = message

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Items([self.message], False) if name == "Records" else self

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if args.plain and is_callable(args.first) and name != "EachError":
            return args.first.call(ev, Args(args.at, [self.message if name == "EachRecord" else self]))
        return (
            self.message if name == "Next" else self.attr(ev, name, args.at) if name.startswith("Record") else NOTHING
        )


@calls("kafkago", "NewReader")
def _reader(ev: Evaluator, callee: Outside, args: Args) -> Value:
    ev.deepen(fully=True)
    return Reader(ev, args.at, part(ev, args.first, "GroupTopics", "Topic") or derived([args.first]))


@calls("confluent", "NewConsumer")
@calls("kgo", "NewClient")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    ev.deepen(fully=True)
    topics = _option(args, "ConsumeTopics")
    return Reader(ev, args.at, topics) if topics or callee.library == "confluent" else None


@types_named("Reader Consumer PartitionConsumer ConsumerGroupClaim")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    core = hint.core
    if not isinstance(core, Outside) or core.library not in _LIBRARIES.split() or core.name == "sarama.Consumer":
        return None
    reader = Reader(ev, ev.here)
    reader.given = like.given
    return reader


@methods("Consume ConsumePartition")
def _consume(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if library_of(ev, receiver) != "sarama" and not (
        type(receiver) is Unknown and imports(ev, "sarama") and len(args.plain) == 3
    ):
        return None
    if name == "ConsumePartition":
        return Reader(ev, args.at, args.first)
    claim = Reader(ev, args.at, args.get(1) or NOTHING)
    for handler in options(args.get(2)):
        handler.method(ev, "ConsumeClaim", Args(args.at, [NOTHING, claim]))
    claim.message(ev, args.at)
    return NOTHING
