"""Compares two files: ODCS contracts, or schemas of one format."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from downwind.model.errors import DownwindError
from downwind.model.findings import Finding, Report, in_order
from downwind.model.place import BlindSpot, Place
from downwind.redact.lines import Cited
from downwind.repo.files import read_file
from downwind.schemas.compat import Mode, compare
from downwind.schemas.file_names import stem
from downwind.schemas.findings import finding, stated_mode
from downwind.schemas.library import SYSTEM
from downwind.schemas.parse import format_of
from downwind.schemas.result import SchemaError
from downwind.schemas.schema import TITLES, Format
from downwind.sources.contracts.schema_loading import load_schema

_CONTRACT = re.compile(
    r"""^["']?(?:apiVersion|dataContractSpecification)["']?\s*:|\bkind["']?\s*:\s*["']?DataContract""", re.MULTILINE
)


def diff(directory: Path, old: str, new: str, mode: Mode | None = None, *, inclusion: bool = False) -> Report:
    """With no `mode`, the old file's own holds."""
    texts = [read_file(directory / name) for name in (old, new)]
    for name, text in zip((old, new), texts, strict=True):
        if not text.strip():
            raise DownwindError(f"{name} is empty. Give two contracts, or two schemas of one format.")
    are_contracts = {
        ".odcs." in name or bool(_CONTRACT.search(text)) for name, text in zip((old, new), texts, strict=True)
    }
    if len(are_contracts) > 1:
        raise DownwindError("Only one of the files is a contract. `downwind import` turns a schema into one.")
    repo, spots = directory.resolve().name, list[BlindSpot]()
    if True in are_contracts:
        from downwind.contracts.evolution.evolve import compare_contracts
        from downwind.contracts.read import read_contract
        from downwind.repo.clock import today

        before, after = read_contract(texts[0], old, repo), read_contract(texts[1], new, repo)
        found = compare_contracts(before, after, mode=mode, inclusion=inclusion, today=today())
    else:
        found = list(_schemas(directory, (old, new), texts, mode, inclusion, spots))
    cited = Cited(new, texts[1])
    found = [one.showing(cited.at_home(one.at.line)) if one.at.path == new and not one.code else one for one in found]
    return Report(in_order(found), tuple(spots), tuple(spots), base=old)


def _schemas(
    directory: Path,
    names: tuple[str, str],
    texts: list[str],
    mode: Mode | None,
    inclusion: bool,
    spots: list[BlindSpot],
) -> Iterator[Finding]:
    kind, repo = _shared_format(names, texts), directory.resolve().name
    old, new = (
        load_schema(directory / name, text, kind, as_written=inclusion) for name, text in zip(names, texts, strict=True)
    )
    try:
        mode = mode or stated_mode(texts[0])
    except SchemaError as error:
        raise DownwindError(f"{names[0]}:{error.line}: {error}.") from None
    # Paths begin at the record in Avro, and at the package in Protobuf.
    subjects = list(new.subjects())
    named = {"avro": subjects, "protobuf": list({name.rpartition(".")[0] for name in subjects})}.get(kind, [])
    asset = f"{SYSTEM}:{named[0] if len(named) == 1 and named[0] else stem(names[1])}"
    own_file = new.outline().file
    for problem in compare(old, new, mode, inclusion=inclusion).problems:
        one = finding(problem, mode, asset, new, repo)
        yield replace(one, at=Place(repo, names[1], one.at.line)) if one.at.path == own_file else one
    for name in new.missing:
        reason = f"`{name}` was not found and is never fetched, so it is assumed to be unchanged"
        spots.append(BlindSpot(Place(repo, names[1], 1), reason))


def _shared_format(names: tuple[str, str], texts: list[str]) -> Format:
    old, new = (format_of(text, name) for name, text in zip(names, texts, strict=True))
    # `{"type": "string"}` is both JSON Schema and Avro, so the other file decides.
    if {old, new} == {"jsonschema", "avro"} and not re.search(r'"(?:\$schema|properties)"\s*:', texts[old == "avro"]):
        return "avro"
    if old != new:
        raise DownwindError(
            f"{names[0]} is {TITLES[old]} and {names[1]} is {TITLES[new]}. "
            "To compare formats, turn each into a contract with `downwind import`."
        )
    return old
