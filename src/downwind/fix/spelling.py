"""A field's old and new names, in each way that code and SQL spell them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from downwind.fix.edits import Unsure
from downwind.model.assets import Ref
from downwind.names.mentions import TOKEN
from downwind.names.sought import spelling_in
from downwind.sources.code.words import bare, camel, lower_first, snake, unwrapped

#: Words that no SQL engine in common use takes for a column without quotes, or that one of them does not.
RESERVED_IN_SQL = frozenset(
    "all and any array as asc between both by case cast check collate column constraint create cross current_date "
    "current_time current_timestamp current_user default delete desc distinct do drop else end except exists false "
    "fetch for foreign from full grant group having in index inner insert intersect into is join key lateral leading "
    "left like limit natural not null offset on only or order outer primary qualify references returning right select "
    "set some table then to trailing true union unique update user using values when where window with".split()
)


@dataclass(frozen=True)
class Renaming:
    ref: Ref
    #: Its new name where it is stored or sent, as its definition writes it. Empty where only attributes have changed.
    new: str
    #: The names that code knew it by, each with the one that took its place. That is empty where it is not known.
    attributes: Mapping[str, str] = field(default_factory=dict)
    #: The new name with its quotes, where SQL needs them.
    quoted: str = ""

    @property
    def old(self) -> str:
        return self.ref.leaf

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(map(bare, (self.old, *self.attributes, *map(unwrapped, self.attributes))))

    def words_in(self, text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
        """Where the text spells it: as a word, or as a step of a look-up such as `author__name`."""
        for match in TOKEN.finditer(text, start, len(text) if end is None else end):
            if word := spelling_in(match[0], self.stems):
                offset = match.start() + (0 if word == match[0] else f"__{match[0]}__".index(f"__{word}__"))
                yield offset, offset + len(word)

    def wrapped(self, word: str) -> re.Match[str] | None:
        """Eloquent puts a column's name inside those of its conditions and accessors."""
        match = re.fullmatch(r"((?:orW|w)here|[gs]et(?=\w+Attribute$))([A-Z]\w*?)(?:Attribute)?", word)
        return match if match and bare(match[2]) == bare(self.old) else None

    def in_code(self, word: str) -> str:
        """What an attribute, an accessor or a string that names one becomes."""
        if wrapped := self.wrapped(word):
            return wrapped[1] + _upper_first(camel(self.stored(self.old))) + word[wrapped.end(2) :]
        inner = unwrapped(word)
        known = (new for old, new in self.attributes.items() if bare(old) == bare(inner))
        if self.stems.isdisjoint((bare(word), bare(inner))) and word.removesuffix("_id") not in self.attributes:
            names = sorted((*self.attributes, self.old), key=len, reverse=True)
            return re.sub(
                rf"(?<![^_])(?:{'|'.join(map(re.escape, names))})(?![^_])", lambda one: self.in_code(one[0]), word
            )
        if word.endswith("_id") and (related := self.attributes.get(word.removesuffix("_id"))):
            new = f"{related}_id"  # the key behind a relation
        elif word in self.attributes:
            new = self.attributes[word]
        elif word == self.old or not self.attributes:
            return self.stored(word)
        elif inner != word and (attribute := next(known, None)) is not None:
            new = attribute and word.replace(inner, _upper_first(camel(attribute)) if inner[0].isupper() else attribute)
        else:
            new = next((_accessor(word, new) for new in known if new), "") or self.stored(word)
        if not new:
            raise Unsure(f"what `{word}` is called now cannot be told")
        return new

    def stored(self, word: str) -> str:
        """What the column or key becomes."""
        if not self.new:
            raise Unsure(f"the column is still called `{self.old}`: add the migration that renames it")
        if word.lower() != self.old.lower():
            # A column may itself be called `is_active`.
            return like(word, self.new) if bare(word) == bare(self.old) else _accessor(word, self.new)
        return self.new.upper() if word.isupper() and not self.old.isupper() and not self.quoted else self.new


def _accessor(word: str, name: str) -> str:
    """`getUserId` and `account_id` give `getAccountId`."""
    return word.replace(inner := unwrapped(word), like(inner, name))


def like(word: str, name: str) -> str:
    """`name`, spelt in the manner of `word`: `userId` and `account_id` give `accountId`."""
    core = word.lstrip("_")
    if core.isupper():
        spelt = snake(name).upper()
    elif "_" in core:
        spelt = snake(name)
    elif core.islower():  # one word shows no manner
        spelt = lower_first(name)
    else:
        spelt = camel(name) if "_" in name else lower_first(name)
        spelt = _upper_first(spelt) if core[0].isupper() else spelt
        spelt = re.sub(r"Id$", "ID", spelt) if core.endswith("ID") else spelt
    return word[: len(word) - len(core)] + spelt


def heir_among(word: str, names: Iterable[str], declared: Iterable[str]) -> str:
    """Of the words that are `declared`, the one that is to one of `names` as `word` was to the old name."""
    stems, shape = set(map(bare, names)), _shape(word)
    found = {
        one for one in declared if _shape(one) == shape and not stems.isdisjoint((bare(one), bare(unwrapped(one))))
    }
    if len(found) > 1:
        found &= {spell(word, name) for name in names for spell in (like, _accessor)}
    return found.pop() if len(found) == 1 else ""


def _shape(word: str) -> tuple[str, bool]:
    """What an accessor begins with, and whether the name has a capital."""
    inner = unwrapped(word)
    return word.partition(inner)[0], inner.lstrip("_")[:1].isupper()


def _upper_first(name: str) -> str:
    return name[:1].upper() + name[1:]


def sql_name(name: str, quote: str = '"') -> str:
    is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in RESERVED_IN_SQL
    return name if is_plain else quote + name.replace(quote, quote * 2) + quote
