"""Path patterns as in .gitignore, which CODEOWNERS and our config both follow."""

import re
from functools import cache

_SPECIAL = re.compile(r"(\*\*/|/\*\*$|\*+|\?|\\.|\[[^\]/]+\])")


@cache
def path_pattern(glob: str, *, anchored: bool | None = None) -> re.Pattern[str]:
    """Matches the file, or everything in the folder, that `glob` names.

    Unless `anchored` says otherwise, a pattern with a slash before its end starts at the root.
    """
    if anchored is None:
        anchored = "/" in glob.rstrip("/")
    body = re.sub(r"(?:\*\*/)+", "**/", glob.strip("/"))
    pieces = [_translate(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(_SPECIAL.split(body))]
    # `docs/*` is one level only, and `docs/` is never a file.
    ending = "" if body.endswith("/*") else "/.*" if glob.endswith("/") else "(?:/.*)?"
    start = "" if anchored or glob.startswith("/") else "(?:.*/)?"
    return re.compile(f"{start}{''.join(pieces)}{ending}$" if body else ".*", re.DOTALL)


def _translate(special: str) -> str:
    if special[0] == "\\":
        return re.escape(special[1])
    if special[0] == "[":
        inside = re.sub(r"[^\w-]", lambda odd: "\\" + odd[0], special[1:-1].removeprefix("!"))
        try:
            return re.compile(f"[{'^' * special.startswith('[!')}{inside}]").pattern
        except re.error:
            return re.escape(special)
    return {"**/": "(?:.*/)?", "/**": "/.*", "?": "[^/]"}.get(special, "[^/]*")


def matches(path: str, globs: tuple[str, ...]) -> bool:
    return bool(globs) and any(path_pattern(glob.removeprefix("./")).match(path) for glob in globs)
