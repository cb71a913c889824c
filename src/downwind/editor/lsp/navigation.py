"""Hover, code lenses, definition and references."""

import re
from collections.abc import Iterator

from lsprotocol import types

from downwind.editor.about import About, about, made_at
from downwind.editor.lsp.cursor import File
from downwind.editor.lsp.places import Places
from downwind.model.assets import Ref, asset_name
from downwind.model.text import plural, some_of
from downwind.report import summary
from downwind.report.markdown import code, escape, prose
from downwind.report.walks import name_of

#: The editor's own command that a lens runs, with the URI and the position of its field.
REFERENCES = "downwind.references"
_MOST_ENDS = 8


def under_cursor(places: Places, path: str, position: types.Position) -> tuple[File, list[Ref], types.Range] | None:
    at = places.at(path, position.line + 1)
    word = places.word(at, position.character)
    if word and (refs := (file := File(places, path)).meant(at.line, word)):
        return file, refs, places.between(at, *word.span())
    return None


def hover(places: Places, path: str, position: types.Position) -> types.Hover | None:
    if not (found := under_cursor(places, path, position)):
        return None
    file, refs, word = found
    parts = ("\n\n".join(_paragraphs(about(places.workspace, file.estate, ref))) for ref in refs)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(parts)), word)


def _paragraphs(field: About) -> Iterator[str]:
    yield f"**{code(name_of(field.ref))}** {code(field.type)}".strip()
    if field.meaning:
        yield escape(re.sub(r"\s+", " ", field.meaning))
    if field.deprecation:
        yield f"**{prose(field.deprecation)}**"
    facts = {
        "Owner": ", ".join(map(code, field.owners)),
        "Class": code(field.classification),
        "Feeds": some_of((f"{escape(summary.noun(one))} {code(one.title)}" for one in field.feeds), _MOST_ENDS),
    }
    if lines := [f"- {title}: {text}" for title, text in facts.items() if text]:
        yield "\n".join(lines)


def lenses(places: Places, path: str) -> list[types.CodeLens]:
    """One above each field that the file makes and that something reads."""
    file, found = File(places, path), []
    made: dict[tuple[int, str], list[Ref]] = {}
    for one in (one for one in file.mentions if one.makes and one.ref.field):
        made.setdefault((one.line, one.name), []).append(one.ref)
    for (line, name), refs in sorted(made.items()):
        at = file.at.on(line)
        words = places.spellings(at, name)
        readers = [one for ref in refs if words for one in file.readers(ref) if one.at != at]
        if not readers:
            continue
        teams = {frozenset(one.owners) for one in readers if one.owners}  # people who own a file together are one team
        title = f"read by {plural(len({one.at for one in readers}), 'line')}"
        title += f", {plural(len(teams), 'team')}" * bool(teams)
        word = places.between(at, *next((one for one in words if refs[0] in file.meant(line, one)), words[0]).span())
        start = {"line": word.start.line, "character": word.start.character}
        found.append(types.CodeLens(word, types.Command(title, REFERENCES, arguments=[places.uri(at), start])))
    return found


def definition(places: Places, path: str, position: types.Position) -> list[types.Location] | None:
    if not (found := under_cursor(places, path, position)):
        return None
    file, (ref, *_), _ = found
    return places.locations(made_at(file.graph, ref), _last(ref))


def references(places: Places, path: str, position: types.Position, declared: bool) -> list[types.Location] | None:
    if not (found := under_cursor(places, path, position)):
        return None
    file, refs, _ = found
    made = dict.fromkeys(at for ref in refs for at in made_at(file.graph, ref))
    used = {one.at for ref in refs for one in file.uses(ref)}
    return places.locations([*(made if declared else ()), *sorted(used - set(made))], _last(refs[0]))


def _last(ref: Ref) -> str:
    return ref.leaf or asset_name(ref.asset).rpartition(".")[2]
