"""Calls that are made later or elsewhere: by threads, pools, task queues and background tasks."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import state_of
from downwind.sources.code.evaluation.values import NONE, NOTHING, Args, Items, Native, Outside, Value
from downwind.sources.code.python.declarations import RUNNERS, TASK_METHODS
from downwind.sources.code.python.hooks import calls, methods


def _packed(ev: Evaluator, args: Args, position: int | None) -> Args:
    """The arguments that are given as a list and a dictionary."""
    listed = args.get(position, "args")
    state = state_of(ev, args.get(None if position is None else position + 1, "kwargs") or NONE, args.at)
    named = {name: slot.value for name, slot in state.slots.items()}
    places = {name: slot.at for name, slot in state.slots.items()}
    return Args(args.at, list(listed.items) if isinstance(listed, Items) else [], named, places, list(state.rest))


@methods(" ".join(TASK_METHODS))
def _task(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if not isinstance(receiver, Function) or not receiver.node.decorators:
        return None
    marks = (arg for one in receiver.node.decorators if isinstance(one, form.Call) for arg in one.args)
    own = [NOTHING] * any(arg.name == "bind" for arg in marks)
    args = _packed(ev, args, 0) if name == "apply_async" else args
    receiver.call(ev, Args(args.at, [*own, *args.plain], args.named, args.places, args.rest))
    return NOTHING


@calls("threading multiprocessing", "Thread Process")
def _thread(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if target := args.named.get("target"):
        target.call(ev, _packed(ev, args, None))
    return NOTHING


@calls("asyncio", "to_thread")
def _in_thread(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    return _runner(ev, callee, callee.label, args)


@methods(" ".join(RUNNERS))
def _runner(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    plain = args.plain[name == "run_in_executor" :]
    if not plain or not isinstance(plain[0], Function | Native):
        return None
    return plain[0].call(ev, Args(args.at, plain[1:], args.named, args.places, args.rest))
