"""The GitLab job, the pre-commit hooks and shell completion."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fuzz_seeds import READER

ROOT = Path(__file__).parents[2]
DROP = {"db/V2__drop.sql": "alter table orders drop column user_id"}


@pytest.fixture
def shell(repo, tmp_path, monkeypatch):
    (tmp_path / "downwind").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m downwind "$@"\n')
    (tmp_path / "downwind").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    repo.commit(READER)
    return lambda script: subprocess.run(["bash", "-ec", script], cwd=repo.root, capture_output=True, text=True)


def test_the_gitlab_job(shell, repo, monkeypatch):
    template = (ROOT / "integrations/gitlab.yml").read_text()
    assert repo.commit({".gitlab-ci.yml": ""}).run("init").code == 0
    assert (repo.root / ".gitlab/downwind.yml").read_text() == template
    job = yaml.safe_load(template)["downwind"]
    repo.git("checkout", "-q", "--detach")
    repo.commit(DROP)
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    assert shell("\n".join(job["script"][1:])).returncode == 1
    report = json.loads((repo.root / job["artifacts"]["reports"]["codequality"]).read_text())
    assert [one["check_name"] for one in report] == ["field-removed"]


def test_the_hook_stops_a_commit(shell, repo):
    hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[0]
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{hook['entry']}\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.commit({"r.sql": "select 1"})
    with pytest.raises(subprocess.CalledProcessError) as refused:
        repo.commit(DROP)
    assert "field-removed" in refused.value.stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ch", "check"),
        ("check --wa", "--warn-only"),
        ("check --format sa", "sarif"),
        ("explain field-rem", "field-removed"),
        ("metrics q", "query"),
        ("lint q", "compopt -o default"),
        ("scan -C d", "compopt -o dirnames"),
    ],
)
def test_completion_in_bash(line, offered, shell):
    done = shell(f"""
        eval "$(_DOWNWIND_COMPLETE=bash_source downwind)"
        compopt() {{ echo compopt "$@"; }}
        COMP_WORDS=(downwind {line}) COMP_CWORD={len(line.split())}
        _downwind_completion downwind
        echo "${{COMPREPLY[*]}}"
        """)
    assert done.stdout.strip() == offered, done.stderr
