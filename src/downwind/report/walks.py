"""`impact`, `trace` and `why`, as pages, as JSON and as rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from downwind.estate.expressions import Expressions
from downwind.link.graph import Graph
from downwind.link.questions.walks import Hop, Reached
from downwind.model import audience
from downwind.model.assets import HOWS, Asset, Ref, asset_name
from downwind.model.findings import Affected
from downwind.model.place import Place
from downwind.model.text import plural
from downwind.operate.questions import Column, Walk, Why
from downwind.report import data, sheet, summary
from downwind.report.data import Json
from downwind.report.page import Block, Code, Heading, Page, Table, Text, blind_spots
from downwind.report.terminal import Linked, Style

#: A line's address on the web, or nothing.
Links = Callable[[Place], str]
_MOST_ENDS, _MOST_MODELS, _MOST_COLUMNS = 20, 25, 40
_UP = {"value": "gives the value", "rows": "decides rows", "build": "is only named"}


def name_of(ref: Ref) -> str:
    return f"{asset_name(ref.asset)}.{ref.field}" if ref.field else asset_name(ref.asset)


def _at(one: Reached) -> Place:
    return one.strongest[0].edge.at


def _priority(one: Reached) -> tuple[int, ...]:
    return audience.priority(Affected.of(one.asset, one.how))


def walk_json(walk: Walk, links: Links) -> Json:
    def column(one: Column) -> Json:
        seen = {"dashboards": [end.id for end in one.dashboards], "vendors": [end.id for end in one.vendors]}
        return data.ref_json(one.ref) | {"system": one.asset.system, "masks": list(one.masks), **seen}

    def ways(one: Reached) -> Json:
        """That a build would fail adds nothing about an asset whose values or rows depend on the start."""
        hows = {one.how} if walk.narrowing.values else {one.how, "rows"}
        hops = [hop for hop in one.hops if hop.how in hows]
        fields, edges = dict.fromkeys(hop.ref.field for hop in hops), dict.fromkeys(hop.edge for hop in hops)
        return {"fields": list(filter(None, fields)), "edges": list(map(data.edge_json, edges))}

    return {
        "format": data.FORMAT,
        "start": data.ref_json(walk.start),
        "assets": [
            data.asset_json(one.asset)
            | {"depth": one.depth, "how": one.how, "link": links(_at(one)) or None}
            | ways(one)
            for one in walk.reached
        ],
        **({"columns": list(map(column, walk.columns))} if walk.narrowing.values and walk.is_down else {}),
        "left_out": walk.left_out,
        "blind_spots": data.blind_spots(walk.blind_spots),
    }


def walk_rows(walk: Walk, graph: Graph, links: Links) -> Iterator[Sequence[object]]:
    if walk.narrowing.values and walk.is_down:
        yield "Column", "Kind", "System", "Mask", "Dashboards", "Vendors", "Owners", "Place", "Link"
        for held in walk.columns:
            asset, at = held.asset, held.hop.edge.at
            seen = ("; ".join(end.title for end in ends) for ends in (held.dashboards, held.vendors))
            owners = sheet.owners(asset.owners)
            yield name_of(held.ref), asset.kind, asset.system, " ".join(held.masks), *seen, owners, at, links(at)
        return
    yield "Asset", "Title", "Kind", "System", "How", "Depth", "Fields", "Owners", "Place", "Code", "Link", "URL"
    for one in sorted(walk.reached, key=_priority):
        asset, at = one.asset, _at(one)
        yield (
            asset.name, asset.title, asset.kind, asset.system, one.how, one.depth, " ".join(one.fields),
            sheet.owners(asset.owners), at, graph.cited(at), links(at), asset.url,
        )  # fmt: skip


def walk_page(walk: Walk, style: Style) -> Page:
    name, reached = name_of(walk.start), walk.reached
    if reached:
        side = "Downstream of" if walk.is_down else "Upstream of"
        title = f"{side} {name}: {summary.counted(one.asset for one in sorted(reached, key=_priority))}"
    elif walk.left_out:
        title = f"Nothing {'downstream' if walk.is_down else 'upstream'} of {name} matches your options."
    else:
        title = f"Nothing {'reads' if walk.is_down else 'feeds'} {name} in this repository."
    blocks: list[Block] = []
    if len({one.how for one in reached}) > 1:
        counts = ((how, sum(one.how == how for one in reached)) for how in HOWS)
        words = summary.HOW if walk.is_down else _UP
        told = ", ".join(f"{words[how]}: {count:,}" for how, count in counts if count)
        blocks.append(Text(f"{told.capitalize()}. `--values` keeps the first.", "dim"))
    blocks += _downstream(walk, style) if walk.is_down else _upstream(walk, style)
    if walk.left_out:
        blocks += [Text("", ""), Text(f"The options leave out {plural(walk.left_out, 'more asset')}.", "dim")]
    return Page(title, blocks + blind_spots("Could not read on the way", walk.blind_spots))


def _uses(one: Reached) -> str:
    """Where it is here that the value stops."""
    own = (hop.edge.use for hop in one.strongest if hop.origin.field and (not hop.before or hop.before.how == "value"))
    uses = ", ".join(dict.fromkeys(own)) if one.how == "rows" else ""
    return f" ({uses})" if uses else ""


def _table(reached: list[Reached], walk: Walk, style: Style, most: int) -> Table:
    words = summary.HOW if walk.is_down else _UP
    rows = [
        (
            summary.noun(one.asset),
            Linked(one.asset.title, one.asset.url),
            words[one.how] + _uses(one),
            "" if audience.group(one.asset) == "end" else style.some(one.fields, 2),
            style.owners(one.asset.owners),
            style.place(_at(one)),
            one.asset.url,
        )
        for one in reached
    ]
    return Table(
        {"Kind": "dim", "Name": "bold", "How": "", "Fields": "", "Owners": "blue", "Line": "cyan", "URL": "dim"},
        rows,
        most,
    )


def _downstream(walk: Walk, style: Style) -> Iterator[Block]:
    ordered = sorted(walk.reached, key=_priority)
    groups = {group: list(some) for group, some in groupby(ordered, lambda one: audience.group(one.asset))}
    if ends := groups.get("end"):
        yield from (Heading("Who sees it"), _table(ends, walk, style, _MOST_ENDS))
    if walk.columns and (held := [one for one in walk.columns if audience.group(one.asset) == "model"]):
        yield from (Heading(f"Where the value is held ({plural(len(held), 'column')})"), _columns(held, style))
    elif models := groups.get("model"):
        yield from (Heading("Models"), _table(models, walk, style, _MOST_MODELS))
    if rest := groups.get("rest"):
        is_asked = bool(walk.narrowing.kinds) or len(groups) == 1
        yield Heading(f"{'Readers' if len(groups) == 1 else 'The rest'}: {summary.counted(one.asset for one in rest)}")
        # Code that reads the field itself is what a change to it must mend.
        yield _table(sorted(rest, key=lambda one: one.depth), walk, style, _MOST_COLUMNS if is_asked else 8)


def _columns(columns: list[Column], style: Style) -> Table:
    def titles(assets: list[Asset]) -> str:
        return style.some((asset.title for asset in assets), 2)

    # What somebody sees is not to be cut off.
    first = sorted(columns, key=lambda one: (not (one.dashboards or one.vendors), bool(one.masks)))
    shown = first if columns[_MOST_COLUMNS:] else columns
    rows = [
        (
            Linked(name_of(one.ref), style.place(one.hop.edge.at).url),
            one.asset.system,
            ", ".join(one.masks) or "none",
            titles(one.dashboards),
            titles(one.vendors),
        )
        for one in shown
    ]
    return Table(
        {"Column": "bold", "System": "dim", "Mask": "yellow", "Dashboard": "", "Vendor": ""}, rows, _MOST_COLUMNS
    )


def _upstream(walk: Walk, style: Style) -> Iterator[Block]:
    """However far away they are, the ends of the walk are what people ask for."""
    passed = {hop.origin.asset for one in walk.reached for hop in one.hops if hop.ref.asset != hop.origin.asset}
    ordered = sorted(walk.reached, key=lambda one: HOWS.index(one.how))
    if origins := [one for one in ordered if one.asset.id not in passed]:
        yield from (Heading("Where it begins"), _table(origins, walk, style, _MOST_ENDS))
    if between := [one for one in ordered if one.asset.id in passed]:
        yield from (Heading("On the way"), _table(between, walk, style, _MOST_MODELS))


def dependents(some: list[Affected], style: Style, most: int) -> Table:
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


def numbered(lines: Sequence[tuple[Place, str]]) -> str:
    """Lines of one file, each after its number."""
    width = len(str(max((at.line for at, _ in lines), default=0)))
    return "\n".join(f"{at.line:>{width}} | {code}" for at, code in lines if code.strip())


def _lines(hop: Hop, expressions: Expressions) -> list[Place]:
    return expressions.of(hop.edge) if hop.origin.field else [hop.edge.at]


def why_json(why: Why, graph: Graph, expressions: Expressions, links: Links) -> Json:
    def step(hop: Hop) -> Json:
        lines = [{"at": data.place(at), "code": graph.cited(at)} for at in _lines(hop, expressions)]
        ends = {"source": data.ref_json(hop.origin), "target": data.ref_json(hop.ref)}
        return data.edge_json(hop.edge) | ends | {"how": hop.how, "link": links(hop.edge.at) or None, "lines": lines}

    way = [] if why.is_reversed else why.way
    return {
        "format": data.FORMAT,
        "start": data.ref_json(why.start),
        "end": data.ref_json(why.end),
        "how": way[-1].how if way else None,
        "path": list(map(step, way)),
        "reverse_path": list(map(step, why.way)) if why.is_reversed else [],
        "blind_spots": data.blind_spots(why.blind_spots),
    }


def why_rows(why: Why, graph: Graph, links: Links) -> Iterator[Sequence[object]]:
    yield "From", "To", "How", "Use", "Place", "Code", "Link"
    for hop in why.way:
        at = hop.edge.at
        yield name_of(hop.origin), name_of(hop.ref), hop.how, hop.edge.use, at, graph.cited(at), links(at)


def why_page(why: Why, graph: Graph, expressions: Expressions, style: Style) -> Page:
    start, end = (f"`{name_of(ref)}`" for ref in ((why.end, why.start) if why.is_reversed else (why.start, why.end)))
    spots = blind_spots("Could not read on the way", why.blind_spots)
    if not why.way:
        return Page(f"No known path leads from {start} to {end}, or the other way.", spots)
    title = {
        "value": f"The value of {start} flows to {end}",
        "rows": f"{start} decides rows of {end}, and its value does not flow there",
        "build": f"{end} only fails to build without {start}",
    }[why.way[-1].how]
    blocks: list[Block] = []
    for number, hop in enumerate(why.way, 1):
        use = f" ({hop.edge.use})" * (hop.edge.use != "value" and bool(hop.origin.field))
        blocks += [Heading(f"{number}. `{name_of(hop.origin)}` to `{name_of(hop.ref)}`{use}")]
        places = _lines(hop, expressions)
        indents = zip(places, expressions.indents(places), strict=True)
        code = numbered([(at, " " * indent + graph.cited(at)) for at, indent in indents])
        blocks += [Code(code, caption=style.place(hop.edge.at), most=12)]
    turned = "It is the other way round. " * why.is_reversed
    return Page(f"{turned}{title}, in {plural(len(why.way), 'step')}.", blocks + spots)
