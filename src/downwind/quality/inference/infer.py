"""`infer --data`: the contract that data has kept. It is in shadow mode, with no bounds or personal values."""

import re
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from downwind.contracts.model import Contract, Property, Quality, SchemaObject, as_items
from downwind.contracts.read import read_contract
from downwind.engines.choose import open_engine
from downwind.engines.paths import by_name, stem
from downwind.engines.table import Engine, Table, Wanted
from downwind.engines.warehouses.address import KINDS, Address, is_warehouse, parse_address
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import plural
from downwind.model.types import sql_type
from downwind.quality.checks import window
from downwind.quality.checks.query import Blind, Query
from downwind.quality.checks.reading import Reader
from downwind.quality.dbt_profiles import located
from downwind.quality.inference import headroom, traits
from downwind.quality.inference.profile import Node, profile
from downwind.quality.loading import load_contract
from downwind.quality.run import DataSelection, test_on
from downwind.quality.servers import guard
from downwind.repo import clock
from downwind.repo.files import read_file
from downwind.store.postgres import is_postgres

WINDOW = timedelta(days=90)
# A default window with fewer rows than this shows too little, and all rows are read.
_FEWEST = 30
_PORTS = {"mysql": 3306, "clickhouse": 8443, "trino": 443}
_NO_NAME = re.compile(r"[-+]?\d[-+.,:/ \dTZ]*")


class Inferred(NamedTuple):
    contract: Contract
    notes: list[str]
    #: Of a contract that was there already.
    text: str = ""


def enrich_contract(file: Path, name: str | None, source: DataSelection, directory: Path) -> Inferred:
    from downwind.quality.inference.enrich import enriched, object_of

    own = object_of(load_contract(file.resolve(), directory)[0], name)
    seen = infer_contract(own.asset_name, source, directory, own.name)
    text, notes = enriched(read_file(file), own, seen.contract)
    return Inferred(read_contract(text), [*seen.notes, *notes], text)


def infer_contract(name: str | None, source: DataSelection, directory: str | Path = ".", *other_names: str) -> Inferred:
    here = Path(directory).resolve()
    data, settings = located(source.data, [here])
    engine = open_engine(data, str(here), settings, spark=source.spark, limits=source.limits, admit=guard(None))
    with closing(engine):
        table = engine.table(Wanted((name, *other_names) if name else (), partition=source.partition))
        if table is None:
            known = engine.names()
            advice = did_you_mean(name or "", known) or f" It has {', '.join(sorted(known)[:12]) or 'none'}."
            raise DownwindError((f"`{name}` is not in {engine.name}." if name else "Give a table's NAME.") + advice)
        try:
            return _infer(engine, table, name or _name_of(table), source)
        except Blind as reason:
            raise DownwindError(f"{table.name} cannot be read. {reason}.") from None


def _infer(engine: Engine, table: Table, name: str, source: DataSelection) -> Inferred:
    now, query = clock.now(), Query(engine, table)
    notes: list[str] = []
    query.filters += [f"not {table.malformed}"] * bool(table.malformed)
    applied = window.apply_partition(query, Reader(query.sql, query.bind), {}, source.partition)
    window.require_applied(source.partition, applied, [one.name for one in table.columns])
    timed, start = _narrow(query, source, now, notes)
    nodes = profile(query)
    if not query.rows and table.malformed and (unread := Query(engine, table).count(table.malformed)):
        raise DownwindError(f"{table.name} has {table.flaw} in {plural(unread, 'row')}, and no other rows. Fix it.")
    if table.format in ("csv", "excel") and nodes and all(_NO_NAME.fullmatch(one.name) for one in nodes):
        raise DownwindError(f"The first row of {table.name} holds values. Add a header that names its columns.")
    if not query.rows and not table.declared:
        raise DownwindError(
            f"{table.name} has no rows{' there' * bool(source.since or source.partition)} to infer from."
        )
    short = name.rpartition(".")[2] if table.declared else name
    notes += traits.learn_traits(nodes)
    traits.learn_keys(nodes, short)
    timing = next((one for one in nodes if one.name == timed and one.kind in ("date", "timestamp")), None)
    levels = tuple(headroom.service_levels(short, nodes, timing, now))
    notes += [
        f"`{one.name or top.name}` has no type, since its values have different types"
        for top in nodes
        for one in top.walk()
        if one.filled and not one.kind
    ]

    def contract() -> Contract:
        some = (Quality("library", "rowCount", operator="mustBeGreaterThan", threshold=0),) * bool(query.rows)
        properties = tuple(map(_property, nodes))
        observed = f"Inferred from {plural(query.rows, 'row')} on {now:%Y-%m-%d}."
        return Contract(
            short,
            status="draft",
            schema=(
                SchemaObject(short, name * (name != short), description=observed, properties=properties, quality=some),
            ),
            slas=levels,
            servers=_servers(engine, table, source),
            custom={"enforcement": "shadow"},
        )

    trial = replace(source, since=f"{timed}={start.isoformat()}" if start and source.since else window.ALL)
    failures = [one for run in test_on(engine, contract(), trial).runs for one in run.failures]
    if timing and start and (source.since or any(one.check != "malformed" for one in failures)):
        timing.learnt["custom"] = {"holdsFrom": start.isoformat().replace("+00:00", "Z")}
        why = "were not read" if source.since else "do not keep this contract"
        notes.append(f"rows before {start:%Y-%m-%d} {why}, so `{timed}` has `holdsFrom`, and tests leave them out")
        failures = [one for one in failures if source.since or one.check == "malformed"]
    notes += [f"a test will find that {one.message}" for one in failures]
    return Inferred(contract(), list(dict.fromkeys([*table.notes, *notes, *engine.closing_notes() * engine.billed])))


def _narrow(query: Query, source: DataSelection, now: datetime, notes: list[str]) -> tuple[str, datetime | None]:
    """Returns the field that holds each row's time, and the start of the window if there is one."""
    table = query.table
    first = Query(query.engine, replace(table, source=f"({query.select(['*'])} limit 1000)"))
    nodes = profile(first, deep=False)
    since = window.parse_since(source.since, now) if source.since and source.since != window.ALL else None
    timed = headroom.clock_of(nodes)
    if since and since.column:
        timed = next((one for one in nodes if one.name == since.column and one.kind in ("date", "timestamp")), None)
    if timed is None:
        if since:
            lacks = f"`{since.column}` is not one" if since.column else "none is found. Name one: `--since COLUMN=7d`"
            raise DownwindError(f"`--since` needs a column of dates or timestamps, and {lacks}.")
        return "", None
    if source.since == window.ALL:
        return timed.name, None
    column = next((one for one in table.columns if one.name == timed.name), None)
    raw = column.sql if column else query.sql.json_members(table.record, [timed.name], None)[0]
    start = since.moment if since else (now - WINDOW).replace(hour=0, minute=0, second=0, microsecond=0)
    window.keep_since(query, replace(timed, query=query, raw=raw).read(timed.kind), start)
    query.gather([])
    if since or query.rows >= _FEWEST:
        return timed.name, start
    recent = query.rows
    query.filters.pop()
    query.forget()
    if query.rows > recent:
        notes.append(
            f"the last {WINDOW.days} days of `{timed.name}` have {plural(recent, 'row')}, so all rows are read"
        )
    return timed.name, None


def _property(node: Node) -> Property:
    stored, element = node.stored, node.element
    is_plain = node.kind not in ("", "array", "object", "map") and stored.kind != "json"
    physical = stored.text if node.query.table.declared and is_plain and sql_type(stored.text).known else ""
    inner = _property(element) if element and (node.kind == "map" or element.holders) else None
    if inner and element and node.kind == "array" and element.filled < element.holders:
        inner = as_items(inner)
    key = Property(logical_type="integer" if stored.key and stored.key.kind == "integer" else "string")
    return Property(
        node.name,
        node.kind,
        physical,
        required=bool(node.name) and node.filled == node.holders > 0,
        options=node.options if node.kind else {},
        properties=tuple(map(_property, node.members)),
        items=inner if node.kind == "array" else None,
        map_key=key if node.kind == "map" else None,
        map_value=inner if node.kind == "map" else None,
        **node.learnt,
    )


def _name_of(table: Table) -> str:
    if table.declared and "/" not in table.name:
        return table.name
    steps = [stem(step) for step in table.name.split("/") if not re.search(r"[*?=]", step)]
    return re.sub(r"[^\w.-]+", "_", steps[-1] if steps else "").strip("_.") or "data"


def _servers(engine: Engine, table: Table, source: DataSelection) -> tuple[dict[str, Any], ...]:
    """Without a user or a password."""
    location, name = str(source.data), engine.name
    server: dict[str, Any] = {}
    if source.spark is not None:
        return ()
    if is_warehouse(name):
        server = _warehouse(parse_address(name), table.name.partition(".")[0])
    elif is_postgres(name):
        ((database,),) = engine.select("select current_database()")
        if found := re.fullmatch(r"(?:.*@)?([\w.-]+)(?::(\d+))?", urlsplit(name).netloc):
            server = {"type": "postgres", "host": unquote(found[1]), "port": int(found[2] or 5432)}
            server |= {"database": database, "schema": table.name.partition(".")[0]}
    elif location.startswith("kafka://"):
        server = {"type": "kafka", "host": urlsplit(location).netloc}
    elif name.startswith("s3://"):
        server = {"type": "s3", "location": name}
    elif by_name(name) == "duckdb":
        server = {"type": "duckdb", "database": name}
    else:
        server = {"type": "local", "path": name, "format": table.format}
    return ({"server": "observed"} | server,) if server else ()


def _warehouse(address: Address, schema: str) -> dict[str, Any]:
    kind = address.kind.replace("mariadb", "mysql")
    if kind == "bigquery":
        return {"type": kind, "project": address.host, "dataset": schema}
    place: dict[str, Any] = {"account" if kind == "snowflake" else "host": address.host}
    place |= {"port": address.port or _PORTS[kind]} if kind in _PORTS else {}
    above = "catalog" if kind in ("trino", "databricks") else "database"
    return {
        "type": kind,
        **place,
        **({above: address.catalog, "schema": schema} if KINDS[kind].has_catalog else {above: schema}),
    }
