"""Segment, Amplitude and PostHog, in the browser and on the server."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Unknown, Value, text
from downwind.sources.code.libraries.hooks import imports, library_of
from downwind.sources.code.libraries.vendors import AMPLITUDE, POSTHOG, capture, track
from downwind.sources.code.typed.messages import holding, keywords
from downwind.sources.code.typescript.hooks import calls, library, methods

library("segment", r"@segment/analytics|analytics-node$|@rudderstack/|rudder-sdk-js", "track identify")
library("amplitude", r"@amplitude/(?:analytics|node|unified)|amplitude-js$", "track logEvent")
library("posthog", r"posthog-(?:js|node|react-native)|@posthog/react", "capture")
_NAMES = {"segment": ("analytics", "segment"), "amplitude": ("amplitude",), "posthog": ("posthog",)}


@calls("segment amplitude posthog", "track logEvent capture")
def _function(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _event(ev, callee, callee.label, args)


@methods("track identify logEvent capture")
def _event(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    label = receiver.label.lower() if type(receiver) is Unknown else ""
    named = (one for one, words in _NAMES.items() if any(word in label for word in words) and imports(ev, one))
    vendor, at, given = library_of(ev, receiver) or next(named, ""), args.at, keywords(ev, args.first)
    if vendor not in _NAMES or not args.plain or (name == "identify" and vendor != "segment"):
        return None
    if label and (found := ev.by_name(receiver, name, args)):
        return found
    if vendor == "segment":
        event = text("identifies", at) if name == "identify" else given.get("event") or args.first
        track(ev, event, given.get("userId"), given.get("properties") or given.get("traits") or args.get(1), at)
        return NOTHING
    store, kind, key = (
        (POSTHOG, "event", "properties") if vendor == "posthog" else (AMPLITUDE, "event_type", "event_properties")
    )
    whole = holding(ev, at, **(given or {kind: args.first, **({key: args.plain[1]} if args.plain[1:] else {})}))
    if user := given.get("distinctId"):
        whole.remove(ev, "distinctId")
        whole.put(ev, text("distinct_id", at), user, at)
    capture(ev, store, whole, kind, key, at)
    return NOTHING
