"""MapStruct and BeanUtils, which copy the properties of one object to those of the same names in another."""

from collections.abc import Iterator

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Alias, Args, Items, Outside, Value, flat, text, text_of
from downwind.sources.code.java.hooks import calls, methods
from downwind.sources.code.java.lower_classes import MAPPING
from downwind.sources.code.typed.hints import language, read_hint
from downwind.sources.code.typed.records import Record, members


def _copy(ev: Evaluator, source: Record, target: Record, skipped: set[str | None], at: Place) -> None:
    """A property that only one side has is skipped in silence, so it is noted in case a row has lost it."""
    sent, taken = members(ev, source.cls), members(ev, target.cls)
    for name in (name for name in dict.fromkeys((*taken, *sent)) if name not in skipped):
        if name in sent and name in taken:
            target.put(ev, text(name, at), source.attr(ev, name, at), at)
        elif entity := language(ev).entity(ev, source.cls if name in taken else target.cls):
            entity.read(ev, name, (taken.get(name) or sent[name]).at)


@calls("java", "copyProperties")
def _properties(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    """Spring's takes the source first and Apache's the target, so the one that was just made is taken for that."""
    source, target = args.first, args.get(1)
    if not (isinstance(source, Record) and isinstance(target, Record)):
        return None
    if target.vague and not source.vague and not source.state(ev).slots:
        source, target = target, source
    _copy(ev, source, target, set(map(text_of, flat(args.plain[2:]))), args.at)
    return NOTHING


def _mappings(ev: Evaluator, values: list[Value]) -> Iterator[Args]:
    for one in flat(values):
        if (
            isinstance(one, Alias)
            and isinstance(one.node, form.Call)
            and form.last_name(one.node).startswith("Mapping")
        ):
            args = ev.arguments(one.node, one.scope)
            yield from [args] if args.named else _mappings(ev, args.plain)


@methods(MAPPING)
def _map(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    given, returns, *marks = args.plain
    assert isinstance(given, Shape) and isinstance(returns, Alias)
    hint, at = read_hint(ev, returns.node, returns.scope), args.at
    params = {key: slot.value for key, slot in given.state(ev).slots.items()}
    sources = [one for one in flat(params.values()) if isinstance(one, Record)]
    stated = list(_mappings(ev, marks))
    is_opaque = not hint.cls or not sources or any("expression" in one.named for one in stated)
    if is_opaque and ev.deep and ev.holds_message(Args(at, list(params.values()))):
        ev.blind(at, "a message is handed to MapStruct, and which fields that uses is not known", "unfollowed")
    if hint.cls is None or not sources:
        return NOTHING
    target = language(ev).new(ev, hint.cls, at)
    for source in sources:
        _copy(ev, source, target, {one.text(None, "target") for one in stated}, at)
    for mapping in stated:
        if (path := mapping.text(None, "source")) and (key := mapping.text(None, "target")):
            steps, place = path.split("."), mapping.place("source")
            value = params[steps.pop(0)] if steps[0] in params and len(steps) + len(params) > 2 else sources[0]
            for step in steps:
                value = value.attr(ev, step, place)
            target.put(ev, text(key.partition(".")[0], place), value, place)
    return Items([target], False, ev) if hint.how == "list" else target
