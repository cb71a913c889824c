"""What is wrong with an event."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

_LISTED = 20


class Issue(Struct, frozen=True):
    #: Where the value is, as in `items[2].sku`. Empty for the event as a whole.
    path: str
    #: The rule that it breaks, such as `required`, `type` or `pattern`.
    check: str
    #: It never holds the value of a classified or undeclared field.
    message: str
    #: The path as the contract and waivers write it, as in `items.sku`.
    field: str

    def __str__(self) -> str:
        return f"{self.path or 'the event'} {self.message}"


class ContractViolation(ValueError):
    """An event breaks its contract. `issues` has every fault."""

    def __init__(self, subject: str, version: str, issues: Iterable[Issue]) -> None:
        self.subject, self.version, self.issues = subject, version, list(issues)
        listed = "; ".join(map(str, self.issues[:_LISTED]))
        more = f"; and {len(self.issues) - _LISTED:,} more" if len(self.issues) > _LISTED else ""
        super().__init__(f"The event breaks {subject} {version}: {listed}{more}.")

    def __reduce__(self) -> Any:
        """Task queues and process pools pickle what is raised."""
        return type(self), (self.subject, self.version, self.issues)
