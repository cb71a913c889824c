"""`metrics list` and `metrics query`, on DuckDB and PostgreSQL."""

import downwind
import pytest
import sqlglot
from downwind.metrics.filters import read_filters
from hypothesis import given
from hypothesis import strategies as st

from metrics_shop import ODD, SHOP, TABLES, duckdb_file, metrics, said
from support import Repo


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("metrics") / "shop").commit(SHOP)


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def data(request, tmp_path_factory):
    if request.param == "duckdb":
        return duckdb_file(tmp_path_factory.mktemp("data"))
    url = request.getfixturevalue("postgres_server").database()
    with pytest.importorskip("psycopg").connect(url) as connection:
        connection.execute(TABLES)
    return url


@pytest.mark.parametrize(
    ("args", "rows"),
    [
        ("revenue,orders", [[110, 4]]),
        ("revenue --by country", [["DE", 10], ["FR", 100]]),
        ("orders --grain month", [["2026-01-01", 2], ["2026-02-01", 2]]),
        ("orders --by ordered_at --grain year --where status!=paid", [["2026-01-01", 1]]),
        ("orders --where metric_time>=2026-02-01 --by channel --limit 1", [[ODD, 1]]),
        ("german_share", [[0.25]]),
        ("growth --grain month", [["2026-01-01", None], ["2026-02-01", 50]]),
        ("running_orders --grain month", [["2026-01-01", 1], ["2026-02-01", 2]]),
        ("first_week", [[pytest.approx(1 / 3)]]),
    ],
)
def test_each_type_of_metric(shop, data, args, rows):
    found = metrics(shop, "query", *args.split(), "--data", data)["rows"]
    assert [[cell[:10] if str(cell).startswith("2026") else cell for cell in row] for row in found] == rows


def test_a_value_is_only_a_value(shop, data):
    quoted = ODD.replace("'", "''")
    for where in (f"channel={ODD}", f"channel = '{quoted}'", f"channel in ('{quoted}', x)"):
        assert metrics(shop, "query", "revenue", "--where", where, "--data", data)["rows"] == [[80]]
    for value in ("x' or '1'='1", "dw__value_0", "dw__table.t0", "\\"):
        assert metrics(shop, "query", "revenue", "--where", f"channel={value}", "--data", data)["rows"] == [[None]]
    table = downwind.query_metrics(
        "revenue", by="status", where={"channel": [ODD, "web"]}, data=data, directory=shop.root
    )
    assert (table.columns, table.rows) == (["order__status", "revenue"], [("paid", 90)])


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks", "redshift", "trino"])
def test_a_value_is_only_a_value_in_sql_for_other_engines(shop, dialect):
    sql = downwind.query_metrics("orders", where=[("channel", "=", ODD)], dialect=dialect, directory=shop.root).sql
    (tree,) = sqlglot.parse(sql, dialect)
    assert [one.this for one in tree.find_all(sqlglot.exp.Literal) if one.is_string] == [ODD]


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]) | st.sampled_from("'\" ;,()")))
def test_any_quoted_text_is_read_back(text):
    quoted = "'" + text.replace("'", "''") + "'"
    assert [one.values for one in read_filters(f"a = {quoted} and b in ({quoted}, {quoted})")] == [
        (text,),
        (text, text),
    ]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("a=Trinidad and Tobago", [("a", "=", ("Trinidad and Tobago",))]),
        ("a = New York and b is not null", [("a", "=", ("New York",)), ("b", "is not null", ())]),
        ("a NOT IN (x y, 'z,')", [("a", "not in", ("x y", "z,"))]),
        ("a between 1 and 2", [("a", ">=", ("1",)), ("a", "<=", ("2",))]),
    ],
)
def test_filters(text, read):
    assert [(one.dimension, one.operator, one.values) for one in read_filters(text)] == read


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["revenu"], "There is no metric `revenu`. Did you mean `revenue`?"),
        (["revenue", "--by", "contry"], "Did you mean `country`?"),
        (["revenue", "--by", "tax"], "`tax`, which is not a dimension"),
        (["customers", "--by", "channel"], "`channel`, which cannot be reached from `customers`: it is in `orders`"),
        (["revenue", "--where", "1=1"], "`1`, which is not a dimension"),
        (["revenue", "--where", "lower(channel) = 'a'"], "is not understood"),
        (["revenue", "--where", "channel = 'a' or status = 'b'"], "has an `or`"),
        (["revenue", "--grain", "mnth"], "Did you mean `month`"),
        (["revenue", "--grain", "hour"], "is kept by day"),
        (["growth"], "needs a grain"),
        (["revenue", "--dialect", "mysql"], "writes no SQL for mysql"),
    ],
)
def test_only_declared_names_are_taken(shop, args, message):
    run = shop.run("metrics", "query", *args, "--sql")
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_every_listed_dimension_can_be_used(shop):
    listed = {one["name"]: one for one in metrics(shop, "list")["metrics"]}
    for name in ("revenue", "german_share", "customers"):
        names = [one["name"] for one in listed[name]["dimensions"]]
        assert "customer__country" in names
        sql = metrics(shop, "query", name, "--by", ",".join(names), "--sql")["sql"]
        assert all(one in sql for one in names)


def test_a_cycle_stops_only_its_own_metrics(repo):
    cycle = """
        metrics:
          - {name: a, type: derived, type_params: {expr: b, metrics: [b]}}
          - {name: b, type: derived, type_params: {expr: a, metrics: [a]}}
    """
    repo.commit(SHOP | {"models/cycle.yml": cycle})
    assert (
        "`a` is made from itself: `a` -> `b` -> `a`. See models/cycle.yml:2."
        in repo.run("metrics", "query", "a", "--sql").err
    )
    assert repo.run("metrics", "query", "orders", "--sql").code == 0
    assert len(said(metrics(repo, "check"), "metric-broken")) == 2


def test_a_folder_of_files_is_data(shop, tmp_path):
    (tmp_path / "orders.csv").write_text("order_id,amount,status,ordered_at\n1,2.5,paid,2026-01-01\n")
    assert shop.run("metrics", "query", "revenue", "--grain", "day", "--data", tmp_path).out.split() == [
        "metric_time__day", "revenue", "2026-01-01", "2.5"
    ]  # fmt: skip
    assert "there is no table `customers`" in shop.run("metrics", "query", "customers", "--data", tmp_path).err


@pytest.mark.parametrize(
    ("test", "failure"),
    [
        ("given: {orders: [{amount: 2, status: paid}, {amount: 5}]}, expect: 2", None),
        ("given: {orders: []}, expect: null", None),
        (
            "given: {raw.orders: [{cents: 250, status: paid, is_test: false}, {cents: 1, status: paid, is_test: true}]}, expect: 2.5",
            None,
        ),
        ("given: {orders: [{amount: 2.004, status: paid}]}, expect: 2, within: 0.01", None),
        (
            "given: {orders: [{amount: 2, status: paid, customer_id: 1, ordered_at: 2026-01-09}], customers: [{customer_id: 1, country: DE}]},"
            "by: country, grain: month, expect: [{country: DE, metric_time: 2026-01-01, revenue: 2}]",
            None,
        ),
        ("given: {orders: [{amount: 2, status: paid}]}, expect: 3", "expects 3, and gets 2"),
        ("given: {orders: [{amount: 2, status: paid}]}, by: status, expect: []", "gets 1 more row, such as paid, 2"),
        (
            "given: {orders: [{amont: 2}]}, expect: 2",
            "cannot run: `orders` has no column `amont`. Did you mean `amount`?",
        ),
        ("given: {ordrs: []}, expect: 2", "cannot run: `ordrs` is not a table that the metric is made from"),
        ("given: {orders: []}, expects: 2", "has the key `expects`"),
    ],
)
def test_a_metrics_own_tests(repo, test, failure):
    repo.commit(SHOP).edit("models/metrics.yml", "tier: 1", f"tests: [{{name: t, {test}}}]")
    report = metrics(repo, "check")
    assert report["ok"] == (failure is None), said(report)
    assert [one.startswith(f"the test `t` of `revenue` {failure}") for one in said(report)] == [True] * bool(failure), (
        said(report)
    )


def test_files_are_read_as_a_data_test_reads_them(shop, tmp_path):
    (folder := tmp_path / "seeds" / "shop").mkdir(parents=True)
    rows = "Orders\n\nOrder_ID;amount;status;ordered_at\n1;2,5;paid;2026-01-01 10:00\n2;4;paid;2026-02-01 10:00\n"
    (folder / "orders.csv").write_text(rows + "Total;6,5;;\n", encoding="utf-16")
    run = shop.run("metrics", "query", "revenue,orders", "--data", folder.parent, "--format", "json")
    assert (run.json["rows"], "a footer of 1 row" in run.err) == ([[6.5, 2]], True)
    (folder / "orders.csv").write_text(rows + "3;1\n4;1;paid;2026-02-01 10:00\n")
    assert "fewer cells than the header" in shop.run("metrics", "query", "orders", "--data", folder).err
