import json
import subprocess
import sys

import downwind as library

from datasets import counts, field, places, refusal, run_test, write_contract


def test_a_table_through_spark_connect(tmp_path, spark):
    spark.sql("create table connected using parquet as select * from values (1, 5), (2, -1) as made(id, n)")
    properties = [field("id", "integer", primaryKey=True), field("n", "integer", {"minimum": 0})]
    write_contract(
        tmp_path, schema=[{"name": "connected", "properties": properties}, {"name": "absent", "properties": properties}]
    )
    url = f"sc://127.0.0.1:{spark.sparkContext.getConf().get('spark.connect.grpc.binding.port')}"
    # One process cannot have both kinds of session.
    command = [sys.executable, "-m", "downwind", "test", "shop.odcs.yaml", "--spark", url, "--format", "json"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    result = json.loads(run.stdout)
    assert (counts(result), places(result)) == ({"n minimum": 1, "present": None}, ["id=2"])


def test_a_session_is_left_as_it_was(tmp_path, spark, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_contract(tmp_path, field("id", "integer", {"minimum": 1}))
    spark.range(3).createOrReplaceTempView("orders")
    before = [one.name for one in spark.catalog.listTables()]
    assert [one.count for one in library.test("shop.odcs.yaml", spark=spark).findings] == [1]
    assert [one.name for one in spark.catalog.listTables()] == before


def test_delimited_files(tmp_path, spark):
    write_contract(tmp_path, field("id", "integer", required=True), field("n", "number", {"minimum": 0}))
    (tmp_path / "a.csv").write_text(" ID;n\n1;-1,5\n\n;\n2\n3;1;1\n", "utf-8-sig")
    result = run_test(tmp_path, "--spark", "local[1]", "--data", "a.csv")
    assert (counts(result), result["runs"][0]["rows"]) == ({"malformed": 2, "n minimum": 1}, 3)
    (tmp_path / "a.csv").write_text("Orders\nid,n\n1,1\n")
    assert "without `--spark`" in refusal(tmp_path, "--spark", "local[1]", "--data", "a.csv")
    assert "cannot read" in refusal(tmp_path, "--spark", "local[1]", "--data", "./b.parquet")
