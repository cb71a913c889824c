"""kafkajs, Confluent's client of the same shape, their schema registry, and NestJS's transport on top."""

from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import opened
from downwind.sources.code.evaluation.values import (
    NOTHING,
    TOPIC,
    Args,
    Items,
    Outside,
    Unknown,
    Value,
    derived,
    flat,
    is_vague,
)
from downwind.sources.code.libraries.hooks import imports, into, library_of
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.messages import Consumer, holding, keywords, part
from downwind.sources.code.typed.records import marks
from downwind.sources.code.typescript.hooks import HOOKS, calls, library, methods, types_named

library("kafkajs", r"kafkajs$|@confluentinc/kafka-javascript", "sendBatch")
library("registry", r"@kafkajs/confluent-schema-registry|@confluentinc/schemaregistry")
library("nest-messaging", r"@nestjs/microservices")


@methods("send sendBatch")
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    record = args.first
    is_producer = library_of(ev, receiver) == "kafkajs"
    if not (is_producer or (is_vague(receiver) and {"messages", "topicMessages"} & keywords(ev, record).keys())):
        return None
    if not is_producer and not imports(ev, "kafkajs"):
        return None
    for one in flat([part(ev, record, "topicMessages") if name == "sendBatch" else record]):
        listed = part(ev, one, "messages") or derived([one])
        for message in flat([listed]):
            payload = derived([message]) if is_vague(message) else part(ev, message, "value")
            if payload is not None and is_vague(message):
                payload.given = message.given
            sends.send(ev, "kafka", part(ev, one, "topic") or derived([one]), payload, args.at)
    return NOTHING


class Client(Consumer):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        at = args.at
        if name == "subscribe":
            ev.deepen()
            self.subscribe(ev, part(ev, args.first, "topics", "topic") or derived(args.values), at)
        elif name == "run":
            message, topic, handlers = self.message(ev, at), Unknown(label=TOPIC), keywords(ev, args.first)
            batch = holding(ev, at, topic=topic, messages=Items([message], False))
            payload = holding(ev, at, topic=topic, message=message, batch=batch)
            payload.settles = True
            handler = handlers.get("eachMessage") or handlers.get("eachBatch") or derived(args.values)
            handler.call(ev, Args(at, [payload]))
        return NOTHING


@calls("kafkajs", "consumer")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Client(ev, args.at)


@methods("consumer")
def _of_unknown(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_kafka = type(receiver) is Unknown and "kafka" in receiver.label.lower() and imports(ev, "kafkajs")
    return Client(ev, args.at) if is_kafka else None


@types_named("Consumer")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    if not isinstance(hint.core, Outside) or hint.core.library != "kafkajs":
        return None
    client = Client(ev, ev.here)
    client.given = like.given
    return client


@calls("registry", "encode serialize decode deserialize")
def _registry(ev: Evaluator, callee: Outside, args: Args) -> Value:
    value = args.plain[-1] if args.plain else NOTHING
    return opened(ev, value, args.at) if callee.label[0] == "d" else sends.encoded(ev, value, args.at)


@calls("nest-messaging", "emit send")
def _emit(ev: Evaluator, callee: Outside, args: Args) -> Value:
    payload = args.get(1)
    given = keywords(ev, payload or NOTHING)
    is_envelope = "value" in given and given.keys() <= {"key", "value", "headers", "partition"}
    sends.send(ev, "kafka", args.first, given["value"] if is_envelope else payload, args.at)
    return NOTHING


HOOKS.entry_marks |= {"EventPattern", "MessagePattern"}


@into(HOOKS.on_entry)
def _pattern(ev: Evaluator, function: Function) -> Args | None:
    node, scope = function.node, function.scope
    pattern = marks(ev, node.decorators, scope, "EventPattern", "MessagePattern") if node.decorators else None
    if pattern is None:
        return None
    ev.in_method = False
    body, args = sends.receive(ev, "kafka", pattern.first, pattern.at), Args(pattern.at)
    marked = [(one, mark) for one in node.params if (mark := marks(ev, one.decorators, scope, "Payload"))]
    for param, mark in marked or [(one, Args(pattern.at)) for one in node.params[1:2]]:
        args.named[param.name] = (
            body.index(ev, mark.first, mark.at, "null") if mark.text(0) else opened(ev, body, mark.at)
        )
    return args
