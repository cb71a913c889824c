"""SQS, SNS and Kinesis, through either version of the AWS SDK, and sqs-consumer."""

from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Value, is_vague
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.libraries.vendors import last_part, send_to_aws
from downwind.sources.code.typed.messages import Message, holding, keywords
from downwind.sources.code.typescript.hooks import calls, library, methods
from downwind.sources.code.words import lower_first, snake

_REQUESTS = "SendMessage SendMessageBatch Publish PublishBatch PutRecord PutRecords ReceiveMessage".split()
_COMMANDS = " ".join(f"{name}Command" for name in _REQUESTS)
library("aws", r"aws-sdk|@aws-sdk/client-(?:sqs|sns|kinesis)", _COMMANDS)
library("sqs-consumer", "sqs-consumer$")


def _request(ev: Evaluator, name: str, args: Args) -> Value | None:
    given = keywords(ev, args.first)
    if name != "receive_message":
        return send_to_aws(ev, name, given, NOTHING, args.at)
    if "QueueUrl" not in given:
        return None
    body = sends.receive(ev, "sqs", given["QueueUrl"], args.at, last_part)
    return holding(ev, args.at, Messages=Items([Message(body)], False))


@calls("aws", _COMMANDS)
def _command(ev: Evaluator, callee: Outside, args: Args) -> Value:
    """A command is only made to be sent, and stands for its result."""
    found = _request(ev, snake(callee.label.removesuffix("Command")), args)
    if found is None and is_vague(args.first):
        ev.unsettled(ev.outermost or args.at, "what this command sends is only known at run time", args.first)
    return found or NOTHING


@methods(" ".join(map(lower_first, _REQUESTS)))
def _method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return _request(ev, snake(name), args) if is_vague(receiver) and imports(ev, "aws") else None


@methods("send")
def _send(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return args.first if "Messages" in keywords(ev, args.first) and is_vague(receiver) else None


@calls("sqs-consumer", "create Consumer")
def _consumer(ev: Evaluator, callee: Outside, args: Args) -> Value:
    given = keywords(ev, args.first)
    message = Message(sends.receive(ev, "sqs", given.get("queueUrl"), args.at, last_part))
    for key, value in (("handleMessage", message), ("handleMessageBatch", Items([message], False))):
        if key in given:
            given[key].call(ev, Args(args.at, [value]))
    return NOTHING
