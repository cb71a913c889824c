"""Defines metrics over a real dbt project, plants rivals and decoys in it, and lists what `metrics check` reports.

    python benchmarks/accuracy/metrics_rivals.py PROJECT_FOLDER benchmarks/rivals/NAME.txt

The project is copied first. A file `rival_NN_METRIC` must be reported for that metric, and a `decoy_` must not be.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(folder: Path, *args: str) -> tuple[dict, float]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "downwind", *args, "--format", "json", "-C", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        sys.exit(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - start


def main(project: Path, additions: Path) -> int:
    parts = re.split(r"^--- (\S+)\n", additions.read_text(), flags=re.MULTILINE)[1:]
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch, "project"), ignore=shutil.ignore_patterns(".git", ".downwind"))
        for name, text in files.items():
            (copy / name).parent.mkdir(exist_ok=True)
            (copy / name).write_text(text)
        _, scanning = timed(copy, "scan")
        report, checking = timed(copy, "metrics", "check")
    findings = [one for one in report["findings"] if one["rule"] != "metric-undocumented"]
    for one in findings:
        print(f"{one['at']['path'].rpartition('/')[2]}:{one['at']['line']}  {one['message']}")
    said = {(one["at"]["path"], name) for one in findings for name in re.findall(r"the metric `(\w+)`", one["message"])}
    planted = {(name, match[1]) for name in files if (match := re.search(r"rival_\d+_(\w+)", name))}
    decoys = {path for path, _ in said if "decoy_" in path}
    print(
        f"\nPlanted rivals found: {len(planted & said)} of {len(planted)}. Missed: {sorted(planted - said) or 'none'}."
    )
    print(f"Decoys reported: {len(decoys)} of {sum('decoy_' in name for name in files)}.")
    print(f"Rivals in the project's own SQL: {sum(one['at']['path'] not in files for one in findings)}.")
    print(
        f"After a scan, `metrics check` takes {checking:.1f} s, which is {checking / scanning:.2f} of that cold scan."
    )
    return int(bool(planted - said or decoys))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
