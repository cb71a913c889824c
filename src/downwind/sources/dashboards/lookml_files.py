"""Parses LookML's files, and the Liquid in their SQL."""

import re
from typing import Any

from msgspec import Struct

from downwind.model import yaml
from downwind.model.query import hole


class Block(Struct, frozen=True, array_like=True):
    """`key: name { items }`, `key: name`, or `key: [items]`. A list's plain item has no key."""

    key: str
    name: str
    line: int
    items: "tuple[Block, ...]" = ()

    def all(self, *keys: str) -> "list[Block]":
        return [item for item in self.items if item.key in keys]

    def one(self, *keys: str) -> "Block | None":
        return next((item for item in reversed(self.items) if item.key in keys), None)

    def text(self, *keys: str) -> str:
        return found.name if (found := self.one(*keys)) else ""

    def words(self, *keys: str) -> list[str]:
        return [item.name for block in self.all(*keys) for item in block.items]


def read_file(path: str, text: str) -> Block:
    """One that cannot be read has the key `unread`, and the reason for its name."""
    if path.endswith(".lookml"):
        return _dashboards(text)
    from lkml.parser import Parser

    from downwind.sources.dashboards.lookml_lexer import EndingLexer

    try:
        return Block("file", "", 1, tuple(map(_block, Parser(EndingLexer(text + "\n").scan()).parse().container.items)))
    except (SyntaxError, KeyError, IndexError, ValueError) as error:
        line = re.search(r"on line (\d+)", str(error))
        why = "a key is repeated" if isinstance(error, KeyError) else "a `;;`, a quote or a brace may be missing"
        return Block("unread", f"it is not valid LookML: {why}", int(line[1]) if line else 1)


def _block(node: Any) -> Block:
    if not hasattr(node, "type"):
        return Block("", node.value, node.line_number or 1)
    key, line = node.type.value, node.type.line_number or 1
    if hasattr(node, "container"):
        return Block(key, node.name.value if node.name else "", line, tuple(map(_block, node.container.items)))
    if hasattr(node, "items"):
        return Block(key, "", line, tuple(map(_block, node.items)))
    return Block(key, node.value.value, line + node.value.prefix.count("\n") + node.colon.suffix.count("\n"))


def _dashboards(text: str) -> Block:
    """Each dashboard, with a `query` for each tile, filter and part of a merge, holding a `field` for each use."""
    try:
        document = yaml.load(text, duplicates=True)
    except yaml.YamlError as error:
        return Block("unread", f"it is not valid YAML: {error}", error.line)
    found = []
    for board in _mappings(document):
        if board.get("dashboard"):
            tiles = [*_mappings(board.get("elements")), *_mappings(board.get("filters"))]
            tiles += [part for tile in tiles for part in _mappings(tile.get("merged_queries"))]
            title = Block("title", str(board.get("title") or ""), board.line)
            queries = (_query(tile) for tile in tiles if tile.get("explore"))
            found.append(Block("dashboard", str(board["dashboard"]), board.line, (title, *queries)))
    return Block("file", "", 1, tuple(found))


def _mappings(value: object) -> list[yaml.Mapping]:
    return [one for one in value if isinstance(one, yaml.Mapping)] if isinstance(value, list) else []


def _query(tile: yaml.Mapping) -> Block:
    used = []
    for key in ("fields", "dimensions", "measures", "pivots", "field", "filters", "listen", "dynamic_fields"):
        value = tile.get(key)
        if key == "dynamic_fields":
            found = re.findall(r"\$\{(\w+\.\w+)\}|based_on['\"]?: ?['\"]?(\w+\.\w+)", str(value))
            names = [(first or second, tile.lines[key]) for first, second in found]
        elif isinstance(value, yaml.Mapping):
            names = [(name if key == "filters" else value[name], line) for name, line in value.lines.items()]
        elif isinstance(value, yaml.Sequence):
            names = list(zip(value, value.lines, strict=True))
        else:
            names = [(value, tile.lines[key])] if value else []
        kind = "filter" if key in ("field", "filters", "listen") else "field"
        used += [Block(kind, name, line) for name, line in names if isinstance(name, str) and "." in name]
    return Block("query", str(tile["explore"]), tile.lines["explore"], tuple(used))


# One that is not closed runs to the end, so that no text is searched twice.
_TAG = re.compile(r"\{%-?\s*+(\w++)((?s:.*?))(?:-?%\}|\Z)")
_OUTPUT = re.compile(r"\{\{(?s:.*?)(?:\}\}|\Z)")
_MOST_FORMS = 32
#: A stretch of SQL in each of its forms.
_Forms = list[str]


def forms_of(sql: str) -> tuple[str, ...]:
    """The SQL in so many forms that each branch of its conditions is in one. They keep its lines."""
    sql = re.sub(r"--\s*if prod\s*--", "", sql)
    sql = _OUTPUT.sub(lambda found: hole("liquid") + "\n" * found[0].count("\n"), sql)
    # Each open condition, with its branches.
    levels: list[list[_Forms]] = [[[""]]]
    done = 0

    def append(more: _Forms) -> None:
        had = levels[-1][-1]
        levels[-1][-1] = [had[at % len(had)] + more[at % len(more)] for at in range(max(len(had), len(more)))]

    for tag in _TAG.finditer(sql):
        word = tag[1]
        append([sql[done : tag.start()] + "\n" * tag[0].count("\n")])
        done = tag.end()
        if word in ("if", "unless", "case", "comment"):
            levels.append([[""]])
        elif word in ("elsif", "else", "when") and levels[1:]:
            levels[-1].append([""])
        elif word in ("endif", "endunless", "endcase", "endcomment") and levels[1:]:
            append(_either(levels.pop(), word))
        elif word in ("condition", "incrementcondition"):
            append(["(("])
        elif word in ("endcondition", "endincrementcondition"):
            append([f") = {hole('liquid')})"])
        elif word in ("parameter", "date_start", "date_end"):
            append([hole(tag[2])])
    append([sql[done:]])
    while levels[1:]:
        append(_either(levels.pop(), "endif"))
    return tuple(dict.fromkeys(levels[0][0]))


def _either(branches: list[_Forms], end: str) -> _Forms:
    """Each form of each branch, between the lines of the others. What comes before a first `when` is no branch."""
    heights = [forms[0].count("\n") for forms in branches]
    taken = range(0 if end == "endcomment" else len(branches))[end == "endcase" :]
    forms = [
        "\n" * sum(heights[:at]) + form + "\n" * sum(heights[at + 1 :])
        for at in taken[:_MOST_FORMS]
        for form in branches[at]
    ]
    return forms[:_MOST_FORMS] or ["\n" * sum(heights)]
