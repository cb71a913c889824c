"""Reads dbt_project.yml, packages.yml and profiles.yml. Jinja in their values is left for whoever uses them."""

import re
from typing import Any

from msgspec import Struct

from downwind.model.settings import HOOKS, as_list, entries, mapping, merged, plain

#: The settings of a node that lineage depends on.
_NODE_SETTINGS = frozenset({
    "enabled", "materialized", "schema", "database", "alias", "group", "meta", "contract", "tags", "unique_key",
    "target_schema", "target_database", "updated_at", "check_cols", "column_types", "delimiter", "dataset", "project",
    "snapshot_meta_column_names", "hard_deletes", "strategy", "incremental_strategy", "event_time", "partition_by",
    "cluster_by", "clustered_by", "liquid_clustered_by", "sort", "dist", "indexes", "quote_columns", "deprecation_date",
    "access", "merge_update_columns", "incremental_predicates", "predicates", "loaded_at_field", "loaded_at_query",
    "freshness", "order_by", "primary_key", "ttl", "sharding_key", "zorder", "partitioned_by", "bucketed_by",
    "row_access_policy", "row_filter", "pre_hook", "post_hook", "pre-hook", "post-hook", "on_schema_change",
})  # fmt: skip
#: Templates that only mean something when they run, and so are rendered apart from the other settings.
DEFERRED = (*HOOKS, "incremental_predicates", "predicates")
_PATHS = {
    "model": ("model-paths", "source-paths", "models"),
    "seed": ("seed-paths", "data-paths", "seeds"),
    "snapshot": ("snapshot-paths", "", "snapshots"),
    "analysis": ("analysis-paths", "", "analyses"),
    "macro": ("macro-paths", "", "macros"),
    "test": ("test-paths", "", "tests"),
    "function": ("function-paths", "", "functions"),
}
#: The kinds of file that a project has paths for. YAML counts under any of them.
KINDS = tuple(_PATHS)
_TARGET_KEYS = ("type", "schema", "dataset", "database", "dbname", "project", "catalog", "warehouse", "role", "threads")


class Settings(Struct, array_like=True):
    """A dbt_project.yml. `problem` says why it could not be read, at `line`."""

    name: str = ""
    profile: str = ""
    paths: dict[str, list[str]] = {}
    vars: dict[str, Any] = {}
    #: For each kind of node, its tree of folders and settings.
    configs: dict[str, Any] = {}
    dispatch: dict[str, list[str]] = {}
    target_path: str = "target"
    packages_path: str = "dbt_packages"
    problem: str = ""
    line: int = 1
    #: The hooks at the start and end of a run that name a model or a source, each with its line.
    run_hooks: list[tuple[str, int]] = []


class Dependencies(Struct, array_like=True):
    local: list[str] = []
    remote: list[str] = []


class Profile(Struct, array_like=True):
    """Only what names things is kept. A profile may also hold passwords."""

    default: str
    targets: dict[str, dict[str, Any]]


def load(text: str) -> dict[str, Any]:
    """A YAML file's mapping. Raises YamlError."""
    from downwind.model import yaml

    return mapping(yaml.load(text, duplicates=True, yes_no=True))


def node_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Those of the settings that matter to us, without their plus signs."""
    return {name: plain(value) for key, value in config.items() if (name := key.lstrip("+").strip()) in _NODE_SETTINGS}


def read_settings(text: str) -> Settings:
    try:
        data = load(text)
    except ValueError as error:
        return Settings(
            paths={kind: [keys[2]] for kind, keys in _PATHS.items()}, problem=str(error), line=getattr(error, "line", 1)
        )
    paths = {}
    for kind, (key, older, default) in _PATHS.items():
        given = data.get(key) or data.get(older) or [default]
        paths[kind] = [
            str(path).removeprefix("./").strip("/") for path in (given if isinstance(given, list) else [given])
        ]
    trees = {"model": "models", "seed": "seeds", "snapshot": "snapshots", "analysis": "analyses", "source": "sources"}
    trees |= {"metric": "metrics", "semantic model": "semantic-models", "saved query": "saved-queries"}
    trees |= {"exposure": "exposures", "function": "functions"}
    hooks = [
        (hook, line)
        for key in ("on-run-start", "on-run-end")
        if key in data
        for hook, line in zip(as_list(data[key]), getattr(data[key], "lines", [data.lines[key]]), strict=False)  # type: ignore[attr-defined]
        if isinstance(hook, str) and re.search(r"\b(?:ref|source)\s*\(", hook)
    ]
    return Settings(
        str(data.get("name") or ""),
        str(data.get("profile") or ""),
        paths,
        plain(mapping(data.get("vars"))),
        {kind: _pruned(mapping(data.get(key))) for kind, key in trees.items()},
        {
            str(one.get("macro_namespace")): [str(name) for name in one["search_order"]]
            for one in entries(data.get("dispatch"))
            if isinstance(one.get("search_order"), list)
        },
        str(data.get("target-path") or "target").strip("/"),
        str(data.get("packages-install-path") or "dbt_packages").strip("/"),
        run_hooks=[(plain(hook), line) for hook, line in hooks],
    )


def _pruned(tree: dict[str, Any]) -> dict[str, Any]:
    """Settings go under the key `+`, and folders under their names."""
    folders = {
        key: value for key, value in tree.items() if isinstance(value, dict) and not key.startswith(("+", *HOOKS))
    }
    own = node_settings({key: value for key, value in tree.items() if key not in folders})
    inner = {key: pruned for key, value in folders.items() if (pruned := _pruned(value))}
    # `meta:` without its plus sign is a folder to dbt, but whoever put an owner there meant the setting.
    if "meta" in folders and not any(key.startswith("+") for key in folders["meta"]):
        own.setdefault("meta", plain(folders["meta"]))
    return {"+": own, **inner} if own else inner


def configured(tree: dict[str, Any], path: list[str]) -> dict[str, Any]:
    """The settings that a tree gives the node at `path`, in which deeper ones win."""
    found = dict(tree.get("+", ()))
    for name in path:
        if name not in tree or name == "+":
            break
        tree = tree[name]
        found = merged(found, tree.get("+", {}))
    return found


def read_vars(text: str) -> dict[str, Any]:
    """A vars.yml, which may hold the vars in the place of dbt_project.yml."""
    found: dict[str, Any] = plain(mapping(_lenient(text).get("vars")))
    return found


def _lenient(text: str) -> dict[str, Any]:
    try:
        return load(text)
    except ValueError:
        return {}


def read_dependencies(text: str) -> Dependencies:
    try:
        data = load(text)
    except ValueError:
        return Dependencies(remote=["unknown"])
    packages = entries(data.get("packages"))
    remote = [
        str(one.get("package") or one.get("git") or one.get("private") or "") for one in packages if "local" not in one
    ]
    names = [name.removesuffix(".git").rpartition("/")[2].replace("-", "_") for name in remote]
    return Dependencies([str(one["local"]) for one in packages if "local" in one], names)


def read_profiles(text: str) -> dict[str, Profile]:
    return {
        name: Profile(
            str(profile.get("target") or "default"),
            {
                key: {k: plain(v) for k, v in mapping(target).items() if k in _TARGET_KEYS}
                for key, target in profile["outputs"].items()
            },
        )
        for name, profile in _lenient(text).items()
        if mapping(mapping(profile).get("outputs"))
    }
