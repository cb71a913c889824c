"""Values that code spells out, against the enum, pattern and bounds of their property."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from downwind.contracts.model import Cover
from downwind.link.results import Write
from downwind.model.assets import Asset, walk_fields
from downwind.model.errors import DownwindError
from downwind.model.findings import Level
from downwind.model.place import Place

# A constant may be converted on its way, so its type and format are left to other checks.
_NOT_JUDGED = ("type", "format", "timezone", "precision")


def refused(cover: Cover, asset: Asset | None, sent: Iterable[Write]) -> Iterator[tuple[str, Place, str, Level]]:
    """The path, place and words for each constant that is written, or that DDL allows, and the contract does not.

    One of several is a warning, for a test on the way may keep it from being sent.
    """
    spelt: list[tuple[str, object, Place, Level]] = [
        (one.ref.field, value, one.at, "warning" if one.constants[1:] else "error")
        for one in sent
        for value in one.constants or one.type.labels
    ]
    fields = walk_fields(asset.fields if asset else ())
    spelt += [(path, value, at, "error") for path, one in fields if one.origin == "code" for value, at in one.values]
    if not spelt:
        return
    from downwind.emit.judge import issues
    from downwind.emit.rules import rules_of

    with suppress(DownwindError):  # a pattern that is no regular expression, which `lint` reports
        root = rules_of(cover.contract, cover.object)
        for name, value, at, level in dict.fromkeys(spelt):
            path, rule = cover.object.path_of(name), root
            for step in path.split(".") if path else ():
                rule = rule.members.get(step, rule)
                rule = rule.element if rule.element and rule.domain.kind == "array" else rule
            found = issues(value, rule) if path and rule.field == path else ()
            if path and (issue := next((one for one in found if one.check not in _NOT_JUDGED), None)):
                shown = "a value" if rule.secret else repr(value)[:60]
                yield path, at, f"may be {shown}, which breaks the `{issue.check}`", level
