"""Whether facts may take the place of those that the hub has. A job that is run again must not bring back old ones."""

import re

from downwind.hub.refusal import Refusal
from downwind.model.formats.hub import OLDER, SHORT, older
from downwind.store import hub as kept
from downwind.store.database import Store
from downwind.store.hub import Publication


def refuse_to_replace(
    store: Store, had: Publication, new: Publication, ancestors: tuple[str, ...], replaces: str
) -> None:
    """`replaces` is the commit that the sender means to displace, having seen that its own is the branch's last."""
    _refuse_a_namesake(had, new)
    if replaces and replaces == had.commit:
        return
    if had.commit and not new.commit:
        raise Refusal(
            409, f"The hub has `{had.repo}` at a commit, and these facts name none. Publish from a git clone."
        )
    if had.commit != new.commit:
        # This comes first, since a force-push may have taken the branch back to before a commit that was published.
        if kept.has_commit(store, new.repo, new.commit[:SHORT]):
            raise Refusal(OLDER, older(had.repo, had.commit, new.commit))
        if had.commit[:SHORT] in ancestors:
            return
        # History was rewritten, or a shallow clone does not show it.
        if had.committed_at and new.committed_at:
            if new.committed_at < had.committed_at:
                raise Refusal(OLDER, older(had.repo, had.commit, new.commit))
            return
    if had.published_at.replace(microsecond=0) > new.published_at:
        raise Refusal(409, f"The hub has later facts of `{had.repo}`, from {had.published_at:%Y-%m-%d %H:%M:%S} UTC.")


def _refuse_a_namesake(had: Publication, new: Publication) -> None:
    """A fork, or another team's repository of the same name, would hide this one's readers."""
    sites = [re.sub(r"^\w+://|:\d+(?=/)", "", one.link.lower()) for one in (had, new)]
    if all(sites) and sites[0] != sites[1]:
        raise Refusal(
            409,
            f"The hub has another repository called `{had.repo}`, with another origin. "
            f"If it has moved, an admin can first DELETE /api/v1/repos/{had.repo}/facts.",
        )
