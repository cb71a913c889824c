import pytest

FILE = "downwind-waivers.yaml"
WAIVER = "rule: contract-violated, asset: orders, field: status, reason: Agreed, by: ann, expires: 2031-03-10"
TERMS = ("--reason", "Agreed: # of rows", "--by", "@ann", "--expires")


def waivers(*entries):
    return {FILE: "format: 1\nwaivers:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)}


@pytest.fixture
def broken(shop):
    return shop.migrate("alter table orders drop column status;")


def test_a_waiver_holds_until_it_expires(broken, on):
    assert broken.run("waive", "contract-violated", "orders.status", *TERMS, "2031-03-10").code == 0
    on("2031-03-10")
    assert broken.found() == ["warning contract-violated status"]
    assert "waived by @ann until 2031-03-10: Agreed: # of rows" in broken.messages()
    on("2031-03-11")
    assert [line.split()[:2] for line in broken.found()] == [
        ["error", "contract-violated"],
        ["warning", "waiver-stale"],
    ]


def test_it_is_for_one_rule_and_one_field(broken):
    broken.write(waivers(WAIVER)).change("classification: pii", "").migrate("alter table orders drop column coupon;")
    assert broken.found() == [
        "error contract-violated coupon",
        "error promise-weakened email",
        "warning contract-violated status",
    ]


def test_a_rule_of_the_graph_needs_no_contract(shop):
    shop.commit({shop.path: None}).migrate("alter table orders drop column user_id;")
    shop.write(waivers(WAIVER.replace("contract-violated", "field-removed").replace(" field: status,", "")))
    assert shop.found() == ["warning field-removed user_id"]


def test_an_unused_waiver_is_reported(shop):
    assert [line.split()[:2] for line in shop.write(waivers(WAIVER)).found()] == [["warning", "waiver-stale"]]
    assert [line.split()[:2] for line in shop.commit().found()] == [["note", "waiver-stale"]]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (", expires: 2031-03-10", "", "lacks `expires`"),
        ("2031-03-10", "never", "not a date"),
        ("2031-03-10", "2031-05-31", "expires in 91 days"),
        ("reason: Agreed", "reason: ''", "lacks `reason`"),
        ("field:", "feild:", "did you mean `field`"),
        ("contract-violated", "contract-violation", "`contract-violated`"),
    ],
)
def test_a_waiver_that_is_written_wrongly_does_not_count(broken, old, new, said):
    broken.write(waivers(WAIVER.replace(old, new)))
    assert [line.split()[:2] for line in broken.found()] == [
        ["error", "contract-violated"],
        ["error", "waiver-invalid"],
    ]
    assert said in broken.messages()


def test_an_ending_must_mean_one_asset(broken):
    broken.write(waivers(WAIVER) | {"db/archive.sql": "create table archive.orders (id int);"})
    assert "could be for `shop:archive.orders` or `shop:public.orders`" in broken.messages()


@pytest.mark.parametrize("text", ["format: 2\nwaivers: []", "waivers: {", "- rule: a", "waviers: []"])
def test_a_file_that_is_not_a_list_of_waivers(shop, text):
    run = shop.write({FILE: text}).run("check")
    assert run.code == 2
    assert FILE in run.err


def test_waive_keeps_comments_and_renews_in_place(broken):
    broken.write({FILE: "# Reviewed weekly.\nformat: 1\nwaivers: []  # none yet\n"})
    for day in ("5d", "90d"):
        assert broken.run("waive", "contract-violated", "status", *TERMS, day).code == 0
    text = (broken.root / FILE).read_text()
    assert (text.count("rule:"), text.count("2031-05-30")) == (1, 1)
    assert text.startswith("# Reviewed weekly.\nformat: 1\nwaivers:  # none yet\n")


@pytest.mark.parametrize(
    "args",
    [
        ("contract-violated", "status", *TERMS, "91d"),
        ("contract-violated", "status", *TERMS, "2031-02-01"),
        ("contract-violated", "status", *TERMS[:-1]),
        ("contract-violated", "statsu", *TERMS, "5d"),
        ("no-rule", "status", *TERMS, "5d"),
        ("config-narrowed", "status", *TERMS, "5d"),
    ],
)
def test_waive_refuses(broken, args):
    assert broken.run("waive", *args).code == 2
    assert not (broken.root / FILE).exists()


def test_the_command_in_the_help_relaxes_an_sla(shop):
    (finding,) = shop.change("value: 24", "value: 48").check()["findings"]
    command = finding["help"].split("`")[1].split()
    assert shop.run(*command[1:], *TERMS, "14d").code == 0
    assert shop.check()["ok"]


def test_a_new_meaning_needs_a_major_version_too(shop):
    shop.change("with tax", "without tax").write(
        waivers(WAIVER.replace("contract-violated", "meaning-changed").replace("status", "amount"))
    )
    assert shop.found() == ["error meaning-changed amount"]
    assert shop.change("version: 1.0.0", "version: 2.0.0").found() == ["warning meaning-changed amount"]
