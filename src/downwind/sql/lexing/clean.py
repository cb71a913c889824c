"""Strips what surrounds SQL in real files: client commands, down migrations, placeholders. Lines keep their place."""

import re

from downwind.model.query import hole

_DOWN = re.compile(
    r"^[ \t]*+(?:--|#)[ \t]*+(?:\+goose[ \t]+down|migrate:down|\+migrate[ \t]+down|//@undo|-*+[ \t]*+!downs"
    r"|-+ create above / drop below -+|(?P<bare>down)[ \t]*+(?:migration)?[ \t]*+$)",
    re.IGNORECASE | re.MULTILINE,
)
_UP = re.compile(
    r"^[ \t]*+--[ \t]*+(?:\+goose[ \t]+up|migrate:up|\+migrate[ \t]+up|up[ \t]*+(?:migration)?[ \t]*+$)",
    re.IGNORECASE | re.MULTILINE,
)
# These end a statement without a semicolon.
_BOUNDARY = re.compile(
    r"^[ \t]*+(?:go(?:[ \t]+\d+)?[ \t]*+;?[ \t]*+(?:--.*)?|--[ \t]*+changeset[ \t].*|--[ \t]*+name:[ \t]*+\w+ :\w+.*"
    r"|-- COMMAND -{5,}|--[ \t]*+:name[ \t].*"
    r"|(?<![ \t])-- name: \S+(?=\n(?:--.*\n){0,20}(?:select|insert|update|delete|with)\s))[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
# Metabase's optional clauses, and PgTyped's mark on a required parameter.
_OPTIONAL = re.compile(r"\[\[((?:[^\[\]{]|\{(?!\{))*+\{\{[^\[\]]*+)\]\]|(?<=[\s(,=]):\w+!(?!=)")
_COPIED_ROWS = re.compile(
    r"^(\\?copy\b[^;]{0,5000}\bfrom stdin\b[^\n]*\n)(?s:(.*?))(^\\\.$|\Z)", re.IGNORECASE | re.MULTILINE
)
_CLIENT_COMMAND = re.compile(
    r"^[ \t]*(?:\\[a-zA-Z!.]|:(?:setvar|r|connect|on error)[ \t]|!set[ \t]"
    r"|\.(?:mode|headers?|read|open|import|timer|output|once|bail|echo|separator|print|schema|tables|quit)"
    r"(?=[ \t]|$)).*$",
    re.MULTILINE,
)
# mysqldump hides views and triggers from old servers in comments like these.
_VERSIONED_COMMENT = re.compile(r"/\*!\d{5,6}((?s:.*?))(?:\*/|\Z)")
_PSQL_RUN = re.compile(r"\\(?:gset|gexec|gx|g)\b[^\n'\"]*+(?P<ends_line>$)?", re.MULTILINE)
_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+([^\s'\"]+)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"\$\{(?P<a>[^{}\n]{1,80})\}|\$\((?P<b>\w+)\)|\{\{(?P<c>[^{}]{1,400})\}\}|%\((?P<d>\w+)\)s"
    r"|(?<![\w'$]):['\"](?P<e>\w+)['\"](?=\s*(?:[.),;:]|\s[a-zA-Z]|$))(?<=[\w]['\"])"
    r"|(?<=[\s(,=.`_])\{(?P<f>[a-zA-Z_][\w.]*)(?:: ?[A-Z][\w()]*)?\}|(?<=\s)[:&]{1}(?P<g>[a-zA-Z_]\w*)(?=\.)"
    r"|\bsqlc\.(?:n?arg|slice)\((?P<h>[^()\n]*)\)|(?<=[\s(,=])(?P<i>%s)\b"
    r"|(?<=[\s(])%(?P<j>[a-z_]+)%(?=[\s);,])"
)
# Each placeholder has one of these, and most files have none.
_PLACEHOLDER_MARKS = ("$", "{", "%", ":", "&", "sqlc.")
_JSON_COLON = re.compile(r"['\"]\s*$")

#: Marks the end of a batch, which also ends a routine that has no END.
BATCH_END = "\x01"


def clean(text: str) -> str:
    text = _without_down(text)
    if "stdin" in text or "STDIN" in text:
        text = _COPIED_ROWS.sub(lambda match: match[1] + "\n" * match[2].count("\n") if match[3] else match[0], text)
    text = _VERSIONED_COMMENT.sub(r"\1", text)
    text = _BOUNDARY.sub(BATCH_END, re.sub(r"(;\s*)^/[ \t]*$", r"\1", text, flags=re.MULTILINE))
    text = _CLIENT_COMMAND.sub("", _PSQL_RUN.sub(lambda match: ";" if match.lastgroup else match[0], text))
    if "[[" in text or (":" in text and "!" in text):
        text = _OPTIONAL.sub(lambda match: match[1] or match[0][:-1], text)
    text = _with_one_delimiter(text)
    return _PLACEHOLDER.sub(_hole, text) if any(mark in text for mark in _PLACEHOLDER_MARKS) else text


def _hole(match: re.Match[str]) -> str:
    if match.lastgroup == "e" and _JSON_COLON.search(match.string, max(match.start() - 8, 0), match.start()):
        return match[0]
    return hole(match[match.lastgroup or 0]) + "\n" * match[0].count("\n")


def _without_down(text: str) -> str:
    downs = list(_DOWN.finditer(text))
    if downs and not _UP.search(text):  # a bare `down` is then just a comment
        downs = [down for down in downs if not down["bare"]]
    kept, start = [], 0
    for down in downs:
        if down.start() >= start:
            up = _UP.search(text, down.end())
            kept += [text[start : down.start()], "\n" * text.count("\n", down.start(), up.start()) if up else ""]
            start = up.start() if up else len(text)
    return "".join([*kept, text[start:]])


def _with_one_delimiter(text: str) -> str:
    """MySQL's client lets a script choose another delimiter."""
    first, *rest = _DELIMITER.split(text)
    for delimiter, part in zip(rest[::2], rest[1::2], strict=True):
        first += part if delimiter == ";" else part.replace(delimiter, f" {BATCH_END}")
    return first
