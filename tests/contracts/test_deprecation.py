import difflib

import pytest
from downwind.contracts.lint import mistakes
from downwind.contracts.read import parse, read_contract

DROP = "alter table orders drop column user_id;"


@pytest.fixture
def noticed(shop):
    """`user_id` is deprecated from 1 to 15 March, and `account_id` ships beside it."""
    shop.migrate("alter table orders add column account_id bigint;")
    shop.notice = shop.run("deprecate", "orders.user_id", "--replaced-by", "account_id")
    assert shop.notice.code == 0, shop.notice.err
    return shop


def moved(shop):
    return shop.commit().edit("reports/revenue.sql", "user_id", "account_id").commit()


def removed(shop):
    return shop.undeclare("user_id").migrate(DROP)


def test_the_notice_names_the_owners_the_date_and_the_lines(noticed):
    for words in ("To: @shop/analytics", "2031-03-15", "Read `account_id` instead", "reports/revenue.sql:2"):
        assert words in noticed.notice.out
    assert noticed.found() == []


def test_the_edit_only_adds_lines(noticed, text):
    changes = [line for line in difflib.ndiff(text.split("\n"), noticed.text.split("\n")) if line[0] in "+-"]
    assert [line for line in changes if line[0] == "-"] == []
    assert "classification: pseudonymous-id\n\n      # Finance reads this." in noticed.text
    assert list(mistakes(parse(noticed.text), read_contract(noticed.text))) == []


def test_an_older_file_gets_only_what_its_version_allows(shop):
    shop.write({shop.path: shop.text.replace("v3.2.0", "v3.1.0").replace("\n", "\r\n").encode("utf-8-sig")})
    assert shop.run("deprecate", "coupon").code == 0
    data = (shop.root / shop.path).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    assert data.count(b"\n") == data.count(b"\r\n")
    assert shop.run("lint", shop.path).code == 0
    assert read_contract(data.decode("utf-8-sig")).schema[0].fields["coupon"].deprecated


def test_removal_passes_once_the_date_has_come(noticed, on):
    removed(moved(noticed))
    on("2031-03-14")
    assert noticed.found() == ["error deprecation-unfinished user_id"]
    on("2031-03-15")
    assert noticed.found() == []
    # Every earlier version requires it, and it stays exempt.
    assert noticed.commit().declare("{name: internal_note, logicalType: string}").found() == []


def test_the_successor_of_a_required_field_may_be_required(noticed, on):
    noticed.migrate("alter table orders alter column account_id set not null;")
    noticed.change("- name: account_id\n", "- name: account_id\n        required: true\n")
    assert noticed.found() == []
    on("2031-03-15")
    assert removed(moved(noticed)).found() == []


def test_moving_to_the_successor_is_no_change_of_logic(noticed):
    contract = "apiVersion: v3.2.0\nkind: DataContract\nid: r\nversion: 1.0.0\nschema: [{name: revenue, properties: [{name: user_id}]}]"
    noticed.migrate("update orders set account_id = user_id;").commit({"revenue.odcs.yaml": contract})
    noticed.edit("reports/revenue.sql", "select user_id", "select account_id as user_id")
    assert noticed.edit("reports/revenue.sql", "by user_id", "by account_id").found() == []
    assert "error logic-changed user_id" in noticed.edit("reports/revenue.sql", "account_id", "id").found()


def test_removal_waits_for_the_readers(noticed, on):
    on("2031-04-01")
    assert noticed.commit().undeclare("user_id").found() == ["error deprecation-unfinished user_id"]
    assert noticed.migrate(DROP).found() == ["error field-removed user_id"]


def test_the_deprecation_must_be_at_the_base(noticed, on):
    on("2031-04-01")
    noticed.edit("reports/revenue.sql", "user_id", "account_id")
    assert "error schema-incompatible user_id" in removed(noticed).found()


def test_the_notice_must_have_been_long_enough(noticed, on):
    noticed.change("2031-03-15", "2031-03-03")
    assert noticed.found() == ["error deprecation-invalid user_id"]
    on("2031-03-05")
    assert removed(moved(noticed)).found() == ["error deprecation-unfinished user_id"]


def test_backdating(noticed):
    assert noticed.change("2031-03-01", "2031-02-01").found() == ["error deprecation-invalid user_id"]


def test_review_does_not_make_a_deprecation_backdated(noticed, on, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2031-03-01T10:00:00Z")
    noticed.git("switch", "-qc", "deprecate")
    noticed.commit()
    on("2031-03-05")
    assert noticed.found() == []
    on("2031-03-12")
    assert noticed.found() == ["error deprecation-invalid user_id"]


def test_the_date_moves_later_and_never_earlier(noticed):
    assert noticed.commit().run("deprecate", "user_id", "--remove-after", "30d").code == 0
    assert noticed.found() == []
    assert noticed.commit().run("deprecate", "user_id", "--remove-after", "2031-03-20").code == 2
    assert noticed.change("2031-03-31", "2031-03-20").found() == ["error deprecation-invalid user_id"]


def test_a_new_reader_is_a_warning(noticed):
    noticed.commit().edit("reports/revenue.sql", "create", "-- By customer.\ncreate")
    assert noticed.write({"reports/good.sql": "select account_id from orders;"}).found() == []
    assert noticed.write({"reports/new.sql": "select user_id from orders;"}).found() == [
        "warning deprecated-read user_id"
    ]


def test_a_whole_asset(shop, on):
    assert shop.run("deprecate", "orders").code == 0
    assert shop.found() == []
    shop.commit().write({shop.path: None, "reports/revenue.sql": None}).migrate("drop table orders;")
    assert shop.found() == ["error deprecation-unfinished"]
    on("2031-03-15")
    assert shop.found() == []


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["orders.usr_id"], "Did you mean `orders.user_id`"),
        (["user_id", "--replaced-by", "acount"], "has a field `acount`"),
        (["user_id", "--replaced-by", "user_id"], "cannot replace itself"),
        (["user_id", "--remove-after", "3d"], "14 days of notice"),
        (["user_id", "--remove-after", "soon"], "is not a date"),
    ],
)
def test_bad_input_writes_nothing(shop, text, args, said):
    run = shop.run("deprecate", *args)
    assert (run.code, shop.text) == (2, text)
    assert said in run.err


def test_a_clock_that_is_not_a_time(shop, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "noon")
    assert "RFC 3339" in shop.run("deprecate", "user_id").err
