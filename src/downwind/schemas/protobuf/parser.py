"""Reads proto2, proto3 and editions.

protoc refuses a file unless every import is at hand, and repositories seldom hold those of their options
(`google/api`, `buf/validate`). Options do not change what is on the wire, so they are skipped here.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from downwind.model.text import Lines
from downwind.schemas.protobuf.model import Enum, Field, File, Message
from downwind.schemas.result import SchemaError

_TOKEN = re.compile(
    r"((?:\s+|//[^\n]*|/\*.*?\*/)*+)"
    r"""(/\*.*|(?<!\\)(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|\d[\w.]*(?:(?<=[eE])[-+]\d+)?|\w+|.|\Z)""",
    re.DOTALL,
)
_LAST_NUMBER = 2**29 - 1
_DEEPEST = 100
_PRESENCE = {"LEGACY_REQUIRED": "required", "IMPLICIT": "implicit", "EXPLICIT": "optional"}


@dataclass(frozen=True, slots=True)
class _Features:
    label: str = "optional"
    closed: bool = True
    delimited: bool = False

    def under(self, options: dict[str, str]) -> "_Features":
        enum, encoding = options.get("features.enum_type"), options.get("features.message_encoding")
        return _Features(
            _PRESENCE.get(options.get("features.field_presence", ""), self.label),
            enum == "CLOSED" if enum else self.closed,
            encoding == "DELIMITED" if encoding else self.delimited,
        )


@lru_cache(maxsize=2048)
def parse(text: str, name: str) -> File:
    return _Parser(text, name).read()


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.tokens = list(_TOKEN.finditer(text))
        self.lines = Lines(text)
        self.at = 0
        self.name = name
        self.file = File()
        self.features = _Features()
        self.extensions: list[tuple[str, Message]] = []

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)][2]

    @property
    def line(self) -> int:
        return self.lines.at(self.tokens[self.at].start(2))

    def fail(self, expected: str) -> SchemaError:
        found = f"`{self.peek()[:30]}`" if self.peek() else "the end of the file"
        return SchemaError(f"it is not valid Protobuf: expected {expected}, and found {found}", self.line)

    def next(self) -> str:
        if not self.peek():
            raise self.fail("more")
        self.at += 1
        return self.peek(-1)

    def take(self, *words: str) -> str:
        return self.next() if self.peek() in words else ""

    def expect(self, word: str) -> None:
        if not self.take(word):
            raise self.fail(f"`{word}`")

    def word(self) -> str:
        if not self.peek().isidentifier():
            raise self.fail("a name")
        return self.next()

    def dotted(self) -> str:
        name = self.take(".") + self.word()
        while self.take("."):
            name += "." + self.word()
        return name

    def integer(self) -> int:
        sign, text = -1 if self.take("-") else 1, self.peek().lower()
        if not re.fullmatch(r"0x[0-9a-f]{1,16}|0[0-7]{0,22}|[1-9][0-9]{0,19}", text):
            raise self.fail("a number")
        self.next()
        return sign * int(text, 16 if text.startswith("0x") else 8 if text.startswith("0") else 10)

    def skip_block(self) -> None:
        depth = 1
        while depth:
            token = self.next()
            depth += (token == "{") - (token == "}")

    def constant(self) -> str:
        if self.take("{"):
            self.skip_block()
            return ""
        text = ""
        while len(self.peek()) > 1 and self.peek()[0] in "\"'":
            text += self.next()[1:-1]
        while self.peek() not in (";", ",", "]", "}", "="):
            text += self.next()
        return text

    def option(self) -> dict[str, str]:
        name = ""
        while not self.take("="):
            name += self.next()
        return {name: self.constant()}

    def field_options(self) -> dict[str, str]:
        options: dict[str, str] = {}
        if self.take("["):
            options |= self.option()
            while self.take(","):
                options |= self.option()
            self.expect("]")
        return options

    def comment_above(self) -> str:
        """The first line of the gap is the rest of the line before, and a blank line parts a comment from us."""
        gap = self.tokens[self.at][1]
        return _comment(re.split(r"\n\s*\n", gap.partition("\n")[2] if self.at else gap)[-1])

    def read(self) -> File:
        # A package or an option holds for the whole file, wherever it stands.
        definitions = []
        while self.peek():
            if word := self.take("syntax", "edition"):
                self.expect("=")
                version = self.constant()
                if word == "syntax" and version not in ("proto2", "proto3"):
                    raise SchemaError(f"there is no syntax `{version}`", self.line)
                self.features = _Features("implicit" if version == "proto3" else "optional", version == "proto2")
            elif self.take("package"):
                self.file.package = self.dotted()
            elif self.take("import"):
                self.take("public", "weak", "option")
                self.file.imports.append(self.constant())
            elif self.take("option"):
                self.features = self.features.under(self.option())
            elif self.peek() in ("message", "enum", "extend", "service", "export", "local"):
                definitions += [] if self.peek() == "service" else [self.at]
                while not self.take("{"):
                    self.next()
                self.skip_block()
                continue
            elif self.peek() != ";":
                raise self.fail("a message, an enum or an option")
            self.expect(";")
        for start in definitions:
            self.at = start
            if not self.definition(self.file.package, 0):
                raise self.fail("a message or an enum")
        for target, extra in self.extensions:
            for message in self.file.types.values():
                if isinstance(message, Message) and f".{message.name}".endswith("." + target.lstrip(".")):
                    message.fields |= extra.fields
        return self.file

    def definition(self, scope: str, depth: int) -> bool:
        if depth > _DEEPEST:
            raise SchemaError(f"it is nested more than {_DEEPEST} levels deep", self.line)
        comment = self.comment_above()
        if self.peek(1) in ("message", "enum") and self.peek(3) == "{":
            self.take("export", "local")
        if self.peek() not in ("message", "enum", "extend") or self.peek(2) == "=":
            return False
        word, line = self.next(), self.line
        if word == "extend":
            self.extensions.append((self.dotted(), Message(scope, self.name, line)))
            self.body(self.extensions[-1][1], depth)
        elif word == "enum":
            self.enum(Enum(f"{scope}.{self.word()}".lstrip("."), line, self.features.closed))
        else:
            message = Message(f"{scope}.{self.word()}".lstrip("."), self.name, line, comment=comment)
            self.define(message)
            self.body(message, depth)
        return True

    def define(self, one: Message | Enum) -> None:
        if self.file.types.setdefault(one.name, one) is not one:
            raise SchemaError(f"`{one.name}` is defined twice", one.line)

    def enum(self, enum: Enum) -> None:
        self.define(enum)
        self.expect("{")
        while not self.take("}"):
            if self.take("option"):
                enum.closed = replace(self.features, closed=enum.closed).under(self.option()).closed
            elif self.peek(1) != "=" and self.take("reserved"):
                self.reserved(Message("", "", 0))
            elif self.peek() != ";":
                name = self.word()
                self.expect("=")
                enum.values[name] = self.integer()
                self.field_options()
            self.expect(";")
        if not enum.values:
            raise SchemaError(f"the enum `{enum.name}` has no value", enum.line)

    def body(self, message: Message, depth: int, oneof: str = "") -> None:
        self.expect("{")
        while not self.take("}"):
            if self.take(";") or self.definition(message.name, depth + 1):
                continue
            if self.take("option"):
                self.option()
            elif self.take("reserved"):
                self.reserved(message)
            elif self.take("extensions"):
                self.reserved(Message("", "", 0))
                self.field_options()
            elif not oneof and self.take("oneof"):
                self.body(message, depth, self.word())
                continue
            elif self.field(message, depth, oneof):
                continue
            self.expect(";")
        for one in message.fields.values():
            if one.name in message.reserved_names or any(one.number in taken for taken in message.reserved_numbers):
                raise SchemaError(f"`{one.name}` uses a name or a number that is reserved", one.line)

    def reserved(self, message: Message) -> None:
        while True:
            if self.peek()[:1].isdigit() or self.peek() == "-":
                first = self.integer()
                last = (_LAST_NUMBER if self.take("max") else self.integer()) if self.take("to") else first
                message.reserved_numbers.append(range(first, last + 1))
            else:
                message.reserved_names.append(self.next().strip("\"'"))
            if not self.take(","):
                return

    def field(self, message: Message, depth: int, oneof: str) -> bool:
        """Returns whether it was a group, which ends with its body."""
        comment, line = self.comment_above(), self.line
        label = self.take("optional", "required", "repeated") or ("optional" if oneof else "")
        entry = None
        if self.peek(1) == "<" and self.take("map"):
            self.expect("<")
            key = Field("key", 1, self.dotted(), line, "implicit")
            self.expect(",")
            entry = {1: key, 2: Field("value", 2, self.dotted(), line, "implicit")}
            self.expect(">")
        type_name = "" if entry else self.dotted()
        name = self.word()
        self.expect("=")
        number, options = self.integer(), self.field_options()
        features, is_group = self.features.under(options), type_name == "group" and self.peek() == "{"
        if entry:
            type_name, label = f"{name}#entry", "repeated"
            self.define(Message(f"{message.name}.{type_name}", self.name, line, entry, is_map_entry=True))
        elif is_group:
            type_name, name = name, name.lower()
            self.define(group := Message(f"{message.name}.{type_name}", self.name, line))
            self.body(group, depth + 1)
        if number in message.fields or any(other.name == name for other in message.fields.values()):
            raise SchemaError(f"`{name}` has the number or the name of another field", line)
        if not 0 < number <= _LAST_NUMBER:
            raise SchemaError(f"the number of `{name}` is not between 1 and {_LAST_NUMBER:,}", line)
        comment = comment or _comment(self.tokens[min(self.at + 1, len(self.tokens) - 1)][1].partition("\n")[0])
        delimited = is_group or (features.delimited and not entry)
        message.fields[number] = Field(
            name, number, type_name, line, label or features.label, oneof, options, delimited, comment
        )
        return is_group


def _comment(gap: str) -> str:
    lines = (re.sub(r"^\s*(?://+|/\*+|\*(?!/))? ?|\s*\*/\s*$", "", line) for line in gap.split("\n"))
    return "\n".join(lines).strip()
