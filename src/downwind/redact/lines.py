"""A file's lines, as they may be shown."""

import re
from collections.abc import Callable, Collection
from functools import cached_property

from downwind.redact.kinds import CODE, STRING, UNKNOWN, VALUE, kinds_of
from downwind.redact.words import HIDDEN, Words, folded, is_size, words_in

_LONGEST_SHOWN, _LONGEST_READ = 200, 2000
#: Lines above a bare value that are searched for the name that it belongs to.
_REACH = 50
_CREDENTIAL = re.compile(
    r"(?i:passw|passphrase|(?<![a-z])(?:pass|pwd?|dsn|sas|auth|cred)(?![a-z])|secret|token|credential|authoriz|bearer"
    r"|identified\s+(?:by|with)|key(?:_?id)?['\"\]]?\s*[:=,]\s*[a-z]?['\"`]|(?:api|access|private|account).?key"
    r"|(?:connect(?:ion)?|login|authenticate|dblink\w*|open(?:rowset)?|(?:en|de)crypt\w*|hmac)\s*\()"
    r"|[a-z](?:Auth|Pwd|Pass)\b|[^\s\"'`(]@[\w\[]|://(?:\S*\?|[^/\s:]*:[^\d\s])|-----BEGIN"
    # A long word that is no name: it mixes digits in, or changes case too often.
    r"|(?<![^\W_])(?=[^\W_]{16})(?:[A-Za-z]*\d+[A-Za-z]|[A-Z]{16}|[A-Z]*(?:[a-z]{1,3}[A-Z]+){4})"
)
#: Such files name every field, and hold values of it only under these keys.
_DECLARATIONS = (".odcs.yaml", ".odcs.yml", ".avsc", ".proto", ".schema.json")
_DECLARED_VALUE = re.compile(r"(?i)example|default|const|enum|values|query|://|(?:password|secret|token|key)['\"]?:")
_QUOTED_PIECE = re.compile(r"""`[^`]*`?|(?<!\w)'[^']*'|"[^"]*\"""")


class Cited:
    """One file. `text` is None where only single lines are left of it, as in facts that an earlier release wrote."""

    def __init__(self, path: str, text: str | None) -> None:
        self._path, self._text = path, text
        self._lines = (text or "").split("\n")

    def source(self, number: int) -> str:
        """As it is written. This is for judging, and never for showing."""
        return self._lines[number - 1].strip() if 0 < number <= len(self._lines) else ""

    def abroad(self, number: int, words: Words) -> str:
        """Outside its repository: its code, the names in its strings, and no other literal or comment."""
        if not self.source(number):
            return ""
        line, start = self._lines[number - 1], self._starts[number - 1]
        indent = len(line) - len(line.lstrip())
        return _hidden(self._path, line[indent:], self._kinds[start + indent : start + len(line)], words)

    def at_home(
        self, number: int, words: Words | None = None, classified: Callable[[], Collection[str]] = tuple
    ) -> str:
        """In its own repository's reports: as it is, unless it may hold a credential or names a classified field."""
        line = self.source(number)
        if self._path.endswith(_DECLARATIONS) and not _DECLARED_VALUE.search(line):
            return _short(line)
        around = self._with_its_name(number)
        if _CREDENTIAL.search(around) or ((names := classified()) and not words_in([around]).isdisjoint(names)):
            return self.abroad(number, words or Words(set))
        return _short(line)

    def reason(self, number: int, reason: str, words: Words) -> str:
        """A blind spot's reason, without the words that it quotes from the file's literals."""
        if not _QUOTED_PIECE.search(reason):
            return reason
        shown = words_in([self.abroad(number, words)]) | self._code_words

        def word(found: re.Match[str]) -> str:
            is_ours = self._text is not None and found[0] not in self._text
            return found[0] if is_ours or words.is_known(found[0]) or folded(found[0]) in shown else HIDDEN

        return _QUOTED_PIECE.sub(lambda piece: re.sub(r"\w+", word, piece[0]), reason)

    def _with_its_name(self, number: int) -> str:
        """A line that begins with a literal goes on from those above it, as the items of a list do."""
        first = number
        while first > max(number - _REACH, 1) and re.match(
            r"""(?:[-,(=] ?)?(?:\d|(['"])(?!\w+\1:))""", self.source(first)
        ):
            first -= 1
        return " ".join(self.source(one)[:_LONGEST_READ] for one in range(first, number + 1))

    @cached_property
    def _kinds(self) -> str:
        return kinds_of(self._path, self._text or "")

    @cached_property
    def _code_words(self) -> set[str]:
        return words_in((self._text or "")[run.start() : run.end()] for run in re.finditer(f"{CODE}+", self._kinds))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self._text or ""))]


def lone_line(path: str, line: str, words: Words) -> str:
    """As `Cited.abroad`, without the rest of its file. Nothing says whether it begins inside a string."""
    return _hidden(path, line, UNKNOWN * len(line), words)


def _hidden(path: str, line: str, kinds: str, words: Words) -> str:
    shown = ""
    for run in re.finditer(r"(.)\1*", kinds[:_LONGEST_READ]):
        kind, text = run[1], line[run.start() : run.end()]
        if kind == CODE or (kind == VALUE and (text in ("0", "1") or is_size(shown, text))):
            shown += text
        elif kind == VALUE:
            shown += HIDDEN
        else:
            shown += words.string(text) if kind == STRING else words.unparsed(text, path)
    return _short(shown.strip() + "..." * (len(line) > _LONGEST_READ))


def _short(line: str) -> str:
    return line if len(line) <= _LONGEST_SHOWN else line[:_LONGEST_SHOWN] + "..."
