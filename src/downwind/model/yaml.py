"""YAML with line numbers, YAML 1.2 scalars and a duplicate-key check."""

import re
from typing import Any

import yaml

# Aliases can make a few lines stand for billions of nodes.
_MOST_NODES = 2_000_000
# A long text counts as many.
_CHARACTERS_A_NODE = 32
_DEEPEST = 200
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_CONSTANTS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_YES_NO = {
    form: word in ("yes", "on") for word in ("yes", "no", "on", "off") for form in (word, word.title(), word.upper())
}
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlError(ValueError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


class Mapping(dict[str, Any]):
    """A mapping that knows its own line and the line of each key."""

    line: int
    lines: dict[str, int]


class Sequence(list[Any]):
    """A list that knows the line of each item."""

    lines: list[int]


def load(text: str, *, duplicates: bool = False, yes_no: bool = False) -> Any:
    """The one document in `text`.

    As in dbt: with `duplicates` the last of two equal keys wins, and with `yes_no` YAML 1.1's words are booleans.
    """
    filled = _documents(text, duplicates, yes_no)
    if len(filled) > 1:
        raise YamlError("the file holds more than one document", filled[1][1])
    return filled[0][0] if filled else None


def load_all(text: str, *, duplicates: bool = False, yes_no: bool = False) -> list[Any]:
    """Every document in `text`."""
    return [document for document, _ in _documents(text, duplicates, yes_no)]


def _documents(text: str, duplicates: bool, yes_no: bool) -> list[tuple[Any, int]]:
    try:
        documents = _Builder(duplicates, yes_no).documents(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise YamlError(error.problem or "it is not valid YAML", mark.line + 1 if mark else 1) from None
    except yaml.YAMLError as error:
        raise YamlError(str(error).partition("\n")[0], 1) from None
    return [(document, line) for document, line in documents if document is not None]


class _Builder:
    """Builds from parser events, because the C composer overflows the stack on deep nesting."""

    def __init__(self, duplicates: bool, yes_no: bool) -> None:
        self.words = _YES_NO if yes_no else {}
        self.duplicates = duplicates
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.nodes = 0

    def documents(self, text: str) -> list[tuple[Any, int]]:
        self.next = _Loader(text).get_event
        found = []
        while not isinstance(event := self.next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                found.append((self.value(event, 0), _line(event)))
        return found

    def value(self, event: Any, depth: int) -> Any:
        before = self.nodes
        self.nodes += 1
        result: Any
        if isinstance(event, yaml.ScalarEvent):
            self.nodes += len(event.value) // _CHARACTERS_A_NODE
            result = self.words.get(event.value, _scalar(event.value)) if event.implicit[0] else event.value
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise YamlError(f"the alias `*{event.anchor}` has no anchor before it", _line(event))
            result, size = self.anchors[event.anchor]
            self.nodes += size
            if self.nodes > _MOST_NODES:
                raise YamlError(f"its aliases expand to more than {_MOST_NODES:,} values", _line(event))
            return result
        elif depth >= _DEEPEST:
            raise YamlError(f"it is nested more than {_DEEPEST} levels deep", _line(event))
        elif isinstance(event, yaml.SequenceStartEvent):
            result = self.sequence(depth + 1)
        else:
            result = self.mapping(_line(event), depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (result, self.nodes - before)
        return result

    def sequence(self, depth: int) -> Sequence:
        items = Sequence()
        items.lines = []
        while not isinstance(event := self.next(), yaml.SequenceEndEvent):
            items.append(self.value(event, depth))
            items.lines.append(_line(event))
        return items

    def mapping(self, line: int, depth: int) -> Mapping:
        result = Mapping()
        result.line, result.lines = line, {}
        merged: list[Any] = []
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            parsed = self.value(event, depth)
            key = event.value if isinstance(event, yaml.ScalarEvent) else str(parsed)
            value = self.value(self.next(), depth)
            if key == "<<":
                merged += value if isinstance(value, list) else [value]
            elif key in result and not self.duplicates:
                raise YamlError(f"the key `{key}` is already on line {result.lines[key]}", _line(event))
            else:
                result[key], result.lines[key] = value, _line(event)
        for other in merged:
            if not isinstance(other, Mapping):
                raise YamlError("`<<` merges only mappings", line)
            for key in other:
                if key not in result:
                    result[key], result.lines[key] = other[key], other.lines[key]
        return result


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(text: str) -> object:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
