"""Shows that ten times the job costs about ten times as much: views in one file, renames at once, and rows in a dump.

Usage: python benchmarks/growth.py [views] [renames] [rows]

Whole cold processes. Each kind is its own floor, at a tenth of the size.
"""

import argparse
import tempfile
from pathlib import Path

import estate
from measure import DOWNWIND, Cost, run

Files = dict[str, str]
TABLE = "create table orders (id bigint primary key, note text, total numeric, placed timestamp);\n"


def views(count: int) -> tuple[Files, Files]:
    """Each view reads an earlier one."""
    made = (
        f"create view v{n} as select id, note, total + {n} as total from {f'v{n // 2}' if n else 'orders'};\n"
        for n in range(count)
    )
    return {"schema.sql": TABLE + "".join(made)}, {}


def renames(count: int) -> tuple[Files, Files]:
    """One migration renames every column, and each has five readers."""
    columns = [f"amount_{n}" for n in range(count)]
    files = {"db/V1__wide.sql": f"create table wide (id bigint, {', '.join(f'{one} numeric' for one in columns)});\n"}
    files |= {f"reports/r{n}.sql": f"select id, {columns[n % count]} from wide;\n" for n in range(5 * count)}
    statements = (f"alter table wide rename column {one} to new_{one};\n" for one in columns)
    return files, {"db/V2__rename.sql": "".join(statements)}


def rows(count: int) -> tuple[Files, Files]:
    """Half of them one to a statement, as pg_dump writes them, and half in batches, as mysqldump does."""
    values = [f"({n}, 'it''s order {n}; (sent)', {n}.50, '2027-01-01 10:00:00')" for n in range(count)]
    single = (f"insert into orders (id, note, total, placed) values {one};\n" for one in values[: count // 2])
    batches = (f"insert into orders values {','.join(values[n : n + 1000])};\n" for n in range(count // 2, count, 1000))
    return {"dump.sql": TABLE + "".join((*single, *batches))}, {}


KINDS = {"views": (views, 1000), "renames": (renames, 200), "rows": (rows, 80_000)}


def measure(before: Files, change: Files) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "shop")
        estate.commit(before, root)
        for path, text in change.items():
            (root / path).write_text(text)
        return run(*DOWNWIND, "check", "-C", root, exits=(1,)) if change else run(*DOWNWIND, "scan", "-C", root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND")
    for name in parser.parse_args().kinds or KINDS:
        make, count = KINDS[name]
        small, large = measure(*make(count // 10)), measure(*make(count))
        print(
            f"{name}: {count // 10:,} take {small.cpu:.1f} s of CPU and {count:,} take {large.cpu:.1f} s, "
            f"{large.cpu / small.cpu:.1f} times as much, in {large.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
