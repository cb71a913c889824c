"""confluent-kafka, kafka-python, aiokafka and FastStream."""

import re

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.calls import SUBJECT
from downwind.sources.code.evaluation.classes import Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, opened
from downwind.sources.code.evaluation.values import NOTHING, TOPIC, Args, Items, Outside, Unknown, Value, flat, text
from downwind.sources.code.libraries.hooks import imports, into, library_of
from downwind.sources.code.python.hints import read_hint
from downwind.sources.code.python.hooks import HOOKS, calls, library, methods
from downwind.sources.code.python.record_values import parse

_TRIGGERS = "produce send send_and_wait poll consume subscribe getone getmany"
library("kafka", f"{_TRIGGERS} KafkaConsumer")
library("aiokafka", f"{_TRIGGERS} AIOKafkaConsumer")
library("confluent_kafka", _TRIGGERS)
library("faststream", "publish")
_LIBRARIES = "kafka aiokafka confluent_kafka"
_TOPIC = re.compile(r"[\w.-]+")
_FORMATS = ("Avro", "JSON", "Protobuf")


@methods("produce send send_and_wait publish")
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    library = library_of(ev, receiver)
    if library == "faststream" and name == "publish":
        maker = receiver.made_by("publisher") if isinstance(receiver, Outside) else None
        topic = args.get(1, "topic") or (maker.get(0, "topic") if maker else None)
        sends.send(ev, "kafka", topic, args.get(0, "message"), args.at)
        return NOTHING
    # One that was handed in without a type is known by its name, or by a method that only producers have.
    hinted = name in ("produce", "send_and_wait") or any(
        word in receiver.label.lower() for word in ("producer", "kafka")
    )
    # Or by a call that has a topic's name and a message, as kafka-python's does.
    is_message = "value" in args.named or isinstance(args.get(1), Shape)
    fits = is_message and _TOPIC.fullmatch(args.text(0, "topic") or "") and imports(ev, "kafka aiokafka")
    is_unseen = type(receiver) is Unknown or (library in ("flask", "fastapi") and receiver.label == "[]")
    guessed = is_unseen and (hinted or fits) and imports(ev, _LIBRARIES) and len(args.values) > 1
    if name == "publish" or not (library in _LIBRARIES.split() or guessed):
        return None
    if guessed and (found := ev.by_name(receiver, name, args)):
        return found
    payload = args.get(1, "value")
    if payload is None and args.rest:
        payload = args.rest[0]
    maker = receiver.made_by("KafkaProducer", "AIOKafkaProducer") if isinstance(receiver, Outside) else None
    serialiser = _setting(ev, receiver.args if isinstance(receiver, Outside) and not maker else maker, "serializer")
    if serialiser and payload is not None:
        payload = serialiser.call(ev, Args(args.at, [payload]))
    sends.send(ev, "kafka", args.get(0, "topic") or (args.rest[0] if args.rest else None), payload, args.at)
    return NOTHING


def _setting(ev: Evaluator, args: Args | None, role: str) -> Value | None:
    """The function that a client was given for its values, if we can follow it."""
    found = args.named.get(f"value_{role}") if args else None
    if args and found is None and isinstance(args.first, Shape):
        found = args.first.index(ev, text(f"value.{role}", args.at), args.at)
    is_known = isinstance(found, Function) or (isinstance(found, Outside) and found.label.startswith(_FORMATS))
    return found if is_known else None


@calls("confluent_kafka", " ".join(f"{kind}{role}" for kind in _FORMATS for role in ("Serializer", "Deserializer")))
@calls("confluent_kafka", "StringSerializer StringDeserializer")
def _serialiser(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if callee.args is None:
        return None
    convert = next((one for one in callee.args.values if isinstance(one, Function)), None)
    value = opened(ev, args.first, args.at) if "Deserializer" in callee.label else args.first
    return convert.call(ev, Args(args.at, [value, NOTHING])) if convert else value


class Consumer(Shape):
    live = True

    def __init__(self, ev: Evaluator, args: Args, confluent: bool) -> None:
        topics = {} if confluent or not args.plain else {"topics": Slot(Items(args.plain), args.at)}
        super().__init__(ev, args.at, State(topics), "consumer")
        self.confluent, self.parse = confluent, _setting(ev, args, "deserializer")

    def each(self, ev: Evaluator, at: Place) -> Value:
        subject = ev.scope.find(ev, SUBJECT)
        if not self.state(ev).slots and isinstance(subject, Instance):
            subject.set_up(ev, lambda node: "subscribe" in node.calls)
        topics = self.state(ev).slots.get("topics")
        body = sends.receive(ev, "kafka", topics.value if topics else NOTHING, topics.at if topics else at)
        return Message(self.parse.call(ev, Args(at, [body])) if self.parse else body)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("subscribe", "assign"):
            topics = [one.args.first if isinstance(one, Outside) and one.args else one for one in flat([args.first])]
            self.set(ev, "topics", Slot(NOTHING if "pattern" in args.named else Items(topics), args.at))
        elif name == "getone" or (name == "poll" and self.confluent):
            return self.each(ev, args.at)
        elif name in ("consume", "poll", "getmany"):
            batch = Items([self.each(ev, args.at)], False)
            return batch if name == "consume" else Shape(ev, args.at, State({"partition": Slot(batch, args.at)}))
        return NOTHING


class Message(Value):
    live = True

    def __init__(self, body: Value) -> None:
        self.body = body

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        if name in ("value", "data", "body"):
            return self.body
        return Unknown(label=TOPIC) if name == "topic" else NOTHING

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        return self.attr(ev, name, args.at)


@calls(_LIBRARIES, "KafkaConsumer AIOKafkaConsumer Consumer DeserializingConsumer AvroConsumer")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Consumer(ev, args, callee.library == "confluent_kafka")


@into(HOOKS.on_entry)
def _subscriber(ev: Evaluator, function: Function) -> Args | None:
    """FastStream hands a handler the message, parsed as its annotations say."""
    for mark in function.node.decorators:
        if isinstance(mark, form.Call) and form.last_name(mark) == "subscriber" and imports(ev, "faststream"):
            args = ev.arguments(mark, function.scope)
            body = sends.receive(ev, "kafka", Items(args.plain), args.at)
            params = [one for one in function.node.params if form.last_name(one.type) not in ("Logger", "KafkaMessage")]
            if len(params) != 1:
                return Args(args.at, rest=[body])
            cores = read_hint(ev, params[0].type, function.scope).cores
            message = parse(ev, cores[0], body, args.at) if cores and isinstance(cores[0], Class) else body
            return Args(args.at, named={params[0].name: message})
    return None


@into(HOOKS.on_result)
def _publisher(ev: Evaluator, function: Function, result: Value) -> None:
    """FastStream sends what a handler returns."""
    for mark in function.node.decorators if imports(ev, "faststream") else ():
        publisher = ev.value(mark, function.scope) if isinstance(mark, form.Call | form.Name) else None
        if (
            isinstance(publisher, Outside)
            and publisher.library == "faststream"
            and (made := publisher.made_by("publisher"))
        ):
            sends.send(ev, "kafka", made.get(0, "topic"), result, ev.at(function.scope, function.node.line))
