"""Debezium's outbox extension for Quarkus, which stores each `ExportedEvent` that is fired."""

from downwind.readers.code import outbox, sends
from downwind.readers.code.evaluator import Evaluator
from downwind.readers.code.java.hooks import library, methods
from downwind.readers.code.typed.records import Record
from downwind.readers.code.values import NOTHING, Args, Value, options, text_of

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
