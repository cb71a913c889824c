"""Code against contract."""

import pytest

VIEW = "create view paid as\nselect o.id, o.amount, u.country\nfrom orders o\njoin users u on u.id = o.user_id;\n"
PAID = """
apiVersion: v3.2.0
kind: DataContract
id: paid
version: 1.0.0
schema:
  - name: paid
    properties:
      - {name: amount, logicalType: number, required: true}
      - {name: country, logicalType: string, required: true}
"""


@pytest.mark.parametrize(
    ("sql", "found"),
    [
        ("drop column status", ["error contract-violated status"]),
        ("drop column coupon", ["error contract-violated coupon"]),
        ("rename column status to state", ["error contract-violated status"]),
        ("alter column status drop not null", ["error contract-violated status"]),
        ("alter column status type integer using 0", ["error contract-violated status"]),
        ("alter column amount type double precision", ["error contract-violated amount"]),
        ("alter column amount type numeric(18, 4)", ["error contract-violated amount"]),
        ("alter column created_at type date", ["error contract-violated created_at"]),
        ("alter column created_at type timestamp", ["error contract-violated created_at"]),
        ("alter column status type varchar(64)", ["warning contract-violated status"]),
        ("alter column status type varchar(16)", []),
        ("alter column email set not null", []),
        ("drop column internal_note", []),
        ("add column channel text", []),
    ],
)
def test_migration(shop, sql, found):
    assert shop.migrate(f"alter table orders {sql};").found() == found


def test_a_break_that_readers_show_is_one_finding(shop):
    shop.migrate("alter table orders rename column user_id to account_id;")
    assert shop.found() == ["error field-removed user_id"]
    assert "the contract `orders` promises it" in shop.messages()


def test_the_table_is_dropped(shop):
    assert shop.write({"reports/revenue.sql": None}).migrate("drop table orders;").found() == [
        "error contract-violated"
    ]


def test_a_table_of_the_same_name_does_not_stand_in(shop):
    shop.commit(
        {
            "other/go.mod": "",
            "other/schema.sql": "create table orders (id bigint primary key);",
            "reports/revenue.sql": None,
        }
    )
    assert "error contract-violated" in shop.migrate("drop table orders;").found()


def test_promising_what_the_code_lacks(shop):
    assert shop.declare("{name: channel, logicalType: string}").found() == ["error contract-violated channel"]
    assert shop.migrate("alter table orders add column channel text;").found() == []


def test_a_violation_at_the_base_is_counted_and_linted(shop):
    shop.migrate("alter table orders drop column status;").commit().migrate("alter table orders add column x text;")
    report = shop.check()
    assert (report["findings"], report["existing_faults"]) == ([], 1)
    lint = shop.run("lint", "--format", "json")
    assert (lint.code, [one["rule"] for one in lint.json["findings"]]) == (1, ["contract-violated"])


def test_closed_and_reserved(shop):
    shop.policy("reserved", "[legacy_id]").commit()
    assert shop.migrate("alter table orders add column legacy_id int;").found() == ["error name-reused legacy_id"]
    shop.commit().policy("closed", "true")
    assert shop.found() == ["error contract-violated internal_note"]


def test_names_match_as_the_engine_folds_them(shop):
    shop.change("- name: status", "- name: Order status\n        physicalName: STATUS").change(
        "- name: orders", "- name: Orders\n    physicalName: SHOP_DB.PUBLIC.ORDERS"
    ).commit()
    assert shop.migrate("alter table orders drop column status;").found() == ["error contract-violated STATUS"]


@pytest.fixture
def paid(shop):
    users = "create table users (id bigint primary key, country text not null);"
    return shop.migrate(users).commit({"reports/paid.sql": VIEW, "reports/paid.odcs.yaml": PAID})


def test_an_outer_join_makes_a_required_field_nullable(paid):
    assert "error contract-violated country" in paid.edit("reports/paid.sql", "join", "left join").found()


def test_new_logic_blocks_only_in_the_fields_under_contract(paid):
    assert paid.edit("reports/paid.sql", "o.id,", "o.id + 1 as id,").found() == ["warning logic-changed id"]
    assert paid.commit().edit("reports/paid.sql", "o.amount", "o.amount / 100 as amount").found() == [
        "error logic-changed amount"
    ]
    paid.write({"downwind.toml": 'levels = { logic-changed = "warning" }'})
    assert "warning logic-changed amount" in paid.found()


def test_new_logic_upstream_of_a_contract_blocks(paid):
    paid.write({"reports/clean.sql": "create view clean as select id, user_id, amount from orders;"})
    paid.edit("reports/paid.sql", "orders o", "clean o").commit()
    assert paid.edit("reports/clean.sql", "amount", "amount * 100 as amount").found() == ["error logic-changed amount"]


def test_keys_inside_json(shop):
    sql = "insert into events (payload) select jsonb_build_object('order', id, 'state', status) from orders;"
    contract = PAID.replace("name: paid", "name: events").partition("      - ")[0] + (
        "      - {name: payload, properties: [{name: state, logicalType: string, required: true}]}\n"
    )
    shop.migrate("create table events (payload jsonb);").commit({"jobs/emit.sql": sql, "events.odcs.yaml": contract})
    assert shop.edit("jobs/emit.sql", "'state'", "'status'").found() == ["error contract-violated payload.state"]


def test_a_producer_that_is_not_read_is_a_blind_spot(shop):
    report = shop.write({"paid.odcs.yaml": PAID}).check()
    assert report["ok"]
    assert ["no code that Downwind reads produces `paid`" in spot["reason"] for spot in report["blind_spots"]] == [True]
    assert not shop.check("--strict")["ok"]


def test_shadow_softens_its_own_clauses_and_no_reader_in_code(shop):
    shop.policy("enforcement", "shadow").commit().migrate("alter table orders drop column status, drop column user_id;")
    assert shop.found() == ["error field-removed user_id", "warning contract-violated status"]
    assert "enforcement: shadow" in shop.messages()


def test_shadow_does_not_help_the_change_that_sets_it(shop):
    shop.policy("enforcement", "shadow").migrate("alter table orders drop column status;")
    assert shop.found() == ["error contract-violated status", "warning policy-weakened enforcement"]


def test_shadow_has_no_say_outside_its_fields(shop):
    shop.policy("enforcement", "shadow").commit({"reports/notes.sql": "select internal_note from orders;"})
    assert shop.migrate("alter table orders drop column internal_note;").found() == [
        "error field-removed internal_note"
    ]
