import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from downwind.contracts.lint import lint_text
from downwind.contracts.waivers import read_waivers

OWNERS = ("@shop/commerce", "@shop/checkout")
POLICY = "property: compatibility\n    value: FULL_TRANSITIVE"


def lint(text):
    return lint_text(text, "a.odcs.yaml", "shop", OWNERS, date(2031, 3, 1))


def test_a_whole_contract_has_no_finding(text):
    assert lint(text) == []


@pytest.mark.parametrize(
    ("old", "new", "found", "advice"),
    [
        ("primaryKey: true", "primarykey: true", "error contract-invalid", "`primaryKey`"),
        ("logicalType: timestamp", "logicalType: timestmap", "error contract-invalid", "`timestamp`"),
        ("version: 1.0.0", "version: 1.0", "error contract-invalid", "quotes"),
        ("value: 99.9%", "value: 99.9%\n    value: 1", "error contract-invalid", "Fix"),
        (POLICY, POLICY + "\n  - {property: noticeDay, value: 3}", "error contract-mistaken", "`noticeDays`"),
        (POLICY, POLICY + "\n  - {property: removeAfter, value: 3}", "error contract-mistaken", "Move it"),
        ("FULL_TRANSITIVE", "FULL-TRANSITIVE", "error contract-mistaken", "`FULL_TRANSITIVE`"),
        (
            "property: unit\n            value: EUR",
            "property: removeAfter\n            value: 1/2/31",
            "error contract-mistaken",
            "YYYY",
        ),
        ("orders.created_at", "orders.creatd_at", "error contract-mistaken", "`orders.created_at`"),
        ("name: coupon", "name: email", "error contract-mistaken", "Keep one"),
        ("@shop/checkout", "@shop/chekout", "warning owner-unknown", "`@shop/checkout`"),
        ("numeric(12, 2)", "double precision", "warning type-risky", "decimal"),
        ("{timezone: true, defaultTimezone: Etc/UTC}", "{timezone: false}", "warning type-risky", "offset"),
    ],
)
def test_a_fault_has_its_line_and_its_way_out(text, old, new, found, advice):
    edited = text.replace(old, new)
    (finding,) = lint(edited)
    assert f"{finding.level} {finding.rule}" == found
    assert advice in finding.help
    assert new.split("\n")[-1].strip() in edited.split("\n")[finding.at.line - 1]


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("structure", "coupon, logicalType: string,", "coupon,"),
        ("semantics", "description: Who ordered.", ""),
        ("ownership", "role: business owner", "role: analyst"),
        ("ownership", "support:\n", "#"),
        ("classification", "classification: pii", ""),
        ("evolution", POLICY, "property: costCentre\n    value: 7"),
    ],
)
def test_each_part(text, part, old, new):
    assert [(one.rule, one.field) for one in lint(text.replace(old, new))] == [("contract-incomplete", part)]


def test_service_levels_are_a_part(text):
    cut = text[: text.index("slaProperties:")] + text[text.index("team:") :]
    assert [one.field for one in lint(cut)] == ["service levels"]


def test_a_key_of_a_later_version_says_so(text):
    (finding,) = lint(text.replace("v3.2.0", "v3.1.0").replace("primaryKey: true", "deprecated: true"))
    assert "apiVersion: v3.2.0" in finding.help


def test_with_no_file_it_lists_the_faults_of_the_graph(shop):
    assert shop.run("lint").code == 0
    run = shop.write({"reports/old.sql": "select gone from orders;"}).run("lint", "--format", "json")
    assert (run.code, [(one["rule"], one["field"]) for one in run.json["findings"]]) == (1, [("field-unknown", "gone")])


def test_files_and_folders(shop):
    assert shop.run("lint", "contracts").code == 0
    assert shop.run("lint", "reports").code == 2
    assert shop.run("lint", "absent.odcs.yaml").code == 2
    assert shop.run("lint", "reports/revenue.sql").code == 1


def imported(code, *args):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True, check=True).stderr.split()
    )


def test_loading_a_contract_imports_nothing_heavy(text):
    modules = imported("from downwind.contracts.read import read_contract\nread_contract(sys.argv[1])", text)
    assert not modules & {"sqlglot", "duckdb", "tree_sitter", "jsonschema_rs"}


def test_a_warm_check_parses_no_contract(shop):
    assert shop.check()["ok"]
    modules = imported("from downwind.cli.main import main\nmain(['check', '-C', sys.argv[1]])", shop.root)
    assert not modules & {"downwind.contracts.read", "downwind.contracts.evolution.evolve", "jsonschema_rs"}


def test_a_repository_with_no_contracts_loads_none_of_this(shop):
    shop.commit({shop.path: None})
    modules = imported("from downwind.cli.main import main\nmain(['check', '-C', sys.argv[1]])", shop.root)
    assert "downwind.gate.check" in modules
    assert [name for name in modules if name.startswith(("downwind.contracts.", "downwind.gate.contracts."))] == []


def test_the_examples_in_the_docs_are_whole():
    blocks = [
        block.partition("```")[0]
        for block in (Path(__file__).parents[2] / "docs/guides/contracts.md").read_text().split("```yaml\n")[1:]
    ]
    assert lint(blocks[0]) == []
    assert [one.fault(date(2031, 3, 1)) for one in read_waivers(blocks[1])] == [""]
