"""Tells from a file's text alone which of the libraries that matter it uses."""

import re

from downwind.sources.code.front_ends import Library
from downwind.sources.code.python.hooks import HOOKS

_IMPORT = re.compile(
    r'^[ \t"]*(?:from|import)[ \t]+([\w.]+(?:[ \t]*,[ \t]*\w+)*)(?:[ \t]+import[ \t]+(.*))?', re.MULTILINE
)
_VENDOR_URL = re.compile(r"amplitude\.com|api\.segment\.io|posthog\.com")
# Of a service's several drivers, that of its own database tells most, and an ORM more than a warehouse's client.
_TELLING = ("postgres", "mysql", "tsql", "orm", "snowflake", "bigquery", "redshift", "clickhouse", "trino", "duckdb")


def known() -> dict[str, Library]:
    def rank(item: tuple[str, Library]) -> tuple[int, str]:
        kind = "orm" if item[0] in ("django", "sqlalchemy") else item[1].dialect
        return (*_TELLING, "sqlite", kind).index(kind), item[0]

    return dict(sorted(HOOKS.loaded().libraries.items(), key=rank))


def libraries_in(path: str, text: str) -> list[str]:
    modules: list[str] = []
    for module, names in _IMPORT.findall(text):
        listed = re.findall(r"\w+", names) if module == "google.cloud" else ()
        modules += [f"{module}.{name}" for name in listed] or module.replace(",", " ").split()
    if (".com" in text or ".io" in text) and _VENDOR_URL.search(text):
        modules.append("vendor-url")
    # A notebook on a cluster is handed its session.
    if "spark." in text or (path.endswith(".ipynb") and "%sql" in text):
        modules.append("pyspark")
    return sorted(set(filter(None, map(HOOKS.library_for, modules))))
