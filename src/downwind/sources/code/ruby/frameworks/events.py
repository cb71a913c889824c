"""Kafka through Karafka, WaterDrop, ruby-kafka, rdkafka, Racecar and DeliveryBoy, and Segment."""

from collections.abc import Iterator

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import home
from downwind.sources.code.dynamic.language import Object, block_of
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Value, flat
from downwind.sources.code.libraries import vendors
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.ruby.frameworks.models import stated
from downwind.sources.code.ruby.frameworks.records import hash_of
from downwind.sources.code.ruby.hooks import HOOKS, library, methods
from downwind.sources.code.ruby.lower_code import BLOCK
from downwind.sources.code.typed.messages import Consumer, Message, part

library("kafka", "Karafka|WaterDrop|Kafka|Rdkafka|Racecar|DeliveryBoy")
library("segment", "Segment::|SimpleSegment")
for _name, _pattern in {
    "Sequel": r"Sequel(?:\.connect)|Sequel::Model",
    "RabbitMQ": r"Bunny\.new",
    "ROM": "ROM::",
}.items():
    HOOKS.unread(_name, _pattern)


class Received(Message):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return super().attr(ev, "payload" if name == "raw_payload" else name, at)


class Batch(Items):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("payloads", "raw_payloads"):
            return Items([one.attr(ev, "payload", args.at) for one in self.items], False)
        return self if name == "messages" else super().method(ev, name, args)


@methods(
    "produce produce_sync produce_async produce_many_sync produce_many_async deliver_message deliver deliver_async"
)
def _produce(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not imports(ev, "kafka") or not args.values or not (name.startswith("produce_") or "topic" in args.named):
        return None
    if "topic" in args.named:
        sends.send(ev, "kafka", args.named["topic"], args.get(0, "payload"), args.at)
        return NOTHING
    ev.deepen(fully=True)
    for one in flat([hash_of(ev, args)]):
        sends.send(ev, "kafka", part(ev, one, "topic") or one, part(ev, one, "payload") or one, args.at)
    return NOTHING


@methods("consumer")
def _consumer(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_client = imports(ev, "kafka") and ("group_id" in args.named or getattr(receiver, "library", "") == "Rdkafka")
    if is_client:
        ev.deepen(fully=True)
    return Consumer(ev, args.at) if is_client else None


@methods("subscribe each each_message each_batch poll")
def _poll(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if name == "each_message" and "topic" in args.named and imports(ev, "kafka"):
        receiver = Consumer(ev, args.at, args.named["topic"])
    if not isinstance(receiver, Consumer):
        if name in ("each_message", "each_batch") and imports(ev, "kafka"):
            ev.deepen(fully=True)
            ev.unsettled(args.at, "the topic that this reads is only known at run time", receiver)
        return None
    if name == "subscribe":
        receiver.subscribe(ev, Items(args.plain), args.at)
        return NOTHING
    message = Received(receiver.message(ev, args.at).body)
    block = block_of(args.named.get(BLOCK, NOTHING))
    block.call(ev, Args(args.at, [Batch([message], False) if name == "each_batch" else message]))
    return message


def _routed(node: object, cls: str, topic: form.Expr | None) -> Iterator[form.Expr]:
    """The topics that Karafka's routes give a consumer."""
    if isinstance(node, form.Call) and node.args:
        name, first = form.last_name(node), node.args[0].value
        if name == "consumer" and topic and form.last_name(first) == cls:
            yield topic
        for inner in getattr(node.args[-1].value, "body", ()):
            yield from _routed(getattr(inner, "value", inner), cls, first if name == "topic" else topic)


def _topics(ev: Evaluator, cls: Class) -> Value:
    found = [one for _, args in stated(ev, cls, "subscribes_to") for one in args.plain]
    for module in ev.program.modules("mentions", home(cls.scope.path), cls.label):
        nodes = [one for node in module.body.body for one in getattr(node, "body", (node,))]
        scope = Scope(module.path, module.scope)
        found += [ev.value(topic, scope) for node in nodes for topic in _routed(node, cls.label, None)]
    return Items(found) if found else NOTHING


def _batch(ev: Evaluator, cls: Class, at: Place) -> Batch | None:
    if not any(base.library in ("Karafka", "Racecar") for base in cls.outside(ev)):
        return None
    ev.deepen(fully=True)
    return Batch([Received(sends.receive(ev, "kafka", _topics(ev, cls), at))], False)


@methods("messages params_batch")
def _messages(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return _batch(ev, receiver.cls, args.at) if isinstance(receiver, Object) else None


@into(HOOKS.on_entry)
def _processed(ev: Evaluator, function: Function) -> Args | None:
    is_handler = function.label in ("process", "process_batch") and function.owner
    batch = _batch(ev, function.owner, ev.here) if is_handler and function.owner else None
    return Args(ev.here, [batch.items[0] if function.label == "process" else batch]) if batch else None


@methods("track")
def _track(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    call = hash_of(ev, args)
    if not imports(ev, "segment") or not (event := part(ev, call, "event")) or isinstance(receiver, Class):
        return None
    vendors.track(ev, event, part(ev, call, "user_id"), part(ev, call, "properties"), args.at)
    return NOTHING
