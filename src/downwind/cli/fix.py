"""`fix` and `rename`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from downwind.cli.common import F, all_option, common_options, opened, show, show_document, style
from downwind.cli.storage import store_option
from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from downwind.estate.workspace import Workspace
    from downwind.fix.edits import Fix


def _edit_options() -> Callable[[F], F]:
    write = click.option("--write", is_flag=True, help="Edit the files, and print no patch.")
    patches = click.option(
        "--patches", metavar="DIR", help="Where other repositories' patches go. By default, .downwind/patches."
    )
    return lambda command: write(patches(store_option(all_option(common_options()(command)))))


@click.command("fix")
@click.option("--base", metavar="REF", help="Compare with REF, as `check` does.")
@click.option("--shim", is_flag=True, help="Give the producer its old name back, and leave the readers alone.")
@_edit_options()
def fix_command(
    base: str | None, shim: bool, write: bool, patches: str | None, store: str | None, everything: bool,
    directory: str, output: str,
) -> int:  # fmt: skip
    """Move the readers that a rename breaks to the new name. Prints a patch for `git apply`."""
    from downwind.fix.command import fix

    with opened(directory, store) as workspace:
        found = fix(workspace, base, shim=shim)
    return _deliver(workspace, found, write, patches and Path(directory, patches), everything, output)


@click.command("rename")
@click.argument("name")
@click.argument("new")
@click.option(
    "--step", type=click.Choice(["add", "move", "remove", "all"]),
    help="One of the three steps, or all in one patch. By default, `all` where that is safe, and else `add`.",
)  # fmt: skip
@click.option("--status", "asks", is_flag=True, help="Say where the rename stands, and edit nothing.")
@_edit_options()
def rename_command(
    name: str, new: str, step: str | None, asks: bool, write: bool, patches: str | None, store: str | None,
    everything: bool, directory: str, output: str,
) -> int:  # fmt: skip
    """Carry a field's rename through its producer and every reader. Prints a patch for `git apply`."""
    from downwind.fix.rename.command import rename, status
    from downwind.report import data, edits

    if asks and (step or write):
        raise DownwindError("`--status` edits nothing. Leave out `--step` and `--write`, or leave out `--status`.")
    with opened(directory, store) as workspace:
        found = status(workspace, name, new) if asks else rename(workspace, name, new, step)
    if isinstance(found, edits.RenameProgress):
        look = style(everything, workspace)
        show(data.dump(edits.progress_json(found)) if output == "json" else edits.progress_text(found, look))
        return 0
    return _deliver(workspace, found, write, patches and Path(directory, patches), everything, output)


def _deliver(
    workspace: "Workspace", found: "Fix", writes: bool, folder: Path | str | None, everything: bool, output: str
) -> int:
    """Standard output holds the patch alone, so that it can be piped."""
    from downwind.fix.patch import patch
    from downwind.fix.write import save_patches, write
    from downwind.report import data, edits

    saved = save_patches(workspace, found.edits, Path(folder) if folder else None)
    if writes:
        write(workspace, found.edits)
    look = style(everything, workspace)
    if output == "json":
        show(data.dump(edits.fix_json(found, saved, writes)))
    elif writes:
        show(edits.fix_text(found, saved, writes, look))
    else:
        if text := patch(workspace, (one for one in found.edits if not one.at.foreign)):
            show_document(edits.coloured(text, look) if sys.stdout.isatty() else text.removesuffix("\n"))
        click.echo(edits.fix_text(found, saved, writes, look), err=True)
    return 0 if found.ok else 1
