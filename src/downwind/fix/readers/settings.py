"""Moves what YAML and LookML say of a column: dbt's properties, metrics, dashboards and contracts."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers import sql
from downwind.fix.spelling import Renaming
from downwind.model.text import Lines

_HOLDS_SQL = frozenset(
    "expr sql expression sqlExpression where query loaded_at_field loaded_at_query filter row_condition".split()
)
_PROSE = frozenset("description meta tags label values to id identifier alias businessName".split())
_ELEMENTS = frozenset({"entities", "dimensions", "measures"})
_MEMBER = re.compile(r"(?<![{$])\{[\w.]+\}")
_LOOKML_SQL = re.compile(r"\bsql\w*\s*:(.*?);;", re.S)


@dataclass(frozen=True, slots=True)
class Scalar:
    node: Any
    #: The keys from the top of the document, each with the mapping that it is in.
    keys: tuple[str, ...]
    holders: tuple[yaml.MappingNode, ...]

    @property
    def span(self) -> tuple[int, int]:
        """Without its quotes, or the mark that opens a block."""
        start, end = self.node.start_mark.index, self.node.end_mark.index
        return (start + 1, end - (self.node.style in "'\"")) if self.node.style else (start, end)

    @property
    def lines(self) -> range:
        ends_block = self.node.style in ("|", ">") and not self.node.end_mark.column
        return range(self.node.start_mark.line + 1, self.node.end_mark.line + 2 - ends_block)

    def beside(self, key: str, level: int = -1) -> str:
        """The text under a key of one of the mappings around it."""
        found = (value.value for name, value in self.holders[level].value if name.value == key)
        return next((one for one in found if isinstance(one, str)), "")

    def followed_by(self, text: str, key: str, value: str) -> Splice:
        """Another key in its mapping."""
        holder, end = self.holders[-1], self.node.end_mark.index
        end = end if holder.flow_style else (text + "\n").index("\n", end)
        before = ", " if holder.flow_style else "\n" + " " * holder.value[0][0].start_mark.column
        return Splice(end, end, f"{before}{key}: {value}")

    def renamed(self, text: str, renaming: Renaming) -> Iterator[Splice]:
        """If it is the name, perhaps after its table's."""
        start, end = self.span
        if hit := re.search(rf"""(?:^|[.]|^["`])({re.escape(renaming.old)})["`]?$""", text[start:end], re.I):
            yield Splice(start + hit.start(1), start + hit.end(1), renaming.stored(hit[1]))


def scalars(text: str) -> list[Scalar]:
    try:
        todo = [Scalar(node, (), ()) for node in yaml.compose_all(text, Loader=yaml.SafeLoader)]
    except (yaml.YAMLError, RecursionError):
        raise Unsure("its YAML cannot be edited in place") from None
    seen = set()
    for one in todo:
        node: yaml.Node = one.node
        if isinstance(node, yaml.MappingNode) and id(node) not in seen:
            todo += [Scalar(value, (*one.keys, str(key.value)), (*one.holders, node)) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode) and id(node) not in seen:
            todo += [Scalar(value, one.keys, one.holders) for value in node.value]
        seen.add(id(node))
    return [one for one in todo if isinstance(one.node, yaml.ScalarNode) and one.keys]


def _in_sql(text: str, one: Scalar, wanted: sql.Wanted, broken: Collection[int] = ()) -> list[Splice]:
    """All of an expression is about one table, and a whole query has its own."""
    plain = _MEMBER.sub(lambda member: "_" * len(member[0]), sql.only(text, [one.span]))
    is_query = re.search(r"\bselect\b", one.node.value, re.I)
    splices, left = sql.move(text, plain, broken if is_query and broken else one.lines, wanted)
    if left:
        raise Unsure(next(iter(left.values())))
    return splices


def in_yaml(text: str, line: int, wanted: sql.Wanted) -> list[Splice]:
    """A metric's element keeps its name."""
    here = [one for one in scalars(text) if line in one.lines or line == one.holders[-1].start_mark.line + 1]
    if found := [edit for one in here if one.keys[-1] in _HOLDS_SQL for edit in _in_sql(text, one, wanted, [line])]:
        return found
    for one in (one for one in here if _PROSE.isdisjoint(one.keys)):
        for splice in one.renamed(text, wanted.renaming):
            if one.keys[-1] != "name" or _ELEMENTS.isdisjoint(one.keys[-2:]):
                found += [] if one.keys[-1] == "name" and one.beside("physicalName") else [splice]
            elif not one.beside("expr") and not one.beside("sql"):
                found.append(one.followed_by(text, "expr", splice.new))
    return found


def in_properties(text: str, carries: Callable[[str, str], bool], wanted: sql.Wanted) -> Iterator[Splice]:
    """dbt's columns, tests and settings, of each model or source's table that `carries` the column by its name."""
    every = scalars(text)
    heirs = (one for one in every if one.keys[-2:] == ("columns", "name") and one.node.value == wanted.renaming.new)
    doubled = {(one.beside("name", 1) * (one.keys[0] == "sources"), one.beside("name", -2)) for one in heirs}
    for one in every:
        level = 2 if one.keys[:2] == ("sources", "tables") else 1
        if one.keys[0] not in ("models", "seeds", "snapshots", "sources") or len(one.keys) <= level:
            continue
        source, name = one.beside("name", 1) * (level == 2), one.beside("name", level)
        if one.keys[-1] == "field" and "relationships" in one.keys:
            *_, source, name = "", "", *re.findall(r"""["']([\w.-]+)["']""", one.beside("to"))[:2]
        if one.keys[level:] == ("name",) or not _PROSE.isdisjoint(one.keys) or not carries(source, name):
            continue
        if one.keys[-1] in _HOLDS_SQL:
            yield from _in_sql(text, one, wanted)
        elif one.keys[-2:] == ("columns", "name") and (source, name) in doubled:
            yield from (
                without_item(text, one.holders[-1].start_mark.line + 1)
                if any(one.renamed(text, wanted.renaming))
                else ()
            )
        elif one.keys[-1] != "name" or one.keys[-2] == "columns":
            yield from one.renamed(text, wanted.renaming)


def twin_column(text: str, model: str, renaming: Renaming) -> Iterator[Splice]:
    """What dbt's YAML says of a model's column, again under the new name."""
    for one in scalars(text):
        if one.keys == ("models", "columns", "name") and one.beside("name", 1) == model:
            for splice in one.renamed(text, renaming):
                start, end = _item(text, one.holders[-1].start_mark.line + 1)
                copy = text[start : splice.start] + splice.new + text[splice.end : end]
                yield Splice(end, end, "\n" * (not copy.endswith("\n")) + copy)


def without_item(text: str, line: int) -> list[Splice]:
    return [Splice(*_item(text, line), "")]


def _item(text: str, line: int) -> tuple[int, int]:
    """The lines of the mapping that begins on this one, as an item of its list."""
    own = [one for one in scalars(text) if any(holder.start_mark.line + 1 == line for holder in one.holders[1:])]
    rows, lines = text.split("\n"), Lines(text + "\n")
    first, last = line - (rows[line - 2].strip() == "-"), max((one.lines[-1] for one in own), default=line)
    if not rows[first - 1].lstrip().startswith("-"):
        raise Unsure(f"the entry on line {line} of its YAML has no line of its own")
    return lines.start(first), min(lines.start(last + 1), len(text))


def in_contract(text: str, name: str, wanted: sql.Wanted) -> Iterator[Splice]:
    """The property and all that refers to it, of the schema object of this name."""
    every = scalars(text)
    objects = [one for one in every if one.keys in (("schema", "name"), ("schema", "physicalName"))]
    others = {one.node.value for one in objects if one.beside("name") != name}
    for one in (one for one in every if _PROSE.isdisjoint(one.keys[-1:]) and len(one.keys) > 1 and one not in objects):
        table = one.node.value.rpartition(".")[0]
        is_ours = one.beside("name", 1) == name if one.keys[0] == "schema" else not others or bool(table)
        if is_ours and one.keys[-1] in _HOLDS_SQL:
            yield from _in_sql(text, one, wanted)
        elif is_ours and table not in others and not (one.keys[-1] == "name" and one.beside("physicalName")):
            yield from one.renamed(text, wanted.renaming)


def in_lookml(text: str, broken: Collection[int], wanted: sql.Wanted) -> tuple[list[Splice], dict[int, str]]:
    """A dimension keeps its name. One that had no `sql` was named after its column, and now needs one."""
    lines, spans = Lines(text), [one.span(1) for one in _LOOKML_SQL.finditer(text)]
    splices, left = sql.move(text, sql.only(text, spans), broken, wanted)
    opening = rf"^([ \t]*).*?\bdimension(?:_group)?\s*:\s*({re.escape(wanted.renaming.old)})\s*\{{(?=([^{{}}]*))"
    for one in re.finditer(opening, text, re.M | re.I):
        if lines.at(one.start()) in broken and not re.search(r"\bsql\s*:", one[3]):
            indent = re.match(r"[ \t]*(\n[ \t]*)", one[3])
            new = f"{indent[1] if indent else ' '}sql: ${{TABLE}}.{wanted.renaming.stored(one[2])} ;;"
            splices.append(Splice(one.end(), one.end(), new))
    return splices, left
