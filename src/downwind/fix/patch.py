"""Edits as bytes and as a patch. Whatever is not edited keeps its bytes: encoding, mark and each line's ending."""

import re
import zlib
from base64 import b85encode
from collections.abc import Iterable, Iterator, Sequence
from difflib import diff_bytes, unified_diff
from itertools import groupby

from downwind.estate.workspace import Workspace
from downwind.fix.edits import Edit
from downwind.model.errors import DownwindError
from downwind.model.inert import ANYWHERE, CONTROL
from downwind.model.place import Place
from downwind.repo.files import saved_as
from downwind.repo.tree import Tree, blob_id

_BREAK = re.compile(r"\r\r\n|\r\n?|\n")
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
#: What a terminal or a CI runner would act on.
_ACTS = re.compile(rf"{CONTROL.pattern}|{ANYWHERE.pattern}|^\s*::[\w-]+(?: .*)?::", re.M | re.I)
_BINARY_LINE = 52


def tree_of(workspace: Workspace, at: Place) -> Tree | None:
    """None for a repository whose files are not here."""
    return next((one.tree for one in workspace.others if one.name == at.repo), None) if at.foreign else workspace.head


def by_file(edits: Iterable[Edit]) -> list[list[Edit]]:
    return [list(own) for _, own in groupby(sorted(edits, key=lambda one: one.at), lambda one: one.at.on(1))]


def edited_bytes(workspace: Workspace, edits: Sequence[Edit]) -> tuple[bytes | None, bytes]:
    """One file before and after its edits. None where there was no file."""
    file, tree = edits[0].at, tree_of(workspace, edits[0].at)
    old = tree.read(file.path) if tree and file.path in tree else None
    mark, encoding = saved_as(old or b"")
    errors = "surrogateescape" if encoding in ("utf-8", "cp1252") else "surrogatepass"
    try:
        text = (old or b"")[len(mark) :].decode(encoding, errors)
        breaks = list(_BREAK.finditer(text))
        starts = [len(text) - len(text.lstrip("\ufeff")), *(one.end() for one in breaks)]
        for at, new in ((one.at, one.new) for one in reversed(edits)):
            ending = breaks[min(at.line, len(breaks)) - 1][0] if breaks else "\n"
            start, end = starts[at.line - 1] + at.column - 1, starts[at.end_line - 1] + at.end_column - 1
            text = text[:start] + new.replace("\n", ending) + text[end:]
        return old, mark + text.encode(encoding, errors)
    except UnicodeError:
        raise DownwindError(
            f"{file.path} cannot hold the edit in its encoding, {encoding}. Save it as UTF-8."
        ) from None


def patch(workspace: Workspace, edits: Iterable[Edit]) -> str:
    """For `git apply`, of the edits of one repository. Where they have several owners, each has a heading."""
    files = sorted(by_file(edits), key=lambda own: own[0].owners)
    parts, has_headings = [], len({own[0].owners for own in files}) > 1
    for owners, some in groupby(files, lambda own: own[0].owners):
        parts += [f"# Owned by {CONTROL.sub('', ' '.join(owners)) or 'nobody'}\n"] * has_headings
        parts += [_of_file(own[0].at.path, *edited_bytes(workspace, own)) for own in some]
    return "".join(parts)


def _of_file(path: str, old: bytes | None, new: bytes) -> str:
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {a} {b}\n" + "new file mode 100644\n" * (old is None)
    lines = list(diff_bytes(unified_diff, _LINE.findall(old or b""), _LINE.findall(new)))[2:]
    hunks = b"".join(one if one.endswith(b"\n") else one + b"\n\\ No newline at end of file\n" for one in lines)
    text = hunks.decode(errors="replace")
    if text.encode() == hunks and not _ACTS.search(text.replace("\r", "")):
        return f"{header}--- {'/dev/null' if old is None else a}\n+++ {b}\n{text}"
    # The patch itself stays plain UTF-8, so that any pipe or log can carry it.
    header += f"index {blob_id(old or b'')}..{blob_id(new)}\nGIT binary patch\nliteral {len(new)}\n"
    return header + "".join(_binary_lines(zlib.compress(new))) + "\n"


def _binary_lines(data: bytes) -> Iterator[str]:
    """Each begins with a letter that gives its length."""
    for start in range(0, len(data), _BINARY_LINE):
        piece = data[start : start + _BINARY_LINE]
        letter = chr(ord("A") + len(piece) - 1 if len(piece) <= 26 else ord("a") + len(piece) - 27)
        yield f"{letter}{b85encode(piece, pad=True).decode()}\n"


def _quoted(path: str) -> str:
    if re.fullmatch(r'[^\s"\\]+', path) and path.isprintable():
        return path
    escaped = re.sub(r'["\\]|[^\w /.-]', lambda one: "".join(f"\\{byte:03o}" for byte in one[0].encode()), path)
    return f'"{escaped}"'
