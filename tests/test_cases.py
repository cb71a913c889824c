"""A case is a folder with `before/`, and one or more changes to it.

Each other folder in it holds the files that one change writes over `before/`, and `NAME.txt` beside it is what
`downwind check --all` then prints. A change whose name begins with `break` must fail, and any other must pass.
"""

import re
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
CHANGES = sorted(
    change
    for before in CASES.glob("*/*/before")
    for change in before.parent.iterdir()
    if change.is_dir() and change != before
)


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change.relative_to(CASES).as_posix())
def test_case(change, repo, golden):
    shutil.copytree(change.parent / "before", repo.root, dirs_exist_ok=True)
    repo.commit()
    shutil.copytree(change, repo.root, dirs_exist_ok=True)
    run = repo.run("check", "--all")
    assert run.code == (1 if change.name.startswith("break") else 0), run.out + run.err
    golden(change.with_name(change.name + ".txt"), re.sub(r" \([0-9a-f]{7}\)", "", run.out))
