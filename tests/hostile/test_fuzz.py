"""Any input gives a result, a blind spot or exit 2. DOWNWIND_FUZZ=N makes N rounds for each reader, and other ones."""

import os
import random
import traceback

import pytest
from downwind.model.limits import time_limit

from fuzz_seeds import SEEDS, seed
from mutations import mutated
from support import downwind

ROUNDS = int(os.environ.get("DOWNWIND_FUZZ", "6"))


def run(repo, command, path, old):
    """DOWNWIND_DEBUG is set, so a failure of our own is raised."""
    with time_limit(15, AssertionError):
        return downwind(*(word.format(path=path, old=old) for word in command), "-C", repo.root)


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(name, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-02T00:00:00Z")
    commands, files, others = seed(name)
    repo.commit(others | files)
    for command in commands:
        path = next(iter(files))
        sound = run(repo, command, path, path)
        assert sound.code != 2, sound.err
    failures = {}
    for number in range(ROUNDS):
        rng = random.Random(f"{name} {number} {ROUNDS}")
        path = rng.choices(list(files), [len(text) for text in files.values()])[0]
        old = tmp_path / f"old-{path.rpartition('/')[2]}"
        old.write_text(files[path])
        repo.write({path: (damaged := mutated(path, files[path], rng))})
        for command in commands:
            try:
                done = run(repo, command, path, old)
                assert done.code in (0, 1) or (done.code == 2 and (done.err or done.out))
                assert "\x1b" not in done.err + done.out * (command[0] not in ("export", "import"))
            except Exception as error:
                (kept := tmp_path / f"{number}-{old.name[4:]}").write_bytes(damaged)
                where = "".join(traceback.format_tb(error.__traceback__)[-3:])
                failures.setdefault(where, f"{command[0]} on {kept}: {error!r:.300}\n{where}")
        repo.write({path: files[path]})
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
