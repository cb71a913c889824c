"""What AWS's brokers and the analytics vendors take, which is the same from every language."""

import re
from collections.abc import Mapping

from downwind.model.place import Place
from downwind.sources.code.effects import Store
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured, state_of
from downwind.sources.code.evaluation.values import NOTHING, Items, Value, flat, options, text, texts_of
from downwind.sources.code.words import snake

AMPLITUDE, POSTHOG = Store("topic", ("amplitude:events",)), Store("topic", ("posthog:events",))
# For each method: its system, the keywords that may name where it sends, its list of entries, and their body.
AWS_SENDS = {
    "send_message": ("sqs", "QueueUrl", "", "MessageBody"),
    "send_message_batch": ("sqs", "QueueUrl", "Entries", "MessageBody"),
    "send_messages": ("sqs", "QueueUrl", "Entries", "MessageBody"),
    "publish": ("sns", "TopicArn TargetArn", "", "Message"),
    "publish_batch": ("sns", "TopicArn", "PublishBatchRequestEntries", "Message"),
    "put_record": ("kinesis", "StreamName StreamARN", "", "Data"),
    "put_records": ("kinesis", "StreamName StreamARN", "Records", "Data"),
}


def last_part(name: str) -> str:
    return re.split("[/:]", name.rstrip("/"))[-1]


def send_to_aws(ev: Evaluator, method: str, given: Mapping[str, Value], target: Value, at: Place) -> Value | None:
    """None if these are not that method's keywords. `target` stands where they name none."""
    system, keywords, entries, body = AWS_SENDS[method]
    if (entries or body) not in given or "PhoneNumber" in given:
        return None
    target = next((given[word] for word in keywords.split() if word in given), target)
    payloads = [given[entries or body]]
    if entries:
        rows = payloads[0].items if isinstance(payloads[0], Items) else [payloads[0].each(ev, at)]
        payloads = [row.index(ev, text(body, at), at) for row in rows]
    for payload in payloads:
        sends.send(ev, system, target, payload, at, short=last_part)
    return NOTHING


def track(ev: Evaluator, event: Value, user: Value | None, properties: Value | None, at: Place) -> None:
    """Segment gives each event a table, with a column for each property."""
    own = State({"user_id": Slot(user, at)} if user else {})
    row = Shape(ev, at, poured(own, state_of(ev, properties, at)) if properties else own)
    row.given = properties.given if properties else 0
    sends.send(ev, "segment", event, row, at, short=snake)


def capture(ev: Evaluator, store: Store, event: Value, kind: str, properties: str, at: Place) -> None:
    for one in flat([event]):
        slots = one.state(ev).slots if isinstance(one, Shape) else {}
        inner = slots[properties].value if properties in slots else None
        unseen = [part for part in options(inner) if not isinstance(part, Shape) and not part.origins]
        if unseen:
            ev.unsettled(ev.outermost or at, "the properties of this event are only known at run time", *unseen)
        for name in (texts_of(slots[kind].value) if kind in slots else []) or [""]:
            sends.put(ev, store, one, at, event=name)
