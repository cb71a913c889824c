"""Compares every metric's numbers with those of dbt's own `mf`, and the time that each takes to give them.

    python benchmarks/accuracy/metrics_parity.py PROJECT DATABASE MF [--each]

PROJECT is a dbt project that `dbt run` has built into the DuckDB file DATABASE, and MF the `mf` of dbt-metricflow.
Metrics that are grouped alike share one query, since `mf` takes seconds to start. With `--each`, none do.
"""

import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(command: list[str], folder: str) -> tuple[str, float]:
    quiet = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=quiet, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout, time.perf_counter() - start


def cell(value: object) -> float | str:
    text = "" if value is None else str(value)
    try:
        return float(text)
    except ValueError:
        return text.lower().removesuffix("t00:00:00").removesuffix(" 00:00:00")


def agree(ours: list[dict[str, object]], theirs: list[dict[str, object]], by: list[str]) -> bool:
    keyed = [{tuple(cell(row[key]) for key in by): row for row in rows} for rows in (ours, theirs)]
    if not ours or len(ours) != len(theirs) or keyed[0].keys() != keyed[1].keys():
        return False
    pairs = ((cell(value), cell(keyed[1][key][name])) for key, row in keyed[0].items() for name, value in row.items())
    return all(a == b or (isinstance(a, float) and isinstance(b, float) and math.isclose(a, b)) for a, b in pairs)


def main(project: str, database: str, mf: str, each: bool) -> int:
    def downwind(*args: str) -> tuple[dict, float]:
        out, seconds = timed([sys.executable, "-m", "downwind", *args, "--format", "json"], project)
        return json.loads(out), seconds

    metrics = downwind("metrics", "list")[0]["metrics"]
    same = traced = rows = 0
    spent = [0.0, 0.0]
    queries: dict[tuple[str, ...], list[str]] = {}
    for metric in metrics:
        sources = [one for one in downwind("trace", metric["id"] + ".value")[0]["assets"] if one["open"]]
        traced += any(one["fields"] for one in sources)
        # The last dimension is the one that takes the most joins.
        far = [one["name"] for one in metric["dimensions"] if one["type"] == "categorical"][-1:]
        queries.setdefault((metric["name"] * each, "metric_time__month", *far), []).append(metric["name"])
    for (_, *by), names in queries.items():
        asked, groups = ",".join(names), ",".join(by)
        answer, ours = downwind("metrics", "query", asked, "--by", groups, "--data", database)
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "out.csv")
            _, theirs = timed([mf, "query", "--metrics", asked, "--group-by", groups, "--csv", str(file)], project)
            expected = list(csv.DictReader(file.read_text().splitlines()))
        found = [dict(zip(answer["columns"], row, strict=True)) for row in answer["rows"]]
        spent = [spent[0] + ours, spent[1] + theirs]
        for name in names:
            ok = agree([{key: row[key] for key in (*by, name)} for row in found], expected, by)
            same, rows = same + ok, rows + len(expected)
            print(f"{'same' if ok else 'DIFFERENT':9} {name} by {', '.join(by)}: {len(expected)} rows", flush=True)
    print(
        f"{traced} of {len(metrics)} metrics trace to source columns, and {same} give the same numbers ({rows} rows)."
    )
    print(
        f"A query takes {spent[0] / len(queries):.2f} s, which is {spent[0] / spent[1]:.2f} of the time of `mf query`."
    )
    return int(min(same, traced) < len(metrics))


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[4:] not in ([], ["--each"]):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], os.path.abspath(sys.argv[2]), sys.argv[3], bool(sys.argv[4:])))
