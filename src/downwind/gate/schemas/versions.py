"""Compares the schema files that a change touches with the base, and with the versions before it."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.gate.rule import affected
from downwind.model.assets import Ref, asset_name
from downwind.model.findings import Affected, Finding
from downwind.model.place import BlindSpot, Place
from downwind.repo.history import earlier_texts
from downwind.repo.layout import Layout
from downwind.schemas.compat import Mode, compare, compare_history
from downwind.schemas.findings import DEFAULT_MODE, finding, stated_mode, states_mode
from downwind.schemas.library import Library
from downwind.schemas.outline import locate
from downwind.schemas.parse import parse_schema
from downwind.schemas.result import Problem, SchemaError, inside
from downwind.schemas.schema import Schema
from downwind.sources.contracts.schema_files import schema_library
from downwind.sql.replay.migrations import migration_step

_History = list[tuple[str, Schema]]
_CUT_SHORT = "its history is cut short, so only its latest versions were compared with this one"


@dataclass(frozen=True, slots=True)
class _Subject:
    path: str
    name: str
    id: str
    schema: Schema


def compare_schema_files(change: Change) -> list[Finding | BlindSpot]:
    base, head = (
        schema_library(tree, Layout(tree, change.config, change.repo), change.after.memo)
        for tree in (change.sources.base, change.sources.head)
    )
    touched = dict.fromkeys(path for one in (base, head) for path in one.own if _is_touched(change, one, path))
    unreadable: dict[str, SchemaError] = {}
    then = _subjects(base, [path for path in base.own if path in touched], {})
    # A file stays a schema when the change takes away what showed it to be one.
    now = _subjects(head, [path for path in touched if path in head.summaries], unreadable)
    found: list[Finding] = []
    spots: list[BlindSpot] = []
    for old, new in _paired(then, now):
        mode = _mode(base, old.path)
        if mode == "NONE":
            continue
        if new:
            history, whole = _history(change, base, old) if mode.endswith("_TRANSITIVE") else ([], True)
            found += _compared(change, base, old, new, mode, history)
            spots += [] if whole else [BlindSpot(Place(change.repo, old.path, 1), _CUT_SHORT)]
        else:
            found.append(_gone(change, old, unreadable.get(old.path)))
    return [*_one_for_each_cause(change, found), *spots]


def _is_touched(change: Change, library: Library, path: str) -> bool:
    return any(map(change.sources.changed, (path, *library.needed_by(path))))


def _mode(library: Library, path: str) -> Mode:
    with suppress(SchemaError):
        return stated_mode(library.text(path))
    return DEFAULT_MODE


def _subjects(library: Library, paths: list[str], unreadable: dict[str, SchemaError]) -> list[_Subject]:
    found = []
    for path in paths:
        try:
            subjects = library.load(path).subjects()
        except SchemaError as error:
            unreadable[path] = error
            continue
        found += [_Subject(path, name, library.asset_id(path, name), one) for name, one in subjects.items()]
    return found


def _paired(then: list[_Subject], now: list[_Subject]) -> list[tuple[_Subject, _Subject | None]]:
    """By file and name, and then through a move or a rename."""
    keys = (
        lambda one: (one.path, one.name),
        lambda one: (one.path.rpartition("/")[2], one.name),
        lambda one: one.name,
        lambda one: (one.path, one.name.rpartition(".")[2]),
    )
    pairs: list[tuple[_Subject, _Subject | None]] = []
    for key in keys:
        free = {key(one): one for one in now}
        matched = [(one, free.pop(key(one), None)) for one in then]
        pairs += [pair for pair in matched if pair[1]]
        taken = {id(new) for _, new in matched}
        then, now = [old for old, new in matched if new is None], [one for one in now if id(one) not in taken]
    for old in then:
        new = max(now, key=lambda one: _likeness(old, one), default=None)
        new = new if new and _likeness(old, new) > 0.5 else None
        pairs.append((old, new))
        now = [one for one in now if one is not new]
    return pairs


def _likeness(old: _Subject, new: _Subject) -> float:
    """A file of Avro or JSON Schema is one kind of record, whatever it is called. A .proto file is many."""
    if old.schema.format != new.schema.format:
        return 0
    before, after = ({child.name for child in one.schema.outline().children()} for one in (old, new))
    same_file = old.path == new.path and old.schema.format != "protobuf"
    return same_file + len(before & after) / max(len(before), len(after), 1)


def _compared(
    change: Change, base: Library, old: _Subject, new: _Subject, mode: Mode, history: _History
) -> Iterator[Finding]:
    problems = list(compare(old.schema, new.schema, mode).problems)
    told = {one.path for one in problems if one.blocks}
    renames = {one.path: one.was[0] for one in problems if one.was}
    if not states_mode(base.text(old.path)):
        problems = _on_the_wire(change, problems)
    for version in reversed(history):
        later = [
            one for one in compare_history([version], new.schema, mode).problems if one.blocks and one.path not in told
        ]
        # What the base already broke with its own past is not this change's doing.
        earlier = [one for one in compare_history([version], old.schema, mode).problems if one.blocks] if later else []
        known = {(one.kind, one.path, one.direction) for one in earlier}
        for problem in later:
            path = _as_at_base(problem.path, renames)
            # A number that the base had under this name was not given it by this change.
            is_old_name = problem.was and locate(old.schema.outline(), path)[1]
            if not is_old_name and (problem.kind, path, problem.direction) not in known:
                problems.append(problem)
        told |= {one.path for one in later}
    for problem in problems:
        one = finding(problem, mode, new.id, new.schema, change.repo)
        was, there = locate(old.schema.outline(), problem.path)
        before, at = Place(change.repo, was.file, was.line), one.at
        if there and not locate(new.schema.outline(), problem.path)[1]:
            at = change.sources.follow(before)[0] if before.path in change.sources.head else at
            shown = change.sources.then(before), ""
        else:
            at = _nearby_edit(change, at)
            code = change.sources.now(at)
            shown = change.sources.replaced_by(at) if change.sources.is_new(at) else code, code
        yield replace(one, at=at, was=shown[0], code=shown[1], downstream=affected(change, [Ref(new.id, problem.path)]))


def _nearby_edit(change: Change, at: Place) -> Place:
    """A field's type and limits are on the lines just after its name, indented further or as far as an Avro `name`."""
    edit, lines = change.sources.first_edit(at), change.sources.head.lines(at.path)
    indents = [len(line) - len(line.lstrip()) for line in lines[at.line - 1 : edit.line]]
    own = '"name"' in change.sources.now(at)[:6]
    return edit if all(indent + own > indents[0] for indent in indents[1:]) and len(indents) < 12 else at


def _as_at_base(path: str, renames: dict[str, str]) -> str:
    steps = path.split(".")
    return ".".join(renames.get(".".join(steps[: at + 1]), step) for at, step in enumerate(steps))


def _on_the_wire(change: Change, problems: list[Problem]) -> list[Problem]:
    """Where nothing was promised, a name is not on the wire. Nor is a field whose stored values are rewritten."""
    harmless = set()
    for one in (one for one in problems if one.was):
        paths = {one.path, inside(one.path.rpartition(".")[0], one.was[0])}
        if any(other.path in paths and not other.was for other in problems) and _is_migrated(change, one.was):
            harmless |= paths
    advice = (
        "A migration in this change rewrites the stored values. Check that nothing else stores or sends the old ones."
    )
    return [
        dataclasses.replace(one, blocks=False, way_out=advice if one.path in harmless else one.way_out)
        if one.was or one.path in harmless
        else one
        for one in problems
    ]


def _is_migrated(change: Change, names: tuple[str, ...]) -> bool:
    """Whether a migration of this change names a key inside a string, as one does that rewrites stored JSON."""
    base, head = change.sources.base, change.sources.head
    added = (path for path in head.ending((".sql",)) if path not in base and migration_step(path))
    strings = (text for path in added for line in head.lines(path) for text in line.partition("--")[0].split("'")[1::2])
    return any(word in names for text in strings for word in re.findall(r"\w+", text))


def _history(change: Change, base: Library, old: _Subject) -> tuple[_History, bool]:
    """Its versions before the base's, oldest first, and whether those are all of them."""
    paths = (old.path, *base.needed_by(old.path))
    versions, whole = earlier_texts(change.sources.base.root, change.base, paths)
    history = []
    for commit, texts in reversed(versions):
        with suppress(SchemaError, KeyError):
            references = {path: text for path, text in texts.items() if path != old.path}
            subjects = parse_schema(texts[old.path], old.schema.format, references, old.path).subjects()
            history.append((f"commit {commit[:7]}", subjects[old.name]))
    return history, whole


def _gone(change: Change, old: _Subject, error: SchemaError | None) -> Finding:
    at, name = Place(change.repo, old.path, old.schema.outline().line), f"`{asset_name(old.id)}`"
    if error:
        at = at.on(error.line)
        message, advice = f"{name} can no longer be read: {error}", "Correct the file, or add what it refers to."
        code = change.sources.now(at)
        return Finding("compatibility-undecided", "error", message, advice, old.id, at, was=code, code=code)
    message = f"{name} is removed, so whatever still sends or reads it is no longer checked"
    advice, was = "Make sure that nothing uses it, and that no stored data needs it.", change.sources.then(at)
    return Finding("schema-incompatible", "warning", message, advice, old.id, change.sources.follow(at)[0], was=was)


def _one_for_each_cause(change: Change, found: list[Finding]) -> list[Finding]:
    """A change to a shared type shows in every record that holds it. The nearest names the cause."""
    causes: dict[tuple[object, ...], Finding] = {}

    def distance(one: Finding) -> tuple[bool, int]:
        asset = change.after.asset(one.asset)
        return asset is None or asset.at.path != one.at.path, (one.field or "").count(".")

    for one in sorted(found, key=distance):
        is_unreadable = one.rule == "compatibility-undecided" and not one.field
        leaf = "" if is_unreadable else one.field.rpartition(".")[2] if one.field else one.asset
        first = causes.setdefault(key := (one.rule, one.level, one.at, leaf), one)
        if one.asset != first.asset and (asset := change.after.asset(one.asset)):
            more = (Affected.of(asset), *one.downstream)
            causes[key] = replace(first, downstream=tuple(dict.fromkeys((*first.downstream, *more))))
    return list(causes.values())
