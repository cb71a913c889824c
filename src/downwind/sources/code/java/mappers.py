"""MyBatis's XML: its statements, with every optional clause put in, and the columns that its result maps name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from xml.parsers import expat

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Piece, Text, Unknown, Value, options, text
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.strings import filled

_PARAMETER = re.compile(r"#\{[^{}]*\}|\$\{([^{}]*)\}")
_DEEPEST, _MOST_PIECES = 30, 1500


@dataclass(slots=True)
class Element:
    tag: str
    at: Place
    options: dict[str, str] = field(default_factory=dict)
    children: "list[Element | Piece]" = field(default_factory=list)

    def inner(self, *tags: str) -> "list[Element]":
        return [one for one in self.children if isinstance(one, Element) and (not tags or one.tag in tags)]


def _parse(source: str, at: Place) -> Element | None:
    parser, stack = expat.ParserCreate(), [Element("", at)]

    def here() -> Place:
        return at.on(at.line + parser.CurrentLineNumber - 1)

    def start(tag: str, stated: dict[str, str]) -> None:
        stack[-1].children.append(element := Element(tag, here(), stated))
        stack.append(element)

    def refuse(*_: object) -> None:
        raise expat.ExpatError

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].children.append(Piece(data, here()))
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(source.lstrip("\ufeff"), True)
    except expat.ExpatError:
        return None
    return stack[0].inner()[0]


def find(ev: Evaluator, name: str, folder: str) -> Element | None:
    """The mapper whose file is named after an interface."""
    for ending in (f"{name}.xml", f"{name}Mapper.xml", f"{name.removesuffix('Dao')}Mapper.xml"):
        if (path := ev.program.ask("file", folder, ending)) and ev.program.ask("text", path):
            root = _parse(ev.program.world.text(path), ev.place(path, 1))
            if root and root.options.get("namespace", "").rpartition(".")[2] == name:
                return root
    return None


def run_script(ev: Evaluator, script: Text, at: Place) -> None:
    """The same markup in an annotation."""
    sql_strings.note(ev, script)
    if root := _parse(script.spelt("${x}").strip(), script.place(at)):
        run(ev, root, root)
    else:
        ev.blind(at, "this SQL is not read, because its markup is not well formed", "unread")


def run(ev: Evaluator, mapper: Element, statement: Element) -> None:
    writer = _Writer(ev)
    for choice in count():
        if choice >= writer.choices or not caps.VARIANTS.allows(choice + 1):
            break
        writer.choice, writer.left = choice, _MOST_PIECES
        sql = filled(Text(tuple(writer.inside(mapper, statement, 0))), _PARAMETER, _fill, statement.at)
        row = sql_strings.run(ev, sql, None, statement.at)
        for column in _columns(ev, mapper, statement.options.get("resultMap", ""), 0):
            for one in options(row):
                one.index(ev, text(column.options["column"], column.at), column.at, "null")
    for key in statement.inner("selectKey"):
        run(ev, mapper, key)


def _fill(match: re.Match[str], at: Place) -> Value:
    return text(" ? ", at) if match[1] is None else Unknown(label=re.sub(r"\W", "_", match[1]))


def _named(ev: Evaluator, mapper: Element, tag: str, name: str) -> tuple[Element, Element] | None:
    """A fragment or result map, with the mapper that holds it."""
    space, _, own = name.rpartition(".")
    if space and space != mapper.options.get("namespace"):
        mapper = find(ev, space.rpartition(".")[2], mapper.at.path.rpartition("/")[0]) or Element("", mapper.at)
    return next(((mapper, one) for one in mapper.inner(tag) if one.options.get("id") == own), None)


def _columns(ev: Evaluator, mapper: Element, name: str, depth: int) -> Iterator[Element]:
    if name and caps.TYPE_NESTING.allows(depth) and (found := _named(ev, mapper, "resultMap", name)):
        yield from (one for one in found[1].inner("id", "result") if "column" in one.options)
        yield from _columns(ev, found[0], found[1].options.get("extends", ""), depth + 1)


@dataclass(slots=True)
class _Writer:
    """Spells a statement out, with one arm of each `choose`."""

    ev: Evaluator
    choice: int = 0
    choices: int = 1
    left: int = 0

    def inside(self, mapper: Element, element: Element, depth: int) -> list[Piece]:
        pieces: list[Piece] = []
        # Of several optional clauses that begin alike, such as sorts, only one can be there.
        rivals = [one for one in element.inner("if") if _is_whole_clause(one)]
        self.choices = max(self.choices, len(rivals))
        for child in element.children:
            if any(child is one for one in rivals) and child is not rivals[self.choice % len(rivals)]:
                continue
            self.left -= isinstance(child, Element) or bool(child.text.strip())
            if self.left < 0 or depth > _DEEPEST:
                self.ev.blind(element.at, "this statement is too long to be read to its end", "limit")
                break
            if isinstance(child, Element):
                pieces += [Piece(" ", child.at), *self._element(mapper, child, depth + 1), Piece(" ", child.at)]
            elif pieces and (not child.text.strip() or pieces[-1].at == child.at):
                pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + child.text)
            else:
                pieces.append(child)
        return pieces

    def _element(self, mapper: Element, element: Element, depth: int) -> list[Piece]:
        tag, stated, at = element.tag, element.options.get, element.at
        if tag == "include":
            found = _named(self.ev, mapper, "sql", stated("refid", ""))
            return self.inside(*found, depth) if found else [Piece("${fragment}", at)]
        if tag == "choose" and (arms := element.inner()):
            self.choices = max(self.choices, len(arms))
            element = arms[self.choice % len(arms)]
        pieces = [] if tag == "selectKey" else self.inside(mapper, element, depth)
        if tag in ("where", "set", "trim"):
            first = "and|or" if tag == "where" else "," if tag == "set" else stated("prefixOverrides", "")
            pieces = _trimmed(pieces, first, "," if tag == "set" else stated("suffixOverrides", ""))
        before = tag if tag in ("where", "set") else stated("prefix") or stated("open", "")
        return [Piece(f"{before} ", at), *pieces, Piece(stated("suffix") or stated("close", ""), at)] if pieces else []


def _is_whole_clause(element: Element) -> bool:
    first = next((one.text for one in element.children if isinstance(one, Piece) and one.text.strip()), "")
    return first.lower().split(None, 1)[:1] in (["order"], ["group"], ["limit"])


def _trimmed(pieces: list[Piece], first: str, last: str) -> list[Piece]:
    """Without one of the words `first` at its start, or of `last` at its end."""
    kept = [piece._replace(text=piece.text + " ") for piece in pieces if piece.text.strip()]
    for word in filter(None, map(str.strip, first.lower().split("|"))) if kept else ():
        if re.match(re.escape(word) + r"\b" * word.isalpha(), start := kept[0].text.lstrip(), re.IGNORECASE):
            kept[0] = kept[0]._replace(text=start[len(word) :])
    for word in filter(None, map(str.strip, last.lower().split("|"))) if kept else ():
        if (end := kept[-1].text.rstrip()).lower().endswith(word):
            kept[-1] = kept[-1]._replace(text=end[: -len(word)] + " ")
    return kept
