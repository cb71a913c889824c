from downwind.contracts.read import read_contract

from support import downwind


def test_a_producers_contract_is_narrow_and_holds(shop):
    shop.commit({shop.path: None, "reports/all.sql": "create view everything as select * from orders;"})
    shop.commit({"reports/mail.sql": "select email from everything;"})
    assert shop.run("infer", "orders", "-o", shop.path).code == 0
    contract = read_contract(shop.text)
    fields = contract.schema[0].fields
    assert {path: (one.logical_type, one.required) for path, one in fields.items()} == {
        "id": ("integer", True),
        "user_id": ("integer", True),
        "amount": ("number", True),
        "email": ("string", False),
    }
    assert [one.username for one in contract.team] == ["@shop/checkout"]
    assert contract.consumers == ()
    assert shop.found() == []
    assert shop.run("lint").code == 0
    assert shop.commit().migrate("alter table orders alter column amount drop not null;").found() == [
        "error contract-violated amount"
    ]


def test_a_consumers_contract_outlives_its_code(shop):
    shop.commit({shop.path: None, "jobs/other.sql": "select status from orders;"})
    text = shop.run("infer", "orders", "--consumer").out
    assert list(read_contract(text).schema[0].fields) == ["user_id", "amount", "status"]
    shop.commit({"needs.odcs.yaml": text, "jobs/other.sql": None})
    assert shop.migrate("alter table orders drop column status;").found() == ["error field-removed status"]


def test_a_consumer_is_the_folder_that_it_is_run_in(shop):
    shop.write({"jobs/other.sql": "select status from orders;"})
    contract = read_contract(downwind("infer", "--consumer", "-C", shop.root / "jobs").out)
    assert [(one.name, list(one.fields)) for one in contract.schema] == [("orders", ["status"])]


def test_bad_input(shop, text):
    assert "Did you mean `orders`" in shop.run("infer", "ordrs").err
    assert "is a field" in shop.run("infer", "orders.amount").err
    assert shop.run("infer").code == 2
    assert (shop.run("infer", "orders", "-o", shop.path).code, shop.text) == (2, text)
