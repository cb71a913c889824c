import pytest

from fixing import LOADS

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
