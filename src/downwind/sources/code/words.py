"""The ways in which libraries respell a name."""

import re
from functools import lru_cache

_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s-]+")
_ACCESSOR = re.compile(r"(?:[gs]et|is|has|with)([A-Z]\w*)|get_(\w+)_display")
_UNCOUNTED = frozenset("equipment information rice money species series fish sheep jeans police news".split())
_QUALIFIER = re.compile(
    r"^(?:(?:existing|new|old|current|db|target|source|updated|original|other|selected|saved|created|found|parent|my"
    r"|the|all|first|last|next|prev|previous|exists|active|default|stored|loaded|cached)_)+"
)
_PLURALS = (
    ("person$", "people"), ("child$", "children"), ("(?<!hu)man$", "men"), ("quiz$", "quizzes"), ("^ox$", "oxen"),
    ("([ml])ouse$", r"\1ice"), ("(matr|vert|ind)(?:ix|ex)$", r"\1ices"), ("(x|ch|ss|sh|alias|status|bus)$", r"\1es"),
    ("([^aeiouy]|qu)y$", r"\1ies"), ("([^f])fe$", r"\1ves"), ("([lr])f$", r"\1ves"), ("sis$", "ses"),
    ("([ti])(?:um|a)$", r"\1a"), ("(buffal|tomat)o$", r"\1oes"), ("s?$", "s"),
)  # fmt: skip


@lru_cache(maxsize=1 << 14)
def snake(name: str) -> str:
    return _BREAK.sub("_", name.strip()).lower()


def unqualified(name: str) -> str:
    """Without the words that only say which one it is, as in `old_order`."""
    return _QUALIFIER.sub("", name)


def lower_first(name: str) -> str:
    return name[:1].lower() + name[1:]


def camel(name: str) -> str:
    first, *rest = snake(name).split("_")
    return first + "".join(word.capitalize() for word in rest)


def bare(name: str) -> str:
    """What all spellings of a name have in common."""
    return name.replace("_", "").replace("-", "").lower()


@lru_cache(maxsize=1 << 14)
def unwrapped(name: str) -> str:
    """The field that an accessor is for, or else the name itself."""
    match = _ACCESSOR.fullmatch(name)
    return match[1] or match[2] if match else name


@lru_cache(maxsize=1 << 14)
def plural(name: str) -> str:
    """As Rails inflects, which GORM and sqlc follow."""
    if name.rpartition("_")[2] in _UNCOUNTED:
        return name
    return next(re.sub(ending, new, name, count=1) for ending, new in _PLURALS if re.search(ending, name))
