"""Writes the next migration of a table, in the project's own tool."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import PurePosixPath
from textwrap import indent

from downwind.fix.draft import Round
from downwind.fix.edits import Splice, Unsure
from downwind.fix.producers.steps import Step, for_laravel, for_rails
from downwind.fix.readers.history import is_migration
from downwind.link.graph import Graph
from downwind.model.assets import Ref, asset_name
from downwind.model.memo import digest
from downwind.model.place import Place
from downwind.repo import clock
from downwind.sources.side import Side
from downwind.sql.replay.migrations import is_down, migration_step

#: Where one file has both directions: what stands before the way up, around a statement, and before the way down.
_MARKS = {
    "+goose": ("-- +goose Up", "-- +goose StatementBegin\n{}\n-- +goose StatementEnd", "-- +goose Down"),
    "+migrate": ("-- +migrate Up", "-- +migrate StatementBegin\n{}\n-- +migrate StatementEnd", "-- +migrate Down"),
    "migrate:up": ("-- migrate:up", "{}", "-- migrate:down"),
}
_NUMBERED = re.compile(r"(.*?)(\d+)(__|[_-])(?=[^\W\d]).*?((?:\.up)?\.sql|/\w+\.sql)", re.IGNORECASE)
_DEPENDS = re.compile(r"""\(\s*["'](\w+)["'],\s*["'](\w+)["'],?\s*\)""")
_IN_ITEM = r"(?:[^,()]|\([^()]*\))*?"


class Migrations:
    def __init__(self, edits: Round, sides: Sequence[Side], graph: Graph, asset_id: str) -> None:
        self.edits, self.draft, self.side, self.asset_id = edits, edits.draft, sides[0], asset_id
        units = [unit for unit in graph.touching(asset_id) if asset_id in unit.shapes]
        #: Where a migration, a model or a full schema defines the table.
        self.definitions = [asset.at for unit in units if (asset := graph.defined_by(unit)[asset_id]).defined]
        self.definitions += [
            at for usage in graph.usages(asset_id) for ref, at in usage.stated if ref.asset == asset_id
        ]
        # A table whose own migration was deleted is only in Rails's schema file.
        folders = (at.path.removesuffix("schema.rb") for at in self.definitions if at.path.endswith("db/schema.rb"))
        beside = (
            self.side.place(path) for folder in folders for path in self.side.tree.under(f"{folder}migrate/")[-1:]
        )
        own = (at for at in (*self.definitions, *beside) if not at.foreign)
        self._first = next((at for at in own if is_migration(self.draft, at)), None)

    @cached_property
    def dialect(self) -> str:
        side, path = self.side, (self._first or self.definitions[0]).path if self.definitions else ""
        declared, step = side.layout.declared(path), migration_step(path)
        keys = f"dialect {step.folder if step else path.rpartition('/')[0]}", f"code {side.layout.system(path)}"
        guess = next(filter(None, map(side.guesses.get, keys)), "postgres")
        return (declared and declared.dialect) or side.config.dialect or guess

    @cached_property
    def texts(self) -> dict[str, str]:
        """The migrations so far, by their paths. Those in SQL are in order."""
        if self._first is None:
            return {}
        tree, folder = self.side.tree, self._first.path.rpartition("/")[0]
        if (ending := self._ending) != ".sql":
            paths = [
                path for path in tree.ending(ending) if path.rpartition("/")[0] == folder and "__init__" not in path
            ]
        else:
            own = migration_step(self._first.path)
            steps = {path: migration_step(path) for path in tree.ending(".sql") if not is_down(path, tree)}
            order = {path: step.order for path, step in steps.items() if step and own and step.folder == own.folder}
            paths = sorted(order, key=order.__getitem__)
        return {path: "\n".join(tree.lines(path)) for path in paths}

    @property
    def _ending(self) -> str:
        return PurePosixPath(self._first.path).suffix.lower() if self._first else ""

    @property
    def is_django(self) -> bool:
        return any("migrations.Migration" in text for text in self.texts.values())

    def _statements_on(self, ref: Ref) -> list[str]:
        words = (
            re.compile(rf"\b{re.escape(name)}\b", re.I) for name in (asset_name(ref.asset).rpartition(".")[2], ref.leaf)
        )
        table, column = words
        statements = (one for text in self.texts.values() for one in text.split(";"))
        return [one for one in statements if table.search(one) and column.search(one) and "_in_step" not in one]

    def is_plain(self, ref: Ref) -> bool:
        """Whether SQL defines a column once, with no more than its type, and never says another word of it."""
        name, own = (
            re.escape(ref.leaf),
            [one for one in self._statements_on(ref) if not re.match(r"\s*update\b", one, re.I)],
        )
        if len(own) != 1 or not all(path.endswith(".sql") for path in self.texts):
            return False
        has_more = re.search(
            rf"\b{name}\b{_IN_ITEM}\b(?:unique|references|check|default|primary|generated)\b", own[0], re.I
        )
        return len(re.findall(rf"\b{name}\b", own[0], re.I)) == 1 and not has_more

    def is_primary(self, ref: Ref) -> bool:
        name = re.escape(ref.leaf)
        key = re.compile(rf"\b{name}\b{_IN_ITEM}\bprimary\s+key\b|\bprimary\s+key\s*\([^()]*\b{name}\b", re.I)
        return any(map(key.search, self._statements_on(ref)))

    def add(self, step: Step) -> None:
        if any(at.path.endswith(".cs") for at in self.definitions) and self._ending != ".sql":
            # It also keeps a snapshot of the model, which only its own tool brings up to date.
            raise Unsure(f"run `dotnet ef migrations add`, and see that the migration does this: {_in_a_line(step)}")
        if not self.texts:
            raise Unsure(f"no migration is written for this project's tool. Add one that runs: {_in_a_line(step)}")
        slug = re.sub(r"\W+", "_", step.title.lower())[:80]
        writers: dict[str, Callable[[Step, str], dict[str, str]]] = {
            ".py": self._django if self.is_django else self._alembic,
            ".rb": partial(for_rails, earlier=self.texts),
            ".php": partial(for_laravel, earlier=self.texts),
        }
        if self._ending == ".rb":
            self.draft.notes["Run `rails db:migrate`, which also brings the schema file up to date."] = None
        for path, text in writers.get(self._ending, self._sql)(step, slug).items():
            self.edits.add(Place(self.side.repo, path, 1), [Splice(0, 0, text)])

    def _sql(self, step: Step, slug: str) -> dict[str, str]:
        last, text = [*self.texts.items()][-1]
        listed = (path for path in self.side.tree.ending(("meta/_journal.json", "sqitch.plan", "atlas.sum")))
        is_listed = any(last.startswith(re.sub(r"(?:meta/)?[^/]*$", "", path)) for path in listed)
        folder, _, name = last.rpartition("/")
        if name.lower() in ("migration.sql", "up.sql"):
            folder, _, name = folder.rpartition("/")[0], "", "/".join(last.split("/")[-2:])
        parts = _NUMBERED.fullmatch(name)
        if not parts or is_listed or "liquibase formatted" in text:
            raise Unsure(
                f"the tool of {folder} keeps its own list of migrations. Add one that runs: {_in_a_line(step)}"
            )
        number = max(
            int(parts[2]) + 1, int(f"{clock.now():%Y%m%d%H%M%S}"[: len(parts[2])]) * (len(parts[2]) in (8, 12, 14))
        )
        path = f"{folder}/{parts[1].replace('B', 'V')}{number:0{len(parts[2])}}{parts[3]}{slug}{parts[4]}".lstrip("/")
        before, around, after = next((marks for word, marks in _MARKS.items() if word in text), ("", "{}", ""))
        up, down = (
            "\n\n".join(around.replace("{}", f"{one};") for one in some) + "\n" for some in (step.up, step.down or ())
        )
        if before:
            return {path: f"{before}\n{up}\n{after}\n{down}".rstrip() + "\n"}
        has_down = path.endswith("up.sql") and last.removesuffix("up.sql") + "down.sql" in self.side.tree
        return {path: up} | (
            {path.removesuffix("up.sql") + "down.sql": down if step.down else _NO_WAY_BACK} if has_down else {}
        )

    def _django(self, step: Step, slug: str) -> dict[str, str]:
        folder = next(iter(self.texts)).rpartition("/")[0]
        names = {path.rpartition("/")[2].removesuffix(".py") for path in self.texts}
        pairs = [pair for text in self.texts.values() for pair in _DEPENDS.findall(text) if pair[1] in names]
        # Other apps have an `0001_initial` too.
        labels = [label for label, _ in pairs]
        app = own if (own := f"/{folder}".split("/")[-2]) in labels or not labels else self._label(folder, own)
        leaves = sorted(names - {name for label, name in pairs if label == app})
        number = max(int(re.match(r"\d*", name)[0] or 0) for name in names) + 1  # type: ignore[index]
        back = [f"reverse_sql={_listed(step.down)},"] if step.down else []
        operations = step.django or [
            "migrations.RunSQL(\n" + _indented("\n".join([f"sql={_listed(step.up)},", *back])) + "\n)"
        ]
        body = "".join(f"{one},\n" for one in operations)
        depends = ", ".join(f'("{app}", "{name}")' for name in leaves)
        text = (
            f"from django.db import migrations{', models' * ('models.' in body)}\n\n\n"
            f"class Migration(migrations.Migration):\n    dependencies = [{depends}]\n\n"
            f"    operations = [\n{indent(body, ' ' * 8)}    ]\n"
        )
        return {f"{folder}/{number:04}_{slug}.py": text}

    def _label(self, folder: str, default: str) -> str:
        """An app may state a label that is not its folder's name."""
        text = "\n".join(self.side.tree.lines(folder.rpartition("/")[0] + "/apps.py"))
        return found[1] if (found := re.search(r"""^\s+label\s*=\s*["'](\w+)""", text, re.M)) else default

    def _alembic(self, step: Step, slug: str) -> dict[str, str]:
        def given(name: str) -> set[str]:
            lines = (re.search(rf"^{name}\b[^=\n]*=\s*(\([^)]*\)|.*)", text, re.M) for text in self.texts.values())
            return {word for line in lines if line for word in re.findall(r"""["']([^"']+)["']""", line[1])}

        heads = given("revision") - given("down_revision")
        if len(heads) != 1:
            raise Unsure("Alembic has several heads: run `alembic merge heads` first")
        head = heads.pop()
        revision = re.sub(r"[^0-9a-z]", "", digest(head, self.asset_id, slug).lower())[:12]
        up, down = step.alembic or [
            "\n".join(f"op.execute({_string(one)})" for one in some) for some in (step.up, step.down or ())
        ]
        down = down or 'raise NotImplementedError("This migration cannot be undone.")'
        text = (
            f'"""{step.title.capitalize()}"""\n\nfrom alembic import op\n\nrevision = "{revision}"\n'
            f'down_revision = "{head}"\nbranch_labels = None\ndepends_on = None\n\n\n'
            f"def upgrade():\n{_indented(up)}\n\n\ndef downgrade():\n{_indented(down)}\n"
        )
        return {f"{next(iter(self.texts)).rpartition('/')[0]}/{revision}_{slug}.py": text}


_NO_WAY_BACK = "-- This migration cannot be undone.\n"


def _in_a_line(step: Step) -> str:
    return " ".join("; ".join(step.up).split())


def _indented(text: str) -> str:
    return indent(text, "    ")


def _string(text: str) -> str:
    if "\n" not in text:
        return f'"{text}"' if re.fullmatch(r'[^"\\]*', text) else repr(text)
    return "r" * ("\\" in text) + f'"""\n{_indented(text)}\n"""'


def _listed(statements: Sequence[str]) -> str:
    return "[\n" + "".join(f"{_indented(_string(one))},\n" for one in statements) + "]"
