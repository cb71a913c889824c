"""SQL that computes a metric for itself. DuckDB judges the numbers."""

import re
from datetime import date

import duckdb
import pytest

from metrics_shop import SHOP, duckdb_file, metrics, said, soon
from support import Repo, downwind

PAID = "from analytics.orders where status = 'paid'"
EXACT = {
    "plain": ("revenue", f"select sum(amount) as a {PAID}"),
    "raw": ("revenue", "select sum(cents) / 100.0 as a from raw.orders o where o.is_test = false and 'paid' = status"),
    "case": ("revenue", "select sum(case when status in ('paid') then amount else 0 end) as a from analytics.orders"),
    "filter": (
        "revenue",
        "select round(sum(amount) filter (where not status <> 'paid'), 2) as a from analytics.orders",
    ),
    "cte": ("revenue", f"with p as (select amount as v, channel {PAID}) select channel, sum(v) as a from p group by 1"),
    "period": ("revenue", f"select sum(amount) as a {PAID} and ordered_at between '2026-01-01' and '2026-02-01'"),
    "key": ("orders", "select count(distinct order_id) as a from analytics.orders"),
    "groups": ("buyers", "select count(*) as a from (select customer_id from analytics.orders group by 1) g"),
    "share": (
        "german_share",
        "select avg(case when country = 'DE' then 1 else 0 end) as a "
        "from analytics.orders left join analytics.customers using (customer_id)",
    ),
}
NEAR = {
    "no_filter": ("lacks the condition `status = 'paid'`", "select sum(amount) as a from analytics.orders"),
    "tests_too": (
        "lacks the condition `not is_test`",
        "select sum(cents / 100.0) as a from raw.orders where status = 'paid'",
    ),
    "wider": (
        "has `status in ('paid', 'refunded')` where the metric has `status = 'paid'`",
        "select sum(amount) as a from analytics.orders where status in ('paid', 'refunded')",
    ),
    "narrower": ("adds the condition `amount > 15`", f"select sum(amount) as a {PAID} and amount > 15"),
    "like": (
        "adds the condition `lower(channel) like 'w%'`",
        f"select sum(amount) as a {PAID} and lower(channel) like 'w%'",
    ),
    "month": (
        "adds the condition `amount >= 10`",
        f"select sum(amount) as a {PAID} and amount >= 10 and date_trunc('month', ordered_at) < date '2026-03-01' - interval '1 month'",
    ),
    "cents": ("is in other units (100 times the number)", f"select sum(amount) * 100 as a {PAID}"),
    "joined": (
        "also joins `raw.customers on customer_id where country = 'FR'`",
        "select sum(o.amount) as a from analytics.orders o join analytics.customers c on c.customer_id = o.customer_id "
        "where o.status = 'paid' and c.country = 'FR'",
    ),
    "two_steps": (
        "has `country <> 'DE'` where the metric has `country = 'DE'`",
        "with g as (select count(*) as n from analytics.orders join analytics.customers using (customer_id) where country <> 'DE'),"
        "t as (select count(*) as n from analytics.orders) select g.n * 1.0 / t.n as german_share from g, t",
    ),
}
OTHER = {
    "tax": f"select sum(tax) as a {PAID}",
    "largest": f"select max(amount) as a {PAID}",
    "refunds": "select sum(amount) as a from analytics.orders where status = 'refunded'",
    "unpaid": "select sum(amount) as a from analytics.orders where status <> 'paid'",
    "web_orders": "select count(*) filter (where channel = 'web') as a from analytics.orders",
    "items": "select count(*) as a from analytics.orders o join raw.items i on i.order_id = o.order_id",
    "same_name": "select sum(cents) / 100.0 as revenue from raw.items",
    "commission": f"select sum(amount * 0.07) as a {PAID}",
    "window": f"select sum(amount) over (partition by channel) as a {PAID}",
}


@pytest.fixture(scope="module")
def hunt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rivals")
    queries = {name: sql for name, (_, sql) in (EXACT | NEAR).items()} | OTHER
    repo = Repo(folder / "shop").commit(SHOP | {f"dashboards/{name}.sql": sql for name, sql in queries.items()})
    data = duckdb_file(folder)
    with duckdb.connect(data) as connection:
        connection.execute("create view analytics.customers as from main.customers")
    report = metrics(repo, "check", "--data", data)
    assert report["blind_spots"] == []
    found = {name: [one["message"] for one in report["findings"] if one["asset"] == f"shop:{name}"] for name in queries}
    return found, data


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_copy(hunt, name):
    assert hunt[0][name] == [f"`{name}.a` is an exact copy of the metric `{EXACT[name][0]}`"]


@pytest.mark.parametrize("name", NEAR)
def test_a_near_copy_has_its_clause_and_both_numbers(hunt, name):
    (message,) = hunt[0][name]
    clause, theirs, ours = re.search(r": it (.*)\. It gives (.*), and the metric gives (.*)", message).groups()
    with duckdb.connect(hunt[1], read_only=True) as connection:
        assert float(theirs) == pytest.approx(float(connection.sql(NEAR[name][1]).fetchall()[0][0]))
    assert (clause, ours) == (NEAR[name][0], "0.25" if name == "two_steps" else "110")


@pytest.mark.parametrize("name", OTHER)
def test_another_quantity_is_no_rival(hunt, name):
    assert hunt[0][name] == []


def test_rivals_are_found_in_code_views_and_another_layer(repo):
    files = {
        "app/report.py": f'import psycopg\ndef revenue(cursor):\n    cursor.execute("select sum(amount) {PAID}")\n',
        "db/migrations/V2__a.sql": "create view v as select count(*) as n from raw.customers;",
        "db/migrations/V3__b.sql": "create or replace view v as select max(id) as n from raw.customers;",
        "db/migrations/V4__c.sql": "create view w as select count(*) as n from raw.customers;",
        "cube/orders.yml": "cubes: [{name: sales, sql_table: analytics.orders, measures: [{name: total, sql: amount, type: sum}]}]",
    }
    report = metrics(repo.commit(SHOP | files), "check")
    places = [one["at"]["path"] for one in report["findings"] if one["rule"] == "metric-rival"]
    assert places == ["app/report.py", "cube/orders.yml", "db/migrations/V4__c.sql"]


def test_a_copy_is_reported_once_and_not_for_what_stands_beside_it(repo):
    files = {
        "models/totals.sql": "select sum(amount) as gross, sum(amount) filter (where status = 'paid') as net from {{ ref('orders') }}",
        "models/passed_on.sql": "select cast(net as float) as a, coalesce(net, 0) as b from {{ ref('totals') }}",
    }
    assert said(metrics(repo.commit(SHOP | files), "check")) == [
        "`totals.net` is an exact copy of the metric `revenue`"
    ]


def test_a_metric_over_subtotals_is_copied_by_one_total(repo):
    files = {
        "models/daily.sql": "select order_id, count(*) filter (where cents > 0) as n from {{ source('raw', 'items') }} group by 1",
        "models/daily.yml": """
            models:
              - name: daily
                semantic_model: true
                metrics: [{name: sold, description: Items that cost something., agg: sum, expr: n}]
        """,
        "d.sql": "select count(*) as a from raw.items where 0 < cents",
    }
    assert said(metrics(repo.commit(SHOP | files), "check")) == ["`d.a` is an exact copy of the metric `sold`"]


def test_rivals_in_looker_superset_and_a_query_log(repo):
    files = {
        "looker/sales.view.lkml": """
            view: sales {
              sql_table_name: analytics.orders ;;
              dimension: status { sql: ${TABLE}.status ;; }
              dimension: amount { type: number }
              measure: paid { type: sum sql: ${amount} ;; filters: [status: "paid"] }
              measure: people { type: count_distinct sql: ${TABLE}.customer_id ;; filters: { field: amount value: ">0" } }
              measure: largest { type: max sql: ${amount} ;; }
            }
        """,
        "superset/datasets/db/orders.yaml": """
            table_name: orders
            schema: analytics
            uuid: d1
            database_uuid: b1
            metrics: [{metric_name: gross, expression: SUM(amount)}]
            columns: [{column_name: status}, {column_name: is_paid, expression: "status = 'paid'"}]
        """,
        "superset/charts/takings.yaml": """
            slice_name: Takings
            uuid: c1
            dataset_uuid: d1
            params:
              metrics: [gross, {expressionType: SIMPLE, aggregate: SUM, column: {column_name: amount}, label: takings}]
              granularity_sqla: ordered_at
              adhoc_filters:
                - {expressionType: SQL, clause: WHERE, sqlExpression: is_paid}
                - {expressionType: SIMPLE, clause: WHERE, subject: channel, operator: IN, comparator: [web, "it's"]}
        """,
    }
    repo.commit(SHOP | files)
    log = repo.root.with_name("log.csv")
    log.write_text(f'query_text,user_name,start_time\n"select sum(amount) {PAID}",ada,{date.today()} 00:00:00\n')
    run = repo.run("ingest", log)
    assert run.code == 0, run.err
    assert sorted(said(metrics(repo, "check"))) == [
        "`ada` may be a copy of the metric `revenue`: it has `status = ?` where the metric has `status = 'paid'`",
        "`orders.gross` is a near copy of the metric `revenue`: it lacks the condition `status = 'paid'`",
        "`sales.paid` is an exact copy of the metric `revenue`",
        "`takings (chart).takings` is a near copy of the metric `revenue`: it adds the condition `channel in ('it''s', 'web')`",
    ]


def test_a_rival_can_block_and_be_waived(repo):
    repo.commit(SHOP | {"d.sql": EXACT["plain"][1]})
    repo.edit("downwind.toml", "[[systems]]", 'levels = { metric-rival = "error" }\n[[systems]]')
    assert repo.run("metrics", "check").code == 1
    run = repo.run("waive", "metric-rival", "d.a", "--reason", "moving", "--by", "@shop/data", "--expires", soon())
    assert run.code == 0, run.err
    assert repo.run("metrics", "check").code == 0


def test_the_demos_churn(tmp_path):
    assert downwind("demo", tmp_path / "shop").code == 0
    run = downwind("metrics", "check", "--data", "data", "-C", tmp_path / "shop", "--format", "json")
    assert run.code == 0
    assert said(run.json)[0] == (
        "`retention.churn` is a near copy of the metric `churn`: it lacks the condition `reinstated_at is null`. "
        "It gives 0.11, and the metric gives 0.07"
    )
