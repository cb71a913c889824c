"""Where each line can be seen on the web."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote

from downwind.estate.repos import fetched_commit
from downwind.estate.workspace import Workspace
from downwind.model.errors import DownwindError
from downwind.model.place import Place
from downwind.repo import git
from downwind.repo.tree import CommitTree

_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+(?=/))?[:/]/?(?P<path>[^?#]+)"
)
_WEB = ("http://", "https://")


@dataclass(frozen=True)
class Links:
    #: By repository: a URL with `{path}` and `{line}`.
    templates: Mapping[str, str]
    #: The same for the base of a comparison.
    base: str = ""
    #: The files that differ from the commit that is linked to, whose lines there would be the wrong ones.
    uncommitted: Collection[tuple[str, str]] = field(default_factory=frozenset)

    def of_line(self, at: Place) -> str:
        return self.of_file(at).replace("{line}", str(at.line))

    def of_file(self, at: Place, *, at_base: bool = False) -> str:
        """A URL that still has `{line}` in it, or nothing."""
        if at_base and not at.foreign:
            template = self.base
        else:
            template = "" if (at.repo, at.path) in self.uncommitted else self.templates.get(at.repo, "")
        if not template.lower().startswith(_WEB):
            return ""
        return template.replace("{path}", quote(at.path, errors="replace"))


def check_template(template: str) -> str:
    unknown = set(re.findall(r"\{(\w*)\}", template)) - {"commit", "path", "line"}
    if unknown or not template.lower().startswith(_WEB) or "{path}" not in template:
        raise DownwindError(
            f"`--link {template}` must be an http or https URL with {{path}} in it, and may have {{commit}} and "
            "{line}, such as 'https://git.example.com/shop/blob/{commit}/{path}#L{line}'."
        )
    return template


def template_for(remote: str) -> str:
    """From a remote's URL, less any user or token. A host that is not known is taken to be laid out like GitHub."""
    found = _REMOTE.fullmatch(remote.strip())
    if not found or remote.startswith("file:") or ":" not in remote:
        return ""
    is_web = found["scheme"] in ("http", "https")
    host, path = found["host"].lower(), quote(found["path"].strip("/").removesuffix(".git"), safe="/%~")
    if found["port"] and not found["scheme"]:  # in `git@host:42/repo`, that is no port
        path = f"{found['port'][1:]}/{path}"
    if host in ("ssh.dev.azure.com", "vs-ssh.visualstudio.com"):
        host, path = "dev.azure.com", "/_git/".join(path.removeprefix("v3/").rsplit("/", 1))
    if not is_web:  # `github.com-work` is an alias in ssh's config, for a second account
        host = re.sub(r"^(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org)(?:-[\w-]+)?$", r"\1", host)
    site = f"{found['scheme']}://{host}{found['port'] or ''}" if is_web else f"https://{host}"
    if "/_git/" in path:
        lines = "line={line}&lineEnd={line}&lineStartColumn=1&lineEndColumn=999"
        return f"{site}/{path}?path=/{{path}}&version=GC{{commit}}&{lines}"
    if host == "bitbucket.org":
        return f"{site}/{path}/src/{{commit}}/{{path}}#lines-{{line}}"
    # Bitbucket's own servers have `/scm/` in an HTTP remote, and take ssh on port 7999.
    prefix, scm, rest = f"/{path}".rpartition("/scm/")
    project, _, name = rest.lstrip("/").partition("/")
    is_server = (is_web and scm) or found["port"] == ":7999" or "bitbucket" in host
    if is_server and name and "/" not in name and not re.search("github|gitlab", host):
        owner = f"users/{project[1:]}" if project.startswith("~") else f"projects/{project.upper()}"
        return f"{site}{prefix}/{owner}/repos/{name}/browse/{{path}}?at={{commit}}#{{line}}"
    way = "-/blob" if "gitlab" in host else "src/commit" if re.search("gitea|forgejo|codeberg", host) else "blob"
    return f"{site}/{path}/{way}/{{commit}}/{{path}}#L{{line}}"


def links_of(workspace: Workspace, stated: Mapping[str, str], base: str | None) -> Links:
    """`stated` overrides what the remotes suggest."""
    templates, uncommitted, own = dict(stated), set(), ""
    folders = {workspace.repo: workspace.root} if workspace.in_git else {}
    trees = {other.name: other.tree for other in workspace.others}
    for repo in workspace.config.repos:
        folder = (workspace.root / repo.path).resolve() if repo.path else None
        if folder and git.top_level(folder) == folder:
            folders[repo.name] = folder
        elif repo.git and (tree := trees.get(repo.name)):
            templates[repo.name] = template_for(repo.git).replace("{commit}", fetched_commit(tree.root) or "HEAD")
    for name, folder in folders.items():
        template = stated.get(name) or template_for(git.hosted_origin(folder))
        named = workspace.head.commit if name == workspace.repo and isinstance(workspace.head, CommitTree) else None
        commit = (named or git.head(folder)) if template else None
        templates[name] = template.replace("{commit}", commit) if commit else ""
        uncommitted |= {(name, path) for path in _uncommitted(folder)} if commit and not named else set()
        own = template if name == workspace.repo else own
    return Links(templates, own.replace("{commit}", base) if base else "", uncommitted)


def lazy_links(workspace: Workspace) -> Callable[[Place], str]:
    """Git is asked only when a link is first wanted."""
    links = cache(lambda: links_of(workspace, {}, None))
    return lambda at: links().of_line(at)


def _uncommitted(folder: Path) -> list[str]:
    edited = git.ask(folder, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", "HEAD", "--") or ""
    return f"{edited}\0{git.ask(folder, 'ls-files', '-z', '--others', '--exclude-standard') or ''}".split("\0")
