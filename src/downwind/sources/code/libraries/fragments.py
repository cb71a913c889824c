"""The words in a piece of SQL, such as a condition, that may be columns."""

import re
from collections.abc import Iterator

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code.effects import Origin, Store
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Piece, Text, Value

_NAME = re.compile(r"""'[^']*+'?|(?<![@:\w])(?:["`]?([a-zA-Z_]\w*+)["`]?\.)?["`]?([a-zA-Z_]\w*+)["`]?+(?!\s*\(|\.)""")
_KEYWORDS = frozenset(
    "and or not in is null like ilike between asc desc true false as on join left inner nulls case when then else end "
    "select from where distinct interval".split()
)


def names_in(value: Value, at: Place) -> Iterator[tuple[str, str, Place]]:
    """Each with the table that qualifies it, if one does, and its place."""
    for piece in value.parts if isinstance(value, Text) else ():
        if isinstance(piece, Piece):
            for table, name in _NAME.findall(piece.text):
                if name and name.lower() not in _KEYWORDS:
                    yield table, name, piece.at if piece.at.path == at.path else at


def read_names(ev: Evaluator, store: Store, value: Value, at: Place, use: Use) -> None:
    """A word may be a column of `store`, or just as well an alias. A short qualifier is an alias too."""
    for table, name, place in names_in(value, at):
        is_own = not table or table == store.name[-1]
        if is_own or len(table) > 3:
            ev.read(Origin(store if is_own else Store("table", (table,)), (name,), place), use, "perhaps")
