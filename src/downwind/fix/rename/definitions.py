"""What each step does to the lines that make the field."""

import re
from collections.abc import Iterator

from downwind.fix.draft import Round, spliced
from downwind.fix.edits import Left, Splice, Unsure
from downwind.fix.producers import ddl, entries, items
from downwind.fix.producers.migrations import Migrations
from downwind.fix.producers.models import heir_of, ignore_column, mappings, members, rename_attribute
from downwind.fix.producers.steps import Step
from downwind.fix.readers import settings, sql
from downwind.fix.readers.declarations import Member, stated, stored_as
from downwind.fix.readers.history import is_migration, refuse_history
from downwind.fix.readers.scopes import Scopes
from downwind.fix.rename.subject import Subject
from downwind.gate.successors import by_trigger, fills, stores, writes
from downwind.link.questions import walks
from downwind.model.assets import asset_name
from downwind.model.place import Place


class Definitions:
    def __init__(self, edits: Round, subject: Subject) -> None:
        self.edits, self.draft, self.subject = edits, edits.draft, subject
        self.graph, self.ref, self.old, self.new = subject.graph, subject.ref, subject.ref.leaf, subject.new
        self.table = asset_name(self.ref.asset).rpartition(".")[2]

    def _migrations(self, asset_id: str = "") -> Migrations:
        return Migrations(self.edits, self.subject.change.sides, self.graph, asset_id or self.ref.asset)

    def _senders(self) -> list[Place]:
        return sorted({one.at for one in writes(self.graph, self.ref)} or {self.subject.at})

    def _query(self) -> tuple[Place, str]:
        refuse_history(self.draft, at := self.subject.at)
        return at, self.draft.text(at)

    def rename(self) -> None:
        subject = self.subject
        if subject.is_key:
            for at in self._senders():
                self.edits.add(at, entries.renamed(self.draft.text(at), at, self.old, self.new))
        elif subject.is_computed and not is_migration(self.draft, subject.at):
            at, text = self._query()
            self.edits.add(at, items.renamed(text, at.line, subject.renaming, ddl.quoted(self.new)))
        else:
            self._rename_column()

    def _rename_column(self) -> None:
        migrations = self._migrations()
        up = ddl.rename_column(self.ref, self.new, migrations.dialect)
        down = ddl.rename_column(self.subject.heir, self.old, migrations.dialect)
        schema = (
            asset_name(self.ref.asset).rpartition(".")[0]
            if "." in ddl.table_name(self.ref.asset, migrations.dialect)
            else ""
        )
        alters = [
            f'op.alter_column("{self.table}", "{old}", new_column_name="{new}"'
            + f', schema="{schema}"' * bool(schema)
            + ")"
            for old, new in ((self.old, self.new), (self.new, self.old))
        ]
        django = self._django_operations() if migrations.is_django else ()
        step = Step(
            f"rename {self.table} {self.old} to {self.new}",
            [up],
            [down],
            django,
            alters * (migrations.dialect != "mysql"),
            () if schema else (self.table, self.old, self.new),
        )
        rename_attribute(self.edits, self.graph, self.subject.renaming)
        schemas = [
            at for at in migrations.definitions if at.path.lower().endswith(".sql") and not is_migration(self.draft, at)
        ]
        for file in {at.on(1) for at in schemas}:
            self.edits.add(file, self._in_schema(self.draft.text(file)))
        try:
            migrations.add(step)
        except Unsure as error:
            if not schemas and not mappings(self.graph, self.ref):
                raise
            self.draft.left.add(
                Left(self.subject.at, str(error) + ("" if schemas else ". Then run `downwind fix`"), not schemas)
            )

    def _in_schema(self, text: str) -> Iterator[Splice]:
        """A full schema states the column in its table, and in the indexes and keys on that."""
        for scopes in sql.statements(text, sql.masked(text), lambda *_: "maybe"):
            words = [scopes.name(at) for at in range(len(scopes.tokens))]
            starts = next(
                (at for at, word in enumerate(words) if word in ("table", "on", "column", "select")), len(words)
            )
            end = next(
                (
                    at
                    for at in range(starts, len(words))
                    if scopes.key(at) == "(" or words[at] in ("add", "alter", "is")
                ),
                starts,
            )
            is_own = (
                words[0] in ("create", "alter", "comment")
                and self.table.lower() in words[starts:end]
                and "select" not in words
            )
            for at in (at for at, word in enumerate(words) if word == self.old.lower() and at in scopes.spots):
                block = scopes.spots[at].block
                refers = (
                    block.sources[0].parts[-1] == self.table.lower()
                    if block.verb == "references" and block.sources
                    else is_own
                )
                if refers and not self._is_type(scopes, at):
                    token = scopes.tokens[at]
                    inset = token.kind == "name"
                    yield Splice(token.start + inset, token.end - inset, self.new if inset else ddl.quoted(self.new))

    def _is_type(self, scopes: Scopes, at: int) -> bool:
        """A column may have the name of a type or a function, as in `date date` and `date(created)`."""
        is_column = scopes.name(at - 1) in (one.name.lower() for one in self.subject.asset.fields)
        opens = scopes.key(at - 2) in ("(", ",", "add", "column", "exists", "modify")
        is_called = scopes.key(at + 1) == "(" and not scopes.key(at + 2).isdigit()
        return (is_column and opens) or is_called or scopes.key(at - 1) in (":", "type", "as")

    def _django_operations(self) -> list[str]:
        found = []
        for mapped, member in members(self.edits, mappings(self.graph, self.ref)).values():
            heir, model = heir_of(member.word, self.old, self.new), mapped.classes[0].rpartition(":")[2].lower()
            if heir == member.word or stated(member, self.old):
                found.append(
                    f'migrations.AlterField(model_name="{model}", name="{member.word}", field={self._field(member)})'
                )
            if heir != member.word:
                found.append(
                    f'migrations.RenameField(model_name="{model}", old_name="{member.word}", new_name="{heir}")'
                )
            if re.search(rf"""\b(?:Index|\w+Constraint)\([^)]*\b{member.word}(?:\b|__)""", member.code.text):
                why = "an index or a constraint names it: run `makemigrations`, so that Django makes it again"
                self.draft.left.add(Left(mapped.at, why, False))
        return list(dict.fromkeys(found))

    def _field(self, member: Member) -> str:
        """As the model will declare it, if a migration can say so too."""
        start, end = member.span
        source = (
            spliced(member.code.text[:end], stored_as(member, self.old, self.new))[start:].partition("=")[2].strip()
        )
        names = re.findall(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*=)", re.sub(r""""[^"]*"|'[^']*'""", "", source))
        if not set(names) <= {"models", "True", "False", "None"}:
            raise Unsure("its `db_column` must change too. Change it, run `makemigrations`, and then `downwind fix`")
        return source

    def add(self) -> None:
        """All but the senders of a key, which are edited in rounds."""
        subject = self.subject
        if subject.is_key:
            self._backfill_keys()
        elif subject.is_computed:
            at, text = self._query()
            self.edits.add(at, items.twin(text, at.line, self.old, ddl.quoted(self.new)))
            if subject.asset.built:
                self._document()
            if subject.asset.built in ("incremental", "snapshot"):
                self.draft.notes[f"`{subject.asset.name}` keeps its rows: build it once with `--full-refresh`."] = None
        else:
            pair = ddl.Pair.of(self.graph, self.ref, self.new, migrations := self._migrations())
            up = pair.add(has_column=subject.has_heir, has_trigger=by_trigger(self.graph, subject.heir))
            migrations.add(Step(f"add {self.table} {self.new}", up, None if subject.has_heir else pair.undo_add()))
            self.draft.notes["The backfill is one UPDATE, under a lock. On a large table, run it in batches."] = None

    def _document(self) -> None:
        """An enforced dbt contract lists every column, and the new one is to pass the old one's tests."""
        side = self.subject.change.sides[0]
        own = (
            path
            for path in side.tree.ending((".yml", ".yaml"))
            if side.layout.system(path) == self.subject.asset.system
        )
        for file in map(side.place, own):
            with self.edits.leaving():
                if self.old in (text := self.draft.text(file)):
                    self.edits.add(file, settings.twin_column(text, self.subject.asset.name, self.subject.renaming))

    def _backfill_keys(self) -> None:
        for place in (one for one in walks.carried(self.graph, self.ref) if stores(self.graph, one)):
            migrations = self._migrations(place.asset)
            if "." in place.field and migrations.texts and migrations.dialect == "postgres":
                table = asset_name(place.asset).rpartition(".")[2]
                with self.edits.leaving():
                    migrations.add(Step(f"backfill {table} {self.new}", [ddl.backfill_key(place, self.new)]))
                    continue
            note = (
                f"No backfill is written for `{asset_name(place.asset)}`. Its readers will fall back on `{self.old}`."
            )
            self.draft.notes[note] = None

    def move(self) -> None:
        """A model takes the new column, which is there already. So Django is told, and changes nothing."""
        migrations = self._migrations()
        if migrations.is_django and (operations := self._django_operations()):
            listed = "".join(f"        {one},\n" for one in operations)
            state = f"migrations.SeparateDatabaseAndState(\n    state_operations=[\n{listed}    ],\n)"
            migrations.add(Step(f"move {self.table} to {self.new}", [], django=[state]))
        rename_attribute(self.edits, self.graph, self.subject.renaming)
        ignore_column(self.edits, self.graph, self.ref)

    def remove(self) -> None:
        subject = self.subject
        if subject.is_key:
            for at in self._senders():
                self.edits.add(at, entries.removed(self.draft.text(at), at, self.old))
        elif subject.is_computed:
            at, text = self._query()
            self.edits.add(at, items.renamed(text, at.line, subject.renaming, ddl.quoted(self.new)))
        else:
            pair = ddl.Pair.of(self.graph, self.ref, self.new, migrations := self._migrations())
            triggers = (self.draft.text(one.at) for one in fills(self.graph, subject.heir, "trigger"))
            steps = pair.remove(has_trigger=any(pair.trigger in text for text in triggers))
            migrations.add(Step(f"remove {self.table} {self.old}", steps))
