import json

import pytest

from support import downwind


@pytest.fixture
def diff(tmp_path):
    """Runs `downwind diff` on two texts or documents, and gives its findings."""

    def run(old, new, *options, ending=".json"):
        for name, one in (("old", old), ("new", new)):
            (tmp_path / f"{name}{ending}").write_text(one if isinstance(one, str) else json.dumps(one))
        done = downwind("diff", f"old{ending}", f"new{ending}", *options, "--format", "json", "-C", tmp_path)
        assert done.code != 2, done.err
        assert done.code == (0 if done.json["ok"] else 1)
        return done.json["findings"]

    return run
