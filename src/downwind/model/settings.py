"""Takes lenient values out of loaded YAML, as dbt and the semantic layers write their settings."""

from typing import Any

HOOKS = ("pre_hook", "post_hook", "pre-hook", "post-hook")


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def entries(value: object) -> list[Any]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def plain(value: Any) -> Any:
    """A copy in built-in types alone, which can be stored."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    return value if value is None or isinstance(value, float) else str.__str__(str(value))[:]


def merged(outer: dict[str, Any], inner: dict[str, Any]) -> dict[str, Any]:
    result = outer | inner
    for key in ("meta", "contract", "column_types"):
        if key in outer and key in inner:
            result[key] = mapping(outer[key]) | mapping(inner[key])
    for key in ("tags", *HOOKS):
        if key in outer and key in inner:
            result[key] = [*as_list(outer[key]), *as_list(inner[key])]
    return result


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def is_true(value: object) -> bool:
    """A setting that went through Jinja is text."""
    return str(value).strip().lower() not in ("false", "no", "off", "0", "none", "")


def owners_of(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = [one for key in ("name", "email", "github", "slack") for one in as_list(value.get(key))]
    return tuple(dict.fromkeys(name for one in as_list(value) if isinstance(one, str) and (name := one.strip())))


def meta_of(entry: Any) -> dict[str, Any]:
    return mapping(entry.get("meta")) | mapping(mapping(entry.get("config")).get("meta"))
