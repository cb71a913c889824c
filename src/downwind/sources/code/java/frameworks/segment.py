"""Segment, by its library for Java and by the one for Kotlin."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Value
from downwind.sources.code.java.hooks import library, methods
from downwind.sources.code.libraries import vendors
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.records import Record

library("segment", r"com\.segment\.analytics", "enqueue track")


@methods("enqueue track")
def _track(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    message = args.first
    if isinstance(receiver, Record) or not args.plain or not imports(ev, "segment"):
        return None
    if name == "track":
        vendors.track(ev, message, None, args.get(1, "properties"), args.at)
    elif isinstance(message, Outside) and "TrackMessage" in message.name:
        event, user, properties = (
            made.first if made else None for made in map(message.made_by, ("builder", "userId", "properties"))
        )
        vendors.track(ev, event or NOTHING, user, properties, args.at)
    return NOTHING
