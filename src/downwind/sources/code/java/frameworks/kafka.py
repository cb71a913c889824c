"""Kafka from Java: the plain client, Streams, Spring Kafka, and Quarkus's channels."""

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Slot
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Unknown,
    Value,
    derived,
    flat,
    text,
    text_of,
)
from downwind.sources.code.java.hooks import HOOKS, INJECTORS, calls, library, methods, types_named
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.hints import ANYTHING, Hint, read_hint
from downwind.sources.code.typed.messages import Consumer, Message, holding, part
from downwind.sources.code.typed.properties import resolved, stated
from downwind.sources.code.typed.records import class_marks, marks

library("spring-kafka", r"org\.springframework\.kafka", "send sendDefault")
library("kafka", r"org\.apache\.kafka\.(?:clients|streams)", "send poll")
library(
    "channels",
    r"org\.eclipse\.microprofile\.reactive\.messaging|io\.smallrye\.reactive\.messaging",
    "send sendAndAwait",
)
_ENVELOPES = "ConsumerRecord ConsumerRecords KafkaRecord IncomingKafkaRecord Message Record"
_NOT_PAYLOADS = ("Acknowledgment", "Consumer", "MessageHeaders", "Metadata", "ConsumerRecordMetadata")


@calls("java", "ProducerRecord")
def _record(ev: Evaluator, callee: Outside, args: Args) -> Value:
    """Only headers come after the value, and only with five or six arguments."""
    listed = args.plain or [NOTHING]
    has_headers = len(listed) == 6 or (len(listed) == 5 and "header" in listed[-1].label.lower())
    record = holding(ev, args.at, topic=listed[0], value=listed[-1 - has_headers])
    record.label = "ProducerRecord"
    return record


@calls("java", "withPayload")
def _spring_message(ev: Evaluator, callee: Outside, args: Args) -> Value:
    record = holding(ev, args.at, value=args.first)
    record.label = "ProducerRecord"
    return record


@methods("setHeader headers")
def _header(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if receiver.label != "ProducerRecord":
        return None
    if args.first.label == "TOPIC" or text_of(args.first) == "kafka_topic":
        receiver.put(ev, text("topic", args.at), args.plain[-1], args.at)
    return receiver if name == "setHeader" else NOTHING


@methods("send sendDefault")
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    word, listed = receiver.label.lower(), args.plain
    is_template = "kafkatemplate" in word or "kafkaoperations" in word or "kafkaproducertemplate" in word
    is_producer = isinstance(receiver, Outside) and word in ("kafkaproducer", "producer")
    records = [one for one in flat(listed[:1]) if one.label == "ProducerRecord"]
    if not listed or not (is_template or is_producer or records) or not imports(ev, "kafka spring-kafka"):
        return None
    default = stated(ev, "spring.kafka.template.default-topic", args.at) or NOTHING
    if name == "sendDefault" or (is_template and len(listed) > 1):
        sends.send(ev, "kafka", default if name == "sendDefault" else listed[0], listed[-1], args.at)
    for record in records or (listed[:1] if (len(listed) == 1 and name == "send") or is_producer else []):
        is_seen = not isinstance(record, Outside | Unknown)
        topic, value = (part(ev, record, key) if is_seen else derived([record]) for key in ("topic", "value"))
        sends.send(ev, "kafka", topic or default, value, args.at)
    return NOTHING


@methods("executeInTransaction")
def _transaction(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return args.first.call(ev, Args(args.at, [receiver])) if is_callable(args.first) else None


class Client(Consumer):
    retypes = True
    hint = ANYTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("subscribe", "assign"):
            topics = [
                one.args.first if isinstance(one, Outside) and one.args and one.label == "TopicPartition" else one
                for one in flat([args.first])
            ]
            self.set(ev, "topics", Slot(Items(topics), args.at))
        return Batch([self.message(ev, args.at, self.hint)], False) if name == "poll" else NOTHING


class Batch(Items):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self if name == "records" else super().method(ev, name, args)


@calls("java", "KafkaConsumer")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Client(ev, args.at)


@types_named("KafkaConsumer Consumer")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    if len(hint.args) != 2:
        return None
    client = like if isinstance(like, Client) else Client(ev, ev.here)
    client.hint, client.given = hint.args[1], like.given
    return client


@types_named(_ENVELOPES)
def _envelope(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    return Message(like.body, hint.args[-1]) if isinstance(like, Message) and hint.args else None


def _delivered(ev: Evaluator, hint: Hint, body: Value, at: Place) -> Value:
    if hint.how == "list" or hint.name == "ConsumerRecords":
        inner = hint.args[0] if hint.how else Hint(name="ConsumerRecord", args=hint.args)
        return Batch([_delivered(ev, inner, body, at)], False)
    if hint.name in _ENVELOPES.split() and hint.cls is None:
        return Message(body, hint.args[-1] if hint.args else ANYTHING)
    return codecs.decode(ev, hint, body, at)


HOOKS.entry_marks |= {"KafkaListener", "KafkaHandler", "Incoming", "Outgoing"}


@into(HOOKS.on_entry)
def _listener(ev: Evaluator, function: Function) -> Args | None:
    node, scope = function.node, function.scope
    if not node.decorators:
        return None
    at = ev.at(scope, node.line)
    listener = marks(ev, node.decorators, scope, "KafkaListener")
    if function.owner and marks(ev, node.decorators, scope, "KafkaHandler"):
        listener = class_marks(ev, function.owner, "KafkaListener")
    incoming, onward = (marks(ev, node.decorators, scope, *names) for names in (["Incoming"], ["Outgoing", "SendTo"]))
    if not (listener or incoming or (onward and imports(ev, "channels"))):
        return None
    ev.deepen()
    ev.in_method, args = False, Args(at)
    if source := listener or incoming:
        topic = (
            resolved(ev, source.named.get("topics", NOTHING), source.at)
            if listener
            else _channel(ev, "incoming", source)
        )
        ev.here, body = at, sends.receive(ev, "kafka", topic, source.at)
        params = [one for one in node.params[1:] if form.last_name(one.type) not in _NOT_PAYLOADS]
        marked = [one for one in params if marks(ev, one.decorators, scope, "Payload")]
        for param in (marked or [one for one in params if not marks(ev, one.decorators, scope, "Header", "Headers")])[
            :1
        ]:
            args.named[param.name] = _delivered(ev, read_hint(ev, param.type, scope), body, at)
    if onward:
        topic = resolved(ev, onward.first, onward.at) if listener else _channel(ev, "outgoing", onward)
        sends.send(ev, "kafka", topic, ev.enter(function, ev.bound(function, args)), onward.at)
    return args


def _channel(ev: Evaluator, way: str, args: Args) -> Value:
    name = args.text(0)
    return stated(ev, f"mp.messaging.{way}.{name}.topic", args.at) or args.first if name else NOTHING


class Outlet(Value):
    def __init__(self, topic: Value) -> None:
        self.topic = topic

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name.startswith("send"):
            sends.send(ev, "kafka", self.topic, args.first, args.at)
        return NOTHING


INJECTORS["Channel"] = lambda ev, args, at: Outlet(_channel(ev, "outgoing", args))


class Stream(Value):
    """A KStream or KTable, each of whose values is `value`."""

    live = retypes = True

    def __init__(self, value: Value) -> None:
        self.value = value

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        act, at = args.first, args.at
        if name == "to":
            sends.send(ev, "kafka", act, self.value, at)
        elif name in ("mapValues", "flatMapValues", "map", "flatMap"):
            takes_key = name in ("map", "flatMap") or len(getattr(getattr(act, "node", None), "params", ())) == 2
            return Stream(act.call(ev, Args(at, [*[NOTHING] * takes_key, self.value])))
        elif name in ("filter", "filterNot", "peek", "foreach", "selectKey", "groupBy") and is_callable(act):
            act.call(ev, Args(at, [NOTHING, self.value]))
        elif name not in ("toStream", "toTable", "groupByKey", "repartition", "print", "windowedBy"):
            if ev.holds_message(Args(at, [self.value])):
                ev.blind(at, f"the fields of this stream are not followed through `{name}`", "unfollowed")
            return Stream(NOTHING)
        return self


@methods("stream table globalTable")
def _stream(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_builder = isinstance(receiver, Outside) and receiver.label == "StreamsBuilder" and args.plain
    return Stream(sends.receive(ev, "kafka", args.first, args.at)) if is_builder else None


@types_named("KStream KTable GlobalKTable")
def _typed_stream(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    is_raw = isinstance(like, Stream) and type(like.value) is Unknown and hint.args
    return (
        Stream(codecs.decode(ev, hint.args[-1], like.value, ev.here)) if isinstance(like, Stream) and is_raw else None
    )
