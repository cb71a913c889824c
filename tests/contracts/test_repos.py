"""Contracts on both sides of a boundary between repositories."""

import pytest

from support import Repo

HOW = ["path", "facts"]


def listing(how, other):
    name = other.root.name
    if how == "facts":
        assert other.run("publish", f"../{name}.json").code == 0
    return {"downwind.toml": f'[[repos]]\nname = "{name}"\n{how} = "../{name}{".json" * (how == "facts")}"\n'}


@pytest.mark.parametrize("how", HOW)
def test_the_producer_honours_a_consumers_contract(shop, tmp_path, how):
    support = Repo(tmp_path / "support").commit(
        listing("path", shop) | {"q.sql": "select id, internal_note from orders"}
    )
    assert support.run("infer", "--consumer", "-o", "needs.odcs.yaml").code == 0
    support.commit({"q.sql": None, "downwind.toml": None, "CODEOWNERS": "* @shop/support"})
    assert shop.commit(listing(how, support)).found() == []
    shop.migrate("alter table orders alter column internal_note type integer using 0;")
    assert shop.found() == ["error contract-violated internal_note"]
    (finding,) = shop.migrate("alter table orders drop column internal_note;").check()["findings"]
    assert [(one["at"]["repo"], one["owners"]) for one in finding["readers"]] == [("support", ["@shop/support"])]


@pytest.mark.parametrize("how", HOW)
def test_a_consumer_is_warned_of_the_producers_deprecation(shop, tmp_path, how):
    assert shop.run("deprecate", "coupon").code == 0
    support = Repo(tmp_path / "support").commit(
        listing(how, shop.commit()) | {"all.sql": "create view wide as select * from orders"}
    )
    assert support.write({"q.sql": "select coupon from wide"}).verdict() == [
        "warning deprecated-read public.orders.coupon at q.sql:1 <- q q.sql:1"
    ]


def test_an_unmarked_contract_in_another_repository_is_a_need(shop, tmp_path, text):
    support = Repo(tmp_path / "support").commit({"needs.odcs.yaml": text.replace("id: orders", "id: support")})
    shop.commit(listing("path", support) | {shop.path: None})
    assert shop.migrate("alter table orders drop column coupon;").found() == ["error field-removed coupon"]


def test_a_reader_of_another_repositorys_table_may_need_less(shop, tmp_path, text):
    support = type(shop)(tmp_path / "support")
    support.commit(listing("path", shop) | {shop.path: text, "q.sql": "select id from orders"})
    assert support.undeclare("status").found() == []
