"""The objects that dbt hands to a template. A template can reach every attribute that has no underscore."""

import datetime
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from downwind.model.types import sql_type


class Relation:
    is_table, is_view, is_cte, type = True, False, False, "table"

    def __init__(self, database: Any = None, schema: Any = None, identifier: Any = None, quote: str = "", **_: Any):
        self.database = self.project = database
        self.schema = self.dataset = schema
        self.identifier = self.name = self.table = identifier
        self.metadata = {"type": "Relation"}
        self._quote = quote

    def _parts(self) -> tuple[str, ...]:
        parts = (self.database, self.schema, self.identifier)
        # A made-up schema says all there is to say, whichever database a macro puts in front.
        return tuple(str(part) for part in parts[str(self.schema).startswith("dbt__") :] if part)

    def __str__(self) -> str:
        quote = self._quote
        return ".".join(
            part if re.fullmatch(r"(?!dbt__)[^\W\d]\w*", part) else f"{quote}{part}{quote}" for part in self._parts()
        )

    __repr__ = render = __str__

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def get(self, key: str, default: Any = None) -> Any:
        return self.metadata if key == "metadata" else default

    def include(self, **_: Any) -> "Relation":
        """Leaving a part out, or quoting it, changes the spelling and not what is meant."""
        return self

    quote = include

    def incorporate(self, path: dict[str, Any] | None = None, **_: Any) -> "Relation":
        own = {"database": self.database, "schema": self.schema, "identifier": self.identifier}
        return Relation(**(own | (path or {})), quote=self._quote)

    def replace_path(self, **path: Any) -> "Relation":
        return self.incorporate(path)

    def information_schema(self, view: str | None = None) -> "Relation":
        return Relation(self.database, "information_schema", view, self._quote)


# dbt's relations are mappings, and macros test for that.
Mapping.register(Relation)


class Column:
    char_size = numeric_precision = numeric_scale = None

    def __init__(self, column: str, dtype: str = "text", quote: str = '"', *_: Any, **__: Any) -> None:
        self.name = self.column = column
        self.dtype = self.data_type = dtype
        self.quoted = f"{quote}{column}{quote}"
        self._kind = sql_type(str(dtype))

    def __repr__(self) -> str:
        return f"<Column {self.name}>"

    def is_string(self) -> bool:
        return self._kind.kind == "text"

    def is_number(self) -> bool:
        return self._kind.family == "number"

    def is_numeric(self) -> bool:
        return self._kind.kind == "decimal"

    def is_integer(self) -> bool:
        return self._kind.kind == "integer"

    def is_float(self) -> bool:
        return self._kind.kind == "float"

    def string_size(self) -> int:
        return self._kind.size or 256

    @staticmethod
    def translate_type(dtype: str) -> str:
        return dtype

    @staticmethod
    def string_type(size: int) -> str:
        return f"varchar({size})"

    @staticmethod
    def numeric_type(dtype: str, precision: Any, scale: Any) -> str:
        return dtype if precision is None or scale is None else f"{dtype}({precision},{scale})"


class Config:
    """`config(...)` sets, and `config.get(...)` reads."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self._own: dict[str, Any] = {}

    def __call__(self, *given: dict[str, Any], **values: Any) -> str:
        self._own.update(*given, **values)
        return ""

    def __getitem__(self, name: str) -> Any:
        return (self._values | self._own)[name]

    def get(self, name: str, default: Any = None, **_: Any) -> Any:
        return (self._values | self._own).get(name, default)

    def meta_get(self, name: str, default: Any = None) -> Any:
        return (self.get("meta") or {}).get(name, default)

    def own(self) -> dict[str, Any]:
        return self._own

    def set(self, name: str, value: Any) -> str:
        return self({name: value})

    require = get
    meta_require = meta_get


class Namespace:
    """A package's macros, as attributes."""

    has_private_macros = True

    def __init__(self, find: Callable[[str], Any]) -> None:
        self.__find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self.__find(name)

    __getitem__ = __getattr__

    def __repr__(self) -> str:
        return "package"


class OrderedSet(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=str))


class _Zone(datetime.tzinfo):
    """Any of pytz's. Which hour it is changes no name."""

    def utcoffset(self, _moment: object) -> datetime.timedelta:
        return datetime.timedelta()

    dst = utcoffset

    def tzname(self, _moment: object) -> str:
        return "UTC"

    def localize(self, moment: datetime.datetime, **_: Any) -> datetime.datetime:
        return moment.replace(tzinfo=self)


def _bounded(function: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Any]:
    return list(itertools.islice(function(*args, **kwargs), 100_000))


@cache
def modules(day: str) -> SimpleNamespace:
    """Time stands still at the start of `day`, so that both sides of a check render the same text."""

    class Date(datetime.date):
        @classmethod
        def today(cls) -> "Date":
            return cls.fromisoformat(day)

    class Moment(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> "Moment":
            return cls.fromisoformat(day).replace(tzinfo=tz)

        utcnow = today = now

    regex = "compile escape findall finditer fullmatch match search split sub subn I IGNORECASE M MULTILINE S DOTALL"
    tools = "accumulate chain combinations compress count cycle islice permutations product repeat zip_longest"
    return SimpleNamespace(
        datetime=SimpleNamespace(
            date=Date, datetime=Moment, time=datetime.time, timedelta=datetime.timedelta, timezone=datetime.timezone
        ),
        pytz=SimpleNamespace(timezone=lambda _name: _Zone(), utc=_Zone(), UTC=_Zone()),
        re=SimpleNamespace(**{name: getattr(re, name) for name in regex.split()}),
        itertools=SimpleNamespace(**{name: partial(_bounded, getattr(itertools, name)) for name in tools.split()}),
    )
