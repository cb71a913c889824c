"""Settles a dbt project's `target` and dialect, and finds its compiled SQL."""

import hashlib
import json
import posixpath
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from downwind.model.dialects import dialect_named
from downwind.model.memo import digest
from downwind.model.place import BlindSpot
from downwind.model.query import hole
from downwind.model.settings import mapping
from downwind.model.text import decode
from downwind.repo import clock
from downwind.repo.files import LARGEST_NAMED
from downwind.repo.tree import LARGEST, Unavailable
from downwind.repo.trust import read_built
from downwind.sources.dbt.packages import Package
from downwind.sources.dbt.reading.project import Project
from downwind.sources.dbt.reading.settings import Profile, read_profiles
from downwind.sources.side import Side
from downwind.sql.reading.detect import dialect_votes, vote

_REQUIREMENTS = ("requirements.txt", "requirements.in", "pyproject.toml", "Pipfile", ".sqlfluff")
_PRODUCTION = ("prod", "production", "prd", "live")
_NOT_PRODUCTION = frozenset("dev development local laptop ci pr test qa uat stage staging sandbox non pre".split())
_ON_A_LAPTOP = ("duckdb", "sqlite")
_ADAPTER = re.compile(r"dbt[-_](\w+)|^dialect\s*=\s*(\w+)", re.MULTILINE)


def rendered(side: Side, project: Project, values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Settings with their Jinja rendered. They see vars and the target, but no macros."""
    if not any(isinstance(value, str) and "{" in value for one in values for value in one.values()):
        return values

    def render() -> list[dict[str, Any]]:
        from downwind.sources.dbt.rendering.render import rendered_values

        return rendered_values(project.bare(), values)

    return side.memo.once(digest("dbt settings", project.key, values), list[dict[str, Any]], render)


def settle_target(side: Side, root: Package, project: Project) -> None:
    """The head's guess serves both sides, so that the base is not read in another dialect."""
    declared = side.layout.declared(root.folder + "dbt_project.yml")
    stated = (declared and declared.dialect) or side.config.dialect
    target, other = _from_profile(side, root, project, stated)
    key = f"dbt {root.folder.rstrip('/')}"
    if key not in side.guesses:
        side.guesses[key] = dialect_named(str(target.get("type"))) or stated or _guess(side, root)
        side.guesses.setdefault("dbt", side.guesses[key])
    # `dialect` in the config is for SQL that says nothing itself, and a profile says.
    project.dialect = (declared and declared.dialect) or side.guesses[key]
    given = {"name": side.config.dbt.target or _PRODUCTION[0], "type": project.dialect}
    given |= {"profile_name": root.settings.profile}
    schema = declared.default_schema if declared else None
    project.target = _spelt_out(given | target, schema)
    project.other_target = _spelt_out(given | other, schema) if other else {}
    project.today = side.guesses.setdefault("today", clock.today().isoformat())


def note_laptop_target(side: Side, root: Package, project: Project) -> None:
    """A project may point `source` or `ref` at local stand-ins, and commit no target under which it does not."""
    name = str(project.target["name"])
    is_local = project.target["type"] in _ON_A_LAPTOP or _NOT_PRODUCTION & set(_words(name))
    if is_local and name.lower() not in _PRODUCTION and not side.config.dbt.target:
        for macro in (one for one in ("source", "ref") if "target." in project.macros[root.name].get(one, "")):
            reason = (
                f"`{macro}` is overridden by target, and the profile has none for production, so `{name}` is read. "
                "Add one, or name it under [dbt] in downwind.toml"
            )
            side.plan.warnings.append(BlindSpot(side.place(root.folder + "dbt_project.yml"), reason))


def _spelt_out(target: dict[str, Any], schema: str | None) -> dict[str, Any]:
    """With each adapter's words for its schema and its database."""
    schema = schema or target.get("schema") or target.get("dataset") or hole("target")
    database = next(
        (target[key] for key in ("database", "dbname", "project", "catalog") if target.get(key)), hole("database")
    )
    names = {"schema": schema, "dataset": schema, "database": database, "dbname": database, "project": database}
    return target | names | {"target_name": target["name"]}


def _from_profile(
    side: Side, root: Package, project: Project, dialect: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The target that templates see, and the other one whose names its models go by, if there is one."""
    paths = side.tree.ending("profiles.yml")
    files = side.read_each(paths, dict[str, Profile], lambda _, text: read_profiles(text), "Reading dbt profiles")
    pairs = []
    for path in sorted(files, key=lambda path: (not path.startswith(root.folder), path.count("/"), path)):
        if profile := files[path].get(root.settings.profile):
            default = rendered(side, project, [{"name": profile.default}])[0]["name"]
            default = default if default in profile.targets else next(iter(profile.targets))
            live = _production(profile, default)
            name = side.config.dbt.target or live
            names = (name, default if name == live else live)
            # A target that the committed profile lacks is most like production.
            wanted = [profile.targets.get(one, profile.targets[live]) | {"name": one} for one in names]
            target, other = rendered(side, project, wanted)
            pairs.append((target, {} if names[1] == name else other))
    fitting = (pair for pair in pairs if dialect_named(str(pair[0].get("type"))) == dialect)
    return next(fitting, pairs[0] if pairs else ({}, {}))


def _production(profile: Profile, default: str) -> str:
    """The target that is called so, else one on a real warehouse, else the default."""

    def likelihood(name: str) -> tuple[bool, ...]:
        words = set(_words(name))
        is_live = words.isdisjoint(_NOT_PRODUCTION) and not words.isdisjoint(_PRODUCTION)
        is_remote = profile.targets[name].get("type") not in _ON_A_LAPTOP
        return name.lower() in _PRODUCTION, is_live, is_remote, words.isdisjoint(_NOT_PRODUCTION), name == default

    return max(profile.targets, key=likelihood)


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def _guess(side: Side, root: Package) -> str:
    for folder in (root.folder, ""):
        text = "\n".join(line for name in _REQUIREMENTS for line in side.tree.lines(folder + name))
        named = {dialect for match in _ADAPTER.finditer(text) if (dialect := dialect_named(match[1] or match[2]))}
        if len(named) == 1:
            return named.pop()
    paths = [path for path, _ in root.files("model") if path.endswith(".sql")]
    votes = side.read_each(paths, dict[str, int], lambda _, text: dialect_votes(text), "Looking at models")
    return vote(votes.values()) or "postgres"


class CompiledSql:
    """What `dbt compile` left under `target/`. It is trusted only for the very files that it was compiled from."""

    def __init__(self, root: Package, project: Project, looked_at: set[Path]) -> None:
        self._root = root
        self.looked_at = looked_at
        self._project = project
        self._folder = root.tree.root / root.folder / root.settings.target_path
        self._manifest: dict[str, Any] | None = None

    def find(self, package: Package, path: str) -> str | None:
        file = self._folder / "compiled" / package.name / path.removeprefix(package.folder)
        self.looked_at.add(file)
        with suppress(OSError, ValueError, Unavailable):
            data = read_built(self._root.tree.root, file, LARGEST)
            self.looked_at |= {
                self._folder / "manifest.json",
                *(package.tree.root / one for one in _inputs(package, path)),
            }
            if self._is_fresh(package, path, file.stat().st_mtime):
                return decode(data)
        return None

    def _is_fresh(self, package: Package, path: str, compiled_at: float) -> bool:
        tree = package.tree
        nodes = [
            one for one in self._listed("nodes") if one.get("original_file_path") == path.removeprefix(package.folder)
        ]
        if checksums := {mapping(node.get("checksum")).get("checksum") for node in nodes}:
            data = tree.read(path)
            if not checksums & {hashlib.sha256(form).hexdigest() for form in (data, data.strip())}:
                return False
            macros = ((self._project.macros.get(str(one.get("package_name"))), one) for one in self._listed("macros"))
            if any(
                own and own.get(str(one.get("name")), one.get("macro_sql")) != one.get("macro_sql")
                for own, one in macros
            ):
                return False
            # `dbt parse` renews the manifest and leaves the compiled file.
            return (tree.root / path).stat().st_mtime <= compiled_at or any(node.get("compiled_code") for node in nodes)
        return all(
            (tree.root / one).stat().st_mtime <= compiled_at
            and read_built(tree.root, (tree.root / one).resolve(), LARGEST) == tree.read(one)
            for one in _inputs(package, path)
        )

    def _listed(self, key: str) -> list[dict[str, Any]]:
        if self._manifest is None:
            self._manifest = {}
            with suppress(OSError, ValueError, RecursionError):
                data = read_built(self._root.tree.root, self._folder / "manifest.json", LARGEST_NAMED)
                self._manifest = mapping(json.loads(data))
        return [mapping(one) for one in mapping(self._manifest.get(key)).values()]


def _inputs(package: Package, path: str) -> list[str]:
    return [path, posixpath.join(package.folder, "dbt_project.yml"), *(one for one, _ in package.files("macro"))]
