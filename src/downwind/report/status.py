"""`status` and `log`, as pages, as JSON and for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime

from downwind.model import audience
from downwind.model.assets import asset_name
from downwind.model.prometheus import Sample, family
from downwind.model.text import plural
from downwind.operate.alerts import Sent
from downwind.operate.estate import Estate
from downwind.operate.log import Entry
from downwind.operate.status import Cause, ContractHealth, Status
from downwind.operate.troubles import Trouble
from downwind.report import data, summary
from downwind.report.data import Json
from downwind.report.page import Block, Heading, Page, Table, Text, blind_spots, item
from downwind.report.terminal import Linked

_MOST_CAUSES, _MOST_TROUBLES, _MOST_EVIDENCE = 3, 5, 3
_BARS = "▂▃▄▅▆▇█"


def when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if moment else ""


def stamp(moment: datetime | date | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def trouble_json(one: Trouble) -> Json:
    return data.ref_json(one.ref) | {
        "state": one.state,
        "clause": one.clause,
        "check": one.outcome.check if one.outcome else None,
        "contract": one.contract or None,
        "message": one.message,
        "since": stamp(one.since),
        "last_good": stamp(one.last_good),
        "newest": stamp(one.newest),
        "shadow": one.shadow,
        "waived": one.is_waived,
        "incident": one.incident or None,
    }


def _health_json(one: ContractHealth) -> Json:
    tested = one.tested
    return {
        "id": tested.contract,
        "object": tested.object,
        "asset": tested.asset,
        "enforcement": "blocking" if tested.blocking else "shadow",
        "state": one.state,
        "violation_rate": one.rates[-1] if one.rates else None,
        "trend": one.trend or None,
        "rates": one.rates,
        "runs": one.runs,
        "failed_runs": one.failed_runs,
        "last_run": stamp(tested.runs[0].at if tested.runs else None),
        "last_good_run": stamp(tested.last_good.at if tested.last_good else None),
        "clean_days": round(one.clean_days, 2),
        "ready_to_block": one.ready,
    }


def _subject(estate: Estate, asset_id: str) -> Json:
    asset = estate.graph.asset(asset_id)
    owners = list(estate.owners(asset_id))
    return {"id": asset_id, "name": asset_name(asset_id), "kind": asset.kind if asset else None, "owners": owners}


def status_json(status: Status, estate: Estate, sent: Sequence[Sent] = ()) -> Json:
    return {
        "format": data.FORMAT,
        "ok": status.ok,
        "at": stamp(status.at),
        "contracts": list(map(_health_json, status.health)),
        "causes": [
            _subject(estate, one.asset)
            | {
                "state": one.state,
                "since": stamp(one.since),
                "troubles": list(map(trouble_json, one.troubles)),
                "symptoms": list(map(trouble_json, one.symptoms)),
                "downstream": [asset.id for asset, _ in one.affected],
            }
            for one in status.causes
        ],
        "assets": [
            _subject(estate, asset_id)
            | {
                "state": next(iter(states)),
                "states": list(states),
                "causes": sorted({c for some in states.values() for c in some}),
            }
            for asset_id, states in status.states().items()
        ],
        "drift": [
            {"kind": one.kind, "asset": one.asset, "field": one.field or None, "side": one.side, "stated": one.stated}
            | {"found": one.found, "at": data.place(one.at), "database": one.source, "seen": stamp(one.seen)}
            for one in status.drift
        ],
        "alerts": [
            {
                "asset": one.alert.asset,
                "to": one.to or None,
                "resolved": bool(one.alert.resolved_at),
                "problem": one.problem or None,
            }
            for one in sent
        ],
        "blind_spots": data.blind_spots(estate.unread),
    }


def _percent(rate: float) -> str:
    return "<0.01%" if 0 < rate < 0.0001 else f"{rate * 100:.3g}%"


def _bars(rates: list[float]) -> str:
    return "".join(_BARS[round(rate / max(rates) * (len(_BARS) - 1))] if rate else "▁" for rate in rates)


def trouble_item(one: Trouble) -> Text:
    notes = [f"check `{one.outcome.check}` of `{one.contract}`"] if one.outcome and one.contract else []
    notes += ["shadow mode"] * one.shadow + ["waived"] * one.is_waived
    return item(f"{one.message} ({', '.join([f'since {when(one.since)}', *notes])})")


def trouble_items(some: Sequence[Trouble], everything: bool) -> Iterator[Text]:
    shown = some if everything else some[:_MOST_TROUBLES]
    yield from map(trouble_item, shown)
    yield from [Text(f"and {len(some) - len(shown):,} more: `--all` lists them", "dim")] * (len(shown) < len(some))


def _cause(estate: Estate, cause: Cause, everything: bool) -> Iterator[Block]:
    owners = " ".join(estate.owners(cause.asset))
    verb = "fails" if cause.state == "failed" else f"is {cause.state}"
    yield Heading(f"`{asset_name(cause.asset)}` {verb}" + (f" ({owners})" if owners else ""))
    yield from trouble_items(cause.troubles, everything)
    failing = {one.ref.asset for one in cause.symptoms}
    rows = [
        (
            state,
            Linked(asset.title, asset.url),
            summary.noun(asset),
            " ".join(estate.owners(asset.id)),
            "its own check fails too" * (asset.id in failing),
        )
        for asset, state in sorted(cause.affected, key=lambda pair: audience.GROUPS.index(audience.group(pair[0])))
    ]
    yield Table({"Downstream": "yellow", "Asset": "bold", "Kind": "dim", "Owners": "blue", "Note": "dim"}, rows, 10)


def status_page(status: Status, estate: Estate, everything: bool = True) -> Page:
    rows, objects = [], Counter(one.tested.contract for one in status.health)
    for one in status.health:
        tested = one.tested
        shared = objects[tested.contract] > 1
        rows.append((
            tested.contract + f" ({tested.object})" * shared,
            "blocking" if tested.blocking else "shadow",
            one.state,
            _percent(one.rates[-1]) if one.rates else "",
            f"{_bars(one.rates)} {one.trend}" if one.trend else "",
            f"{one.failed_runs} of {one.runs}" if one.runs else "",
            when(tested.last_good.at) if tested.last_good else "never" * bool(tested.runs),
        ))  # fmt: skip
    rows.sort(key=lambda row: ("failing", "overdue", "blind", "passing", "untested").index(row[2]))
    columns = {
        "Contract": "bold",
        "Mode": "dim",
        "State": "",
        "Violations": "",
        "Trend": "",
        "Failed in 30 days": "",
        "Last good run": "",
    }
    causes = status.causes if everything else status.causes[:_MOST_CAUSES]
    blocks: list[Block] = [block for cause in causes for block in _cause(estate, cause, everything)]
    if rest := status.causes[len(causes) :]:
        brief = [(one.state, asset_name(one.asset), f"{len(one.affected):,}", one.troubles[0].message) for one in rest]
        blocks += [Heading(f"{plural(len(rest), 'more root cause')}: `--all` shows each in full")]
        blocks += [Table({"State": "yellow", "Asset": "bold", "Downstream": "dim", "Why": ""}, brief, 15)]
    blocks += [Heading("Contracts"), Table(columns, rows, 30)] if rows else []
    for source, seen in dict.fromkeys((one.source, one.seen) for one in status.drift):
        drifts = [
            (f"{asset_name(one.asset)}.{one.field}".rstrip("."), f"{one.side}: {one.stated}", one.found, str(one.at))
            for one in status.drift
            if one.source == source
        ]
        blocks += [Heading(f"Drift from {source}, as it was on {when(seen)}")]
        blocks += [Table({"Name": "bold", "Stated in": "", "In the database": "", "Where": "cyan"}, drifts)]
    if ready := {one.tested.contract: one for one in status.health if one.ready}:
        blocks += [Heading("Ready to block")]
        blocks += [
            item(f"`{name}` has been clean for {plural(int(one.clean_days), 'day')}.") for name, one in ready.items()
        ]
        blocks += [Text("Set `enforcement` to `blocking` in the contract.", "dim")]
    if status.causes:
        title = f"{plural(len(status.causes), 'root cause')}, with {plural(len(status.states()), 'asset')} affected"
    elif status.drift:
        title = f"Code or contracts differ from the database in {plural(len(status.drift), 'place')}."
    elif doubts := sum(one.state in ("overdue", "blind") for one in status.health):
        title = f"Nothing is known to fail, but {plural(doubts, 'contract is', 'contracts are')} overdue or blind."
    elif any(one.tested.runs for one in status.health):
        title = "Nothing is known to be stale or failing."
    else:
        title = "No test has been recorded. Run `downwind test CONTRACT`."
    return Page(title, blocks + blind_spots("Could not read", estate.unread))


def alert_line(one: Sent) -> str:
    what = f"{'the recovery' if one.alert.resolved_at else 'the alert'} of `{asset_name(one.alert.asset)}`"
    if not one.problem:
        return f"Sent {what} to {one.to}."
    return f"warning: {what} is not sent" + (
        f" to {one.to}: {one.problem}. The next run tries again." if one.to else f": {one.problem}."
    )


def prometheus(status: Status) -> str:
    each = [({"contract": one.tested.contract, "object": one.tested.object}, one) for one in status.health]
    lasts = [(labels, one.tested.runs[0]) for labels, one in each if one.tested.runs]
    goods = [(labels, one.tested.last_good) for labels, one in each if one.tested.last_good]
    gauges: dict[tuple[str, str], list[Sample]] = {
        ("contract_ok", "Whether no check fails."): [(k, one.state != "failing") for k, one in each if one.tested.runs],
        ("contract_violation_ratio", "The share of rows that break a check."): [
            (k, r.violation_rate) for k, r in lasts
        ],
        ("contract_rows", "The rows that the last run read."): [(k, run.rows) for k, run in lasts],
        ("contract_last_run_timestamp_seconds", "When it was last tested."): [(k, r.at.timestamp()) for k, r in lasts],
        ("contract_last_good_run_timestamp_seconds", "When it last passed."): [(k, r.at.timestamp()) for k, r in goods],
        ("contract_blocking", "Whether it is out of shadow mode."): [(k, one.tested.blocking) for k, one in each],
        ("contract_ready_to_block", "Whether it has been clean in shadow mode."): [(k, one.ready) for k, one in each],
        ("asset_unwell", "An asset that is stale, failed or unsafe."): [
            ({"asset": asset_id, "state": state}, 1) for asset_id, own in status.states().items() for state in own
        ],
        ("cause_downstream_assets", "How many assets a root cause reaches."): [
            ({"asset": cause.asset}, len(cause.affected)) for cause in status.causes
        ],
    }
    return "".join(family(f"downwind_{name}", about, samples) for (name, about), samples in gauges.items()).rstrip()


def log_json(entries: Sequence[Entry]) -> Json:
    return {
        "format": data.FORMAT,
        "entries": [
            {name: getattr(one, name) for name in ("kind", "asset", "what", "owner", "active", "overdue")}
            | {
                "field": one.field or None,
                "date": stamp(one.on),
                "review": stamp(one.review),
                "evidence": list(one.evidence),
            }
            | {"at": one.at and data.place(one.at), "incident": one.incident or None}
            for one in entries
        ],
    }


def log_page(entries: Sequence[Entry], most: int | None = 20) -> Page:
    blocks: list[Block] = []
    for one in entries[:most]:
        subject = f"{one.asset.rpartition(':')[2]}.{one.field}".rstrip(".")
        blocks += [Heading(f"{one.on or 'uncommitted'}  {one.kind} on `{subject}`"), Text(one.what)]
        review = f"Review on {one.review}." if one.review and one.active else ""
        review = f"OVERDUE since {one.review}." if one.overdue else review
        blocks.append(Text(f"Owner: {one.owner or 'nobody'}. {review}".strip(), "red" if one.overdue else ""))
        evidence = one.evidence if most is None else one.evidence[:_MOST_EVIDENCE]
        blocks += [item(text, "dim") for text in evidence]
        if left := len(one.evidence) - len(evidence):
            blocks.append(Text(f"and {left:,} more: `--all` lists them", "dim"))
    if most is not None and len(entries) > most:
        blocks.append(Heading(f"And {len(entries) - most:,} more: `--all` lists them."))
    title = f"{plural(len(entries), 'entry', 'entries')}, {sum(one.overdue for one in entries):,} overdue"
    return Page(title if entries else "No decision, waiver, deprecation or incident is on record.", blocks)
