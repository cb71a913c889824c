"""Which libraries matter, and how to tell from a file's text alone that it uses one."""

import re
import sys

from downwind.readers.code.fronts import Library

_KAFKA = "produce send send_and_wait poll consume subscribe getone getmany"
# `execute` is left to its hook, which can tell a string from an ORM's statement.
_SQL = "executemany executescript"
_AWS = (
    "send_message send_message_batch send_messages receive_message receive_messages publish publish_batch put_record "
    "put_records put_record_batch get_records"
)
_FILES = "read_csv read_parquet read_json read_excel to_csv to_parquet to_json"
#: For each library, the names whose calls may send or read data. A function that calls one is followed in depth.
TRIGGERS = {
    "kafka": f"{_KAFKA} KafkaConsumer",
    "aiokafka": f"{_KAFKA} AIOKafkaConsumer",
    "confluent_kafka": _KAFKA,
    "faststream": "publish",
    "downwind": "emit",
    "boto3": _AWS,
    "aioboto3": _AWS,
    "aiobotocore": _AWS,
    "pubsub": "publish subscribe pull",
    "analytics": "track identify",
    "segment": "track identify",
    "rudderstack": "track identify",
    "amplitude": "track",
    "posthog": "capture",
    "posthoganalytics": "capture",
    "vendor-url": "post",
    "django": f"{_SQL} raw",
    "sqlalchemy": f"{_SQL} exec_driver_sql text",
    "flask_sqlalchemy": f"{_SQL} text",
    "sqlmodel": f"{_SQL} text",
    "alembic": "",
    "psycopg": f"{_SQL}",
    "psycopg2": f"{_SQL} execute_values execute_batch",
    "asyncpg": f"{_SQL} fetch fetchrow fetchval",
    "databases": "execute_many fetch_all fetch_one fetch_val",
    "bigquery": "query query_and_wait insert_rows_json",
    "duckdb": f"{_SQL} sql query",
    "airflow": f"{_SQL} get_records get_first get_pandas_df",
    "pandas": f"{_FILES} read_sql read_sql_query read_sql_table read_gbq to_sql to_gbq",
    "polars": f"{_FILES} scan_csv scan_parquet read_database read_database_uri write_database write_parquet write_csv",
    "pyspark": "sql table load parquet csv saveAsTable insertInto save start toTable jdbc writeTo",
    **dict.fromkeys(
        "sqlite3 aiosqlite pymysql MySQLdb mysql aiomysql pyodbc pymssql snowflake cassandra clickhouse_driver pg8000 "
        "trino redshift_connector databricks".split(),
        _SQL,
    ),
}
#: The dialect that a driver speaks, the most telling first.
DRIVERS = {
    "psycopg": "postgres", "psycopg2": "postgres", "asyncpg": "postgres", "pg8000": "postgres", "pymysql": "mysql",
    "MySQLdb": "mysql", "mysql": "mysql", "aiomysql": "mysql", "pymssql": "tsql", "pyodbc": "tsql",
    "django": "postgres", "sqlalchemy": "postgres", "snowflake": "snowflake", "bigquery": "bigquery",
    "redshift_connector": "redshift", "clickhouse_driver": "clickhouse", "trino": "trino", "duckdb": "duckdb",
    "sqlite3": "sqlite", "aiosqlite": "sqlite", "pyspark": "spark", "databricks": "spark",
}  # fmt: skip
#: A module of the repository hides a library of one of these names only from the folders below its own.
OFTEN_LOCAL = frozenset({"analytics", "segment", "amplitude", "posthog", "databases", "bigquery", "pubsub", "mysql"})
NEVER_LOCAL = (sys.stdlib_module_names | TRIGGERS.keys() | {"pydantic", "attr", "attrs", "msgspec"}) - OFTEN_LOCAL

_IMPORT = re.compile(
    r'^[ \t"]*(?:from|import)[ \t]+([\w.]+(?:[ \t]*,[ \t]*\w+)*)(?:[ \t]+import[ \t]+(.*))?', re.MULTILINE
)
_VENDOR_URL = re.compile(r"amplitude\.com|api\.segment\.io|posthog\.com")


def known() -> dict[str, Library]:
    return {name: Library(name, TRIGGERS[name], DRIVERS.get(name, "")) for name in (*DRIVERS, *TRIGGERS)}


def libraries_in(path: str, text: str) -> list[str]:
    found = set()
    for module, names in _IMPORT.findall(text):
        found |= {part.strip().partition(".")[0] for part in module.split(",")}
        if module.startswith("google.cloud"):
            found |= {name for name in ("pubsub", "bigquery") if name in module + names}
    if ".com" in text or ".io" in text:
        found |= {"vendor-url"} if _VENDOR_URL.search(text) else set()
    # A notebook on a cluster is handed its session.
    if "spark." in text or (path.endswith(".ipynb") and "%sql" in text):
        found.add("pyspark")
    return sorted(found & TRIGGERS.keys())
