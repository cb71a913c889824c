"""dbt's `run_results.json` and `sources.json`, and records of deploys."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from downwind.model.formats.evidence import BadLine, Deploy, Node, Result
from downwind.sources.runtime.query_logs import Ran, logged
from downwind.sources.runtime.records import moment

_TABLE = re.compile(r"\bfrom ((?:[\"`]?[\w$-]+[\"`]?\.){1,2}[\"`]?[\w$]+)", re.IGNORECASE)
_GOOD = ("success", "pass", "warn", "no-op", "reused")


def dbt_kind(data: dict[str, Any]) -> str:
    """`run-results`, `sources`, `manifest` and so on. Empty for what dbt did not write."""
    metadata = data.get("metadata")
    version = metadata.get("dbt_schema_version") if isinstance(metadata, dict) else None
    found = re.search(r"/dbt/([\w-]+)/v\d+", str(version))
    return found[1] if found else ""


def name_parts(name: str) -> tuple[str, ...]:
    return tuple(re.sub(r'["`\[\]]', "", name).lower().split("."))


def read_dbt(data: dict[str, Any], dialect: str | None) -> Iterator[Result | Ran | BadLine]:
    """dbt's messages are not kept: a database's error may quote a value."""
    written = moment(data["metadata"].get("generated_at"))
    arguments = data.get("args")
    # These commands write the same file, and build nothing.
    builds = not (isinstance(arguments, dict) and arguments.get("which") in ("compile", "generate", "show", "parse"))
    for index, one in enumerate(data["results"] if isinstance(data.get("results"), list) else ()):
        if not (isinstance(one, dict) and isinstance(node := one.get("unique_id"), str) and one.get("status")):
            yield BadLine(1, f"result {index + 1} has no `unique_id` or no `status`")
            continue
        timing = one["timing"] if isinstance(one.get("timing"), list) else []
        at = max(filter(None, (moment(t.get("completed_at")) for t in timing if isinstance(t, dict))), default=written)
        if at is None:
            yield BadLine(1, f"the result of `{node}` has no time")
        elif node.startswith("source."):
            yield _freshness(node, one, at)
        elif builds:
            yield from _run(node, one, at, dialect)


def _freshness(node: str, one: dict[str, Any], at: datetime) -> Result:
    status, newest = str(one["status"]).lower(), moment(one.get("max_loaded_at"))
    detail = (
        "dbt could not measure its freshness" if status == "runtime error" else f"dbt's freshness check says {status}"
    )
    return Result(Node("dbt", node), "freshness", "dbt", at, status == "pass", detail, newest=newest)


def _run(node: str, one: dict[str, Any], at: datetime, dialect: str | None) -> Iterator[Result | Ran]:
    status, kind = str(one["status"]).lower(), node.partition(".")[0]
    sql, relation = str(one.get("compiled_code") or ""), str(one.get("relation_name") or "")
    query = logged("dbt", sql, dialect or ("bigquery" if "`" in relation + sql else "postgres"))
    if kind in ("model", "seed", "snapshot"):
        # A model is skipped for a failure upstream, which is told there.
        if status != "skipped":
            yield Result(Node("dbt", node), "build", "dbt", at, status in _GOOD, f"dbt's build ended in {status}")
        if query and status == "success":
            yield Ran(replace(query, node=node, makes=name_parts(relation) if relation else ()), at, 1)
    elif kind == "test" and status != "skipped":
        name, table = node.split(".")[min(2, node.count("."))], query and _TABLE.search(query.sql)
        about = Node("table", ".".join(name_parts(table[1]))) if table else Node("dbt", node)
        count = f" on {one['failures']:,} rows" if isinstance(one.get("failures"), int) else ""
        yield Result(about, "test", name, at, status in _GOOD, f"dbt's test `{name}` fails{count}")


def is_deploy(data: dict[str, Any]) -> bool:
    return "sha" in data and not data.keys().isdisjoint(("created_at", "deployed_at"))


def read_deploy(line: int, data: dict[str, Any]) -> Deploy | BadLine:
    """As GitHub's and GitLab's lists of deployments have them."""
    commit, at = str(data.get("sha")).lower(), moment(data.get("deployed_at") or data.get("created_at"))
    if at is None or not re.fullmatch("[0-9a-f]{7,64}", commit):
        return BadLine(line, "a deploy needs a commit in `sha` and a time in `created_at`")
    place = data.get("environment")
    return Deploy(commit, at, str((place.get("name") if isinstance(place, dict) else place) or ""))
