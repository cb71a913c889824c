"""What a CI service says about the change that it is building."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from downwind.model.errors import DownwindError

_IN_CI = ("CI", "GITHUB_ACTIONS", "GITHUB_EVENT_NAME", "GITLAB_CI", "CI_COMMIT_BRANCH", "TF_BUILD", "JENKINS_URL")
# Where the other services say which branch a pull request is for.
_TARGETS = (
    "GITHUB_BASE_REF", "BITBUCKET_PR_DESTINATION_BRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH", "CHANGE_TARGET",
)  # fmt: skip


class Event(Struct, frozen=True):
    """Whatever the service does not say is empty."""

    kind: Literal["pull request", "merge queue", "push", ""] = ""
    #: The branch that the change goes into, or that was pushed.
    branch: str = ""
    #: The commit that the change starts from.
    base: str = ""
    #: The commit that it ends in.
    head: str = ""
    default_branch: str = ""
    #: `base` is where the target once was, and the change may have taken in more of it since.
    base_may_lag: bool = False


def in_ci() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _IN_CI)


def starts_on_target() -> bool:
    """Whether the job checks out the target and not the change, unless it is told otherwise."""
    return _get("GITHUB_EVENT_NAME") == "pull_request_target"


def current_event() -> Event:
    return _github() or _gitlab() or _pull_request_elsewhere() or Event(default_branch=_get("CI_DEFAULT_BRANCH"))


def _github() -> Event | None:
    name, path = _get("GITHUB_EVENT_NAME"), _get("GITHUB_EVENT_PATH")
    if not name:
        return None
    try:
        payload = json.loads(Path(path).read_bytes()) if path else {}
    except (OSError, ValueError) as error:
        raise DownwindError(
            f"GitHub's event at {path} cannot be read ({error}). In a container, mount that file, or pass `--base REF`."
        ) from None

    def at(keys: str) -> str:
        value: Any = payload
        for key in keys.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return _plain(value) if isinstance(value, str) else ""

    default = at("repository.default_branch")
    if name == "merge_group":
        return Event("merge queue", at("merge_group.base_ref"), at("merge_group.base_sha"), at("merge_group.head_sha"))
    if name == "push":
        return Event("push", at("ref") or _get("GITHUB_REF"), at("before"), at("after") or _get("GITHUB_SHA"), default)
    target = at("pull_request.base.ref") or _get("GITHUB_BASE_REF")
    base, head = at("pull_request.base.sha"), at("pull_request.head.sha")
    if target or base:
        return Event("pull request", target, base, head, base_may_lag=True)
    return Event(default_branch=default)


def _gitlab() -> Event | None:
    # The first is only set where HEAD is the merged result, whose parent it is.
    base = _get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or _get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    if (target := _get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")) or base:
        return Event("pull request", target, base)
    if (branch := _get("CI_COMMIT_BRANCH")) or _get("CI_COMMIT_BEFORE_SHA"):
        return Event("push", branch, _get("CI_COMMIT_BEFORE_SHA"), _get("CI_COMMIT_SHA"), _get("CI_DEFAULT_BRANCH"))
    return None


def _pull_request_elsewhere() -> Event | None:
    return next((Event("pull request", target) for name in _TARGETS if (target := _get(name))), None)


def _get(name: str) -> str:
    return _plain(os.environ.get(name, ""))


def _plain(value: str) -> str:
    """Both services write forty zeros for no commit."""
    return "" if len(value) >= 40 and not value.strip("0") else value.removeprefix("refs/heads/")
