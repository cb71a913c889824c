"""The CI jobs that `init` and `connect` write."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from textwrap import indent
from urllib.parse import urlsplit

from downwind.estate.workspace import Workspace
from downwind.model.errors import DownwindError
from downwind.repo import config, git

GITHUB, GITLAB = ".github/workflows/downwind.yml", ".gitlab/downwind.yml"
TOKEN = "DOWNWIND_REPOS_TOKEN"
_GITLAB_CI = ".gitlab-ci.yml"
_OTHER_CI = (
    "Jenkinsfile", ".circleci/config.yml", ".buildkite/pipeline.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml",
)  # fmt: skip
_INSTALL = 'pip install "${DOWNWIND_SOURCE:?say in this job where pip gets Downwind}"'
_GITHUB = """\
name: Downwind
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
{submodules}\
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: {install}
        env:
          # Where pip gets Downwind, such as git+https://HOST/downwind.git@TAG. A fork would get no variable.
          DOWNWIND_SOURCE: {source}
{check}
"""
_GITLAB = """\
# Add to .gitlab-ci.yml:  include: .gitlab/downwind.yml
# DOWNWIND_SOURCE says where pip gets Downwind, such as git+https://HOST/downwind.git@TAG
# Set it under `variables`, here or in .gitlab-ci.yml: a fork gets none of the project's own variables.
downwind:
  image: python:3.12
{stage}\
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: "0"
{variables}\
  rules:
{merge_requests}\
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BEFORE_SHA !~ /^0+$/
  script:
    - {install}
{fetch}\
    - downwind check --format gitlab > downwind.json || true
    - downwind check
  artifacts:
    when: always
    reports:
      codequality: downwind.json
"""
_LAST_STAGE = """\
  # Every project has this stage, and GitLab makes no pipeline of it alone. So this job joins the branch or merge
  # request pipelines that the project has, and never decides a merge in the place of its tests.
  stage: .post
"""
_MERGE_REQUESTS = '    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n'
# A name that both services would expand, or that would end a line, has no place in a job.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029$]")


@dataclass(frozen=True, slots=True)
class Job:
    path: str
    text: str
    #: The shell commands that get the other repositories.
    fetch: list[str]
    #: What only a person can do.
    steps: list[str]


def make_job(workspace: Workspace, repos: Sequence[config.Repo], source: str) -> Job | None:
    """By the CI that the repository has, and else by its host. None for a service that we have no job for."""
    path = _path(workspace)
    if path is None:
        return None
    if _UNSAFE.search(source) or without_password(source.removeprefix("git+")) != source.removeprefix("git+"):
        raise DownwindError("`--source` is written into the job, so give a plain URL with no password or variable.")
    has_submodules, on_github = bool(workspace.head.pins), path == GITHUB
    fetch, steps = _fetching(workspace, repos, on_github=on_github)
    steps += [f"Set DOWNWIND_SOURCE in {path} to where pip gets Downwind, such as its git URL."] * (not source)
    if on_github:
        script = indent("\n".join([*fetch, "downwind check --format github"]), " " * 10)
        with_token = f"      - run: |\n{script}\n        env:\n          {TOKEN}: ${{{{ secrets.{TOKEN} }}}}"
        check = with_token if fetch else f"      - run: {script.strip()}"
        submodules = "          submodules: recursive\n" * has_submodules
        text = _GITHUB.format(submodules=submodules, install=_INSTALL, source=json.dumps(source), check=check)
        return Job(path, text, fetch, steps)
    has_jobs = _GITLAB_CI in workspace.head
    variables = ["GIT_SUBMODULE_STRATEGY: recursive"] * has_submodules
    variables += [f"DOWNWIND_SOURCE: {json.dumps(source)}"] * bool(source)
    text = _GITLAB.format(
        stage=_LAST_STAGE if has_jobs else "  stage: test\n",
        variables="".join(f"    {one}\n" for one in variables),
        merge_requests=_MERGE_REQUESTS * has_jobs,
        install=_INSTALL,
        fetch="    - |\n" + indent("\n".join(fetch), " " * 6) + "\n" if fetch else "",
    )
    is_included = any(path in line for line in workspace.head.lines(_GITLAB_CI))
    return Job(path, text, fetch, [*[f"Add `include: {path}` to {_GITLAB_CI}."] * (not is_included), *steps])


def _path(workspace: Workspace) -> str | None:
    head = workspace.head
    if _GITLAB_CI in head or GITLAB in head:
        return GITLAB
    if any(path.startswith(".github/workflows/") for path in head.paths):
        return GITHUB
    host = _host(git.hosted_origin(workspace.root) if workspace.in_git else "")
    if re.search(r"bitbucket|azure\.com|visualstudio\.com", host) or any(one in head for one in _OTHER_CI):
        return None
    return GITLAB if "gitlab" in host else GITHUB


def _fetching(workspace: Workspace, repos: Sequence[config.Repo], *, on_github: bool) -> tuple[list[str], list[str]]:
    commands, steps, urls = [], [], [one.git for one in repos if one.git]
    for repo in (one for one in repos if one.path and not _comes_along(workspace, one.path)):
        top = git.top_level(Path(os.path.realpath(workspace.root / str(repo.path))))
        url = _over_https(git.origin(top)) if top else ""
        folder = Path(os.path.relpath(top, workspace.root)).as_posix() if top else ""
        if not git.is_hosted(url):
            steps.append(f"`{repo.name}` has no remote on a host. Give the job a URL to fetch {repo.path} from.")
        if url and not _UNSAFE.search(url + folder):
            there, urls = f"git -C {shlex.quote(folder)}", [*urls, url]
            commands += [
                f"git init --quiet -- {shlex.quote(folder)}",
                f"{there} fetch --quiet --depth 1 -- {shlex.quote(url)} HEAD",
                f"{there} checkout --quiet --force FETCH_HEAD",
            ]
    if not any(map(git.is_hosted, urls)):
        return commands, steps
    # git asks for the token only where a repository is private, and offers it to the job's own host alone.
    server, user, token = (
        ("GITHUB_SERVER_URL", "x-access-token", TOKEN)
        if on_github
        else ("CI_SERVER_URL", "gitlab-ci-token", "CI_JOB_TOKEN")
    )
    helper = rf'"!f() {{ echo username={user}; echo password=\${token}; }}; f"'
    settings = [(f'"credential.${server}.helper"', helper)]
    over_ssh = dict.fromkeys(url for url in urls if _over_https(url) != url and not _UNSAFE.search(url))
    settings += [
        (shlex.quote(f"url.{_over_https(url)}.insteadOf"), shlex.quote(url))
        for url in over_ssh
        if "://" not in url or url.startswith("ssh:")
    ]
    exports = [
        f"export GIT_CONFIG_KEY_{n}={key} GIT_CONFIG_VALUE_{n}={value}" for n, (key, value) in enumerate(settings)
    ]
    steps.append(
        f"If another repository is private, set the secret {TOKEN} to a token that can read it."
        if on_github
        else "If another project is private, add this one to its CI/CD job token allowlist."
    )
    return [*exports, f"export GIT_CONFIG_COUNT={len(settings)}", *commands], steps


def _comes_along(workspace: Workspace, path: str) -> bool:
    """Whether a checkout of this repository holds that folder."""
    folder = posixpath.normpath(path)
    return folder in workspace.head.pins or any(one.startswith(f"{folder}/") for one in workspace.head.paths)


def _host(url: str) -> str:
    return re.sub(r"^[\w+]+://", "", url).partition("/")[0].rpartition("@")[2].partition(":")[0].lower()


def without_password(url: str) -> str:
    """Over HTTP a lone user is often a token too."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _over_https(url: str) -> str:
    """A job has no SSH key."""
    if not git.is_hosted(url) or url.startswith(("http://", "https://")):
        return without_password(url)
    return f"https://{_host(url)}/{(urlsplit(url).path if '://' in url else url.partition(':')[2]).lstrip('/')}"


def own_source() -> str:
    """Where pip got this very Downwind, if a job could get it there too. Installers record that (PEP 610)."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        record = json.loads(metadata.distribution("downwind").read_text("direct_url.json") or "")
        url, vcs = record["url"], record.get("vcs_info")
        if git.is_hosted(url):
            return f"{vcs['vcs']}+{_over_https(url)}@{vcs['commit_id']}" if vcs else without_password(url)
    return ""
