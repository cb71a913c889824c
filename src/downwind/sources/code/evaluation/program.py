"""The modules of a repository, whose top-level names are worked out only when something asks for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from msgspec.structs import replace

from downwind.model.assets import Effect
from downwind.model.memo import Question
from downwind.model.place import Place
from downwind.sources.code import caps, form
from downwind.sources.code.evaluation.values import NOTHING, Args, Container, Outside, Unknown, Value, either

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.classes import Class, Function, Instance
    from downwind.sources.code.evaluation.evaluator import Evaluator

T = TypeVar("T")
#: A result of shared work, with the questions that it asked and the caps that it passed.
Known = tuple[Any, frozenset[Question], frozenset[str]]
Memory = dict[object, Known]


class World(Protocol):
    """The repository. All that is learnt from it is learnt by questions, which the cache asks again.

    The questions are `form PATH`, `system PATH`, `text PATH` and `all WORD`, and those that begin with the asker's
    folder: `import FOLDER NAME`, `named FOLDER ENDING`, `file FOLDER ENDING`, `template FOLDER NAME`,
    `defines FOLDER WORD`, `beside FOLDER WORD`, `mentions FOLDER WORD`, `variable FOLDER NAME`, `property FOLDER KEY`,
    `schema FOLDER NAME` and `outbox FOLDER`.
    An empty answer means that there is no such thing.
    """

    def answer(self, question: Question) -> str: ...

    def form(self, key: str) -> form.Module: ...

    def text(self, path: str) -> str: ...


class Language(Protocol):
    """What a language and its frameworks add to the evaluator."""

    #: The methods that make an instance and that call one, and the attributes that stand for all the others.
    constructor: str
    applier: str
    whole: tuple[str, ...]
    #: What reading a key that is not there does.
    absent: Effect
    #: Whether methods of one name may differ in their parameters.
    overloads: bool
    #: Whether a module that takes another's names wholesale has them for those who import it.
    passes_stars: bool
    #: Whether every function says what it returns.
    declares_results: bool

    def stands_for(self, ev: Evaluator, value: Value) -> Value:
        """What answers for a value that is asked for a name, as a model's class may leave that to a query."""

    def is_key(self, name: str) -> bool:
        """Whether an attribute of a parsed message may be one of its keys."""

    def concerns_callers(self, value: Value) -> bool:
        """Whether the callers of a function that returns this must be followed to see what they read of it."""

    def is_idle(self, ev: Evaluator, function: Function, args: Args) -> bool:
        """Whether its signature shows that following a call could tell nothing about names or shapes."""

    def may_matter(self, ev: Evaluator, function: Function) -> bool:
        """Whether a function that calls no trigger or wrapper, may touch data all the same."""

    def injected(self, ev: Evaluator, param: form.Param, scope: Scope) -> Value | None:
        """What a framework passes for a parameter, going by its decorators."""

    def implementations(self, ev: Evaluator, function: Function) -> list[Function]:
        """The methods that an abstract one may turn out to be."""

    def result(self, ev: Evaluator, function: Function, args: Args) -> Value | None:
        """What a function that declares no type is known to return, without following the call."""

    def builtin(self, ev: Evaluator, name: str) -> Value: ...

    def imported(self, ev: Evaluator, path: str, module: str, name: str) -> Value: ...

    def outside(self, ev: Evaluator, value: Outside, at: Place) -> Value:
        """A library's name is mentioned."""

    def unknown_attr(self, ev: Evaluator, value: Value, name: str) -> Value | None:
        """An attribute of something unknown, whose names may tell what it is."""

    def guessed_row(self, ev: Evaluator, value: Value, attribute: str) -> Value | None:
        """The row that a value with no type is, going by its name and that of an attribute."""

    def call(self, ev: Evaluator, callee: Outside, args: Args) -> Value: ...

    def method(self, ev: Evaluator, receiver: Value, name: str, args: Args) -> Value:
        """A method that no class of the repository defines."""

    def operate(self, ev: Evaluator, op: str, args: list[Value]) -> Value | None: ...

    def starred(self, ev: Evaluator, path: str, stars: tuple[str, ...], name: str) -> Value | None:
        """A name that no file defines, if a library that is imported whole may."""

    def typed(self, ev: Evaluator, annotation: form.Expr, scope: Scope, value: Value) -> Value:
        """An unknown value, with what its declared type tells."""

    def construct(self, ev: Evaluator, cls: Class, args: Args) -> Value | None:
        """An instance, if a framework makes those of this class."""

    def instance(self, ev: Evaluator, cls: Class, like: Value) -> Value:
        """Some instance of a class, standing for the unknown value `like`."""

    def class_attr(self, ev: Evaluator, cls: Class, name: str, at: Place) -> Value | None: ...

    def instance_attr(self, ev: Evaluator, instance: Instance, name: str, at: Place) -> Value | None: ...

    def declared(self, ev: Evaluator, cls: Class) -> None:
        """A class at the top of a file, which may declare a table."""

    def migration(self, ev: Evaluator, module: Module) -> bool:
        """Records the file if it is a migration, and says whether it is."""

    def entered(self, ev: Evaluator, function: Function) -> Args | None:
        """The arguments that a framework calls a function with."""

    def left(self, ev: Evaluator, function: Function, result: Value) -> None:
        """A framework may do something with what a function returns."""


@dataclass(frozen=True, slots=True)
class Emitter:
    call: str
    payload: str
    asset: str | None
    asset_from: str | None


@dataclass(frozen=True, slots=True)
class Settings:
    #: A place in the repository, for others to be made from.
    root: Place
    #: The names whose calls may send or read data, and the libraries that the repository imports.
    triggers: frozenset[str]
    libraries: frozenset[str]
    emitters: tuple[Emitter, ...] = ()
    #: The SQL dialect of each system.
    dialects: Mapping[str, str] = field(default_factory=dict)


class Program:
    def __init__(self, world: World, language: Language, settings: Settings, start: Callable[[Program], Evaluator]):
        self.world, self.language, self.settings, self.start = world, language, settings, start
        self.asked: set[Question] = set()
        #: The sets of questions that are in `asked` already.
        self._taken: set[frozenset[Question]] = set()
        self.memory: Memory = {}
        self._modules: dict[str, Module] = {}
        self._pending: dict[tuple[int, object], int] = {}
        self._passing: dict[tuple[int, object], tuple[Any, Memory]] = {}
        self._cycle = _NO_CYCLE

    def begin(self) -> None:
        """Start on another file."""
        self.asked, self._taken, self._passing = set(), set(), {}
        caps.passed()

    def ask(self, *question: str) -> str:
        if not "".join(question).isprintable():
            return ""
        self.asked.add(question)
        return self.world.answer(question)

    def module(self, path: str) -> Module:
        self.asked.add(("form", path))
        key = self.world.answer(("form", path))
        if path not in self._modules:
            self._modules[path] = Module(path, self.world.form(key) if key else form.Module(()))
        return self._modules[path]

    def modules(self, *question: str) -> list[Module]:
        """Those that answer a question, the nearest first."""
        return [self.module(path) for path in caps.CANDIDATES.cut(self.ask(*question).splitlines())]

    def once(self, memory: Memory, key: object, compute: Callable[[Evaluator], T], otherwise: T) -> T:
        """Work that is shared by all files. It starts afresh, so that it does not matter which of them asks first."""
        if known := memory.get(key):
            result: T = self.recalled(known)
            return result
        mark, level = (id(memory), key), len(self._pending)
        if self.is_pending(memory, key):
            return otherwise
        if mark in self._pending or mark in self._passing or not caps.SHARED_DEPTH.allows(level):
            self._cycle = min(self._cycle, self._pending.get(mark, -1))
            return self._passing[mark][0] if mark in self._passing else otherwise
        self._pending[mark] = level
        outer, cycle, self.asked, self._cycle = self.asked, self._cycle, set(), _NO_CYCLE
        before, taken, self._taken = caps.passed(), self._taken, set()
        try:
            ev = self.start(self)
            result = compute(ev)
            ev.settle()
            # What was worked out in a cycle depends on where the cycle was entered, so it holds for one file only.
            if self._cycle > level:
                memory[key] = result, frozenset(self.asked), caps.passed()
                caps.restore(memory[key][2])
            else:
                self._passing[mark] = result, memory
            return result
        finally:
            del self._pending[mark]
            caps.restore(before)
            outer |= self.asked
            self._taken = taken
            self.asked, self._cycle = outer, min(cycle, self._cycle if self._cycle < level else _NO_CYCLE)

    def recalled(self, known: Known) -> Any:
        """The result of shared work, which the work in hand now depends on."""
        result, asked, passed = known
        if asked not in self._taken:
            self._taken.add(asked)
            self.asked |= asked
        if passed:
            caps.restore(passed)
        return result

    def is_pending(self, memory: Memory, key: object) -> bool:
        """Whether this is the very work in hand."""
        return self._pending.get((id(memory), key)) == len(self._pending) - 1


_NO_CYCLE = 1 << 30


class Scope:
    """The variables of one call, or of a block that is being run."""

    def __init__(self, path: str, parent: Scope | None, names: dict[str, Value] | None = None) -> None:
        self.path, self.parent, self.names = path, parent, names if names is not None else {}

    def find(self, ev: Evaluator, name: str) -> Value | None:
        found = self.names.get(name)
        return found if found is not None or self.parent is None else self.parent.find(ev, name)


class Namespace(Scope):
    """The body of a module or class. A name's value comes from running only the statements that touch it."""

    def __init__(self, path: str, parent: Scope | None, body: form.Block, owner: Class | None = None) -> None:
        super().__init__(path, parent)
        self.body, self.owner = body, owner
        self.memory: Memory = {}
        self.statements = _by_name(body)

    def find(self, ev: Evaluator, name: str) -> Value | None:
        found = self.own(ev, name)
        return found if found is not None or self.parent is None else self.parent.find(ev, name)

    def own(self, ev: Evaluator, name: str) -> Value | None:
        if name not in self.statements:
            return None
        if known := self.memory.get(name):
            found: Value | None = ev.program.recalled(known)
            return found
        if ev.program.is_pending(self.memory, name):
            return None
        unknown: Value | None = NOTHING
        return ev.program.once(self.memory, name, partial(self.work_out, name=name), unknown)

    def work_out(self, ev: Evaluator, name: str) -> Value | None:
        return ev.run_for(name, self)


class TopLevel(Namespace):
    def __init__(self, path: str, module: form.Module) -> None:
        super().__init__(path, None, module.body)
        self.stars = module.stars

    def find(self, ev: Evaluator, name: str) -> Value | None:
        found = self.own(ev, name)
        if found is not None or not self.stars:
            return found
        key = ("starred", name)
        return ev.program.once(
            self.memory, key, lambda new: new.language.starred(new, self.path, self.stars, name), None
        )

    def own(self, ev: Evaluator, name: str, seen: tuple[str, ...] = ()) -> Value | None:
        found = super().own(ev, name)
        for star in (
            reversed(self.stars) if found is None and ev.language.passes_stars and self.path not in seen else ()
        ):
            source = ev.language.imported(ev, self.path, star, "")
            if isinstance(source, Module) and (found := source.scope.own(ev, name, (*seen, self.path))) is not None:
                break
        return found

    def work_out(self, ev: Evaluator, name: str) -> Value | None:
        """A variable that starts empty is what the functions that assign it make it."""
        value = ev.run_for(name, self)
        setters = [node for node in self.body if isinstance(node, form.Function) and name in node.shares]
        later = [
            found
            for node in caps.CALLERS.cut(setters)
            if (found := ev.run_function(node, self).names.get(name)) is not None
        ]
        return either([value or NOTHING, *later]) if later else value


class Module(Container):
    def __init__(self, path: str, body: form.Module) -> None:
        self.path, self.body = path, body
        self.scope = TopLevel(path, body)

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        ev.program.ask("form", self.path)
        found = self.scope.own(ev, name)
        return found if found is not None else ev.language.imported(ev, self.path, "", name)

    def index(self, ev: Evaluator, key: Value, at: Place, effect: Effect = "fails") -> Value:
        return Unknown()


def _by_name(body: form.Block) -> dict[str, list[form.Statement]]:
    """The statements that bind each name, or that change its value after that."""
    found: dict[str, list[form.Statement]] = {}
    for name, binds, statement in _touches(body):
        if binds or name in found:
            kept = found.setdefault(name, [])
            # Calls on an imported module are many, and change nothing that we follow.
            if binds or not (isinstance(kept[0], form.Assign) and isinstance(kept[0].value, form.Import)):
                kept.append(statement)
    return found


def _touches(body: form.Block) -> Iterator[tuple[str, bool, form.Statement]]:
    for node in body:
        if isinstance(node, form.Function | form.Class):
            yield node.name, True, node
        elif isinstance(node, form.Assign):
            for target in node.target.items if isinstance(node.target, form.Items) else (node.target,):
                yield _root(target), isinstance(target, form.Name), node
        elif isinstance(node, form.Call) and isinstance(node.callee, form.Attr):
            yield _root(node.callee), False, node
        elif isinstance(node, form.If | form.Try | form.Loop):
            blocks = (
                (node.then, node.otherwise) if isinstance(node, form.If)
                else (node.body, *node.handlers) if isinstance(node, form.Try) else (node.body,)
            )  # fmt: skip
            touched: dict[str, list[list[form.Statement]]] = {}
            bound = set()
            for position, block in enumerate(blocks):
                for name, binds, inner in _touches(block):
                    touched.setdefault(name, [[] for _ in blocks])[position].append(inner)
                    bound |= {name} if binds else set()
            for name, parts in touched.items():
                first, *others = map(tuple, parts)
                if isinstance(node, form.If):
                    yield name, name in bound, form.If(node.test, first, others[0])
                else:
                    kept = form.Try(first, tuple(others)) if isinstance(node, form.Try) else replace(node, body=first)
                    yield name, name in bound, kept


def _root(node: form.Expr) -> str:
    while isinstance(node, form.Attr | form.Index):
        node = node.of
    return node.name if isinstance(node, form.Name) else ""
