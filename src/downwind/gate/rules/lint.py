"""The rules that only `downwind lint` raises. They judge a contract as it stands, in `contracts/lint.py`."""

from downwind.gate.rule import page

contract_incomplete = page(
    "contract-incomplete",
    """A contract lacks one of its six parts.

    | Part | What it needs |
    |---|---|
    | Structure | Fields, each with a type |
    | Semantics | A description of each field |
    | Ownership | A business owner, a technical owner, and a way to reach whoever is on call |
    | Service levels | An SLA |
    | Classification | A classification on each field, or on the object that contains it |
    | Evolution | The custom property `compatibility` |

    `lint` reports this as a warning. To make it an error, set `levels = { contract-incomplete = "error" }`.

    ## How to fix it

    Add the missing part. You can also leave fields that no reader needs out of the contract.
    """,
)

owner_unknown = page(
    "owner-unknown",
    """A contract names an owner who does not appear in CODEOWNERS.

    They would never be asked for a review, and the team may no longer exist. This is not checked in a repository that
    has no CODEOWNERS.

    ## How to fix it

    Use the handle from CODEOWNERS, or add the owner to that file.
    """,
)

type_risky = page(
    "type-risky",
    """Money is stored as a float, or a timestamp has no UTC offset.

    A field counts as money if it has a name such as `amount` or `unit_price`, or the custom property `currency`.

    ## How to fix it

    Store money as a decimal, or as an integer of the smallest unit. Store a timestamp with its offset, or set
    `defaultTimezone` in its `logicalTypeOptions`.
    """,
)
