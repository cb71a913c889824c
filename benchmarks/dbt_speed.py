"""Times a cold scan beside `dbt parse`, and a warm check beside a cold one. Whole processes, wall time.

    python benchmarks/dbt_speed.py CHECKOUT PROJECT_FOLDER MODEL_FILE --dbt PATH_TO_DBT

dbt needs the project's packages, in a folder that git ignores. It runs with its telemetry off, and connects to nothing.
MODEL_FILE is edited and put back.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


def timed(command, before, runs):
    seconds = []
    for run in range(runs):
        before(run)
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | QUIET, check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return statistics.median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("folder")
    parser.add_argument("model")
    parser.add_argument("--dbt", help="the dbt executable; without it only Downwind is timed")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    model = args.checkout / args.model
    original = model.read_bytes()
    downwind = [sys.executable, "-m", "downwind"]
    check = [*downwind, "check", "--base", "HEAD", "-C", args.checkout]

    def forget(_run):
        shutil.rmtree(args.checkout / ".downwind", ignore_errors=True)

    def edit(run):
        """A new column each time, so that no run finds its answer in the cache."""
        start = original.lower().index(b"select") + len(b"select")
        model.write_bytes(original[:start] + f" {run} as added_{time.time_ns()},".encode() + original[start:])

    scan = timed([*downwind, "scan", "-C", args.checkout], forget, args.runs)
    try:
        edit(0)
        cold = timed(check, forget, args.runs)
        warm = timed(check, edit, 3 * args.runs)
    finally:
        model.write_bytes(original)
    print(f"cold scan   {scan:6.2f} s")
    print(f"cold check  {cold:6.2f} s")
    print(f"warm check  {warm:6.2f} s   {warm / cold:.3f} of the cold check")
    if args.dbt:
        with tempfile.TemporaryDirectory() as scratch:
            project = args.checkout / args.folder
            places = [
                "--project-dir",
                project,
                "--profiles-dir",
                project,
                "--target-path",
                scratch,
                "--log-path",
                scratch,
            ]
            parse = timed([args.dbt, "parse", "--no-partial-parse", *places], lambda _run: None, args.runs)
        print(f"dbt parse   {parse:6.2f} s   {parse / scan:.1f} times the cold scan")


if __name__ == "__main__":
    main()
