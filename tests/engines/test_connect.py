from datetime import UTC, datetime

import duckdb
import pytest
from downwind.engines.connect import QueryError, connect


@pytest.fixture(params=["duckdb", "postgres"])
def location(request, tmp_path):
    make = "create table t as select 1 as n, timestamptz '2030-01-01 02:00:00+02' as seen"
    if request.param == "duckdb":
        with duckdb.connect(tmp_path / "shop.duckdb") as connection:
            connection.execute(make)
        return str(tmp_path / "shop.duckdb")
    url = request.getfixturevalue("postgres_url")
    with request.getfixturevalue("postgres_server").connect(url) as connection:
        connection.execute(make)
    return url


def test_it_reads_and_cannot_write(location):
    writes = ["delete from t", "commit", "select 1; commit; delete from t", "with d as (delete from t) select 1"]
    with connect(location) as connection:
        for sql in (*writes, "select missing from t"):
            with pytest.raises(QueryError):
                connection.select(sql)
        found = connection.select("-- all\nselect *, '5%' as share from t;")
        assert found == (["n", "seen", "share"], [(1, datetime(2030, 1, 1, tzinfo=UTC), "5%")])


def test_postgres_has_a_time_limit(postgres_url):
    with connect(postgres_url, time_limit=0.2) as connection, pytest.raises(QueryError, match="time limit"):
        connection.select("select pg_sleep(30)")
