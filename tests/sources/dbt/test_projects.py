"""dbt projects, read without dbt."""

import hashlib
import json
import os

import pytest

PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "models/sources.yml": "sources:\n  - name: app\n    schema: raw\n    tables:\n      - name: orders\n",
    "models/stg.sql": "select\n  id,\n  user_id,\n  amount\nfrom {{ source('app', 'orders') }}\n",
}
PROFILE = "shop:\n  target: \"{{ env_var('T', 'prod') }}\"\n  outputs:\n    prod: {type: snowflake, schema: analytics, database: db}\n"


@pytest.fixture
def shop(repo):
    return repo.commit(PROJECT)


def rename(repo):
    return repo.edit("models/stg.sql", "user_id,", "user_id as account_id,").verdict()


def broken(*readers):
    return [f"error field-removed stg.user_id at models/stg.sql:3 <- {', '.join(readers)}"]


def test_a_break_names_readers_dashboards_and_owners(shop):
    shop.commit(
        {
            ".github/CODEOWNERS": "* @shop/data\n/models/mart.sql @shop/analytics\n",
            "models/mart.sql": "{{ config(group='finance') }}\nselect user_id from {{ ref('stg') }}",
            "models/x.yml": """
            groups:
              - {name: finance, owner: {email: fin@example.com}}
            exposures:
              - name: attribution
                type: dashboard
                owner: {name: Marketing}
                depends_on: [ref('mart')]
        """,
        }
    )
    assert rename(shop) == broken("mart models/mart.sql:2")
    (finding,) = shop.check()["findings"]
    assert finding["readers"][0]["owners"] == ["fin@example.com", "@shop/analytics"]
    assert [(one["name"], one["kind"], one["owners"]) for one in finding["downstream"]] == [
        ("attribution", "dashboard", ["Marketing"])
    ]


def test_a_field_that_only_an_exposure_may_use_is_a_warning(shop):
    exposure = "exposures:\n  - {name: board, type: dashboard, depends_on: [\"ref('wide')\"]}"
    shop.commit({"models/wide.sql": "select * from {{ ref('stg') }}", "models/x.yml": exposure})
    assert rename(shop) == ["warning field-removed stg.user_id at models/stg.sql:3"]
    assert shop.check()["findings"][0]["downstream"][0]["name"] == "board"


@pytest.mark.parametrize(
    ("model", "line"),
    [
        ("{# a\nlong\ncomment #}\n{{- config(\n materialized='table') -}}\n\nselect\nuser_id from {{ ref('stg') }}", 8),
        ("select {{ five_lines() }},\nuser_id from {{ ref('stg') }}", 2),
        (
            "{% set names = [\n'id',\n'user_id'] %}\nselect {% for n in names %}\n{{ n }},{% endfor %} 1 from {{ ref('stg') }}",
            3,
        ),
        ("select {{ dbt_utils.generate_surrogate_key([\n'id',\n'user_id'\n]) }} as k from {{ ref('stg') }}", 3),
        ("{% set body %}\nid,\nuser_id\n{% endset %}select {{ body }} from {{ ref('stg') }}", 3),
        ("select id,\n{{ who() }} from {{ ref('stg') }}", 2),
        ("select id,\n{{ shop.picked() }} from {{ ref('stg') }}", 2),
        ("select id,\n{{ var('column') }} from {{ ref('stg') }}", 2),
        ("select id,\n{{ env_var('HOME', 'user_id') }} from {{ ref('stg') }}", 2),
        (
            "{% if target.type == 'snowflake' and target.name == 'prod' %}\nselect user_id from {{ ref('stg') }}{% endif %}",
            2,
        ),
        (
            "{{ config(materialized='incremental') }}select id from {{ ref('stg') }}\n{% if is_incremental() %}\nwhere user_id > 0{% endif %}",
            3,
        ),
        (
            "{{ config(materialized='incremental') }}select id from {{ ref('stg') }}\n{% if not is_incremental() %}\nwhere user_id > 0{% endif %}",
            3,
        ),
        ("select {{ dbt.dateadd('day', 1,\n 'user_id') }} as x from {{ ref('stg') }}", 2),
        ("select {{ dbt_date.today() }} as x,\nuser_id from {{ ref('stg') }}", 2),
        ("select {{ installed.twice('user_id') }} as x from{{ ref('stg') }}", 1),
        ("select\nstg.user_id from {{ ref('shop', 'stg') }}", 2),
        ("select\nuser_id from {{ target.schema }}.stg", 2),
        (
            "{% for n in graph.nodes.values() if n.name == 'stg' %}\nselect user_id from {{ ref(n.name) }}{% endfor %}",
            2,
        ),
    ],
)
def test_lines_point_into_the_file_as_written(model, line, shop):
    macros = """
        {% macro five_lines() %}\n1\n+\n1\nas two{% endmacro %}
        {% macro who() %}{{ return('user' ~ '_id') }}{% endmacro %}
        {% macro picked() %}{{ adapter.dispatch('picked', 'shop')() }}{% endmacro %}
        {% macro default__picked() %}id{% endmacro %}
        {% macro snowflake__picked() %}user_id{% endmacro %}
    """
    shop.commit(
        {
            "dbt_project.yml": PROJECT["dbt_project.yml"] + "vars:\n  column: \"{{ 'user_id' }}\"",
            "profiles.yml": PROFILE,
            ".gitignore": "dbt_packages/",
            "dbt_packages/installed/dbt_project.yml": "name: installed",
            "dbt_packages/installed/macros/m.sql": "{% macro twice(x) %}{{ x }} * 2{% endmacro %}",
            "macros/m.sql": macros,
            "models/mart.sql": model,
        }
    )
    assert rename(shop) == broken(f"mart models/mart.sql:{line}")


@pytest.mark.parametrize(
    "carrier",
    [
        "select {{ dbt_utils.star(ref('stg'), except=['amount']) }} from {{ ref('stg') }}",
        "{{ dbt_utils.union_relations([ref('stg')]) }}",
        "select {% for c in adapter.get_columns_in_relation(ref('stg')) %}{{ c.name }},{% endfor %} 1 as one from {{ ref('stg') }}",
        "{{ dbt_utils.deduplicate(ref('stg'), 'id', 'amount') }}",
    ],
)
def test_macros_that_copy_the_upstream_columns_carry_a_rename(carrier, shop):
    shop.commit({"models/wide.sql": carrier, "models/mart.sql": "select user_id from {{ ref('wide') }}"})
    assert rename(shop) == broken("mart models/mart.sql:1")


def test_a_rename_in_one_branch_of_a_union_by_name_leaves_nulls(shop):
    shop.commit(
        {
            "models/other.sql": "select 1 as id, 2 as user_id",
            "models/wide.sql": "{{ dbt_utils.union_relations([ref('stg'), ref('other')]) }}",
            "models/mart.sql": "select user_id from {{ ref('wide') }}",
        }
    )
    assert rename(shop) == broken("mart models/mart.sql:1 (null)")


def test_a_union_by_name_that_the_same_model_goes_on_to_read(shop):
    union = (
        "with u as ({{ dbt_utils.union_relations([ref('stg'), ref('other')]) }})\nselect id from u where user_id > 0"
    )
    shop.commit({"models/other.sql": "select id, user_id from raw.other", "models/wide.sql": union})
    assert rename(shop) == broken("wide models/wide.sql:2 (null)")


def test_the_changed_line_is_the_one_that_spells_the_field(shop):
    model = "with final as (\nselect id,\nuser_id\nfrom {{ source('app', 'orders') }})\nselect * from final"
    shop.commit({"models/stg.sql": model, "models/mart.sql": "select user_id from {{ ref('stg') }}"})
    assert shop.edit("models/stg.sql", "user_id", "user_id as account_id").verdict() == broken("mart models/mart.sql:1")
    (finding,) = shop.write({"models/stg.sql": model.replace("*", "* except (user_id)")}).check()["findings"]
    assert finding["at"]["line"] == 5


def test_star_over_a_source_with_no_known_columns_stays_open(shop):
    shop.commit(
        {
            "models/wide.sql": "select {{ dbt_utils.star(source('app', 'orders'), except=['secret']) }} from {{ source('app', 'orders') }}",
            "models/mart.sql": "select anything from {{ ref('wide') }}",
        }
    )
    assert "orders.anything > wide.anything" in shop.edges()
    assert not shop.edit("models/mart.sql", "anything", "secret").check()["ok"]


def test_a_changed_macro_breaks_what_it_renders(shop):
    macro = "{% macro names() %}id, user_id{% endmacro %}"
    shop.commit(
        {
            "macros/m.sql": macro,
            "models/mid.sql": "select {{ names() }} from {{ ref('stg') }}",
            "models/mart.sql": "select user_id from {{ ref('mid') }}",
        }
    )
    assert shop.verdict() == []
    assert shop.edit("macros/m.sql", ", user_id", "").verdict() == [
        "error field-removed mid.user_id at models/mid.sql:1 <- mart models/mart.sql:1"
    ]


def test_a_source_is_the_table_that_migrations_make(shop):
    shop.commit({"db/V1__a.sql": "create table raw.orders (id int, user_id int, amount int)"})
    shop.write({"db/V2__b.sql": "alter table raw.orders drop column user_id"})
    assert shop.verdict() == ["error field-removed raw.orders.user_id at db/V2__b.sql:1 <- stg models/stg.sql:3"]


def test_documenting_a_source_is_not_defining_it(shop):
    shop.commit(
        {"models/sources.yml": PROJECT["models/sources.yml"] + "        columns: [{name: id}, {name: user_id}]\n"}
    )
    assert shop.write({"models/sources.yml": PROJECT["models/sources.yml"]}).verdict() == []


def test_seeds_and_snapshots(repo):
    repo.commit(
        {
            "dbt_project.yml": "name: shop",
            "seeds/codes.csv": "code,label\n1,a\n",
            "snapshots/s.sql": b"\n{% snapshot history %}\n{{ config(unique_key='code') }}\nselect code,\nlabel from {{ ref('codes') }}\n{% endsnapshot %}",
            "snapshots/s.yml": "snapshots:\n  - name: copy\n    relation: ref('codes')",
            "models/m.sql": "select label, dbt_valid_to from {{ ref('copy') }}",
        }
    )
    assert repo.scan()["faults"] == []
    assert repo.edit("seeds/codes.csv", "label", "name").verdict() == [
        "error field-removed codes.label at seeds/codes.csv:1 <- m models/m.sql:1, history snapshots/s.sql:5"
    ]


def test_versions(shop):
    versions = "models:\n  - name: dim\n    latest_version: 1\n    versions: [{v: 1}, {v: 2}]"
    shop.commit(
        {
            "models/dim.yml": versions,
            "models/dim_v1.sql": "select 1 as old",
            "models/dim_v2.sql": "select 1 as new",
            "models/latest.sql": "select old from {{ ref('dim') }}",
            "models/pinned.sql": "select old from {{ ref('dim', v=1) }}",
        }
    )
    assert shop.scan()["faults"] == []
    (finding,) = shop.edit("models/dim.yml", "latest_version: 1", "latest_version: 2").check()["findings"]
    assert [reader["name"] for reader in finding["readers"]] == ["latest"]


@pytest.mark.parametrize(
    "files",
    [
        {"models/off/mart.sql": "{{ config(enabled=false) }} select user_id from {{ ref('stg') }}"},
        {
            "dbt_project.yml": "name: shop\nmodels:\n  shop:\n    off:\n      +enabled: \"{{ var('on', false) | as_bool }}\""
        },
        {"models/x.yml": "models:\n  - {name: mart, config: {enabled: no}}"},
        {".dbtignore": "models/off/"},
    ],
)
def test_a_disabled_model_is_no_reader(files, shop):
    assert rename(shop.commit({"models/off/mart.sql": "select user_id from {{ ref('stg') }}"} | files)) == []


@pytest.mark.parametrize(
    "change", [{"models/stg.sql": None}, {"models/stg.sql": "{{ config(enabled=false) }} select 1"}]
)
def test_a_model_that_is_deleted_or_disabled(change, shop):
    shop.commit({"models/mart.sql": "select user_id\nfrom {{ ref('stg') }}"}).write(change)
    assert shop.verdict() == ["error asset-removed stg at models/stg.sql:1 <- mart models/mart.sql:2"]


def test_a_ref_to_nothing(shop):
    assert shop.write({"models/m.sql": "select 1 from {{ ref('sgt') }}"}).verdict() == [
        "error asset-unknown sgt at models/m.sql:1 <- m models/m.sql:1"
    ]


def test_aliases_and_custom_schemas_are_what_plain_sql_names(shop):
    shop.commit(
        {
            "profiles.yml": PROFILE,
            "dbt_project.yml": PROJECT["dbt_project.yml"] + "models:\n  shop:\n    +schema: core",
            "models/x.yml": "models:\n  - {name: stg, config: {alias: orders}}",
            "models/mart.sql": "select orders.id from {{ ref('stg') }}",
            "bi/report.sql": "select user_id from db.analytics_core.orders",
        }
    )
    assert rename(shop) == broken("report bi/report.sql:1")
    shop.git("checkout", ".")
    assert shop.edit("models/x.yml", "orders", "sales").edit("models/mart.sql", "orders", "sales").verdict() == [
        "error asset-removed stg at models/stg.sql:1 <- report bi/report.sql:1"
    ]


def test_an_incremental_model_reads_itself_and_names_its_key(shop):
    model = "{{ config(materialized='incremental', unique_key='k') }}\nselect id as k, amount as n from {{ ref('stg') }}\n{% if is_incremental() %}where amount > (select max(t.n) from {{ this }} t){% endif %}"
    shop.commit({"models/m.sql": model}).edit("models/m.sql", "as k, amount as n", "as key, amount as total")
    assert [line.rpartition(" <- ")[2] for line in shop.verdict()] == ["m models/m.sql:1", "m models/m.sql:3"]


CONTRACT = """
    models:
      - name: stg
        config: {contract: {enforced: true}}
        columns:
          - {name: id, data_type: int}
          - {name: user_id, data_type: int}
          - {name: amount, data_type: numeric}
"""


@pytest.mark.parametrize(
    "edits",
    [
        [("models/stg.sql", "  user_id,\n", "")],
        [("models/stg.sql", "  user_id,\n", ""), ("models/x.yml", "      - {name: user_id, data_type: int}\n", "")],
        [("models/stg.sql", "user_id,", "user_id::text as user_id,")],
        [("models/x.yml", "user_id, data_type: int", "user_id, data_type: text")],
        [("models/stg.sql", "amount", "amount, 1 as extra")],
        [("models/x.yml", "true", "false")],
    ],
)
def test_an_enforced_contract_is_a_promise_even_with_no_reader(edits, shop):
    shop.commit({"models/x.yml": CONTRACT})
    for edit in edits:
        shop.edit(*edit)
    (finding,) = shop.check()["findings"]
    assert (finding["rule"], finding["level"]) == ("dbt-contract-broken", "error")


def test_a_contract_may_gain_a_column_and_widen_one(shop):
    shop.commit({"models/x.yml": CONTRACT}).edit("models/stg.sql", "amount", "amount, 1 as extra")
    shop.write({"models/x.yml": CONTRACT.replace("int}", "bigint}") + "          - {name: extra, data_type: int}"})
    assert shop.verdict() == []


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("{% if %}", "does not parse"),
        ("{% include '/etc/passwd' %}", "cannot be rendered"),
        ("{{ ref.__globals__['names'] }}", "unsafe"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "steps"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "too deeply"),
        ("{{ 'x' * 10 ** 12 }}", "too large"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{% set s = namespace(t='x') %}{% for a in range(99) %}{% set s.t = s.t ~ s.t %}{% endfor %}", "too large"),
        ("{{ 'x'.ljust(10 ** 12) }}", "too large"),
        ("{{ exceptions.raise_compiler_error('no') }}", "raises an error"),
    ],
)
def test_a_model_that_cannot_be_rendered_keeps_its_tables_and_is_a_blind_spot(template, reason, shop):
    shop.commit(
        {
            "models/bad.sql": template + "select user_id from {{ ref('stg') }}",
            "models/m.sql": "select x from {{ ref('bad') }}",
        }
    )
    assert "stg > bad" in shop.edges()
    assert rename(shop) == []
    (spot,) = shop.check()["blind_spots"]
    assert (spot["at"]["path"], spot["near_change"], reason in spot["reason"]) == ("models/bad.sql", True, True)


def test_a_template_never_sees_the_real_environment(shop, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    shop.write({"models/m.sql": "select 1 as {{ env_var('SECRET') }}, 2 as {{ env_var('SECRET', 'b') }}"})
    assert "hunter2" not in json.dumps(shop.scan())
    assert shop.write({"downwind.toml": '[dbt]\nenv = { SECRET = "a" }'}).fields()["m"] == ["a"]


def test_columns_that_the_data_decides_are_a_blind_spot_and_the_rest_is_read(shop):
    pivot = "select id, {{ dbt_utils.pivot('user_id', dbt_utils.get_column_values(ref('stg'), 'user_id')) }} from {{ ref('stg') }} group by 1"
    shop.commit({"models/m.sql": pivot, "models/n.sql": "select whatever from {{ ref('m') }}"})
    assert (len(shop.scan()["blind_spots"]), shop.scan()["faults"]) == (1, [])
    assert rename(shop) == broken("m models/m.sql:1")


@pytest.mark.parametrize("now", ["date.today()", "datetime.now()"])
@pytest.mark.parametrize(
    "pick",
    [
        "[last, floor] | max",
        "[floor, last] | min",
        "last if last >= floor else floor",
        "last if floor < last else floor",
    ],
)
def test_a_date_can_be_compared_with_a_value_from_the_warehouse(now, pick, shop):
    model = (
        "{% set last = dbt_utils.get_column_values(ref('stg'), 'id')[0] %}"
        f"{{% set floor = modules.datetime.{now} - modules.datetime.timedelta(days=7) %}}"
        f"select user_id from {{{{ ref('stg') }}}} where id >= '{{{{ {pick} }}}}'"
    )
    shop.commit({"models/m.sql": model})
    assert ["is only known at run time" in spot["reason"] for spot in shop.scan()["blind_spots"]] == [True]
    assert rename(shop) == broken("m models/m.sql:1")


@pytest.mark.parametrize("with_manifest", [False, True])
def test_compiled_sql_stands_in_only_while_it_is_fresh(with_manifest, shop):
    model = "{{ secret.make(ref('stg')) }}\n-- reads user_id"
    shop.commit({".gitignore": "target/", "models/m.sql": model})
    node = {"original_file_path": "models/m.sql", "checksum": {"checksum": hashlib.sha256(model.encode()).hexdigest()}}
    shop.write({"target/compiled/shop/models/m.sql": 'select user_id from "db"."dev"."stg"'})
    shop.write({"target/manifest.json": json.dumps({"nodes": {"m": node}})} if with_manifest else {})
    assert shop.scan()["blind_spots"] == []
    assert rename(shop) == broken("m models/m.sql:2")
    shop.write({"models/m.sql": model + " and more"})
    os.utime(shop.root / "target/compiled/shop/models/m.sql", (0, 0))
    assert "secret.make" in shop.scan()["blind_spots"][0]["reason"]


def test_a_package_is_read_with_the_vars_of_its_own_test_project(repo):
    repo.commit(
        {
            "dbt_project.yml": "name: pack",
            "models/m.sql": "{{ config(enabled=var('on', false)) }} select a from {{ ref('input') }}",
            "integration_tests/dbt_project.yml": "name: harness\nvars: {on: true}",
            "integration_tests/packages.yml": "packages:\n  - local: ../",
            "integration_tests/models/input.sql": "select 1 as a",
        }
    )
    assert repo.edges() == {"input.a > m.a"}


def test_bad_yaml_and_python_models_are_blind_spots(shop):
    shop.write(
        {"models/x.yml": "models:\n  - name: [", "models/p.py": "def model(dbt, session):\n    return dbt.ref('stg')"}
    )
    assert [spot["at"]["path"] for spot in shop.scan()["blind_spots"]] == ["models/p.py", "models/x.yml"]
    assert "stg > p" in shop.edges()


def test_a_relation_is_a_mapping_as_packages_expect(shop):
    model = "{% set r = ref('stg') %}{% if r is mapping and r.get('metadata').get('type') == 'Relation' %}select id from {{ r }}{% endif %}"
    assert "stg.id > m.id" in shop.write({"models/m.sql": model}).edges()


def test_yaml_that_the_change_breaks_is_a_blind_spot_and_no_removal(shop):
    report = shop.write({"models/sources.yml": "sources: ["}).check()
    assert (report["findings"], report["blind_spots"][0]["near_change"]) == ([], True)
