"""Prints a report in the format that was asked for."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from downwind.cli.common import show, style
from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from downwind.estate.workspace import Workspace
    from downwind.model.findings import Report
    from downwind.report.ci import Suggested

REPORT_FORMATS = ("markdown", "github", "sarif", "gitlab", "junit")


def show_report(
    report: "Report",
    output: str,
    everything: bool = False,
    workspace: "Workspace | None" = None,
    edits: "Suggested | None" = None,
) -> int:
    """Returns the exit code. With a `workspace`, lines lead to their git host."""
    if output == "text":
        from downwind.report.text import report_text

        show(report_text(report, style(everything, workspace)))
    elif output == "json":
        from downwind.report import data

        show(data.dump(data.report_json(report)))
    else:
        from downwind.report import ci
        from downwind.report.markdown import report_markdown

        markdown = partial(report_markdown, style=style(workspace=workspace, output=output))
        formats: dict[str, Callable[[Report], str]] = {
            "markdown": markdown,
            "github": partial(ci.github_annotations, edits=edits or {}),
            "sarif": partial(ci.sarif, edits=edits or {}),
            "gitlab": ci.code_quality,
            "junit": ci.junit,
        }
        show(formats[output](report))
        if output == "github" and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
            try:
                with open(path, "a", encoding="utf-8") as file:
                    file.write(markdown(report) + "\n")
            except OSError as error:
                raise DownwindError(f"The step summary {path} cannot be written: {error.strerror}.") from None
    return 0 if report.ok else 1
