"""A JSON Schema with the documents that it refers to."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.breaks import breaks
from downwind.schemas.json_schema.declared import Declared
from downwind.schemas.json_schema.lower import Lowering
from downwind.schemas.json_schema.refs import HOME, Index
from downwind.schemas.json_schema.validate import refuse_invalid, validator
from downwind.schemas.result import Problem, SchemaError

# Each reference in a chain costs a few frames.
_FRAMES = 6000


class JsonSchema:
    format: Literal["jsonschema"] = "jsonschema"

    def __init__(self, document: Any, references: Mapping[str, Any], name: str = "") -> None:
        """`name` is the path or address of the document, against which relative references are resolved."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
        if not isinstance(document, dict | bool):
            raise SchemaError("a JSON Schema is an object or a boolean")
        self.index = Index(document, references, name)
        self._asserting = Lowering(self.index, formats=True)
        self._validators: dict[bool, Any] = {}
        refuse_invalid(document, self.index.draft)
        try:
            self._asserting.formula(document)
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise SchemaError("a schema that it refers to has a keyword with a value of the wrong type") from None
        except RecursionError:
            raise SchemaError("its references are nested too deeply") from None

    @property
    def missing(self) -> list[str]:
        """The references that could not be followed. Each is taken to mean the same in both versions."""
        return [address.removeprefix(HOME) for address in self._asserting.missing]

    @property
    def lowering(self) -> Lowering:
        return self._asserting

    @cached_property
    def _annotating(self) -> Lowering:
        return Lowering(self.index, formats=False)

    @cached_property
    def _text(self) -> str:
        return json.dumps(self.index.addresses, default=str)

    def accepts(self, value: Any, *, formats: bool) -> bool | None:
        """By a validator that shares no code with the search. None if it cannot take this schema."""
        if formats not in self._validators:
            self._validators[formats] = validator(self._asserting, formats)
        return None if self._validators[formats] is None else bool(self._validators[formats].is_valid(value))

    def reads(self, writer: "JsonSchema", inclusion: bool) -> list[Problem]:
        if self._text == writer._text:
            return []

        def confirmed(example: Any) -> bool:
            answers = [schema.accepts(example, formats=not inclusion) for schema in (writer, self)]
            return answers == [True, False]

        if missing := list(dict.fromkeys((*writer.missing, *self.missing))):
            doubt = f"the answer depends on `{missing[0]}`, which is not at hand and is never fetched"
        else:
            doubt = "no proof was found, and no example that a validator confirms"
        ours, theirs = self.index.root, writer.index.root
        if inclusion:
            return breaks(writer._annotating.formula(theirs), self._annotating.formula(ours), confirmed, doubt)
        written = f.all_of((writer.lowering.formula(theirs), Declared(writer.lowering).formula([theirs])))
        tolerant, strict = self.lowering.tolerant(ours), self.lowering.formula(ours)
        problems = breaks(written, tolerant, confirmed, doubt)
        if problems or tolerant is strict:
            return problems
        reason = "the reader's schema is closed, so a reader that validates against it refuses this property"
        closed = breaks(written, strict, confirmed, doubt)
        return [replace(one, reason=reason, blocks=False) for one in closed if one.kind == "incompatible"]

    def changes_since(self, old: "JsonSchema", transitive: bool) -> list[Problem]:
        """JSON carries its values as they are, so whatever is read is read as it was written."""
        return []
