"""A view that gives readers back the name that a rename took from them."""

import re

from downwind.convert.exports.sql import literal
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model.assets import Asset, Ref, asset_name


def _name(name: str) -> str:
    from sqlglot.dialects.postgres import Postgres

    is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name.upper() not in Postgres.Tokenizer.KEYWORDS
    return name if is_plain and name not in _RESERVED else '"' + name.replace('"', '""') + '"'


_RESERVED = frozenset("user order group check column to grant primary foreign do".split())


def _table(name: str) -> str:
    return ".".join(map(_name, name.split(".")))


def compatibility_view(graph: Graph, old: Ref, new: Ref) -> str:
    """On the first table that holds the new name. Empty where none does. Keys in JSON are put back PostgreSQL's way."""
    if not old.field:
        return f"create view {_table(asset_name(old.asset))} as\nselect * from {_table(asset_name(new.asset))};"
    for place in walks.carried(graph, new):
        asset = graph.asset(place.asset)
        if asset and asset.kind in ("table", "view"):
            return _view(asset, place, old.leaf)
    return ""


def _view(asset: Asset, new: Ref, old_name: str) -> str:
    column, *keys = new.field.split(".")
    if not keys:
        items = ["*", f"{_name(column)} as {_name(old_name)}"]
    else:
        paths = [f"array[{', '.join(map(literal, (*keys[:-1], leaf)))}]" for leaf in (old_name, keys[-1])]
        value = f"{_name(column)}::jsonb"
        either = f"coalesce({value} #> {paths[0]}, {value} #> {paths[1]}, 'null')"
        items = [_name(field.name) for field in asset.fields if field.name != column]
        items.append(f"jsonb_set({value}, {paths[0]},\n        {either}) as {_name(column)}")
    select = "select\n    " + ",\n    ".join(items)
    if asset.built:
        return f"-- {asset.name}_compat.sql\n{select}\nfrom {{{{ ref('{asset.name}') }}}}"
    return f"create view {_table(asset.name + '_compat')} as\n{select}\nfrom {_table(asset.name)};"
