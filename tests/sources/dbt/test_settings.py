"""dbt's project and property files, and what a model reads beside its query."""

import pytest

PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "models/sources.yml": "sources: [{name: app, schema: raw, tables: [{name: orders}]}]",
    "models/stg.sql": "select id, user_id, amount from {{ source('app', 'orders') }}\n",
}
ENFORCED = (
    "models:\n  - name: {}\n    config: {{contract: {{enforced: true}}}}\n    columns: [{{name: id, data_type: int}}]\n"
)


@pytest.fixture
def shop(repo):
    return repo.commit(PROJECT)


def rules(repo):
    return [one["rule"] for one in repo.check()["findings"]]


def profile(kind, more=""):
    return {"profiles.yml": f"shop: {{target: dev, outputs: {{dev: {{type: {kind}, schema: ann}}, {more}}}}}"}


def read_in_full(repo):
    report = repo.run("lint", "--format", "json").json
    return (report["findings"], report["blind_spots"]) == ([], [])


@pytest.mark.parametrize(
    "model",
    [
        """{{ config(post_hook="delete from {{ this }} where id in (select user_id from {{ ref('stg') }})") }} select 1 as id""",
        """{% do run_query("select distinct user_id from " ~ ref('stg')) %} select 1 as id""",
        "{% call statement('x') %} select max(user_id) from {{ ref('stg') }} {% endcall %} select 1 as id",
        "{% set all = dbt_utils.get_column_values(ref('stg'), 'user_id') %} select 1 as id",
        "select id from {{ ref('stg') }} {% if target.name == 'ci' %} where user_id < 9 {% endif %}",
        "select id from {{ ref('stg') }} {%- if var('few', false) -%}\n{{ ' ' }} where user_id < 9 {% endif %}",
        """{{ config(materialized='incremental', unique_key="id || user_id") }} select * from {{ ref('stg') }}""",
        "{{ config(materialized='table', indexes=[{'columns': ['user_id']}]) }} select * from {{ ref('stg') }}",
    ],
)
def test_a_model_also_reads_beside_its_query(shop, model):
    shop.commit({"models/m.sql": model})
    assert shop.run("lint").code == 0
    (finding,) = shop.edit("models/stg.sql", "user_id,", "user_id as account_id,").check()["findings"]
    assert (finding["rule"], [one["name"] for one in finding["readers"]]) == ("field-removed", ["m"])


def test_a_branch_that_is_not_taken_may_name_what_only_its_own_run_has(shop):
    branch = "{% if var('taxed', false) %}, tax, (select 1 from {{ ref('rates') }}) as rate{% endif %}"
    assert rules(shop.write({"models/m.sql": f"select id {branch} from {{{{ ref('stg') }}}}"})) == []
    assert read_in_full(shop)


def test_switching_off_a_var_takes_its_column_and_its_readers_along(shop):
    branch = "{% if var('taxed', true) %}, tax{% endif %}"
    shop.commit({"models/a.sql": f"select 1 as id {branch.replace('tax{', '2 as tax{')}"})
    shop.commit({"models/b.sql": f"select id {branch} from {{{{ ref('a') }}}}"})
    assert rules(shop.write({"vars.yml": "vars: {taxed: false}"})) == []
    assert shop.fields()["b"] == ["id"]


@pytest.mark.parametrize(
    ("kind", "settings", "found"),
    [
        ("bigquery", "materialized='table', partition_by={'field': 'day'}", ["field-removed"]),
        ("postgres", "materialized='table', partition_by={'field': 'day'}", []),
        ("redshift", "materialized='table', dist='even', sort=['day']", ["field-removed"]),
        (
            "duckdb",
            "materialized='incremental', incremental_strategy='microbatch', event_time='day'",
            ["field-removed"],
        ),
        ("duckdb", "unique_key='day'", []),
    ],
)
def test_settings_name_columns_only_where_dbt_uses_them(shop, kind, settings, found):
    shop.commit(profile(kind) | {"models/m.sql": f"{{{{ config({settings}) }}}} select current_date as day"})
    assert rules(shop.edit("models/m.sql", "as day", "as d")) == found


def test_plain_sql_finds_a_model_by_its_name_in_production(shop):
    shop.commit(profile("postgres", "prod: {type: postgres, schema: analytics}"))
    shop.commit({"reports/r.sql": "select user_id from analytics.stg"})
    assert rules(shop.edit("models/stg.sql", "user_id,", "")) == ["field-removed"]


def test_a_model_that_only_production_builds_is_a_reader(shop):
    shop.commit(profile("duckdb", "prod: {type: duckdb, schema: analytics}"))
    model = "{{ config(enabled=target.name == '%s') }} select user_id from {{ ref('stg') }}"
    shop.commit({"models/live.sql": model % "prod", "models/never.sql": model % "other"})
    (finding,) = shop.edit("models/stg.sql", "user_id,", "").check()["findings"]
    assert [one["name"] for one in finding["readers"]] == ["live"]


def test_the_types_of_a_seed_may_be_templates(shop):
    types = """{a: "{% if target.type == 'bigquery' %} string {% else %} varchar(9) {% endif %}"}"""
    shop.write({"seeds/c.csv": "a\n1\n", "seeds/c.yml": f"seeds: [{{name: c, config: {{column_types: {types}}}}}]"})
    (seed,) = (asset for asset in shop.scan()["assets"] if asset["name"] == "c")
    assert seed["fields"][0]["type"] == "varchar(9)"


def test_templates_see_today_and_the_cache_follows(shop, monkeypatch):
    model = "select 1 as y{{ run_started_at.year }}, 1 as m{{ modules.datetime.date.today().month }}"
    shop.write({"models/m.sql": model})
    for now, names in (("2027-03-01T10:00:00Z", ["y2027", "m3"]), ("2028-04-01T10:00:00Z", ["y2028", "m4"])):
        monkeypatch.setenv("DOWNWIND_NOW", now)
        assert shop.fields()["m"] == names


@pytest.mark.parametrize(
    "files",
    [
        {
            "vars.yml": "vars: {name: crm}",
            "macros/s.yml": """sources: [{name: "{{ var('name') }}", tables: [{name: people}]}]""",
            "models/m.sql": "select id from {{ source('crm', 'people') }}",
        },
        {
            "functions/f.sql": "select text + 1",
            "models/m.sql": "select {{ function('f') }}(id) as x from {{ ref('stg') }}",
        },
        {"models/m.sql": "{{ config(post_hook=audit.log()) }} select id from {{ ref('stg') }}"},
        {"models/m.py": "def model(dbt, session):\n    dbt.config(enabled=False)\n    return dbt.ref('gone')"},
        {"tests/other.yml": "a: [b"},
        {
            "vars.yml": """vars: {rows: "{{ ref('stg') }}"}""",
            "models/m.sql": "select 1 as id {% if var('rows') %} from {{ var('rows') }} {% endif %}",
        },
        {
            "dbt_project.yml": "name: shop\nexposures: {+enabled: false}",
            "models/e.yml": """exposures: [{name: b, depends_on: ["ref('gone')"]}]""",
        },
        {
            "seeds/c.csv": "Code\n1\n",
            "seeds/c.yml": "seeds: [{name: c, config: {quote_columns: false}}]",
            "models/m.sql": "select code from {{ ref('c') }}",
        },
        profile("snowflake")
        | {
            "dbt_project.yml": "name: shop\nprofile: shop\nseeds: {+quote_columns: true}",
            "seeds/c.csv": "Zip Code\n1\n",
            "models/m.sql": """select "Zip Code" from {{ ref('c') }}""",
        },
    ],
)
def test_what_dbt_accepts_is_read_in_full(shop, files):
    assert read_in_full(shop.write(files))


def test_a_python_model_is_one_blind_spot_that_keeps_its_refs(shop):
    code = "import pandas\ndef model(dbt, session):\n    # dbt.ref('gone')\n    session.sql(f'select 1 from {dbt.this}')\n    return dbt.ref('stg')"
    graph = shop.write({"models/m.py": code}).scan()
    assert [spot["reason"] for spot in graph["blind_spots"]] == ["a Python model is not read"]
    assert [edge["at"]["line"] for edge in graph["edges"] if edge["target"]["asset"] == "shop:m"] == [5]


@pytest.mark.parametrize(
    ("files", "tree"),
    [
        ({"models/meta/a.sql": "select 1 as id", "models/m.sql": "from {{ ref('a') }}"}, "models: {shop: {meta: %s}}"),
        (
            {
                "models/raw/s.yml": "sources: [{name: crm, tables: [{name: t}]}]",
                "models/m.sql": "from {{ source('crm', 't') }}",
            },
            "sources: {shop: {raw: {crm: {t: %s}}}}",
        ),
    ],
)
def test_the_project_file_configures_by_folder(shop, files, tree):
    shop.commit(files).write({"dbt_project.yml": "name: shop\n" + tree % "{+enabled: false}"})
    assert rules(shop) == ["asset-removed"]


def test_dot_folders_and_dbtignore_exceptions_are_read(repo):
    files = {"dbt_project.yml": "name: shop\nmodel-paths: [.dbt]", ".dbtignore": "*.sql\n!a.sql"}
    assert repo.write(files | {".dbt/a.sql": "select 1 as id", ".dbt/b.sql": "select 1"}).fields() == {"a": ["id"]}


def test_a_contract_follows_its_model_into_versions_and_to_another_folder(shop):
    shop.commit({"models/dim.sql": "select 1 as id", "models/dim.yml": ENFORCED.format("dim")})
    assert rules(shop.write({"models/dim.yml": ENFORCED.format("dim") + "    versions: [{v: 1}]"})) == []
    (shop.root / "warehouse").mkdir()
    shop.git("mv", "models", "dbt_project.yml", "warehouse")
    assert rules(shop) == []
    assert rules(shop.edit("warehouse/models/dim.yml", "enforced: true", "enforced: false")) == ["dbt-contract-broken"]


@pytest.mark.parametrize(
    ("day", "found"), [("2031-01-01", ["dbt-contract-broken"]), ("2030-01-01", []), (None, ["dbt-contract-broken"])]
)
def test_a_model_under_contract_may_go_once_its_date_has_come(shop, monkeypatch, day, found):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-06-01T00:00:00Z")
    dated = ENFORCED.format("page_views") + (f"    deprecation_date: {day}" if day else "")
    shop.commit({"models/page_views.sql": "select 1 as id", "models/p.yml": dated})
    assert rules(shop.write({"models/page_views.sql": None, "models/p.yml": None})) == found


def test_a_constraint_may_move_from_a_column_to_its_model(shop):
    on_column = ENFORCED.format("dim").replace("int}", "int, constraints: [{type: not_null}]}")
    shop.commit({"models/dim.sql": "select 1 as id", "models/dim.yml": on_column})
    on_model = ENFORCED.format("dim") + "    constraints: [{type: primary_key, columns: [id]}]"
    assert rules(shop.write({"models/dim.yml": on_model})) == []


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("a;b\n1;2\n", "`delimiter`"),
        ("Report\na,b\n1,2\n", "more values"),
        ("Report,\na,b\n", "no name"),
        ("a,b,\n1,2,\n", ""),
    ],
)
def test_a_seed_whose_first_line_is_no_header_says_so(shop, text, doubt):
    reasons = [spot["reason"] for spot in shop.write({"seeds/c.csv": text}).scan()["blind_spots"]]
    assert [doubt in reason for reason in reasons] == [True] * bool(doubt)
