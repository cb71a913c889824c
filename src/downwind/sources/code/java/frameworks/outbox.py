"""Debezium's outbox extension for Quarkus, which stores each `ExportedEvent` that is fired."""

from downwind.sources.code.evaluation import outbox, sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Value, options, text_of
from downwind.sources.code.java.hooks import library, methods
from downwind.sources.code.typed.records import Record

library("debezium-outbox", r"io\.debezium\.outbox", "fire")


@methods("fire")
def _fire(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    events = [one for one in options(args.first) if isinstance(one, Record) and one.cls.member(ev, "getAggregateType")]
    for event in events:
        subject, kind, payload = (
            event.method(ev, f"get{one}", Args(args.at)) for one in ("AggregateType", "Type", "Payload")
        )
        sends.send(ev, "kafka", outbox.routed(ev, subject, args.at), payload, args.at, event=text_of(kind) or "")
    return NOTHING if events else None
