"""The docs say what the code does."""

import re
from pathlib import Path

from downwind.gate.rules import all_rules

from support import downwind

ROOT = Path(__file__).parents[1]
RULES = ROOT / "docs" / "rules"


def test_each_rule_has_its_page(golden):
    rules = all_rules()
    for rule in rules.values():
        golden(RULES / f"{rule.id}.md", f"# `{rule.id}`\n\n{rule.page}\n")
    rows = "".join(f"| [`{rule.id}`]({rule.id}.md) | {rule.summary} |\n" for rule in rules.values())
    index = "# Rules\n\n`downwind explain RULE` prints the same pages.\n\n| Rule | Raised when |\n|---|---|\n"
    golden(RULES / "README.md", index + rows)
    assert {page.stem for page in RULES.iterdir()} == {"README", *rules}


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_the_message_in_the_readme_is_the_demos(tmp_path):
    run = downwind("demo", tmp_path / "shop")
    assert run.code == 0
    assert re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1] in run.out


def test_the_framework_in_the_guide_is_the_real_one():
    source = (ROOT / "src/downwind/readers/code/go/frameworks/nats.py").read_text()
    assert source in (ROOT / "docs/frameworks.md").read_text()
