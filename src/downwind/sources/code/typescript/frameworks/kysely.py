"""Kysely. Its methods have names of their own, so they are known wherever the connection came from."""

from downwind.model import facts, types
from downwind.model.place import Place
from downwind.model.query import Table
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Unknown, Value
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typescript.builders import Query, speller
from downwind.sources.code.typescript.hooks import library, methods

library("kysely", r"kysely(?:$|/)")


def _is_ours(ev: Evaluator, receiver: Value) -> bool:
    return (isinstance(receiver, Outside) or type(receiver) is Unknown) and imports(ev, "kysely")


@methods("selectFrom insertInto updateTable deleteFrom replaceInto with withRecursive")
def _query(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_query = not name.startswith("with") or (len(args.plain) == 2 and is_callable(args.plain[1]))
    return Query(ev).method(ev, name, args) if is_query and _is_ours(ev, receiver) else None


@methods("execute")
def _transaction(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_handed = is_callable(args.first) and _is_ours(ev, receiver)
    return args.first.call(ev, Args(args.at, [Outside("kysely.Transaction()", Args(args.at))])) if is_handed else None


class Calls(Value):
    """Notes the methods that a callback chains on a column."""

    def __init__(self) -> None:
        self.made: dict[str, Args] = {}

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        self.made[name] = args
        return self


def _chained(ev: Evaluator, act: Value | None, at: Place) -> dict[str, Args]:
    calls = Calls()
    (act or NOTHING).call(ev, Args(at, [calls]))
    return calls.made


class Change(Value):
    """A statement about one table, which counts once it is executed."""

    def __init__(self, kind: str, table: Table | None, at: Place) -> None:
        self.kind, self.table, self.at = kind, table, at
        self.steps: list[facts.Statement] = []

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        table, spell = self.table, speller(ev)
        word, line = spell(args.text(0) or ""), args.at.line if args.at.path == self.at.path else self.at.line
        if name == "execute":
            self._execute(ev)
        elif name == "$call":
            args.first.call(ev, Args(args.at, [self]))
        elif table and name in ("addColumn", "modifyColumn") and word:
            made, spelt = _chained(ev, args.get(2), args.at), args.text(1) or ""
            filled = "serial" in spelt or any(one.startswith(("default", "generated", "auto")) for one in made)
            nullable = made.keys().isdisjoint(("notNull", "primaryKey")) and "serial" not in spelt
            column = facts.Column(word, line, types.sql_type(spelt) if spelt else types.UNKNOWN, nullable, filled)
            altered = facts.AlterColumn(table, word, line, None, column.type, nullable, filled)
            self.steps.append(facts.AddColumn(table, column) if name == "addColumn" else altered)
        elif table and word and (step := self._step(ev, table, name, word, line, args)):
            self.steps.append(step)
        elif name.endswith("Column") and not word:
            ev.blind(args.at, "what this operation changes is only known at run time")
        return self

    def _step(self, ev: Evaluator, table: Table, name: str, word: str, line: int, args: Args) -> facts.Statement | None:
        if name == "alterColumn":
            made = _chained(ev, args.get(1), args.at)
            spelt = made["setDataType"].text(0) if "setDataType" in made else None
            nullable = False if "setNotNull" in made else True if "dropNotNull" in made else None
            filled = True if "setDefault" in made else False if "dropDefault" in made else None
            return facts.AlterColumn(
                table, word, line, None, types.sql_type(spelt) if spelt else None, nullable, filled
            )
        if name == "renameColumn":
            return facts.AlterColumn(table, word, line, speller(ev)(args.text(1) or word))
        return (
            facts.DropColumn(table, word, line)
            if name == "dropColumn"
            else facts.Rename(table, (word,))
            if name == "renameTo"
            else None
        )

    def _execute(self, ev: Evaluator) -> None:
        steps = self.steps
        if self.table and self.kind == "createTable":
            columns = tuple(one.column for one in steps if isinstance(one, facts.AddColumn))
            steps = [facts.Create(self.table, columns=columns, open=not columns)]
        elif self.table and self.kind == "dropTable":
            steps = [facts.Drop(self.table)]
        if steps or not self.table:
            sql_strings.define(ev, tuple(steps), self.at)


@methods("createTable alterTable dropTable")
def _schema(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if receiver.label not in ("schema", "withSchema") or not _is_ours(ev, receiver):
        return None
    within = receiver.made_by("withSchema") if isinstance(receiver, Outside) else None
    parts = [*([within.text(0) or ""] if within else []), *(args.text(0) or "").split(".")]
    return Change(name, Table(tuple(map(speller(ev), parts)), args.at.line) if all(parts) else None, args.at)
