"""Finds the asset or field that a person means: by the end of its name, as the code calls it, or by its line."""

import re
from collections.abc import Iterator

from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.link.questions.implied import spell_out
from downwind.link.results import Mapped
from downwind.model.assets import Asset, Field, Ref
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.place import Place
from downwind.model.spans import sql_spans

_NAMESAKES = ("dataset", "explore", "chart")


def find(graph: Graph, name: str) -> Ref:
    """`orders`, `shop:public.orders`, `shop.orders.user_id` and `user_id` all do, as long as they are unambiguous.

    So do `Order.user_id`, `shop/models.py:41`, and a field that has been removed while something still reads it.
    """
    fields = spell_out(graph).fields
    wanted = name.strip().lower()
    exact: list[Ref] = []
    endings: list[Ref] = []
    paths: list[Ref] = []
    datasets = {one.id for one in graph.assets() if one.kind in _NAMESAKES or one.system in ("role", "job")}
    for asset in graph.assets():
        spellings = set(_spellings(asset))
        for path in ("", *fields[asset.id]):
            suffix = f".{path.lower()}" if path else ""
            ref = Ref(asset.id, path)
            if wanted.endswith(suffix) and (start := wanted[: len(wanted) - len(suffix)]) in spellings:
                (exact if start in (asset.id.lower(), asset.name.lower()) else endings).append(ref)
            elif suffix.endswith("." + wanted):
                paths.append(ref)
    # A dashboard's dataset or a job is often called after its table, which is then what is meant.
    plain = [[ref for ref in refs if ref.asset not in datasets] for refs in (exact, endings)]
    # With a capital, `Order` is the class, and not a table that is called so.
    mapped = _as_in_code(graph, name.strip())
    found = (mapped if name != name.lower() else []) or plain[0] or plain[1] or exact or endings or mapped or paths
    found = found or _at_a_place(graph, fields, name.strip()) or _removed(graph, wanted)
    if len(found) == 1:
        return found[0]
    if found:
        shown = ", ".join(f"`{full_name(ref)}`" for ref in found[:8]) + (" and more" if len(found) > 8 else "")
        raise DownwindError(f"`{name}` could be {shown}. Give more of the name.")
    short = {asset_id: asset_id.partition(":")[2].rpartition(".")[2] for asset_id in fields}
    known = list(short.values())
    if "." in wanted:
        close = [asset_id for asset_id in fields if f".{short[asset_id].lower()}." in f".{wanted}"] or list(fields)
        known += [f"{short[asset_id]}.{path}" for asset_id in close for path in fields[asset_id]]
    classes = ((one.classes[0].rpartition(":")[2], one.attribute) for one in _mapped(graph) if one.classes)
    known += [f"{cls}.{attribute}" for cls, attribute in classes if f".{cls.lower()}." in f".{wanted}"]
    hint = did_you_mean(wanted.rpartition(":")[2], known) or " `downwind scan --format json` lists them all."
    raise DownwindError(f"No asset or field is called `{name}`.{hint}")


def _mapped(graph: Graph) -> Iterator[Mapped]:
    return (one for summary in graph.summaries for one in graph.usage(summary).mapped)


def _as_in_code(graph: Graph, name: str) -> list[Ref]:
    """A model's class, or one of its attributes. The class may follow some of its module's path."""
    wanted, found = f".{name.lower()}", []
    for one in _mapped(graph):
        path, _, cls = one.classes[0].lower().rpartition(":") if one.classes else ("", "", "")
        parts = path.rpartition(".")[0].split("/")
        for start in (".".join(("", *parts, cls)), ".".join(("", *(part for part in parts if part != "models"), cls))):
            if cls and start.endswith(wanted):
                found.append(Ref(one.ref.asset))
            elif (
                cls
                and "." in name
                and any(f"{start}.{a}".lower().endswith(wanted) for a in (one.attribute, one.ref.field))
            ):
                found.append(one.ref)
    return [ref for ref in dict.fromkeys(found) if graph.asset(ref.asset)]


def _at_a_place(graph: Graph, fields: dict[str, dict[str, Field]], name: str) -> list[Ref]:
    """What a line defines or writes, or else what it reads. A file alone is the asset that it makes."""
    parts = re.fullmatch(r"(?:\./)?(.+?\.\w+)(?::(\d{1,9})(?::\d+)?)?", name.replace("\\", "/"))
    if not parts:
        return []
    path, line = f"/{parts[1].lstrip('/')}", int(parts[2] or 0)

    def is_in_file(at: Place) -> bool:
        own = f"/{at.repo}/{at.path}"
        return own.endswith(path) or (parts[1].startswith("/") and not at.foreign and path.endswith(f"/{at.path}"))

    if not line:
        return [Ref(one.id) for one in graph.assets() if one.defined and is_in_file(one.at)]
    usages = [graph.usage(summary) for summary in graph.summaries]
    edges = [edge for usage in usages for edge in usage.edges if edge.at.line == line or line in edge.via]
    defined = [(ref, one.at) for a, own in fields.items() for p, one in own.items() if graph.field(ref := Ref(a, p))]
    candidates = (
        [(one.ref, one.at) for usage in usages for one in usage.mapped],
        defined,
        [(one.ref, one.at) for usage in usages for one in usage.writes if one.ref.field],
        [(edge.target, edge.at.on(line)) for edge in edges if edge.target.field and edge.named],
        [(edge.source, edge.at) for edge in edges if edge.named],
        [(Ref(one.id), one.at) for one in graph.assets() if one.defined],
        [(edge.source, edge.at) for edge in edges],
    )
    for some in candidates:
        if found := dict.fromkeys(ref for ref, at in some if at.line == line and is_in_file(at)):
            return [ref for ref in found if ref.parent not in found or not ref.field]
    # A line such as `else 0` names nothing, and is part of an expression that does.
    edges = [edge for usage in usages for edge in usage.edges if edge.target.field and is_in_file(edge.at)]
    if edges and path.lower().endswith(".sql") and line <= (last := max(max((e.at.line, *e.via)) for e in edges)):
        span = sql_spans("\n".join(graph.source_line(edges[0].at.on(n + 1)) for n in range(last))).get(line, set())
        if within_it := [edge.target for edge in edges if not span.isdisjoint((edge.at.line, *edge.via))]:
            return list(dict.fromkeys(within_it))
    raise DownwindError(f"No field is defined, written or read at `{name}`. Give a line that has one, or a name.")


def _removed(graph: Graph, wanted: str) -> list[Ref]:
    """A field that is gone and is still read. If its readers have followed a rename, it is the field as it is now."""
    start, _, leaf = wanted.rpartition(".")
    found = []
    classes = {ref.asset for ref in _as_in_code(graph, start) if not ref.field} if start else set()
    for asset in (one for one in graph.assets() if one.id in classes or start in _spellings(one)):
        faults = (fault for usage in graph.usages(asset.id) for fault in usage.faults)
        spelt = (ref.field for fault in faults for ref in fault.refs if ref.field.lower() == leaf)
        ref = Ref(asset.id, next(spelt, leaf))
        if not asset.open and walks.is_still_read(graph, ref):
            found.append(ref)
        else:
            found += [Ref(asset.id, one.name) for one in asset.fields if leaf in map(str.lower, one.was)]
    return found


def full_name(ref: Ref) -> str:
    return f"{ref.asset}.{ref.field}" if ref.field else ref.asset


def _spellings(asset: Asset) -> Iterator[str]:
    for name in (asset.name, *asset.aliases, *[asset.label] * (asset.kind == "dataset" and bool(asset.label))):
        parts = name.lower().replace("/", ".").split(".")
        yield name.lower()
        for start in range(len(parts)):
            ending = ".".join(parts[start:])
            yield from (ending, f"{asset.system.lower()}:{ending}", f"{asset.system.lower()}.{ending}")
    yield asset.id.lower()
