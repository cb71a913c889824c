"""PostgreSQL. It has no cast that fails softly, so text is cast only behind a pattern that it has matched."""

from collections.abc import Sequence
from typing import Any

from downwind.engines.connect import Postgres
from downwind.engines.dialect import Bind, Dialect, JsonKind
from downwind.engines.table import JSON, Column, Engine, Listed, Spot, Stored, Table, Wanted, pick_table
from downwind.model.types import sql_type

_TABLES = """
    select current_database(), n.nspname, c.relname, c.oid, c.relkind
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)'"""
_COLUMNS = """
    select attname, atttypid from pg_catalog.pg_attribute
    where attrelid = {} and attnum > 0 and not attisdropped order by attnum"""
_LISTING = """
    select n.nspname, c.relname, attname,
           case t.typtype when 'e' then 'enum' when 'd' then format_type(typbasetype, typtypmod)
           else format_type(atttypid, atttypmod) end, not attnotnull
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
    join pg_catalog.pg_type t on t.oid = atttypid
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)' and not c.relispartition
    and not exists (select from pg_catalog.pg_depend where objid = c.oid and deptype = 'e')
    order by 1, 2, attnum"""
_TYPES = """
    with recursive used(id) as (
        select unnest(array[{}]::oid[])
        union select greatest(typbasetype, typelem) from pg_catalog.pg_type join used on oid = id)
    select oid, format_type(oid, null), typtype, typcategory, typbasetype, typelem
    from pg_catalog.pg_type join used on oid = id"""
_SPELT = {
    "search": '({0} collate "C" ~ {1})',
    "group": "(regexp_match({0}, {1}))[{2}]",
    "to_decimal": "cast({0} as numeric)",
    "moment": "(extract(epoch from {0}) * 1000000)",
    "to_time": "cast({0} as {1})",
    "from_moment": "cast(to_timestamp({0} / 1000000.0) as {1})",
    "size": "cardinality({0})",
    "any_of": "exists (select 1 from (select unnest({0}) as {1}) as each where {2})",
    "first_of": "(select {3} from (select unnest({0}) as {1}) as each where {2} limit 1)",
    "has_repeats": "(select count(distinct item) < count(item) from (select unnest({0}) as item) as each)",
    "json_string": "({0} #>> '{{}}')",
    "json_items": "array(select jsonb_array_elements({0}))",
    "json_keys": "array(select jsonb_object_keys({0}))",
    "json_values": "array(select value from jsonb_each({0}))",
}


class PostgresSql(Dialect):
    name = "PostgreSQL"
    flavour = "postgres"
    spelt = _SPELT

    def text(self, value: str) -> str:
        return super().text(value.replace("\0", "\x01"))

    def to_integer(self, text: str, *, wide: bool) -> str:
        return f"cast({text} as numeric)"

    def to_double(self, text: str) -> str:
        size = f"abs(cast({text} as numeric))"
        return f"case when {size} < 1e-307 then 0 when {size} <= 1.7976931348623157e308 then cast({text} as float8) end"

    def is_finite(self, value: str, kind: str) -> str:
        if kind == "decimal":
            return f"{self.as_text(value)} not in ('NaN', 'Infinity', '-Infinity')"
        return super().is_finite(value, kind)

    def json_is(self, value: str, kind: JsonKind) -> str:
        return f"(jsonb_typeof({value}) = '{kind}')"

    def json_members(self, value: str, names: Sequence[str], bind: Bind | None) -> list[str]:
        return [f"({value} -> {self.text(name)})" for name in names]

    def has_nul(self, text: str) -> str:
        return ""


class PostgresEngine(Engine):
    sql = PostgresSql()

    def __init__(self, url: str, time_limit: float, schema: str = "") -> None:
        self.connection = Postgres(url, time_limit, schema)
        self.name, self._schema = self.connection.name, schema
        self._tables = {one[:3]: one[3:] for one in self.select(_TABLES)}

    def names(self) -> list[str]:
        return [one[-1] for one in self._tables]

    def listing(self) -> list[Listed]:
        return [Listed(*one) for one in self.select(_LISTING) if self._schema in ("", one[0])]

    def table(self, wanted: Wanted) -> Table | None:
        ((path,),) = self.select("select current_schemas(false)::text[]")
        qualified = any("." in name for name in wanted.names)
        among = [one for one in self._tables if qualified or self._schema in ("", one[1])]
        found = pick_table(wanted, among, path)
        if not found:
            return None
        oid, kind = self._tables[tuple(found)]
        attributes = self.select(_COLUMNS.format(oid))
        types = {one[0]: one[1:] for one in self.select(_TYPES.format(", ".join(str(one[1]) for one in attributes)))}
        columns = []
        for name, type_id in attributes:
            stored, cast = _stored(type_id, types)
            columns.append(Column(name, cast.format(self.sql.quote(name)), stored))
        source = ".".join(map(self.sql.quote, found[1:]))
        table = Table(".".join(found[1:]), source, columns, declared=True)
        if self.select(f"select row_security_active({oid}::oid)")[0][0]:
            table.partial = f"row-level security lets this role see only some rows of `{table.name}`"
            table.blind.append(f"{table.partial}. Test it as a role with BYPASSRLS")
        if kind in "rpm":
            table.placed, table.place = f"(select *, ctid as _dw_row from {source})", ["_dw_row"]
            table.locate = lambda rows: [Spot(f"ctid {row}") for (row,) in rows]
        return table


def _stored(type_id: int, types: dict[int, tuple[Any, ...]]) -> tuple[Stored, str]:
    """With the cast that gives a value of it the operators that checks use."""
    name, how, category, base, element = types[type_id]
    if how == "d":
        return _stored(base, types)
    if category == "A":
        inner, cast = _stored(element, types)
        if not cast.startswith("{}") or inner.kind == "json":
            return JSON, "to_jsonb({})"
        return Stored("array", name, element=inner), cast + "[]" * ("::" in cast)
    if how == "c" or name in ("json", "jsonb", "hstore"):
        return JSON, "{}" if name == "jsonb" else "to_jsonb({})"
    if name == "vector":
        return Stored("array", name, element=Stored("float", "real", 32)), "{}::real[]"
    if name == "inet":  # Its cast adds /32.
        return Stored("text", name), "abbrev({})"
    known = sql_type(name)
    if how == "e" or known.kind in ("unknown", "text") or name.startswith("bit"):
        return Stored("text", name), "{}::text"
    return Stored(known.kind, name, known.size), "{}::numeric" if name == "money" else "{}"
