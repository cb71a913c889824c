"""Holds the backfill plan of every field of a dbt project's models against the graph in dbt's own manifest.

Usage: python benchmarks/accuracy/backfill_order.py CHECKOUT MANIFEST

`dbt parse` writes the manifest. A plan agrees if each model in it descends from the start, and comes in a later wave
than each of its ancestors in the plan.
"""

import json
import sys
from functools import cache
from pathlib import Path

from downwind.estate.workspace import Workspace
from downwind.model.assets import Ref
from downwind.operate.backfill import backfill


def main(checkout: str, manifest: str) -> None:
    children = json.loads(Path(manifest).read_text())["child_map"]
    nodes = {node.split(".")[2].lower(): node for node in children if node.startswith(("model.", "seed.", "snapshot."))}

    @cache
    def below(node: str) -> frozenset[str]:
        own = set(children[node]) & set(nodes.values())
        return frozenset(own.union(*map(below, own)))

    graph = Workspace(checkout, evidence=False).scan()
    plans = wrong = listed = whole = 0
    for asset in (one for one in graph.assets() if one.built and one.name.lower() in nodes):
        start = nodes[asset.name.lower()]
        for field in asset.fields:
            tasks = backfill(graph, Ref(asset.id, field.name)).tasks
            waves = {
                nodes[t.asset.name.lower()]: t.wave for t in tasks if t.asset.built and t.asset.name.lower() in nodes
            }
            in_order = all(waves[a] < waves[b] for a in waves for b in below(a) & waves.keys())
            if not (in_order and waves.keys() <= below(start)):
                wrong += 1
                print(f"disagrees: {asset.name}.{field.name}")
            plans, listed, whole = plans + 1, listed + len(waves), whole + len(below(start))
    print(f"{plans - wrong} of {plans} plans agree with dbt's order")
    print(f"they list {listed} models, where `dbt run --select MODEL+` would rebuild {whole}")


if __name__ == "__main__":
    main(*sys.argv[1:])
