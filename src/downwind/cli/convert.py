"""`import` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from downwind.cli.common import all_option, common_options, dialect_option, opened, show, show_document, style
from downwind.cli.storage import store_option
from downwind.convert import EXPORTS, IMPORTS
from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from downwind.contracts.model import Contract
    from downwind.convert.result import Converted

_TARGETS = (*EXPORTS, "masking-view", "openlineage")
_name_option = click.option("--name", metavar="NAME", help="Convert only this table, model or record.")
_file_option = click.option("-o", "--output", "destination", metavar="FILE", help="Write to FILE, not to stdout.")


@click.command("import")
@click.argument("file")
@click.option("--from", "kind", type=click.Choice(IMPORTS), help="The file's format, if it is not detected.")
@dialect_option("The SQL dialect, if it is not detected.")
@_name_option
@_file_option
@all_option
@common_options()
def import_command(
    file: str, kind: str | None, dialect: str | None, name: str | None, destination: str | None, everything: bool,
    directory: str, output: str,
) -> None:  # fmt: skip
    """Turn a schema, DDL, dbt properties or an older contract into ODCS."""
    from downwind.convert.importing import import_file

    # A contract is edited by hand once it is there.
    if destination and Path(directory, destination).exists():
        raise DownwindError(f"{destination} already exists. Remove it first, or choose another name.")
    converted = import_file(Path(directory, file), kind, name, dialect)
    _deliver(converted, file, destination, everything, directory, output)


@click.command("export")
@click.argument("contract", required=False)
@click.option("--to", "target", type=click.Choice(_TARGETS), required=True, help="The format to write.")
@_name_option
@_file_option
@store_option
@all_option
@common_options()
def export_command(
    contract: str | None, target: str, name: str | None, destination: str | None, store: str | None, everything: bool,
    directory: str, output: str,
) -> None:  # fmt: skip
    """Write a contract as a schema, DDL, dbt properties, code, a masking view or a page.

    `--to openlineage` needs no CONTRACT: it writes the whole graph, and `-o` may then be a URL.
    """
    from downwind.contracts.read import read_contract
    from downwind.convert.exporting import export
    from downwind.repo.files import read_file

    if contract and destination and Path(directory, destination).resolve() == Path(directory, contract).resolve():
        raise DownwindError(f"{destination} is the contract itself. Choose another name.")
    read = read_contract(read_file(Path(directory, contract)), contract) if contract else None
    if target == "openlineage":
        _export_events(read, destination, store, directory, output)
        return
    if not contract or not read:
        raise DownwindError(f"Give the CONTRACT to write as {target}.")
    converted = _masked(read, name, directory) if target == "masking-view" else export(read, target, name)
    _deliver(converted, contract, destination, everything, directory, output)


def _masked(contract: "Contract", name: str | None, directory: str) -> "Converted":
    from downwind.convert.exporting import chosen
    from downwind.convert.masking import masking_views
    from downwind.estate.classes import Classes
    from downwind.gate.contracts.inherit import with_inherited

    with opened(directory) as workspace:
        contract = with_inherited(workspace, contract)
    return masking_views(contract, chosen(contract, name), Classes(workspace.config))


def _export_events(
    contract: "Contract | None", destination: str | None, store: str | None, directory: str, output: str
) -> None:
    from downwind.model.text import plural
    from downwind.operate import openlineage
    from downwind.repo.files import write_file
    from downwind.report import data

    with opened(directory, store) as workspace:
        events = openlineage.events_of(workspace, contract)
    lines = "".join(data.dump(event, indent=None) + "\n" for event in events)
    if destination and "://" in destination:
        destination = openlineage.send(events, destination)
    elif destination:
        write_file(Path(directory, destination), lines)
    if output == "json":
        show(data.dump({"format": data.FORMAT, "count": len(events), **({} if destination else {"events": events})}))
    else:
        show(style()(f"Wrote {plural(len(events), 'event')} to {destination}.") if destination else lines.rstrip())


def _deliver(
    converted: "Converted", source: str, destination: str | None, everything: bool, directory: str, output: str
) -> None:
    """Losses go to stderr, so that stdout can be redirected to a file."""
    from downwind.convert.result import grouped
    from downwind.repo.files import write_file
    from downwind.report import data
    from downwind.report.terminal import printable

    if destination:
        write_file(Path(directory, destination), converted.text)
    if output == "json":
        repo = Path(directory).resolve().name
        losses = [
            {"subject": one.subject, "reason": one.reason, "at": {"repo": repo, "path": source, "line": one.line}}
            for one in converted.losses
        ]
        show(data.dump({"format": data.FORMAT, "text": converted.text, "losses": losses}))
        return
    if not destination:
        show_document(converted.text.removesuffix("\n"))
    click.echo("Lost in the conversion:" if converted.losses else "Nothing was lost in the conversion.", err=True)
    for reason, subjects in grouped(converted.losses).items():
        where = f": {style(everything).some(subjects, 6)}" if subjects else ""
        click.echo(printable(f"  {reason}{where}"), err=True)
