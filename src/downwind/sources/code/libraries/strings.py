"""Strings that are made by filling in a pattern, or that the environment supplies."""

import re
from collections.abc import Callable

from downwind.model.place import Place
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import (
    NONE,
    NOTHING,
    UNSET,
    Const,
    Items,
    Piece,
    Text,
    Unknown,
    Value,
    joined,
    text,
    text_of,
)

_LONGEST = 1_000_000
_PERCENT = re.compile(r"%(?:\((\w+)\)|\[(\d)\]|(\d)\$)?[-+\d.]*([sdrfvq%])")


def after(piece: Piece, consumed: str) -> Piece:
    return piece if piece.flat else piece._replace(at=piece.at.on(piece.at.line + consumed.count("\n")))


def replaced(value: Text, old: str, new: str) -> Value | None:
    """None where the result would be far longer than any statement. It is measured before it is made."""
    pieces = [part.text for part in value.parts if isinstance(part, Piece)]
    if sum(len(one) + one.count(old) * len(new) for one in pieces) > _LONGEST:
        return None
    return Text(tuple(p._replace(text=p.text.replace(old, new)) if isinstance(p, Piece) else p for p in value.parts))


def filled(template: Text, pattern: re.Pattern[str], fill: Callable[[re.Match[str], Place], Value], at: Place) -> Value:
    """The text with a value in place of each match. What is left keeps its lines."""
    parts: list[Value] = []
    for piece in template.parts:
        if not isinstance(piece, Piece):
            parts.append(piece)
            continue
        whole, start = piece.text, 0
        for match in pattern.finditer(whole):
            parts.append(Text((piece._replace(text=whole[start : match.start()]),)))
            piece, start = after(piece, whole[start : match.end()]), match.end()
            parts.append(fill(match, piece.at))
        parts.append(Text((piece._replace(text=whole[start:]),)))
    return joined(parts, at)


def interpolated(ev: Evaluator, template: Text, values: Value, at: Place) -> Value:
    """As `printf` fills it in."""
    count = 0

    def fill(match: re.Match[str], place: Place) -> Value:
        nonlocal count
        if match[4] == "%" or match[1]:
            return values.index(ev, text(match[1], at), at) if match[1] else text("%", place)
        count = int(match[2] or match[3]) if match[2] or match[3] else count + 1
        return values.index(ev, Const(count - 1), at) if isinstance(values, Items) else values

    return filled(template, _PERCENT, fill, at)


def variable(ev: Evaluator, name: str | None, at: Place, default: Value | None = None) -> Value:
    """An environment variable: its default, or else what the repository's `.env`, compose and Kubernetes files say."""
    if default is not None and default is not NONE and text_of(default) != "":
        return setting(default) if not isinstance(default, Const) else NOTHING
    value = ev.program.ask("variable", at.path.rpartition("/")[0], name) if name else ""
    return setting(text(value, at)) if value else Unknown(label=UNSET)


def setting(value: Value) -> Value:
    if type(value) is not Text:
        return value
    copy = Text(value.parts)
    copy.varies = True
    return copy
