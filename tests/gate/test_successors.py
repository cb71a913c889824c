import pytest

from fixing import LOADS
from support import Repo

SENDS = """
    import json
    from confluent_kafka import Producer

    def placed(order):
        Producer({}).produce("orders", json.dumps({"user_id": order.buyer, "seller_id": order.seller}))
"""
VIEW = "create view v as select max((payload->>'user_id')::int) as top from events where payload->>'user_id' <> '0'"
EITHER = "coalesce(payload->>'{}', payload->>'user_id')"
TRIGGER = """
    alter table orders add column account_id bigint;
    create function in_step() returns trigger language plpgsql as $$
    begin new.account_id := new.user_id; return new; end $$;
    create trigger in_step before insert or update on orders for each row execute function in_step();
    update orders set account_id = user_id;
"""


@pytest.fixture
def events(repo):
    return repo.commit(
        {"send.py": SENDS, "load.py": LOADS, "db/V1__a.sql": "create table events (payload jsonb)", "v.sql": VIEW}
    )


@pytest.mark.parametrize("keys", ['"account_id"', '"account_id": order.buyer, "user_id"'], ids=["renamed", "both"])
def test_falling_back_on_the_old_key_is_no_new_logic(events, keys):
    events.edit("send.py", '"user_id"', keys).edit("v.sql", "payload->>'user_id'", EITHER.format("account_id"))
    assert events.verdict() == []


def test_falling_back_from_another_key_is_new_logic(events):
    events.edit("v.sql", "payload->>'user_id'", EITHER.format("seller_id"))
    assert {one.split()[1] for one in events.verdict()} == {"logic-changed"}


@pytest.mark.parametrize("read", ["account_id", "coalesce(account_id, user_id)"])
def test_a_column_that_a_trigger_keeps_in_step_is_the_same_column(repo, read):
    files = {"db/V1__a.sql": "create table orders (user_id bigint)", "db/V2__b.sql": TRIGGER}
    repo.commit(files | {"v.sql": "create view v as select user_id + 1 as n from orders"})
    assert repo.edit("v.sql", "user_id", read).verdict() == []


ADDED = {
    "db/V1__a.sql": "create table orders (id int, user_id bigint, seller_id bigint)",
    "db/V2__b.sql": "alter table orders add column account_id bigint",
    "place.sql": "insert into orders (id, user_id, seller_id) values (1, 2, 3)",
    "v.sql": "create view v as select user_id as buyer from orders",
}
CONTRACT = """
    apiVersion: v3.2.0
    kind: DataContract
    id: orders
    version: 1.0.0
    status: active
    schema:
      - name: orders
        properties:
          - {name: user_id, logicalType: integer}
          - {name: account_id, logicalType: integer}
"""
UNWRITTEN = "error successor-unwritten public.orders.account_id at v.sql:1 <- public.v v.sql:1 (null)"


def errors(repo):
    return [one for one in repo.verdict() if one.startswith("error")]


def announce(repo):
    assert repo.commit({"o.odcs.yaml": CONTRACT}).run("deprecate", "user_id", "--replaced-by", "account_id").code == 0
    return repo


def test_a_reader_may_not_move_to_a_column_that_nothing_writes(repo):
    assert errors(repo.commit(ADDED).edit("v.sql", "user_id", "account_id")) == [UNWRITTEN]
    assert errors(repo.edit("v.sql", "account_id", "coalesce(account_id, user_id)")) == []
    assert errors(repo.edit("v.sql", "coalesce(account_id, user_id)", "seller_id")) == []


def test_where_no_writer_is_seen_it_takes_a_contract_to_name_the_successor(repo):
    assert errors(repo.commit(ADDED | {"place.sql": "select 1"}).edit("v.sql", "user_id", "account_id")) == []
    announce(repo.write({"v.sql": ADDED["v.sql"]})).commit()
    assert errors(repo.edit("v.sql", "user_id", "account_id")) == [UNWRITTEN]


def test_the_order_under_a_contract(repo):
    announce(repo.commit(ADDED)).commit().edit("v.sql", "user_id", "account_id")
    assert repo.verdict() == [UNWRITTEN]
    repo.write({"place.sql": "insert into orders (id, user_id, account_id) values (1, 2, 2)"})
    assert repo.verdict() == [UNWRITTEN.replace("error", "warning")]
    assert repo.write({"db/V3__c.sql": "update orders set account_id = user_id"}).verdict() == []


@pytest.mark.parametrize("how", ['path = "../app"', 'facts = "../app.json"'])
def test_the_order_holds_across_repositories(repo, tmp_path, how):
    app = announce(Repo(tmp_path / "app").commit(ADDED | {"v.sql": "select 1"})).commit()
    app.run("publish", tmp_path / "app.json")
    repo.commit({"downwind.toml": f'[[repos]]\nname = "app"\n{how}', "v.sql": ADDED["v.sql"]})
    assert repo.edit("v.sql", "user_id", "account_id").verdict() == [UNWRITTEN]
    app.commit({"db/V2__b.sql": TRIGGER}).run("publish", tmp_path / "app.json")
    assert repo.verdict() == []


def test_a_key_that_is_not_sent(events):
    assert not events.edit("v.sql", "user_id", "account_id").check()["ok"]


def test_a_misspelt_successor_blocks(repo):
    announce(repo.commit(ADDED))
    assert repo.check()["ok"]
    (finding,) = repo.edit("o.odcs.yaml", "value: account_id", "value: acount_id").check()["findings"]
    assert (finding["rule"], finding["level"], finding["help"]) == (
        "successor-unknown",
        "error",
        "Did you mean `account_id`?",
    )
