"""What `check`, `impact`, `trace` and `explain` print."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import downwind
import pytest

HOSTILE = 'select a as "x\x1b[31m|`<b>" from t -- %0A ##[error] </testcase>'


@pytest.fixture
def broken(repo):
    files = {
        "t.sql": "create table t (\na int)",
        "q,1.sql": HOSTILE,
        "v.sql": "create view v as select a as c from t",
        "CODEOWNERS": "* @shop/data",
    }
    return repo.commit(files | {"w.sql": "select 1 from v where c > 0"}).write(
        {"t.sql": "create table t (\nb int)", "bad.sql": "oops"}
    )


def output(repo, name):
    run = repo.run("check", "--format", name)
    assert (run.code, run.err) == (1, "")
    return run.out


def test_text_keeps_control_characters_out(broken, monkeypatch):
    assert "\x1b" not in output(broken, "text")
    assert "##[" not in output(broken, "text")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror[field-removed]" in output(broken, "text")
    monkeypatch.setenv("NO_COLOR", "0")
    assert "\x1b" not in output(broken, "text")


@pytest.mark.slow
def test_any_number_of_readers_fits_a_screen(repo):
    columns = [f"c{n}" for n in range(40)]
    readers = {f"r{n}/q.sql": f"select {' + '.join(columns)} as total from t" for n in range(40)}
    owners = "\n".join(f"/r{n}/ @team{n}" for n in range(40))
    repo.commit(readers | {"t.sql": f"create table t ({' int, '.join(columns)} int)", "CODEOWNERS": owners})
    repo.write({"t.sql": "create table t (z int)"})
    assert len(repo.run("check").out.split("\n")) <= 50
    assert repo.run("check", "--all").out.count("q.sql:1") == 1600
    assert len(repo.run("check", "--format", "markdown").out) < 65_000
    assert repo.run("check", "--format", "github").out.count("::error") == 10


def test_markdown_keeps_code_as_code(broken):
    text = output(broken, "markdown")
    row = next(line for line in text.split("\n") if "q,1.sql" in line)
    assert row.replace("\\|", "").count("|") == 6
    assert "`` select a as" in row
    assert "```diff\n- a int)\n+ b int)\n```" in text
    assert "`bad.sql:1`" in text


def test_github_annotations_and_summary(broken, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    lines = output(broken, "github").split("\n")
    assert lines[0].startswith("::error file=t.sql,line=2,title=downwind field-removed::`public.t.a` was renamed")
    assert "%0ARead by public.v at v.sql:1 (@shop/data)" in lines[0]
    assert lines[1].startswith("::notice file=bad.sql,line=1,")
    assert lines[2].startswith("::error file=q%2C1.sql,line=1,")
    assert (tmp_path / "summary.md").read_text() == output(broken, "markdown")


def test_sarif(broken):
    (run,) = json.loads(output(broken, "sarif"))["runs"]
    error, note = run["results"]
    assert (error["ruleId"], error["level"], note["level"]) == ("field-removed", "error", "note")
    assert error["locations"][0]["physicalLocation"]["region"]["startLine"] == 2
    assert error["partialFingerprints"]["primaryLocationLineHash"] == broken.check()["findings"][0]["fingerprint"]
    assert len(error["codeFlows"]) == 2
    assert {"field-removed", "blind-spot"} <= {
        rule["id"] for rule in run["tool"]["driver"]["rules"] if rule["help"]["text"]
    }


def test_gitlab_code_quality(broken):
    first, second = json.loads(output(broken, "gitlab"))
    assert (first["check_name"], first["severity"], first["location"]) == (
        "field-removed",
        "critical",
        {"path": "t.sql", "lines": {"begin": 2}},
    )
    assert first["fingerprint"] != second["fingerprint"]


def test_junit(broken):
    suites = ElementTree.fromstring(output(broken, "junit"))
    assert [case[0].tag for case in suites.iter("testcase")] == ["failure", "skipped"]
    assert "v.sql:1" in suites.find(".//failure").text


def test_a_fingerprint_holds_while_lines_move(broken):
    before = broken.check()["findings"][0]["fingerprint"]
    assert broken.edit("t.sql", "create", "-- moved\n\ncreate").check()["findings"][0]["fingerprint"] == before


def test_impact_and_trace(broken):
    broken.git("checkout", "t.sql")

    def walk(command, name):
        return [(one["name"], one["depth"]) for one in broken.run(command, name, "--format", "json").json["assets"]]

    assert walk("impact", "shop.t.a") == walk("impact", "shop:public.t") == [("public.v", 1), ("q,1", 1), ("w", 2)]
    assert walk("trace", "w") == [("public.v", 1), ("public.t", 2)]
    assert "(filter)" in broken.run("impact", "v.c").out
    wrong = broken.run("impact", "t.aa")
    assert (wrong.code, "Did you mean `t.a`" in wrong.err) == (2, True)


def test_explain(repo):
    assert "## How to fix it" in repo.run("explain", "field-removed").out
    assert "logic-changed" in repo.run("explain").out
    assert "`field-removed`" in repo.run("explain", "field-remove").err


def test_the_python_functions(broken):
    report = downwind.check(broken.root, base="main")
    assert (report.ok, report.findings[0].field) == (False, "a")
    assert [asset.name for asset in downwind.scan(broken.root).impact("v.c")] == ["w"]
    with pytest.raises(downwind.DownwindError):
        downwind.check(broken.root, base="absent")


def test_importing_the_package_and_asking_for_help_load_no_heavy_library():
    code = "import sys, downwind.cli.main as m; m.main(['--help']); print({'sqlglot', 'jinja2', 'yaml', 'msgspec'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.endswith("set()\n")
