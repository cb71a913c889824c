"""Which keys a change makes a writer send in a type that a consumer's decoder refuses."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from downwind.gate.change import Change
from downwind.link.graph import Graph
from downwind.link.results import Expects, Write
from downwind.model.assets import Ref
from downwind.model.types import Type

Verdict = Literal["takes", "may", "fails"]
# These go into JSON as strings.
_TEXTS = ("text", "uuid", "date", "time", "timestamp", "timestamptz")


class Refusal(Struct, frozen=True):
    write: Write
    #: The same key as that writer sent it at the base.
    was: Write | None
    decoders: tuple[Expects, ...]
    #: It fails whatever the values are.
    certain: bool


def refusals(change: Change) -> Iterator[Refusal]:
    touched = {write.ref for write in change.new.writes if write.ref.field and write.type.known}
    touched |= {one.ref for one in change.new.expects}
    for asset in sorted({ref.asset for ref in touched}):
        writes, decoders = _of(change.after, asset)
        old_writes, old_decoders = _of(change.before, asset) if decoders else ({}, {})
        for ref in sorted(touched & decoders.keys()):
            before = {
                (w.writer, d.reader, _verdict(w, d)) for w in old_writes.get(ref, ()) for d in old_decoders.get(ref, ())
            }
            for write in dict.fromkeys(writes.get(ref, ())):
                was = next((one for one in old_writes.get(ref, ()) if one.writer == write.writer), None)
                verdicts = {one: _verdict(write, one) for one in decoders[ref]}
                new = {
                    one: verdict
                    for one, verdict in verdicts.items()
                    if verdict != "takes" and (write.writer, one.reader, verdict) not in before
                    # A value that may not fit is only news where one of the two types changed.
                    if verdict == "fails" or (was and was.type.known and (write.writer, one.reader, "takes") in before)
                    if was is None or was.type.known or change.sources.is_new(write.at) or change.sources.is_new(one.at)
                }
                if new and not _is_old(write, new, old_writes, old_decoders):
                    yield Refusal(write, was, tuple(new), "fails" in new.values())


def _is_old(
    write: Write, new: Iterable[Expects], writes: dict[Ref, list[Write]], decoders: dict[Ref, list[Expects]]
) -> bool:
    """The same two types met at the base, in a writer or a reader that has only moved."""
    sent = any(one.type.same(write.type) for one in writes.get(write.ref, ()))
    return sent and {one.takes for one in new} <= {one.takes for one in decoders.get(write.ref, ())}


def _of(graph: Graph, asset: str) -> tuple[dict[Ref, list[Write]], dict[Ref, list[Expects]]]:
    writes: dict[Ref, list[Write]] = {}
    decoders: dict[Ref, list[Expects]] = {}
    for usage in graph.usages(asset):
        for write in usage.writes:
            writes.setdefault(write.ref, []).append(write)
        for one in usage.expects:
            decoders.setdefault(one.ref, []).append(one)
    return writes, decoders


def _verdict(write: Write, decoder: Expects) -> Verdict:
    if decoder.events and write.event and write.event not in decoder.events:
        return "takes"
    kinds = _kinds(write.type)
    if not kinds or all(kind in decoder.takes for kind in kinds):
        return "takes"
    return "may" if any(kind in decoder.takes + decoder.converts for kind in kinds) else "fails"


def _kinds(sent: Type) -> tuple[str, ...]:
    """What a value of a type may be in JSON."""
    if sent.text == "instant":  # Jackson writes it as a number or as a string
        return ()
    if sent.kind == "decimal":
        return ("integer", "float") if sent.text == "number" else ("integer", "float", "text")
    if sent.kind in _TEXTS:
        return ("text",)
    return (sent.kind,) if sent.kind in ("integer", "float", "boolean", "array", "json") else ()
