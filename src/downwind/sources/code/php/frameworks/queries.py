"""Laravel's query builder, and Eloquent's rows. A query stands for its collection too."""

import re

from downwind.model.assets import Use
from downwind.model.place import Place
from downwind.sources.code.dynamic.classes import class_named, method_of
from downwind.sources.code.dynamic.language import block_of, of
from downwind.sources.code.dynamic.tables import Query, Record, Table, store_named, table_of
from downwind.sources.code.effects import Doubt, Store
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, contents
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    options,
    text,
    text_of,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.php.core import COMMON
from downwind.sources.code.php.hooks import methods
from downwind.sources.code.php.lower_classes import RELATIONS
from downwind.sources.code.php.members import declaration, initial
from downwind.sources.code.words import snake


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


_WHERE = re.compile(r"(?:where|orWhere|having|orHaving|firstWhere|on|orOn)((?:[A-Z]\w*)?)")
_TESTS = _words(
    "Not In NotIn Null NotNull Between NotBetween Date Time Day Month Year Like NotLike Strict FullText Any All None "
    "JsonContains JsonDoesntContain JsonLength JsonContainsKey IntegerInRaw IntegerNotInRaw Past Future Today"
)
_RELATED = re.compile(
    r"(?:(?:orW|withW|w)here)?(?:[hH]as|[dD]oesntHave|Relation)|(?:with|load)(?:Missing|Count|Exists|Sum|Avg|Min|Max)?"
)
_USES: dict[str, Use] = {
    **dict.fromkeys("orderBy orderByDesc reorder latest oldest sortBy sortByDesc latestOfMany ofMany".split(), "sort"),
    **dict.fromkeys("groupBy keyBy unique countBy distinct".split(), "group"),
    **dict.fromkeys(("allowedSorts", "allowedFilters", "defaultSort"), "filter"),
    **dict.fromkeys("select addSelect get first all pluck value sum avg min max count implode increment "
                    "decrement".split(), "named"),
}  # fmt: skip
_ONE = _words(
    "first firstOrFail firstWhere find findOrFail findOr findOrNew sole last random make getModel newInstance"
)
_WRITES = _words(
    "create forceCreate make createMany firstOrCreate firstOrNew createOrFirst updateOrCreate updateOrInsert update "
    "insert insertGetId insertOrIgnore upsert createQuietly newInstance"
)
_FACTS = _words("exists doesntExist isEmpty isNotEmpty contains delete toSql links total modelKeys sync attach detach")
_BATCHES = _words("chunk chunkById when unless tap addGlobalScope")
_SUBQUERIES = re.compile(r"\w*(?:Exists|In|Sub)|union\w*")
_BY_NAME = _words(
    "getAttribute getOriginal getRawOriginal getAttributeValue isDirty isClean wasChanged increment decrement "
    "qualifyColumn"
)


class Raw(Text):
    """A piece of SQL, in the place of a value."""


def _closures(values: list[Value]) -> list[Function]:
    return [one for one in flat(values) if isinstance(one, Function)]


def rows_of(ev: Evaluator, table: Table, name: str) -> "Builder | None":
    link = table.links.get(name)
    return Builder(target) if link and isinstance(target := link.target(ev), Table) else None


def model_in(ev: Evaluator, value: Value, path: str) -> Table | None:
    """A class, or its name in a string."""
    name = text_of(value)
    return table_of(ev, class_named(ev, path, name.strip("\\").replace("\\", ".")) if name else value)


class Model(Record):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        table = self.table
        if name in table.links:
            rows = rows_of(ev, table, name)
            return NOTHING if rows is None else rows if table.links[name].many else Model(rows.table)
        if name in ("attributes", "original"):
            return Model(table)
        if name in table.members or name in ("exists", "wasRecentlyCreated", "pivot"):
            is_declared = self.cls and declaration(ev, self.cls, name)
            return (self.cls and is_declared and initial(ev, self.cls, name)) or Unknown(label=name)
        return table.column(ev, name, at, effect="null")

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        if word := text_of(key):
            self.table.assign(ev, Shape(ev, at, State({word: Slot(value, at)})), at, "{}=" * (not _is_mutator(ev)))
        else:
            super().put(ev, key, value, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if rows := rows_of(ev, self.table, name):
            return rows
        method = self.cls and method_of(ev, self.cls, name)
        subject = self.cls if method and method.node.receives == "class" else self
        return of(ev).invoke(ev, method, subject or self, args) if method else self.generated(ev, name, args)

    def generated(self, ev: Evaluator, name: str, args: Args) -> Value:
        """A method that Eloquent gives it."""
        table, at = self.table, args.at
        if name in RELATIONS:
            return _relation(ev, table, name, args)
        if name in ("update", "fill", "forceFill", "updateQuietly", "updateOrFail"):
            table.assign(ev, args.first, at, "{}=")
        elif name == "setAttribute":
            self.put(ev, args.first, args.get(1) or NOTHING, at)
        elif name in _BY_NAME:
            return either([self.attr(ev, word, place) for word, place in table.names(ev, args.plain[:1], at)])
        elif name in ("only", "makeHidden", "makeVisible", "except", "replicate"):
            slots = {word: Slot(self.attr(ev, word, place), place) for word, place in table.names(ev, args.plain, at)}
            return Shape(ev, at, State(slots)) if name == "only" else self
        elif name in ("toArray", "toJson", "getAttributes", "attributesToArray", "jsonSerialize"):
            return self.plain(ev, at)
        elif name.startswith("load"):
            Builder(table).method(ev, name, args)
        elif name in Builder.words or _WHERE.fullmatch(name) or name in table.statics or name.startswith("newQuery"):
            return Builder(table).method(ev, name, args)
        elif name not in ("fresh", "refresh", "getChanges", "getDirty"):
            return of(ev).method(ev, Unknown(), name, args)
        return self


def _is_mutator(ev: Evaluator) -> bool:
    return any(node.name.endswith("Attribute") for node in ev.stack[-1:])


def _relation(ev: Evaluator, table: Table, kind: str, args: Args) -> Value:
    """Reads its keys, stated or not."""
    at, own = args.at, Builder(table)
    target = model_in(ev, args.first, at.path) if kind != "morphTo" else table
    caller = snake(next((node.name for node in reversed(ev.stack) if node.name), ""))
    if target is None:
        return NOTHING
    rows, mine = Builder(target), text(f"{snake(own.label)}_id", at)
    if kind == "belongsTo":
        keys = [(own, args.get(1, "foreignKey") or text(f"{caller}_id", at)), (rows, args.get(2, "ownerKey"))]
    elif kind in ("hasOne", "hasMany"):
        keys = [(rows, args.get(1, "foreignKey") or mine), (own, args.get(2, "localKey"))]
    elif kind in ("morphTo", "morphOne", "morphMany"):
        first = kind != "morphTo"
        stem = args.text(first, "name") or caller
        keys = [(rows, args.get(first + n, end) or text(f"{stem}_{end}", at)) for n, end in ((1, "type"), (2, "id"))]
    elif kind == "belongsToMany":
        name = args.text(1, "table") or "_".join(sorted((snake(own.label), snake(rows.label))))
        pivot = Builder(model_in(ev, args.get(1) or NOTHING, at.path) or Table(store_named(ev, name, at.path), None))
        keys = [(pivot, args.get(2) or mine), (pivot, args.get(3) or text(f"{snake(rows.label)}_id", at))]
        rows = rows.having({"pivot": pivot.table.store, pivot.table.name: pivot.table.store})
    elif kind.endswith("Through") and (middle := model_in(ev, args.get(1) or NOTHING, at.path)):
        keys = [(Builder(middle), args.get(2)), (rows, args.get(3)), (own, args.get(4)), (Builder(middle), args.get(5))]
    else:
        keys = []
    for holder, key in keys:
        holder.read(ev, key or NOTHING, at, "join")
    return NOTHING if kind == "morphTo" else rows


class Builder(Query):
    row = Model
    words = frozenset((*_USES, *_ONE, *_WRITES, *_FACTS, *COMMON, "query", "with", "join", "getTable", "limit", "from"))

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        """`$users->map->name`, or a row that we took for a query."""
        return self.each(ev, at) if name in COMMON else self.each(ev, at).attr(ev, name, at)

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        self.each(ev, at).put(ev, key, value, at)

    def store_for(self, ev: Evaluator, name: str, at: Place) -> Store | None:
        rows = rows_of(ev, self.table, name)
        return super().store_for(ev, name, at) or (rows.table.store if rows else None)

    def column(self, ev: Evaluator, value: Value | None, at: Place, use: Use, doubt: Doubt = "perhaps") -> Value:
        """A bare name is left for the database to find, in any table of the query."""
        found = []
        for one in (one for one in flat([value]) if isinstance(one, Text)):
            one = text(one.text.partition("->")[0], one.place(at)) if one.text and "->" in one.text else one
            found.append(self.read_sql(ev, one, at, use)[0] if self.joined else self.read(ev, one, at, use, doubt))
        return either(found)

    def method(self, ev: Evaluator, name: str, args: Args, doubt: Doubt = "perhaps") -> Value:
        table, at, closures = self.table, args.at, _closures(args.values)
        if name in table.statics:
            for act in closures:
                block_of(act).call(ev, Args(at, [self]))
            return self
        if closures and name in COMMON:
            found = of(ev).builtin_method(ev, self.plain(ev, at), name, args) or NOTHING
            return self if COMMON[name] == "filter" else found
        if _RELATED.fullmatch(name):
            return self._related(ev, name, args)
        if name == "from" or (name.lower().endswith("join") and args.plain[1:]):
            return self._joined(ev, name, args)
        for act in closures:
            is_apart = _SUBQUERIES.fullmatch(name) and not (
                self.joined and name.endswith("Sub") and act is closures[-1]
            )
            is_query = name in _BATCHES or _WHERE.fullmatch(name)
            handed = (
                Pending()
                if is_apart
                else self
                if is_query
                else self.each(ev, at)
                if name.endswith(("ing", "ed"))
                else None
            )
            block_of(act).call(ev, Args(at, [handed] if handed else []))
        result = self._built(ev, name, args, doubt)
        return result or (self.each(ev, at) if name in _ONE else NOTHING if name in _FACTS else self)

    def _built(self, ev: Evaluator, name: str, args: Args, doubt: Doubt) -> Value | None:
        table, at = self.table, args.at
        if name.endswith("Raw") and not name.endswith("InRaw"):
            self.read_sql(ev, args.first, at, "filter" if _WHERE.fullmatch(name) else "named")
        elif "Pivot" in name and "pivot" in self.joined:
            pivot = Builder(Table(self.joined["pivot"], None))
            pivot.column(ev, Items(args.plain if name == "withPivot" else args.plain[:1]), at, "named")
        elif condition := _WHERE.fullmatch(name):
            self._filter(ev, condition[1], args, doubt, name in ("on", "orOn"))
        elif name in _WRITES:
            for one in args.plain[: 1 if name == "upsert" else 2]:
                table.assign(ev, one, at, "{}=" * ("nsert" not in name))
                for raw in (part for part in contents(ev, one) if isinstance(part, Raw)):
                    self.read_sql(ev, raw, at, "named")
            if name == "upsert":
                self.column(ev, Items(args.plain[1:]), at, "named")
                needs.upserted(ev, table, args.get(1), at)
            return self.each(ev, at) if "reate" in name or name in ("make", "firstOrNew", "newInstance") else NOTHING
        elif name in _USES:
            many = name in ("select", "addSelect", "groupBy", "pluck")
            found = [self.column(ev, one, at, _USES[name]) for one in args.plain[: None if many else 1]]
            if name not in ("select", "addSelect", "get", "first", "all") and _USES[name] == "named":
                return Items(found[:1], False) if name == "pluck" else either(found)
        elif name in ("find", "findOrFail", "findMany", "paginate", "simplePaginate", "cursorPaginate"):
            self.column(ev, args.get(1, "columns"), at, "named")
        elif name == "getTable":
            return text(table.name, at)
        elif name == "qualifyColumn":
            return derived([self.column(ev, args.first, at, "named")])
        return None

    def _filter(self, ev: Evaluator, test: str, args: Args, doubt: Doubt, is_pair: bool) -> None:
        at, first = args.at, args.first
        if is_pair or test == "Column":
            self.column(ev, Items(args.plain), at, "join")
        elif test and test not in _TESTS:  # `whereNameAndAge`
            for word in (
                test.split("And") if not _SUBQUERIES.fullmatch(test) and test not in ("Key", "BelongsTo") else ()
            ):
                self.table.column(ev, snake(word), at, "filter")
        elif isinstance(first, Items) and not test:
            for one in first.items:
                self._filter(ev, "", Args(at, one.items if isinstance(one, Items) else [one]), "perhaps", False)
        else:
            for one in options(first):
                slots = one.state(ev).slots if type(one) is Shape else {}
                pairs: list[tuple[Value, Value]] = [(text(key, slot.at), slot.value) for key, slot in slots.items()]
                is_equal = test in ("", "In", "NotIn") and (len(args.plain) == 2 or args.text(1) in ("=", "!=", "<>"))
                for key, value in pairs or [(one, args.plain[-1] if is_equal else NOTHING)]:
                    self.table.compare(ev, self.column(ev, key, at, "filter", doubt), value)

    def _related(self, ev: Evaluator, name: str, args: Args) -> Value:
        """`with('author.books:id,title')`, `whereHas('books', fn ($query) => ...)`, `withSum('books', 'pages')`."""
        at, is_list = args.at, name in ("with", "load", "loadMissing", "withCount", "loadCount")
        for one in flat(args.plain if is_list and not _closures(args.plain[1:2]) else args.plain[:1]):
            slots = one.state(ev).slots if type(one) is Shape else {}
            pairs = [(s.value, []) if k.isdigit() else (text(k, s.at), [s.value]) for k, s in slots.items()]
            for spelt, more in pairs or [(one, args.plain[1:])]:
                path, _, columns = (text_of(spelt) or "").partition(":")
                rows: Builder | None = self
                for step in path.partition(" ")[0].split("."):
                    rows = rows and rows_of(ev, rows.table, step)
                for act in _closures(more):
                    block_of(act).call(ev, Args(at, [rows or Pending()]))
                if rows and isinstance(spelt, Text):
                    named = [text(word, spelt.place(at)) for word in columns.split(",") if word]
                    rows.column(
                        ev,
                        Items([*named, *(more[:1] if re.search("Relation|Sum|Avg|M[ia][nx]$", name) else ())]),
                        at,
                        "named",
                    )
        return self

    def _joined(self, ev: Evaluator, name: str, args: Args) -> Value:
        other = table_called(ev, args.first, args.at)
        if isinstance(other, Builder) and name == "from":
            return other
        is_table = isinstance(other, Builder)
        query = (
            self.having(other.joined | {other.table.name: other.table.store}) if isinstance(other, Builder) else self
        )
        self.read_sql(ev, NOTHING if is_table else args.first, args.at, "join")
        for act in _closures(args.plain):
            block_of(act).call(ev, Args(args.at, [query]))
        query.column(ev, Items(args.plain[1:4]), args.at, "join")
        return query


class Pending(Value):
    """A query that has yet to say which table it is of."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, Args]] = []
        self.query: Value | None = None

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("from", "table"):
            self.query = table_called(ev, args.first, args.at)
        else:
            self.calls.append((name, args))
        while self.query and self.calls:
            found = self.query.method(ev, *self.calls.pop(0))
            self.query = found if isinstance(found, Builder) else self.query
        return self.query or self


def table_called(ev: Evaluator, name: Value, at: Place) -> Value:
    found: list[Value] = []
    for one in options(name):
        if match := re.fullmatch(r"([\w.]+)(?:\s+as\s+(\w+))?", text_of(one) or "", re.IGNORECASE):
            store = store_named(ev, match[1], at.path)
            found.append(Builder(Table(store, None), {match[2]: store} if match[2] else {}).started(ev, at))
        elif type(one) is Unknown:
            ev.blind(at, "the table of this query is only known at run time")
    return either(found)


@methods("for")
def _wrapped(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """Spatie's builder, which lets a request choose among the columns that it is given."""
    table = model_in(ev, args.first, args.at.path) if receiver.label == "QueryBuilder" else None
    return Builder(table) if table else args.first if receiver.label == "QueryBuilder" else None


@methods("table query raw connection select selectOne scalar insert update delete statement unprepared prepare exec")
def _database(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """The `DB` facade, a connection, or PDO."""
    first, at = args.first, args.at
    is_facade = isinstance(receiver, Outside) and receiver.label in ("DB", "Manager")
    if is_facade and name in ("connection", "raw"):
        return receiver if name == "connection" else Raw(first.parts) if isinstance(first, Text) else first
    if name == "table" and (is_facade or receiver.label in ("db", "connection")):
        return NOTHING if ev.migrating else table_called(ev, first, at)
    if is_facade and name == "query":
        return Pending()
    if not args.plain or not (is_facade or sql_strings.looks_like_sql(first)):
        return None
    row = sql_strings.run(ev, first, args.get(1), at)
    return row if name == "selectOne" else Items([row], False)
