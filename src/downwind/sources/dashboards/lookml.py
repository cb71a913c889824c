"""Turns one LookML project into parts: its views, derived tables, explores and dashboards."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from downwind.model.assets import Ref, Use
from downwind.model.query import hole
from downwind.sources.dashboards.form import MENTION, PART, TABLE, Item, Mention, Part, Sql
from downwind.sources.dashboards.lookml_files import Block, forms_of
from downwind.sources.dashboards.lookml_filters import filter_sql

_FIELDS = ("dimension", "dimension_group", "measure", "filter", "parameter")
_SQL_KEYS = ("sql", "sql_start", "sql_end", "sql_latitude", "sql_longitude", "sql_distinct_key")
_TIMEFRAMES = (
    "raw time date week month quarter year time_of_day hour hour_of_day minute second day_of_week day_of_week_index "
    "day_of_month day_of_year week_of_year month_num month_name quarter_of_year"
).split()
_INTERVALS = "day hour minute month quarter second week year".split()
_REFERENCE = re.compile(r"\$\{\s*([\w.]+)\s*\}")
_UNNEST = re.compile(r"\bunnest\s*\(\s*(\$\{\s*\w+\.\w+\s*\})\s*\)", re.IGNORECASE)

#: A block and its file.
_Found = tuple[str, Block]


def _identity(block: Block) -> tuple[str, str]:
    """Blocks of these kinds stand side by side. Of any other there is only one."""
    is_named = block.key in (*_FIELDS, "join", "column", "query", "aggregate_table")
    return block.key, block.name if is_named else block.text("field") if block.key == "access_filter" else ""


def _merged(earlier: Block, later: Block) -> Block:
    """What is said later overrides, key by key."""
    items = {_identity(one): one for one in earlier.items}
    for one in later.items:
        key = _identity(one)
        if "${EXTENDED}" in one.name and key in items:
            one = replace(one, name=one.name.replace("${EXTENDED}", _moved(items[key], one.line).name))
        items[key] = _merged(items[key], one) if key in items and key[1] else one
    return replace(later, items=tuple(items.values()))


def _moved(block: Block, line: int) -> Block:
    """What comes from another file is told at the line that brings it in."""
    return Block(block.key, re.sub(r"--.*|\n", " ", block.name), line, tuple(_moved(one, line) for one in block.items))


def _names(field: Block) -> list[str]:
    if field.key != "dimension_group":
        return [field.name]
    if field.text("type") == "duration":
        return [f"{one}s_{field.name}" for one in field.words("intervals") or _INTERVALS]
    return [f"{field.name}_{one}" for one in field.words("timeframes") or _TIMEFRAMES]


def _has_unlisted_parts(field: Block) -> bool:
    """Looker makes further fields of a location, and of a group that does not list its timeframes."""
    return field.text("type") == "location" or (field.key == "dimension_group" and not field.one("timeframes"))


def _conditions(block: Block) -> Iterator[tuple[str, int]]:
    """Its `filters`, in either syntax, each with its line."""
    for condition in block.all("filters"):
        for one in (one for one in condition.items if one.key != "value"):
            name, value = (one.name, condition.text("value")) if one.key == "field" else (one.key, one.name)
            yield from [(filter_sql(f"${{{name}}}", value), one.line)] if name else []


def _filters(explore: Block) -> Iterator[tuple[str, int]]:
    """What an explore's settings filter on, and the fields of its ready-made queries."""
    blocks = explore.all("always_filter", "conditionally_filter", "access_filter", "query")
    for block in blocks + [query for table in explore.all("aggregate_table") for query in table.all("query")]:
        yield from _conditions(block)
        listed = [item for one in block.all("unless", "dimensions", "measures", "pivots") for item in one.items]
        yield from (
            (f"${{{one.name}}} is null", one.line) for one in (*block.all("field"), *listed) if "*" not in one.name
        )


class Project:
    def __init__(self, system: str, files: dict[str, Block]) -> None:
        self._system = system
        self._blocks = [(path, block) for path, file in files.items() for block in file.items]
        # With a file that is unread, or another project's views, a name that we lack proves nothing.
        self._is_whole = all(file.key != "unread" for file in files.values()) and not any(
            block.key in ("local_dependency", "remote_dependency") for _, block in self._blocks
        )
        self._constants = {block.name: block.text("value") for _, block in self._blocks if block.key == "constant"}
        self._views = self._settled("view")
        self._explores = self._settled("explore")
        self._fields = {
            name: {one for field in view.all(*_FIELDS) for one in (field.name, *_names(field))}
            for name, (_, view) in self._views.items()
        }

    def _settled(self, key: str) -> dict[str, _Found]:
        """Each view or explore, with what it extends and what refines it."""
        own: dict[str, _Found] = {}
        for path, block in sorted(
            (one for one in self._blocks if one[1].key == key), key=lambda one: one[1].name[:1] == "+"
        ):
            name = block.name.removeprefix("+")
            if name in own:
                home, first = own[name]
                block = replace(_merged(first, block if home == path else _moved(block, first.line)), line=first.line)
            own[name] = (own[name][0] if name in own else path), replace(block, name=name)

        def extended(name: str, seen: tuple[str, ...]) -> Block:
            path, block = own[name]
            base = Block(key, name, block.line)
            for parent in (one for one in block.words("extends") if one in own and one not in seen):
                other = extended(parent, (*seen, name))
                other = replace(other, items=tuple(one for one in other.items if one.key != "extension"))
                has_view = key == "explore" and parent in self._views and not other.one("view_name", "from")
                start = [Block("view_name", parent, block.line)] * has_view
                other = replace(other, items=(*start, *other.items))
                base = _merged(base, other if own[parent][0] == path else _moved(other, block.line))
            return _merged(base, block)

        return {name: (path, extended(name, ())) for name, (path, _) in own.items()}

    def _id(self, name: str, kind: str = "") -> str:
        return f"{self._system}:{name}" + (f" ({kind})" if kind else "")

    def _aliases(self, explore: Block) -> dict[str, str]:
        """The view that each name in an explore stands for."""
        base = explore.text("from", "view_name") or explore.name
        joins = {join.name: join.text("from") or join.name for join in explore.all("join")}
        return {explore.text("view_name") or explore.name: explore.text("from") or base, **joins}

    @cached_property
    def _all_aliases(self) -> dict[str, str]:
        return {name: view for _, one in self._explores.values() for name, view in self._aliases(one).items()}

    @cached_property
    def _nested(self) -> dict[str, str]:
        """The views that are the elements of another's array, each with that array."""
        joins = (join for _, explore in self._explores.values() for join in explore.all("join"))
        found = ((join.text("from") or join.name, join.text("sql")) for join in joins)
        return {view: array[1] if (array := _UNNEST.search(sql)) else "" for view, sql in found if sql}

    def _mention(self, name: str, line: int, own: str, aliases: dict[str, str]) -> Mention:
        alias, _, field = name.rpartition(".")
        view = aliases.get(alias) or (alias if alias in self._views else self._all_aliases.get(alias, alias)) or own
        block = self._views[view][1] if view in self._views else None
        known = block and self._is_whole and all(one in self._views for one in block.words("extends"))
        groups = [one.name + "_" for one in block.all(*_FIELDS) if _has_unlisted_parts(one)] if block else []
        missing = bool(known) and field not in self._fields[view] and not field.startswith(tuple(groups))
        return Mention(Ref(self._id(view), field), line, missing)

    def _sql(self, block: Block, own: str, aliases: dict[str, str], mentions: list[Mention]) -> Sql:
        def constant(found: re.Match[str]) -> str:
            return self._constants.get(found[1], hole(found[1]))

        def reference(found: re.Match[str]) -> str:
            name = found[1]
            if name == "TABLE":
                return TABLE
            if name.endswith("SQL_TABLE_NAME") or name == "EXTENDED":
                view = name.rpartition(".")[0]
                return self._table_name(view) if view in self._views and view != own else hole(name)
            mentions.append(self._mention(name, block.line + found.string.count("\n", 0, found.start()), own, aliases))
            return f"{MENTION}{len(mentions) - 1}"

        text = _REFERENCE.sub(reference, re.sub(r"@\{(\w+)\}", constant, block.name))
        return Sql(forms_of(text), block.line)

    def _table_name(self, name: str, depth: int = 0) -> str:
        view = self._views[name][1]
        if view.one("derived_table"):
            return f"{PART}.{self._key(name)}"
        stated = re.sub(
            r"@\{(\w+)\}", lambda c: self._constants.get(c[1], hole(c[1])), view.text("sql_table_name") or name
        )

        def other(found: re.Match[str]) -> str:
            view = found[1].rpartition(".")[0]
            return self._table_name(view, depth + 1) if view in self._views and depth < 8 else hole(view)

        return _REFERENCE.sub(other, stated)

    def _key(self, name: str) -> str:
        return re.sub(r"\W", "_", f"{self._system}__{name}".lower())

    def parts(self) -> Iterator[Part]:
        for path, view in self._views.values():
            if view.text("extension") != "required":
                yield from self._view(path, view)
        for path, explore in self._explores.values():
            if explore.text("extension") != "required":
                yield self._explore(path, explore)
        yield from (self._dashboard(path, block) for path, block in self._blocks if block.key == "dashboard")

    def _view(self, path: str, view: Block) -> Iterator[Part]:
        mentions: list[Mention] = []
        items = [item for field in view.all(*_FIELDS) for item in self._items(view.name, field, mentions)]
        derived, stated = view.one("derived_table"), view.one("sql_table_name")
        if derived:
            yield self._derived(path, view.name, derived)
        nested = None if derived or stated else self._nested.get(view.name)
        source = Sql(forms_of(f"select * from {self._table_name(view.name)}"), (stated or view).line)
        if nested:
            source = self._sql(Block("sql", nested, view.line), view.name, {}, mentions)
        reads_table = derived or stated or any(TABLE in form for item in items for form in item.sql.forms)
        yield Part(
            self._id(view.name), "dataset", path, view.line, source if reads_table and nested != "" else None,
            bool(nested), False, tuple(items), tuple(mentions), (), (view.name.lower(),),
            open=not all(one in self._views for one in view.words("extends")),
        )  # fmt: skip

    def _items(self, view: str, field: Block, mentions: list[Mention]) -> Iterator[Item]:
        kind = field.text("type")
        written = [
            *field.all(*_SQL_KEYS),
            *(one for case in field.all("case") for when in case.all("when") for one in when.all("sql")),
        ]
        if not written and field.key.startswith("dimension"):
            written = [] if kind in ("distance", "location") else [Block("sql", f"${{TABLE}}.{field.name}", field.line)]
        written += [Block("filter", sql, line) for sql, line in _conditions(field)]
        # A view may name another's column bare, where they are joined.
        others = re.compile(rf"(?<![\w.${{])(?!{re.escape(view)}\.)(\w+)\.\w+")
        texts = [
            replace(one, name=others.sub(lambda m: hole(m[0]) if m[1] in self._all_aliases else m[0], one.name))
            for one in written
        ]
        parts = [(one.key, self._sql(one, view, {}, mentions)) for one in texts] or [("sql", Sql(("0",), field.line))]
        counts = kind.startswith("count") or (field.key == "measure" and not kind)
        for name in _names(field):
            function = "count" if counts else kind if field.key == "measure" and kind != "number" else ""
            function = name.replace(field.name, "", 1) if name != field.name else function
            for key, sql in parts:
                yield Item(name, sql, "filter" if key in ("filter", "sql_distinct_key") else "value", function)

    def _derived(self, path: str, view: str, table: Block) -> Part:
        mentions: list[Mention] = []
        part = Part(self._id(view, "derived table"), "dataset", path, table.line, key=self._key(view))
        if query := table.one("sql"):
            source = self._sql(query, view, {}, mentions)
            return replace(part, source=source, passes_on=True, mentions=tuple(mentions))
        native = table.one("explore_source")
        if native is None:
            return replace(part, open=True, gaps=((table.line, "a derived table that makes itself is not read"),))
        aliases = self._aliases(self._explores[native.name][1]) if native.name in self._explores else {}
        base, items = next(iter(aliases.values()), native.name), []
        fields = {one.name: f"${{{one.text('field') or one.name}}}" for one in native.all("column")}
        for column in native.all("column", "derived_column"):
            # A derived column names the others bare.
            text = re.sub(r"\w+", lambda word: fields.get(word[0], word[0]), column.text("sql") or column.name)
            sql = self._sql(Block("sql", text, (column.one("sql") or column).line), base, aliases, mentions)
            items.append(Item(column.name.lower(), sql))
        uses: tuple[tuple[Mention, Use], ...] = ((Mention(Ref(self._id(native.name, "explore")), native.line), "rows"),)
        return replace(part, items=tuple(items), mentions=tuple(mentions), uses=uses)

    def _explore(self, path: str, explore: Block) -> Part:
        aliases = self._aliases(explore)
        base = next(iter(aliases.values()))
        mentions: list[Mention] = []
        conditions: list[tuple[Block, Use]] = [
            (one, "filter") for one in explore.all("sql_always_where", "sql_always_having")
        ]
        conditions += [(Block("sql", sql, line), "filter") for sql, line in _filters(explore)]
        for join in explore.all("join"):
            conditions += [(one, "join") for one in join.all("sql_on", "sql_where")]
            conditions += [(replace(one, name=f"${{{one.name}}}"), "join") for one in join.all("foreign_key")]
            conditions += [
                (replace(one, name=name[0]), "join")
                for one in join.all("sql")
                for name in _REFERENCE.finditer(one.name)
            ]
        items = tuple(Item("", self._sql(block, base, aliases, mentions), use) for block, use in conditions)
        lines = [explore.line, *(join.line for join in explore.all("join"))]
        uses: list[tuple[Mention, Use]] = [
            (Mention(Ref(self._id(view)), line), "rows") for view, line in zip(aliases.values(), lines, strict=False)
        ]
        return Part(
            self._id(explore.name, "explore"),
            "explore",
            path,
            explore.line,
            items=items,
            mentions=tuple(mentions),
            uses=tuple(uses),
        )

    def _dashboard(self, path: str, board: Block) -> Part:
        mentions: list[Mention] = []
        items = []
        uses: dict[str, Mention] = {}
        for query in board.all("query"):
            aliases = self._aliases(self._explores[query.name][1]) if query.name in self._explores else {}
            uses[query.name] = uses.get(query.name) or Mention(Ref(self._id(query.name, "explore")), query.line)
            for one in query.items:
                sql = self._sql(replace(one, name=f"${{{one.name}}}"), "", aliases, mentions)
                items.append(Item("", sql, "filter" if one.key == "filter" else "value"))
        name = self._id(board.name, "dashboard" if board.name in self._views else "")
        return Part(
            name, "dashboard", path, board.line, items=tuple(items), mentions=tuple(mentions),
            uses=tuple((one, "rows") for one in uses.values()), aliases=tuple(filter(None, [board.text("title")])),
        )  # fmt: skip
