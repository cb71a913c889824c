"""Whether the records of one version of a schema object can be read under another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace as replaced
from datetime import date
from typing import Any, cast

from msgspec import UNSET
from msgspec.structs import replace

from downwind.contracts import deprecation, lower
from downwind.contracts.evolution import storage
from downwind.contracts.evolution.terms import directions
from downwind.contracts.model import Cover, Property, SchemaObject, version_key
from downwind.model.assets import within
from downwind.model.findings import WAIVE, Finding
from downwind.schemas import compat
from downwind.schemas.result import Problem, SchemaError

_ANNOTATIONS = ("description", "title", "deprecated")


def shape(cover: Cover) -> object:
    """All that `compare_structure` can tell apart."""
    return _bare(lower.json_schema(cover.object)), {
        path: (one.physical_type, one.options) for path, one in cover.object.fields.items()
    }


def _bare(schema: Any) -> Any:
    bare = {key: value for key, value in schema.items() if key not in _ANNOTATIONS}
    for key in ("items", "additionalProperties"):
        if isinstance(bare.get(key), dict):
            bare[key] = _bare(bare[key])
    return bare | {"properties": {name: _bare(one) for name, one in schema.get("properties", {}).items()}}


def compare_structure(
    old: Cover, new: Cover, earlier: Sequence[Cover], mode: str, today: date, *, inclusion: bool = False
) -> Iterator[Finding]:
    """`earlier` are the versions before `old`, newest first. What `old` already broke with them is not new."""
    # A deprecated field that goes is judged by its dates, and not by the mode.
    told = {path for path in deprecation.announced(old.object) if path and path not in new.object.fields}
    told |= {path for path in old.object.fields if deprecation.is_finished(old, path, today)}
    seen = [shape(new)]
    for version in (old, *(earlier if mode.endswith("_TRANSITIVE") else ())):
        if shape(version) in seen:
            continue
        seen.append(shape(version))
        problems = [one for one in _problems(version, new, mode, inclusion) if not _is_inherited(version, new, one)]
        if problems and version is not old:
            known = {(one.path, one.direction) for one in _problems(version, old, mode, inclusion)}
            problems = [one for one in problems if (one.path, one.direction) not in known]
        for problem in problems:
            if not any(path == problem.path or (path and within(problem.path, path)) for path in told):
                told.add(problem.path)
                yield _finding(version, new, problem, mode, is_base=version is old)


def _problems(old: Cover, new: Cover, mode: str, inclusion: bool) -> list[Problem]:
    if not directions(mode):
        return []

    def compared(then: SchemaObject, now: SchemaObject) -> tuple[Problem, ...]:
        first = compat.json_schema(lower.json_schema(then, closed=inclusion and old.contract.closed))
        second = compat.json_schema(lower.json_schema(now, closed=inclusion and new.contract.closed))
        return compat.compare(first, second, cast(compat.Mode, mode), inclusion=inclusion).problems

    try:
        found = compared(old.object, new.object)
        stored = list(storage.differences(old.object, new.object, directions(mode)))
        proofs = compared(storage.limited(old.object), storage.limited(new.object)) if stored else ()
    except SchemaError as error:
        return [Problem("undecided", "", str(error))]
    examples = {(one.path, one.direction): one.example for one in proofs if one.kind == "incompatible"}
    # Changes of meaning are judged on the contract itself, which says more than its JSON Schema.
    problems = [one for one in found if one.blocks and one.kind != "meaning" and not _has_default(old, new, one)]
    return problems + [replaced(one, example=examples.get((one.path, one.direction), UNSET)) for one in stored]


def _has_default(old: Cover, new: Cover, problem: Problem) -> bool:
    """A reader puts a property's `default` in the place of one that the writer does not have."""
    writer, reader = (old, new) if problem.direction == "backward" else (new, old)
    wanted = reader.object.fields.get(problem.path)
    return wanted is not None and "default" in wanted.custom and problem.path not in writer.object.fields


def _is_inherited(old: Cover, new: Cover, problem: Problem) -> bool:
    """The successor of a required property may be required too: old data has its value under the old name."""
    wanted, sent = new.object.fields.get(problem.path), old.object.fields.get(problem.path)
    if wanted is None or problem.direction != "backward":
        return False
    for cover in (old, new):
        for path in deprecation.announced(cover.object):
            earlier = old.object.fields.get(path)
            if earlier and not earlier.nullable and cover.object.heir(path) == problem.path:
                return all(_values(one) == _values(wanted) for one in (earlier, sent or earlier))
    return False


def _values(one: Property) -> object:
    return _bare(lower.members((replace(one, name="value", physical_name="", required=True),), False))


def _finding(old: Cover, new: Cover, problem: Problem, mode: str, *, is_base: bool) -> Finding:
    path, version = problem.path, old.contract.version
    then, now = old.object.fields.get(path), new.object.fields.get(path)
    which = f"version {version}"
    if not is_base and version_key(version) == version_key(new.contract.version):
        which = f"an earlier state of version {version}"
    if problem.kind == "undecided":
        message = f"it cannot be decided whether {new.label(path)} is compatible with {which}: {problem.reason}"
        advice = f"Make the change in smaller steps, or check it yourself and record that with {WAIVE}."
        return new.finding("compatibility-undecided", "error", path, message, advice)
    breaks = f"readers of {which}" if problem.direction == "forward" else f"reading data of {which}"
    what, why, keys = "changes", f": {problem.reason}", _changed_keys(then, now)
    advice = "Add a field of the new kind beside this one, and retire this one with `downwind deprecate`."
    if then and not now:
        what, why = ("is removed" if is_base else "is gone"), ", who count on it"
        advice = f"Keep it, and give notice with `downwind deprecate {new.object.asset_name}.{path}`."
    elif now and not then:
        what, why = "is required", ", which lacks it"
        advice = "Make it optional, or give it a `default` among its custom properties."
    elif then and now and then.nullable != now.nullable and lower.kind_of(then) == lower.kind_of(now):
        what, keys = "is now optional" if now.nullable else "is now required", ["required"]
        advice = "Leave `required` as it was, or add a new field that is as you need it."
    message = f"{new.label(path)} {what}, which breaks {breaks}{why} ({mode})"
    return replace(new.finding("schema-incompatible", "error", path, message, advice, *keys), example=problem.example)


def _changed_keys(then: Property | None, now: Property | None) -> list[str]:
    names = {"logical_type": "logicalType", "physical_type": "physicalType", "options": "logicalTypeOptions"}
    names |= {"enum": "enum", "items": "items", "quality": "quality"}
    return [key for name, key in names.items() if then and now and getattr(then, name) != getattr(now, name)]


def reused_names(old: Cover, new: Cover, earlier: Sequence[Cover], mode: str) -> Iterator[Finding]:
    reserved = {name.lower() for one in (old, new) for name in one.contract.reserved}
    advice = "Old data and old readers still know it by its old meaning. Choose another name."
    for path in new.object.fields:
        parent = path.rpartition(".")[0]
        if path in old.object.fields or (parent and parent not in old.object.fields):
            continue
        last = next((one for one in earlier if path in one.object.fields), None)
        if reserved & {path.lower(), f"{new.object.name}.{path}".lower()}:
            yield new.finding("name-reused", "error", path, f"{new.label(path)} is a reserved name", advice)
        elif last:
            # A mode that is not transitive lets go of old versions, but a deprecation is a promise of its own.
            binds = mode.endswith("_TRANSITIVE") or last.object.fields[path].deprecated
            message = f"{new.label(path)} was removed after version {last.contract.version}, and is used again"
            yield new.finding("name-reused", "error" if binds else "warning", path, message, advice)
        elif holder := _number_holder(new, path, (old, *earlier)):
            message = f"{new.label(path)} takes the Protobuf number that `{holder}` had"
            yield new.finding(
                "name-reused", "error", path, message, "Choose a number that was never used.", "protobufNumber"
            )


def _number_holder(new: Cover, path: str, versions: Sequence[Cover]) -> str | None:
    """The sibling that had this property's `protobufNumber` before it."""
    number, parent = new.object.fields[path].custom.get("protobufNumber"), path.rpartition(".")[0]
    siblings = (
        (other, one)
        for cover in versions
        for other, one in cover.object.fields.items()
        if other.rpartition(".")[0] == parent
    )
    return next((other for other, one in siblings if number and one.custom.get("protobufNumber") == number), None)
