"""Gives findings the levels that the config asks for."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from downwind.model.findings import Finding
from downwind.repo import config
from downwind.repo.tree import Tree


def refuse_unknown_rules(settings: config.Config, tree: Tree) -> None:
    for name in settings.levels:
        from downwind.gate.rules import rule_named

        rule_named(name, f"{config.FILE}:{config.line_of(tree.text(config.FILE), name)}")


def levelled(settings: config.Config, findings: Iterable[Finding]) -> Iterator[Finding]:
    for one in findings:
        level = settings.levels.get(one.rule, one.level)
        if level not in (one.level, "error"):
            from downwind.gate.rules import all_rules

            level = level if all_rules()[one.rule].lowerable else one.level
        if level != "off":
            yield replace(one, level=level)
