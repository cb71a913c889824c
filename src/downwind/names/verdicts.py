"""Decides whether a mention is the field that went, something else, or unknown, and says on what evidence."""

import re

from downwind.names import by_words, stored
from downwind.names.everyday import is_everyday
from downwind.names.evidence import Evidence, Verdict, other, this
from downwind.names.mentions import Mention
from downwind.names.resolve import Hit
from downwind.names.search import File

_PACKAGE = re.compile(r"(?:this\.)?(?:com|org|net|io|javax?)\.")


def verdicts(known: Evidence, hits: list[Hit]) -> list[Verdict]:
    """Code is evaluated only for the hits that their words leave open."""
    plain = [_without_evaluating(known, *hit) for hit in hits]
    known.resolver.settle([hit for hit, verdict in zip(hits, plain, strict=True) if verdict is None])
    return [verdict or _resolved(known, *hit) for hit, verdict in zip(hits, plain, strict=True)]


def _without_evaluating(known: Evidence, file: File, mention: Mention) -> Verdict | None:
    sought = known.sought
    if file.is_migration and mention.role not in ("attribute", "entry", "keyword", "declared"):
        return other("a migration names things as they once were")
    if sought.kind == "topic":
        return stored.of_topic(known, file, mention)
    if sought.kind == "table":
        return stored.of_table(known, file, mention)
    if mention.role == "sql":
        return stored.in_sql(known, file, mention)
    if mention.role == "parameter":
        return other("it is a parameter")
    if sought.kind == "key":
        return stored.sent_key(known, file, mention)
    if mention.role == "declared":
        return by_words.declared(known, file, mention)
    if mention.receiver in ("self", "this") and mention.role == "attribute":
        classes = {cls for path, cls, word in known.declared if (path, word) == (file.at.path, mention.word)}
        if mention.function.partition(":")[0] in classes or (classes and not mention.function):
            return other("its own class declares it")
    if mention.role == "attribute" and _PACKAGE.match(mention.receiver) and file.front and file.front.title == "Java":
        return other("it is a package")
    if mention.role == "word" and file.front:
        is_own = f"{file.at.path}:{mention.function.partition(':')[0]}" in sought.holders
        is_field = is_own and file.front.title == "Java" and mention.word in sought.attributes
        return this("it is a field of its own class") if is_field else other("it is a variable")
    if mention.role == "string" and mention.tables and known.resolver.is_linked(file, mention):
        return other("it is part of a statement that the linker has resolved")
    if mention.remote or not known.speaks(file):
        return by_words.from_afar(known, file, mention)
    is_spelt = known.is_exact(mention) or mention.word == sought.name or known.may_be_generated(file, mention)
    if file.kind == "code" and not is_spelt:
        return other("the rows do not spell it so")
    return None


def _resolved(known: Evidence, file: File, mention: Mention) -> Verdict:
    holders = known.resolver.holders(file, mention)
    if ours := sorted(one.classes[:1] for one in holders if known.is_ours(file, mention, one)):
        return this(f"it belongs to `{ours[-1][0].rpartition(':')[2] if ours[-1] else known.sought.table}`")
    # A hash that has the key may have it from a form, or be on its way to a row.
    is_passing = file.reflects and mention.role == "key" and not is_everyday(mention.word)
    kinds = ("message",) if is_passing else ("message", "other")
    if holders and all(known.is_anothers(one) or one.kind in kinds for one in holders):
        return other("it belongs to something else")
    if file.is_migration:
        return other("a migration names things as they once were")
    if known.sought.kind == "key":
        return stored.read_key(known, file, mention, holders)
    return by_words.unresolved(known, file, mention, holders)
