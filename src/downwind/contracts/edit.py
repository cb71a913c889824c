"""Changes a YAML text in place. Only the edited lines differ: comments, order, quoting and indentation all stay."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from downwind.contracts.write import to_yaml
from downwind.model import yaml as lenient
from downwind.model.errors import DownwindError

#: Keys and positions, from the top of the document.
Route = Sequence[str | int]


def put(text: str, route: Route, key: str, value: object) -> str:
    """Set a key of the mapping at `route`."""
    expected = lenient.load(text)
    _data(expected, route)[key] = value
    return _verified(_put(text, _node(text, route), key, value), expected, text, route)


def append(text: str, route: Route, key: str, item: object, *, after: int | None = None) -> str:
    """Add to the list under `key` of the mapping at `route`, at its end or after a position."""
    listed = _data(lenient.load(text), route).get(key)
    if not listed:
        return put(text, route, key, [item])
    expected = lenient.load(text)
    after = len(listed) - 1 if after is None else after
    _data(expected, route)[key] = [*listed[: after + 1], item, *listed[after + 1 :]]
    node = _node(text, [*route, key])
    if node.flow_style:
        end = node.value[after].end_mark.index
        return _verified(f"{text[:end]}, {_inline(item)}{text[end:]}", expected, text, route)
    start = node.value[0].start_mark.index
    dash = text.rindex("-", 0, start)
    indent = dash - text.rfind("\n", 0, dash) - 1
    return _verified(_insert(text, node.value[after], to_yaml([item]), indent), expected, text, route)


def _put(text: str, holder: Any, key: str, value: object) -> str:
    name, old = next(((name, old) for name, old in holder.value if name.value == key), (None, None))
    nested = isinstance(value, dict | list) and not holder.flow_style
    if old is not None and name is not None:
        start, end = old.start_mark.index, _end(text, old)
        if not nested:
            return f"{text[:start]}{' ' * (start == end)}{_inline(value)}{text[end:]}"
        colon = text.index(":", name.end_mark.index) + 1
        stop = _line_end(text, max(end, colon))
        block = _indented(to_yaml(value), name.start_mark.column + 2)
        return f"{text[:colon]}{text[max(end, colon) : stop]}\n{block}{text[stop:]}"
    if holder.flow_style:
        end = holder.value[-1][1].end_mark.index if holder.value else holder.start_mark.index + 1
        return f"{text[:end]}{', ' * bool(holder.value)}{key}: {_inline(value)}{text[end:]}"
    return _insert(text, holder, to_yaml({key: value}), holder.value[0][0].start_mark.column)


def _insert(text: str, after: yaml.Node, block: str, indent: int) -> str:
    stop = _line_end(text, _end(text, after))
    return f"{text[:stop]}\n{_indented(block, indent)}{text[stop:]}"


def _end(text: str, node: yaml.Node) -> int:
    """Where a node's last value ends. Its own end lies beyond the comments that belong to what follows."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:  # type: ignore[attr-defined]
        end: int = node.end_mark.index
        return len(text[:end].rstrip()) if getattr(node, "style", None) in ("|", ">") else end
    last = node.value[-1]
    # An alias has the marks of its anchor, which come earlier.
    return max(last[0].end_mark.index, _end(text, last[1])) if isinstance(last, tuple) else _end(text, last)


def _line_end(text: str, index: int) -> int:
    return found if (found := text.find("\n", index)) >= 0 else len(text)


def _indented(block: str, indent: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * indent, block.rstrip("\n"))


def _inline(value: object) -> str:
    return to_yaml([value], flow=True).strip()[1:-1]


def _node(text: str, route: Route) -> Any:
    try:
        node = next(one for one in yaml.compose_all(text, Loader=yaml.SafeLoader) if one.value)
        for step in route:
            node = node.value[step] if isinstance(step, int) else next(v for k, v in node.value if k.value == step)
    except (StopIteration, yaml.YAMLError):
        raise _refusal(text, route) from None
    return node


def _data(document: Any, route: Route) -> Any:
    """The mapping at `route`, parted from any aliases that share it."""
    for step in route:
        document[step] = document = document[step].copy()
    return document


def _verified(edited: str, expected: object, text: str, route: Route) -> str:
    try:
        if lenient.load(edited) == expected:
            return edited
    except lenient.YamlError:
        pass
    raise _refusal(text, route)


def _refusal(text: str, route: Route) -> DownwindError:
    holder = lenient.load(text)
    for step in route:
        holder = holder[step]
    return DownwindError(
        f"The entry on line {getattr(holder, 'line', 1)} cannot be edited without changing something else, as happens "
        "with YAML anchors. Nothing was written. Make the edit by hand."
    )
