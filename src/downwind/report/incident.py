"""`incident`, as a page and as JSON."""

from collections.abc import Iterator

from downwind.model.assets import Ref
from downwind.model.text import plural
from downwind.operate.diagnosis import Diagnosis
from downwind.operate.remedy import Advice, Remedy
from downwind.operate.suspects import Commit
from downwind.report import data, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots, item
from downwind.report.status import stamp, trouble_item, trouble_items, trouble_json, when
from downwind.report.terminal import Linked, Style
from downwind.report.walks import name_of
from downwind.store.incidents import Incident

_MOST_COMMITS, _MOST_EDITS = 3, 3


def verdict(found: Diagnosis) -> str:
    root, culprit = f"`{name_of(Ref(found.root.asset))}`", found.culprit
    change = f"commit {culprit.sha[:7]}, in which {culprit.edits[0].message}" if culprit else ""
    if found.verdict == "upstream":
        first = min(found.upstream, key=lambda one: one.began)
        verb = "stopped" if first.state == "stale" else "failed"
        text = f"Upstream. `{name_of(Ref(first.ref.asset))}` {verb} first, at {when(first.began)}, so look there"
        why = (
            f"The cause there is a change: {change}."
            if culprit
            else "It is an outage there." * (first.state == "stale")
        )
        return f"{text} and not at `{name_of(Ref(found.subject.asset))}`. {why}".strip()
    if found.verdict == "change":
        return f"A change: {change}."
    if found.verdict == "outage":
        since = min(one.began for one in found.troubles)
        return f"An outage. {root} stopped at {when(since)}. No commit explains it, and no check upstream fails."
    if found.verdict == "unknown":
        return f"Unknown. The data of {root} is wrong, but no commit accounts for it. Look at its input."
    if found.commits:
        return "Neither. No check fails on it or upstream of it, and only their timing points to the commits."
    return "Neither. No check fails on it or upstream of it, and no commit in that time changed its lineage."


def record_json(one: Incident) -> Json:
    return {
        "id": one.id,
        **data.ref_json(Ref(one.asset, one.field)),
        "state": "closed" if one.closed_at else "open",
        "unsafe": one.unsafe and not one.closed_at,
        "owner": one.owner,
        "opened_at": stamp(one.opened_at),
        "review": stamp(one.review),
        "evidence": list(one.evidence),
        "decisions": [
            {"text": d.text, "by": d.by, "at": stamp(d.at), "review": stamp(d.review)} for d in one.decisions
        ],
        "closed_at": stamp(one.closed_at),
        "closing": one.closing or None,
    }


def record_line(one: Incident) -> str:
    name = f"Incident {one.id} on `{name_of(Ref(one.asset, one.field))}`"
    if one.closed_at:
        return f"{name} is closed, on {one.closing}."
    unsafe = " It marks everything downstream as unsafe." * one.unsafe
    decided = f" Decided: {one.decisions[-1].text}" if one.decisions else ""
    return f"{name} is open, owned by {one.owner}, for review on {one.review}.{unsafe}{decided}"


def _commit_json(one: Commit) -> Json:
    return {
        **{name: getattr(one, name) for name in ("repo", "sha", "author", "subject", "coincides")},
        "at": stamp(one.at),
        "deploy": one.deploy and {"name": one.deploy.name, "sha": one.deploy.commit, "at": stamp(one.deploy.at)},
        "edits": [
            data.ref_json(e.ref)
            | {"kind": e.kind, "message": e.message, "at": data.place(e.at), "was": e.was, "code": e.code}
            for e in one.edits
        ],
    }


def incident_json(found: Diagnosis, plan: Remedy, record: Incident | None) -> Json:
    def advice(some: list[Advice]) -> list[Json]:
        return [{"kind": one.kind, "text": one.text, "code": one.code or None} for one in some]

    cover = found.cover
    return {
        "format": data.FORMAT,
        "subject": data.ref_json(found.subject),
        "impact": [
            data.asset_json(asset) | {"criticality": weight, "owners": list(owners)}
            for asset, weight, owners in found.impact
        ],
        "clause": found.clause,
        "contract": cover
        and {"id": cover.contract.id, "version": cover.contract.version, "at": data.place(cover.at())},
        "troubles": list(map(trouble_json, found.troubles)),
        "history": [
            {
                "version": one.version,
                "says": one.says,
                "commit": one.commit or None,
                "at": stamp(one.at),
                "author": one.author,
            }
            for one in found.history
        ],
        "first_failure": stamp(found.first_failure),
        "window": {"start": stamp(found.window.start), "end": stamp(found.window.end)},
        "commits": list(map(_commit_json, found.commits)),
        "verdict": found.verdict,
        "diagnosis": verdict(found),
        "root": data.ref_json(found.root),
        "culprit": found.culprit and found.culprit.sha,
        "upstream": list(map(trouble_json, found.upstream)),
        "witnesses": list(map(trouble_json, found.witnesses)),
        "also_failing": list(map(trouble_json, found.also)),
        "rebuild": [task.asset.id for task in found.rebuild.tasks] if found.rebuild else [],
        "unwatched": found.unwatched,
        "way_back": advice(plan.way_back),
        "call": [{"who": who, "why": why} for who, why in plan.call],
        "escalate": {"at": stamp(plan.escalate_at), "to": plan.escalate_to} if plan.way_back else None,
        "recovery": advice(plan.recovery),
        "follow_ups": advice(plan.follow_ups),
        "incident": record and record_json(record),
        "blind_spots": data.blind_spots(found.blind_spots),
    }


def _advice(some: list[Advice]) -> Iterator[Block]:
    for one in some:
        yield item(one.text)
        yield from [Code(one.code, one.language)] if one.code else []


def _clause(found: Diagnosis, style: Style) -> Iterator[Block]:
    cover = found.cover
    of = (
        f", in `{cover.contract.title}` {cover.contract.version} ({cover.contract.path})"
        if cover and found.clause
        else ""
    )
    yield Heading(f"2. Broken clause: {found.clause or 'none is known'}{of}")
    yield from (
        trouble_items(found.troubles, style.everything) if found.troubles else [Text("No check of its own fails.")]
    )
    rows = [
        (one.version, when(one.at) or "not committed", one.commit[:7], one.author, one.says) for one in found.history
    ]
    yield Table({"Version": "bold", "Since": "", "Commit": "cyan", "By": "blue", "The clause": ""}, rows, 6)


def _commits(found: Diagnosis, style: Style) -> Iterator[Block]:
    yield Heading(f"3. Commits and deploys, from {when(found.window.start)} to {when(found.window.end)} UTC")
    yield from [] if found.commits else [Text("None changed its lineage.")]
    shown = style.first(found.commits, _MOST_COMMITS)
    for one in shown:
        deploy = (
            f", deployed {when(one.deploy.at)}" + f" ({one.deploy.name})" * bool(one.deploy.name) if one.deploy else ""
        )
        yield item(
            f"{one.sha[:7]} {one.subject} ({one.author}, {when(one.at)}{deploy}{', earlier' * (not one.coincides)})"
        )
        edits = style.first(one.edits, _MOST_EDITS)
        for edit in edits:
            lines = [
                edit.message,
                *[f"- {edit.was}"] * bool(edit.was),
                *[f"+ {edit.code}"] * bool(edit.code),
            ]
            yield Code("\n".join(lines), "diff", style.place(edit.at))
        if left := len(one.edits) - len(edits):
            yield Text(f"And {plural(left, 'more edit')}: `--all` lists them.", "dim")
    if left := len(found.commits) - len(shown):
        yield Text(f"And {plural(left, 'more commit')}: `--all` lists them.", "dim")


def _in_short(found: Diagnosis, plan: Remedy) -> Iterator[Block]:
    if culprit := found.culprit:
        yield Text(f'Cause: {culprit.sha[:7]} "{culprit.subject}" by {culprit.author}: {culprit.edits[0].message}.')
    if failing := found.failing:
        yield Text(f"Seen on `{name_of(failing[0].ref)}`: {trouble_item(failing[0]).text}.")
    yield from (Text(f"Rebuild: `{one.code}`") for one in plan.recovery if one.kind == "backfill")


def incident_page(found: Diagnosis, plan: Remedy, record: Incident | None, style: Style) -> Page:
    owners = {owner for _, _, some in found.impact for owner in some}
    reach = f"{summary.counted(asset for asset, _, _ in found.impact)}, with {plural(len(owners), 'owner')}"
    rows = [
        (Linked(asset.title, asset.url), summary.noun(asset), style.owners(some), f"{weight:g}")
        for asset, weight, some in found.impact
    ]
    blocks: list[Block] = [Text(record_line(record))] if record else []
    blocks += _in_short(found, plan)
    blocks += [Heading(f"1. Impact: {reach if rows else 'nothing is known to read it'}")]
    blocks += [Table({"Asset": "bold", "Kind": "dim", "Owners": "blue", "Weight": "dim"}, rows, 12)]
    blocks += [
        *_clause(found, style),
        *_commits(found, style),
        Heading("4. A change or an outage?"),
        Text(verdict(found), "bold"),
    ]
    blocks += trouble_items(found.upstream, style.everything)
    for title, some in (("It also fails here:", found.witnesses), ("Upstream, but not the cause:", found.also)):
        blocks += [Text(title), *trouble_items(some, style.everything)] if some else []
    if found.unwatched and not found.culprit and found.verdict != "none":
        blocks.append(
            Text(f"No test watches {', '.join(f'`{name}`' for name in found.unwatched[:6])}, further upstream.")
        )
    if plan.way_back:
        blocks += [
            Heading("5. The way back"),
            *_advice(plan.way_back),
            Table({"On the call": "blue", "Why": ""}, plan.call),
        ]
        due = "now" if plan.escalate_at <= found.at else f"at {when(plan.escalate_at)} UTC, if it has not recovered"
        blocks += [Text(f"Escalate{' to ' * bool(plan.escalate_to)}{' '.join(plan.escalate_to)} {due}.")]
        blocks += [Heading("6. Recovery"), *_advice(plan.recovery)]
        blocks += [Heading("Follow-ups"), *_advice(plan.follow_ups)] if plan.follow_ups else []
    return Page(f"Incident on `{name_of(found.subject)}`", blocks + blind_spots("Could not see", found.blind_spots))
