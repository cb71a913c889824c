"""`ingest`, `rank`, `backfill` and `audit`, as pages and as JSON."""

import shlex
from collections.abc import Iterator, Sequence

from downwind.model.assets import Ref, asset_name
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.operate.audit import Audit, Step
from downwind.operate.backfill import ACTIONS, Backfill
from downwind.operate.ingest import Taken
from downwind.operate.rank import Ranked, Term
from downwind.report import data, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots
from downwind.report.terminal import Style

_NOUNS = {"events": "event", "queries": "query", "results": "result", "deploys": "deploy"}


def name_of(ref: Ref) -> str:
    return f"{asset_name(ref.asset)}.{ref.field}" if ref.field else asset_name(ref.asset)


def _bad_lines(files: Sequence[Taken], repo: str) -> list[BlindSpot]:
    return [BlindSpot(Place(repo, one.name, bad.line), bad.reason) for one in files for bad in one.bad_lines]


def ingest_json(files: Sequence[Taken], repo: str) -> Json:
    return {
        "format": data.FORMAT,
        "counts": {name: sum(one.counts[name] for one in files) for name in _NOUNS},
        "files": [
            {"path": one.name, "kind": one.kind, "bad_lines": one.bad_count, "problem": one.problem or None}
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
    if bad := sum(one.bad_count for one in files):
        table = Table({"Line": "cyan", "Why": ""}, [(str(one.at), one.reason) for one in _bad_lines(files, repo)])
        blocks += [Heading(f"Could not read ({plural(bad, 'line')})"), table]
    return Page(f"Took in {kept(files)} from {plural(len(rows), 'file')}.", blocks)


def _term(term: Term) -> str:
    notes = [f"tier {term.tier}"] * (term.tier not in (None, 2)) + [f"{term.reads:,}+ reads"] * bool(term.reads)
    what = summary.kinds([term.kind] * term.count) + (f" ({', '.join(notes)})" if notes else "")
    return f"{what} x {term.weight:g}"


def _coverage(one: Ranked) -> str:
    if not one.covers:
        return "none"
    mode = "blocking" if any(cover.contract.blocking for cover in one.covers) else "shadow"
    return f"{mode}, {len(one.read) - len(one.uncovered)} of {len(one.read)} read fields"


def rank_json(ranked: list[Ranked], drafts: list[tuple[Ranked, str]], spots: Sequence[BlindSpot]) -> Json:
    def term(one: Term) -> Json:
        factors = dict(zip(("kind", "tier", "reads"), one.factors, strict=True))
        return {"count": one.count, "kind": one.kind, "tier": one.tier, "weight": one.weight, "factors": factors}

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
            }
            for one in ranked
        ],
        "drafts": [{"asset": one.asset.id, "path": path} for one, path in drafts],
        "blind_spots": data.blind_spots(spots),
    }


def rank_page(ranked: list[Ranked], drafts: list[tuple[Ranked, str]] | None, spots: int, style: Style) -> Page:
    def total(terms: list[Term]) -> str:
        shown = terms if style.everything or len(terms) <= 4 else terms[:3]
        rest = terms[len(shown) :]
        others = [f"{sum(t.count for t in rest):,} others for {sum(t.count * t.weight for t in rest):g}"] * bool(rest)
        return " + ".join([*map(_term, shown), *others])

    scored = [one for one in ranked if one.score]
    rows = [(f"{one.score:g}", one.asset.name, _coverage(one), total(one.terms)) for one in scored]
    blocks: list[Block] = [
        Table({"Score": "", "Asset": "bold", "Contract": "", "Downstream, times its weight": "dim"}, rows, 15)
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
    return Page("Where a contract pays most" if scored else "Nothing here is read by anything else.", blocks)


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


def backfill_page(plan: Backfill, style: Style) -> Page:
    if not plan.tasks:
        return Page(
            f"Nothing is derived from `{name_of(plan.start)}`.", blind_spots("Could not read", plan.blind_spots)
        )
    rows = [
        (str(t.wave), t.asset.name, t.asset.kind, ACTIONS[t.action], style.some(t.fields, 3), " ".join(t.asset.owners))
        for t in plan.tasks
    ]
    columns = {"Wave": "dim", "Asset": "bold", "Kind": "dim", "To do": "", "Only": "dim", "Owners": "blue"}
    blocks: list[Block] = [Table(columns, rows, 60)]
    if plan.cycles:
        blocks += [Heading("Cycles, in which no order is right")]
        blocks += [Text(", ".join(f"`{asset_name(one)}`" for one in cycle), is_item=True) for cycle in plan.cycles]
    for system in plan.selectors:
        blocks += [Heading(f"In the dbt project `{system}`"), Code(dbt_command(plan, system), "sh")]
    title = (
        f"Derived from `{name_of(plan.start)}`: {plural(len(rows), 'asset')} in {plural(plan.tasks[-1].wave, 'wave')}"
    )
    return Page(title, blocks + blind_spots("Could not read on the way", plan.blind_spots))


def _lines(lines: list[tuple[Place, str]]) -> list[Json]:
    return [{"at": data.place(at), "code": code} for at, code in lines]


def audit_json(audit: Audit) -> Json:
    return {
        "format": data.FORMAT,
        "start": data.ref_json(audit.start),
        "repo": audit.repo,
        "commit": audit.commit or None,
        "modified": audit.modified,
        "made_at": audit.made_at.isoformat(timespec="seconds"),
        "classification": audit.classification or None,
        "origins": [
            data.ref_json(one.ref) | {"flows": one.flows, "owners": list(one.asset.owners), "lines": _lines(one.lines)}
            for one in audit.origins
        ],
        "hops": [
            data.ref_json(one.ref)
            | {
                "depth": one.depth,
                "flows": one.flows,
                "edges": list(map(data.edge_json, one.edges)),
                "lines": _lines(one.lines),
            }
            for one in audit.steps
        ],
        "contracts": [
            {"id": one.contract.id, "version": one.contract.version, "asset": one.asset, "fields": fields}
            | {"blocking": one.contract.blocking, "at": data.place(one.at())}
            for one, fields in audit.contracts
        ],
        "dependents": list(map(data.asset_json, audit.dependents)),
        "blind_spots": data.blind_spots(audit.blind_spots),
        "other_blind_spots": audit.other_blind_spots,
    }


def _hop(step: Step) -> Iterator[Block]:
    def source(edge_ref: Ref, use: str, origin: str) -> str:
        notes = [use] * (use != "value") + [{"runtime": "seen at run time"}.get(origin, origin)] * (origin != "code")
        return f"`{name_of(edge_ref)}`" + (f" ({', '.join(notes)})" if notes else "")

    sources = ", ".join(dict.fromkeys(source(edge.source, edge.use, edge.origin) for edge in step.edges))
    is_rows = not step.ref.field and all(edge.use != "value" for edge in step.edges)
    subject = f"The rows of `{name_of(step.ref)}` depend on" if is_rows else f"`{name_of(step.ref)}` comes from"
    yield Text(f"{subject} {sources or 'no field'}")
    if step.lines:
        width = max(len(str(at)) for at, _ in step.lines)
        yield Code("\n".join(f"{at!s:<{width}}  {code}" for at, code in step.lines))


def audit_page(audit: Audit) -> Page:
    """Nothing is left out: it is for the record."""
    where = f"at commit {audit.commit} ({audit.committed_at})" if audit.commit else "outside git"
    changes = ", with changes that are not committed" * audit.modified
    blocks: list[Block] = [Text(f"Read from `{audit.repo}` {where}{changes}, on {audit.made_at:%Y-%m-%d %H:%M} UTC.")]
    facts = [f"Owned by {' '.join(audit.asset.owners)}."] * bool(audit.asset.owners)
    facts += [f"Classified `{audit.classification}`."] * bool(audit.classification)
    blocks += [Text(" ".join(facts))] * bool(facts)
    rows = [
        (name_of(one.ref), "value" if one.flows else "rows", " ".join(one.asset.owners), str(at), code)
        for one in audit.origins
        for at, code in one.lines
    ]
    columns = {"Field": "bold", "Decides": "", "Owners": "blue", "Line": "cyan", "Code": "green"}
    blocks += [Heading("Where it came from"), Table(columns, rows, len(rows)) if rows else Text("No field feeds it.")]
    for title, flows in (("How it is computed", True), ("What decides which rows count", False)):
        hops = [block for step in audit.steps if step.flows == flows for block in _hop(step)]
        blocks += [Heading(title), *hops] if hops else []
    crossed = [
        (
            one.contract.title,
            one.contract.version,
            "blocking" if one.contract.blocking else "shadow",
            asset_name(one.asset),
            ", ".join(fields),
            str(one.at()),
        )
        for one, fields in audit.contracts
    ]
    columns = {"Contract": "bold", "Version": "", "Mode": "", "Asset": "", "Fields": "", "Line": "cyan"}
    blocks += [
        Heading("Contracts that it crosses"),
        Table(columns, crossed, len(crossed)) if crossed else Text("None."),
    ]
    after = [(one.name, one.kind, " ".join(one.owners), str(one.at)) for one in audit.dependents]
    table = Table({"Asset": "bold", "Kind": "dim", "Owners": "blue", "Line": "cyan"}, after, len(after))
    blocks += [Heading("What depends on it"), table if after else Text("Nothing that is read.")]
    spots = blind_spots("What could not be seen", audit.blind_spots, len(audit.blind_spots))
    blocks += spots or [Heading("What could not be seen"), Text("There is no blind spot on the way.")]
    if audit.other_blind_spots:
        blocks.append(
            Text(f"{plural(audit.other_blind_spots, 'blind spot')} elsewhere could hide a writer or a reader.")
        )
    return Page(f"Provenance of `{name_of(audit.start)}`", blocks)
