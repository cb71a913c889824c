"""What holds for every command, and what a newcomer is told after a slip."""

import click
import pytest
from downwind.cli.main import cli
from downwind.cli.overview import SECTIONS

from support import downwind

TABLE = {"schema.sql": "create table orders (id int);", "report.sql": "select id from orders"}


def leaves(command=cli, words=()):
    if not isinstance(command, click.Group):
        yield words, command
        return
    context = click.Context(command)
    for name in command.list_commands(context):
        yield from leaves(command.get_command(context, name), (*words, name))


def test_the_overview_lists_each_command_once():
    assert sorted(name for section in SECTIONS.values() for name in section) == cli.list_commands(click.Context(cli))
    assert "..." not in downwind("--help").out.partition("\n")[2]


def test_each_takes_a_folder_and_a_format_and_explains_its_flags(tmp_path):
    for words, command in leaves():
        options = {flag: one for one in command.params if isinstance(one, click.Option) for flag in one.opts}
        speaks_a_protocol = words in (("lsp",), ("mcp",))
        assert speaks_a_protocol or {"text", "json"} <= set(options["--format"].type.choices), words
        assert all(one.help for one in options.values()), words
        assert ("-o" in options) == ("--output" in options), words
        assert downwind(*words, "--help").code == 0
        run = downwind(*words, "-C", tmp_path / "nowhere")
        assert run.code == 2 and "is not a folder" in run.err, words


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("publish", "Or set DOWNWIND_HUB"),
        ("publish schema.sql", "is not a facts file"),
        ("publish f.json --results --code", "Publish twice"),
        ("audit report.id -o schema.sql", "is not a report"),
        ("rank --into drafts", "Give `--draft N`"),
        ("ingest schema.sql --dialect postgre", "`postgres`"),
        ("incident orders --since 2999-01-01", "in the future"),
        ("incident orders --reason because", "Give `--close`"),
        ("incident orders --store misspelt.sqlite", "is not there"),
        ("status --strict --store misspelt.sqlite", "is not there"),
        ("log --overdue --store misspelt.sqlite", "is not there"),
        ("token list --store misspelt.sqlite", "is not there"),
        ("token create a --read --scheduler", "Give `--publish REPO`"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(repo, command, complaint):
    run = repo.commit(TABLE).run(*command.split())
    assert run.code == 2 and complaint in run.err
    assert repo.git("status", "--porcelain") == ""


def test_files_go_where_they_are_asked_to(repo):
    for _ in range(2):
        assert repo.commit(TABLE).run("publish", "facts/").code == 0
    assert (repo.root / "facts/shop.facts.json").is_file()
    assert repo.run("audit", "report.id", "-o", "a.html", "--format", "json").json["path"] == "a.html"
    assert (repo.root / "a.html").read_text().startswith("<!doctype")


@pytest.mark.parametrize(
    ("files", "origin", "written", "step"),
    [
        ({}, "git@github.com:a/gitlab.git", [".github/"], "DOWNWIND_SOURCE"),
        ({}, "https://gitlab.corp/a/b.git", [".gitlab/"], "include: .gitlab/downwind.yml"),
        ({}, "git@bitbucket.org:a/b.git", [], "Add a step"),
        ({"Jenkinsfile": ""}, "git@github.com:a/b.git", [], "Add a step"),
    ],
)
def test_init_writes_the_job_of_the_ci_that_is_used(repo, files, origin, written, step):
    repo.commit(TABLE | files).git("remote", "add", "origin", origin)
    assert step in repo.run("init").out
    assert [line[3:] for line in repo.git("status", "--porcelain").splitlines()] == [*written, "downwind.toml"]
