"""Moves code that takes a message. A class that decodes it takes the new key, and keeps its member's name."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from downwind.fix.draft import Round
from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers.code import Code, Use, unsure_of
from downwind.fix.readers.declarations import Member, stated, stored_as
from downwind.fix.readers.uses import Uses
from downwind.fix.spelling import Renaming
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.words import bare, unwrapped

_IN_FLIGHT = "Messages that were sent before the deploy have the old key. `downwind rename` sends both for a while."


class Decoders:
    def __init__(self, edits: Round, uses: Uses, renaming: Renaming, broken: Collection[Place]) -> None:
        self.edits, self.uses, self.renaming, self.broken = edits, uses, renaming, broken

    def move(self, at: Place, code: Code) -> None:
        uses = self.uses.on(at)
        by_key = [Use(one.mention, one.is_ours and one.mention.role in ("key", "string")) for one in uses]
        if not self.edits.add(at, code.move(at.line, by_key, self.renaming), [at]):
            self._by_member(at, code, uses)
        self.edits.draft.notes[_IN_FLIGHT] = None

    def _by_member(self, at: Place, code: Code, uses: list[Use]) -> None:
        members = self._members(at, code)
        if members[1:]:
            raise Unsure("several classes have the key, and which of them decodes this message cannot be told")
        for file, _, member in members:
            with suppress(Unsure):
                self.edits.add(file, stored_as(member, self.renaming.old, self.renaming.new), [at])
                return
        # Nothing stands between the key and the name in code, so the name changes wherever it is asked of the message.
        ours = [Use(one.mention, one.is_ours and one.mention.word == self.renaming.old) for one in uses]
        if not (splices := list(code.move(at.line, ours, self.renaming))):
            raise unsure_of(uses)
        schemas = {
            one.mention.around[0] for one in ours if one.is_ours and one.mention.role == "entry" and one.mention.around
        }
        if holders := schemas | {holder for _, holder, _ in members}:
            for line, splice in list(self._attributes(at, holders)):
                self.edits.add(line, [splice])
        for file, _, member in members:
            start = member.code.text.index(member.word, member.code.lines.start(member.line))
            self.edits.add(file, [Splice(start, start + len(member.word), self.renaming.new)])
        self.edits.add(at, splices, [at])

    def _members(self, at: Place, code: Code) -> list[tuple[Place, str, Member]]:
        """Those of the service's classes that stand for the key and that a line declares or uses, the nearest only."""
        search, old = self.uses.search(at.repo), self.renaming.old
        words = {bare(unwrapped(word)) for word in re.findall(r"\w+", code.text[slice(*code.span(at.line))])}
        system, found = search.side.layout.system(at.path), []
        for path in (one for one in search.naming([old]) if search.side.layout.system(one) == system):
            file = Place(at.repo, path, 1, at.foreign)
            own = Code(path, self.edits.draft.text(file))
            for cls in (one for one in self.uses.nodes(file) if isinstance(one, form.Class)):
                for one in (one for one in cls.body if isinstance(one, form.Assign)):
                    member = Member(own, form.last_name(one.target), one.line, "received")
                    if bare(member.word) in words and (bare(member.word) == bare(old) or stated(member, old)):
                        found.append((file, cls.name, member))
        first, last = self.uses.function(at) or (at.line, at.line)
        declared = [one for one in found if one[0].on(one[2].line) == at]
        return declared or [one for one in found if code.names_any([one[1]], first, last)] or found

    def _attributes(self, at: Place, classes: set[str]) -> Iterator[tuple[Place, Splice]]:
        """The uses of a member that is renamed. The gate does not count those that come after a decoder that fails."""
        system = self.uses.search(at.repo).side.layout.system(at.path)
        for known in self.uses.evidence:
            hits = [hit for hit in known.hits if (hit[0].system, hit[0].at.repo) == (system, at.repo)]
            for file, mention in (hit for hit in hits if hit[1].role == "keyword" and hit[1].receiver in classes):
                code = Code(file.at.path, self.edits.draft.text(file.at))
                yield from (
                    (file.at, one)
                    for one in code.move(mention.line, self.uses.only(file.at.on(mention.line), mention), self.renaming)
                )
            hits = [hit for hit in hits if hit[1].role == "attribute" and hit[1].word == self.renaming.old]
            known.resolver.settle(hits)
            for file, mention in hits:
                line, holders = file.at.on(mention.line), known.resolver.holders(file, mention)
                code = Code(line.path, self.edits.draft.text(line))
                first, _ = self.uses.function(line) or (1, 1)
                given = re.findall(
                    rf"\b{re.escape(mention.receiver)}\s*[:=]\s*(?:await\s+)?(?:z\.\w+<typeof\s+)?(\w+)",
                    code.text[code.lines.start(first) : code.span(line.line)[1]],
                )
                if any(known.is_ours(file, mention, one) for one in holders) or (given and given[-1] in classes):
                    yield from (
                        (line, one) for one in code.move(line.line, self.uses.only(line, mention), self.renaming)
                    )
                    continue
                is_other = given and re.search(rf"\b(?:class|interface)\s+{given[-1]}\b", code.text)
                if not (line in self.broken or is_other or any(one.kind in ("row", "message") for one in holders)):
                    raise Unsure(f"the member would have to be renamed, and {line} may use it")
