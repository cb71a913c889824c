"""`test`, and the options that it shares with `infer --data`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from downwind.cli.common import F, all_option, common_options, show
from downwind.cli.operate import alerts_option, tell_of_alerts
from downwind.cli.output import REPORT_FORMATS, show_report
from downwind.cli.storage import store_option

if TYPE_CHECKING:
    from downwind.quality.run import DataSelection


def data_options(since: str) -> Callable[[F], F]:
    options = [
        click.option(
            "--data",
            metavar="PATH_OR_URL",
            help="A file, folder or glob; the URL of a database, a topic or a bucket; or dbt:// for dbt's profile.",
        ),
        click.option("--since", metavar="[COLUMN=]WHEN", help=f"Only rows since 7d ago, a date or a time. {since}"),
        click.option("--partition", metavar="NAME=VALUE", multiple=True, help="Only rows with this value."),
        click.option("--spark", metavar="URL", help="Run on Spark: sc://HOST:PORT, or a master such as local[*]."),
        click.option(
            "--time-limit",
            metavar="SECONDS",
            type=click.FloatRange(0, 2_000_000, min_open=True),
            default=600.0,
            help="How long a database query or reading a topic may take. By default 600.",
        ),
        click.option(
            "--max-scan", metavar="SIZE", help="How much one run may scan in BigQuery or Snowflake. By default 100GB."
        ),
    ]

    def decorated(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorated


def source_from(options: dict[str, Any]) -> "DataSelection":
    from downwind.engines.connect import MAX_SCAN, Limits, parse_size
    from downwind.quality.checks.window import parse_partition
    from downwind.quality.run import DataSelection

    seconds, scan = options.pop("time_limit"), options.pop("max_scan")
    return DataSelection(
        limits=Limits(seconds, parse_size(scan) if scan else MAX_SCAN),
        partition=parse_partition(options.pop("partition")),
        **options,
    )


def show_notes(notes: Sequence[str]) -> None:
    from downwind.report.terminal import printable

    for note in notes:
        click.echo(f"note: {printable(note)}.", err=True)


@click.command("test")
@click.argument("contracts", metavar="CONTRACT_OR_FOLDER...", nargs=-1, required=True)
@data_options("By default all, or 7d where scans are billed.")
@click.option("--server", metavar="NAME", help="One of the contract's servers. By default, its only one.")
@click.option("--object", metavar="NAME", help="Test only this object of the contract's schema.")
@click.option("--strict", is_flag=True, help="Also fail on a check that could not be run.")
@alerts_option
@store_option
@all_option
@common_options(*REPORT_FORMATS)
def test_command(
    contracts: tuple[str, ...],
    strict: bool,
    no_alerts: bool,
    store: str | None,
    everything: bool,
    directory: str,
    output: str,
    **source: Any,
) -> int:
    """Test data against contracts, where the data is, and record the run.

    A folder stands for every contract in it. If one cannot be tested, the others still are, and the exit code is 2.
    """
    from downwind.operate.lookups import lookups
    from downwind.quality import estate
    from downwind.repo.config import config_at
    from downwind.repo.storage import open_store, root_of

    tested = estate.test_files(contracts, source_from(source), directory, lookups(directory), strict=strict)
    show_notes(tested.notes)
    # The verdict is shown first, so that a store that is down does not lose it.
    if output == "json":
        from downwind.report import data
        from downwind.report.tests import tested_json

        show(data.dump(tested_json(tested)))
    else:
        show_report(tested.report, output, everything)
    with open_store(directory, store) as opened:
        estate.record(opened, tested)
        if not no_alerts and tested.results and config_at(root_of(directory)).alerts:
            from downwind.operate.after_test import alert

            tell_of_alerts(alert(directory, store, opened, [one.contract for one in tested.results]))
    return 2 if tested.errors else 0 if tested.report.ok else 1
