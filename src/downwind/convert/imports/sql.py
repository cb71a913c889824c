"""SQL DDL as a contract: the tables as they stand after the last statement."""

import re
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from downwind.contracts.model import Contract, Property
from downwind.contracts.values import integer_range
from downwind.convert.imports.common import ImportedFile, as_map, typed, with_custom
from downwind.convert.imports.sql_checks import constant
from downwind.convert.imports.table import Table
from downwind.model import facts
from downwind.model.dialects import DIALECTS
from downwind.model.text import Lines
from downwind.model.types import sql_type
from downwind.sql.lexing.clean import clean
from downwind.sql.lexing.cursor import Cursor, Text, Unreadable
from downwind.sql.lexing.split import created_kind, statements
from downwind.sql.lexing.tokens import Token, by_commas, find, outermost, tokenize
from downwind.sql.reading.columns import is_constraint, read_column
from downwind.sql.reading.detect import dialect_votes, vote
from downwind.sql.reading.script import read_sql

_SILENT = frozenset("set begin commit start use go select grant revoke pragma lock unlock insert copy analyze".split())
_AFTER_DEFAULT = frozenset("not null primary unique references check constraint comment on collate options for".split())
_LOST = {"generated": "GENERATED", "identity": "IDENTITY", "auto_increment": "AUTO_INCREMENT", "collate": "COLLATE"}
_LOST |= {"autoincrement": "AUTOINCREMENT", "exclude": "EXCLUDE", "cascade": "CASCADE", "deferrable": "DEFERRABLE"}


def read(source: ImportedFile) -> Contract:
    script = _Script(source)
    for tokens in statements(tokenize(script.text.sql, script.dialect), script.text.sql, script.dialect):
        try:
            script.run(tokens)
        except Unreadable as error:
            source.lose("", f"a statement cannot be read: {error}", script.text.line(tokens[0]))
    for one in script.constraints:
        if one.kind == "unique":
            one.table.unique(one.columns, one.line)
        else:
            other = one.other or script.table(one.target)
            theirs = one.theirs or (other.key if other else [])
            one.table.refer(one.columns, other.name if other else one.target[-1], theirs, one.line)
    return Contract("", schema=tuple(table.finished() for table in script.tables))


@dataclass(slots=True)
class _Constraint:
    """It is applied at the end, since a later statement may drop it or rename its columns."""

    kind: Literal["unique", "reference"]
    name: str
    table: Table
    columns: list[str]
    line: int
    target: tuple[str, ...] = ()
    other: Table | None = None
    theirs: list[str] = field(default_factory=list)

    def goes_by(self, name: str) -> bool:
        """An engine names one that has no name after its columns."""
        ending = r"(?<!f)key\d*$|_unique$" if self.kind == "unique" else r"fkey\d*$|_ibfk_\d+$"
        is_made_up = re.search(ending, name) and ("_ibfk_" in name or "_".join(self.columns).lower() in name)
        return (
            name == self.name if self.name else bool(is_made_up) or [name] == [one.lower() for one in self.columns[:1]]
        )


class _Script:
    def __init__(self, source: ImportedFile) -> None:
        sql = clean(source.text)
        lines = Lines(sql)
        self.source = source
        self.dialect = source.dialect or vote([dialect_votes(sql)]) or "postgres"
        self.text = Text(sql, DIALECTS[self.dialect], lambda offset, _word: (lines.at(offset), False))
        self.tables: list[Table] = []
        self.enums: dict[str, list[str]] = {}
        self.constraints: list[_Constraint] = []

    def table(self, parts: tuple[str, ...]) -> Table | None:
        alike = [one for one in self.tables if one.name == parts[-1] and 1 in (len(parts), len(one.parts))]
        return next((one for one in self.tables if one.parts == parts), next(iter(alike), None))

    def run(self, tokens: list[Token]) -> None:
        cursor, line = Cursor(self.text, tokens), self.text.line(tokens[0])
        kind, index = created_kind(tokens) if cursor.peek() == "create" else ("", 0)
        if kind == "table" or cursor.take("alter table", "drop table"):
            start = tokens[0].start
            said = read_sql(self.text.of(tokens), self.dialect, lambda at, word: self.text.locate(start + at, word))
            for fact in said:
                self.apply(fact, line)
            if cursor.peek(-2) != "drop" or kind == "table":
                self.details(Cursor(self.text, tokens[index + 1 :]) if kind == "table" else cursor, kind == "table")
        elif cursor.take("create type") and (at := find(tokens, "enum")):
            self.enums[cursor.dotted()[-1].lower()] = self.values(tokens[at:])
        elif cursor.take("comment on table", "comment on column"):
            is_column, parts = cursor.peek(-1) == "column", cursor.dotted()
            table, words = (
                self.table(parts[:-1] if is_column and len(parts) > 1 else parts),
                self.value(cursor.rest[1:]),
            )
            if table and is_column:
                table.change(parts[-1], description=str(words or ""))
            elif table:
                table.description = str(words or "")
        elif cursor.take("create unique") and (at := find(tokens, "on")) and find(tokens, "where") is None:
            cursor = Cursor(self.text, tokens[at + 1 :])
            cursor.take("only")
            if table := self.table(cursor.dotted()):
                name = self.text.name(tokens[at - 1]).lower()
                self.constraints.append(
                    _Constraint("unique", name * (name != "index"), table, self.names(cursor.rest), line)
                )
        elif cursor.take("drop index"):
            self.drop(None, {self.text.name(one).lower() for one in cursor.rest if one.kind != "mark"})
        elif cursor.take("alter index") and (at := find(tokens, "rename")):
            self.rename(self.text.name(tokens[at - 1]), self.text.name(tokens[-1]))
        elif tokens[0].key not in _SILENT:
            words = " ".join(self.text.of(tokens[: max(index, 1) + 1]).upper().split())[:40]
            self.source.leave("", f"`{words}`", line)

    def drop(self, table: Table | None, names: set[str]) -> bool:
        """Whether it was known."""
        gone = [one for one in self.constraints if (table or one.table) is one.table and any(map(one.goes_by, names))]
        self.constraints = [one for one in self.constraints if not any(one is it for it in gone)]
        return bool(gone)

    def rename(self, old: str, new: str) -> None:
        for one in self.constraints:
            one.name = new.lower() if one.goes_by(old.lower()) else one.name

    def value(self, tokens: list[Token]) -> object:
        return constant(self.text.of(tokens), self.dialect)

    def group(self, tokens: list[Token]) -> list[list[Token]]:
        at = find(tokens, "(")
        return [] if at is None else by_commas(Cursor(self.text, tokens[at:]).group() or [])

    def values(self, tokens: list[Token]) -> list[str]:
        return [str(self.value(part[:1])) for part in self.group(tokens)]

    def names(self, tokens: list[Token]) -> list[str]:
        """An expression has no name."""
        return [self.text.name(part[0]) if find(part, "(") is None else "" for part in self.group(tokens)]

    def column(self, column: facts.Column) -> Property:
        one = replace(typed(column.name, column.type, column.line), required=not column.nullable)
        fields = tuple(map(self.column, column.fields))
        low, high = integer_range(column.type.text, self.source.dialect or "")
        usual = integer_range(column.type.text)
        if one.logical_type == "integer" and (low < usual[0] or high > usual[1]):
            # The contract names no engine, and in others this type holds less.
            one = replace(one, options={"format": f"{'i' if low else 'u'}{(high - low).bit_length()}"})
        if values := self.enums.get(column.type.text.rpartition(".")[2].strip('"')):
            return replace(one, logical_type="string", enum=tuple(values))
        if one.logical_type == "map":
            parts = [typed("", sql_type(part)) for part in column.type.text[4:-1].split(",", 1)]
            return as_map(one, parts[-1], parts[0]) if len(parts) == 2 else replace(one, logical_type="object")
        if fields and one.logical_type == "array":
            return replace(one, items=Property(logical_type="object", properties=fields))
        return replace(one, logical_type="object", properties=fields) if fields else one

    def apply(self, fact: facts.Statement, line: int) -> None:
        named = getattr(fact, "table", None)
        table = self.table(named.parts) if named else None
        if isinstance(fact, facts.Unread):
            raise Unreadable(fact.reason)
        if isinstance(fact, facts.Create) and not fact.temporary and not (table and fact.if_missing):
            likes = [self.table(other.parts) for other in fact.like]
            columns = {name: one for like in likes if like for name, one in like.columns.items()}
            made = Table(self.source, fact.table.parts, line, columns | {c.name: self.column(c) for c in fact.columns})
            if fact.query or not all(likes):
                self.source.lose(
                    made.name, "the columns that it takes from a query or another table are not known", line
                )
            self.tables = [*(one for one in self.tables if one.parts != made.parts), made]
        elif table is None:
            if named and not isinstance(fact, facts.Drop | facts.Create):
                self.source.lose(named.parts[-1], "it is altered, but not created in this file", line)
        elif isinstance(fact, facts.AddColumn):
            table.columns[fact.column.name] = self.column(fact.column)
        elif isinstance(fact, facts.DropColumn):
            table.columns.pop(name := table.spelt(fact.name), None)
            self.constraints = [one for one in self.constraints if one.table is not table or name not in one.columns]
        elif isinstance(fact, facts.AlterColumn) and (name := table.spelt(fact.name)):
            self.alter(table, name, fact)
        elif isinstance(fact, facts.Rename):
            table.parts = fact.to if len(fact.to) > 1 else (*table.parts[:-1], *fact.to)
        elif isinstance(fact, facts.Drop):
            self.tables.remove(table)

    def alter(self, table: Table, name: str, fact: facts.AlterColumn) -> None:
        if fact.type:
            now = self.column(facts.Column(name, fact.line, fact.type))
            kept = table.columns[name].options if now.logical_type == table.columns[name].logical_type else {}
            options = {key: value for key, value in kept.items() if key not in ("maxLength", "format")} | now.options
            table.change(
                name, logical_type=now.logical_type, physical_type=now.physical_type, options=options, items=now.items
            )
        if fact.nullable is not None:
            table.change(name, required=not fact.nullable)
        if fact.has_default is False:
            table.change(name, custom={})
        if fact.new_name:
            table.change(name, name=fact.new_name)
            table.columns = {one.name: one for one in table.columns.values()}
            named = [one.columns for one in self.constraints if one.table is table]
            for columns in (table.key, *named, *(one.theirs for one in self.constraints if one.other is table)):
                columns[:] = [fact.new_name if column == name else column for column in columns]

    def details(self, cursor: Cursor, is_new: bool) -> None:
        """The constraints, defaults and comments, which the lineage reader passes over."""
        while cursor.take("if not exists", "if exists", "only"):
            pass
        if (table := self.table(cursor.dotted())) is None:
            return
        if is_new:
            for element in by_commas(cursor.group() or []):
                self.element(table, element)
            self.clauses(table, "", cursor.rest)
            return
        for action in by_commas(cursor.rest):
            step = Cursor(self.text, action)
            step.take("with check", "with nocheck")
            if step.take("add", "modify"):
                step.take("column")
                step.take("if not exists")
                self.element(table, step.rest)
            elif step.take("alter column", "alter") and find(action, "set") is not None:
                self.clauses(table, table.spelt(step.name()), step.rest)
            elif step.take("rename constraint", "rename index", "rename key"):
                self.rename(step.name(), self.text.name(action[-1]))
            elif phrase := step.take(
                "drop constraint", "drop primary", "drop index", "drop key", "drop check", "drop foreign"
            ):
                names = {self.text.name(one).lower() for one in step.rest if one.kind != "mark"}
                if phrase == "drop primary" or any(re.search("pkey$|^pk_|_pk$", one) for one in names):
                    table.key = []
                elif not self.drop(table, names):
                    self.source.lose(
                        table.name, "a constraint is dropped, and the contract may still state it", step.line
                    )

    def element(self, table: Table, tokens: list[Token]) -> None:
        if not tokens or tokens[0].key in ("like", "("):
            return
        if is_constraint(self.text, tokens):
            self.clauses(table, "", tokens)
        elif name := table.spelt(read_column(self.text, tokens).name):
            if len(tokens) > 1 and tokens[1].key == "enum":
                table.change(name, physical_type="enum", enum=tuple(self.values(tokens[1:])))
            self.clauses(table, name, tokens[1:])

    def clauses(self, table: Table, column: str, tokens: list[Token]) -> None:
        subject = f"{table.name}.{column}".rstrip(".")
        at = find(tokens, "constraint")
        name = self.text.name(tokens[at + 1]).lower() if at is not None and tokens[at + 1 :] else ""
        for index in outermost(tokens):
            word, rest, line = tokens[index].key, tokens[index + 1 :], self.text.line(tokens[index])
            if word == "primary":
                table.key = [column] if column else self.names(rest)
            elif word == "unique":
                opening = 0 if column else find(rest, "(") or 0  # MySQL names it after UNIQUE KEY.
                own = (
                    self.text.name(rest[opening - 1]).lower()
                    if opening
                    and rest[opening - 1].key not in ("key", "index", "distinct", "clustered", "nonclustered")
                    else name
                )
                self.constraints.append(
                    _Constraint("unique", own, table, [column] if column else self.names(rest), line)
                )
            elif word == "references":
                cursor = Cursor(self.text, rest)
                target, ours = cursor.dotted(), [column] if column else self.names(tokens)
                theirs = self.names(cursor.rest) if cursor.peek() == "(" else []
                self.constraints.append(
                    _Constraint("reference", name, table, ours, line, target, self.table(target), theirs)
                )
            elif word == "check" and rest[:1] and rest[0].key == "(":
                table.check(self.text.of(Cursor(self.text, rest).group() or []), self.dialect, line)
            elif word == "default" and column and rest and tokens[index - 1].key != "by":
                self.default(table, column, rest)
            elif word in ("comment", "options") and (words := self.described(word, rest)):
                table.change(column, description=words)
                table.description = table.description if column else words
            elif word in _LOST or (word, column) == ("partition", ""):
                self.source.leave(subject, f"`{_LOST.get(word, 'PARTITION')}`", line)

    def default(self, table: Table, column: str, tokens: list[Token]) -> None:
        end = next((at for at in outermost(tokens) if at and tokens[at].key in _AFTER_DEFAULT), len(tokens))
        if (value := self.value(tokens[:end])) is not None:
            table.columns[column] = with_custom(table.columns[column], default=value)
        elif tokens[0].key != "null":
            self.source.leave(f"{table.name}.{column}", "a computed default", self.text.line(tokens[0]))

    def described(self, word: str, tokens: list[Token]) -> str:
        if word == "options":
            tokens = next((part[1:] for part in self.group(tokens) if part[0].key == "description"), [])
        return str(self.value([token for token in tokens[:2] if token.key != "="][:1]) or "")
