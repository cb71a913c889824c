"""Edits the entry of an object that sends a key: in a literal, in a call that takes pairs, or as a statement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers.code import Code
from downwind.fix.readers.declarations import Member, stored_as
from downwind.model.place import Place
from downwind.model.spans import code_span
from downwind.sources.code.words import bare

#: A value with one of these calls is another each time that it is worked out.
_FRESH = re.compile(r"(?:uuid|rand|now|next|pop|read|generate|today|time)\w*\s*\(|\bawait\b|\bnew Date\(\)|\+\+", re.I)
#: The value is a type, and not what is sent.
_SCHEMA = re.compile(r"(?:z|t|v|yup|Joi|Type)\.|(?:number|string|boolean|bigint)\b(?![.(])")
_PAIRS = re.compile(r"(?:\bof|object|object_construct\w*|named_struct|\bmap)\s*\([^()]*(?:\([^()]*\)[^()]*)*$", re.I)


@dataclass(frozen=True, slots=True)
class _Entry:
    code: Code
    #: Of the key's word, and of the whole entry without what parts it from the next.
    key: tuple[int, int]
    span: tuple[int, int]
    is_statement: bool = False

    @property
    def is_shorthand(self) -> bool:
        return self.key == self.span


def _find(text: str, at: Place, name: str) -> _Entry:
    code = Code(at.path, text)
    first, last = code.span(at.line)
    for word in re.compile(rf"""(["':]?)(?<![\w-])({re.escape(name)})(?![\w-])(["']?)""").finditer(
        code.text, first, last
    ):
        before, after = code.text[first : word.start()], code.text[word.end() : last]
        is_listed = code.text[: word.start()].rstrip()[-1:] in set("{(,[") and code.bracket(word.start())
        sets = re.fullmatch(r"\s*[\w$.>-]+(?:\[|\.|->)", before) and re.match(r"\]?\s*=(?!=)", after)
        if sets or (re.fullmatch(r"\s*[\w$.]+\.(?:put|set|add)\w*\(", before, re.I) and after.lstrip()[:1] == ","):
            end = code.span(code_span(code.text.split("\n"), at.line)[-1])[1]
            return _Entry(
                code, word.span(2), (first + len(before) - len(before.lstrip()), len(code.text[:end].rstrip())), True
            )
        is_pair = word[3] and _PAIRS.search(code.text[max(word.start() - 2000, 0) : word.start()])
        if is_listed and (
            parts := re.match(r"\s*(?:=>|:|=(?!=)" + "|," * bool(is_pair) + r")\s*", code.text[word.end() :])
        ):
            if not _SCHEMA.match(code.text, word.end() + parts.end()):
                return _Entry(code, word.span(2), (word.start(), _end_of_value(code, word.end() + parts.end())))
        elif not word[1] and code.is_shorthand(*word.span()):
            return _Entry(code, word.span(), word.span())
    raise Unsure(f"a class or a schema declares `{name}`, and its twin must be added by hand")


def _end_of_value(code: Code, start: int) -> int:
    depth = 0
    for position in range(start, len(code.text)):
        if (mark := code.text[position]) in "([{)]}," and not code.literal_at(position):
            if not depth and mark in ")]},":
                return len(code.text[:position].rstrip())
            depth += (mark in "([{") - (mark in ")]}")
    raise Unsure("the end of its value cannot be told")


def twin(text: str, at: Place, name: str, other: str) -> Iterator[Splice]:
    """The same value under another key too."""
    entry = _find(text, at, name)
    (start, end), (first, last) = entry.span, entry.key
    if _FRESH.search(entry.code.text, last, end):
        raise Unsure("its value would be worked out twice, and may differ: keep it in a variable first")
    copy = f"{other}: {name}" if entry.is_shorthand else text[start:first] + other + text[last:end]
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    rest = re.compile(r",?[ \t]*$", re.M).match(entry.code.text, end)
    if entry.is_statement or (not indent.strip() and rest and "," in rest[0]):
        stop = entry.code.span(entry.code.lines.at(end))[1]
        yield Splice(stop, stop, f"\n{indent}{copy}{',' * (not entry.is_statement)}")
    else:
        yield Splice(end, end, f", {copy}" if indent.strip() else f",\n{indent}{copy}")


def keep_key(text: str, at: Place, name: str, old: str) -> list[Splice]:
    """An object sends both keys. A class keeps the old one on the wire, under its member's new name."""
    if member := declared(text, at, name):
        return stored_as(member, name, old)
    return list(twin(text, at, name, old))


def renamed(text: str, at: Place, name: str, new: str) -> list[Splice]:
    if member := declared(text, at, name):
        return stored_as(member, name, new)
    entry = _find(text, at, name)
    return [Splice(*entry.key, f"{new}: {name}" if entry.is_shorthand else new)]


def declared(text: str, at: Place, name: str) -> Member | None:
    """The member that a line declares, if it is no entry of an object."""
    try:
        _find(text, at, name)
    except Unsure:
        code = Code(at.path, text)
        words = (one for one in re.findall(r"\w+", code.text[slice(*code.span(at.line))]) if bare(one) == bare(name))
        return Member(code, next(words, name), at.line, "sent")
    return None


def removed(text: str, at: Place, name: str) -> Iterator[Splice]:
    entry = _find(text, at, name)
    code, (start, end) = entry.code.text, entry.span
    line, after = code.rfind("\n", 0, start) + 1, re.compile(r"\s*,[ \t]*").match(code, end)
    stop = after.end() if after and not entry.is_statement else end + len(code[end:]) - len(code[end:].lstrip(" \t"))
    if not after and not entry.is_statement:  # the last entry takes the comma before it
        yield Splice(len(code[:start].rstrip().removesuffix(",")), end, "")
    elif not code[line:start].strip() and code[stop : stop + 1] == "\n":
        yield Splice(line, stop + 1, "")
    else:
        yield Splice(start, stop, "")
