import subprocess
import sys


def test_work_may_spread_work_of_its_own(monkeypatch):
    code = """
from downwind.repo.pool import in_parallel
spread = lambda work, count: in_parallel(work, range(count), "", lambda *_: None)
print(spread(lambda a: a + sum(spread(lambda b: b, 50)), 100) == [a + 1225 for a in range(100)])
"""
    monkeypatch.setenv("DOWNWIND_JOBS", "2")
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True\n"
