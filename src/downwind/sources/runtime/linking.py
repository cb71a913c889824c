"""Links what was seen at run time. Evidence reads what the repositories define, and never defines or alters it.

A use in the evidence is history: it is no fault by itself, and matters only to the change that would break it.
"""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import MISSING, Binding, Fault, Linked, Parts, Usage
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Field, Ref
from downwind.model.dialects import DIALECTS, dialect_named
from downwind.model.formats.evidence import JOB, Link, Logged, Node
from downwind.model.place import BlindSpot, Place
from downwind.model.types import sql_type

_FILES = frozenset("file s3 s3a s3n gs gcs hdfs dbfs abfs abfss wasb wasbs oss sftp ftp http https".split())
_SCRATCH = re.compile(r"__dbt_(?:tmp|backup)\d*$")


class Dataset(Struct, frozen=True):
    """What the newest events say of a dataset or a job."""

    #: Its id if no repository knows it.
    id: str
    kind: str
    #: The name to look for, if it is a table.
    parts: Parts = ()
    columns: tuple[tuple[str, str], ...] = ()
    owners: tuple[str, ...] = ()


def identify(node: Node, *, is_table: bool = False) -> Dataset:
    """Topics and files get the ids that they have in code."""
    scheme = node.namespace.partition(":")[0].lower()
    if node.is_job:
        return Dataset(f"{JOB}:{node.namespace.rpartition('://')[2]}/{node.name}", "job")
    if scheme == "kafka":
        return Dataset(f"kafka:{node.name}", "topic")
    if not is_table and (scheme in _FILES or "/" in node.name):
        start = "" if node.namespace.rstrip(":/") == "file" else node.namespace.rstrip("/") + "/"
        return Dataset(f"file:{start}{node.name.lstrip('./').rstrip('/*')}", "file")
    parts = tuple(re.sub(r'["`]', "", node.name).lower().replace("/", ".").split("."))
    system = "hive" if scheme in _FILES or scheme == "hive" else dialect_named(scheme) or scheme or "default"
    return Dataset(f"{system}:{'.'.join(parts)}", "table", parts)


def _is_dbts(asset: Asset) -> bool:
    """Its code says what it reads today, which the evidence of an earlier build must not overrule."""
    return asset.defined and bool(asset.aliases)


def _as_history(usage: Usage, reader: str) -> Usage:
    edges = [replace(edge, origin="runtime") for edge in usage.edges if edge.source != edge.target]
    faults = [replace(fault, reader=reader, once=True) for fault in usage.faults]
    bindings = [replace(binding, reader=reader) for binding in usage.bindings]
    return Usage(list(dict.fromkeys(edges)), faults, [], list(dict.fromkeys(bindings)), usage.pairings)


def _unnamed(edges: list[Edge]) -> Usage:
    """Lineage that nothing can break."""
    fields = [replace(edge, named=False, copies=False, origin="runtime") for edge in edges]
    return Usage(list(dict.fromkeys(e if e.source.field else replace(e, use="rows") for e in fields)))


class _Tables:
    """Finds tables, and keeps those that no repository knows."""

    def __init__(self, linking: Linking, at: Place, system: str, linked: Linked) -> None:
        self._linking, self._at, self._system, self._linked = linking, at, system, linked

    def find(self, parts: Parts, unknown: Asset, schemas: Parts | None = None) -> Asset:
        found = self._linking.find(parts, self._at, schemas)
        if found.defined or found.aliases or found.kind == MISSING or found.id.endswith("?"):
            return found
        # The linker names what nothing claims after whoever asks.
        spellings = {f"{self._system}:{'.'.join(name)}" for name in (parts, (*(schemas or ())[:1], *parts))}
        return self.keep(unknown if found.id in spellings else replace(unknown, id=found.id))

    def keep(self, asset: Asset) -> Asset:
        if all(one.id != asset.id for one in self._linked.assets):
            self._linked.assets.append(asset)
        return asset


def link_query(linking: Linking, query: Logged, reader: str, at: Place, system: str) -> Linked:
    linked = Linked()
    _read_sql(linking, query, reader, at, _Tables(linking, at, system, linked), linked)
    return linked


def _read_sql(linking: Linking, query: Logged, reader: str, at: Place, tables: _Tables, linked: Linked) -> None:
    from downwind.sources.runtime.literals import parsable
    from downwind.sql.reading.script import read_sql
    from downwind.sql.resolve.resolver import Resolver
    from downwind.sql.resolve.scope import Scope

    dialect = DIALECTS[query.dialect]
    schemas = tuple(dict.fromkeys(filter(None, (query.schema, dialect.default_schema))))

    def lookup(table: q.Table) -> Asset:
        parts = (*table.parts[:-1], _SCRATCH.sub("", table.parts[-1]))
        full = (*schemas[:1], *parts) if len(parts) == 1 else parts
        full = (query.database, *full) if len(full) == 2 and query.database else full
        unknown = Asset(f"{dialect.name}:{'.'.join(full)}", "table", at, open=True, defined=False)
        return tables.find(parts, unknown, schemas)

    sql = re.sub(r"(?i)^table ", "select * from ", parsable(query.sql))
    for statement in read_sql(sql, dialect.name, lambda _offset, _word: (1, False)):
        if isinstance(statement, facts.Unread):
            linked.blind_spots.append(BlindSpot(at, f"a query of `{query.who}` is not read: {statement.reason}"))
            for table in statement.uses:
                source = lookup(table).id
                linked.usage.edges.append(Edge(Ref(source), Ref(reader), at, named=False, origin="runtime"))
                linked.usage.bindings.append(Binding(table.parts, source, reader, at))
        elif isinstance(statement, facts.Run | facts.Create) and statement.query:
            changed = q.changed_table(statement.query)
            lasts = isinstance(statement, facts.Create) and not statement.temporary
            made = statement.table if isinstance(statement, facts.Create) and lasts else changed
            made = made or (q.Table(query.makes, 1) if query.makes else None)
            target = lookup(made) if made else Asset(reader, "query", at)
            resolver = Resolver(lookup, dialect, at, target.id)
            rows = resolver.rows(statement.query, Scope())
            if not changed:
                resolver.define(replace(target, kind="query"), rows)
            usage = resolver.finish()
            if _is_dbts(target) or (query.node and _is_our_node(linking, query.node, at)):
                lineage = [edge for edge in usage.edges if made and edge.source.asset != target.id]
                linked.usage.extend(_unnamed(lineage))
                continue
            reads = [_read_by(edge, reader, writes=bool(made)) for edge in usage.edges]
            usage.edges = reads + (_unnamed(usage.edges).edges if made else [])
            linked.usage.extend(_as_history(usage, reader))


def _read_by(edge: Edge, reader: str, *, writes: bool) -> Edge:
    """A star takes the whole table."""
    source = edge.source if edge.named else Ref(edge.source.asset)
    use = "named" if writes and edge.named else edge.use
    return replace(edge, source=source, target=Ref(reader), use=use, copies=False, skips=())


def _is_our_node(linking: Linking, node: str, at: Place) -> bool:
    """dbt's comment names the node. A test's query belongs to the project's code, wherever that is."""
    from downwind.sql.templates.refs import word

    kind, package, name = (*node.split("."), "", "")[:3]
    return kind == "test" or linking.find((f"ref {word(package)} {word(name)}",), at, ()).defined


def link_run(
    linking: Linking, job: Dataset, links: list[Link], known: list[tuple[Node, Dataset]], sql: Logged | None,
    at: Place, system: str,
) -> Linked:  # fmt: skip
    """`known` has every end of the links. The job's `sql` is read where its events name no columns."""
    linked = Linked()
    tables = _Tables(linking, at, system, linked)
    assets = {}
    for node, one in known:
        owners = one.owners or (job.owners if any(link.target == node for link in links) else ())
        # An event may list only some of the fields.
        own = Asset(one.id, one.kind, at, _fields(one.columns, at), one.kind != "job", owners, one.kind == "job")
        assets[node] = tables.find(one.parts, own, ()) if one.parts else tables.keep(own)
    for link in links:
        source, target = assets[link.source], assets[link.target]
        ends = Ref(source.id, _spelt(source, link.field)), Ref(target.id, _spelt(target, link.target_field))
        use = link.use if ends[0].field or link.use == "value" else "rows"
        edge = Edge(*ends, at, use, bool(link.field), link.copies and bool(link.field), through=link.through)
        if _is_dbts(target):
            linked.usage.extend(_unnamed([edge] if _has(source, edge.source) and _has(target, edge.target) else []))
            continue
        usage = Usage([edge], bindings=[Binding((link.source.name,), source.id, target.id, at)])
        if source.kind == MISSING:
            usage.faults.append(Fault("asset", target.id, at, source.name, (Ref(source.id),)))
        elif not _has(source, edge.source):
            column = edge.source.field.partition(".")[0]
            usage.edges, usage.faults = [], [Fault("field", target.id, at, column, (Ref(source.id, column),))]
        linked.usage.extend(_as_history(usage, target.id))
    if sql and not any(link.field for link in links) and not any(_is_dbts(assets[link.target]) for link in links):
        tables.keep(Asset(job.id, "job", at, owners=job.owners))
        _read_sql(linking, sql, job.id, at, tables, linked)
    return linked


def _spelt(asset: Asset, path: str) -> str:
    """Snowflake's integrations send names in upper case."""
    column, dot, rest = path.partition(".")
    alike = [field.name for field in asset.fields if field.name.lower() == column.lower()]
    usual = column.lower() if column.isupper() and asset.kind not in ("topic", "file") else column
    return (column if column in alike else alike[0] if alike else usual) + dot + rest


def _has(asset: Asset, ref: Ref) -> bool:
    column = ref.field.partition(".")[0]
    return not column or (asset.open and column not in asset.lacks) or any(f.name == column for f in asset.fields)


def _fields(columns: tuple[tuple[str, str], ...], at: Place) -> tuple[Field, ...]:
    def under(parent: str) -> Iterator[Field]:
        for path, kind in inside.get(parent, {}).items():
            name = path.rpartition(".")[2]
            name = name.lower() if name.isupper() else name
            yield Field(name, at, sql_type(kind), fields=tuple(under(path)), origin="runtime", has_default=True)

    inside: dict[str, dict[str, str]] = {}
    for path, kind in columns:
        inside.setdefault(path.rpartition(".")[0], {})[path] = kind
    return tuple(under("")) if "" not in inside.get("", {}) else ()
