"""Who is asking, and whether they may."""

import base64
from collections.abc import Mapping
from urllib.parse import urlsplit

from downwind.hub.refusal import Refusal
from downwind.repo import clock
from downwind.repo.trust import is_loopback
from downwind.store import hub as kept
from downwind.store.database import Store
from downwind.store.hub import Scope, Token

#: The caller of a hub that has no tokens. No token can have this name.
LOCAL = Token("(local)", "admin")
_RANKS: dict[Scope, int] = {"read": 0, "publish": 1, "admin": 2}
_FORWARDED = {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"}
#: A page can send these to any address without the browser asking first.
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data", "text/plain")


def caller(store: Store, headers: Mapping[str, str], *, exposed: bool, is_old: bool) -> Token:
    """The first token closes the hub for good: revoking the last one does not open it again.

    `is_old`: the request came in HTTP/1.0, which is the only sign of an nginx that has its default settings.
    """
    secret = _secret(headers.get("authorization", ""))
    token, any_made = kept.token_of(store, secret)
    if token and (state := token.state(clock.today())) != "live":
        raise Refusal(401, f"The token `{token.name}` is {state}. Make another with `downwind token create`.")
    if token:
        return token
    if any_made or exposed:
        why = "That token is not known" if secret else "This hub needs a token"
        raise Refusal(401, f"{why}. Send one as `Authorization: Bearer`, or as the password of Basic.")
    # Another site can point its own name at 127.0.0.1, and a proxy can bring the world here.
    if not is_loopback(_host(headers.get("host", "localhost"))) or _FORWARDED & set(headers) or is_old:
        raise Refusal(403, "Without tokens, this hub answers only to localhost. Make one with `downwind token create`.")
    return LOCAL


def _secret(header: str) -> str:
    kind, _, value = header.strip().partition(" ")
    if kind.lower() != "basic":
        return value.strip() if kind.lower() == "bearer" else ""
    try:
        user, _, password = base64.b64decode(value).decode().partition(":")
    except ValueError:
        return ""
    return password or user


def _host(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def require(token: Token, scope: Scope) -> None:
    if _RANKS[token.scope] < _RANKS[scope]:
        raise Refusal(40301, f"This needs the scope `{scope}`, and the token `{token.name}` has `{token.scope}`.")


def require_repo(token: Token, repo: str) -> None:
    if token.scope != "admin" and token.repo != repo:
        raise Refusal(40301, f"The token `{token.name}` publishes `{token.repo}`, and this is `{repo}`.")


def refuse_other_origins(headers: Mapping[str, str]) -> None:
    """For all but GET. A browser sends a Basic password that it remembers, whichever page asks."""
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()
    if is_foreign or headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise Refusal(403, "A web page from another origin may not write to this hub.")
    if headers.get("content-type", "").partition(";")[0].strip().lower() in _FORM_TYPES:
        raise Refusal(415, "The body must be JSON. Send `Content-Type: application/json`.")
