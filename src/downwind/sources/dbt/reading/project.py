"""A dbt project and its packages as plain values: all that rendering may consult."""

from typing import Any

from msgspec import Struct

from downwind.model.facts import Statement
from downwind.model.memo import Asked, Question, digest
from downwind.model.query import Query, Table
from downwind.sources.dbt.reading.properties import Patch, documented

TODAY: Question = ("today",)


class Project(Struct):
    root: str
    dialect: str
    target: dict[str, Any]
    #: Each package's own vars, the root's among them.
    vars: dict[str, dict[str, Any]]
    #: From downwind.toml, in the place of dbt's command line and environment.
    given_vars: dict[str, Any]
    env: dict[str, str]
    dispatch: dict[str, list[str]]
    #: The source of each macro, by package.
    macros: dict[str, dict[str, str]] = {}
    #: Models also go by their names under this one: the profile's default, or production where the config chose.
    other_target: dict[str, Any] = {}
    #: The day that a template sees, as YYYY-MM-DD.
    today: str = "2000-01-01"
    _answers: dict[Question, str] = {}

    @property
    def key(self) -> str:
        """Covers everything but the day and the macros, which are asked for one by one."""
        given = self.target, self.other_target, self.vars, self.given_vars, self.env
        return digest(self.root, self.dialect, given, self.dispatch, list(self.macros))

    def bare(self) -> "Project":
        """As settings see it: with vars and the target, but no macros, and no clock."""
        return Project(self.root, self.dialect, self.target, self.vars, self.given_vars, self.env, {})

    def macro(self, package: str, name: str, *, anywhere: bool) -> str | None:
        """A macro of `package`, or with `anywhere` also one of the root or of another package."""
        places = (package, self.root, *self.macros) if anywhere else (package,)
        return next((source for place in places if (source := self.macros.get(place, {}).get(name))), None)

    def answer(self, question: Question) -> str:
        if question == TODAY:
            return self.today
        if question not in self._answers:
            source = self.macro(question[1], question[2], anywhere=question[0] == "name")
            self._answers[question] = digest(source) if source else ""
        return self._answers[question]


class Node(Struct, array_like=True):
    """A model, seed, snapshot or analysis, before it is rendered."""

    kind: str
    package: str
    name: str
    #: Inside its package.
    path: str
    #: From dbt_project.yml and YAML. A root project's settings for a package outrank the model's own.
    config: dict[str, Any]
    forced: dict[str, Any]
    patch: Patch | None = None

    @property
    def unique_id(self) -> str:
        return f"{self.kind}.{self.package}.{self.name}"

    def described(self) -> dict[str, Any]:
        """As a template sees it, apart from its settings."""
        return {
            "name": self.patch.model if self.patch and self.patch.model else self.name,
            "version": (self.patch and self.patch.version) or None,
            "resource_type": self.kind,
            "package_name": self.package,
            "unique_id": self.unique_id,
            "original_file_path": self.path,
            "path": self.path.partition("/")[2],
            "fqn": [self.package, *self.path.split("/")[1:-1], self.name],
            "columns": described_columns(self.patch),
        }


def described_columns(patch: Patch | None) -> dict[str, Any]:
    labelled = ((one, {"meta": one.meta, "tags": one.tags}) for one in documented(patch))
    return {
        one.name: {"name": one.name, "data_type": one.data_type or None, "config": labels} | labels
        for one, labels in labelled
    }


class Outline(Struct, array_like=True):
    """What rendering tells of a node without the rest of the graph."""

    config: dict[str, Any]
    enabled: bool
    #: Its name in the warehouse, under the target and under the other one.
    relation: tuple[str, ...]
    other_relation: tuple[str, ...]
    uses: tuple[Table, ...] = ()
    #: It asks for upstream columns or for the graph, so its SQL is rendered when it is linked.
    late: bool = False
    #: Whether it is enabled depends on a var or on the environment.
    switched: bool = False
    #: An encoded Body, or its key once it is stored.
    body: bytes = b""
    #: It is not enabled, but the environment of a run may enable it.
    optional: bool = False


class Body(Struct, array_like=True):
    #: Its SQL: one form, or two where it is incremental.
    forms: list[tuple[Statement, ...]] = []
    uses: tuple[Table, ...] = ()
    #: Lines that could not be read, and why.
    gaps: list[tuple[int, str]] = []
    #: The columns of its own that its settings name.
    keys: tuple[tuple[str, int], ...] = ()
    #: It comes from `target/`, where refs are spelt as in the warehouse.
    compiled: bool = False
    #: Queries that make none of its rows, or only in another run: hooks, `run_query`, the branch for another target.
    side_queries: list[Query] = []
    #: A branch or a loop depends on what only a run can tell, so a run may give it other columns.
    guessed: bool = False


class Outcome(Struct):
    outline: Outline
    asked: Asked
