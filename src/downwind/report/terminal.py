"""Colour and layout for a terminal. Text from a repository never reaches it as a control sequence."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar
from urllib.parse import quote

from msgspec import Struct

from downwind.model.inert import ANYWHERE, CONTROL, LEADING
from downwind.model.place import Place
from downwind.model.text import some_of

T = TypeVar("T")
_MOST_OWNERS = 2
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}


def printable(text: str) -> str:
    """One line with no escapes, and nothing that a CI runner would take for a command."""
    return inert(CONTROL.sub("\ufffd", text).replace("\t", " ").replace("\n", " "))


def inert(text: str) -> str:
    """Breaks up the commands of GitHub, Azure Pipelines and TeamCity, in any number of lines."""
    text = LEADING.sub(r"\1: ", text) if "::" in text else text
    return ANYWHERE.sub("## ", text) if "##" in text else text


class Linked(str):
    """Text that leads to `url`, in the formats that have links."""

    url: str

    def __new__(cls, text: str, url: str) -> "Linked":
        linked = super().__new__(cls, text)
        linked.url = quote(url, safe="%/:?#=&@+,;~", errors="replace")
        return linked


class Style(Struct, frozen=True):
    colour: bool = False
    #: Show every item, where a screenful is the default.
    everything: bool = False
    #: A line's address on the web, or nothing.
    links: Callable[[Place], str] | None = None
    #: The output is a terminal, which can make text a link.
    clickable: bool = False

    def __call__(self, text: str, *names: str) -> str:
        url, text = text.url if isinstance(text, Linked) else "", printable(text)
        if self.colour and names and text:
            text = f"\x1b[{';'.join(_CODES[name] for name in names)}m{text}\x1b[0m"
        return f"\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\" if url and self.clickable else text

    def place(self, at: Place) -> Linked:
        return Linked(str(at), self.links(at) if self.links else "")

    def table(self, rows: Sequence[Sequence[str]], looks: Sequence[str], indent: int) -> list[str]:
        """Rows with their columns aligned, each column in its look."""
        widths = [max(len(row[column]) for row in rows) for column in range(len(looks))] if rows else []
        lines = []
        for row in rows:
            cells = (
                self(cell, *look.split()) + " " * (width - len(cell))
                for cell, look, width in zip(row, looks, widths, strict=True)
                if width
            )
            lines.append((" " * indent + "  ".join(cells)).rstrip())
        return lines

    def owners(self, names: Sequence[str]) -> str:
        """A whole team in CODEOWNERS would push the rest of a row off the screen."""
        more = 0 if self.everything else len(names) - _MOST_OWNERS
        return " ".join(names) if more <= 1 else f"{' '.join(names[:_MOST_OWNERS])} +{more}"

    def some(self, items: Iterable[str], most: int) -> str:
        return ", ".join(items) if self.everything else some_of(items, most)

    def first(self, items: Sequence[T], most: int | None) -> list[T]:
        return list(items if self.everything else items[:most])

    def more(self, count: int, indent: int = 2) -> list[str]:
        """The line that follows a list from which `count` items are left out."""
        return [self(f"{' ' * indent}and {count:,} more: `--all` lists them", "dim")] if count else []
