"""Takes in a generated csvlog, and measures CPU time against Python's bare `csv.reader`, and peak memory.

Usage: python benchmarks/ingest_speed.py [LINES]

The log has 400 statements, each with other literals on every line, by 5 roles over 30 days.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LINE = (
    '2030-03-{day:02} 09:{minute:02}:00.000 UTC,"role{role}","shop",7,"[local]",5f.{role},1,"idle",'
    '2030-03-01 09:00:00 UTC,3/1,0,LOG,00000,"statement: select id, sum(c{column}) from orders '
    'where user_id = {n} and email = \'u{n}@example.com\' group by 1",,,,,,,,,"psql","client backend",,0\n'
)
BARE = "import csv, sys\nfor _ in csv.reader(open(sys.argv[1])): pass"


def measured(*args: str) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    child = subprocess.Popen([sys.executable, *args], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{args} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def main(lines: str = "1000000") -> None:
    for count in (int(lines) // 10, int(lines)):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log.csv")
            with log.open("w") as file:
                for n in range(count):
                    day, minute = divmod(n * 1800 // count, 60)
                    file.write(LINE.format(n=n, day=day + 1, minute=minute, role=n % 5, column=n // 5 % 80))
            bare, _ = measured("-c", BARE, str(log))
            seconds, megabytes = measured("-m", "downwind", "ingest", "--strict", "-C", folder, str(log))
            print(
                f"{count:,} lines ({log.stat().st_size >> 20} MB): {seconds:.1f} s, "
                f"{seconds / bare:.1f} times csv.reader, in {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
