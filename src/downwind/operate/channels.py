"""An alert as Slack, PagerDuty, Alertmanager or a webhook takes it."""

import os
import re
import shlex
from datetime import datetime, timedelta
from typing import Any

from downwind.repo import config
from downwind.repo.http import NotSent, host_of, post
from downwind.store.alerts import Alert

_PAGERDUTY = "https://events.pagerduty.com/v2/enqueue"
#: Alertmanager ends an alert by itself, so each is given a week, and is renewed after a day.
RENEW, _LASTS = timedelta(days=1), timedelta(days=7)
_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")
# CI services put a pull request's own words in these, such as its title.
_FROM_CI = ("CI_", "GITHUB_", "BITBUCKET_", "BUILDKITE_", "BUILD_", "SYSTEM_", "CHANGE_", "CIRCLE_", "GIT_", "GITLAB_")


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        if not (stated := os.environ.get(name := found[1] or found[2], "").strip()):
            raise NotSent(f"{name} is not set")
        return stated

    return _VARIABLE.sub(value, text)


def _refuse_leak(route: config.Alert, url: str) -> None:
    """The config is the repository's. If it could choose the host, it could have any secret sent there."""
    if not route.url or not (_VARIABLE.search(route.url) or _VARIABLE.search(route.key)):
        return
    first = _VARIABLE.match(route.url)
    if not first or (first[1] or first[2]).upper().startswith(_FROM_CI) or host_of(_expanded(first[0])) != host_of(url):
        raise NotSent(
            "a value from the environment goes only to an address from the environment: "
            'begin its `url` with a variable of your own, as in "${ALERT_URL}/path"'
        )


def send(route: config.Alert, alert: Alert, now: datetime) -> None:
    """Raises NotSent."""
    url, key = _expanded(route.url), _expanded(route.key)
    _refuse_leak(route, url)
    if route.to == "pagerduty":
        post(url or _PAGERDUTY, _pagerduty(alert, key))
    elif route.to == "alertmanager":
        post(url.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts", [_alertmanager(alert, now)], key)
    else:
        post(url, _slack(alert) if route.to == "slack" else _webhook(alert), key)


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _lines(alert: Alert) -> list[str]:
    lines = [*alert.details, *[f"Downstream: {', '.join(alert.affected)}"] * bool(alert.affected)]
    return [
        *lines,
        *[f"Owners: {' '.join(alert.owners)}"] * bool(alert.owners),
        f"Run: downwind incident {shlex.quote(alert.asset)}",
    ]


def _slack(alert: Alert) -> dict[str, Any]:
    text = f"Resolved: {alert.summary}" if alert.resolved_at else "\n".join((alert.summary, *_lines(alert)))
    return {"text": text[:2900].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")}


def _severity(alert: Alert) -> str:
    return "critical" if alert.tier <= 1 else "error" if alert.tier == 2 else "warning"


def _pagerduty(alert: Alert, key: str) -> dict[str, Any]:
    if alert.resolved_at:
        return {"routing_key": key, "event_action": "resolve", "dedup_key": alert.key}
    payload = {
        "summary": alert.summary[:1024],
        "source": alert.asset,
        "severity": _severity(alert),
        "timestamp": _time(alert.since),
        "component": alert.contract,
        "class": alert.state,
        "custom_details": {"details": _lines(alert)},
    }
    return {"routing_key": key, "event_action": "trigger", "dedup_key": alert.key, "payload": payload}


def _alertmanager(alert: Alert, now: datetime) -> dict[str, Any]:
    labels = {"alertname": "DownwindContractBroken", "asset": alert.asset, "contract": alert.contract}
    return {
        "labels": labels | {"owner": " ".join(alert.owners), "severity": _severity(alert), "incident": alert.key},
        "annotations": {"summary": alert.summary, "description": "\n".join(_lines(alert))},
        "startsAt": _time(min(alert.since, now)),
        "endsAt": _time(alert.resolved_at or now + _LASTS),
    }


def _webhook(alert: Alert) -> dict[str, Any]:
    return {
        "format": 1,
        "status": "resolved" if alert.resolved_at else "firing",
        **{
            name: getattr(alert, name) for name in ("key", "asset", "state", "contract", "summary", "details", "owners")
        },
        "downstream": alert.affected,
        "since": _time(alert.since),
        "resolved_at": alert.resolved_at and _time(alert.resolved_at),
    }
