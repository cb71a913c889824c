"""Runs every benchmark in turn, and says which it left out and why. `make bench` calls it.

Usage: python benchmarks/every.py [NAME...] [--checkouts FOLDER] [--datacontract PATH] [--dbt PATH] [--mf PATH]

FOLDER holds public repositories, each under its own name, at the commits that docs/performance.md gives. The corpus is
at ../shared/corpus or DOWNWIND_CORPUS.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
CORPUS = Path(os.environ.get("DOWNWIND_CORPUS") or HERE.parents[1] / "shared" / "corpus")
CODE = ("saleor", "openstatus", "documenso", "navidrome", "incubator-devlake", "yas", "fineract")
DBT = {"mattermost-data-warehouse": "transform/mattermost-analytics", "data-infra": "warehouse", "tuva": "."}
MODEL = "warehouse/models/staging/gtfs/stg_gtfs_schedule__calendar_dates.sql"


def commands(args: argparse.Namespace) -> Iterator[list[str | Path]]:
    """Each Path is something that must be there."""
    repos, cal_itp, shop = args.checkouts, args.checkouts / "data-infra", args.checkouts / "jaffle-shop"
    yield ["startup", *filter(None, [args.datacontract])]
    yield ["sql_speed", CORPUS / "sql" / "tpcds"]
    yield from (["estate_speed"], ["keystroke_speed"], ["accounting_speed"], ["growth"])
    for labels in sorted((HERE / "renames" / "unseen").glob("*.yaml")):
        yield from ([name, repos / labels.stem / "..", labels] for name in ("catch_rate", "fix_rate"))
    yield from (["code_speed", repos / name] for name in CODE)
    yield ["dbt_speed", cal_itp, "warehouse", MODEL, *(["--dbt", args.dbt] if args.dbt else [])]
    yield from (["data_tests", *what] for what in ([], ["scale"], ["warehouses"], ["many"]))
    yield from (["emit_speed"], ["ingest_speed"], ["map_speed"], ["hub_speed"])
    for kind in ("orm", "links"):
        for labels in sorted((CORPUS / kind).glob("*+*.json")) or [CORPUS / kind / "owner+name.json"]:
            yield [kind, labels, repos / labels.stem.partition("+")[2]]
    yield from (["mutations", repos / name, folder, "--seed", "2"] for name, folder in DBT.items())
    yield ["history", repos, "--runs", CORPUS / "history" / "runs.json"]
    yield ["backfill_order", cal_itp, cal_itp / "warehouse" / "target" / "manifest.json"]
    yield ["metrics_parity", shop, shop / "jaffle_shop.duckdb", args.mf or Path("mf")]
    yield ["metrics_rivals", cal_itp / "warehouse", HERE / "rivals" / "cal-itp.txt"]
    yield [
        "metrics_rivals",
        repos / "mattermost-data-warehouse" / DBT["mattermost-data-warehouse"],
        HERE / "rivals" / "mattermost.txt",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--checkouts", type=Path, default=HERE.parents[1] / "checkouts")
    for peer in ("--datacontract", "--dbt", "--mf"):
        parser.add_argument(peer, type=Path)
    args = parser.parse_args()
    listed = list(commands(args))
    if unknown := set(args.names) - {one[0] for one in listed}:
        parser.error(f"there is no benchmark {min(unknown)}")
    failed, left_out = [], []
    for name, *given in (one for one in listed if not args.names or one[0] in args.names):
        title = " ".join([str(name), *(one.name if isinstance(one, Path) else one for one in given)])
        if absent := [one for one in given if isinstance(one, Path) and not one.exists()]:
            left_out.append(f"{title}: {absent[0]} is not there")
            continue
        print(f"\n## {title}", flush=True)
        if subprocess.run([sys.executable, next(HERE.rglob(f"{name}.py")), *given], check=False).returncode:
            failed.append(title)
    for heading, lines in (("Left out", left_out), ("Failed", failed)):
        if lines:
            print(f"\n## {heading}", *lines, sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
