"""What a model reads beside its query: in its settings, its hooks, and the branches that other runs take."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from downwind.model.query import HOLE
from downwind.model.settings import HOOKS, as_list, entries, mapping
from downwind.sql.lexing.tokens import tokenize
from downwind.sql.templates.refs import THIS

# The settings by which each engine lays out a table.
_LAYOUTS = {
    "bigquery": ("partition_by", "cluster_by"),
    "snowflake": ("cluster_by",),
    "spark": ("partition_by", "clustered_by"),
    "databricks": ("partition_by", "clustered_by", "liquid_clustered_by", "zorder"),
    "clickhouse": ("partition_by", "order_by", "primary_key", "ttl", "sharding_key"),
    "trino": ("partitioned_by", "bucketed_by"),
    "redshift": ("sort", "dist"),
}
_NOT_COLUMNS = frozenset({"all", "even", "auto", "_partitiontime", "_partitiondate"})
# Where an incremental model merges unless it says otherwise.
_MERGES = ("snowflake", "bigquery", "databricks")
_MERGE_SIDES = re.compile(r"\bdbt_internal_(?:dest|source)\.", re.IGNORECASE)
_DDL = frozenset({"create", "alter", "comment", "analyze", "optimize", "grant", "vacuum"})
_NOT_A_COLUMN = frozenset(
    "add alter modify column set constraint primary foreign unique key on is using by not null".split()
)
_BEFORE_OTHER_NAMES = frozenset({"constraint", "policy", "tag", "to", "using", "index", "exists", "."})
_BRANCH = re.compile(r"(\{%[-+]?\s*(?:el)?if\b)((?:[^%{]|%(?!\})|\{(?!%))*?)([-+]?%\})")
_VAR = re.compile(r"""\bvar\s*\(\s*["'](\w+)""")


def own_columns(config: dict[str, Any], kind: str, dialect: str) -> list[str]:
    """The columns, or expressions over them, that a node's settings need it to have."""
    built = "snapshot" if kind == "snapshot" else config.get("materialized", "view")
    policy = re.search(r"\bon\s*\((.*)\)", str(config.get("row_access_policy") or ""), re.IGNORECASE)
    guarded = [one.strip() for one in policy[1].split(",")] if policy else []
    guarded += map(str, as_list(mapping(config.get("row_filter")).get("columns")))
    if built in ("view", "ephemeral"):
        return guarded
    keys = [*_LAYOUTS.get(dialect, ())]
    if built == "snapshot":
        keys += ["unique_key", "updated_at", *(["check_cols"] if config.get("strategy") != "timestamp" else [])]
    elif built != "table":
        keys.append("event_time" if config.get("incremental_strategy") == "microbatch" else "unique_key")
        if config.get("incremental_strategy", "merge" if dialect in _MERGES else "") == "merge":
            keys.append("merge_update_columns")
    given = guarded + [mapping(one).get("field", one) for key in keys for one in as_list(config.get(key))]
    if dialect == "postgres":
        given += [name for index in entries(config.get("indexes")) for name in as_list(index.get("columns"))]
    named = (one for one in given if isinstance(one, str))
    return [one for one in named if one.lower() not in _NOT_COLUMNS and HOLE not in one and "{" not in one]


def hooks(config: dict[str, Any]) -> Iterator[str]:
    """The templates of those that may name a column, and of the conditions on an incremental run."""
    for hook in (hook for key in HOOKS for hook in as_list(config.get(key))):
        sql = mapping(hook).get("sql", hook)
        if isinstance(sql, str) and ("{" in sql or "dbt__" in sql):
            yield sql
    if config.get("materialized") == "incremental":
        for test in as_list(config.get("incremental_predicates") or config.get("predicates")):
            yield f"select 1 from {{{{ this }}}} where {_MERGE_SIDES.sub('', str(test))}"


def named_in_ddl(sql: str, dialect: str) -> Iterator[str]:
    """A query for each word that may be a column in DDL on a model, such as an index, a policy or a comment.

    Every engine has statements of its own for those. A word that is no column does no harm, as it never was one.
    """
    statements: list[list[tuple[str, str]]] = [[]]
    for token in tokenize(sql, dialect):
        word = sql[token.start : token.end] if token.kind in ("word", "name") else ""
        statements[-1].append((token.key, word))
        statements += [[]] * (token.key == ";")
    for words in (
        one
        for one in statements
        if one and one[0][0] in _DDL and ("drop", "drop") not in [(k, w.lower()) for k, w in one]
    ):
        start = next((at for at, (_, word) in enumerate(words[:-2]) if "dbt__" in word.lower()), None)
        if start is None or any(key == "select" for key, _ in words[start:]):
            continue
        table = f"{words[start][1]}.{words[start + 2][1]}"
        for at in range(0 if words[0][0] == "grant" else start + 3, len(words)):
            (key, word), before = words[at], words[at - 1][0]
            is_call = words[at + 1 : at + 2] == [("(", "")]
            if (
                word
                and key not in _NOT_A_COLUMN
                and not is_call
                and (before not in _BEFORE_OTHER_NAMES or at == start + 4)
            ):
                yield f"select {word} from {table}"


def freshness(config: dict[str, Any]) -> list[str]:
    """What `dbt source freshness` asks of a source's table."""
    stated = mapping(config.get("freshness"))
    if not (stated.get("warn_after") or stated.get("error_after")):
        return []
    parts = (config.get("loaded_at_field"), stated.get("filter"))
    return [f"select {one} from {THIS}.this" for one in parts if one] + [
        *map(str, as_list(config.get("loaded_at_query")))
    ]


def other_branches(source: str, has_var: Callable[[str], bool]) -> str | None:
    """The template, with each test turned round that the target, the environment or the command line decides."""

    def turned(branch: re.Match[str]) -> str:
        start, test, end = branch.groups()
        varies = "target.name" in test or "env_var" in test or not all(map(has_var, _VAR.findall(test)))
        return f"{start} not ({test}) {end}" if varies else branch[0]

    other = _BRANCH.sub(turned, source)
    return other if other != source else None
