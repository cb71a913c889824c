"""Segment, Amplitude and PostHog, through their clients or their HTTP interfaces."""

from downwind.sources.code.evaluation.classes import INHERITED, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Text, Unknown, Value, options, text
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.libraries.vendors import AMPLITUDE, POSTHOG, capture, track
from downwind.sources.code.python.hooks import calls, library, methods

library("analytics segment rudderstack", "track identify")
library("amplitude", "track")
library("posthog posthoganalytics", "capture")
library("vendor-url", "post")
_SEGMENT = "analytics segment rudderstack"


def _is_client(ev: Evaluator, receiver: Value, libraries: str) -> bool:
    named = type(receiver) is Unknown and any(word in receiver.label.lower() for word in libraries.split())
    return library_of(ev, receiver) in libraries.split() or (named and imports(ev, libraries))


@calls(_SEGMENT, "track identify")
def _segment_function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _segment(ev, callee, callee.label, args)


@methods("track identify")
def _segment(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not _is_client(ev, receiver, _SEGMENT):
        return None
    event = args.get(1, "event") if name == "track" else text("identifies", args.at)
    properties = args.get(2, "properties") if name == "track" else args.get(1, "traits")
    track(ev, event or NOTHING, args.get(0, "user_id"), properties, args.at)
    return NOTHING


@calls("posthog posthoganalytics", "capture")
def _posthog_function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _posthog(ev, callee, callee.label, args)


@methods("capture")
def _posthog(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not _is_client(ev, receiver, "posthog posthoganalytics"):
        return None
    # Since version 6 the event comes first, and all else goes by name.
    order = ("event",) if len(args.plain) == 1 and "event" not in args.named else ("distinct_id", "event", "properties")
    slots = {key: Slot(value, args.at) for key, value in zip(order, args.plain, strict=False)}
    capture(ev, POSTHOG, Shape(ev, args.at, poured(State(slots), given(args))), "event", "properties", args.at)
    return NOTHING


@calls("amplitude", "BaseEvent")
def _event(ev: Evaluator, callee: Outside, args: Args) -> Value:
    slots = {key: Slot(value, args.at) for key, value in zip(("event_type", "user_id"), args.plain, strict=False)}
    return Shape(ev, args.at, poured(State(slots), given(args)))


@methods("track")
def _amplitude(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    event = args.get(-1 if args.plain else None, "event") or NOTHING
    if isinstance(event, Instance) and library_of(ev, event) == "amplitude":
        base = event.state(ev).slots.get(INHERITED)
        if base and isinstance(base.value, Outside) and base.value.args:
            event = _event(ev, base.value, base.value.args) or NOTHING
    elif not _is_client(ev, receiver, "amplitude"):
        return None
    capture(ev, AMPLITUDE, event, "event_type", "event_properties", args.at)
    return NOTHING


@methods("post")
def _post(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    url = " ".join(one.spelt() for one in options(args.get(0, "url")) if isinstance(one, Text))
    body, at = args.get(1, "json", "data", "content"), args.at
    if body is None:
        return None

    def part(holder: Value, key: str) -> Value:
        return holder.index(ev, text(key, at), at)

    if "amplitude.com" in url and ("httpapi" in url or "batch" in url):
        capture(ev, AMPLITUDE, part(body, "events"), "event_type", "event_properties", at)
    elif "posthog.com" in url and any(word in url for word in ("/capture", "/batch", "/i/v0/e")):
        capture(ev, POSTHOG, part(body, "batch") if "/batch" in url else body, "event", "properties", at)
    elif "api.segment.io" in url and "/track" in url:
        track(ev, part(body, "event"), part(body, "userId"), part(body, "properties"), at)
    else:
        return None
    return NOTHING
