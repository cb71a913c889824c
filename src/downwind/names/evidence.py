"""What all the mentions of a name, and the change itself, tell about any one of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from downwind.names.mentions import Mention
from downwind.names.resolve import UNDECIDED, Hit, Resolver
from downwind.names.search import File
from downwind.names.sought import Sought, is_called, is_named, nouns_of
from downwind.sources.code.evaluation.watch import Holder
from downwind.sources.code.front_ends import FrontEnd
from downwind.sources.code.languages import FRONT_ENDS
from downwind.sources.code.words import bare, snake, unwrapped

# A receiver's last word that says nothing of what it holds.
_PASSING = frozenset(
    "? all first last get data value current props at find filter select 0 stream values sort slice".split()
)


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Literal["this", "other", "unknown"]
    evidence: str
    #: Among the unknown, the higher is the likelier.
    odds: int = 0


def this(evidence: str) -> Verdict:
    return Verdict("this", evidence)


def other(evidence: str) -> Verdict:
    return Verdict("other", evidence)


def unknown(evidence: str, odds: int) -> Verdict:
    return Verdict("unknown", evidence, odds)


def subject_of(receiver: str) -> str:
    """The word of a receiver that says what it holds."""
    words = reversed(receiver.replace("@", "").split("."))
    return next((word for word in words if word not in _PASSING and word[:1] != "<"), "")


def _has_noun(names: Iterable[str], nouns: frozenset[str]) -> bool:
    words = (snake(word).split("_") for name in names for word in name.split("."))
    return any(is_named("_".join(steps[: end + 1]), nouns) for steps in words for end in range(len(steps)))


@dataclass(frozen=True)
class Evidence:
    sought: Sought
    hits: list[Hit]
    resolver: Resolver
    #: Whether a line has the new name too, as a shim or a fallback does.
    is_moved: Callable[[File, Mention], bool]
    #: For each receiver after which the change put the new name in the old one's place, the files where it did.
    rewritten: Mapping[str, list[str]]
    #: Whether anything in the repository copies properties from one class to another by their names.
    copies_by_name: Callable[[], bool]
    _fits: dict[str, tuple[str, bool]] = field(default_factory=dict)

    def speaks(self, file: File) -> bool:
        """Whether its code can hold the very objects that had the attribute."""
        if file.kind in ("template", "settings") or not self.sought.homes:
            return file.kind not in ("source", "sql") and file.system in self.sought.systems
        return file.front in self._fronts

    def is_exact(self, mention: Mention) -> bool:
        """Whether it is spelt as the code that holds the rows spells it."""
        sought, word = self.sought, mention.word
        if word == sought.name and sought.kind != "attribute" and (mention.role != "attribute" or not sought.homes):
            return True
        # Such a model's attributes are its columns, whose case the graph may have folded.
        if (
            word in sought.attributes
            or word in sought.methods
            or (sought.methods and word.lower() in sought.attributes)
        ):
            return True
        inner = unwrapped(word)
        return inner != word and bare(inner) in sought.stems and bool(sought.attributes)

    def may_be_generated(self, file: File, mention: Mention) -> bool:
        """Where no model maps the column, a build may make classes from the database, and spell it in their way."""
        return (
            file.is_compiled and self.sought.kind == "column" and not self.sought.homes and mention.role == "attribute"
        )

    def is_ours(self, file: File, mention: Mention, holder: Holder) -> bool:
        sought = self.sought
        if holder.kind == "message":
            place = (sought.ref.asset, *sought.ref.field.split(".")[:-1])
            return holder.source == place and mention.word == sought.name
        is_spelt = self.is_exact(mention) or mention.word == sought.name or self.may_be_generated(file, mention)
        if holder.has or sought.kind == "key" or not is_spelt:
            return False
        if holder.kind == "row" and sought.table.lower() in map(str.lower, holder.source):
            if holder.classes and sought.holders:
                return not sought.holders.isdisjoint(holder.classes) and self.is_exact(mention)
            is_raw = bool(sought.holders) and sought.kind == "attribute" and not self.is_exact(mention)
            return (file.system in sought.systems or not sought.namesakes) and not is_raw
        return holder.kind == "object" and self.is_exact(mention) and not sought.holders.isdisjoint(holder.classes)

    def is_anothers(self, holder: Holder) -> bool:
        """Whether it has the name still. Of a model that declares no columns, only its table can say so."""
        return holder.has or (holder.kind == "row" and not self.sought.rivals.isdisjoint(holder.source))

    def is_about(self, names: Iterable[str]) -> bool:
        """Whether one of these has the model's name in it, as `OrderForm` and `Order.objects.filter` do."""
        return _has_noun(names, self.sought.nouns)

    def is_about_rival(self, names: Iterable[str]) -> bool:
        return _has_noun(names, frozenset(noun for name in self.sought.rivals for noun in nouns_of(name)))

    def rival_for(self, subject: str) -> tuple[str, bool]:
        """The class or table with the name that `subject` is named for, and whether it fits better than the model.

        `order_item` is an OrderItem sooner than an Item, and `site` may be a SiteSettings.
        """
        if subject not in self._fits:
            self._fits[subject] = self._best_rival(subject)
        return self._fits[subject]

    def _best_rival(self, subject: str) -> tuple[str, bool]:
        def fit(nouns: frozenset[str]) -> int:
            return max((len(noun) for noun in nouns if is_named(subject, frozenset([noun]))), default=0)

        best, name = max(((fit(nouns), name) for name, nouns in self._rivals.items()), default=(0, ""))
        if best:
            return name, best > fit(self.sought.nouns)
        start = snake(subject) + "_"
        begun = (name for name, nouns in self._rivals.items() if any(one.startswith(start) for one in nouns))
        is_ours = fit(self.sought.nouns) or any(one.startswith(start) for one in self.sought.nouns)
        return ("", False) if is_ours else (name := next(begun, ""), bool(name))

    def habit(self, file: File, subject: str) -> str:
        """Why this receiver holds the model, if the other uses of the name after it show that and never otherwise."""
        key = subject.lower()
        if key in self._subjects[1] or key in ("self", "this", ""):
            return ""
        files = [*self._subjects[0].get(key, ()), *self.rewritten.get(key, ())]
        is_telling = file.at.path in files or (len(key) > 3 and key not in _VAGUE and len(files) > 1)
        is_plain = not self.sought.rivals or is_called(subject, self.sought.nouns)
        if (is_telling and is_plain) or (files and self.is_sole):
            return "the change rewrote it elsewhere" if key in self.rewritten else "it is the model's elsewhere"
        return ""

    def is_habit_of_others(self, subject: str) -> bool:
        """Whether this receiver was seen to hold something else several times, and never the model."""
        key = subject.lower()
        is_telling = len(key) > 3 and key not in _VAGUE and not is_named(subject, self.sought.nouns)
        return is_telling and self._subjects[1][key] > 1 and key not in self._subjects[0] and key not in self.rewritten

    def is_given(self, word: str) -> bool:
        """Whether the model's own language still gives something this name, as to a key of an API."""
        return word in self._given or word[:1].upper() + word[1:] in self._given

    @cached_property
    def declared(self) -> set[tuple[str, str, str]]:
        """Each member that has the name: its file, its class and its spelling."""
        return {(file.at.path, one.receiver, one.word) for file, one in self.hits if one.role == "declared"}

    @cached_property
    def parameters(self) -> set[str]:
        return {one.word for file, one in self.hits if one.role == "parameter"}

    @cached_property
    def is_sole(self) -> bool:
        """Whether nothing else is seen to have the name."""
        spoken = [(file, one) for file, one in self.hits if self.speaks(file) and self.is_exact(one)]
        has_other = any(self._declares(file, one) for file, one in spoken)
        return not (self.sought.rivals or has_other or self._subjects[1])

    @cached_property
    def is_key_too(self) -> bool:
        """Whether a language whose rows are much like hashes has it as a key of something not seen to be a row."""
        keys = ((file, one) for file, one in self.hits if file.reflects and one.role in ("entry", "key"))
        return any(
            self.is_exact(one) and not any(self.is_ours(file, one, h) for h in self.resolver.holders(file, one))
            for file, one in keys
        )

    def _declares(self, file: File, mention: Mention) -> bool:
        """In TypeScript a literal makes an object with attributes of its own."""
        if mention.role != "entry" or self.is_moved(file, mention):
            return mention.role in ("entry", "declared")
        is_ours = any(self.is_ours(file, mention, one) for one in self.resolver.holders(file, mention))
        return file.front is not None and file.front.title == "TypeScript" and not is_ours

    @cached_property
    def _fronts(self) -> list[FrontEnd]:
        return [front for front in FRONT_ENDS if any(map(front.reads, self.sought.homes))]

    @cached_property
    def _given(self) -> set[str]:
        roles = ("declared", "entry", "string", "keyword")
        return {one.word for file, one in self.hits if one.role in roles and file.front and self.speaks(file)}

    @cached_property
    def _rivals(self) -> dict[str, frozenset[str]]:
        members = (one for file, one in self.hits if one.role == "declared" and self.speaks(file))
        names = {one.receiver for one in members if self.is_exact(one)} | self.sought.rivals
        # A schema of a validation library declares its keys in a literal.
        entries = (one for _, one in self.hits if one.role == "entry" and one.receiver.endswith((".object", ".extend")))
        names |= {one.around[0] for one in entries if one.around}
        return {name: frozenset(nouns_of(name)) for name in sorted(names) if name}

    @cached_property
    def _subjects(self) -> tuple[dict[str, list[str]], Counter[str]]:
        """The receivers that were seen to hold the model, each with where, and those seen to hold something else."""
        ours: dict[str, list[str]] = {}
        others: Counter[str] = Counter()
        for file, one in self.hits:
            holders = [h for h in self.resolver.holders(file, one) if h.kind not in UNDECIDED]
            if one.role == "attribute" and holders and self.is_exact(one):
                if any(self.is_ours(file, one, holder) for holder in holders):
                    ours.setdefault(subject_of(one.receiver).lower(), []).append(file.at.path)
                elif all(self.is_anothers(h) or h.kind in ("other", "library", "message") for h in holders):
                    others[subject_of(one.receiver).lower()] += 1
        return ours, others


_VAGUE = frozenset("item items object instance record entity model result results entry node other target".split())
