"""Finds dbt projects, the packages that each one uses, and their files."""

import os
import posixpath
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from downwind.repo.globs import matches
from downwind.repo.tree import Tree, WorkTree, walk
from downwind.sources.dbt.reading.macros import read_macros
from downwind.sources.dbt.reading.properties import Properties, read_properties
from downwind.sources.dbt.reading.settings import (
    KINDS,
    Dependencies,
    Settings,
    read_dependencies,
    read_settings,
    read_vars,
)
from downwind.sources.side import Side

PROJECT_FILE = "dbt_project.yml"
# These have no models, so a ref to a model that we do not know is a mistake even where they are not installed.
_ONLY_MACROS = frozenset({
    "dbt_utils", "codegen", "dbt_codegen", "dbt_expectations", "dbt_date", "audit_helper", "dbt_audit_helper",
    "dbt_external_tables", "spark_utils", "dbt_snowflake_query_tags",
})  # fmt: skip


class Package(Struct):
    #: Empty for the root of the repository, and otherwise ends in a slash.
    folder: str
    tree: Tree
    settings: Settings
    system: str
    dependencies: Dependencies = field(default_factory=Dependencies)

    @property
    def name(self) -> str:
        return self.settings.name or self.system

    def files(self, *kinds: str) -> list[tuple[str, str]]:
        """Each file under the paths for these kinds of node, with the one of those paths that it is under."""
        found: dict[str, str] = {}
        for kind in kinds:
            for given in self.settings.paths[kind]:
                start = _folder(self.folder + given)
                found |= dict.fromkeys(self.tree.under(start), start)
        return list(found.items())

    def fqn(self, path: str, *names: str) -> list[str]:
        """Where dbt_project.yml configures what a file defines."""
        starts = (_folder(self.folder + given) for paths in self.settings.paths.values() for given in paths)
        start = next((start for start in starts if path.startswith(start)), "")
        return [self.name, *path[len(start) :].split("/")[:-1], *names]


class Installation(Struct):
    """A root project with its packages, which come after it."""

    packages: list[Package]
    #: Some package is not here, and may have models.
    incomplete: bool


def _folder(path: str) -> str:
    path = posixpath.normpath(path)
    return "" if path == "." else path + "/"


def installations(side: Side) -> list[Installation]:
    """A project that another installs from a local path is read as part of that one, with its vars."""
    paths = [path for path in side.tree.ending(PROJECT_FILE) if posixpath.basename(path) == PROJECT_FILE]
    found = {
        package.folder: package
        for package in _packages(side, side.tree, [p for p in paths if side.layout.why_skipped(p) != "vendored"])
    }

    def local(package: Package) -> list[Package]:
        folders = (_folder(package.folder + path) for path in package.dependencies.local)
        return [found[folder] for folder in folders if folder in found and folder != package.folder]

    # A package's own test project is how its authors run it, and the only place that switches its models on.
    wanted = [one for one in found.values() if not side.layout.why_skipped(one.folder + PROJECT_FILE)]
    harnesses = [
        one for one in found.values() if one not in wanted and not side.layout.excluded(one.folder + PROJECT_FILE)
    ]
    installed = {inner.folder for one in wanted for inner in local(one)}
    result = []
    for root in (*harnesses, *wanted):
        inner = [
            one
            for one in local(root)
            if root in wanted or (one in wanted and one.folder not in installed and root.folder.startswith(one.folder))
        ]
        if root.folder in installed or (root not in wanted and not inner):
            continue
        packages = [root, *inner]
        for package in packages:
            packages += [one for one in local(package) if one not in packages]
        installed |= {package.folder for package in packages[1:]}
        names = {package.name for package in packages}
        packages += [one for one in _downloaded(side, root) if one.name not in names]
        needed = {name for package in packages for name in package.dependencies.remote} - _ONLY_MACROS
        result.append(Installation(packages, bool(needed - {package.name for package in packages})))
    return result


def _packages(side: Side, tree: Tree, paths: list[str], system: str = "") -> list[Package]:
    packages = []
    for path, settings in side.read_each(
        paths, Settings, lambda _, text: read_settings(text), "Reading dbt projects", tree=tree
    ).items():
        if settings.problem:
            side.blind(path, settings.line, f"it is not valid YAML, so dbt's defaults are used: {settings.problem}")
        package = Package(path.removesuffix(PROJECT_FILE), tree, settings, system or side.layout.system(path))
        own_vars = [name] if (name := package.folder + "vars.yml") in tree else []
        for given in side.read_each(
            own_vars, dict[str, Any], lambda _, text: read_vars(text), "Reading dbt vars", tree=tree
        ).values():
            package.settings = replace(settings, vars=settings.vars | given)
        lists = [name for file in ("packages.yml", "dependencies.yml") if (name := package.folder + file) in tree]
        for listed in side.read_each(
            lists, Dependencies, lambda _, text: read_dependencies(text), "Reading dbt packages", tree=tree
        ).values():
            package.dependencies.local += listed.local
            package.dependencies.remote += listed.remote
        packages.append(package)
    return packages


def _downloaded(side: Side, root: Package) -> list[Package]:
    """What `dbt deps` put on disk. git usually ignores it, so that one copy serves both sides."""
    folder = posixpath.normpath(root.folder + root.settings.packages_path)
    tree = side.tree
    if not tree.under(folder + "/"):
        on_disk = tree.root / folder
        is_inside = Path(os.path.realpath(on_disk)).is_relative_to(tree.root)
        side.looked_at |= {on_disk} if is_inside else set()
        if not is_inside or not on_disk.is_dir():
            return []
        key = tree.root, folder
        if key not in side.ignored:
            side.ignored[key] = WorkTree(tree.root, in_git=False, paths=walk(tree.root, folder))
        tree = side.ignored[key]
    paths = [path for path in tree.under(folder + "/") if path[len(folder) + 1 :].partition("/")[2] == PROJECT_FILE]
    return _packages(side, tree, paths, root.system)


def macros_of(side: Side, package: Package) -> dict[str, str]:
    paths = [path for path, _ in package.files("macro") if path.lower().endswith(".sql")]
    files = side.read_each(
        paths, dict[str, str], lambda _, text: read_macros(text), "Reading macros", tree=package.tree
    )
    return {name: source for macros in files.values() for name, source in macros.items()}


def properties_of(side: Side, package: Package) -> dict[str, Properties]:
    paths = [path for path in visible(side, package, *KINDS) if path.endswith((".yml", ".yaml"))]
    files = side.read_each(
        paths, Properties, lambda _, text: read_properties(text), "Reading dbt YAML", tree=package.tree
    )
    # YAML among tests, macros and functions is often some other tool's.
    if any(properties.problem for properties in files.values()):
        own = visible(side, package, "model", "seed", "snapshot", "analysis")
        files = {path: properties for path, properties in files.items() if path in own or not properties.problem}
    for path, properties in files.items():
        if properties.problem:
            side.blind(path, properties.line, f"it is not valid YAML: {properties.problem}")
    return files


def visible(side: Side, package: Package, *kinds: str) -> dict[str, str]:
    """The files that neither our config nor .dbtignore leaves out, each with the path that it is under."""
    lines = (line.strip() for line in package.tree.lines(package.folder + ".dbtignore"))
    rules = [line for line in lines if line and not line.startswith("#")][::-1]

    def ignored(path: str) -> bool:
        """The last rule that matches decides."""
        return next((rule[0] != "!" for rule in rules if matches(path, (rule.removeprefix("!"),))), False)

    return {
        path: start
        for path, start in package.files(*kinds)
        if not side.layout.excluded(path) and not (rules and ignored(path.removeprefix(package.folder)))
    }
