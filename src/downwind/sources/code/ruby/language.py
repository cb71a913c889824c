"""Ruby, as the evaluator needs it: constants, blocks, keywords, and the methods of its own values."""

from typing import ClassVar

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.dynamic.classes import class_named, full_name, method_of
from downwind.sources.code.dynamic.language import Dynamic, Object
from downwind.sources.code.evaluation import needs
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import given
from downwind.sources.code.evaluation.shapes import Shape
from downwind.sources.code.evaluation.values import NOTHING, Args, Outside, Text, Unknown, Value
from downwind.sources.code.libraries.strings import interpolated
from downwind.sources.code.ruby import core
from downwind.sources.code.ruby.frameworks import macros, views
from downwind.sources.code.ruby.frameworks.records import Relation, without_block
from downwind.sources.code.ruby.hooks import HOOKS
from downwind.sources.code.ruby.lower_code import BLOCK

#: An application may open these to patch them, and they are the libraries' still.
_LIBRARIES = frozenset("ActiveRecord ActiveSupport ActiveModel Arel JSON Karafka Kafka Racecar".split())


class Ruby(Dynamic):
    constructor, applier, receives = "initialize", "call", "instance"
    hooks, query = HOOKS, Relation
    common: ClassVar = core.COMMON

    def builtin(self, ev: Evaluator, name: str) -> Value:
        return views.Page(ev.scope.path) if name == "this" else Unknown(label=name)

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        """A constant. `stars` are the classes and modules that the file opens, the innermost first."""
        if not name[:1].isupper():
            return None
        found = self.imported(ev, path, "", name)
        opened = filter(None, (class_named(ev, path, star) for star in stars if isinstance(found, Outside)))
        return next(filter(None, (cls.member(ev, name) for cls in opened if name.isupper())), found)

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value:
        """A constant that is not inherited, as the name of a base cannot be."""
        if name in _LIBRARIES:
            return Outside(name)
        steps = [star.split("::") for star in ev.program.module(path).body.stars if star]
        for outer in dict.fromkeys("::".join(one[:end]) for one in steps for end in range(len(one), 0, -1)):
            cls = class_named(ev, path, outer)
            if found := (cls and cls.body.own(ev, name)) or (
                module != f"{outer}::{name}" and class_named(ev, path, f"{outer}::{name}")
            ):
                return found
        return class_named(ev, path, name) or Outside(name)

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        """A module may have no file of its own."""
        is_constant = value.label[:1].isupper() and "(" not in value.name and value.library not in _LIBRARIES
        return (is_constant and class_named(ev, at.path, value.name.replace(".", "::"))) or value

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None:
        """A method is left to `own_method`, which tells a class's own from those of its instances."""
        if not name[:1].isupper():
            return Unknown(label=name.lstrip("@"))
        inner = class_named(ev, cls.scope.path, f"{full_name(cls)}::{name}")
        own = inner or (cls.member(ev, name) if name.isupper() else cls.body.own(ev, name))
        return own or Outside(full_name(cls).replace("::", ".")).child(name)

    def invoke(self, ev: Evaluator, method: Function, subject: Value, args: Args) -> Value:
        """Keywords that it has no parameters for arrive as a hash."""
        names = {one.name for one in method.node.params}
        stray = [name for name in args.named if name not in names and name != BLOCK] or args.rest
        if stray and not any(one.kind == form.SPREAD_NAMED for one in method.node.params):
            options = Shape(ev, args.at, given(without_block(args)))
            block = {name: value for name, value in args.named.items() if name == BLOCK}
            is_poured = not any(name not in names for name in args.named) and len(args.plain) + 2 < len(names)
            args = args if is_poured else Args(args.at, [*args.plain, options], block)
        return super().invoke(ev, method, subject, args)

    def own_method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
        if isinstance(receiver, Class):
            return self._class_method(ev, receiver, name, args)
        if isinstance(receiver, Object) and (found := views.subject_of(ev, receiver, name, args)):
            return found
        return views.form_method(ev, receiver, name, args) or core.method(ev, receiver, name, args)

    def _class_method(self, ev: Evaluator, cls: Class, name: str, args: Args) -> Value | None:
        if found := macros.class_method(ev, cls, name, args):
            return found
        if method := method_of(ev, cls, name, "class"):
            return self.invoke(ev, method, cls, args)
        if name in ("new", "instance"):
            return self.construct(ev, cls, args)
        # What `extend`, `module_function` and a job's or mailer's own class methods lead to.
        method = method_of(ev, cls, "perform" if name.startswith("perform_") else name)
        return method and self.invoke(ev, method, self.instance(ev, cls, NOTHING), args)

    def declared(self, ev: Evaluator, cls: Class) -> None:
        super().declared(ev, cls)
        macros.run_body(ev, cls)

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None:
        needs.operated(ev, op, args)
        if op == "%" and isinstance(args[0], Text):
            return interpolated(ev, args[0], args[1], ev.here)
        is_union = op in ("+", "-", "bits") and isinstance(args[0], Relation)
        return args[0] if is_union else super().operate(ev, op, args)
