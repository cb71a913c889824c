"""The routes for tokens, for the log of writes, and for who may register under a subject."""

from datetime import date
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from downwind.hub import limits
from downwind.hub.refusal import Refusal
from downwind.hub.registry import owners
from downwind.hub.routes import Call, Routes
from downwind.model.errors import DownwindError
from downwind.model.formats.facts_file import FORMAT
from downwind.repo import clock
from downwind.store import hub as kept
from downwind.store import registry as tables
from downwind.store.hub import HUB, Scope, Token
from downwind.store.registry import REGISTRY

route = Routes("Administration")
_MOST_WRITES = 1000


class NewToken(Struct, forbid_unknown_fields=True):
    name: str
    scope: Scope
    repo: str = ""
    expires: date | None = None
    scheduler: bool = False


class Owner(Struct):
    repo: str


def _shown(tokens: list[Token]) -> dict[str, Any]:
    return {"format": FORMAT, "tokens": [asdict(one) | {"state": one.state(clock.today())} for one in tokens]}


@route("GET /api/v1/tokens", "admin")
def list_tokens(call: Call) -> dict[str, Any]:
    """The tokens, without their secrets."""
    return _shown(kept.tokens(call.store))


@route("POST /api/v1/tokens", "admin", body=NewToken)
def create_token(call: Call) -> dict[str, Any]:
    """Make a token. Its secret is in this answer, and nowhere else."""
    token = Token(**asdict(call.json(NewToken)))
    with call.store.write(HUB):
        try:
            secret = kept.create_token(call.store, token, call.who.name, clock.now())
        except DownwindError as error:
            raise Refusal(422, str(error)) from None
    return {"format": FORMAT, "name": token.name, "token": secret}


@route("DELETE /api/v1/tokens/{name}", "admin")
def revoke_token(call: Call) -> dict[str, Any]:
    """Revoke a token."""
    with call.store.write(HUB):
        try:
            return _shown([kept.revoke_token(call.store, call.path["name"], call.who.name, clock.now())])
        except DownwindError as error:
            raise Refusal(404, str(error)) from None


@route("GET /api/v1/log", "admin", query="before limit")
def log(call: Call) -> dict[str, Any]:
    """Who wrote what, newest first. For the next page, give the last id as `before`."""
    limit = min(max(call.number("limit", 100), 0), _MOST_WRITES)
    return {"format": FORMAT, "writes": kept.writes(call.store, call.number("before", 2**62), limit)}


@route("GET /api/v1/owners")
def list_owners(call: Call) -> dict[str, Any]:
    """Whose each subject is, and whether an admin granted it or its repository registered first."""
    with call.store.read(REGISTRY) as db:
        return {"format": FORMAT, "owners": owners.listed(db)}


@route("PUT /api/v1/subjects/{subject}/owner", "admin", body=Owner)
def set_owner(call: Call) -> Owner:
    """Give a repository a subject, a topic's subjects, or with a `*` all that begin so, whether or not they exist.

    Only its `publish` tokens may then add versions. An empty `repo` takes that back.
    """
    subject, owner = call.path["subject"], call.json(Owner)
    if not limits.is_name(subject) or "*" in subject[:-1]:
        raise Refusal(42208, "Give a subject, or the start of some with `*` at its end.")
    with call.store.write(REGISTRY, HUB) as db:
        tables.keep_setting(db, subject, "grant", owner.repo or None)
        tables.keep_setting(db, subject, "owner", None)
        call.log("set-owner", subject, owner.repo)
    return owner
