"""The keys that ODCS gives each type of server."""

# A key that ends in `!` is required, and one that ends in `+` came with 3.2.
_DATABASE = "host! port! database!"
_FILES = "format encoding+ delimiter"
_IN_3_0 = {
    "api": "location!",
    "athena": "stagingDir schema! catalog regionName workgroup+",
    "azure": "location! format! encoding+ delimiter",
    "bigquery": "project! dataset!",
    "databricks": "host catalog! schema!",
    "denodo": "host! port! database",
    "dremio": "host! port! schema",
    "duckdb": "database! schema",
    "glue": "account! database! location format encoding+",
    "informix": "host! port database!",
    "kafka": "host! format encoding+",
    "kinesis": "region format encoding+",
    "local": "path! format! encoding+",
    "oracle": "host! port! serviceName!",
    "presto": "host! catalog schema",
    "pubsub": "project!",
    "redshift": "host database! schema! region account",
    "s3": f"location! endpointUrl {_FILES}",
    "sftp": f"location! {_FILES}",
    "snowflake": "host port account! database! schema! warehouse",
    "sqlserver": "host! port database! schema!",
    "trino": "host! port! catalog! schema!",
    "custom": f"account catalog database dataset endpointUrl host location path port project {_FILES} "
    "region regionName schema serviceName stagingDir warehouse stream",
    **dict.fromkeys(("clickhouse", "mysql", "synapse"), _DATABASE),
    **dict.fromkeys(("cloudsql", "db2", "postgresql", "postgres", "vertica"), f"{_DATABASE} schema!"),
}
_IN_3_1 = dict.fromkeys(("hive", "impala", "zen"), "host! port database!")
_IN_3_2 = {
    "exasol": "host! port schema",
    "hana": "host! port database schema",
    "iceberg": "catalog! catalogUrl! namespace warehouse",
    "teradata": "host! port database",
    **dict.fromkeys(("btrieve", "ingres", "vectorwise"), "host! port database!"),
    **dict.fromkeys(("fastobjects", "poet", "versant"), "host port database!"),
}


def server_types(minor: int) -> dict[str, dict[str, bool]]:
    """For each type that ODCS 3.`minor` has, its keys and whether each is required."""
    types = _IN_3_0 | (_IN_3_1 if minor >= 1 else {}) | (_IN_3_2 if minor >= 2 else {})
    found = {
        name: {key.rstrip("!+"): key.endswith("!") for key in keys.split() if minor >= 2 or not key.endswith("+")}
        for name, keys in sorted(types.items())
    }
    found["athena"]["stagingDir"] = minor == 1
    return found
