"""Writes a starter config and CI job. A file that is already there is never changed."""

import json
import os
from dataclasses import dataclass

from downwind.estate.sharing.ci_jobs import make_job
from downwind.estate.workspace import Workspace
from downwind.link.joins.proposals import Proposal, propose_copies
from downwind.repo import config
from downwind.repo.files import write_file

NO_JOB = "Add a step that runs `downwind check` to your CI, in a clone with its whole history."
_CONFIG = """\
# Every key is optional.
format = 1

# dialect = "postgres"
# exclude = ["scratch/**"]
# levels = { logic-changed = "error" }

# For readers in another repository, run: downwind connect PATH_OR_URL --write
"""


@dataclass(frozen=True, slots=True)
class Started:
    written: list[str]
    kept: list[str]
    proposals: list[Proposal]
    #: What only a person can do.
    next_steps: list[str]


def start(workspace: Workspace, source: str) -> Started:
    """`source` is where the job's pip gets Downwind, or empty."""
    workspace.also_called = (workspace.repo,)
    proposals = propose_copies(workspace.scan().joins)
    copies = "".join(
        f"\n# This looks like a copy. If it is, remove the # signs.\n{copy_as_toml(one, '# ')}\n" for one in proposals
    )
    job = make_job(workspace, workspace.config.repos, source)
    started = Started([], [], proposals, [] if job else [NO_JOB])
    for path, text in ((config.FILE, _CONFIG + copies), *([(job.path, job.text)] if job else [])):
        if os.path.lexists(workspace.root / path):
            started.kept.append(path)
        else:
            write_file(workspace.root / path, text)
            started.written.append(path)
    started.next_steps.extend(job.steps if job and job.path in started.written else ())
    return started


def as_toml(table: str, values: dict[str, str], prefix: str = "") -> str:
    # A JSON string is also a TOML string.
    lines = [f"[[{table}]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())]
    return "\n".join(prefix + line for line in lines)


def copy_as_toml(proposal: Proposal, prefix: str = "") -> str:
    return as_toml("copies", {"from": proposal.source, "to": proposal.target}, prefix)
