"""Connects to PostgreSQL, and keeps its password out of all that is printed."""

import os
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from downwind.model.errors import DownwindError
from downwind.redact.addresses import SECRETS
from downwind.redact.addresses import redacted as redacted

if TYPE_CHECKING:
    import psycopg

_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)


def is_postgres(location: str) -> bool:
    return bool(_URL.match(location))


def reason(error: Exception, location: str) -> str:
    """The first line of a driver's message, which may quote the URL or a piece of it."""
    text = str(error).strip().partition("\n")[0]
    secrets = [found[2] for secret in SECRETS for found in secret.finditer(location)]
    pieces = {piece for secret in secrets for piece in (secret, unquote(secret), *re.split("[@/:?]", secret))}
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
    return text.rstrip(". ")


def connect(url: str) -> "psycopg.Connection[Any]":
    """In autocommit. What the URL leaves out comes from libpq's variables, such as PGUSER and PGPASSWORD."""
    try:
        import psycopg
    except ImportError:
        raise DownwindError("PostgreSQL needs an extra: pip install 'downwind[postgres]'.") from None
    patient = "connect_timeout" in url or "PGCONNECT_TIMEOUT" in os.environ
    options: dict[str, Any] = {} if patient else {"connect_timeout": 10}
    try:
        # A pooler in transaction mode cannot keep prepared statements.
        return psycopg.connect(
            _URL.sub("postgresql://", url, 1),
            autocommit=True,
            prepare_threshold=None,
            client_encoding="utf8",
            fallback_application_name="downwind",
            **options,
        )
    except (psycopg.Error, UnicodeError) as error:
        raise DownwindError(
            f"{redacted(url)} cannot be reached: {reason(error, url)}. Check the URL, PGUSER and PGPASSWORD."
        ) from None
