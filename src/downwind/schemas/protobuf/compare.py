"""Finds the values that do not survive being written with one message and read with another."""

import base64
import json
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from downwind.schemas.protobuf.model import SCALARS, Enum, Field, Message, Types, short
from downwind.schemas.protobuf.wire import Scalar, edge_values, reread
from downwind.schemas.result import Problem, inside

Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Pair:
    """Two messages that meet at one place on the wire."""

    first: Message
    second: Message
    path: str
    #: Puts a record of the first in its place in a whole one.
    wrap: Callable[[Record], Record] = dict


def pairs(roots: list[Pair], first: Types, second: Types) -> Iterator[Pair]:
    """Each pair of messages that meet, once, by its shortest path."""
    queue, seen = deque(roots), set()
    while queue:
        pair = queue.popleft()
        if (pair.first, pair.second) not in seen:
            seen.add((pair.first, pair.second))
            yield pair
            for one, other in shared(pair):
                ours, theirs = first.of(pair.first, one), second.of(pair.second, other)
                if isinstance(ours, Message) and isinstance(theirs, Message) and one.delimited == other.delimited:
                    queue.append(Pair(ours, theirs, path_of(pair, other), _wrapping(first, pair, one)))


def shared(pair: Pair) -> list[tuple[Field, Field]]:
    return [(one, pair.second.fields[n]) for n, one in pair.first.fields.items() if n in pair.second.fields]


def path_of(pair: Pair, field: Field) -> str:
    return pair.path if pair.second.is_map_entry else inside(pair.path, field.name)


def _wrapping(types: Types, pair: Pair, field: Field) -> Callable[[Record], Record]:
    return lambda inner: pair.wrap(_record(types, pair.first, {field: [inner]}))


def _record(types: Types, message: Message, values: dict[Field, list[Any]], above: tuple[Message, ...] = ()) -> Record:
    """These values and the required ones, as in Protobuf's JSON mapping with the names of the .proto file."""
    needed = [one for one in message.fields.values() if one.label == "required" or message.is_map_entry]
    missing = [one for one in needed if one not in values and message not in above]
    record: Record = {}
    for one, items in ({one: [_sample(types, message, one, above)] for one in missing} | values).items():
        of = types.of(message, one)
        if isinstance(of, Message) and of.is_map_entry:
            record[one.name] = {json.dumps(item["key"]).strip('"'): item["value"] for item in items}
        else:
            record[one.name] = items if one.label == "repeated" else items[0]
    return record


def _sample(types: Types, message: Message, field: Field, above: tuple[Message, ...] = ()) -> Any:
    of = types.of(message, field)
    if isinstance(of, Message):
        return _record(types, of, {}, (*above, message))
    if isinstance(of, Enum):
        return list(of.values)[-1]
    return _json(edge_values(of)[0]) if of in SCALARS else {}


def _json(value: Scalar) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def describe(of: Message | Enum | str, field: Field) -> str:
    if isinstance(of, Message):
        return "map" if of.is_map_entry else f"{'group' if field.delimited else 'message'} {short(of.name)}"
    return f"enum {short(of.name)}" if isinstance(of, Enum) else of


def unreadable(pair: Pair, writer: Types, reader: Types) -> Iterator[Problem]:
    """The first of the pair writes."""

    def broken(field: Field, reason: str, values: dict[Field, list[Any]]) -> Problem:
        return Problem("incompatible", path_of(pair, field), reason, pair.wrap(_record(writer, pair.first, values)))

    def some(field: Field, count: int = 1) -> dict[Field, list[Any]]:
        return {field: [_sample(writer, pair.first, field)] * count}

    for one, other in shared(pair):
        ours, theirs = writer.of(pair.first, one), reader.of(pair.second, other)
        wrote, read = describe(ours, one), describe(theirs, other)
        if unknown := [of for of in (ours, theirs) if isinstance(of, str) and of not in SCALARS]:
            if not (len(unknown) == 2 and _same_name(*unknown)):
                reason = f"{wrote} is read as {read}, and `{unknown[0]}` is not defined in any file that was found"
                yield Problem("undecided", path_of(pair, other), reason)
                continue
        elif lost := _lost(ours, theirs, one, other):
            shown = "" if lost[0] is None else f" `{json.dumps(lost[0], ensure_ascii=False)}`"
            reason = f"field {one.number} is written as {wrote}{shown}, and {lost[1]} as {read}"
            yield broken(other, reason, some(one) if lost[0] is None else {one: [lost[0]]})
            continue
        if one.label == "repeated" and other.label != "repeated":
            values = some(one, 2)
            if wrote == "map":
                values[one][1] = values[one][1] | {"key": _another(values[one][1]["key"])}
            yield broken(other, "the writer may send several values, and the reader holds one", values)
        elif one.label == "repeated" and read == "map" != wrote:
            yield broken(other, "the writer may send one key twice, and the reader's map keeps one", some(one, 2))
    for number, other in pair.second.fields.items():
        source = pair.first.fields.get(number)
        if other.label == "required" and (source is None or source.label != "required"):
            yield replace(broken(other, "the reader requires it, and the writer may leave it out", {}), lacking=True)
    for (one, other), (second, rival) in combinations([both for both in shared(pair) if both[1].oneof], 2):
        if other.oneof == rival.oneof and not (one.oneof and one.oneof == second.oneof):
            reason = f"the writer may set both `{one.name}` and `{second.name}`, and the reader's oneof keeps one"
            yield broken(other if second.oneof else rival, reason, some(one) | some(second))


def _another(key: Any) -> Any:
    return not key if isinstance(key, bool) else key * 2


def _same_name(one: str, other: str) -> bool:
    return f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")


def _lost(ours: Message | Enum | str, theirs: Message | Enum | str, one: Field, other: Field) -> tuple[Any, str] | None:
    """A value that is not read back, or None for any value, and what becomes of it."""
    if isinstance(ours, Message) and isinstance(theirs, Message):
        return None if one.delimited == other.delimited else (None, "cannot be read")
    if isinstance(ours, Message) or isinstance(theirs, Message):
        if theirs == "bytes" and not one.delimited:
            return None
        return (_json(edge_values(ours)[0]) if isinstance(ours, str) else None), "cannot be read"
    written, read = (of if isinstance(of, str) else "int32" for of in (ours, theirs))
    values: list[tuple[Any, Scalar]]
    if isinstance(ours, Enum):
        # Zero comes last, since it is often not written at all.
        values = sorted(ours.values.items(), key=lambda item: item[1] == 0)
    else:
        values = [(_json(value), value) for value in edge_values(written)]
    for shown, value in values:
        result = reread(value, written, read)
        if result is None or (isinstance(theirs, Enum) and theirs.closed and result not in theirs.values.values()):
            return shown, "cannot be read"
        if result != value:
            return shown, f"comes out as `{json.dumps(result)}` when read"
    return None
