"""Compares versions of a schema under a compatibility mode."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from downwind.schemas.result import Direction, Problem, Result, nearest
from downwind.schemas.schema import TITLES, Schema

__all__ = ["MODES", "Mode", "Problem", "Result", "Schema", "compare", "compare_history", "json_schema", "mode_named"]

Mode = Literal["NONE", "BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE"]
MODES: tuple[Mode, ...] = get_args(Mode)
_DIRECTIONS: dict[str, tuple[Direction, ...]] = {
    "NONE": (),
    "BACKWARD": ("backward",),
    "FORWARD": ("forward",),
    "FULL": ("backward", "forward"),
}


def mode_named(word: str) -> Mode:
    """In any case, and with hyphens or underscores. Raises ValueError."""
    name = word.upper().replace("-", "_")
    for mode in MODES:
        if mode == name:
            return mode
    raise ValueError(f"there is no mode `{word}`{nearest(name, MODES) or '; the modes are ' + ', '.join(MODES)}")


def json_schema(document: Any, references: Mapping[str, Any] | None = None) -> Schema:
    """A parsed JSON Schema. `references` holds the documents that its `$ref`s name; nothing is ever fetched."""
    from downwind.schemas.json_schema.document import JsonSchema

    return JsonSchema(document, references or {})


def compare(old: Schema, new: Schema, mode: Mode = "FULL", *, inclusion: bool = False) -> Result:
    """`inclusion` asks that the reader's JSON Schema accept every value that the writer's accepts, as written."""
    return compare_history([("", old)], new, mode, inclusion=inclusion)


def compare_history(
    history: Sequence[tuple[str, Schema]], new: Schema, mode: Mode, *, inclusion: bool = False
) -> Result:
    """`history` holds named versions, oldest first. A problem is told once, for the latest version that has it."""
    found: dict[tuple[object, ...], Problem] = {}
    for version, old in reversed(history if mode.endswith("_TRANSITIVE") else history[-1:]):
        for problem in _problems(old, new, mode, inclusion):
            key = (problem.kind, problem.path, problem.blocks, problem.kind == "meaning" or problem.direction)
            found.setdefault(key, replace(problem, version=version))
    return Result(tuple(found.values()))


def _problems(old: Schema, new: Schema, mode: Mode, inclusion: bool) -> Iterator[Problem]:
    directions = _DIRECTIONS[mode.removesuffix("_TRANSITIVE")]
    if directions and old.format != new.format:
        yield Problem(
            "undecided", "", f"it changes from {TITLES[old.format]} to {TITLES[new.format]}", direction=directions[0]
        )
        return
    broken = set()
    for direction in directions:
        writer, reader = (old, new) if direction == "backward" else (new, old)
        try:
            problems = reader.reads(writer, inclusion)
        except RecursionError:
            problems = [Problem("undecided", "", "the schema is nested too deeply, or refers to itself without end")]
        broken |= {problem.path.rpartition(".")[0] for problem in problems if problem.blocks}
        yield from (replace(problem, direction=direction) for problem in problems)
    if directions:
        changes = (
            new.changes_since(old, mode.endswith("_TRANSITIVE")) if not inclusion or new.format != "jsonschema" else []
        )
        # A guess at a rename adds nothing where the fields beside it are known to break.
        changes = [one for one in changes if one.blocks or one.path.rpartition(".")[0] not in broken]
        yield from (replace(problem, direction=directions[0]) for problem in changes)
