"""`scan`, `impact` and `trace`."""

import click

from downwind.cli.common import all_option, common_options, opened, show, style
from downwind.cli.storage import store_option


@click.command("scan")
@store_option
@all_option
@common_options()
def scan_command(store: str | None, everything: bool, directory: str, output: str) -> None:
    """Read the repository into a lineage graph."""
    from downwind.report import data, lineage

    with opened(directory, store) as workspace:
        graph = workspace.scan()
    show(
        data.dump(data.graph_json(graph), indent=None)
        if output == "json"
        else lineage.scan_text(graph, style(everything))
    )


@click.command("impact")
@click.argument("name")
@store_option
@all_option
@common_options()
def impact_command(name: str, store: str | None, everything: bool, directory: str, output: str) -> None:
    """List all that is downstream of an asset or a field.

    NAME is any unambiguous ending of its name: `orders`, `shop.orders.user_id`.
    """
    _walk(name, store, everything, directory, output, down=True)


@click.command("trace")
@click.argument("name")
@store_option
@all_option
@common_options()
def trace_command(name: str, store: str | None, everything: bool, directory: str, output: str) -> None:
    """List where an asset or a field comes from.

    NAME is any unambiguous ending of its name: `orders`, `shop.orders.user_id`.
    """
    _walk(name, store, everything, directory, output, down=False)


def _walk(name: str, store: str | None, everything: bool, directory: str, output: str, *, down: bool) -> None:
    from downwind.graph import naming, walks
    from downwind.report import data, lineage

    with opened(directory, store) as workspace:
        graph = workspace.scan()
    start = naming.find(graph, name)
    reached = (walks.downstream if down else walks.upstream)(graph, [start])
    spots = graph.blind_spots_around([start.asset, *(one.asset.id for one in reached)])
    if output == "json":
        show(data.dump(data.walk_json(start, reached, spots)))
    else:
        show(lineage.walk_text(start, reached, spots, style(everything), down=down))
