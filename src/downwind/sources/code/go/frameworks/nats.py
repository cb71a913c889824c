"""NATS's core publish and subscribe."""

from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value
from downwind.sources.code.go.hooks import calls, library
from downwind.sources.code.typed.messages import Message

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
