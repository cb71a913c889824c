"""A table that gathers columns and constraints, for the imports of SQL and dbt."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from downwind.contracts.model import Property, Quality, SchemaObject
from downwind.convert.imports import sql_checks
from downwind.convert.imports.common import ImportedFile, keyed, related, unique_together


@dataclass(slots=True)
class Table:
    source: ImportedFile
    parts: tuple[str, ...]
    line: int
    columns: dict[str, Property] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    quality: list[Quality] = field(default_factory=list)
    relationships: list[dict[str, list[str]]] = field(default_factory=list)
    description: str = ""

    @property
    def name(self) -> str:
        return self.parts[-1]

    def spelt(self, column: str) -> str:
        """The column of that name in any case."""
        return column if column in self.columns else next((c for c in self.columns if c.lower() == column.lower()), "")

    def change(self, column: str, **changes: Any) -> None:
        if name := self.spelt(column):
            self.columns[name] = replace(self.columns[name], **changes)

    def unique(self, columns: list[str], line: int) -> None:
        names = [self.spelt(column) for column in columns]
        if not names or not all(names):
            self.source.leave(self.name, "a unique key on something other than columns", line)
        elif len(names) == 1:
            self.change(names[0], unique=True)
        elif unique_together(names) not in self.quality:
            self.quality.append(unique_together(names))

    def refer(self, columns: list[str], target: str, theirs: list[str], line: int) -> None:
        names = [self.spelt(column) for column in columns]
        if len(names) == len(theirs) == 1 and names[0]:
            subject = f"{self.name}.{names[0]}"
            self.columns[names[0]] = related(self.source, self.columns[names[0]], subject, f"{target}.{theirs[0]}")
        elif len(names) == len(theirs) and all(
            w.isascii() and w.isidentifier() for w in (self.name, target, *names, *theirs)
        ):
            self.relationships.append(
                {"from": [f"{self.name}.{n}" for n in names], "to": [f"{target}.{n}" for n in theirs]}
            )
        else:
            self.source.leave(self.name, f"its reference to `{target}`", line)

    def check(self, condition: str, dialect: str, line: int) -> None:
        limits, whole = sql_checks.limits(condition, dialect)
        for column, key, value in limits:
            if not (name := self.spelt(column)):
                whole = False
            elif key == "required":
                self.change(name, required=True)
            else:
                stated, values = ({}, value) if key == "enum" else ({key: value}, ())
                self.columns[name] = self.source.limited(self.columns[name], f"{self.name}.{name}", stated, values)
        if not whole:
            words = " ".join(condition.split())
            self.source.lose(self.name, f"the check `{words[:100]}` is kept only as text", line)
            self.quality.append(Quality("text", description=f"Every row satisfies: {words}"))

    def finished(self, physical_type: str = "table") -> SchemaObject:
        return SchemaObject(
            self.name,
            ".".join(self.parts) if len(self.parts) > 1 else "",
            physical_type,
            self.description,
            properties=keyed(self.columns.values(), [self.spelt(column) for column in self.key]),
            quality=tuple(self.quality),
            extra={"relationships": self.relationships} if self.relationships else {},
        )
