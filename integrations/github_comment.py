"""The step of action.yml that keeps one comment on a pull request up to date. It never changes the verdict."""

import json
import os
import sys
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from downwind.repo.http import NotSent, request
from downwind.report.markdown import MARKER
from downwind.report.terminal import printable

_PAGE = 100
_FAILED = f"{MARKER}\n### Downwind\n\n**The check could not run on the latest commit.** The job's log says why."


class Refused(NotSent):
    def __init__(self, status: int) -> None:
        hint = " Give the job `pull-requests: write`; a pull request from a fork never has it" * (status in (403, 404))
        super().__init__(f"GitHub answered {status}.{hint}".rstrip("."))


def call(method: str, path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}", "Accept": "application/vnd.github+json"}
    data = None if body is None else json.dumps(body).encode()
    answer = request(method, os.environ["GITHUB_API_URL"].rstrip("/") + path, data, headers)
    if answer.status >= 300:
        raise Refused(answer.status)
    return json.loads(answer.body or "null")


def own_comments(comments: str, marker: str) -> list[dict[str, Any]]:
    """Anyone can write the marker. A person's token has a login, and a job's or an app's is a bot with none."""
    try:
        login = call("GET", "/user")["login"]
    except Refused:
        login = None
    found = []
    for page in count(1):
        listed = call("GET", f"{comments}?per_page={_PAGE}&page={page}")
        for comment in listed:
            author = comment.get("user") or {}
            is_ours = author.get("login") == login if login else author.get("type") == "Bot"
            if is_ours and (comment.get("body") or "").partition("\n")[0].strip() == marker:
                found.append(comment)
        if len(listed) < _PAGE:
            break
    return found


def update(number: int, report: str, directory: str) -> None:
    # Each repository that one pull request checks has a comment of its own.
    marker = MARKER + f"<!-- {quote(directory)} -->" * (os.path.normpath(directory) != ".")
    body = marker + (report or _FAILED).removeprefix(MARKER)
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{number}/comments"
    found = own_comments(comments, marker)
    if found and found[0]["body"].strip() != body:
        call("PATCH", f"{issues}/comments/{found[0]['id']}", {"body": body})
    elif not found and "\n#### " in report:  # a pull request that never had a finding or a blind spot is left in peace
        call("POST", comments, {"body": body})
    for spare in found[1:]:  # two runs at once may each have made one
        call("DELETE", f"{issues}/comments/{spare['id']}")


def main(report: str, directory: str) -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if number := (event.get("pull_request") or {}).get("number"):
        try:
            update(int(number), Path(report).read_text(encoding="utf-8").strip(), directory)
        except (NotSent, ValueError) as error:
            print(f"::warning::The comment was not written: {printable(str(error))}. The report is in the summary.")


if __name__ == "__main__":
    main(*sys.argv[1:])
