"""The pre-commit hooks and shell completion."""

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
