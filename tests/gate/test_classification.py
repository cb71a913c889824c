"""Classes follow the data, and `check` stops them at the border."""

import textwrap

import pytest

from support import Repo

CONTRACT = """
    apiVersion: v3.2.0
    kind: DataContract
    id: users
    version: 1.0.0
    status: active
    schema:
      - name: users
        properties:
          - {name: id, classification: internal}
          - {name: email, classification: pii}
          - {name: country, classification: public}
    customProperties:
      - {property: regions, value: [eu]}
"""
CONFIG = """
    [[systems]]
    name = "open"
    paths = ["open/**"]
    classification = "public"

    [[systems]]
    name = "us"
    paths = ["us/**"]
    region = "us-east-1"

    [[systems]]
    name = "dublin"
    paths = ["dublin/**"]
    region = "eu-west-1"

    [classification]
    masks = { sha256 = "pseudonymous-id", "util.redact" = "public" }
"""


@pytest.fixture
def shop(repo):
    return repo.commit({
        "db/V1__users.sql": "create table users (id bigint, email text, country text);",
        "views/contacts.sql": "create view contacts as\nselect country, lower(email) as address from users;",
        "users.odcs.yaml": CONTRACT,
        "downwind.toml": CONFIG,
    })  # fmt: skip


def test_personal_data_in_a_public_system_fails_with_its_path(shop):
    shop.write({"open/a.sql": "create view a as\nselect * from contacts;\ncreate view b as select address from a;"})
    [finding] = shop.check()["findings"]
    assert (finding["rule"], finding["level"], finding["field"]) == ("data-exposed", "error", "address")
    assert [step["name"] for step in finding["path"]] == [
        "public.users.email",
        "public.contacts.address",
        "public.a.address",
    ]
    assert [one["name"] for one in finding["downstream"]] == ["public.b"]
    assert "lower(email)" in shop.run("check").out
    assert "| Path |" in shop.run("check", "--format", "markdown").out


@pytest.mark.parametrize(
    ("value", "leaks"),
    [
        ("count(distinct email)", False),
        ("sum(case when email like '%.org' then 1 else 0 end)", False),
        ("email is null", False),
        ("util.redact(lower(email))", False),
        ("upper(util.redact(email))", False),
        ("country", False),
        ("sha256(email::bytea)", True),
        ("md5(email)", True),
        ("max(email)", True),
        ("util.redact(email) || email", True),
        ("coalesce(util.redact(email), email)", True),
        ("count(email) || max(email)", True),
        ("json_build_object('e', email)", True),
        ("to_jsonb(users)", True),
    ],
)
def test_what_ends_a_class(shop, value, leaks):
    shop.write({"open/a.sql": f"create view a as select {value} as x from users where email <> '';"})
    assert {one["rule"] for one in shop.check()["findings"]} == ({"data-exposed"} if leaks else set())


def test_a_mask_lowers_the_class_to_what_it_declares(shop):
    shop.edit("downwind.toml", 'classification = "public"', 'classification = "pseudonymous-id"').commit()
    shop.write(
        {"open/a.sql": "create view a as with t as (select sha256(email::bytea) as h from users) select * from t;"}
    )
    assert shop.verdict() == []


def test_taking_a_mask_away_upstream_is_the_cause(shop):
    shop.edit("views/contacts.sql", "lower(", "util.redact(")
    shop.commit({"open/a.sql": "create view a as select address from contacts;"})
    shop.edit("views/contacts.sql", "util.redact(", "trim(")
    assert "error data-exposed public.a.address at views/contacts.sql:2" in shop.verdict()


def test_regions(shop):
    shop.write({"dublin/a.sql": "create view a as select email from users;"})
    shop.write({"us/b.sql": "create view b as select country, email from users;"})
    assert shop.verdict() == ["error region-forbidden public.b.email at us/b.sql:1"]


def test_an_old_flow_does_not_block_and_a_new_label_only_warns(shop):
    shop.commit({"open/a.sql": "create view a as select email, country from users;"})
    shop.edit("open/a.sql", "create view a as", "create view a as\n")
    assert shop.verdict() == []
    assert shop.check()["existing_faults"] == shop.run("lint", "--all").out.count("error[data-exposed]") == 1
    shop.edit("users.odcs.yaml", "classification: public", "classification: pii")
    assert [line.split(" at ")[0] for line in shop.verdict()] == ["warning data-exposed public.a.country"]


def test_an_asset_that_its_contract_calls_public(shop):
    public = CONTRACT.partition("    schema:")[0].replace("id: users", "id: stats")
    public += (
        "    schema:\n      - name: stats\n        properties:\n          - {name: country, classification: public}\n"
    )
    shop.commit({"stats.odcs.yaml": public, "views/stats.sql": "create view stats as select country from users;"})
    shop.edit("views/stats.sql", "country", "country, id, email")
    assert shop.verdict() == ["error data-exposed public.stats.email at views/stats.sql:1"]


def test_shadow_mode_warns(shop):
    shop.edit("users.odcs.yaml", "customProperties:", "customProperties:\n  - {property: enforcement, value: shadow}")
    shop.commit().write({"open/a.sql": "create view a as select email from users;"})
    assert shop.verdict() == ["warning data-exposed public.a.email at open/a.sql:1"]


@pytest.mark.parametrize(("value", "leaks"), [("redact(row['email'])", False), ("row['email'].lower()", True)])
def test_code_that_sends_to_a_public_topic(shop, value, leaks):
    shop.edit("downwind.toml", 'name = "open"\npaths = ["open/**"]', 'name = "kafka"').commit()
    code = f"""
        import json, psycopg
        from confluent_kafka import Producer

        def redact(text):
            return text[:1] + "***"

        def main():
            for row in psycopg.connect().execute("select email from users").fetchall():
                event = {{"email": {value}}}
                Producer({{}}).produce("feed", json.dumps(event))
    """
    assert bool(shop.write({"feed.py": code}).verdict()) == leaks


def test_a_misspelt_class_is_refused(shop):
    run = shop.edit("downwind.toml", 'classification = "public"', 'classification = "pubic"').run("check")
    assert run.code == 2
    assert "Did you mean `public`" in run.err


def test_a_change_cannot_quietly_declare_its_own_mask(shop):
    shop.write({"open/a.sql": "create view a as select upper(left(email, 99)) as x from users;"})
    shop.edit("downwind.toml", "masks = { ", 'masks = { left = "public", ')
    assert [one["rule"] for one in shop.check()["findings"]] == ["config-narrowed"]


@pytest.mark.parametrize("how", ["path", "facts"])
def test_classes_limits_and_masks_cross_repositories(how, repo, tmp_path):
    def listing(other):
        assert other.run("publish", tmp_path / f"{other.root.name}.json").code == 0
        where = other.root if how == "path" else f"{other.root}.json"
        return f'[[repos]]\nname = "{other.root.name}"\n{how} = "{where}"\n'

    repo.commit({
        "db/V1__users.sql": "create table users (id bigint, email text, country text);",
        "contacts.sql": "create view contacts as select country as place, country as hint from users;",
        "users.odcs.yaml": CONTRACT,
    })  # fmt: skip
    portal = Repo(tmp_path / "portal").commit({"downwind.toml": listing(repo) + textwrap.dedent(CONFIG)})
    portal.write({"open/a.sql": "create view a as select email from users"})
    assert portal.verdict() == ["error data-exposed public.a.email at open/a.sql:1"]
    portal.commit({"open/a.sql": "create view a as select place, util.redact(hint) as hint from contacts"})
    repo.commit({"downwind.toml": listing(portal)})
    assert "data-exposed" not in str(repo.edit("contacts.sql", "country as hint", "email as hint").verdict())
    repo.edit("contacts.sql", "country as place", "email as place")
    assert "error data-exposed public.a.place at contacts.sql:1" in repo.verdict()
