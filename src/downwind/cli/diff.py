"""`diff`."""

from pathlib import Path

import click

from downwind.cli.common import all_option, common_options
from downwind.cli.output import REPORT_FORMATS, show_report
from downwind.model.errors import DownwindError


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option(
    "--mode",
    metavar="MODE",
    help="NONE, BACKWARD, FORWARD, FULL, or one of the last three with _TRANSITIVE. By default, the old file's own.",
)
@click.option("--inclusion", is_flag=True, help="Assume that a writer may send any value that its JSON Schema allows.")
@all_option
@common_options(*REPORT_FORMATS)
def diff_command(
    old: str, new: str, mode: str | None, inclusion: bool, everything: bool, directory: str, output: str
) -> int:
    """Compare two contracts, or two schemas: JSON Schema, Avro or Protobuf."""
    from downwind.gate.commands.diff import diff
    from downwind.schemas.compat import mode_named

    try:
        chosen = None if mode is None else mode_named(mode)
    except ValueError as error:
        raise DownwindError(f"--mode: {error}.") from None
    return show_report(diff(Path(directory), old, new, chosen, inclusion=inclusion), output, everything)
