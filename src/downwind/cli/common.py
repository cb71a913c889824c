"""What every command shares: its options, its output and its progress line."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from downwind.model.errors import DownwindError, did_you_mean

if TYPE_CHECKING:
    from downwind.estate.workspace import Workspace
    from downwind.report.terminal import Style

F = TypeVar("F", bound=Callable[..., Any])
# Work that ends sooner than this shows no progress.
_PATIENCE = 0.5


def _folder(context: click.Context, _option: click.Parameter, directory: str) -> str:
    if not context.resilient_parsing and not os.path.isdir(directory or "."):
        raise DownwindError(f"{directory} is not a folder. Give the repository's folder with `-C DIR`.")
    return directory


directory_option = click.option(
    "-C", "directory", default=".", metavar="DIR", callback=_folder, help="Run as if started in DIR."
)


def common_options(*formats: str) -> Callable[[F], F]:
    """`-C DIR` and `--format`, which is text, json or one of `formats`."""
    choices = click.Choice(["text", "json", *formats])
    output = click.option("--format", "output", type=choices, default="text", help="How to print the result.")
    return lambda command: directory_option(output(command))


all_option = click.option("--all", "everything", is_flag=True, help="Show everything, not just a screenful.")


def dialect_option(about: str) -> Callable[[F], F]:
    """Gives the command our own name for it."""

    def known(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
        if name is None:
            return None
        from downwind.model.dialects import DIALECTS, dialect_named

        if not (found := dialect_named(name)):
            hint = did_you_mean(name, DIALECTS) or f" The dialects are {', '.join(DIALECTS)}."
            raise DownwindError(f"There is no dialect `{name}`.{hint}")
        return found

    return click.option("--dialect", metavar="NAME", callback=known, help=about)


def style(everything: bool = False, workspace: "Workspace | None" = None, output: str = "text") -> "Style":
    """With a `workspace`, lines lead to their git host wherever the `output` can show that."""
    from downwind.report.terminal import Style

    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    colour = (bool(os.environ.get("FORCE_COLOR")) or is_terminal) and not os.environ.get("NO_COLOR")
    clickable, links = colour and is_terminal and output == "text", None
    if workspace and (clickable or output != "text"):
        from downwind.estate.links import lazy_links

        links = lazy_links(workspace)
    return Style(colour, everything, links, clickable)


def show(text: str) -> None:
    """A reader that stops early, such as `head`, changes neither the verdict nor the exit code."""
    try:
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise DownwindError(f"The output cannot be written: {error.strerror}.") from None


def show_document(text: str) -> None:
    """A file's content: exact, for whatever writes one spells a repository's text so that no terminal acts on it."""
    # A narrow locale would fill it with question marks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    show(text)


@contextmanager
def opened(directory: str, store: str | None = None) -> Iterator["Workspace"]:
    """The workspace, with a line on a terminal's stderr that shows how far long work has come."""
    from downwind.estate.workspace import Workspace

    due, shown = time.monotonic() + _PATIENCE, False

    def progress(what: str, done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + 0.1, True
            filled = 20 * done // max(total, 1)
            click.echo(f"\r\x1b[K{what} [{'=' * filled:<20}] {done:,}/{total:,}", err=True, nl=False)

    try:
        yield Workspace(directory, progress if sys.stderr.isatty() else None, store)
    finally:
        if shown:
            click.echo("\r\x1b[K", err=True, nl=False)
