"""Drafts, file names, strings, patterns and a laptop's dbt target leave the gate as strong as it was."""

import pytest
from downwind.sql.reading.detect import dialect_votes

FILES = {"t.sql": "create table t (a int, b int)", "q.sql": "select a from t"}
CONTRACT = """\
apiVersion: v3.2.0
kind: DataContract
id: t
version: 1.0.0
status: active
schema:
  - name: t
    properties:
      - {name: a, logicalType: integer}
      - {name: b, logicalType: integer}
"""
FLOW = "{apiVersion: v3.2.0, kind: DataContract, id: t, schema: [{name: t, properties: [{name: b}]}]}"


def rules(repo, *options):
    return [" ".join(line.split()[:2]) for line in repo.verdict(*options)]


def test_a_draft_does_not_unguard_its_table(repo):
    assert repo.commit(FILES).run("rank", "--draft", "3").code == 0
    assert "shadow" in next((repo.root / "contracts").iterdir()).read_text()
    assert rules(repo.commit().edit("t.sql", "a int", "c int")) == ["error field-removed"]


def test_shadow_softens_the_consumers_that_it_declares(repo):
    policy = "customProperties: [{property: consumers, value: [{name: crm, fields: [b]}]}%s]"
    repo.commit(FILES | {"t.odcs.yaml": CONTRACT + policy % ", {property: enforcement, value: shadow}"})
    assert rules(repo.edit("t.sql", ", b int", "")) == ["warning field-removed"]
    repo.commit(FILES | {"t.odcs.yaml": CONTRACT + policy % ""})
    assert rules(repo.edit("t.sql", ", b int", "")) == ["error field-removed"]


@pytest.mark.parametrize(
    "text",
    [
        CONTRACT.replace("DataContract", "datacontract"),
        FLOW,
        CONTRACT.replace("DataContract", '"DataContract"  # ODCS').replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_contract_of_any_name_is_held(text, repo):
    repo.commit(FILES | {"api/datacontract.yml": text, "other.yaml": "spec:\n  kind: DataContract"})
    assert repo.check()["blind_spots"] == []
    assert "on 1 file" in repo.run("lint", ".").out
    assert rules(repo.edit("t.sql", ", b int", "")) == ["error contract-violated"]
    assert not repo.write({"api/datacontract.yml": "kind: Other"}).check()["ok"]


def test_such_a_contract_has_a_history_through_moves(repo):
    repo.commit(FILES | {"old.yaml": CONTRACT}).git("mv", "old.yaml", "new.yaml")
    repo.commit().edit("new.yaml", "      - {name: b, logicalType: integer}\n", "").edit("new.yaml", "1.0.0", "1.1.0")
    repo.commit({"t.sql": "create table t (a int)"}).write({"t.sql": "create table t (a int, b text)"})
    run = repo.write({"new.yaml": CONTRACT.replace("b, logicalType: integer", "b, logicalType: string")}).run("check")
    assert (run.code, "1.0.0" in run.out) == (1, True)


def test_one_that_was_invalid_at_the_base_blocks_nothing(repo):
    repo.commit(FILES | {"c.yaml": "kind: DataContract\nschema: [{{ x }"})
    assert repo.edit("t.sql", ", b int", "").check("--strict")["ok"]
    repo.git("mv", "c.yaml", "d.yaml")
    assert repo.check()["ok"]


@pytest.mark.parametrize(
    "sql",
    [
        "comment on table t is 'from `scale`, as int64'",
        "insert into t values ('it''s a `b`', 'a \\' `b`', 'c:\\', '`b`')",
        "comment on table t is $$a `b`$$; select 1",
        'select "variant", "`b`" from t',
        "# it's auto_increment\nselect {# `b` #} '`b`'",
        "copy t from stdin;\n1\tit's `b`\n\\.\nselect '`b`'",
    ],
)
def test_only_code_tells_a_dialect(sql):
    assert dialect_votes(sql) == {}
    assert list(dialect_votes(sql + ";\ncreate table u (a int auto_increment)")) == ["mysql"]


def test_the_body_of_a_function_is_code():
    assert "postgres" in dialect_votes("create function f() returns int as $$ select '1'::int $$; select 1")


def test_a_pattern_that_matches_nothing_is_a_warning(repo):
    config = 'exclude = ["q.sql"]\ninclude = ["report/tests/**"]'
    repo.commit(FILES | {"reports/tests/r.sql": "select b from t", "downwind.toml": config})
    assert repo.verdict() == ["warning pattern-unmatched downwind.toml.report/tests/** at downwind.toml:2"]
    assert repo.edit("downwind.toml", "report/", "reports/").commit().verdict() == []


def warehouse(targets):
    return {
        "app/go.mod": "",
        "app/t.sql": FILES["t.sql"],
        "dw/dbt_project.yml": "name: dw\nprofile: dw",
        "dw/profiles.yml": f"dw: {{target: mine, outputs: {{mine: {{type: duckdb}}, {targets}}}}}",
        "dw/macros/source.sql": "{% macro source(s, t) %}{% if target.type == 'duckdb' %}local{% else %}"
        "{{ return(builtins.source(s, t)) }}{% endif %}{% endmacro %}",
        "dw/models/s.yml": "sources: [{name: public, tables: [{name: t}]}]",
        "dw/models/m.sql": "select a from {{ source('public', 't') }}",
    }


@pytest.mark.parametrize(
    "targets", ["prod: {type: trino}", "dev_prod: {type: duckdb}, eu-prod: {type: trino}", "lake: {type: trino}"]
)
def test_dbt_is_judged_as_production_runs_it(targets, repo):
    assert rules(repo.commit(warehouse(targets)).edit("app/t.sql", "a int", "c int")) == ["error field-removed"]


def test_a_profile_with_only_a_laptop_says_so(repo):
    assert "none for production" in repo.commit(warehouse("")).run("check").out
