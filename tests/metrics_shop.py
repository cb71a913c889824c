"""A small dbt project with a semantic layer, and data for it."""

import textwrap
from datetime import date, timedelta

MODELS = """
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_at}
    entities:
      - {name: order, type: primary, expr: order_id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
      - {name: channel, type: categorical}
    measures:
      - {name: dollars, agg: sum, expr: amount}
      - {name: order_count, agg: sum, expr: 1}
      - {name: buyers, agg: count_distinct, expr: customer_id}
  - name: customers
    model: ref('customers')
    defaults: {agg_time_dimension: joined_at}
    entities:
      - {name: customer, type: primary, expr: customer_id}
    dimensions:
      - {name: country, type: categorical}
      - {name: joined_at, type: time, type_params: {time_granularity: day}}
    measures:
      - {name: customer_count, agg: count, expr: customer_id}
"""
METRICS = """
metrics:
  - name: revenue
    description: Paid orders.
    type: simple
    type_params: {measure: dollars}
    filter: "{{ Dimension('order__status') }} = 'paid'"
    config: {meta: {tier: 1}}
  - name: orders
    description: All orders.
    type: simple
    type_params: {measure: order_count}
  - name: buyers
    description: Customers who ordered.
    type: simple
    type_params: {measure: buyers}
  - name: customers
    description: All customers.
    type: simple
    type_params: {measure: customer_count}
  - name: german_share
    description: The share of orders from Germany.
    type: ratio
    type_params:
      numerator: {name: orders, alias: german, filter: "{{ Dimension('customer__country') }} = 'DE'"}
      denominator: orders
  - name: growth
    description: Revenue over that of the month before.
    type: derived
    type_params:
      expr: revenue - before
      metrics: [revenue, {name: revenue, alias: before, offset_window: 1 month}]
  - name: running_orders
    description: Orders so far.
    type: cumulative
    type_params: {measure: order_count}
  - name: first_week
    description: New customers who order within a week.
    type: conversion
    type_params:
      conversion_type_params: {entity: customer, base_measure: customer_count, conversion_measure: order_count, window: 7 days}
"""
SHOP = {
    "CODEOWNERS": "* @shop/data\n",
    "db/migrations/V1__raw.sql": """
        create table raw.orders (
            id bigint, customer_id bigint, cents bigint, tax bigint, status text, channel text,
            is_test boolean, created_at timestamp
        );
        create table raw.customers (id bigint, country text, joined_at timestamp);
        create table raw.items (id bigint, order_id bigint, cents bigint);
    """,
    "dbt_project.yml": "name: shop\n",
    "models/sources.yml": "sources: [{name: raw, tables: [{name: orders}, {name: customers}, {name: items}]}]\n",
    "models/orders.sql": """
        select
            id as order_id,
            customer_id,
            cents / 100.0 as amount,
            tax,
            status,
            channel,
            created_at as ordered_at
        from {{ source('raw', 'orders') }}
        where not is_test
    """,
    "models/customers.sql": "select id as customer_id, country, joined_at from {{ source('raw', 'customers') }}\n",
    "models/semantic.yml": MODELS,
    "models/metrics.yml": METRICS,
    "models/exposures.yml": """
        exposures:
          - {name: board, type: dashboard, owner: {name: "@shop/finance"}, depends_on: ["metric('revenue')"]}
    """,
}
ODD = "o'; drop table orders; -- {{ 1 }} \\ \"%s"
TABLES = textwrap.dedent("""
    create schema raw;
    create table raw.customers (id bigint, country text, joined_at timestamp);
    insert into raw.customers values (1, 'DE', '2026-01-01'), (2, 'FR', '2026-01-01'), (3, 'FR', '2026-01-02');
    create table raw.orders (
        id bigint, customer_id bigint, cents bigint, tax bigint, status text, channel text,
        is_test boolean, created_at timestamp
    );
    insert into raw.orders values
        (1, 1, 1000, 1, 'paid', 'web', false, '2026-01-05'),
        (2, 2, 2000, 1, 'paid', 'app', false, '2026-01-20'),
        (3, 2, 4000, 1, 'refunded', 'web', false, '2026-02-03'),
        (4, 2, 8000, 1, 'paid', 'ODD', false, '2026-02-10'),
        (5, 3, 16000, 1, 'paid', 'web', true, '2026-02-11');
    create view customers as select id as customer_id, country, joined_at from raw.customers;
    create schema analytics;
    create view analytics.orders as
    select id as order_id, customer_id, cents / 100.0 as amount, tax, status, channel, created_at as ordered_at
    from raw.orders where not is_test;
""").replace("ODD", ODD.replace("'", "''"))
SHOP["downwind.toml"] = '[[systems]]\nname = "shop"\npaths = ["dbt_project.yml"]\ndefault_schema = "analytics"\n'


def duckdb_file(folder):
    import duckdb

    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.execute(TABLES)
    return folder / "shop.duckdb"


def metrics(repo, *args):
    """`downwind metrics ... --format json`, which must be able to run."""
    run = repo.run("metrics", *args, "--format", "json")
    assert run.code != 2, run.err
    return run.json


def soon():
    return date.today() + timedelta(days=7)


def said(report, rule=None):
    return [one["message"] for one in report["findings"] if rule in (None, one["rule"])]
