import json
import os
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
    # Databricks is reached in the same way, with a token. The client sends that without TLS only to `localhost`.
    command[5:7] = ["--data", f"databricks://localhost:{url.rpartition(':')[2]}/spark_catalog/default?cluster=a"]
    login = os.environ | {"DATABRICKS_TOKEN": "hunter2"}
    run = subprocess.run([*command, "--object", "connected"], cwd=tmp_path, env=login, capture_output=True, text=True)
    assert (run.returncode, "hunter2" in run.stdout + run.stderr) == (1, False), run.stderr


def test_a_time_limit(tmp_path, spark):
    slow = {"type": "sql", "query": "select sum(hash(id)) from range(3000000000)", "mustBe": 0}
    write_contract(tmp_path, field("id", "integer"), quality=[slow])
    (tmp_path / "a.jsonl").write_text('{"id": 1}\n')
    assert "time limit of 1 s" in refusal(tmp_path, "--spark", "local[1]", "--data", "a.jsonl", "--time-limit", 1)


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
