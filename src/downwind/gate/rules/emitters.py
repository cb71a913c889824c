"""Writers that go around a subject's Emitter."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.rule import finding, label, rule
from downwind.link.graph import Graph
from downwind.link.results import Write
from downwind.model.assets import Ref
from downwind.model.findings import Finding


@rule()
def emitter_bypassed(change: Change) -> Iterator[Finding]:
    """Code sends events directly to a subject that has an Emitter.

    An Emitter validates each event and stores it in the caller's transaction. Events that other code sends get neither
    protection, and consumers cannot tell the difference. This is reported when a change adds such a send, or adds the
    first Emitter for a subject that already has one.

    ## How to fix it

    Send the event through the Emitter too.
    """
    for asset in sorted({write.ref.asset for write in change.new.writes if not write.ref.field}):
        now, then = _sends(change.after, asset), _sends(change.before, asset)
        emitter = next((one for one in now if one.checked), None)
        known = sum(not one.checked for one in then) if any(one.checked for one in then) else 0
        others = [one for one in now if not one.checked]
        for write in others if emitter and len(others) > known else ():
            if emitter and (not known or change.sources.is_new(write.at)):
                message = f"{label(Ref(asset))} has an Emitter ({emitter.at}), and this sends to it unchecked"
                advice = "Send the event through the Emitter too."
                yield finding(change, "emitter-bypassed", "warning", message, advice, Ref(asset), write.at)


def _sends(graph: Graph, asset: str) -> list[Write]:
    return list({one.at: one for one in graph.writes(asset) if not one.ref.field}.values())
