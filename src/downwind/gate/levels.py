"""Gives findings the levels that the config asks for."""

from collections.abc import Iterable

from msgspec.structs import replace

from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Finding, in_order
from downwind.repo import config
from downwind.repo.tree import Tree


def refuse_unknown_rules(settings: config.Config, tree: Tree) -> None:
    for name in settings.levels:
        from downwind.gate.rules import all_rules

        if name not in all_rules():
            line = config.line_of(tree.text(config.FILE), name)
            hint = did_you_mean(name, all_rules()) or " `downwind explain` lists them."
            raise DownwindError(f"{config.FILE}:{line}: there is no rule `{name}`.{hint}")


def levelled(settings: config.Config, finding: Finding) -> Finding | None:
    level = settings.levels.get(finding.rule, finding.level)
    if finding.rule == "config-narrowed" and level != "error":
        level = finding.level
    return None if level == "off" else replace(finding, level=level)


def all_levelled(settings: config.Config, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return in_order(kept for finding in findings if (kept := levelled(settings, finding)))
