"""`metrics list`, `metrics query` and `metrics check`."""

from pathlib import Path

import click

from downwind.cli.common import all_option, common_options, opened, show, style
from downwind.cli.output import REPORT_FORMATS, show_report
from downwind.cli.quality import show_notes
from downwind.model.errors import DownwindError

_DATA = click.option(
    "--data", metavar="PATH_OR_URL", help="A DuckDB file, a postgresql:// URL, or a folder with a file for each table."
)


@click.group("metrics")
def metrics_command() -> None:
    """List, query and check the metrics that MetricFlow or Cube define."""


@metrics_command.command("list")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@all_option
@common_options()
def _list(names: tuple[str, ...], everything: bool, directory: str, output: str) -> None:
    """List the metrics, or the dimensions of those that you name. The JSON has every name that a query can use."""
    from downwind.metrics.vocabulary import layer_blind_spots, list_metrics
    from downwind.report import data, metrics

    with opened(directory) as workspace:
        graph = workspace.scan()
    listed, spots = list_metrics(graph, names), layer_blind_spots(graph)
    if output == "json":
        show(data.dump(metrics.list_json(listed, spots)))
    else:
        show(metrics.list_text(listed, spots, style(everything), in_full=bool(names)))


@metrics_command.command("query")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--by", metavar="DIMENSION", multiple=True, help="A dimension to group by. Repeat it, or use commas.")
@click.option(
    "--where", metavar="FILTER", multiple=True, help="A filter, such as `channel = web` or `channel in (web, app)`."
)
@click.option("--grain", metavar="GRAIN", help="Group by time: day, week, month, quarter or year.")
@click.option("--limit", type=click.IntRange(min=1), help="The maximum number of rows.")
@_DATA
@click.option("--sql", "only_sql", is_flag=True, help="Print the SQL, and run nothing.")
@click.option("--dialect", metavar="NAME", help="With --sql: the dialect to print. By default, the project's.")
@common_options()
def _query(
    names: tuple[str, ...],
    by: tuple[str, ...],
    where: tuple[str, ...],
    grain: str | None,
    limit: int | None,
    data: str | None,
    only_sql: bool,
    dialect: str | None,
    directory: str,
    output: str,
) -> None:
    """Compute metrics from their definitions."""
    from downwind.metrics.query import Request, answer
    from downwind.model.dialects import DIALECTS
    from downwind.report import metrics
    from downwind.report.data import dump

    if not data and not only_sql:
        raise DownwindError("Say where the tables are with `--data PATH_OR_URL`, or print the query with `--sql`.")
    if dialect and dialect not in DIALECTS:
        raise DownwindError(f"There is no dialect `{dialect}`. Choose one of {', '.join(sorted(DIALECTS))}.")
    if dialect and data:
        raise DownwindError("`--data` decides the dialect. Leave out `--dialect`, or use it with `--sql` alone.")
    request = Request(_split(names), _split(by), where, grain, limit)
    with opened(directory) as workspace:
        table = answer(workspace, request, data, Path(directory), dialect, runs=not only_sql)
    show_notes(table.notes)
    show(
        dump(metrics.table_json(table))
        if output == "json"
        else table.sql
        if only_sql
        else metrics.table_text(table, style())
    )


def _split(given: tuple[str, ...]) -> list[str]:
    return [name for names in given for name in names.split(",") if name.strip()]


@metrics_command.command("check")
@_DATA
@all_option
@common_options(*REPORT_FORMATS)
def _check(data: str | None, everything: bool, directory: str, output: str) -> int:
    """Run each metric's tests, and find SQL that computes a metric in its own way."""
    from downwind.gate.commands.metrics import check_metrics
    from downwind.report.faults import describe

    with opened(directory) as workspace:
        report = check_metrics(workspace, data, Path(directory), describe)
    return show_report(report, output, everything)
