"""Moves a statement to a column's or a key's new name. Its own output keeps its names."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers.scopes import FromItem, Has, Scopes, Tables
from downwind.fix.spelling import Renaming
from downwind.model.text import Lines
from downwind.sql.lexing.tokens import Token, closing, tokenize

#: Inside a template's value, braces may stand in a string, or close a mapping inside a mapping.
_PLAIN = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^{}"']"""
_VALUE = rf"\{{\{{(?:{_PLAIN}|\{{(?:{_PLAIN}|\{{(?:{_PLAIN})*+\}})*+\}})*+\}}\}}"
_TAG = re.compile(r"\{#.*?#\}|\{%.*?%\}|(?P<value>" + _VALUE + r"|\{\{.*?\}\}|[$#]\{[^{}]*\}|%\(\w+\)s)", re.S)
_ARGUMENT = re.compile(r"""["']([\w.-]+)["']""")
#: These give null where a key is missing.
_READS_KEY = re.compile(r"json_(?:extract\w*|value\w*|query\w*)|jsonb_extract\w*|get_json_object|get_path|get")
_STEPS = frozenset("-><#:.")


@dataclass(frozen=True, slots=True)
class Wanted:
    renaming: Renaming
    #: What each table has under a name. For a key, the name is the path to it from its column.
    tables: Tables
    #: The paths to a key from the columns that hold it. None for a column.
    paths: frozenset[tuple[str, ...]] = frozenset()
    #: Rows that are stored have the old key still.
    falls_back: bool = False
    #: Its rows and named parameters pass through a model that has the new name, so nothing is to keep the old one.
    follows: bool = False
    #: Nothing else on a broken line is the field, so a word whose table cannot be told must be.
    is_alone: bool = True


def masked(text: str) -> str:
    """A template's value becomes a word of underscores, and its other tags become space. Nothing moves."""
    return _TAG.sub(lambda tag: ("_" if tag["value"] else " ") * len(tag[0]), text)


def only(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with these stretches masked as SQL, each a statement of its own, and all else blank."""
    parts, position = [], 0
    for start, end in sorted(spans):
        parts += [";" * (start - position), masked(text[start:end])]
        position = end
    return "".join(parts)


def statements(text: str, sql: str, tables: Tables) -> Iterator[Scopes]:
    """`sql` is `text` with all that is not SQL masked."""

    def name_of(token: Token) -> tuple[str, ...]:
        spelt = text[token.start : token.end].lower()
        if token.key[:2] == "__" and (tag := _TAG.search(spelt)):
            call = re.search(r"\b(?:ref|source)\s*\(([^()]*)", tag[0])
            return tuple(_ARGUMENT.findall(call[1])) if call else (spelt,)
        return (spelt[1:-1] if token.kind == "name" else spelt,)

    dialect = "mysql" if "\\'" in sql else "postgres"
    for is_end, tokens in groupby(tokenize(re.sub(r"\$\w*\$", lambda m: ";" * len(m[0]), sql), dialect), _is_end):
        if not is_end:
            yield Scopes(list(tokens), lambda token: name_of(token) or ("",), tables)


def _is_end(token: Token) -> bool:
    return token.key == ";"


def move(text: str, sql: str, broken: Container[int], wanted: Wanted) -> tuple[list[Splice], dict[int, str]]:
    """The edits to each statement that has a `broken` line, and why any line is left."""
    lines, splices, left = Lines(text), list[Splice](), dict[int, str]()
    for scopes in statements(text, sql, wanted.tables):
        span = range(lines.at(scopes.tokens[0].start), lines.at(scopes.tokens[-1].end) + 1)
        if any(line in broken for line in span):
            statement = _Statement(text, scopes, wanted)
            try:
                splices += statement.splices(lines, broken)
            except Unsure as error:
                left |= {line: str(error) for line in span if line in broken}
    return splices, left


def move_within(text: str, scopes: Scopes, renaming: Renaming) -> list[Splice]:
    """The edits to the parts of a statement that read the column from the block that makes it."""
    return _Statement(text, scopes, Wanted(renaming, lambda *_: "open")).splices(Lines(text), ())


class _Statement:
    def __init__(self, text: str, scopes: Scopes, wanted: Wanted) -> None:
        self.text, self.scopes, self.wanted, self.tokens = text, scopes, wanted, scopes.tokens
        self.old, self.key = wanted.renaming.old.lower(), scopes.key
        self.is_upper = any(
            self.spelt(at).isupper() for at in range(len(self.tokens)) if self.key(at) in ("select", "from")
        )

    def spelt(self, first: int, last: int | None = None) -> str:
        return self.text[self.tokens[first].start : self.tokens[first if last is None else last].end]

    def word(self, keyword: str) -> str:
        return keyword.upper() if self.is_upper else keyword

    def splices(self, lines: Lines, broken: Container[int]) -> list[Splice]:
        found = dict(self._keys() if self.wanted.paths else self._columns())
        ours = {at for at, (has, _) in found.items() if has == "ours"}
        # Where the tables cannot be told, the line that is known to break decides, if it has one use or several alike.
        for line, own in groupby(found, lambda at: lines.at(self.tokens[at].start)):
            uses = list(own)
            undecided = [at for at in uses if found[at][0] == "maybe"]
            if line in broken and self.wanted.is_alone and undecided and ours.isdisjoint(uses):
                ways = {self._way(at) for at in undecided}
                if len(ways) > 1 or (undecided[1:] and self.key(0) in ("create", "alter")):
                    raise Unsure("the line names it more than once, and which is meant cannot be told")
                ours |= {at for at in found if found[at][0] == "maybe" and self._way(at) in ways}
        if self.wanted.paths:
            return [splice for at in sorted(ours) for splice in self._move_key(at)]
        moved = [splice for at in sorted(ours) for splice in self._move_column(at, found[at][1])]
        return moved + list(self._parameters() if moved and self.wanted.follows else ())

    def _way(self, at: int) -> tuple[object, ...]:
        return self.scopes.spots[at].block, self.text[self.tokens[self._start(at)].start : self.tokens[at].start]

    def _start(self, at: int) -> int:
        """The first token of the dotted name or the chain of keys that ends here."""
        while True:
            before = at - 1
            while self.key(before) in _STEPS | {"["} and (self.wanted.paths or self.key(before) == "."):
                before -= 1
            steps = "".join(self.key(one) for one in range(before + 1, at))
            if before < 0 or steps not in (".", ":", "::", "[", "->", "->>", "#>", "#>>"):
                return at
            at = self._opening(before)

    def _opening(self, at: int) -> int:
        """The first token of the call or the brackets that end here."""
        if self.key(at) == "]":
            return next((one + 1 for one in range(at, -1, -1) if self.key(one) == "["), at)
        if self.key(at) != ")":
            return at
        opening = next(
            (one for one in range(at, -1, -1) if self.key(one) == "(" and closing(self.tokens, one) == at), at
        )
        return opening - bool(
            self.scopes.name(opening - 1) and self.tokens[opening - 1].end == self.tokens[opening].start
        )

    def _is_parameter(self, at: int) -> bool:
        return (
            self.key(at - 1) in (":", "$")
            and self.key(at - 2) != ":"
            and self.tokens[at - 1].end == self.tokens[at].start
        )

    def _columns(self) -> Iterator[tuple[int, tuple[Has, FromItem | None]]]:
        scopes = self.scopes
        for at in (at for at in range(len(self.tokens)) if at in scopes.spots and scopes.name(at) == self.old):
            spot, item, is_bare = scopes.spots[at], scopes.item_of(at), self.key(at - 1) != "."
            is_replaced = any((self.key(one), self.key(one + 1)) == ("*", "replace") for one in item)
            is_alias = (self.key(at - 1) == "as" and not is_replaced) or scopes.alias_of(item) == at
            is_masked_template = self.key(at).startswith("__") and not self.old.startswith("__")
            is_call = self.key(at + 1) == "(" or is_masked_template
            if is_alias or is_call or self._is_parameter(at) or self.key(at - 1) == ":":
                continue
            has, source = scopes.means(at, self.old, kept=not self.wanted.follows)
            is_table = is_bare and any(one.alias == self.old for one in spot.block.sources)
            if self.key(at + 1) == "." and (has != "ours" or is_table):
                continue
            if spot.clause == "using":
                sides = [one for one in spot.block.sources if one.at < at and scopes.has(one, self.old) == "ours"]
                has, source = ("ours", sides[0]) if sides else (has, source)
            is_output = is_bare and self.old in scopes.aliases(spot.block)
            if spot.clause == "order" and is_bare and not spot.depth and self.key(at + 1) not in set("+-*/|"):
                named = (scopes.column_of(one) for one in spot.block.items if spot.block.gives != "values")
                is_kept = spot.block.follows or any(one is not None and scopes.name(one) == self.old for one in named)
                if is_output or (is_kept and not self.wanted.follows):
                    continue
            elif is_output and has == "ours" and spot.clause in ("group", "having", "qualify"):
                has = "maybe"  # engines differ on whether the alias or the column is meant
            yield at, (has, source)

    def _renamed(self, at: int) -> Splice:
        """The token with its quotes, which in a string of code may be escaped or be brackets."""
        start, end, spelt, renaming = self.tokens[at].start, self.tokens[at].end, self.spelt(at), self.wanted.renaming
        if self.tokens[at].kind == "name":
            return Splice(start, end, spelt[0] + renaming.stored(spelt[1:-1]) + spelt[-1])
        for opens, closes in (('\\"', '\\"'), ("\\`", "\\`"), ("[", "]")):
            if self.text.endswith(opens, 0, start) and self.text.startswith(closes, end):
                return Splice(start - len(opens), end + len(closes), opens + renaming.stored(spelt) + closes)
        return Splice(start, end, renaming.quoted or renaming.stored(spelt))

    def _move_column(self, at: int, source: FromItem | None) -> Iterator[Splice]:
        scopes, spot = self.scopes, self.scopes.spots[at]
        if spot.clause == "using" and (condition := self._condition(at)):
            yield condition
            return
        start, end, new = self._renamed(at)
        is_target = spot.clause in ("columns", "using") or (spot.clause == "set" and self.key(at + 1) == "=")
        if (
            self.key(at - 1) != "."
            and not is_target
            and source
            and source.label is not None
            and self._is_taken(at, source)
        ):
            new = f"{self.spelt(source.label)}.{new}"
        yield from self._keeping_name(at, Splice(start, end, new))
        item = scopes.item_of(at)
        alias = scopes.alias_of(item)
        if alias is not None and scopes.name(alias) == self.wanted.renaming.new.lower() and alias - at <= 2:
            is_whole = self._start(at) == item[0] and self.key(at + 1) in ("as", self.key(alias))
            yield from [Splice(end, self.tokens[alias].end, "")] * is_whole

    def _keeping_name(self, at: int, splice: Splice) -> Iterator[Splice]:
        """An item of a select list that was named after the field gets that name as its alias."""
        item = self.scopes.item_of(at)
        if self.scopes.column_of(item) != at or self.scopes.spots[at].block.gives == "values" or self.wanted.follows:
            yield splice
            return
        start, end, _ = self._renamed(at)
        alias = f" {self.word('as')} {self.text[start:end]}"
        if self.tokens[item[-1]].end <= splice.end:
            yield splice._replace(new=splice.new + alias)
        else:
            yield from (splice, Splice(self.tokens[item[-1]].end, self.tokens[item[-1]].end, alias))

    def _is_taken(self, at: int, source: FromItem) -> bool:
        """Whether the new name, with no table before it, could mean something else there."""
        spot, new = self.scopes.spots[at], self.wanted.renaming.new.lower()
        if spot.clause != "select" and new in self.scopes.aliases(spot.block):
            return True
        others = (one for one in spot.block.sources if one is not source and self.scopes.has(one, self.old) != "ours")
        return any(self.scopes.has(one, new) != "no" for one in others)

    def _condition(self, at: int) -> Splice | None:
        """USING becomes ON where only one side has the new name."""
        scopes, block = self.scopes, self.scopes.spots[at].block
        sides = [one for one in block.sources if one.at < at and scopes.has(one, self.old) != "no"]
        if all(scopes.has(one, self.old) == "ours" for one in sides):
            return None
        lists = [one for one, spot in scopes.spots.items() if spot.clause == "using" and spot.block is block]
        is_alone = (
            self.key(at - 1) == "(" and self.key(at + 1) == ")" and [*map(scopes.name, lists)].count(self.old) == 1
        )
        has_star = any(self.key(item[0]) == "*" for item in block.items if item)
        labels = [one.label for one in sides if one.label is not None]
        if not is_alone or has_star or len(sides) != 2 or len(labels) != 2 or re.search("right|full", sides[-1].join):
            raise Unsure(f"USING joins it to a column that is still called `{self.old}`: write the join with ON")
        new = self._renamed(at).new
        terms = (
            f"{self.spelt(label)}.{new if scopes.has(one, self.old) == 'ours' else self.spelt(at)}"
            for one, label in zip(sides, labels, strict=True)
        )
        return Splice(self.tokens[at - 2].start, self.tokens[at + 1].end, f"{self.word('on')} {' = '.join(terms)}")

    def _parameters(self) -> Iterator[Splice]:
        for at in range(len(self.tokens)):
            if self.key(at) == self.old and self._is_parameter(at):
                yield self._renamed(at)

    def _steps(self, first: int, last: int) -> tuple[str, ...]:
        """The names and keys of a chain, without its casts and indexes."""
        own = (at for at in range(first, last + 1) if (self.key(at - 2), self.key(at - 1)) != (":", ":"))
        named = (at for at in own if self.tokens[at].kind != "mark" and self.key(at + 1) != "(")
        return tuple(word.lower() for at in named for word in re.findall(r"[^\W\d][\w-]*", self.spelt(at)))

    def _call_around(self, at: int) -> int | None:
        """The name of the function that reads a key, where the token is one of its arguments."""
        calls = (
            one for one in range(at - 2, -1, -1) if self.key(one + 1) == "(" and closing(self.tokens, one + 1) > at
        )
        name = next(calls, None) if self.key(at - 1) == "," else None
        return name if name is not None and _READS_KEY.fullmatch(self.key(name)) else None

    def _keys(self) -> Iterator[tuple[int, tuple[Has, FromItem | None]]]:
        scopes, spelt = self.scopes, re.compile(rf"(?<![\w-]){re.escape(self.old)}(?![\w-])", re.I)
        for at in (at for at in range(len(self.tokens)) if at in scopes.spots and spelt.search(self.spelt(at))):
            call = self._call_around(at)
            first = self._start(at) if call is None else call + 2
            if first == at or self._has_fallback(at):
                continue
            while self.key(first) == "(" or self.key(first + 1) == "(":
                first += 1
            steps = self._steps(first, at)
            steps = steps[: len(steps) - steps[::-1].index(self.old)] if self.old in steps else ()
            has: Has = "maybe"
            for skipped in (0, 1) if self.key(first + 1) == "." else (0,):
                if steps[skipped:] in self.wanted.paths and first + 2 * skipped in scopes.spots:
                    has, source = scopes.means(first + 2 * skipped, steps[skipped], kept=False)
                    has = "maybe" if has in ("own", "open") and source and source.query else has
                elif any(path[0] == step for path in self.wanted.paths for step in steps[skipped : skipped + 1]):
                    has = "no"  # it lies at another depth
            yield at, (has, None)

    def _has_fallback(self, at: int) -> bool:
        """Whether it stands in a COALESCE after the new name."""
        new = self.wanted.renaming.new.lower()
        calls = (one for one in range(at) if self.key(one) in ("coalesce", "ifnull", "nvl"))
        return any(closing(self.tokens, one + 1) > at and new in self._steps(one + 2, at) for one in calls)

    def _move_key(self, at: int) -> Iterator[Splice]:
        token, renaming = self.tokens[at], self.wanted.renaming
        *_, hit = re.finditer(rf"(?<![\w-]){re.escape(self.old)}(?![\w-])", self.spelt(at), re.I)
        start, end, new = token.start + hit.start(), token.start + hit.end(), renaming.stored(hit[0])
        if not self.wanted.falls_back:
            yield from self._keeping_name(at, Splice(start, end, new))
            return
        call = self._call_around(at)
        first, last = (self._start(at), at) if call is None else (call, closing(self.tokens, call + 1))
        while call is None and (after := self._next_step(last)):
            last = after
        begins, ends = self.tokens[first].start, self.tokens[last].end
        either = f"{self.text[begins:start]}{new}{self.text[end:ends]}, {self.text[begins:ends]}"
        yield from self._keeping_name(at, Splice(begins, ends, f"{self.word('coalesce')}({either})"))

    def _next_step(self, at: int) -> int | None:
        """The end of the step that follows in a chain of keys."""
        if self.key(at + 1) == "]" and self.key(at - 1) == "[":
            return at + 1
        marks = "".join(self.key(one) or "?" for one in range(at + 1, at + 4))
        step = re.match(r"[-#]>>?|[.\[]|:(?!:)", marks)
        return at + len(step[0]) + 1 if step and at + len(step[0]) + 1 < len(self.tokens) else None


def in_template(text: str, lines: Container[int], renaming: Renaming, calls: str = r"\w+") -> list[Splice]:
    """Of the strings on these lines that spell the column, and are handed to one of these `calls`."""
    rows, found = Lines(text), []
    for tag in (one for one in _TAG.finditer(text) if re.match(rf"\{{\{{-?\s*[\w.]*?{calls}\s*\(", one[0])):
        arguments = re.sub(r"\b(?:ref|source|var)\s*\([^()]*\)", lambda call: " " * len(call[0]), tag[0])
        for hit in re.finditer(rf"""(?<=["'.]){re.escape(renaming.old)}(?=["'](?!\s*:))""", arguments, re.I):
            if rows.at(tag.start()) in lines or rows.at(tag.start() + hit.start()) in lines:
                found.append(Splice(tag.start() + hit.start(), tag.start() + hit.end(), renaming.stored(hit[0])))
    return found
