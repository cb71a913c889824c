"""The outside corpus: the TPC queries, and statements from public lineage bug reports."""

import json

import pytest

from support import Repo, short

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("suite", ["tpch", "tpcds"])
def test_tpc_queries_name_exactly_the_columns_that_they_need(suite, corpus, repo):
    folder = corpus / "sql" / suite
    repo.write(
        {path.name: path.read_bytes() for path in folder.glob("*.sql")} | {"downwind.toml": 'dialect = "duckdb"'}
    )
    graph = repo.scan()
    named = {}
    for edge in graph["edges"]:
        if edge["named"]:
            named.setdefault(edge["target"]["asset"].partition(":")[2], set()).add(short(edge["source"]))
    assert graph["blind_spots"] == graph["faults"] == []
    assert named == {query: set(columns) for query, columns in json.loads((folder / "needs.json").read_text()).items()}


def test_lineage_bug_reports(corpus, tmp_path):
    def column(ref):
        return ".".join(short(ref).split(".")[:2])

    for case in json.loads((corpus / "sql" / "reports.json").read_text()):
        files = {"schema.sql": case["ddl"], "query.sql": case["sql"], "downwind.toml": f'dialect = "{case["dialect"]}"'}
        edges = Repo(tmp_path / case["id"]).write(files).scan()["edges"]
        direct = {}
        for edge in edges:
            if edge["kind"] == "direct":
                direct.setdefault(edge["target"]["field"], set()).add(column(edge["source"]))
        assert direct == {name: set(sources) for name, sources in case["direct"].items()}, case["id"]
        # The corpus lists what decides rows, and not the columns that are named but feed nothing.
        deciding = {column(edge["source"]) for edge in edges if edge["use"] not in ("value", "named")}
        assert deciding == set(case["indirect"]), case["id"]
