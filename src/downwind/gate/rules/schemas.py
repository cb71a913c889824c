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
    """A schema or contract changes so that one version can write a record that another cannot read.

    The finding includes such a record. Under BACKWARD, the new version must be able to read old data. Under FORWARD,
    the old version must be able to read new data. FULL requires both, and `_TRANSITIVE` extends that to every earlier
    version in git. Downwind uses the mode from before your change: a contract's `compatibility`, a schema file's
    `x-compatibility`, or else FULL_TRANSITIVE.

    If the config has `[registry]`, a changed schema file that the registry would refuse is also an error.

    Deleting a schema is only a warning, and so is adding an optional property to a closed JSON Schema.

    ## How to fix it

    Leave the field as it was, and add an optional one beside it. If you know that writers and readers will be upgraded
    in a safe order, choose a weaker mode in a separate pull request, or record an exception with `downwind waive`.
    """
    return only("schema-incompatible", (*_schema_files(change), *contract_edits(change)))


@rule()
def compatibility_undecided(change: Change) -> Iterator[Outcome]:
    """A schema or contract changed, and Downwind cannot tell whether the change is compatible.

    It found neither a proof of compatibility nor a record that breaks. Usually the schema is no longer valid, a changed
    reference points outside the repository, or a changed pattern has a backreference or a lookbehind. An undecided
    change always fails.

    ## How to fix it

    Add the file that the schema refers to, or make the change in smaller steps. Otherwise check it yourself, and record
    that with `downwind waive`.
    """
    return only("compatibility-undecided", (*_schema_files(change), *contract_edits(change)))


@rule()
def meaning_changed(change: Change) -> Iterator[Outcome]:
    """Data can still be decoded after a change, but it means something else.

    **In Avro,** the logical type changes, as from milliseconds to microseconds, or a decimal's precision or scale does.

    **In Protobuf,** a field or enum value moves to another number, a default changes, or a number is reused. Renaming a
    field while keeping its number and type is a warning, unless the file states a transitive mode. It passes if
    `json_name` keeps the old name.

    **In Avro or JSON Schema,** an optional field appears exactly where another was removed. That is a warning, because
    if it is a rename, the value is lost.

    **In a contract,** a unit, currency, time zone, granularity, primary key or description changes. If you only
    reworded a description, bump the patch number of `version`. The check then passes, and shows both texts. A new
    meaning needs a new name, or a major version and a waiver.

    ## How to fix it

    Put the new meaning in a new field, and deprecate the old one.
    """
    return only("meaning-changed", (*_schema_files(change), *contract_edits(change)))
