"""Moves the lines that a renamed field breaks, each as its kind of file needs."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby

from downwind.fix.draft import Round
from downwind.fix.edits import Left, Splice, Unsure
from downwind.fix.patch import tree_of
from downwind.fix.readers import settings, sql
from downwind.fix.readers.carriers import Carriers
from downwind.fix.readers.code import Code, Use, unsure_of
from downwind.fix.readers.decoders import Decoders
from downwind.fix.readers.history import refuse_history
from downwind.fix.readers.uses import Uses
from downwind.fix.spelling import Renaming
from downwind.gate.accounting import Account
from downwind.gate.change import Change
from downwind.model.place import Place
from downwind.model.text import Lines
from downwind.names.by_words import ABOUT_COLUMNS
from downwind.names.mentions import TOKEN, Mention
from downwind.sources.code.languages import front_end_for
from downwind.sources.code.words import snake

_PROJECTS = re.compile(r"values|select|columns?|returning|first", re.IGNORECASE)
_YAML = (".yml", ".yaml")


class Mover:
    def __init__(
        self, edits: Round, change: Change, account: Account, renaming: Renaming, broken: Collection[Place]
    ) -> None:
        self.edits, self.draft, self.renaming, self.broken = edits, edits.draft, renaming, set(broken)
        self.models = frozenset(one.rpartition(":")[2] for one in account.loss.sought.holders)
        self.carriers = Carriers(change.before, change.after, renaming, self.models)
        self.uses = Uses(account, change.sides, self.broken)
        self.code = cache(lambda file: Code(file.path, self.draft.text(file)))

    def move(self) -> None:
        for file, own in groupby(sorted(filter(self.edits.is_open, self.broken)), lambda at: at.on(1)):
            lines = list(own)
            with self.edits.leaving(*lines):
                refuse_history(self.draft, file)
                self._file(file, lines)

    def move_properties(self) -> None:
        """What dbt's YAML says of a column breaks no check, but dbt's own tests would fail."""
        for project in self._projects() if self.renaming.new and not self.carriers.is_key else ():
            self._properties(project)

    def tests(self) -> Iterator[tuple[Place, str]]:
        """The first line of each test that spells the name beside its model. No test is read, so none is edited."""
        side = self.uses.search(self.draft.workspace.repo).side
        words = re.compile(rf"\b(?:{'|'.join(map(re.escape, self.renaming.attributes))})\b")
        for path in side.tree.paths if self.renaming.attributes and self.models else ():
            if front_end_for(path) and side.layout.is_test(path):
                text = "\n".join(side.tree.lines(path))
                if (hit := words.search(text)) and not self.models.isdisjoint(TOKEN.findall(text)):
                    yield (
                        side.place(path, Lines(text).at(hit.start())),
                        f"tests are not edited, and this one spells `{hit[0]}`",
                    )

    def _file(self, file: Place, lines: list[Place]) -> None:
        text, numbers, wanted = self.draft.text(file), {at.line for at in lines}, self.carriers.wanted(file)
        if file.path.endswith(".ipynb"):
            raise Unsure("a notebook is not edited")
        if file.path.lower().endswith(".sql"):
            left = self._statements(lines, *sql.move(text, sql.masked(text), numbers, wanted))
            for at in left:
                with self.edits.leaving(at):
                    self._require(at, sql.in_template(text, [at.line], self.renaming), ())
        elif file.path.endswith(".lkml"):
            for at in self._statements(lines, *settings.in_lookml(text, numbers, wanted)):
                with self.edits.leaving(at):
                    raise unsure_of(())
        elif file.path.endswith(_YAML):
            for at in lines:
                with self.edits.leaving(at):
                    self._require(at, settings.in_yaml(text, at.line, wanted), ())
        else:
            for at in lines:
                with self.edits.leaving(at):
                    self._line(at)

    def _statements(self, lines: list[Place], splices: list[Splice], left: dict[int, str]) -> list[Place]:
        """Gives back the lines that no edit is on, and that have no reason yet."""
        rows = Lines(self.draft.text(lines[0]))
        edited = {line for one in splices for line in range(rows.at(one.start), rows.at(one.end) + 1)}
        self.edits.add(lines[0], splices, [at for at in lines if at.line in edited])
        self.draft.reasons |= {self.draft.origin(lines[0].on(line)): why for line, why in left.items()}
        return [at for at in lines if at.line not in edited and at.line not in left]

    def _require(self, at: Place, splices: Iterable[Splice], uses: Collection[Use]) -> None:
        if not self.edits.add(at, splices, [at]):
            raise unsure_of(list(uses))

    def _line(self, at: Place) -> None:
        code, uses = self.code(at.on(1)), self.uses.on(at)
        words = {one.mention.word for one in uses if one.is_ours and one.mention.role == "string"}
        if derived := code.derived(at.line, words, self.renaming):
            self._derived(at, *derived)
            return
        splices = self._sql(at, code, uses)
        if self.carriers.is_key and not splices:
            Decoders(self.edits, self.uses, self.renaming, self.broken).move(at, code)
            return
        for start, end in code.mapped_columns(self.renaming.old) if self.renaming.new else ():
            if code.lines.at(start) == at.line:
                if re.search(rf"\bas\s+`?{re.escape(self.renaming.old)}\b", code.text, re.I):
                    raise Unsure("the mapper has an alias of that name too")
                splices.append(Splice(start, end, self.renaming.stored(code.text[start:end])))
        splices += code.move(at.line, uses, self.renaming)
        self._require(at, splices if splices or uses else code.only_word(at.line, self.renaming), uses)
        # The gate takes an old name beside the new one for an alias, so it would not list this again.
        beside = Left(at, "the line still has the old name as a key, in a call that is about columns", False)
        self.draft.left.discard(beside)
        if any(_is_column_key(one.mention) for one in uses if not one.is_ours):
            self.draft.left.add(beside)
        for one in (one.mention for one in uses if one.is_ours and one.mention.role == "string"):
            if _PROJECTS.fullmatch(one.receiver.rpartition(".")[2]):
                self._rows_of(at, code, one)

    def _rows_of(self, at: Place, code: Code, selected: Mention) -> None:
        """A query that selects a column by a string gives rows with that key, and the key has changed with it."""
        _, last = self.uses.function(at) or (1, code.lines.at(len(code.text)))
        for line, one in self.uses.beside(at, at.line + 1, last):
            if one.word == selected.word and one.role in ("key", "attribute") and line not in self.broken:
                sources = one.receiver.partition(".")[0], one.source
                if any(name in selected.around[1:] or name.startswith(selected.receiver) for name in sources):
                    self.edits.add(line, code.move(line.line, self.uses.only(line, one), self.renaming))
                elif one.role == "key":
                    self.draft.left.add(
                        Left(line, f"it may read the rows of line {at.line}, whose key has changed", False)
                    )

    def _sql(self, at: Place, code: Code, uses: list[Use]) -> list[Splice]:
        words = {one.mention.word for one in uses if one.mention.role == "sql" and one.is_ours}
        if uses and not words and not any(one.mention.role == "string" and one.mention.tables for one in uses):
            return []
        if attributes := {
            word for word in words if word in self.renaming.attributes and self._is_object_query(at, code, word)
        }:
            return [one for word in attributes for one in code.in_object_query(at.line, word, self.renaming)]
        is_alone = not any(one.is_ours and one.mention.role != "sql" for one in uses)
        wanted = replace(self.carriers.wanted(at), follows=self._follows(at, code), is_alone=is_alone)
        splices, left = sql.move(self.draft.text(at), code.sql(), [at.line], wanted)
        if left:
            raise Unsure(left[at.line])
        if splices:
            refuse_history(self.draft, at, in_sql=True)
        return list(map(code.escaped, splices))

    def _is_object_query(self, at: Place, code: Code, word: str) -> bool:
        if word.lower() != self.renaming.old.lower():
            return True
        near = code.text[code.lines.start(max(at.line - 6, 1)) : code.span(at.line)[1] + 300]
        models = "|".join(map(re.escape, self.models))
        names_model = re.search(rf"\b(?i:from|update|join)\s+(?:{models})\s+\w", near)
        is_piece = not re.search(r"\b(?:from|update|into)\s", near, re.I) and f".{word}" in near
        return bool((names_model and "native" not in near.lower()) or is_piece) and not at.path.endswith(".xml")

    def _follows(self, at: Place, code: Code) -> bool:
        """Whether the rows of a statement in code are read by the new name, so that an alias would break them."""
        first, last = self.uses.function(at) or (1, code.lines.at(len(code.text)))
        beside = self.uses.beside(at, first, last)
        keys = [(line, one) for line, one in beside if one.word == self.renaming.old and one.role in ("key", "entry")]
        move = [Use(one, True) in self.uses.on(line) for line, one in keys]
        move += [at.on(code.lines.at(start)) in self.broken for start, _ in code.mapped_columns(self.renaming.old)]
        if move:
            return all(move)
        return bool(self.renaming.attributes) and code.names_any(self.models, first, last)

    def _derived(self, at: Place, name: str, new: str) -> None:
        """Its callers go with it."""
        code, holder = self.code(at.on(1)), next(one.mention.receiver for one in self.uses.on(at) if one.is_ours)
        start = code.text.index(name, code.lines.start(at.line))
        self.edits.add(at, [Splice(start, start + len(name), new)], [at])
        for path in self.uses.search(at.repo).naming([name]):
            file = Place(at.repo, path, 1, at.foreign)
            code = self.code(file)
            self.edits.add(file, calls := list(code.calls(holder, name, new)))
            for call in re.finditer(rf"(?<=[.:]){name}\b", code.text) if holder in code.text else ():
                if all(call.start() != one.start for one in calls):
                    line = file.on(code.lines.at(call.start()))
                    self.draft.left.add(Left(line, f"it may call `{holder}.{name}`, which is now `{new}`", False))

    def _projects(self) -> set[Place]:
        """The `dbt_project.yml` of each that may describe the column."""
        found = set()
        for file in self.carriers.projects():
            tree = tree_of(self.draft.workspace, file)
            own = (
                [path for path in tree.ending("dbt_project.yml") if file.path.startswith(_folder(path))] if tree else []
            )
            found |= {Place(file.repo, max(own, key=len), 1, file.foreign)} if own else set()
        return found

    def _properties(self, project: Place) -> None:
        tree, folder = tree_of(self.draft.workspace, project), _folder(project.path)
        carries = cache(lambda source, name: self.carriers.in_project(folder, source, name))
        for path in tree.ending((*_YAML, ".sql")) if tree else ():
            file, stem = Place(project.repo, path, 1, project.foreign), path.rpartition("/")[2].removesuffix(".sql")
            if path.startswith(folder) and "dbt_packages/" not in path and (path.endswith(_YAML) or carries("", stem)):
                with self.edits.leaving(file):
                    text = self.draft.text(file)
                    if path.endswith(".sql"):
                        self.edits.add(file, sql.in_template(text, range(len(text)), self.renaming, "config"))
                    elif self.renaming.old.lower() in text.lower():
                        self.edits.add(file, settings.in_properties(text, carries, self.carriers.wanted(file)))


def _is_column_key(mention: Mention) -> bool:
    """Whether it is a key of what is handed to a call such as `Updates`. One that selects gives its keys new names."""
    is_handed = mention.role == "entry" and mention.around[-1:] == (mention.receiver,)
    calls = (one.rpartition(".")[2] for one in mention.around[1:][-2:])
    return is_handed and any(ABOUT_COLUMNS.search(snake(one)) and not _PROJECTS.fullmatch(one) for one in calls)


def _folder(project: str) -> str:
    return project.removesuffix("dbt_project.yml")
