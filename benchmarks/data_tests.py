"""Times `downwind test` against one plain DuckDB query that makes the same 20 checks, each as a whole process.

Usage: python benchmarks/data_tests.py [scale|warehouses|many] [--rounds N] [--share N] [--keep FOLDER]

Without `scale`: 5 million Parquet rows, with a uuid and with an integer for a key, and 1 million CSV rows.
With it: 5 and 50 million Parquet rows, and 1 and 10 million CSV rows, with DuckDB held to 1.5 GB.
With `warehouses`: 1 million rows in MariaDB (or the MySQL in DOWNWIND_MYSQLD) and 30 million in ClickHouse, against one
plain query through the same client, and the client's memory at a tenth of the rows and at all. `.ci/install-peers`
installs both. With `many`: 50 small contracts in one run, against one.
`--share 0.5` halves every count. Most of the time of `scale` goes into making the files.
"""

import argparse
import compileall
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

import downwind

SETTINGS = "set TimeZone = 'UTC'; set enable_progress_bar = false"
KEYS = {"string": "cast(md5(cast(i as text)) as uuid)::text", "integer": "i * 7 % 50000017"}
ROWS = """
select {key} as order_id,
       (hash(i) % 1000000)::bigint + 1 as customer,
       'user' || hash(i, 1) % 1000000 || '@example.com' as email,
       ['new', 'paid', 'sent', 'lost'][1 + (hash(i, 2) % 4)::int] as status,
       ['EUR', 'USD', 'NOK'][1 + (hash(i, 3) % 3)::int] as currency,
       'SKU-' || lpad((hash(i, 4) % 50000)::text, 6, '0') as sku,
       (hash(i, 5) % 100000) / 100 as amount,
       (hash(i, 6) % 9 + 1)::int as quantity,
       case when i % 50 > 0 then 'C' || hash(i, 7) % 100 end as coupon,
       timestamptz '2030-01-31 00:00:00Z' - to_seconds((i % 2000000)::int) as created_at
from range({rows}) as numbers(i)"""
CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.0.0
schema:
  - name: orders
    quality: [{metric: rowCount, mustBeGreaterThan: 1000}]
    properties:
      - {name: order_id, logicalType: KEY, required: true, unique: true}
      - {name: customer, logicalType: integer, required: true}
      - {name: email, logicalType: string, required: true, logicalTypeOptions: {pattern: '^[^@]+@[^@]+$'}}
      - {name: status, logicalType: string, required: true,
         enum: [{value: new}, {value: paid}, {value: sent}, {value: lost}]}
      - {name: currency, logicalType: string, logicalTypeOptions: {minLength: 3, maxLength: 3}}
      - {name: sku, logicalType: string, required: true, logicalTypeOptions: {pattern: '^SKU-[0-9]{6}$'}}
      - {name: amount, logicalType: number, required: true, logicalTypeOptions: {minimum: 0, maximum: 100000}}
      - {name: quantity, logicalType: integer, logicalTypeOptions: {minimum: 1}}
      - {name: coupon, logicalType: string, quality: [{metric: nullValues, mustBeLessThan: 5, unit: percent}]}
      - {name: created_at, logicalType: timestamp, required: true}
slaProperties: [{property: latency, value: 1, unit: d, element: orders.created_at}]
"""
PLAIN = """
import sys, duckdb
found = duckdb.connect().execute('''select
    count(*) <= 1000, count(*) - count(order_id), count(order_id) - count(distinct order_id),
    count(*) - count(customer), count(*) - count(email), count_if(not regexp_matches(email, '^[^@]+@[^@]+$')),
    count(*) - count(status), count_if(status not in ('new', 'paid', 'sent', 'lost')),
    count_if(length(currency) < 3), count_if(length(currency) > 3),
    count(*) - count(sku), count_if(not regexp_matches(sku, '^SKU-[0-9]{6}$')),
    count(*) - count(amount), count_if(amount < 0), count_if(amount > 100000), count_if(quantity < 1),
    count(*) - count(coupon) >= count(*) * 0.05, count(*) - count(created_at),
    max(created_at) < timestamptz '2030-01-30 01:00:00Z', count_if(created_at > timestamptz '2030-01-31 01:05:00Z')
    from "%s"''' % sys.argv[1]).fetchone()
sys.exit(len(found) != 20 or any(found))
"""


def make(folder: Path, rows: int, key: str, format: str) -> tuple[list[str], list[str]]:
    """The two commands."""
    data, contract = folder / f"{key}-{rows}.{format}", folder / f"{key}.odcs.yaml"
    if not data.exists():
        script = f"{SETTINGS}; copy ({ROWS.format(key=KEYS[key], rows=rows)}) to '{data}'"
        # In a process of its own, since a child starts out with its parent's peak memory.
        subprocess.run([sys.executable, "-c", "import sys, duckdb; duckdb.execute(sys.argv[1])", script], check=True)
    contract.write_text(CONTRACT.replace("KEY", key))
    ours = ["-m", "downwind", "test", str(contract), "--data", str(data), "-C", str(folder), "--strict"]
    return [sys.executable, *ours], [sys.executable, "-c", PLAIN, str(data)]


def timed(command: list[str]) -> tuple[float, float]:
    """Wall seconds, and peak megabytes."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{' '.join(command[:5])} did not pass")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def medians(commands: list[list[str]], rounds: int) -> list[tuple[float, float]]:
    """They take turns, after one run that warms the file cache for the libraries."""
    timed(commands[0])
    times = [[timed(command) for command in commands] for _ in range(rounds)]
    return [(statistics.median(one[0] for one in own), max(one[1] for one in own)) for own in zip(*times, strict=True)]


def side_by_side(folder: Path, rounds: int, share: float) -> None:
    for whole, key, format in (
        (5_000_000, "string", "parquet"),
        (5_000_000, "integer", "parquet"),
        (1_000_000, "string", "csv"),
    ):
        rows = int(whole * share)
        (ours, _), (plain, _) = medians(list(make(folder, rows, key, format)), rounds)
        print(f"{rows:,} {format} rows, {key} key: {ours:.2f} s against {plain:.2f} s, {ours / plain:.2f} times")


def scale(folder: Path, rounds: int, share: float) -> None:
    for rows, format in ((int(5_000_000 * share), "parquet"), (int(1_000_000 * share), "csv")):
        commands = [make(folder, count, "string", format)[0] for count in (rows, rows * 10)]
        (small, _), (large, memory) = medians([["env", "DOWNWIND_MEMORY=1500MB", *one] for one in commands], rounds)
        said = f"{small:.2f} s, then {large:.2f} s in {memory:,.0f} MB, {large / small:.1f} times"
        print(f"{rows:,} and {rows * 10:,} {format} rows: {said}", flush=True)


IN_MYSQL = """
import sys, mysql.connector
connection = mysql.connector.connect(host="127.0.0.1", port=int(sys.argv[1]), user="root", database=sys.argv[2])
cursor = connection.cursor()
cursor.execute(sys.argv[3])
sys.exit(any(cursor.fetchone()))
"""
IN_CLICKHOUSE = """
import sys, clickhouse_connect
client = clickhouse_connect.get_client(host="127.0.0.1", port=int(sys.argv[1]), database=sys.argv[2])
sys.exit(any(client.query(sys.argv[3], settings={"session_timezone": "UTC"}).first_row))
"""
COLUMNS = (
    "order_id varchar(36), customer bigint, email varchar(80), status varchar(9), currency varchar(3), "
    "sku varchar(10), amount double, quantity int, coupon varchar(9) null, created_at datetime"
)


def plain_query(engine: str) -> str:
    """The checks of PLAIN, as one would write them for this engine."""
    sql = PLAIN.split("'''")[1].replace('"%s"', "orders").replace("timestamptz ", "").replace(":00Z", ":00")
    sql = sql.replace("length(", "char_length(")
    if engine == "clickhouse":
        return sql.replace("count_if", "countIf").replace("regexp_matches", "match")
    return re.sub(r"regexp_matches\((\w+), ('.*?')\)", r"\1 regexp \2", sql).replace("count_if", "sum")


def in_warehouses(folder: Path, rounds: int, share: float) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import warehouses

    os.environ.update(warehouses.OFFLINE)
    for engine, whole, plain in (("mysql", 1_000_000, IN_MYSQL), ("clickhouse", 30_000_000, IN_CLICKHOUSE)):
        with getattr(warehouses, engine)() as server:
            memory = []
            for rows in (int(whole * share) // 10, int(whole * share)):
                schema, format = server.schema(), "csv" if engine == "mysql" else "parquet"
                ours = make(folder, rows, "string", format)[0]
                data, ours[ours.index("--data") + 1] = ours[ours.index("--data") + 1], server.url(schema)
                if engine == "mysql":
                    server.run(f"create table {schema}.orders ({COLUMNS})")
                    lines = f"into table {schema}.orders fields terminated by ',' ignore 1 lines"
                    server.run(f"load data infile '{data}' ignore {lines}")
                    server.run(f"update {schema}.orders set coupon = null where coupon = ''")
                else:
                    server.run(f"create table {schema}.orders ({COLUMNS}) engine MergeTree order by tuple()")
                    server.run(f"insert into {schema}.orders select * from file('{data}')")
                    server.run(f"optimize table {schema}.orders final")
                theirs = [sys.executable, "-c", plain, str(server.port), schema, plain_query(engine)]
                (taken, megabytes), (floor, _) = medians([ours, theirs], rounds if memory else 1)
                memory.append(megabytes)
            said = f"{taken:.2f} s against {floor:.2f} s, {taken / floor:.2f} times"
            print(f"{rows:,} {engine} rows: {said}; {memory[1]:.0f} MB, and {memory[0]:.0f} MB at a tenth", flush=True)


def many(folder: Path, rounds: int, share: float) -> None:
    data = Path(make(folder, 2000, "string", "parquet")[1][-1])
    for name in ("contracts", "tables"):
        (folder / name).mkdir(exist_ok=True)
    for name in (f"orders{at}" for at in range(50)):
        (folder / "contracts" / f"{name}.odcs.yaml").write_text(
            CONTRACT.replace("KEY", "string").replace("orders", name)
        )
        (folder / "tables" / f"{name}.parquet").write_bytes(data.read_bytes())
    command = [sys.executable, "-m", "downwind", "test", "--data", "tables", "-C", str(folder), "--strict"]
    (one, _), (every, _) = medians([[*command, "contracts/orders0.odcs.yaml"], [*command, "contracts"]], rounds)
    print(
        f"50 contracts of 20 checks and 2,000 rows: {every:.2f} s against {one:.2f} s for one, {every / one:.1f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["scale", "warehouses", "many"])
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--share", type=float, default=1.0, help="of the rows")
    parser.add_argument("--keep", type=Path, help="make the files here, and use them again")
    given = parser.parse_args()
    os.environ["DOWNWIND_NOW"] = "2030-01-31T01:00:00Z"
    # As an installed package is.
    compileall.compile_dir(Path(downwind.__file__).parent, quiet=2)
    print(f"DuckDB {duckdb.__version__}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        run = {"scale": scale, "warehouses": in_warehouses, "many": many}.get(given.what, side_by_side)
        run(folder, given.rounds or (1 if given.what == "scale" else 7), given.share)


if __name__ == "__main__":
    main()
