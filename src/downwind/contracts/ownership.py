"""Who answers for a contract, and how to reach them."""

import re
from datetime import date

from downwind.contracts.model import Contract, Member

BUSINESS, TECHNICAL, ON_CALL = "a business owner", "a technical owner", "a way to reach whoever is on call"
_TECHNICAL = re.compile(r"tech|engineer|develop|maintain|custodian", re.IGNORECASE)
_BUSINESS = re.compile(r"business|product|steward|domain|data.?owner", re.IGNORECASE)
_ON_CALL = re.compile(r"on.?call|pager|opsgenie|incident", re.IGNORECASE)


def members(contract: Contract, today: date) -> list[Member]:
    return [one for one in contract.team if one.username and not (one.left_on and one.left_on <= today)]


def owners(contract: Contract, today: date) -> list[Member]:
    """Those whose role says that they own it, or the whole team if none does."""
    team = members(contract, today)
    named = [one for one in team if "owner" in one.role.lower()]
    return named or team


def present(contract: Contract, today: date) -> set[str]:
    """Which of BUSINESS, TECHNICAL and ON_CALL it has. A plain `owner` fills whichever place is empty."""
    found, plain = set(), 0
    team = members(contract, today)
    for member in team:
        own = {kind for kind, words in ((TECHNICAL, _TECHNICAL), (BUSINESS, _BUSINESS)) if words.search(member.role)}
        found |= own if "business" in member.role.lower() or len(own) < 2 else {TECHNICAL}
        plain += not own and "owner" in member.role.lower()
    found |= set([kind for kind in (BUSINESS, TECHNICAL) if kind not in found][:plain])
    channels = [one for one in contract.support if one.scope not in ("announcements", "notifications")]
    if channels or has_pager(contract, today):
        found.add(ON_CALL)
    return found


def has_pager(contract: Contract, today: date) -> bool:
    """Whether something is named as the way to the person on call, and is not just any channel."""
    words = [
        f"{one.channel} {one.tool} {one.scope} {one.url} {one.extra.get('description')}" for one in contract.support
    ]
    return any(map(_ON_CALL.search, (*words, *contract.custom, *(one.role for one in members(contract, today)))))
