"""What `test` does around its checks: finding the data, refusing mistakes, shadow mode, waivers and history."""

import json
from datetime import timedelta
from xml.etree import ElementTree

import downwind as library
import pytest
from downwind.quality.checks import query
from downwind.store import runs
from downwind.store.database import Store

from datasets import NOW, counts, custom, field, places, refusal, run_test, write_contract
from support import downwind

ID, AMOUNT = field("id", "integer", primaryKey=True), field("amount", "number", {"minimum": 0})


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "orders.csv").write_text("id,amount\n1,5\n2,-1\nx,-2\n4,1\n")
    write_contract(tmp_path, ID, AMOUNT)
    return tmp_path


def test_what_people_see(shop):
    run = downwind("test", "shop.odcs.yaml", "--data", "orders.csv", "-C", shop)
    assert run.code == 1
    assert (
        "error[data-invalid]: `orders.amount` is below 0 in 2 of 4 rows (50%)\n  shop.odcs.yaml:14\n    orders.csv:3  -1\n    orders.csv:4  -2\n"
        in run.out
    )
    assert run.out.endswith("Failed on 4 rows of orders.csv (7 checks): 2 errors.\n")
    for format in ("markdown", "github", "junit"):
        assert (
            "orders.csv:3"
            in downwind("test", "shop.odcs.yaml", "--data", "orders.csv", "-C", shop, "--format", format).out
        )
    junit = downwind("test", "shop.odcs.yaml", "--data", "orders.csv", "-C", shop, "--format", "junit").out
    assert len(ElementTree.fromstring(junit).findall(".//failure")) == 2


def test_a_table_that_passes_is_read_once(shop, monkeypatch):
    asked, fetch = [], query.Query.fetch
    monkeypatch.setattr(query.Query, "fetch", lambda self, sql: asked.append(sql) or fetch(self, sql))
    (shop / "orders.csv").write_text(f"id,amount,at\n1,5,{NOW}\n")
    levels = [{"property": "latency", "value": 1, "unit": "h", "element": "at"}]
    write_contract(
        shop, ID, AMOUNT, field("at", "timestamp"), quality=[{"metric": "rowCount", "mustBe": 1}], slaProperties=levels
    )
    assert run_test(shop, "--data", "orders.csv")["findings"] == []
    assert len(asked) == 1


def test_shadow_mode_warns_and_the_history_has_the_failure(shop, store_location):
    write_contract(shop, ID, AMOUNT, **custom(enforcement="shadow"))
    result = run_test(shop, "--data", "orders.csv", "--store", store_location)
    assert (result["ok"], counts(result, "warning")) == (True, {"id type": 1, "amount minimum": 2})
    assert "would block" in result["findings"][0]["message"]
    with Store(store_location) as store:
        (run,) = runs.history(store, "shop", "orders")
    assert (run.at, run.rows, run.bad_rows, run.blocking, run.violation_rate) == (NOW, 4, 2, False, 0.5)
    assert [(one.field, one.clause, one.rate) for one in run.failures] == [
        ("id", "schema", 0.25),
        ("amount", "semantics", 0.5),
    ]


def test_a_store_that_is_down_does_not_lose_the_verdict(shop):
    run = downwind("test", "shop.odcs.yaml", "--data", "orders.csv", "-C", shop, "--store", "orders.csv")
    assert (run.code, "is below 0" in run.out, "cannot be used" in run.err) == (2, True, True)


def test_a_waiver_holds_until_it_expires(repo, monkeypatch):
    repo.write(
        {
            "orders.csv": "id,amount\n1,-5\n",
            "db/V1__orders.sql": "create table orders (id int primary key, amount numeric);",
        }
    )
    write_contract(repo.root, ID, AMOUNT)
    repo.commit()
    assert (
        repo.run("waive", "data-invalid", "orders.amount", "--reason", "Refunds", "--expires", "5d", "--by", "ann").code
        == 0
    )
    assert repo.verdict() == []
    assert "waived by ann" in run_test(repo.root, "--data", "orders.csv")["findings"][0]["message"]
    monkeypatch.setenv("DOWNWIND_NOW", (NOW + timedelta(days=6)).isoformat())
    assert counts(run_test(repo.root, "--data", "orders.csv")) == {"amount minimum": 1}


def test_moving_the_start_of_a_contract_is_shown_to_the_reviewer(repo):
    write_contract(repo.root, field("at", "date"))
    repo.commit()
    write_contract(repo.root, field("at", "date", **custom(holdsFrom="2030-01-01")))
    assert [one["rule"] for one in repo.check()["findings"]] == ["policy-weakened"]


def test_strict_fails_on_a_blind_spot(shop):
    write_contract(
        shop,
        field("amount", "number"),
        field("id", "string"),
        slaProperties=[{"property": "retention", "value": 1, "unit": "y"}],
    )
    run = downwind("test", "shop.odcs.yaml", "--data", "orders.csv", "-C", shop)
    assert (run.code, "(4 of 5 checks)" in run.out, "Could not check" in run.out) == (0, True, True)
    assert not run_test(shop, "--data", "orders.csv", "--strict")["ok"]


def level(**keys):
    return {"slaProperties": [{"property": "latency", "value": 1, "unit": "h", "element": "orders.id"} | keys]}


@pytest.mark.parametrize(
    ("one", "keys", "meant"),
    [
        (field("id", "integer", requird=True), {}, "required"),
        (field("id", "integer", {"minimun": 1}), {}, "minimum"),
        (field("id", "intger"), {}, "integer"),
        (field("id", "string", {"format": "uiud"}), {}, "uuid"),
        (field("id", "string", quality=[{"metric": "nulValues", "mustBe": 0}]), {}, "nullValues"),
        (field("id", "string", quality=[{"metric": "nullValues", "mustbe": 0}]), {}, "mustBe"),
        (
            field("id", "string", quality=[{"metric": "invalidValues", "arguments": {"validValue": [1]}, "mustBe": 0}]),
            {},
            "validValues",
        ),
        (field("id", "string", relationships=[{"to": "orders.idd"}]), {}, "orders.id"),
        (ID, {"quality": [{"metric": "duplicateValues", "arguments": {"properties": ["idd"]}, "mustBe": 0}]}, "id"),
        (ID, level(element="orders.idd"), "orders.id"),
        (ID, level(element="ordrs.id"), "orders.id"),
        (ID, level(property="latancy"), "latency"),
        (ID, level(**custom(arivedAt="id")), "arrivedAt"),
        (ID, custom(clossed=True), "closed"),
    ],
)
def test_a_misspelling_is_refused_with_the_near_miss(shop, one, keys, meant):
    write_contract(shop, one, **keys)
    assert f"Did you mean `{meant}`" in refusal(shop, "--data", "orders.csv")


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("", "Say where the data is"),
        ("--data order.csv", "Did you mean `orders.csv`"),
        ("--data *.parquet", "no file *.parquet"),
        ("--data oracle://ann:hunter2@127.0.0.1/db", "ann:***@"),
        ("--server prod", "no server `prod`"),
        ("--data orders.csv --object ordrs", "Did you mean `orders`"),
        ("--data orders.csv --since soon", "not a time"),
        ("--data orders.csv --since 7d", "needs a date or a timestamp"),
        ("--data orders.csv --partition amont=1", "Did you mean `amount`"),
        ("--data orders.csv --partition amount", "NAME=VALUE"),
    ],
)
def test_bad_arguments(shop, args, said):
    assert said in refusal(shop, *args.split())


def test_a_fault_that_changes_no_check_is_a_note(shop):
    write_contract(
        shop,
        ID,
        AMOUNT,
        quality=[{"metric": "rowCount", "mustBe": 1}],
        apiVersion="v3.0.2",
        servers=[{"server": "a", "type": "snowflake"}],
    )
    result = run_test(shop, "--data", "orders.csv")
    assert (list(counts(result)), "`downwind lint`" in result["notes"][0]) == (
        ["id type", "amount minimum", "rowCount"],
        True,
    )


def test_a_file_with_no_header_is_no_pass(shop):
    write_contract(shop, field("a", "integer"), field("b", "string", classification="pii"))
    (shop / "orders.csv").write_text("1,secret\n2,other\n")
    result = run_test(shop, "--data", "orders.csv")
    assert ("with a header" in result["blind_spots"][0]["reason"], "secret" in json.dumps(result)) == (True, False)


def test_servers_and_objects(shop, monkeypatch):
    servers = [
        {"server": "dev", "type": "local", "path": "${SHOP_DATA}/{model}.csv", "format": "csv"},
        {"server": "cloud", "type": "oracle", "project": "p", "dataset": "d"},
    ]
    write_contract(shop, ID, objects=[{"name": "users", "properties": [ID]}], servers=servers)
    assert "one of dev, cloud" in refusal(shop)
    assert "type oracle" in refusal(shop, "--server", "cloud")
    assert "needs the variable SHOP_DATA" in refusal(shop, "--server", "dev")
    monkeypatch.setenv("SHOP_DATA", ".")
    assert counts(run_test(shop, "--server", "dev")) == {"id type": 1, "present": None}
    assert "`users` is not tested" in run_test(shop, "--data", "orders.csv")["blind_spots"][0]["reason"]
    (shop / "orders.csv").rename(shop / "export.csv")
    assert "--object" in refusal(shop, "--data", "export.csv")
    assert [one["object"] for one in run_test(shop, "--data", "export.csv", "--object", "users")["runs"]] == ["users"]


def test_no_classified_value_is_printed_or_stored(tmp_path):
    record = {
        "email": "secret",
        "to": {"street": "secret", "city": "Oslo"},
        "all": ["secret", "secret"],
        "pin": "secret",
    }
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(record)}\n" * 2 + '{"email": "secret"')
    rules = [
        {"type": "sql", "query": f"select {what} from {{object}}", "mustBe": 0}
        for what in ("max(email)", "max(email::int)")
    ]
    write_contract(
        tmp_path,
        field("email", "string", {"format": "email"}, classification="pii", primaryKey=True),
        field(
            "to",
            "object",
            {"maxProperties": 1},
            properties=[field("street", "integer", classification="restricted"), field("city", "integer")],
        ),
        field("all", "array", {"uniqueItems": True}, classification="pii", items=field("", "integer")),
        field("pin", "integer", tags=["pii"]),
        quality=[*rules, {"metric": "duplicateValues", "mustBe": 0}],
    )
    result = run_test(tmp_path, "--data", "a.jsonl")
    assert (len(result["findings"]), len(result["blind_spots"])) == (10, 1)
    assert "Oslo" in json.dumps(result)
    assert "secret" not in json.dumps(result) + "".join(
        one.read_text("latin-1") for one in (tmp_path / ".downwind").iterdir()
    )


def test_a_query_reads_the_tables_and_no_other_file(shop):
    (shop / "other.csv").write_text("a\n1\n")
    queries = ("select count(*) from orders", f"select count(*) from '{shop}/other.csv'")
    write_contract(shop, AMOUNT, quality=[{"type": "sql", "query": one, "mustBe": 4} for one in queries])
    result = run_test(shop, "--data", "orders.csv")
    assert [one["verdict"] for one in result["runs"][0]["checks"] if one["check"].startswith("sql")] == [
        "passed",
        "blind",
    ]


def test_postgres_by_a_server_of_the_contract(tmp_path, postgres_server, postgres_url, monkeypatch):
    with postgres_server.connect(postgres_url) as connection:
        connection.execute("""
            create schema shop; create type mood as enum ('ok', 'odd'); create domain code as char(4); create type pair as (a int, b text);
            create table shop."Orders" (id uuid, moods mood[], code code, ip inet, pair pair, doc json, price numeric, until timestamptz);
            insert into shop."Orders" values ('3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c', '{ok,odd}', 'ab', '192.0.2.1', (1, null), '{"n": "1"}', 'NaN', 'infinity');
            create view shop.slow as select 1 as n from pg_sleep(30); create table public.orders ()""")
    server = {
        "server": "db",
        "type": "postgres",
        "host": "127.0.0.1",
        "port": postgres_server.port,
        "database": postgres_url.rpartition("/")[2],
        "schema": "shop",
    }
    properties = [
        field("id", "string", {"format": "uuid"}, primaryKey=True),
        field("moods", "array", items=field("", "string", values=["ok"])),
        field("code", "string", {"minLength": 3}),
        field("ip", "string", {"format": "ipv4"}),
        field("pair", "object", required=True, properties=[field("a", "integer"), field("b", "string", required=True)]),
        field("doc", "object", properties=[field("n", "integer")]),
        field("price", "number"),
        field("until", "timestamp", {"maximum": "2099-01-01T00:00:00Z"}),
    ]
    write_contract(
        tmp_path, *properties, objects=[{"name": "slow", "properties": [field("n", "integer")]}], servers=[server]
    )
    monkeypatch.setenv("PGUSER", "postgres")
    result = run_test(tmp_path, "--object", "orders")
    assert counts(result) == dict.fromkeys(
        ["moods items.enum", "code minLength", "pair.b required", "doc.n type", "price type", "until maximum"], 1
    )
    assert places(result) == ["id=3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c"]
    assert "time limit of 0.5 s" in refusal(tmp_path, "--object", "slow", "--time-limit", "0.5")
    with_password = postgres_url.replace("postgres@", "postgres:hunter2@")
    assert "hunter2" not in json.dumps(run_test(tmp_path, "--data", with_password, "--object", "orders"))
    assert b"hunter2" not in (tmp_path / ".downwind" / "store.sqlite").read_bytes()


@pytest.mark.parametrize("kind", ["pandas", "polars", "lazy", "arrow", "stream", "spark"])
def test_a_dataframe(shop, monkeypatch, request, kind):
    columns = {"id": [1, 2, 2], "amount": [5.0, -1.0, None]}
    arrow, polars = (pytest.importorskip(name, reason=f"{name} is not installed") for name in ("pyarrow", "polars"))
    frame = {
        "pandas": lambda: arrow.table(columns).to_pandas().set_index("id"),
        "polars": lambda: polars.DataFrame(columns),
        "lazy": lambda: polars.LazyFrame(columns),
        "arrow": lambda: arrow.table(columns),
        "stream": lambda: arrow.table(columns).to_reader(),
        "spark": lambda: request.getfixturevalue("spark").createDataFrame(arrow.table(columns)),
    }[kind]()
    monkeypatch.chdir(shop)
    report = library.test("shop.odcs.yaml", frame)
    assert [(one.check, one.count, one.samples[0].row) for one in report.findings] == [
        ("primaryKey", 1, 2),
        ("minimum", 1, 2),
    ]
    with Store(shop / ".downwind" / "store.sqlite") as store:
        assert [run.rows for run in runs.history(store)] == [3]


def test_pandas_objects_are_not_rounded(shop, monkeypatch):
    pandas = pytest.importorskip("pandas", reason="pandas is not installed")
    monkeypatch.chdir(shop)
    ids = pandas.Series([*range(5001), 0.5, *range(6000, 9000)], dtype=object)
    (finding,) = library.test("shop.odcs.yaml", {"orders": pandas.DataFrame({"id": ids})}).findings
    assert (finding.check, finding.samples[0].row) == ("type", 5002)
    with pytest.raises(library.DownwindError, match="Give a path"):
        library.test("shop.odcs.yaml", [{"id": 1}])


def test_rows_that_postgres_hides_are_a_blind_spot(tmp_path, postgres_server, postgres_url):
    with postgres_server.connect(postgres_url) as connection:
        connection.execute(
            "create table orders as select 1 as id union select null; alter table orders enable row level security;"
            "create policy few on orders using (id = 1); create role tenant login; grant select on orders to tenant"
        )
    write_contract(tmp_path, field("id", "integer", required=True))
    result = run_test(tmp_path, "--data", postgres_url.replace("postgres@", "tenant@"))
    assert "row-level security" in result["blind_spots"][0]["reason"]
    result = run_test(tmp_path, "--data", postgres_url)
    assert (counts(result), result["blind_spots"]) == ({"id required": 1}, [])


def test_nanoseconds_tell_keys_apart(tmp_path, monkeypatch):
    arrow = pytest.importorskip("pyarrow", reason="pyarrow is not installed")
    monkeypatch.chdir(tmp_path)
    contract = write_contract(tmp_path, field("at", "timestamp", unique=True))
    frame = arrow.table({"at": arrow.array([1, 2, 2], arrow.timestamp("ns"))})
    assert [one.count for one in library.test(contract, frame).findings] == [1]
