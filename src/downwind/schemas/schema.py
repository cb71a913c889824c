"""What the three formats have in common."""

from typing import Any, Literal, Protocol

from downwind.schemas.outline import Node
from downwind.schemas.result import Problem

Format = Literal["jsonschema", "avro", "protobuf"]
TITLES: dict[Format, str] = {"jsonschema": "JSON Schema", "avro": "Avro", "protobuf": "Protobuf"}


class Schema(Protocol):
    @property
    def format(self) -> Format: ...

    @property
    def missing(self) -> list[str]:
        """What it refers to that is not at hand. Each is taken to mean the same in every version."""

    def reads(self, writer: Any, inclusion: bool) -> list[Problem]:
        """What goes wrong when this schema reads data that `writer`, of the same format, wrote."""

    def changes_since(self, old: Any, transitive: bool) -> list[Problem]:
        """Changes of meaning that hold whichever side reads."""

    def subjects(self) -> dict[str, "Schema"]:
        """The kinds of record that it defines, by their qualified names."""

    def outline(self) -> Node:
        """The node at which the paths of its problems begin."""
