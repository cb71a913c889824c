"""A JSON Schema with the documents that it refers to."""

import json
import sys
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from downwind.schemas.documents import line_of, load, load_each
from downwind.schemas.file_names import stem
from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.breaks import breaks
from downwind.schemas.json_schema.declared import Declared
from downwind.schemas.json_schema.fields import outline
from downwind.schemas.json_schema.lower import Lowering
from downwind.schemas.json_schema.refs import HOME, Index
from downwind.schemas.json_schema.validate import bundle, refuse_invalid, validator
from downwind.schemas.outline import Node, likely_renames
from downwind.schemas.result import Problem, SchemaError
from downwind.schemas.schema import Schema

# Each reference in a chain costs a few frames.
_FRAMES = 6000


def read_json_schema(text: str, references: Mapping[str, str], name: str) -> "JsonSchema":
    return JsonSchema(load(text, name), load_each(references), name)


class JsonSchema:
    format: Literal["jsonschema"] = "jsonschema"

    def __init__(self, document: Any, references: Mapping[str, Any], name: str = "") -> None:
        """`name` is the document's path or address, which references are relative to."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
        if not isinstance(document, dict | bool):
            raise SchemaError("a JSON Schema is an object or a boolean")
        self.index = Index(document, references, name)
        self.root = document
        self.name = name
        self._asserting = Lowering(self.index, formats=True)
        self._validators: dict[bool, Any] = {}
        refuse_invalid(document, self.index.draft)
        self._lower()

    def _lower(self) -> None:
        try:
            self._asserting.formula(self.root)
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
    def _bundle(self) -> dict[str, Any]:
        return bundle(self._asserting, self.root)

    @cached_property
    def definitions(self) -> dict[str, "JsonSchema"]:
        """A document that says nothing by itself is a collection of its definitions."""
        if self.root is not self.index.root or self.lowering.formula(self.root) not in (f.TRUE, f.kind("object")):
            return {}
        named = [self.root.get(key) for key in ("$defs", "definitions")] if isinstance(self.root, dict) else []
        parts = {name: part for each in named if isinstance(each, dict) for name, part in each.items()}
        return {name: self._about(part) for name, part in parts.items() if isinstance(part, dict)}

    def _about(self, part: Any) -> "JsonSchema":
        other = copy(self)
        other.root, other._validators = part, {}
        vars(other).pop("_bundle", None)
        other._lower()
        return other

    def subjects(self) -> dict[str, Schema]:
        return {stem(self.name): self}

    def outline(self) -> Node:
        root = outline(self.lowering, "", [self.root], self.name, 1, nullable=False)
        parts = [
            outline(self.lowering, name, [one.root], self.name, line_of(one.root), nullable=True)
            for name, one in self.definitions.items()
        ]
        return replace(root, children=lambda: parts) if parts else root

    def accepts(self, value: Any, *, formats: bool) -> bool | None:
        """By a validator that shares no code with the search. None if it cannot take this schema."""
        if formats not in self._validators:
            self._validators[formats] = validator(self._bundle, formats)
        return None if self._validators[formats] is None else bool(self._validators[formats].is_valid(value))

    def reads(self, writer: "JsonSchema", inclusion: bool) -> list[Problem]:
        if not inclusion and (ours := self.definitions) and (theirs := writer.definitions):
            shared = [name for name in theirs if name in ours]
            return [
                replace(problem, path=f"{name}.{problem.path}".removesuffix("."))
                for name in shared
                for problem in ours[name].reads(theirs[name], inclusion)
            ]
        # As text, because Python takes 1 and true to be equal.
        is_same = json.dumps(self._bundle, default=str) == json.dumps(writer._bundle, default=str)
        return [] if is_same else self._compared(writer, inclusion)

    def _compared(self, writer: "JsonSchema", inclusion: bool) -> list[Problem]:
        def confirmed(example: Any) -> bool:
            answers = [schema.accepts(example, formats=not inclusion) for schema in (writer, self)]
            return answers == [True, False]

        if missing := list(dict.fromkeys((*writer.missing, *self.missing))):
            doubt = f"the answer depends on `{missing[0]}`, which was not found locally and is never fetched"
        else:
            doubt = "no proof was found, and no example that a validator confirms"
        ours, theirs = self.root, writer.root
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
        """JSON carries its values as they are. But an optional property under a new name is null to old readers."""
        return list(likely_renames(old.outline(), self.outline()))
