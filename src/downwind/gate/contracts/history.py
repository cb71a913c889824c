"""A contract against its earlier versions, with the readers that each difference reaches."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import islice

from msgspec.structs import replace

from downwind.contracts import deprecation
from downwind.contracts.evolution import evolve, structure, terms
from downwind.contracts.model import Contract, Cover, version_key
from downwind.gate.change import Change
from downwind.gate.contracts import conformance, reads
from downwind.gate.contracts.covers import UNBOUND, is_produced
from downwind.gate.rule import Broken, affected, readers
from downwind.model.assets import Ref
from downwind.model.findings import Finding, Level, Reader
from downwind.model.place import BlindSpot
from downwind.model.text import plural
from downwind.repo import clock, git
from downwind.sources.contracts.loading import History
from downwind.sources.contracts.units import CONSUMER, CONTRACT

# A pull request may wait this many days for review without its deprecation counting as backdated.
_REVIEW_DAYS = 7
_KEEP = "Keep it until its readers have moved."


def judge_versions(
    change: Change, history: History, base: list[Contract], head: list[Contract], old: Cover | None, new: Cover | None
) -> Iterator[Finding | BlindSpot]:
    """`base` and `head` are all the contracts of each side."""
    if new is None:
        yield from _judge_removal(change, old, head) if old else ()
        return
    found = list(_judge_history(change, history, [*base, *head], old, new)) if old else []
    same = [one for one in head if one.id == new.contract.id != "" and one is not new.contract]
    files = [one for one in same if one.path not in change.sources.base]
    if old is None and all(one.id != new.contract.id for one in base):  # it may have been deleted, and now come back
        files += islice(
            (one for one in history.versions(new.contract) if isinstance(one, Contract) and one.id == new.contract.id),
            1,
        )
    told = {one.field for one in found if isinstance(one, Finding)}
    yield from found
    yield from {one.field: one for one in _against_files(change, files, new) if one.field not in told}.values()


def _judge_history(
    change: Change, history: History, files: list[Contract], old: Cover, new: Cover
) -> Iterator[Finding | BlindSpot]:
    """`files` are the contracts of both sides, among which may be earlier versions."""
    today = clock.today()
    added = new.object.fields.keys() - old.object.fields.keys()
    reshaped = old.contract.mode.endswith("_TRANSITIVE") and structure.shape(old) != structure.shape(new)
    versions = list(history.versions(old.contract)) if added or reshaped else []
    for lack in (one for one in versions if isinstance(one, str)):
        yield BlindSpot(new.at(), f"not every earlier version of {new.label()} could be compared: {lack}")
    earlier = (
        _earlier([one for one in versions if isinstance(one, Contract)], files, old, new) if added or reshaped else []
    )
    dated = deprecation.announced(new.object).keys() - deprecation.announced(old.object).keys()
    written_on = _written_on(change, new, today) if dated else today
    found = list(evolve.compare_covers(old, new, earlier, today, written_on=written_on))
    kept = conformance.written(change.before, old.asset) if added else {}
    removed = evolve.removed_paths(old, new)
    for finding in found:
        # A field that left a narrow contract, and never left the code, is the same field.
        if finding.rule != "name-reused" or finding.field not in kept:
            yield shown(change, finding, old, new, gone=finding.field in removed)
    for path in removed:
        if all(finding.field != path for finding in found):
            own = [*_still_read(change, old, new, path), *_unannounced(old, new, path, today)]
            yield from (shown(change, one, old, new, gone=True) for one in sorted(own, key=lambda one: one.level)[:1])
    if _is_redirected(change, old, new):
        how = f"gives way to {new.label()}"
        found = list(evolve.uncovered(old, new.at("", "physicalName"), today, how))
        yield from (shown(change, finding, old, new) for finding in found)


def _unannounced(old: Cover, new: Cover, path: str, today: date) -> Iterator[Finding]:
    """Readers that no code shows are promised notice too, whatever the version says. The mode NONE promises none."""
    notice = plural(old.contract.notice_days, "day")
    if old.contract.notice_days and old.contract.mode != "NONE" and not deprecation.is_finished(old, path, today):
        message = f"{old.label(path)} is removed without the {notice} of notice that its contract promises"
        advice = f"Keep it, and give notice with `downwind deprecate {new.object.asset_name}.{path}`."
        yield new.finding("deprecation-unfinished", "error", path, message, advice)


def _is_redirected(change: Change, old: Cover, new: Cover) -> bool:
    """Whether it now names another asset. Mending a name that meant nothing does not count."""
    if old.asset == new.asset or old.object.asset_name.lower() == new.object.asset_name.lower():
        return False
    return not old.asset.startswith(UNBOUND) or not is_produced(change.after, new.asset)


def _judge_removal(change: Change, old: Cover, files: list[Contract]) -> Iterator[Finding]:
    now = next((one for one in files if one.id == old.contract.id and one.path == old.contract.path), None)
    at = now.at(None, "status") if now and now.retired else change.sources.follow(old.at())[0]
    how = "is retired" if now and now.retired else "is no longer under contract"
    found = list(evolve.uncovered(old, at, clock.today(), how))
    lines = _readers(change, old, None, "")
    if not found and lines:
        message = f"{old.label()} has come to the end of its deprecation, but is still read"
        found = [
            Finding("deprecation-unfinished", "error", message, _KEEP, old.asset, at, None, lines, cause="still read")
        ]
    for finding in found:
        yield replace(finding, downstream=affected(change, [Ref(old.asset)]), was=change.sources.then(old.at()))


def _against_files(change: Change, files: list[Contract], new: Cover) -> Iterator[Finding]:
    """For versions that the base did not have in force, each under its own mode."""
    for file in files:
        for one in (one for one in file.schema if one.asset_name.lower() == new.object.asset_name.lower()):
            if one.name == new.object.name or len(file.schema) == 1:
                for finding in structure.compare_structure(
                    Cover(file, one, new.asset), new, (), file.mode, clock.today()
                ):
                    advice = f"A file with the same `id` is an earlier version, as {file.path} is. {finding.help}"
                    yield replace(finding, help=advice, code=change.sources.now(finding.at))


def judge_terms(change: Change, pairs: list[tuple[Cover, Cover]]) -> Iterator[Finding]:
    """`pairs` are the objects of one contract, on both sides."""
    old, new = pairs[0]
    assets = {then.object.name: now.asset for then, now in pairs}
    for finding in terms.compare_terms(old.contract, new.contract, assets, clock.today()):
        yield shown(change, finding, old, new)


def _earlier(versions: list[Contract], files: list[Contract], old: Cover, new: Cover) -> list[Cover]:
    others = [one for one in files if one.id == new.contract.id != "" and one.path != new.contract.path]
    versions += sorted(others, key=lambda one: version_key(one.version), reverse=True)
    names = {cover.object.asset_name.lower().rpartition(".")[2] for cover in (old, new)}
    found = []
    for version in versions:
        alike = [one for one in version.schema if one.asset_name.lower().rpartition(".")[2] in names]
        same = [one for one in alike if one.asset_name == old.object.asset_name]
        # Several objects may share a topic, each for one type of event.
        if same[1:] or sum(one.asset_name == old.object.asset_name for one in old.contract.schema) > 1:
            alike = same = [one for one in same if one.name == old.object.name]
        if same or (len(alike) == 1 and alike[0].name == old.object.name):
            found.append(Cover(version, (same or alike)[0], old.asset))
    return found


def _written_on(change: Change, new: Cover, today: date) -> date:
    """The day of the branch's first recent commit to the contract, or else today."""
    span = f"{change.base}..HEAD" if change.base else "HEAD"
    options = "--no-show-signature", "--format=%at"
    stamps = git.ask(change.sources.head.root, "log", *options, span, "--", f":(literal){new.contract.path}")
    days = [datetime.fromtimestamp(int(stamp), UTC).date() for stamp in (stamps or "").split() if len(stamp) < 12]
    return min((day for day in days if 0 <= (today - day).days <= _REVIEW_DAYS), default=today)


def _readers(change: Change, old: Cover, new: Cover | None, path: str) -> tuple[Reader, ...]:
    """Taking a consumer off the list does not free its fields in the same change, unless their notice has run."""
    part = old.object.fields[path] if path else old.object
    edges = reads.reads(change.after, reads.ref_of(change.before, old.asset, path), part.replaced_by)
    broken = [Broken.on(e) for e in edges if not e.target.asset.startswith(CONSUMER + ":")]
    declared = reads.declared_readers(new, path) if new else []
    if not deprecation.is_finished(old, path, clock.today()):
        declared += [one for one in reads.declared_readers(old, path) if all(one.name != d.name for d in declared)]
    return (*readers(change, broken), *declared)


def _still_read(change: Change, old: Cover, new: Cover, path: str) -> Iterator[Finding]:
    lines = _readers(change, old, new, path)
    if lines and deprecation.is_finished(old, path, clock.today()):
        message = f"{old.label(path)} has come to the end of its deprecation, but is still read"
        yield replace(new.finding("deprecation-unfinished", "error", path, message, _KEEP), cause="still read")
    elif lines:
        # The graph goes on guarding code that reads it. Those who wrote down their need have only the contract.
        edges = reads.reads(change.after, reads.ref_of(change.before, old.asset, path))
        asked = any(e.target.asset.startswith(CONTRACT + ":") for e in edges)
        level: Level = (
            "error" if asked or reads.declared_readers(old, path) or reads.declared_readers(new, path) else "warning"
        )
        message = f"{old.label(path)} is no longer promised, but is still read"
        yield replace(new.finding("promise-weakened", level, path, message, _KEEP), cause="still read")


def shown(change: Change, finding: Finding, old: Cover, new: Cover, *, gone: bool = False) -> Finding:
    """Adds the changed line, and what lies downstream."""
    sources, path = change.sources, finding.field or ""
    at, code = finding.at, sources.now(finding.at)
    was = sources.replaced_by(at) if sources.is_new(at) else code
    if gone:
        then = old.at(path)
        at = sources.follow(then)[0] if then.path == at.path else at
        finding, was, code = replace(finding, readers=_readers(change, old, new, path)), sources.then(then), ""
    is_field = path in old.object.fields or path in new.object.fields
    start = reads.ref_of(change.after, finding.asset, path if is_field else "")
    downstream = affected(change, [start]) if finding.level == "error" else ()
    named = {reader.name for reader in finding.readers}
    return replace(
        finding, at=at, was=was, code=code, downstream=tuple(one for one in downstream if one.name not in named)
    )
