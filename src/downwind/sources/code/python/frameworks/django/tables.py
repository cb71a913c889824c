"""How Django names its tables, for models and migrations alike."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from downwind.model import types
from downwind.model.assets import Field
from downwind.sources.code.effects import Member

_LONGEST = 63


def table_name(*words: str) -> str:
    name = "_".join(words).lower()
    if len(name) <= _LONGEST:
        return name
    return name[: _LONGEST - 4] + hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()[:4]


def parts_of(table: str) -> tuple[str, ...]:
    """A schema is smuggled in as `"schema"."table"`."""
    return tuple(table.strip('"').split('"."'))


def link_columns(own: str, member: Member, keys: Sequence[types.Type]) -> list[Member]:
    """The columns of the hidden table behind a many-to-many field. `keys` types its id and its two sides."""
    other = member.target.rpartition(".")[2].lower()
    names = ("id", f"from_{own}_id", f"to_{own}_id") if other == own else ("id", f"{own}_id", f"{other}_id")
    return [Member(name, member.at, name, key, has_default=name == "id") for name, key in zip(names, keys, strict=True)]


def as_field(member: Member, unique_with: tuple[tuple[str, ...], ...] = ()) -> Field:
    field = Field(member.column, member.at, member.type, member.nullable, has_default=member.has_default)
    return replace(
        field, values=member.values, traits=replace(member.traits, key=member.primary, unique_with=unique_with)
    )
