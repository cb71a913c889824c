"""Turns the problems between two schemas into findings."""

import re

from msgspec import UNSET

from downwind.model.assets import asset_name
from downwind.model.findings import WAIVE, Finding, Level
from downwind.model.place import Place
from downwind.schemas.compat import Mode, mode_named
from downwind.schemas.outline import locate
from downwind.schemas.result import Problem, SchemaError
from downwind.schemas.schema import Schema

DEFAULT_MODE: Mode = "FULL_TRANSITIVE"
_STATED_MODE = re.compile(r"""(?:^|[{,]|//)[ \t]*["']?x-compatibility["']?\s*:\s*["']?([\w-]+)""", re.MULTILINE)
_RULES = {"incompatible": "schema-incompatible", "undecided": "compatibility-undecided", "meaning": "meaning-changed"}
_WAYS_OUT = {
    "jsonschema": "Leave it as it was, and add an optional property beside it.",
    "avro": "Leave it as it was, and add a field with a `default` beside it.",
    "protobuf": "Leave it as it was, and add an optional field with a new number beside it.",
}


def states_mode(text: str) -> bool:
    return _STATED_MODE.search(text) is not None


def stated_mode(text: str) -> Mode:
    """The mode that a file states for itself, as a key or in a comment."""
    found = _STATED_MODE.search(text)
    if found is None:
        return DEFAULT_MODE
    try:
        return mode_named(found[1])
    except ValueError as error:
        raise SchemaError(str(error), text.count("\n", 0, found.end()) + 1) from None


def finding(problem: Problem, mode: Mode, asset: str, new: Schema, repo: str) -> Finding:
    """Placed at the field, or for one that is gone at what held it."""
    node, _ = locate(new.outline(), problem.path)
    subject = f"`{asset_name(asset)}.{problem.path}`" if problem.path else f"`{asset_name(asset)}`"
    which = f"the schema of {problem.version}" if problem.version else "the old schema"
    if problem.kind == "incompatible" and problem.blocks:
        breaks = f"readers on {which}" if problem.direction == "forward" else f"reading data written with {which}"
        message = f"{subject} breaks {breaks}: {problem.reason}"
        advice = f"{_way_out(problem, new)} The mode is {mode}."
    elif problem.kind == "incompatible":
        message = f"{subject}: {problem.reason}"
        advice = problem.way_out or "Update such readers first. All others are unaffected."
    elif problem.kind == "undecided":
        message = f"it cannot be decided whether {subject} is compatible with {which}: {problem.reason}"
        advice = f"Make the change in smaller steps, or check it yourself and record that with {WAIVE}."
    else:
        since = f" since {problem.version}" if problem.version else ""
        message = f"{subject} {'changes' if problem.blocks else 'may change'} its meaning{since}: {problem.reason}"
        advice = problem.way_out or _WAYS_OUT[new.format]
    level: Level = "error" if problem.blocks else "warning"
    at = Place(repo, node.file, node.line)
    record = problem.example if problem.kind == "incompatible" else UNSET
    return Finding(_RULES[problem.kind], level, message, advice, asset, at, problem.path or None, example=record)


def _way_out(problem: Problem, new: Schema) -> str:
    if not problem.lacking:
        return _WAYS_OUT[new.format]
    if problem.direction == "forward":
        return "Keep sending it until no reader needs it."
    return "Give it a `default`." if new.format == "avro" else "Make it optional."
