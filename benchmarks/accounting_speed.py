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
# The mark shows that there was a search to switch off.
WITHOUT = """import pathlib
from downwind.gate import accounting
accounting.Accountant.account = lambda self, loss: pathlib.Path({mark!r}).touch() or accounting.Account(loss)
from downwind.cli.main import run
run()"""


def measure(root: Path, name: str, places: dict[str, int], mark: Path) -> None:
    check = ["check", "--base", "HEAD", "--format", "json", "-C", root]
    before = {path: (root / path).read_text() for path in places}
    costs: dict[bool, list[float]] = {True: [], False: []}
    try:
        for turn in range(2 * TURNS):
            fresh, searches = f"renamed_{time.time_ns()}", bool(turn % 2)
            for path, line in places.items():
                lines = before[path].split("\n")
                lines[line - 1] = re.sub(rf"\b{name}\b", fresh, lines[line - 1], count=1)
                (root / path).write_text("\n".join(lines))
            command = DOWNWIND if searches else [sys.executable, "-c", WITHOUT.format(mark=str(mark))]
            costs[searches].append(run(*command, *check, exits=(0, 1)).cpu)
    finally:
        for path, text in before.items():
            (root / path).write_text(text)
    if not mark.exists():
        sys.exit(f"renaming `{name}` there starts no search")
    floor, usual = statistics.median(costs[False]), statistics.median(costs[True])
    added = f"{usual / floor - 1:+.0%}, and {costs[True][0] / floor - 1:+.0%} the first time"
    print(f"`{name}`: {floor:.2f} s of CPU without the search, {usual:.2f} s with it: {added}")


def in_estate(folder: Path, size: float) -> list[tuple[str, dict[str, int]]]:
    """Two columns of a Java service's first table, each with its line in the migration and in the entity."""
    files, _ = estate.generate(size, 1)
    estate.commit(files, folder)
    script = next(path for path in files if "V1__" in path)
    table, service = re.findall(r"create table (\w+)", files[script])[0], script.partition("/src/")[0] + "/"
    entity = next(path for path in files if path.startswith(service) and f'@Table(name = "{table}"' in files[path])

    def line(path: str, name: str) -> int:
        return next(at for at, text in enumerate(files[path].split("\n"), 1) if re.search(rf"\b{name}\b", text))

    return [(name, {path: line(path, name) for path in (script, entity)}) for name in ("id", "user_id")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, nargs="?")
    parser.add_argument("fields", nargs="*")
    parser.add_argument("--size", type=float, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = args.checkout or Path(folder, "estate")
        stated = [(name, {path: int(line)}) for path, line, name in (one.rsplit(":", 2) for one in args.fields)]
        fields = stated if args.checkout else in_estate(root, args.size)
        time.sleep(4)  # files that were only just written are read again by the next run
        run(*DOWNWIND, "check", "--base", "HEAD", "-C", root, exits=(0, 1))
        for number, (name, places) in enumerate(fields):
            measure(root, name, places, Path(folder, f"searched-{number}"))


if __name__ == "__main__":
    main()
