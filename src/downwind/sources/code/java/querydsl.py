"""The class that Querydsl generates for an entity. `QOrder.order` has the properties of an `Order`."""

import re

from downwind.model.place import Place
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.values import NOTHING, Args, Value
from downwind.sources.code.java.imports import has_import
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.hints import Kind

_USED = re.compile(r"^com\.querydsl\.|\.Q[A-Z]\w+$")


class QueryType(Kind):
    def __init__(self, entity: Class) -> None:
        self.of = entity

    def example(self, ev: Evaluator, like: Value) -> Value:
        return ev.language.instance(ev, self.of, NOTHING)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        return self if name == "Companion" else self.example(ev, NOTHING)

    def call(self, ev: Evaluator, args: Args) -> Value:
        return self.example(ev, NOTHING)


def is_generated(ev: Evaluator, name: str) -> bool:
    return name[:1] == "Q" and name[1:2].isupper() and imports(ev, "querydsl")


def is_used_in(ev: Evaluator, scope: Scope) -> bool:
    return imports(ev, "querydsl") and has_import(ev, scope, _USED)
