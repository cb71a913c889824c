"""The table of an Active Record model, and what its class says of it: associations, aliases, enums."""

import re
from collections.abc import Iterator
from functools import partial

from downwind.model.place import shared
from downwind.model.walk import walk
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import class_named, full_name, home, method_of, methods_of
from downwind.sources.code.dynamic.tables import Table, store_named, table_of, tables_called
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Link
from downwind.sources.code.evaluation.shapes import Shape, Slot
from downwind.sources.code.evaluation.values import (
    NOTHING,
    TRUE,
    Args,
    Const,
    Items,
    Piece,
    Text,
    Value,
    flat,
    text_of,
)
from downwind.sources.code.libraries.hooks import into
from downwind.sources.code.ruby.hooks import HOOKS, library
from downwind.sources.code.ruby.lower_classes import LINKS
from downwind.sources.code.words import plural, snake

library("rails", "ActiveRecord::|ApplicationRecord")
_BASES = ("ActiveRecord.Base", "ApplicationRecord")
_NONE: tuple[list[str], list[tuple[str, str]]] = [], []
_STATED = (*LINKS, "enum", "alias_attribute", "ignored_columns=")


def _calls(body: form.Block, names: tuple[str, ...]) -> Iterator[form.Call]:
    for node in body:
        if type(node) is form.Call and type(node.callee) is form.Attr:
            if node.callee.name in names:
                yield node
            elif node.callee.name == "with_options" and node.args:
                yield from _calls(getattr(node.args[-1].value, "body", ()), names)
        elif type(node) is form.If:
            yield from _calls(node.then + node.otherwise, names)
        elif type(node) is form.Leave and node.value:
            yield from _calls((node.value,), names)


def stated(ev: Evaluator, cls: Class, *names: str) -> Iterator[tuple[str, Args]]:
    """The calls of these macros in a class's own body."""
    scope = Scope(cls.scope.path, cls.scope, {"this": NOTHING})
    return ((form.last_name(node), ev.arguments(node, scope)) for node in _calls(cls.node.body, names))


def _tableized(ev: Evaluator, path: str, name: str) -> str:
    """By the application's own inflections, and then by those of Rails."""
    acronyms, plurals = ev.program.once(ev.program.memory, ("inflect", home(path)), partial(_inflections, path), _NONE)
    for acronym in acronyms:
        name = re.sub(f"{acronym}(?![a-z])", acronym.capitalize(), name)
    word = snake(name)
    for ending, new in plurals:
        if re.search(ending, word):
            return re.sub(ending, new, word)
    return plural(word)


def _inflections(path: str, ev: Evaluator) -> tuple[list[str], list[tuple[str, str]]]:
    acronyms, found = [], []
    for module in ev.program.modules("mentions", home(path), "inflections"):
        for call in (one for one in walk(module.body.body) if isinstance(one, form.Call)):
            words = [one.text for arg in call.args for one in walk(arg) if isinstance(one, form.Text)]
            if all(map(str.isidentifier, words)) and form.last_name(call) == "uncountable":
                found += [(f"^{word}$", word) for word in words]
            elif all(map(str.isidentifier, words)) and form.last_name(call) == "irregular" and len(words) == 2:
                found.append((f"{words[0]}$", words[1]))
            elif all(map(str.isidentifier, words)) and form.last_name(call) == "acronym":
                acronyms += words
    return acronyms, found


def _is_abstract(ev: Evaluator, cls: Class) -> bool:
    marks = stated(ev, cls, "abstract_class=", "primary_abstract_class")
    return cls.label == "ApplicationRecord" or any(args.get(0) in (None, TRUE) for _, args in marks)


def _setting(ev: Evaluator, cls: Class | None, name: str) -> Value | None:
    """What a class assigns to a setting, or gives from a method of its name."""
    if cls is None:
        return None
    method = method_of(ev, cls, name, "class")
    assigned = [args.first for _, args in stated(ev, cls, f"{name}=")]
    return assigned[-1] if assigned else method.on(None, cls).call(ev, Args(ev.here)) if method else None


def _table_name(ev: Evaluator, cls: Class) -> str:
    classes = [one for one in cls.classes(ev) if not one.node.kind]
    concrete = [one for one in classes if not _is_abstract(ev, one)]
    for one in cls.classes(ev):
        if (name := _setting(ev, one, "table_name")) is not None:
            parts = name.parts if isinstance(name, Text) else (name,)
            known = all(isinstance(part, Piece) or part.label.startswith("table_name_") for part in parts)
            return name.spelt("") if isinstance(name, Text) and known else ""
    root, path = concrete[-1], cls.scope.path  # single table inheritance
    steps = full_name(root).split("::")
    outers = [class_named(ev, path, "::".join(steps[:end])) for end in range(len(steps) - 1, 0, -1)]
    prefixes = (text_of(_setting(ev, one, "table_name_prefix")) for one in (*outers, *classes))
    engines = (class_named(ev, path, f"{steps[0]}::Engine"),) if steps[1:] else ()
    isolated = (f"{snake(steps[0])}_" for one in engines if one and any(stated(ev, one, "isolate_namespace")))
    prefix = next((one for one in (*prefixes, *isolated) if one is not None), "")
    nested = f"{snake(outers[0].label)}_" if outers and outers[0] and _is_model(ev, outers[0]) else ""
    return prefix + nested + _tableized(ev, path, steps[-1])


def _is_model(ev: Evaluator, cls: Class) -> bool:
    return any(base.name in _BASES for base in cls.outside(ev)) and not cls.node.kind and not _is_abstract(ev, cls)


@into(HOOKS.on_class)
def _unnamed(ev: Evaluator, cls: Class) -> None:
    if _is_model(ev, cls) and not table_of(ev, cls):
        ev.blind(ev.at(cls.scope, cls.node.line), f"the table of `{cls.label}` is only known at run time")


@into(HOOKS.on_entity)
def _model(ev: Evaluator, cls: Class) -> Table | None:
    name = _table_name(ev, cls) if _is_model(ev, cls) else ""
    if not name:
        return None
    table = Table(store_named(ev, name, cls.scope.path), cls)
    for method in methods_of(ev, cls):
        (table.statics if method.node.receives == "class" else table.members).add(method.label)
    for owner in reversed(cls.classes(ev)):
        for macro, args in stated(ev, owner, *_STATED):
            if macro == "enum":
                _take_enums(ev, table, args)
            elif macro == "ignored_columns=":
                table.ignored.update(_words([args.first]))
            elif macro == "alias_attribute" and len(words := _words(args.plain)) == 2:
                table.columns[words[0]] = table.store, words[1]
            elif word := args.text(0):
                table.links[word] = Link(partial(_target, table, word, args), "many" in macro)
    return table


def _words(values: list[Value]) -> list[str]:
    """`self.ignored_columns += [...]` is a sum whose first part we do not see."""
    found = (one for value in flat(values) for one in flat([value, *value.behind]))
    return list(filter(None, map(text_of, found)))


def _target(table: Table, name: str, args: Args, ev: Evaluator) -> Table | None:
    assert table.cls
    path, own = table.cls.scope.path, full_name(table.cls).split("::")
    if spelt := args.text(None, "class_name", "source_type"):
        names = ("::".join((*own[:end], spelt.lstrip(":"))) for end in range(len(own), -1, -1))
        return next(filter(None, (table_of(ev, class_named(ev, path, one)) for one in names)), None)
    if args.flag("polymorphic"):
        return None
    name = args.text(None, "source") or name
    through = table.links.get(args.text(None, "through") or "")
    key = "through", table.cls, name
    middle = through and ev.program.once(table.cls.memory, key, through.target, None)
    for word, link in middle.links.items() if middle and middle is not table else ():
        if name in (word, plural(word)):
            return ev.program.once(table.cls.memory, (*key, word), link.target, None)  # type: ignore[return-value]
    found = tables_called(ev, path, name) or tables_called(ev, path, plural(name))
    spelt_as = "/".join(own)

    def nearness(other: Table) -> tuple[int, int]:
        steps = full_name(other.cls).split("::")[:-1] if other.cls else []
        return shared("/".join(steps), spelt_as) == len(steps) or not steps, len(steps)

    return max(found, key=nearness, default=None)


def enums_in(args: Args) -> dict[str, Value]:
    """`enum :state, {...}`, `enum :state, a: 0`, and the older `enum state: {...}`."""
    if name := args.text(0):
        return {name: args.get(1) or NOTHING}
    return {name: value for name, value in args.named.items() if name[0] != "_"}


def _take_enums(ev: Evaluator, table: Table, args: Args) -> None:
    for column, listed in enums_in(args).items():
        if isinstance(listed, Items):
            words = ((at, one) for at, one in enumerate(listed.items) if isinstance(one, Text))
            slots = {one.spelt(): Slot(Const(at), one.place(args.at)) for at, one in words} if listed.exact else {}
        elif isinstance(listed, Shape):
            slots = {} if listed.state(ev).rest else listed.state(ev).slots
        else:
            pairs = ((name, one) for name, one in args.named.items() if name not in ("prefix", "suffix", "default"))
            slots = {name: Slot(one, args.place(name)) for name, one in pairs if text_of(one) or type(one) is Const}
            slots = {name: slot for name, slot in slots.items() if _is_stored(slot.value) and not args.plain[1:]}
        prefix, suffix = (args.get(None, word, f"_{word}") for word in ("prefix", "suffix"))
        for label in slots:
            steps = (
                column if prefix is TRUE else text_of(prefix),
                label,
                column if suffix is TRUE else text_of(suffix),
            )
            method = "_".join(filter(None, steps))
            table.labels |= dict.fromkeys((label, method), column)
            table.members |= {f"{method}?", f"{method}!"}
            table.statics |= {method, f"not_{method}"}
        if slots:
            table.enums[column] = slots


def _is_stored(value: Value) -> bool:
    return not isinstance(getattr(value, "value", None), bool)
