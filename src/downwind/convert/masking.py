"""A PostgreSQL view of each table in which no personal data can be read."""

import re
from collections.abc import Iterator

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Contract, Property, SchemaObject, walk
from downwind.convert.exports import sql
from downwind.convert.exports.names import comment, origin
from downwind.convert.result import Converted, Loss
from downwind.estate.classes import Classes
from downwind.model.errors import DownwindError


def masking_views(contract: Contract, objects: tuple[SchemaObject, ...], classes: Classes) -> Converted:
    """Only what the contract declares is selected, so a column that is added later stays hidden."""
    if not any(one.properties for one in objects):
        raise DownwindError(f"{contract.path} has no schema object with properties. Add one under `schema`.")
    lines = [*comment("--", origin(contract))]
    losses: list[Loss] = []
    for one in (one for one in objects if one.properties):
        parts = [part.strip('"`') for part in one.asset_name.rpartition(":")[2].split(".")]
        parts = [one.asset_name] if contract.is_topic(one) else parts[-2:]
        items = ",\n    ".join(_item(one, field, classes, losses) for field in one.properties)
        view, table = (".".join(map(sql.name, (*parts[:-1], name))) for name in (f"{parts[-1]}_masked", parts[-1]))
        lines += ["", f"CREATE OR REPLACE VIEW {view} WITH (security_barrier) AS\nSELECT\n    {items}\nFROM {table};"]
    return Converted("\n".join([*lines, ""]), tuple(losses))


def _item(one: SchemaObject, field: Property, classes: Classes, losses: list[Loss]) -> str:
    column = sql.name(field.column)
    paths = [path for path, inner in walk((field,)) if not inner.children]
    personal = [path for path in paths if classes.is_personal(classification(one, path))]
    if not personal:
        unlabelled = (path for path in paths if not classification(one, path))
        losses += (
            Loss(f"{one.name}.{path}", "it has no classification, and is shown", field.line) for path in unlabelled
        )
        return column
    if field.properties and field.type.kind == "json" and not any(inner.items for _, inner in walk((field,))):
        return f"{column}::jsonb{''.join(_without(path) for path in personal)} AS {column}"
    masks = (
        name for name, to in classes.masks.items() if not classes.is_personal(to) and re.fullmatch(r"[\w.]+", name)
    )
    if field.type.kind == "text" and (mask := next(masks, None)):
        return f"{mask}({column}) AS {column}"
    # This null has the column's own type.
    return f"CASE WHEN false THEN {column} END AS {column}"


def _without(path: str) -> str:
    keys: Iterator[str] = map(sql.literal, path.split(".")[1:])
    return f" #- ARRAY[{', '.join(keys)}]"
