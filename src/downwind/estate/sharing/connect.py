"""Joins another repository to this one, and writes down the config and the CI job that keep it joined."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict, replace

from downwind.estate.sharing.ci_jobs import make_job, without_password
from downwind.estate.sharing.starter import NO_JOB, as_toml, copy_as_toml
from downwind.estate.workspace import Workspace
from downwind.link.joined import Joins
from downwind.link.joins.proposals import Proposal, propose_copies
from downwind.model.errors import DownwindError
from downwind.model.place import BlindSpot
from downwind.repo import config, git
from downwind.repo.files import edit_file, write_file

_SOURCE = re.compile(r'^ +DOWNWIND_SOURCE: ("[^"\\\n]*")', re.MULTILINE)


@dataclass(slots=True)
class Connected:
    repo: config.Repo
    proposals: list[Proposal]
    #: As they are with the repository and the proposals in the config.
    joins: Joins
    #: What the config lacks, as TOML.
    addition: str
    #: Those that bear on every check, such as that the repository could not be refreshed.
    blind_spots: list[BlindSpot]
    written: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)


def connect(workspace: Workspace, place: str, directory: Path, name: str | None, ref: str | None) -> Connected:
    """`place` is a URL, or a path from `directory`."""
    repo, settings = _entry(workspace, place, directory, name, ref), workspace.config
    is_new = repo not in settings.repos
    both = workspace.with_config(replace(settings, repos=(*settings.repos, *[repo] * is_new)))
    both.also_called = (workspace.repo,)
    proposals = propose_copies(both.scan().joins)
    copies = (*settings.copies, *(config.Copy(one.source, one.target) for one in proposals))
    joined = both.with_config(replace(both.config, copies=copies))
    joined.also_called = ()
    graph = joined.scan()
    entries = [as_toml("repos", {key: value for key, value in asdict(repo).items() if value})] * is_new
    addition = "\n\n".join([*entries, *map(copy_as_toml, proposals)])
    return Connected(repo, proposals, graph.joins, addition, [*graph.notices(lambda _: False), *graph.joins.dead])


def _entry(workspace: Workspace, place: str, directory: Path, name: str | None, ref: str | None) -> config.Repo:
    found = Path(os.path.realpath(directory / place))
    if without_password(place) != place:
        raise DownwindError("The URL would be written into the config. Give it without its user and password.")
    if "://" in place or (git.is_hosted(place) and not found.exists()):
        key, value, called = "facts" if place.endswith(".json") else "git", place, git.name_in(place)
    elif not found.exists():
        raise DownwindError(f"There is nothing at {found}. Give a clone's folder, a git URL, or a file of facts.")
    else:
        key = (
            "facts"
            if found.is_file()
            else "git"
            if (found / "objects").is_dir() and (found / "HEAD").is_file()
            else "path"
        )
        top = git.top_level(found) if key == "path" else None
        if top == workspace.root:
            raise DownwindError(f"{place} is part of this repository, which is read already. Give another one.")
        value, called = (
            Path(os.path.relpath(found, workspace.root)).as_posix(),
            git.repository_name(top) if top else found.name,
        )
    if ref and key != "git":
        raise DownwindError("`--ref` goes with a git URL. A folder is read as it is checked out.")
    for listed in workspace.config.repos:
        if (known := getattr(listed, key)) and os.path.normpath(known) == os.path.normpath(value):
            return listed
    name = name or re.sub(r"(?:\.facts)?\.json$|\.git$", "", called).replace(":", "-")
    if not name or ":" in name or name in (workspace.repo, *(one.name for one in workspace.config.repos)):
        raise DownwindError(f"The name `{name}` is taken, or has a colon. Give another with `--name`.")
    return config.Repo(name, ref=ref, **{key: value})


def write_down(workspace: Workspace, connected: Connected, source: str) -> None:
    """Adds to the config, and replaces a job only if it is still as it was written."""
    head, old = workspace.head, workspace.config.repos
    if config.FILE not in head and os.path.lexists(workspace.root / config.FILE):
        raise DownwindError(f"git ignores {config.FILE}, so it is not read. Take it out of .gitignore.")

    def added_to(text: str) -> str:
        return f"{text.rstrip() or 'format = 1'}\n\n{connected.addition}\n"

    try:
        repos = config.parse_config(added_to("\n".join(head.lines(config.FILE)))).repos
    except DownwindError:
        raise DownwindError(
            f"{config.FILE} has `repos` or `copies` as an inline list, which cannot be added to. "
            "Write each entry under [[repos]] or [[copies]]."
        ) from None
    path = (job := make_job(workspace, repos, source)) and job.path
    present = "\n".join(head.lines(path)) if path and os.path.lexists(workspace.root / path) else None
    stated = json.loads(found[1]) if (found := _SOURCE.search(present or "")) else ""
    job, earlier = make_job(workspace, repos, stated or source), make_job(workspace, old, stated)
    if connected.addition:
        edit_file(workspace.root / config.FILE, added_to)
        connected.written.append(config.FILE)
    if job is None or earlier is None:
        connected.next_steps.append(f"{NO_JOB} It must have `{connected.repo.name}` at hand too.")
    elif present in (None, earlier.text) and present != job.text:
        write_file(workspace.root / job.path, job.text)
        connected.written.append(job.path)
        connected.next_steps += job.steps
    elif lacking := [line for line in job.fetch if line not in (present or "")]:
        connected.next_steps.append(f"{job.path} has been edited, so it is left as it is. Run these before its check:")
        connected.next_steps += [*(f"  {line}" for line in lacking), *job.steps]
