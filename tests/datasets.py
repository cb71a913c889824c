"""Contracts in a few words, and the same rows on each engine."""

import csv
import itertools
import os
from datetime import UTC, datetime

import pytest
from downwind.contracts.write import to_yaml

from support import downwind
from warehouses import AS_REDSHIFT, as_json

NOW = datetime(2030, 6, 15, 12, 30, tzinfo=UTC)
WAREHOUSES = ["mysql", "clickhouse", "snowflake", "bigquery", *["trino"] * ("DOWNWIND_TRINO" in os.environ)]
_TOPICS = itertools.count()


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", NOW.isoformat())


@pytest.fixture(autouse=True)
def no_logins(monkeypatch, tmp_path_factory):
    """Clients read files such as ~/.my.cnf."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp() / "nobody"))


def field(name, kind, options=None, **keys):
    """`values` is its enum."""
    listed = {"enum": [{"value": one} for one in keys.pop("values")]} if "values" in keys else {}
    typed = ({"logicalType": kind} if kind else {}) | ({"logicalTypeOptions": options} if options else {})
    return ({"name": name} if name else {}) | typed | listed | keys


def custom(**values):
    return {"customProperties": [{"property": key, "value": value} for key, value in values.items()]}


def write_contract(folder, *properties, quality=(), objects=(), **keys):
    own = {"name": "orders", "properties": list(properties)} | ({"quality": list(quality)} if quality else {})
    head = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "shop", "version": "1.0.0", "status": "active"}
    (folder / "shop.odcs.yaml").write_text(to_yaml(head | {"schema": [own, *objects]} | keys))
    return folder / "shop.odcs.yaml"


def run_test(folder, *args):
    """The JSON of a test that could run."""
    run = downwind("test", "shop.odcs.yaml", "-C", folder, "--format", "json", *args)
    assert run.code != 2, run.err
    assert run.code == (0 if run.json["ok"] else 1)
    return run.json


def refusal(folder, *args):
    run = downwind("test", "shop.odcs.yaml", "-C", folder, *args)
    assert run.code == 2, run.out
    return run.err


def counts(result, level="error"):
    """Each finding as `field check`, with its count."""
    found = (one for one in result["findings"] if one["level"] == level)
    return {f"{one['field'] or ''} {one['check']}".strip(): one["count"] for one in found}


def places(result, at=0):
    return [one["place"] for one in result["findings"][at]["samples"]]


def rows_of(columns):
    """Short columns end in nulls."""
    return [dict(zip(columns, row, strict=True)) for row in itertools.zip_longest(*columns.values())]


class Loader:
    """Puts tables where an engine reads them, and gives the arguments that point `test` at them."""

    def __init__(self, name, request, folder):
        self.name, self._request, self.folder = name, request, folder
        self.is_typed = name in ("parquet", "duckdb", "postgres", "spark", "redshift", *WAREHOUSES)
        (folder / "data").mkdir()

    def load(self, **tables):
        """A table is an Arrow table, or columns by name."""
        arrow = pytest.importorskip("pyarrow", reason="pyarrow is not installed")
        made = {}
        for name, table in tables.items():
            if self.is_typed:
                made[name] = arrow.Table.from_pylist(rows_of(table)) if isinstance(table, dict) else table
            else:
                made[name] = (
                    (list(table), rows_of(table))
                    if isinstance(table, dict)
                    else (table.column_names, table.to_pylist())
                )
        engine, _, format = self.name.partition(" ")
        if engine in WAREHOUSES:
            return ["--data", self._request.getfixturevalue(engine).load(made)]
        if engine != "spark":
            return getattr(self, f"_{engine}")(made)
        self._request.getfixturevalue("spark")
        getattr(self, f"_{format or 'parquet'}")(made)
        return ["--spark", "local[1]", "--data", f"data/{{object}}.{format or 'parquet'}"]

    def _csv(self, tables):
        for name, (header, rows) in tables.items():
            with open(self.folder / "data" / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
                cells = (
                    [as_json(one) if isinstance(one, list | dict) else one for one in row.values()] for row in rows
                )
                csv.writer(file).writerows([header, *cells])
        return ["--data", "data"]

    def _jsonl(self, tables):
        for name, (_, rows) in tables.items():
            (self.folder / "data" / f"{name}.jsonl").write_text("".join(as_json(row) + "\n" for row in rows))
        return ["--data", "data"]

    def _parquet(self, tables):
        from pyarrow import parquet

        for name, table in tables.items():
            parquet.write_table(table, self.folder / "data" / f"{name}.parquet")
        return ["--data", "data"]

    def _duckdb(self, tables):
        import duckdb

        with duckdb.connect(self.folder / "shop.duckdb") as connection:
            for name, table in tables.items():
                connection.from_arrow(table).to_table(name)
        return ["--data", "shop.duckdb"]

    def _postgres(self, tables):
        url = self._request.getfixturevalue("postgres_server").database()
        with self._request.getfixturevalue("postgres_server").connect(url) as connection:
            for name, table in tables.items():
                kinds = [_postgres_type(one.type) for one in table.schema]
                columns = ", ".join(f'"{one}" {kind}' for one, kind in zip(table.column_names, kinds, strict=True))
                connection.execute(f"create table {name} ({columns})")
                with connection.cursor().copy(f"copy {name} from stdin") as copy:
                    for row in table.to_pylist(maps_as_pydicts="strict"):
                        values = zip(row.values(), kinds, strict=True)
                        copy.write_row(
                            [as_json(one) if kind == "jsonb" and one is not None else one for one, kind in values]
                        )
        return ["--data", url]

    def _redshift(self, tables):
        _, url = self._postgres(tables)
        with self._request.getfixturevalue("postgres_server").connect(url) as connection:
            connection.execute(AS_REDSHIFT.format(url.rpartition("/")[2]))
        return ["--data", url.replace("postgresql:", "redshift:")]

    def _kafka(self, tables):
        ((_, rows),) = tables.values()
        return [
            "--data",
            produce(self._request.getfixturevalue("kafka_servers"), [as_json(row).encode() for row in rows]),
        ]


def produce(servers, values):
    """The URL of a new topic."""
    from confluent_kafka import Producer

    topic, producer = f"quality{next(_TOPICS)}", Producer({"bootstrap.servers": servers, "enable.metrics.push": False})
    producer.list_topics(topic, timeout=30)
    for at, value in enumerate(values):
        producer.produce(topic, value, partition=at % 4)
    assert producer.flush(30) == 0
    return f"kafka://{servers}/{topic}"


def _postgres_type(kind):
    text = str(kind)
    if "struct<" in text or text.startswith("map<"):
        return "jsonb"
    if text.startswith("list<"):
        return _postgres_type(kind.value_type) + "[]"
    if text.startswith("timestamp"):
        return "timestamptz" if kind.tz else "timestamp"
    names = {"int64": "bigint", "int32": "int", "double": "float8", "float": "real", "string": "text", "null": "text"}
    return names.get(text) or {"dec": "numeric", "dat": "date", "tim": "time", "boo": "boolean"}[text[:3]]
