"""What the search for a removed name adds to a warm `check`.

Usage: python benchmarks/accounting_speed.py [--size 1]
       python benchmarks/accounting_speed.py CHECKOUT PATH:LINE:NAME...

It renames a field, to a name that no cache has seen, and times whole processes with the search and with it switched
off, in turns. Without a checkout, the fields are columns of the generated estate, one of them called `id`.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import estate
from measure import DOWNWIND, run

TURNS = 3
WITHOUT = """from downwind.gate import accounting
accounting.Accountant.account = lambda self, loss: accounting.Account(loss)
from downwind.cli.main import run
run()"""


def measure(root: Path, path: str, line: int, name: str) -> None:
    check, before = ["check", "--base", "HEAD", "--format", "json", "-C", root], (root / path).read_text()
    costs: dict[bool, list[float]] = {True: [], False: []}
    try:
        for turn in range(2 * TURNS):
            lines, searches = before.split("\n"), bool(turn % 2)
            lines[line - 1] = re.sub(rf"\b{name}\b", f"renamed_{time.time_ns()}", lines[line - 1], count=1)
            (root / path).write_text("\n".join(lines))
            command = DOWNWIND if searches else [sys.executable, "-c", WITHOUT]
            costs[searches].append(run(*command, *check, exits=(0, 1)).cpu)
    finally:
        (root / path).write_text(before)
    floor, usual = statistics.median(costs[False]), statistics.median(costs[True])
    added = f"{usual / floor - 1:+.0%}, and {costs[True][0] / floor - 1:+.0%} the first time"
    print(f"`{name}` at {path}:{line}: {floor:.2f} s of CPU without the search, {usual:.2f} s with it: {added}")


def in_estate(folder: Path, size: float) -> list[tuple[str, int, str]]:
    files, services = estate.generate(size, 1)
    estate.commit(files, folder)
    path = next(path for path in files if "V1__" in path)
    names = ("id", "user_id", list(services[0].entities[0].columns)[-1])
    lines = list(enumerate(files[path].split("\n"), 1))
    found = ((next((at for at, text in lines if re.search(rf"\b{name}\b", text)), 0), name) for name in names)
    return [(path, line, name) for line, name in found if line]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, nargs="?")
    parser.add_argument("fields", nargs="*")
    parser.add_argument("--size", type=float, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = args.checkout or Path(folder, "estate")
        stated = [(path, int(line), name) for path, line, name in (one.rsplit(":", 2) for one in args.fields)]
        fields = stated if args.checkout else in_estate(root, args.size)
        time.sleep(4)  # files that were only just written are read again by the next run
        run(*DOWNWIND, "check", "--base", "HEAD", "-C", root, exits=(0, 1))
        for field in fields:
            measure(root, *field)


if __name__ == "__main__":
    main()
