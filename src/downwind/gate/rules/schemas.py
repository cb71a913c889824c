"""Changes to the structure that JSON Schema, Avro and Protobuf files, or contracts, describe."""

import os
from collections.abc import Iterator

from downwind.gate.change import Change, derived
from downwind.gate.rule import Outcome, only, rule
from downwind.gate.rules.contracts import contract_edits
from downwind.link.graph import Graph
from downwind.model.findings import Finding
from downwind.model.place import BlindSpot
from downwind.sources.contracts.schema_files import may_be_schema


@derived
def _schema_files(change: Change) -> list[Finding | BlindSpot]:
    found: list[Finding | BlindSpot] = []
    then, now = map(_schema_units, (change.before, change.after))
    if then and (then != now or any(map(may_be_schema, change.sources.differing))):
        from downwind.gate.schemas.versions import compare_schema_files

        found = compare_schema_files(change)
    if url := os.environ.get("DOWNWIND_REGISTRY", "").strip() or change.config.registry.url:
        from downwind.gate.schemas.registry import ask_registry

        return [*found, *ask_registry(change, url, found)]
    return found


def _schema_units(graph: Graph) -> set[str]:
    """Their keys cover every file that they are made of."""
    return {key for key, unit in graph.unit_keys().items() if next(iter(unit.shapes), "").startswith("schema:")}


@rule()
def schema_incompatible(change: Change) -> Iterator[Outcome]:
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
    return only("schema-incompatible", (*_schema_files(change), *contract_edits(change)))


@rule()
def compatibility_undecided(change: Change) -> Iterator[Outcome]:
    """A schema or a contract changes, and neither a proof of compatibility nor a record that breaks it was found.

    The usual causes are a schema that is no longer valid, a changed reference to something that is not in the
    repository, and a changed pattern with a backreference or a lookbehind. An undecided change never passes.

    ## The way out

    Add the file that is referred to, or make the change in smaller steps. Otherwise check it yourself, and record that
    with `downwind waive`.
    """
    return only("compatibility-undecided", (*_schema_files(change), *contract_edits(change)))


@rule()
def meaning_changed(change: Change) -> Iterator[Outcome]:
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
    return only("meaning-changed", (*_schema_files(change), *contract_edits(change)))
