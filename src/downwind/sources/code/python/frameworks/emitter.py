"""Downwind's own producer SDK. An Emitter sends to the subject of its contract."""

from downwind.contracts.model import SchemaObject
from downwind.contracts.read import read_contract
from downwind.contracts.subjects import subject_of
from downwind.model.errors import DownwindError
from downwind.sources.code.evaluation import outbox, sends
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    flat,
    options,
    text,
)
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.python.hooks import calls, library, methods

library("downwind", "emit")


@calls("downwind", "validate")
def _validate(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return args.first


@methods("emit")
def _emit(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_own = isinstance(receiver, Outside) and receiver.library == "downwind"
    is_named = type(receiver) is Unknown and "emitter" in receiver.label.lower() and imports(ev, "downwind")
    event = args.get(1, "event")
    if not (is_own or is_named) or event is None:
        return None
    maker = receiver.made_by("Emitter") if isinstance(receiver, Outside) else None
    for contract in options(maker.first if maker else derived([receiver])):
        loading = contract.made_by("load") if isinstance(contract, Outside) else None
        found = _subject(ev, loading) if loading else None
        if found is None:
            reason = "the contract of this Emitter is only known at run time. Load it from a path that is a constant"
            ev.unsettled(ev.outermost or args.at, reason, contract, *flat(loading.values if loading else ()))
            continue
        payload = sends.encoded(ev, event, args.at)
        _add_defaults(ev, payload, found[1])
        sends.send(ev, "kafka", outbox.routed(ev, text(found[0], args.at), args.at), payload, args.at, checked=True)
    return NOTHING


def _subject(ev: Evaluator, loading: Args) -> tuple[str, SchemaObject] | None:
    spelt = loading.first.spelt("\0").rpartition("\0")[2] if isinstance(loading.first, Text) else ""
    ending = spelt.rpartition("../")[2].lstrip("./")
    path = ev.program.ask("file", loading.at.path.rpartition("/")[0], ending) if ending else ""
    if not path or not ev.program.ask("text", path):
        return None
    try:
        return subject_of(read_contract(ev.program.world.text(path), path), loading.text(None, "subject"))
    except DownwindError:
        return None


def _add_defaults(ev: Evaluator, payload: Value, described: SchemaObject) -> None:
    for shape in (one for one in options(payload) if isinstance(one, Shape)):
        for one in described.properties:
            if "default" in one.custom and one.column not in shape.state(ev).slots:
                shape.set(ev, one.column, Slot(Unknown(label=one.column), shape.at))
