"""The way back from an incident, who must be there, and what shows that it is over."""

import shlex
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from downwind.contracts import ownership, service_levels
from downwind.contracts.model import Contract, version_key
from downwind.gate.rule import label
from downwind.link.graph import Graph
from downwind.link.questions.naming import full_name
from downwind.model.assets import Ref, asset_name
from downwind.model.text import some_of
from downwind.operate.diagnosis import Diagnosis
from downwind.operate.estate import Estate

# Without a `timeToRepair`, by tier.
_PATIENCE = {0: timedelta(minutes=30), 1: timedelta(minutes=30), 2: timedelta(hours=2)}
_MOST_READERS = 3
_MOST_REBUILT = 6
#: The view that gives a field or an asset its old name back. `fix` writes it.
Shim = Callable[[Graph, Ref, Ref], str]


class Advice(Struct, frozen=True):
    #: `fix`, `revert`, `shim`, `new-version`, `waiver`, `restore`, or for what follows, `test`, `backfill` and so on.
    kind: str
    text: str
    code: str = ""
    language: str = "sh"


class Remedy(Struct, frozen=True):
    way_back: list[Advice]
    #: Each with why.
    call: list[tuple[str, str]]
    escalate_at: datetime
    escalate_to: list[str]
    recovery: list[Advice]
    follow_ups: list[Advice]


def _command(*words: str) -> str:
    return shlex.join(("downwind", *words))


def remedy(estate: Estate, found: Diagnosis, shim: Shim) -> Remedy:
    contract = found.cover.contract if found.cover else None
    team = ownership.members(contract, found.at.date()) if contract else []
    leaders = [one.username for one in team if "business" in one.role.lower()] or list(
        estate.owners(found.subject.asset)
    )
    deadline = (found.first_failure or found.at) + _patience(contract)
    if found.verdict == "none":
        return Remedy([], [], deadline, [], [], [])
    call: dict[str, str] = {}
    for who, why in _call(estate, found):
        call.setdefault(who, why)
    return Remedy(
        list(_way_back(estate, found, shim)), list(call.items()), deadline, leaders, list(_recovery(estate, found)),
        list(_follow_ups(estate, found)),
    )  # fmt: skip


def _patience(contract: Contract | None) -> timedelta:
    for sla in contract.slas if contract else ():
        amount = service_levels.amount(sla)
        if service_levels.kind(sla) == "timetorepair" and amount and amount.measure == "seconds":
            return timedelta(seconds=min(amount.number, 1e9))
    return _PATIENCE.get(contract.tier if contract else 2, timedelta(days=1))


def _way_back(estate: Estate, found: Diagnosis, shim: Shim) -> Iterator[Advice]:
    culprit, root = found.culprit, found.root
    if culprit:
        revert = f"git revert {'-m 1 ' * culprit.is_merge}{culprit.sha[:12]}"
        undo = f"Revert the commit in `{culprit.repo}`, and deploy."
        if any("migrat" in edit.at.path.lower() or "alter " in edit.code.lower() for edit in culprit.edits):
            undo += " To undo a migration that has run, add a new one. Do not delete its file."
        if any(edit.renamed_to for edit in culprit.edits):
            text = f"Give the readers the old name back: run this in `{culprit.repo}`, and deploy."
            yield Advice("fix", text, _command("fix", "--shim", "--write", "--base", f"{culprit.sha[:12]}^"))
        yield Advice("revert", undo, revert)
        for edit in culprit.edits:
            if edit.renamed_to and (view := shim(estate.graph, edit.ref, edit.renamed_to)):
                where = "Point the readers at it. It" if edit.ref.field else "It"
                yield Advice(
                    "shim", f"Or make this view. {where} also serves the rows that are already written.", view, "sql"
                )
    elif found.clause == "schema":
        yield Advice(
            "restore", f"Look for DDL that was run by hand, or another writer of {label(root)}, and put it back."
        )
    elif found.clause == "service level":
        yield Advice("restore", f"Restart what writes {label(Ref(root.asset))}, and let it catch up.")
    else:
        yield Advice("restore", f"Find the rows of {label(root)} that fail, and fix them where they are written.")
    if found.clause == "semantics":
        major = version_key(found.cover.contract.version)[0] + 1 if found.cover else 0
        version = f"version {major}.0.0 of `{found.cover.contract.title}`" if found.cover else "a new version"
        text = f"If the new meaning is wanted, publish it under a new name in {version}, and restore the old field."
        field = next((one.ref for one in found.troubles if one.ref.field), root)
        code = _command("deprecate", full_name(field), "--replaced-by", f"{field.leaf}_v2")
        is_promised = bool(found.cover and field.field and field.asset == found.cover.asset)
        yield Advice("new-version", text + " Then give its readers notice." * is_promised, code * is_promised)
    late = [one for one in found.troubles or found.upstream if one.clause == "service level" and one.outcome]
    for rule, asset in dict.fromkeys((one.outcome.rule, one.ref.asset) for one in late if one.outcome):
        until = (found.at + timedelta(days=3)).date()
        code = _command(
            "waive", rule, asset, "--expires", str(until), "--reason", f"{asset_name(root.asset)} has stopped"
        )
        yield Advice("waiver", "If the readers agree to wait, record that with a date.", code)


def _producers(estate: Estate, asset_id: str) -> list[str]:
    """A table that is only stored is filled by the owners of its writers."""
    writers = (owner for one in estate.graph.writes(asset_id) for owner in estate.graph.owners_at(one.at))
    asset = estate.graph.asset(asset_id)
    return list(dict.fromkeys(writers)) or list(asset.owners if asset else ())


def _call(estate: Estate, found: Diagnosis) -> Iterator[tuple[str, str]]:
    """The owners of an innocent producer are told, and need not be woken."""
    root = label(Ref(found.root.asset))
    if found.culprit:
        yield found.culprit.author, f"wrote {found.culprit.sha[:7]}"
    yield from ((owner, f"writes {root}") for owner in _producers(estate, found.root.asset))
    own = estate.covers_of(found.root.asset) or ([found.cover] if found.cover and found.verdict != "upstream" else [])
    for contract in (cover.contract for cover in own):
        for member in ownership.owners(contract, found.at.date()):
            if "business" not in member.role.lower() or found.clause == "semantics":
                yield member.username, f"{member.role or 'owner'} of `{contract.title}`"
        reachable = (one for one in contract.support if one.scope not in ("announcements", "notifications"))
        yield from (
            (one.channel, f"on call for `{contract.title}`" + f", in {one.tool}" * bool(one.tool)) for one in reachable
        )
    for asset, weight, owners in found.impact[:_MOST_READERS]:
        if weight > 1:
            yield from ((owner, f"owns the {asset.kind} `{asset.name}`") for owner in owners)


def _recovery(estate: Estate, found: Diagnosis) -> Iterator[Advice]:
    failing = found.failing
    paths = [cover.contract.path for one in failing for cover in estate.covers_of(one.ref.asset) if one.outcome]
    if paths:
        commands = (_command("test", path) for path in dict.fromkeys(paths))
        yield Advice("test", "What failed passes again.", "\n".join(commands))
    else:
        yield Advice(
            "test", "The check that showed it passes again, and its result is recorded with `downwind ingest`."
        )
    if found.rebuild and found.rebuild.tasks:
        start = found.rebuild.start
        stored = [f"`{task.asset.name}`" for task in found.rebuild.tasks if task.action not in ("none", "tell")]
        names = f": {some_of(stored, _MOST_REBUILT)}" * bool(stored)
        text = f"What was built since {found.window.start:%Y-%m-%d %H:%M} UTC is built again{names}."
        yield Advice("backfill", text, _command("backfill", full_name(start)))
    yield Advice(
        "close",
        "`downwind status` shows nothing stale or failed.",
        _command("incident", full_name(found.subject), "--close"),
    )


def _follow_ups(estate: Estate, found: Diagnosis) -> Iterator[Advice]:
    root, own = found.root, estate.covers_of(found.root.asset)
    if not own:
        yield Advice("contract", f"Give {label(Ref(root.asset))} a contract.", _command("infer", root.asset))
    elif not any(cover.contract.blocking for cover in own):
        yield Advice("enforce", f"`{own[0].contract.title}` is in shadow mode. Make it block.")
    if found.culprit:
        text = f"Find out how {found.culprit.sha[:7]} got past `downwind check` in `{found.culprit.repo}`."
        yield Advice("gate", text)
    if found.clause == "service level" and found.unwatched:
        yield Advice("watch", f"Test the freshness of {', '.join(f'`{name}`' for name in found.unwatched[:4])} too.")
    first = min(found.failing, key=lambda one: one.since, default=None)
    if first is None:
        yield Advice("detect", f"No test caught this. Add a quality rule on {label(found.subject)} that would have.")
    elif first.since - first.began > timedelta(hours=6):
        hours = (first.since - first.began) // timedelta(hours=1)
        yield Advice("detect", f"It had stopped {hours:,} hours before a test saw it. Test more often.")
    if unowned := [asset.name for asset, weight, owners in found.impact if weight > 1 and not owners]:
        yield Advice(
            "owners", f"Nobody could be told about {', '.join(f'`{name}`' for name in unowned[:4])}. Name owners."
        )
