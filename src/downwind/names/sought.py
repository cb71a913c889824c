"""A name that a change takes away, and the ways in which it is spelt."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct

from downwind.model.assets import Ref, asset_name
from downwind.sources.code.words import bare, plural, snake, unqualified, unwrapped

# These say what kind of class it is, and nothing of what it is about.
_SUFFIX = re.compile(r"(?<=.)_(?:entity|model|dto|do|po|vo|record|row|table|orm|db|mixin|base|schema)$")
_PREFIX = re.compile(r"^(?:t|z|i|tb|tbl|db|abstract|base)_(?=.)")


class Sought(Struct, frozen=True, dict=True):
    """Of an `attribute`, the column stays."""

    ref: Ref
    kind: Literal["column", "attribute", "key", "table", "topic"]
    #: The names that code knew it by, and that are gone.
    attributes: frozenset[str] = frozenset()
    #: The classes that had those, and the ones above them, each as `path:Name`.
    holders: frozenset[str] = frozenset()
    bases: frozenset[str] = frozenset()
    #: The files that declared them.
    homes: frozenset[str] = frozenset()
    #: The systems whose code may hold its rows or messages.
    systems: frozenset[str] = frozenset()
    #: What it is called now, in any of those ways.
    successors: frozenset[str] = frozenset()
    #: The other assets that have a field of its name, by their last names.
    rivals: frozenset[str] = frozenset()
    #: Another table of its name, such as another service's, has the field still.
    namesakes: bool = False
    #: Of a key: the files that send it, and the systems in which every read of its topic was followed.
    senders: frozenset[str] = frozenset()
    followed: frozenset[str] = frozenset()
    #: It belongs to a topic, and not to a table.
    streamed: bool = False
    #: The methods that a framework made for those attributes, each with its attribute.
    generated: tuple[tuple[str, str], ...] = ()

    @property
    def table(self) -> str:
        """The asset as code and SQL name it."""
        name = asset_name(self.ref.asset)
        return name if self.streamed else name.rpartition(".")[2]

    @property
    def name(self) -> str:
        return self.ref.leaf or self.table

    @cached_property
    def stems(self) -> frozenset[str]:
        """What its spellings come to, without case and separators."""
        names = [*self.attributes, *map(unwrapped, self.attributes), *[self.name] * (self.kind != "attribute")]
        return frozenset(map(bare, (*names, *self.methods)))

    @cached_property
    def methods(self) -> dict[str, str]:
        return dict(self.generated)

    @cached_property
    def nouns(self) -> frozenset[str]:
        """What a variable that holds one of its rows would be called."""
        names = (self.table, *(holder.rpartition(":")[2] for holder in self.holders))
        return frozenset(noun for name in names for noun in nouns_of(name))


def nouns_of(name: str) -> Iterator[str]:
    """In snake case and in the plural, which is the one form that can be told from either number."""
    words = snake(name).strip("_+")
    yield from {plural(one) for one in (words, _PREFIX.sub("", _SUFFIX.sub("", words))) if one}


@lru_cache(maxsize=1 << 14)
def is_named(word: str, nouns: frozenset[str]) -> bool:
    """Whether a variable's name ends in one of these nouns, as `old_order` and `orders` do."""
    steps = _stripped(word).split("_")
    endings = (bare(plural("_".join(steps[start:]))) for start in range(len(steps)) if steps[start])
    return not {bare(noun) for noun in nouns}.isdisjoint(endings)


def is_called(word: str, nouns: frozenset[str]) -> bool:
    """Whether it is just such a noun. `old_order` is an order, but `vendor_order` may be a vendor's own idea of one."""
    return bare(plural(unqualified(_stripped(word)))) in map(bare, nouns)


def _stripped(word: str) -> str:
    return re.sub(r"(?:_(?:list|obj|object|instance|row|record|entity|model|qs|set)|\d+)$", "", snake(word)).lstrip("_")


@lru_cache(maxsize=1 << 16)
def spelling_in(token: str, stems: frozenset[str]) -> str:
    """The part of an identifier that spells one of `stems`: itself, or a step of a look-up such as `author__name`."""
    if bare(unwrapped(token)) in stems or (bare(token) in stems and not token.startswith("__")):
        return token
    return next((step for step in token.split("__") if step and bare(step) in stems), "") if token[:2] != "__" else ""
