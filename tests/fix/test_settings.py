from fixing import RENAME, TABLES, made, text

HEAD = "apiVersion: v3.2.0\nkind: DataContract\nid: {}\nversion: 1.0.0\nstatus: active\n"
PROMISE = "schema:\n  - name: orders\n    properties:\n      - name: user_id\n"
#: `OLD` is the column. `user_id` is a name that stays.
FILES = {
    "wh/dbt_project.yml": "name: wh",
    "wh/models/star.sql": "{{ config(cluster_by=['OLD']) }}\nselect * from {{ source('app', 'orders') }}",
    "wh/models/keyed.sql": "select {{ dbt_utils.generate_surrogate_key(['OLD']) }} as k from {{ ref('star') }}",
    "wh/models/named.sql": "{{ config(unique_key='user_id') }}\nselect OLD + 0 as user_id from {{ ref('star') }}",
    "wh/models/all.yml": """
        sources:
          - name: app
            schema: public
            tables:
              - name: orders
                columns:
                  - name: OLD  # the user_id
                    description: user_id
                    tests: [{not_null: {where: "OLD > 0"}}]
              - name: payments
                columns:
                  - name: user_id
                    tests: [{relationships: {to: "source('app', 'orders')", field: OLD}}]
        models:
          - name: star
            tests: [{dbt_utils.unique_combination_of_columns: {combination_of_columns: [id, OLD]}}]
          - name: named
            columns: [{name: user_id}]
        semantic_models:
          - name: bought
            model: ref('star')
            entities: [{name: id, type: primary}]
            measures:
              - {name: user_id, agg: count_distinct, expr: OLD}
    """,
    "looker/orders.view.lkml": "view: orders {\n  sql_table_name: public.orders ;;\n  dimension: user_id {\n    sql: ${TABLE}.OLD ;;\n  }\n  measure: n { type: max sql: ${user_id} ;; }\n}",
    "cube/model/orders.yml": "cubes:\n  - name: orders\n    sql_table: public.orders\n    dimensions:\n      - {name: user_id, sql: '{CUBE}.OLD', type: number}\n",
    "ml.odcs.yaml": HEAD.format("ml")
    + "customProperties: [{property: consumer, value: ml}]\n"
    + PROMISE.replace("user_id", "OLD"),
}


def test_dbt_metrics_dashboards_and_a_consumers_contract(repo):
    repo.commit(TABLES | {path: one.replace("OLD", "user_id") for path, one in FILES.items()}).write(RENAME)
    assert made(repo) == {} and repo.verdict() == []
    repo.commit().write({path: one.replace("OLD", "account_id") for path, one in FILES.items()})
    assert repo.git("diff") == ""


def test_an_element_that_was_named_after_its_column_keeps_its_name(repo):
    files = {
        "wh/dbt_project.yml": "name: wh",
        "wh/models/star.sql": "select * from public.orders",
        "wh/models/m.yml": "semantic_models:\n  - name: o\n    model: ref('star')\n    entities:\n      - name: user_id\n        type: primary\n",
        "o.view.lkml": "view: o {\n  sql_table_name: public.orders ;;\n  dimension: user_id {\n    type: number\n  }\n}",
    }
    assert made(repo.commit(TABLES | files).write(RENAME)) == {}
    assert "- name: user_id\n        expr: account_id\n" in text(repo, "wh/models/m.yml")
    assert "dimension: user_id {\n    sql: ${TABLE}.account_id ;;\n    type" in text(repo, "o.view.lkml")


def test_a_promise_is_renamed_only_where_it_needs_no_notice(repo):
    repo.commit(TABLES | {"o.odcs.yaml": HEAD.format("o") + PROMISE}).write(RENAME)
    assert "14 days of notice" in made(repo)["db/V2__rename.sql:1"] and "user_id" in text(repo, "o.odcs.yaml")
    shadow = "customProperties: [{property: noticeDays, value: 0}, {property: compatibility, value: NONE}]\n"
    repo.write({"db/V2__rename.sql": None}).commit({"o.odcs.yaml": HEAD.format("o") + shadow + PROMISE})
    assert made(repo.write(RENAME)) == {} and "name: account_id" in text(repo, "o.odcs.yaml")
