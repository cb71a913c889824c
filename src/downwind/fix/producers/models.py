"""Renames a column in the models that map it."""

import re
from collections.abc import Collection, Iterable, Iterator

from downwind.fix.draft import Round
from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers.code import Code
from downwind.fix.readers.declarations import Member, stated, stored_as
from downwind.fix.spelling import Renaming, like
from downwind.link.graph import Graph
from downwind.link.results import Mapped
from downwind.model.assets import Ref
from downwind.model.place import Place
from downwind.sources.code.words import bare, unwrapped

_METHOD = re.compile(r"(?<!return)(?<=[\w>\]])[ \t]+(\w+)\s*\(")


def mappings(graph: Graph, ref: Ref) -> list[Mapped]:
    return [one for usage in graph.usages(ref.asset) for one in usage.mapped if one.ref == ref]


def members(edits: Round, mapped: Iterable[Mapped]) -> dict[Place, tuple[Mapped, Member]]:
    """The declaration of each, by the line that has its name. An attribute that an ORM only implies has none."""
    found = {}
    for one in mapped:
        code = Code(one.at.path, edits.draft.text(one.at))
        spelt = re.compile(rf"(?<![\w\"'.]){re.escape(one.attribute)}\b")
        # The line that a model gives may be that of the first annotation.
        for hit in spelt.finditer(code.text, code.lines.start(one.at.line)):
            if (line := code.lines.at(hit.start())) == one.at.line or code.text[
                code.lines.start(one.at.line) :
            ].lstrip()[0] in "@[":
                found[one.at.on(line)] = one, Member(code, one.attribute, line, "kept")
            break
    return found


def heir_of(attribute: str, old: str, new: str) -> str:
    """The attribute's new name. One that is not named after its column keeps its own."""
    if bare(attribute) == bare(old):
        return like(attribute, new)
    is_relation = bare(attribute) + "id" == bare(old) and bare(new).endswith("id")
    return like(attribute, re.sub(r"_?id$", "", new, flags=re.I)) if is_relation else attribute


def rename_attribute(edits: Round, graph: Graph, renaming: Renaming, along: Collection[Ref] = ()) -> None:
    """In each model that maps the old column: its attribute, its accessors and the name that it states.

    `along` are the columns of other tables that are renamed too.
    """
    for at, (mapped, member) in members(edits, mappings(graph, renaming.ref)).items():
        sharing = (one.ref for unit in graph.summaries for one in graph.usage(unit).mapped if one.at == mapped.at)
        if any(ref.asset != mapped.ref.asset and ref not in along for ref in sharing):
            raise Unsure(
                f"the models of several tables inherit `{member.word}`. "
                "Rename it there, make the migration for them all, and run `downwind fix`"
            )
        if edits.is_open(at):
            edits.add(at, _renamed(member, renaming), [at])


def ignore_column(edits: Round, graph: Graph, ref: Ref) -> None:
    """Active Record remembers a table's columns, and goes on writing one that is dropped unless it is told not to."""
    models = [one for one in mappings(graph, ref) if one.at.path.endswith(".rb") and one.attribute == ref.leaf]
    own = {one.classes[0] for one in models}
    for at in (one.at for one in models if own.isdisjoint(one.classes[1:]) and edits.is_open(one.at)):
        code = Code(at.path, edits.draft.text(at))
        start, end = code.span(at.line)
        if opens := re.fullmatch(r"([ \t]*)class\s[^;]*", code.text[start:end]):
            edits.add(at, [Splice(end, end, f'\n{opens[1]}  self.ignored_columns += ["{ref.leaf}"]')])


def _renamed(member: Member, renaming: Renaming) -> Iterator[Splice]:
    code, heir = member.code, heir_of(member.word, renaming.old, renaming.new)
    if heir == member.word or stated(member, renaming.old):
        yield from stored_as(member, renaming.old, renaming.new)
    own = Renaming(renaming.ref, "", {member.word: heir})
    spans = (span for span in own.words_in(code.text, *code.span(member.line)) if not code.literal_at(span[0]))
    yield from [Splice(*span, heir) for span in spans if code.text[slice(*span)] == member.word][:1]
    yield from (Splice(*span, heir) for span in _listed(member) if code.path.endswith(".prisma"))
    # Its accessors are the first of their names that its class declares.
    classes = [one.start() for one in re.finditer(r"\bclass\s+\w", code.text) if one.start() < member.span[0]]
    seen = set()
    for found in _METHOD.finditer(code.text, classes[-1]) if classes else ():
        if found[1] not in seen and unwrapped(found[1]) != found[1] and bare(unwrapped(found[1])) == bare(member.word):
            seen.add(found[1])
            yield Splice(*found.span(1), own.in_code(found[1]))


def _listed(member: Member) -> Iterator[tuple[int, int]]:
    """Where a Prisma schema lists a field: in its own model's keys and relations, and in those that refer to it."""
    text, start = member.code.text, member.span[0]
    for own in (
        one for one in re.finditer(r"^model\s+(\w+).*?^}", text, re.M | re.S) if one.start() <= start < one.end()
    ):
        for one in re.finditer(r"(references:\s*)?\[[^\]\n]*\]", text):
            refers = re.match(rf"\s*\w+\s+{own[1]}\b", text[text.rfind("\n", 0, one.start()) + 1 :])
            if refers if one[1] else own.start() < one.start() < own.end():
                yield from (word.span() for word in re.compile(rf"\b{member.word}\b").finditer(text, *one.span()))
