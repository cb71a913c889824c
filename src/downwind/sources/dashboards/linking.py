"""Links the views, datasets, charts and dashboards of a BI tool."""

import re

from msgspec.structs import replace

from downwind.link.linker import Linking
from downwind.link.results import Binding, Linked
from downwind.link.statements import heard
from downwind.model import facts
from downwind.model import query as q
from downwind.model.assets import Asset, Edge, Logic, Ref
from downwind.model.dialects import DIALECTS
from downwind.model.place import BlindSpot, Place
from downwind.sources.dashboards.form import MENTION, TABLE, Item, Part, Sql
from downwind.sources.dashboards.queries import whole_queries
from downwind.sql.reading.script import read_script
from downwind.sql.resolve.expressions import element
from downwind.sql.resolve.resolver import Resolver
from downwind.sql.resolve.scope import Bound, Scope
from downwind.sql.resolve.values import Input, Rows, Value, computed, one_of, passed_through, steered

_ONLY_A_MENTION = re.compile(rf"{MENTION}(\d+)")


class _Linker:
    def __init__(self, linking: Linking, part: Part, at: Place) -> None:
        self.part, self.at = part, at
        self.linked = Linked(blind_spots=[BlindSpot(at.on(line), reason) for line, reason in part.gaps])
        self.dialect = DIALECTS[part.dialect]
        self.resolver = Resolver(lambda table: linking.find(table.parts, at.on(table.line)), self.dialect, at, part.id)
        self.mentioned = {
            f"{MENTION}{index}": Value(
                () if one.missing else (Input(one.ref, one.line, named=True),), Logic("", (one.ref,)), line=one.line
            )
            for index, one in enumerate(part.mentions)
        }
        self._parsed: dict[Sql, list[q.Query]] = {}

    def queries(self, sql: Sql, around: str = "{}") -> list[q.Query]:
        """A branch of a template that does not parse is a blind spot, and the others are read."""
        if sql not in self._parsed:
            found = self._parsed[sql] = []
            for form in filter(str.strip, sql.forms):
                statements = _read("\n" * (sql.line - 1) + around.format(form + "\n"), self.dialect.name)
                found += [one.query for one in statements if isinstance(one, facts.Run)][-1:]
                unread = (one for one in statements if isinstance(one, facts.Unread))
                self.linked.blind_spots += [BlindSpot(self.at.on(one.line), one.reason) for one in unread][:1]
        return self._parsed[sql]

    def source(self) -> Rows:
        part, scope = self.part, Scope(locals=self.mentioned)
        if part.source and part.unnests:
            array = self.mentioned[part.source.forms[0]]
            return self.resolver.spread(element(array), part.source.line)
        forms = [self.resolver.rows(query, scope) for query in self.queries(part.source)] if part.source else []
        if forms[1:]:
            return self.resolver.unite(q.Combine(q.EITHER, (), self.at.line, by_name=True), forms, scope)
        return forms[0] if forms else Rows([], open=True)

    def value(self, item: Item, scope: Scope) -> Value:
        if _ONLY_A_MENTION.fullmatch(item.sql.forms[0]):
            return self.mentioned[item.sql.forms[0]]
        options = []
        for query in self.queries(item.sql, "select {} as dw__value"):
            options += [value for _, value in self.resolver.rows(query, scope).columns]
        return options[0] if len(options) == 1 else one_of("union", options, options[0].type) if options else Value()

    def link(self) -> Linked:
        part, resolver = self.part, self.resolver
        source = self.source()
        names = tuple((name,) for name in (TABLE, *part.table_names))
        scope = Scope(sources=[Bound(names, source)], locals=self.mentioned)
        if part.kind == "explore":  # a join may name any joined table bare
            scope = Scope(Scope(sources=[Bound((), Rows([], open=True))]), locals=self.mentioned)
        grouped: dict[str, list[tuple[Item, Value]]] = {}
        for item in part.items:
            value = self.value(item, scope)
            if item.name:
                name = self.dialect.fold(item.name, quoted=True) if part.passes_on else item.name
                grouped.setdefault(name, []).append((item, value))
            else:
                resolver.influence(value, item.use)
        columns = [(name, _joined(values)) for name, values in grouped.items()]
        passed = [column for column in source.columns if column[0] not in grouped]
        rows = (
            source.with_columns(passed + columns)
            if part.passes_on
            else Rows(columns, part.open, filters=source.filters)
        )
        label = part.label or next(iter(part.aliases), "")
        asset = Asset(part.id, part.kind, self.at, owners=part.owners, aliases=part.aliases, label=label)
        self.linked.assets.append(resolver.define(asset, rows))
        for one in part.mentions:
            if one.missing:
                resolver.fault("field", one.line, one.ref.field, (one.ref,))
        for one, use in part.uses:
            resolver.usage.edges.append(Edge(one.ref, Ref(part.id), self.at.on(one.line), use, named=False))
        for one in (*part.mentions, *(one for one, _ in part.uses)):
            if one.ref.asset != part.id:
                resolver.usage.bindings.append(Binding((one.ref.asset,), one.ref.asset, part.id, self.at.on(one.line)))
        if heard.get() is not None:
            resolver.stands_for(whole_queries(part, self.queries))
        self.linked.usage = resolver.finish()
        self.linked.blind_spots += resolver.blind_spots
        return self.linked


def _read(sql: str, dialect: str) -> tuple[facts.Statement, ...]:
    if "{%" not in sql and "{#" not in sql:
        return read_script(sql, dialect)
    from downwind.sql.templates.scripts import read_template

    return read_template(sql, dialect)


def _joined(parts: list[tuple[Item, Value]]) -> Value:
    """One field from its expressions, its conditions and its function."""
    first = parts[0][0]
    values = [value for item, value in parts if item.use == "value"]
    value = values[0] if len(values) == 1 and not first.function else computed(first.function, values)
    value = passed_through("count", value) if first.function == "count" else value
    conditions = [condition for item, condition in parts if item.use != "value"]
    return replace(steered(value, "filter", conditions, "filter") if conditions else value, line=first.sql.line)


def link_part(linking: Linking, part: Part, at: Place) -> Linked:
    return _Linker(linking, part, at).link()
