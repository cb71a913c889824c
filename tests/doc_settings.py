"""What the commands of each page find. All start in the demo shop, with a table `orders` and its rows beside it.

A function with a page's name adds to that. What follows its `yield` looks at what the commands did.
"""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
from downwind import Contract, Outbox

import operating
import peers
from support import Repo

ORDERS = {
    "db/schema.sql": """
        create table orders (
          id bigint primary key, user_id bigint not null, account_id bigint, email text, created_at timestamptz not null
        );
        """,
    "reports/buyers.sql": "select user_id, account_id, email, created_at from orders\n",
    "orders.csv": "id,user_id,account_id,email,created_at\n"
    + "".join(f"{at},7,7,ann@example.com,{datetime.now(UTC):%FT%TZ}\n" for at in (1, 2, 3)),
}
CONTRACT = (
    operating.HEAD.format("orders")
    + """\
schema:
  - name: orders
    properties:
      - {name: id, logicalType: integer, required: true}
      - {name: email, logicalType: string, classification: pii}
"""
)


def shop(root):
    return operating.copy_of_the_shop(root).commit(ORDERS)


def _at_work(terminal, fixture):
    """The shop on a real PostgreSQL, an hour after it opened."""
    url = terminal.variables["WAREHOUSE_URL"] = fixture("postgres_url")
    connection = terminal.enter_context(fixture("postgres_server").connect(url))
    shutil.rmtree(terminal.folder)
    working = operating.Shop(terminal.folder, url, connection, fixture("monkeypatch"))
    assert working.hour() == [0, 0]
    connection.execute("create extension pg_stat_statements; select pg_stat_statements_reset()")
    connection.execute("select user_id from analytics.stg_checkouts")
    return working


def _parquet(terminal, path):
    (terminal.folder / path).parent.mkdir(exist_ok=True)
    duckdb.read_csv(str(terminal.folder / "orders.csv")).write_parquet(str(terminal.folder / path))


def readme(terminal, repo, fixture):
    terminal.stand_ins["~/your-repository"] = str(repo.root)
    terminal.folder = repo.root.parent / "home"
    terminal.folder.mkdir()
    terminal.said = terminal.type("downwind demo shop").out  # what `make demo` runs
    yield
    assert (repo.root / "downwind.toml").exists()


def tutorial(terminal, repo, fixture):
    for role in ("AUTHOR", "COMMITTER"):
        terminal.variables |= {f"GIT_{role}_NAME": "Ann", f"GIT_{role}_EMAIL": "ann@example.com"}
    yield


def renames(terminal, repo, fixture):
    terminal.variables["DOWNWIND_NOW"] = "2030-03-01T10:00:00Z"
    fixture("monkeypatch").setenv("DOWNWIND_NOW", "2030-03-01T10:00:00Z")
    yield from tutorial(terminal, repo, fixture)


def contributing(terminal, repo, fixture):
    source = Path(__file__).parents[1] / "src"
    shutil.copytree(source, repo.root / "src")
    repo.commit({".gitignore": "/src/\n", "orders.odcs.yaml": CONTRACT})
    terminal.variables["PYTHONPATH"] = str(repo.root / "src")
    terminal.stand_ins["downwind "] = "python -m downwind "
    yield


def ci(terminal, repo, fixture):
    terminal.stand_ins["https://example.com"] = "http://127.0.0.1"
    yield
    assert "git+http://127.0.0.1/downwind.git@v1" in (repo.root / ".github/workflows/downwind.yml").read_text()


def repositories(terminal, repo, fixture):
    reads = "select user_id from landing.raw__shop__orders;\nselect amount from stripe.charges"
    Repo(repo.root.parent / "lake").commit({"q.sql": reads}).git(
        "remote", "add", "origin", "git@example.com:shop/lake.git"
    )
    yield


def adoption(terminal, repo, fixture):
    working = _at_work(terminal, fixture)
    repo.write({"contracts/raw.odcs.yaml": None, "contracts/checkouts.odcs.yaml": None})
    working.commit("Start with no contracts")
    yield
    assert re.search(r"role +postgres", terminal.said)
    assert re.search(r"loader-raw-checkouts +shadow +passing", terminal.said)


def incidents(terminal, repo, fixture):
    working = _at_work(terminal, fixture)
    working.wait(minutes=5)
    repo.edit(operating.EVENTS, '"user_id"', '"account_id"')
    working.commit("Call it an account")
    assert working.hour() == [0, 1]

    def mend():
        repo.git("revert", "--no-edit", "HEAD")
        working.db.execute("update raw.checkouts set payload = payload || '{\"user_id\": 7}'")
        working.build()

    terminal.steps["backfill"] = mend
    yield
    assert "was renamed to `account_id`" in terminal.said
    assert "incident 1, closed" in terminal.said


def evidence(terminal, repo, fixture):
    _at_work(terminal, fixture)
    logs = Path(__file__).parent / "released/1/shop/logs"
    for source, copy in (("pg.jsonl", "logs"), ("events.jsonl", "events"), ("run_results.json", "warehouse/target")):
        repo.write({f"{copy}/{source}": (logs / source).read_bytes()})
    got = terminal.enter_context(operating.receiver())
    terminal.stand_ins["https://marquez.example.com"] = got.url
    yield
    assert len(got.posts) == len((repo.root / "lineage.jsonl").read_text().splitlines()) > 0


def planning(terminal, repo, fixture):
    repo.git("tag", "v2.3")
    yield


def map(terminal, repo, fixture):
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    yield


def hub(terminal, repo, fixture):
    pytest.importorskip("uvicorn", reason="the hub extra is not installed")
    port = str(peers.free_port())
    terminal.stand_ins |= {"8081": port, "https://hub.example.com": f"http://127.0.0.1:{port}"}
    yield
    assert "revoked" in terminal.said


def classification(terminal, repo, fixture):
    repo.write({"contracts/orders.odcs.yaml": CONTRACT})
    yield
    assert "orders_masked" in terminal.said


def compatibility(terminal, repo, fixture):
    text = 'syntax = "proto3";\n\npackage shop;\n\nmessage Order {{\n  string id = 1;\n  string note = 2;\n  {} total = 3;\n}}\n'
    repo.write({"old.proto": text.format("int64"), "new.proto": text.format("uint32")})
    yield


def contracts(terminal, repo, fixture):
    def relax():
        contract = repo.root / "contracts/orders.odcs.yaml"
        promise = "slaProperties:\n  - {property: latency, value: 1, unit: h, element: orders.created_at}\n"
        repo.commit({contract: contract.read_text() + promise}).edit(contract, "value: 1, unit", "value: 9, unit")

    repo.git("config", "user.email", "ann@example.com")
    terminal.steps["downwind waive"] = relax
    yield


def data_tests(terminal, repo, fixture):
    def add_server():
        repo.edit(
            "orders.odcs.yaml",
            "servers:\n",
            "servers:\n  - {server: prod, type: local, path: orders.csv, format: csv}\n",
        )

    def use_spark():
        # A process of its own, since a JVM outlives its session.
        terminal.stand_ins |= {"/data/": "exports/", "downwind test": "python -m downwind test"}

    pytest.importorskip("pyspark", reason="pyspark is not installed")
    _parquet(terminal, "exports/orders.parquet")
    terminal.steps |= {"--server prod": add_server, "--spark": use_spark}
    terminal.stand_ins |= {"db.internal,broker-1:9092": "127.0.0.1", "s3://shop-prod,": ""}
    yield


def metrics(terminal, repo, fixture):
    pytest.importorskip("metricflow", reason="the metrics extra is not installed")
    with duckdb.connect(repo.root / "warehouse.duckdb") as db:
        db.execute("create schema analytics; create schema raw")
        for path in (repo.root / "data").iterdir():
            schema = "raw" if path.stem == "subscriptions" else "analytics"
            db.execute(f"create table {schema}.{path.stem} as from read_csv(?)", [str(path)])
    yield


def producers(terminal, repo, fixture):
    def use_postgres():
        terminal.variables["DOWNWIND_OUTBOX"] = fixture("postgres_url")

    def use_node():
        (repo.root / "node_modules").symlink_to(peers.needs_zod("pg", "@types/pg"))
        terminal.variables["DOWNWIND_OUTBOX"] = fixture("postgres_server").database()

    def use_destinations():
        url, brokers = fixture("postgres_server").database(), fixture("kafka_servers")
        with fixture("postgres_server").connect(url) as connection:
            Outbox.create(connection)
        terminal.variables |= {"KAFKA_PASSWORD": "secret", "TOKEN": "secret"}
        terminal.stand_ins |= {
            "9464": str(peers.free_port()),
            "postgresql://relay@db/shop": url,
            "broker-1:9092,broker-2:9092": brokers,
            "broker:9093": brokers,
            "https://events.example.com": terminal.enter_context(operating.receiver()).url,
        }

    terminal.steps |= {"async_shop.py": use_postgres, "outbox ddl": use_node, "relay@db": use_destinations}
    yield
    contract = Contract.load(repo.root / "contracts/order_placed.odcs.yaml")
    payloads = [json.loads(line)["payload"] for line in (repo.root / "events.jsonl").read_text().splitlines()]
    assert [contract.validate(one) for one in payloads] == payloads != []
