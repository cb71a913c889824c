"""Warehouses on loopback. Each makes a new schema with `schema()`, fills it with `load`, and gives its URL.

MariaDB, MySQL and Trino are the real servers, and ClickHouse is the real engine. The others are in `stand_ins/`.
"""

import itertools
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from peers import HOME, free_port

STAND_INS = Path(__file__).parent / "stand_ins"
LOGINS = ("MYSQL_", "CLICKHOUSE_", "TRINO_", "SNOWFLAKE_", "GOOGLE_", "GCLOUD_", "DATABRICKS_", "DBT_")
#: No client looks for a login, asks a cloud's metadata service, or reports home. Nothing listens on port 1.
OFFLINE = {
    "BIGQUERY_EMULATOR_HOST": "http://127.0.0.1:1",
    "NO_GCE_CHECK": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    "SF_TELEMETRY_DISABLE_CONNECTION_SHAPE": "true",
    "DO_NOT_TRACK": "1",
}
_NUMBERS = itertools.count(1)


def as_json(value):
    return json.dumps(value, default=lambda one: one.isoformat() if hasattr(one, "isoformat") else float(one))


def type_in(kind, names):
    """An Arrow type by an engine's names for `int`, `zoned` and so on. `nested` stands for any that it lacks."""
    text = str(kind)
    word = "zoned" if getattr(kind, "tz", None) else {"int": "int", "dec": "decimal", "dat": "date"}.get(text[:3])
    word = word or text.partition("[")[0].partition("<")[0]
    if word in ("list", "struct", "map"):
        if word not in names:
            return names["nested"]
        if word == "struct":
            return names[word].format(", ".join(f"{one.name} {type_in(one.type, names)}" for one in kind))
        inner = [kind.value_type] if word == "list" else [kind.key_type, kind.item_type]
        return names[word].format(*(type_in(one, names) for one in inner))
    usual = {"int": "bigint", "double": "double", "bool": "boolean", "date": "date", "time64": "time(6)"}
    usual |= {"null": names["string"], "decimal": f"decimal(30, {getattr(kind, 'scale', 0)})"}
    return (usual | names)[word]


@contextmanager
def child(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def stand_in(script, *args):
    """Its port. It has an environment of its own, since fakesnow needs another sqlglot and chdb is large."""
    python = HOME / "warehouses" / "bin" / "python"
    if not python.exists():
        pytest.skip("chdb and fakesnow are not installed: run .ci/install-peers")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with child(python, STAND_INS / script, *args, env=os.environ | OFFLINE, **pipes) as process:
        yield int(process.stdout.readline())


def once_up(process, attempt, seconds=180):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except Exception:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Server:
    """`run` takes any statement, as an administrator."""

    def __init__(self, run, url, fill, port):
        self.run, self._url, self._fill, self.port = run, url, fill, port

    def schema(self):
        self.run(f"create schema {(name := f'test_{next(_NUMBERS)}')}")
        return name

    def url(self, schema):
        return self._url.format(schema)

    def load(self, tables):
        schema = self.schema()
        for name, table in tables.items():
            self._fill(f"{schema}.{name}", table)
        return self.url(schema)


def columns_of(table, names, quote='"{}"'.format):
    return ", ".join(f"{quote(one.name)} {type_in(one.type, names)}" for one in table.schema)


def rows_in(table):
    return [list(row.values()) for row in table.to_pylist(maps_as_pydicts="strict")]


@contextmanager
def mysql():
    """MariaDB, or the MySQL whose `mysqld` is in DOWNWIND_MYSQLD. Its defaults ignore case, and its zone is not UTC."""
    connector = pytest.importorskip("mysql.connector", reason="mysql-connector-python is not installed")
    oracle = os.environ.get("DOWNWIND_MYSQLD")
    program = oracle or shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed: run .ci/install-peers")
    with tempfile.TemporaryDirectory() as folder:
        port, usual = free_port(), ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.getuid() == 0)]
        usual += ["--innodb-flush-log-at-trx-commit=0", f"--log-error={folder}/log"]
        first = ["mariadb-install-db", *usual, "--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
        subprocess.run([oracle, *usual, "--initialize-insecure"] if oracle else first, check=True, capture_output=True)
        usual += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/s", "--default-time-zone=+09:00"]
        usual += ["--character-set-server=utf8mb4", "--innodb-buffer-pool-size=1G", "--secure-file-priv="]
        with child(program, *usual, *["--mysqlx=OFF", "--skip-log-bin"] * bool(oracle)) as process:
            admin = once_up(
                process,
                lambda: connector.connect(
                    unix_socket=f"{folder}/s", user="root", autocommit=True, collation="utf8mb4_general_ci"
                ),
            )

            def run(sql, *rows):
                with admin.cursor() as cursor:
                    cursor.executemany(sql, rows) if rows else cursor.execute(sql)
                    return cursor.fetchall() if cursor.with_rows else None

            def fill(name, table):
                names = {"string": "text", "timestamp": "datetime(6)", "zoned": "timestamp(6) null", "nested": "json"}
                run(f"create table {name} ({columns_of(table, names, '`{}`'.format)})")
                rows = [
                    [as_json(one) if isinstance(one, list | dict) else one for one in row] for row in rows_in(table)
                ]
                if rows:
                    run(f"insert into {name} values ({', '.join(['%s'] * table.num_columns)})", *rows)

            run("set time_zone = '+00:00'")
            yield Server(run, f"mysql://root@127.0.0.1:{port}/{{}}", fill, port)


@contextmanager
def clickhouse():
    library = pytest.importorskip("clickhouse_connect", reason="clickhouse-connect is not installed")
    with tempfile.TemporaryDirectory() as folder, stand_in("clickhouse_http.py", f"{folder}/data") as port:
        admin = library.get_client(host="127.0.0.1", port=port)

        def fill(name, table):
            names = {"int": "Int64", "string": "String", "zoned": "DateTime64(6)", "struct": "Tuple({})"}
            names |= {"double": "Float64", "bool": "Bool", "date": "Date32", "decimal": "Decimal(30, 6)"}
            names = {key: f"Nullable({one})" for key, one in names.items()} | {
                "list": "Array({})",
                "map": "Map(String, {1})",
            }
            lines = "\n".join(json.dumps(row, default=str) for row in table.to_pylist(maps_as_pydicts="strict"))
            Path(path := f"{folder}/{name}.jsonl").write_text(re.sub(r": (NaN|Infinity)", r': "\1"', lines))
            admin.command(f"create table {name} ({columns_of(table, names)}) engine MergeTree order by tuple()")
            admin.command(
                f"insert into {name} select * from file('{path}', JSONEachRow)",
                settings={"date_time_input_format": "best_effort"},
            )

        server = Server(
            lambda sql: admin.command(sql.replace("create schema", "create database")),
            f"clickhouse://127.0.0.1:{port}/{{}}",
            fill,
            port,
        )
        yield server


def literal(value, kind, names):
    """As Trino and Snowflake take it."""
    spelt = type_in(kind, names)
    if value is None:
        return f"cast(null as {spelt})"
    if spelt == "variant":
        return f"parse_json({names['quoted'](as_json(value))})"
    if spelt.startswith("row"):
        return f"cast(row({', '.join(literal(value[one.name], one.type, names) for one in kind)}) as {spelt})"
    if spelt.startswith("array"):
        return f"cast(array[{', '.join(literal(one, kind.value_type, names) for one in value)}] as {spelt})"
    if spelt.startswith("map"):
        return f"cast(json_parse({names['quoted'](as_json(value))}) as {spelt})"
    text = {"nan": "NaN", "inf": "Infinity"}.get(str(value), str(value)) if isinstance(value, float) else str(value)
    return f"cast({names['quoted'](str(value.astimezone(UTC)) if isinstance(value, datetime) and value.tzinfo else text)} as {spelt})"


def by_literals(run, names, quote):
    def fill(name, table):
        run(f"create table {name} ({columns_of(table, names, quote)})")
        # Rows that are alike are written once, with their number.
        for row, alike in itertools.groupby(rows_in(table)):
            values = ", ".join(literal(one, it.type, names) for one, it in zip(row, table.schema, strict=True))
            run(f"insert into {name} select {values} from (values {', '.join(['(1)'] * len(list(alike)))}) as times(n)")

    return fill


@contextmanager
def snowflake():
    connector = pytest.importorskip("snowflake.connector", reason="snowflake-connector-python is not installed")
    with stand_in("snowflake_http.py") as port:
        login = {"account": "fake", "user": "ann", "password": "hunter2", "database": "shop", "schema": "public"}
        place = {
            "host": "127.0.0.1",
            "port": port,
            "protocol": "http",
            "network_timeout": 20,
            "platform_detection_timeout_seconds": 0.0,
        }
        with connector.connect(**login, **place, session_parameters={"CLIENT_TELEMETRY_ENABLED": False}) as admin:
            names = {
                "string": "varchar",
                "timestamp": "timestamp_ntz",
                "zoned": "timestamp_tz",
                "nested": "variant",
                "time64": "time",
            }
            names["quoted"] = lambda text: "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
            run = admin.cursor().execute
            url = f"snowflake://ann:hunter2@fake/shop/{{}}?host=127.0.0.1&port={port}&protocol=http"
            yield Server(run, url, by_literals(run, names, lambda name: f'"{name.upper()}"'), port)


@contextmanager
def bigquery():
    pytest.importorskip("google.cloud.bigquery", reason="google-cloud-bigquery is not installed")
    from stand_ins.bigquery_http import serving

    with serving() as service, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIGQUERY_EMULATOR_HOST", f"http://127.0.0.1:{service.port}")

        def fill(name, table):
            columns = (
                f'to_json("{one.name}") as "{one.name}"' if str(one.type).startswith("map") else f'"{one.name}"'
                for one in table.schema
            )
            service.duck.from_arrow(table).query(
                "given", f"create table shop.{name} as select {', '.join(columns)} from given"
            )

        server = Server(lambda sql: service.duck.execute(f"use shop; {sql}"), "bigquery://shop/{}", fill, service.port)
        server.jobs = service.jobs
        yield server


@contextmanager
def trino():
    """`make test-trino` installs it."""
    library = pytest.importorskip("trino", reason="trino is not installed")
    home = Path(os.environ["DOWNWIND_TRINO"])
    with tempfile.TemporaryDirectory() as made:
        folder, port = Path(made), free_port()
        (folder / "etc" / "catalog").mkdir(parents=True)
        (folder / "etc" / "catalog" / "shop.properties").write_text("connector.name=memory")
        (folder / "plugin").mkdir()
        (folder / "plugin" / "memory").symlink_to(home / "opt" / "trino-server" / "plugin" / "memory")
        rules = [
            {"user": "guest", "privileges": ["INSERT"]},
            {"privileges": ["SELECT", "INSERT", "OWNERSHIP", "GRANT_SELECT"]},
        ]
        (folder / "etc" / "rules.json").write_text(json.dumps({"tables": rules}))
        (folder / "etc" / "access-control.properties").write_text(
            "access-control.name=file\nsecurity.config-file=etc/rules.json"
        )
        settings = f"coordinator=true\nhttp-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        settings += "node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
        (folder / "etc" / "config.properties").write_text(settings)
        java = [
            home / "bin" / "java",
            "-Xmx2g",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseG1GC",
            "-Djdk.attach.allowAttachSelf=true",
        ]
        java += ["-cp", home / "opt" / "trino-server" / "lib" / "*", "-Dconfig=etc/config.properties"]
        with (
            open(folder / "log", "w") as log,
            child(*java, "io.trino.server.TrinoServer", cwd=folder, stdout=log, stderr=log) as process,
        ):
            admin = library.dbapi.connect(host="127.0.0.1", port=port, user="admin", catalog="shop", timezone="UTC")

            def run(sql):
                return admin.cursor().execute(sql).fetchall()

            once_up(process, lambda: socket.create_connection(("127.0.0.1", port)).close())
            once_up(process, lambda: run("create table if not exists default.ready as select 1 as n"))
            names = {"string": "varchar", "timestamp": "timestamp(6)", "zoned": "timestamp(6) with time zone"}
            names |= {"list": "array({})", "struct": "row({})", "map": "map({}, {})"}
            names["quoted"] = lambda text: "'" + text.replace("'", "''") + "'"
            yield Server(run, f"trino://ann@127.0.0.1:{port}/shop/{{}}", by_literals(run, names, '"{}"'.format), port)


#: What makes a PostgreSQL database take Redshift's SQL.
AS_REDSHIFT = """
    create view svv_tables as select * from information_schema.tables where table_name !~ '^svv_';
    create view svv_columns as select * from information_schema.columns where table_name !~ '^svv_';
    create function datediff(text, timestamp, timestamp) returns bigint return extract(epoch from $3 - $2) * 1000000;
    create function regexp_instr(text, text, int, int, int, text) returns int return ($1 ~ replace($2, '\\b', '\\y'))::int;
    create function regexp_substr(text, text, int, int, text) returns text return (regexp_match($1, $2))[1];
    alter database {0} set search_path = public, pg_catalog;
    alter database {0} set standard_conforming_strings = off"""
