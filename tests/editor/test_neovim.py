"""Headless Neovim, set up as the guide says."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from doc_pages import ROOT, blocks
from editing import shop
from peers import needs_neovim


@pytest.mark.slow
def test_a_break_is_shown_and_mended_without_saving(tmp_path):
    nvim, repo, guide = needs_neovim(), shop(tmp_path / "shop"), blocks(ROOT / "docs/guides/editors.md")
    (tmp_path / "init.lua").write_text(next(one.text for one in guide if one.language == "lua"))
    homes = {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [nvim, "--headless", "-n", "-u", tmp_path / "init.lua", "-l", Path(__file__).with_name("neovim.lua")]
    done = subprocess.run(command, cwd=repo.root, env=os.environ | homes | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["diagnostic"]["line"], seen["diagnostic"]["code"], seen["definition"]) == (9, "field-removed", 9)
    assert seen["diagnostic"]["message"] == next(one.text for one in guide if one.language == "text").strip()
    assert "payload->>'account_id'" in seen["reader"]
    assert repo.git("status", "--porcelain") == ""
