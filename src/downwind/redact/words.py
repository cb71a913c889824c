"""Text that may hold anything, with every word hidden but names of the graph, keywords, and what holds it together."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

HIDDEN = "***"
_KEYWORDS = frozenset(
    """0 1 s add all alter and any array as asc avg await begin between bigint bool boolean by case cast check coalesce
    column concat conflict const constraint count create cross date datetime decimal def default delete desc
    distinct do double drop each elif else elsif empty end endfor endif except exists false filter float for foreach
    foreign from full fun function group having if ilike in index inner insert int integer interval into is join
    json jsonb key lateral left len nunique let like limit long lower max min new nil none not now null nullable
    nullif number numeric object offset omitempty on only or order outer over partition pii primary ref references
    rename replace required return returning right round select self set source string sum table text then this time
    timestamp timestamptz to trim true type union unique unless update upper using uuid val values var varchar view
    when where while with yield""".split()
)
_WORD = re.compile(r"[^\W_]+(?:_[^\W_]+)*")
# A chunk is shown whole or not at all, so that no part of an address or a key gets through.
_CHUNK = re.compile(r"""(?:(?<=\\)(?![nrt])|(?<=\\[nrt])|(?<!\\))[^\s\\,()\[\]{}=<>;|+*/%:'"`]+""")
_QUOTED = re.compile(r"""(?<!['"])(['"`])(?!\1)((?:\\.|(?!\1).)++)\1""")
_QUALIFIED = re.compile(r"[@$#&!]?(?:[^\W\d]+\d?[?&!]?\.)+(\w+)")
_PLAIN = re.compile(r"[@$#&!]?[A-Za-z_][A-Za-z_.-]*")
_SIZED = re.compile(r"(?i)(?:char|varying|numeric|decimal|number|string|binary|timestamp\w*) ?\((?:\d+, ?)?$")
#: What stands before and after a word that is structure: a tag or an attribute, a key, a call or a variable.
_MARKUP = (r"(?:(?:^|[\s>])<|</)$", r"[\s>/]|$"), (r"(?:^|\s)$", r"=[\"']")
_DATA = (*_MARKUP, (r"""(?:^|^- |[{,] ?)$""", r":(?:\s|$)"), ("^$", r" = "))
_PROGRAM = (*_MARKUP, (r"(?:^|[\s(\[{,>])$", r"\(| = |->|\[|: "))
_PROGRAMS = re.compile(
    r"(?i)\.(?:py|ipynb|[mc]?[tj]sx?|go|java|sql|cs|kt|rb|php|scala|rs|exs?|groovy|swift|dart|cpp|r)$"
)


def folded(word: str) -> str:
    """`userId` is `user_id`."""
    return word.replace("_", "").lower()


def words_in(names: Iterable[str]) -> set[str]:
    return {folded(word) for word in _WORD.findall(" ".join(names))}


def is_size(before: str, value: str) -> bool:
    """As in `varchar(20)`, where a number is part of a type."""
    return value.isdigit() and len(value) < 6 and bool(_SIZED.search(before[-24:]))


def without_strings(reason: str) -> str:
    """A message that quotes a few tokens of SQL between backticks, less any string or long number among them."""
    literal = r"""(?:'|\$\w*\$|(?<!\w)\d{3}|"(?![\w.]+")).*"""
    return re.sub(r"`([^`]+)`", lambda quoted: f"`{re.sub(literal, HIDDEN, quoted[1])}`", reason)


class Words:
    def __init__(self, names: Callable[[], set[str]]) -> None:
        """`names` gives the folded words of the graph's names, and is called only once there is text to judge."""
        self._ask = names

    @cached_property
    def _names(self) -> set[str]:
        return self._ask()

    def is_name(self, word: str) -> bool:
        return folded(word) in self._names

    def is_known(self, word: str) -> bool:
        return word.lower() in _KEYWORDS or self.is_name(word)

    def string(self, text: str) -> str:
        """What is between quotes. With a name in it, it may be a query, a path or a template."""
        words = _WORD.findall(text)
        if any(map(self.is_name, words)):
            return self._loose(text, ())
        is_glue = all(map(self.is_known, words)) and len("".join(_WORD.sub("", text).split())) <= 3
        return text if is_glue else HIDDEN

    def unparsed(self, text: str, path: str) -> str:
        """Part of a line that nothing has parsed, such as YAML, XML, a template or a language with no grammar here."""
        return self._loose(text, _PROGRAM if _PROGRAMS.search(path) else _DATA)

    def _loose(self, text: str, structure: tuple[tuple[str, str], ...]) -> str:
        def chunk(found: re.Match[str]) -> str:
            before, after = text[: found.start()], text[found.end() :]
            holds = _PLAIN.fullmatch(found[0]) and any(
                re.search(a, before) and re.match(b, after) for a, b in structure
            )
            return found[0] if holds or is_size(before, found[0]) or self._may_stay(found[0], text) else HIDDEN

        parts, done = list[str](), 0
        for quoted in (*_QUOTED.finditer(text), None):
            for found in _CHUNK.finditer(text, done, quoted.start() if quoted else len(text)):
                parts += text[done : found.start()], chunk(found)
                done = found.end()
            if quoted:
                parts += text[done : quoted.start(2)], self.string(quoted[2]), quoted[1]
                done = quoted.end()
        return re.sub(r"\*\*\*(?:[\s\\,;|+*/%:]*\*\*\*)+", HIDDEN, "".join(parts) + text[done:])

    def _may_stay(self, chunk: str, text: str) -> bool:
        if (qualified := _QUALIFIED.fullmatch(chunk)) and self.is_name(qualified[1]):
            return True
        # A table's alias, or a numbered parameter.
        if re.fullmatch(r"\$\d\d?", chunk) or (len(chunk) < 4 and chunk.isalpha() and f" {chunk}." in text):
            return True
        words = _WORD.findall(chunk)
        return all(map(self.is_known, words)) if words else len(chunk) <= 3
