"""What stands before a word that a file defines, to say in which way it does."""

from downwind.sources.code.words import bare, plural, snake

#: A class has a base of this name, or a model has an association of this name.
HEIR, LINK = "<", "~"


def noun(name: str) -> str:
    """What a class has in common with the variables, folders and associations that are named for it in the plural."""
    return f"#{bare(name)}"


def noun_of(cls: str) -> str:
    return noun(plural(snake(cls)))
