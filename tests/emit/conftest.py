import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from downwind import Contract, Emitter, Outbox

ORDERS = Path(__file__).with_name("order_placed.odcs.yaml")
TICKS = """
apiVersion: v3.2.0
kind: DataContract
id: ticks
version: 1.0.0
status: active
schema:
  - name: {}
    properties:
      - {{name: n, logicalType: integer, required: true}}
"""


@pytest.fixture
def orders():
    return Contract.load(ORDERS)


@pytest.fixture
def order():
    return {
        "order_id": "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c",
        "placed_at": "2030-01-31T09:00:00Z",
        "total": 19.99,
        "currency": "EUR",
        "gift": True,
    }


@pytest.fixture
def edited(tmp_path):
    """The orders contract with more at its end, or with one piece replaced."""

    def load(more="", old="", new="", **options):
        path = tmp_path / "contracts" / "orders.odcs.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(ORDERS.read_text().replace(old, new) + more)
        return Contract.load(path, **options)

    return load


@pytest.fixture
def ticks(tmp_path):
    """An emitter of `{"n": 1}` on a subject."""

    def make(subject="ticks", **options):
        path = tmp_path / "ticks.odcs.yaml"
        path.write_text(TICKS.format(subject))
        return Emitter(Contract.load(path), **options)

    return make


class Database:
    def __init__(self, url):
        self.url, self.is_postgres = url, url.startswith("postgres")
        with closing(self.connect()) as connection:
            Outbox.create(connection)

    def connect(self):
        if not self.is_postgres:
            return sqlite3.connect(self.url)
        import psycopg

        return psycopg.connect(self.url)

    def run(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.execute(sql)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
        return rows

    def fill(self, emitter, keys, **fields):
        """One event for each key, numbered from 0. Returns their ids."""
        with closing(self.connect()) as connection:
            ids = [emitter.emit(connection, {"n": n, **fields}, key=key) for n, key in enumerate(keys)]
            connection.commit()
        return ids

    @property
    def size(self):
        return self.run("select count(*) from outbox")[0][0]


@pytest.fixture
def postgres(postgres_url):
    return Database(postgres_url)


@pytest.fixture
def sqlite(tmp_path):
    return Database(str(tmp_path / "app.db"))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
