"""PHP, as the evaluator needs it: names of classes, declared types, and arrays that are lists or maps."""

from typing import ClassVar

from downwind.model import types
from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import class_named, method_of
from downwind.sources.code.dynamic.language import Dynamic, Object
from downwind.sources.code.dynamic.tables import table_of, tables_of
from downwind.sources.code.evaluation.classes import PLAIN, Class, Function, Instance
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Outside, Unknown, Value, either, retyped
from downwind.sources.code.php import core
from downwind.sources.code.php.frameworks import models, views
from downwind.sources.code.php.frameworks.queries import Builder, Model
from downwind.sources.code.php.hooks import HOOKS
from downwind.sources.code.php.lower_classes import QUERY
from downwind.sources.code.php.lower_code import GLOBAL, NARROWED
from downwind.sources.code.php.members import declaration, initial
from downwind.sources.code.typed.collections import entries

_PRIMITIVES = {"int": types.BIGINT, "float": types.DOUBLE, "string": types.TEXT, "bool": types.BOOLEAN}


class PHP(Dynamic):
    constructor, applier = "__construct", "__invoke"
    hooks, query = HOOKS, Builder
    common: ClassVar = core.COMMON

    def is_key(self, name: str) -> bool:
        return True

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return core.FUNCTIONS if name == GLOBAL.name else views.variable(ev, ev.scope.path, name)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        own = ev.program.module(path).scope.own(ev, name) if name.startswith("Anonymous") else None
        return own or class_named(ev, path, module) or Outside(module)

    def typed(self, ev: Evaluator, annotation: form.Expr, scope: object, value: Value) -> Value:
        if ev.declaring or value.live:
            return value
        if isinstance(annotation, form.Op) and annotation.op != QUERY:
            return retyped(value, _PRIMITIVES.get(annotation.op, types.JSON))
        is_query = isinstance(annotation, form.Op)
        cls = ev.value(annotation.args[0] if is_query else annotation, scope)  # type: ignore[arg-type, union-attr]
        if isinstance(cls, Outside):
            return value if cls.label == "Closure" or value.origins else cls.result(Args(ev.here, [value]))
        if not isinstance(cls, Class) or (cls.node.kind in ("enum", "interface") and not isinstance(value, Unknown)):
            return value
        if is_query:
            return either([Builder(table) for table in tables_of(ev, cls)] or [value])
        return self.instance(ev, cls, value)

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        return models.built_by(ev, cls) or super().instance(ev, cls, like)

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        if table := None if ev.declaring else table_of(ev, cls):
            table.assign(ev, args.first, args.at, "{}=")
            return Model(table)
        return super().construct(ev, cls, args)

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        """A method is left to `own_method`."""
        return initial(ev, cls, name, static=True) or Unknown(label=name)

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None:
        if (declared := declaration(ev, instance.cls, name)) is None:
            return views.resource_attr(ev, instance, name, at)
        owner, node = declared
        if node.type and not isinstance(node.type, form.Op):
            return self.typed(ev, node.type, owner.scope, Unknown(label=name))
        is_set = any(name in getattr(one, "sets", ()) for one in owner.node.body)
        return None if is_set or node.value == form.Const(None) else initial(ev, instance.cls, name)

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        return None if value.origins else self.guess(ev, name, ev.here)

    def guessed_row(self, ev: Evaluator, value: Value, attribute: str) -> Value | None:
        return self.recognized(ev, value, ev.here)

    def invoke(self, ev: Evaluator, method: Function, subject: Value, args: Args) -> Value:
        """A method that a repository declares for itself may take any array."""
        if isinstance(subject, Object) and method.owner is not subject.cls:
            models.kept_by(ev, subject.cls, method.label, args)
        return super().invoke(ev, method, subject, args)

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if isinstance(receiver, Object):
            models.kept_by(ev, receiver.cls, name, args)
        if isinstance(receiver, Class):
            if method := method_of(ev, receiver, name):
                subject = receiver if method.node.receives == "class" else self.instance(ev, receiver, NOTHING)
                return self.invoke(ev, method, subject, args)
            return models.static_call(ev, receiver, name, args)
        if name == PLAIN and isinstance(receiver, Object):
            method = method_of(ev, receiver.cls, "jsonSerialize") or method_of(ev, receiver.cls, "toArray")
            return method and self.invoke(ev, method, receiver, args)
        return None

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        first = args[0] if args else NOTHING
        if op in ("values", "entries"):
            first = self.recognized(ev, first, ev.here) or first
            return entries(ev, first) if op == "entries" else core.values_of(ev, first)
        if op == "push":
            return Items(
                [*core.values_of(ev, first).items, args[1]] if isinstance(first, Items | Shape) else args[1:], False
            )
        if op == NARROWED:
            tables = tables_of(ev, args[1]) if isinstance(args[1], Class) else []
            return either([Model(table) for table in tables] or [first])
        if op == "class":
            return first if isinstance(first, Class) else getattr(first, "cls", None) or NOTHING
        if op == "+" and type(first) is Shape:
            return first.operate(ev, "|", args[::-1])
        return super().operate(ev, op, args)
