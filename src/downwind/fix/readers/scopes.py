"""The scopes of a statement, told from its tokens, so that a template or a piece of a string will do.

The linker says which statements break, and knows lines alone. This says which words of them mean the column.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from downwind.fix.spelling import RESERVED_IN_SQL
from downwind.sql.lexing.tokens import Token, closing

#: A table has the column that is sought; one of its own by that name; perhaps the one that is sought; perhaps one of
#: its own; or neither.
Has = Literal["ours", "own", "maybe", "open", "no"]
#: What a table, by the parts of its name, has under a name.
Tables = Callable[[tuple[str, ...], str], Has]

_VERBS = ("select", "insert", "update", "delete", "merge")
_CLAUSES = frozenset("where group having qualify order window limit set values returning on when".split())
_JOINS = frozenset("join left right inner outer full cross natural semi anti asof lateral only".split())
_NO_ALIAS = RESERVED_IN_SQL | _JOINS | {"pivot", "unpivot", "tablesample", "final", "minus", "apply"}
#: After one of these comes a value. After any other word, a name is an alias.
_BEFORE_VALUE = (RESERVED_IN_SQL | {"ilike", "interval", "escape", "zone", "div"}) - {"end", "null", "true", "false"}


@dataclass(slots=True, eq=False)
class FromItem:
    #: The token of its name, or of the bracket before its query.
    at: int
    parts: tuple[str, ...] = ()
    query: "Block | None" = None
    alias: str = ""
    #: The token by which its columns can be qualified.
    label: int | None = None
    columns: tuple[str, ...] = ()
    join: str = ""


@dataclass(slots=True, eq=False)
class Block:
    """One SELECT or one change to rows. A piece of a statement has no verb."""

    verb: str
    outer: "Block | None"
    #: Who takes its rows: the caller, a FROM clause, or something that ignores their names.
    gives: Literal["result", "rows", "values"]
    sources: list[FromItem] = field(default_factory=list)
    items: list[list[int]] = field(default_factory=list)
    #: It is a branch of a UNION, and not the first.
    follows: bool = False
    #: The branches that follow it.
    branches: "list[Block]" = field(default_factory=list)
    #: It makes the column that is sought.
    makes: bool = False


@dataclass(frozen=True, slots=True)
class Spot:
    block: Block
    clause: str
    #: How many brackets of calls and lists it is in.
    depth: int


class Scopes:
    def __init__(self, tokens: list[Token], name_of: Callable[[Token], tuple[str, ...]], tables: Tables) -> None:
        """`name_of` gives a word or a quoted name in lower case, and the arguments of a template's call."""
        self.tokens, self._name_of, self._tables = tokens, name_of, tables
        #: Where each token stands. Those that name tables and their aliases have none.
        self.spots: dict[int, Spot] = {}
        self.sources: list[FromItem] = []
        self._query(0, len(tokens), None, {}, "result")

    def key(self, index: int) -> str:
        return self.tokens[index].key if 0 <= index < len(self.tokens) else ""

    def name(self, index: int) -> str:
        is_name = 0 <= index < len(self.tokens) and self.tokens[index].kind in ("word", "name")
        return self._name_of(self.tokens[index])[-1] if is_name else ""

    def _is_query(self, opening: int) -> bool:
        return self.key(opening + 1) in (*_VERBS, "with") or (
            self.key(opening + 1) == "(" and self._is_query(opening + 1)
        )

    def _query(self, index: int, end: int, outer: Block | None, ctes: dict[str, FromItem], gives: str) -> Block:
        block = first = target = Block("", outer, gives)  # type: ignore[arg-type]
        clause, ctes, join = "", dict(ctes), ""
        while index < end:
            key, before, after = self.key(index), self.key(index - 1), index + 1
            if before == ".":
                key = ""
            if key == "with" and self.key(after) != "(" and clause in ("", "columns"):
                after = self._ctes(after + (self.key(after) == "recursive"), outer, ctes)
            elif key == "select":
                feeds = target.verb == "insert" and not any(self.key(at) == "name" for at in range(index - 2, index))
                block = Block(key, outer, "values" if feeds else gives, items=[[]], follows=bool(first.items))  # type: ignore[arg-type]
                first.branches += [block] * block.follows
                first, clause = first if first.items else block, key
            elif key in _VERBS and not target.verb and not block.verb and self.key(after) != "(":
                block.verb, clause = key, "columns" if key == "insert" else "from"
                after += self.key(after) in ("or", "ignore") and 1 + (self.key(after) == "or")
                after = self._source(after + (self.key(after) in ("into", "from")), block, ctes, "", lists=False)
            elif key in ("conflict", "duplicate") and before == "on":
                block, clause = target, "columns"
            elif key in ("update", "insert") and clause in ("columns", "when"):
                clause = "set" if key == "update" else "columns"
            elif key == "references" or (key in ("on", "copy") and not block.verb and self._lists_columns(after)):
                other = Block(key, None, "values")
                after = self._source(after, other, {}, "", lists=False)
                after = self._group(after, Spot(other, "columns", 0), ctes) if self.key(after) == "(" else after
            elif key == "using" and self.key(after) == "(" and not self._is_query(after):
                after = self._group(after, Spot(block, key, 0), ctes)
            elif (key in ("from", "join", "apply") and before != "distinct") or (
                key in (",", "using") and clause in ("from", "on")
            ):
                after, clause, join = self._source(after, block, ctes, join), "from", ""
            elif key in _JOINS and clause in ("from", "on") and self.key(after) != "(":
                join += f" {key}"
            elif key in _CLAUSES and self._opens_clause(index, block, clause):
                block, clause = target if key == "returning" else block, key
                block.items += [[]] * (key == "returning")
                after += self.key(after) == "by"
            elif key in ("union", "intersect", "except", "minus") and before != "*":
                clause = ""
            elif key == "(" and self._is_query(index) and clause in ("", "columns"):
                after = closing(self.tokens, index) + 1
                inner = self._query(index + 1, after - 1, outer, ctes, "values" if target.verb else gives)
                first = first if first.items else inner
            else:
                after = self._group(index, Spot(block, clause, 0), ctes)
                if clause in ("select", "returning") and key == ",":
                    block.items += [[]] * (self.key(after) != "from")  # some engines allow a comma after the last
                elif clause in ("select", "returning") and not self._is_modifier(index, block):
                    block.items[-1] += range(index, after)
            index = after
        return first

    def _opens_clause(self, index: int, block: Block, clause: str) -> bool:
        key = self.key(index)
        if key in ("group", "order"):
            return self.key(index + 1) == "by"
        if key == "when":
            return block.verb == "merge" and "matched" in (self.key(index + 1), self.key(index + 2))
        return (key, clause) not in (("on", "select"), ("values", "set"))

    def _is_modifier(self, index: int, block: Block) -> bool:
        """What stands between SELECT and its first item."""
        opens = self.key(index) in ("distinct", "all", "on", "top") or self.key(index - 1) in ("on", "top")
        return block.items == [[]] and opens

    def _lists_columns(self, index: int) -> bool:
        while self.key(index + 1) == ".":
            index += 2
        return bool(self.name(index)) and self.key(index + 1) == "(" and self.key(0) in ("create", "copy")

    def _group(self, index: int, spot: Spot, ctes: dict[str, FromItem]) -> int:
        """Takes in one token, or all up to the bracket that closes it."""
        end = min(closing(self.tokens, index), len(self.tokens) - 1) if self.key(index) == "(" else index
        if self.key(index) == "(" and self.key(index + 1) in ("select", "with"):
            self._query(index + 1, end, spot.block, ctes, "values")
            return end + 1
        self.spots[index], at = spot, index + 1
        while at < end:
            if self.key(at) == "references":
                stop = next((one for one in range(at, end) if self.key(one) in (",", ")")), end - 1)
                self._query(at, stop + 1, None, {}, "values")
                at = stop + 1
            else:
                at = self._group(at, Spot(spot.block, spot.clause, spot.depth + 1), ctes)
        return end + 1

    def _ctes(self, index: int, outer: Block | None, ctes: dict[str, FromItem]) -> int:
        while name := self.name(index):
            source, at = FromItem(index), index + 1
            source.columns, at = self._listed(at)
            while self.key(at) in ("as", "not", "materialized"):
                at += 1
            if self.key(at) != "(":
                break
            end = closing(self.tokens, at)
            is_recursive = self.key(index - 1) == "recursive"
            source.query = self._query(at + 1, end, outer, ctes | ({name: source} if is_recursive else {}), "rows")
            ctes[name], index = source, end + 1 + (self.key(end + 1) == ",")
            if self.key(end + 1) != ",":
                break
        return index

    def _listed(self, index: int) -> tuple[tuple[str, ...], int]:
        """The names in brackets here, if there are any, and the token after them."""
        end = closing(self.tokens, index) + 1 if self.key(index) == "(" else index
        return tuple(filter(None, map(self.name, range(index, end)))), end

    def _source(self, index: int, block: Block, ctes: dict[str, FromItem], join: str, *, lists: bool = True) -> int:
        is_lateral = self.key(index) == "lateral" or self.key(index - 1) == "apply"
        index += self.key(index) in ("lateral", "only")
        source, at = FromItem(index, join=join), index + 1
        if self.key(index) == "(" and not self._is_query(index) and self.key(at) != "values":
            return self._source(at, block, ctes, join)  # joins in brackets
        if self.key(index) == "(":
            at = closing(self.tokens, index) + 1
            source.query = self._query(index + 1, at - 1, block if is_lateral else block.outer, ctes, "rows")
        elif self.name(index):
            source.parts = self._name_of(self.tokens[index])
            while self.key(at) in (".", "-") and self.name(at + 1):
                source.parts, at = (*source.parts, self.name(at + 1)), at + 2
            if lists and self.key(at) == "(":  # a function, which sees the sources before it
                source.parts, at = (), self._group(at, Spot(block, "from", 0), ctes)
            elif self.tokens[at - 1].key[:2] != "__":  # which is how a template's call is masked
                source.alias, source.label = source.parts[-1], at - 1
                if len(source.parts) == 1 and (cte := ctes.get(source.parts[0])):
                    source.parts, source.query, source.columns = (), cte.query, cte.columns
        else:
            return index
        at += self.key(at) == "as"
        if self.name(at) and (self.key(at) not in _NO_ALIAS or self.key(at - 1) == "as"):
            source.alias, source.label, at = self.name(at), at, at + 1
            listed, at = self._listed(at) if lists else ((), at)
            source.columns = listed or source.columns
        block.sources.append(source)
        self.sources.append(source)
        return at

    def item_of(self, index: int) -> list[int]:
        return next((item for item in self.spots[index].block.items if index in item), [])

    def alias_of(self, item: list[int]) -> int | None:
        """The token that names an item of a select list."""
        if len(item) < 2 or not self.name(item[-1]) or self.key(item[-1]) in ("end", "null", "true", "false"):
            return None
        before = self.tokens[item[-2]]
        is_value = before.kind != "mark" and before.key not in _BEFORE_VALUE
        return item[-1] if before.key in ("as", ")", "]") or is_value else None

    def column_of(self, item: list[int]) -> int | None:
        """The token of the column that an item with no alias is named after."""
        if not item or self.alias_of(item) is not None:
            return None
        at = item[0] + (self.key(item[0]) == "cast")
        while self.key(at) == "(":
            at += 1
        while self.key(at + 1) in (".", ":") and self.name(at + 2):
            at += 2
        rest = [self.key(one) for one in item if one > at]
        is_cast = rest[:2] == [":", ":"] or (self.key(item[0]) == "cast" and rest[:1] == ["as"])
        is_plain = set(rest) <= {")"} or (is_cast and set(rest).isdisjoint("+-*/|<>="))
        return at if self.name(at) and is_plain else None

    def aliases(self, block: Block) -> Iterator[str]:
        return (self.name(at) for item in block.items if (at := self.alias_of(item)) is not None)

    def has(self, source: FromItem, name: str, *, kept: bool = True) -> Has:
        """With `kept`, a query that names the column goes on giving it the old name."""
        if source.columns:
            return "own" if name in source.columns else "no"
        if not source.query:
            return self._tables(source.parts, name) if source.parts else "maybe"
        if source.query.makes:
            return "ours"
        block, found = source.query, list[Has]()
        for item in block.items:
            alias, column = self.alias_of(item), self.column_of(item)
            if name in (self.name(at) for at in (alias, column) if at is not None):
                return "own" if kept or column is None else self.means(column, name, kept=kept)[0]
            star = next(
                (at for at in item[:5] if self.key(at) == "*" and (at == item[0] or self.key(at - 1) == ".")), None
            )
            if star is None:
                found += ["maybe"] * any(self.key(at)[:2] == "__" for at in item[-1:])
            elif not (self.key(star + 1) in ("except", "exclude") and name in map(self.name, item)):
                own = (one for one in block.sources if star == item[0] or one.alias == self.name(star - 2))
                found += [self.has(one, name, kept=kept) for one in own]
        return next((one for one in ("ours", "own", "maybe", "open") if one in found), "no" if block.items else "maybe")

    def means(self, index: int, name: str, *, kept: bool = True) -> tuple[Has, FromItem | None]:
        """Whose column a token is. Of two that are merged by USING, it is the first."""
        spot, qualifier = self.spots[index], self.name(index - 2) if self.key(index - 1) == "." else ""
        block: Block | None = spot.block
        is_set = spot.clause == "set" and self.key(index - 1) in ("set", "update", ",") and self.key(index + 1) == "="
        if spot.block.sources and (qualifier == "excluded" or (not qualifier and (is_set or spot.clause == "columns"))):
            return self.has(spot.block.sources[0], name, kept=kept), spot.block.sources[0]
        while block:
            sources = [one for one in block.sources if not qualifier or one.alias == qualifier]
            sources = sources[1:] if block.verb == "merge" and spot.clause == "values" and not qualifier else sources
            found = [(self.has(one, name, kept=kept), one) for one in sources]
            for kinds in (("ours", "own"), ("maybe",), ("open",)):
                if having := [pair for pair in found if pair[0] in kinds]:
                    return having[0]
            if found and qualifier:
                return "no", None
            block = block.outer
        return "no" if spot.block.sources and spot.block.verb and not qualifier else "maybe", None
