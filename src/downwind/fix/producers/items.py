"""Edits the item of a select list that makes a column of a view or a model."""

from collections.abc import Iterator

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers import sql
from downwind.fix.readers.scopes import Block, Scopes
from downwind.fix.spelling import Renaming
from downwind.model.text import Lines


class _Found:
    """The last item of this name that has a part on a line."""

    def __init__(self, text: str, line: int, name: str) -> None:
        self.text, lines = text, Lines(text)
        found: list[tuple[int, Scopes, Block, int]] = []
        for scopes in sql.statements(text, sql.masked(text), lambda *_: "maybe"):
            for block in {one.block for one in scopes.spots.values() if one.block.gives != "values"}:
                for position, item in enumerate(block.items):
                    named = scopes.alias_of(item) or scopes.column_of(item)
                    if named is not None and scopes.name(named) == name.lower() and not block.follows:
                        first, last = (lines.at(scopes.tokens[at].start) for at in (item[0], item[-1]))
                        rank = (block.gives == "result") << 30 | scopes.tokens[named].start
                        found += [(rank, scopes, block, position)] * (first <= line <= last)
        if not found:
            raise Unsure(f"no item of a select list is seen to make `{name}` here")
        _, self.scopes, self.block, self.position = max(found, key=lambda one: one[0])
        self.blocks = [self.block, *self.block.branches]
        if any(len(one.items) != len(self.block.items) or not one.items[-1] for one in self.blocks):
            raise Unsure("its select lists cannot be matched item by item")
        self.keyword = "AS" if "SELECT" in text and "select" not in text else "as"

    def span(self, tokens: list[int]) -> tuple[int, int]:
        return self.scopes.tokens[tokens[0]].start, self.scopes.tokens[tokens[-1]].end

    def value(self, item: list[int]) -> tuple[int, int]:
        """Without its alias."""
        has_alias = self.scopes.alias_of(item) is not None
        return self.span(item[: -1 - (self.scopes.key(item[-2]) == "as")] if has_alias else item)


def twin(text: str, line: int, name: str, other: str) -> Iterator[Splice]:
    """The same value under another name too. It comes last, so that no position shifts."""
    found = _Found(text, line, name)
    for block in found.blocks:
        start, end = found.span(block.items[-1])
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if "{%" in text[found.span(block.items[found.position])[0] : end]:
            raise Unsure("its select list is built by a template")
        lead = ", " if before.strip(" \t,") else f"\n{before}" if "," in before else f",\n{before}"
        value = text[slice(*found.value(block.items[found.position]))]
        yield Splice(end, end, lead + value + f" {found.keyword} {other}" * (value.rpartition(".")[2] != other))


def renamed(text: str, line: int, renaming: Renaming, new: str) -> Iterator[Splice]:
    """Its twin, if it has one, goes: the item that was there first keeps its position."""
    found, old = _Found(text, line, renaming.old), renaming.old.lower()
    scopes, found.block.makes = found.scopes, True
    yield from sql.move_within(text, scopes, renaming)
    for block in found.blocks:
        item = block.items[found.position]
        (start, end), last = found.value(item), found.span(item)[1]
        is_own = text[start:end].rpartition(".")[2].lower() == new.lower()
        if block is found.block or last > end:
            yield Splice(end, last, "" if is_own else f" {found.keyword} {new}")
        for before, other in zip(block.items, block.items[1:], strict=False):
            if (alias := scopes.alias_of(other)) and scopes.name(alias) == new.lower():
                yield Splice(found.span(before)[1], found.span(other)[1], "")
    item = found.block.items[found.position]
    if sum(scopes.name(at) == old for at in item) == 1 and scopes.alias_of(item) is not None:  # it is no input's name
        for at, spot in scopes.spots.items():
            is_alias = spot.block in found.blocks and spot.clause in ("order", "group", "having", "qualify")
            if is_alias and scopes.name(at) == old and scopes.key(at - 1) != ".":
                yield Splice(*found.span([at]), new)
