"""Field-level lineage from code, and a gate that stops breaking changes.

What this module exports is the public surface. Importing it loads no heavy library.
"""

from importlib import import_module

from downwind.model.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from downwind.api import Lineage, check, query_metrics, scan, test
    from downwind.emit.contract import Contract
    from downwind.emit.emitter import Emitter, Outbox
    from downwind.emit.violation import ContractViolation
    from downwind.model.errors import DownwindError
    from downwind.model.findings import Finding, Report

__all__ = [
    "Contract",
    "ContractViolation",
    "DownwindError",
    "Emitter",
    "Finding",
    "Lineage",
    "Outbox",
    "Report",
    "__version__",
    "check",
    "query_metrics",
    "scan",
    "test",
]

_HOMES = {
    "DownwindError": "model.errors",
    "Finding": "model.findings",
    "Report": "model.findings",
    "Contract": "emit.contract",
    "ContractViolation": "emit.violation",
    "Emitter": "emit.emitter",
    "Outbox": "emit.emitter",
    "Lineage": "api",
    "check": "api",
    "query_metrics": "api",
    "scan": "api",
    "test": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'downwind' has no attribute {name!r}")
    return getattr(import_module(f"downwind.{_HOMES[name]}"), name)
