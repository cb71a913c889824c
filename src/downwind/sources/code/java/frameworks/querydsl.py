"""Querydsl's queries of JPA entities. Their paths are the generated classes in `java/querydsl.py`."""

from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Args, Value
from downwind.sources.code.java.hooks import library, methods
from downwind.sources.code.java.jooq import Query
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.records import Record

library("querydsl", r"com\.querydsl(?!\.sql)")


@methods("selectFrom select selectDistinct")
def _select(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    is_whole = len(args.plain) == 1 and isinstance(args.first, Record) and imports(ev, "querydsl")
    return Query(args.first) if is_whole else None
