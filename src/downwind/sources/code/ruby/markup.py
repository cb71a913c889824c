"""Takes the Ruby out of a template. Each piece stays on its line."""

import re
from collections.abc import Iterator

_ERB = re.compile(r"<%(?![%#])[=-]{0,2}(.*?)-?%>|<%#.*?%>", re.DOTALL)
_TRAILING_COMMENT = re.compile(r"""(?:^|\s)#(?!\{)[^\n"']*\Z""")
_INTERPOLATED = re.compile(r"#\{((?:[^{}]|\{[^{}]*\})*)\}")
_TAG = re.compile(r"(?:%?[\w:-]+|[.#][\w:/-]+)+")
_ATTRIBUTE = re.compile(r"""[\w:-]=([@a-z_][\w@.&?!]*(?:\([^()]*\))?|\([^()]*\))""")
_OUTPUT = re.compile(r"""(?:^|["')\]} <>/])[!&]?(?:==?|~)['<>]*\s(.*)""", re.DOTALL)
_OPENS = re.compile(r"^\s*(?:if|unless|case|while|until|for|begin)\b|\bdo(?:\s*\|[^|]*\|)?\s*$")
#: Haml ends each line of a long statement with a bar, the last one too.
_PIPED = re.compile(r" \|(?=[ \r]*$(\n.* \|[ \r]*$)?)", re.MULTILINE)
_GOES_ON = re.compile(r"-\s*(?:else|elsif|when|in|rescue|ensure|end)\b")


def from_erb(text: str) -> str:
    pieces, start = [], 0
    for match in _ERB.finditer(text):
        code = _TRAILING_COMMENT.sub("", match[1]) if match[1] is not None else "\n" * match[0].count("\n")
        lost = match[0].count("\n") - code.count("\n")
        pieces += ["\n" * text.count("\n", start, match.start()), code, "\n" * lost, ";" * bool(code.strip())]
        start = match.end()
    return "".join(pieces)


def from_indented(text: str, *, slim: bool) -> str:
    """Haml and Slim, in which a block ends where its indentation does."""
    text = text if slim else _PIPED.sub(lambda bar: " \\" * bool(bar[1]), text)
    pieces: list[str] = []
    opened: list[int] = []
    plain, is_code = None, False  # the indentation of a filter or comment, and whether that holds Ruby
    for row in _rows(text):
        body = row.strip()
        depth = len(row) - len(row.lstrip())
        if not body or (plain is not None and depth > plain):
            pieces.append(row if is_code else _kept(row, ";".join(_INTERPOLATED.findall(row))))
            continue
        ends = 0
        while opened and (opened[-1] > depth or (opened[-1] == depth and not _GOES_ON.match(body))):
            ends, _ = ends + 1, opened.pop()
        is_plain = body.startswith(("-#", "/", ":", "|", "'")) or re.fullmatch(r"\w+:", body)
        plain, is_code = depth if is_plain else None, body in (":ruby", "ruby:")
        code = "" if body.startswith(("-#", "/")) else _TRAILING_COMMENT.sub("", _code(body, slim))
        if code.strip() == "end":
            code = ""
        elif _OPENS.search(code.rpartition(";")[2]):
            opened.append(depth)
        pieces.append("end;" * ends + _kept(row, code))
    return "\n".join(pieces) + ";end" * len(opened)


def _kept(row: str, code: str) -> str:
    return code + "\n" * (row.count("\n") - code.count("\n"))


def _rows(text: str) -> Iterator[str]:
    """A line of code that ends with a comma, or inside a tag's attributes, goes on in the next."""
    held = ""
    for row in text.split("\n"):
        held += row.rstrip()
        is_code = re.match(r"\s*(?:-(?!#)|[!&]?=|[%.#\w]\S*[={]|\S+ =)", held)
        if is_code and (held.endswith((",", "\\")) or held.count("{") > held.count("}")) and held.count("\n") < 50:
            held += "\n"
        else:
            yield held
            held = ""
    yield held


def _code(body: str, slim: bool) -> str:
    if body[0] == "-":
        return body[1:]
    if output := re.match(r"[!&]?(?:==?|~)['<>]*", body):
        return body[output.end() :]
    found, tag = [], _TAG.match(body) if slim or body[0] in "%.#" else None
    rest = body[tag.end() :] if tag else body
    if tag and not slim and rest[:1] == "{":
        ends = (at for at in range(1, len(rest) + 1) if rest.count("{", 0, at) == rest.count("}", 0, at))
        end = next(ends, len(rest))
        found, rest = [f"content_tag({rest[1 : end - 1]})"], rest[end:]
    output = (_OUTPUT.search(rest) if slim or rest[:1] == "(" else _OUTPUT.match(rest)) if tag else None
    rest = rest[: output.start()] if output else rest
    found += _INTERPOLATED.findall(rest) + (_ATTRIBUTE.findall(rest) if tag and (slim or rest[:1] == "(") else [])
    return ";".join([*found, output[1] if output else ""])
