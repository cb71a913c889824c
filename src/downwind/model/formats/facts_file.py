"""The file that `downwind publish` writes. Every later release must open it: add members with defaults, and no more."""

from typing import Literal

import msgspec
from msgspec import Struct

FORMAT = 1
#: No line of such a file is published or drawn: a seed's fields are at its header, but a blind spot may be at a row.
ROWS_OF_DATA = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
#: A path and a line.
At = tuple[str, int]
#: An asset's id and a field's path, which is empty for the whole asset.
Name = tuple[str, str]


class Record(Struct, omit_defaults=True):
    pass


class FieldRecord(Record):
    name: str
    at: At
    type: str = ""
    nullable: bool = True
    fields: "list[FieldRecord]" = []
    open: bool = True
    origin: Literal["code", "runtime", "declared"] = "code"
    has_default: bool = False


class AssetRecord(Record):
    id: str
    kind: str
    at: At
    fields: list[FieldRecord] = []
    open: bool = False
    defined: bool = True
    unread: bool = False
    owners: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    label: str = ""
    url: str = ""


class EdgeRecord(Record):
    source: Name
    target: Name
    at: At
    use: Literal["value", "filter", "join", "group", "sort", "window", "named", "rows"] = "value"
    named: bool = True
    copies: bool = False
    skips: tuple[str, ...] = ()
    effect: Literal["fails", "null"] = "fails"
    guessed: bool = False
    beside: tuple[Name, ...] = ()
    origin: Literal["code", "runtime", "declared"] = "code"
    events: tuple[str, ...] = ()
    through: tuple[str, ...] = ()


class WriteRecord(Record):
    field: Name
    writer: str
    at: At
    type: str = ""
    nullable: bool = True
    built: bool = False
    open: bool = False
    event: str = ""
    checked: bool = False


class UseRecord(Record):
    """`reader` names the table `asset`, spelt as `written`."""

    written: tuple[str, ...]
    asset: str
    reader: str
    at: At


class DeprecationRecord(Record):
    field: Name
    at: At
    remove_after: str = ""
    replaced_by: str = ""


class FillRecord(Record):
    field: Name
    at: At
    by: Literal["trigger", "backfill"]
    sources: tuple[Name, ...] = ()


class DecoderRecord(Record):
    field: Name
    reader: str
    at: At
    spelt: str
    takes: tuple[str, ...]
    converts: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


class RelianceRecord(Record):
    """A value is in `what` only as a short checksum."""

    need: str
    field: Name
    what: tuple[str, ...]
    reader: str
    at: At
    effect: Literal["fails", "null"] = "fails"
    beside: tuple[Name, ...] = ()


class FactsFile(Record):
    format: int
    repo: str
    commit: str = ""
    published_at: str = ""
    assets: list[AssetRecord] = []
    edges: list[EdgeRecord] = []
    writes: list[WriteRecord] = []
    uses: list[UseRecord] = []
    deprecations: list[DeprecationRecord] = []
    fills: list[FillRecord] = []
    decoders: list[DecoderRecord] = []
    relies: list[RelianceRecord] = []
    blind_spots: list[tuple[At, str]] = []
    copies: list[tuple[str, str]] = []
    #: By path: its owners, and the text of those of its lines that read another repository's fields.
    owners: dict[str, tuple[str, ...]] = {}
    lines: dict[str, dict[int, str]] = {}
    #: Literals were hidden before it was written. A file that does not say so is redacted as it is read.
    redacted: bool = False


class _Header(Struct):
    format: int


def read_facts(data: bytes) -> FactsFile:
    """Raises ValueError with the reason."""
    from downwind.model.text import decode

    try:
        text = decode(data)
        version = msgspec.json.decode(text, type=_Header).format
        if version > FORMAT:
            raise ValueError(f"it has format {version}, which is newer than this Downwind; upgrade it")
        return msgspec.json.decode(text, type=FactsFile)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a file from `downwind publish` ({error})") from None
