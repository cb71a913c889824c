"""What a check is, and the plan that holds all the checks of one table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from downwind.contracts.model import Contract, Part, SchemaObject
from downwind.engines.dialect import Dialect
from downwind.model.findings import Level
from downwind.model.text import plural
from downwind.quality.checks.query import Blind, Query
from downwind.quality.checks.reading import Reader, Value
from downwind.store.runs import Clause


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    help: str
    count: int | None = None
    level: Level = "error"
    #: True for the rows to show, and what to show of each.
    where: str = ""
    shown: str = "null"
    #: Where they are not its check's.
    field: str | None = None
    name: str = ""
    #: The logical type that its values lack.
    expected: str = ""


class Lack(StrEnum):
    """Why a path has no value, as words that follow its name."""

    ABSENT = "is absent"
    UNREADABLE = "cannot be read"
    OTHER_TYPE = "has another type"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    rule: str
    clause: Clause
    field: str
    line: int
    #: Raises Blind.
    judge: Callable[[], Iterable[Failure]]
    #: The aggregates that `judge` is sure to ask for.
    needs: Sequence[str] = ()
    #: Its samples show no values.
    masked: bool = False
    #: Each row passes or fails by itself.
    by_row: bool = False


@dataclass(frozen=True, slots=True)
class Scope:
    """Where a value lies in a row."""

    #: As the graph knows it, and as it is printed, with `[]` for each item of an array.
    path: str = ""
    label: str = ""
    #: What holds it is there.
    present: str = "true"
    #: Each list that it lies in, outermost first, with the name of that list's item.
    loops: tuple[tuple[str, str], ...] = ()
    #: Goes before the names of its checks, since an item has its array's path.
    prefix: str = ""
    masked: bool = False

    def member(self, name: str, present: str) -> "Scope":
        path, label = (f"{one}.{name}" if one else name for one in (self.path, self.label))
        return replace(self, path=path, label=label, present=present, prefix="")

    def each(self, items: str, what: str) -> "Scope":
        loops = (*self.loops, (items, f"_dw_item{len(self.loops)}"))
        label = self.label + ("[]" if what == "items" else f"[{what}]")
        return replace(self, label=label, present="true", loops=loops, prefix=f"{self.prefix}{what}.")

    def only_where_present(self, condition: str) -> str:
        return condition if self.present == "true" else f"({condition}) and {self.present}"

    def lifted(self, sql: Dialect, condition: str, shown: str) -> tuple[str, str]:
        """Whether a row has a value that meets the condition, and the first such value."""
        for items, name in reversed(self.loops):
            condition, shown = sql.any_of(items, name, condition), sql.first_of(items, name, condition, shown)
        return condition, shown


@dataclass(slots=True)
class Plan:
    contract: Contract
    object: SchemaObject
    query: Query
    reader: Reader
    checks: list[Check] = field(default_factory=list)
    #: By path, every value that lies in no list.
    values: dict[str, Value] = field(default_factory=dict)
    masked: set[str] = field(default_factory=set)
    lacking: dict[str, Lack] = field(default_factory=dict)
    #: The least and the greatest value of a path, where the engine knows.
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: Aggregates for the time of the newest row.
    newest: list[str] = field(default_factory=list)
    #: The moment before which rows are left out.
    since: int | None = None
    #: How far back that is, such as `7d`, where nobody asked for it.
    window: str = ""

    @property
    def sql(self) -> Dialect:
        return self.query.sql

    @property
    def readable(self) -> str:
        """True for a row that could be read at all."""
        return f"not {self.query.table.malformed}" if self.query.table.malformed else "true"

    def require_all_rows(self) -> None:
        """Raises Blind, for a rule that rows which were not read might have met."""
        if self.query.table.partial or self.window:
            raise Blind(self.query.table.partial or f"only the last {self.window} are read. `--since all` reads all")

    def label(self, path: str = "") -> str:
        return f"`{self.object.asset_name}{'.' * bool(path)}{path}`"

    def share(self, count: int) -> str:
        rows = self.query.rows
        if count == rows:
            return "its only row" if rows == 1 else f"all {plural(rows, 'row')}"
        return f"{count:,} of {plural(rows, 'row')} ({percent(count / rows)})"

    def value(self, path: str, *, compared: bool = True) -> Value:
        """Raises Blind, also for one that cannot be `compared` because its column has another type."""
        if path not in self.values:
            holder = next((one for one in self.lacking if f"{path}.".startswith(f"{one}.")), None)
            raise Blind(f"`{holder}` {self.lacking[holder]}" if holder else f"`{path}` is inside a list")
        found = self.values[path]
        if compared and found.unreadable and found.stored.kind != "null":
            raise Blind(f"`{path}` is stored as {found.stored.text}")
        return found

    def add_rows(
        self,
        scope: Scope,
        name: str,
        rule: str,
        line: int,
        breaks: str,
        shown: str,
        what: str,
        advice: str,
        kind: str = "",
    ) -> None:
        """A check that no row may break. `what` follows the value's name, and comes before "in 3 rows"."""
        where, shown = scope.lifted(self.sql, breaks, shown)

        def judge() -> Iterable[Failure]:
            if breaks and (count := self.query.count(where)):
                message = f"{self.label(scope.label)} {what} in {self.share(count)}"
                yield Failure(message, advice, count, "error", where, shown, expected=kind)

        needs = [self.sql.count(where)] if breaks else []
        clause: Clause = "semantics" if rule == "data-invalid" else "schema"
        self.checks.append(Check(scope.prefix + name, rule, clause, scope.path, line, judge, needs, scope.masked, True))

    def add_blind(self, name: str, clause: Clause, path: str, part: Part | int, reason: Blind) -> None:
        def judge() -> Iterable[Failure]:
            raise reason

        self.checks.append(Check(name, "", clause, path, part if isinstance(part, int) else part.line, judge))


def percent(rate: float) -> str:
    """Never 0% or 100% for what is not."""
    digits = next((digits for digits in range(1, 9) if 0 < round(rate * 100, digits) < 100), 0)
    return f"{rate * 100:.{digits}f}".rstrip("0" * bool(digits)).rstrip(".") + "%"
