"""Asks a schema registry whether it would take the schema files that a change touches."""

from collections.abc import Iterator

from downwind.estate.sharing.registry import Registry
from downwind.gate.change import Change
from downwind.gate.rule import affected
from downwind.model.assets import Ref
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding
from downwind.model.place import BlindSpot, Place
from downwind.repo import config
from downwind.repo.layout import Layout
from downwind.schemas.file_names import stem
from downwind.schemas.library import Library
from downwind.sources.contracts.schema_files import schema_library


def ask_registry(change: Change, url: str, known: list[Finding | BlindSpot]) -> Iterator[Finding | BlindSpot]:
    """`known` are the findings of our own comparison. A file that already fails there is not asked about."""
    head = change.sources.head
    library = schema_library(head, Layout(head, change.config, change.repo), change.after.memo)
    stated = change.config.registry.subjects
    for path in stated:
        if path not in library.summaries:
            line = config.line_of(head.text(config.FILE), path)
            raise DownwindError(f"{config.FILE}:{line}: `{path}` is not a schema file. Correct or remove it.")
    failing = {one.at.path for one in known if isinstance(one, Finding) and one.level == "error"}
    paths = [path for path in dict.fromkeys((*library.own, *stated)) if change.sources.changed(path)]
    if not (paths := [path for path in paths if path not in failing]):
        return
    registry = Registry(url)
    registered = registry.subjects()
    for path in paths:
        named = stated.get(path, ())
        wanted = [named] if isinstance(named, str) else list(named)
        subjects = [one for one in wanted or _usual_subjects(library, path) if one in registered]
        lacking = [
            f"the registry has no subject `{one}`, so it is not asked" for one in wanted if one not in registered
        ]
        if not subjects and not wanted:
            lacking = ["the registry has no subject by this file's name; give one under [registry.subjects]"]
        yield from (BlindSpot(Place(change.repo, path, 1), reason) for reason in lacking)
        yield from (one for subject in subjects for one in _asked(change, registry, library, path, subject))


def _usual_subjects(library: Library, path: str) -> list[str]:
    """Its name as a topic's or a record's, and for Protobuf each path that could import it."""
    names = (stem(path), *library.subjects(path))
    parts = path.split("/") if path.endswith(".proto") else []
    imports = ("/".join(parts[start:]) for start in range(len(parts)))
    return list(dict.fromkeys((*names, *(f"{name}-value" for name in names), *imports)))


def _asked(
    change: Change, registry: Registry, library: Library, path: str, subject: str
) -> Iterator[Finding | BlindSpot]:
    kind, sources = library.summaries[path].format, change.sources
    references = registry.references(subject) if library.summaries[path].needs else []
    verdict = registry.verdict(subject, library.text(path), kind, references)
    at = sources.first_edit(Place(change.repo, path, 1))
    if verdict is None:
        reason = f"the registry cannot read it as a version of `{subject}`; what it refers to may not be registered yet"
        yield BlindSpot(at, reason)
    if verdict is None or verdict.is_compatible:
        return
    # What the registry refused already is not this change's doing.
    before = registry.verdict(subject, sources.base.text(path), kind, references) if path in sources.base else None
    old = set(before.messages or ()) if before else set()
    messages = [one for one in verdict.messages or () if one not in old]
    is_new = bool(messages) or before is None or before.is_compatible
    why = " ".join(messages or verdict.messages or ["it gives no reason"])[:1000].rstrip(".")
    asset = library.asset_id(path, library.subjects(path)[0])
    yield Finding(
        "schema-incompatible",
        "error" if is_new else "warning",
        f"the registry {'would refuse' if is_new else 'already refuses'} this as a version of `{subject}`: {why}",
        "Make the change compatible with what is registered, or it will fail when the producer starts.",
        asset,
        at,
        downstream=affected(change, [Ref(asset), Ref(f"kafka:{subject.removesuffix('-value')}")]),
        was=sources.replaced_by(at),
        code=sources.now(at),
        check=subject,
    )
