"""What is particular to warehouses: logins, rights, limits, costs, dbt's profile, and each one's own types."""

import os
import subprocess
import sys
from datetime import timedelta

import pytest
from downwind.engines.warehouses.address import parse_address
from downwind.model.errors import DownwindError
from downwind.quality.servers import location_of

from datasets import NOW, WAREHOUSES, counts, field, refusal, run_test, write_contract
from support import downwind

ID = field("id", "integer", {"minimum": 0})
HAS_TRINO = "trino" in WAREHOUSES


def on(*names):
    return pytest.mark.parametrize("engine", [one for one in names if one != "trino" or HAS_TRINO], indirect=True)


def rule(query, **comparison):
    return {"type": "sql", "query": query, **(comparison or {"mustBe": 0})}


@on("mysql", "clickhouse", "snowflake")
def test_a_failed_login_shows_no_password(engine):
    _, url = engine.load(orders={"id": [1]})
    scheme, _, rest = url.partition("://")
    write_contract(engine.folder, ID)
    said = refusal(engine.folder, "--data", f"{scheme}://ann:w@r/ong%23s3cret@{rest.rpartition('@')[2]}")
    assert "cannot be reached" in said and any(word in said for word in ("denied", "Authentication", "Incorrect"))
    assert "s3cret" not in said


@on(*WAREHOUSES, "redshift")
def test_a_missing_table_is_named(engine):
    write_contract(engine.folder, ID)
    said = refusal(engine.folder, *engine.load(ordres={"id": [1]}))
    assert "`orders` is not in" in said and "Did you mean `ordres`" in said and "hunter2" not in said


@on("mysql", "clickhouse", "bigquery", "trino")
def test_a_missing_right(engine, request):
    _, url = engine.load(secret={"id": [1]})
    write_contract(engine.folder, schema=[{"name": "secret", "properties": [ID]}])
    if engine.name == "mysql":
        request.getfixturevalue("mysql").run("create user if not exists guest@'127.0.0.1'")
        request.getfixturevalue("mysql").run(f"grant insert on {url.rpartition('/')[2]}.* to guest@'127.0.0.1'")
    url = url if engine.name == "bigquery" else f"{engine.name}://guest@127{url.partition('127')[2]}"
    assert "denies permission" in refusal(engine.folder, "--data", url)


@on(*WAREHOUSES, "redshift")
def test_a_time_limit(engine):
    queries = {
        "clickhouse": "select sum(sleepEachRow(2.5)) from slow",
        "redshift": "select count(pg_sleep(9)) from slow",
        "trino": "select sum(a * b % 7) from unnest(sequence(1, 9999)) x(a), unnest(sequence(1, 9999)) y(b), slow",
    }
    query = queries.get(engine.name, "select count(*) from slow where sleep(9)")
    write_contract(engine.folder, schema=[{"name": "slow", "properties": [ID], "quality": [rule(query)]}])
    data = engine.load(slow={"id": [1, 2] if engine.name == "mysql" else [1]})
    assert "time limit of 1 s" in refusal(engine.folder, *data, "--time-limit", 1)


@on("mysql", "clickhouse", "trino")
def test_a_rule_can_change_nothing_and_reach_nothing_else(engine):
    queries = ["select 1; drop table orders", "select 1) as a; drop table orders; select * from (select 1"]
    queries += {
        "mysql": ["select load_file('a')", "select 1 /*!, 2 */", "select id from orders for update"],
        "clickhouse": ["select count(*) from file('a.csv')", "select 1 settings readonly = 0"],
        "trino": ["select count(*) from table(system.query(query => 'select 1'))"],
    }[engine.name]
    write_contract(engine.folder, ID, quality=[*map(rule, queries), rule("select count(*) from orders", mustBe=1)])
    result = run_test(engine.folder, *engine.load(orders={"id": [1]}))
    assert (result["findings"], len(result["blind_spots"])) == ([], len(queries))
    assert not any(" says: " in one["reason"] for one in result["blind_spots"])


@on("mysql", "clickhouse")
def test_the_session_is_read_only(engine):
    from downwind.engines.choose import open_engine
    from downwind.engines.connect import Limits, QueryError

    opened = open_engine(engine.load(orders={"id": [1]})[1], ".", {}, limits=Limits(), admit=print)
    with opened.connection as connection, pytest.raises(QueryError, match=r"(?i)read.?only"):
        connection.select("insert into orders values (2)")


@on("snowflake", "bigquery")
def test_a_billed_scan_is_of_recent_partitions_and_within_its_limit(engine):
    data = engine.load(orders={"id": [-1, -2, 3], "day": [(NOW - timedelta(days)).date() for days in (30, 2, 1)]})
    many = [{"metric": "rowCount", "mustBeGreaterThan": 2}]
    write_contract(engine.folder, ID, field("day", "date", partitioned=True), quality=many)
    result = run_test(engine.folder, *data, "--max-scan", "100MB")
    assert (counts(result), result["runs"][0]["filter"]) == ({"id minimum": 1}, "since 7d")
    assert "last 7 days of `orders.day`" in result["notes"][0] and "scanned at most" in result["notes"][1]
    assert "`--since all`" in result["blind_spots"][0]["reason"]
    assert "would scan 1 GB, and the limit is 100 MB" in refusal(
        engine.folder, *data, "--since", "all", "--max-scan", "100MB"
    )
    # The verdict fits the limit, and its samples do not.
    result = run_test(engine.folder, *data, "--since", "all", "--max-scan", "1.5GB")
    assert (counts(result), result["findings"][0]["samples"]) == ({"id minimum": 2}, [])


@on("bigquery")
def test_a_table_that_passes_is_one_job_and_results_come_in_pages(engine, bigquery):
    data, before = engine.load(a={"id": [1]}, orders={"id": [1, 2, 3, 4, 5]}), len(bigquery.jobs)
    write_contract(engine.folder, ID | {"unique": True, "required": True})
    assert (run_test(engine.folder, *data)["findings"], len(bigquery.jobs) - before) == ([], 1)
    write_contract(engine.folder, field("id", "integer", {"minimum": 9}))
    assert len(run_test(engine.folder, *data)["findings"][0]["samples"]) == 5


def test_the_types_of_mysql(mysql, tmp_path):
    schema = mysql.schema()
    mysql.run("set sql_mode = ''")
    mysql.run(
        f"create table {schema}.orders (paid tinyint(1), sent bit(1), day date, code varchar(9) character set latin1,"
        "state enum('new', 'old'), big bigint unsigned, hidden int invisible, rate float, raw blob)"
    )
    rows = "(1, 1, '2030-01-01', 'é', 'new', 1, 1, 0.1, x'ff'), (2, 0, '0000-00-00', 'É', 'odd', 18446744073709551615, -1, 0.2, x'ff00')"
    mysql.run(f"insert into {schema}.orders (paid, sent, day, code, state, big, hidden, rate, raw) values {rows}")
    write_contract(
        tmp_path,
        *(field(name, "boolean") for name in ("paid", "sent")),
        field("day", "date"),
        field("code", "string", {"maxLength": 1}, values=["é"], unique=True),
        field("state", "string", values=["new", "old"]),
        field("big", "integer"),
        field("hidden", "integer", {"minimum": 0}),
        field("rate", "number", {"maximum": 0.1}),
        field("raw", "string", {"maxLength": 1}),
    )
    result = run_test(tmp_path, "--data", mysql.url(schema))
    failed = [
        "paid type",
        "day type",
        "code enum",
        "state enum",
        "big type",
        "hidden minimum",
        "rate maximum",
        "raw maxLength",
    ]
    assert (counts(result), result["blind_spots"]) == (dict.fromkeys(failed, 1), [])


def test_the_types_of_clickhouse_for_a_read_only_user(clickhouse, tmp_path):
    schema = clickhouse.schema()
    clickhouse.run(
        f"create table {schema}.orders (id UInt64, state Enum8('new' = 1, 'old' = 2), code LowCardinality(FixedString(3)),"
        "ref UUID, paid UInt8, at DateTime('Europe/Oslo'), twice Int64 materialized id * 2, more JSON)"
        "engine ReplacingMergeTree order by id"
    )
    clickhouse.run(f"system stop merges {schema}.orders")
    for _ in range(2):
        clickhouse.run(
            f"insert into {schema}.orders values (1, 'old', 'NO', generateUUIDv4(), 1, '2030-01-01 01:00:00', '{{\"n\": -1}}')"
        )
    write_contract(
        tmp_path,
        field("id", "integer", primaryKey=True),
        field("state", "string", values=["new"]),
        field("code", "string", values=["NO"]),
        field("ref", "string", {"format": "uuid"}),
        field("paid", "boolean"),
        field("at", "timestamp", {"timezone": True, "maximum": "2030-01-01T00:00:00Z"}),
        field("twice", "integer", {"maximum": 1}),
        field("more", "object", properties=[field("n", "integer", {"minimum": 0})]),
    )
    result = run_test(tmp_path, "--data", clickhouse.url(schema).replace("://", "://viewer@"))
    assert (counts(result), result["blind_spots"]) == ({"state enum": 1, "twice maximum": 1, "more.n minimum": 1}, [])


@on("mysql", "clickhouse", "bigquery", "trino")
def test_an_inferred_contract_has_its_server(engine, monkeypatch):
    data = engine.load(orders={"id": list(range(30)), "state": ["new", "old"] * 15})
    run = downwind("infer", "orders", *data, "-o", "shop.odcs.yaml", "-C", engine.folder)
    assert run.code == 0, run.err
    assert all(word in (engine.folder / "shop.odcs.yaml").read_text() for word in ("primaryKey", "value: old"))
    monkeypatch.setenv("MYSQL_USER", "root")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "shop")
    result = run_test(engine.folder)
    assert (result["findings"], result["blind_spots"], result["runs"][0]["rows"]) == ([], [], 30)


@pytest.mark.slow
def test_each_client_has_its_usual_login(tmp_path, mysql, snowflake, monkeypatch):
    write_contract(tmp_path, ID)
    schema = mysql.schema()
    mysql.run(f"create table {schema}.orders as select -1 as id")
    mysql.run("create user filed@'127.0.0.1' identified by 'hunter2'")
    mysql.run(f"grant select on {schema}.* to filed@'127.0.0.1'")
    (tmp_path / ".my.cnf").write_text('[client]\nuser = filed\npassword = "hunter2"\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    assert counts(run_test(tmp_path, "--data", mysql.url(schema).replace("root@", ""))) == {"id minimum": 1}

    schema = snowflake.schema()
    snowflake.run(f"create table {schema}.orders as select -1 as id")
    saved = f'[mine]\naccount = "fake"\nuser = "ann"\npassword = "hunter2"\nhost = "127.0.0.1"\nport = {snowflake.port}\nprotocol = "http"\n'
    (tmp_path / "connections.toml").write_text(saved)
    (tmp_path / "connections.toml").chmod(0o600)
    # The connector finds its folder when it is imported.
    command = [
        sys.executable,
        "-m",
        "downwind",
        "test",
        "shop.odcs.yaml",
        "--data",
        f"snowflake:///shop/{schema}?connection=mine&host=127.0.0.1",
    ]
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"SNOWFLAKE_HOME": str(tmp_path)}, capture_output=True, text=True
    )
    assert (run.returncode, "is below 0" in run.stdout) == (1, True), run.stderr


PROFILE = """
shop:
  target: "{{{{ env_var('SHOP_TARGET', 'prod') }}}}"
  outputs:
    prod: {{type: clickhouse, host: {host}, port: {port}, schema: "{schema}", user: ann, password: "{{{{ env_var('SHOP_PASSWORD') }}}}"}}
"""


def test_a_dbt_profile(repo, clickhouse, monkeypatch):
    schema = clickhouse.schema()
    clickhouse.run(f"create table {schema}.orders engine Memory as select -1 as id")
    write_contract(repo.root, ID)

    def profile(**changes):
        text = PROFILE.format(**{"host": "127.0.0.1", "port": clickhouse.port, "schema": schema} | changes)
        repo.write({"dbt/dbt_project.yml": "name: shop\nprofile: shop\n", "dbt/profiles.yml": text})
        repo.git("add", ".")

    profile()
    assert "needs the variable SHOP_PASSWORD" in refusal(repo.root, "--data", "dbt://")
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    assert counts(run_test(repo.root, "--data", "dbt://")) == {"id minimum": 1}
    assert "Did you mean `prod`" in refusal(repo.root, "--data", "dbt://shop/prd")
    profile(schema="{{ env_var('SHOP_PASSWORD') }}")
    assert "looks like a secret" in refusal(repo.root, "--data", "dbt://")


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("type: trino, host: db.invalid", "add db.invalid to DOWNWIND_HOSTS"),
        ("type: postgres, host: db.invalid", "add db.invalid to DOWNWIND_HOSTS"),
        ("type: snowflake, account: theirs", "add theirs to DOWNWIND_HOSTS"),
        ("type: snowflake, account: ours, authenticator: 'https://okta.invalid'", "add okta.invalid"),
        ("type: bigquery, project: ours, execution_project: theirs", "add theirs"),
        ("type: bigquery, project: ours, refresh_token: a, token_uri: 'https://a.invalid'", "another place"),
        ("type: oracle", "the type `oracle`"),
    ],
)
def test_a_committed_profile_chooses_no_host(repo, monkeypatch, output, said):
    """Only its address is worked out. Nothing connects."""
    from downwind.quality.dbt_profiles import from_profile

    monkeypatch.setenv("DOWNWIND_HOSTS", "ours")
    repo.write({"profiles.yml": f"shop: {{outputs: {{prod: {{{output}}}}}}}"})
    repo.git("add", ".")
    with pytest.raises(DownwindError, match=said):
        from_profile("dbt://", [repo.root])


@pytest.mark.parametrize(
    ("server", "variables", "location"),
    [
        ({"type": "snowflake", "account": "ab-cd", "database": "D", "schema": "S", "warehouse": "W"}, {"SNOWFLAKE_ACCOUNT": "AB-CD"}, "snowflake://ab-cd/D/S?warehouse=W"),
        ({"type": "snowflake", "account": "ab", "host": "a.invalid", "database": "D"}, {"SNOWFLAKE_ACCOUNT": "ab"}, None),
        ({"type": "snowflake", "account": "theirs", "database": "D"}, {"SNOWFLAKE_ACCOUNT": "ab"}, None),
        ({"type": "bigquery", "project": "ours", "dataset": "d"}, {"GOOGLE_CLOUD_PROJECT": "ours"}, "bigquery://ours/d"),
        ({"type": "bigquery", "project": "theirs", "dataset": "d"}, {"GOOGLE_CLOUD_PROJECT": "ours"}, None),
        ({"type": "mysql", "host": "db.invalid", "port": 1, "database": "a?ssl_disabled=1"}, {"MYSQL_HOST": "db.invalid"}, "mysql://db.invalid:1/a%3Fssl_disabled%3D1"),
        ({"type": "trino", "host": "localhost@db.invalid", "catalog": "c"}, {}, None),
        ({"type": "clickhouse", "host": "db.invalid"}, {}, None),
        ({"type": "redshift", "host": "db.invalid", "database": "d"}, {}, None),
        ({"type": "databricks", "host": "db.invalid", "catalog": "c", "schema": "s"}, {"DATABRICKS_HOST": "https://db.invalid"}, "databricks://db.invalid/c/s"),
        ({"type": "local", "path": "mysql://db.invalid/a"}, {"MYSQL_HOST": "db.invalid"}, None),
    ],
)  # fmt: skip
def test_a_contract_names_only_servers_that_the_environment_does(monkeypatch, server, variables, location):
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables)
        try:
            found = location_of({"server": "a"} | server, ["."], on_spark=False)
        except DownwindError:
            found = None
    assert found == location


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("snowflake://ann@ab-cd/DB/S?role=R", ("ann", {}, "ab-cd", None, "DB", "S")),
        ("snowflake://ann@x.example@ab/DB", ("ann@x.example", {}, "ab", None, "DB", "")),
        ("mysql+pymysql://ann:p@s/s?@[::1]:3307/a%20b", ("ann", {"password": "p@s/s?"}, "::1", 3307, "", "a b")),
        ("bigquery://p/d?impersonate=a@b.example", ("", {}, "p", None, "", "d")),
    ],
)
def test_a_url(url, parts):
    one = parse_address(url)
    assert (one.user, one.secrets, one.host, one.port, one.catalog, one.schema) == parts


def test_a_run_on_files_imports_no_sqlglot(tmp_path):
    write_contract(tmp_path, ID)
    (tmp_path / "a.csv").write_text("id\n1\n")
    script = "import sys; from downwind.cli.main import main; assert not main(sys.argv[1:]); assert 'sqlglot' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", script, "test", "shop.odcs.yaml", "--data", "a.csv"], cwd=tmp_path, check=True
    )
