"""`scan`, `impact`, `trace` and `why`."""

from collections.abc import Callable
from typing import Any

import click

from downwind.cli.common import F, all_option, common_options, opened, show, show_document, style
from downwind.cli.storage import store_option


@click.command("scan")
@store_option
@all_option
@common_options()
def scan_command(store: str | None, everything: bool, directory: str, output: str) -> None:
    """Read the repository, and show what was found and what could not be read."""
    from downwind.report import data, lineage

    with opened(directory, store) as workspace:
        graph = workspace.scan()
    show(
        data.dump(data.graph_json(graph), indent=None)
        if output == "json"
        else lineage.scan_text(graph, style(everything))
    )


def _walk_options(command: F) -> F:
    options: tuple[Callable[[F], F], ...] = (
        click.argument("name"),
        click.option("--values", is_flag=True, help="Follow only the value, not filters or joins."),
        click.option("--kind", "kinds", multiple=True, metavar="KIND", help="Show only this kind, such as dashboard."),
        click.option("--depth", type=click.IntRange(1), metavar="N", help="Show only what is up to N steps away."),
        store_option,
        all_option,
        common_options("markdown", "csv"),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command("impact")
@_walk_options
def impact_command(**given: Any) -> None:
    """List everything downstream of an asset or a field.

    NAME can be any unambiguous ending of its name (`orders.user_id`), its name in your code (`Order.user_id`), or its
    line (`shop/models.py:41`).
    """
    _walk(**given, down=True)


@click.command("trace")
@_walk_options
def trace_command(**given: Any) -> None:
    """List where an asset or a field comes from.

    NAME can be any unambiguous ending of its name (`orders.user_id`), its name in your code (`Order.user_id`), or its
    line (`shop/models.py:41`).
    """
    _walk(**given, down=False)


def _walk(
    name: str, values: bool, kinds: tuple[str, ...], depth: int | None, store: str | None, everything: bool,
    directory: str, output: str, *, down: bool,
) -> None:  # fmt: skip
    from downwind.estate.classes import Classes
    from downwind.estate.links import lazy_links
    from downwind.link.questions import naming
    from downwind.operate import questions
    from downwind.operate.estate import open_estate
    from downwind.report import data, page, sheet, walks

    with opened(directory, store) as workspace:
        estate = open_estate(workspace)
    classes, narrowing = Classes(workspace.config, workspace.others), questions.Narrowing(values, kinds, depth)
    walk = questions.walk(estate, classes, naming.find(estate.graph, name), narrowing, down=down)
    if output == "json":
        show(data.dump(walks.walk_json(walk, lazy_links(workspace)), indent=None))
    elif output == "csv":
        show_document(sheet.as_csv(walks.walk_rows(walk, estate.graph, lazy_links(workspace))))
    else:
        look = style(everything or output == "markdown", workspace, output)
        show(page.render(walks.walk_page(walk, look), output, look))


@click.command("why")
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO")
@store_option
@all_option
@common_options("markdown", "csv")
def why_command(start: str, end: str, store: str | None, everything: bool, directory: str, output: str) -> None:
    """Show the shortest path from one asset or field to another, with its lines.

    FROM and TO are names, as for `downwind impact`.
    """
    from downwind.estate.expressions import Expressions
    from downwind.estate.links import lazy_links
    from downwind.operate import questions
    from downwind.report import data, page, sheet, walks

    with opened(directory, store) as workspace:
        graph = workspace.scan()
    why, expressions = questions.why(graph, start, end), Expressions(workspace.lines_of)
    if output == "json":
        show(data.dump(walks.why_json(why, graph, expressions, lazy_links(workspace))))
    elif output == "csv":
        show_document(sheet.as_csv(walks.why_rows(why, graph, lazy_links(workspace))))
    else:
        look = style(everything, workspace, output)
        show(page.render(walks.why_page(why, graph, expressions, look), output, look))
