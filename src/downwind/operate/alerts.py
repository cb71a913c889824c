"""Tells a contract's owners once when it breaks, and once when it recovers.

What is to be sent is written to the store first, so an alert that cannot be delivered is tried again by the next run.
"""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.assets import asset_name
from downwind.model.memo import digest
from downwind.operate import channels
from downwind.operate.estate import Estate
from downwind.operate.status import Cause, Status
from downwind.operate.troubles import STATES, Trouble
from downwind.repo import config
from downwind.repo.http import BadRequest, NotSent
from downwind.store import alerts
from downwind.store.alerts import ALERTS, Alert, Delivery
from downwind.store.database import Store

_HOLD = 300
_MOST = 8


class Sent(Struct, frozen=True):
    alert: Alert
    #: The kind of route, or empty where the owners have none.
    to: str
    #: Why it was not delivered.
    problem: str = ""


def _counts(trouble: Trouble) -> bool:
    """Whoever marks an asset unsafe knows of it."""
    return not trouble.shadow and trouble.state != "unsafe" and not (trouble.outcome and trouble.outcome.waived)


def _due(estate: Estate, cause: Cause, repo: str) -> Iterator[Alert]:
    """The root's owners are told. If its trouble alerts nobody, those of each contract that it breaks are."""
    own = list(filter(_counts, cause.troubles))
    if own and (alert := _alert(estate, cause, own, repo)):
        yield alert
        return
    for asset_id in dict.fromkeys(one.ref.asset for one in cause.symptoms):
        own = [one for one in cause.symptoms if one.ref.asset == asset_id and _counts(one)]
        if own and estate.covers_of(asset_id) and (alert := _alert(estate, cause, own, repo)):
            yield alert


def _alert(estate: Estate, cause: Cause, troubles: list[Trouble], repo: str) -> Alert | None:
    """An asset with no contract alerts where a blocking one lies downstream."""
    asset_id = troubles[0].ref.asset
    assets = (asset_id, *(asset.id for asset, _ in cause.affected))
    blocking = (one for asset in assets for one in estate.covers_of(asset) if one.contract.blocking)
    # Another repository alerts for its own contracts.
    cover = next((one for one in blocking if one.asset == asset_id or not one.contract.foreign), None)
    if cover is None or cover.contract.foreign:
        return None
    first = min(troubles, key=lambda one: (STATES.index(one.state), one.since))
    since = min(one.since for one in troubles)
    names = [asset.name for asset, _ in cause.affected if asset.id != asset_id]
    details = [one.message[:300] for one in troubles[:_MOST] if one is not first]
    details += [f"It follows from {asset_name(cause.asset)}"] * (cause.asset != asset_id)
    return Alert(
        key=f"downwind-{digest(repo, asset_id, since)}",
        asset=asset_id,
        state=first.state,
        summary=f"{asset_name(asset_id)} {'is stale' if first.state == 'stale' else 'fails'}: {first.message[:300]}",
        details=tuple(details),
        owners=estate.owners(asset_id) or estate.owners(cover.asset),
        affected=(*names[:_MOST], *[f"{len(names) - _MOST} more"] * (len(names) > _MOST)),
        contract=cover.contract.id,
        tier=cover.contract.tier,
        since=since,
    )


def _routes(routes: Sequence[config.Alert], owners: Sequence[str]) -> dict[str, config.Alert]:
    """Two owners who share a channel are told once."""
    own = [one for one in routes if one.owner.lower() in map(str.lower, owners)]
    return {_route_id(one): one for one in own or (one for one in routes if one.owner == "*")}


def _route_id(route: config.Alert) -> str:
    return digest(route.to, route.url, route.key)


def notify(store: Store, estate: Estate, status: Status, routes: Sequence[config.Alert], repo: str) -> list[Sent]:
    """What was sent, and what could not be."""
    due = {alert.asset: alert for cause in status.causes for alert in _due(estate, cause, repo)}
    # An alert ends when its asset is well, and not when a cause upstream is found or a waiver is given.
    unwell = {one.ref.asset for one in status.troubles if one.state != "unsafe"}
    known = {_route_id(one): one for one in routes}
    found = [
        Sent(alert, "", "no [[alerts]] route matches its owners")
        for alert in due.values()
        if not _routes(routes, alert.owners)
    ]
    with store.write(ALERTS):
        kept = alerts.deliveries(store, repo)
        firing = {one.alert.asset: one.alert for one in kept if not one.alert.resolved_at}
        for alert in (firing.get(asset_id, new) for asset_id, new in due.items()):
            fresh = (Delivery(alert=alert, route=route) for route in _routes(routes, due[alert.asset].owners))
            kept += [one for one in fresh if all(one.id != other.id for other in kept)]
        todo = []
        for one in (one for one in kept if one.held_until < time.time()):
            if one.alert.asset not in unwell and not one.alert.resolved_at:
                one = replace(one, alert=replace(one.alert, resolved_at=status.at))
            is_silenced = not one.sent_at and one.alert.asset not in due
            if one.route not in known or is_silenced:
                alerts.forget(store, one)
            elif _is_owed(one, known[one.route], status.at):
                alerts.keep(store, repo, replace(one, held_until=time.time() + _HOLD))
                todo.append(replace(one, held_until=0))
    down: dict[str, str] = {}
    for one in todo:
        try:
            if one.route in down:
                raise NotSent(down[one.route])
            channels.send(known[one.route], one.alert, status.at)
        except NotSent as error:
            down |= {} if isinstance(error, BadRequest) else {one.route: str(error)}
            alerts.keep(store, repo, one)
            found.append(Sent(one.alert, known[one.route].to, str(error)))
            continue
        if one.alert.resolved_at:
            alerts.forget(store, one)
        else:
            alerts.keep(store, repo, replace(one, sent_at=status.at))
        found.append(Sent(one.alert, known[one.route].to))
    return found


def _is_owed(one: Delivery, route: config.Alert, now: datetime) -> bool:
    if one.alert.resolved_at or one.sent_at is None:
        return True
    return route.to == "alertmanager" and now - one.sent_at >= channels.RENEW
