"""Rows as CSV. `map/static/picture/export.js` writes the same."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from downwind.report.terminal import printable

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def owners(names: Iterable[str]) -> str:
    """Without the `@` of a handle, with which a spreadsheet would take the cell for a formula."""
    return " ".join(name.removeprefix("@") for name in names)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """A cell that begins like a formula gets an apostrophe, so that no spreadsheet runs it."""
    out = io.StringIO()
    texts = ([printable(str(cell)) for cell in row] for row in rows)
    cells = (["'" * bool(_FORMULA.match(text)) + text for text in row] for row in texts)
    csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(cells)
    return out.getvalue().removesuffix("\n")
