"""The values that code spells out, against those that a contract allows."""

import pytest

TABLE = """
create type state as enum ('new', 'paid');
create table orders (status state, kind text check (kind in ('a', 'b')), amount numeric, note text);
"""
CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.0.0
schema:
  - name: orders
    properties:
      - {name: status, logicalType: string, enum: [{value: new}, {value: paid}]}
      - {name: kind, logicalType: string, logicalTypeOptions: {pattern: "^[a-c]$"}}
      - {name: amount, logicalType: number}
"""


def found(repo):
    return [f"{one['level']} {one['rule']} {one['field']} at {one['at']['path']}" for one in repo.check()["findings"]]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("alter type state add value 'lost' after 'new'", "error contract-violated status"),
        ("alter type public.state rename value 'paid' to 'settled'", "error contract-violated status"),
        (
            "create type next as enum ('new', 'lost'); alter table orders alter status type next using status::text::next;"
            "alter type state rename to old; alter type next rename to state; drop type old;",
            "error contract-violated status",
        ),
        (
            "alter table orders add constraint k check (kind = any (array['a'::text, 'z'::text]))",
            "error contract-violated kind",
        ),
        ("alter table orders add constraint k check (kind in ('a', 'b', 'c'))", None),
        ("alter table orders add constraint k check (kind not in ('z'))", None),
        ("alter table orders alter amount type numeric using amount * 100", "error logic-changed amount"),
        ("update orders set amount = round(amount / 100.0, 2)", "error logic-changed amount"),
        ("update orders set amount = amount * 100 where kind = 'a'", None),
    ],
)
def test_a_migration_keeps_to_the_promised_values(repo, sql, expected):
    repo.commit({"db/1_a.sql": TABLE, "orders.odcs.yaml": CONTRACT}).write({"db/2_b.sql": sql})
    assert found(repo) == [f"{expected} at db/2_b.sql"] * bool(expected)
    assert found(repo.commit().write({"db/3_c.sql": "alter table orders add more int"})) == []


def test_a_script_keeps_to_them_too(repo):
    repo.commit({"t.sql": TABLE, "orders.odcs.yaml": CONTRACT, "w.sql": "update orders set status = 'paid'"})
    assert found(repo.edit("w.sql", "paid", "new")) == []
    assert found(repo.edit("w.sql", "new", "lost")) == ["error contract-violated status at w.sql"]
    assert "may be 'lost', which breaks the `enum` of the contract `orders`" in repo.check()["findings"][0]["message"]


def test_values_that_the_table_already_allowed_do_not_block_its_first_contract(repo):
    repo.commit({"t.sql": TABLE.replace("'paid'", "'paid', 'legacy'")})
    assert found(repo.write({"orders.odcs.yaml": CONTRACT})) == []


def test_infer_promises_the_values_that_the_table_allows(repo):
    assert repo.commit({"t.sql": TABLE}).run("infer", "orders", "-o", "orders.odcs.yaml").code == 0
    assert found(repo) == []
    assert found(repo.commit().edit("t.sql", "'b'", "'b', 'c'")) == ["error contract-violated kind at t.sql"]


EVENTS = CONTRACT.replace("name: orders", "name: placed").replace(
    "number}", "number, logicalTypeOptions: {minimum: 0}}"
)
PYTHON = """
import enum, json, os
from confluent_kafka import Producer

class State(enum.Enum):
    PAID = "paid"

def send(order):
    event = {"status": "paid", "kind": "a", "amount": 1}
    Producer({}).produce("placed", json.dumps(event))
"""


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"status": "paid"', '"status": "lost"', "status"),
        ('"status": "paid"', '"status": "paid" if order.paid else "lost"', "status"),
        ('"status": "paid"', '"status": "new"', None),
        ('"status": "paid"', '"status": State.PAID.value', None),
        ('"status": "paid"', '"status": "PAID".lower()', None),
        ('"status": "paid"', '"status": os.environ.get("STATUS", "unset")', None),
        ('"kind": "a"', '"kind": "z"', "kind"),
        ('"amount": 1', '"amount": -1', "amount"),
    ],
)
def test_an_event_keeps_to_them_too(repo, old, new, field):
    repo.commit({"send.py": PYTHON, "placed.odcs.yaml": EVENTS}).edit("send.py", old, new)
    violations = [one for one in found(repo) if "contract-violated" in one]
    assert violations == [f"{'warning' if ' if ' in new else 'error'} contract-violated {field} at send.py"] * bool(
        field
    )


def test_a_column_that_outgrows_its_max_length(shop):
    shop.migrate("alter table orders add code varchar(8);")
    shop.declare("{name: code, logicalType: string, logicalTypeOptions: {maxLength: 20}}").commit()
    assert shop.migrate("alter table orders alter code type varchar(20);").found() == []
    assert shop.migrate("alter table orders alter code type varchar(80);").found() == ["warning contract-violated code"]
