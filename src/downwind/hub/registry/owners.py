"""Which repository a subject belongs to. An admin's grant outranks the claim of whoever came first."""

import re
from collections.abc import Callable
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from downwind.hub.refusal import Refusal
from downwind.store import registry as tables
from downwind.store.database import Transaction

#: The other repositories whose facts make what a subject is about. None if the asking one does too.
Makers = Callable[[str, str], list[str]]


class Owner(Struct, frozen=True):
    #: A subject, a topic, or the start of their names with a `*`.
    subject: str
    repo: str
    how: Literal["granted", "claimed"]


class NotOurs(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(40301, message)


def _not_ours(subject: str, why: str, repo: str) -> NotOurs:
    path = f"/api/v1/subjects/{quote(topic_of(subject), safe='')}/owner"
    return NotOurs(f'`{subject}` {why}. To give it to `{repo}`, an admin can PUT {{"repo": "{repo}"}} to {path}.')


def topic_of(subject: str) -> str:
    return re.sub(r"-(?:key|value)$", "", subject)


def listed(db: Transaction) -> list[Owner]:
    granted = [Owner(name, repo, "granted") for name, repo in tables.settings(db, "grant").items()]
    claimed = (owner_of(db, name) for name in tables.settings(db, "owner"))
    return granted + [one for one in dict.fromkeys(claimed) if one and one.how == "claimed"]


def owner_of(db: Transaction, subject: str) -> Owner | None:
    """A topic's subjects go together, so that nobody takes `T-value` from the owner of `T`."""
    topic, grants = topic_of(subject), tables.settings(db, "grant")
    starts = (name for name in grants if name.endswith("*") and subject.startswith(name[:-1]))
    for name in (subject, topic, *sorted(starts, key=len, reverse=True)):
        if name in grants:
            return Owner(name, grants[name], "granted")
    for name in dict.fromkeys((subject, topic, f"{topic}-value", f"{topic}-key")):
        if repo := tables.setting(db, name, "owner"):
            return Owner(name, repo, "claimed")
    return None


def repo_of(db: Transaction, subject: str) -> str | None:
    return owner.repo if (owner := owner_of(db, subject)) else None


def refuse_others(db: Transaction, subject: str, repo: str) -> None:
    owner = owner_of(db, subject)
    if owner and owner.repo != repo:
        how = "by an admin's grant" if owner.how == "granted" else "which registered first"
        raise _not_ours(subject, f"belongs to the repository `{owner.repo}`, {how}", repo)
    if not owner and tables.versions(db, subject):
        raise _not_ours(subject, "belongs to no repository", repo)


def refuse_a_claim(subject: str, repo: str, makers: Makers) -> None:
    """Of a subject that is nobody's yet."""
    if others := makers(subject, repo):
        raise _not_ours(subject, f"is about what the repository `{others[0]}` makes", repo)
