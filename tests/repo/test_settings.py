"""downwind.toml and CODEOWNERS."""

import pytest


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('#\ndialekt = "postgres"', "downwind.toml:2: unknown key `dialekt`. Did you mean `dialect`?"),
        ('[[systems]]\nname = "a"\npath = []', "downwind.toml:3: unknown key `path`. Did you mean `paths`?"),
        ('dialect = "postgress"', "Did you mean `postgres`?"),
        ('levels = { field-remove = "off" }', "Did you mean `field-removed`"),
        ('levels = { field-removed = "fatal" }', 'A level is "error"'),
        ('exclude = "scratch"', "in `exclude`"),
        ("dialect = ", "not valid TOML"),
        ("format = 2", "newer"),
        ('[[copies]]\nfrom = "a*"\nto = "b"', "one `*` on both sides"),
    ],
)
def test_a_bad_config_says_what_and_where(text, said, repo):
    run = repo.commit({"downwind.toml": text}).run("check")
    assert (run.code, run.out) == (2, "")
    assert said in run.err


def test_a_system_sets_name_dialect_and_schema(repo):
    config = '[[systems]]\nname = "events"\npaths = ["db/ch/**"]\ndialect = "clickhouse"\ndefault_schema = "prod"'
    repo.write(
        {
            "downwind.toml": config.encode("utf-16"),
            "db/ch/t.sql": "create table t (Id Int8)",
            "u.sql": "create table U (A int)",
        }
    )
    assert [(one["id"], one["fields"][0]["name"]) for one in repo.scan()["assets"]] == [
        ("events:prod.t", "Id"),
        ("shop:public.u", "a"),
    ]


GITHUB, GITLAB = ".github/CODEOWNERS", ".gitlab/CODEOWNERS"


@pytest.mark.parametrize(
    ("file", "text", "owners"),
    [
        (GITHUB, "* @all\n*.sql @sql me@example.com # @not\n/other/ @no", ["@sql", "me@example.com"]),
        (GITHUB, "* @all\n/db/", []),
        (GITHUB, "* @all\ndb/* @one-level\nmodels/t.sql @anchored", ["@all"]),
        (GITHUB, "models @anywhere", ["@anywhere"]),
        (GITHUB, "db/**/t.sql @deep\n!db/ @no\n[d]b/ @no\ndb/ not-an-owner", ["@deep"]),
        (GITLAB, "models/t.sql @any-depth", ["@any-depth"]),
        (GITLAB, "* @all\n[Data][2] @default\ndb/\n^[Docs]\n*.md @no\n[data]\n*.py @no", ["@all", "@default"]),
        (
            GITLAB,
            "[A]\n!db/\n* @no\n[B]\n*.sql @@maintainer @group/sub/sub # @also",
            ["@@maintainer", "@group/sub/sub", "@also"],
        ),
        ("CODEOWNERS", "[A] @a\n*\n[B] @b\n*", ["@a", "@b"]),
    ],
)
def test_owners(file, text, owners, repo):
    repo.write({file: text, "db/models/t.sql": "create table t (a int)"})
    assert repo.scan()["assets"][0]["owners"] == owners


def test_a_var_may_be_any_integer(repo):
    config = f"[dbt]\nvars = {{most = {10**30}}}"
    repo.commit(
        {"downwind.toml": config, "dbt_project.yml": "name: a", "models/a.sql": "select {{ var('most') }} as n"}
    )
    assert repo.verdict() == []
    assert repo.fields() == {"a": ["n"]}
