"""The keys in a JSON path, however a dialect spells it. None stands for a step into an array."""

import re

from sqlglot import exp

_PATH_KEY = re.compile(r'"((?:[^"\\]|\\.)*)"|\[\s*\'([^\']*)\'\s*\]|\[[^\[\]"]*\]|([^.\[\]$"]+)')


def path_steps(path: str) -> list[str | None]:
    """The keys of `$.a[0]."b"`, of PostgreSQL's `{a,0,b}`, or of one plain key."""
    path = re.sub(r"^(lax|strict)\s+", "", path.strip())
    if path.startswith("{"):
        keys = [key.strip().strip('"') for key in path.strip("{}").split(",")]
        return [None if key.lstrip("-").isdigit() else key for key in keys]
    if not path.startswith("$"):
        return [path]
    found = (match[1] or match[2] or match[3] for match in _PATH_KEY.finditer(path.partition(" ? ")[0]))
    return [None if key == "*" else key for key in found]


def literal_steps(node: exp.Expr) -> list[str | None]:
    return path_steps(node.name) if node.is_string and not node.name.isdigit() else [None]


def parsed_step(part: exp.Expr) -> str | None:
    this = part.args.get("this")
    return this if isinstance(this, str) else None
