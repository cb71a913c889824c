"""Which field or asset a word of a file means, and every line that uses it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from downwind.editor.lsp.places import Places, stems
from downwind.gate.accounting import Accountant
from downwind.gate.change import Change
from downwind.gate.contracts import reads
from downwind.gate.losses import loss_of
from downwind.gate.removals import Removal
from downwind.gate.rule import Broken, readers
from downwind.gate.sources import Sources
from downwind.gate.successors import origins
from downwind.link.results import Mapped
from downwind.model.assets import Ref, asset_name, walk_fields
from downwind.model.findings import Reader
from downwind.model.place import Place
from downwind.operate.estate import Estate, estate_of
from downwind.sources.code.words import bare

#: Each guess at the model of `order.user_id` costs a search of the repository.
_MOST_GUESSES = 3


@dataclass(frozen=True, slots=True)
class Mention:
    ref: Ref
    line: int
    #: As the line spells it, but for its case.
    name: str
    #: The line defines or writes it. Otherwise it reads it.
    makes: bool


class File:
    """One file of the head, with the graph around it."""

    def __init__(self, places: Places, path: str) -> None:
        self.places, self.at, workspace = places, places.at(path), places.workspace
        self.graph = workspace.graph(workspace.head)

    @cached_property
    def estate(self) -> Estate:
        return estate_of(self.places.workspace, self.graph)

    @cached_property
    def _change(self) -> Change:
        """The head against itself, which gives the gate's tools for it."""
        workspace = self.places.workspace
        sources = Sources(workspace.head, workspace.head, workspace)
        return Change(workspace, self.graph, self.graph, sources, None, workspace.sides)

    @cached_property
    def mentions(self) -> list[Mention]:
        return list(dict.fromkeys(self._mentions()))

    def _mentions(self) -> Iterator[Mention]:
        path, graph = self.at.path, self.graph

        def here(at: Place) -> bool:
            return at.path == path and not at.foreign

        for unit in graph.summaries:
            usage = graph.usage(unit)
            yield from (Mention(one.ref, one.at.line, one.attribute, True) for one in usage.mapped if here(one.at))
            yield from (Mention(one.ref, one.at.line, one.ref.leaf, True) for one in usage.writes if here(one.at))
            for use in (one for one in usage.bindings if here(one.at) and one.written):
                yield Mention(Ref(use.asset), use.at.line, use.written[-1], False)
            for edge in (one for one in usage.edges if one.at.path == path and one.named and here(one.at)):
                yield Mention(edge.source, edge.at.line, edge.source.leaf, False)
                if edge.source.parent.field:  # the column that holds the key
                    yield Mention(edge.source.parent, edge.at.line, edge.source.parent.leaf, False)
            for asset in graph.defined_by(unit).values():
                if asset.defined and here(asset.at):
                    yield Mention(Ref(asset.id), asset.at.line, asset_name(asset.id).rpartition(".")[2], True)
                for name, field in walk_fields(asset.fields) if asset.defined else ():
                    places = (at for at in (field.at, field.altered_at) if at and here(at))
                    yield from (Mention(Ref(asset.id, name), at.line, field.name, True) for at in places)
        for cover in self.estate.covers if path.endswith((".yaml", ".yml")) else ():
            for name, one in cover.object.fields.items() if here(cover.contract.at()) else ():
                yield Mention(reads.ref_of(graph, cover.asset, name), one.line_of("name"), one.name, True)

    def meant(self, line: int, word: re.Match[str]) -> list[Ref]:
        """What is read comes first. In `select user_id from orders`, the word is both that and the query's column."""
        at = self.at.on(line)
        found = [one for one in self.mentions if one.line == line and bare(one.name) in stems(word[0])]
        found = [one for one in found if self.graph.asset(one.ref.asset)]
        read, made = ([one.ref for one in found if one.makes == makes] for makes in (False, True))
        if read and made and (alike := self.places.spellings(at, word[0]))[1:]:
            # SQL names its result last, and code first.
            result = alike[-1] if at.path.lower().endswith(".sql") else alike[0]
            read, made = ([], made) if word.span() == result.span() else (read, [])
        return list(dict.fromkeys((*read, *made))) or self._attribute(at, word)

    def _attribute(self, at: Place, word: re.Match[str]) -> list[Ref]:
        """The graph has no edge for most uses of a model's attribute. The search for its name finds them."""
        before, text = bare(word.string[: word.start()]), bare("".join(self.places.workspace.lines_of(at)))

        def model(one: Mapped) -> str:
            return bare(one.classes[0].rpartition(":")[2] if one.classes else one.ref.asset.rpartition(".")[2])

        mapped = (one for unit in self.graph.summaries for one in self.graph.usage(unit).mapped)
        named = [one for one in mapped if bare(one.attribute) in stems(word[0]) and not one.at.foreign]
        layout = self._change.sides[0].layout
        near = [one for one in named if layout.service(one.at.path) == layout.service(at.path)]
        near.sort(key=lambda one: (-before.rfind(model(one)), model(one) not in text, -len(model(one))))
        guesses = list(dict.fromkeys(one.ref for one in near))[:_MOST_GUESSES]
        return next(([ref] for ref in guesses if any(one.at == at for one in self.uses(ref))), [])

    def readers(self, ref: Ref) -> tuple[Reader, ...]:
        """Those that the graph has, which is quick to tell."""
        return readers(self._change, self._reads(ref))

    def _reads(self, ref: Ref) -> set[Broken]:
        return {Broken(edge.at, edge.target.asset, edge.effect) for edge in reads.reads(self.graph, ref)}

    def uses(self, ref: Ref) -> tuple[Reader, ...]:
        """With the writers of a column, and what the search for its name is sure of: all that `check` would name."""
        if not ref.field:
            return readers(self._change, (Broken(one.at, one.reader) for one in self.graph.bindings(ref.asset)))
        ref = origins(self.graph, ref)[-1]
        known = self._reads(ref) | {
            Broken(one.at, one.writer) for one in self.graph.writes(ref.asset) if one.ref == ref
        }
        account = Accountant(self._change).account(loss_of(self._change, Removal(ref, None, None, known)))
        return readers(self._change, known | account.broken)
