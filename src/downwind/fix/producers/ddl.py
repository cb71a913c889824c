"""The SQL of each step of a rename, and of a shim."""

import re
import zlib
from dataclasses import dataclass
from textwrap import dedent

from downwind.convert.exports.sql import literal
from downwind.fix.edits import Unsure
from downwind.fix.producers.migrations import Migrations
from downwind.fix.spelling import sql_name
from downwind.link.graph import Graph
from downwind.link.questions import walks
from downwind.model.assets import Asset, Field, Ref, asset_name
from downwind.model.dialects import DIALECTS

LONGEST_NAME = 63


def quoted(name: str, dialect: str = "postgres") -> str:
    return sql_name(name, "`" if dialect in ("mysql", "bigquery", "spark", "databricks") else '"')


def table_name(asset_id: str, dialect: str = "postgres") -> str:
    name = asset_name(asset_id).removeprefix(DIALECTS[dialect].default_schema + ".")
    return ".".join(quoted(part, dialect) for part in name.split("."))


def rename_column(ref: Ref, new: str, dialect: str) -> str:
    table = table_name(ref.asset, dialect)
    if dialect == "tsql":
        return f"exec sp_rename {literal(f'{table}.{ref.leaf}')}, {literal(new)}, 'COLUMN'"
    return f"alter table {table} rename column {quoted(ref.leaf, dialect)} to {quoted(new, dialect)}"


def old_table(old: str, new: str, dialect: str = "postgres") -> str:
    return f"create view {table_name(old, dialect)} as\nselect * from {table_name(new, dialect)}"


@dataclass(frozen=True, slots=True)
class Pair:
    """A column, and a twin that a trigger keeps in step with it, whichever of the two a writer sets."""

    ref: Ref
    field: Field
    twin: str
    #: It is seen to have no index, constraint or default.
    is_plain: bool

    @staticmethod
    def of(graph: Graph, ref: Ref, twin: str, migrations: Migrations) -> "Pair":
        field, is_plain = graph.field(ref), migrations.is_plain(ref)
        if field is None or not field.type.text:
            raise Unsure(f"the type of `{ref.leaf}` is not known")
        if field.traits.key or "serial" in field.type.text.lower() or migrations.is_primary(ref):
            raise Unsure(f"`{ref.leaf}` is a primary key, which cannot have a twin")
        if migrations.dialect != "postgres":
            raise Unsure(
                f"the trigger that keeps two columns in step is PostgreSQL's, and this is {migrations.dialect}"
            )
        return Pair(ref, field, twin, is_plain)

    @property
    def _names(self) -> tuple[str, str, str, str]:
        """Of the table, the column, its twin, and the trigger and its function."""
        schema, _, table = table_name(self.ref.asset).rpartition(".")
        own = re.sub(r"\W", "", f"{table}_{'_'.join(sorted([self.ref.leaf, self.twin]))}_in_step".lower())
        own = own if len(own) <= LONGEST_NAME else f"{own[: LONGEST_NAME - 9]}_{zlib.crc32(own.encode()):08x}"
        return f"{schema}.{table}".lstrip("."), quoted(self.ref.leaf), quoted(self.twin), own

    @property
    def trigger(self) -> str:
        return self._names[-1]

    def add(self, *, has_column: bool = False, has_trigger: bool = False) -> list[str]:
        """Less what somebody has made already."""
        table, old, new, name = self._names
        function = f"""
            create function {name}() returns trigger language plpgsql as $$
            begin
                if tg_op = 'INSERT' and new.{new} is not null
                    or tg_op = 'UPDATE' and new.{new}::text is distinct from old.{new}::text then
                    new.{old} := new.{new};
                else
                    new.{new} := new.{old};
                end if;
                return new;
            end $$"""
        trigger = f"create trigger {name} before insert or update on {table}\nfor each row execute function {name}()"
        fills = [dedent(function).strip(), trigger] * (not has_trigger)
        if has_column:
            return [*fills, f"update {table} set {new} = {old} where {new} is null"]
        return [
            f"alter table {table} add column {new} {self.field.type.text}",
            *fills,
            f"update {table} set {new} = {old}",
            *[f"alter table {table} alter column {new} set not null"] * (not self.field.nullable),
            *[self._copy_constraints()] * (not self.is_plain),
        ]

    def undo_add(self) -> list[str]:
        table, _, new, name = self._names
        return [f"drop trigger {name} on {table}", f"drop function {name}()", f"alter table {table} drop column {new}"]

    def remove(self, *, has_trigger: bool) -> list[str]:
        """Of the column, which leaves its twin in its place."""
        table, old, new, _ = self._names
        default = f"""
            do $$
            declare
                given text := (
                    select pg_get_expr(adbin, adrelid) from pg_attrdef
                    join pg_attribute on attrelid = adrelid and attnum = adnum
                    where adrelid = {literal(table)}::regclass and attname = {literal(self.ref.leaf)}
                );
            begin
                if given is not null then
                    execute {literal(f"alter table {table} alter column {new} set default ")} || given;
                end if;
            end $$"""
        steps = self.undo_add()[:2] * has_trigger + [dedent(default).strip()] * (not self.is_plain)
        return [*steps, f"alter table {table} drop column {old}"]

    def _copy_constraints(self) -> str:
        """The database knows them all, also those that an ORM made by itself."""
        table, old, new, _ = self._names
        # The column's name, but not as a table's, nor in a string, nor among the columns that a foreign key refers to.
        spelt = f"""(?<![[:alnum:]_.'"]){old}(?![[:alnum:]_.'"(])"""
        copy = f"""
            do $$
            declare
                own int := (
                    select attnum from pg_attribute
                    where attrelid = {literal(table)}::regclass and attname = {literal(self.ref.leaf)}
                );
                step record;
            begin
                for step in
                    select {literal(f"alter table {table} add ")} as opening,
                        split_part(pg_get_constraintdef(oid), ' REFERENCES ', 1) as body,
                        coalesce(substring(pg_get_constraintdef(oid) from ' REFERENCES .*'), '') as ending
                    from pg_constraint
                    where conrelid = {literal(table)}::regclass and own = any(conkey)
                        and contype in ('c', 'f', 'u', 'x')
                    union all
                    select 'create ' || case when indisunique then 'unique ' else '' end
                            || {literal(f"index on {table}")},
                        substring(pg_get_indexdef(indexrelid) from ' USING .*'), ''
                    from pg_index
                    where indrelid = {literal(table)}::regclass and indexrelid in (
                        select objid from pg_depend where refobjid = indrelid and refobjsubid = own
                    )
                loop
                    execute step.opening
                        || regexp_replace(step.body, {literal(spelt)}, {literal(new)}, 'g')
                        || step.ending;
                end loop;
            end $$"""
        return dedent(copy).strip()


def backfill_key(place: Ref, new: str) -> str:
    """Of the rows in PostgreSQL that hold a key in JSON."""
    column, *keys = place.field.split(".")
    value, (old_path, new_path) = f"{quoted(column)}::jsonb", (_path(*keys[:-1], leaf) for leaf in (keys[-1], new))
    return (
        f"update {table_name(place.asset)}\n"
        f"set {quoted(column)} = jsonb_set({value}, {new_path}, {value} #> {old_path})\n"
        f"where {value} #> {old_path} is not null and {value} #> {new_path} is null"
    )


def _path(*keys: str) -> str:
    return literal(
        "{"
        + ",".join(key if key.isidentifier() else '"' + re.sub(r'(["\\])', r"\\\1", key) + '"' for key in keys)
        + "}"
    )


def compatibility_view(graph: Graph, old: Ref, new: Ref) -> str:
    """The old name over the rows written since, on the first table that holds the new one, if any does."""
    if not old.field:
        return old_table(old.asset, new.asset) + ";"
    for place in walks.carried(graph, new):
        if (asset := graph.asset(place.asset)) and asset.kind in ("table", "view"):
            select = "select\n    " + ",\n    ".join(_items(asset, place, old.leaf))
            if asset.built:
                return f"-- {asset.name}_compat.sql\n{select}\nfrom {{{{ ref('{asset.name}') }}}}"
            return f"create view {table_name(asset.id + '_compat')} as\n{select}\nfrom {table_name(asset.id)};"
    return ""


def _items(asset: Asset, new: Ref, old: str) -> list[str]:
    column, *keys = new.field.split(".")
    if not keys:
        return ["*", f"{quoted(column)} as {quoted(old)}"]
    value, paths = f"{quoted(column)}::jsonb", [_path(*keys[:-1], leaf) for leaf in (old, keys[-1])]
    either = f"coalesce({value} #> {paths[0]}, {value} #> {paths[1]}, 'null')"
    others = [quoted(field.name) for field in asset.fields if field.name != column]
    return [*others, f"jsonb_set({value}, {paths[0]},\n        {either}) as {quoted(column)}"]
