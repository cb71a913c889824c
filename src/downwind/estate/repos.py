"""Opens the other repositories that the config lists. One that is missing is an error, never a pass."""

import os
import re
import time
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from downwind.model.errors import DownwindError
from downwind.model.formats.facts_file import read_facts
from downwind.model.formats.hub import STALE_DAYS, is_hub, published_at, read_events, read_extras, read_snapshot
from downwind.model.memo import digest
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.redact.facts import redacted_facts
from downwind.repo import clock, config, git
from downwind.repo.cache import FOLDER, is_committed, make_folder
from downwind.repo.files import LARGEST_NAMED
from downwind.repo.owners import Owners
from downwind.repo.tree import CommitTree, Tree, WorkTree
from downwind.repo.trust import is_within
from downwind.sources.published.facts import Published
from downwind.sources.repository import Repository

_FETCH_SECONDS = 300
_FETCHED = "refs/downwind/fetched"
# Any other scheme, and `NAME::`, would have git run a program of that name.
_URL = re.compile(r"(?:https?|ssh|git|git\+ssh|file)://|(?!-|[\w+.-]*(?:::|://))")


def open_others(
    root: Path, home: str, head: Tree, settings: config.Config, fetched: dict[object, Any] | None = None
) -> list[Repository]:
    """What comes over the network is kept in `fetched`, and is not fetched again while it is there."""
    fetched = {} if fetched is None else fetched
    text = "\n".join(head.lines(config.FILE))
    others: list[Repository] = []
    for repo in settings.repos:
        at = Place(home, config.FILE, config.line_of(text, repo.name))
        key = repo.name, repr(settings.repos)
        if repo.name in (home, *(other.name for other in others)):
            raise DownwindError(f"{at}: two repositories are called `{repo.name}`. Give this one another name.")
        if repo.facts is not None and "://" not in repo.facts:
            others.append(_facts(root, repo, at))
            continue
        if repo.path is None and is_committed(root, "repos"):
            raise DownwindError(
                f"{FOLDER}/repos is committed, and a copy that came that way cannot be trusted. Remove it from git."
            )
        if repo.facts is not None:
            listed = {home, *(one.name for one in settings.repos if not is_hub(one.facts or ""))}
            if key not in fetched:
                fetched[key] = _remote(root, repo, at, listed | {other.name for other in others})
            others += fetched[key]
            continue
        if repo.path is None and key not in fetched:
            fetched[key] = _fetched(root, repo, at)
        tree, notes = (_folder(root, repo, at), []) if repo.path is not None else fetched[key]
        try:
            own = config.read_config(tree)
        except DownwindError as error:
            raise DownwindError(f"In the repository `{repo.name}`: {error}") from None
        others.append(Repository(repo.name, tree, own, Owners(tree), blind_spots=notes))
        others[-1].calls_us = tuple(one.name for one in own.repos if _leads_to(root, tree.root, one))
    return others


def _leads_to(root: Path, folder: Path, repo: config.Repo) -> bool:
    """Whether an entry of the config in `folder` is about the repository at `root`."""
    place = repo.path or repo.git or ""
    if place and os.path.realpath(folder / place.removeprefix("file://")) == str(root):
        return True
    return bool(place) and git.name_in(place) == git.name_in(git.origin(root))


def _folder(root: Path, repo: config.Repo, at: Place) -> Tree:
    folder = Path(os.path.realpath(root / str(repo.path)))
    tree = None
    if os.path.isdir(folder):
        in_git = git.top_level(folder) is not None
        if not in_git and not is_within(folder, root) and os.listdir(folder):
            raise DownwindError(
                f"{at}: {folder} is not in a git repository, and nothing else is read from outside this one. "
                f"Clone `{repo.name}` there, or run `git init` in it."
            )
        tree = WorkTree(folder, in_git=in_git)
    if tree is None or not tree.paths:
        raise DownwindError(
            f"{at}: the repository `{repo.name}` is not at {folder}. Check it out there, or give `git` or `facts`."
        )
    return tree


def published(name: str, data: bytes) -> Repository:
    """Raises ValueError with the reason."""
    data = redacted_facts(data)
    facts, extras = Published(name, read_facts(data), digest(data)), read_extras(data)
    settings = config.Config(
        systems=tuple(config.System(**asdict(one)) for one in extras.limits),
        classification=config.Classification(masks=extras.masks),
    )
    return Repository(
        name, config=settings, facts=facts, services=extras.services, contracts=extras.contracts, waivers=extras.waivers
    )


def _facts(root: Path, repo: config.Repo, at: Place) -> Repository:
    path = root / str(repo.facts)
    if not os.path.isfile(path):
        raise DownwindError(
            f"{at}: the facts of `{repo.name}` are not at {path}. Make them there with `downwind publish`."
        )
    try:
        if (size := path.stat().st_size) > LARGEST_NAMED:
            raise ValueError(f"it is larger than {LARGEST_NAMED >> 20} MB")
        with path.open("rb") as file:
            return published(repo.name, file.read(size))
    except OSError as error:
        raise DownwindError(f"{at}: {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise DownwindError(f"{at}: {path} cannot be used, because {error}.") from None


def _remote(root: Path, repo: config.Repo, at: Place, listed: set[str]) -> list[Repository]:
    """One file, or all that a hub has but for the repositories that are `listed` in another way."""
    from downwind.repo import hub_client

    url = str(repo.facts)
    try:
        data, old = hub_client.download(root, url.rstrip("/") + "/api/v1/facts" if is_hub(url) else url)
        if is_hub(url):
            snapshot = read_snapshot(data)
            seen, also_old = hub_client.download(root, url.rstrip("/") + "/api/v1/lineage")
            events, old = read_events(seen), old or also_old
            days, found = snapshot.stale_days, {k: bytes(v) for k, v in snapshot.repos.items() if k not in listed}
        else:
            days, found, events = STALE_DAYS, {repo.name: data}, {}
        others = [published(name, facts) for name, facts in found.items()]
        for other in others if is_hub(url) else ():
            other.token = snapshot.tokens.get(other.name, "")
    except (ValueError, DownwindError) as error:
        raise DownwindError(f"{at}: the facts of `{repo.name}` cannot be fetched: {str(error).rstrip('.')}.") from None
    notes = [_stands_in(repo, *old)] if old else []
    notes += [f"no other repository has published to `{repo.name}`, so no reader is seen there"] * (
        not others and not events
    )
    notes += [note for other in others if (note := staleness(other, days))]
    others = others or [Repository(repo.name)]
    others[0].blind_spots = [BlindSpot(at, note) for note in notes]
    others[0].events = events
    return others


def staleness(other: Repository, days: int) -> str:
    """Why its facts are stale, or nothing."""
    moment = published_at(other.facts.file) if other.facts else None
    age = (clock.now() - moment).days if moment else 0
    return f"the facts of `{other.name}` are stale: it last published {plural(age, 'day')} ago" * (age >= days)


def _stands_in(repo: config.Repo, why: str, stamp: Path) -> str:
    return f"`{repo.name}` could not be refreshed ({why}), so a copy that is {_age(stamp)} old is used instead"


def _fetched(root: Path, repo: config.Repo, at: Place) -> tuple[Tree, list[BlindSpot]]:
    url, ref = str(repo.git), repo.ref or "HEAD"
    if not _URL.match(url) or not re.fullmatch(r"\w[\w./+@-]*", ref):
        raise DownwindError(f"{at}: `git` must be a URL or a path, and `ref` a branch, a tag or a commit.")
    if os.path.isdir(root / url):
        url = str((root / url).resolve())
    try:
        store = make_folder(root) / "repos" / digest(url, ref)
        if store.resolve() != store:
            raise OSError("a symbolic link is in the way")
        store.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DownwindError(f"{at}: `{repo.name}` cannot be fetched into {root / FOLDER}: {error}.") from None
    if not (store / ".git" / "HEAD").exists():
        git.require(store, "init", "--quiet", "--template=")
    fetch = ("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, f"+{ref}:{_FETCHED}")
    done = git.git(store, *fetch, timeout=_FETCH_SECONDS)
    commit = fetched_commit(store)
    stamp = store / "fetched-at"
    # git repeats the URL, which may hold a token.
    why = re.sub(r"//[^/\s]*@", "//", os.fsdecode(done.stderr).strip().partition("\n")[0]).removeprefix("fatal: ")
    if commit is None:
        raise DownwindError(
            f"{at}: the repository `{repo.name}` cannot be fetched ({why}). Check its URL and your access to it."
        )
    if done.returncode == 0 or not stamp.exists():
        stamp.touch()
    return CommitTree(store, commit), [BlindSpot(at, _stands_in(repo, why, stamp))] if done.returncode else []


def fetched_commit(store: Path) -> str | None:
    return git.ask(store, "rev-parse", "--verify", "--quiet", f"{_FETCHED}^{{commit}}")


def _age(stamp: Path) -> str:
    minutes = max(int(time.time() - stamp.stat().st_mtime) // 60, 0)
    if minutes >= 2 * 24 * 60:
        return plural(minutes // (24 * 60), "day")
    return plural(minutes // 60, "hour") if minutes >= 120 else plural(minutes, "minute")
