"""`ingest`, `rank`, `backfill` and `audit`."""

import os
from pathlib import Path

import click

from downwind.cli.common import all_option, common_options, dialect_option, opened, show, show_document, style
from downwind.cli.storage import store_option
from downwind.model.errors import DownwindError

_ENDINGS = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json", ".txt": "text", "": "text"}


@click.command("ingest")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@dialect_option("The SQL dialect of the queries, if it is not detected.")
@click.option("--strict", is_flag=True, help="Exit 1 if a line cannot be read. The rest is still kept.")
@store_option
@all_option
@common_options()
def ingest_command(
    files: tuple[str, ...], dialect: str | None, strict: bool, store: str | None, everything: bool, directory: str,
    output: str,
) -> int:  # fmt: skip
    """Store OpenLineage events, query logs, dbt's results, deploys or a database's catalog for other commands to use.

    FILE may be gzipped, a folder, `-` for standard input, or the URL of a database.
    """
    from downwind.operate.ingest import ingest
    from downwind.repo.storage import open_store, root_of
    from downwind.report import data, page, plans

    repo = root_of(directory).name
    with open_store(directory, store) as kept:
        taken = ingest(kept, files, Path(directory), dialect)
    if output == "json":
        show(data.dump(plans.ingest_json(taken, repo)))
    elif any(one.bad_lines or not one.problem for one in taken):
        show(page.render(plans.ingest_page(taken, repo), output, style(everything)))
    if failed := [one for one in taken if one.problem]:
        others = f" Nor can {style().some((one.name for one in failed[1:]), 5)} be used." if failed[1:] else ""
        raise DownwindError(f"{failed[0].name}: {failed[0].problem}{others}")
    return int(strict and any(one.bad_count for one in taken))


@click.command("rank")
@click.option(
    "--draft", type=click.IntRange(1), metavar="N", help="Write shadow contracts for the top N that have none."
)
@click.option("--into", metavar="DIR", help="Where drafts are written. By default, contracts.")
@store_option
@all_option
@common_options("markdown", "csv")
def rank_command(
    draft: int | None, into: str | None, store: str | None, everything: bool, directory: str, output: str
) -> None:
    """List the assets that most need a contract, and the fields that nothing reads."""
    from downwind.operate import rank
    from downwind.operate.estate import open_estate
    from downwind.report import data, page, plans, sheet

    if into and not draft:
        raise DownwindError("`--into` says where drafts go. Give `--draft N` too.")
    with opened(directory, store) as workspace:
        estate = open_estate(workspace)
    ranked, spots = rank.rank(estate), estate.graph.blind_spots
    written = rank.draft(estate.graph, ranked, draft or 0, Path(directory, into or "contracts"))
    drafts = [(one, os.path.relpath(path, directory)) for one, path in written]
    if output == "json":
        show(data.dump(plans.rank_json(ranked, drafts, spots)))
    elif output == "csv":
        show_document(sheet.as_csv(plans.rank_rows(ranked)))
    else:
        look = style(everything)
        show(page.render(plans.rank_page(ranked, drafts if draft else None, len(spots), look), output, look))


@click.command("backfill")
@click.argument("name")
@store_option
@all_option
@common_options("markdown", "csv")
def backfill_command(name: str, store: str | None, everything: bool, directory: str, output: str) -> None:
    """List everything that is derived from a field or an asset, in the order in which to rebuild it.

    NAME is any unambiguous ending of its name: `orders`, `shop.orders.user_id`.
    """
    from downwind.link.questions import naming
    from downwind.operate.backfill import backfill
    from downwind.report import data, page, plans, sheet

    with opened(directory, store) as workspace:
        graph = workspace.scan()
    plan, look = backfill(graph, naming.find(graph, name)), style(everything or output == "markdown", workspace, output)
    if output == "json":
        show(data.dump(plans.backfill_json(plan)))
    elif output == "csv":
        show_document(sheet.as_csv(plans.backfill_rows(plan)))
    else:
        show(page.render(plans.backfill_page(plan, look), output, look))


@click.command("audit")
@click.argument("name")
@click.option("--at", "ref", metavar="REF", help="Read this commit, not the working tree.")
@click.option("-o", "--output", "file", metavar="FILE", help="Write to FILE. Its extension decides the format.")
@store_option
@all_option
@common_options("markdown", "html")
def audit_command(
    name: str, ref: str | None, file: str | None, store: str | None, everything: bool, directory: str, output: str
) -> None:
    """Report where a figure came from, step by step, with its contracts, readers and blind spots.

    NAME is a field or a metric, by any unambiguous ending of its name: `orders.total`, `metric.revenue`.
    """
    from downwind.operate.audit import audit
    from downwind.repo.files import write_file
    from downwind.report import audit as report
    from downwind.report import data, page
    from downwind.report.terminal import Style

    written = _ENDINGS.get(Path(file).suffix.lower()) if file else output
    if written is None:
        raise DownwindError(
            f"`-o {file}` is not a report format. Give a name that ends in {', '.join(filter(None, _ENDINGS))}."
        )
    written = written if output in ("text", "json") and written != "text" else output
    with opened(directory, store) as workspace:
        found = audit(workspace, name, ref)
    look = style(everything or bool(file) or written != "text", workspace, written)
    look = Style(False, True, look.links) if file else look
    text = (
        data.dump(report.audit_json(found))
        if written == "json"
        else page.render(report.audit_page(found, look), written, look)
    )
    if file:
        write_file(Path(directory, file), text + "\n")
        text = data.dump({"format": data.FORMAT, "path": file}) if output == "json" else look(f"Wrote {file}.")
    show(text)
