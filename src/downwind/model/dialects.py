"""What differs among SQL engines, as far as lineage and breaks go."""

from msgspec import Struct


class Dialect(Struct, frozen=True):
    name: str
    default_schema: str = ""
    #: A quoted name keeps its case, and differs from the same name in another case.
    case_sensitive: bool = False
    #: A view keeps working when a table or column under it is renamed.
    tracks_renames: bool = False
    #: Numbers, text and dates turn into one another without a cast.
    coerces: bool = False
    #: Columns that every table has, and keywords that look like columns.
    builtins: frozenset[str] = frozenset()

    def fold(self, name: str, quoted: bool = False) -> str:
        """The one spelling of a name. Snowflake's upper case is shown in lower case, as people write it."""
        if self.name == "clickhouse":
            return name
        if quoted and self.case_sensitive and not (self.name == "snowflake" and name == name.upper()):
            return name
        return name.lower()


def _words(words: str = "") -> frozenset[str]:
    common = "current_user session_user system_user current_role current_schema current_catalog default"
    clock = "current_date current_time current_timestamp localtime localtimestamp"
    return frozenset(f"{common} {clock} {words}".split())


_SPARK = _words("_metadata input__file__name")
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("postgres", "public", True, True, builtins=_words("user ctid xmin xmax cmin cmax tableoid found")),
        Dialect("mysql", coerces=True, builtins=_words("utc_timestamp utc_date _rowid")),
        Dialect("sqlite", "main", tracks_renames=True, coerces=True, builtins=_words("rowid oid _rowid_ rank")),
        Dialect("duckdb", "main", builtins=_words("rowid user")),
        Dialect("snowflake", "public", True, coerces=True, builtins=_words("level sysdate")),
        Dialect("bigquery", builtins=_words("_table_suffix _partitiontime _partitiondate _file_name")),
        Dialect("spark", "default", coerces=True, builtins=_SPARK),
        Dialect("databricks", "default", coerces=True, builtins=_SPARK),
        Dialect("trino", builtins=_words("$path $bucket $file_size $file_modified_time")),
        Dialect("redshift", "public", coerces=True, builtins=_words("user sysdate")),
        Dialect("clickhouse", "default", True, builtins=_words("_part _partition_id _table _path _file _topic")),
        Dialect("tsql", "dbo", coerces=True, builtins=_words("user $action")),
    )
}
_OTHER_NAMES = {
    "postgresql": "postgres", "pg": "postgres", "pgsql": "postgres", "cockroachdb": "postgres",
    "timescaledb": "postgres", "greenplum": "postgres", "alloydb": "postgres", "materialize": "postgres",
    "mariadb": "mysql", "tidb": "mysql", "singlestore": "mysql", "sqlite3": "sqlite", "motherduck": "duckdb",
    "sparksql": "spark", "hive": "spark", "glue": "spark", "presto": "trino", "athena": "trino",
    "mssql": "tsql", "sqlserver": "tsql", "t-sql": "tsql", "fabric": "tsql", "synapse": "tsql",
}  # fmt: skip


def dialect_named(name: str) -> str | None:
    """Our name for the dialect of an engine, a dbt adapter or a Prisma provider."""
    name = name.strip().lower()
    return name if name in DIALECTS else _OTHER_NAMES.get(name)
