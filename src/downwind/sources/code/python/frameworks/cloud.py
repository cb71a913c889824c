"""SQS, SNS, Kinesis and Pub/Sub. AWS clients are known by their keywords, which nothing else uses."""

from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Unknown, Value, flat, text
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.libraries.vendors import AWS_SENDS, last_part, send_to_aws
from downwind.sources.code.python.frameworks.kafka import Message
from downwind.sources.code.python.hooks import library, methods

library(
    "boto3 aioboto3 aiobotocore",
    "send_message send_message_batch send_messages receive_message receive_messages publish publish_batch put_record "
    "put_records put_record_batch get_records",
)
library("pubsub", "publish subscribe pull")


def _holding(ev: Evaluator, args: Args, key: str, value: Value) -> Shape:
    return Shape(ev, args.at, State({key: Slot(value, args.at)}))


def _resource(receiver: Value) -> Value | None:
    maker = receiver.made_by("get_queue_by_name", "Queue", "Topic") if isinstance(receiver, Outside) else None
    return maker.first if maker else None


@methods(" ".join(AWS_SENDS))
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return send_to_aws(ev, name, args.named, _resource(receiver) or Unknown((), receiver.given), args.at)


@methods("get_queue_url create_queue create_topic get_shard_iterator")
def _address(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    value = args.get(None, "QueueName", "Name", "StreamName")
    key = {"create_topic": "TopicArn", "get_shard_iterator": "ShardIterator"}.get(name, "QueueUrl")
    return _holding(ev, args, key, value) if value else None


@methods("receive_message receive_messages get_records")
def _receive(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    source = args.get(None, "QueueUrl", "ShardIterator") or _resource(receiver)
    if source is None:
        return None
    body = sends.receive(ev, "kinesis" if name == "get_records" else "sqs", source, args.at, last_part)
    if name == "receive_messages":
        return Items([Message(body)], False)
    listed, key = ("Records", "Data") if name == "get_records" else ("Messages", "Body")
    answer = _holding(ev, args, listed, Items([_holding(ev, args, key, body)], False))
    answer.set(ev, "NextShardIterator", Slot(source, args.at))
    return answer


def _is_pubsub(ev: Evaluator, receiver: Value, word: str) -> bool:
    if isinstance(receiver, Outside) and library_of(ev, receiver) == "google":
        return "pubsub" in receiver.name
    return type(receiver) is Unknown and word in receiver.label.lower() and imports(ev, "pubsub")


@methods("topic_path subscription_path")
def _path(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return args.get(1, "topic", "subscription")


@methods("publish")
def _publish(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not _is_pubsub(ev, receiver, "publisher"):
        return None
    sends.send(ev, "pubsub", args.get(0, "topic"), args.get(1, "data"), args.at, short=last_part)
    return NOTHING


@methods("subscribe pull")
def _subscribe(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not _is_pubsub(ev, receiver, "subscriber"):
        return None
    source = args.get(0, "subscription", "request") or NOTHING
    if isinstance(source, Shape):
        source = source.index(ev, text("subscription", args.at), args.at)
    message = Message(sends.receive(ev, "pubsub", source, args.at, last_part))
    for callback in flat([args.get(1, "callback")]):
        callback.call(ev, Args(args.at, [message]))
    return _holding(ev, args, "received_messages", Items([_holding(ev, args, "message", message)], False))
