"""What dbt's settings, functions, tests and contracts rely on, and the same for SQLMesh and LookML."""

import pytest

TABLE = "create table public.trips (id int, fare int, city text, at timestamp, note text, spare int);"
SOURCE = "sources: [{name: app, schema: public, tables: [{name: trips%s}]}]"
SELECT = "select id, fare, city, at, note from {{ source('app', 'trips') }}"
PROJECT = {
    "db/schema.sql": TABLE,
    "wh/dbt_project.yml": "name: fleet\nprofile: fleet\n",
    "wh/profiles.yml": "fleet: {target: prod, outputs: {prod: {type: postgres, schema: marts}}}",
    "wh/models/sources.yml": SOURCE % "",
    "wh/models/stg.sql": SELECT,
}
MERGE = "materialized: incremental, incremental_strategy: merge, unique_key: id, "
BATCH = "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='id') }}"


def configured(config):
    return {"wh/models/stg.yml": f"models: [{{name: stg, config: {{{config}}}}}]"}


def hook(sql):
    return configured(f'materialized: table, post_hook: "{sql}"')


def rules(repo):
    return [f"{one['level']} {one['rule']}" for one in repo.check()["findings"]]


@pytest.mark.parametrize(
    "files",
    [
        configured(MERGE + "merge_update_columns: [city]"),
        configured(MERGE + "incremental_predicates: [\"DBT_INTERNAL_DEST.city <> 'x'\"]"),
        configured("event_time: city") | {"wh/models/daily.sql": BATCH + "select id from {{ ref('stg') }}"},
        hook("create index if not exists note on {{ this }} (lower(city))"),
        hook("alter table {{ this }} add constraint note unique (id, city)"),
        hook("comment on column {{ this }}.city is 'note'"),
        hook("create policy note on {{ this }} using (city = current_user)"),
        hook("{{ index(this, 'city') }}") | {"wh/macros/m.sql": "{% macro index(t, c) %}create index on {{ t }} ({{ c }}){% endmacro %}"},
        {"wh/dbt_project.yml": "name: fleet\nprofile: fleet\nmodels: {fleet: {+materialized: table, +post-hook: ['analyze {{ this }} (city)']}}"},
        {"wh/dbt_project.yml": "name: fleet\nprofile: fleet\non-run-end:\n  - \"select max(city) from {{ ref('stg') }}\""},
        {"wh/functions/top.sql": "select max(city) from {{ ref('stg') }} where id = n", "wh/functions/f.yml": "functions: [{name: top, arguments: [{name: n}]}]"},
        {"wh/models/a.sql": "{{ config(enabled=env_var('EXTRA', 'no') == 'yes') }} select * from {{ ref('stg') }}",
         "wh/models/b.sql": "select city from {{ ref('a') }}",
         "wh/models/b.yml": "models: [{name: b, config: {enabled: \"{{ env_var('EXTRA', 'false') }}\"}}]"},
    ],
)  # fmt: skip
def test_a_setting_needs_the_column_that_it_names(repo, files):
    repo.commit(PROJECT | files)
    assert repo.run("lint").code == 0
    assert rules(repo.edit("wh/models/stg.sql", ", note", "")) == []
    assert not repo.edit("wh/models/stg.sql", " city,", "").check()["ok"]


def test_an_event_time_that_no_microbatch_model_uses_may_go(repo):
    repo.commit(PROJECT | configured("event_time: at"))
    assert rules(repo.edit("wh/models/stg.sql", " at,", "")) == []


def test_a_model_cannot_count_on_one_that_the_environment_switches_off(repo):
    repo.commit(PROJECT | {"wh/models/b.sql": "select city from {{ ref('stg') }}"})
    repo.edit("wh/models/stg.sql", "select", "{{ config(enabled=env_var('ON', '') == 'y') }} select")
    assert rules(repo) == ["error asset-removed"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("loaded_at_field: spare, freshness: {warn_after: {count: 1, period: day}}", ["error field-removed"]),
        ("config: {loaded_at_query: 'select max(spare) from {{ this }}', freshness: {warn_after: {count: 1}}}", ["error field-removed"]),
        ("loaded_at_field: at, freshness: {error_after: {count: 1}, filter: spare > 0}", ["error field-removed"]),
        ("loaded_at_field: spare, freshness: null", []),
    ],
)  # fmt: skip
def test_freshness_reads_its_source(repo, setting, expected):
    repo.commit(PROJECT | {"wh/models/sources.yml": SOURCE % f", {setting}"})
    assert rules(repo.edit("db/schema.sql", ", spare int", "")) == expected


def test_a_call_of_a_function_needs_it_and_its_arguments(repo):
    function = {
        "wh/functions/net.sql": "n * 2",
        "wh/functions/f.yml": "functions: [{name: net, arguments: [{name: n}]}]",
    }
    repo.commit(
        PROJECT | function | {"wh/models/m.sql": "select {{ function('net') }}(fare) as n from {{ ref('stg') }}"}
    )
    assert rules(repo.edit("wh/functions/f.yml", "{name: n}", "{name: n}, {name: k, default_value: 1}")) == []
    assert rules(repo.edit("wh/functions/f.yml", ", default_value: 1", "")) == ["error routine-changed"]
    assert rules(repo.write(dict.fromkeys(function))) == ["error routine-changed"]


def test_accepted_values_are_a_column_s_values(repo):
    tests = "models: [{name: stg, columns: [{name: city, data_tests: [{accepted_values: {arguments: {values: [rome, oslo, bern]}}}]}]}]"
    reader = "select id from {{ ref('stg') }} where city = 'oslo'"
    repo.commit(PROJECT | {"wh/models/stg.yml": tests, "wh/models/m.sql": reader})
    assert rules(repo.edit("wh/models/stg.yml", "rome", "roma")) == []
    assert rules(repo.edit("wh/models/stg.yml", "oslo", "kristiania")) == ["error value-removed"]


CONTRACT = """
models:
  - name: racks
    access: public
    config: {materialized: table, contract: {enforced: true}}
    versions: [{v: 1}]
    columns:
      - {name: id, data_type: integer, constraints: [{type: not_null}, {type: unique}]}
"""


@pytest.mark.parametrize(
    ("adapter", "old", "new", "breaks"),
    [
        ("postgres", ", {type: unique}", "", True),
        ("snowflake", ", {type: unique}", "", False),
        ("postgres", ", {type: unique}]}", "]}\n    constraints: [{type: unique, columns: [id]}]", True),
        ("postgres", "materialized: table", "materialized: view", True),
        ("postgres", "materialized: table", "materialized: incremental", True),
        ("postgres", "materialized: table", "materialized: incremental, on_schema_change: fail", False),
        ("postgres", "public", "protected", True),
        ("postgres", "integer", "bigint", True),
        ("postgres", "integer", "int4", False),
        ("snowflake", "integer", '"number(38, 0)"', False),
        ("snowflake", "integer", '"number(9, 0)"', True),
    ],
)
def test_a_contract_is_held_as_dbt_holds_it(repo, adapter, old, new, breaks):
    files = {"wh/models/racks.sql": "select 1 as id", "wh/models/racks.yml": CONTRACT}
    repo.commit(PROJECT | files | {"wh/profiles.yml": PROJECT["wh/profiles.yml"].replace("postgres", adapter)})
    assert rules(repo.edit("wh/models/racks.yml", old, new)) == ["error dbt-contract-broken"] * breaks


@pytest.mark.parametrize(
    "columns",
    ["{name: spot.a, data_type: string}, {name: spot.b, data_type: int64}", "{name: spot, data_type: 'struct<a string, b int64>'}"],
)  # fmt: skip
def test_a_contract_holds_the_fields_of_a_struct(repo, columns):
    contract = f"models: [{{name: racks, config: {{contract: {{enforced: true}}}}, columns: [{columns}]}}]"
    files = {"wh/models/racks.sql": "select struct('x' as a, 2 as b) as spot", "wh/models/racks.yml": contract}
    repo.commit(PROJECT | files | {"wh/profiles.yml": PROJECT["wh/profiles.yml"].replace("postgres", "bigquery")})
    assert repo.run("lint").code == 0
    assert rules(repo.edit("wh/models/racks.sql", ", 2 as b", "")) == ["error dbt-contract-broken"]


def test_a_private_model_shuts_out_other_groups(repo):
    reader = "{{ config(group='ops') }} select id from {{ ref('stg') }}"
    repo.commit(PROJECT | configured("group: ops") | {"wh/models/m.sql": reader})
    assert rules(repo.write(configured("group: ops, access: private"))) == []
    assert rules(repo.write(configured("group: core, access: private"))) == ["error dbt-contract-broken"]


MESH = {
    "db/schema.sql": "create schema raw; create table raw.trips (id int, fare int, city text, day date, spare int);",
    "models/trips.sql": """
        MODEL (
          name shop.trips,
          kind INCREMENTAL_BY_TIME_RANGE (time_column (day, '%Y-%m-%d')),
          cron '@daily',
          grain id,
          audits (not_null(columns := (id, city)), positive)
        );
        SELECT id, fare, city, day, spare, 1 AS one FROM raw.trips WHERE day BETWEEN @start_date AND @end_date;
        AUDIT (name positive);
        SELECT * FROM @this_model WHERE fare < 0;
    """,
    "models/spare.sql": "MODEL (name shop.spare);\nSELECT spare FROM shop.trips",
}


@pytest.mark.parametrize("column", ["id", "fare", "city", "day", "spare"])
def test_a_sqlmesh_model_needs_its_grain_its_time_and_what_is_audited_or_read(repo, column):
    repo.commit(MESH)
    report = repo.edit("models/trips.sql", ", 1 AS one", "").check()
    assert (report["findings"], report["blind_spots"]) == ([], [])
    select = "SELECT id, fare, city, day, spare"
    repo.edit("models/trips.sql", select, select.replace(column, f"{column} AS other"))
    assert rules(repo) == ["error field-removed"]


def test_a_sqlmesh_macro_is_a_blind_spot_and_the_rest_is_read(repo):
    repo.commit(
        MESH | {"models/m.sql": "MODEL (name shop.m, kind FULL);\nSELECT one, @EACH([1], x -> x) FROM shop.trips"}
    )
    assert {one["at"]["path"] for one in repo.scan()["blind_spots"]} == {"models/m.sql"}
    assert rules(repo.edit("models/trips.sql", ", 1 AS one", "")) == ["error field-removed"]


LOOKML = """
view: base {
  extension: required
  dimension: place { sql: ${TABLE}.city ;; }
}
view: trips {
  extends: [base]
  sql_table_name: public.trips ;;
  dimension: place { sql: upper(${EXTENDED}) ;; }
  dimension: fare {}
  dimension: note {}
}
explore: trips { %s }
"""


@pytest.mark.parametrize(
    "setting",
    [
        'always_filter: { filters: [trips.fare: ">0"] }',
        'conditionally_filter: { filters: [trips.place: "x"] unless: [fare] }',
        "access_filter: { field: trips.fare user_attribute: a } access_filter: { field: trips.place user_attribute: b }",
    ],
)
def test_an_explore_needs_what_it_filters_on(repo, setting):
    repo.commit({"db/schema.sql": TABLE, "looker/trips.view.lkml": LOOKML % setting})
    assert rules(repo.edit("looker/trips.view.lkml", "dimension: note {}", "")) == []
    assert rules(repo.edit("looker/trips.view.lkml", "dimension: fare {}", "")) == ["error field-removed"]


def test_an_extended_dimension_reads_what_its_base_does(repo):
    repo.commit({"db/schema.sql": TABLE, "looker/trips.view.lkml": LOOKML % ""})
    assert rules(repo.edit("db/schema.sql", " city text,", "")) == ["error field-removed"]
