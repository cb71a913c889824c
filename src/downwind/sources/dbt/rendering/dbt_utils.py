"""Our equivalents of the dbt_utils macros that shape a query, for projects whose packages are not installed."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from downwind.model.query import HOLE, REST, hole
from downwind.sources.dbt.rendering.objects import Column, Relation


def slugify(string: Any) -> str:
    slug = re.sub(r"[^a-z0-9_]+", "", re.sub(r"[ -]+", "_", str(string).lower()))
    return f"_{slug}" if slug[:1].isdigit() else slug


class Utils:
    """Each public method is a macro. `unknown` makes a value that only the warehouse could give."""

    def __init__(
        self,
        columns: Callable[[Any], list[Column]],
        tables: Callable[[], list[Relation]],
        unknown: Callable[[str], Any],
        run: Callable[[str], Any],
        quote: str,
    ) -> None:
        self._run = run
        self._columns = columns
        self._tables = tables
        self._unknown = unknown
        self._quote = quote

    slugify = staticmethod(slugify)

    def get_filtered_columns_in_relation(self, *args: Any, **kwargs: Any) -> list[str]:
        given = dict(zip(("from", "except"), args, strict=False)) | kwargs
        left_out = {str(name).lower() for name in given.get("except") or ()}
        return [column.name for column in self._columns(given["from"]) if column.name.lower() not in left_out]

    def star(self, *args: Any, **kwargs: Any) -> str:
        given = dict(zip(("from", "relation_alias", "except", "prefix", "suffix"), args, strict=False)) | kwargs
        owner = f"{given['relation_alias']}." if given.get("relation_alias") else ""
        prefix, suffix = given.get("prefix") or "", given.get("suffix") or ""
        left_out = [self._quoted(name) for name in given.get("except") or () if re.fullmatch(r"\w+", str(name))]
        items = []
        for name in self.get_filtered_columns_in_relation(given["from"], given.get("except")):
            if name.lower() != REST:
                items.append(
                    owner
                    + self._quoted(name)
                    + (f" as {self._quoted(prefix + name + suffix)}" if prefix or suffix else "")
                )
            elif prefix or suffix:
                items.append(f"{HOLE} as {HOLE}")
            else:
                items.append(
                    f"{owner}{REST}" + "".join(f"{REST}{name.strip(self._quote).lower()}" for name in left_out)
                )
        return ",\n".join(items) or "*"

    def _quoted(self, name: Any) -> str:
        return (
            str(name)
            if re.fullmatch(r"[a-z_][a-z0-9_]*_[a-z0-9_]*", str(name))
            else f"{self._quote}{name}{self._quote}"
        )

    def union_relations(
        self,
        relations: Any,
        column_override: Any = None,
        include: Any = (),
        exclude: Any = (),
        source_column_name: Any = "_dbt_source_relation",
        where: Any = None,
    ) -> str:
        wanted, left_out = ({str(name).lower() for name in names or ()} for names in (include, exclude))
        types = {str(name).lower(): kind for name, kind in (column_override or {}).items()}
        selects = []
        for relation in relations:
            items = [f"cast('{relation.identifier}' as varchar) as {source_column_name}"] if source_column_name else []
            names = [column.name for column in self._columns(relation)]
            if wanted and REST in map(str.lower, names):
                names = sorted(wanted)
            for name in names:
                if name.lower() == REST:
                    items.append(REST + "".join(REST + other for other in sorted(left_out) if other.isidentifier()))
                elif name.lower() not in left_out and (not wanted or name.lower() in wanted):
                    quoted, kind = self._quoted(name), types.get(name.lower())
                    items.append(f"cast({quoted} as {kind}) as {quoted}" if kind else quoted)
            selects.append(f"(select {', '.join(items)} from {relation} {f'where {where}' if where else ''}\n)")
        return " union all by name ".join(selects)

    def pivot(
        self,
        column: Any,
        values: Any,
        alias: Any = True,
        agg: Any = "sum",
        cmp: Any = "=",
        prefix: Any = "",
        suffix: Any = "",
        then_value: Any = 1,
        else_value: Any = 0,
        quote_identifiers: Any = True,
        distinct: Any = False,
    ) -> str:
        items = []
        for value in values:
            text = re.sub(r"['\\]", "", str(value))
            choice = f"case when {column} {cmp} '{text}' then {then_value} else {else_value} end"
            total = f"{agg}({'distinct ' * bool(distinct)}{choice})"
            name = (
                f"{self._quote}{prefix}{value}{suffix}{self._quote}"
                if quote_identifiers
                else slugify(f"{prefix}{value}{suffix}")
            )
            items.append(f"{total} as {name}" if alias else total)
        return ",\n".join(items)

    def unpivot(
        self,
        relation: Any = None,
        cast_to: Any = "varchar",
        exclude: Any = None,
        remove: Any = None,
        field_name: Any = "field_name",
        value_name: Any = "value",
        quote_identifiers: Any = False,
    ) -> str:
        kept = [self._quoted(name) if quote_identifiers else str(name) for name in exclude or ()]
        names = self.get_filtered_columns_in_relation(relation, [*(exclude or ()), *(remove or ())])
        # One expression over all the columns has the lineage of a UNION branch for each, at a fraction of the size.
        values = [f"{HOLE}" if name.lower() == REST else f"cast({self._quoted(name)} as {cast_to})" for name in names]
        value = f"cast(dbt_unpivot({', '.join(values)}) as {cast_to})"
        if any(name.lower() == REST for name in names):
            bool(self._unknown(f"the columns of `{relation.identifier}`"))
        items = [*kept, f"cast('name' as varchar) as {field_name}", f"{value} as {value_name}"]
        return f"select {', '.join(items)} from {relation}"

    def deduplicate(self, relation: Any, partition_by: Any, order_by: Any) -> str:
        return (
            f"select * from {relation} qualify row_number() over (partition by {partition_by} order by {order_by}) = 1"
        )

    def get_column_values(self, table: Any, column: Any, *_args: Any, **_kwargs: Any) -> Any:
        self._run(f"select {column} from {table}")
        return self._unknown(f"the values of `{column}` in `{getattr(table, 'identifier', table)}`")

    def get_single_value(self, query: Any = "", *_args: Any, **_kwargs: Any) -> Any:
        return self._run(query)

    get_query_results_as_dict = get_single_value

    def get_relations_by_pattern(
        self, schema_pattern: Any, table_pattern: Any, exclude: Any = "", database: Any = None
    ) -> list[Relation]:
        """The models and sources that match, and one more that stands for the tables that nothing declares."""
        known = [
            one
            for one in self._tables()
            if _like(one.schema, schema_pattern)
            and _like(one.identifier, table_pattern)
            and not _like(one.identifier, exclude)
        ]
        if not known:
            bool(self._unknown("which tables the warehouse has"))
        return [*known, Relation(None, slugify(schema_pattern) or "unknown", hole("others"))]

    get_tables_by_pattern = get_relations_by_pattern

    def get_relations_by_prefix(
        self, schema: Any, prefix: Any, exclude: Any = "", database: Any = None
    ) -> list[Relation]:
        return self.get_relations_by_pattern(schema, f"{prefix}%", exclude)


def _like(name: str, pattern: Any) -> bool:
    return fnmatchcase(name.lower(), str(pattern).lower().replace("%", "*").replace("_", "?"))
