"""A contract cannot choose where credentials go. Addresses are only judged here: nothing connects to them."""

import json
import os

import pytest
from downwind.model.errors import DownwindError
from downwind.quality.servers import location_of

from datasets import counts, field, refusal, run_test, write_contract

PG, KAFKA, S3 = ({"server": "a", "type": kind} for kind in ("postgres", "kafka", "s3"))


@pytest.fixture
def located(monkeypatch):
    def locate(server, variables):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", variables)
            return location_of(server, ["."], on_spark=False)

    return locate


@pytest.mark.parametrize(
    ("server", "variables", "location"),
    [
        (PG | {"host": "localhost", "port": 5433, "database": "a/b?c"}, {}, "postgresql://localhost:5433/a%2Fb%3Fc"),
        (PG | {"host": "::1", "port": 1}, {}, "postgresql://[::1]:1/"),
        (PG | {"host": "/run/postgresql"}, {}, "postgresql://%2Frun%2Fpostgresql/"),
        (PG | {"database": "shop"}, {}, "postgresql:///shop"),
        (PG | {"host": "DB.invalid"}, {"PGHOST": "db.invalid"}, "postgresql://DB.invalid/"),
        (PG | {"host": "${SHOP_HOST}"}, {"SHOP_HOST": "db.invalid"}, "postgresql://db.invalid/"),
        (
            KAFKA | {"host": "SSL://a.invalid:1, b.invalid:2"},
            {"DOWNWIND_HOSTS": "a.invalid, b.invalid:2"},
            "kafka://a.invalid:1,b.invalid:2",
        ),
        (S3 | {"location": "s3://shop/a"}, {}, "s3://shop/a"),
        (S3 | {"location": "s3://${RAW_BUCKET}/${DAY}"}, {"RAW_BUCKET": "shop", "DAY": "1"}, "s3://shop/1"),
        (
            S3 | {"location": "s3://shop", "endpointUrl": "https://m.invalid"},
            {"AWS_ENDPOINT_URL": "https://m.invalid"},
            "s3://shop",
        ),
    ],
)
def test_a_server_that_the_environment_names_is_used(located, server, variables, location):
    assert located(server, variables) == location


@pytest.mark.parametrize(
    ("server", "variables", "said"),
    [
        (PG | {"host": "db.invalid"}, {"PGHOST": "other.invalid"}, "add db.invalid to DOWNWIND_HOSTS"),
        (PG | {"host": "localhost,db.invalid"}, {}, "DOWNWIND_HOSTS"),
        (PG | {"host": "db.invalid", "port": 2}, {"DOWNWIND_HOSTS": "db.invalid:1"}, "DOWNWIND_HOSTS"),
        (PG | {"host": "${GITHUB_HEAD_REF}"}, {"GITHUB_HEAD_REF": "db.invalid"}, "DOWNWIND_HOSTS"),
        (PG | {"host": "${DB_HOST:-db.invalid}"}, {}, "DOWNWIND_HOSTS"),
        (PG | {"host": "localhost", "port": "1@db.invalid"}, {}, "not a number"),
        (PG | {"host": "localhost/?host=db.invalid"}, {}, "not HOST"),
        (PG | {"host": "localhost", "database": "${PGPASSWORD}"}, {"PGPASSWORD": "hunter2"}, "a secret"),
        (PG | {"host": "${DB}"}, {"DB": "postgresql://a:hunter2@db.invalid"}, "a secret"),
        (KAFKA | {"host": "localhost:1,a.invalid:1"}, {}, "DOWNWIND_HOSTS"),
        (KAFKA | {"host": "localhost:1/a?registry=a.invalid"}, {}, "not HOST"),
        (S3 | {"location": "s3://shop", "endpointUrl": "https://m.invalid"}, {}, "DOWNWIND_HOSTS"),
        (
            S3 | {"location": "s3://shop", "endpointUrl": "http://m.invalid"},
            {"AWS_ENDPOINT_URL": "https://m.invalid"},
            "DOWNWIND_HOSTS",
        ),
        (S3 | {"location": "s3://theirs/${DAY}"}, {"DAY": "1"}, "add s3://theirs to DOWNWIND_DATA"),
        (S3 | {"location": "s3://{object}/a"}, {}, "no bucket"),
        (S3 | {"location": "postgresql://db.invalid/a"}, {}, "State its `type`"),
        (S3 | {"location": "abfss://box@a.invalid/b"}, {}, "add a.invalid"),
        (S3 | {"location": "//a.invalid/b"}, {}, "add a.invalid"),
    ],
)
def test_any_other_is_refused(located, server, variables, said):
    with pytest.raises(DownwindError, match=said) as refused:
        located(server, variables)
    assert "hunter2" not in str(refused.value)


def test_a_committed_contract_reads_only_its_repository(repo, tmp_path_factory, monkeypatch):
    (outside := tmp_path_factory.mktemp("outside") / "orders.csv").write_text("id\nx\n")
    write_contract(repo.root, field("id", "integer"), servers=[{"server": "a", "type": "local", "path": str(outside)}])
    assert counts(run_test(repo.root)) == {"id type": 1}
    (repo.root / "link.csv").symlink_to(outside)
    repo.git("add", ".")
    assert "DOWNWIND_DATA" in refusal(repo.root)
    assert "committed symbolic link" in refusal(repo.root, "--data", "link.csv")
    assert counts(run_test(repo.root, "--data", outside)) == {"id type": 1}
    monkeypatch.setenv("DOWNWIND_DATA", str(outside.parent))
    assert counts(run_test(repo.root)) == {"id type": 1}


def test_an_iceberg_table_chooses_no_class_and_no_other_store(tmp_path):
    catalogs = pytest.importorskip("pyiceberg.catalog.sql", reason="pyiceberg is not installed")
    rows = pytest.importorskip("pyarrow", reason="pyarrow is not installed").table({"id": [1]})
    catalog = catalogs.SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.orders", rows.schema)
    table.append(rows)
    write_contract(tmp_path, field("id", "integer"))
    metadata = json.loads(table.metadata.model_dump_json()) | {"properties": {"py-io-impl": "no_module.Files"}}
    (tmp_path / "a.metadata.json").write_text(json.dumps(metadata))
    assert run_test(tmp_path, "--data", "a.metadata.json")["runs"][0]["rows"] == 1
    metadata["snapshots"][0]["manifest-list"] = "hdfs://127.0.0.1:1/list.avro"
    (tmp_path / "a.metadata.json").write_text(json.dumps(metadata))
    assert "away from its metadata" in refusal(tmp_path, "--data", "a.metadata.json")


def test_a_rule_on_spark_stays_among_the_tables(tmp_path, spark):
    (tmp_path / "a.jsonl").write_text('{"id": 1}\n')
    queries = [
        "reflect('java.lang.Math', 'abs', 1)",
        "'${env:HOME}'",
        "count(*) from text.`a.jsonl`",
        "count(*) from {object}",
    ]
    rules = [{"type": "sql", "query": f"select {one}", "mustBe": 1} for one in queries]
    write_contract(tmp_path, field("id", "integer"), quality=rules)
    result = run_test(tmp_path, "--spark", "local[1]", "--data", "a.jsonl")
    assert (counts(result), ["beyond the tables" in one["reason"] for one in result["blind_spots"]]) == ({}, [True] * 3)
