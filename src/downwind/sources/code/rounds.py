"""Evaluates every file once, and then the callers of each wrapper that turns up, until none does."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from downwind.model.limits import deep_stack
from downwind.model.memo import Asked, digest, encode
from downwind.model.place import BlindSpot
from downwind.repo.config import FILE, line_of
from downwind.repo.pool import in_parallel
from downwind.sources.code import caps
from downwind.sources.code.effects import Effects
from downwind.sources.code.evaluation.program import Program, Settings
from downwind.sources.code.form import ALSO, Outline
from downwind.sources.code.front_ends import FrontEnd
from downwind.sources.code.index import CodeIndex
from downwind.sources.code.linking.found import Found, gather
from downwind.sources.side import Side
from downwind.sources.stored import apart, stored

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.entries import Wrappers
    from downwind.sources.code.evaluation.probes import Probe
    from downwind.sources.code.evaluation.watch import Sighting

#: A call of one of these is spelt with its class's name.
_CONSTRUCTORS = frozenset({"__init__", "constructor"})


class _Result(Struct, array_like=True):
    """One round's work on one file. `body` is the effects of its functions, by their ids."""

    body: str
    wrappers: list[str]
    followed: list[str]


class Rounds:
    def __init__(self, side: Side, front: FrontEnd, paths: list[str], settings: Settings) -> None:
        self.side, self.front, self.paths, self.settings = side, front, dict.fromkeys(paths), settings
        self.key = digest(front.title, settings.root, sorted(settings.libraries), settings.emitters, settings.dialects)
        #: What each file does, and the wrappers and emitters that something calls.
        self.found: dict[str, Found] = {}
        self.followed: list[str] = []

    @classmethod
    def planned(cls, side: Side, front: FrontEnd, paths: list[str], settings: Settings) -> "Rounds":
        """A language whose code is all unchanged costs one look-up."""
        rounds = cls(apart(side), front, paths, settings)

        def run(own: Side) -> tuple[dict[str, Found], list[str]]:
            rounds.side = own
            for path, outline in rounds.outlines.items():
                for line, reason in outline.lost:
                    own.blind(path, line, reason)
            return rounds._all_rounds()

        (rounds.found, rounds.followed), _ = stored(
            side, "code", tuple[dict[str, Found], list[str]], run, rounds.key, paths
        )
        return rounds

    def __getstate__(self) -> dict[str, object]:
        """A worker that starts afresh makes its own evaluator."""
        return {name: value for name, value in vars(self).items() if name not in ("program", "world")}

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        return self.front.outlines(self.side, list(self.paths))

    @cached_property
    def world(self) -> CodeIndex:
        return CodeIndex(self.side, self.front, self.outlines)

    @cached_property
    def program(self) -> Program:
        from downwind.sources.code.evaluation.evaluator import Evaluator

        return Program(self.world, self.front.language(), self.settings, Evaluator)

    @cached_property
    def consulters(self) -> dict[str, list[tuple[str, int]]]:
        """For each template or mapper, the files and lines of the code that runs it."""
        found: dict[str, list[tuple[str, int]]] = {}
        for path, one in self.found.items():
            for other, line in one.consults:
                found.setdefault(other, []).append((path, line))
        return found

    def callers(self, path: str, name: str) -> list[str]:
        """The files that call something by this name, the nearest to `path` first."""
        return self.world.answer(("mentions", path.rpartition("/")[0], name)).splitlines()

    def probe(self, probes: "list[Probe]") -> "list[Sighting]":
        from downwind.sources.code.evaluation.probes import sightings
        from downwind.sources.code.evaluation.watch import Sighting

        def work(probe: "Probe") -> tuple[list[Sighting], Asked]:
            self.program.begin()
            return sightings(self.program, probe), self.world.packed(self.program.asked)

        memo = self.side.memo
        keys = {probe: digest("probed", self.key, probe) for probe in probes}
        results = {probe: memo.recall(key, list[Sighting], self.world.answer_packed) for probe, key in keys.items()}
        todo = [probe for probe, result in results.items() if result is None]
        with deep_stack():
            done = in_parallel(work, todo, f"Looking for names in {self.front.title}", self.side.progress)
        for probe, (seen, asked) in zip(todo, done, strict=True):
            memo.remember(keys[probe], seen, asked)
            results[probe] = seen
        return [one for seen in results.values() for one in seen or ()]

    def _all_rounds(self) -> tuple[dict[str, Found], list[str]]:
        results: dict[str, list[_Result]] = {}
        wrappers: dict[str, list[str]] = {}
        callees: frozenset[str] = frozenset()
        for _ in range(caps.WRAPPERS.most):
            paths = [
                p for p, one in self.outlines.items() if not callees or not callees.isdisjoint(one.mentions.split())
            ]
            fresh = set()
            for path, result in self._round(paths, wrappers, callees).items():
                results.setdefault(path, []).append(result)
                fresh |= {one for one in result.wrappers if one not in wrappers.get(one.rpartition(":")[2], ())}
            for one in sorted(fresh):
                wrappers.setdefault(one.rpartition(":")[2], []).append(one)
            # A class counts too, for its subclasses and for those who make one.
            callees = frozenset(word for one in fresh for word in one.rsplit(":", 2)[1:] if word)
            callees -= _CONSTRUCTORS
            for other in self._other_names(callees):
                wrappers.setdefault(other, [])
                callees |= {other}
            if not callees:
                break
        followed = {one for rounds in results.values() for result in rounds for one in result.followed}
        found = {}
        for path, rounds in results.items():
            if bodies := [result.body for result in rounds if result.body]:
                settled = sorted({one for result in rounds for one in result.wrappers} & followed)
                compute = partial(self._gather, bodies, settled)
                found[path] = self.side.memo.once(digest("found", bodies, settled), Found, compute)
        for path in sorted({one.rsplit(":", 2)[0] for one in fresh}) if callees else ():  # their callers were not seen
            own, spot = found.get(path, Found()), BlindSpot(self.side.place(path), caps.WRAPPERS.reason, "limit")
            found[path] = replace(own, blind_spots=[*own.blind_spots, spot])
        return found, sorted(followed)

    def _other_names(self, names: frozenset[str]) -> list[str]:
        """What these are exported as, through any number of files."""
        found = sorted(names)
        for name in found:
            found += [other for other in self._renames.get(name, ()) if other not in found]
        return found[len(names) :]

    @cached_property
    def _renames(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in (word for one in self.outlines.values() if ALSO in one.defines for word in one.defines.split()):
            name, is_rename, other = word.partition(ALSO)
            if is_rename and name != "default":  # every file has one of that name
                found.setdefault(name, []).append(other)
        return found

    def _round(self, paths: list[str], wrappers: "Wrappers", callees: frozenset[str]) -> dict[str, _Result]:
        memo, context = self.side.memo, digest(self.key, wrappers, sorted(callees))
        keys = {path: digest("evaluated", context, path, self.outlines[path].body) for path in paths}
        results = {path: memo.recall(key, _Result, self.world.answer_packed) for path, key in keys.items()}
        todo = [path for path, result in results.items() if result is None]
        work = partial(self._evaluate, wrappers=wrappers, callees=callees)
        for path, (body, result, asked) in zip(
            todo, in_parallel(work, todo, f"Following {self.front.title}", self.side.progress), strict=True
        ):
            result.body = memo.store(body) if body else ""
            memo.remember(keys[path], result, asked)
            self.world.answer_packed(asked[0][0])  # what a worker asked, this process must know of too
            results[path] = result
        return {path: result for path, result in results.items() if result}

    def _evaluate(self, path: str, wrappers: "Wrappers", callees: frozenset[str]) -> tuple[bytes, _Result, Asked]:
        from downwind.sources.code.evaluation.entries import evaluate

        self.program.begin()
        effects = evaluate(self.program, path, wrappers, callees)
        wrapping = [name for name, one in effects.items() if one.wraps and not name.endswith(":")]
        followed = sorted({other for name, one in effects.items() for other in one.followed if other != name})
        asked = self.world.packed(self.program.asked)
        return encode(effects) if effects else b"", _Result("", wrapping, followed), asked

    def _gather(self, bodies: list[str], settled: list[str]) -> Found:
        """A later round knows better. What a wrapper left open stands only if no caller was found."""
        effects: dict[str, Effects] = {}
        for body in bodies:
            effects |= self.side.memo.load(body, dict[str, Effects])
        for name, one in effects.items():
            if name in settled:
                one.sql = [sql for sql in one.sql if not sql.waits]
            else:
                one.puts += [put for put in one.open_puts if "{}" not in put.store.name[-1]]
                one.blind_spots += one.open_spots
        return gather(list(effects.values()), self.side.memo)


def check_emitters(side: Side, followed: list[str]) -> None:
    for emitter in side.config.emitters:
        if f"emitter {emitter.call}" not in followed:
            at = side.place(FILE, line_of("\n".join(side.tree.lines(FILE)), emitter.call))
            side.plan.warnings.append(BlindSpot(at, f"nothing calls the emitter `{emitter.call}`"))
