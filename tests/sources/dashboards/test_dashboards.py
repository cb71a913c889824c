"""Dashboards that are kept as code are readers like any other."""

import io
import zipfile

import pytest

DDL = "create table orders (id bigint, user_id bigint, total numeric, placed_at timestamp, note text, state text);"
LOOKER = {
    "bi/manifest.lkml": 'constant: schema { value: "public" }',
    "bi/orders.view.lkml": """
        view: base {
          extension: required
          dimension: id { primary_key: yes }
        }
        view: orders {
          extends: [base]
          sql_table_name: @{schema}.orders ;;
          dimension: buyer {
            sql: ${TABLE}.user_id ;;
          }
          dimension: amount {
            sql: {% if gross._parameter_value == 'true' %} ${TABLE}.total * 1.19
                 {% else %} ${TABLE}."total" {% endif %} ;;
          }
          dimension_group: placed { type: time  timeframes: [date, month]  sql: ${TABLE}.placed_at ;; }
          measure: revenue { type: sum  sql: ${amount} ;;  filters: [state: "paid"] }
          measure: count { type: count }
        }
        view: +orders {
          dimension: state {}
        }
    """,
    "bi/buyers.view.lkml": """
        view: buyers {
          derived_table: {
            sql: select user_id, count(*) as orders
                 from ${orders.SQL_TABLE_NAME}
                 where {% condition day %} placed_at {% endcondition %}
                 group by 1 ;;
          }
          dimension: user_id {}
          dimension: orders {}
        }
        view: monthly {
          derived_table: {
            explore_source: sales {
              column: revenue { field: orders.revenue }
              derived_column: place { sql: rank() over (order by revenue) ;; }
            }
          }
          dimension: place {}
        }
    """,
    "bi/shop.model.lkml": """
        explore: sales {
          view_name: orders
          join: customer { from: buyers  sql_on: ${orders.buyer} = ${customer.user_id} ;; }
        }
    """,
    "bi/sales.dashboard.lookml": """
        - dashboard: weekly
          title: Weekly sales
          elements:
          - explore: sales
            fields: [orders.revenue, customer.orders]
            filters: {orders.placed_month: 3 months}
    """,
}
SUPERSET = {
    "databases/shop.yaml": "database_name: shop\nsqlalchemy_uri: postgresql+psycopg2://u:XXX@db/shop\nuuid: d0",
    "datasets/shop/orders.yaml": """\
table_name: orders
schema: public
sql: null
uuid: d1
database_uuid: d0
columns:
- {column_name: note, expression: null}
- {column_name: user_id, expression: ''}
- {column_name: day, expression: "date_trunc('day', placed_at)"}
metrics:
- {metric_name: revenue, expression: SUM(total)}
""",
    "charts/sales.yaml": """\
slice_name: Sales by buyer
uuid: c1
dataset_uuid: d1
params:
  query_mode: aggregate
  all_columns: [note]
  groupby: [user_id, day]
  metrics:
  - revenue
  - {expressionType: SIMPLE, aggregate: COUNT_DISTINCT, column: {column_name: id}, label: Orders}
""",
    "dashboards/weekly.yaml": """\
dashboard_title: Weekly
uuid: b1
position:
  CHART-a: {type: CHART, meta: {uuid: c1}}
metadata:
  native_filter_configuration:
  - targets: [{column: {name: state}, datasetUuid: d1}]
""",
}


def drop(repo, column):
    findings = repo.write({"db/V2__drop.sql": f"alter table orders drop column {column};"}).check()["findings"]
    return sorted(f"{one['at']['path']}:{one['at']['line']}" for finding in findings for one in finding["readers"])


def reached(repo, name):
    return {one["name"] for one in repo.run("impact", name, "--format", "json").json["assets"]}


@pytest.fixture
def looker(repo):
    return repo.commit({"db/V1__orders.sql": DDL, **LOOKER})


def test_lookml_lineage(looker):
    assert (looker.scan()["blind_spots"], looker.scan()["faults"]) == ([], [])
    assert {
        "orders.total > orders.amount",
        "orders.amount > orders.revenue",
        "orders.revenue > weekly",
    } <= looker.edges()
    assert {"weekly", "monthly"} <= reached(looker, "orders.total")
    assert "weekly" in reached(looker, "orders.state")
    assert reached(looker, "orders.note") == set()


@pytest.mark.parametrize(
    ("column", "lines"),
    [
        ("user_id", ["bi/buyers.view.lkml:3", "bi/orders.view.lkml:9"]),
        ("total", ["bi/orders.view.lkml:12", "bi/orders.view.lkml:13"]),
        ("id", ["bi/orders.view.lkml:3"]),
        ("note", []),
    ],
)
def test_a_column_that_lookml_names(looker, column, lines):
    assert drop(looker, column) == lines


def test_a_field_that_a_dashboard_shows(looker):
    looker.edit("bi/orders.view.lkml", "[date, month]", "[date]")
    assert [line.partition(" <- ")[2] for line in looker.verdict()] == ["weekly bi/sales.dashboard.lookml:6"]


def test_a_rename_with_its_view_passes(looker):
    looker.write({"db/V2__rename.sql": "alter table orders rename column total to gross;"})
    looker.edit("bi/orders.view.lkml", "${TABLE}.total", "${TABLE}.gross").edit(
        "bi/orders.view.lkml", '"total"', "gross"
    )
    assert looker.verdict() == []


def test_lookml_that_cannot_be_read_is_a_blind_spot(looker):
    report = looker.edit("bi/buyers.view.lkml", "dimension: orders {}", "dimension: orders {{").check()
    assert (report["findings"], [one["at"]["path"] for one in report["blind_spots"]]) == ([], ["bi/buyers.view.lkml"])


@pytest.fixture(params=["folder", "zip"])
def superset(repo, request):
    files = {f"bi/{name}": text for name, text in SUPERSET.items()}
    if request.param == "zip":
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, text in SUPERSET.items():
                archive.writestr(f"dashboard_export_20300301/{name}", text)
        files = {"dashboard_export.zip": packed.getvalue()}
    return repo.commit({"db/V1__orders.sql": DDL, **files})


def test_superset(superset):
    assert (superset.scan()["blind_spots"], superset.scan()["faults"]) == ([], [])
    assert reached(superset, "orders.total") == {"orders", "sales_by_buyer (chart)", "weekly"}
    columns = ("note", "user_id", "id", "total", "state")
    assert [[line.rpartition("/")[2] for line in drop(superset, one)] for one in columns] == [
        [], ["sales.yaml:7"], ["sales.yaml:10"], ["orders.yaml:11"], ["weekly.yaml:7"],
    ]  # fmt: skip


def test_a_dashboard_on_production_reads_the_model_of_another_target(repo):
    files = {f"bi/{name}": text.replace("schema: public", "schema: prod_marts") for name, text in SUPERSET.items()}
    repo.commit(files | {
        "w/dbt_project.yml": "name: w\nprofile: w\nmodels: {w: {+schema: marts}}",
        "w/profiles.yml": "w: {target: dev, outputs: {dev: {type: postgres, schema: dev}}}",
        "w/models/orders.sql": "select id, user_id, total, placed_at, state from raw.orders",
    })  # fmt: skip
    [finding] = repo.edit("w/models/orders.sql", "user_id, ", "").check()["findings"]
    assert [one["name"] for one in finding["readers"]] == ["sales_by_buyer (chart)"]


def test_a_branch_inside_a_branch_is_read(repo):
    sql = """{% if a %} {% if b %} ${TABLE}.total {% else %}
        ${TABLE}.note {% endif %} {% else %} {% case c %} {% when 1 %} ${TABLE}.id {% else %} ${TABLE}.state {% endcase %}
        {% endif %} {% comment %} ${TABLE}.user_id {% endcomment %}"""
    repo.write(
        {"db.sql": DDL, "o.view.lkml": f"view: o {{ sql_table_name: orders ;; dimension: d {{ sql: {sql} ;; }} }}"}
    )
    lines = {edge["source"]["field"]: edge["at"]["line"] for edge in repo.scan()["edges"] if edge["named"]}
    assert lines == {"total": 1, "note": 2, "id": 2, "state": 2}
