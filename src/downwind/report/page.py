"""A page of headings, sentences, tables and code, for the terminal, as Markdown or as one HTML file."""

import html
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from downwind.model.place import BlindSpot
from downwind.model.text import plural
from downwind.report import markdown
from downwind.report.terminal import Linked, Style, printable


class Heading(Struct, frozen=True):
    text: str


class Text(Struct, frozen=True):
    """One of our sentences, in which names stand between backticks."""

    text: str
    look: str = ""
    is_item: bool = False


class Table(Struct, frozen=True):
    """`columns` gives each heading its look. A terminal shows the first `most` rows, unless it is asked for all."""

    columns: dict[str, str]
    rows: Sequence[Sequence[str]]
    most: int = 20


class Code(Struct, frozen=True):
    text: str
    language: str = ""
    #: Where it is from.
    caption: str = ""
    #: How many of its lines a terminal shows, unless it is asked for all.
    most: int | None = None


Block = Heading | Text | Table | Code


class Page(Struct, frozen=True):
    title: str
    blocks: Sequence[Block]


def item(text: str, look: str = "") -> Text:
    return Text(text, look, is_item=True)


def blind_spots(title: str, spots: Sequence[BlindSpot], most: int = 5) -> list[Block]:
    table = Table({"Where": "cyan", "Why": ""}, [(str(one.at), one.reason) for one in spots], most)
    return [Heading(f"{title} ({plural(len(spots), 'blind spot')})"), table] if spots else []


def render(page: Page, output: str, style: Style) -> str:
    lines = _markdown(page) if output == "markdown" else _html(page) if output == "html" else _text(page, style)
    return "\n".join(lines)


def _filled(table: Table, rows: Sequence[Sequence[str]]) -> tuple[list[str], list[list[str]]]:
    """Without the columns that are empty."""
    kept = [index for index in range(len(table.columns)) if any(row[index] for row in rows)]
    return [list(table.columns)[index] for index in kept], [[row[index] for index in kept] for row in rows]


def _text(page: Page, style: Style) -> Iterator[str]:
    yield style(page.title, "bold")
    indent = ""
    for block in page.blocks:
        if isinstance(block, Heading):
            indent = "  "
            yield from ("", style(block.text, "bold"))
        elif isinstance(block, Text):
            yield (indent + "- " * block.is_item + style(block.text, *block.look.split())).rstrip()
        elif isinstance(block, Code):
            lines = block.text.split("\n") if block.text else []
            shown = style.first(lines, block.most)
            yield from [indent + style(block.caption, "cyan")] * bool(block.caption)
            yield from (f"{indent}  {style(line, 'green')}".rstrip() for line in shown)
            if len(shown) < len(lines):
                yield style(f"{indent}  and {plural(len(lines) - len(shown), 'more line')}: `--all` shows them", "dim")
        elif block.rows:
            names, rows = _filled(block, style.first(block.rows, block.most))
            head, *body = Style().table([names, *rows], [""] * len(names), 2)
            yield style(head, "dim")
            padded = style.table([names, *rows], [block.columns[name] for name in names], 2)
            yield from padded[1:]
            yield from style.more(len(block.rows) - len(body))


def _markdown(page: Page) -> Iterator[str]:
    yield f"# {markdown.prose(page.title)}"
    listing = False
    for block in page.blocks:
        was_listing, listing = listing, isinstance(block, Text) and block.is_item
        yield from [""] * (not (was_listing and listing))
        if isinstance(block, Heading):
            yield f"## {markdown.prose(block.text)}"
        elif isinstance(block, Text):
            yield "- " * block.is_item + markdown.prose(block.text)
        elif isinstance(block, Code):
            yield from [markdown.code(block.caption), ""] * bool(block.caption)
            yield from markdown.fenced([printable(line) for line in block.text.split("\n")], block.language)
        elif block.rows:
            names, rows = _filled(block, block.rows)
            write = [
                markdown.code if block.columns[name] in ("bold", "cyan", "green") else markdown.prose for name in names
            ]
            yield from (markdown.row(*names), "|" + "---|" * len(names))
            yield from (markdown.row(*(how(cell) for how, cell in zip(write, row, strict=True))) for row in rows)


_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem; font-size: 1.15rem } table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #8884 }
code, pre { font: 13px ui-monospace, monospace; overflow-wrap: anywhere }
pre { background: #8881; padding: .6rem; white-space: pre-wrap }
</style>"""


def _inline(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(printable(text)))


def _cell(text: str, look: str) -> str:
    shown = f"<code>{html.escape(text)}</code>" if look in ("cyan", "green") else _inline(text)
    url = text.url if isinstance(text, Linked) else ""
    return f'<a href="{html.escape(url)}" rel="noreferrer">{shown}</a>' if url else shown


def _html(page: Page) -> Iterator[str]:
    yield from (_HEAD, f"<title>{html.escape(page.title.replace('`', ''))}</title>", f"<h1>{_inline(page.title)}</h1>")
    for block in page.blocks:
        if isinstance(block, Heading):
            yield f"<h2>{_inline(block.text)}</h2>"
        elif isinstance(block, Text):
            yield f"<ul><li>{_inline(block.text)}</li></ul>" if block.is_item else f"<p>{_inline(block.text)}</p>"
        elif isinstance(block, Code):
            yield from [f"<p>{_cell(block.caption, 'cyan')}</p>"] * bool(block.caption)
            yield f"<pre>{html.escape(block.text)}</pre>"
        elif block.rows:
            names, rows = _filled(block, block.rows)
            yield "<table><tr>" + "".join(f"<th>{html.escape(name)}</th>" for name in names) + "</tr>"
            for row in rows:
                cells = (_cell(cell, block.columns[name]) for name, cell in zip(names, row, strict=True))
                yield "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
            yield "</table>"
    yield "</html>"
