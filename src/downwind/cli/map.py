"""`map`."""

import click

from downwind.cli.common import common_options, opened, show, style
from downwind.cli.storage import existing, store_option


@click.command("map")
@click.option(
    "-o", "--output", "destination", metavar="FILE", default="map.html", show_default=True, help="The file to write."
)
@click.option("--base", metavar="REF", help="Colour what the working tree adds, removes and breaks since REF.")
@click.option(
    "--link", metavar="URL",
    help="A template for links to your code, with {commit}, {path} and {line}. By default, from `origin`.",
)  # fmt: skip
@store_option
@common_options()
def map_command(
    destination: str, base: str | None, link: str | None, store: str | None, directory: str, output: str
) -> None:
    """Write the lineage as one HTML file, which works offline."""
    import os
    from contextlib import nullcontext
    from pathlib import Path

    from downwind.estate.links import check_template, links_of
    from downwind.map.comparison import compare
    from downwind.map.page import render
    from downwind.model.errors import DownwindError
    from downwind.model.text import plural
    from downwind.operate.estate import open_estate
    from downwind.repo.files import write_file
    from downwind.report import data, summary

    path = Path(directory, os.path.expanduser(destination))
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise DownwindError(
            f"`-o {destination}` is not an HTML file. Give a name that ends in .html, such as map.html."
        )
    with opened(directory, store) as workspace:
        stated = {workspace.repo: check_template(link)} if link else {}
        comparison = None if base is None else compare(workspace, base)
        estate, links = open_estate(workspace), links_of(workspace, stated, comparison.commit if comparison else None)
        with existing(workspace.store(), store) if workspace.evidence else nullcontext() as kept:
            text = render(workspace, estate, kept, links, comparison)
    write_file(path, text)
    assets, spots = len(estate.graph.assets()), len(estate.graph.blind_spots)
    if output == "json":
        verdict = {"ok": comparison.report.ok} if comparison else {}
        counts = {"asset_count": assets, "blind_spot_count": spots}
        show(data.dump({"format": data.FORMAT, "path": str(path), **counts, **verdict}))
        return
    show(style()(f"Wrote {path}: {plural(assets, 'asset')}" + f", {plural(spots, 'blind spot')}" * bool(spots) + "."))
    if comparison:
        show(style()(summary.verdict(comparison.report)))
