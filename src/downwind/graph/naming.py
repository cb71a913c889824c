"""Finds the asset or field that a person means by the end of its name."""

from collections.abc import Iterator

from downwind.graph.graph import Graph
from downwind.graph.implied import spell_out
from downwind.model.assets import Asset, Ref
from downwind.model.errors import DownwindError, did_you_mean

_NAMESAKES = ("dataset", "explore", "chart")


def find(graph: Graph, name: str) -> Ref:
    """`orders`, `shop:public.orders`, `shop.orders.user_id` and `user_id` all do, as long as they are unambiguous."""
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
    found = plain[0] or plain[1] or exact or endings or paths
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
    hint = did_you_mean(wanted.rpartition(":")[2], known) or " `downwind scan --format json` lists them all."
    raise DownwindError(f"No asset or field is called `{name}`.{hint}")


def full_name(ref: Ref) -> str:
    return f"{ref.asset}.{ref.field}" if ref.field else ref.asset


def _spellings(asset: Asset) -> Iterator[str]:
    for name in (asset.name, *asset.aliases):
        parts = name.lower().replace("/", ".").split(".")
        yield name.lower()
        for start in range(len(parts)):
            ending = ".".join(parts[start:])
            yield from (ending, f"{asset.system.lower()}:{ending}", f"{asset.system.lower()}.{ending}")
    yield asset.id.lower()
