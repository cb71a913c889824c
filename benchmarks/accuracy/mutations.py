"""Renames or drops columns of a real dbt project, and sets each verdict beside a plain text search.

    python benchmarks/accuracy/mutations.py CHECKOUT PROJECT_FOLDER [--seed N] [--count N]

The search knows nothing of SQL: it lists the lines that spell the column in the models that `ref` the changed one.
Each line on which the two differ is printed, to be judged against the source. The checkout is edited and put back.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from pathlib import Path


def downwind(root, *args):
    command = [sys.executable, "-m", "downwind", *args, "--format", "json", "-C", root]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def coverage(graph, folder):
    """The share of models that are read in full: every output column is traced or constant, with no blind spot."""
    blind = {spot["at"]["path"] for spot in graph["blind_spots"]}
    models = [one for one in graph["assets"] if one["at"]["path"].startswith(f"{folder}models/") and one["defined"]]
    models = [one for one in models if one["at"]["path"].endswith((".sql", ".py"))]
    lost = {one["at"]["path"] for one in models if any(field["lineage"] == "unknown" for field in one["fields"])}
    whole = [one for one in models if one["at"]["path"] not in blind | lost]
    print(f"{len(whole)} of {len(models)} enabled models are read in full ({len(whole) / len(models):.1%})")
    print(f"{len(lost - blind)} have an untraced column and no blind spot")
    return models


def mutated(line, name, drop):
    """The line with its column renamed or left out, or None if the column is not alone on it."""
    found = re.fullmatch(rf"(\s*,?\s*)((?:\w+\.)?{name}|[^,()]*(?:\(.*\))?[^,()]*\s+as\s+{name})(\s*,?\s*)", line, re.I)
    if not found or line.count("(") != line.count(")") or re.match(r"\s*(select|end)\b", line, re.I):
        return None
    if drop:
        return "" if "," in found[1] + found[3] else None
    value = re.sub(rf"\s+as\s+{name}$", "", found[2], flags=re.I)
    return f"{found[1]}{value} as {name}_renamed{found[3]}"


def searched(root, models, model, name):
    ref = re.compile(rf"ref\(\s*['\"]{model['name']}['\"]")
    found = {}
    for other in models:
        text = (root / other["at"]["path"]).read_text()
        for number, line in enumerate(text.split("\n"), 1) if ref.search(text) else ():
            if re.search(rf"\b{name}\b", line.partition("--")[0], re.I):
                found[other["at"]["path"], number] = line.strip()
    return found


def judge(root, models, model, name):
    report = downwind(root, "check", "--base", "HEAD")
    readers = {}
    for finding in report["findings"]:
        print(f"  {finding['level']} {finding['rule']} at line {finding['at']['line']}: {finding['message']}")
        readers |= {(one["at"]["path"], one["at"]["line"]): one["code"] for one in finding["readers"]}
    spelt = searched(root, models, model, name)
    print(f"  {'passes' if report['ok'] else 'fails'}; both name {len(readers.keys() & spelt.keys())} lines")
    for label, these, those in (("check only", readers, spelt), ("search only", spelt, readers)):
        for path, line in sorted(these.keys() - those.keys()):
            first = min((number for other, number in readers if other == path), default=line)
            # A later line reads what the first one selected, so it is no reader itself.
            if label == "check only" or line <= first:
                print(f"    {label}: {Path(path).name}:{line}: {these[path, line][:110]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10)
    args = parser.parse_args()
    root = args.checkout
    models = coverage(downwind(root, "scan"), "" if args.folder == "." else args.folder.rstrip("/") + "/")
    print("unchanged:", len(downwind(root, "check", "--base", "HEAD")["findings"]), "findings")
    choices = [(model, field) for model in models for field in model["fields"] if field["lineage"] != "implied"]
    random.Random(args.seed).shuffle(choices)
    done = 0
    for model, field in choices:
        path, number = root / field["at"]["path"], field["at"]["line"]
        original = path.read_bytes()
        lines = original.decode().split("\n")
        edited = mutated(lines[number - 1], re.escape(field["name"]), drop=done % 2 == 1)
        if edited is None or done == args.count:
            continue
        done += 1
        print(f"{'rename' if edited else 'drop'} {model['name']}.{field['name']} at line {number}")
        try:
            path.write_bytes("\n".join([*lines[: number - 1], edited, *lines[number:]]).encode())
            judge(root, models, model, field["name"])
        finally:
            path.write_bytes(original)


if __name__ == "__main__":
    main()
