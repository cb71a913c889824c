"""`relay` and `outbox`."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from downwind.cli.common import F, all_option, common_options, show, style
from downwind.model.errors import DownwindError
from downwind.model.text import plural

if TYPE_CHECKING:
    from downwind.emit.relay.schema_ids import SchemaIds
    from downwind.emit.relay.source import OutboxTable

_SECONDS = click.FloatRange(0.001, 3600)


def _outbox_options() -> Callable[[F], F]:
    about = "The application's database: a postgresql:// URL or a SQLite file. Also DOWNWIND_OUTBOX."
    database = click.option("--db", "database", envvar="DOWNWIND_OUTBOX", metavar="URL", help=about)
    table = click.option("--table", default="outbox", show_default=True, metavar="NAME", help="The outbox table.")
    return lambda command: database(table(command))


def _open(
    database: str | None, table: str, directory: str, patience: float = 30, *, writes: bool = True
) -> "OutboxTable":
    from downwind.emit.relay.opening import open_source

    if not database:
        raise DownwindError("Name the database that holds the outbox, with `--db URL` or DOWNWIND_OUTBOX.")
    return open_source(database, table, Path(directory), patience, writes=writes)


def _say(message: str) -> None:
    from downwind.repo import clock
    from downwind.report.terminal import printable

    try:
        click.echo(f"{clock.now():%Y-%m-%dT%H:%M:%SZ} {printable(message)}", err=True)
    except OSError:
        return  # A log that nobody reads any more is no reason to stop delivering.


def _schema_ids(destination: str, registry: str | None, where: str, timeout: float) -> "SchemaIds | None":
    from downwind.emit.relay.schema_ids import SchemaIds

    is_kafka = destination.lower().startswith("kafka://")
    if where == "prefix" and not (is_kafka and registry):
        raise DownwindError("`--schema-id prefix` is for Kafka, and needs `--registry URL` or DOWNWIND_HUB.")
    if not is_kafka or where == "none":
        return None
    if not registry:
        _say("No registry is named, so events name no schema. For its deserializers, set DOWNWIND_HUB or `--registry`.")
        return None
    return SchemaIds(registry, timeout, _say, as_prefix=where == "prefix")


@click.command("relay")
@_outbox_options()
@click.option("--to", "destination", required=True, metavar="DEST", help="kafka://HOST:PORT, an HTTP URL, or a file.")
@click.option("--set", "options", multiple=True, metavar="NAME=VALUE",
              help="A Kafka property or an HTTP header. ${VARIABLE} is read from the environment.")  # fmt: skip
@click.option("--registry", envvar=["DOWNWIND_REGISTRY", "DOWNWIND_HUB"], metavar="URL",
              help="For Kafka: where schema ids come from. By default DOWNWIND_REGISTRY or DOWNWIND_HUB.")  # fmt: skip
@click.option("--schema-id", type=click.Choice(["header", "prefix", "none"]), default="header", show_default=True,
              help="Where a Kafka message has its schema id. With a prefix, it is not plain JSON.")  # fmt: skip
@click.option("--once", is_flag=True, help="Stop when the outbox is empty. Exit 1 if rows are parked.")
@click.option(
    "--batch",
    type=click.IntRange(1, 50_000),
    default=1000,
    show_default=True,
    help="How many events to send at a time.",
)
@click.option(
    "--interval", type=_SECONDS, default=0.1, show_default=True, help="Seconds to wait when the outbox is empty."
)
@click.option("--timeout", type=_SECONDS, default=10, show_default=True, help="Seconds to wait for the destination.")
@click.option("--metrics", metavar="[HOST:]PORT", help="Serve Prometheus metrics at /metrics.")
@common_options()
def relay_command(
    database: str | None, table: str, destination: str, options: tuple[str, ...], registry: str | None,
    schema_id: str, once: bool, batch: int, interval: float, timeout: float, metrics: str | None, directory: str,
    output: str,
) -> int:  # fmt: skip
    """Deliver the outbox's events to Kafka, HTTP or a file.

    Each event arrives at least once, and events with the same key arrive in order. You can run several relays at once.
    SIGTERM stops one cleanly.
    """
    import gc
    import signal

    from downwind.emit.relay.loop import Relay, Settings
    from downwind.emit.relay.metrics import serving
    from downwind.emit.relay.sinks import open_sink
    from downwind.report import data

    with ExitStack() as stack:
        # Unlike the other commands it runs for months, so its garbage must be collected.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(10_000, 10, 10)
        source = stack.enter_context(closing(_open(database, table, directory, patience=4 * timeout + 10)))
        ids = _schema_ids(destination, registry, schema_id, timeout)
        sink = stack.enter_context(closing(open_sink(destination, options, Path(directory), timeout, ids)))
        relay = Relay(source, sink, Settings(batch, interval, once, timeout), _say)
        for number in (signal.SIGTERM, signal.SIGINT):
            stack.callback(signal.signal, number, signal.signal(number, relay.stop.ask))
        if metrics:
            watched = stack.enter_context(closing(_open(database, table, directory, writes=False)))
            _say(f"Metrics are at {stack.enter_context(serving(metrics, relay.counts, watched))}")
        if not once:
            _say(f"Relaying {table} of {source.name} to {sink.name}")
        relay.run()
        finished = once and not relay.stop.asked
        parked = sum(one.parked for one in source.backlog()) if finished else relay.counts.parked
    if output == "json":
        show(data.dump({"format": data.FORMAT, "delivered": relay.counts.delivered, "parked": parked}))
    else:
        left = f" {plural(parked, 'is', 'are')} parked: see `downwind outbox`." if parked else ""
        show(style()(f"Delivered {plural(relay.counts.delivered, 'event')} to {sink.name}.{left}"))
    return int(finished and parked > 0)


@click.command("outbox")
@click.argument("action", type=click.Choice(["status", "replay", "discard", "ddl"]), default="status")
@click.argument("names", nargs=-1, metavar="[ID]...")
@_outbox_options()
@all_option
@common_options("prometheus")
def outbox_command(
    action: str, names: tuple[str, ...], database: str | None, table: str, everything: bool, directory: str, output: str
) -> None:
    """Show the outbox's backlog, and replay parked events.

    \b
    status            show the waiting events, and why any were parked as undeliverable
    replay [ID]...    let these parked events, or all of them, be sent again
    discard ID...     delete these parked events, and print them as JSON Lines
    ddl [DIALECT]     print the table's SQL, for postgres or sqlite
    """
    from downwind.report import data, outbox

    if action == "ddl":
        from downwind.emit.table import script

        text = script(" ".join(names) or "postgres", table)
        return show(data.dump({"format": data.FORMAT, "sql": text}) if output == "json" else text.rstrip())
    if (action == "discard" and not names) or (action == "status" and names):
        raise DownwindError(f"`outbox {action}` takes {'no ids' if names else 'the ids of parked events'}.")
    with closing(_open(database, table, directory, writes=action != "status")) as source:
        if action != "status":
            return _mend(source, action, names, output)
        if output == "prometheus":
            from downwind.emit.relay.metrics import backlog_text

            return show(backlog_text(source.backlog()).rstrip())
        backlog, stuck = source.backlog(), source.stuck()
    as_json = output == "json"
    return show(
        data.dump(outbox.as_json(backlog, stuck)) if as_json else outbox.as_text(backlog, stuck, style(everything))
    )


def _mend(source: "OutboxTable", action: str, names: tuple[str, ...], output: str) -> None:
    from downwind.emit.relay.file import lines
    from downwind.report import data

    known = {one.id for one in source.stuck() if one.parked or action == "replay"}
    for name in (name for name in names if name not in known):
        raise DownwindError(f"No parked event has the id `{name}`. `downwind outbox --all` lists them.")
    if action == "discard":
        # Printed first: it is the only copy.
        click.echo(lines(source.parked(names)).decode(), nl=False)
        click.echo(f"Discarded {plural(source.discard(names), 'event')}.", err=True)
    elif output == "json":
        show(data.dump({"format": data.FORMAT, "replayed": source.replay(names)}))
    else:
        count = source.replay(names)
        show(f"The relay will send {plural(count, 'event')} again." if count else "No event is parked.")
