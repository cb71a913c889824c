"""What the readers of every layout share: SQL and settings inside YAML, with their lines."""

import re
from collections.abc import Callable
from typing import Any

from downwind.link.definitions import DIMENSION, METRIC, Definitions, MetricTest, Sql
from downwind.model import query as q
from downwind.model.dialects import DIALECTS
from downwind.model.settings import as_list, entries, mapping, meta_of, plain
from downwind.model.text import Lines
from downwind.sql.lexing.cursor import Locate, Text, Unreadable
from downwind.sql.lowering.parse import parse_query

_CALL = re.compile(r"(Dimension|TimeDimension|Entity|Metric)\s*\(([^()]*)\)((?:\s*\.\w+\([^()]*\))*)")
TEMPLATE = re.compile(rf"\{{\{{-?\s*{_CALL.pattern}\s*-?\}}\}}")
_QUOTED = re.compile(r"""["']([\w.]+)["']""")
_LIST = re.compile(r"\[[^\]]*\]")
_DATE_PART = re.compile(r"""date_part\w*\s*[=(]\s*["'](\w+)["']""")


def line_of(entry: Any, key: str) -> int:
    return int(entry.lines.get(key, entry.line))


def listed(entry: Any, key: str) -> list[tuple[Any, int]]:
    """The items under a key that holds one or a list, each with its line."""
    value = entry.get(key)
    items = as_list(value)
    lines = getattr(value, "lines", None) if isinstance(value, list) else None
    return list(zip(items, lines or [line_of(entry, key)] * len(items), strict=True))


def word(value: object) -> str:
    return "" if value is None else str(value).strip().lower()


def prose(value: object) -> str:
    return " ".join(str(value or "").split())


def picked(entry: Any, *keys: str) -> dict[str, Any]:
    return {key: plain(entry[key]) for key in keys if entry.get(key) is not None and entry[key] is not False}


def tests_of(entry: Any) -> tuple[MetricTest, ...]:
    metas = (mapping(entry.get("meta")), mapping(mapping(entry.get("config")).get("meta")))
    # Other tools keep other things under this key.
    return tuple(
        MetricTest(test.line, plain(test))
        for meta in metas
        for test in entries(meta.get("tests"))
        if "given" in test or "expect" in test
    )


def spelt_out(call: re.Match[str]) -> str:
    """`Dimension('a__b')` and its kin as a name that SQL can hold."""
    kind, arguments, methods = call.groups()
    part = _DATE_PART.search(arguments + methods)
    path = _QUOTED.findall("".join(_LIST.findall(arguments)))
    name, *grain = _QUOTED.findall(_DATE_PART.sub("", _LIST.sub("", arguments) + methods)) or ["unnamed"]
    if kind == "Metric":
        return f"{METRIC}.{name}.{(path or grain or ['unnamed'])[0]}".lower()
    spelt = f"{DIMENSION}.{'__'.join((*path, name, *grain[:1]))}".lower()
    return f"extract({part[1]} from {spelt})" if part else spelt


class Reading:
    """One file. `render` fills in the Jinja that the tool would."""

    def __init__(self, tool: str, dialect: str, render: Callable[[str], str] = str) -> None:
        self.found = Definitions(tool)
        self.dialect = DIALECTS[dialect]
        self.render = render

    def gap(self, line: int, reason: str) -> None:
        self.found.gaps.append((line, reason))

    def named(self, entry: Any, key: str) -> list[Any]:
        """The entries under a key. One without a name is reported."""
        found = []
        for item, line in listed(entry, key):
            if isinstance(item, dict) and q.HOLE in word(item.get("name")):
                self.found.unread = True
                self.gap(line, f"the name of this entry of `{key}` is only known at run time")
            elif isinstance(item, dict) and word(item.get("name")):
                found.append(item)
            else:
                self.gap(line, f"this entry of `{key}` has no `name`")
        return found

    def config(self, entry: Any) -> dict[str, Any]:
        config = mapping(entry.get("config"))
        meta = {key: value for key, value in meta_of(entry).items() if key in ("owner", "owners", "tier", "version")}
        settings = picked(entry, "group") | picked(config, "group") | {"meta": plain(meta)}
        enabled = config.get("enabled", entry.get("enabled"))
        return settings if enabled is None else settings | {"enabled": self.render(str(enabled))}

    def query(self, sql: str, line: int) -> q.Query | None:
        """A block of SQL begins on the line after its key."""
        lines, is_block = Lines(sql), "\n" in sql
        return self._parsed(sql, lambda offset, _word: (line + lines.at(offset) * is_block, False), line)

    def _parsed(self, sql: str, locate: Locate, line: int) -> q.Query | None:
        if "{{" in sql or "{%" in sql:
            self.gap(line, "its SQL holds a template that is not read")
            return None
        try:
            return parse_query(Text(sql, self.dialect, locate), 0, len(sql))
        except Unreadable as error:
            self.gap(line, str(error))
            return None

    def sql(self, text: str, line: int, parsable: str | None = None) -> Sql:
        """One expression. `parsable` is the text with its references to other definitions made into names."""
        query = self._parsed(f"select ({parsable or text}\n)", lambda _offset, _word: (line, False), line)
        if isinstance(query, q.Select) and len(query.items) == 1:
            return Sql(text, line, query.items[0].value)
        # Its text still tells whether it has changed.
        return Sql(text, line, q.Call(f"{q.HOLE} {prose(text)}"))

    def expr(self, entry: Any, key: str = "expr") -> Sql:
        """An element's expression, which is its name unless it has one."""
        value = entry.get(key)
        if value is None:
            return self.column(str(entry["name"]), line_of(entry, "name"))
        return self.sql(self.render(str(value)).strip(), line_of(entry, key))

    def column(self, name: str, line: int) -> Sql:
        return Sql(name, line, q.Name((self.dialect.fold(name.strip('"`'), name.startswith('"')),), line))

    def filters(self, entry: Any, key: str = "filter") -> tuple[Sql, ...]:
        texts = ((str(text).strip(), line) for text, line in listed(entry, key) if text is not None)
        return tuple(self.sql(text, line, TEMPLATE.sub(spelt_out, text)) for text, line in texts if text)

    def group_by(self, text: str, line: int) -> Sql:
        call = _CALL.search(text)
        return self.sql(text, line, spelt_out(call) if call else f"{DIMENSION}.{text.strip().lower()}")

    def table(self, name: str, line: int) -> q.Table | None:
        query = self._parsed(f"select 1 from {name}", lambda _offset, _word: (line, False), line)
        what = query.sources[0].what if isinstance(query, q.Select) and query.sources else None
        if query and not isinstance(what, q.Table):
            self.gap(line, f"`{name}` is not the name of a table")
        return what if isinstance(what, q.Table) else None
