"""What all warehouses share: how a failure is told, what a scan may cost, and how a table is found."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import sqlglot
from sqlglot import exp

from downwind.engines.connect import Connection, Limits, OverBudget, OverTime, QueryError, Rows, size_text
from downwind.engines.table import Column, Engine, Listed, Stored, Table, Wanted, folded, pick_table
from downwind.engines.warehouses.address import KINDS, Address
from downwind.engines.warehouses.portable import Portable
from downwind.model.errors import DownwindError
from downwind.model.types import sql_type

#: `refused`: the query is at fault. `denied`: a right is lacking. `lost`: the login or the connection failed.
Trouble = Literal["refused", "denied", "timeout", "costly", "lost"]
_SYSTEM_SCHEMAS = ("information_schema", "performance_schema", "mysql", "sys", "system", "pg_catalog", "pg_internal")
# Functions that read files, call other servers, or steer the warehouse.
_REACHES_OUT = re.compile(
    r"system\$.*|external_query|load_file|sys_exec|sys_eval|identifier|file|get_lock|get_presigned_url|dblink.*"
    r"|pg_(terminate|cancel)_backend|set_config|ai_?(generate|complete|embed|classify|extract|translate).*"
)
_TABLE_FUNCTIONS = (exp.Unnest, exp.Explode, exp.JSONTable, exp.GenerateSeries)


class Client(Connection):
    """A subclass logs in, and says what its errors mean."""

    #: What to check after a failed login.
    advice: str

    def __init__(self, address: Address, limits: Limits) -> None:
        self.address, self.limits, self.name = address, limits, str(address)
        self.title = KINDS[address.kind].title
        #: All that may never be printed. `log_in` adds what it finds in the environment.
        self.secrets = [one for one in address.secrets.values() if isinstance(one, str)]
        #: The bytes that have been billed, at most, and those that the server says the last query was.
        self.spent = self.billed = 0
        try:
            self.log_in()
        except DownwindError:
            raise
        except Exception as error:  # Each client has errors of its own, and passes on those of others.
            raise DownwindError(f"{self.name} cannot be reached: {self.reason(error)}. {self.advice}") from None

    def log_in(self) -> None:
        raise NotImplementedError

    def run(self, sql: str) -> Rows:
        """A query in the engine's own dialect, by default through DB-API."""
        with closing(self.raw.cursor()) as cursor:
            cursor.execute(sql)
            rows = [tuple(row) for row in cursor.fetchall()]
            return Rows([one[0] for one in cursor.description or ()], rows)

    def trouble(self, error: Exception) -> Trouble:
        raise NotImplementedError

    def estimate(self, sql: str) -> int:
        """The bytes that it would be billed for."""
        return 0

    def secret(self, value: str) -> str:
        self.secrets.append(value)
        return value

    def message(self, error: Exception) -> str:
        return str(error)

    def reason(self, error: Exception) -> str:
        text = self.message(error).strip() or type(error).__name__
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return " ".join(text.split())[:400].rstrip(". ")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except DownwindError:
            raise
        except Exception as error:
            trouble, why = self.trouble(error), self.reason(error)
            if trouble == "timeout":
                raise OverTime(self.title, self.limits.seconds) from None
            if trouble == "costly":
                raise DownwindError(f"{self.title} stopped a query: {why}. Raise `--max-scan`.") from None
            if trouble == "denied":
                raise DownwindError(
                    f"{self.name} denies permission: {why}. Grant this user permission to select."
                ) from None
            if trouble == "lost":
                raise DownwindError(f"{self.name} cannot be reached: {why}. {self.advice}") from None
            raise QueryError(self.title, why) from None

    def select(self, sql: str) -> Rows:
        with self.explained():
            cost = self.estimate(sql)
            if self.spent + cost > self.limits.scan:
                raise OverBudget(self.title, cost, self.spent, self.limits.scan)
            self.billed = 0
            try:
                return self.run(sql)
            finally:
                self.spent += max(cost, self.billed)


class Name(NamedTuple):
    catalog: str
    schema: str
    table: str


class Warehouse(Engine):
    """A subclass gives its dialect, and says where its catalog differs from the standard's."""

    client: type[Client]
    connection: Client
    sql: Portable
    hides_tables = True
    views = "information_schema.{}"
    #: The SQL for a column's whole type, in `information_schema.columns`.
    type_sql = "data_type"

    def __init__(self, address: Address, limits: Limits) -> None:
        self.connection = self.client(address, limits)
        self.name, self.address = self.connection.name, self.connection.address
        self._tables: dict[tuple[str, str], list[Name]] = {}

    def select(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            written = self.sql.written(sql)
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            raise QueryError(self.sql.name, f"its SQL cannot be written ({type(error).__name__})") from None
        return self.connection.select(written).rows

    def closing_notes(self) -> list[str]:
        spent, most = size_text(self.connection.spent), size_text(self.connection.limits.scan)
        return [f"{self.sql.name} scanned at most {spent}, of the {most} that `--max-scan` allows"] * self.billed

    # The catalog

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        """Of the catalog, which costs nothing. Where that fails, nothing can be tested."""
        try:
            with self.connection.explained():
                return self.connection.run(self.sql.written(sql)).rows
        except QueryError as error:
            raise DownwindError(f"The tables of {self.name} cannot be listed: {error.reason}.") from None

    def _view(self, view: str, catalog: str, schema: str, table: str = "") -> str:
        tests = [f"table_schema in ({self._spellings(schema)})"] * bool(schema)
        tests += [f"table_name = {self.sql.text(table)}"] * bool(table)
        inside = f"{self.sql.quote(catalog)}." * bool(catalog)
        return f"{inside}{self.views.format(view)} where {' and '.join(tests) or 'true'}"

    def _spellings(self, name: str) -> str:
        return ", ".join(map(self.sql.text, dict.fromkeys((name, self.sql.unquoted(name), name.lower()))))

    @property
    def catalog(self) -> str:
        return self.address.catalog

    def tables(self, catalog: str, schema: str) -> list[Name]:
        found = self.ask(f"select table_schema, table_name from {self._view('tables', catalog, schema)}")
        return [Name(catalog, *one) for one in found]

    def columns(self, name: Name) -> list[Listed]:
        """Of one table, or of all where it has no name."""
        wanted = f"table_schema, table_name, column_name, {self.type_sql}, is_nullable"
        found = self.ask(f"select {wanted} from {self._view('columns', *name)} order by 1, 2, ordinal_position")
        return [Listed._make((*one[:4], str(one[4]).upper() != "NO")) for one in found]

    def listing(self) -> list[Listed]:
        found = self.columns(Name(self.catalog, self.address.schema, ""))
        return [one for one in found if self.address.schema or one.schema.lower() not in _SYSTEM_SCHEMAS]

    def _known(self, catalog: str, schema: str) -> list[Name]:
        if (catalog, schema) not in self._tables:
            found = self.tables(catalog, schema)
            self._tables[catalog, schema] = [
                one for one in found if schema or one.schema.lower() not in _SYSTEM_SCHEMAS
            ]
        return self._tables[catalog, schema]

    def names(self) -> list[str]:
        return [one.table for one in self._known(self.catalog, self.address.schema)]

    def _find(self, wanted: Wanted) -> Name | None:
        """Only the login's own database is searched, in the schema that a name has or else in the login's."""
        for name in wanted.names or [""]:
            *above, _ = (part.strip('"`') for part in name.rpartition(":")[2].split("."))
            if above[1:] and self.catalog and folded(above[-2]) != folded(self.catalog):
                continue
            known = self._known(self.catalog, above[-1] if above else self.address.schema)
            if found := pick_table(Wanted((name,) if name else ()), [one[not one.catalog :] for one in known], []):
                return Name(self.catalog, *found[-2:])
        return None

    def table(self, wanted: Wanted) -> Table | None:
        if (name := self._find(wanted)) is None:
            return None
        if not (listed := [one for one in self.columns(name) if (one.schema, one.table) == name[1:]]):
            raise DownwindError(f"{self.name} shows no column of `{name.table}`. Grant this user permission to select.")
        table = Table(
            f"{name.schema}.{name.table}", ".".join(self.sql.quote(one) for one in name if one), declared=True
        )
        kinds = {folded(column): kind for column, kind in wanted.kinds.items()}
        table.columns = [self.column(one, kinds.get(folded(one.column), "")) for one in listed]
        self.finish(name, table)
        return table

    def column(self, listed: Listed, wanted: str) -> Column:
        """`wanted` is its logical type in the contract."""
        return Column(listed.column, self.sql.quote(listed.column), stored_as(listed.type, self.sql.target))

    def finish(self, name: Name, table: Table) -> None:
        """For what one engine must add to a table."""

    def refusal(self, query: str) -> str:
        """Not every warehouse has a read-only session, and some read files and URLs in one."""
        try:
            trees = [one for one in sqlglot.parse(query, read=self.sql.target) if one]
        except (sqlglot.errors.SqlglotError, RecursionError):
            return f"it cannot be read as {self.sql.name}'s SQL, so it is not known to be read-only"
        changes = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor)
        if (
            len(trees) != 1
            or not isinstance(trees[0], exp.Query)
            or trees[0].find(*changes)
            or re.search(r"/\*M?!", query)
        ):
            return "it is not one SELECT"
        if any(one.args.get("settings") for one in trees[0].find_all(exp.Query)):
            return "it has SETTINGS of its own, so it is not run"
        for call in trees[0].find_all(exp.Func):
            name = (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()
            is_source = isinstance(call.parent, exp.Table | exp.TableFromRows) and not isinstance(
                call, _TABLE_FUNCTIONS
            )
            if is_source or _REACHES_OUT.fullmatch(name):
                return f"`{name}` could reach beyond the tables, so it is not run"
        return ""


def opaque(column: Column) -> Column:
    """For a type that cannot be cast to text, such as a geography."""
    return Column(column.name, f"case when {column.sql} is not null then '' end", replace(column.stored, kind="opaque"))


def stored_as(text: str, dialect: str) -> Stored:
    """From a type as a catalog spells it, such as `Array(Nullable(String))` or `row("a b" bigint)`."""
    name, inside = (
        (found[1].lower(), found[2])
        if (found := re.fullmatch(r"(\w+) ?[(<](.*)[)>]", text.strip(), re.DOTALL))
        else ("", "")
    )
    parts = _split(inside)
    if name in ("nullable", "lowcardinality", "simpleaggregatefunction"):
        return stored_as(parts[-1], dialect)
    if name == "array":
        return Stored("array", name, element=stored_as(inside, dialect))
    if name == "map":
        return Stored("map", name, key=stored_as(parts[0], dialect), element=stored_as(parts[1], dialect))
    if name in ("row", "tuple", "struct"):
        pairs = [re.fullmatch(r'(?:"(.*?)"|`(.*?)`|(\w+)) (.+)', one, re.DOTALL) for one in parts]
        members = tuple((one[1] or one[2] or one[3], stored_as(one[4], dialect)) for one in pairs if one)
        return Stored("struct", "struct", members=members) if all(pairs) else Stored("opaque", text)
    known = sql_type(text, dialect)
    if known.kind == "decimal" and known.size and not known.scale and dialect == "snowflake":
        return Stored("integer", known.text, 128)
    spelt = "enum" if known.text.startswith("enum") else known.text
    return Stored(known.kind, spelt, known.size if known.kind in ("integer", "float") else None)


def _split(text: str) -> Sequence[str]:
    """At the commas that lie in no brackets or quotes."""
    parts, depth = [""], 0
    for token in re.findall(r"""'(?:\\.|[^'\\])*'|"[^"]*"|`[^`]*`|.""", text, re.DOTALL):
        depth += (token in "(<") - (token in ")>")
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [one.strip() for one in parts]
