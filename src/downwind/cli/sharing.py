"""`init` and `publish`."""

import click

from downwind.cli.common import common_options, opened, show, style
from downwind.model.text import plural


@click.command("init")
@common_options()
def init_command(directory: str, output: str) -> None:
    """Write a starter config and CI job, and propose copies."""
    from downwind.report import data
    from downwind.workspace import starter

    with opened(directory) as workspace:
        started = starter.start(workspace)
    if output == "json":
        copies = [{"from": one.source, "to": one.target, "tables": one.tables} for one in started.proposals]
        show(data.dump({"format": data.FORMAT, "written": started.written, "kept": started.kept, "copies": copies}))
        return
    look = style()
    lines = [*(f"Wrote {path}" for path in started.written), *(f"Left {path} as it is" for path in started.kept)]
    for one in started.proposals:
        lines += ["", f"These look like copies: {look.some(one.tables, 5)}. If they are, put this in downwind.toml:"]
        lines += starter.as_toml(one, "  ").split("\n")
    show("\n".join(map(look, lines)))


@click.command("publish")
@click.argument("destination", metavar="DEST")
@common_options()
def publish_command(destination: str, directory: str, output: str) -> None:
    """Write this repository's facts to the file DEST.

    Another repository that lists the file under [[repos]] sees this one's readers without its source.
    """
    from downwind.report import data
    from downwind.workspace.publish import publish

    with opened(directory) as workspace:
        path, facts = publish(workspace, destination, directory)
    counts = {"assets": len(facts.assets), "edges": len(facts.edges)}
    if output == "json":
        show(data.dump({"format": data.FORMAT, "path": str(path), "counts": counts}))
    else:
        spots = f", with {plural(len(facts.blind_spots), 'blind spot')}" if facts.blind_spots else ""
        show(
            style()(
                f"Wrote {plural(counts['assets'], 'asset')} and {plural(counts['edges'], 'edge')} to {path}{spots}."
            )
        )
