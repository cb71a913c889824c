"""Words by which a file tells the others which names it gives to objects.

Any file may add an attribute to a row or an annotation to a query, so only these words can show that a name which a
model lacks is surely a mistake. They also tell which file has a model, or the other end of a relation.
"""

from collections.abc import Iterator

from downwind.sources.code import form
from downwind.sources.code.words import bare

#: Each goes before a name: of a class that may be a model, and of what such a class declares; of what another class
#: declares; of an attribute that is assigned; of a query's annotation; and of a way back along a relation.
MODEL, MAPPED, DECLARED, SET, ANNOTATED, BACK = "M:", "m:", "d:", "s:", "a:", "b:"
#: A way back whose name is made from its class's.
TEMPLATED = BACK + "%"
USER_LOADER = "<loader>"

_COLUMNS = ("Field", "ForeignKey", "Column", "mapped_column")
_BY_KEYWORD = {"to_attr": SET, **dict.fromkeys(("related_name", "related_query_name", "backref"), BACK)}
#: The calls that give a name by position.
NAMING = {"setattr": (1, SET), "hasattr": (1, ANNOTATED), "add_to_class": (0, BACK), "backref": (0, BACK)}
#: The methods of a task that run it, and the calls that run a function which they are handed.
TASK_METHODS = frozenset({"delay", "apply_async", "send", "defer", "kiq"})
RUNNERS = frozenset("submit run_in_executor to_thread add_task enqueue spawn call_soon start_soon".split())
_HANDED = RUNNERS | {"partial", "Thread", "Process", "map", "sync_to_async", "async_to_sync"}
INDIRECT = TASK_METHODS | _HANDED


def called_by(name: str, callee: form.Expr, args: tuple[form.Arg, ...]) -> Iterator[str]:
    """The functions that a call leads to, though it does not call them itself."""
    if name in TASK_METHODS and isinstance(callee, form.Attr):
        yield from filter(None, [form.last_name(callee.of)])
    elif name in _HANDED:
        yield from (arg.value.name for arg in args[:2] if isinstance(arg.value, form.Name | form.Attr))


def of_class(node: form.Class) -> Iterator[str]:
    assigns = [one for one in node.body if isinstance(one, form.Assign)]
    makers = (form.last_name(one.value) for one in assigns if isinstance(one.value, form.Call))
    is_model = any(name.endswith(_COLUMNS) and name != "Field" for name in makers)
    is_model |= any(base.name == "table" for base in node.bases)
    if node.bases and (is_model or not any(isinstance(one, form.Function) for one in node.body)):
        yield from (MODEL + bare(node.name), MODEL + bare(node.name).removesuffix("s"))
    kind = MAPPED if is_model else DECLARED
    for one in node.body:
        if isinstance(one, form.Function):
            yield from [kind + one.name] if one.decorators or is_model else ()
            yield from (kind + name for name in one.sets)
        elif isinstance(one, form.Assign):
            yield kind + form.last_name(one.target)
            if one.target == form.Name("default_related_name") and one.value:
                yield from _spelt(BACK, one.value)


def of_call(name: str, args: tuple[form.Arg, ...]) -> Iterator[str]:
    position, kind = NAMING.get(name, (-1, ""))
    for at, arg in enumerate(args):
        if at == position or arg.name in _BY_KEYWORD:
            yield from _spelt(_BY_KEYWORD.get(arg.name, kind), arg.value)
        elif arg.name and name in ("annotate", "alias", "values", "extra"):
            keys = (entry.key for entry in arg.value.entries) if isinstance(arg.value, form.Object) else ()
            yield ANNOTATED + arg.name
            yield from (word for key in keys if key for word in _spelt(ANNOTATED, key))


def _spelt(kind: str, value: form.Expr) -> Iterator[str]:
    if isinstance(value, form.Text) and value.text.isidentifier():
        yield kind + value.text
    elif kind == BACK and not isinstance(value, form.Call) and "+" not in getattr(value, "text", ""):
        yield TEMPLATED
