"""NATS's core publish and subscribe."""

from downwind.readers.code import sends
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.go.hooks import calls, library
from downwind.readers.code.typed.messages import Message
from downwind.readers.code.values import NOTHING, Args, Outside, Value

library("nats", r"github\.com/nats-io/nats\.go$", "Publish Subscribe QueueSubscribe")


@calls("nats", "Publish")
def _publish(ev: Evaluator, callee: Outside, args: Args) -> Value:
    sends.send(ev, "nats", args.first, args.get(1), args.at)
    return NOTHING


@calls("nats", "Subscribe QueueSubscribe")
def _subscribe(ev: Evaluator, callee: Outside, args: Args) -> Value:
    message = Message(sends.receive(ev, "nats", args.first, args.at))
    handler = args.get(1 if callee.label == "Subscribe" else 2) or NOTHING
    return handler.call(ev, Args(args.at, [message]))
