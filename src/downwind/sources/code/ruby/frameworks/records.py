"""Active Record's rows and relations."""

import re

from downwind.model.assets import Effect, Use
from downwind.model.place import Place
from downwind.sources.code.dynamic.classes import method_of
from downwind.sources.code.dynamic.language import block_of, of
from downwind.sources.code.dynamic.tables import Query, Record, Table
from downwind.sources.code.effects import Doubt, Store
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, poured, state_of
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Text,
    Unknown,
    Value,
    derived,
    either,
    flat,
    options,
    text,
)
from downwind.sources.code.libraries import sql_strings
from downwind.sources.code.ruby import FRONT_END
from downwind.sources.code.ruby.core import COMMON
from downwind.sources.code.ruby.hooks import calls, methods
from downwind.sources.code.ruby.lower_classes import SCOPE
from downwind.sources.code.ruby.lower_code import BLOCK


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


_GENERATED = re.compile("|".join(re.escape(one).replace(r"\{\}", r"(\w+)") for one in FRONT_END.generated[::-1]))
_UPDATES = _words("update update! update_columns assign_attributes attributes= update_attributes update_attributes!")
_BY_NAME = _words(
    "read_attribute _read_attribute attribute_present? attribute_changed? attribute_was saved_change_to_attribute? "
    "attribute_before_last_save will_save_change_to_attribute? increment increment! decrement decrement! toggle toggle!"
)
_OWN = _words(
    "save save! destroy destroy! delete valid? invalid? nil? present? blank? persisted? new_record? changed? is_a? "
    "respond_to? to_s to_param raise transaction with_lock"
)
#: These give the row, or a hash with the same keys.
_ITSELF = _words("reload dup lock! presence decorate tap saved_changes previous_changes changed_attributes")
_FILTERS = _words(
    "where not rewhere having exists? find_by find_by! find_sole_by find_or_create_by find_or_create_by! destroy_by "
    "find_or_initialize_by create_or_find_by create_or_find_by! delete_by"
)
_MAKES = _words("new build create create! first_or_create first_or_create! first_or_initialize")
_WRITES = _words("update update! update_all insert insert! insert_all insert_all! upsert upsert_all create_with")
_USES: dict[str, Use] = {
    **dict.fromkeys(("order", "reorder", "in_order_of"), "sort"), "group": "group", "regroup": "group",
    **dict.fromkeys("select reselect pluck pick sum average minimum maximum count increment_counter decrement_counter "
                    "touch_all".split(), "value"),
}  # fmt: skip
_JOINS = _words("joins left_joins left_outer_joins includes eager_load")
_ONE = _words("find first first! last last! take take! second sole sample")
_FACTS = _words(
    "any? none? many? empty? present? blank? size length ids to_sql delete_all name model_name human_attribute_name "
    "column_names columns columns_hash primary_key include? arel update_counters"
)
_KEEPS = _words("all limit offset distinct page per lock or and merge none from references preload unscope readonly")


def without_block(args: Args) -> Args:
    named = {name: one for name, one in args.named.items() if name != BLOCK}
    return Args(args.at, args.plain, named, args.places, args.rest, args.unsure)


def hash_of(ev: Evaluator, args: Args) -> Value:
    """The keywords of a call, or else its last argument."""
    state = given(without_block(args))
    return Shape(ev, args.at, state) if state.slots or state.rest or not args.plain else args.plain[-1]


def _sql_of(args: Args) -> Value:
    """A string may come in a list, before its values."""
    return either([one.items[0] if isinstance(one, Items) and one.items else one for one in options(args.get(0))])


def rows_of(ev: Evaluator, table: Table, name: str) -> Value | None:
    if (link := table.links.get(name)) is None:
        return None
    target = link.target(ev)
    return Unknown() if not isinstance(target, Table) else Relation(target) if link.many else Model(target)


class Model(Record):
    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return Unknown(label=name.lstrip("@"))

    def put(self, ev: Evaluator, key: Value, value: Value, at: Place) -> None:
        if not (isinstance(key, Text) and key.spelt().startswith("@")):
            super().put(ev, key, value, at)

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name not in self.table.members:
            return self.generated(ev, name, args)
        method = self.cls and method_of(ev, self.cls, name, "instance")
        return of(ev).invoke(ev, method, self, args) if method else NOTHING

    def plain(self, ev: Evaluator, at: Place) -> Value:
        is_own = "as_json" in self.table.members and not self.guessed
        return self.method(ev, "as_json", Args(at)) if is_own else super().plain(ev, at)

    def generated(self, ev: Evaluator, name: str, args: Args) -> Value:
        """A method that Active Record gives it."""
        table, at = self.table, args.at
        if found := rows_of(ev, table, name) or self._framework(ev, name, args):
            return found
        if name.endswith("="):
            table.assign(ev, Shape(ev, at, State({name[:-1]: Slot(args.first, at)})), at)
            return args.first
        if built := rows_of(ev, table, re.sub(r"^(?:build|create)_|!$", "", name)):
            if isinstance(built, Model):
                built.table.assign(ev, hash_of(ev, args), at, "{}=")
            return built
        if args.plain or BLOCK in args.named or name in _OWN:
            return of(ev).method(ev, Unknown(), name, args)
        if match := _GENERATED.fullmatch(name):
            return derived([table.column(ev, match[match.lastindex or 0], at)])
        return table.column(ev, name, at)

    def _framework(self, ev: Evaluator, name: str, args: Args) -> Value | None:
        table, at = self.table, args.at
        if name in _UPDATES:
            table.assign(ev, hash_of(ev, args), at, "{}=")
        elif name in ("update_column", "update_attribute", "write_attribute"):
            Record.put(Model(table), ev, args.first, args.get(1) or NOTHING, at)
        elif name in _BY_NAME:
            return Model(table).index(ev, args.first, at)
        elif name in ("send", "public_send", "try", "__send__"):
            named = table.names(ev, args.plain[:1], at)
            return either([self.method(ev, word, Args(place, args.plain[1:])) for word, place in named])
        elif name in ("slice", "values_at", "touch"):
            return self.called(ev, args.plain, at)
        elif name in ("as_json", "to_json", "serializable_hash", "attributes"):
            return self._serialized(ev, state_of(ev, hash_of(ev, args), at), at)
        elif name in _ITSELF:
            block_of(args.named.get(BLOCK, NOTHING)).call(ev, Args(at, [self]))
            return self
        else:
            return self.cls if name == "class" else Errors(self) if name == "errors" else None
        return NOTHING

    def called(self, ev: Evaluator, names: "list[Value]", at: Place) -> Shape:
        """The results of the methods that some symbols name."""
        named = self.table.names(ev, names, at)
        return Shape(ev, at, State({word: Slot(self.method(ev, word, Args(place)), place) for word, place in named}))

    def _serialized(self, ev: Evaluator, stated: State, at: Place) -> Value:
        only, more, less = (
            [slot.value] if (slot := stated.slots.get(k)) else [] for k in ("only", "methods", "except")
        )
        state = state_of(ev, self.some(ev, only, at) if only else Record.plain(self, ev, at), at)
        state = poured(state, self.called(ev, more, at).state(ev))
        for one in flat([stated.slots["include"].value] if "include" in stated.slots else []):
            inner = {one.spelt(): Slot(NOTHING, at)} if isinstance(one, Text) else state_of(ev, one, at).slots
            for name, slot in inner.items():
                if isinstance(rows := rows_of(ev, self.table, name), Model | Relation):
                    made = Model(rows.table)._serialized(ev, state_of(ev, slot.value, at), at)
                    state = poured(state, State({name: Slot(made, slot.at)}))
        return Shape(ev, at, state._replace(lacks=tuple(self.some(ev, less, at).state(ev).slots)))


class Errors(Value):
    """A message is made from the value of the attribute that it is about."""

    def __init__(self, row: Model) -> None:
        self.row = row

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        self.row.called(ev, args.plain[:1] if name == "add" else [], args.at)
        return NOTHING


class Arel(Value):
    def __init__(self, table: Table) -> None:
        self.table = table

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return derived([Model(self.table).index(ev, key, at)])


class Labels(Value):
    """What each label of an enum is stored as."""

    def __init__(self, table: Table, column: str) -> None:
        self.table, self.column = table, column

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        self.table.compare(ev, Unknown(label=self.column), key)
        return NOTHING


class Relation(Query):
    row = Model
    words = frozenset((*_FILTERS, *_MAKES, *_WRITES, *_USES, *_JOINS, *_ONE, *_FACTS, *_KEEPS, *COMMON))

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        table, at, block = self.table, args.at, args.named.get(BLOCK)
        if name in table.statics:
            method = table.cls and method_of(ev, table.cls, name, "class")
            is_scope = not method or method.node.decorators == SCOPE
            return self if is_scope or not (method and table.cls) else of(ev).invoke(ev, method, table.cls, args)
        if block and name in COMMON:
            found = of(ev).builtin_method(ev, self.plain(ev, at), name, args) or NOTHING
            return self if COMMON[name] == "filter" else found
        result = self._built(ev, name, args)
        if block:
            is_batch = name in ("find_in_batches", "in_batches", "each_slice")
            handed = [self] if is_batch else [result] if isinstance(result, Model) else []
            made = block_of(block).call(ev, Args(at, list(handed)))
            return result if handed else made
        return result

    def _built(self, ev: Evaluator, name: str, args: Args) -> Value:
        table, at = self.table, args.at
        if name in _FILTERS:
            self._filter(ev, args, is_sure=name in ("where", "not", "find_by", "find_by!", "exists?"))
            return Model(table) if "find_" in name else NOTHING if name.endswith(("?", "_by")) else self
        if name in _MAKES or name in _WRITES:
            self.read_sql(ev, _sql_of(args) if name == "update_all" else NOTHING, at, "named")
            is_bulk = name.startswith(("insert", "upsert"))
            table.assign(ev, args.plain[0] if is_bulk and args.plain else hash_of(ev, args), at, "{}=")
            if is_bulk and isinstance(key := args.named.get("unique_by"), Items):
                needs.upserted(ev, table, key, at)
            return Model(table) if name in _MAKES else self
        if name in _USES:
            return self._picked(ev, name, args)
        if name in _JOINS:
            return self.having(self._joins(ev, table, [*args.plain, hash_of(ev, args)], at))
        if finder := re.fullmatch(r"find_by_(?!sql)(\w+)!?", name):
            for word in finder[1].split("_and_"):
                table.column(ev, word, at, "filter")
        if finder or name in _ONE:
            return self if name != "find" and args.plain and not finder else self.each(ev, at)
        if name in ("table_name", "quoted_table_name", "arel_table"):
            return Arel(table) if name == "arel_table" else text(table.name, at)
        if name in ("find_by_sql", "count_by_sql", "connection") or name.startswith(("sanitize_sql", "lease_conn")):
            found = of(ev).method(ev, Unknown(), name, args)
            return self if name == "find_by_sql" else found
        if listed := [column for column in table.enums if name in (f"{column}s", f"{column}es")]:
            return Labels(table, listed[0])
        return NOTHING if name in _FACTS or name.endswith(("?", "=")) else self

    def _filter(self, ev: Evaluator, args: Args, *, is_sure: bool) -> None:
        self.read_sql(ev, _sql_of(args), args.at, "filter")
        for one in options(args.get(0) or hash_of(ev, args)):
            if isinstance(one, Shape):
                self._conditions(ev, one, is_sure and not self.guessed and not ev.choosing)

    def _conditions(self, ev: Evaluator, pairs: Shape, is_sure: bool) -> None:
        table = self.table
        for name, slot in pairs.state(ev).slots.items():
            if type(inner := slot.value) is Shape:
                target = rows_of(ev, table, name)
                store = target.table.store if isinstance(target, Model | Relation) else None
                if store := store or self.store_for(ev, name, slot.at):
                    Relation(getattr(target, "table", Table(store, None)))._conditions(ev, inner, False)
                    continue
            if name not in table.links:
                # What is compared with a literal is no association, though a library may have added some.
                is_literal = all(isinstance(one, Text | Const) for one in flat([inner])) and any(flat([inner]))
                doubt: Doubt = "unmapped" if is_sure and is_literal and slot.sure and not ev.outermost else "perhaps"
                table.compare(ev, self.read(ev, text(name, slot.at), slot.at, "filter", doubt), inner)

    def _picked(self, ev: Evaluator, name: str, args: Args) -> Value:
        names = args.plain[:1] if name in ("in_order_of", "increment_counter", "decrement_counter") else args.plain
        keys = [text(key, args.place(key)) for key, one in args.named.items() if isinstance(one, Text)]
        use = _USES[name].replace("value", "named")
        found = [self.read(ev, one, args.at, use) for one in flat([*names, *keys])]  # type: ignore[arg-type]
        if name in ("pluck", "pick"):
            row = found[0] if len(found) == 1 else Items(found)
            return row if name == "pick" else Items([row], False)
        return self if _USES[name] != "value" or name.endswith("select") else derived(found)

    def _joins(self, ev: Evaluator, table: Table, values: "list[Value]", at: Place) -> dict[str, Store]:
        found: dict[str, Store] = {}
        for one in flat(values):
            slots = one.state(ev).slots if isinstance(one, Shape) else {}
            if isinstance(one, Text) and not one.spelt().isidentifier():
                found |= self.read_sql(ev, one, at, "join")[1]
            for name in [one.spelt()] if isinstance(one, Text) else slots:
                if isinstance(rows := rows_of(ev, table, name), Model | Relation):
                    found[name] = found[rows.table.name] = rows.table.store
                    found |= self._joins(ev, rows.table, [slots[name].value] if slots else [], at)
        return found


@calls("Arel", "sql")
def _arel(ev: Evaluator, callee: object, args: Args) -> Value:
    return args.first


@methods("policy_scope authorized_scope apply_scopes pagy")
def _narrowed(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    rows = of(ev).stands_for(ev, args.first)
    return None if not isinstance(rows, Relation) else Items([NOTHING, rows]) if name == "pagy" else rows


@methods(
    "sanitize_sql sanitize_sql_array sanitize_sql_for_conditions sanitize_sql_for_assignment "
    "quote_column_name quote_table_name"
)
def _sanitized(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
    return _sql_of(args)


@methods(
    "execute exec_query exec_insert exec_update exec_delete exec exec_params query select_all select_one select_rows "
    "select_value select_values find_by_sql count_by_sql insert update delete"
)
def _run(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    sql = _sql_of(args)
    if not sql_strings.looks_like_sql(sql) and not (
        args.plain and (receiver.label == "connection" or name[-3:] == "sql")
    ):
        return None
    row = sql_strings.run(ev, sql, None, args.at)
    return row if name == "select_one" else derived([row]) if name == "select_value" else Items([row], False)
