"""Saves each file that docs/producers.md shows, and runs its commands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from downwind import Contract

import peers

GUIDE = (Path(__file__).parents[2] / "docs" / "producers.md").read_text()
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", GUIDE)
SESSIONS = [text for language, text in BLOCKS if language == "console"]


@pytest.mark.parametrize("session", SESSIONS, ids=lambda text: re.search(r"\w+\.(py|ts)", text)[0])
def test_the_guide(session, tmp_path, request):
    for text in (text for language, text in BLOCKS if language != "console"):
        path = tmp_path / text.split()[1]
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if "node" in session:
        (tmp_path / "node_modules").symlink_to(peers.needs_zod("pg", "@types/pg"))
    if "relay --to" in session:
        environment["DOWNWIND_OUTBOX"] = request.getfixturevalue("postgres_url")
    for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", session):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr
    if "relay" in session:
        payload = json.loads((tmp_path / "events.jsonl").read_text())["payload"]
        assert Contract.load(tmp_path / "contracts" / "order_placed.odcs.yaml").validate(payload) == payload
