"""Loads a schema file that is named on the command line, with the files of its repository that it refers to."""

import os
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.repo.files import read_file
from downwind.repo.trust import checkout_of, is_within
from downwind.schemas.documents import load
from downwind.schemas.json_schema.keywords import has_keywords
from downwind.schemas.library import Library
from downwind.schemas.parse import format_of
from downwind.schemas.result import SchemaError
from downwind.schemas.schema import TITLES, Format, Schema
from downwind.schemas.summary import SchemaSummary, summarise

_MOST_FILES = 2000


def load_schema(path: Path, text: str, kind: Format | None = None, *, as_written: bool = False) -> Schema:
    """The files in its places are absolute paths. `as_written` takes any mapping for a JSON Schema."""
    kind = kind or format_of(text, path.name)
    start = Path(os.path.abspath(path))
    texts, summaries = {start.as_posix(): text}, {start.as_posix(): summarise(text, path.name, kind)}
    todo, top = [start], checkout_of(start.resolve())
    for current in todo:
        for other in _near(current, summaries[current.as_posix()]):
            name = Path(os.path.abspath(other)).as_posix()
            is_near = os.path.isfile(name) and (top is None or is_within(Path(name).resolve(), top))
            if is_near and name not in texts and len(texts) < _MOST_FILES:
                texts[name] = read_file(Path(name))
                summaries[name] = summarise(texts[name], name, kind)
                todo.append(Path(name))
    try:
        if kind == "jsonschema" and not as_written and not has_keywords(load(text, path.name)):
            raise SchemaError("it has no keyword of JSON Schema, and is no Avro, Protobuf or ODCS either")
        return Library(summaries, texts.__getitem__, [], list(summaries)).load(start.as_posix())
    except SchemaError as error:
        raise DownwindError(f"{path}:{error.line}: it cannot be read as {TITLES[kind]}: {error}.") from None


def _near(path: Path, found: SchemaSummary) -> list[Path]:
    """Where what it needs may be: at the path given, under a folder above it, or in a file beside it."""
    if found.format == "protobuf":
        options = ([folder / need for folder in path.parents] for need in found.needs)
        return [next((one for one in each if os.path.isfile(one)), path) for each in options]
    named = [path.parent / need for need in found.needs if found.format == "jsonschema"]
    if len(named) == len(found.needs) and all(map(os.path.isfile, named)):
        return named
    return named + sorted(path.parent.glob(f"*{path.suffix}")) + sorted(path.parent.glob(f"*/*{path.suffix}"))
