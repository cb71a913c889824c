"""Spells an ECMA-262 pattern for other engines."""

import re
from typing import Literal

_SPACES = "\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_SETS = {"d": "0-9", "w": "0-9A-Za-z_", "s": _SPACES}
_OTHERS = {
    "D": "\x01-/:-\U0010ffff",
    "W": "\x01-/:-@\\[-\\^`{-\U0010ffff",
    "S": "\x01-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    "\u3001-\ufefe\uff00-\U0010ffff",
}
_ENDS = {"python": r"\Z", "re2": "$", "postgres": "$", "posix": "$", "pcre": "$(?!\n)"}
_TOKEN = re.compile(
    r"\\u\{[0-9a-fA-F]{1,6}\}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\.|\(\?P?<\w+>|\[:\w+:\]|.", re.DOTALL
)
_POSIX = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "0-9A-Za-z", "upper": "A-Z", "lower": "a-z", "space": " \t-\r",
          "xdigit": "0-9A-Fa-f"}  # fmt: skip


def portable(pattern: str, flavour: Literal["re2", "rust", "java", "postgres", "posix", "pcre", "python"]) -> str:
    """An ECMA-262 pattern as another engine must be given it. What that engine lacks is left for it to refuse."""
    parts, inside = [], False
    for token in _TOKEN.findall(pattern):
        letter = token[1:] if token[0] == "\\" else ""
        if letter[:1] in ("u", "x") and letter[1:]:
            char = chr(min(int(letter[1:].strip("{}"), 16), 0x10FFFF))
            token = "\\" + char if char.isascii() and not char.isalnum() and char > " " else char
        elif letter.lower() in _SETS:
            members = _SETS.get(letter) or _OTHERS[letter]
            token = members if inside else f"[{members}]"
        elif token.startswith("[:"):
            token = _POSIX.get(token[2:-2], token) if inside else token
        elif inside:
            inside = token != "]"
            token = "\\" + token if token in "[&~" else "\b" if letter == "b" else token
        elif token == "[":
            inside = True
        elif token == ".":
            token = "[^\n\r\u2028\u2029]"
        elif token == "$":
            token = _ENDS.get(flavour, r"\z")
        elif token.startswith("(?"):
            token = "("
        elif letter in ("b", "B") and flavour == "postgres":
            token = r"\y" if letter == "b" else r"\Y"
        parts.append(token)
    return "".join(parts)
