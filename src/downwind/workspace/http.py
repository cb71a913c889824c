"""Posts JSON to an address that the user gave. Its path may be a secret, so only its host is ever shown."""

import json
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from urllib.parse import urlsplit

from downwind.model.version import __version__

_WAITS = (0.5, 2.0)
_LONGEST_WAIT = 10.0
_SECONDS = 10


class NotSent(Exception):
    """The message says why, without the address."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET that seems to succeed."""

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
    raise NotSent("its address is no http:// or https:// URL, or has a user in it")


def post(url: str, body: object, token: str = "") -> None:
    """Tries again after a lost connection, a 429 or a 5xx. Raises NotSent."""
    host = host_of(url)
    headers = {"Content-Type": "application/json", "User-Agent": f"downwind/{__version__}"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    direct = [urllib.request.ProxyHandler({})] * (urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1"))
    opener = urllib.request.build_opener(_NoRedirects, *direct)
    for wait in (*_WAITS, None):
        try:
            with opener.open(urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=_SECONDS):
                return
        except urllib.error.HTTPError as error:
            why, asked = f"{host} answered {error.code}", error.headers.get("Retry-After", "")
            error.close()
            if error.code < 500 and error.code not in (408, 429):
                break
            wait = min(float(asked), _LONGEST_WAIT) if wait and asked.isascii() and asked.isdigit() else wait
        except ValueError:
            raise NotSent("its address or its key has a character that HTTP does not allow") from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            why = f"{host} cannot be reached ({getattr(cause, 'strerror', None) or type(cause).__name__})"
        if wait:
            time.sleep(wait)
    raise NotSent(why)
