"""Finds what one Avro schema cannot read of another, or reads as something else."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from downwind.schemas.avro.model import AvroField, AvroType
from downwind.schemas.avro.resolve import Branch, counterpart, plain, readable, sample, source_of
from downwind.schemas.result import Problem, inside

#: Puts a value in its place in a whole record.
_Wrap = Callable[[Any], Any]


class Comparison:
    def __init__(self, writer: AvroType, reader: AvroType) -> None:
        self.writer = writer
        self.reader = reader
        self._seen: set[tuple[AvroType, AvroType]] = set()

    def problems(self) -> list[Problem]:
        return list(self._types(self.writer, self.reader, "", lambda value: value))

    def _broken(self, path: str, reason: str, build: Callable[[], Any]) -> Problem:
        try:
            example = build()
        except LookupError:
            return Problem("undecided", path, f"{reason}, but the writer's schema allows no record to show it")
        if readable(example, self.writer, self.reader):
            return Problem("undecided", path, f"{reason}, but no record was found to show it")
        return Problem("incompatible", path, reason, plain(example))

    def _types(self, writer: AvroType, reader: AvroType, path: str, wrap: _Wrap) -> Iterator[Problem]:
        if writer.kind == "union":
            for part in writer.parts:
                yield from self._types(part, reader, path, partial(_in_branch, wrap, part))
            return
        target = counterpart(writer, reader)
        if target is None:
            reason = f"the writer may send {writer}, and the reader takes {reader or 'nothing'}"
            yield self._broken(path, reason, lambda: wrap(sample(writer)))
            return
        if (writer, target) in self._seen:
            return
        self._seen.add((writer, target))
        yield from _meaning(writer, target, path)
        if writer.kind == "record":
            yield from self._fields(writer, target, path, wrap)
        elif writer.kind == "array":
            yield from self._types(writer.parts[0], target.parts[0], path, lambda value: wrap([value]))
        elif writer.kind == "map":
            yield from self._types(writer.parts[0], target.parts[0], path, lambda value: wrap({"a": value}))
        elif writer.kind == "enum" and (
            lost := [s for s in writer.stated["symbols"] if not readable(s, writer, target)]
        ):
            reason = f"the writer may send `{lost[0]}`, which the reader's enum lacks and has no default for"
            yield self._broken(path, reason, lambda: wrap(lost[0]))

    def _fields(self, writer: AvroType, reader: AvroType, path: str, wrap: _Wrap) -> Iterator[Problem]:
        for field in reader.fields:
            source, here = source_of(field, writer), inside(path, field.name)
            if source:
                yield from self._types(source.type, field.type, here, partial(_in_field, wrap, writer, source))
            elif "default" not in field.stated:
                reason = "the reader has no default for it, and the writer does not send it"
                yield replace(self._broken(here, reason, lambda: wrap(sample(writer))), lacking=True)


def _in_branch(wrap: _Wrap, branch: AvroType, value: Any) -> Any:
    return wrap(Branch(branch, value))


def _in_field(wrap: _Wrap, record: AvroType, field: AvroField, value: Any) -> Any:
    return wrap(sample(record) | {field.name: value})


def _meaning(writer: AvroType, reader: AvroType, path: str) -> Iterator[Problem]:
    wrote, read = writer.logical, reader.logical
    if wrote != read:
        reason = f"what is written as {wrote or f'plain {writer.kind}'} is read as {read or f'plain {reader.kind}'}"
        # A label that comes or goes leaves the number as it was. A decimal's bytes are no text, though.
        garbled = "decimal" in wrote + read and writer.kind != reader.kind
        yield Problem("meaning", path, reason, blocks=bool(wrote and read) or garbled)
    elif (writer.kind, reader.kind) == ("bytes", "string"):
        yield Problem("meaning", path, "bytes are read as a string, which fails unless they are UTF-8", blocks=False)
