"""`ingest`, `rank`, `backfill` and `audit`, as pages and as JSON."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from downwind.model import audience
from downwind.model.assets import CONDITION, Ref, asset_name
from downwind.model.findings import Affected
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.operate.audit import Audit, Step
from downwind.operate.backfill import ACTIONS, Backfill
from downwind.operate.ingest import Taken
from downwind.operate.rank import SHARES, Ranked, Term
from downwind.report import data, sheet, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots, item
from downwind.report.terminal import Linked, Style
from downwind.report.walks import name_of, numbered

_MOST_CODE = 10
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
    blocks += [Heading(f"Tell their owners: {summary.counted(others)}"), _dependents(others, style, 12)] * bool(others)
    if plan.cycles:
        blocks += [Heading("Cycles, in which no order is right")]
        blocks += [Text(", ".join(f"`{asset_name(one)}`" for one in cycle), is_item=True) for cycle in plan.cycles]
    for system in plan.selectors:
        blocks += [Heading(f"In the dbt project `{system}`"), Code(dbt_command(plan, system), "sh")]
    waves = plural(plan.tasks[-1].wave, "wave")
    title = f"Derived from `{name_of(plan.start)}`: {plural(len(plan.tasks), 'asset')} in {waves}"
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
        "dependents": [data.asset_json(asset) | {"how": how} for asset, how in audit.dependents],
        "blind_spots": data.blind_spots(audit.blind_spots),
        "other_blind_spots": audit.other_blind_spots,
    }


def _dependents(some: list[Affected], style: Style, most: int) -> Table:
    """A terminal only counts the layers and the code between, until it is asked for all."""
    rows = [
        (
            Linked(one.title, one.url),
            summary.noun(one),
            summary.HOW[one.how],
            style.owners(one.owners),
            style.place(one.at),
        )
        for one in some
    ]
    leading = sum(audience.group(one) != "rest" for one in some)
    columns = {"Asset": "bold", "Kind": "dim", "How": "", "Owners": "blue", "Line": "cyan"}
    return Table(columns, rows, min(most, max(leading, 5)))


def _hop(step: Step, style: Style) -> Iterator[Block]:
    def source(edge_ref: Ref, use: str, origin: str) -> str:
        notes = [use] * (use != "value") + [{"runtime": "seen at run time"}.get(origin, origin)] * (origin != "code")
        return f"`{name_of(edge_ref)}`" + (f" ({', '.join(notes)})" if notes else "")

    uses = [(edge, CONDITION if CONDITION in edge.through else edge.use) for edge in step.edges]
    uses.sort(key=lambda pair: pair[1] != "value")
    sources = style.some(dict.fromkeys(source(edge.source, use, edge.origin) for edge, use in uses), 4)
    is_rows = not step.ref.field and all(edge.use != "value" for edge in step.edges)
    subject = f"The rows of `{name_of(step.ref)}` depend on" if is_rows else f"`{name_of(step.ref)}` comes from"
    yield Text(f"{subject} {sources or 'no field'}")
    indented = ((at, " " * indent + code) for (at, code), indent in zip(step.lines, step.indents, strict=True))
    for _, lines in groupby(indented, lambda line: line[0].on(1)):
        some = list(lines)
        yield Code(numbered(some), caption=style.place(some[0][0]), most=_MOST_CODE)


def _hops(title: str, steps: list[Step], style: Style, room: int) -> Iterator[Block]:
    """As many as fit into `room` lines of a terminal, nearest first."""
    yield from [Heading(f"{title} ({plural(len(steps), 'step')})")] * bool(steps)
    for index, step in enumerate(steps):
        blocks = list(_hop(step, style))
        room -= sum(min(one.text.count("\n"), _MOST_CODE) + 2 if isinstance(one, Code) else 1 for one in blocks)
        if room < 0 and not style.everything:
            yield Text(f"and {plural(len(steps) - index, 'more step')}: `--all` or `-o FILE` gives them", "dim")
            return
        yield from blocks


def _in_short(audit: Audit, after: list[Affected]) -> Iterator[Block]:
    def some(names: Iterable[str]) -> str:
        return Style().some((f"`{name}`" for name in names), 3)

    values, rows = ([one.ref for one in audit.origins if one.flows == flows] for flows in (True, False))
    steps = plural(sum(step.flows for step in audit.steps), "step")
    if values == [audit.start]:
        yield item("Its value begins here: no other field feeds it.")
    else:
        yield item(f"Its value comes from {some(map(name_of, values)) or 'no field'}, in {steps}.")
    if rows:
        tables = dict.fromkeys(asset_name(ref.asset) for ref in rows)
        yield item(f"Which rows count is decided by {plural(len(rows), 'other field')}, of {some(tables)}.")
    seen = [one for one in after if one.how == "value"]
    ends = [one.title for one in seen if audience.group(one) == "end"]
    yield item(f"Its value goes to {summary.counted(seen) or 'nothing that is read'}.")
    yield from [item(f"It is seen in {some(ends)}.")] * bool(ends)
    if others := len(after) - len(seen):
        yield item(f"It bears on {plural(others, 'more asset')}, where its value does not go.")
    spots = plural(len(audit.blind_spots), "blind spot")
    yield item(f"It crosses {plural(len(audit.contracts), 'contract')}, with {spots} on the way.")


def audit_page(audit: Audit, style: Style) -> Page:
    """It opens with a summary. Only a terminal leaves anything out: a file is for the record."""
    where = f"at commit {audit.commit} ({audit.committed_at})" if audit.commit else "outside git"
    changes = ", with changes that are not committed" * audit.modified
    blocks: list[Block] = [Text(f"Read from `{audit.repo}` {where}{changes}, on {audit.made_at:%Y-%m-%d %H:%M} UTC.")]
    facts = [f"Owned by {' '.join(audit.asset.owners)}."] * bool(audit.asset.owners)
    facts += [f"Classified `{audit.classification}`."] * bool(audit.classification)
    after = sorted((Affected.of(asset, how) for asset, how in audit.dependents), key=audience.priority)
    blocks += [Heading("In short"), *[item(" ".join(facts))] * bool(facts), *_in_short(audit, after)]
    columns = {"Field": "bold", "Owners": "blue", "Line": "cyan", "Code": "green"}
    for title, flows, most in (("Where its value came from", True, 10), ("Where its rows are decided", False, 5)):
        origins = (one for one in audit.origins if one.flows == flows)
        rows = [
            (name_of(one.ref), style.owners(one.asset.owners), style.place(at), code)
            for one in origins
            for at, code in one.lines
        ]
        blocks += [Heading(title), Table(columns, rows, most)] if rows else []
    for title, flows, room in (("How it is computed", True, 45), ("What decides which rows count", False, 15)):
        blocks += _hops(title, [step for step in audit.steps if step.flows == flows], style, room)
    crossed = [
        (
            one.contract.title,
            one.contract.version,
            "blocking" if one.contract.blocking else "shadow",
            asset_name(one.asset),
            ", ".join(fields),
            style.place(one.at()),
        )
        for one, fields in audit.contracts
    ]
    columns = {"Contract": "bold", "Version": "", "Mode": "", "Asset": "", "Fields": "", "Line": "cyan"}
    blocks += [
        Heading("Contracts that it crosses"),
        Table(columns, crossed, 6) if crossed else Text("None."),
    ]
    blocks += [Heading("What depends on it"), _dependents(after, style, 15) if after else Text("Nothing that is read.")]
    spots = blind_spots("What could not be seen", audit.blind_spots)
    blocks += spots or [Heading("What could not be seen"), Text("There is no blind spot on the way.")]
    if audit.other_blind_spots:
        blocks.append(
            Text(f"{plural(audit.other_blind_spots, 'blind spot')} elsewhere could hide a writer or a reader.")
        )
    return Page(f"Provenance of `{name_of(audit.start)}`", blocks)
