"""Renames labelled columns in public applications, and counts the broken lines that `check` names.

Usage: python benchmarks/catch_rate.py CHECKOUTS LABELS... [--one-left N] [--column NAME] [--lines]

LABELS are files of benchmarks/renames/. CHECKOUTS holds each repository under its own name, with the labelled commit.
It is cloned to CHECKOUTS/.catch-rate, and never edited. Each column is renamed twice: at its definition alone, and with
every reader fixed. `--one-left N` also fixes all readers but one, for N lines of each column.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
from collections import Counter
from pathlib import Path

import measure
import yaml


def git(root, *args):
    subprocess.run(["git", "-C", root, *args], check=True, capture_output=True)


def clone(checkouts, labels):
    name = labels["repo"].partition("/")[2]
    root = checkouts / ".catch-rate" / name
    if not root.exists():
        git(checkouts, "clone", "--shared", "--no-checkout", name, root)
        git(root, "update-ref", "--no-deref", "HEAD", labels["commit"])
        git(root, "read-tree", "HEAD")
        subprocess.run(["git", "-C", root, "checkout-index", "-af"], check=False, capture_output=True)
        # A mirror may lack large files. They are left out of both sides.
        git(root, "-c", "user.name=x", "-c", "user.email=x@example.com", "commit", "-qam", "base", "--allow-empty")
    return root


def apply(root, rename, places):
    git(root, "checkout", "-q", ".")
    git(root, "clean", "-fdq")
    words = "|".join(sorted(map(re.escape, rename["spellings"]), key=len, reverse=True))
    spelt = re.compile(rf"(?:(?<!\w)|(?<=__))({words})(?:(?!\w)|(?=__))".encode())
    files = {}
    for path, _, line in (place.rpartition(":") for place in places):
        lines = files.setdefault(path, (root / path).read_bytes().split(b"\n"))
        lines[int(line) - 1] = spelt.sub(
            lambda old: rename["spellings"][old[1].decode()].encode(), lines[int(line) - 1]
        )
    for path, line, text in sorted(rename.get("insert") or [], reverse=True):
        files.setdefault(path, (root / path).read_bytes().split(b"\n")).insert(line - 1, text.rstrip("\n").encode())
    for path, lines in files.items():
        (root / path).write_bytes(b"\n".join(lines))
    for path, text in (*(rename.get("add") or {}).items(), *(rename.get("append") or {}).items()):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("a") as file:
            file.write(text)


def check(root, rename, fixed):
    """The lines that block and those that are listed, as the base numbers them, and whether anything blocks."""
    apply(root, rename, [*rename["definition"], *fixed])
    done = measure.run(*measure.DOWNWIND, "check", "-C", root, "--base", "HEAD", "--format", "json", exits=(0, 1))
    report = json.loads(done.output[done.output.index("{") :])
    blocked, listed = {}, {}
    for finding in report["findings"]:
        into = blocked if finding["level"] == "error" else listed if finding["rule"] == "field-maybe-read" else {}
        for reader in finding["readers"] or [finding]:
            path, line = reader["at"]["path"], reader["at"]["line"]
            for other, before, text in sorted(rename.get("insert") or []):
                line -= text.rstrip("\n").count("\n") + 1 if other == path and line > before else 0
            into[f"{path}:{line}"] = reader.get("evidence") or finding["rule"]
    return blocked, listed


def measured(root, rename, args):
    broken, unsure = set(rename["broken"]), set(rename.get("unsure") or [])
    blocked, listed = check(root, rename, [])
    wrong = blocked.keys() - broken - unsure
    alarms, noise = check(root, rename, broken | unsure)
    counts = Counter(
        broken=len(broken), block=len(broken & blocked.keys()), seen=len(broken & {*blocked, *listed}),
        named=len(blocked.keys() - unsure), wrong=len(wrong), changes=1, alarms=bool(alarms),
    )  # fmt: skip
    lost = []
    for left in random.Random(0).sample(sorted(broken), min(args.one_left, len(broken))):
        caught, doubted = check(root, rename, (broken | unsure) - {left})
        counts.update(left=1, left_block=left in caught, left_seen=left in caught or left in doubted)
        lost += [] if left in caught else [left]
    print(
        f"  {rename['table']}.{rename['column']}: {counts['block']} block and {counts['seen'] - counts['block']} are "
        f"listed of {len(broken)}, {len(wrong)} wrong; fixed: {len(alarms)} block, {len(noise)} listed",
        flush=True,
    )
    kinds = {
        "missed": broken - {*blocked, *listed}, "only listed": broken & listed.keys(), "wrong": wrong,
        "alarm": alarms, "noise": noise, "passes alone": lost,
    }  # fmt: skip
    for kind, places in kinds.items() if args.lines else ():
        for path, _, line in (place.rpartition(":") for place in sorted(places)):
            base = subprocess.run(["git", "-C", root, "show", f"HEAD:{path}"], capture_output=True, check=False).stdout
            text = "".join(base.decode(errors="replace").split("\n")[int(line) - 1 : int(line)]).strip()
            why = (noise | listed | alarms | blocked).get(f"{path}:{line}", "")
            print(f"      {kind}: {path}:{line}  {text[:100]}  ({why})")
    return counts, len(noise)


def summary(counts, noise):
    def share(part, whole):
        return f"{counts[part]}/{counts[whole]} ({counts[part] / max(counts[whole], 1):.1%})"

    counts = counts + Counter(true=counts["named"] - counts["wrong"])
    alone = f"; one left: {share('left_block', 'left')} block, {share('left_seen', 'left')} seen" * bool(counts["left"])
    return (
        f"block {share('block', 'broken')}, block or listed {share('seen', 'broken')}, true {share('true', 'named')}; "
        f"fixed: {share('alarms', 'changes')} block, median {statistics.median(noise)} listed, most {max(noise)}{alone}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--one-left", type=int, default=0)
    parser.add_argument("--column")
    parser.add_argument("--lines", action="store_true", help="print each line that comes out wrong")
    args = parser.parse_args()
    every = []
    for labels in (yaml.safe_load(path.read_text()) for path in args.labels):
        root = clone(args.checkouts.resolve(), labels)
        print(labels["repo"], flush=True)
        results = [measured(root, one, args) for one in labels["renames"] if args.column in (None, one["column"])]
        print(f"  {summary(sum((one for one, _ in results), Counter()), [one for _, one in results])}")
        every += results
    print(f"All: {summary(sum((one for one, _ in every), Counter()), [one for _, one in every])}")


if __name__ == "__main__":
    main()
