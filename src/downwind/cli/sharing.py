"""`init`, `connect` and `publish`."""

import click

from downwind.cli.common import all_option, common_options, opened, show, style
from downwind.cli.storage import store_option
from downwind.model.errors import DownwindError
from downwind.model.text import plural

_source_option = click.option(
    "--source",
    metavar="URL",
    envvar="DOWNWIND_SOURCE",
    help="Where the CI job installs Downwind from. By default, the URL that you installed it from.",
)


@click.command("init")
@_source_option
@common_options()
def init_command(source: str | None, directory: str, output: str) -> None:
    """Write a starter config and CI job, and suggest which tables are copies of others."""
    from downwind.estate.sharing import ci_jobs, starter
    from downwind.report import data

    with opened(directory) as workspace:
        started = starter.start(workspace, source or ci_jobs.own_source())
    if output == "json":
        copies = [{"from": one.source, "to": one.target, "tables": one.tables} for one in started.proposals]
        show(data.dump({"format": data.FORMAT, "written": started.written, "kept": started.kept, "copies": copies}))
        return
    look = style()
    lines = [*(f"Wrote {path}" for path in started.written), *(f"Left {path} as it is" for path in started.kept)]
    for one in started.proposals:
        lines += ["", f"These look like copies: {look.some(one.tables, 5)}. If they are, put this in downwind.toml:"]
        lines += starter.copy_as_toml(one, "  ").split("\n")
    if started.next_steps:
        lines += ["", "Next:", *(f"  {step}" for step in started.next_steps)]
    show("\n".join(map(look, lines)))


@click.command("connect")
@click.argument("place", metavar="PATH_OR_URL")
@click.option("--write", is_flag=True, help="Add it and its copies to downwind.toml, and write the CI job.")
@click.option("--name", help="The name to show it under. By default, its own name.")
@click.option("--ref", help="The branch, tag or commit of a git URL. By default, its default branch.")
@_source_option
@all_option
@common_options()
def connect_command(
    place: str,
    write: bool,
    name: str | None,
    ref: str | None,
    source: str | None,
    everything: bool,
    directory: str,
    output: str,
) -> None:
    """Protect the readers in another repository, and show which of its source tables come from this one.

    Give the folder of a clone, a git URL, or a file of published facts.
    """
    from pathlib import Path

    from downwind.estate.sharing import ci_jobs, connect
    from downwind.report import connection, data

    with opened(directory) as workspace:
        connected = connect.connect(workspace, place, Path(directory), name, ref)
        if write:
            connect.write_down(workspace, connected, source or ci_jobs.own_source())
    if output == "json":
        show(data.dump(connection.connection_json(connected)))
    else:
        show(connection.connection_text(connected, style(everything)))


@click.command("publish")
@click.argument("destination", metavar="[DEST]", envvar="DOWNWIND_HUB", required=False)
@click.option("--code", is_flag=True, help="Include every line of code in the lineage, for a hub's map.")
@click.option("--results", is_flag=True, help="Send the store's test results and incidents to a hub, instead of facts.")
@click.option("--branch", metavar="NAME", help="The branch to publish to a hub, if not the default branch.")
@click.option("--force", is_flag=True, help="Replace a hub's facts even if they are from a later commit.")
@store_option
@common_options()
def publish_command(
    destination: str | None, code: bool, results: bool, branch: str | None, force: bool, store: str | None,
    directory: str, output: str,
) -> int:  # fmt: skip
    """Share this repository's lineage with others. DEST is a file or a hub's URL, by default DOWNWIND_HUB.

    Another repository that lists it under [[repos]] sees this one's readers without its source. DOWNWIND_TOKEN is sent
    only to the hub that DOWNWIND_HUB names.
    """
    from downwind.estate.sharing import publish
    from downwind.report import data
    from downwind.report.terminal import printable

    if not destination:
        raise DownwindError("Give a file, such as facts.json, or a hub's URL. Or set DOWNWIND_HUB.")
    if results and code:
        raise DownwindError("`--code` goes with facts, and `--results` sends none. Publish twice, once with each.")
    with opened(directory, store) as workspace:
        if results:
            sent = publish.send_results(workspace, destination)
        else:
            sent = publish.publish(workspace, destination, directory, code=code, branch=branch, force=force)
    if output == "json":
        place = {"url" if sent.to_hub else "path": sent.where, "counts": sent.counts}
        more = (
            {"subjects": sent.subjects, "warnings": sent.warnings, "contested": sent.contested} if sent.to_hub else {}
        )
        show(data.dump({"format": data.FORMAT, **place, **more}))
        return int(bool(sent.contested))
    what = " and ".join(plural(count, name.removesuffix("s")) for name, count in sent.counts.items())
    spots = f", with {plural(sent.blind_spots, 'blind spot')}" if sent.blind_spots else ""
    lines = [f"{'Sent' if sent.to_hub else 'Wrote'} {what} to {sent.where}{spots}."]
    lines += [f"  subject {name} is at version {version}" for name, version in sent.subjects.items()]
    show("\n".join(map(style(), lines)))
    for warning in sent.warnings:
        click.echo(f"warning: {printable(warning)}", err=True)
    if sent.contested:
        names = printable(", ".join(sent.contested))
        click.echo(f"error: the facts are published, but this repository did not get {names}.", err=True)
    return int(bool(sent.contested))
