"""`status`, `incident` and `log`."""

from typing import TYPE_CHECKING

import click

from downwind.cli.common import all_option, common_options, opened, show, style
from downwind.cli.storage import existing, store_option
from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from downwind.operate.alerts import Sent

alerts_option = click.option("--no-alerts", is_flag=True, help="Do not send alerts.")


def tell_of_alerts(sent: "Sequence[Sent]") -> None:
    from downwind.report.status import alert_line
    from downwind.report.terminal import printable

    for one in sent:
        click.echo(printable(alert_line(one)), err=True)


@click.command("status")
@click.option(
    "--clean-days", type=click.IntRange(0, 90), default=14, show_default=True, metavar="N",
    help="How many days a shadow contract must pass before it is ready to block.",
)  # fmt: skip
@click.option("--strict", is_flag=True, help="Exit 1 if anything is stale, failed or unsafe, outside shadow mode.")
@alerts_option
@store_option
@all_option
@common_options("markdown", "prometheus")
def status_command(
    clean_days: int, strict: bool, no_alerts: bool, store: str | None, everything: bool, directory: str, output: str
) -> int:
    """Show how each contract is doing, and what is stale, failed or unsafe downstream of each root cause."""
    from downwind.operate.alerts import notify
    from downwind.operate.estate import open_estate
    from downwind.operate.status import status
    from downwind.repo import clock
    from downwind.report import data, page
    from downwind.report import status as report

    with opened(directory, store) as workspace, existing(workspace.store(), store) as kept:
        estate = open_estate(workspace)
        found, routes = status(kept, estate, clock.now(), clean_days), workspace.config.alerts
        sent = notify(kept, estate, found, routes, workspace.repo) if routes and not no_alerts else []
    if output == "json":
        show(data.dump(report.status_json(found, estate, sent)))
    elif output == "prometheus":
        show(report.prometheus(found))
    else:
        show(
            page.render(
                report.status_page(found, estate, everything or output == "markdown"), output, style(everything)
            )
        )
    tell_of_alerts(sent)
    return int(strict and not found.ok)


@click.command("incident")
@click.argument("name")
@click.option("--open", "opens", is_flag=True, help="Record the incident, with this diagnosis.")
@click.option("--unsafe", is_flag=True, help="Open it, and mark everything downstream as unsafe until it is closed.")
@click.option("--decide", metavar="TEXT", help="Record a decision.")
@click.option(
    "--close", "closes", is_flag=True, help="Close it. A test must have passed since it opened, or give --reason."
)
@click.option("--reason", metavar="TEXT", default="", help="Why it is closed without a passing test.")
@click.option("--by", metavar="WHO", help="Who is responsible. By default, git's user.email.")
@click.option("--review", metavar="DATE", help="When to look at it again: YYYY-MM-DD, or days such as 30d.")
@click.option("--since", metavar="TIME", help="When the data was last correct, if no test shows that.")
@store_option
@all_option
@common_options("markdown")
def incident_command(
    name: str, opens: bool, unsafe: bool, decide: str | None, closes: bool, reason: str, by: str | None,
    review: str | None, since: str | None, store: str | None, everything: bool, directory: str, output: str,
) -> None:  # fmt: skip
    """Diagnose a broken asset or field: who is affected, what broke, why, and how to recover.

    NAME is what failed, or the dashboard that looks wrong. Nothing is recorded unless you give a flag.
    """
    import getpass

    from downwind.fix.producers.ddl import compatibility_view
    from downwind.model.assets import Ref
    from downwind.operate import incidents
    from downwind.operate.diagnosis import diagnose, find_subject
    from downwind.operate.estate import open_estate
    from downwind.operate.remedy import remedy
    from downwind.operate.status import status
    from downwind.repo import clock, git
    from downwind.report import data, incident, page
    from downwind.sources.runtime.records import moment
    from downwind.store import incidents as kept_incidents

    opens, now = opens or unsafe, clock.now()
    if closes and opens:
        raise DownwindError("Open an incident or close it, and not both at once.")
    if reason and not closes:
        raise DownwindError(
            "`--reason` says why it is closed. Give `--close` too, or record a decision with `--decide`."
        )
    if review and not opens and decide is None:
        raise DownwindError("`--review` dates an incident or a decision. Give `--open` or `--decide` too.")
    day, start = clock.day_from(review, "--review") if review else None, moment(since) if since else None
    if since and start is None:
        raise DownwindError(f"`--since {since}` is not a time. Give one such as 2030-01-31 or 2030-01-31T09:00:00Z.")
    if start and start > now:
        raise DownwindError(f"`--since {since}` is in the future. Give the time at which it was last right.")
    with (
        opened(directory, store) as workspace,
        workspace.store() if opens else existing(workspace.store(), store) as kept,
    ):
        estate = open_estate(workspace)
        state = status(kept, estate, now)
        known = [*(one.ref for one in state.troubles), *(Ref(i.asset, i.field) for i in kept_incidents.incidents(kept))]
        subject, found = find_subject(estate, known, name), None
        who = by or git.ask(workspace.root, "config", "user.email") or getpass.getuser()
        record = incidents.current(kept, subject)
        if opens or (decide is None and not closes):
            found = diagnose(workspace, estate, kept, state, subject, start)
            record = (
                incidents.open_incident(kept, incidents.from_diagnosis(found, state, who, unsafe, day))
                if opens
                else record
            )
        if decide is not None:
            record = incidents.decide(kept, subject, kept_incidents.Decision(decide, who, now, day))
        if closes:
            record = incidents.close(kept, state, subject, who, now, reason)
    plan = remedy(estate, found, compatibility_view) if found else None
    if found and plan and output == "json":
        show(data.dump(incident.incident_json(found, plan, record)))
    elif found and plan:
        look = style(everything or output == "markdown", workspace, output)
        show(page.render(incident.incident_page(found, plan, record, look), output, look))
    elif record and output == "json":
        show(data.dump({"format": data.FORMAT, "incident": incident.record_json(record)}))
    elif record:
        show(style()(incident.record_line(record)))


@click.command("log")
@click.option("--overdue", is_flag=True, help="Show only what is overdue, and exit 1 if anything is.")
@store_option
@all_option
@common_options("markdown")
def log_command(overdue: bool, store: str | None, everything: bool, directory: str, output: str) -> int:
    """Show decisions, waivers, deprecations and incidents, and flag those that are overdue."""
    from downwind.operate.estate import open_estate
    from downwind.operate.log import log
    from downwind.repo import clock
    from downwind.report import data, page, status

    with opened(directory, store) as workspace, existing(workspace.store(), store) as kept:
        entries = [
            one for one in log(workspace, open_estate(workspace), kept, clock.today()) if one.overdue or not overdue
        ]
    if output == "json":
        show(data.dump(status.log_json(entries)))
    elif overdue and not entries:
        show("Nothing is overdue.")
    else:
        most = None if everything or output == "markdown" else 12
        show(page.render(status.log_page(entries, most), output, style(everything)))
    return int(overdue and bool(entries))
