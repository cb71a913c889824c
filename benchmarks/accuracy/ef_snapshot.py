"""Scores the tables read from an EF Core application, with its model snapshot hidden, against that snapshot.

Usage: python benchmarks/accuracy/ef_snapshot.py CHECKOUT SNAPSHOT [--models-only] [--show]

SNAPSHOT is the path of a `ModelSnapshot.cs` in CHECKOUT. It is read here by its indentation, with none of Downwind's
code. The tables are those of the migrations beside it and of the classes. `--models-only` hides the migrations too.
"""

import re
import sys
from pathlib import Path

from msgspec.structs import replace

from downwind.estate.workspace import Workspace

BLOCK = re.compile(
    r'^( +)(?:modelBuilder\.Entity\("([^"]+)"|b\d*\.Owns(?:One|Many)\("[^"]+", "(\w+)").*?^\1    \}\);', re.M | re.S
)


def blocks(text):
    return [(match[2] or match[3], match[0].partition("\n")[2]) for match in BLOCK.finditer(text)]


def columns_in(body, table, prefix=""):
    own = BLOCK.sub("", body)
    for name, rest in re.findall(r'^ +b\d*\.(?:Property|PrimitiveCollection)<.*?>\("(\w+)"\)([^;]*);', own, re.M):
        stated = re.search(r'HasColumnName\("(\w+)"', rest)
        if not (prefix and f'HasKey("{name}")' in own):
            yield table, stated[1] if stated else prefix + name
    for name, inner in blocks(body):
        stated = re.search(r'\.ToTable\("(\w+)"', inner)
        if json := re.search(r'\.ToJson\("(\w+)"', inner):
            yield table, json[1]
        elif stated:
            yield from columns_in(inner, stated[1], f"{prefix}{name}_" if stated[1] == table else "")


def truth(text):
    bodies = {}
    for name, body in blocks(text):
        bodies[name] = bodies.get(name, "") + body

    def table_of(name):
        own = BLOCK.sub("", bodies[name])
        stated, base = re.search(r'\.ToTable\("(\w+)"', own), re.search(r'HasBaseType\("([^"]+)"', own)
        return stated[1] if stated else base and table_of(base[1])

    found = {one for name, body in bodies.items() if table_of(name) for one in columns_in(body, table_of(name))}
    return {(table.lower(), column.lower()) for table, column in found if column != "xmin"}


def main(checkout, snapshot, *flags):
    wanted, folder = truth(Path(checkout, snapshot).read_text()), snapshot.rpartition("/")[0]
    others = [str(one.parent.relative_to(checkout)) for one in Path(checkout).rglob("*ModelSnapshot.cs")]
    hidden = [f"{one}/**" for one in others if one != folder or "--models-only" in flags]
    workspace = Workspace(checkout)
    workspace.config = replace(workspace.config, exclude=(snapshot, "**/*.sql", *hidden))
    tables = [one for one in workspace.scan().assets() if one.kind == "table" and one.defined]
    found = {(one.name.rpartition(".")[2].lower(), field.name.lower()) for one in tables for field in one.fields}
    right = wanted & found
    recall, precision = len(right) / len(wanted), len(right) / len(found)
    print(f"{len(right)} of {len(wanted)} columns ({recall:.1%}), precision {precision:.1%}")
    for title, keys in {"missed": wanted - right, "invented": found - right}.items() if "--show" in flags else ():
        print(f"  {title}: {' '.join('.'.join(key) for key in sorted(keys)[:40])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
