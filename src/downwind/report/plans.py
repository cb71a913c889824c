"""`ingest`, `rank` and `backfill`, as pages and as JSON."""

import shlex
from collections.abc import Iterator, Sequence

from downwind.model import audience
from downwind.model.assets import asset_name
from downwind.model.findings import Affected
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.operate.backfill import ACTIONS, Backfill
from downwind.operate.ingest import Taken
from downwind.operate.rank import SHARES, Ranked, Term
from downwind.report import data, sheet, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots
from downwind.report.terminal import Style
from downwind.report.walks import dependents, name_of

_NOUNS = {"tables": "table", "events": "event", "queries": "query", "results": "result", "deploys": "deploy"}


def _bad_lines(files: Sequence[Taken], repo: str) -> list[BlindSpot]:
    return [BlindSpot(Place(repo, one.name, bad.line), bad.reason) for one in files for bad in one.bad_lines]


def ingest_json(files: Sequence[Taken], repo: str) -> Json:
    return {
        "format": data.FORMAT,
        "counts": {name: sum(one.counts[name] for one in files) for name in _NOUNS},
        "files": [
            {"path": one.name, "kind": one.kind, "bad_lines": one.bad_count, "problem": one.problem or None}
            | {"note": one.note or None}
            | {name: one.counts[name] for name in _NOUNS}
            for one in files
        ],
        "blind_spots": data.blind_spots(_bad_lines(files, repo)),
    }


def ingest_page(files: Sequence[Taken], repo: str) -> Page:
    def kept(some: Sequence[Taken]) -> str:
        counts = {name: sum(one.counts[name] for one in some) for name in _NOUNS}
        return ", ".join(plural(count, _NOUNS[name], name) for name, count in counts.items() if count) or "nothing"

    rows = [
        (one.name, one.kind, kept([one]), f"{one.counts['passed over']:,}" if one.counts["passed over"] else "")
        for one in files
        if not one.problem
    ]
    blocks: list[Block] = [
        Table({"File": "bold", "Holds": "", "Kept": "", "Used no table, or failed": "dim"}, rows, 10)
    ]
    blocks += [Text(f"{one.name}: {one.note}.", "dim") for one in files if one.note]
    if bad := sum(one.bad_count for one in files):
        table = Table({"Line": "cyan", "Why": ""}, [(str(one.at), one.reason) for one in _bad_lines(files, repo)])
        blocks += [Heading(f"Could not read ({plural(bad, 'line')})"), table]
    return Page(f"Took in {kept(files)} from {plural(len(rows), 'file')}.", blocks)


def _term(term: Term) -> str:
    notes = [f"tier {term.tier}"] * (term.tier not in (None, 2)) + [f"{term.reads:,}+ reads"] * bool(term.reads)
    notes += ["rows only"] * (term.how == "rows")
    is_code = term.kind == "job"
    what = (
        plural(term.count, "job or module", "jobs or modules") if is_code else summary.kinds([term.kind] * term.count)
    )
    what += f" ({', '.join(notes)})" if notes else ""
    return f"{what} x {term.weight:g}"


def _coverage(one: Ranked) -> str:
    if not one.covers:
        return "none"
    mode = "blocking" if any(cover.contract.blocking for cover in one.covers) else "shadow"
    return f"{mode}, {len(one.read) - len(one.uncovered)} of {len(one.read)} read fields"


def rank_json(ranked: list[Ranked], drafts: list[tuple[Ranked, str]], spots: Sequence[BlindSpot]) -> Json:
    def term(one: Term) -> Json:
        factors = dict(zip(("kind", "tier", "reads"), one.factors, strict=True))
        named = {name: getattr(one, name) for name in ("count", "kind", "tier", "how", "weight")}
        return named | {"factors": factors | {"how": SHARES[one.how]}}

    return {
        "format": data.FORMAT,
        "assets": [
            data.asset_json(one.asset)
            | {
                "score": one.score,
                "fan_out": one.fan_out,
                "terms": list(map(term, one.terms)),
                "reads": one.reads,
                "covered": bool(one.covers),
                "contracts": [cover.contract.id for cover in one.covers],
                "uncovered_fields": one.uncovered,
                "unread_fields": one.unread,
                "field_scores": [{"name": name, "score": score} for name, score in one.field_scores.items()],
            }
            for one in ranked
        ],
        "drafts": [{"asset": one.asset.id, "path": path} for one, path in drafts],
        "blind_spots": data.blind_spots(spots),
    }


def rank_rows(ranked: list[Ranked]) -> Iterator[Sequence[object]]:
    yield "Asset", "System", "Score", "Downstream", "Contract", "Owners", "Top field", "Unread fields"
    for one in ranked:
        asset, top = one.asset, next(iter(one.field_scores), "")
        owners = sheet.owners(asset.owners)
        yield asset.name, asset.system, f"{one.score:g}", one.fan_out, _coverage(one), owners, top, " ".join(one.unread)


def rank_page(ranked: list[Ranked], drafts: list[tuple[Ranked, str]] | None, spots: int, style: Style) -> Page:
    def total(terms: list[Term]) -> str:
        shown = terms if style.everything or len(terms) <= 3 else terms[:2]
        rest = terms[len(shown) :]
        others = [f"{sum(t.count for t in rest):,} others for {sum(t.count * t.weight for t in rest):g}"] * bool(rest)
        return " + ".join([*map(_term, shown), *others])

    scored = [one for one in ranked if one.score]
    rows = [
        (f"{one.score:g}", one.asset.name, _coverage(one), next(iter(one.field_scores), ""), total(one.terms))
        for one in scored
    ]
    blocks: list[Block] = [
        Table(
            {"Score": "", "Asset": "bold", "Contract": "", "Top field": "", "Downstream, times its weight": "dim"},
            rows,
            15,
        )
    ]
    if unread := [one for one in ranked if one.unread]:
        lists = [(one.asset.name, style.some(one.unread, 6)) for one in unread]
        blocks += [Heading(f"Nothing reads {plural(sum(len(one.unread) for one in unread), 'field')}")]
        blocks += [Table({"Asset": "bold", "Fields": ""}, lists, 8)]
        blocks += [
            Text(f"{plural(spots, 'blind spot')} could hide a reader: `downwind scan` lists them.", "dim")
        ] * bool(spots)
    if drafts is not None:
        blocks += [Heading(f"Drafted {plural(len(drafts), 'contract')} in shadow mode")]
        blocks += [
            Table({"Asset": "bold", "File": "cyan"}, [(one.asset.name, path) for one, path in drafts], len(drafts))
        ]
    elif any(not one.covers for one in scored):
        blocks += [
            Heading("Next"),
            Text("`downwind rank --draft 3` writes shadow contracts for the top three that have none."),
        ]
    return Page("Assets that most need a contract" if scored else "Nothing here is read by anything else.", blocks)


def dbt_command(plan: Backfill, system: str) -> str:
    refresh = any(task.action == "full-refresh" and task.asset.system == system for task in plan.tasks)
    return shlex.join(["dbt", "run", *["--full-refresh"] * refresh, "--select", *plan.selectors[system]])


def backfill_json(plan: Backfill) -> Json:
    waves: dict[int, list[str]] = {}
    for task in plan.tasks:
        waves.setdefault(task.wave, []).append(task.asset.id)
    return {
        "format": data.FORMAT,
        "start": data.ref_json(plan.start),
        "assets": [
            data.asset_json(task.asset)
            | {
                "wave": task.wave,
                "action": task.action,
                "full_refresh": task.action == "full-refresh",
                "fields": task.fields,
                "how": task.how,
            }
            for task in plan.tasks
        ],
        "waves": list(waves.values()),
        "cycles": plan.cycles,
        "dbt": [
            {"system": system, "selector": " ".join(names), "command": dbt_command(plan, system)}
            for system, names in plan.selectors.items()
        ],
        "blind_spots": data.blind_spots(plan.blind_spots),
    }


def backfill_rows(plan: Backfill) -> Iterator[Sequence[object]]:
    yield "Wave", "Asset", "System", "Kind", "Action", "How", "Fields", "Owners"
    for task in plan.tasks:
        asset, fields = task.asset, " ".join(task.fields)
        yield task.wave, asset.name, asset.system, asset.kind, task.action, task.how, fields, sheet.owners(asset.owners)


def backfill_page(plan: Backfill, style: Style) -> Page:
    if not plan.tasks:
        return Page(
            f"Nothing is derived from `{name_of(plan.start)}`.", blind_spots("Could not read", plan.blind_spots)
        )
    rows = [
        (
            str(t.wave),
            t.asset.name,
            t.asset.kind,
            ACTIONS[t.action],
            style.some(t.fields, 3),
            style.owners(t.asset.owners),
        )
        for t in plan.tasks
        if audience.group(t.asset) == "model"
    ]
    columns = {"Wave": "dim", "Asset": "bold", "Kind": "dim", "To do": "", "Only": "dim", "Owners": "blue"}
    blocks: list[Block] = [Table(columns, rows, 40)]
    others = sorted(
        (Affected.of(t.asset, t.how) for t in plan.tasks if audience.group(t.asset) != "model"), key=audience.priority
    )
    blocks += [Heading(f"Tell their owners: {summary.counted(others)}"), dependents(others, style, 12)] * bool(others)
    if plan.cycles:
        blocks += [Heading("Cycles, which have no correct order")]
        blocks += [Text(", ".join(f"`{asset_name(one)}`" for one in cycle), is_item=True) for cycle in plan.cycles]
    for system in plan.selectors:
        blocks += [Heading(f"In the dbt project `{system}`"), Code(dbt_command(plan, system), "sh")]
    waves = plural(plan.tasks[-1].wave, "wave")
    title = f"Derived from `{name_of(plan.start)}`: {plural(len(plan.tasks), 'asset')} in {waves}"
    return Page(title, blocks + blind_spots("Could not read on the way", plan.blind_spots))
