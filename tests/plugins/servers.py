"""Fixtures for the servers that tests share. Each is started when it is first needed."""

import os
import shutil

import pytest

import operating
import peers
import warehouses
from datasets import Loader


@pytest.fixture(scope="session")
def postgres_server():
    with peers.postgres_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """A new, empty database."""
    return postgres_server.database()


@pytest.fixture(scope="session")
def kafka_servers():
    with peers.kafka() as servers:
        yield servers


@pytest.fixture(params=["sqlite", "postgres"])
def store_location(request, tmp_path):
    """What `--store` takes, once for each kind of store."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else str(tmp_path / "store.sqlite")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Its time zone is not UTC, which must change no verdict. It serves Spark Connect too."""
    sql = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Java is not installed: Spark needs version 17 or later")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(peers.free_port()),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def _shared(start):
    @pytest.fixture(scope="session", name=start.__name__)
    def fixture():
        with start() as server:
            yield server

    return fixture


mysql, clickhouse, snowflake, bigquery, trino = (
    _shared(getattr(warehouses, name)) for name in ("mysql", "clickhouse", "snowflake", "bigquery", "trino")
)


@pytest.fixture
def engine(request, tmp_path):
    return Loader(request.param, request, tmp_path)


@pytest.fixture
def working_shop(tmp_path, postgres_server, postgres_url, monkeypatch):
    with postgres_server.connect(postgres_url) as connection:
        shop = operating.Shop(tmp_path / "shop", postgres_url, connection, monkeypatch)
        assert shop.hour() == [0, 0]
        yield shop


@pytest.fixture
def receiver():
    with operating.receiver() as got:
        yield got
