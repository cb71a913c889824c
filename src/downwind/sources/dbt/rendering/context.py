"""The names that a dbt template sees. Nothing here reads a file, the environment, the clock or a warehouse."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from types import SimpleNamespace
from typing import Any, NoReturn, Protocol

from downwind.model.assets import Asset
from downwind.model.memo import Question
from downwind.model.query import HOLE, REST
from downwind.model.settings import mapping, plain
from downwind.sources.dbt.reading.project import TODAY, Node, Project
from downwind.sources.dbt.reading.settings import load
from downwind.sources.dbt.rendering import objects
from downwind.sources.dbt.rendering.builtins import builtin_macros, expression_macros
from downwind.sources.dbt.rendering.dbt_utils import Utils
from downwind.sources.dbt.rendering.objects import Column, Config, Namespace, Relation
from downwind.sql.templates import refs, sandbox
from downwind.sql.templates.unknown import Unknown

_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark", "synapse": "fabric", "sqlserver": "fabric"}
_MISSING: Any = object()


class World(Protocol):
    """What is only known once the other nodes are linked."""

    def asset(self, parts: tuple[str, ...]) -> Asset: ...

    def graph(self) -> dict[str, Any]: ...

    def tables(self) -> list[tuple[str, ...]]: ...


class TooEarly(sandbox.Escape):
    """The template asked for the World, and there is none yet."""


class _Returned(sandbox.Escape):
    def __init__(self, value: Any) -> None:
        self.value = value


def _return(value: Any) -> NoReturn:
    raise _Returned(value)


def _fail(message: Any = "", *_: Any) -> NoReturn:
    raise sandbox.TemplateFailed(f"it raises an error: {' '.join(str(message).split())[:160]}")


def _nothing(*_args: Any, **_kwargs: Any) -> str:
    return ""


def _or_default(convert: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(value: Any, default: Any = None, **options: Any) -> Any:
        try:
            return convert(value, **options)
        except (TypeError, ValueError):
            return default

    return attempt


@cache
def _fixed_names() -> dict[str, Any]:
    return sandbox.standard_names() | {
        "return": _return,
        "invocation_id": "00000000-0000-0000-0000-000000000000",
        "dbt_version": "1.11.0",
        "thread_id": "Thread-1",
        "flags": SimpleNamespace(FULL_REFRESH=False, WHICH="run", STORE_FAILURES=False, EMPTY=False),
        "exceptions": Namespace(lambda name: _nothing if name.startswith("warn") else _fail),
        "fromjson": _or_default(json.loads),
        "tojson": _or_default(json.dumps),
        "fromyaml": _or_default(
            lambda text: plain(load("value:\n" + "".join(f"  {line}\n" for line in text.split("\n")))["value"])
        ),
        "toyaml": _or_default(json.dumps),
        "set": _or_default(objects.OrderedSet),
        "set_strict": objects.OrderedSet,
        "zip": lambda *lists, default=None: list(zip(*lists, strict=False)),
        "zip_strict": lambda *lists: list(zip(*lists, strict=False)),
        "local_md5": lambda text: hashlib.md5(str(text).encode(), usedforsecurity=False).hexdigest(),
        "should_full_refresh": lambda: False,
        "selected_resources": (),
        **dict.fromkeys(("log", "print", "debug", "doc", "set_sql_header"), _nothing),
    }


class Context(Mapping[str, Any]):
    """One rendering of one node. It notes each macro that it looks for, found or not, in `asked`."""

    def __init__(
        self,
        project: Project,
        node: Node,
        world: World | None = None,
        *,
        execute: bool = True,
        incremental: bool = False,
        target: dict[str, Any] | None = None,
    ) -> None:
        self.target = target or project.target
        self.project, self.node, self.world = project, node, world
        self.execute, self.incremental = execute, incremental
        self.config = Config(copy.deepcopy(node.config))
        self.asked: dict[Question, str] = {}
        self.uses: dict[tuple[str, ...], None] = {}
        #: The column names that it was handed.
        self.handed: set[str] = set()
        #: What it depends on that we cannot know.
        self.gaps: dict[str, None] = {}
        self.missing_macros: list[str] = []
        #: The SQL that it would have run.
        self.queries: list[str] = []
        self.macros_used: list[str] = []
        self.has_two_forms = self.guessed = False
        self._known: dict[str, Any] = {}
        self._quote = "`" if project.dialect in ("bigquery", "mysql", "spark", "databricks") else '"'

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self._resolve(name)
        if self._known[name] is _MISSING:
            raise KeyError(name)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def stand_in_for_missing(self, name: str, *, is_package: bool) -> None:
        package = Namespace(lambda macro: partial(self.call_missing, f"{name}.{macro}"))
        self.stand_in(name, package if is_package else partial(self.call_missing, name))

    def stand_in(self, name: str, value: Any) -> None:
        self._known[name] = value

    def _resolve(self, name: str) -> Any:
        if found := self.macro(self.node.package, name, anywhere=True):
            return found
        if name in self.project.macros or name in ("dbt", "dbt_utils"):
            return Namespace(partial(self._packaged, name))
        if name in ("run_started_at", "modules"):
            day = self.asked[TODAY] = self.project.today
            return objects.modules(day) if name == "modules" else datetime.fromisoformat(day).replace(tzinfo=UTC)
        return (
            self._own_names.get(name)
            or _fixed_names().get(name)
            or self._dbt.get(name)
            or self._falsy.get(name, _MISSING)
        )

    def macro(self, package: str, name: str, *, anywhere: bool = False) -> Callable[..., Any] | None:
        question = ("name" if anywhere else "macro", package, name)
        self.asked[question] = self.project.answer(question)
        source = self.project.macro(package, name, anywhere=anywhere)
        if source is None:
            return None
        self.macros_used.append(source)
        compiled = cache(lambda: sandbox.macro(source, self))

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return compiled()(*args, **kwargs)
            except _Returned as returned:
                return returned.value

        return call

    def _packaged(self, package: str, name: str) -> Any:
        """`package.name`. Our equivalents need no warehouse, so they outrank all but a project's own overrides."""
        ours = None
        if package in ("dbt", "dbt_utils"):
            ours = self._utils(name) if package == "dbt_utils" else self._dbt.get(name) or self._own_names.get(name)
        found = self.dispatched(name, package, but=package) or ours if ours else self.macro(package, name)
        return found or partial(self.call_missing, f"{package}.{name}")

    def call_missing(self, name: str, *_args: Any, **_kwargs: Any) -> Any:
        self.missing_macros.append(name)
        self.gaps[f"the macro `{name}` is not in the repository; if it is a package's, run `dbt deps` first"] = None
        return Unknown(name, self._guess)

    def _guess(self) -> bool:
        self.guessed = True
        return True

    def dispatched(self, name: str, namespace: str | None, but: str = "") -> Callable[..., Any] | None:
        adapter = str(self.project.target.get("type"))
        prefixes = [prefix for prefix in (adapter, _PARENT_ADAPTERS.get(adapter), "default") if prefix]
        packages = self.project.dispatch.get(namespace or "") or [self.project.root, namespace or self.node.package]
        options = ((package, f"{prefix}__{name}") for package in packages if package != but for prefix in prefixes)
        return next(
            (
                found
                for package, full in options
                if (found := self.macro(package, full, anywhere=namespace not in self.project.macros and not but))
            ),
            None,
        )

    def _dispatch(self, macro_name: str, macro_namespace: str | None = None, packages: Any = None) -> Any:
        namespace = macro_namespace if isinstance(macro_namespace, str) else None
        found = self.dispatched(macro_name, namespace) or self._dbt.get(macro_name) or self._utils(macro_name)
        return found or partial(self.call_missing, macro_name)

    @cached_property
    def _dbt(self) -> dict[str, Callable[..., Any]]:
        return _builtins(self.project.dialect)[0]

    def _utils(self, name: str) -> Any:
        shaping = Utils(self.columns, self._tables, self.unknown, self._run_query, self._quote)
        own = None if name.startswith("_") else getattr(shaping, name, None)
        # Before version 1, dbt_utils held the cross-database macros.
        return own or _builtins(self.project.dialect)[1].get(name) or self._dbt.get(name)

    @cached_property
    def _falsy(self) -> dict[str, Any]:
        return {"execute": self.execute, "selected_resources": (), "invocation_args_dict": {}, "dbt_metadata_envs": {}}

    @cached_property
    def _own_names(self) -> dict[str, Any]:
        relation = partial(Relation, quote=self._quote)
        adapter = SimpleNamespace(
            dispatch=self._dispatch,
            get_columns_in_relation=self.columns,
            get_relation=lambda database=None, schema=None, identifier=None: self._existing(
                relation(database, schema, identifier)
            ),
            quote=lambda identifier: f"{self._quote}{identifier}{self._quote}",
            type=lambda: self.project.target.get("type"),
            check_schema_exists=lambda *_args, **_kwargs: True,
        )
        return {
            "ref": self._ref,
            "source": self._source,
            "function": lambda *name: refs.FUNCTION + refs.word(str(name[-1])),
            "builtins": SimpleNamespace(ref=self._ref, source=self._source, config=self.config),
            "var": _Var(self._var, self.has_var),
            "env_var": self._env_var,
            "config": self.config,
            "this": relation(self.project.target.get("database"), refs.THIS, refs.word(self.node.name)),
            "target": dict(self.target),
            "project_name": self.project.root,
            "model": _Lazy(self.describe),
            "graph": _Lazy(self._graph),
            "context": Namespace(lambda name: self.get if name == "get" else self.get(name)),
            "is_incremental": self._is_incremental,
            "adapter": adapter,
            "api": SimpleNamespace(Relation=SimpleNamespace(create=relation), Column=Column),
            "load_relation": self._existing,
            "load_cached_relation": self._existing,
            "get_columns_in_relation": self.columns,
            "render": lambda text: self.text(text),
            "run_query": self._run_query,
            "load_result": lambda _name: self._run_query(""),
            "get_columns_in_query": self._run_query,
            "statement": lambda *_args, caller=_nothing, **_kwargs: self.queries.append(caller()) or "",  # type: ignore[func-returns-value]
        }

    def _run_query(self, sql: Any = "", *_args: Any, **_kwargs: Any) -> Unknown:
        self.queries.append(str(sql))
        return self.unknown("the result of a query")

    def describe(self) -> dict[str, Any]:
        config = self.config
        labels = {"meta": config.get("meta") or {}, "tags": config.get("tags") or []}
        return self.node.described() | labels | {"alias": config.get("alias") or self.node.name, "config": config}

    def text(self, value: Any) -> Any:
        """A setting, with the Jinja in it rendered."""
        if isinstance(value, str) and ("{{" in value or "{%" in value):
            return sandbox.render(value, self).strip()
        return value

    def unknown(self, what: str) -> Unknown:
        def decided() -> bool:
            self.gaps[f"it depends on {what}, which is only known at run time"] = None
            return self._guess()

        return Unknown(what, decided)

    def _relation(self, parts: tuple[str, str], *given: Any) -> Relation:
        if any(HOLE in str(name).lower() for name in given):
            self.gaps["the name in a `ref` or `source` is only known at run time"] = None
            return Relation(None, "unknown", given[-1])
        self.uses[parts] = None
        return Relation(self.project.target.get("database"), *parts, self._quote)

    def _ref(self, *args: Any, version: Any = None, v: Any = None) -> Relation:
        *package, name = map(str, args)
        return self._relation(refs.ref_name(name, "".join(package), str(version or v or "")), name)

    def _source(self, source_name: Any, table_name: Any) -> Relation:
        return self._relation(refs.source_name(str(source_name), str(table_name)), source_name, table_name)

    def _scopes(self) -> tuple[dict[str, Any], ...]:
        package, root = self.node.package, self.project.vars[self.project.root]
        own = self.project.vars.get(package, {})
        return self.project.given_vars, mapping(root.get(package)), root, mapping(own.get(package)), own

    def has_var(self, var_name: str) -> bool:
        return any(var_name in scope for scope in self._scopes())

    def _var(self, name: str, default: Any = _MISSING) -> Any:
        for scope in self._scopes():
            if name in scope:
                value = scope[name]
                if isinstance(value, str) and "{" in value:
                    return sandbox.render(value, self)
                return copy.deepcopy(value)  # a template may change a list, and the next one must not see that
        return self.unknown(f"the var `{name}`") if default is _MISSING else default

    def _env_var(self, var: str, default: Any = None) -> Any:
        return self.project.env.get(var, self.unknown(f"${var}") if default is None else default)

    def _is_incremental(self) -> bool:
        self.has_two_forms = True
        return self.incremental

    def _existing(self, relation: Relation) -> Relation | None:
        return relation if relation.schema != refs.THIS or self._is_incremental() else None

    def columns(self, relation: Any) -> list[Column]:
        """Those of an open relation end in one that stands for all that we cannot see."""
        if not self.execute or relation is None or getattr(relation, "schema", None) == refs.THIS:
            return []
        if self.world is None:
            raise TooEarly
        asset = self.world.asset(tuple(part.strip('`"').lower() for part in str(relation).split(".")))
        found = [(field.name, str(field.type)) for field in asset.fields] + [(REST, "unknown")] * asset.open
        self.handed.update(name.lower() for name, _ in found)
        upper = self.project.dialect == "snowflake"
        return [
            Column(name.upper() if upper and name == name.lower() else name, kind, self._quote) for name, kind in found
        ]

    def _tables(self) -> list[Relation]:
        """Every model and source, by its name in the warehouse."""
        if not self.execute:
            return []
        if self.world is None:
            raise TooEarly
        case = str.upper if self.project.dialect == "snowflake" else str
        return [
            Relation(case("".join(name[:-2])), case(name[-2]), case(name[-1]), self._quote)
            for name in self.world.tables()
        ]

    def _graph(self) -> dict[str, Any]:
        if not self.execute:
            return {"nodes": {}, "sources": {}, "exposures": {}, "metrics": {}, "groups": {}}
        if self.world is None:
            raise TooEarly
        return self.world.graph()


@cache
def _builtins(dialect: str) -> tuple[dict[str, Callable[..., Any]], dict[str, Callable[..., Any]]]:
    dbt = builtin_macros(dialect)
    return dbt, expression_macros(dbt["type_string"]())


class _Var:
    def __init__(self, find: Callable[..., Any], has_var: Callable[[str], bool]) -> None:
        self._find, self.has_var = find, has_var

    def __call__(self, var_name: str, default: Any = _MISSING) -> Any:
        return self._find(var_name, default)


class _Lazy(Mapping[str, Any]):
    """Jinja looks up every name that a template mentions, so what is costly waits until it is used."""

    def __init__(self, make: Callable[[], dict[str, Any]]) -> None:
        self._value = cache(make)

    def __getitem__(self, key: str) -> Any:
        return self._value()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._value())

    def __len__(self) -> int:
        return len(self._value())

    def __bool__(self) -> bool:
        return True
