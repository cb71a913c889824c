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

    A promised field is missing, has another type, or may be null where it is required; a closed contract's asset has a
    field that it does not declare; or the asset is no longer made. Each writer is judged by itself. A consumer's own
    contract is held against the producer in the same way.

    Only what the change causes blocks, and `downwind lint` lists the rest. Text that has only grown longer than the
    contract says, as from `varchar(32)` to `varchar(64)`, is a warning.

    ## The way out

    Write the field as it was promised. To retire it, run `downwind deprecate NAME --replaced-by NEW`, and write both
    until the date has come. Editing the contract in the same change brings in the rules about its history.
    """
    if change.has_contracts:
        from downwind.gate.contracts.producers import judge_consumers, judge_producers

        yield from only("contract-violated", judge_producers(change))
        yield from judge_consumers(change)


@rule()
def contract_removed(change: Change) -> Iterator[Outcome]:
    """An asset leaves its contract: the file or the schema object is deleted, retired, or pointed at another asset.

    That ends every promise at once, so it needs the same notice as removing a field. Moving the file is no removal,
    and nor is changing its `id`.

    ## The way out

    Run `downwind deprecate NAME` on the asset, and remove the contract when the date has come and no reader is left.
    """
    return only("contract-removed", contract_edits(change))


@rule()
def promise_weakened(change: Change) -> Iterator[Outcome]:
    """A contract promises less than it did, in something other than its structure.

    - An SLA is relaxed, removed, or measured on something else. Units are converted, so `24 h` to `1 d` is no change.
    - A quality rule is relaxed, removed or lowered in severity, or a field is no longer `unique`.
    - A classification is lowered or removed.
    - A relationship goes while its columns stay.
    - A server other than one for development or testing moves or goes, or a role loses access. These are warnings.
    - The business owner, the technical owner or the way to reach on call is lost. One person may hand over to another.
    - A field leaves the contract while a declared consumer needs it. Where only code reads it, this is a warning.

    ## The way out

    Put it back. If the readers agree to less, record that with `downwind waive promise-weakened NAME`.
    """
    return only("promise-weakened", contract_edits(change))


@rule()
def policy_weakened(change: Change) -> Iterator[Outcome]:
    """A contract's own guard is loosened: its compatibility mode, enforcement, notice, tier, regions or consumers.

    A change is judged by the policy at the base, so this does not help the change that does it. It is a warning, so
    that a reviewer sees what later changes will be free to do.

    ## The way out

    Loosen a policy in a pull request of its own, with the readers' owners as reviewers.
    """
    return only("policy-weakened", contract_edits(change))


@rule()
def deprecation_invalid(change: Change) -> Iterator[Outcome]:
    """A deprecation is backdated, gives less notice than `noticeDays`, or has its removal date moved earlier.

    `deprecatedOn` may be the day of a commit of the branch, up to a week ago, so that review does not use it up. A
    deprecation with no dates at all is a warning: it can never come to an end.

    ## The way out

    Let `downwind deprecate` write the dates. `removeAfter` can move later, and never earlier.
    """
    return only("deprecation-invalid", contract_edits(change))


@rule()
def deprecation_unfinished(change: Change) -> Iterator[Outcome]:
    """A deprecated field or asset is removed before its deprecation has run its course.

    Removal passes, in every compatibility mode, when all of these hold:

    1. The deprecation is at the base.
    2. `noticeDays` have passed since `deprecatedOn`.
    3. `removeAfter` has come.
    4. No reader is left: in code, under `consumers`, or in a consumer's contract.

    ## The way out

    Wait for the date, and move the readers that the finding lists. `downwind impact NAME` shows them at any time.
    """
    return only("deprecation-unfinished", contract_edits(change))


@rule()
def deprecated_read(change: Change) -> Iterator[Outcome]:
    """A change adds a reader of a field or asset that is deprecated.

    It is a warning: the read works today, and will hold up the removal. A read that prefers the successor and only
    falls back on the old name, as with `coalesce` over keys of JSON, is not one.

    ## The way out

    Read the field that `replacedBy` names.
    """
    if change.has_contracts:
        from downwind.gate.contracts.reads import deprecated_reads

        yield from deprecated_reads(change)


@rule()
def name_reused(change: Change) -> Iterator[Outcome]:
    """A field takes a name that is `reserved`, or that an earlier version of the contract had and removed.

    The same holds for its custom property `protobufNumber`.

    Old data and old readers still know the name by its old meaning. It is only a warning where the mode is not
    transitive and the old field was never deprecated. A field that left a narrow contract but never left the code
    may come back.

    ## The way out

    Choose another name.
    """
    if change.has_contracts:
        from downwind.gate.contracts.producers import judge_producers

        yield from only("name-reused", (*judge_producers(change), *contract_edits(change)))


@rule()
def contract_invalid(change: Change) -> Iterator[Outcome]:
    """A contract cannot be read, or breaks the rules of the ODCS version that it declares.

    `lint` refuses both. `check` reads leniently: it fails a change that makes a contract unreadable, and warns of a new
    break of the standard.

    ## The way out

    Mend the line that the finding shows. Keys of your own belong under `customProperties`.
    """
    return only("contract-invalid", contract_edits(change))


@rule()
def contract_mistaken(change: Change) -> Iterator[Outcome]:
    """A contract is valid ODCS, but does not say what its author meant.

    A key or custom property is misspelt or in the wrong place, a policy has a value that means nothing, a property is
    declared twice, or an SLA, a consumer or `replacedBy` names a field that the contract does not have. A policy that
    is written wrongly counts as its default.

    ## The way out

    Correct the name or the value. The finding suggests the nearest.
    """
    return only("contract-mistaken", contract_edits(change))


@rule()
def data_exposed(change: Change) -> Iterator[Outcome]:
    """A change carries classified data into an asset that may not hold it.

    A field that is derived from a classified one has its class, unless it is counted or passes through a declared
    mask. It may not reach a system whose `classification` in `downwind.toml` is lower. Personal data may not reach a
    field that a contract calls `public`, nor any field of an asset whose contract calls nothing else.

    It is a warning where the flow was already there and only its label is new, and where the reader takes a whole
    asset, so that we cannot see which fields it shows.

    ## The way out

    Leave the field out, or count it. Or mask it, and name the function in `downwind.toml`:

    ```toml
    [classification]
    masks = { sha256 = "pseudonymous-id", redact = "public" }
    ```
    """
    return only("data-exposed", _exposure(change))


@rule()
def region_forbidden(change: Change) -> Iterator[Outcome]:
    """A change carries a classified field into a region that its contract does not allow.

    A contract lists `regions` in its custom properties, and `[[systems]]` in `downwind.toml` gives a system its
    `region`. `eu` allows `eu-west-1`. A system with no stated region is not judged.

    ## The way out

    Leave the field out, count it, or pass it through a mask whose result is `public`. Adding a region to the contract
    is [`policy-weakened`](policy-weakened.md), which its owner can waive.
    """
    return only("region-forbidden", _exposure(change))
