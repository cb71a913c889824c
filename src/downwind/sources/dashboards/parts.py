"""Plans a unit for each part of LookML and of Superset's exports."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from downwind.link.catalog import MODELLED, Asker
from downwind.link.linker import Linking
from downwind.link.results import Linked, Parts
from downwind.link.targets import in_another_target
from downwind.link.units import Meaning, Names, Unit
from downwind.model.dialects import DIALECTS
from downwind.model.memo import digest
from downwind.model.place import Place
from downwind.model.text import decode
from downwind.repo.tree import LARGEST, Unavailable
from downwind.sources.dashboards import lookml, lookml_files, superset
from downwind.sources.dashboards.form import PART, Part
from downwind.sources.side import Side
from downwind.sql.reading.detect import dialect_votes, vote

_MOST_UNPACKED = 8 * LARGEST


def plan_dashboards(side: Side, paths: list[str]) -> None:
    paths = [path for path in paths if not side.layout.why_skipped(path)]
    looker = [path for path in paths if path.endswith((".lkml", ".lookml"))]
    for part in (*_looker(side, looker), *_superset(side, sorted(set(paths) - set(looker)))):
        plan_part(side, part)


def plan_part(side: Side, part: Part) -> None:
    declared = side.layout.declared(part.path)
    part = replace(part, dialect=part.dialect or _dialect(side, part.path))
    schema = DIALECTS[part.dialect].default_schema
    schema = declared.default_schema if declared and declared.default_schema is not None else schema
    asker = Asker(side.layout.system(part.path), part.path, (schema,) if schema else ())
    at, namespace = side.place(part.path, part.line), side.plan.namespace("dashboards", _meaning)
    unit = side.plan.add(Unit.of(asker, _link, part, at, namespace=namespace))
    if part.key:
        side.plan.claim(unit, part.id, (f"part {part.key}",), MODELLED)


def _link(linking: Linking, part: Part, at: Place) -> Linked:
    from downwind.sources.dashboards.linking import link_part

    return link_part(linking, part, at)


def _meaning(names: Names, parts: Parts) -> Meaning | None:
    is_part = len(parts) == 2 and parts[0] == PART
    return Meaning((f"part {parts[1]}",), parts[1]) if is_part else in_another_target(names, parts)


def _dialect(side: Side, path: str) -> str:
    declared = side.layout.declared(path)
    guessed = side.guesses.get("dbt") or side.guesses.get("looker") or "postgres"
    return (declared and declared.dialect) or side.config.dialect or guessed


def _looker(side: Side, paths: list[str]) -> Iterator[Part]:
    """A project is a folder with a manifest, or else all that is left."""
    files = side.read_each(paths, lookml_files.Block, lookml_files.read_file, "Reading LookML", lambda p: p[-6:])
    if files and "looker" not in side.guesses:
        votes = side.read_each(list(files), dict[str, int], lambda _, text: dialect_votes(text), "Looking at LookML")
        side.guesses["looker"] = vote(list(votes.values())) or ""
    roots = sorted(
        (path.removesuffix("manifest.lkml") for path in files if re.search("(^|/)manifest.lkml$", path)), key=len
    )
    projects: dict[str, dict[str, lookml_files.Block]] = {}
    for path, file in files.items():
        if file.key == "unread":
            side.blind(path, file.line, file.name)
        projects.setdefault(next((root for root in reversed(roots) if path.startswith(root)), ""), {})[path] = file
    for root, own in projects.items():
        system = "looker" if len(projects) == 1 or not root else f"looker-{root.rstrip('/').rpartition('/')[2]}"
        yield from lookml.Project(system, own).parts()


def _superset(side: Side, paths: list[str]) -> Iterator[Part]:
    loose = [path for path in paths if not path.endswith(".zip")]
    files = side.read_each(loose, superset.Exported, lambda _, text: superset.read_file(text), "Reading Superset")
    for path in (path for path in paths if path.endswith(".zip")):
        try:
            key = digest("superset zip", side.tree.digest(path))
            inside = side.memo.once(key, dict[str, superset.Exported], partial(_unpacked, side, path))
        except Unavailable as error:
            side.blind(path, 1, str(error))
        else:
            files |= {f"{path}/{name}": one for name, one in inside.items()}
    for path, one in files.items():
        if one.kind == "unread":
            side.blind(path, one.line, one.name)
    yield from superset.Export(files, _dialect(side, paths[0])).parts() if files else ()


def _unpacked(side: Side, path: str) -> dict[str, superset.Exported]:
    try:
        with zipfile.ZipFile(io.BytesIO(side.tree.read(path))) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith((".yaml", ".yml"))]
            if sum(one.file_size for one in members) > _MOST_UNPACKED:
                raise Unavailable(f"it unpacks to more than {_MOST_UNPACKED >> 20} MB")
            # Only these two methods stop at the size that an entry states.
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
                raise Unavailable("it is not packed as Superset packs it")
            # The top folder is named after the moment of the export.
            return {one.filename.partition("/")[2]: superset.read_file(_member(archive, one)) for one in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OverflowError) as error:
        raise Unavailable(f"the archive cannot be read: {error}") from None


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> str:
    if entry.file_size > LARGEST:
        raise Unavailable(f"a file in it unpacks to more than {LARGEST >> 20} MB")
    with archive.open(entry) as file:
        return decode(file.read(entry.file_size))
