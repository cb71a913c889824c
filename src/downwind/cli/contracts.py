"""`lint`, `infer`, `deprecate` and `waive`."""

from typing import Any

import click

from downwind.cli.common import all_option, common_options, opened, show, show_document, style
from downwind.cli.output import REPORT_FORMATS, show_report
from downwind.cli.quality import data_options, show_notes, source_from
from downwind.model.errors import DownwindError


@click.command("lint")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@all_option
@common_options(*REPORT_FORMATS)
def lint_command(files: tuple[str, ...], everything: bool, directory: str, output: str) -> int:
    """Validate contracts, and list the problems that the repository already has.

    With no FILE, it checks every contract and waiver, each producer against its contract, and all lineage.
    """
    from pathlib import Path

    if files:
        from downwind.gate.commands.lint_files import lint_files

        report = lint_files(Path(directory).resolve(), [Path(file) for file in files])
    else:
        from downwind.gate.commands.lint import lint_repository
        from downwind.report.faults import describe

        with opened(directory) as workspace:
            report = lint_repository(workspace, describe)
    return show_report(report, output, everything)


@click.command("infer")
@click.argument("name", required=False)
@click.option("--consumer", is_flag=True, help="Write a consumer's contract, with what the code in this folder needs.")
@data_options("By default, 90d.")
@click.option("-o", "--output", "file", metavar="FILE", help="Write to FILE, not to stdout.")
@common_options()
def infer_command(
    name: str | None, consumer: bool, file: str | None, directory: str, output: str, **source: Any
) -> None:
    """Write a first contract for an asset, from your code or from its data.

    It covers the fields that are read, with their keys, limits, descriptions and owner. With --consumer and no NAME, it
    covers everything that this folder reads from others.

    With --data, the contract describes the actual rows, and is in shadow mode. If there are several tables, NAME
    chooses one. If FILE is already a contract, it is extended.
    """
    from pathlib import Path

    from downwind.contracts.write import to_document, write_contract
    from downwind.repo.files import write_file
    from downwind.report import data

    from_data = source["data"] is not None or source["spark"] is not None
    if from_data and consumer:
        raise DownwindError("`--consumer` is read from code, and `--data` from rows. Give one of them.")
    if not from_data and (source["since"] or source["partition"]):
        raise DownwindError("`--since` and `--partition` choose rows. Give `--data` too.")
    if not (name or consumer or from_data):
        raise DownwindError("Give the NAME of an asset, `--consumer` or `--data`. `downwind scan` lists the assets.")
    here = Path(directory).resolve()
    if from_data and name and not file and name.endswith((".yaml", ".yml")) and (here / name).is_file():
        name, file = None, name
    kept = here / file if file and from_data and (here / file).is_file() else None
    if file and (here / file).exists() and not kept:
        raise DownwindError(
            f"{file} already exists, and would be overwritten. Choose another name, or remove it first."
        )
    text = ""
    if from_data:
        from downwind.quality.inference.infer import enrich_contract, infer_contract

        rows = source_from(source | {"data": source["data"] or ""})
        contract, notes, text = enrich_contract(kept, name, rows, here) if kept else infer_contract(name, rows, here)
        show_notes(notes)
    else:
        from downwind.gate.commands import infer

        with opened(directory) as workspace:
            graph = workspace.scan()
        folder = "".join(f"{part}/" for part in here.relative_to(workspace.root).parts)
        contract = (
            infer.consumer_contract(graph, name, workspace.repo, folder)
            if consumer
            else infer.producer_contract(graph, name or "", workspace.root, workspace.head)
        )
    if file:
        write_file(here / file, text or write_contract(contract))
    if output == "json":
        show(data.dump({"format": data.FORMAT, "contract": to_document(contract)}))
    elif file:
        show(f"Wrote {file}." + ("" if consumer else f" `downwind lint {file}` lists what only you can add."))
    else:
        show_document(write_contract(contract).rstrip("\n"))


@click.command("deprecate")
@click.argument("name")
@click.option("--replaced-by", metavar="NEW", default="", help="What readers should move to.")
@click.option(
    "--remove-after", metavar="DATE", help="YYYY-MM-DD, or days such as 30d. By default, after its noticeDays."
)
@common_options()
def deprecate_command(name: str, replaced_by: str, remove_after: str | None, directory: str, output: str) -> None:
    """Give a field or an asset a removal date in its contract, and print a notice for its readers."""
    from downwind.gate.commands.deprecate import deprecate
    from downwind.repo.clock import day_from
    from downwind.report import data, notices

    with opened(directory) as workspace:
        notice = deprecate(
            workspace, name, replaced_by, day_from(remove_after, "--remove-after") if remove_after else None
        )
    show(data.dump(notices.notice_json(notice)) if output == "json" else notices.notice_text(notice, style()))


@click.command("waive")
@click.argument("rule")
@click.argument("name")
@click.option("--reason", required=True, help="Why this is acceptable, for the reviewer.")
@click.option("--expires", metavar="DATE", required=True, help="YYYY-MM-DD, or days such as 30d. At most 90 days away.")
@click.option("--by", metavar="WHO", help="Who is responsible. By default, git's user.email.")
@click.option("--base", metavar="REF", help="The --base that you gave to `check`, if any.")
@click.option("--repo", default="", metavar="NAME", help="Waive it only for the readers in this other repository.")
@common_options()
def waive_command(
    rule: str,
    name: str,
    reason: str,
    expires: str,
    by: str | None,
    base: str | None,
    repo: str,
    directory: str,
    output: str,
) -> None:
    """Let a finding through until a date, in downwind-waivers.yaml.

    NAME is the field that the finding is about, or an asset to cover all of its fields.
    """
    from downwind.gate.commands.waive import waive
    from downwind.repo.clock import day_from
    from downwind.report import data, notices

    with opened(directory) as workspace:
        waiver, met = waive(workspace, rule, name, reason, by, day_from(expires, "--expires"), base, repo)
    show(data.dump(notices.waiver_json(waiver, met)) if output == "json" else notices.waiver_text(waiver, met, style()))
