"""LINQ, and the lists, dictionaries and tuples that it works on. A query is a list of any one of its rows."""

import re
from collections.abc import Callable

from downwind.model.assets import Use
from downwind.sources.code.csharp.hooks import types_named
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Items,
    Outside,
    Text,
    Unknown,
    Value,
    derived,
    flat,
    text_of,
)
from downwind.sources.code.typed.collections import is_callable
from downwind.sources.code.typed.generics import type_arguments
from downwind.sources.code.typed.groups import Dictionary, Named, many
from downwind.sources.code.typed.hints import Hint, example, language
from downwind.sources.code.typed.records import Record
from downwind.sources.code.typed.tables import touch

_ONE = frozenset("First Single Last ElementAt Find MinBy MaxBy Dequeue Pop Peek".split())
_SAME = frozenset(
    "Where OrderBy OrderByDescending ThenBy ThenByDescending Order Distinct DistinctBy Skip Take SkipWhile TakeWhile "
    "Reverse ToList ToArray ToHashSet ToImmutableList ToImmutableArray AsQueryable AsEnumerable AsAsyncEnumerable "
    "AsReadOnly AsNoTracking AsNoTrackingWithIdentityResolution AsTracking AsSplitQuery AsSingleQuery AsParallel "
    "IgnoreQueryFilters IgnoreAutoIncludes TagWith DefaultIfEmpty Concat Union UnionBy Except ExceptBy Intersect "
    "Append Prepend FindAll GetRange Chunk WithCancellation TakeLast SkipLast".split()
)
_VISITS = frozenset(
    "Any All Count LongCount Sum Min Max Average ForEach RemoveAll Exists FindIndex Sort ToLookup ExecuteDelete".split()
)
_GIVES_MANY = re.compile(r"Set$|GetServices|(?:Get)?(?:List|All|Queryable)|(?:Sql)?Query|GetUsers")
_GIVES_ONE = re.compile(
    r"Get(?:Required)?(?:Keyed)?Service|GetUser(?:Async)?$|Find|First|Single|Get(?:ById)?(?:Async)?$|Map|Create(?:DbContext|Instance)|ReadFromJson|GetFromJson|Resolve"
)
_USES: dict[str, Use] = {"Where": "filter", "OrderBy": "sort", "ThenBy": "sort", "GroupBy": "group", "Join": "join"}


def group(one: Value, key: Value) -> Value:
    return Named([one], {"Key": key}, exact=False)


def tuple_of(pairs: list[Value]) -> Value:
    """Each value follows its name."""
    return Named(pairs[1::2], {text_of(key) or "": one for key, one in zip(pairs[::2], pairs[1::2], strict=True)})


@types_named("Dictionary IDictionary IReadOnlyDictionary ConcurrentDictionary ValueTuple KeyValuePair IGrouping")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    if like.origins or not any(one.cls for one in hint.args):
        return None
    given = [example(ev, one, Unknown((), like.given)) for one in hint.args]
    if hint.name in ("ValueTuple", "IGrouping"):
        return tuple_of(given) if hint.name == "ValueTuple" else group(given[-1], given[0])
    whole = Dictionary(given[0], given[-1])
    return whole.items[0] if hint.name == "KeyValuePair" else whole


class _Included(Items):
    """It knows where its latest `Include` led."""

    reached: Value = NOTHING


class _Setters(Value):
    """What `ExecuteUpdate` is handed."""

    def __init__(self, row: Value) -> None:
        self.row = row

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        for act in filter(is_callable, args.plain):
            act.call(ev, Args(args.at, [self.row]))
        return self


def method(ev: Evaluator, source: Value, name: str, args: Args) -> Value | None:
    name, at = name.removesuffix("Async").removesuffix("OrDefault"), args.at
    acts, one = [act for act in args.plain if is_callable(act)], source.each(ev, at)

    def run(act: Value, *given: Value) -> Value:
        start, outer, ev.in_unknown_loop = len(ev.effects.reads), ev.in_unknown_loop, True
        try:
            return act.call(ev, Args(at, list(given)))
        finally:
            ev.in_unknown_loop = outer
            if use := _USES.get(name.removesuffix("Descending")):
                ev.used_as(use, start)

    if name in _SAME or name in _ONE or name in _VISITS:
        results = [run(act, one, one if name == "Sort" else NOTHING) for act in acts]
        if name in _VISITS:
            return derived(results, name)
        if isinstance(one, Record) and (entity := language(ev).entity(ev, one.cls)) and name in _ONE:
            touch(ev, entity, at)
        # A query that is narrowed in each of many branches stays one value.
        is_same = not acts or (isinstance(source, Items) and not source.exact)
        return one if name in _ONE else many(source) if name == "Chunk" else source if is_same else many(one)
    if name in ("OfType", "Cast", "ProjectTo") and (kinds := type_arguments(ev, args)):
        return many(example(ev, kinds[0], Unknown()))
    if name in ("Include", "ThenInclude"):
        start = source.reached if isinstance(source, _Included) and name == "ThenInclude" else one
        included = source if isinstance(source, _Included) else _Included([one], False)
        included.reached = run(acts[0], start).each(ev, at) if acts else NOTHING
        for path in (word for word in flat(args.plain) if isinstance(word, Text) and word.text):
            for step in path.spelt().split("."):
                start = start.attr(ev, step, at).each(ev, at)
        return included
    return _projected(ev, name, one, acts, args, run) if acts else None


def _projected(
    ev: Evaluator, name: str, one: Value, acts: list[Value], args: Args, run: Callable[..., Value]
) -> Value | None:
    if name == "Select":
        return many(run(acts[0], one, NOTHING))
    if name == "SelectMany":
        inner = run(acts[0], one).each(ev, args.at)
        return many(run(acts[1], one, inner) if acts[1:] else inner)
    if name in ("GroupBy", "ToDictionary"):
        key = run(acts[0], one)
        if acts[1:] and len(getattr(getattr(acts[1], "node", None), "params", ())) == 2:
            return many(run(acts[1], key, many(one)))
        value = run(acts[1], one) if acts[1:] else one
        return many(group(value, key)) if name == "GroupBy" else Dictionary(key, value)
    if name in ("Join", "GroupJoin", "LeftJoin", "RightJoin") and len(acts) == 3:
        other = args.first.each(ev, args.at)
        run(acts[0], one), run(acts[1], other)
        return many(acts[2].call(ev, Args(args.at, [one, many(other) if name == "GroupJoin" else other])))
    return run(acts[0], _Setters(one)) if name == "ExecuteUpdate" else None


def knows(name: str) -> bool:
    name = name.removesuffix("Async").removesuffix("OrDefault")
    return name in _SAME or name in _ONE or name in _VISITS or name in ("Select", "SelectMany", "GroupBy", "Include")


def of_library(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """What a library's generic method gives, as `GetService<T>` and `Set<T>` do, or a method of `UserManager<T>`."""
    if ev.declaring or not isinstance(receiver, Outside | Unknown | Record) or any(one.live for one in args.plain):
        return None
    stated = [one.cls for one in type_arguments(ev, args)]
    is_client = isinstance(receiver, Outside) and receiver.base is not None and receiver.base.base is None
    made = receiver.args if isinstance(receiver, Outside) and is_client else None
    own = [one for one in made.plain if isinstance(one, Class)] if made else []
    cls = stated[-1] if stated else own[0] if own else None
    if cls is None:
        return None
    one = language(ev).instance(ev, cls, Unknown())
    for act in (act for act in args.plain if is_callable(act) and not stated and len(own) == 1):
        act.call(ev, Args(args.at, [one]))
    if stated and type_arguments(ev, args)[-1].how == "list":
        return many(one)
    return many(one) if _GIVES_MANY.match(name) else one if _GIVES_ONE.match(name) else None
