"""What a project's refs, sources and metrics mean to the linker."""

from msgspec import Struct
from msgspec.structs import replace

from downwind.link.layer import metric_meaning, namespace_of
from downwind.link.results import Parts
from downwind.link.units import Meaning, Names
from downwind.sql.templates import refs


class Refs(Struct, array_like=True):
    system: str
    #: Its packages, the root first.
    packages: list[str]
    #: What each source is called in the warehouse.
    sources: dict[str, Parts]
    #: Some package is not here, or some YAML could not be read.
    lacks_packages: bool
    lacks_yaml: bool
    #: The packages that have a model of each name.
    models: dict[str, list[str]] = {}


def meaning(names: Names, parts: Parts, known: Refs, package: str) -> Meaning | None:
    schema, name = parts[0], parts[-1]
    if len(parts) != 2 or not schema.startswith("dbt__"):
        return None
    if schema == refs.METRIC:
        found = names.meaning(namespace_of(known.system), parts) or metric_meaning(known.system, name, True)
        return replace(found, required=found.required and not known.lacks_packages)
    if schema.startswith(refs.SOURCE):
        if physical := known.sources.get(".".join(parts)):
            return Meaning(physical, ".".join(physical[-2:]), is_source=True)
        missing = f"{schema.removeprefix(refs.SOURCE)}.{name}"
        return Meaning((), missing, required=not known.lacks_yaml and not known.lacks_packages)
    wanted, having = schema.removeprefix(refs.REF), known.models.get(name, [])
    owner = wanted or next((one for one in (package, known.packages[0], *having) if one in having), "")
    is_there = wanted in known.packages if wanted else not known.lacks_packages
    return Meaning((f"ref {owner} {name}",), name, required=is_there)


def optional_meaning(names: Names, parts: Parts, optional: frozenset[str], root: str, usual: str) -> Meaning | None:
    """For a model that is itself optional, and so may count on others that are."""
    if parts[0].startswith(refs.REF) and parts[-1] in optional:
        return Meaning((f"optional {root} {parts[-1]}",), parts[-1])
    found = names.meaning(usual, parts)
    return found and replace(found, required=False)
