"""The rules about waivers. They judge what the other rules found, so `gate/policy/waivers.py` raises them."""

from downwind.gate.rule import page

waiver_invalid = page(
    "waiver-invalid",
    """A waiver has no effect, because it is written incorrectly.

    It lacks a rule, asset, reason, author or expiry date, it expires more than 90 days from now, or its asset is
    ambiguous. This is an error in the change that adds the waiver, and a warning after that.

    ## How to fix it

    Write it with `downwind waive RULE NAME --reason TEXT --expires DATE`.
    """,
    waivable=False,
)

waiver_stale = page(
    "waiver-stale",
    """A waiver has expired, or matches no finding.

    A waiver lasts until the end of its expiry date, in UTC. Once the change that it allowed has been merged, it matches
    nothing, and is reported as a note.

    ## How to fix it

    Remove it from `downwind-waivers.yaml`. If it allowed a promise to be relaxed for a while, restore the promise.
    """,
    waivable=False,
)
