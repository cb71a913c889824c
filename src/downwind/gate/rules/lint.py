"""The rules that only `downwind lint` raises. They judge a contract as it stands, in `contracts/lint.py`."""

from downwind.gate.rule import page

contract_incomplete = page(
    "contract-incomplete",
    """A contract lacks one of its six parts.

    | Part | It has |
    |---|---|
    | structure | fields, each with a type |
    | semantics | a description of each field |
    | ownership | a business owner, a technical owner, and a way to reach whoever is on call |
    | service levels | an SLA |
    | classification | a classification of each field, or of the object around it |
    | evolution | the custom property `compatibility` |

    It is a warning of `lint`; set `levels = { contract-incomplete = "error" }` to make it block.

    ## The way out

    Add the part. Fields that no reader needs can be left out of the contract altogether.
    """,
)

owner_unknown = page(
    "owner-unknown",
    """A contract names an owner that CODEOWNERS does not know.

    No review would be asked of them, and the name may be that of a team that is gone. A repository with no CODEOWNERS
    is not checked.

    ## The way out

    Use the handle that CODEOWNERS has, or add the owner to it.
    """,
)

type_risky = page(
    "type-risky",
    """Money is a float, or a timestamp has no offset.

    A field is taken for money by its name, such as `amount` or `unit_price`, or by a custom property `currency`.

    ## The way out

    Give money a decimal type, or an integer of the smallest unit. Store a timestamp with its offset, or state
    `defaultTimezone` in its `logicalTypeOptions`.
    """,
)
