"""Replays a repository's history through `check`, as it was merged and with one file put back.

    python benchmarks/accuracy/history.py CHECKOUT [--count N] [--paths PATHSPEC...] [--put-back N]
    python benchmarks/accuracy/history.py CHECKOUTS --runs CORPUS/history/runs.json [--only N...]

The first form takes the latest commits that touch a schema. A merged commit should pass unless it shipped a bug. Where
one removes a field, each file from which it took that name is then put back as it was, and should be named. Those
labels come from a text search, so read what is printed as wrong. The second form has labelled runs, on repositories
that lie in CHECKOUTS under their own names. A checkout is only read: the runs are made in a scratch clone.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

DOWNWIND = [sys.executable, "-m", "downwind"]

SCHEMAS = ["*.sql", "*.prisma", "*.proto", "*migrat*", "*models.py", "*alembic*"]
_TAKEN = re.compile(
    r"""(?:(?:drop|rename)\s+(?:column|table)(?:\s+if\s+exists)?\s+|drop_table\(|drop_column\((?:[^,()]*,)?"""
    r"""|(?:remove|rename)_column[ (]\S+, ?:|drop_table[ (]:|(?:drop|rename)Column\(\[?"""
    r"""|Re(?:move|name)Field\([^,()]*,[\s+]*(?:\w*name=)?)\s*["'`]?(\w+)""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Run:
    repo: str
    base: str
    head: str
    restore: list[str] = field(default_factory=list)
    right_exit: int = 0
    readers: list[str] = field(default_factory=list)
    note: str = ""


def git(root: Path, *args: str, given: str | None = None) -> str:
    command = ["git", "-C", str(root), "-c", "user.name=Replay", "-c", "user.email=replay@example.com", *args]
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        sys.exit(f"git {' '.join(args)} failed in {root}:\n{done.stderr}")
    return done.stdout.removesuffix("\n")


def scratch_clone(checkout: Path, folder: Path) -> Path:
    """It borrows the checkout's objects, and keeps its cache from one run to the next."""
    if not folder.exists():
        folder.mkdir(parents=True)
        git(folder, "init", "-q")
        objects = git(checkout, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (folder / ".git/objects/info/alternates").write_text(objects + "\n")
    return folder


def whole(clone: Path, commits: tuple[str, str]) -> list[str]:
    """The commits, without any file that a partial clone lacks on either side."""
    listed = [
        line.split(maxsplit=3) for one in commits for line in git(clone, "ls-tree", "-rz", one).split("\0") if line
    ]
    blobs = {blob for _, kind, blob, _ in listed if kind == "blob"}
    answers = git(clone, "cat-file", "--batch-check", given="\n".join(blobs)).split("\n")
    absent = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
    lacking = [path for _, _, blob, path in listed if blob in absent]

    def without(commit: str) -> str:
        git(clone, "read-tree", commit)
        git(clone, "update-index", "--force-remove", "--", *lacking)
        parents = (f"-p{parent}" for parent in git(clone, "rev-parse", f"{commit}^@").split())
        return git(clone, "commit-tree", *parents, "-m", "replayed", git(clone, "write-tree"))

    if not lacking:
        return list(commits)
    standing = git(clone, "write-tree")
    made = [without(commit) for commit in commits]
    git(clone, "read-tree", standing)
    return made


def check(clone: Path, run: Run) -> tuple[int, dict]:
    base, head = whole(clone, (run.base, run.head))
    git(clone, "checkout", "-qf", "--detach", head)
    if run.restore:
        git(clone, "--literal-pathspecs", "checkout", base, "--", *run.restore)
    command = [*DOWNWIND, "check", "--base", base, "--format", "json", "-C", str(clone)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout) if done.returncode < 2 else {"findings": [], "error": done.stderr}


def faults(run: Run, code: int, report: dict) -> Iterator[str]:
    errors = [one for one in report["findings"] if one["level"] == "error"]
    named = {reader["at"]["path"] for one in errors for reader in one["readers"]}
    if code != run.right_exit:
        yield f"exit {code}, not {run.right_exit} {report.get('error', '')}".strip()
    yield from (f"{path} is not named" for path in run.readers if path not in named)


def from_history(checkout: Path, args: argparse.Namespace) -> Iterator[Run]:
    log = git(checkout, "log", "--first-parent", f"-{args.count}", "--format=%H %P", args.start, "--", *args.paths)
    for head, base, *_ in (line.split() for line in log.split("\n") if " " in line.strip()):
        yield Run(checkout.name, base, head)
        added = re.findall(r"^\+.*\n", git(checkout, "diff", "-U0", base, head, "--", *args.paths) + "\n", re.MULTILINE)
        # Any spelling will do: `user_id`, `userId`, `UserID`.
        names = "|".join(sorted({name.replace("_", "_?") for name in _TAKEN.findall("".join(added))}))
        others = [f":!{one}" for one in (*args.paths, "*test*", "*.md", "*docs/*", "*.json", "*.po")]
        search = ["diff", "--name-only", "--diff-filter=MD", "-i", "--pickaxe-regex", f"-S{names}", base, head]
        edited = git(checkout, *search, "--", *others).splitlines() if names else []
        lost = [path for path in edited if _count(checkout, names, base, path) > _count(checkout, names, head, path)]
        yield from (Run(checkout.name, base, head, [path], 1, [path]) for path in lost[: args.put_back])


def _count(checkout: Path, names: str, commit: str, path: str) -> int:
    text = git(checkout, "show", f"{commit}:{path}") if git(checkout, "ls-tree", commit, "--", path) else ""
    return len(re.findall(rf"\b(?:{names})\b", text, re.IGNORECASE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--runs", type=Path, help="labelled runs, in place of the history")
    parser.add_argument("--only", type=int, nargs="+", help="the runs to make, by the numbers that are printed")
    parser.add_argument("--start", default="HEAD", help="the latest commit to replay")
    parser.add_argument("--count", type=int, default=20, help="how many commits")
    parser.add_argument("--paths", nargs="+", default=SCHEMAS, help="the files that hold the schema")
    parser.add_argument("--put-back", type=int, default=2, help="how many files to put back in turn, for each commit")
    parser.add_argument("--keep", type=Path, help="a folder in which the clones, their caches and each report stay")
    args = parser.parse_args()
    runs = [Run(**one) for one in json.loads(args.runs.read_text())] if args.runs else from_history(args.checkout, args)
    verdicts: dict[bool, list[bool]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        for number, run in (one for one in enumerate(runs) if not args.only or one[0] in args.only):
            name = run.repo.rpartition("/")[2]
            clone = scratch_clone(args.checkout / name if args.runs else args.checkout, folder / name)
            code, report = check(clone, run)
            (folder / f"{name}-{number}.json").write_text(json.dumps(report, indent=1))
            wrong = "; ".join(faults(run, code, report))
            verdicts[bool(run.restore)].append(not wrong)
            change = f"{run.head[:9]} with {', '.join(run.restore)} put back" if run.restore else run.head[:9]
            print(f"{number} {run.repo} {change}: {f'WRONG, {wrong}' if wrong else 'right'}", flush=True)
            for one in (one for one in report["findings"] if one["level"] == "error") if wrong else ():
                print(f"    {one['rule']} at {one['at']['path']}:{one['at']['line']}: {one['message']}")
    for restored, title in ((False, "as merged"), (True, "with a file put back")):
        print(f"{sum(verdicts[restored])} of {len(verdicts[restored])} right {title}")
    print(f"{sum(os.times()[2:4]):.0f} s of CPU")
    return int(bool(args.runs) and not all(verdicts[False] + verdicts[True]))


if __name__ == "__main__":
    sys.exit(main())
