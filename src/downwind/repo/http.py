"""Sends JSON to an address that the user gave. Its path may be a secret, so only its host is ever shown."""

import gzip
import json
import ssl
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Mapping
from http.client import HTTPException, IncompleteRead
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from downwind.model.version import __version__

_WAITS = (0.5, 2.0)
_LONGEST_WAIT = 10.0
_SECONDS = 10
_LARGEST_ANSWER = 1 << 30


class NotSent(Exception):
    """The message says why, without the address."""


class BadRequest(NotSent):
    """This one message was refused, and the next may be taken."""


class Answer(NamedTuple):
    status: int
    body: bytes
    etag: str = ""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET that seems to succeed, and carry a token elsewhere."""

    def redirect_request(self, *_args: object, **_kwargs: object) -> None:
        return None


def host_of(url: str) -> str:
    """Raises NotSent for what is no HTTP address."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        pass
    raise NotSent("its address is not an http(s) URL, or has a user name in it")


def post(url: str, body: object, token: str = "") -> None:
    """Raises NotSent."""
    answer = request("POST", url, json.dumps(body).encode(), {"Authorization": f"Bearer {token}"} if token else {})
    if answer.status >= 300:
        raise (BadRequest if answer.status == 400 else NotSent)(f"{host_of(url)} answered {answer.status}")


def request(method: str, url: str, body: bytes | None, headers: Mapping[str, str], seconds: float = _SECONDS) -> Answer:
    """Tries again after a lost connection, a 429 or a 5xx, and then raises NotSent. It follows no redirect."""
    host = host_of(url)
    headers = {"Content-Type": "application/json", "User-Agent": f"downwind/{__version__}", **headers}
    direct = [urllib.request.ProxyHandler({})] * (urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1"))
    opener = urllib.request.build_opener(_NoRedirects, *direct)
    for wait in (*_WAITS, None):
        try:
            try:
                got = opener.open(urllib.request.Request(url, body, headers, method=method), timeout=seconds)
            except urllib.error.HTTPError as error:
                got = error
            with got:
                if got.status < 500 and got.status not in (408, 429):
                    return Answer(got.status, _content(got), got.headers.get("ETag", ""))
                why, asked = f"{host} answered {got.status}", got.headers.get("Retry-After", "")
            wait = min(float(asked), _LONGEST_WAIT) if wait and asked.isascii() and asked.isdigit() else wait
        except ValueError:
            raise NotSent("its address or its key has a character that HTTP does not allow") from None
        except (OSError, HTTPException, EOFError, zlib.error) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                fix = "for an authority of your own, set SSL_CERT_FILE"
                raise NotSent(f"the certificate of {host} is not trusted ({cause.verify_message}; {fix})") from None
            why = f"{host} cannot be reached ({getattr(cause, 'strerror', None) or type(cause).__name__})"
        if wait:
            time.sleep(wait)
    raise NotSent(why)


def _content(got: Any) -> bytes:
    stream = gzip.GzipFile(fileobj=got) if got.headers.get("Content-Encoding") == "gzip" else got
    content = bytearray()
    while part := stream.read(1 << 20):
        content += part
        if len(content) > _LARGEST_ANSWER:
            raise NotSent(f"its answer is larger than {_LARGEST_ANSWER >> 20} MB")
    if got.length:  # a read of some bytes does not notice that the connection closed early
        raise IncompleteRead(b"", got.length)
    return bytes(content)
