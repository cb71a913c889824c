"""Records a waiver in `downwind-waivers.yaml`."""

from dataclasses import replace
from datetime import date, timedelta

from downwind.contracts import WAIVERS, edit
from downwind.contracts.waivers import FORMAT, LONGEST, Waiver, is_ending, read_waivers
from downwind.estate.workspace import Workspace
from downwind.gate.check import check
from downwind.gate.rules import rule_named
from downwind.link.questions import naming
from downwind.model import yaml
from downwind.model.assets import Ref, asset_name
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding
from downwind.model.formats.evidence import RUN_TIME
from downwind.repo import clock, git
from downwind.repo.files import edit_file


def waive(
    workspace: Workspace,
    rule: str,
    name: str,
    reason: str,
    by: str | None,
    expires: date,
    base: str | None = None,
    repo: str = "",
) -> tuple[Waiver, list[Finding]]:
    """The waiver, and the findings of the working tree that it is for. One for the same thing is renewed."""
    today = clock.today()
    if not rule_named(rule).waivable:
        raise DownwindError(f"`{rule}` cannot be waived. `downwind explain {rule}` says how to fix it.")
    if not 0 <= (expires - today).days <= LONGEST:
        latest = today + timedelta(days=LONGEST)
        raise DownwindError(
            f"A waiver expires within {LONGEST} days. Give `--expires` a date from {today} to {latest}."
        )
    by = (by or git.ask(workspace.root, "config", "user.email") or "").strip()
    if not by or not reason.strip():
        raise DownwindError("A waiver says who and why. Give `--by NAME` and `--reason TEXT`.")
    findings = [one for one in check(workspace, base).findings if one.rule == rule]
    ref = _subject(workspace, findings, name)
    waiver = Waiver(rule, ref.asset, ref.field, " ".join(reason.split()), by, expires, repo=repo)
    if repo and repo not in (known := [other.name for other in workspace.others] + [RUN_TIME]):
        raise DownwindError(f"No other repository is called `{repo}`.{did_you_mean(repo, known)}")
    met = [one for one in findings if waiver.is_for(one)]
    if met and not any(one.waivable or one.level != "error" for one in met):
        raise DownwindError(f"A waiver alone does not let a new meaning through. {met[0].help}")

    def record(text: str) -> str:
        nonlocal waiver
        text = _recorded(text, waiver)
        waiver = replace(waiver, line=next(one.line for one in read_waivers(text) if one.subject == waiver.subject))
        return text

    edit_file(workspace.root / WAIVERS, record)
    return waiver, met


def _subject(workspace: Workspace, findings: list[Finding], name: str) -> Ref:
    """A finding's subject comes first, since a field that the change removes is not in the graph."""
    found = set()
    for one in findings:
        field = one.field or ""
        start = name[: -len(field) - 1] if field and name.lower().endswith(f".{field.lower()}") else ""
        if name in (field, one.fingerprint) or (start and is_ending(start, one.asset)):
            found.add(Ref(one.asset, field))
        elif is_ending(name, one.asset):
            found.add(Ref(one.asset))
    if len(found) > 1:
        names = ", ".join(f"`{naming.full_name(ref)}`" for ref in sorted(found))
        raise DownwindError(f"`{name}` could be {names}. Give more of the name.")
    try:
        return found.pop() if found else naming.find(workspace.scan(), name)
    except DownwindError as error:
        subjects = ", ".join(f"`{asset_name(one.asset)}.{one.field or ''}`".replace(".`", "`") for one in findings[:5])
        raise DownwindError(
            f"No finding of that rule is about `{name}`. There is one about {subjects}." if subjects else str(error)
        ) from None


def _recorded(text: str, waiver: Waiver) -> str:
    earlier = [one.subject for one in read_waivers(text)]
    if yaml.load(text) is None:
        text = f"{text.rstrip()}\nformat: {FORMAT}\n".lstrip()
    terms = {"reason": waiver.reason, "by": waiver.by, "expires": str(waiver.expires)}
    if waiver.subject not in earlier:
        scope = {key: value for key, value in (("field", waiver.field), ("repo", waiver.repo)) if value}
        return edit.append(text, [], "waivers", {"rule": waiver.rule, "asset": waiver.asset, **scope, **terms})
    for key, value in terms.items():
        text = edit.put(text, ["waivers", earlier.index(waiver.subject)], key, value)
    return text
