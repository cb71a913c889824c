"""Counts the labelled links, from a producer's line to a consumer's line, that the graph holds.

Usage: python benchmarks/accuracy/links.py CORPUS/links/PROJECT.json CHECKOUT

CHECKOUT is the producer's. Its downwind.toml must name the consumer's repository, if that is another.
"""

import json
import sys
from pathlib import Path

from downwind.estate.workspace import Workspace
from downwind.link.questions import walks


def main(answers: str, checkout: str) -> None:
    links = json.loads(Path(answers).read_text())["links"]
    graph = Workspace(checkout).scan()
    writes = [write for summary in graph.summaries for write in graph.usage(summary).writes]
    found = 0
    for link in links:
        made, taken = ((link[end]["file"], link[end]["line"]) for end in ("producer", "consumer"))
        sent = {one.ref for one in writes if (one.at.path, one.at.line) == made and one.ref.field == link["field"]}
        places = [place for ref in sent for place in walks.carried(graph, ref)]
        edges = [edge for place in places for edge in graph.edges_from(place.asset) if edge.source == place]
        lines = sorted({(edge.at.path, edge.at.line) for edge in edges if edge.named})
        found += taken in lines
        if taken not in lines:
            print(f"missed {link['field']}: {'read at ' + str(lines) if sent else 'not written at ' + str(made)}")
    print(f"{found} of {len(links)} links")


if __name__ == "__main__":
    main(*sys.argv[1:])
