"""The rules about waivers. They judge what the other rules found, so `gate/policy/waivers.py` raises them."""

from downwind.gate.rule import page

waiver_invalid = page(
    "waiver-invalid",
    """A waiver does not count, because of how it is written.

    It lacks a rule, asset, reason, author or expiry; it expires more than 90 days from now; or its asset could be more
    than one. It blocks the change that adds it, and is a warning after that.

    ## The way out

    Write it with `downwind waive RULE NAME --reason TEXT --expires DATE`.
    """,
    waivable=False,
)

waiver_stale = page(
    "waiver-stale",
    """A waiver has expired, or matches no finding.

    A waiver holds to the end of the day on which it expires, in UTC. Once the change that it let through has merged,
    it matches nothing, and is a note.

    ## The way out

    Remove it from `downwind-waivers.yaml`. If it relaxed a promise for a while, put the promise back.
    """,
    waivable=False,
)
