"""Steps through the tokens of one statement."""

from collections.abc import Callable

from msgspec import Struct

from downwind.model.dialects import Dialect
from downwind.model.query import Table
from downwind.redact.words import without_strings
from downwind.sql.lexing.tokens import Token, closing

#: From an offset in the SQL and the word there, to its line in the file as written, and whether a macro generated it.
Locate = Callable[[int, str], tuple[int, bool]]


class Unreadable(Exception):
    """A statement is not understood. The message says why, and `offset` where."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(without_strings(reason))
        self.offset = offset


class Text(Struct, frozen=True):
    """SQL, with what is needed to read it."""

    sql: str
    dialect: Dialect
    locate: Locate

    def of(self, tokens: list[Token]) -> str:
        return self.sql[tokens[0].start : tokens[-1].end] if tokens else ""

    def blanked(self, start: int, end: int, instead: str = "") -> "Text":
        """Without a part that the parser would refuse. Offsets stay as they are."""
        return Text(self.sql[:start] + instead.ljust(end - start) + self.sql[end:], self.dialect, self.locate)

    def line(self, token: Token) -> int:
        return self.locate(token.start, "")[0]

    def name(self, token: Token) -> str:
        raw = self.sql[token.start : token.end]
        if token.kind == "word":
            return self.dialect.fold(raw)
        return self.dialect.fold(raw[1:-1].replace(raw[-1] * 2, raw[-1]), quoted=True)


class Cursor:
    def __init__(self, text: Text, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = tokens
        self.index = 0

    def peek(self, ahead: int = 0) -> str:
        index = self.index + ahead
        return self.tokens[index].key if index < len(self.tokens) else ""

    @property
    def done(self) -> bool:
        return self.index >= len(self.tokens)

    @property
    def rest(self) -> list[Token]:
        return self.tokens[self.index :]

    @property
    def line(self) -> int:
        if not self.tokens:
            raise Unreadable("a name is missing")
        return self.text.line(self.tokens[min(self.index, len(self.tokens) - 1)])

    def take(self, *phrases: str) -> str:
        """Step over the first of the phrases that comes next, and return it."""
        for phrase in phrases:
            words = phrase.split()
            if all(self.peek(ahead) == word for ahead, word in enumerate(words)):
                self.index += len(words)
                return phrase
        return ""

    def name(self) -> str:
        if self.done or self.tokens[self.index].kind not in ("word", "name", "string"):
            raise Unreadable("a name is missing")
        self.index += 1
        return self.text.name(self.tokens[self.index - 1])

    def dotted(self) -> tuple[str, ...]:
        parts = [self.name()]
        while joint := self.take(". .", ".") or (self._dashed() and self.take("-")):
            if joint == "-":
                parts[-1] += "-" + self.name()
            else:
                parts.append(self.name())
        if self.text.dialect.name == "bigquery":
            return tuple(".".join(parts).split("."))
        return tuple(parts)

    def _dashed(self) -> bool:
        """BigQuery's project names have dashes, and need no quotes."""
        return self.peek() == "-" and self.tokens[self.index - 1].end == self.tokens[self.index].start

    def table(self) -> Table:
        line = self.line
        return Table(self.dotted(), line)

    def group(self) -> list[Token] | None:
        """Step over a group in parentheses if one comes next, and return what is inside."""
        if self.peek() != "(":
            return None
        start, end = self.index, closing(self.tokens, self.index)
        if end == len(self.tokens):
            raise Unreadable("a parenthesis is not closed", self.tokens[start].start)
        self.index = end + 1
        return self.tokens[start + 1 : end]
