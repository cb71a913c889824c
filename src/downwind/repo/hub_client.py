"""Talks to a hub.

A repository under check is not trusted, and its config can name any URL. So the token goes only to the hub that the
environment names, and no redirect is followed.
"""

import gzip
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import msgspec

from downwind.model.errors import DownwindError
from downwind.model.memo import digest
from downwind.repo import http
from downwind.repo.cache import make_folder
from downwind.repo.files import write_file

T = TypeVar("T")
_SECONDS = 120


class _Said(msgspec.Struct):
    message: str
    error_code: int = 0


class Refused(DownwindError):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


def is_named(url: str) -> bool:
    """Whether it lies under DOWNWIND_HUB."""
    try:
        ours, theirs = urlsplit(os.environ.get("DOWNWIND_HUB", "").strip()), urlsplit(url)
        origins = {(u.scheme, u.hostname, u.port or (443 if u.scheme == "https" else 80)) for u in (ours, theirs)}
    except ValueError:
        return False
    climbs = any(part.startswith("..") for part in unquote(theirs.path).replace("\\", "/").split("/"))
    return (
        bool(ours.hostname) and len(origins) == 1 and not climbs and theirs.path.startswith(ours.path.rstrip("/") + "/")
    )


def credentials(url: str) -> dict[str, str]:
    token = os.environ.get("DOWNWIND_TOKEN", "").strip()
    return {"Authorization": f"Bearer {token}"} if token and is_named(url) else {}


def said(answer: http.Answer) -> str:
    """The message of a hub's or a registry's refusal."""
    return _said(answer).message[:2000].rstrip(".")


def _said(answer: http.Answer) -> _Said:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(answer.body, type=_Said)
    return _Said("")


def _refusal(url: str, answer: http.Answer) -> DownwindError:
    start = f"{http.host_of(url)} answered {answer.status}"
    if answer.status == 401 and not credentials(url):
        return DownwindError(
            f"{start}, and needs a token. Set DOWNWIND_TOKEN, and set DOWNWIND_HUB to the hub's URL: "
            "the token is sent nowhere else."
        )
    if answer.status < 400:
        return DownwindError(f"{start}, and a redirect is never followed. Give the URL that it leads to.")
    if said(answer):
        return Refused(f"{start}: {said(answer)}.", _said(answer).error_code)
    if answer.status == 413:
        return DownwindError(f"{start}. Let the proxy in front of the hub take 32 MB, as with `client_max_body_size`.")
    return DownwindError(f"{start}. Check that the URL is right.")


def send(method: str, url: str, body: bytes | None, kind: type[T]) -> T:
    headers = credentials(url) | ({"Content-Encoding": "gzip"} if body else {})
    try:
        answer = http.request(method, url, body and gzip.compress(body, 5), headers, _SECONDS)
    except http.NotSent as error:
        raise DownwindError(f"The hub did not accept it: {error}. Check its URL, and that it runs.") from None
    if answer.status >= 300:
        raise _refusal(url, answer)
    try:
        return msgspec.json.decode(answer.body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise DownwindError(f"{http.host_of(url)} does not seem to be a hub. Check its URL.") from None


def download(root: Path, url: str) -> tuple[bytes, tuple[str, Path] | None]:
    """A copy is kept, and fetched again only if it has changed.

    Where the server is down, that copy is returned with why, and with its file. A refusal is an error all the same.
    """
    copy, etag, kept = None, b"", b""
    with suppress(OSError):
        copy = make_folder(root) / "repos" / f"{digest(url)}.facts"
        checksum, etag, kept = [*copy.read_bytes().split(b"\n", 2), b"", b""][:3]
        kept = kept if checksum.decode("latin-1") == digest(kept) else b""
    headers = {"Accept-Encoding": "gzip", **credentials(url)}
    headers |= {"If-None-Match": etag.decode("latin-1")} if kept and etag else {}
    try:
        answer = http.request("GET", url, None, headers, _SECONDS)
    except http.NotSent as error:
        if copy and kept:
            return kept, (str(error), copy)
        raise DownwindError(f"{error}. Check the URL, and that the server runs.") from None
    if answer.status == 304 and copy and kept:
        with suppress(OSError):
            copy.touch()
        return kept, None
    if answer.status != 200:
        raise _refusal(url, answer)
    if copy:
        with suppress(DownwindError):
            write_file(copy, f"{digest(answer.body)}\n{answer.etag}\n".encode("latin-1") + answer.body)
    return answer.body, None
