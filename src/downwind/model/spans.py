"""Which lines of a text belong to one expression."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_SQL_TOKEN = re.compile(
    r"""(?P<skip>--[^\n]*|/\*.*?(?:\*/|\Z)|\{\#.*?(?:\#\}|\Z)|\{%.*?(?:%\}|\Z))"""
    r"""|\{\{.*?(?:\}\}|\Z)|'(?:[^'\\]|\\.)*+'|"[^"\n]*"|`[^`\n]*`|[\w.]+|\S""",
    re.DOTALL,
)
_CODE_TOKEN = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*`)|(?:#|//).*|([][(){}])""")
_QUERIES = frozenset("select insert update merge create".split())
#: Each of these ends one expression, unless it stands inside CASE or the brackets of a call.
_PARTS = _QUERIES | set(
    ", ; with from where join left right inner full cross on using group order having qualify window limit union "
    "intersect except set values returning".split()
)


@dataclass
class _Level:
    """What stands between two brackets, or in the whole file."""

    is_query: bool
    #: The lines of the expression that is being read.
    lines: set[int] = field(default_factory=set)
    cases: int = 0
    in_condition: bool = False


def sql_spans(text: str) -> dict[int, set[int]]:
    """For each line, the lines of the select items and conditions that it has a part of."""
    spans: dict[int, set[int]] = {}
    levels, line, position, previous = [_Level(True)], 1, 0, ""

    def close(level: _Level) -> None:
        for number in level.lines:
            spans.setdefault(number, set()).update(level.lines)
        level.lines = set()

    for token in _SQL_TOKEN.finditer(text):
        line += text.count("\n", position, token.start())
        position, word, level = token.start(), token[0].lower(), levels[-1]
        if token["skip"]:
            continue
        if word in _QUERIES and not level.is_query:
            level.is_query = True
            close(levels[-2])
        is_call = text[token.end() : token.end() + 1] == "(" and word in ("left", "right", "insert")
        is_part = word in _PARTS and not is_call and (previous, word) not in (("distinct", "from"), ("within", "group"))
        if level.is_query and not level.cases and is_part:
            close(level)
            level.in_condition = word in ("where", "on", "having", "qualify")
        elif level.is_query and not level.cases and level.in_condition and word in ("and", "or"):
            close(level)
        elif word == ")" and levels[1:]:
            levels.pop()
            if level.is_query:
                close(level)
            levels[-1].lines |= {*level.lines, line}
        else:
            level.cases = max(level.cases + (word == "case") - (word == "end"), 0)
            level.lines.update(range(line, line + word.count("\n") + 1))
            levels += [_Level(False)] * (word == "(")
        previous = word
    close(levels[0])
    return spans


def code_span(lines: Sequence[str], first: int) -> range:
    """Up to the line that closes the brackets which this one opens. A brace at the end of a statement opens a block."""
    depth = 0
    for number in range(first, len(lines) + 1):
        text = lines[number - 1]
        depth += sum((one in "([{") - (one in ")]}") for one in _CODE_TOKEN.findall(text) if one)
        if number == first and re.search(r"(?:\)|=>|\w) \{\s*$", text):
            break
        if depth <= 0:
            return range(first, number + 1)
    return range(first, first + 1)
