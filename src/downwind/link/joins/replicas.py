"""Finds the tables that nothing defines and that are copies of ones that something does.

A replica's name is its original's with something around it, as in `lake.raw__shop__orders`. That frame, the columns
that are read, and the other tables in the same frame say whose it is.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from downwind.link.catalog import WRITTEN, Claim, is_stand_in
from downwind.link.joined import Declared, Join
from downwind.link.joins.copies import ending
from downwind.link.joins.survey import Fit, Survey, bare
from downwind.link.questions.order import readers_of
from downwind.model.assets import asset_name

# These say how a table came, and not whose it is.
_PLUMBING = frozenset(
    "raw src source sources landing lake datalake bronze staging ingest import external ext replica replicas "
    "replicated mirror copy cdc sync synced ods dw dwh warehouse data db database app application backend service "
    "api server public dbo main prod production pg postgres postgresql mysql mssql sqlserver oracle mongo rds aurora "
    "cloudsql fivetran airbyte stitch dms datastream debezium hevo meltano dlt tap kafka".split()
)
# Their tables have the names that every shop's have.
_VENDORS = frozenset(
    "stripe salesforce sfdc zendesk hubspot shopify netsuite intercom marketo mailchimp quickbooks xero jira github "
    "recurly chargebee braintree paypal workday greenhouse google facebook".split()
)
_AFTER = re.compile(r"_+(?:raw|replica|cdc|copy|sync|mirror|latest)$")
# A loader adds columns, and a reader may name some that are long gone.
_LIKELY, _POSSIBLE = 0.7, 0.5
_MANY, _AHEAD = 5, 1.5

#: The names that a system goes by, apart from the folder that it is checked out in.
Names = Callable[[str], Collection[str]]


@dataclass(frozen=True, slots=True)
class Likeness:
    table: str
    original: Claim
    #: The table's name with `*` for its original's.
    frame: str
    fit: Fit
    #: The frame has a name of the original's service, and the words that are left besides plumbing.
    is_named: bool
    strange: frozenset[str]

    @property
    def group(self) -> tuple[str, str]:
        return self.original.id.partition(":")[0], self.frame


def find_replicas(survey: Survey, names: Names, declared: Sequence[Declared]) -> Iterator[Join]:
    tables = [one for one in survey.undefined if not one.endswith("?")]
    found = {table: list(_likenesses(survey, table, names, declared)) for table in tables}
    judge = _Judge(survey, [one for some in found.values() for one in some], tables, declared)
    for table, likenesses in found.items():
        if likenesses:
            yield judge.decide(table, likenesses)


def _likenesses(survey: Survey, table: str, names: Names, declared: Sequence[Declared]) -> Iterator[Likeness]:
    name = asset_name(table).lower()
    read = cache(lambda keys: survey.read(table, keys=keys))
    stated = []
    for copy in (one for one in declared if one.choices):
        match = ending(copy.target).fullmatch(name)
        stated += [(copy, one) for one in copy.choices.get("".join(match.groups()), ())] if match else []
    for copy, original in ((copy, survey.made[one]) for copy, one in stated if one in survey.made):
        fit = survey.fit(read(original.rank == WRITTEN), original.id)
        is_named, strange = _words_in(copy.target, names, survey, original) if copy.may_be_absent else (True, set())
        yield Likeness(table, original, _in_schema(copy.target, table), fit, is_named, frozenset(strange))
    for frame, original in () if stated else _framings(survey, name):
        if survey.is_original(original.id) and original.id not in readers_of(survey.graph, table):
            is_named, strange = _words_in(frame, names, survey, original)
            fit = survey.fit(read(original.rank == WRITTEN), original.id)
            yield Likeness(table, original, frame, fit, is_named, frozenset(strange))


def _in_schema(pattern: str, table: str) -> str:
    schema, dot, _ = asset_name(table).rpartition(".")
    return (schema + dot + pattern.rpartition(".")[2]).lower()


def _framings(survey: Survey, name: str) -> Iterator[tuple[str, Claim]]:
    start, after = name.rfind(".") + 1, _AFTER.search(name)
    for end in (len(name), *([after.start()] if after else [])):
        for cut in (start, *(gap.end() for gap in re.compile("_+").finditer(name, start, end))):
            for original in survey.originals.get(bare(name[cut:end]), ()):
                yield f"{name[:cut]}*{name[end:]}", original


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\{\w*\}", " ", text.lower()))


def _words_in(frame: str, names: Names, survey: Survey, original: Claim) -> tuple[bool, set[str]]:
    """Whether a frame names the service behind a table or a topic, and its words that nothing explains."""
    system = original.id.partition(":")[0]
    known, called = set(_words(".".join(original.name[:-1]))), list(names(system))
    if original.rank == WRITTEN:
        writes = (w for one in survey.graph.usages(original.id) for w in one.writes if w.ref.asset == original.id)
        called = [name for sender in {w.writer.partition(" ")[0] for w in writes} for name in names(sender)]
    # `mit-learn` may be written `mitlearn`, and `checkout-service` plain `checkout`.
    words = _words(frame)
    runs = {(at, to): "".join(words[at:to]) for at in range(len(words)) for to in range(at + 1, len(words) + 1)}
    spellings = {"".join(one) for name in called for one in (_words(name), _telling(_words(name)))}
    named = {word for (at, to), run in runs.items() if run in spellings for word in words[at:to]} - _PLUMBING
    # Where the table's own name says whose it is, its schema is the warehouse's.
    telling = _telling(_words(frame.rpartition(".")[2])) or _telling(words)
    return bool(named), set(telling) - named - known


def _telling(words: list[str]) -> list[str]:
    return [word for word in words if word not in _PLUMBING and not re.fullmatch(r"v?\d+", word)]


class _Judge:
    def __init__(
        self, survey: Survey, likenesses: list[Likeness], tables: list[str], declared: Sequence[Declared]
    ) -> None:
        self._survey = survey
        likely = [one for one in likenesses if one.fit.matched and one.fit.share >= _LIKELY]
        self._support = Counter(one.group for one in likely)
        self._telling = Counter(one.group for one in likely for _ in range(one.fit.telling))
        names = [asset_name(table).lower() for table in tables]
        self._size = cache(lambda frame: sum(map(bool, map(ending(frame).fullmatch, names))))
        #: For each system, the frames that are known to be its own.
        self._own = {one.group for one in likely if one.is_named and not one.strange}
        for copy in declared:
            self._own |= {(one.partition(":")[0], _in_schema(copy.target, target)) for one, target in copy.made}
        #: The frames of unknown name in which each original may have been put.
        self._frames: dict[str, set[str]] = {}
        unknown = [one for one in likely if one.strange and not one.is_named and not one.strange & _VENDORS]
        for one in unknown:
            self._frames.setdefault(one.original.id, set()).add(one.frame)
        # Where none has the service's name, one that holds far more of its tables than any other is its own.
        groups = sorted({one.group for one in unknown}, key=lambda group: -self._support[group])
        for system in {system for system, _ in groups} - {system for system, _ in self._own}:
            best, *rest = (group for group in groups if group[0] == system)
            runner_up = self._support[rest[0]] if rest else 0
            if self._support[best] >= max(_MANY, _AHEAD * runner_up, self._size(best[1]) / 2):
                self._own.add(best)

    def decide(self, table: str, likenesses: list[Likeness]) -> Join:
        ours = [one for one in likenesses if not self._is_anothers(one)]
        possible = [one for one in ours if one.fit.share >= _POSSIBLE or (one.is_named and not one.strange)]
        if not possible:
            return Join(table, "apart", tuple(one.original.id for one in likenesses if one not in ours))
        best = max(map(self._strength, possible))
        found = [one for one in possible if self._strength(one) == best]
        is_plain = not found[1:] and table not in self._survey.written and self._is_plain(found[0])
        originals = tuple(sorted({one.original.id for one in found}))
        return Join(table, "copy", originals, frame=found[0].frame) if is_plain else Join(table, "doubt", originals)

    def _strength(self, one: Likeness) -> tuple[object, ...]:
        is_real = not is_stand_in(one.original.path)
        likely = one.fit.share >= _POSSIBLE
        return likely, one.is_named, -len(one.frame), one.fit.matched, is_real, self._support[one.group]

    def _is_anothers(self, one: Likeness) -> bool:
        """Where our tables are `raw__shop__*`, `raw__billing__*` is another application's, however alike."""
        if one.is_named or not one.strange or one.group in self._own:
            return False
        plumbing, schema = _PLUMBING.intersection(_words(one.frame)), one.frame[: one.frame.rfind(".") + 1]
        own = (frame for system, frame in self._own if system == one.group[0] and _telling(_words(frame)))
        return any(plumbing & set(_words(frame)) or (schema and frame.startswith(schema)) for frame in own)

    def _is_plain(self, one: Likeness) -> bool:
        fit, support = one.fit, self._support[one.group]
        is_mostly_ours = 2 * support >= self._size(one.frame)
        has_company = support > 1 and is_mostly_ours and self._telling[one.group] > 0
        if (one.is_named and not one.strange) or (one.strange and one.group in self._own):
            return fit.share >= _POSSIBLE and bool(fit.matched or support)
        if fit.share < (_POSSIBLE if has_company else _LIKELY) or not fit.matched or one.strange & _VENDORS:
            return False
        if not one.strange:
            return bool(fit.telling) or has_company
        # It is named for something that we do not know, which may be the original's service or any other.
        if self._frames.get(one.original.id, set()) - {one.frame} or not is_mostly_ours:
            return False
        words = set(_words(one.frame)) - set(one.original.name)
        is_loaded = one.table in self._survey.documented or not _PLUMBING.isdisjoint(words)
        is_whole = fit.telling > 0 and fit.matched > 1 and not fit.unmatched
        return is_loaded and (has_company or fit.telling > 1 or is_whole)
