"""SQS, SNS and Kinesis, through either version of the AWS SDK."""

from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Value
from downwind.sources.code.go.hooks import library, methods
from downwind.sources.code.libraries.vendors import last_part, send_to_aws
from downwind.sources.code.typed.messages import Message, holding, keywords
from downwind.sources.code.words import snake

_METHODS = "SendMessage SendMessageBatch Publish PublishBatch PutRecord PutRecords ReceiveMessage"
_ALL = " ".join(f"{name} {name}WithContext" for name in _METHODS.split())
library("awssdk", r"github\.com/aws/aws-sdk-go(?:-v2)?/service/(?:sqs|sns|kinesis)", _ALL)


@methods(_ALL)
def _request(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    name = name.removesuffix("WithContext")
    given = next((keywords(ev, one) for one in args.plain if one.label == f"{name}Input"), None)
    if given is None:
        return None
    if name != "ReceiveMessage":
        return send_to_aws(ev, snake(name), given, NOTHING, args.at)
    body = sends.receive(ev, "sqs", given.get("QueueUrl"), args.at, last_part)
    return holding(ev, args.at, Messages=Items([Message(body)], False))
