"""Moves the readers of a table that was renamed."""

import re
from collections.abc import Collection, Iterator

from downwind.fix.draft import Round
from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers import sql
from downwind.fix.readers.code import Code
from downwind.fix.readers.history import refuse_history
from downwind.fix.readers.settings import scalars
from downwind.fix.spelling import sql_name
from downwind.gate.losses import Loss
from downwind.model.place import Place
from downwind.model.text import Lines


def move_to_table(edits: Round, loss: Loss, broken: Collection[Place]) -> None:
    (was, _, old), (now, _, new) = (name.rpartition(".") for name in loss.names)
    if not new or was != now or sql_name(new) != new:
        raise Unsure(f"`{old}` has no plain new name in its schema")
    for at in filter(edits.is_open, broken):
        with edits.leaving(at):
            refuse_history(edits.draft, at)
            text = edits.draft.text(at)
            row = text.split("\n")[at.line - 1]
            if called := re.search(rf"""source\(\s*["'](\w+)["']\s*,\s*["']{re.escape(old)}["']""", row, re.I):
                _source(edits, at, called[1], old, new)
            elif not edits.add(at, _in_sql(at, text, old, new) or _in_setting(at, text, old, new), [at]):
                raise Unsure("the line does not name the table in SQL")


def _in_sql(at: Place, text: str, old: str, new: str) -> list[Splice]:
    """Where columns are qualified by the table's name, that becomes its alias."""
    is_code = not at.path.lower().endswith((".sql", ".lkml", ".yml", ".yaml"))
    lines, found = Lines(text), []
    for scopes in sql.statements(text, Code(at.path, text).sql() if is_code else sql.masked(text), lambda *_: "maybe"):
        qualifies = any(scopes.name(one) == old.lower() and scopes.key(one + 1) == "." for one in scopes.spots)
        for source in (one for one in scopes.sources if one.parts[-1:] == (old.lower(),) and one.label is not None):
            index = source.at + 2 * (len(source.parts) - 1)
            start, end = scopes.tokens[index].start, scopes.tokens[index].end
            if lines.at(start) == at.line:
                alias = f" as {text[start:end]}" * (qualifies and source.label == index)
                found.append(Splice(start, end, re.sub(re.escape(old), new, text[start:end], flags=re.I) + alias))
    return found


def _in_setting(at: Place, text: str, old: str, new: str) -> list[Splice]:
    """LookML's `sql_table_name`, and Cube's `sql_table`."""
    named = re.compile(rf"""[^\n]*\bsql_table(?:_name)?\s*:\s*[\w."`]*?\b({re.escape(old)})\b(?!["`]?\.)""", re.I)
    return [Splice(*hit.span(1), new)] if (hit := named.match(text, Lines(text).start(at.line))) else []


def _source(edits: Round, at: Place, source: str, old: str, new: str) -> None:
    """A dbt source keeps its name, and is told the table's."""
    paths = edits.draft.tree(at).ending((".yml", ".yaml"))
    for file in (Place(at.repo, path, 1, at.foreign) for path in paths):
        with edits.leaving():
            if "sources:" in (text := edits.draft.text(file)):
                edits.add(file, _identifier(text, source, old, new), [at])


def _identifier(text: str, source: str, old: str, new: str) -> Iterator[Splice]:
    for one in scalars(text):
        is_named = one.keys[:2] == ("sources", "tables") and len(one.keys) == 3 and one.beside("name", 1) == source
        if is_named and one.node.value.lower() == old.lower():
            if one.keys[-1] == "identifier":
                yield Splice(*one.span, new)
            elif one.keys[-1] == "name" and not one.beside("identifier"):
                yield one.followed_by(text, "identifier", new)
