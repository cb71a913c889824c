"""Renames labelled columns in public applications, runs `fix`, and counts the broken lines that it mends.

Usage: python benchmarks/fix_rate.py CHECKOUTS LABELS... [--column NAME] [--lines]

CHECKOUTS and LABELS are as for catch_rate.py. Each column is renamed at its definition alone, and `fix --write`
is run. A line is mended if it is edited and `check` no longer names it. It is "as labelled"
if it then has every spelling changed, which is not always right: a variable may share the column's name.
"""

import argparse
import json
import subprocess
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import catch_rate
import measure
import yaml

from downwind.sources.code.languages import front_end_for


def texts(root, paths):
    return {path: (root / path).read_text(errors="replace").split("\n") for path in paths}


def at_base(rename, path, line):
    """As the labels number it."""
    for other, before, text in sorted(rename.get("insert") or []):
        line -= text.rstrip("\n").count("\n") + 1 if other == path and line > before else 0
    return f"{path}:{line}"


def syntax_errors(path, lines):
    front = front_end_for(path)
    return len(front.read(path, "\n".join(lines)).lost) if front else 0


def downwind(root, *args):
    command = [*measure.DOWNWIND, *args, "-C", root, "--base", "HEAD", "--format", "json"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr.decode()
    return json.loads(done.stdout)


def measured(root, rename, shows_lines):
    broken, unsure = set(rename["broken"]), set(rename.get("unsure") or [])
    catch_rate.apply(root, rename, [*rename["definition"], *broken])
    labelled = texts(root, {place.rpartition(":")[0] for place in broken})
    catch_rate.apply(root, rename, rename["definition"])
    before = texts(root, labelled)
    found = downwind(root, "fix", "--write")
    paths = {one["at"]["path"] for one in found["edits"]}
    after, checked = texts(root, paths), downwind(root, "check")
    catch_rate.apply(root, rename, rename["definition"])
    before |= texts(root, paths)
    edited = {}
    for path in paths:
        for tag, a, b, c, d in SequenceMatcher(None, before[path], after[path], autojunk=False).get_opcodes():
            for index in range(a, max(b, a + 1)) if tag != "equal" else ():
                new = after[path][c + index - a] if b - a == d - c else " / ".join(after[path][c:d])
                edited[at_base(rename, path, index + 1)] = new, new == labelled.get(path, before[path])[index]
    left = {at_base(rename, one["at"]["path"], one["at"]["line"]): one["reason"] for one in found["left"]}
    errors = (one for one in checked["findings"] if one["level"] == "error")
    named = {at_base(rename, at["at"]["path"], at["at"]["line"]) for one in errors for at in one["readers"] or [one]}
    mended = (broken & edited.keys()) - named
    kinds = {
        "not mended": broken - mended,
        "other line": edited.keys() - broken - unsure,
        "unsure line": edited.keys() & unsure,
        "not as labelled": {place for place in mended if not edited[place][1]},
        "not listed": named - left.keys(),
    }
    unparsed = sum(syntax_errors(path, after[path]) > syntax_errors(path, before[path]) for path in paths)
    counts = Counter({kind: len(places) for kind, places in kinds.items()})
    counts.update(broken=len(broken), mended=len(mended), unparsed=unparsed, renames=1, passes=checked["ok"])
    counts.update(listed=len(kinds["not mended"] & left.keys()))
    print(f"  {rename['table']}.{rename['column']}: {summary(counts)}", flush=True)
    for kind, places in kinds.items() if shows_lines else ():
        for place in sorted(places):
            path, _, line = place.rpartition(":")
            text = edited[place][0] if place in edited else before.get(path, [""] * int(line))[int(line) - 1]
            print(f"      {kind}: {place[-60:]}  {text.strip()[:150]}  ({left.get(place, '')})")
    return counts


def summary(counts):
    return (
        f"mended {counts['mended']}/{counts['broken']} ({counts['mended'] / max(counts['broken'], 1):.1%}), "
        f"{counts['mended'] - counts['not as labelled']} as labelled, {counts['listed']} more listed; "
        f"edited {counts['other line']} other lines and {counts['unsure line']} unsure ones; "
        f"{counts['unparsed']} files no longer parse; check passes {counts['passes']}/{counts['renames']} and names "
        f"{counts['not listed']} lines that were not listed"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--column")
    parser.add_argument("--lines", action="store_true", help="print each line that does not come out as labelled")
    args, every = parser.parse_args(), Counter()
    for labels in (yaml.safe_load(path.read_text()) for path in args.labels):
        root = catch_rate.clone(args.checkouts.resolve(), labels)
        print(labels["repo"], flush=True)
        chosen = (one for one in labels["renames"] if args.column in (None, one["column"]))
        counts = sum((measured(root, one, args.lines) for one in chosen), Counter())
        print(f"  {summary(counts)}")
        every += counts
    print(f"All: {summary(every)}")


if __name__ == "__main__":
    main()
