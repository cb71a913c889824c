"""Each layout of definitions becomes assets that reach the producer's columns."""

import subprocess
import sys

import pytest

from metrics_shop import SHOP, duckdb_file, metrics, said

BARE = {
    name: text
    for name, text in SHOP.items()
    if name not in ("models/semantic.yml", "models/metrics.yml", "models/exposures.yml")
}
LATEST = """
    models:
      - name: orders
        semantic_model: {enabled: true}
        agg_time_dimension: ordered_at
        columns:
          - {name: order_id, entity: {type: primary, name: order}}
          - {name: ordered_at, granularity: day, dimension: time}
          - {name: status, dimension: {type: categorical, name: state}}
        derived_semantics:
          dimensions: [{name: is_large, type: categorical, expr: amount > 15}]
        metrics:
          - {name: amount, agg: sum, hidden: true}
          - {name: revenue, type: simple, agg: sum, expr: amount, filter: "{{ Dimension('order__state') }} = 'paid'"}
          - {name: so_far, type: cumulative, input_metric: revenue}
    metrics:
      - {name: kept, type: ratio, numerator: revenue, denominator: amount}
"""
OLDEST = """
    metrics:
      - name: revenue
        model: ref('orders')
        calculation_method: sum
        expression: amount
        timestamp: ordered_at
        dimensions: [channel]
        filters: [{field: status, operator: "=", value: "'paid'"}]
      - {name: doubled, calculation_method: derived, expression: "{{ metric('revenue') }} * 2", timestamp: ordered_at}
"""
ALONE = """
    ---
    semantic_model:
      name: orders
      node_relation: {schema_name: raw, alias: orders}
      defaults: {agg_time_dimension: created_at}
      entities: [{name: order, type: primary, expr: id}]
      dimensions:
        - {name: created_at, type: time, type_params: {time_granularity: day}}
        - {name: live, type: categorical, expr: status = 'paid' and not is_test}
      measures: [{name: dollars, agg: sum, expr: cents / 100.0}]
    ---
    metric:
      name: revenue
      type: simple
      type_params:
        measure: {name: dollars, filter: "{{ Dimension('order__live') }}"}
"""
CUBES = """
    cubes:
      - name: base
        sql_table: raw.orders
        joins:
          - {name: customers, relationship: many_to_one, sql: "{CUBE}.customer_id = {customers.id}"}
        dimensions:
          - {name: id, sql: id, type: number, primary_key: true}
          - {name: status, sql: "{CUBE}.status", type: string}
        measures:
          - {name: count, type: count}
      - name: orders
        extends: base
        measures:
          - name: revenue
            sql: cents / 100.0
            type: sum
            filters: [{sql: "{status} = 'paid'"}, {sql: "not {CUBE}.is_test"}]
          - {name: german, type: count, filters: [{sql: "{customers.country} = 'DE'"}]}
          - name: german_share
            type: number
            sql: 1.0 * {german} / nullif({CUBE.count}, 0)
            meta:
              tests:
                - given:
                    raw.orders: [{customer_id: 1}, {customer_id: 2}]
                    raw.customers: [{id: 1, country: DE}]
                  expect: 0.5
          - {name: tax_rate, type: number, sql: "sum(tax) / sum({CUBE}.cents)"}
      - name: customers
        sql: |
          select * from raw.customers
          where {FILTER_PARAMS.customers.country.filter('country')}
        dimensions:
          - {name: id, sql: id, type: number, primary_key: true}
          - {name: country, sql: country, type: string}
    views:
      - name: sales
        cubes:
          - {join_path: orders, includes: [revenue, status]}
          - {join_path: orders.customers, includes: "*", excludes: [id]}
"""
RAW = {"db/migrations/V1__raw.sql": SHOP["db/migrations/V1__raw.sql"]}


def sources(repo, name):
    run = repo.run("trace", name, "--format", "json")
    assert run.code == 0, run.err
    found = (one for one in run.json["assets"] if one["name"].startswith("raw."))
    return {f"{one['name'][4:]}.{field}" for one in found for field in one["fields"]}


def reached(repo, name):
    return {one["name"] for one in repo.run("impact", name, "--format", "json").json["assets"] if one["how"] != "build"}


@pytest.mark.parametrize(
    "files",
    [SHOP, BARE | {"models/m.yml": LATEST}, BARE | {"models/m.yml": OLDEST}, RAW | {"semantic/m.yaml": ALONE}],
    ids=["measures", "latest", "oldest", "alone"],
)
def test_each_layout_gives_the_same_lineage_and_number(repo, tmp_path, files):
    repo.commit(files)
    assert repo.scan()["blind_spots"] == []
    assert sources(repo, "revenue.value") == {"orders.cents", "orders.status", "orders.is_test", "orders.created_at"}
    assert metrics(repo, "query", "revenue", "--data", duckdb_file(tmp_path))["rows"] == [[110]]


def test_the_latest_layout_builds_on_metrics(repo, tmp_path):
    repo.commit(BARE | {"models/m.yml": LATEST})
    assert [one["name"] for one in metrics(repo, "list")["metrics"]] == ["kept", "revenue", "so_far"]
    data = duckdb_file(tmp_path)
    assert metrics(repo, "query", "kept", "--where", "is_large = true", "--data", data)["rows"] == [[100 / 140]]
    assert metrics(repo, "query", "so_far", "--grain", "day", "--data", data)["rows"][-1] == ["2026-02-10", 110]


def test_a_field_reaches_only_the_metrics_that_use_it(repo):
    repo.commit(SHOP)
    assert reached(repo, "raw.orders.cents") == {
        "orders",
        "semantic.orders",
        "metric.revenue",
        "metric.growth",
        "board",
    }
    assert reached(repo, "raw.customers.country") == {"customers", "semantic.customers", "metric.german_share"}
    assert "metric.first_week" in reached(repo, "raw.customers.joined_at")


def test_owners_and_switches_come_from_groups_and_the_project_file(repo):
    project = "name: shop\nmetrics: {shop: {+group: money, buyers: {+enabled: false}}}\n"
    repo.commit(
        SHOP | {"dbt_project.yml": project, "models/g.yml": "groups: [{name: money, owner: {email: a@example.com}}]"}
    )
    owners = {one["name"]: one["owners"] for one in metrics(repo, "list")["metrics"]}
    assert owners["revenue"] == ["a@example.com"]
    assert "buyers" not in owners


def test_a_var_in_an_expression_is_rendered_and_not_cached_past_a_change(repo):
    repo.commit(SHOP | {"dbt_project.yml": "name: shop\nvars: {money: amount}\n"})
    repo.edit("models/semantic.yml", "expr: amount", "expr: \"{{ var('money') }}\"")
    assert "orders.cents" in sources(repo, "revenue.value")
    repo.edit("dbt_project.yml", "amount", "tax")
    assert {"orders.cents", "orders.tax"} & sources(repo, "revenue.value") == {"orders.tax"}


def test_cubes(repo):
    repo.commit(RAW | {"cube/model.yml": CUBES})
    assert repo.scan()["blind_spots"] == []
    assert {"orders.cents", "orders.status", "orders.is_test"} <= sources(repo, "metric.orders.revenue")
    assert "orders.tax" not in sources(repo, "metric.orders.revenue")
    assert {"metric.orders.german_share", "view.sales"} <= reached(repo, "raw.customers.country")
    assert "metric.orders.revenue" not in reached(repo, "raw.customers.country")
    assert reached(repo, "raw.orders.tax") == {"semantic.orders", "metric.orders.tax_rate"}
    report = metrics(repo, "check")
    assert {one["rule"] for one in report["findings"]} == {"metric-undocumented"}
    repo.edit("cube/model.yml", "= 'DE'", "<> 'FR'").edit("cube/model.yml", "country: DE", "country: FR")
    assert said(metrics(repo, "check"), "metric-test-failed") == [
        "the test `1` of `orders.german_share` expects 0.5, and gets 0"
    ]
    assert said(repo.check(), "metric-changed") == [
        "the metric `orders.german` is computed differently: it has `country <> 'FR'` where it had `country = 'DE'`"
    ]
    assert "FROM raw.orders" in repo.run("metrics", "query", "revenue", "--sql").out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{name: country,", "{name: land,", "`orders.german` uses `country`, which `customers` lacks"),
        ("[revenue, status]", "[revenu, status]", "`sales` includes `orders.revenu`, which does not exist"),
        ("extends: base", "extends: bass", "`orders` extends `bass`, which is not a cube"),
        ('sql: "{CUBE}.status"', 'sql: "{status}"', "`base` has `base.status`, which is made from itself"),
    ],
)
def test_a_broken_cube(repo, old, new, message):
    repo.commit(RAW | {"cube/model.yml": CUBES}).edit("cube/model.yml", old, new)
    assert message in said(repo.check(), "metric-broken")


def test_every_way_in_which_cube_names_a_member(repo):
    cubes = """
        cubes:
          - name: items
            sql_table: raw.items
            joins: [{name: orders, relationship: belongsTo, sql: "${TABLE}.order_id = ${orders}.id"}]
            measures: [{name: total, type: sum, sql: cents}]
          - name: orders
            sql_table: raw.orders
            hierarchies: [{name: calendar, levels: [year]}]
            dimensions:
              - {name: end, type: time, sql: created_at}
              - {name: year, type: time, sql: "{end.year}"}
              - {name: month, type: time, sql: "{items.orders.end.month}"}
              - {name: worth, type: number, sub_query: true, sql: "{items.total}"}
            measures: [{name: usual, type: avg, sql: "{worth}"}]
        views: [{name: v, cubes: [{join_path: orders, includes: [calendar, {name: usual, alias: mean}]}]}]
    """
    report = metrics(repo.commit(RAW | {"cube/model.yml": cubes}), "check")
    assert ({one["rule"] for one in report["findings"]}, report["blind_spots"]) == ({"metric-undocumented"}, [])
    assert {"metric.orders.usual", "view.v"} <= reached(repo, "raw.items.cents")
    assert sources(repo, "semantic.orders.month") >= {"orders.created_at"}


def test_a_column_under_a_join_of_cube_is_read(repo):
    repo.commit(RAW | {"cube/model.yml": CUBES})
    repo.write({"db/migrations/V2__x.sql": "alter table raw.orders rename customer_id to buyer_id;"})
    assert repo.verdict()[0].startswith("error field-removed raw.orders.customer_id")


def test_jinja_in_a_cube_keeps_its_lines(repo):
    cube = """
        {% set columns = ['cents', 'tax'] %}
        cubes:
          - name: orders
            sql_table: raw.orders
            measures:
              {% for column in columns %}
              - name: total_{{ column }}
                type: sum
                sql: {{ column }}
              {% endfor %}
    """
    assert repo.commit(RAW | {"cube/orders.yml": cube}).scan()["blind_spots"] == []
    repo.write({"db/migrations/V2__x.sql": "alter table raw.orders drop tax;"})
    (finding,) = repo.check()["findings"]
    assert finding["readers"][0]["at"]["line"] == 9
    assert "metric.orders.total_tax" in [one["name"] for one in finding["downstream"]]


def test_a_conversion_is_filtered_by_its_base_alone(repo, tmp_path):
    only = """    filter: "{{ Dimension('customer__country') }} = 'DE'"\n"""
    repo.commit(SHOP).edit("models/metrics.yml", "    type: conversion\n", f"    type: conversion\n{only}")
    assert metrics(repo, "query", "first_week", "--data", duckdb_file(tmp_path))["rows"] == [[1]]


def test_other_yaml_is_left_alone(repo):
    files = {
        "otel.yaml": "metrics:\n  - name: requests\n    type: counter\n",
        "chart/values.yaml": "metrics: {{ .Values.x }}\nnumerator: [",
        "api.yml": "models:\n  - name: a\n    numerator: 3\n",
    }
    scan = repo.commit(files).scan()
    assert (scan["assets"], scan["blind_spots"]) == ([], [])


def test_what_cannot_be_read_is_a_blind_spot_and_breaks_nothing(repo):
    repo.commit(SHOP | {"cube/a.yml": "cubes:\n{% for a in b %}\n  - name: x\n{% endfor %}\n"})
    repo.edit("models/semantic.yml", "entities:", "entities: [")
    report = repo.check()
    assert report["findings"] == []
    assert {spot["at"]["path"] for spot in report["blind_spots"]} == {
        "models/semantic.yml",
        "models/metrics.yml",
        "cube/a.yml",
    }


def test_only_a_query_needs_metricflow(repo):
    repo.commit(SHOP).edit("models/semantic.yml", "expr: amount", "expr: tax")
    code = (
        "import sys; sys.modules['metricflow'] = None; from downwind.cli.main import main;"
        "print([main(c.split()) for c in ('scan', 'check', 'metrics list', 'metrics check', 'metrics query orders --sql')])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=repo.root, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[0, 1, 0, 0, 2]"
    assert "pip install 'downwind[metrics]'" in done.stderr
