"""Finds the commit that a change is compared with, and says so when that is only a guess at HEAD itself."""

from pathlib import Path

from msgspec import Struct

from downwind.model.errors import DownwindError
from downwind.repo import git
from downwind.repo.ci_event import Event, current_event, in_ci, starts_on_target

_ORIGIN_HEAD = "refs/remotes/origin/HEAD"
_USUAL = (
    "refs/remotes/origin/main", "refs/remotes/origin/master",
    "refs/heads/main", "refs/heads/master", "refs/heads/trunk",
)  # fmt: skip
_RARER = (
    "refs/remotes/*/HEAD", "refs/remotes/*/main", "refs/remotes/*/master", "refs/remotes/*/trunk",
    "refs/remotes/*/develop", "refs/heads/develop",
)  # fmt: skip
_FETCH = "'+refs/heads/*:refs/remotes/origin/*'"
_OR_NAME_IT = "pass `--base REF`. `--base HEAD` checks only what is not committed."


class Base(Struct, frozen=True):
    #: None before the first commit.
    commit: str | None
    label: str
    #: Why a pass would prove nothing, with the fix: the base is HEAD, and the change may well be in its commits.
    doubt: str = ""
    #: Edits that are not committed lift the doubt, since they are then taken to be the change.
    edits_will_do: bool = False


def find_base(root: Path, ref: str | None) -> Base:
    if ref is not None:
        commit = git.commit_of(root, ref) or git.commit_of(root, f"origin/{ref}")
        if commit is None:
            hint = _how_to_fetch(root) if _is_shallow(root) else "Name a branch, tag or commit that this clone has."
            raise DownwindError(f"The base `{ref}` is not in this repository. {hint}")
        if ref != "HEAD" and starts_on_target() and commit == git.head(root):
            _refuse_another_checkout(root, commit, current_event())
        return _named(ref, commit)
    head = git.head(root)
    if head is None:
        return Base(None, "an empty repository")
    event = current_event()
    if event.kind in ("pull request", "merge queue"):
        return _of_request(root, head, event)
    # A job may also check a repository other than the one that was pushed.
    if event.kind == "push" and (not event.head or git.commit_of(root, event.head)):
        return _of_push(root, head, event)
    return _of_branch(root, head, event.default_branch)


def _of_request(root: Path, head: str, event: Event) -> Base:
    _refuse_another_checkout(root, head, event)
    name = event.branch or "the target"
    if event.head and git.commit_of(root, "HEAD^2") == event.head and event.kind == "pull request":
        return _named(name, git.commit_of(root, "HEAD^") or head)  # GitHub's trial merge
    stated = git.commit_of(root, event.base) if event.base else None
    # In a fork, the branch of that name is the fork's own, and may be stale.
    branches = (
        _branches(root, _wherever(event.branch))[:1] if event.branch and (event.base_may_lag or not stated) else []
    )
    if not stated and not branches:
        raise DownwindError(f"This clone lacks `{name}`, the target of the {event.kind}. {_how_to_fetch(root)}")
    found = [_merge_base(root, head, one, name) for one in (*filter(None, [stated]), *branches)]
    earlier = [commit for commit in found if commit != head]
    if not earlier:
        doubt = f"`{name}` already contains HEAD, so there is nothing to compare. Check out the {event.kind}, or "
        return _named(name, head, (doubt + _OR_NAME_IT) * in_ci(), edits_will_do=not starts_on_target())
    return _named(name, earlier[-1] if _holds(root, earlier[-1], earlier[0]) else earlier[0])


def _refuse_another_checkout(root: Path, head: str, event: Event) -> None:
    if not event.head or _holds(root, head, event.head):
        return
    if starts_on_target() or (git.commit_of(root, event.head) and not _is_shallow(root)):
        key = "pull_request.head.sha" if event.kind == "pull request" else "merge_group.head_sha"
        raise DownwindError(
            f"The {event.kind} ends in {event.head[:7]}, which is not what is checked out, so its change would not be "
            f"seen. Give actions/checkout `ref: ${{{{ github.event.{key} }}}}` and `fetch-depth: 0`."
        )


def _of_push(root: Path, head: str, event: Event) -> Base:
    """A side branch is judged whole, or a harmless push would turn its break green."""
    default = event.default_branch or "".join(_branches(root, (_ORIGIN_HEAD, *_USUAL))[:1]).rpartition("/")[2]
    if event.branch and default and event.branch != default:
        whole = _of_branch(root, head, default)
        if whole.commit != head or not whole.edits_will_do:
            return whole
        if not event.base:  # a new name for a commit that the default branch has
            return Base(head, whole.label)
    if not event.base:
        return _of_branch(root, head, default)
    before = git.commit_of(root, event.base)
    if before is None:
        hint = _how_to_fetch(root) if _is_shallow(root) else f"Fetch it with `git fetch origin {event.base}`."
        raise DownwindError(f"This clone lacks {event.base[:7]}, where the branch was before the push. {hint}")
    doubt = f"HEAD is where the branch was before the push. Check out what was pushed, or {_OR_NAME_IT}"
    return _named(f"{event.branch or 'the branch'} before the push", before, doubt * (before == head))


def _of_branch(root: Path, head: str, default: str) -> Base:
    branch, is_sure = _default_branch(root, default)
    name = (branch or "HEAD").removeprefix("refs/remotes/").removeprefix("refs/heads/")
    commit = _merge_base(root, head, branch, name) if branch else head
    if commit != head or (is_sure and not in_ci()):
        return _named(name, commit)
    if is_sure:
        doubt = f"`{name}` already contains HEAD, and CI names no earlier commit, so there is nothing to compare. "
        return _named(name, head, f"{doubt}Run it on a pull request or a push, or {_OR_NAME_IT}", edits_will_do=True)
    branches = _branches(root, ("refs/heads/*", "refs/remotes/*"))
    fix = "Name it with `git config init.defaultBranch NAME`."
    fix = _how_to_fetch(root) if git.origin(root) or not branches else fix
    doubt = f"No default branch was found, so HEAD would be compared with itself. {fix} Or {_OR_NAME_IT}"
    return _named(name, head, doubt, edits_will_do=len(branches) == 1 and not git.origin(root))


def _default_branch(root: Path, stated: str) -> tuple[str | None, bool]:
    """With whether it is surely that."""
    if stated and (found := _branches(root, _wherever(stated))):
        return found[0], True
    found = _branches(root, (_ORIGIN_HEAD, *_USUAL, *_RARER))
    odd = found[0] if found and found[0] not in _USUAL and _branches(root, (_ORIGIN_HEAD,)) else None
    if odd and git.hosted_origin(root):
        return odd, True
    if others := [one for one in found if one != odd]:
        return others[0], True
    configured = git.ask(root, "config", "--get", "init.defaultBranch")
    if configured and (found := _branches(root, _wherever(configured))):
        return found[0], True
    # In a clone of a folder, origin/HEAD is only what that folder had checked out.
    takes_all = "*" in (git.ask(root, "config", "--get", "remote.origin.fetch") or "")
    is_checkout = Path(git.origin(root).removeprefix("file://"), ".git").exists()
    return odd, bool(odd and takes_all and not (is_checkout and _branches(root, ("refs/remotes/origin/*",))[1:]))


def _wherever(branch: str) -> tuple[str, ...]:
    return f"refs/remotes/origin/{branch}", f"refs/heads/{branch}", f"refs/remotes/*/{branch}"


def _branches(root: Path, patterns: tuple[str, ...]) -> list[str]:
    """In the order of the patterns, with a symbolic one as the branch that it stands for."""
    asked = (pattern.removesuffix("/*") for pattern in patterns)
    listed = git.ask(root, "for-each-ref", "--format=%(refname) %(symref)", *asked) or ""
    present = {line.split()[0]: line.split()[-1] for line in listed.splitlines()}
    return list(dict.fromkeys(one for pattern in patterns for name, one in present.items() if _fits(name, pattern)))


def _fits(name: str, pattern: str) -> bool:
    start, star, end = pattern.partition("*")
    return name.startswith(start) and name.endswith(end) if star else name == pattern


def _merge_base(root: Path, head: str, other: str, name: str) -> str:
    # During a merge the working tree already holds what is being merged in.
    commit = git.ask(root, "merge-base", other, head, *filter(None, [git.commit_of(root, "MERGE_HEAD")]))
    if commit is None:
        hint = _how_to_fetch(root) if _is_shallow(root) else "Pass `--base REF`."
        raise DownwindError(f"HEAD and `{name}` have no commit in common here. {hint}")
    return commit


def _holds(root: Path, commit: str, earlier: str) -> bool:
    return git.git(root, "merge-base", "--is-ancestor", "--end-of-options", earlier, commit).returncode == 0


def _named(name: str, commit: str, doubt: str = "", *, edits_will_do: bool = False) -> Base:
    return Base(commit, f"{name} ({commit[:7]})", doubt, edits_will_do)


def _how_to_fetch(root: Path) -> str:
    if not _is_shallow(root):
        return f"Fetch it with `git fetch origin {_FETCH}`."
    return (
        f"This clone is shallow. Fetch the rest with `git fetch --unshallow origin {_FETCH}`, "
        "or set `fetch-depth: 0` on GitHub and `GIT_DEPTH: 0` on GitLab."
    )


def _is_shallow(root: Path) -> bool:
    return git.ask(root, "rev-parse", "--is-shallow-repository") == "true"
