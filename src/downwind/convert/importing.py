"""Reads a file in another format as a contract."""

import re
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from downwind.contracts.model import Contract
from downwind.contracts.write import write_contract
from downwind.convert import IMPORTS
from downwind.convert.exporting import chosen
from downwind.convert.imports.common import ImportedFile
from downwind.convert.result import Converted
from downwind.model.errors import DownwindError
from downwind.repo.files import read_file
from downwind.schemas.file_names import stem
from downwind.schemas.parse import format_of

# Each of these begins a line of the format, whether as YAML or as JSON.
_SIGNS = {
    "dcs": r"""^[^\w\n]*dataContractSpecification["']?\s*:""",
    "odcs": r"""^[^\w\n]*kind["']?\s*:\s*["']?DataContract""",
    "dbt": r"""^(?:models|sources|seeds|snapshots)\s*:|"dbt_schema_version"\s*:""",
    "sql": r"(?i)^[ \t]*create\s+(?:\w+\s+){0,4}table\s",
}


def import_file(path: Path, kind: str | None = None, name: str | None = None, dialect: str | None = None) -> Converted:
    """`kind` is one of IMPORTS, and `name` picks one table, model or message."""
    source = ImportedFile(path, read_file(path), dialect)
    kind = kind or _kind_of(source)
    contract: Contract = import_module(f"downwind.convert.imports.{kind}").read(source)
    if not contract.schema and kind != "dcs":
        why = "".join(f" Line {loss.line}: {loss.reason}." for loss in source.losses[-1:] if not loss.foreign)
        raise DownwindError(
            f"Read as {kind}, {path} has no table, model or record.{why} `--from` takes {', '.join(IMPORTS)}."
        )
    objects = chosen(replace(contract, path=str(path)), name)
    others = {one.name for one in contract.schema} - {one.name for one in objects}
    own_id = contract.id or (objects[0].name if len(objects) == 1 else stem(path.name).partition(".")[0])
    slas = tuple(sla for sla in contract.slas if sla.element.partition(".")[0] not in others)
    losses = [loss for loss in dict.fromkeys(source.losses) if loss.subject.partition(".")[0] not in others]
    return Converted(
        write_contract(replace(contract, id=own_id or "contract", schema=objects, slas=slas)), tuple(losses)
    )


def _kind_of(source: ImportedFile) -> str:
    if source.path.suffix.lower() in (".sql", ".ddl"):
        return "sql"
    signs = {} if source.path.suffix.lower() in (".proto", ".avsc") else _SIGNS
    kind = next((kind for kind, sign in signs.items() if re.search(sign, source.text, re.MULTILINE)), None)
    if kind == "odcs":
        raise DownwindError(
            f"{source.path} is an ODCS contract already. `downwind export` turns it into other formats."
        )
    return kind or format_of(source.text, source.path.name)
