"""Which files of a repository are source, and which service and system each belongs to."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property

from downwind.model.memo import digest
from downwind.repo.config import Config, System
from downwind.repo.globs import matches
from downwind.repo.tree import Tree

_MANIFESTS = frozenset({
    "dbt_project.yml", "pyproject.toml", "setup.py", "manage.py", "package.json", "go.mod", "pom.xml",
    "build.gradle", "build.gradle.kts", "build.sbt", "Cargo.toml", "Gemfile", "composer.json", "mix.exs",
})  # fmt: skip
_VENDORED = re.compile(
    r"(?:^|/)(?:vendor|vendored|_vendor|third[-_]party|node_modules|site-packages|\.venv|venv|\.tox|\.downwind"
    r"|dbt_packages|dbt_modules|target/(?:compiled|run|classes|test-classes)|build/resources)/"
)
_TESTS = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__mocks__|test[-_]?data|fixtures?|__fixtures__|e2e|(?:unit|integration)[-_]tests?"
    r"|test[-_](?:fixtures|resources|utils|helpers)|src/(?:it|\w+test|testfixtures)|cypress|playwright"
    r"|database/factories|[\w.-]+\.\w*tests?)/",
    re.IGNORECASE,
)
_TESTING = "tests or fixtures"
_SPECS = re.compile(r"(?:^|/)(?:spec|features/(?:step_definitions|support))/")
_TEST_FILE = re.compile(r"(?:conftest|tests|test_.*)\.py|.*(?:\.(?:test|spec)\.\w+|_test\.(?:go|py|rb))", re.IGNORECASE)


@cache
def _folder_looks_like(folder: str) -> str | None:
    return "vendored" if _VENDORED.search(folder) else _TESTING if _TESTS.search(folder) else None


@cache
def _file_looks_like(name: str) -> str | None:
    return _TESTING if _TEST_FILE.fullmatch(name) else None


class Layout:
    def __init__(self, tree: Tree, config: Config, repo: str, taken: Collection[str] = ()) -> None:
        """A service whose name another repository has `taken` gets its repository's name in front."""
        self.config = config
        self.repo = repo
        paths = {posixpath.normpath(one.path) for one in config.repos if one.path}
        #: The folders inside it that `[[repos]]` reads as repositories of their own.
        self.listed = paths & {*tree.pins, *tree.submodules}
        self._apart = tuple(f"{folder}/" for folder in self.listed)
        likely = [path for path in tree.ending((*_MANIFESTS, ".csproj")) if not path.startswith(self._apart)]
        manifests = [path for path in likely if path[path.rfind("/") + 1 :] in _MANIFESTS or path.endswith(".csproj")]
        folders = {path.rpartition("/")[0] for path in manifests if not _VENDORED.search(path)}
        names = Counter(folder.rpartition("/")[2] for folder in folders if not _TESTS.search(folder + "/"))
        services = {one: name if names[name := one.rpartition("/")[2]] < 2 else one for one in folders if one}
        self._services = {key: f"{repo}/{name}" if name in taken else name for key, name in services.items()}
        self._nearest: dict[str, str] = {"": ""}
        self._systems: dict[str, str] = {}

    @cached_property
    def key(self) -> str:
        """Covers all that it goes by, beside the config."""
        return digest(sorted(self._services.items()), sorted(self.listed))

    @property
    def systems(self) -> set[str]:
        return {self.repo, *self._services.values()}

    def folder(self, system: str) -> str:
        """Of a service. The root is the empty folder."""
        return next((folder for folder, name in self._services.items() if name == system), "")

    def excluded(self, path: str) -> bool:
        """Whether the config leaves it out."""
        return matches(path, self.config.exclude) or path.startswith(self._apart)

    def why_skipped(self, path: str) -> str | None:
        if path.startswith(self._apart):
            return "read as another repository"
        if self.config.exclude and self.excluded(path):
            return "excluded by the config"
        if self.config.include and matches(path, self.config.include):
            return None
        folder, slash, name = path.rpartition("/")
        is_spec = name.endswith(".rb") and bool(_SPECS.search(path))  # such a folder may also hold specifications
        return _folder_looks_like(folder + slash) or (_TESTING if is_spec else _file_looks_like(name))

    def is_test(self, path: str) -> bool:
        return self.why_skipped(path) == _TESTING

    def service(self, path: str) -> str:
        """The nearest folder above `path` that has a build manifest. The root is the empty folder."""
        folder = path.rpartition("/")[0]
        if folder not in self._nearest:
            self._nearest[folder] = folder if folder in self._services else self.service(folder)
        return self._nearest[folder]

    def declared(self, path: str) -> System | None:
        """The entry of `[[systems]]` for a path: the last that lists it, or else the one named as its service."""
        if not (systems := self.config.systems):
            return None
        listed = next((system for system in reversed(systems) if matches(path, system.paths)), None)
        return listed or next((one for one in systems if not one.paths and one.name == self._default(path)), None)

    def system(self, path: str) -> str:
        if path not in self._systems:
            declared = self.declared(path)
            self._systems[path] = declared.name if declared else self._default(path)
        return self._systems[path]

    def _default(self, path: str) -> str:
        return self._services.get(self.service(path), self.repo).replace(":", "-")
