"""`audit`, as a page and as JSON."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from downwind.model import audience
from downwind.model.assets import CONDITION, Ref, asset_name
from downwind.model.findings import Affected
from downwind.model.place import Place
from downwind.model.text import plural
from downwind.operate.audit import Audit, Step
from downwind.report import data, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots, item
from downwind.report.terminal import Style
from downwind.report.walks import dependents, name_of, numbered

_MOST_CODE = 10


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
        yield item(f"Its rows are filtered or joined by {plural(len(rows), 'other field')}, of {some(tables)}.")
    seen = [one for one in after if one.how == "value"]
    ends = [one.title for one in seen if audience.group(one) == "end"]
    yield item(f"Its value goes to {summary.counted(seen) or 'nothing that is read'}.")
    yield from [item(f"It is seen in {some(ends)}.")] * bool(ends)
    if others := len(after) - len(seen):
        yield item(f"It also affects {plural(others, 'more asset')}, where its value does not go.")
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
    for title, flows, most in (
        ("Where its value came from", True, 10),
        ("Where its rows are filtered or joined", False, 5),
    ):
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
    blocks += [Heading("What depends on it"), dependents(after, style, 15) if after else Text("Nothing that is read.")]
    spots = blind_spots("What could not be seen", audit.blind_spots)
    blocks += spots or [Heading("What could not be seen"), Text("There is no blind spot on the way.")]
    if audit.other_blind_spots:
        blocks.append(
            Text(f"{plural(audit.other_blind_spots, 'blind spot')} elsewhere could hide a writer or a reader.")
        )
    return Page(f"Provenance of `{name_of(audit.start)}`", blocks)
