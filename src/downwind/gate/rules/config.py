"""Changes to what is checked."""

from collections.abc import Iterator
from itertools import chain

from downwind.gate.change import Change
from downwind.gate.rule import finding, rule
from downwind.model.assets import Ref
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding
from downwind.model.place import Place
from downwind.model.text import plural
from downwind.repo import config
from downwind.repo.globs import matches

_STRICTNESS = {"off": 0, "note": 1, "warning": 2, None: 2.5, "error": 3}


@rule(waivable=False, lowerable=False)
def config_narrowed(change: Change) -> Iterator[Finding]:
    """A change to `downwind.toml` weakens the check, for example by excluding files or lowering a rule's level.

    `check` uses the new config for both sides of the comparison, so a change could hide its own break by excluding the
    reader. This warning points that out to the reviewer, and cannot be switched off.

    ## How to fix it

    Change the config in a separate pull request.
    """
    if not change.sources.changed(config.FILE):
        return
    try:
        old = config.parse_config("\n".join(change.sources.base.lines(config.FILE)))
    except DownwindError:
        old = config.Config()
    new, narrowed = change.config, []
    for glob in new.exclude:
        hidden = [
            path for path in change.sources.head.paths if matches(path, (glob,)) and not matches(path, old.exclude)
        ]
        if hidden:
            narrowed.append((glob, f"`{glob}` is now excluded, which hides {plural(len(hidden), 'file')}"))
    narrowed += [(glob, f"`{glob}` is no longer included") for glob in old.include if glob not in new.include]
    kept = {repo.name for repo in new.repos}
    narrowed += [(one.name, f"`{one.name}` is no longer read") for one in old.repos if one.name not in kept]
    narrowed += [("registry", "the registry is no longer asked")] * bool(old.registry.url and not new.registry.url)
    for name in sorted(old.levels.keys() | new.levels.keys()):
        if _STRICTNESS[new.levels.get(name)] < _STRICTNESS[old.levels.get(name)]:
            narrowed.append((name, f"`{name}` is lowered to {new.levels.get(name, 'its default')}"))
    narrowed += _loosened(old, new)
    advice = "Check that this hides no reader. That is easiest in a separate pull request."
    yield from (_about(change, "config-narrowed", word, message, advice) for word, message in narrowed)


def _about(change: Change, rule_id: str, word: str, message: str, advice: str) -> Finding:
    at = Place(change.repo, config.FILE, config.line_of("\n".join(change.sources.head.lines(config.FILE)), word))
    return finding(change, rule_id, "warning", message, advice, Ref(f"{change.repo}:{config.FILE}", word), at)


@rule()
def pattern_unmatched(change: Change) -> Iterator[Finding]:
    """A pattern under `include` or `exclude` matches no file.

    A mistyped `include` leaves readers unchecked, and a mistyped `exclude` does nothing. Patterns work as in
    `.gitignore`, so one with a slash anywhere but at its end starts from the top of the repository. Files that git
    ignores are never read, so you do not need to exclude them.

    ## How to fix it

    Correct the pattern, or remove it.
    """
    settings, head = change.config, change.sources.head
    patterns = [("include", one) for one in settings.include] + [("exclude", one) for one in settings.exclude]
    for key, glob in dict.fromkeys(patterns):
        paths = chain(head.paths, change.sources.base.paths, (f"{folder}/" for folder in head.submodules))
        if not any(matches(path, (glob,)) for path in paths):
            message = f"`{glob}` under `{key}` matches no file"
            yield _about(change, "pattern-unmatched", glob, message, "Correct it, or remove it.")


def _loosened(old: config.Config, new: config.Config) -> Iterator[tuple[str, str]]:
    """What would hide a reader seen at run time, or let classified data through."""
    for who in (who for who in new.evidence.ignore if who not in old.evidence.ignore):
        yield who, f"what `{who}` was seen to read is now ignored"
    if new.evidence.days < old.evidence.days:
        yield "days", f"a read at run time now counts for {plural(new.evidence.days, 'day')}"
    for mask in (mask for mask in new.classification.masks if mask not in old.classification.masks):
        yield mask, f"`{mask}` now counts as a mask"
    if old.classification.classes != new.classification.classes:
        yield "classes", "the list of classes has changed"
    systems = {system.name: system for system in new.systems}
    for system in old.systems:
        for key in ("classification", "region"):
            if (was := getattr(system, key)) and getattr(systems.get(system.name), key, None) != was:
                yield system.name, f"the {key} of `{system.name}` is no longer `{was}`"
