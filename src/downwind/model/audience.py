"""What people look at comes first in every answer, then the models on the way, and then the rest."""

from typing import Literal, Protocol

from downwind.model.assets import HOWS, VENDORS, How

Group = Literal["end", "model", "rest"]
GROUPS: tuple[Group, ...] = ("end", "model", "rest")
_MODELS = ("table", "view", "query", "topic", "file")
#: Code, logins, and the layers between a model and a dashboard. Any kind that is not listed is an end.
_REST = ("job", "role", "producer", "schema", "semantic", "dataset", "explore", "chart")
_FIRST = ("dashboard", "metric", "vendor")


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...


class Reaching(Named, Protocol):
    @property
    def how(self) -> How: ...


def role(one: Named) -> str:
    """Its kind, but that what is sent to a vendor is no mere topic, and a file of an application is no job."""
    system = one.id.partition(":")[0]
    if one.kind in _MODELS and system in VENDORS:
        return "vendor"
    return "module" if one.kind == "job" and system != "job" else one.kind


def group(one: Named) -> Group:
    return "rest" if one.kind in _REST else "model" if role(one) in _MODELS else "end"


def priority(one: Reaching) -> tuple[int, int, int]:
    kind = role(one)
    return GROUPS.index(group(one)), HOWS.index(one.how), _FIRST.index(kind) if kind in _FIRST else len(_FIRST)
