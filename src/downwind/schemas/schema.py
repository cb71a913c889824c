"""What the three formats have in common."""

from typing import Any, Literal, Protocol

from downwind.schemas.result import Problem

Format = Literal["jsonschema", "avro", "protobuf"]


class Schema(Protocol):
    @property
    def format(self) -> Format: ...

    def reads(self, writer: Any, inclusion: bool) -> list[Problem]:
        """What goes wrong when this schema reads data that `writer`, of the same format, wrote."""

    def changes_since(self, old: Any, transitive: bool) -> list[Problem]:
        """Changes of meaning that hold whichever side reads."""
