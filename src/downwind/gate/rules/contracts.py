"""What contracts promise. The code that reads contracts is only loaded in a repository that has some."""

from collections.abc import Iterator

from downwind.gate.change import Change
from downwind.gate.rule import Outcome, only, rule


def contract_edits(change: Change) -> list[Outcome]:
    if not change.has_contracts:
        return []
    from downwind.gate.contracts.edits import compare_edits

    return compare_edits(change)


def _exposure(change: Change) -> list[Outcome]:
    if not change.has_contracts:
        return []
    from downwind.gate.contracts.exposure import new_exposure

    return new_exposure(change)


@rule(cause="violation")
def contract_violated(change: Change) -> Iterator[Outcome]:
    """The producer's code does not write what a contract promises.

    - A promised field is missing, has another type, or can be null although it is required.
    - The contract is `closed`, and the asset has a field that it does not declare.
    - The asset is no longer produced at all.

    Each writer is checked separately. The producer is checked against a consumer's own contract in the same way.

    Only violations that your change causes fail the check, and `downwind lint` lists the others. A text column that has
    only become longer than the contract says, as from `varchar(32)` to `varchar(64)`, is a warning.

    ## How to fix it

    Write the field as promised. To retire it, run `downwind deprecate NAME --replaced-by NEW`, and write both fields
    until the removal date. If you edit the contract to match, that edit must itself be compatible with the contract's
    earlier versions.
    """
    if change.has_contracts:
        from downwind.gate.contracts.producers import judge_consumers, judge_producers

        yield from only("contract-violated", judge_producers(change))
        yield from judge_consumers(change)


@rule()
def contract_removed(change: Change) -> Iterator[Outcome]:
    """An asset loses its contract, because the file or schema object is deleted, retired or pointed at another asset.

    That ends every promise at once, so it needs the same notice as removing a field. Moving the file or changing its
    `id` is fine.

    ## How to fix it

    Run `downwind deprecate NAME` on the asset. Remove the contract once the date has come and no reader is left.
    """
    return only("contract-removed", contract_edits(change))


@rule()
def promise_weakened(change: Change) -> Iterator[Outcome]:
    """A contract promises less than before, in something other than its structure.

    - An SLA is relaxed, removed, or measured on something else. Units are converted, so `24 h` equals `1 d`.
    - A quality rule is relaxed, removed or given a lower severity, or a field is no longer `unique`.
    - A classification is lowered or removed.
    - A relationship is removed while its columns stay.
    - A server is moved or removed, unless it is for development or testing, or a role loses access. These are warnings.
    - The business owner, the technical owner or the on-call channel is removed. Replacing a person is fine.
    - A field is removed from the contract while a declared consumer needs it. If only code reads it, this is a warning.

    ## How to fix it

    Restore the promise. If the readers agree to less, record that with `downwind waive promise-weakened NAME`.
    """
    return only("promise-weakened", contract_edits(change))


@rule()
def policy_weakened(change: Change) -> Iterator[Outcome]:
    """A contract's policy is loosened: its compatibility mode, enforcement, notice period, tier, regions or consumers.

    The change that loosens a policy is still judged by the old one. This warning shows the reviewer what later changes
    will be allowed to do.

    ## How to fix it

    Loosen a policy in a separate pull request, and ask the readers' owners to review it.
    """
    return only("policy-weakened", contract_edits(change))


@rule()
def deprecation_invalid(change: Change) -> Iterator[Outcome]:
    """A deprecation is backdated, gives less notice than `noticeDays`, or has its removal date moved earlier.

    To leave time for review, `deprecatedOn` may be the date of a commit on the branch, up to a week ago. A deprecation
    with no dates is a warning, because the field could never be removed.

    ## How to fix it

    Run `downwind deprecate`, which writes the dates. You can postpone `removeAfter`, but not bring it forward.
    """
    return only("deprecation-invalid", contract_edits(change))


@rule()
def deprecation_unfinished(change: Change) -> Iterator[Outcome]:
    """A deprecated field or asset is removed too early.

    The removal passes, in every compatibility mode, once all of these are true:

    1. The deprecation has been merged.
    2. `noticeDays` have passed since `deprecatedOn`.
    3. The `removeAfter` date has come.
    4. No reader is left in code, under `consumers`, or in a consumer's contract.

    ## How to fix it

    Wait for the date, and move the readers that the finding lists. `downwind impact NAME` shows them at any time.
    """
    return only("deprecation-unfinished", contract_edits(change))


@rule()
def deprecated_read(change: Change) -> Iterator[Outcome]:
    """A change adds a reader of a deprecated field or asset.

    This is a warning, because the read works today but will delay the removal. Reading the new name and falling back on
    the old one, as with `coalesce` over two JSON keys, is not reported.

    ## How to fix it

    Read the field that `replacedBy` names.
    """
    if change.has_contracts:
        from downwind.gate.contracts.reads import deprecated_reads

        yield from deprecated_reads(change)


@rule()
def name_reused(change: Change) -> Iterator[Outcome]:
    """A field gets a name that is `reserved`, or that was removed from an earlier version of the contract.

    The same applies to the custom property `protobufNumber`.

    Old data and old readers still give that name its old meaning. This is only a warning if the compatibility mode is
    not transitive and the old field was never deprecated. A field that was removed from the contract but stayed in the
    code can be added back.

    ## How to fix it

    Choose another name.
    """
    if change.has_contracts:
        from downwind.gate.contracts.producers import judge_producers

        yield from only("name-reused", (*judge_producers(change), *contract_edits(change)))


@rule()
def contract_invalid(change: Change) -> Iterator[Outcome]:
    """A contract cannot be read, or does not conform to the ODCS version that it declares.

    `lint` fails in both cases. `check` fails only a change that makes a contract unreadable, and warns about a new
    violation of the standard.

    ## How to fix it

    Correct the line that the finding shows. Put keys of your own under `customProperties`.
    """
    return only("contract-invalid", contract_edits(change))


@rule()
def contract_mistaken(change: Change) -> Iterator[Outcome]:
    """A contract is valid ODCS, but probably does not say what its author meant.

    - A key or custom property is misspelt, or is in the wrong place.
    - A policy has a value that means nothing. Its default is then used.
    - A property is declared twice.
    - An SLA, a consumer or `replacedBy` names a field that the contract does not have.

    ## How to fix it

    Correct the name or the value. The finding suggests the closest valid one.
    """
    return only("contract-mistaken", contract_edits(change))


@rule()
def data_exposed(change: Change) -> Iterator[Outcome]:
    """A change sends classified data to an asset that is not allowed to hold it.

    A field that is derived from a classified one inherits its class, unless it is a count or goes through a declared
    masking function. It must not reach a system that has a lower `classification` in `downwind.toml`. Personal data
    must not reach a field that a contract classifies as `public`, or any field of an asset whose contract uses no other
    class.

    This is only a warning if the flow already existed and just the label is new. It is also a warning if the reader
    depends on a whole asset, because Downwind then cannot see which fields it shows.

    ## How to fix it

    Leave the field out, or use only its count. Or mask it, and declare the function in `downwind.toml`:

    ```toml
    [classification]
    masks = { sha256 = "pseudonymous-id", redact = "public" }
    ```
    """
    return only("data-exposed", _exposure(change))


@rule()
def region_forbidden(change: Change) -> Iterator[Outcome]:
    """A change sends a classified field to a region that its contract does not allow.

    A contract lists the allowed `regions` in its custom properties, and `[[systems]]` in `downwind.toml` gives each
    system its `region`. A prefix matches, so `eu` allows `eu-west-1`. A system with no region is not checked.

    ## How to fix it

    Leave the field out, use only its count, or pass it through a mask whose result is `public`. Adding the region to
    the contract gets [`policy-weakened`](policy-weakened.md), which the contract's owner can waive.
    """
    return only("region-forbidden", _exposure(change))
