"""What a contract promises of how its data is reached: the joins that hold, the servers, and the roles."""

from collections.abc import Iterator
from typing import Any

from downwind.contracts.evolution.promises import RESTORE
from downwind.contracts.model import Contract, Cover, words
from downwind.model.findings import Finding
from downwind.model.settings import entries

# What a server's entry says that no connection depends on.
_REMARKS = frozenset({"server", "id", "description", "environment", "roles", "customProperties", "warehouse"})
_SPELLING = ("format", "delimiter", "encoding")
_NOT_LIVE = ("dev", "test", "stag", "local", "sandbox", "qa", "uat", "preprod", "ci")
_Link = tuple[tuple[str, ...], tuple[str, ...]]


def lost_relationships(old: Cover, new: Cover) -> Iterator[Finding]:
    """One whose columns leave the contract is judged with those."""
    kept = set(_links(new))
    for ours, theirs in _links(old):
        paths = [old.object.path_of(name) for name in ours]
        remain = all(path in new.object.fields for path in paths)
        remain &= all(new.contract.locate(name) or not old.contract.locate(name) for name in theirs)
        if remain and (ours, theirs) not in kept and not _moves_to_heirs(old, ours, theirs, kept):
            message = f"{new.label(', '.join(ours))} is no longer promised to refer to `{', '.join(theirs)}`"
            yield new.finding("promise-weakened", "error", paths[0] or "", message, RESTORE, "relationships")


def _moves_to_heirs(old: Cover, ours: tuple[str, ...], theirs: tuple[str, ...], kept: set[_Link]) -> bool:
    def heir(name: str) -> str:
        return next(
            (f"{one.name}.{to}".lower() for one, path in old.contract.locate(name) if (to := one.heir(path))), name
        )

    successors = tuple((old.object.heir(old.object.path_of(name) or "") or name).lower() for name in ours)
    return not kept.isdisjoint((a, b) for a in (ours, successors) for b in (theirs, tuple(map(heir, theirs))))


def _links(cover: Cover) -> Iterator[_Link]:
    """Each as paths in its own object and the names that they refer to, however it is written."""
    for path, holder in cover.object.parts.items():
        for stated in entries(holder.extra.get("relationships")):
            ours = [_spelt(cover.contract, name).partition(".")[2] for name in words(stated.get("from"))] or [path]
            theirs = tuple(_spelt(cover.contract, name) for name in words(stated.get("to")))
            if all(ours) and theirs:
                yield tuple(map(str.lower, ours)), theirs


def _spelt(contract: Contract, name: str) -> str:
    name = contract.dotted(name)
    return next((f"{one.name}.{path}" for one, path in contract.locate(name)), name).lower()


def lost_access(old: Contract, new: Contract) -> Iterator[tuple[str, str]]:
    """The ODCS key and the words for each way in that is gone. Whether anyone came that way, we cannot see."""
    for server in old.servers:
        name, place = server.get("server"), _place(server)
        if str(server.get("environment") or name).lower().startswith(_NOT_LIVE):
            continue
        # To stop stating how the data is spelt does not change that.
        spelling = {key: place[key] for key in _SPELLING if key in place}
        if not any(place.items() <= (spelling | _place(other)).items() for other in new.servers):
            now = next((spelling | _place(other) for other in new.servers if other.get("server") == name), None)
            moved = ", ".join(f"`{key}`" for key in place if now is not None and place[key] != now.get(key))
            yield (
                "servers",
                f"changes {moved} of the server `{name}`" if moved else f"no longer has the server `{name}`",
            )
    roles = _roles(new)
    for role, access in _roles(old).items():
        if role not in roles or (access and roles[role] and not access <= roles[role]):
            yield "roles", f"no longer gives the role `{role}` the access that it had"


def _place(server: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in server.items() if key not in _REMARKS}


def _roles(contract: Contract) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for holder in (contract.extra, *contract.servers):
        for role in entries(holder.get("roles")):
            access = str(role.get("access") or "").lower()
            found.setdefault(str(role.get("role")), set()).update(word for word in ("read", "write") if word in access)
    return found
