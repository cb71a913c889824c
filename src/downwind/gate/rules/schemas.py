"""Changes to JSON Schema, Avro and Protobuf files."""

import os
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from downwind.gate.change import Change
from downwind.gate.rule import rule
from downwind.model.findings import Finding

# One comparison serves all three rules.
_compared: WeakKeyDictionary[Change, list[Finding]] = WeakKeyDictionary()


def _findings(change: Change, rule_id: str) -> Iterator[Finding]:
    if change not in _compared:
        _compared[change] = []
        if any(asset.startswith("schema:") for unit in change.before.summaries for asset in unit.shapes):
            from downwind.gate.schema_changes import compare_schema_files

            _compared[change] = compare_schema_files(change)
        if url := os.environ.get("DOWNWIND_REGISTRY", "").strip() or change.config.registry.url:
            from downwind.gate.registry import ask_registry

            _compared[change] += ask_registry(change, url, _compared[change])
    return (finding for finding in _compared[change] if finding.rule == rule_id)


@rule
def schema_incompatible(change: Change) -> Iterator[Finding]:
    """A schema or a contract changes so that one version cannot read a record that another may write.

    The finding holds such a record. BACKWARD asks that the new version read old data, FORWARD that old versions read
    new data, and FULL both. With `_TRANSITIVE`, that holds for every earlier version on the base's history. The mode
    is the one at the base: a contract's `compatibility`, a schema file's `x-compatibility`, or else FULL_TRANSITIVE.

    With `[registry]` in the config, a changed schema file that the registry would refuse is an error too.

    It is only a warning when a schema is deleted, or when a new optional property meets a closed JSON Schema.

    ## The way out

    Leave the field as it was, and add an optional one beside it. If writers and readers are known to move in a safe
    order, state a weaker mode in a pull request of its own, or record an exception with `downwind waive`.
    """
    return _findings(change, "schema-incompatible")


@rule
def compatibility_undecided(change: Change) -> Iterator[Finding]:
    """A schema or a contract changes, and neither a proof of compatibility nor a record that breaks it was found.

    The usual causes are a schema that is no longer valid, a changed reference to something that is not in the
    repository, and a changed pattern with a backreference or a lookbehind. An undecided change never passes.

    ## The way out

    Add the file that is referred to, or make the change in smaller steps. Otherwise check it yourself, and record that
    with `downwind waive`.
    """
    return _findings(change, "compatibility-undecided")


@rule
def meaning_changed(change: Change) -> Iterator[Finding]:
    """Data still decodes after a change, but says something else.

    In Avro, it is another logical type, such as milliseconds to microseconds, or a decimal's precision or scale. In
    Protobuf, it is a field or an enum value that moves to another number, another default, or a number that is used
    again. A Protobuf field that keeps its number and type under a new name is a warning, unless its file states a
    transitive mode, and passes if `json_name` keeps the old name. An optional
    Avro or JSON field that comes just where another went is a warning, since a rename there loses its value.

    In a contract, it is a changed unit, currency, time zone, grain or primary key, or a changed description. A patch
    bump of `version` says that a description is only reworded, and passes with both texts shown. A new meaning needs a
    new name, or a major version and a waiver.

    ## The way out

    Give the new meaning a new field, and retire the old one.
    """
    return _findings(change, "meaning-changed")
