"""What `check` says about metrics."""

import shutil

import pytest

from metrics_shop import METRICS, SHOP, said, soon

SEMANTIC, DEFINED, ORDERS = "models/semantic.yml", "models/metrics.yml", "models/orders.sql"


@pytest.fixture
def shop(repo):
    return repo.commit(SHOP)


def levels(report, rule="metric-changed"):
    return {one["asset"].rpartition(".")[2]: one["level"] for one in report["findings"] if one["rule"] == rule}


def test_a_removed_column_names_only_the_metrics_that_it_breaks(shop):
    (finding,) = shop.edit(ORDERS, "as amount", "as dollars").check()["findings"]
    assert (finding["rule"], finding["readers"][0]["at"]["path"]) == ("field-removed", SEMANTIC)
    assert [one["name"] for one in finding["downstream"]] == ["board", "metric.growth", "metric.revenue"]


@pytest.mark.parametrize(
    ("file", "old", "new", "how"),
    [
        (DEFINED, "= 'paid'", "<> 'void'", "it has `status <> 'void'` where it had `status = 'paid'`"),
        (
            DEFINED,
            "    filter: \"{{ Dimension('order__status') }} = 'paid'\"\n",
            "",
            "it drops the condition `status = 'paid'`",
        ),
        (SEMANTIC, "expr: amount", "expr: amount + tax", "+"),
        (
            SEMANTIC,
            "agg: sum, expr: amount",
            "agg: max, expr: amount",
            "it has `max(amount where status = 'paid')` where it had `sum(",
        ),
        (
            SEMANTIC,
            "{name: status, type: categorical}",
            "{name: status, type: categorical, expr: channel}",
            "`channel = 'paid'`",
        ),
        (ORDERS, "cents / 100.0", "(cents - tax) / 100.0", "because `orders.amount` keeps its name but is computed"),
        (ORDERS, "where not is_test", "", "because `orders` has other rows"),
    ],
)
def test_a_tier_1_metric_that_moves_blocks(shop, file, old, new, how):
    report = shop.edit(file, old, new).check()
    assert not report["ok"]
    assert levels(report) == {"revenue": "error"}
    finding = report["findings"][0]
    assert how in finding["message"]
    assert ("board", ["@shop/finance"]) in [(one["name"], one["owners"]) for one in finding["downstream"]]


def test_the_old_and_new_logic_are_shown_at_the_edited_line(shop):
    out = shop.edit(DEFINED, "= 'paid'", "in ('paid', 'sent')").run("check").out
    assert "models/metrics.yml:6\n" in out
    assert "- sum(amount where status = 'paid')\n    + sum(amount where status in ('paid', 'sent'))" in out


def test_a_new_version_or_a_waiver_lets_it_through(shop):
    shop.edit(DEFINED, "= 'paid'", "= 'sent'").edit(DEFINED, "tier: 1", "tier: 1, version: 1")
    assert levels(shop.check()) == {"revenue": "error"}
    assert levels(shop.edit(DEFINED, "version: 1", "version: 2").check()) == {"revenue": "note"}
    assert levels(shop.edit(DEFINED, "tier: 1, version: 2", "tier: 3").check()) == {"revenue": "error"}
    run = shop.run(
        "waive", "metric-changed", "metric.revenue", "--reason", "agreed", "--by", "@shop/finance", "--expires", soon()
    )
    assert run.code == 0, run.err
    assert levels(shop.check()) == {"revenue": "warning"}


@pytest.mark.parametrize(
    ("old", "new", "metric"),
    [
        ("'DE'", "'FR'", "german_share"),
        ("1 month", "1 year", "growth"),
        ("revenue - before", "before - revenue", "growth"),
        ("window: 7 days", "window: 30 days", "first_week"),
        (
            "type: cumulative\n    type_params: {",
            "type: cumulative\n    type_params: {window: 7 days, ",
            "running_orders",
        ),
    ],
)
def test_any_other_metric_that_moves_is_a_warning(shop, old, new, metric):
    assert levels(shop.edit(DEFINED, old, new).check()) == {metric: "warning"}


@pytest.mark.parametrize(
    "edits",
    [
        [
            (DEFINED, "Paid orders.", "Orders that were paid."),
            (DEFINED, "metrics:\n  -", "# All of them.\nmetrics:\n  -"),
        ],
        [(DEFINED, "{{ Dimension('order__status') }} = 'paid'", "'paid'={{Dimension( 'order__status' )}}")],
        [(DEFINED, "window: 7 days", "window: 7 day")],
        [(DEFINED, "measure: dollars", "measure: money"), (SEMANTIC, "name: dollars", "name: money")],
        [(ORDERS, "as amount", "as total"), (SEMANTIC, "expr: amount", "expr: total")],
        [
            (DEFINED, "    filter: \"{{ Dimension('order__status') }} = 'paid'\"\n", ""),
            (SEMANTIC, "expr: amount", "expr: \"case when status = 'paid' then amount end\""),
        ],
    ],
    ids=["words", "spelling", "plural", "measure", "column", "filter into the measure"],
)
def test_the_same_formula_is_no_change(shop, edits):
    for edit in edits:
        shop.edit(*edit)
    assert shop.verdict() == []


def test_a_source_column_renamed_with_all_its_readers_is_no_change(shop):
    shop.write({"db/migrations/V2__x.sql": "alter table raw.orders rename cents to total_cents;"})
    shop.edit(ORDERS, "cents / 100.0 as amount", "total_cents / 100.0 as total").edit(
        SEMANTIC, "expr: amount", "expr: total"
    )
    assert shop.verdict() == []


def test_logic_upstream_that_does_not_feed_the_metric_does_not_block(shop):
    joined = "left join (select order_id, count(*) as n from {{ source('raw', 'items') }} where cents > 0 group by 1) i on i.order_id = id"
    shop.edit(ORDERS, "where not", f"{joined}\nwhere not").edit(ORDERS, "    tax,", "    tax, n,").commit()
    report = shop.edit(ORDERS, "cents > 0", "cents > 5").check()
    assert [one["rule"] for one in report["findings"]] == ["logic-changed"]


def test_a_change_to_an_incremental_branch_alone_blocks(shop):
    shop.edit(ORDERS, "is_test", "is_test {% if is_incremental() %} and tax > 0 {% endif %}")
    shop.edit(ORDERS, "select", "{{ config(materialized='incremental') }} select").commit()
    assert levels(shop.edit(ORDERS, "tax > 0", "tax > 1").check()) == {"revenue": "error"}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (SEMANTIC, "name: buyers", "name: payers", "`buyers` uses the measure `buyers`, which does not exist"),
        (
            SEMANTIC,
            "name: country",
            "name: land, expr: country",
            "`german_share` uses `customer__country`, which is not a dimension",
        ),
        (DEFINED, "order__status", "status", "`revenue` uses `status`, which from `orders` is called `order__status`"),
        (DEFINED, "[revenue,", "[growth, revenue,", "`growth` is made from itself: `growth` -> `growth`"),
        (DEFINED, "- before", "- earlier", "`growth` has `earlier` in its `expr`, which is none of its inputs"),
        (DEFINED, "      denominator: orders\n", "", "`german_share` lacks what a ratio metric needs"),
        (
            SEMANTIC,
            "{name: customer, type: primary",
            "{name: customer, type: foreign",
            "`german_share` uses `customer__country`, which cannot be reached from `orders`: it is in `customers`",
        ),
    ],
)
def test_a_broken_metric_is_named_once(shop, file, old, new, message):
    report = shop.edit(file, old, new).check()
    (found,) = said(report)
    assert found.startswith(message)
    assert not report["ok"]
    assert shop.commit().verdict() == []
    assert any(one.startswith(message) for one in said(shop.run("lint", "--format", "json").json, "metric-broken"))


def test_a_change_of_type_is_said_once(shop):
    report = shop.edit(ORDERS, "cents / 100.0", "(cents / 100.0)::integer").check()
    assert [one["asset"] for one in report["findings"] if one["rule"] == "type-changed"] == ["shop:orders"]


def test_a_dimension_that_no_metric_filters_by_is_plain_logic(shop):
    shop.edit(SEMANTIC, "{name: channel, type: categorical", "{name: channel, type: categorical, expr: upper(channel)")
    assert shop.verdict() == ["warning logic-changed semantic.orders.channel at models/semantic.yml:11"]


def test_a_warm_check_says_what_a_cold_one_does(shop):
    edits = [
        (DEFINED, "'paid'", "'sent'"),
        (SEMANTIC, "expr: amount", "expr: tax"),
        (SEMANTIC, "name: status", "name: state, expr: status"),
        (DEFINED, "order__status", "order__state"),
        (ORDERS, "    tax,", "    tax * 2 as tax,"),
        ("dbt_project.yml", "shop\n", "shop\nmetrics: {+enabled: false}\n"),
    ]
    for edit in edits:
        warm = shop.edit(*edit).check()
        shutil.move(shop.root / ".downwind", shop.root.with_name("kept"))
        assert warm == shop.check()
        assert warm["findings"]
        shutil.rmtree(shop.root / ".downwind")
        shutil.move(shop.root.with_name("kept"), shop.root / ".downwind")


def test_a_removed_metric(shop):
    start = METRICS.index("  - name: buyers")
    shop.edit(DEFINED, METRICS[start : METRICS.index("  - name: customers")], "")
    assert levels(shop.check()) == {"buyers": "warning"}
    report = shop.edit(DEFINED, "- name: revenue\n", "- name: sales\n").check()
    assert "`metric.revenue` was removed but is still used" in said(report, "asset-removed")
    assert levels(report)["revenue"] == "error"


def test_two_definitions_and_missing_owners(shop):
    shop.write({"models/more.yml": "metrics: [{name: orders, type: simple, type_params: {measure: buyers}}]"})
    assert said(shop.check()) == ["the metric `orders` is defined twice: here and at models/metrics.yml:8"]
    shop.commit({"CODEOWNERS": ""}).edit("models/more.yml", "name: orders", "name: shoppers")
    assert said(shop.check()) == ["the metric `shoppers` has no owner or description"]


ITEMS, CUSTOMERS = "{{ source('raw', 'items') }}", "{{ source('raw', 'customers') }}"


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        ("cents / 100.0", "cast(cents / 100.0 as integer)", "error", "now rounds `cents / 100` to whole numbers"),
        ("cents / 100.0", "(cents / 100.0)::numeric(10, 1)", "error", "to 1 decimal place"),
        ("cents / 100.0", "cents / 100", "error", "now drops the remainder of `cents / 100`"),
        ("cents / 100.0", "(cents / 100.0)::numeric(16, 2)", None, ""),
        ("cents / 100.0", "cents::int::float / 100", None, ""),
        ("    tax,", "    (tax / 3.0)::int as tax,", None, ""),
        (
            "where not",
            f"left join (select id as item, order_id as o from {ITEMS}) i on o = id where not",
            "error",
            "which repeats its rows",
        ),
        (
            "where not",
            f"left join (select country from {CUSTOMERS}) c on country = channel where not",
            "warning",
            "may repeat",
        ),
        ("where not", f"left join (select id as c from {CUSTOMERS}) c on c = customer_id where not", None, ""),
        ("where not", f"left join (select distinct order_id as o from {ITEMS}) i on o = id where not", None, ""),
        (
            "where not",
            "left join (select order_id as o, row_number() over (partition by order_id order by id) as n "
            f"from {ITEMS}) i on o = id and n = 1 where not",
            None,
            "",
        ),
    ],
)
def test_a_type_or_a_join_moves_a_metric_whose_formula_stays(shop, old, new, level, words):
    report = shop.edit(ORDERS, old, new).check()
    assert levels(report) == ({"revenue": level} if level else {})
    assert all(words in message for message in said(report, "metric-changed"))


def test_a_left_join_on_a_key_that_a_test_states_moves_nothing(shop):
    unique = "models: [{name: notes, columns: [{name: o, data_tests: [unique]}]}]"
    shop.commit({"models/notes.sql": f"select id as item, order_id as o from {ITEMS}", "models/notes.yml": unique})
    shop.edit(ORDERS, "where not", "left join {{ ref('notes') }} n on o = id where not")
    assert shop.verdict() == []
    assert levels(shop.write({"models/notes.yml": None}).check()) == {"revenue": "error"}
