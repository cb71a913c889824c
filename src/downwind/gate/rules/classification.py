"""The pages of the rules about classified data, which `gate.contracts.exposure` judges."""

from downwind.gate.rules.contracts import page

data_exposed = page(
    "data-exposed",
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
    """,
)

region_forbidden = page(
    "region-forbidden",
    """A change carries a classified field into a region that its contract does not allow.

    A contract lists `regions` in its custom properties, and `[[systems]]` in `downwind.toml` gives a system its
    `region`. `eu` allows `eu-west-1`. A system with no stated region is not judged.

    ## The way out

    Leave the field out, count it, or pass it through a mask whose result is `public`. Adding a region to the contract
    is [`policy-weakened`](policy-weakened.md), which its owner can waive.
    """,
)

retention_exceeded = page(
    "retention-exceeded",
    """`downwind test` found a classified value in a row that is older than its class may be kept.

    `retention` under `[classification]` in `downwind.toml` gives a class its limit. It holds for each field of that
    class, also one that inherits it. A row's age is by the `element` of the contract's `retention` service level, or
    else by the time that `--since` would go by.

    ## The way out

    Delete the old rows, or set the field to null in them.
    """,
)
