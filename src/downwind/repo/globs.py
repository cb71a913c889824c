"""Path patterns as in .gitignore, which CODEOWNERS and our config both follow."""

import re
from functools import cache

_SPECIAL = re.compile(r"(\*+|\?|\\.|\[[^\]/]{1,200}\])")


@cache
def path_pattern(glob: str, *, anchored: bool | None = None) -> re.Pattern[str]:
    """Matches the file, or everything in the folder, that `glob` names.

    Unless `anchored` says otherwise, a pattern with a slash before its end starts at the root.
    """
    if anchored is None:
        anchored = "/" in glob.rstrip("/")
    body = glob.strip("/")
    if not body:
        return re.compile(".*", re.DOTALL)
    # `docs/*` is one level only, and `docs/` is never a file.
    ending = "" if body.endswith(("/*", "/**")) else "/.*" if glob.endswith("/") else "(?:/.*)?"
    start = "" if anchored or glob.startswith("/") else "**/"
    names = (start + body).split("/")
    # The runs of names that `**` lies between.
    runs: list[list[str]] = [[]]
    for name in names[:-1]:
        if name == "**":
            runs.append([])
        else:
            runs[-1].append(_name(name) + "/")
    runs[-1].append(".*" if names[-1] == "**" else _name(names[-1]))
    return re.compile(_joined(["".join(run) for run in runs], "(?:[^/]*/)*") + ending + r"\Z", re.DOTALL)


def _name(glob: str) -> str:
    """One folder's or file's name."""
    parts = [""]
    for index, piece in enumerate(_SPECIAL.split(glob)):
        if index % 2 and piece[0] == "*":
            parts.append("")
        else:
            parts[-1] += _translate(piece) if index % 2 else re.escape(piece)
    return _joined(parts, "[^/]*")


def _joined(parts: list[str], gap: str) -> str:
    """Each middle part is taken where it first fits and never tried again, or many stars would take for ever."""
    if len(parts) == 1:
        return parts[0]
    return parts[0] + "".join(f"(?>{gap}?{part})" for part in parts[1:-1] if part) + gap + parts[-1]


def _translate(special: str) -> str:
    if special[0] == "\\":
        return re.escape(special[1])
    if special[0] == "[":
        inside = re.sub(r"[^\w-]", lambda odd: "\\" + odd[0], special[1:-1].removeprefix("!"))
        try:
            return re.compile(f"(?!/)[{'^' * special.startswith('[!')}{inside}]").pattern
        except re.error:
            return re.escape(special)
    return "[^/]"


def matches(path: str, globs: tuple[str, ...]) -> bool:
    return bool(globs) and any(path_pattern(glob.removeprefix("./")).match(path) for glob in globs)
