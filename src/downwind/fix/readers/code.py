"""Moves a line of code or of a template. In any language, it goes by the mentions and the marks around them."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers import sql
from downwind.fix.spelling import Renaming
from downwind.model.text import Lines
from downwind.names.in_text import LITERAL, without_comments
from downwind.names.mentions import TOKEN, Mention

_LITERAL = re.compile(rf"'''.*?'''|{LITERAL.pattern}", re.S)
_OPENS = re.compile(r"""["']{3}|(?:@|r#)?"|['`]|<<[<~-]?\s*["']?\w+["']?""")
#: What may stand between two strings that make one.
_GLUE = re.compile(r"[\s+.\\]*[a-zA-Z$@]{0,2}")
_PATH = re.compile(r"[-+^=@$]?[\w.-]+")
_IN_WORDS = re.compile(r"%[iIwW][\[(][\w\s]*\Z")
_RECEIVER = re.compile(r"(\w*)[?!&]*\s*(?:(?<!\.)\.|->|::)\s*$")
#: What may end the name of a method.
_MARKS = "?!="
_XML_TAG = re.compile(r"""<!\[CDATA\[|\]\]>|&\w+;|</?([\w:-]+)(?:[^<>"]|"[^"]*+")*+>""")
_STATEMENT_TAGS = frozenset("select insert update delete sql query mapper selectKey".split())


@dataclass(frozen=True, slots=True)
class Use:
    mention: Mention
    #: It is sure to be the field.
    is_ours: bool


class Code:
    """One file's text, without its comments."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, without_comments(path, text), Lines(text)

    def span(self, line: int) -> tuple[int, int]:
        start = self.lines.start(line)
        return start, (self.text + "\n").index("\n", start)

    @cached_property
    def literals(self) -> list[tuple[int, int]]:
        """What stands between the quotes of each string."""
        found = []
        for one in _LITERAL.finditer(self.text):
            opening = _OPENS.match(one[0])
            size = len(opening[0]) if opening else 1
            found.append((one.start() + size, one.end() - (3 if size == 3 and one[0][0] in "\"'" else 1)))
        return found

    def literal_at(self, offset: int) -> tuple[int, int] | None:
        index = bisect_right(self.literals, offset, key=itemgetter(0)) - 1
        return self.literals[index] if index >= 0 and offset < self.literals[index][1] else None

    def sql(self) -> str:
        """All that may be SQL, masked. Strings that are joined make one statement."""
        if self.path.endswith(".xml"):
            blank = _XML_TAG.sub(lambda tag: (";" if tag[1] in _STATEMENT_TAGS else " ") * len(tag[0]), self.text)
            return sql.masked(blank)
        parts, position = [], 0
        for start, end in self.literals:
            is_joined = position and _GLUE.fullmatch(self.text[position:start].strip("\"'`"))
            inside = re.sub(r'\\["`nt\n]', "  ", sql.masked(self.text[start:end]))
            inside = re.sub(r"\{[\w.]*\}", lambda hole: "_" * len(hole[0]), inside)
            parts += [
                (" " if is_joined else ";") * (start - position),
                ";" * len(inside) if _PATH.fullmatch(inside) else inside,
            ]
            position = end
        return "".join(parts)

    def escaped(self, splice: Splice) -> Splice:
        """Quotes that an edit brings into a string must not end it."""
        literal = self.literal_at(splice.start - 1)
        opening = self.text[max(literal[0] - 3, 0) : literal[0]] if literal else ""
        if opening.endswith('"') and opening != '"""' and '"' not in self.text[splice.start : splice.end]:
            return splice._replace(new=re.sub(r'(?<!\\)"', r"\\" + '"', splice.new))
        return splice

    def roles(self, start: int, end: int) -> list[str]:
        """The roles that a word could have, going by the marks around it. The likeliest come first, between spaces."""
        first, last = self.span(self.lines.at(start))
        before = re.sub(r"\w*__$", "", self.text[first:start])
        after = re.sub(r"^__\w*", "", self.text[end:last])
        quoted = re.search(r"""(["'`])[-+^=@$]?[\w.]*$""", before)
        if quoted and re.match(rf"[\w.]*(?: as \w+)?\\?{quoted[1]}", after):
            is_label = bool(re.match(r"""\\?["'`]\s*(?::|=>|\]\s*=(?!=))""", after))
            is_key = bool(re.search(r"""[\[(,]\s*\\?["'`]$""", before))
            return [
                "entry keyword" * is_label,
                "key" * is_key,
                "string sql",
                "attribute" if before.endswith(".") else "word",
            ]
        if _RECEIVER.search(before) or (not before.strip() and self.text[:first].rstrip().endswith(".")):
            return ["attribute", "key"]
        if re.search(r"(?<![\w:\"')\]]):$", before) or _IN_WORDS.search(
            self.text, max(start - 500, 0), start
        ):  # a symbol
            return ["key entry string keyword attribute"]
        if self.literal_at(start) and not re.search(r"[{$][^}\"']*$", before):
            return ["string" * bool(re.search(r'\w:"[^"]*$', before)), "word" * self.path.endswith(".xml")]  # in a tag
        if re.match(r"\s*(?:\??:(?![:=])|=(?!=))", after):
            return ["keyword entry", "declared", "attribute key" * (self.bracket(start) == "{"), "word"]
        return ["entry attribute key" * self.is_shorthand(start, end), "word declared"]

    def opening(self, offset: int, marks: str = "([{") -> int:
        """Of the innermost of these brackets that is open. -1 where none is."""
        depth = 0
        for position in range(offset - 1, -1, -1):
            if (mark := self.text[position]) in "([{)]}" and not self.literal_at(position):
                depth += 1 if mark in ")]}" else -1
                if depth < 0 and mark in marks:
                    return position
                depth = max(depth, 0)
        return -1

    def bracket(self, offset: int) -> str:
        return self.text[position] if (position := self.opening(offset)) >= 0 else ""

    def is_shorthand(self, start: int, end: int, *, in_pattern: bool = False) -> bool:
        """`{ name }` is both a key and a variable. A pattern that takes an object apart may give it a default."""
        follows = re.match(r"\s*[,}]" + r"|\s*=(?![=>])" * in_pattern, self.text[end : end + 200])
        is_hole = re.search(r"[{$#]\{\s*$", self.text[max(start - 9, 0) : start])
        is_listed = follows and not is_hole and self.text[:start].rstrip()[-1:] in ("{", ",")
        if not (follows and is_listed and self.bracket(start) == "{"):
            return False
        # `new Order { Name = 1 }` sets a member.
        opens = self.text[: self.opening(start)].rstrip()
        return "=" not in follows[0] or opens.endswith(("const", "let", "var", "(", ",", ":"))

    def meant(self, start: int, end: int, uses: Sequence[Use]) -> list[Use]:
        """The uses that a word may be."""
        word, row = self.text[start:end], self.text[slice(*self.span(self.lines.at(start)))]
        own = [one for one in uses if one.mention.word.rstrip(_MARKS) == word]
        # Some languages leave the receiver out. Beside `self.name`, though, a bare `name` is likelier a variable.
        is_implied = not re.search(rf"(?:\.|->){word}\b", row) and self.roles(start, end)[-1].startswith("word")
        is_implied &= all(one.mention.role != "parameter" for one in own)
        implied = [one for one in own if one.mention.role == "attribute" and _is_own(one.mention)]
        fitting = ([one for one in own if one.mention.role in roles.split()] for roles in self.roles(start, end))
        found: list[Use] = next(filter(None, fitting), implied * is_implied)
        before = self.text[self.lines.start(self.lines.at(start)) : start]
        named = _RECEIVER.search(re.sub(r"""(?:\[|\.\w+\()\s*["':]$""", ".", before))
        if named and named[1] and found and found[0].mention.role in ("attribute", "key"):
            alike = [one for one in found if one.mention.receiver.rpartition(".")[2].lstrip("$@") == named[1]]
            return alike or ([] if self.literal_at(start) and found[0].mention.role == "attribute" else found)
        if unwritten := [one for one in found if one.mention.role == "attribute" and not _is_on(row, one.mention)]:
            return unwritten  # as in `new() { Name = other.Name }`, or a builder's `.name(other.name())`
        opening = self.opening(start, "(") if found[1:] else -1
        callee = re.search(r"\w*$", self.text[max(opening - 80, 0) : max(opening, 0)])
        return [one for one in found if callee and one.mention.receiver.rpartition(".")[2] == callee[0]] or found

    def move(self, line: int, uses: Sequence[Use], renaming: Renaming) -> Iterator[Splice]:
        # A front end may also find the name inside a word, as in `find_by_name`.
        found = {one.mention.word.rstrip(_MARKS) for one in uses}
        whole = (one.span() for one in TOKEN.finditer(self.text, *self.span(line)) if one[0] in found)
        for start, end in sorted({*renaming.words_in(self.text, *self.span(line)), *whole}):
            meant = self.meant(start, end, uses)
            if meant and all(one.is_ours for one in meant):
                yield self._moved(start, end, meant[0].mention, renaming)
            elif tests := re.compile(r"""["'] in ([\w.]+)""").match(self.text, end):  # that the object has it
                word = self.text[start:end]
                asked = (one for one in uses if (one.mention.word, one.mention.receiver) == (word, tests[1]))
                if any(one.is_ours and one.mention.role in ("attribute", "key") for one in asked):
                    yield Splice(start, end, renaming.in_code(word))

    def _moved(self, start: int, end: int, mention: Mention, renaming: Renaming) -> Splice:
        word = self.text[start:end]
        is_column = mention.role == "sql" or (mention.role == "string" and mention.tables and word == renaming.old)
        new = renaming.stored(word) if is_column and word not in renaming.attributes else renaming.in_code(word)
        is_read = mention.role in ("attribute", "key")
        is_read = is_read and not _is_own(mention)
        if (is_read or mention.role == "entry") and self.is_shorthand(start, end, in_pattern=is_read):
            return Splice(start, end, f"{new}: {word}")
        if mention.role in ("entry", "keyword") and re.match(r":\s*[,)}]", self.text[end : end + 200]):
            return Splice(start, end + 1, f"{new}: {word}")
        projects = re.search(r"\bnew\s*\{(?:[^{}]*,)?\s*([\w.]+\.)$", self.text[max(start - 400, 0) : start])
        if projects and re.match(r"\s*[,}]", self.text[end : end + 200]):  # an anonymous type names its member so
            return Splice(start - len(projects[1]), end, f"{word} = {projects[1]}{new}")
        return Splice(start, end, new)

    def only_word(self, line: int, renaming: Renaming) -> list[Splice]:
        """Of a line that breaks and has no mention: the one word that has the name in it, if there is just one."""
        names = "|".join(map(re.escape, (*renaming.attributes, renaming.old)))
        words = TOKEN.finditer(self.text, *self.span(line))
        found = [
            one for one in words if re.search(rf"(?<![^_])(?:{names})(?![^_])", one[0]) or renaming.wrapped(one[0])
        ]
        is_code = len(found) == 1 and not self.literal_at(found[0].start())
        return [Splice(*found[0].span(), renaming.in_code(found[0][0]))] if is_code else []

    def mapped_columns(self, name: str) -> list[tuple[int, int]]:
        """Where a mapper in XML says which column of a result fills a property."""
        found = re.finditer(rf'\bcolumn="({re.escape(name)})"', self.text, re.I) if self.path.endswith(".xml") else ()
        return [one.span(1) for one in found]

    def derived(self, line: int, words: Collection[str], renaming: Renaming) -> tuple[str, str] | None:
        """The name of a query that is derived from it, as `findByName` is, and what that becomes."""
        for name in re.findall(r"\b[a-z]\w*By[A-Z]\w*(?=\s*\()", self.text[slice(*self.span(line))]):
            new = name
            for word in words:
                heir = renaming.in_code(word)
                term = re.compile(rf"(?:(?<=By)|(?<=And)|(?<=Or)){word[0].upper()}{word[1:]}(?![a-z0-9])")
                new = term.sub(heir[0].upper() + heir[1:], new)
            if new != name:
                return name, new
        return None

    def calls(self, holder: str, method: str, new: str) -> Iterator[Splice]:
        """Of a class's method, on the variables that are declared with that class."""
        typed = re.findall(rf"\b{holder}\s+(\w+)\s*[;,=)]|(\w+)\s*:\s*{holder}\b", self.text)
        for variable in {name for pair in typed for name in pair if name}:
            for call in re.finditer(rf"\b{variable}\s*(?:\.|::)\s*({method})\b", self.text):
                yield Splice(*call.span(1), new)

    def in_object_query(self, line: int, word: str, renaming: Renaming) -> Iterator[Splice]:
        """An ORM's own query language names attributes, each after an alias."""
        for start, end in renaming.words_in(self.text, *self.span(line)):
            if self.text[start:end] == word and self.literal_at(start):
                before = self.text[start - 12 : start]
                if not re.search(r"(?:[:#$@{]|\bas\s+)$", before, re.I) and not re.match(
                    r"""\w*["']\s*[,)]""", self.text[end:] if before[-1] in "\"'" else ""
                ):
                    yield Splice(start, end, renaming.in_code(word))

    def names_any(self, classes: Collection[str], first: int, last: int) -> bool:
        return not set(classes).isdisjoint(re.findall(r"\w+", self.text[self.lines.start(first) : self.span(last)[1]]))


def _is_on(row: str, mention: Mention) -> bool:
    """Whether its receiver is written in front of it on this line."""
    receiver = re.escape(mention.receiver.rpartition(".")[2].lstrip("$@"))
    receiver = "(?:this|self|super|base)" if receiver in ("this", "self") else receiver
    return re.search(rf"\b{receiver}\b[^\s=]*?(?:\.|->|::){re.escape(mention.word.rstrip(_MARKS))}\b", row) is not None


def _is_own(mention: Mention) -> bool:
    """Whether it is asked of the object that the code runs in, which need not be written."""
    return mention.receiver in ("this", "self", "<receiver>", mention.function.partition(":")[0] or "this")


def unsure_of(uses: Sequence[Use]) -> Unsure:
    if uses[1:]:
        return Unsure("the line names it more than once, and which is meant cannot be told")
    if uses:
        return Unsure("the line uses it in a way that is not edited")
    return Unsure("the line does not spell the name, which comes from elsewhere")
