"""The docs say what the code does."""

import re

import pytest
from downwind.gate.rules import all_rules
from downwind.repo.config import config_at

import doc_settings
from doc_pages import PAGES, ROOT, SHELLS, Terminal, blocks, unknown_words

OTHER_LANGUAGES = "text diff json yaml toml properties sql python typescript go java proto nginx lua".split()
MOST_NOT_RUN = 4
DOCS = ROOT / "docs"
RULES = DOCS / "rules"


def test_each_rule_has_its_page(golden):
    rules = all_rules()
    for rule in rules.values():
        golden(RULES / f"{rule.id}.md", f"# `{rule.id}`\n\n{rule.page}\n")
    rows = "".join(f"| [`{rule.id}`]({rule.id}.md) | {rule.summary} |\n" for rule in rules.values())
    index = "# Rules\n\n`downwind explain RULE` prints the same pages.\n\n| Rule | It is reported when |\n|---|---|\n"
    golden(RULES / "README.md", index + rows)
    assert {page.stem for page in RULES.iterdir()} == {"README", *rules}


def headings(page):
    text = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in re.findall(r"(?m)^#+ (.*)", text)}


def test_links_lead_somewhere():
    for page in PAGES:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not heading or heading in headings(target), f"{page.name} links to {path}#{heading}"


def test_the_index_lists_every_page():
    index = (DOCS / "README.md").read_text()
    pages = (page.relative_to(DOCS) for page in DOCS.rglob("*.md") if page.parent != RULES and page.stem != "README")
    assert [page for page in pages if f"({page.as_posix()})" not in index] == []


def test_each_variable_is_listed():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    listed = (ROOT / "docs/reference/config.md").read_text()
    assert [name for name in set(re.findall(r"DOWNWIND_[A-Z]+(?:_[A-Z]+)*", source)) if name not in listed] == []


def runs_something(page):
    return any(not one.is_of_the_checkout for block in blocks(page) if not block.why_not_run for one in block.commands)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if runs_something(page)], ids=lambda page: page.stem)
def test_the_commands_run(page, tmp_path, request):
    repo = doc_settings.shop(tmp_path / "shop")
    setting = getattr(doc_settings, page.stem.lower().replace("-", "_"), lambda *_: iter([None]))
    with Terminal(repo.root) as terminal:
        stages = setting(terminal, repo, request.getfixturevalue)
        next(stages)
        terminal.follow(page)
        next(stages, None)
    if page.stem in ("README", "tutorial"):
        assert next(block.text for block in blocks(page) if block.language == "text") in terminal.said


def test_no_command_hides_from_that():
    for page in PAGES:
        found = blocks(page)
        assert 2 * len(found) == len(re.findall(r"(?m)^\s*(```|~~~)", page.read_text())), f"{page.name}: an odd fence"
        for block in (block for block in found if block.language not in SHELLS):
            assert block.language in OTHER_LANGUAGES, f"{page.name}: `{block.language}` is no language that we know"
            assert not re.search(r"(?m)^(\$ |downwind \w)", block.text), f"{page.name}: make this `sh` or `console`"
    marked = [(page.name, block.why_not_run) for page in PAGES for block in blocks(page) if block.why_not_run]
    assert len(marked) <= MOST_NOT_RUN, marked


def test_what_is_not_run_exists():
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    for page in PAGES:
        commands = [one for block in blocks(page) for one in block.commands]
        for words in (one.words for one in commands if one.is_of_the_checkout):
            assert words[0] != "make" or words[1] in targets, f"{page.name}: {words}"
            paths = (word for word in words if word.startswith(("benchmarks/", "tests/")))
            assert all(any(ROOT.glob(path)) for path in paths), f"{page.name}: {words}"
        in_prose = re.findall(r"(?:`|run: )(downwind [^`\n|]*)", page.read_text())
        for words in (*(one.words for one in commands), *map(str.split, in_prose)):
            assert words[0] != "downwind" or not unknown_words(words[1:]), f"{page.name}: {' '.join(words)}"


def test_a_wrong_command_is_noticed():
    assert unknown_words(["token", "create", "ci", "--reed", "--format", "xml"]) == ["--reed", "xml"]
    assert unknown_words(["metrics", "lits"]) == ["lits"]


def test_each_config_is_valid(repo):
    repo.commit()
    for page in PAGES:
        for block in (one for one in blocks(page) if one.language == "toml" and "[language-server" not in one.text):
            assert config_at(repo.write({"downwind.toml": block.text}).root), page.name


def test_the_framework_in_the_guide_is_the_real_one():
    source = (ROOT / "src/downwind/sources/code/go/frameworks/nats.py").read_text()
    assert source in (ROOT / "docs/frameworks.md").read_text()
