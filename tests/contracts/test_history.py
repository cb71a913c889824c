"""A contract against its earlier versions."""

import subprocess

import pytest
from downwind.contracts.model import MODES

DEFAULTED = "{name: channel, logicalType: string, required: true, customProperties: [{property: default, value: web}]}"
ADD_CHANNEL = "alter table orders add column channel text not null default 'web';"


@pytest.mark.parametrize("mode", MODES)
def test_each_mode(shop, mode):
    shop.policy("compatibility", mode).commit()
    shop.undeclare("status").undeclare("coupon").migrate(ADD_CHANNEL).declare(
        "{name: channel, logicalType: string, required: true}"
    )
    broken = {"channel": mode.startswith(("BACKWARD", "FULL")), "status": mode.startswith(("FORWARD", "FULL"))}
    unannounced = [name for name in ("coupon", "status") if mode != "NONE" and not broken.get(name)]
    expected = [f"error schema-incompatible {name}" for name in broken if broken[name]]
    assert sorted(shop.found()) == [f"error deprecation-unfinished {name}" for name in unannounced] + expected


@pytest.mark.parametrize("stated", ["property: other\n    value: 1", "property: compatibility\n    value:"])
def test_with_no_mode_the_strictest_holds(shop, stated):
    shop.change("property: compatibility\n    value: FULL_TRANSITIVE", stated).commit()
    assert "FULL_TRANSITIVE" in shop.undeclare("status").messages()


def test_the_finding_has_a_record_that_proves_it(shop):
    (finding,) = shop.undeclare("status").check()["findings"]
    assert "user_id" in finding["example"]
    assert "status" not in finding["example"]


@pytest.mark.parametrize(("mode", "ok"), [("BACKWARD", True), ("BACKWARD_TRANSITIVE", False)])
def test_a_chain_of_valid_steps(shop, mode, ok):
    shop.policy("compatibility", mode).commit().migrate(ADD_CHANNEL).declare(DEFAULTED).change(
        "version: 1.0.0", "version: 1.1.0"
    )
    assert shop.found() == []
    shop.commit().git("mv", shop.path, "contracts/moved.odcs.yaml")
    shop.commit().edit("contracts/moved.odcs.yaml", ", customProperties: [{property: default, value: web}]", "")
    assert shop.check()["ok"] == ok
    assert ok or "version 1.0.0" in shop.messages()


def test_an_old_break_does_not_block_the_next_change(shop):
    shop.undeclare("status").commit().migrate(ADD_CHANNEL).declare("{name: channel, logicalType: string}")
    assert shop.found() == []


def test_another_file_with_the_same_id_is_a_version(shop):
    first = shop.text
    shop.undeclare("status").change("version: 1.0.0", "version: 2.0.0")
    shop.write({"contracts/v2.odcs.yaml": shop.text, shop.path: first})
    assert shop.found() == ["error schema-incompatible status"]


def test_a_new_file_with_the_same_id_cannot_hide_behind_a_low_version(shop):
    shop.write(
        {
            "contracts/a.odcs.yaml": shop.text.replace(
                "name: coupon, logicalType: string", "name: coupon, logicalType: integer"
            )
        }
    )
    assert shop.found() == ["error schema-incompatible coupon"]


def test_a_narrower_column_has_a_record_that_does_not_fit(shop):
    (finding,) = (
        shop.change("varchar(32)", "varchar(16)")
        .migrate("alter table orders alter status type varchar(16);")
        .check()["findings"]
    )
    assert 16 < len(finding["example"]["status"]) <= 32


def test_a_contract_that_comes_back_meets_its_last_version(shop, text):
    shop.commit({shop.path: None})
    assert shop.write({shop.path: text}).found() == []
    assert shop.undeclare("status").found() == ["error schema-incompatible status"]


def test_only_the_first_parent_counts(shop):
    shop.git("switch", "-qc", "try")
    shop.declare("{name: channel, logicalType: integer}").commit().undeclare("channel").commit({"a.txt": ""})
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "-m", "merge", "try")
    assert shop.migrate(ADD_CHANNEL).declare("{name: channel, logicalType: string}").found() == []


def test_a_history_cut_short_is_a_blind_spot(shop, tmp_path):
    shop.commit({"a.txt": ""})
    subprocess.run(["git", "clone", "-q", "--depth", "1", shop.root.as_uri(), tmp_path / "clone"], check=True)
    clone = type(shop)(tmp_path / "clone").migrate(ADD_CHANNEL).declare("{name: channel, logicalType: string}")
    assert ["shallow" in spot["reason"] for spot in clone.check()["blind_spots"]] == [True]


def test_a_weaker_policy_does_not_help_its_own_change(shop):
    shop.policy("compatibility", "NONE").undeclare("status")
    assert shop.found() == ["error schema-incompatible status", "warning policy-weakened compatibility"]


def test_a_stronger_policy_passes(shop):
    assert shop.policy("noticeDays", 30).policy("tier", 1).found() == []


def test_deleting_or_retiring_the_contract(shop):
    assert shop.change("status: active", "status: retired").found() == ["error contract-removed"]
    assert shop.write({shop.path: None}).found() == ["error contract-removed"]


def test_pointing_the_contract_elsewhere(shop):
    assert "error contract-removed" in shop.change("physicalType: table", "physicalName: nothing").found()


def test_a_move_and_a_new_id_keep_the_history(shop):
    shop.write({"new.odcs.yaml": shop.text.replace("id: orders", "id: other"), shop.path: None})
    assert shop.found() == []
    assert shop.edit("new.odcs.yaml", "classification: pii", "").found() == ["error promise-weakened email"]


def test_a_contract_that_cannot_be_read_blocks(shop):
    assert shop.change("schema:", "schema: [").found() == ["error contract-invalid"]


def test_a_new_slip_is_a_warning(shop):
    assert shop.policy("noticedays", 3).found() == ["warning contract-mistaken noticedays"]


def test_a_removed_name_is_not_used_again(shop):
    shop.undeclare("coupon").migrate("alter table orders drop column coupon;")
    assert shop.found() == ["error deprecation-unfinished coupon"]
    shop.commit().migrate("alter table orders add column coupon text;").declare("{name: coupon, logicalType: string}")
    assert shop.found() == ["error name-reused coupon"]


def test_a_field_that_never_left_the_code_may_come_back(shop):
    assert shop.undeclare("coupon").commit().declare("{name: coupon, logicalType: string}").found() == []


def test_declared_consumers_are_readers(shop):
    shop.policy("consumers", "[{name: billing, owner: '@shop/finance', fields: [coupon]}]").commit()
    (finding,) = shop.undeclare("coupon").check()["findings"]
    assert (finding["level"], finding["rule"]) == ("error", "promise-weakened")
    assert [(one["name"], one["owners"]) for one in finding["readers"]] == [("billing", ["@shop/finance"])]
    assert shop.migrate("alter table orders drop column coupon;").found() == ["error field-removed coupon"]
    assert "error promise-weakened coupon" in shop.change("fields: [coupon]", "fields: [id]").found()


NEEDS = """
apiVersion: v3.2.0
kind: DataContract
id: support-needs
version: 1.0.0
schema:
  - name: orders
    properties:
      - {name: internal_note, logicalType: string}
customProperties: [{property: consumer, value: support}]
"""


@pytest.mark.parametrize(
    ("sql", "found"),
    [
        ("drop column internal_note", ["error field-removed internal_note"]),
        ("alter column internal_note type integer using 0", ["error contract-violated internal_note"]),
        ("add column other text", []),
    ],
)
def test_a_consumers_contract(shop, sql, found):
    assert shop.commit({"support/needs.odcs.yaml": NEEDS}).migrate(f"alter table orders {sql};").found() == found


def test_a_consumer_may_need_less(shop):
    assert shop.commit({"support/needs.odcs.yaml": NEEDS}).write({"support/needs.odcs.yaml": None}).found() == []
